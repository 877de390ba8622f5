//! The parts of a track that must be read for a selection.

use crate::index::{Chunk, TrackIndex};
use crate::locate::{PacketSampler, TimeLocator};
use crate::mark::TrackPosition;
use crate::track_decoder::Checkpoint;
use crate::{Host, Job, Mark, Nanos, Selection, Task, TraceSet};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::task::{Poll, ready};

/// The first step back in a track with no index. Each later one is twice as long, up to the longest.
const FIRST_STEP_BYTES: u64 = 128 << 10;
const LONGEST_STEP_BYTES: u64 = 16 << 20;

/// Consecutive events of a track.
pub(super) struct Stretch {
    pub start: Checkpoint,
    /// Reading ends here, even if times that are wanted might follow.
    pub stop: TrackPosition,
    /// Events outside these are another stretch's.
    pub marks: Range<Mark>,
}

impl Stretch {
    fn new(start: Checkpoint, stop: TrackPosition) -> Self {
        Self { start, stop, marks: Mark::FIRST..Mark::LAST }
    }
}

pub(super) struct Route {
    set: Arc<TraceSet>,
    track: Arc<TrackIndex>,
    is_backward: bool,
    /// The chunks still to read, in the order of the track.
    chunks: VecDeque<usize>,
    /// What is still to read of the part after the chunks.
    tail: Option<UnindexedPart>,
    locating: Option<Box<Task<Stretch>>>,
}

#[derive(Clone, Copy)]
struct UnindexedPart {
    earliest: Option<Nanos>,
    latest: Option<Nanos>,
    until: Mark,
    /// Going backwards, about how much to take next.
    step: Option<u64>,
}

impl Route {
    /// Of the chunks that the selection reaches into, it takes those that are `is_wanted`.
    pub fn new(
        set: &Arc<TraceSet>,
        track: &Arc<TrackIndex>,
        selection: &Selection,
        is_backward: bool,
        mut is_wanted: impl FnMut(&Chunk) -> bool,
    ) -> Self {
        let (earliest, latest) = (selection.earliest(), selection.latest());
        let from = selection.from.max(earliest.map_or(Mark::FIRST, Mark::at_time));
        let first = track.chunks.partition_point(|chunk| chunk.last < from);
        // What ends the last file may have hidden any later event.
        let first = first.min(track.chunks.len().saturating_sub(1));
        let end = track.chunks.partition_point(|chunk| chunk.first < selection.until);
        let has_tail = track.tail.as_ref().is_some_and(|tail| tail.floor() < selection.until);
        let step = is_backward.then_some(FIRST_STEP_BYTES);
        Self {
            set: set.clone(),
            track: track.clone(),
            is_backward,
            chunks: (first..end).filter(|&chunk| is_wanted(&track.chunks[chunk])).collect(),
            tail: has_tail.then_some(UnindexedPart { earliest, latest, until: Mark::LAST, step }),
            locating: None,
        }
    }

    pub fn streams(&self) -> Range<usize> {
        self.track.streams.clone()
    }

    /// The next stretch in the direction of reading.
    pub fn next(&mut self, host: &mut dyn Host) -> Poll<Option<Stretch>> {
        let is_tail_next = self.is_backward || self.chunks.is_empty();
        match (self.tail, &self.track.tail) {
            (Some(tail), Some(start)) if is_tail_next => {
                self.next_in_tail(tail, start.clone(), host).map(Some)
            }
            _ => Poll::Ready(self.next_chunks()),
        }
    }

    fn next_chunks(&mut self) -> Option<Stretch> {
        let first =
            if self.is_backward { self.chunks.pop_back() } else { self.chunks.pop_front() }?;
        let mut last = first;
        while !self.is_backward && self.chunks.front() == Some(&(last + 1)) {
            last = self.chunks.pop_front()?;
        }
        Some(Stretch::new(self.track.chunks[first].start.clone(), self.track.chunks[last].stop()))
    }

    fn next_in_tail(
        &mut self,
        tail: UnindexedPart,
        start: Checkpoint,
        host: &mut dyn Host,
    ) -> Poll<Stretch> {
        if tail.earliest.or(tail.latest).is_none() && !self.is_backward {
            self.tail = None;
            return Poll::Ready(Stretch::new(start, TrackPosition::LAST));
        }
        let locating = self.locating.get_or_insert_with(|| {
            let (set, track) = (self.set.clone(), self.track.clone());
            Box::new(Task::new(|port| async move {
                let sampler = PacketSampler::new(&port, &set, track.streams.clone());
                let mut stretch = Stretch::new(start, TrackPosition::LAST);
                stretch.marks.end = tail.until;
                let is_shared =
                    set.layout(track.streams.start).is_some_and(|layout| layout.share.is_some());
                if !is_shared && let Some(locator) = TimeLocator::new(sampler, &track.samples).await
                {
                    narrow(&mut stretch, tail, locator).await;
                }
                stretch
            }))
        });
        let stretch = ready!(locating.step(host));
        let until = stretch.marks.start;
        self.locating = None;
        self.tail = (until != Mark::FIRST).then(|| UnindexedPart {
            latest: Some(until.reached),
            until,
            step: tail.step.map(|step| LONGEST_STEP_BYTES.min(2 * step)),
            ..tail
        });
        Poll::Ready(stretch)
    }
}

async fn narrow(stretch: &mut Stretch, tail: UnindexedPart, mut locator: TimeLocator<'_>) {
    if let Some(latest) = tail.latest {
        stretch.stop = locator.stop_for(latest).await.unwrap_or(TrackPosition::LAST);
    }
    let step_start = match tail.step {
        Some(step) => locator.time_before(tail.latest, step).await,
        None => None,
    };
    if let Some(time) = step_start.max(tail.earliest)
        && let Some(start) = locator.start_for(time, &stretch.start).await
    {
        stretch.start = Checkpoint { reached: stretch.start.reached, ..start };
        if step_start > tail.earliest {
            stretch.marks.start = Mark::at_time(time);
        }
    }
}
