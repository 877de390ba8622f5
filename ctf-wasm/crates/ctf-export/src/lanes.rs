//! The analyzer that gives a writer every span and value, where the viewer's lanes keep a summary.

use ctf_model::analyzer::{
    Activity, Analyzer, Evidence, Priority, QueueUse, Span, SpanRole, Time, ValueRange, Waking,
};
use ctf_model::driver::Driver;
use ctf_model::names::{Lane, LaneId, LaneKind, Names, SavedNames, Symbol, ThreadId};
use ctf_model::rules::{self, Action, ObjectOperation, RulesError};
use ctf_read::{Events, Nanos, Problem, TraceSet};
use std::sync::Arc;

/// What a lane has in it. Lanes are for [`LaneExporter::lane`], and the other numbers for
/// [`LaneExporter::text`]. A thread is given by the lane of its states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LaneEvent {
    /// A span, which is reported after its end. Those of one row come in order.
    Span {
        /// Its lane.
        lane: u32,
        /// Its row in that lane.
        row: u8,
        /// What it is called.
        label: u32,
        /// When it begins.
        begin: Nanos,
        /// When it ends.
        end: Nanos,
        /// Whether it is an idle thread's turn.
        is_idle: bool,
        /// Whether its first or its last event is missing.
        is_open: bool,
        /// Whether it crosses a gap.
        is_uncertain: bool,
        /// What a thread waits on.
        object: Option<u32>,
        /// Whether it is the state of a thread that has a CPU.
        is_running: bool,
    },
    /// A thread holds a lock, or one of its calls waits for an object. It is reported after its end.
    Use {
        /// The thread.
        lane: u32,
        /// For [`LaneExporter::object`].
        object: u32,
        /// Whether it waits.
        is_wait: bool,
        /// When it begins.
        begin: Nanos,
        /// When it ends.
        end: Nanos,
        /// Whether its first or its last event is missing.
        is_open: bool,
        /// Whether it crosses a gap.
        is_uncertain: bool,
    },
    /// Something is done with a queue.
    Queue {
        /// For [`LaneExporter::object`].
        object: u32,
        /// When.
        time: Nanos,
        /// The items in it afterwards, if that is known.
        depth: Option<i64>,
        /// Whether a send has found no room.
        has_failed: bool,
    },
    /// A sample of a plot.
    Value {
        /// The plot's lane.
        lane: u32,
        /// When it was taken.
        time: Nanos,
        /// The sample.
        value: f64,
    },
    /// An event that a plot marks.
    Tick {
        /// The plot's lane.
        lane: u32,
        /// The event's time.
        time: Nanos,
    },
    /// A thread becomes ready. It is woken `by` a thread or an interrupt, from a wait on `object`.
    Waking {
        /// The thread.
        lane: u32,
        /// When it became ready.
        time: Nanos,
        /// The thread or the interrupt that woke it.
        by: Option<u32>,
        /// What it had waited on.
        object: Option<u32>,
        /// How that is known.
        evidence: Evidence,
    },
    /// A thread has this priority from now on.
    Priority {
        /// The thread.
        lane: u32,
        /// Since when.
        time: Nanos,
        /// As its tracer counts.
        value: i32,
        /// Whether a lower number runs first.
        is_lowest_first: bool,
    },
    /// Switches or interrupts do not pair, so the track with this index has lost events.
    Unpaired {
        /// The index of the track.
        track: usize,
        /// The last time at which they paired.
        begin: Nanos,
        /// When they pair again.
        end: Nanos,
    },
}

/// What a lane is called.
#[derive(Clone, Debug, PartialEq)]
pub struct LaneName {
    /// The heading that it is under.
    pub group: String,
    /// Its own name.
    pub title: String,
    /// What it shows.
    pub kind: LaneKind,
    /// If it belongs to a thread: a number that tells the thread from others, and its id as text.
    pub thread: Option<(u32, String)>,
}

/// Applies rules to events, in the order of reading. The resulting lane events lag behind by the
/// driver's queue.
pub struct LaneExporter {
    driver: Driver,
    names: Names,
    queue: LaneEventQueue,
    /// The warnings about the rules.
    pub warnings: Vec<RulesError>,
}

#[derive(Default)]
struct LaneEventQueue {
    origin: Nanos,
    /// Until they are taken, wakings and priorities have a thread's id in place of its lane.
    lane_events: Vec<LaneEvent>,
}

impl LaneExporter {
    /// For the text of a file of rules.
    pub fn new(set: &Arc<TraceSet>, rules: &str) -> Result<Self, RulesError> {
        let mut names = Names::default();
        let (mut plan, warnings) = rules::compile(rules, Vec::new(), set, &mut names.symbols)?;
        plan.retain(|_, action| !action.is_detail() || matches!(action, Action::Object(..)));
        let driver = Driver::new(Arc::new(plan), set);
        Ok(Self { driver, names, queue: LaneEventQueue::default(), warnings })
    }

    /// Before any event: takes the names that the system of the stream with this index has given.
    pub fn restore_names(&mut self, stream: usize, saved_names: SavedNames) {
        self.names.symbols.saved_names[self.driver.plan.streams[stream].system as usize] =
            saved_names;
    }

    /// Makes ready for the same events again, with the names that all of them have given.
    pub fn rewind(&mut self) {
        self.driver.flush(&mut self.names, &mut self.queue);
        (self.driver, self.queue) = (self.driver.replay(None), LaneEventQueue::default());
    }

    /// Whether any rule is about the class with this index, in the stream with that one.
    pub fn has_rule(&self, stream: usize, class: usize) -> bool {
        self.driver.plan.has_rule(stream, class)
    }

