//! Telling a writer of every span and value, where an [`Analysis`](super::Analysis) keeps a summary.

use super::lanes::{self, LaneId, LaneKind, Names, Role, Sink, Time, Values};
use super::machine::{Machine, State};
use super::plan::Plan;
use super::run::time_from;
use super::symbols::{Symbol, Symbols};
use super::{RulesError, compile};
use ctf_read::{Event, Nanos, TraceSet};
use std::sync::Arc;

/// What a lane has in it. `lane` and `label` are for [`Narrator::lane`] and [`Narrator::text`].
#[derive(Clone, Copy, Debug)]
pub enum Happening {
    /// It is told at its end. Those of one row come in order.
    Span {
        lane: u32,
        row: u8,
        label: u32,
        begin: Nanos,
        end: Nanos,
        is_idle: bool,
        is_open: bool,
    },
    Value {
        lane: u32,
        time: Nanos,
        value: f64,
    },
    Tick {
        lane: u32,
        time: Nanos,
    },
}

#[derive(Clone, Debug)]
pub struct LaneName {
    pub group: String,
    pub title: String,
    pub kind: LaneKind,
    /// If it belongs to a thread: a number that tells the thread from others, and its id as text.
    pub thread: Option<(u32, String)>,
}

/// Applies rules to the events that it is given, which must come in the order of time.
pub struct Narrator {
    plan: Arc<Plan>,
    names: Names,
    machine: Machine,
    told: Told,
    pub warnings: Vec<RulesError>,
}

#[derive(Default)]
struct Told {
    origin: Option<Nanos>,
    happenings: Vec<Happening>,
}

impl Narrator {
    pub fn new(set: &TraceSet, rules: &str) -> Result<Self, RulesError> {
        let mut symbols = Symbols::new();
        let (plan, warnings) = compile::compile(rules, set, &mut symbols)?;
        let plan = Arc::new(plan);
        let machine = Machine::new(plan.clone(), State::default(), true);
        Ok(Self { plan, names: Names::new(symbols), machine, told: Told::default(), warnings })
    }

    /// Makes ready for the same events again, with the names that all of them have given.
    pub fn rewind(&mut self) {
        (self.machine, self.told) =
            (Machine::new(self.plan.clone(), State::default(), false), Told::default());
    }

    /// Whether any rule is about the class of this event of the stream with this index.
    pub fn has_rule(&self, stream: usize, event: &Event<'_>) -> bool {
        !self.plan.triggers[self.plan.streams[stream].first_class + event.class_index()].is_empty()
    }

    pub fn apply(&mut self, stream: usize, event: &Event<'_>, time: Nanos) -> &[Happening] {
        let state = &mut self.machine.state;
        state.now = state.now.max(time_from(*self.told.origin.get_or_insert(time), time));
        self.told.happenings.clear();
        let class = self.plan.streams[stream].first_class + event.class_index();
        self.machine.apply((stream, class), event, &mut self.names, &mut self.told);
        self.machine.state.event += 1;
        &self.told.happenings
    }

    /// The spans that are still under way.
    pub fn finish(&mut self) -> &[Happening] {
        self.told.happenings.clear();
        self.machine.state.all_unfinished().for_each(|span| self.told.span(&span));
        &self.told.happenings
    }

    pub fn lane(&self, lane: u32) -> LaneName {
        let (lanes::Lane { group, title, kind, .. }, symbols) =
            (self.names.lanes[lane as usize], &self.names.symbols);
        let thread = symbols.is_thread(title).then(|| (title.0, symbols.own_text(title)));
        LaneName { group: symbols.text(group), title: symbols.text(title), kind, thread }
    }

    pub fn text(&self, label: u32) -> String {
        self.names.symbols.text(Symbol(label))
    }
}

impl Told {
    fn time(&self, time: Time) -> Nanos {
        Nanos(self.origin.unwrap_or_default().0 + i128::from(time))
    }
}

impl Sink for Told {
    fn span(&mut self, span: &lanes::Span) {
        self.happenings.push(Happening::Span {
            lane: span.lane.0,
            row: span.row,
            label: span.label.0,
            begin: self.time(span.begin),
            end: self.time(span.end),
            is_idle: span.role == Role::Occupant { is_idle: true },
            is_open: span.lacks_begin || span.lacks_end,
        });
    }

    fn tick(&mut self, lane: LaneId, time: Time) {
        self.happenings.push(Happening::Tick { lane: lane.0, time: self.time(time) });
    }

    fn values(&mut self, lane: LaneId, time: Time, values: Values) {
        self.happenings.push(Happening::Value {
            lane: lane.0,
            time: self.time(time),
            value: values.last,
        });
    }
}
