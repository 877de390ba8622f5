//! Stream files in the scratch file. Their packets come mixed, and each must end up in one piece.

use crate::archive::io_buffer::{ArchiveIo, ArchiveRefusal};
use crate::archive::{ArchiveMember, FileRange};
use std::collections::HashMap;

/// The most that all streams together keep in memory.
const HELD_BYTES: usize = 16 << 20;
const COPY_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub(super) struct JsonStream {
    pub size: u64,
    /// Bytes that replace those at an offset.
    pub patches: Vec<(u64, Vec<u8>)>,
    name: String,
    pieces: Vec<FileRange>,
    /// The bytes after `pieces`, still in memory.
    held: Vec<u8>,
}

#[derive(Default)]
pub(super) struct JsonStreams {
    pub all: Vec<JsonStream>,
    by_name: HashMap<String, usize>,
    held_bytes: usize,
}

impl JsonStreams {
    pub fn named(&mut self, io: &mut ArchiveIo, name: &str) -> Result<usize, ArchiveRefusal> {
        let name = crate::stream_file_name(name);
        if !self.by_name.contains_key(&name) {
            io.count_member()?;
            self.by_name.insert(name.clone(), self.all.len());
            self.all.push(JsonStream { name: name.clone(), ..JsonStream::default() });
        }
        Ok(self.by_name[&name])
    }

    /// Adds `bytes`, and then this many zeros.
    pub async fn append(
        &mut self,
        io: &mut ArchiveIo,
        index: usize,
        bytes: &[u8],
        mut zeros: u64,
    ) -> Result<(), ArchiveRefusal> {
        static ZEROS: [u8; 4096] = [0; 4096];
        self.hold(io, index, bytes).await?;
        while zeros > 0 {
            let count = zeros.min(ZEROS.len() as u64);
            self.hold(io, index, &ZEROS[..count as usize]).await?;
            zeros -= count;
        }
        Ok(())
    }

    async fn hold(
        &mut self,
        io: &mut ArchiveIo,
        index: usize,
        bytes: &[u8],
    ) -> Result<(), ArchiveRefusal> {
        let (stream, count) = (&mut self.all[index], bytes.len());
        stream.held.extend_from_slice(bytes);
        stream.size += count as u64;
        self.held_bytes += count;
        if self.held_bytes >= HELD_BYTES {
            for stream in &mut self.all {
                stream.flush(io).await?;
            }
            self.held_bytes = 0;
        }
        Ok(())
    }

    pub async fn finish(
        self,
        io: &mut ArchiveIo,
        folder: &str,
    ) -> Result<Vec<ArchiveMember>, ArchiveRefusal> {
        let mut members = Vec::new();
        for mut stream in self.all {
            stream.flush(io).await?;
            let range = match stream.pieces[..] {
                [whole] if stream.patches.is_empty() => whole,
                _ => stream.join(io).await?,
            };
            members.push(ArchiveMember { path: format!("{folder}/{}", stream.name), range });
        }
        Ok(members)
    }
}

impl JsonStream {
    async fn flush(&mut self, io: &mut ArchiveIo) -> Result<(), ArchiveRefusal> {
        let (bytes, end) = (std::mem::take(&mut self.held), io.scratch_end());
        match self.pieces.last_mut() {
            Some(last) if last.offset + last.size == end.offset => last.size += bytes.len() as u64,
            _ if bytes.is_empty() => {}
            _ => self.pieces.push(FileRange { size: bytes.len() as u64, ..end }),
        }
        io.append(&bytes).await
    }

    async fn join(&self, io: &mut ArchiveIo) -> Result<FileRange, ArchiveRefusal> {
        let mut joined = io.scratch_end();
        for mut rest in self.pieces.iter().copied() {
            while rest.size > 0 {
                let mut bytes = io.bytes(rest.first(COPY_BYTES)).await?.to_vec();
                for (offset, patch) in &self.patches {
                    let (ahead, behind) =
                        (offset.saturating_sub(joined.size), joined.size.saturating_sub(*offset));
                    let new = patch.iter().skip(behind.min(patch.len() as u64) as usize);
                    bytes
                        .iter_mut()
                        .skip(ahead.min(COPY_BYTES) as usize)
                        .zip(new)
                        .for_each(|(old, new)| *old = *new);
                }
                io.append(&bytes).await?;
                joined.size += bytes.len() as u64;
                rest = rest.after(COPY_BYTES);
            }
        }
        Ok(joined)
    }
}
