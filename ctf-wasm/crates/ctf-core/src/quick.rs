//! The scan's hot loops, for events that start with a [`QuickHeader`].
//!
//! Each event's place depends on the one before, so their speed is set by the chain from one id to
//! the next. All checks are kept beside that chain.

use crate::bits;
use crate::machine::Machine;
use crate::program::{Body, Entry, Leg, Pick, QuickHeader, Scalar, Stream};
use crate::{Bits, ByteOrder, Cursor, Cycles, Program, Record, Window};

type HeaderFields = [u8; Pick::REACH + 7];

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
        let limit = cursor.end.min(window.end()).0;
        let mut scan = Scan { program: self, stream, header, window, limit, slots };
        match (&header.picks, header.order) {
            (Some(picks), ByteOrder::Little) if picks[0].shift == 0 => {
                scan.by_bytes::<true>(picks, cursor, batch)
            }
            (Some(picks), _) => scan.by_bytes::<false>(picks, cursor, batch),
            (None, _) => scan.by_bits(cursor, batch),
        }
    }
}

struct Scan<'a> {
    program: &'a Program<'a>,
    stream: &'a Stream,
    header: &'a QuickHeader,
    window: Window<'a>,
    /// No event may end after this position, which is inside the window.
    limit: u64,
    slots: &'a mut [u64],
}

