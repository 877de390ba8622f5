//! Laying the runs of a stream end to end, since each counts its time from a boot of its own.

use crate::analyzer::Time;

#[derive(Clone, Copy, Default)]
struct RestartShift {
    /// What is added to the track's times.
    shift: Time,
    /// Whether a run has begun since its last event.
    may_start_over: bool,
}

/// What lays the runs of each track end to end. It is empty until a target restarts.
#[derive(Clone, Default)]
pub struct Restarts(Vec<RestartShift>);

impl Restarts {
    /// Says that a new run begins in one of so many tracks. The others may follow it.
    pub fn restart(&mut self, tracks: usize) {
        self.0.resize(tracks, RestartShift::default());
        self.0.iter_mut().for_each(|track| track.may_start_over = true);
    }

    /// A track's `time` as the model counts it, and whether a new run had to be moved forward to
    /// `now`.
    #[inline]
    pub fn place(&mut self, track: usize, time: Time, now: Time) -> (Time, bool) {
        let Some(state) = self.0.get_mut(track) else { return (time, false) };
        let placed = time.saturating_add(state.shift);
        if !(std::mem::take(&mut state.may_start_over) && placed < now) {
            return (placed.min(Time::MAX / 4), false);
        }
        state.shift = now - time;
        (now, true)
    }

    /// What is added to a track's times.
    pub fn shift(&self, track: usize) -> Time {
        self.0.get(track).map_or(0, |state| state.shift)
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}
