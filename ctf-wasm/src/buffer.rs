//! The bytes of one typed array.

/// Numbers of one width, in the order of the host.
pub(crate) struct Buffer {
    width: usize,
    length: usize,
    /// Those after `length` mean nothing, and let any number be written as a whole word.
    room: Vec<u8>,
}

impl Default for Buffer {
    fn default() -> Self {
        Self::new(1)
    }
}

impl Buffer {
    pub fn new(width: usize) -> Self {
        Self { width, length: 0, room: Vec::new() }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.room[..self.length]
    }

    pub fn clear(&mut self) {
        self.length = 0;
    }

    pub fn truncate(&mut self, bytes: usize) {
        self.length = self.length.min(bytes);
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
        self.reserve(bytes);
        let to = &mut self.room[self.length..][..bytes];
        match self.width {
            1 => narrow::<1>(words, to),
            2 => narrow::<2>(words, to),
            4 => narrow::<4>(words, to),
            _ => narrow::<8>(words, to),
        }
        self.length += bytes;
    }

    pub fn repeat(&mut self, count: usize, word: u64) {
        self.extend(count, std::iter::repeat(word));
    }

    #[inline(always)]
    pub fn append(&mut self, bytes: &[u8]) {
        self.reserve(bytes.len());
        copy_short(bytes, &mut self.room[self.length..][..bytes.len()]);
        self.length += bytes.len();
    }

    #[inline(always)]
    fn write<const N: usize>(&mut self, bytes: [u8; N], kept: usize) {
        self.reserve(N);
        self.room[self.length..][..N].copy_from_slice(&bytes);
        self.length += kept;
    }

    #[inline(always)]
    fn reserve(&mut self, count: usize) {
        if self.room.len() < self.length + count {
            self.grow(count);
        }
    }

    #[cold]
    fn grow(&mut self, count: usize) {
        self.room.resize((self.length + count).max(self.length / 2 * 3), 0);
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
        let (from, to) = (self.copy_to(spare), &mut self.room[..self.length]);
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
        self.length = 0;
        for row in order.iter().map(|&row| row as usize) {
            let (rest, length) =
                (&from[starts[row] * self.width..], (starts[row + 1] - starts[row]) * self.width);
            match rest.first_chunk::<16>().filter(|_| length <= 16) {
                Some(&block) => self.write(block, length),
                None => self.append(&rest[..length]),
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
        self.room[..self.length].as_chunks_mut().0
    }
}

/// Strings in traces are mostly so short that a call to the host's `memmove` costs more than this.
#[inline(always)]
fn copy_short(from: &[u8], to: &mut [u8]) {
    /// The two ends may overlap.
    #[inline(always)]
    fn ends<const N: usize>(from: &[u8], to: &mut [u8]) {
        let last = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..][..N].copy_from_slice(&from[last..][..N]);
    }
    match from.len() {
        0 => {}
        1 => to[0] = from[0],
        2..4 => ends::<2>(from, to),
        4..8 => ends::<4>(from, to),
        8..16 => ends::<8>(from, to),
        16..=32 => ends::<16>(from, to),
        _ => to.copy_from_slice(from),
    }
}
