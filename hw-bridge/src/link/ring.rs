//! A dump of memory that holds a ring of packets, read from its oldest.

use super::{Connection, ReadOutcome, ReadQueue};
use ctf_open::{Options, fs};
use ctf_read::ProblemKind;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

/// The ranges of a file that are yet to be read, in the order of their packets.
#[derive(Clone)]
pub struct RingDump {
    ranges: VecDeque<Range<u64>>,
    /// What else a reader says of the dump.
    pub remarks: Vec<String>,
}

impl RingDump {
    /// The ring in the file at `path`, as a reader of it finds that, unless the file is in order as it is.
    pub fn find(path: &Path, metadata: &Path, options: Options) -> Option<Self> {
        let traces = fs::open_streams(&[path], metadata, options).ok()?;
        let set = &traces.set;
        let is_in_place = traces.paths().next() == Some(path) && !set.streams.is_empty();
        let sections = is_in_place.then(|| set.sections(0, 0..set.stream_size(0)))?;
        let is_own = sections.iter().all(|section| section.file == set.streams[0].file);
        let of_memory = set.problems.iter().filter(|its| its.kind == ProblemKind::Memory);
        let remarks = of_memory.map(|problem| problem.message.clone()).collect();
        (is_own && set.is_spliced(0))
            .then(|| Self { ranges: sections.into_iter().map(|its| its.bytes).collect(), remarks })
    }

    pub fn oldest(&self) -> u64 {
        self.ranges.front().map_or(0, |range| range.start)
    }

    pub(super) fn open(&self, file: File) -> Box<dyn Connection> {
        Box::new((file, self.clone()))
    }
}

impl Connection for (File, RingDump) {
    fn read(&mut self, queue: &ReadQueue) -> io::Result<ReadOutcome> {
        let (file, RingDump { ranges, .. }) = self;
        let Some(range) = ranges.pop_front() else { return Ok(ReadOutcome::End) };
        let mut buffer = queue.spare();
        let count = (range.end - range.start).min(buffer.len() as u64);
        file.seek(SeekFrom::Start(range.start))?;
        file.read_exact(&mut buffer[..count as usize])?;
        queue.push_buffer(buffer, count as usize);
        if range.start + count < range.end {
            ranges.push_front(range.start + count..range.end);
        }
        Ok(ReadOutcome::Bytes)
    }

    fn needs_draining(&self) -> bool {
        false
    }
}
