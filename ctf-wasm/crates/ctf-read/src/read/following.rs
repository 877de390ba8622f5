//! A reader that goes on when the files have grown.

use super::route::Route;
use super::track_reader::TrackReader;
use super::{Order, Reader, may_matter};
use crate::follow::{FollowState, Resumption};
use crate::{Index, Mark, Selection, Watermark};

impl Reader {
    /// Starts a round, which ends when there is no more item: in time order, all before
    /// `horizon` that no earlier round gave. `index` is complete. It does nothing amid a round.
    #[doc(hidden)]
    pub fn follow(&mut self, index: &Index, mut selection: Selection, horizon: Watermark) {
        if self.trail.as_ref().is_some_and(|trail| !trail.is_round_done) {
            return;
        }
        let mut trail = self.trail.take().unwrap_or_else(|| Box::new(FollowState::new()));
        let starts = trail.start_round(index, horizon);
        let earliest = selection.from;
        selection.until = selection.until.min(horizon.0);
        selection.from = Mark::LAST;
        *self = Self::select(index, Order::Time, selection.clone());
        for ((lane, track), resumption) in self.lanes.iter_mut().zip(&index.tracks).zip(starts) {
            let Resumption { start, in_files } = resumption;
            // What ended a file is only a problem once the next file has begun.
            let is_rotated = track.streams.len() > 1;
            selection.from =
                earliest.max(if is_rotated { Mark::at_time(start.reached) } else { start });
            let route = Route::new(index.traces(), track, &selection, false, |chunk| {
                may_matter(chunk, &selection)
            });
            selection.from = earliest.max(start);
            *lane = TrackReader::new(route, &selection);
            lane.passed_in_files = in_files;
        }
        self.trail = Some(trail);
    }

    /// Whether [`Reader::item`] starts with an event that belongs before some of an earlier round.
    #[doc(hidden)]
    pub fn is_late(&self) -> bool {
        self.trail
            .as_ref()
            .is_some_and(|trail| self.mark(0).is_some_and(|mark| trail.is_late(mark)))
    }
}
