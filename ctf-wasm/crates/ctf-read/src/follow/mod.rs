//! Reading traces while they are written.
//!
//! Each look at the files gives a set of traces, to which the index is carried over. A [`WatermarkTracker`] then
//! says how far the merged order can be trusted, and [`Reader::follow`](crate::Reader::follow) gives
//! what has not yet come out up to there.

mod state;
mod watermark;

pub(crate) use state::{FollowState, OutputFloor, Resumption};
pub use watermark::{Watermark, WatermarkTracker};

use crate::{FileInfo, Trace, TraceSet};

/// A stream's first packets settle what its metadata leaves open, and which files go on from it.
const SETTLING_BYTES: u64 = 1 << 20;

impl TraceSet {
    /// These traces with the sizes in `files`, unless the files have changed so much that they must
    /// be opened again.
    pub fn resized(&self, files: &[FileInfo]) -> Option<Self> {
        let mut is_stream = vec![false; self.files.len()];
        // A spliced stream does not simply grow with its file.
        let plain = (0..self.streams.len()).filter(|&stream| !self.is_spliced(stream));
        plain.for_each(|stream| is_stream[self.streams[stream].file] = true);
        let goes_on = |((old, new), is_stream): ((&FileInfo, &FileInfo), bool)| {
            let is_settled =
                old.size >= SETTLING_BYTES || new.size.leading_zeros() == old.size.leading_zeros();
            old.path == new.path
                && (old.size == new.size || is_stream && old.size < new.size && is_settled)
        };
        (files.len() == self.files.len()
            && self.files.iter().zip(files).zip(is_stream).all(goes_on))
        .then(|| Self { files: files.to_vec(), ..self.clone() })
    }

    /// Whether it is `earlier` with longer streams, so that filters, rules and marks hold for both.
    pub fn has_shape_of(&self, earlier: &Self) -> bool {
        let is_same_trace = |(new, old): (&Trace, &Trace)| {
            let (is, was) = (new.schema.metadata(), old.schema.metadata());
            new.text == old.text
                && (is.native_order, is.sizes_in_bytes) == (was.native_order, was.sizes_in_bytes)
        };
        let has_grown =
            |(new, old): (&FileInfo, &FileInfo)| new.path == old.path && new.size >= old.size;
        (self.files.len(), self.traces.len(), &self.streams, &self.tracks)
            == (earlier.files.len(), earlier.traces.len(), &earlier.streams, &earlier.tracks)
            && self.files.iter().zip(&earlier.files).all(has_grown)
            && self.traces.iter().zip(&earlier.traces).all(is_same_trace)
    }
}
