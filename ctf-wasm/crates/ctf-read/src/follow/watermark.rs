//! How long events wait for those of other streams.

use crate::mark::TIMELESS;
use crate::problem::Provisional;
use crate::{Index, Mark, Nanos, Severity};
use std::collections::VecDeque;
use std::time::Duration;

/// A stream that is behind, or metadata that is, gets this long to catch up.
const PATIENCE: Duration = Duration::from_secs(1);

/// How much of growing traces may come out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watermark(pub(crate) Mark);

impl Watermark {
    /// Nothing.
    pub const START: Self = Self(Mark::FIRST);
    /// All of it, since the files will grow no more.
    pub const END: Self = Self(Mark::LAST);

    /// Whether events at this time lie before it.
    pub fn has_passed(self, time: Nanos) -> bool {
        self.0.reached > time
    }
}

/// Lets an event come out once all streams have passed its time, or once it has waited long enough.
#[derive(Debug, Default)]
pub struct WatermarkTracker {
    /// Each new latest time and when it was first seen, until [`PATIENCE`] has passed since then.
    sightings: VecDeque<(Duration, Nanos)>,
    /// The time before which all has been let out.
    until: Option<Nanos>,
    /// The last look at which there were no events. More streams may be about to begin after it.
    empty_at: Option<Duration>,
    /// How many problems that more metadata might mend are no longer waited for.
    accepted_problems: usize,
    /// Since when it has waited for metadata to mend newer ones.
    waiting_since: Option<Duration>,
}

impl WatermarkTracker {
    /// `index` is complete, and `now` is by any steady clock. There is no watermark while it seems that
    /// metadata is on its way.
    pub fn watermark(&mut self, index: &Index, now: Duration) -> Option<Watermark> {
        let tops: Vec<_> =
            index.tracks.iter().map(|track| Some(track.last_mark()?.reached)).collect();
        match tops.iter().copied().max().flatten() {
            Some(top) if self.sightings.back().is_none_or(|&(_, last)| last < top) => {
                self.sightings.push_back((now, top));
            }
            Some(_) => {}
            None => self.empty_at = Some(now),
        }
        if self.awaits_metadata(index, now) {
            return None;
        }
        let after = |time: Nanos| Nanos(time.0.saturating_add(1));
        while let Some(&(_, top)) =
            self.sightings.front().filter(|(seen, _)| *seen + PATIENCE <= now)
        {
            self.until = self.until.max(Some(after(top)));
            self.sightings.pop_front();
        }
        if self.empty_at.is_none_or(|empty| empty + PATIENCE <= now) {
            // Among several, the stream that is furthest behind may yet add to its last nanosecond.
            let least = tops.iter().copied().min().flatten();
            self.until = self.until.max(if tops.len() == 1 { least.map(after) } else { least });
        }
        Some(Watermark(Mark::at_time(self.until.unwrap_or(TIMELESS))))
    }

    fn awaits_metadata(&mut self, index: &Index, now: Duration) -> bool {
        let in_streams =
            index.chunks().flat_map(|chunk| &chunk.problems).flat_map(|problems| &problems.listed);
        let in_metadata = index.traces().problems.iter();
        let count = in_streams
            .filter(|problem| problem.provisional == Some(Provisional::Undeclared))
            .count()
            + in_metadata.filter(|problem| problem.severity == Severity::Error).count();
        let (accepted, since) = (&mut self.accepted_problems, &mut self.waiting_since);
        if count <= *accepted || *since.get_or_insert(now) + PATIENCE <= now {
            (*accepted, *since) = (count, None);
        }
        since.is_some()
    }
}