impl Scan<'_> {
    /// `USUAL` says that the id is little-endian and starts a byte.
    #[inline(never)]
    fn by_bytes<const USUAL: bool>(
        &mut self,
        &[id, timestamp]: &[Pick; 2],
        cursor: &mut Cursor,
        batch: &mut [Record],
    ) -> usize {
        let Cursor { position: Bits(mut position), mut clock, guard, tag, .. } = *cursor;
        let Self { header, limit, window: Window { bytes, start: origin }, .. } = *self;
        let hops = self.stream.dense.of(self.program.hops);
        let is_big = !USUAL && header.order == ByteOrder::Big;
        let id = Pick { shift: if USUAL { 0 } else { id.shift }, ..id };
        let byte_after = |position| ((header.align.apply(position) - origin) / 8) as usize;
        // The check for a whole head then also ends the loop at the limit.
        let reach = (limit.saturating_sub(origin) / 8) as usize + size_of::<HeaderFields>() - 1;
        let Some(last) = bytes.len().min(reach).checked_sub(size_of::<HeaderFields>()) else {
            return 0;
        };
        let bytes = &bytes[..last + size_of::<HeaderFields>()];
        let (mut at, mut count) = (byte_after(position), 0);
        'events: loop {
            // Events of a fixed size have a loop of their own, whose state fits the registers.
            let (id, cycles) = loop {
                if count >= batch.len() || at > last {
                    break 'events;
                }
                let Some(head) = bytes[at..].first_chunk() else { break 'events };
                let id = id.read(head, is_big);
                let step = timestamp.word(head, is_big).wrapping_sub(clock.0) & timestamp.mask;
                let cycles = Cycles(clock.0.wrapping_add(step));
                if !guard.allows(clock, cycles) {
                    break 'events;
                }
                let hop = hops.get(usize::try_from(id).unwrap_or(usize::MAX));
                let Some(hop) = hop.filter(|hop| hop.bytes > 0) else { break (id, cycles) };
                at += usize::from(hop.bytes);
                let end = origin + at as u64 * 8 - u64::from(hop.slack);
                if end > limit {
                    break 'events;
                }
                batch[count] = Record { position: Bits(position), cycles, class: hop.class, tag };
                (position, clock, count) = (end, cycles, count + 1);
            };
            let Some((class, end)) = self.measure(id, position).filter(|found| found.1 <= limit)
            else {
                break;
            };
            batch[count] = Record { position: Bits(position), cycles, class, tag };
            (at, position, clock, count) = (byte_after(end), end, cycles, count + 1);
        }
        (cursor.position, cursor.clock) = (Bits(position), clock);
        count
    }

    #[inline(never)]
    fn by_bits(&mut self, cursor: &mut Cursor, batch: &mut [Record]) -> usize {
        let Cursor { position: Bits(mut position), mut clock, guard, tag, .. } = *cursor;
        let Self { header, limit, window: Window { bytes, start: origin }, .. } = *self;
        let (dense, mask) =
            (self.stream.dense.of(self.program.entries), bits::mask(header.timestamp.bits));
        let read = |run: u64, &Scalar { offset, bits, order, .. }| match bits {
            0 => 0,
            _ => bits::read(bytes, run - origin + u64::from(offset), bits, order),
        };
        let mut count = 0;
        while count < batch.len() && position < limit {
            let start = header.align.apply(position);
            let tail = header.tail_align.apply(start + u64::from(header.lead_bits));
            let (id, low_cycles) = (read(start, &header.id), read(tail, &header.timestamp));
            let found = match dense.get(usize::try_from(id).unwrap_or(usize::MAX)) {
                Some(entry) if entry.size > 0 => Some((entry.class, start + u64::from(entry.size))),
                _ => self.measure(id, position),
            };
            let Some((class, end)) = found else { break };
            let cycles = Cycles(clock.0.wrapping_add(low_cycles.wrapping_sub(clock.0) & mask));
            if end > limit || !guard.allows(clock, cycles) {
                break;
            }
            batch[count] = Record { position: Bits(position), cycles, class, tag };
            (position, clock) = (end, cycles);
            count += 1;
        }
        (cursor.position, cursor.clock) = (Bits(position), clock);
        count
    }

    /// The class and the end of the event after `position`, where no table gives its size.
    #[inline(always)]
    fn measure(&mut self, id: u64, position: u64) -> Option<(u32, u64)> {
        let id = if self.header.id.bits == 0 { self.stream.default_id } else { id };
        let &Entry { class, ref body, .. } = self.program.entry(self.stream, id)?;
        let start = self.header.align.apply(position);
        let end = match *body {
            Body::Legs { legs, bits } => {
                let Window { bytes, start: origin } = self.window;
                let at = pass(legs.of(self.program.legs), bytes, (start - origin) / 8)?;
                origin + at * 8 + u64::from(bits)
            }
            _ => self.run(class, body, start).filter(|&end| end > position)?,
        };
        Some((class, end))
    }

    #[inline(never)]
    fn run(&mut self, class: u32, body: &Body, start: u64) -> Option<u64> {
        let Self { program, header, window, limit, .. } = *self;
        let tail = header.tail_align.apply(start + u64::from(header.lead_bits));
        let start = Some(tail + u64::from(header.tail_bits)).filter(|&end| end <= limit)?;
        match *body {
            Body::Fixed { align, bits } => Some(align.apply(start) + u64::from(bits)),
            Body::Legs { .. } | Body::Variable => {
                Machine::new(program, window, Bits(limit), self.slots)
                    .run(program.bodies[class as usize], start, &mut (), &mut ())
                    .ok()
            }
            Body::General | Body::Undeclared => None,
        }
    }
}

/// The offset in `bytes` after the legs that start at `at`.
#[inline(always)]
fn pass(legs: &[Leg], bytes: &[u8], mut at: u64) -> Option<u64> {
    for &Leg { bytes: fixed, count: Scalar { offset, bits, order, .. }, unit } in legs {
        let field = at + u64::from(fixed);
        let rest = bytes.get(usize::try_from(field).ok()?..)?;
        let size = match bits {
            0 => bits::find_terminator(rest, 1)? as u64 + 1,
            _ => bits::read(bytes, at * 8 + u64::from(offset), bits, order)
                .checked_mul(unit.into())
                .filter(|&size| size <= rest.len() as u64)?,
        };
        at = field + size;
    }
    Some(at)
}

impl Pick {
    #[inline(always)]
    fn read(&self, head: &HeaderFields, is_big: bool) -> u64 {
        self.word(head, is_big) & self.mask
    }

    /// The field, and other bits above it.
    #[inline(always)]
    fn word(&self, head: &HeaderFields, is_big: bool) -> u64 {
        let word = head[usize::from(self.byte) % Self::REACH..].first_chunk();
        let word = u64::from_le_bytes(word.copied().unwrap_or_default());
        if is_big { word.swap_bytes() } else { word }.wrapping_shr(self.shift.into())
    }
}
