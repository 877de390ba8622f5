//! Bytes that are appended a few at a time.

#[derive(Default)]
pub(crate) struct Buffer {
    pub length: usize,
    /// The bytes after `length` are spare, so that a short value can be written as a whole word.
    pub room: Vec<u8>,
}

impl Buffer {
    pub fn bytes(&self) -> &[u8] {
        &self.room[..self.length]
    }

    pub fn truncate(&mut self, bytes: usize) {
        self.length = self.length.min(bytes);
    }

    #[inline(always)]
    pub fn append(&mut self, bytes: &[u8]) {
        self.reserve(bytes.len());
        copy_short(bytes, &mut self.room[self.length..][..bytes.len()]);
        self.length += bytes.len();
    }

    #[inline(always)]
    pub fn reserve(&mut self, count: usize) {
        if self.room.len() < self.length + count {
            self.grow(count);
        }
    }

    #[cold]
    fn grow(&mut self, count: usize) {
        self.room.resize((self.length + count).max(self.length / 2 * 3), 0);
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
