//! Adding up the events, the spans and the threads' time within a range.

use super::Deadline;
use super::details::DetailTally;
use super::durations::SpanTally;
use super::histogram::{HistogramScale, SpanSample, Sums};
use super::slices::{Slice, Slicer, Slices};
use ctf_core::limits;
use ctf_model::analyzer::{
    Activation, Analyzer, EventInfo, GapEnds, HeapUse, Occupant, QueueUse, Span, SpanEnding,
    SpanRole, Stamp, Time, ValueRange,
};
use ctf_model::names::{CpuId, LaneId, Symbol, ThreadId, grown};
use ctf_model::rules::RulePlan;
use ctf_read::{Discontinuity, Loss, Problem};
use foldhash::HashMap;
use std::sync::Arc;

/// The most buckets in the histograms of a tally's spans, and again in those of its latencies and of the rest.
const BUCKETS: usize = 400_000;

/// A thread's turns on a CPU and its waits for one, as far as they lie in the range.
#[derive(Clone, Default)]
pub(super) struct ThreadTally {
    /// Its time on each CPU that it has had.
    pub times: Vec<(CpuId, Time)>,
    pub slices: Slices,
    pub turns: u64,
    pub longest: Option<SpanSample>,
    pub latency: Option<Box<SpanTally>>,
    /// The execution times of its activations, and their response times.
    pub activations: Option<Box<[SpanTally; 2]>>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct CpuTally {
    pub is_seen: bool,
    /// For this long, it is known who had it.
    pub known: Time,
    /// For this long, it is not.
    pub hidden: Time,
}

#[derive(Clone, Default)]
pub(super) struct TrackTally {
    /// Of each series, by its place in its system.
    pub counts: Vec<u64>,
    /// The time that is missing from it.
    pub holes: Time,
}

#[derive(Clone, Default)]
pub(super) struct SeriesTally {
    /// From each event to the next, unless that crosses a gap.
    pub periods: Option<Sums>,
    pub slices: Slices,
    last: Option<Stamp>,
}

#[derive(Clone)]
pub(crate) struct Tally {
    plan: Arc<RulePlan>,
    pub begin: Time,
    pub end: Time,
    /// Whether events that have no time are in it.
    pub(super) is_whole: bool,
    /// By the index of the rule, and the label.
    pub(super) spans: HashMap<(u32, Symbol), SpanTally>,
    pub(super) threads: Vec<ThreadTally>,
    pub(super) cpus: Vec<CpuTally>,
    pub(super) tracks: Vec<TrackTally>,
    pub(super) series: Vec<SeriesTally>,
    pub(super) details: DetailTally,
    pub(super) deadlines: Vec<Deadline>,
    pub(super) losses: Loss,
    /// The number of places where events may be missing that no counter shows.
    pub(super) gaps: u64,
    /// Where switches or interrupts do not pair.
    pub(super) unpaired: u64,
    /// It is given up if the slices take too much memory.
    pub(super) slicer: Option<Slicer>,
    /// When the slice under way ends.
    next_cut: Time,
    span_scale: HistogramScale,
    latency_scale: HistogramScale,
    detail_scale: HistogramScale,
}

impl Tally {
    /// With no range, it is of all the events.
    pub fn new(plan: Arc<RulePlan>, range: Option<(Time, Time)>) -> Self {
        let (scale, (begin, end)) = (
            HistogramScale { spare_buckets: BUCKETS, edges: Vec::new() },
            range.unwrap_or((Time::MIN, Time::MAX)),
        );
        let (spans, threads, cpus, details, deadlines, losses, gaps, unpaired) = Default::default();
        Self {
            begin,
            end,
            is_whole: range.is_none(),
            spans,
            threads,
            cpus,
            tracks: vec![TrackTally::default(); plan.tracks.len()],
            series: vec![SeriesTally::default(); plan.series.len()],
            details,
            deadlines,
            losses,
            gaps,
            unpaired,
            slicer: Some(Slicer::starting_at(0)),
            next_cut: Time::MIN,
            span_scale: scale.clone(),
            latency_scale: scale.clone(),
            detail_scale: scale,
            plan,
        }
    }

    /// Makes every percentile compare with these lengths as the exact one does.
    pub fn split_at(&mut self, bounds: impl Iterator<Item = Time>) {
        let mut edges: Vec<_> = bounds.flat_map(|bound| [bound, bound.saturating_add(1)]).collect();
        edges.sort_unstable();
        for scale in [&mut self.span_scale, &mut self.latency_scale, &mut self.detail_scale] {
            scale.edges.clone_from(&edges);
        }
    }

    /// The bytes and the blocks that are allocated by now.
    pub fn heap_levels(&self) -> (u64, u64) {
        (self.details.heap.bytes, self.details.heap.block_count() as u64)
    }

