//! Finding the boundary, class and time of each event.

use crate::machine::Machine;
use crate::program::{Body, Entry, Stream};
use crate::role::Roles;
use crate::{Bits, Cycles, Fault, FaultKind, Halt, Program, Reading, Role, Window};

/// An event that a scan found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// Where the previous event ended: this one's alignment padding is its own.
    pub position: Bits,
    /// The stream's clock after the event.
    pub cycles: Cycles,
    /// The index of its event class.
    pub class: u32,
    /// The [`Cursor::tag`] that it was found with.
    pub tag: u32,
}

/// A place between two events of a packet. Save a copy to come back to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    /// The index of the stream class.
    pub stream: u32,
    /// The start of the next event.
    pub position: Bits,
    /// The end of the packet's content.
    pub end: Bits,
    /// False if `end` is only known to the byte, so that up to seven bits before it may be padding.
    pub end_is_exact: bool,
    /// The stream's clock.
    pub clock: Cycles,
    /// The times that pass without question.
    pub guard: TimeGuard,
    /// Copied into each record, so that a batch can hold events of several packets.
    pub tag: u32,
}

/// Damaged bytes often decode as events, but seldom with believable times. A scan stops before an
/// event outside these bounds, so that its caller can look closer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeGuard {
    /// The longest step from one event to the next. A step back counts as a very long one.
    pub longest_step: u64,
    /// The latest time.
    pub latest: Cycles,
}

impl TimeGuard {
    /// Lets every event pass.
    pub const OFF: Self = Self { longest_step: u64::MAX, latest: Cycles(u64::MAX) };

    #[inline(always)]
    pub(crate) fn allows(&self, from: Cycles, to: Cycles) -> bool {
        to.0.wrapping_sub(from.0) <= self.longest_step && to <= self.latest
    }
}

/// Why a scan returned. The cursor is after the last record, and before whatever stopped it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// There is no room for another record.
    BatchFull,
    /// The packet has no more events.
    End,
    /// The next event has this time, which the [`TimeGuard`] does not allow.
    Suspect(Cycles),
    /// The next event is not whole in the window, or is wrong.
    Halt(Halt),
}

/// What the header of an event says, whether or not its id is declared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EventHeader {
    /// The position after it.
    pub end: Bits,
    /// The width of the field that gave the id.
    pub id_bits: u32,
    /// The low bits of the clock.
    pub timestamp: u64,
    /// Their number, which is zero if there is no timestamp.
    pub timestamp_bits: u32,
}

impl Roles for EventHeader {
    fn take(&mut self, role: Role, Reading { value, bits, .. }: Reading) {
        match role {
            Role::EventClassId => self.id_bits = bits,
            Role::Timestamp => {
                self.timestamp = Cycles(self.timestamp).advanced_to(value, bits).0;
                self.timestamp_bits = self.timestamp_bits.max(bits).min(64);
            }
            _ => {}
        }
    }
}

struct EventRoles {
    id: u64,
    clock: Cycles,
}

impl Roles for EventRoles {
    #[inline(always)]
    fn take(&mut self, role: Role, reading: Reading) {
        match role {
            Role::EventClassId => self.id = reading.value,
            Role::Timestamp => self.clock = self.clock.advanced_to(reading.value, reading.bits),
            _ => {}
        }
    }
}

impl Program<'_> {
    /// Fills `batch` with the whole events that follow `cursor` in `window`, and moves the cursor
    /// past them. Returns their number. The window must not start after the cursor.
    pub fn scan(
        &self,
        cursor: &mut Cursor,
        window: Window<'_>,
        slots: &mut [u64],
        batch: &mut [Record],
    ) -> (usize, Stop) {
        let stream = &self.streams[cursor.stream as usize];
        let mut count = 0;
        loop {
            count += self.scan_quick(stream, cursor, window, slots, &mut batch[count..]);
            if cursor.position >= cursor.end {
                return (count, Stop::End);
            }
            let Some(record) = batch.get_mut(count) else {
                return (count, Stop::BatchFull);
            };
            match self.scan_one(stream, cursor, window, slots) {
                Ok(found) => *record = found,
                Err(stop) => return (count, stop),
            }
            count += 1;
        }
    }

    /// Reads only the header of an event of this stream class, if `window` has one at `position`.
    pub fn read_event_header(
        &self,
        stream: u32,
        position: Bits,
        window: Window<'_>,
        slots: &mut [u64],
    ) -> Option<EventHeader> {
        let (first, mut header) =
            (self.streams[stream as usize].event_header, EventHeader::default());
        let end = Machine::new(self, window, window.end(), slots)
            .run(first, position.0, &mut (), &mut header)
            .ok()?;
        Some(EventHeader { end: Bits(end), ..header })
    }

    /// The distance in bits between the places where an event of this stream class can start.
    pub fn event_alignment(&self, stream: u32) -> Bits {
        Bits(u64::from(self.streams[stream as usize].event_align.0) + 1)
    }

    #[inline(always)]
    pub(crate) fn entry(&self, stream: &Stream, id: u64) -> Option<&Entry> {
        let (dense, sparse) = (stream.dense.of(self.entries), stream.sparse.of(self.entries));
        if id < dense.len() as u64 {
            return Some(&dense[id as usize]);
        }
        sparse.binary_search_by_key(&id, |entry| entry.id).ok().map(|row| &sparse[row])
    }

    fn scan_one(
        &self,
        stream: &Stream,
        cursor: &mut Cursor,
        window: Window<'_>,
        slots: &mut [u64],
    ) -> Result<Record, Stop> {
        let (record, end) =
            self.measure(stream, cursor, window, slots).map_err(|fault| {
                match fault.into_halt(cursor.position, cursor.end) {
                    Halt::Fault(_) if is_padding(stream, cursor) => Stop::End,
                    halt => Stop::Halt(halt),
                }
            })?;
        if !cursor.guard.allows(cursor.clock, record.cycles) {
            return Err(Stop::Suspect(record.cycles));
        }
        (cursor.position, cursor.clock) = (end, record.cycles);
        Ok(record)
    }

    /// The event at `cursor`, and its end.
    fn measure(
        &self,
        stream: &Stream,
        cursor: &Cursor,
        window: Window<'_>,
        slots: &mut [u64],
    ) -> Result<(Record, Bits), Fault> {
        let Cursor { position, tag, .. } = *cursor;
        if position >= window.end() {
            return Err(Fault::at(position, FaultKind::PastEnd(Bits(position.0 + 1))));
        }
        let mut machine = Machine::new(self, window, cursor.end, slots);
        let mut roles = EventRoles { id: stream.default_id, clock: cursor.clock };
        let body = machine.skim(stream.event_header, position.0, &mut roles)?;
        let entry = self.entry(stream, roles.id);
        let Some(&Entry { class, .. }) = entry.filter(|entry| entry.body != Body::Undeclared)
        else {
            return Err(Fault::at(position, FaultKind::UnknownEventClass(roles.id)));
        };
        let in_class = |fault| Fault { class: Some(class), ..fault };
        let end = machine.skim(self.bodies[class as usize], body, &mut roles).map_err(in_class)?;
        if end == position.0 {
            return Err(in_class(Fault::at(position, FaultKind::EmptyEvent)));
        }
        Ok((Record { position, cycles: roles.clock, class, tag }, Bits(end)))
    }
}

/// Whether all that is left only rounds the content up to a byte, or to the next event's alignment.
fn is_padding(stream: &Stream, cursor: &Cursor) -> bool {
    (!cursor.end_is_exact && cursor.end.0 - cursor.position.0 < 8)
        || stream.event_align.apply(cursor.position.0) == cursor.end.0
}
