//! The scan's hot loop, for events that start with a [`QuickHeader`].

use crate::bits::mask;
use crate::machine::Machine;
use crate::program::{Body, Entry, QuickHeader, Scalar, Stream};
use crate::{Bits, ByteOrder, Cursor, Cycles, Program, Record, Window};

impl Program<'_> {
    /// Adds events to `batch` until one is in any way unusual, and returns their number.
    #[inline(always)]
    pub(crate) fn scan_quick(
        &self,
        stream: &Stream,
        cursor: &mut Cursor,
        window: Window<'_>,
        slots: &mut [u64],
        batch: &mut [Record],
    ) -> usize {
        let Some(header) = &stream.quick_header else { return 0 };
        let mut scan = Scan { program: self, stream, header, window, slots };
        match (header.order, header.is_bytewise()) {
            (ByteOrder::Little, true) => scan.run::<false, true>(cursor, batch),
            (ByteOrder::Big, true) => scan.run::<true, true>(cursor, batch),
            (ByteOrder::Little, false) => scan.run::<false, false>(cursor, batch),
            (ByteOrder::Big, false) => scan.run::<true, false>(cursor, batch),
        }
    }
}

struct Scan<'a> {
    program: &'a Program<'a>,
    stream: &'a Stream,
    header: &'a QuickHeader,
    window: Window<'a>,
    slots: &'a mut [u64],
}

impl Scan<'_> {
    #[inline(never)]
    fn run<const BIG: bool, const BYTEWISE: bool>(
        &mut self,
        cursor: &mut Cursor,
        batch: &mut [Record],
    ) -> usize {
        let Cursor { position: Bits(mut position), mut clock, guard, tag, .. } = *cursor;
        let Self { header, window: Window { bytes, start: origin }, .. } = *self;
        let (align, tail_align, lead_bits) = (header.align, header.tail_align, header.lead_bits);
        let id = Pick::<BIG>::new(&header.id, 0);
        let timestamp =
            Pick::<BIG>::new(&header.timestamp, if BYTEWISE { header.tail_start() } else { 0 });
        let limit = cursor.end.min(self.window.end()).0;
        let dense = self.stream.dense.of(self.program.entries);
        let mut count = 0;
        for record in batch {
            let start = align.apply(position);
            let tail = || tail_align.apply(start + u64::from(lead_bits));
            let fields = if BYTEWISE {
                let head =
                    bytes.get(((start - origin) / 8) as usize..).and_then(<[u8]>::first_chunk);
                head.map(|head| (id.in_head(head), timestamp.in_head(head)))
            } else {
                id.read(bytes, start - origin).zip(timestamp.read(bytes, tail() - origin))
            };
            let Some((id, low_cycles)) = fields else { break };
            let (class, end) = match dense.get(usize::try_from(id).unwrap_or(usize::MAX)) {
                Some(entry) if entry.size > 0 => (entry.class, start + u64::from(entry.size)),
                _ => self
                    .measure(id, tail(), limit)
                    .filter(|found| found.1 > position)
                    .unwrap_or(FAIL),
            };
            let step = low_cycles.wrapping_sub(clock.0) & timestamp.mask;
            let cycles = Cycles(clock.0.wrapping_add(step));
            if end > limit || !guard.allows(clock, cycles) {
                break;
            }
            *record = Record { position: Bits(position), cycles, class, tag };
            (position, clock) = (end, cycles);
            count += 1;
        }
        (cursor.position, cursor.clock) = (Bits(position), clock);
        count
    }

    /// The class and the end of an event whose size the dense table does not give.
    #[inline(never)]
    fn measure(&mut self, id: u64, tail: u64, limit: u64) -> Option<(u32, u64)> {
        let id = if self.header.id.bits == 0 { self.stream.default_id } else { id };
        let &Entry { class, body, .. } = self.program.entry(self.stream, id)?;
        let start = Some(tail + u64::from(self.header.tail_bits)).filter(|&end| end <= limit)?;
        let end = match body {
            Body::Fixed { align, bits } => align.apply(start) + u64::from(bits),
            Body::Variable => Machine::new(self.program, self.window, Bits(limit), self.slots)
                .run(self.program.bodies[class as usize], start, &mut (), &mut ())
                .ok()?,
            Body::General | Body::Undeclared => return None,
        };
        Some((class, end))
    }
}

/// An event that ends beyond any limit.
const FAIL: (u32, u64) = (0, u64::MAX);

/// A bytewise header's fields start in its first bytes, which one bounds check then covers.
const HEAD_STARTS: usize = 16;

impl QuickHeader {
    /// The tail's offset, if its alignment is no more than the header's.
    fn tail_start(&self) -> u64 {
        self.tail_align.apply(self.lead_bits.into())
    }

    /// Whether it starts on a byte, and has its id and timestamp in words at fixed places.
    #[inline(always)]
    fn is_bytewise(&self) -> bool {
        let is_near = |scalar: &Scalar, start: u64| {
            let offset = start + u64::from(scalar.offset);
            offset / 8 < HEAD_STARTS as u64 && offset % 8 + u64::from(scalar.bits) <= 64
        };
        self.align.0 >= self.tail_align.0.max(7)
            && is_near(&self.id, 0)
            && is_near(&self.timestamp, self.tail_start())
    }
}

/// A field of up to 64 bits, made ready to be read many times. `BIG` is its byte order.
struct Pick<const BIG: bool> {
    offset: u64,
    /// The bits of a word that it leaves.
    spare: u64,
    mask: u64,
}

impl<const BIG: bool> Pick<BIG> {
    #[inline(always)]
    fn new(scalar: &Scalar, start: u64) -> Self {
        let (offset, spare) = (start + u64::from(scalar.offset), 64 - u64::from(scalar.bits));
        Self { offset, spare, mask: mask(scalar.bits) }
    }

    /// Its value in a run that starts `run` bits into `bytes`, if one load reads it.
    #[inline(always)]
    fn read(&self, bytes: &[u8], run: u64) -> Option<u64> {
        let at = run + self.offset;
        let &word = bytes.get(usize::try_from(at / 8).ok()?..)?.first_chunk()?;
        (at % 8 <= self.spare).then(|| self.in_word(word, at % 8))
    }

    #[inline(always)]
    fn in_head(&self, head: &[u8; HEAD_STARTS + 7]) -> u64 {
        let word = head[(self.offset / 8) as usize % HEAD_STARTS..].first_chunk();
        self.in_word(word.copied().unwrap_or_default(), self.offset % 8)
    }

    #[inline(always)]
    fn in_word(&self, word: [u8; 8], skip: u64) -> u64 {
        let value = match BIG {
            false => u64::from_le_bytes(word) >> skip,
            true => u64::from_be_bytes(word).wrapping_shr((self.spare - skip) as u32),
        };
        value & self.mask
    }
}
