//! Streams that are not simply their file, such as a ring that starts in the middle of one.
//!
//! Everything above reads such a stream as if its sections stood one after another in one file.

use crate::TraceSet;
use std::ops::Range;
use std::sync::Arc;

/// Consecutive bytes of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// The index of the file.
    pub file: usize,
    /// They lie within its size.
    pub bytes: Range<u64>,
}

impl Section {
    pub(super) fn length(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }
}

/// The sections of a stream, in its order. None is empty.
#[derive(Debug)]
pub(crate) struct Splice {
    sections: Vec<Section>,
    /// Where each starts in the stream, and then where the last ends.
    starts: Vec<u64>,
}

impl TraceSet {
    /// Makes the stream with this index consist of `sections` alone.
    pub fn splice(&mut self, stream: usize, mut sections: Vec<Section>) {
        sections.retain(|section| !section.bytes.is_empty());
        let mut starts = vec![0];
        sections
            .iter()
            .for_each(|section| starts.push(starts[starts.len() - 1] + section.length()));
        self.layout_mut(stream).splice = Some(Arc::new(Splice { sections, starts }));
    }

    fn splice_of(&self, stream: usize) -> Option<&Splice> {
        self.layout(stream)?.splice.as_deref()
    }

    /// Whether the stream with this index is anything but its whole file.
    pub fn is_spliced(&self, stream: usize) -> bool {
        self.splice_of(stream).is_some()
    }

    /// The number of bytes in the stream with this index.
    #[doc(hidden)]
    pub fn stream_size(&self, stream: usize) -> u64 {
        let spliced = self.splice_of(stream).and_then(|splice| splice.starts.last().copied());
        spliced.unwrap_or(self.stream_file(stream).size)
    }

    /// Where these bytes of a stream are stored.
    #[doc(hidden)]
    pub fn sections(&self, stream: usize, bytes: Range<u64>) -> Vec<Section> {
        let Some(Splice { sections, starts }) = self.splice_of(stream) else {
            return vec![Section { file: self.streams[stream].file, bytes }];
        };
        let first = starts.partition_point(|&start| start <= bytes.start) - 1;
        let touched = sections.iter().zip(starts).skip(first);
        let clipped = |(section, &start): (&Section, &u64)| {
            let [from, to] = [bytes.start, bytes.end]
                .map(|at| section.bytes.start + at.saturating_sub(start).min(section.length()));
            Section { file: section.file, bytes: from..to }
        };
        touched.take_while(|&(_, &start)| start < bytes.end).map(clipped).collect()
    }

    /// The index of the file that has this byte of a stream, and its offset there.
    #[doc(hidden)]
    pub fn stored_at(&self, stream: usize, offset: u64) -> (usize, u64) {
        let splice = self.splice_of(stream).filter(|splice| !splice.sections.is_empty());
        let Some(Splice { sections, starts }) = splice else {
            return (self.streams[stream].file, offset);
        };
        let at = starts[..sections.len()].partition_point(|&start| start <= offset) - 1;
        (sections[at].file, sections[at].bytes.start + (offset - starts[at]))
    }

    /// The stream that has this byte of the file at `path`, and its offset there.
    #[doc(hidden)]
    pub fn find_byte(&self, path: &str, offset: u64) -> Option<(usize, u64)> {
        let in_splice = |stream| {
            let Splice { sections, starts } = self.splice_of(stream)?;
            let (section, start) = sections.iter().zip(starts).find(|(section, _)| {
                self.files[section.file].path == path && section.bytes.contains(&offset)
            })?;
            Some((stream, start + (offset - section.bytes.start)))
        };
        let mut streams = 0..self.streams.len();
        (streams.clone().find_map(in_splice)).or_else(|| {
            Some((streams.find(|&stream| self.stream_file(stream).path == path)?, offset))
        })
    }
}
