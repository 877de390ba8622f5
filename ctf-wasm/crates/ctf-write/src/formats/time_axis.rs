//! The places of events in a format that has one time axis.

use super::track_of;
use crate::writer::Outbox;
use ctf_core::Nanos;
use ctf_export::Restarts;
use ctf_read::{Discontinuity, Event, Problem, TraceSet};
use std::sync::Arc;

/// Gives every event a time, and lays runs end to end as the lanes do. An event that was written
/// late keeps its true time.
#[derive(Clone, Default)]
pub(super) struct TimeAxis {
    /// The time of the first event, and the latest so far.
    range: Option<(Nanos, Nanos)>,
    restarts: Option<(Arc<TraceSet>, Restarts)>,
    has_timeless: bool,
    has_moved_run: bool,
}

impl TimeAxis {
    /// Takes the next event, which is of the stream with this index.
    #[inline(always)]
    pub fn place(&mut self, stream: usize, event: &Event<'_>) -> Nanos {
        let time = match event.time() {
            Some(time) if self.restarts.is_some() => self.in_run(stream, time),
            Some(time) => time,
            None => {
                self.has_timeless = true;
                self.latest().map_or(Nanos(0), |latest| Nanos(latest.0 + 1))
            }
        };
        let (_, latest) = self.range.get_or_insert((time, time));
        *latest = time.max(*latest);
        time
    }

    #[cold]
    fn in_run(&mut self, stream: usize, time: Nanos) -> Nanos {
        let (Some((set, restarts)), Some((first, latest))) = (&mut self.restarts, self.range)
        else {
            return time;
        };
        const FARTHEST: i128 = (i64::MAX / 4) as i128;
        let since_first = |time: Nanos| (time.0 - first.0).clamp(-FARTHEST, FARTHEST) as i64;
        let track = track_of(set, stream);
        let (placed, is_moved) = restarts.place(track, since_first(time), since_first(latest));
        self.has_moved_run |= is_moved;
        Nanos(first.0 + i128::from(placed))
    }

    /// Returns whether `problem` is a restart, which moves the events that follow.
    pub fn note(&mut self, set: &Arc<TraceSet>, problem: &Problem) -> bool {
        let is_restart = problem.breaks == Some(Discontinuity::Run);
        if is_restart {
            let (_, restarts) = self.restarts.get_or_insert((set.clone(), Restarts::default()));
            restarts.restart(set.tracks.len());
        }
        is_restart
    }

    /// The place of a time in the run that this stream is in.
    pub fn moved(&self, stream: usize, time: Nanos) -> Nanos {
        let Some((set, restarts)) = &self.restarts else { return time };
        let track = track_of(set, stream);
        Nanos(time.0 + i128::from(restarts.shift(track)))
    }

    pub fn latest(&self) -> Option<Nanos> {
        self.range.map(|(_, latest)| latest)
    }

    pub fn report_changes(&self, out: &mut Outbox) {
        if self.has_timeless {
            out.change("events that have no time are put 1 ns apart".into());
        }
        if self.has_moved_run {
            out.change("the target restarted, so each run is put after the one before".into());
        }
    }
}
