//! Cutting what lies ahead of a stream's reader into stretches for others to scan.

use ctf_capture::{PacketBoundary, PacketProbe, ReadStream, StreamReader};
use ctf_read::{Cycles, TraceSet};
use std::collections::VecDeque;
use std::ops::Range;
use std::task::Poll;

/// A shorter one is not worth handing out.
const FEWEST_BYTES: u64 = 128 << 10;
/// With more in a row that the reader could not pass over, it tries ever more seldom.
const TOLERATED_FAILURES: u32 = 2;

/// The packets of a stream that start in a range.
#[derive(Clone, Debug)]
pub struct Stretch {
    /// The range.
    pub range: Range<u64>,
    /// A guess at the time a little before the first of them.
    pub clock: Cycles,
}

impl Stretch {
    /// Moves its start to its first packet, if it has one.
    pub(crate) fn aligned(
        mut self,
        set: &TraceSet,
        stream: usize,
        read: ReadStream<'_>,
    ) -> Option<Self> {
        let (schema, Range { start, end }) = (set.stream_schema(stream), &mut self.range);
        let mut probe = PacketProbe::new(schema.clone(), set.stream_size(stream));
        let is_found = matches!(probe.packet_at(*start, read), Poll::Ready(Some(_)))
            || schema.has_magic() && probe.search(start, *end, read) == Poll::Ready(Some(true));
        is_found.then_some(self)
    }
}

/// Whether the stream with this index is a plain file of packets.
pub(crate) fn has_stretches(set: &TraceSet, stream: usize) -> bool {
    !set.is_spliced(stream) && set.stream_schema(stream).has_packets()
}

/// The stretches of one stream.
#[derive(Default)]
pub(crate) struct Planner {
    /// The first boundary that it has seen.
    first: Option<PacketBoundary>,
    /// Of each stretch that has been handed out, and that the reader has yet to get through.
    ends: VecDeque<u64>,
    failures: u32,
}

impl Planner {
    /// The next stretch of about these `bytes`, in a stream of that `size` whose reader is `here`.
    pub fn next(&mut self, here: PacketBoundary, bytes: u64, size: u64) -> Option<Stretch> {
        let packet = here.bytes.max(1);
        self.first.get_or_insert(here);
        let start = self.ends.back().map_or(here.offset, |&end| end.max(here.offset));
        // Packets mostly have one size, so it likely starts with one. The last is never a usual one.
        let end =
            start.saturating_add(bytes.next_multiple_of(packet)).min(size.saturating_sub(packet));
        let is_held_back = self.failures > TOLERATED_FAILURES && !self.ends.is_empty();
        if is_held_back || end.saturating_sub(start) < FEWEST_BYTES {
            return None;
        }
        self.ends.push_back(end);
        Some(self.guess(here, start..end))
    }

    /// The parts of about these `bytes` that a stretch has.
    pub fn split(
        &self,
        here: PacketBoundary,
        range: Range<u64>,
        bytes: u64,
    ) -> impl Iterator<Item = Stretch> {
        let bytes = bytes.next_multiple_of(here.bytes.max(1));
        let part = move |start: u64| self.guess(here, start..range.end.min(start + bytes));
        range.step_by(bytes as usize).map(part)
    }

    /// It takes time to pass as fast as it has so far.
    fn guess(&self, here: PacketBoundary, range: Range<u64>) -> Stretch {
        let first = self.first.unwrap_or(here);
        let rate = here.clock.0.saturating_sub(first.clock.0) as f64
            / here.offset.saturating_sub(first.offset).max(1) as f64;
        let ahead = ((range.start - here.offset) as f64 * rate) as u64;
        let half_wrap = 1_u64.checked_shl(here.stamp_bits).unwrap_or(0) / 2;
        Stretch {
            range,
            clock: Cycles(here.clock.0.saturating_add(ahead).saturating_sub(half_wrap)),
        }
    }

    /// Is done with the first stretch. `reader` reads itself whatever it has not passed over of that.
    /// Returns false if all the others are given up too.
    pub fn conclude(&mut self, reader: &mut StreamReader, is_passed: bool) -> bool {
        let end = self.ends.pop_front().unwrap_or(u64::MAX);
        if is_passed {
            self.failures = 0;
            return true;
        }
        self.failures += 1;
        let goes_on = self.failures <= TOLERATED_FAILURES;
        self.ends.retain(|_| goes_on);
        reader.break_at(end.saturating_add(if goes_on {
            0
        } else {
            FEWEST_BYTES << self.failures.min(20)
        }));
        goes_on
    }
}
