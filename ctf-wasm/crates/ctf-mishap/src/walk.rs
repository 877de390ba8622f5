//! A quick, rough reading of a sample, which notes where it goes wrong.

use ctf_capture::{Schema, fill_length};
use ctf_core::{Bits, Cursor, Cycles, Fault, FaultKind, Halt, Packet, Record, Role, Stop, Window};

/// Bounds on the work of one walk: its events, its faults, and the offsets tried after those.
const MOST_EVENTS: usize = 1 << 16;
const MOST_FAULTS: usize = 256;
const MOST_OFFSETS: usize = 32 << 10;
/// This many events with plausible times show that an event starts at a place. They are looked for
/// in `RUN_BYTES`.
pub(crate) const RUN_EVENTS: usize = 4;
pub(crate) const RUN_BYTES: usize = 1 << 10;
/// Fewer changes of class or time could come by chance.
const FEWEST_CHANGES: usize = 12;
/// Narrower timestamps wrap too often for any step to be strange.
const WIDE_BITS: u32 = 24;

/// A class, and how many bytes its events have beyond their declared size.
pub(crate) type Resize = (u32, i32);

/// A place where an event fails, or has a wild time.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    /// The number of events before it.
    pub index: usize,
    /// The event there, if its class is known.
    pub class: Option<u32>,
    pub start: EventStart,
}

/// The start of an event.
#[derive(Clone, Copy)]
pub(crate) struct EventStart {
    /// The offset of its packet.
    pub base: usize,
    pub cursor: Cursor,
}

impl EventStart {
    pub fn offset(&self) -> usize {
        self.base + self.cursor.position.floor_bytes() as usize
    }
}

pub(crate) struct EventWalk<'a> {
    pub schema: &'a Schema,
    pub bytes: &'a [u8],
    resize: Option<Resize>,
    /// Each is tagged with the index of its stretch.
    pub events: Vec<Record>,
    /// The starts of the stretches of events that follow one another.
    stretches: Vec<EventStart>,
    pub sites: Vec<Site>,
    /// Events and packets that do not decode.
    pub faults: usize,
    /// Whether it found no packet to resume at, in many bytes after a fault.
    pub is_lost: bool,
    wild_steps: usize,
    pub steps_back: usize,
    offsets_left: usize,
    pub slots: Vec<u64>,
}

impl<'a> EventWalk<'a> {
    pub fn new(schema: &'a Schema, bytes: &'a [u8], resize: Option<Resize>) -> Self {
        let mut walk = Self {
            schema,
            bytes,
            resize,
            events: Vec::new(),
            stretches: Vec::new(),
            sites: Vec::new(),
            faults: 0,
            is_lost: false,
            wild_steps: 0,
            steps_back: 0,
            offsets_left: MOST_OFFSETS,
            slots: schema.slots(),
        };
        let is_sought = schema.has_magic() || (schema.has_packets() && walk.end_of(0, 1).is_none());
        let mut next = is_sought.then(|| walk.packet_from(0)).flatten().or(Some(0));
        while let Some(base) = next.filter(|&base| base < bytes.len() && !walk.is_spent()) {
            next = walk.packet(base);
        }
        walk
    }

    /// Whether this reading is rid of nearly all the trouble of `other`.
    pub fn mends(&self, other: &EventWalk<'_>) -> bool {
        let is_rid = |own: usize, others: usize| others > 0 && 4 * own <= others;
        // A stream with long silences has wild steps however it is read.
        let is_mended = is_rid(self.faults + self.wild_steps, other.faults + other.wild_steps)
            || (is_rid(self.faults, other.faults) && self.wild_steps <= other.wild_steps);
        is_mended && self.events.len() >= RUN_EVENTS.max(other.events.len() * 3 / 4)
    }

    /// Whether the classes or times vary enough to trust the walk. Zeros decode as one event again
    /// and again, and so do any bytes where events have no header.
    pub fn is_varied(&self) -> bool {
        let key = |event: &Record| (event.class, event.cycles);
        self.events.windows(2).filter(|pair| key(&pair[0]) != key(&pair[1])).count()
            >= FEWEST_CHANGES
    }

    /// Each event that directly follows another, with the time since that and the clock's width.
    pub fn steps(&self) -> impl Iterator<Item = (&Record, i64, u32)> {
        self.events.windows(2).filter(|pair| pair[0].tag == pair[1].tag).map(|pair| {
            let bits = self.clock_bits(&self.stretches[pair[0].tag as usize].cursor);
            (&pair[1], step(pair[0].cycles, pair[1].cycles, bits), bits)
        })
    }

    /// The event at a site and the `count` before it, latest first: the class and start of each.
    pub fn leading_to(&self, site: &Site, count: usize) -> Vec<(Option<u32>, EventStart)> {
        let before = self.events[..site.index].iter().rev().take(count).map(|event| {
            let EventStart { base, cursor } = self.stretches[event.tag as usize];
            let cursor = Cursor { position: event.position, ..cursor };
            (Some(event.class), EventStart { base, cursor })
        });
        [(site.class, site.start)].into_iter().chain(before).collect()
    }