    /// Whether nothing shows that blocks are missing from those levels.
    pub fn knows_whole_heap(&self) -> bool {
        self.details.heap_figures(0).is_some_and(|heap| heap.doubt.is_none())
    }

    /// Says that it will not have the events from the first on.
    pub fn start_late(&mut self) {
        self.details.starts_late = true;
    }

    #[inline]
    fn has(&self, time: Time) -> bool {
        (self.begin..=self.end).contains(&time)
    }

    /// How much of this stretch is in the range, if any is.
    #[inline]
    pub(super) fn overlap(&self, begin: Time, end: Time) -> Option<Time> {
        let (begin, end) = (begin.max(self.begin), end.min(self.end));
        (begin <= end).then(|| end - begin)
    }

    #[inline]
    fn add_turn(&mut self, cpu: CpuId, occupant: Occupant, turn: SpanSample, span: &Span) {
        let cpu_tally = grown(&mut self.cpus, cpu.index());
        // After a gap, the turn that was under way before it may go on.
        let is_new = !std::mem::replace(&mut cpu_tally.is_seen, true) || !span.lacks_begin;
        match occupant {
            _ if span.is_uncertain || occupant == Occupant::Unknown => {
                return cpu_tally.hidden += turn.length;
            }
            _ => cpu_tally.known += turn.length,
        }
        let Occupant::Thread(thread) = occupant else { return };
        let thread = grown(&mut self.threads, thread.index());
        match thread.times.iter_mut().find(|(id, _)| *id == cpu) {
            Some((_, time)) => *time += turn.length,
            None => thread.times.push((cpu, turn.length)),
        }
        if let Some(slicer) = self.slicer.as_ref().filter(|slicer| turn.begin < slicer.start()) {
            thread.slices.spread(slicer, (turn.begin, turn.begin + turn.length));
        }
        thread.turns += u64::from(is_new);
        if thread.longest.is_none_or(|longest| turn.length > longest.length) {
            thread.longest = Some(turn);
        }
    }

    /// Ends the slice under way for every figure, and goes on to the one that has `time`.
    #[cold]
    pub(super) fn close_slice(&mut self, time: Time) {
        let Some(slicer) = &mut self.slicer else { return };
        if self.next_cut == Time::MIN {
            // Only now is the range sure to be placed.
            *slicer = Slicer::starting_at(self.begin.max(0));
        }
        let (cut, mut all) = (slicer.advance(time), Vec::new());
        self.next_cut = slicer.end;
        for ThreadTally { times, slices, latency, activations, .. } in &mut self.threads {
            let total = times.iter().map(|&(_, time)| time as f64).sum();
            slices.close(cut, Slice { total, ..Slice::default() });
            let activations = activations.as_deref_mut().into_iter().flatten();
            let spans = latency.as_deref_mut().into_iter().chain(activations);
            all.extend(spans.map(|spans| spans.close_slice(cut)).chain([slices]));
        }
        for SeriesTally { periods, slices, .. } in &mut self.series {
            periods.iter_mut().for_each(|sums| slices.close_sums(cut, sums));
            all.extend(periods.map(|_| slices));
        }
        all.extend(self.spans.values_mut().map(|spans| spans.close_slice(cut)));
        all.extend(self.details.close_slice(cut));
        if all.iter().map(|slices| slices.len()).sum::<usize>() > limits::SLICES {
            all.into_iter().for_each(|slices| *slices = Slices::default());
            (self.slicer, self.next_cut) = (None, Time::MAX);
        }
    }

    /// The threads that have run or have been ready.
    pub(super) fn active_threads(&self) -> impl Iterator<Item = (ThreadId, &ThreadTally)> {
        (0..)
            .map(ThreadId)
            .zip(&self.threads)
            .filter(|(_, thread)| !thread.times.is_empty() || thread.latency.is_some())
    }
}

impl Analyzer for Tally {
    fn wants_states(&self) -> bool {
        false
    }

    fn wants_details(&self) -> bool {
        true
    }

