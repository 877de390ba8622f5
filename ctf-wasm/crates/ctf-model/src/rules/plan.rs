//! Rules, made ready for one set of traces.

use super::file::{PlotStyle, Stage, Switch};
use super::template::Template;
use crate::names::{ObjectKind, Symbol};
use ctf_read::filter::{Slot, Slots};
use ctf_read::{Addresses, Filter};
use std::sync::Arc;

/// What an event does under the rule of this index. Several happen in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    /// It gives a name.
    Name(usize),
    /// It ends a span.
    End(usize),
    /// It gives up the open spans of its lane.
    Reset(usize),
    /// The spans of its lane have ended by now.
    EndsBy(usize),
    /// It does something with an object.
    Object(usize, ObjectOperation),
    /// It frees a block.
    Free(usize),
    /// It allocates one.
    Allocate(usize),
    /// It reports a fault.
    Fault(usize),
    /// With `true`, a timer's handler begins; otherwise it ends.
    Timer(bool),
    /// It is about a thread.
    Thread(usize),
    /// It begins a span.
    Begin(usize),
    /// It is plotted.
    Plot(usize),
}

impl Action {
    /// Whether it matters only to an analyzer that wants details.
    pub fn is_detail(self) -> bool {
        use ObjectOperation::{Fail, Give, Take};
        match self {
            Self::Object(_, operation) => !matches!(operation, Give | Take | Fail),
            Self::Free(_) | Self::Allocate(_) | Self::Fault(_) | Self::Timer(_) => true,
            _ => false,
        }
    }
}

/// What a thread or an interrupt does with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObjectOperation {
    /// It makes it anew, or empties it.
    Create,
    /// It asks for it, and may have to wait.
    Request,
    /// It releases or signals it.
    Give,
    /// The take in this event could not have waited.
    Try,
    /// It gets it.
    Take,
    /// It does not get it, as after a timeout.
    Fail,
    /// It puts an item in the queue.
    Send,
    /// It takes one out.
    Receive,
    /// It cannot put one in.
    Overflow,
}

/// An action that the events of a class have.
#[derive(Clone, Copy)]
pub struct Trigger {
    /// What they do.
    pub action: Action,
    /// The index of a filter, if not all events of the class have the action.
    pub filter: Option<usize>,
}

#[derive(Default)]
pub struct ContextRule {
    pub cpu: Option<Template>,
    pub thread: Option<Template>,
    pub(crate) thread_name: Option<Template>,
    pub(crate) interrupt: Option<Template>,
}

/// A `[[span]]`, or a span that the rules imply.
#[derive(Default)]
pub struct SpanRule {
    /// The span's name.
    pub name: Symbol,
    /// The keys that must match: that of its begin, and that of its end.
    pub keys: [Option<Template>; 2],
    pub(crate) group: Option<Symbol>,
    /// The title of its lane.
    pub lane: Option<Template>,
    /// What one instance is called.
    pub label: Option<Template>,
    /// Whether instances lie inside one another.
    pub is_nested: bool,
    /// Whether it may end in another lane than it began in.
    pub roams: bool,
    /// Whether it is the handling of an interrupt.
    pub is_interrupt: bool,
    /// Whether it leaves the CPU with its thread, although it is an interrupt.
    pub is_preemptible: bool,
    pub(crate) has_reset: bool,
    pub(crate) open_policy: OpenSpanPolicy,
    /// Whether it may begin in one system and end in another.
    pub(crate) joins_systems: bool,
    /// Whether it lasts from one of some events to the next.
    pub is_period: bool,
}

/// Which of the spans that lack an event are drawn and counted.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum OpenSpanPolicy {
    #[default]
    All,
    /// Those that have their begin.
    Begins,
    None,
}

pub struct ObjectRule {
    pub kind: ObjectKind,
    /// The scheduler has none.
    pub(crate) id: Option<Template>,
    pub(crate) process: Option<Template>,
    pub(crate) depth: Option<Template>,
    /// Whether an event shows if a wait for the object has succeeded.
    pub(crate) has_outcome_event: bool,
}

pub(crate) struct HeapRule {
    /// Of an allocation, and of a free.
    pub addresses: [Option<Template>; 2],
    pub size: Option<Template>,
    pub count: Option<Template>,
    pub site: Option<Template>,
    pub process: Option<Template>,
}

pub(crate) struct FaultRule {
    pub address: Option<Template>,
    pub detail: Option<Template>,
}

pub struct ThreadRule {
    pub(crate) id: Option<Template>,
    pub(crate) name: Option<Template>,
    pub(crate) switch: Option<Switch>,
    pub(crate) state: Option<Template>,
    pub(crate) otherwise: Option<Template>,
    pub(crate) object: Option<Template>,
    /// If there are any, only a thread in one of these states is woken.
    pub(crate) from: Vec<Symbol>,
    pub(crate) may_end: bool,
    pub(crate) waking: Option<Stage>,
    /// The field, and whether a lower number runs first.
    pub(crate) priority: Option<(Template, bool)>,
    pub(crate) is_idle: bool,
    pub(crate) idle_id: Option<i64>,
}

