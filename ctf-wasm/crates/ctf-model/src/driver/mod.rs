//! The one way from events to an analyzer, for files, replays, live views, exports and triggers.
//!
//! Events wait in a queue before the model takes them. There a late one moves to its place, and
//! switches that turn out not to pair mark a gap where it began.

mod analyze;
mod coverage;
mod pass;
mod progress;
mod restarts;

pub use analyze::Analyze;
pub use pass::Pass;
pub use restarts::Restarts;

use crate::analyzer::{Analyzer, Stamp, Time, time_from};
use crate::facts::{FactCache, FactsId};
use crate::model::{Extents, GapBoundary, Lookahead, Model, ModelInputs, Pairing, QueuedEvent};
use crate::names::Names;
use crate::rules::RulePlan;
use ctf_core::Record;
use ctf_read::{Discontinuity, Events, Mark, Nanos, Problem, ProblemKind, TraceSet};
use progress::ReadProgress;
use std::collections::VecDeque;
use std::sync::Arc;

/// The events that the queue holds at least.
const LOOKAHEAD: usize = 4096;
/// They are fewer if they could have more facts than this, as under thousands of rules for one class.
const MOST_FACTS_AHEAD: usize = 1 << 21;

fn lookahead_under(plan: &RulePlan) -> usize {
    let most_facts = plan.triggers.iter().map(Vec::len).fold(1, usize::max);
    (MOST_FACTS_AHEAD / most_facts).clamp(1, LOOKAHEAD)
}

/// A place from which the events can be taken again, with the same result.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) mark: Mark,
    progress: ReadProgress,
    pairing: Pairing,
    model: Model,
}

impl Snapshot {
    /// The latest time before it.
    pub fn time(&self) -> Time {
        self.progress.now
    }

    /// The number of the events before it.
    pub fn events(&self) -> u64 {
        self.progress.events
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.progress.bytes() + self.pairing.bytes() + self.model.bytes()
    }
}

enum QueueMarker {
    Gap(GapBoundary),
    /// The place for a [`Snapshot`], and what was known there ahead of the model.
    Checkpoint(Box<(Mark, ReadProgress, Pairing)>),
}

/// Feeds the model, which feeds an [`Analyzer`].
pub struct Driver {
    /// The rules that it applies.
    pub plan: Arc<RulePlan>,
    set: Arc<TraceSet>,
    cache: FactCache,
    progress: ReadProgress,
    pairing: Pairing,
    queue: Vec<QueuedEvent>,
    lookahead: usize,
    /// Scratch space for the facts of the events being pushed.
    meanings: Vec<Option<FactsId>>,
    /// Each with the number of the event that it precedes, in order.
    markers: VecDeque<(u64, QueueMarker)>,
    /// No late event moves before the one with this number, since a gap lies there.
    barrier: u64,
    /// The model, as of the last event to leave the queue.
    pub model: Model,
    /// False in a replay, which would otherwise bring back old names.
    gives_names: bool,
    /// The snapshots that have been made and not yet taken.
    pub snapshots: Vec<Snapshot>,
}

impl Driver {
    /// For rules that were compiled for `set`.
    pub fn new(plan: Arc<RulePlan>, set: &Arc<TraceSet>) -> Self {
        Self {
            cache: FactCache::new(&plan, set, false),
            set: set.clone(),
            progress: ReadProgress::default(),
            pairing: Pairing::default(),
            queue: Vec::new(),
            lookahead: lookahead_under(&plan),
            meanings: Vec::new(),
            markers: VecDeque::new(),
            barrier: 0,
            model: Model::default(),
            gives_names: true,
            snapshots: Vec::new(),
            plan,
        }
    }

    /// A driver for the same events again: from `snapshot`, or else from the first.
    pub fn replay(&self, snapshot: Option<&Snapshot>) -> Self {
        let mut new = Self { gives_names: false, ..Self::new(self.plan.clone(), &self.set) };
        if let Some(Snapshot { progress, pairing, model, .. }) = snapshot.cloned() {
            (new.progress, new.pairing, new.model) = (progress.resumed(), pairing, model);
        }
        new
    }

    /// Makes it report the context of every event, even if no rule is about it. It has had none yet.
    pub fn locate_all(&mut self) {
        self.cache = FactCache::new(&self.plan, &self.set, true);
    }

    /// Goes on with another plan, for traces that have more streams or classes. The queue is empty.
    pub fn adopt(&mut self, plan: Arc<RulePlan>, set: &Arc<TraceSet>) {
        self.lookahead = lookahead_under(&plan);
        (self.cache, self.plan, self.set) = (FactCache::new(&plan, set, false), plan, set.clone());
    }

