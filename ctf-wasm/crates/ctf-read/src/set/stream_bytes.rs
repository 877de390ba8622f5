//! Reading a range of a stream, from wherever its sections are stored.

use super::{Section, TraceSet};
use crate::{Host, Port, Request};
use std::io;
use std::ops::Range;
use std::task::{Poll, ready};

/// Reads one range at a time.
#[derive(Default)]
pub(crate) struct StreamBytes {
    /// The sections that the range still lacks, each with its place in it. The next is the last.
    lacking: Vec<(Section, usize)>,
}

impl StreamBytes {
    /// Fills `buffer` from `offset` of the stream. While that is pending, the arguments and the
    /// buffer's contents must stay the same.
    pub fn read(
        &mut self,
        (set, stream): (&TraceSet, usize),
        offset: u64,
        buffer: &mut [u8],
        host: &mut dyn Host,
    ) -> Poll<io::Result<()>> {
        if !set.is_spliced(stream) {
            let file = set.streams[stream].file;
            return host.read(Request { file, offset, length: buffer.len() }, buffer);
        }
        if self.lacking.is_empty() {
            let placed = |end: &mut usize, section: Section| {
                let place = std::mem::replace(end, *end + section.length() as usize);
                Some((section, place))
            };
            let sections = set.sections(stream, offset..offset + buffer.len() as u64);
            self.lacking.extend(sections.into_iter().scan(0, placed));
            self.lacking.retain(|(section, _)| !section.bytes.is_empty());
            self.lacking
                .sort_by_key(|(section, _)| std::cmp::Reverse((section.file, section.bytes.start)));
        }
        while let Some(request) = self.next_request() {
            let mut bytes = vec![0; request.length];
            ready!(host.read(request, &mut bytes)).inspect_err(|_| self.lacking.clear())?;
            let mut rest = &bytes[..];
            while let Some((section, place)) = self.lacking.pop_if(|_| !rest.is_empty()) {
                let own = rest.split_off(..section.length() as usize).unwrap_or_default();
                buffer[place..][..own.len()].copy_from_slice(own);
            }
        }
        Poll::Ready(Ok(()))
    }

    /// One request for as many of the next sections as are adjacent in their file.
    fn next_request(&self) -> Option<Request> {
        let mut sections = self.lacking.iter().rev().map(|(section, _)| section);
        let Section { file, mut bytes } = sections.next()?.clone();
        for next in sections {
            if (next.file, next.bytes.start) != (file, bytes.end) {
                break;
            }
            bytes.end = next.bytes.end;
        }
        Some(Request { file, offset: bytes.start, length: (bytes.end - bytes.start) as usize })
    }
}

impl TraceSet {
    /// As many of these bytes as the stream with this index has.
    pub async fn read(&self, port: &Port, stream: usize, bytes: Range<u64>) -> io::Result<Vec<u8>> {
        let length = bytes.end.min(self.stream_size(stream)).saturating_sub(bytes.start);
        let (mut buffer, mut source) = (vec![0; length as usize], StreamBytes::default());
        if length > 0 {
            port.run(|host| source.read((self, stream), bytes.start, &mut buffer, host)).await?;
        }
        Ok(buffer)
    }
}