    fn clock_bits(&self, cursor: &Cursor) -> u32 {
        self.schema.timestamp_bits(cursor.stream)
    }

    fn is_spent(&self) -> bool {
        self.events.len() >= MOST_EVENTS || self.faults >= MOST_FAULTS
    }

    fn is_fill(&self, offset: usize) -> bool {
        let rest = self.bytes.get(offset..).unwrap_or_default();
        fill_length(rest) == rest.len()
    }

    fn magic_from(&self, offset: usize) -> Option<usize> {
        Some(offset + self.schema.find_magic(self.bytes.get(offset..)?)?)
    }

    /// The first packet at or after `offset`. With no magic number, the packet after it must decode
    /// too.
    fn packet_from(&mut self, offset: usize) -> Option<usize> {
        if self.schema.has_magic() {
            return self.magic_from(offset);
        }
        (offset..self.bytes.len().min(offset + self.offsets_left)).find(|&base| {
            self.offsets_left -= 1;
            let end = self.end_of(base, RUN_EVENTS).filter(|&end| end < self.bytes.len());
            end.is_some_and(|end| self.end_of(end, RUN_EVENTS).is_some())
        })
    }

    /// Where the packet at `base` ends, if it has a size and its first events decode.
    fn end_of(&mut self, base: usize, wanted: usize) -> Option<usize> {
        let bytes = &self.bytes[base..self.bytes.len().min(base + RUN_BYTES)];
        let packet = self.schema.read_packet(bytes, &mut self.slots).ok()?;
        let (cursor, (content, total)) =
            (self.schema.program().cursor(&packet, Cycles(0)), packet.size?);
        let test =
            DecodeTest { schema: self.schema, resize: self.resize, wanted, is_timed: wanted > 1 };
        let has_no_events = content == packet.head || is_packed(&packet);
        let holds = (has_no_events && wanted == 1)
            || test.holds(cursor, Window::new(bytes, 0), &mut self.slots);
        holds.then(|| base + total.clamp(1, self.bytes.len() as u64) as usize)
    }

    /// Returns the offset of the next packet.
    fn packet(&mut self, base: usize) -> Option<usize> {
        let packet = match self.schema.read_packet(&self.bytes[base..], &mut self.slots) {
            Ok(packet) => packet,
            Err(Halt::NeedMore(_)) => return None,
            Err(Halt::Fault(_)) => {
                self.faults += usize::from(!self.is_fill(base));
                return self.packet_from(base + 1);
            }
        };
        let start = EventStart { base, cursor: self.schema.program().cursor(&packet, Cycles(0)) };
        let Some((content, total)) = packet.size else {
            self.unsized_packet(start);
            return None;
        };
        let has_failed = !is_packed(&packet) && self.stretch(start).is_some();
        let after = |size: u64| base + size.clamp(1, self.bytes.len() as u64) as usize;
        let (content, end) = (after(content.ceil_bytes()), after(total));
        if has_failed && !self.schema.has_magic() {
            let is_in_place = end < self.bytes.len() && self.end_of(end, 1).is_some();
            let next = if is_in_place { Some(end) } else { self.packet_from(base + 1) };
            self.is_lost =
                next.is_none() && base + 8 * (end - base).min(RUN_BYTES / 2) < self.bytes.len();
            return next;
        }
        match self.magic_from(content.min(base + 4)).filter(|&next| next < end) {
            // Packets may be sent without their padding.
            Some(next) if next == content => Some(next),
            // The packet has lost bytes, unless it only holds that number and the next is in place.
            Some(next) if end + 4 <= self.bytes.len() && self.magic_from(end) != Some(end) => {
                self.faults += 1;
                Some(next)
            }
            _ => Some(end),
        }
    }

    fn unsized_packet(&mut self, start: EventStart) {
        // A link may be joined anywhere, so what stands before the first events is no fault.
        let mut next = self.resume(start, 0).or(Some(start));
        while let Some(start) = next.filter(|_| !self.is_spent()) {
            next = self.stretch(start).and_then(|failed| self.resume(failed, 1));
        }
    }

    /// The first start of a run of events, at least `skipped` bytes after `from`.
    fn resume(&mut self, from: EventStart, skipped: u64) -> Option<EventStart> {
        let (mut start, packet) = (from, &self.bytes[from.base..]);
        start.cursor.position.0 += 8 * skipped;
        // With no fault yet, a start that decodes needs no run of events after it.
        let wanted = if skipped == 0 { 1 } else { RUN_EVENTS };
        while start.offset() < self.bytes.len() && self.offsets_left > 0 {
            let first = start.cursor.position.floor_bytes();
            let bytes = &packet[first as usize..];
            let window = Window::new(&bytes[..bytes.len().min(RUN_BYTES)], first);
            let is_timed = skipped > 0;
            let test = DecodeTest { schema: self.schema, resize: self.resize, wanted, is_timed };
            if test.holds(start.cursor, window, &mut self.slots) {
                return Some(start);
            }
            start.cursor.position.0 += 8;
            self.offsets_left -= 1;
        }
        None
    }

