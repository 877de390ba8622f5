//! Running a blocking parser where reads cannot block.

use ctf_core::limits::ELF_TABLE_BYTES;
use std::io::{self, Read, Seek, SeekFrom};

/// The ranges of a file that have been read. A read of any other fails and is noted, so that the
/// parser can start over once it has been given.
pub struct PartialFile {
    size: u64,
    position: u64,
    ranges: Vec<(u64, Vec<u8>)>,
    missing: Option<(u64, usize)>,
}

impl PartialFile {
    /// A file of this size, which starts with these bytes.
    pub fn new(size: u64, start: Vec<u8>) -> Self {
        Self { size, position: 0, ranges: vec![(0, start)], missing: None }
    }

    /// The offset and the length of the first read that has failed.
    pub fn missing(&self) -> Option<(u64, usize)> {
        self.missing
    }

    /// Gives the bytes that are missing.
    pub fn fill(&mut self, bytes: Vec<u8>) {
        self.ranges.extend(self.missing.take().map(|(offset, _)| (offset, bytes)));
    }
}

impl Read for PartialFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (offset, left) = (self.position, self.size.saturating_sub(self.position));
        let length = left.min(buffer.len() as u64) as usize;
        let known = self.ranges.iter().find_map(|(at, bytes)| {
            bytes.get(usize::try_from(offset.checked_sub(*at)?).ok()?..)?.get(..length)
        });
        match known {
            Some(bytes) => buffer[..length].copy_from_slice(bytes),
            None if length == 0 => {}
            None if length as u64 > ELF_TABLE_BYTES => {
                return Err(io::ErrorKind::InvalidData.into());
            }
            None => {
                self.missing.get_or_insert((offset, length));
                return Err(io::ErrorKind::WouldBlock.into());
            }
        }
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for PartialFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(step) => self.size.checked_add_signed(step),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
