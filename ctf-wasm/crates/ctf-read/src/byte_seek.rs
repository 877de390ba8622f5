//! Finding an event by its place in a file, as a problem gives it.

use crate::mark::{TIMELESS, TrackPosition};
use crate::track_decoder::{Checkpoint, DecoderOutput, TrackDecoder};
use crate::{Index, Mark, Task};

/// The job of finding a stream's first event at or after a byte, or else its last event. It starts
/// at the last chunk of `index` that has an event before that byte.
pub fn seek_byte(index: &Index, stream: usize, offset: u64) -> Task<Option<Mark>> {
    let mut chunks = index.chunks().filter(|chunk| chunk.stream() == stream);
    let first = chunks.next();
    let earlier = chunks.filter(|chunk| chunk.events > 0 && chunk.start.bookmark.offset() < offset);
    let start =
        earlier.last().or(first).map_or(Checkpoint::start_of(stream), |chunk| chunk.start.clone());
    let set = index.traces().clone();
    Task::new(|port| async move {
        let (mut decoder, mut mark) = (TrackDecoder::new(set, &start, port.read_size()), None);
        loop {
            let batch = match port.run(|host| decoder.step(host)).await {
                DecoderOutput::Events => decoder.measure(),
                DecoderOutput::FileEnd(_) => return mark,
                DecoderOutput::Problem(_) | DecoderOutput::OtherFile(_) => None,
            };
            let Some(batch) = batch else { continue };
            let mut reached = batch.before;
            for event in batch.events.iter() {
                reached = reached.max(event.time().unwrap_or(TIMELESS));
                mark = Some(Mark { reached, position: TrackPosition::of(batch.stream, &event) });
                // The events of an unpacked packet have offsets beyond its end.
                if offset
                    <= if event.is_unpacked() { event.packet_offset() } else { event.offset() }
                {
                    return mark;
                }
            }
        }
    })
}
