//! Finding an event by its place in a file, as a problem gives it.

use crate::mark::{Spot, TIMELESS};
use crate::walker::{Checkpoint, Stride, Walker};
use crate::{Computation, Index, Job, Mark, Request};

/// The job of finding a stream's first event at or after a byte, or else its last.
pub struct ByteSeek {
    walker: Box<Walker>,
    offset: u64,
    mark: Option<Mark>,
    is_finished: bool,
}

impl ByteSeek {
    /// It reads from the last chunk of `index` that has an event before that byte.
    pub fn new(index: &Index, stream: usize, offset: u64, largest_read: usize) -> Self {
        let mut chunks = index.chunks().filter(|chunk| chunk.stream() == stream);
        let first = chunks.next();
        let earlier =
            chunks.filter(|chunk| chunk.events > 0 && chunk.start.bookmark.offset() < offset);
        let start = earlier
            .last()
            .or(first)
            .map_or(Checkpoint::start_of(stream), |chunk| chunk.start.clone());
        let walker = Walker::new(index.traces().clone(), &start, largest_read);
        Self { walker, offset, mark: None, is_finished: false }
    }

    /// Once there is no request, and unless the stream has no events.
    pub fn mark(&self) -> Option<Mark> {
        self.mark
    }

    fn look_at_batch(&mut self) {
        let Some(batch) = self.walker.measure() else { return };
        let mut reached = batch.before;
        for event in batch.events.iter() {
            reached = reached.max(event.time().unwrap_or(TIMELESS));
            self.mark = Some(Mark { reached, spot: Spot::of(batch.stream, &event) });
            // The events of an unpacked packet have offsets beyond its end.
            let offset = if event.is_unpacked() { event.packet_offset() } else { event.offset() };
            if offset >= self.offset {
                self.is_finished = true;
                return;
            }
        }
    }
}

impl Computation for ByteSeek {
    fn request(&mut self) -> Option<Request> {
        while !self.is_finished {
            match self.walker.step() {
                Stride::Read(request) => return Some(request),
                Stride::Events => self.look_at_batch(),
                Stride::FileEnd(_) => self.is_finished = true,
                Stride::Problem(_) | Stride::OtherFile(_) => {}
            }
        }
        None
    }

    fn progress(&self) -> (u64, u64) {
        (self.is_finished.into(), 1)
    }
}

impl Job for ByteSeek {
    fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> Result<(), String>) {
        self.walker.fill(read);
    }
}
