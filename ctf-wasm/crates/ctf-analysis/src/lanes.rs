//! The lanes that an analysis has come across, and what can be put in them.

use super::symbols::{Symbol, Symbols};
use ctf_core::limits;
use foldhash::HashMap;
use serde::Serialize;

/// Nanoseconds from the first event that has a time.
pub(super) type Time = i64;

/// Spans that overlap lie in rows. Those beyond the last are counted, but not drawn.
pub(super) const ROWS: u8 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct LaneId(pub u32);

impl LaneId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LaneKind {
    /// A mark for each event.
    Ticks,
    /// The values of a number.
    Line,
    /// One label at a time.
    States,
    /// Spans, which may overlap.
    Spans,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Lane {
    pub group: Symbol,
    pub title: Symbol,
    pub kind: LaneKind,
    /// The index of its rule, if it is a plot's.
    pub plot: Option<u32>,
}

/// All that has a name. The pass and the replays of an analysis share it.
pub(super) struct Names {
    pub symbols: Symbols,
    pub lanes: Vec<Lane>,
    ids: HashMap<Lane, LaneId>,
    /// The number of lanes of each plot.
    splits: HashMap<u32, usize>,
    pub is_full: bool,
}

impl Names {
    pub fn new(symbols: Symbols) -> Self {
        Self {
            symbols,
            lanes: vec![],
            ids: HashMap::default(),
            splits: HashMap::default(),
            is_full: false,
        }
    }

    #[inline]
    pub fn find(&self, lane: &Lane) -> Option<LaneId> {
        self.ids.get(lane).copied()
    }

    /// Adds it if it is new. Beyond the limit, one lane takes all of a group and kind.
    #[inline]
    pub fn id_of(&mut self, lane: Lane) -> LaneId {
        self.find(&lane).unwrap_or_else(|| self.add(lane))
    }

    pub fn can_split(&self, plot: u32) -> bool {
        self.splits.get(&plot).is_none_or(|&lanes| lanes < limits::PLOT_LANES)
    }

    fn add(&mut self, lane: Lane) -> LaneId {
        if self.lanes.len() >= limits::LANES && lane.title != Symbol::OTHERS {
            self.is_full = true;
            return self.id_of(Lane { title: Symbol::OTHERS, ..lane });
        }
        lane.plot.iter().for_each(|&plot| *self.splits.entry(plot).or_default() += 1);
        self.lanes.push(lane);
        *self.ids.entry(lane).or_insert(LaneId(self.lanes.len() as u32 - 1))
    }
}

/// What a stretch of time in a lane stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// A span of the rule with this index.
    Span(u32),
    /// In a CPU's lane, the time of the thread that is the label.
    Occupant { is_idle: bool },
    /// The state of a thread.
    Thread { is_idle: bool },
    /// The value of a field.
    Value,
}

/// A stretch of time in a lane.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub lane: LaneId,
    pub row: u8,
    pub role: Role,
    pub label: Symbol,
    /// If its first event is missing, the earliest that it can be.
    pub begin: Time,
    pub end: Time,
    /// The number of the first of its events that there is.
    pub event: u64,
    /// The track of that event.
    pub track: u32,
    pub lacks_begin: bool,
    pub lacks_end: bool,
    /// Whether it crosses a gap, in which its true end and another begin may be lost.
    pub is_uncertain: bool,
}

/// A field's values in one event or in several.
#[derive(Clone, Copy, Debug)]
pub(super) struct Values {
    pub lowest: f64,
    pub highest: f64,
    pub last: f64,
}

/// Takes what a machine makes of events. Within a row, things come in the order of time.
#[allow(unused_variables)]
pub(super) trait Sink {
    fn span(&mut self, span: &Span);
    /// The thread that is the label was ready for this long, and then ran.
    fn latency(&mut self, span: &Span) {}
    /// The event in hand begins or ends a span of this rule. `key` is a hash of what must match.
    /// Returns whether it pairs them itself, so that the machine need not.
    fn endpoint(&mut self, rule: usize, is_end: bool, key: u64) -> bool {
        false
    }
    fn tick(&mut self, lane: LaneId, time: Time) {}
    fn values(&mut self, lane: LaneId, time: Time, values: Values) {}
}