    /// The time of the first event that has one.
    pub fn origin(&self) -> Option<Nanos> {
        self.progress.origin
    }

    /// A time of the model, on the traces' clock.
    pub fn nanos(&self, time: Time) -> Nanos {
        Nanos(self.origin().unwrap_or_default().0 + i128::from(time))
    }

    /// The opposite of [`Driver::nanos`].
    pub fn time_of(&self, time: Nanos) -> Time {
        time_from(self.origin().unwrap_or_default(), time)
    }

    /// The number of events that it has been given.
    pub fn events(&self) -> u64 {
        self.progress.events
    }

    /// Takes the next events, of the stream with this index. With a `time`, they all have that.
    #[inline]
    pub fn push(
        &mut self,
        (stream, events): (usize, &Events<'_>),
        time: Option<Nanos>,
        names: &mut Names,
        analyzer: &mut impl Analyzer,
    ) {
        let mut rest = events.records();
        while let [first, ..] = rest {
            // The model sees just as far ahead, however the events were read.
            let room = &rest[..rest.len().min(2 * self.lookahead - self.queue.len())];
            let count = room.iter().take_while(|record| record.tag == first.tag).count();
            self.push_packet((stream, &events.with_records(&rest[..count])), time, names, analyzer);
            rest = &rest[count..];
            if self.queue.len() == 2 * self.lookahead {
                self.advance(self.lookahead, names, analyzer);
            }
        }
    }

    /// Takes events of one packet, among which no gap begins or ends.
    #[inline]
    fn push_packet(
        &mut self,
        (stream, events): (usize, &Events<'_>),
        time: Option<Nanos>,
        names: &mut Names,
        analyzer: &mut impl Analyzer,
    ) {
        let (place, first, records) = (&self.plan.streams[stream], events.get(0), events.records());
        analyzer.read(stream, events);
        let (track, first_class) = (place.track, place.first_class as u32);
        let clock = events.schema().clock(first.class().stream as u32).filter(|_| time.is_none());
        let time_of =
            |record: &Record| clock.as_ref().map(|clock| clock.nanos(record.cycles)).or(time);
        let Some(first_time) = time_of(&records[0]) else {
            return self.queue.extend(records.iter().map(|record| {
                let (stamp, class) = (self.progress.next_stamp(track), first_class + record.class);
                QueuedEvent { stamp, class, meaning: None, has_time: false, is_late: false }
            }));
        };
        let (mut latest, start) = (self.progress.now, self.queue.len());
        if let Some(gap) = self.progress.see(track, (&first, events.schema()), first_time, analyzer)
        {
            self.note_gap(gap);
        }
        let Self { plan, cache, progress, pairing, queue, meanings, .. } = self;
        meanings.clear();
        cache.interpret(plan, names, (stream, events), meanings);
        let (placed, mut is_in_order) = (progress.placing(track), true);
        queue.extend((progress.events..).zip(records).zip(&*meanings).map(
            |((event, record), &meaning)| {
                let time = placed(time_of(record).unwrap_or_default());
                (is_in_order, latest) = (is_in_order && time >= latest, latest.max(time));
                let (stamp, class) = (Stamp { time, event, track }, first_class + record.class);
                QueuedEvent { stamp, class, meaning, has_time: true, is_late: false }
            },
        ));
        pairing.see(&queue[start..], cache, plan, names);
        progress.see_all(&queue[start..], is_in_order);
        analyzer.arrival(track, &first, progress.now);
        if !is_in_order {
            self.queue.split_off(start).into_iter().for_each(|entry| self.insert_late(entry));
        }
    }

    #[cold]
    fn insert_late(&mut self, mut entry: QueuedEvent) {
        let stays_before = |queued: &QueuedEvent| {
            queued.stamp.time <= entry.stamp.time || queued.stamp.event < self.barrier
        };
        let place = self.queue.iter().rposition(stays_before).map_or(0, |place| place + 1);
        let before = place.checked_sub(1).map_or(self.model.now, |at| self.queue[at].stamp.time);
        entry.is_late = entry.stamp.time < before;
        let passed = self.queue[place..].iter().map(|queued| queued.stamp.event).min();
        if let Some(passed) = passed {
            self.markers.retain(|(number, marker)| {
                *number <= passed || matches!(marker, QueueMarker::Gap(_))
            });
        }
        self.queue.insert(place, entry);
    }

    /// Takes a problem of the stream with this index.
    pub fn problem(&mut self, stream: usize, problem: &Problem, analyzer: &mut impl Analyzer) {
        let track = self.plan.streams[stream].track;
        if !self.progress.is_new_problem(track, (stream, problem.stream_offset())) {
            return;
        }
        analyzer.problem(track, problem, self.progress.time_of(track, problem.time));
        if problem.breaks == Some(Discontinuity::Run) {
            self.progress.restart(self.plan.tracks.len());
        }
        if !matches!(problem.breaks, None | Some(Discontinuity::Order | Discontinuity::Sizes)) {
            let is_in_packet = problem.kind == ProblemKind::LostEvents
                || problem.breaks == Some(Discontinuity::Time);
            self.note_loss(track, problem.stream_offset().filter(|_| is_in_packet));
        }
    }

    /// Notes that a track lacks events before its next one. With `packet`, the offset of a packet
    /// that counts the loss, they may be missing up to that packet's end.
    pub fn note_loss(&mut self, track: u32, packet: Option<u64>) {
        if let Some(gap) = self.progress.open_gap(track, packet) {
            self.note_gap(gap);
        }
    }

    #[cold]
    fn note_gap(&mut self, gap: GapBoundary) {
        self.pairing.note_gap(&gap);
        self.barrier = gap.stamp.event;
        self.markers.push_back((gap.stamp.event, QueueMarker::Gap(gap)));
    }

    /// Says that a track has no more events.
    pub(crate) fn note_end(&mut self, track: usize) {
        self.progress.note_end(track);
    }

    /// Has a [`Snapshot`] made of the place before the next event, if nothing reaches across that.
    pub(crate) fn checkpoint(&mut self, mark: Mark) {
        let ahead = (mark, self.progress.clone(), self.pairing.settled());
        self.markers.push_back((self.progress.events, QueueMarker::Checkpoint(ahead.into())));
    }

    /// Gives the model all that waits. More events may follow.
    pub fn flush(&mut self, names: &mut Names, analyzer: &mut impl Analyzer) {
        self.advance(self.queue.len(), names, analyzer);
    }

    /// Gives the model the first `count` events of the queue.
    fn advance(&mut self, count: usize, names: &mut Names, analyzer: &mut impl Analyzer) {
        let bound = self.queue.get(count).map_or(u64::MAX, |entry| entry.stamp.event);
        let gaps = self.pairing.take_gaps(bound, &self.plan);
        if !gaps.is_empty() {
            self.markers
                .extend(gaps.into_iter().map(|gap| (gap.stamp.event, QueueMarker::Gap(gap))));
            self.markers.make_contiguous().sort_by_key(|(number, _)| *number);
        }
        let Self { plan, cache, progress, pairing, queue, markers, model, snapshots, .. } = self;
        model.prepare(names, plan);
        let coverage = progress.coverage(pairing, plan);
        let inputs = ModelInputs::new((plan, pairing, &coverage), analyzer, self.gives_names);
        let mut give_markers = |until: u64,
                                model: &mut Model,
                                names: &mut Names,
                                analyzer: &mut dyn Analyzer| {
            while let Some((_, marker)) = markers.front().filter(|(number, _)| *number <= until) {
                match marker {
                    QueueMarker::Gap(gap) => model.take_gap(gap, &inputs, names, analyzer),
                    QueueMarker::Checkpoint(_) if model.is_amid_unpaired() => {}
                    QueueMarker::Checkpoint(ahead) => {
                        let (mark, progress, pairing) = (**ahead).clone();
                        snapshots.push(Snapshot { mark, progress, pairing, model: model.clone() });
                    }
                }
                markers.pop_front();
            }
            markers.front().map_or(u64::MAX, |(number, _)| *number)
        };
        let mut taken = 0;
        while taken < count {
            let next_marker = give_markers(queue[taken].stamp.event, model, names, analyzer);
            let lookahead = Lookahead { entries: &queue[taken..], cache };
            taken += model.take(lookahead, (count - taken, next_marker), &inputs, names, analyzer);
        }
        if count == queue.len() {
            give_markers(u64::MAX, model, names, analyzer);
        }
        queue.drain(..count);
        cache.make_room(queue.iter_mut().filter_map(|entry| entry.meaning.as_mut()));
    }

    /// How far each system and each track is known, as far as the model has come.
    pub fn extents(&self) -> Extents {
        self.progress
            .extents(&self.plan, if self.queue.is_empty() { Time::MAX } else { self.model.now })
    }

    /// Reports every span that is under way, as if each track ended where `extents` says.
    pub fn emit_unfinished(&self, extents: &Extents, names: &Names, analyzer: &mut dyn Analyzer) {
        let (plan, pairing) = (&*self.plan, &self.pairing);
        let coverage = &self.progress.coverage(pairing, plan);
        let inputs = ModelInputs::new((plan, pairing, coverage), analyzer, false);
        self.model.emit_unfinished(extents, &inputs, names, analyzer);
    }
}
