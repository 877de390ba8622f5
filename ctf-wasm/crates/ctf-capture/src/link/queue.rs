//! Received bytes that are not yet passed on, and when they came.

use crate::source::ByteSource;
use crate::time::Arrival;
use std::collections::VecDeque;
use std::time::Duration;

/// Beyond this many, the last mark stands for all the bytes that follow it.
const MOST_MARKS: usize = 1 << 16;

#[derive(Default)]
pub(super) struct ReceivedBytes {
    bytes: Vec<u8>,
    /// The offset of the first of them.
    start: u64,
    /// Bytes before this offset have come out.
    pub passed: u64,
    /// Where the bytes are to be taken as ending, for good or for the moment.
    pub end: Option<u64>,
    /// Offsets, and the host's time before the bytes there came.
    marks: VecDeque<(u64, Arrival)>,
    /// What the host has noticed so far.
    pub noticed: Arrival,
}

impl ReceivedBytes {
    pub fn push(&mut self, bytes: &[u8]) {
        // Moving what is left only pays once it is less than what has passed.
        let passed = (self.passed - self.start) as usize;
        if 2 * passed >= self.bytes.len() {
            self.bytes.drain(..passed);
            self.start = self.passed;
        }
        self.bytes.extend_from_slice(bytes);
    }

    pub fn received(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    pub fn mark(&mut self, time: Duration) {
        let offset = self.received();
        if self.marks.back().is_some_and(|last| last.0 == offset) {
            self.marks.pop_back();
        }
        while self.marks.get(1).is_some_and(|second| second.0 < self.passed) {
            self.marks.pop_front();
        }
        self.marks.push_back((offset, Arrival { time, ..self.noticed }));
    }

    pub fn arrive(&mut self, time: Duration) {
        self.mark(time);
        if self.marks.len() > MOST_MARKS {
            self.marks.pop_back();
            self.marks
                .back_mut()
                .into_iter()
                .for_each(|last| last.1 = Arrival { time, ..self.noticed });
        }
    }

    /// When the byte before `end` came.
    pub fn arrival(&self, end: u64) -> Option<Arrival> {
        let earlier = self.marks.partition_point(|mark| mark.0 < end);
        Some(self.marks.get(earlier.checked_sub(1)?)?.1)
    }

    /// The bytes that have not come out, up to `end`.
    pub fn pass(&mut self, end: u64) -> &[u8] {
        let start = std::mem::replace(&mut self.passed, end);
        &self.bytes[(start - self.start) as usize..(end - self.start) as usize]
    }
}

impl ByteSource for ReceivedBytes {
    fn end(&self) -> Option<u64> {
        self.end
    }

    fn at(&self, offset: u64) -> &[u8] {
        let bytes =
            &self.bytes[..self.end.map_or(self.bytes.len(), |end| (end - self.start) as usize)];
        let skipped = usize::try_from(offset - self.start).ok();
        skipped.and_then(|skipped| bytes.get(skipped..)).unwrap_or_default()
    }
}
