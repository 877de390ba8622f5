//! Packet headers and contexts.

use crate::machine::Machine;
use crate::role::{ROLES, Roles};
use crate::{
    Bits, Cursor, Cycles, Fault, FaultKind, Halt, MAGIC, Program, Reading, Role, TimeGuard, Window,
};

/// A packet's header and context, decoded and checked.
#[derive(Clone, Copy, Debug, Default)]
pub struct Packet {
    /// The index of its stream class.
    pub stream: u32,
    /// The size of its header and context.
    pub head: Bits,
    /// Its size without and with padding. A packet with no size is the whole of its stream.
    pub size: Option<(Bits, u64)>,
    present: u32,
    readings: [Reading; ROLES],
}

/// Readings that are not present may be left from another packet.
impl PartialEq for Packet {
    fn eq(&self, other: &Self) -> bool {
        let is_same =
            |role| self.present >> role & 1 == 0 || self.readings[role] == other.readings[role];
        (self.stream, self.head, self.size, self.present)
            == (other.stream, other.head, other.size, other.present)
            && (0..ROLES).all(is_same)
    }
}

impl Eq for Packet {}

impl Roles for Packet {
    #[inline]
    fn take(&mut self, role: Role, mut reading: Reading) {
        // A narrow timestamp after a wider one refines it.
        if let Some(wider) = self.get(role).filter(|_| role == Role::Timestamp) {
            reading.value = Cycles(wider.value).advanced_to(reading.value, reading.bits).0;
            reading.bits = reading.bits.max(wider.bits);
        }
        self.present |= 1 << role as u32;
        self.readings[role as usize] = reading;
    }
}

impl Packet {
    /// The last field that had this role.
    #[inline]
    pub fn get(&self, role: Role) -> Option<Reading> {
        (self.present >> role as u32 & 1 == 1).then_some(self.readings[role as usize])
    }

    /// The value of the last field that had this role.
    #[inline]
    pub fn value(&self, role: Role) -> Option<u64> {
        self.get(role).map(|reading| reading.value)
    }

    /// `clock` as updated by the field with this role, if there is one.
    #[inline]
    pub fn time(&self, role: Role, clock: Cycles) -> Option<Cycles> {
        self.get(role).map(|reading| clock.advanced_to(reading.value, reading.bits))
    }

    /// How many bits of its sequence number count.
    #[inline]
    pub fn sequence_bits(&self) -> u32 {
        let width = self.get(Role::SequenceNumber).map_or(0, |number| number.bits);
        self.value(Role::SequenceBits)
            .filter(|&bits| bits > 0)
            .map_or(width, |bits| bits.min(width.into()) as u32)
    }

    /// The UUID that the packet carries. `bytes` starts with the packet.
    pub fn uuid<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8; 16]> {
        bytes.get(self.get(Role::Uuid)?.position as usize / 8..)?.first_chunk()
    }

    /// Sets `size` from the fields, and checks it.
    fn measure(&mut self, in_bytes: bool) -> Result<(), FaultKind> {
        let size = |role| self.value(role).map(if in_bytes { Bits::from_bytes } else { Bits });
        let (content, total) = match (size(Role::ContentSize), size(Role::TotalSize)) {
            (None, None) => return Ok(()),
            (_, Some(total)) if total.0 % 8 != 0 => return Err(FaultKind::FractionalPacket(total)),
            (Some(content), Some(total)) => (content, total),
            (Some(only), None) | (None, Some(only)) => (only, only),
        };
        if content > total {
            return Err(FaultKind::ContentExceedsPacket { content, total });
        }
        if content < self.head {
            return Err(FaultKind::ContentBelowHead { content, head: self.head });
        }
        self.size = Some((content.min(Bits::UNBOUNDED), total.min(Bits::UNBOUNDED).ceil_bytes()));
        Ok(())
    }
}

impl Program<'_> {
    /// Reads the packet that `bytes` starts with, and checks its magic number, class and sizes.
    pub fn read_packet(&self, bytes: &[u8], slots: &mut [u64]) -> Result<Packet, Halt> {
        let mut packet = Packet::default();
        self.read_packet_into(bytes, slots, &mut packet).map(|()| packet)
    }

    /// The same with no copy of a [`Packet`], which is large beside a small packet.
    #[doc(hidden)]
    #[inline(never)]
    pub fn read_packet_into(
        &self,
        bytes: &[u8],
        slots: &mut [u64],
        packet: &mut Packet,
    ) -> Result<(), Halt> {
        let invalid = |kind| Halt::Fault(Fault::at(Bits(0), kind));
        let halt = |fault: Fault| fault.into_halt(Bits(0), Bits::UNBOUNDED);
        let mut machine = Machine::new(self, Window::new(bytes, 0), Bits::UNBOUNDED, slots);
        (packet.present, packet.size) = (0, None);

        let header = machine.skim(self.packet_header, 0, packet);
        if let Some(found) = packet.value(Role::Magic).filter(|&found| found as u32 != MAGIC) {
            return Err(invalid(FaultKind::WrongMagic(found)));
        }
        let position = header.map_err(halt)?;

        let id = packet.value(Role::StreamClassId);
        let row = match id {
            None if !self.stream_ids.is_empty() => Ok(0),
            _ => self.stream_ids.binary_search_by_key(&id, |&(id, _)| Some(id)),
        };
        let row = row.map_err(|_| invalid(FaultKind::UnknownStreamClass(id.unwrap_or(0))))?;
        packet.stream = self.stream_ids[row].1;

        let context = self.streams[packet.stream as usize].packet_context;
        packet.head = Bits(machine.skim(context, position, packet).map_err(halt)?);
        packet.measure(self.sizes_in_bytes).map_err(invalid)
    }

    /// A cursor at the first event of `packet`. `clock` is the stream's clock before the packet.
    /// For a packet with no size, set [`Cursor::end`] once the end of the stream is known.
    #[inline]
    pub fn cursor(&self, packet: &Packet, clock: Cycles) -> Cursor {
        Cursor {
            stream: packet.stream,
            position: packet.head,
            end: packet.size.map_or(Bits::UNBOUNDED, |(content, _)| content),
            end_is_exact: packet.get(Role::ContentSize).is_some() && !self.sizes_in_bytes,
            clock: packet.time(Role::Timestamp, clock).unwrap_or(clock),
            guard: TimeGuard::OFF,
            tag: 0,
        }
    }
}