/// A `[[name]]`.
pub(crate) struct NameRule {
    pub(crate) of: Template,
    pub(crate) name: NameSource,
    pub(crate) is_fallback: bool,
}

/// Where a name comes from.
pub(crate) enum NameSource {
    /// From the event's fields.
    Text(Template),
    /// From a list, in which this field is the index.
    List(Slot, Vec<Symbol>),
}

pub(crate) struct PlotRule {
    pub name: Symbol,
    /// With none, it marks each event.
    pub field: Option<(Slot, PlotStyle)>,
    pub value: Template,
    pub split: Option<Template>,
}

/// A machine that was traced. The chunks of a rotated session are one.
pub struct System {
    /// What tells it from the others, if there are any.
    pub prefix: String,
    /// Whether events with no CPU are best told apart by their streams.
    pub has_parallel_streams: bool,
    /// Whether any rule shows which of its threads runs.
    pub has_switches: bool,
    /// Whether each of its streams counts the events or the packets that it loses.
    pub counts_losses: bool,
    /// Whether it is cut out of a longer capture, so that no span goes on into another.
    pub(crate) is_window: bool,
}

/// The classes of one name in one system.
pub struct Series {
    pub system: usize,
    pub name: String,
}

pub struct StreamPlace {
    pub(crate) trace: usize,
    pub system: u32,
    pub(crate) track: u32,
    /// The number of classes in the traces before its own.
    pub first_class: usize,
    pub(crate) addresses: Option<Arc<Addresses>>,
}

/// Where a track belongs.
pub struct TrackPlace {
    /// The index of its system.
    pub system: u32,
    /// What it is called.
    pub title: Symbol,
    /// The path of its first file.
    pub path: String,
}

/// Rules that have been compiled for one set of traces.
#[derive(Default)]
pub struct RulePlan {
    /// For each class of each trace in turn.
    pub triggers: Vec<Vec<Trigger>>,
    pub(crate) filters: Vec<Filter>,
    /// The fields that templates read.
    pub slots: Arc<Slots>,
    /// Where an event's CPU and thread come from.
    pub context: ContextRule,
    /// By the index in an [`Action`].
    pub spans: Vec<SpanRule>,
    /// By the index in an [`Action::Thread`].
    pub threads: Vec<ThreadRule>,
    /// By the index in an [`Action::Object`].
    pub objects: Vec<ObjectRule>,
    pub(crate) heaps: Vec<HeapRule>,
    pub(crate) faults: Vec<FaultRule>,
    /// Whether an event says when a thread begins to wait on an object.
    pub(crate) has_object_waits: bool,
    pub(crate) names: Vec<NameRule>,
    /// The fields whose values `[[name]]` rules name.
    pub(crate) named_fields: Vec<Arc<str>>,
    pub(crate) plots: Vec<PlotRule>,
    /// The machines that were traced.
    pub systems: Vec<System>,
    /// For each stream of the set.
    pub streams: Vec<StreamPlace>,
    /// For each of its tracks.
    pub tracks: Vec<TrackPlace>,
    /// For each name of events in each system.
    pub series: Vec<Series>,
    /// For each class of each trace in turn, the index of its series, and its place among its system's.
    pub class_series: Vec<(u32, u32)>,
    /// For each trace and each of its fields, whether any rule reads it.
    pub(crate) read_fields: Vec<Vec<bool>>,
    /// Whether some rule reads more than those, such as the time.
    pub(crate) reads_more: bool,
}

impl RulePlan {
    /// Whether any rule is about the class with this index, in the stream with this index.
    #[inline]
    pub fn has_rule(&self, stream: usize, class: usize) -> bool {
        !self.triggers[self.streams[stream].first_class + class].is_empty()
    }

    /// Whether any class has such an action.
    pub fn has_action(&self, is_wanted: impl Fn(Action) -> bool) -> bool {
        self.triggers.iter().flatten().any(|trigger| is_wanted(trigger.action))
    }

    /// Whether any class tells of a send that fails.
    pub fn has_overflows(&self) -> bool {
        self.has_action(|action| matches!(action, Action::Object(_, ObjectOperation::Overflow)))
    }

    /// For each plot, whether it is a line of numbers.
    pub fn lines(&self) -> Vec<bool> {
        self.plots.iter().map(|plot| matches!(plot.field, Some((_, PlotStyle::Line)))).collect()
    }

    /// Drops the actions that are not needed.
    pub fn retain(&mut self, is_needed: impl Fn(&[SpanRule], Action) -> bool) {
        for triggers in &mut self.triggers {
            triggers.retain(|trigger| is_needed(&self.spans, trigger.action));
        }
    }

    #[inline]
    pub(crate) fn system_of(&self, track: u32) -> u32 {
        self.tracks[track as usize].system
    }
}
