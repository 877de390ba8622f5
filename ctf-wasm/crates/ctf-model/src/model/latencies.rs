//! How long a thread has waited for a CPU, or how much is known of that.

use super::system::WAKE_UP;
use super::threads::{Scheduling, ThreadWait};
use super::{Lookahead, ModelUpdate};
use crate::analyzer::{Evidence, Span, SpanEnding, SpanRole, Stamp, Time, Waking};
use crate::names::{Names, ThreadId};

/// The traced wakings that make up for one that is missing, and the most that can be owed.
const WAKINGS_OWED: (u8, u8) = (4, 32);

pub(super) fn latency_span(id: ThreadId, begin: Stamp, end: Time, names: &Names) -> Span {
    let name = names.threads[id.index()];
    Span::new(name.lane, SpanRole::Latency(id), name.symbol, begin, end)
}

impl ModelUpdate<'_> {
    /// Puts a thread on the event's CPU, and reports its latency.
    #[inline]
    pub(super) fn start_running(&mut self, id: ThreadId, lookahead: Lookahead<'_>) {
        let (stamp, cpu) = (self.stamp, self.cpu);
        self.finish_waking(id);
        let (mut is_sure, left) = (true, self.thread(id).since.time);
        if let Scheduling::Waiting(wait @ ThreadWait { object: Some(object), .. }) =
            self.thread(id).state
            && let Some((give, is_confirmed)) = self.claim_give(id, wait, object, lookahead)
        {
            let (time, object, evidence) = (give.stamp.time, Some(object), Evidence::Inferred);
            self.analyzer.waking(Waking { thread: id, time, by: give.by, object, evidence });
            self.change(id, Scheduling::Ready(evidence), give.stamp, false);
            is_sure = is_confirmed;
        }
        let is_ready = self.is_ready(id, stamp.time);
        if !self.names.is_idle(id) {
            let mut latency = latency_span(id, self.thread(id).since, stamp.time, self.names);
            latency.is_uncertain = self.is_in_doubt(id);
            let (first, last) = self.inputs.coverage.systems[self.system as usize];
            let earliest = if self.thread(id).state == Scheduling::Ready(Evidence::Inferred) {
                left
            } else {
                latency.begin.time
            };
            let is_covered = first <= earliest && stamp.time <= last || !self.habits.has_moves;
            match is_ready {
                // It may have run meanwhile, on a CPU whose track had not begun or had ended.
                true if !is_covered => latency.ending = SpanEnding::Unmeasured,
                true if self.thread(id).is_doubtful => {
                    (latency.begin.time, latency.ending) =
                        (first.max(left - WAKE_UP).min(left), SpanEnding::Unmeasured);
                    latency.lacks_begin = true;
                }
                true if is_sure && self.thread(id).deferred_since.is_none() => {}
                // It was due before its waking, or may have timed out before the give. So it has
                // waited this long at least.
                true => {
                    self.analyzer.span(&Span { ending: SpanEnding::Hidden, ..latency });
                    let due = self.thread(id).deferred_since;
                    let earliest =
                        due.unwrap_or(self.own_system().earliest_ready(left, stamp.time));
                    (latency.begin.time, latency.ending) =
                        (earliest.min(latency.begin.time), SpanEnding::Unmeasured);
                }
                false => self.bound_latency(id, &mut latency),
            }
            self.analyzer.span(&latency);
            if self.inputs.wants_details {
                self.resume_activation(id, &latency, is_ready);
            }
        }
        self.change(id, Scheduling::Running(cpu), stamp, is_ready);
        let thread = self.thread(id);
        (thread.pending, thread.last_cpu) = (None, Some(cpu));
    }

    /// Whether a gap may hide what has happened to a thread that is on the event's CPU.
    #[inline]
    fn is_in_doubt(&mut self, id: ThreadId) -> bool {
        let is_apart = |update: &mut Self| {
            update.habits.pins_threads()
                && !update.model.is_in_gap(update.stamp.track)
                && update.thread(id).state != Scheduling::Displaced
        };
        self.thread(id).is_doubtful && self.own_system().resumed.is_some()
            || self.own_system().open_gaps > 0 && !is_apart(self)
    }

    /// A thread turns out to be on a CPU. If it was ready, a gap hides when it got there.
    pub(super) fn miss_switch_in(&mut self, id: ThreadId) {
        if self.own_system().open_gaps > 0 {
            self.doubt_readiness(id, self.stamp.time);
        }
    }

    /// Reports a thread's unfinished latency, whose end a gap may hide. Returns whether it has one.
    pub(super) fn doubt_readiness(&mut self, id: ThreadId, time: Time) -> bool {
        let (is_ready, since) = (self.is_ready(id, time), self.thread(id).since);
        if is_ready && !self.names.is_idle(id) {
            let latency = latency_span(id, since, time, self.names);
            self.analyzer.span(&Span { is_uncertain: true, ending: SpanEnding::Unseen, ..latency });
        }
        is_ready
    }

    /// Bounds a latency whose begin the trace does not show.
    fn bound_latency(&mut self, id: ThreadId, latency: &mut Span) {
        let (has_wakings, stamp) = (self.habits.has_wakings(), self.stamp);
        let (thread, system) =
            (&mut self.model.threads[id.index()], &mut self.model.systems[self.system as usize]);
        latency.ending = SpanEnding::Unmeasured;
        match thread.state {
            Scheduling::Unseen => {
                let start = Stamp { time: self.inputs.coverage.start(stamp.track), ..stamp };
                latency.begin = system.resumed.unwrap_or(start);
                latency.is_uncertain |= system.resumed.is_some() && has_wakings;
                // It was ready before the trace began.
                latency.lacks_begin = has_wakings;
            }
            Scheduling::Unknown => latency.is_uncertain |= has_wakings,
            Scheduling::Displaced if !system.has_idled(thread.since) => {}
            Scheduling::Ready(_) => {}
            _ if system.open_gaps > 0 => {}
            _ => {
                let (owed, most) = WAKINGS_OWED;
                (system.wakings_owed, thread.wakes_unseen) =
                    ((system.wakings_owed + owed).min(most), true);
            }
        }
        latency.begin.time = system.earliest_ready(latency.begin.time, stamp.time).min(stamp.time);
        latency.end = stamp.time;
    }
}
