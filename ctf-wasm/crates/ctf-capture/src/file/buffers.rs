//! The parts of a file that are in memory.

use crate::source::{ByteSource, Need, ReadStream};
use std::sync::Arc;
use std::task::{Poll, ready};

/// The least that is read to look at a far place.
const SMALLEST_PROBE: usize = 4 << 10;
/// The first read at a new place. Each that follows on is twice as long, up to the window.
const FIRST_READ: usize = 64 << 10;
/// Lets the last field be read as a whole word.
const PADDING: usize = 8;
/// Data sits in a cache line as it does in the file. On some AMD processors the kernel otherwise
/// copies it ten times as slowly.
const CACHE_LINE: usize = 64;

/// A clone shares the bytes, which then stay as they are.
#[derive(Clone, Debug, Default)]
pub(crate) struct Buffer {
    pub offset: u64,
    length: usize,
    /// Where in `bytes` the data starts.
    start: usize,
    bytes: Arc<Vec<u8>>,
}

impl Buffer {
    /// Takes what `write` puts in a vector for the bytes from `offset`.
    pub fn replace<T>(&mut self, offset: u64, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        let result = write(self.own_bytes());
        (self.offset, self.length, self.start) = (offset, self.bytes.len(), 0);
        result
    }

    /// For writing. What they held is lost if a clone has it.
    fn own_bytes(&mut self) -> &mut Vec<u8> {
        if Arc::strong_count(&self.bytes) > 1 {
            self.bytes = Arc::default();
        }
        Arc::make_mut(&mut self.bytes)
    }

    pub fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.bytes, &other.bytes)
    }

    /// Its bytes, and some more that mean nothing.
    #[inline]
    pub fn padded(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    /// Whether a read at `offset` would go on from its bytes.
    fn leads_to(&self, offset: u64, slack: usize) -> bool {
        self.length > 0
            && offset
                .checked_sub(self.offset)
                .is_some_and(|ahead| ahead <= self.length.saturating_add(slack) as u64)
    }

    #[inline]
    pub fn at(&self, offset: u64) -> &[u8] {
        let skipped =
            offset.checked_sub(self.offset).filter(|&skipped| skipped < self.length as u64);
        skipped.map_or(&[], |skipped| &self.padded()[skipped as usize..self.length])
    }
}

/// Events are read from `main`. Looking ahead and searching use `probe`, and leave `main` alone.
#[derive(Debug)]
pub(crate) struct Buffers {
    pub main: Buffer,
    pub probe: Buffer,
    /// A packet that was decrypted or decompressed, as if it stood in the file like that.
    pub unpacked: Buffer,
    pub size: u64,
    /// Whether the last byte has been read, so that what was concluded may depend on the size.
    pub has_reached_end: bool,
    /// Reading is expected to stop soon after this offset.
    pub horizon: u64,
    window: usize,
    /// The read that was asked for, and whether it is for `main`.
    pending: Option<(Need, bool)>,
}

impl Buffers {
    /// For a file of `size` bytes, to be read about `window` at a time.
    pub fn new(size: u64, window: usize) -> Self {
        let (main, probe, unpacked) = Default::default();
        Self {
            main,
            probe,
            unpacked,
            size,
            has_reached_end: false,
            horizon: u64::MAX,
            window,
            pending: None,
        }
    }

    #[inline]
    pub fn of_events(&self, is_unpacked: bool) -> &Buffer {
        if is_unpacked { &self.unpacked } else { &self.main }
    }

    pub fn ask_main(&mut self, need: Need) -> Need {
        let follows_on = self.main.leads_to(need.offset, self.window);
        let usual = if follows_on { 2 * self.main.length } else { 0 };
        let useful = self.horizon.saturating_sub(need.offset).saturating_add(SMALLEST_PROBE as u64);
        self.ask(need, usual.max(FIRST_READ).min(useful.min(self.window as u64) as usize), true)
    }

    /// A probe that goes on from the last is a search, and grows to a full window.
    pub fn ask_probe(&mut self, need: Need) -> Need {
        let is_search = self.probe.leads_to(need.offset, 0);
        let usual = if is_search { 4 * self.probe.length } else { 0 };
        let usual = usual.max(SMALLEST_PROBE).min(self.window);
        // A search needs as much again at its next byte.
        self.ask(need, usual.max(2 * need.length), false)
    }

    fn ask(&mut self, Need { offset, length }: Need, usual: usize, is_main: bool) -> Need {
        let need = Need {
            offset,
            length: self.size.saturating_sub(offset).min(length.max(usual) as u64) as usize,
        };
        self.pending = Some((need, is_main));
        need
    }

    pub fn cancel(&mut self) {
        self.pending = None;
    }

    /// Does the read that was asked for, if there is one. Returns false if it failed.
    #[inline]
    pub fn fill(&mut self, read: ReadStream<'_>) -> Poll<bool> {
        let Some((Need { offset, length }, is_main)) = self.pending else {
            return Poll::Ready(true);
        };
        let buffer = if is_main { &mut self.main } else { &mut self.probe };
        (buffer.offset, buffer.length) = (offset, 0);
        let bytes = buffer.own_bytes();
        if bytes.len() < CACHE_LINE + length + PADDING {
            *bytes = vec![0; CACHE_LINE + length + PADDING];
        }
        let start = (offset as usize).wrapping_sub(bytes.as_ptr().addr()) % CACHE_LINE;
        let poll = read(offset, &mut bytes[start..][..length]);
        buffer.start = start;
        let is_read = ready!(poll);
        (buffer.length, self.pending) = (if is_read { length } else { 0 }, None);
        self.has_reached_end |= offset + length as u64 >= self.size;
        Poll::Ready(is_read)
    }
}

impl ByteSource for Buffers {
    #[inline]
    fn end(&self) -> Option<u64> {
        Some(self.size)
    }

    #[inline]
    fn at(&self, offset: u64) -> &[u8] {
        std::cmp::max_by_key(self.probe.at(offset), self.main.at(offset), |bytes| bytes.len())
    }
}