    /// Whether any class has a rule that plots a number.
    pub fn may_plot(&self) -> bool {
        let lines = self.driver.plan.lines();
        self.driver.plan.has_action(|action| matches!(action, Action::Plot(plot) if lines[plot]))
    }

    /// Takes the next events, of the stream with this index. With a `time`, they all have that.
    #[inline]
    pub fn apply(&mut self, stream: usize, events: &Events<'_>, time: Option<Nanos>) {
        self.driver.push((stream, events), time, &mut self.names, &mut self.queue);
    }

    /// Takes a problem of the stream with this index, which may be a loss.
    pub fn problem(&mut self, stream: usize, problem: &Problem) {
        self.driver.problem(stream, problem, &mut self.queue);
    }

    /// Ends the events, so that all the lane events can be taken, even spans that are still under
    /// way.
    pub fn finish(&mut self) {
        self.driver.flush(&mut self.names, &mut self.queue);
        self.driver.emit_unfinished(&self.driver.extents(), &self.names, &mut self.queue);
    }

    /// Replaces `out` with what has happened since the last call.
    pub fn take_events(&mut self, out: &mut Vec<LaneEvent>) {
        out.clear();
        std::mem::swap(out, &mut self.queue.lane_events);
        for lane_event in out {
            if let LaneEvent::Waking { lane, .. } | LaneEvent::Priority { lane, .. } = lane_event {
                *lane = self.names.threads[*lane as usize].lane.0;
            }
        }
    }

    /// The name of the lane with this number.
    pub fn lane(&self, lane: u32) -> LaneName {
        let (Lane { group, title, kind, .. }, symbols) =
            (self.names.lanes[lane as usize], &self.names.symbols);
        let thread = symbols.thread_of(title).map(|_| (title.0, symbols.own_text(title)));
        LaneName { group: symbols.text(group), title: symbols.text(title), kind, thread }
    }

    /// The name of the lock or the queue with this number.
    pub fn object(&self, object: u32) -> String {
        self.names.object_text(Symbol(object))
    }

    /// The lane of the thread that this number in a [`LaneEvent`] stands for, if it is one.
    pub fn thread_lane(&self, label: u32) -> Option<u32> {
        Some(self.names.threads[self.names.symbols.thread_of(Symbol(label))?.index()].lane.0)
    }

    /// Whether this waker stands for the passing of time.
    pub fn is_timer(by: u32) -> bool {
        by == Symbol::TIMER.0
    }

    /// The text that a number in a [`LaneEvent`] stands for.
    pub fn text(&self, label: u32) -> String {
        self.names.symbols.text(Symbol(label))
    }
}

impl LaneEventQueue {
    fn time(&self, time: Time) -> Nanos {
        Nanos(self.origin.0 + i128::from(time))
    }
}

impl Analyzer for LaneEventQueue {
    fn start(&mut self, origin: Nanos) {
        self.origin = origin;
    }

    fn wants_details(&self) -> bool {
        true
    }

    fn queue(&mut self, QueueUse { queue, stamp, operation, depth, .. }: QueueUse) {
        let (time, has_failed) = (self.time(stamp.time), operation == ObjectOperation::Overflow);
        self.lane_events.push(LaneEvent::Queue { object: queue.0, time, depth, has_failed });
    }

    fn span(&mut self, span: &Span) {
        let (lane, begin, end) = (span.lane.0, self.time(span.begin.time), self.time(span.end));
        let (is_open, is_uncertain) = (span.lacks_begin || span.lacks_end(), span.is_uncertain);
        let object = match span.role {
            SpanRole::Wait { .. } | SpanRole::Hold(_) => {
                let (object, is_wait) = (span.label.0, matches!(span.role, SpanRole::Wait { .. }));
                return self.lane_events.push(LaneEvent::Use {
                    lane,
                    object,
                    is_wait,
                    begin,
                    end,
                    is_open,
                    is_uncertain,
                });
            }
            _ if !span.is_drawn() => return,
            SpanRole::Thread { activity: Activity::Waiting(object), .. } => {
                object.map(|symbol| symbol.0)
            }
            _ => None,
        };
        self.lane_events.push(LaneEvent::Span {
            lane,
            row: span.row,
            label: span.label.0,
            begin,
            end,
            is_idle: matches!(span.role, SpanRole::Turn { is_idle: true, .. }),
            is_open,
            is_uncertain,
            object,
            is_running: matches!(span.role, SpanRole::Thread { activity: Activity::Running, .. }),
        });
    }

    fn tick(&mut self, lane: LaneId, time: Time) {
        self.lane_events.push(LaneEvent::Tick { lane: lane.0, time: self.time(time) });
    }

    fn values(&mut self, lane: LaneId, time: Time, values: ValueRange) {
        let (lane, time, value) = (lane.0, self.time(time), values.last);
        self.lane_events.push(LaneEvent::Value { lane, time, value });
    }

    fn waking(&mut self, Waking { thread, time, by, object, evidence }: Waking) {
        let (time, [by, object]) =
            (self.time(time), [by, object].map(|name| name.map(|symbol| symbol.0)));
        self.lane_events.push(LaneEvent::Waking { lane: thread.0, time, by, object, evidence });
    }

    fn priority(
        &mut self,
        thread: ThreadId,
        time: Time,
        Priority { value, is_lowest_first }: Priority,
    ) {
        let (lane, time) = (thread.0, self.time(time));
        self.lane_events.push(LaneEvent::Priority { lane, time, value, is_lowest_first });
    }

    fn unpaired(&mut self, track: u32, begin: Time, end: Time) {
        let (track, begin, end) = (track as usize, self.time(begin), self.time(end));
        self.lane_events.push(LaneEvent::Unpaired { track, begin, end });
    }
}
