//! What a system as a whole shows of whether its threads are ready.

use super::deferral::Deferral;
use super::habits::TracerHabits;
use super::threads::{Scheduling, ThreadState};
use crate::analyzer::{Stamp, Time};
use crate::names::{CpuId, ThreadId};

/// The longest that an idle CPU takes to give way to a thread.
pub(super) const WAKE_UP: Time = 1_000_000;

#[derive(Clone, Default)]
pub(super) struct SystemState {
    /// The CPUs that have switched.
    pub cpus: Vec<CpuId>,
    /// Threads whose state a gap would put in doubt.
    pub known: Vec<ThreadId>,
    /// The number of its tracks that have scheduler events and are in a gap.
    pub open_gaps: u32,
    /// Where the last such gap ended.
    pub resumed: Option<Stamp>,
    idle_cpus: u32,
    /// When all its CPUs last came to idle, and when that ended.
    idling: Option<(Stamp, Option<Time>)>,
    /// The number of the event at which they last came to idle for longer than a wake-up takes.
    long_idling: Option<u64>,
    /// The wakings that must be traced before all are taken to be.
    pub wakings_owed: u8,
    pub deferral: Deferral,
}

impl SystemState {
    /// `named` CPUs are known to switch, now or soon.
    pub fn count_idle_cpu(&mut self, is_idle: bool, named: u32, stamp: Stamp) {
        self.idle_cpus = if is_idle { self.idle_cpus + 1 } else { self.idle_cpus - 1 };
        match &mut self.idling {
            Some((begin, end @ None)) => {
                *end = Some(stamp.time);
                self.long_idling =
                    (stamp.time - begin.time > WAKE_UP).then_some(begin.event).or(self.long_idling);
            }
            idling if self.idle_cpus >= named.max(self.cpus.len() as u32) => {
                *idling = Some((stamp, None))
            }
            _ => {}
        }
    }

    /// Whether the scheduler has found nothing to run since then.
    pub fn has_idled(&self, since: Stamp) -> bool {
        self.idling.is_some_and(|(begin, _)| begin.event >= since.event && begin.time >= since.time)
    }

    /// As `has_idled`, but for longer than a wake-up takes.
    fn has_idled_long(&self, since: Stamp, now: Time) -> bool {
        let ongoing =
            self.idling.filter(|(begin, end)| end.is_none() && now - begin.time > WAKE_UP);
        ongoing
            .map(|(begin, _)| begin.event)
            .or(self.long_idling)
            .is_some_and(|event| event >= since.event)
    }

    /// Whether a thread that is `Ready` or `Displaced` has been ready since it became so.
    #[inline]
    pub fn is_ready(&self, thread: &ThreadState, habits: &TracerHabits, now: Time) -> bool {
        match thread.state {
            Scheduling::Ready(_) => !self.has_idled_long(thread.since, now),
            // Where all wakings are traced, a thread that needed none was preempted.
            Scheduling::Displaced => {
                habits.has_wakings()
                    && self.wakings_owed == 0
                    && !thread.wakes_unseen
                    && !self.has_idled(thread.since)
            }
            _ => false,
        }
    }

    /// The earliest that a thread which left its CPU at `since` can have become ready.
    pub fn earliest_ready(&self, since: Time, now: Time) -> Time {
        let idled_until = self.idling.map(|(_, end)| end.unwrap_or(now) - WAKE_UP);
        since.max(idled_until.unwrap_or(since))
    }
}
