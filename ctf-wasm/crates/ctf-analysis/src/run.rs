//! Feeding a machine the events of all streams, in the order of time.

use super::lanes::{LaneId, Names, Sink, Time};
use super::machine::{Machine, State};
use super::plan::Plan;
use ctf_read::{
    Break, Event, Index, Item, Mark, Nanos, Order, Problem, Reader, Request, Selection, Step,
};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Times are kept within this of the origin, so that no difference between two overflows.
const FURTHEST: i128 = 1 << 61;

pub(super) fn time_from(origin: Nanos, time: Nanos) -> Time {
    time.0.saturating_sub(origin.0).clamp(-FURTHEST, FURTHEST) as Time
}

/// What the pass of an analysis and its replays have in common.
pub(super) struct Shared {
    pub plan: Arc<Plan>,
    pub names: Mutex<Names>,
    /// If they are wanted: the lane of each stream, and that of each class of each trace in turn.
    pub activity: Option<(Vec<LaneId>, Vec<LaneId>)>,
    pub largest_read: usize,
}

impl Shared {
    pub fn names(&self) -> MutexGuard<'_, Names> {
        self.names.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A sink that may want more than what the machine makes.
#[allow(unused_variables)]
pub(super) trait Witness: Sink {
    /// The events from this place on are about to come.
    fn round(&mut self, state: &State, mark: impl FnOnce() -> Option<Mark>) {}
    /// The first event that has a time is about to come.
    fn start(&mut self, origin: Nanos) {}
    /// Only those that have a time.
    fn event(&mut self, track: usize, event: &Event<'_>, now: Time) {}
    /// Every event. The state is at its number, and if it `has_time`, at that.
    fn count(&mut self, series: usize, track: usize, state: &State, has_time: bool) {}
    fn problem(&mut self, track: usize, problem: &Problem, time: Option<Time>) {}
}

pub(super) struct Run {
    pub shared: Arc<Shared>,
    pub reader: Reader,
    pub machine: Machine,
    /// The time of the first event that has one.
    pub origin: Option<Nanos>,
    pub is_finished: bool,
    pub is_disordered: bool,
}

/// Where a run can start.
pub(super) struct Start {
    pub mark: Mark,
    pub state: State,
    pub origin: Option<Nanos>,
}

impl Run {
    /// The first over all the events. `activity` is as in [`Shared`].
    pub fn first(
        index: &Index,
        plan: Arc<Plan>,
        names: Names,
        activity: Option<(Vec<LaneId>, Vec<LaneId>)>,
        largest_read: usize,
    ) -> Self {
        let shared = Arc::new(Shared { plan, names: Mutex::new(names), activity, largest_read });
        let start = Start { mark: Mark::FIRST, state: State::default(), origin: None };
        Self::new(shared, index, start, None)
    }

    /// It takes no event later than `end`. One with no origin yet is the first to see its events.
    pub fn new(shared: Arc<Shared>, index: &Index, start: Start, end: Option<Nanos>) -> Self {
        let until = end.map_or(Mark::LAST, |end| Mark::at_time(Nanos(end.0.saturating_add(1))));
        let mut selection = Selection::default();
        (selection.from, selection.until) = (start.mark, until);
        Self {
            reader: Reader::select(index, Order::Time, selection, shared.largest_read),
            machine: Machine::new(shared.plan.clone(), start.state, start.origin.is_none()),
            origin: start.origin,
            is_finished: false,
            is_disordered: false,
            shared,
        }
    }

    /// Works until it needs bytes, or is finished.
    pub fn request(&mut self, witness: &mut impl Witness) -> Option<Request> {
        while !self.is_finished {
            match self.reader.step() {
                Step::Read(request) => return Some(request),
                Step::Done => self.is_finished = true,
                Step::Item => match self.reader.item() {
                    Item::Problem(stream, problem) => {
                        let time = self
                            .origin
                            .zip(problem.time)
                            .map(|(origin, time)| time_from(origin, time));
                        let track = self.shared.plan.streams[stream].track;
                        self.machine.state.doubts.add(track, problem);
                        if problem.breaks == Some(Break::Run) {
                            self.machine.state.runs.restart(self.shared.plan.track_systems.len());
                        }
                        witness.problem(track, problem, time);
                    }
                    Item::Events(..) => self.take_round(witness),
                },
            }
        }
        None
    }

    fn take_round(&mut self, witness: &mut impl Witness) {
        self.is_disordered |= self.reader.is_late();
        let Self { shared, reader, machine, origin, .. } = self;
        witness.round(&machine.state, || reader.mark(0));
        let (round, names) = (reader.take_round(), &mut *shared.names());
        let mut taken = vec![0; round.parts.len()];
        for (part, count) in round.runs {
            let (stream, events) = &round.parts[part];
            let facts = &shared.plan.streams[*stream];
            for index in taken[part]..taken[part] + count {
                let event = events.get(index);
                let (class, time) = (facts.first_class + event.class_index(), event.time());
                machine.state.doubts.see(facts.track, &event, machine.state.event);
                if let Some(time) = time {
                    let origin = *origin.get_or_insert_with(|| {
                        witness.start(time);
                        time
                    });
                    let State { now, runs, doubts, event: number, .. } = &mut machine.state;
                    let (time, is_moved) = runs.place(facts.track, time_from(origin, time), *now);
                    if is_moved {
                        doubts.add_gap(facts.track, None);
                        doubts.see(facts.track, &event, *number);
                    }
                    let is_late = time < *now;
                    *now = time.max(*now);
                    let now = *now;
                    witness.event(facts.track, &event, now);
                    if let Some((streams, classes)) = &shared.activity {
                        witness.tick(streams[*stream], now);
                        witness.tick(classes[class], now);
                    }
                    machine.apply((*stream, class), &event, names, witness);
                    // What it begins has begun earlier than the machine can tell.
                    if is_late && machine.can_begin(class) {
                        machine.state.doubts.add_gap(facts.track, None);
                    }
                }
                let series = shared.plan.class_series[class];
                witness.count(series, facts.track, &machine.state, time.is_some());
                machine.state.event += 1;
            }
            taken[part] += count;
        }
    }
}
