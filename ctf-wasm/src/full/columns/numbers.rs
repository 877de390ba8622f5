//! The contents of one typed array.

use crate::buffer::Buffer;

/// Numbers of one width, in the byte order of the host.
pub(super) struct Numbers {
    width: usize,
    pub buffer: Buffer,
}

impl Numbers {
    pub fn new(width: usize) -> Self {
        Self { width, buffer: Buffer::default() }
    }

    pub fn bytes(&self) -> &[u8] {
        self.buffer.bytes()
    }

    pub fn clear(&mut self) {
        self.buffer.truncate(0);
    }

    #[inline(always)]
    pub fn push(&mut self, word: u64) {
        self.write(word.to_le_bytes(), self.width);
    }

    /// Pushes `count` words.
    #[inline(always)]
    pub fn extend(&mut self, count: usize, words: impl Iterator<Item = u64>) {
        #[inline(always)]
        fn narrow<const N: usize>(words: impl Iterator<Item = u64>, to: &mut [u8]) {
            for (to, word) in to.as_chunks_mut::<N>().0.iter_mut().zip(words) {
                to.copy_from_slice(&word.to_le_bytes()[..N]);
            }
        }
        let bytes = count * self.width;
        self.buffer.reserve(bytes);
        let to = &mut self.buffer.room[self.buffer.length..][..bytes];
        match self.width {
            1 => narrow::<1>(words, to),
            2 => narrow::<2>(words, to),
            4 => narrow::<4>(words, to),
            _ => narrow::<8>(words, to),
        }
        self.buffer.length += bytes;
    }

    pub fn repeat(&mut self, count: usize, word: u64) {
        self.extend(count, std::iter::repeat(word));
    }

    #[inline(always)]
    fn write<const N: usize>(&mut self, bytes: [u8; N], kept: usize) {
        self.buffer.reserve(N);
        self.buffer.room[self.buffer.length..][..N].copy_from_slice(&bytes);
        self.buffer.length += kept;
    }

    /// Makes row `n` what row `order[n]` was, where a row is one number.
    pub fn reorder(&mut self, order: &[u32], spare: &mut Vec<u8>) {
        fn gather<const N: usize>(from: &[u8], order: &[u32], to: &mut [u8]) {
            let from = from.as_chunks::<N>().0;
            to.as_chunks_mut()
                .0
                .iter_mut()
                .zip(order)
                .for_each(|(to, &row)| *to = from[row as usize]);
        }
        let from = self.copy_to(spare);
        let to = &mut self.buffer.room[..self.buffer.length];
        match self.width {
            1 => gather::<1>(from, order, to),
            2 => gather::<2>(from, order, to),
            4 => gather::<4>(from, order, to),
            _ => gather::<8>(from, order, to),
        }
    }

    /// The same where row `n` is the numbers from `starts[n]` up to `starts[n + 1]`.
    pub fn reorder_ragged(&mut self, order: &[u32], starts: &[usize], spare: &mut Vec<u8>) {
        let from = self.copy_to(spare);
        self.buffer.length = 0;
        for row in order.iter().map(|&row| row as usize) {
            let (rest, length) =
                (&from[starts[row] * self.width..], (starts[row + 1] - starts[row]) * self.width);
            match rest.first_chunk::<16>().filter(|_| length <= 16) {
                Some(&block) => self.write(block, length),
                None => self.buffer.append(&rest[..length]),
            }
        }
    }

    fn copy_to<'a>(&self, spare: &'a mut Vec<u8>) -> &'a [u8] {
        spare.clear();
        spare.extend_from_slice(self.bytes());
        spare
    }

    /// Its numbers, if they have 32 bits.
    pub fn words(&mut self) -> &mut [[u8; 4]] {
        self.buffer.room[..self.buffer.length].as_chunks_mut().0
    }
}
