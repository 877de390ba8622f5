//! A reader that goes on when the files have grown.

use super::route::Route;
use super::track_reader::TrackReader;
use super::{Order, Reader, may_matter};
use crate::follow::{FollowState, Resumption};
use crate::{Index, Mark, Selection, Watermark};

impl Reader {
    /// Starts a round, which ends when there is no more item: in time order, all before
    /// `watermark` that no earlier round gave. `index` is complete. It does nothing amid a round.
    #[doc(hidden)]
    pub fn follow(&mut self, index: &Index, mut selection: Selection, watermark: Watermark) {
        if self.follow_state.as_ref().is_some_and(|state| !state.is_round_done) {
            return;
        }
        let mut follow_state =
            self.follow_state.take().unwrap_or_else(|| Box::new(FollowState::new()));
        let starts = follow_state.start_round(index, watermark);
        let earliest = selection.from;
        selection.until = selection.until.min(watermark.0);
        selection.from = Mark::LAST;
        *self = Self::select(index, Order::Time, selection.clone());
        for ((track_reader, track), resumption) in
            self.track_readers.iter_mut().zip(&index.tracks).zip(starts)
        {
            let Resumption { start, in_files } = resumption;
            // What ended a file is only a problem once the next file has begun.
            let is_rotated = track.streams.len() > 1;
            selection.from =
                earliest.max(if is_rotated { Mark::at_time(start.reached) } else { start });
            let route = Route::new(index.traces(), track, &selection, false, |chunk| {
                may_matter(chunk, &selection)
            });
            selection.from = earliest.max(start);
            *track_reader = TrackReader::new(route, &selection);
            track_reader.passed_in_files = in_files;
        }
        self.follow_state = Some(follow_state);
    }

    /// Whether [`Reader::item`] starts with an event that belongs before some of an earlier round.
    #[doc(hidden)]
    pub fn is_late(&self) -> bool {
        self.follow_state
            .as_ref()
            .is_some_and(|state| self.mark(0).is_some_and(|mark| state.is_late(mark)))
    }
}