    #[inline]
    fn span(&mut self, span: &Span) {
        let Some(length) = self.overlap(span.begin.time, span.end) else { return };
        let range = (self.begin, self.end);
        match span.role {
            SpanRole::Turn { cpu, occupant, .. } => {
                let turn = SpanSample {
                    begin: span.begin.time.max(self.begin),
                    length,
                    event: span.begin.event,
                };
                self.add_turn(cpu, occupant, turn, span);
            }
            SpanRole::Span(rule) => {
                self.spans.entry((rule, span.label)).or_default().add(
                    span,
                    range,
                    &mut self.span_scale,
                );
            }
            SpanRole::Latency(thread) => {
                let latency =
                    grown(&mut self.threads, thread.index()).latency.get_or_insert_default();
                latency.add(span, range, &mut self.latency_scale);
            }
            SpanRole::Wait { has_failed, .. } => {
                let lock = self.details.locks.entry(span.label).or_default();
                lock.waits.add(span, range, &mut self.detail_scale);
                lock.failed_waits += u64::from(has_failed && length == span.length());
            }
            SpanRole::Hold(_) => {
                let lock = self.details.locks.entry(span.label).or_default();
                lock.holds.add(span, range, &mut self.detail_scale);
            }
            SpanRole::Thread { .. } | SpanRole::Value | SpanRole::Response => {}
        }
    }

    #[inline]
    fn activation(&mut self, &Activation { thread, response, execution, is_single }: &Activation) {
        let Some(length) = self.overlap(response.begin.time, response.end) else { return };
        let (range, scale) = ((self.begin, self.end), &mut self.detail_scale);
        let [executions, responses] =
            &mut **grown(&mut self.threads, thread.index()).activations.get_or_insert_default();
        responses.add(&response, range, scale);
        // When it was woken makes no difference to how long it ran.
        let is_exact = is_single && response.ending == SpanEnding::Unmeasured;
        let ending = if is_exact { SpanEnding::Seen } else { response.ending };
        if length == response.length() {
            let whole = (Time::MIN, Time::MAX);
            executions.add(
                &Span { end: response.begin.time + execution, ending, ..response },
                whole,
                scale,
            );
        }
    }

    fn values(&mut self, lane: LaneId, time: Time, values: ValueRange) {
        if self.has(time) {
            self.details.add_values(lane, time, values);
        }
    }

    fn queue(&mut self, used: QueueUse) {
        if self.has(used.stamp.time) {
            self.details.add_queue_use(used);
        }
    }

    fn heap(&mut self, used: HeapUse) {
        if used.time <= self.end {
            self.details.add_heap_use(used, used.time >= self.begin);
        }
    }

    fn gap(&mut self, _: u32, time: Time, begins: bool) {
        self.details.has_gap_before |= time <= self.end;
        self.details.has_gap |= self.has(time) || begins && time < self.begin;
        self.details.has_gap &= begins || time >= self.begin;
    }

    #[inline(always)]
    fn event(&mut self, &EventInfo { stamp, class, has_time, .. }: &EventInfo, gap_ends: &GapEnds) {
        if !(self.is_whole || has_time && (self.begin..=self.end).contains(&stamp.time)) {
            return;
        }
        if stamp.time >= self.next_cut {
            self.close_slice(stamp.time);
        }
        let (series, place) = self.plan.class_series[class as usize];
        *grown(&mut self.tracks[stamp.track as usize].counts, place as usize) += 1;
        let series_tally = &mut self.series[series as usize];
        if has_time
            && let Some(last) = series_tally.last.replace(stamp)
            && last.time <= stamp.time
            && !gap_ends.lie_after(last, stamp.track)
        {
            let period =
                SpanSample { begin: last.time, length: stamp.time - last.time, event: last.event };
            match &mut series_tally.periods {
                Some(known) => known.add(period),
                None => series_tally.periods = Some(Sums::of(period)),
            }
        }
    }

    fn unpaired(&mut self, _: u32, begin: Time, end: Time) {
        self.unpaired += u64::from(self.overlap(begin, end.max(begin)).is_some());
    }

    fn problem(&mut self, _: u32, problem: &Problem, time: Option<Time>) {
        if (self.begin..=self.end).contains(&time.unwrap_or(0).max(0)) {
            self.losses += problem.loss;
            self.gaps += u64::from(problem.breaks == Some(Discontinuity::Gap));
        }
    }

    fn hole(&mut self, track: u32, begin: Time, end: Time) {
        self.tracks[track as usize].holes += self.overlap(begin, end).unwrap_or(0);
    }
}

/// The methods of an analyzer that only pass on to its `tally`.
macro_rules! tell_tally {
    () => {
        fn wants_details(&self) -> bool {
            true
        }

        fn activation(&mut self, activation: &ctf_model::analyzer::Activation) {
            self.tally.activation(activation);
        }

        fn queue(&mut self, used: ctf_model::analyzer::QueueUse) {
            self.tally.queue(used);
        }

        fn heap(&mut self, used: ctf_model::analyzer::HeapUse) {
            self.tally.heap(used);
        }

        fn gap(&mut self, system: u32, time: Time, begins: bool) {
            self.tally.gap(system, time, begins);
        }

        fn hole(&mut self, track: u32, begin: Time, end: Time) {
            self.tally.hole(track, begin, end);
        }
    };
}
pub(crate) use tell_tally;
