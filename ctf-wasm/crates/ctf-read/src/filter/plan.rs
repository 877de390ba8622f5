//! A filter, compiled for each event class.

use super::check::ValueCheck;
use super::field_checks::FieldChecks;
use super::source::{BuiltInField, StreamOrigin, ValueSource};
use super::tokens::Operator;
use super::value::FilterValue;
use std::sync::Arc;

/// Whether the events of a class match a filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// None does.
    Never,
    /// That depends on the event.
    Depends,
    /// All do.
    Always,
}

impl From<bool> for Verdict {
    fn from(matches: bool) -> Self {
        if matches { Self::Always } else { Self::Never }
    }
}

/// What is left of an expression once the class is known.
#[derive(Clone, Debug)]
pub(super) enum PlanNode {
    Constant(bool),
    Not(Box<Self>),
    /// The first part with this outcome decides: `true` for `or`, and `false` for `and`.
    Join(bool, Vec<Self>),
    Leaf(Leaf),
}

#[derive(Clone, Debug)]
pub(super) enum Leaf {
    /// A field of the event passed the check of this slot.
    Body(u32),
    /// A field of the packet's context did.
    Packet(u32),
    /// The name of the stream's file passes.
    Stream(Arc<ValueCheck>),
    /// The time or the cycles pass.
    Clock(BuiltInField, Arc<ValueCheck>),
    /// The event is in one of the threads that are marked.
    Thread(Arc<crate::SystemNames>, Arc<[bool]>),
    /// Two fields compare so. The first has one value at most.
    Pair(Box<(ValueSource, Operator, ValueSource)>),
}

impl Leaf {
    /// What is known of it from the stream alone.
    pub fn in_stream(&self, origin: &StreamOrigin) -> Verdict {
        let Self::Stream(check) = self else { return Verdict::Depends };
        check.passes(FilterValue::Text(&origin.file_name), &mut String::new()).into()
    }
}

/// What is known of the events of a class before they are read.
#[derive(Clone, Copy, Debug)]
pub(super) struct ClassForecast {
    /// The verdict for any event of the class.
    pub any: Verdict,
    /// The verdict for an event in which no field passes a check.
    pub clear: Verdict,
}

impl PlanNode {
    pub fn forecast(&self, known: impl Fn(&Leaf) -> Verdict) -> ClassForecast {
        let clear = self.evaluate(&mut |leaf| match leaf {
            Leaf::Body(_) => Verdict::Never,
            _ => known(leaf),
        });
        ClassForecast { any: self.evaluate(&mut |leaf| known(leaf)), clear }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(!value),
            Self::Not(inner) => *inner,
            other => Self::Not(other.into()),
        }
    }

    /// Adds a part with `or` if `decisive` is true, and else with `and`.
    pub fn join(&mut self, decisive: bool, part: Self) {
        *self = match (std::mem::replace(self, Self::Constant(decisive)), part) {
            (Self::Constant(value), other) | (other, Self::Constant(value)) => {
                if value == decisive { Self::Constant(value) } else { other }
            }
            (Self::Join(same, mut parts), part) if same == decisive => {
                parts.push(part);
                Self::Join(decisive, parts)
            }
            (first, second) => Self::Join(decisive, vec![first, second]),
        };
    }

    /// Evaluates the node from left to right, calling `ask` for as few leaves as it can.
    pub fn evaluate(&self, ask: &mut impl FnMut(&Leaf) -> Verdict) -> Verdict {
        match self {
            Self::Constant(value) => (*value).into(),
            Self::Leaf(leaf) => ask(leaf),
            Self::Not(inner) => match inner.evaluate(ask) {
                Verdict::Depends => Verdict::Depends,
                known => (known == Verdict::Never).into(),
            },
            Self::Join(decisive, parts) => {
                let mut verdict = Verdict::from(!decisive);
                for part in parts {
                    match part.evaluate(ask) {
                        Verdict::Depends => verdict = Verdict::Depends,
                        known if known == (*decisive).into() => return known,
                        _ => {}
                    }
                }
                verdict
            }
        }
    }
}

#[derive(Debug)]
pub(super) struct FilterPlan {
    pub traces: Vec<TracePlan>,
    pub origins: Vec<StreamOrigin>,
    pub slots: u32,
}

#[derive(Debug)]
pub(super) struct TracePlan {
    /// For each class.
    pub nodes: Vec<PlanNode>,
    /// For each class, from the class alone.
    pub forecasts: Vec<ClassForecast>,
    pub field_checks: FieldChecks,
    pub asks_body: bool,
    pub asks_packet: bool,
    pub asks_stream: bool,
    /// Whether only events in which a field passes a check can match.
    pub needs_pass: bool,
}

impl TracePlan {
    pub fn new(nodes: Vec<PlanNode>, field_checks: FieldChecks) -> Self {
        let (mut asks_body, mut asks_packet, mut asks_stream) = (false, false, false);
        for node in &nodes {
            // With nothing known, every leaf is asked about.
            node.evaluate(&mut |leaf| {
                asks_body |= matches!(leaf, Leaf::Body(_));
                asks_packet |= matches!(leaf, Leaf::Packet(_));
                asks_stream |= matches!(leaf, Leaf::Stream(_));
                Verdict::Depends
            });
        }
        let forecasts: Vec<_> =
            nodes.iter().map(|node| node.forecast(|_| Verdict::Depends)).collect();
        let needs_pass = forecasts.iter().all(|forecast| forecast.clear == Verdict::Never);
        Self { nodes, forecasts, field_checks, asks_body, asks_packet, asks_stream, needs_pass }
    }
}