    /// Reads on until an event fails, and returns the start of that.
    fn stretch(&mut self, start: EventStart) -> Option<EventStart> {
        let EventStart { base, mut cursor } = start;
        cursor.tag = self.stretches.len() as u32;
        self.stretches.push(start);
        let (window, bits) = (Window::new(&self.bytes[base..], 0), self.clock_bits(&cursor));
        let (mut batch, mut last) = ([Record::default(); 64], None);
        loop {
            let (count, stop) =
                scan(self.schema, self.resize, &mut cursor, window, &mut self.slots, &mut batch);
            for event in &batch[..count] {
                let step =
                    last.replace(event.cycles).map_or(0, |last| step(last, event.cycles, bits));
                self.steps_back += usize::from(step < 0 && bits >= WIDE_BITS);
                if is_wild(step, bits) {
                    self.wild_steps += 1;
                    let cursor = Cursor { position: event.position, ..cursor };
                    self.note(Some(event.class), EventStart { base, cursor });
                }
                self.events.push(*event);
            }
            let failed = EventStart { base, cursor };
            match stop {
                Stop::BatchFull if !self.is_spent() => {}
                Stop::Halt(Halt::Fault(fault)) if !self.is_fill(failed.offset()) => {
                    self.faults += 1;
                    self.note(fault.class, failed);
                    return Some(failed);
                }
                _ => return None,
            }
        }
    }

    /// Shifted bytes may give a few wild events before they fail, and all that is one site.
    fn note(&mut self, class: Option<u32>, start: EventStart) {
        let index = self.events.len();
        let is_new = self.sites.last().is_none_or(|last| last.index + 2 < index);
        if is_new && self.sites.len() < MOST_FAULTS {
            self.sites.push(Site { index, class, start });
        }
    }
}

/// A test of whether some events decode one after another.
pub(crate) struct DecodeTest<'a> {
    pub schema: &'a Schema,
    pub resize: Option<Resize>,
    pub wanted: usize,
    /// Whether a wild time fails it.
    pub is_timed: bool,
}

impl DecodeTest<'_> {
    pub fn holds(&self, mut cursor: Cursor, window: Window<'_>, slots: &mut [u64]) -> bool {
        let bits = self.schema.timestamp_bits(cursor.stream);
        let (mut event, mut last) = ([Record::default()], None);
        for passed in 0..self.wanted {
            match scan(self.schema, self.resize, &mut cursor, window, slots, &mut event) {
                (1, _) => {}
                (_, Stop::End) => return passed > 0,
                (_, Stop::Halt(Halt::NeedMore(_))) => return passed > 1 || !self.is_timed,
                _ => return false,
            }
            let time = event[0].cycles;
            let last = last.replace(time).filter(|_| self.is_timed);
            if last.is_some_and(|last| is_wild(step(last, time, bits), bits)) {
                return false;
            }
        }
        true
    }
}

/// Like the program's own scan, but with one class of another size.
fn scan(
    schema: &Schema,
    resize: Option<Resize>,
    cursor: &mut Cursor,
    window: Window<'_>,
    slots: &mut [u64],
    batch: &mut [Record],
) -> (usize, Stop) {
    let program = schema.program();
    let Some((class, excess)) = resize else { return program.scan(cursor, window, slots, batch) };
    if cursor.position > window.end() {
        return (0, Stop::Halt(Halt::NeedMore(cursor.position)));
    }
    let (before, shift) = (*cursor, 8 * i64::from(excess));
    let (mut count, mut stop) = program.scan(cursor, window, slots, &mut batch[..1]);
    if count == 0 && matches!(stop, Stop::Halt(Halt::Fault(fault)) if fault.class == Some(class)) {
        // At its declared size, the event may reach past the end of its packet.
        cursor.end.0 += shift.min(0).unsigned_abs();
        (count, stop) = program.scan(cursor, window, slots, &mut batch[..1]);
        cursor.end = before.end;
    }
    if count == 0 {
        return (0, stop);
    }
    if batch[0].class == class {
        cursor.position = Bits(cursor.position.0.saturating_add_signed(shift));
    }
    if cursor.position <= before.position || cursor.position > cursor.end {
        let fault = Fault::at(before.position, FaultKind::PastEnd(cursor.position));
        *cursor = before;
        return (0, Stop::Halt(Halt::Fault(fault)));
    }
    (1, Stop::BatchFull)
}

fn is_packed(packet: &Packet) -> bool {
    let schemes = [Role::CompressionScheme, Role::EncryptionScheme];
    schemes.into_iter().any(|role| packet.value(role).is_some_and(|scheme| scheme != 0))
}

/// The shorter way round a clock of this width.
fn step(from: Cycles, to: Cycles, bits: u32) -> i64 {
    let spare = 64 - bits.clamp(1, 64);
    (to.0.wrapping_sub(from.0) << spare) as i64 >> spare
}

fn is_wild(step: i64, bits: u32) -> bool {
    bits >= WIDE_BITS && step.unsigned_abs() >> (bits.min(48) - 4) != 0
}
