//! Rules, made ready for one set of traces.

use super::rules::{Look, Switch};
use super::symbols::Symbol;
use super::template::Template;
use ctf_read::internal::{Slot, Slots};
use ctf_read::{Addresses, Filter};
use std::sync::Arc;

/// What an event does under the rule of this index. Several happen in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Action {
    Name(usize),
    End(usize),
    Reset(usize),
    Thread(usize),
    Begin(usize),
    Plot(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Trigger {
    pub action: Action,
    /// The index of a filter, if not all events of the class have the action.
    pub filter: Option<usize>,
}

#[derive(Default)]
pub(super) struct Context {
    pub cpu: Option<Template>,
    pub thread: Option<Template>,
    pub thread_name: Option<Template>,
}

pub(super) struct SpanRule {
    pub name: Symbol,
    /// At its begin, and at its end.
    pub keys: [Option<Template>; 2],
    pub group: Option<Symbol>,
    pub lane: Option<Template>,
    pub label: Option<Template>,
    pub is_nested: bool,
    /// Whether it may end in another lane than it began in.
    pub roams: bool,
    pub is_interrupt: bool,
    pub keeps_open: bool,
    /// Whether it may begin in one system and end in another.
    pub joins_systems: bool,
    /// Whether it lasts from one of some events to the next.
    pub is_period: bool,
}

pub(super) struct ThreadRule {
    pub id: Option<Template>,
    pub name: Option<Template>,
    pub switch: Option<Switch>,
    pub state: Option<Template>,
    pub otherwise: Option<Template>,
    pub is_idle: bool,
    pub idle_id: Option<i64>,
}

pub(super) struct NameRule {
    pub of: Template,
    pub name: NameSource,
    pub is_fallback: bool,
}

pub(super) enum NameSource {
    Text(Template),
    List(Slot, Vec<Symbol>),
}

pub(super) struct PlotRule {
    pub name: Symbol,
    /// With none, it marks each event.
    pub field: Option<(Slot, Look)>,
    pub value: Template,
    pub split: Option<Template>,
}

/// A machine that was traced. The chunks of a rotated session are one.
pub(super) struct System {
    /// What tells it from the others, if there are any.
    pub prefix: String,
    /// Whether events with no CPU are best told apart by their streams.
    pub has_parallel_streams: bool,
    /// Whether it is cut out of a longer capture, so that no span goes on into another.
    pub is_window: bool,
}

/// The classes of one name in one system.
pub(super) struct Series {
    pub system: usize,
    pub name: String,
}

pub(super) struct StreamFacts {
    pub system: usize,
    pub track: usize,
    /// The number of classes in the traces before its own.
    pub first_class: usize,
    pub title: Symbol,
    pub addresses: Option<Arc<Addresses>>,
}

pub(super) struct Plan {
    /// For each class of each trace in turn.
    pub triggers: Vec<Vec<Trigger>>,
    pub filters: Vec<Filter>,
    pub slots: Arc<Slots>,
    pub context: Context,
    pub spans: Vec<SpanRule>,
    pub threads: Vec<ThreadRule>,
    pub names: Vec<NameRule>,
    pub plots: Vec<PlotRule>,
    pub systems: Vec<System>,
    pub streams: Vec<StreamFacts>,
    /// The system of each track.
    pub track_systems: Vec<usize>,
    pub series: Vec<Series>,
    /// For each class of each trace in turn, the index of its series.
    pub class_series: Vec<usize>,
}
