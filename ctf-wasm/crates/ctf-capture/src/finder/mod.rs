//! Finding packets among other bytes.
//!
//! A valid header is enough where a packet is expected. Anywhere else, a
//! magic number is too weak: the header must be valid, and the events after it must decode.

mod inspection;
mod search;

use crate::packing::header_is_intact;
use crate::source::{ByteSource, Need};
use crate::survey::Survey;
use crate::trial::Trial;
use crate::{Cause, Gap, Schema};
use ctf_core::{Cycles, Packet, Role, limits};
use inspection::Inspection;
use memchr::memmem;
use search::Proof;

/// Larger packets would have to be read twice, and seldom come over links that lose bytes.
const SEARCHED_IN_FILES: u64 = 64 << 10;

pub(crate) enum FinderOutput {
    /// The packet's header and context are in [`Finder::packet`].
    Packet(PacketExtent),
    Gap(u64, Gap),
    End,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PacketExtent {
    pub offset: u64,
    /// Less than the packet's size if it is cut short.
    pub length: u64,
    /// Whether another packet starts inside it, so that bytes may be missing anywhere in it.
    pub is_overlapped: bool,
    /// Whether the next packet, or the end of the data, is right after it.
    pub is_followed: bool,
    /// Whether it ends with its content, where its size has room for padding.
    pub is_unpadded: bool,
    /// Whether it was still being filled, so that neither its content's size nor its end holds.
    pub is_open: bool,
}

enum FinderState {
    /// A packet should start at the offset.
    Expecting,
    /// The packet at the offset has a valid header, which was read while checking the one before.
    Anticipated,
    /// Like `Anticipated`, but the header has to be read again.
    Promised,
    /// The end of the packet at the offset is being looked for.
    Measuring(Inspection),
    /// What starts at the survey's start is no packet. One does start at `certain`.
    Searching {
        survey: Survey,
        from: u64,
        cause: Cause,
        certain: Option<u64>,
    },
    Finished,
}

pub(crate) struct Finder {
    state: FinderState,
    offset: u64,
    pub packet: Box<Packet>,
    successor: Box<Packet>,
    slots: Vec<u64>,
    /// A header that claims a larger packet is not believed.
    largest: u64,
    /// A packet up to this size is searched for others even if the next follows it.
    searched_size: u64,
    /// What it takes to end a gap.
    proof: Proof,
}

impl Finder {
    pub fn for_file(schema: &Schema, offset: u64) -> Self {
        Self { offset, ..Self::new(schema, u64::MAX, SEARCHED_IN_FILES) }
    }

    pub fn for_link(schema: &Schema, offset: u64) -> Self {
        Self {
            offset,
            proof: Proof::Header,
            ..Self::new(schema, limits::HELD_PACKET_BYTES, u64::MAX)
        }
    }

    /// Goes on with metadata that has more classes.
    pub fn adopt(&mut self, schema: &Schema) {
        self.slots = schema.slots();
        if let FinderState::Measuring(inspection) = &mut self.state {
            *inspection = Inspection::default();
        }
    }

    fn new(schema: &Schema, largest: u64, searched_size: u64) -> Self {
        let (packet, successor) = Default::default();
        Self {
            state: FinderState::Expecting,
            offset: 0,
            packet,
            successor,
            slots: schema.slots(),
            largest,
            searched_size,
            proof: Proof::GoodStart,
        }
    }

    /// No byte before this offset will be looked at again.
    pub fn settled(&self) -> u64 {
        if let FinderState::Searching { survey, .. } = &self.state {
            survey.next
        } else {
            self.offset
        }
    }

    /// Where the next packet should start, unless that is being searched for.
    pub fn expected(&self) -> Option<u64> {
        (!matches!(self.state, FinderState::Searching { .. } | FinderState::Finished))
            .then_some(self.offset)
    }

    /// Takes up the state that it had after finding `extent`, if that packet is still there.
    pub fn return_to(
        &mut self,
        schema: &Schema,
        source: &impl ByteSource,
        mut extent: PacketExtent,
    ) -> Result<Option<PacketExtent>, Need> {
        let Ok(packet) = self.header(schema, source, extent.offset)? else { return Ok(None) };
        let rest = source.end().unwrap_or(u64::MAX) - extent.offset;
        extent.length = packet.size.map_or(rest, |(_, size)| extent.length.min(size).min(rest));
        self.state = match extent {
            _ if packet.size.is_none() => FinderState::Finished,
            PacketExtent { is_followed: true, is_overlapped: false, length, .. }
                if length < rest =>
            {
                FinderState::Promised
            }
            _ => FinderState::Expecting,
        };
        (*self.packet, self.offset) = (packet, extent.offset + extent.length);
        Ok(Some(extent))
    }

    /// Moves `from` to the next packet before `limit` whose events decode, if there is one.
    pub fn find(
        &mut self,
        schema: &Schema,
        source: &impl ByteSource,
        from: &mut u64,
        limit: u64,
    ) -> Result<bool, Need> {
        Ok(self.search(schema, source, from, limit, Proof::Events)?.is_some())
    }

    /// The end of the packet that waits to see what follows it, with or without its padding.
    pub fn awaited_end(&self, is_padded: bool) -> Option<u64> {
        let (content, size) =
            self.packet.size.filter(|_| matches!(self.state, FinderState::Measuring(_)))?;
        Some(self.offset + if is_padded { size } else { content.ceil_bytes() })
    }

    /// Gives up the last packet from `start` on. Its size may be what is wrong with it, so the
    /// search for the next starts inside it.
    pub fn abandon(&mut self, schema: &Schema, start: u64, cause: Cause) {
        let certain = matches!(self.state, FinderState::Anticipated | FinderState::Promised)
            .then_some(self.offset);
        let from = if schema.magic.is_some() { (start + 1).min(self.offset) } else { self.offset };
        self.state = FinderState::Searching {
            survey: Survey::new(start),
            from: from.max(start),
            cause,
            certain,
        };
    }

    pub fn next(
        &mut self,
        schema: &Schema,
        source: &impl ByteSource,
    ) -> Result<FinderOutput, Need> {
        loop {
            match self.state {
                FinderState::Finished => return Ok(FinderOutput::End),
                FinderState::Expecting if source.end().is_some_and(|end| self.offset >= end) => {
                    return Ok(FinderOutput::End);
                }
                FinderState::Expecting | FinderState::Promised => {
                    source.get(self.offset, 1)?;
                    self.state = match self.header(schema, source, self.offset)? {
                        Ok(packet) => {
                            *self.packet = packet;
                            FinderState::Measuring(Inspection::default())
                        }
                        Err(cause) => {
                            let survey = Survey::new(self.offset);
                            FinderState::Searching {
                                survey,
                                from: self.offset + 1,
                                cause,
                                certain: None,
                            }
                        }
                    };
                }
                FinderState::Anticipated => {
                    std::mem::swap(&mut self.packet, &mut self.successor);
                    if let Some(extent) = self.measure_plain(schema, source.at(self.offset)) {
                        return Ok(FinderOutput::Packet(extent));
                    }
                    self.state = FinderState::Measuring(Inspection::default());
                }
                FinderState::Measuring(ref mut inspection) => {
                    let mut inspection = std::mem::take(inspection);
                    let measured = self.measure(schema, source, &mut inspection);
                    if measured.is_err() {
                        self.state = FinderState::Measuring(inspection);
                    }
                    return measured.map(FinderOutput::Packet);
                }
                FinderState::Searching { .. } => return self.skip(schema, source),
            }
        }
    }

    #[inline]
    fn header(
        &mut self,
        schema: &Schema,
        source: &impl ByteSource,
        offset: u64,
    ) -> Result<Result<Packet, Cause>, Need> {
        Ok(match source.packet(schema, offset, &mut self.slots)? {
            Ok(Packet { size: Some((_, size)), .. }) if size > self.largest => {
                Err(Cause::PACKET_TOO_LARGE)
            }
            Ok(packet) if !header_is_intact(&packet, source.at(offset)) => Err(Cause::HeaderCrc),
            found => found.map_err(Cause::NoPacket),
        })
    }

    /// What [`Finder::measure`] gives for a small packet that starts `bytes`, where the next follows it
    /// and no magic number is inside it.
    #[inline(always)]
    fn measure_plain(&mut self, schema: &Schema, bytes: &[u8]) -> Option<PacketExtent> {
        let (_, length) = self.packet.size.filter(|&(_, size)| size <= self.searched_size)?;
        let (next, successor) = (bytes.get(usize::try_from(length).ok()?..)?, &mut *self.successor);
        schema.program().read_packet_into(next, &mut self.slots, successor).ok()?;
        let holds_magic = |magic: &memmem::Finder<'_>| {
            let searched = bytes.get(1..length as usize + magic.needle().len() - 1);
            searched.is_none_or(|searched| magic.find(searched).is_some())
        };
        let is_plain = successor.size.is_none_or(|(_, size)| size <= self.largest)
            && header_is_intact(successor, next)
            && !schema.magic.as_ref().is_some_and(holds_magic);
        let offset = is_plain.then_some(self.offset)?;
        self.offset += length;
        Some(PacketExtent { offset, length, is_followed: true, ..PacketExtent::default() })
    }

    fn measure(
        &mut self,
        schema: &Schema,
        source: &impl ByteSource,
        inspection: &mut Inspection,
    ) -> Result<PacketExtent, Need> {
        let offset = self.offset;
        let Some((content, size)) = self.packet.size else {
            self.state = FinderState::Finished;
            let length = source.end().map_or(u64::MAX, |end| end - offset);
            return Ok(PacketExtent { offset, length, ..PacketExtent::default() });
        };
        let claimed_end = offset + size;
        let end = source.end().map_or(claimed_end, |end| end.min(claimed_end));
        let is_followed = inspection
            .is_followed
            .map_or_else(|| self.check_successor(schema, source, claimed_end), Ok);
        inspection.is_followed = is_followed.ok().filter(|_| source.end() != Some(claimed_end));
        let first = match is_followed {
            // Lost bytes can make it end just where a later packet starts.
            Ok(true) if schema.magic.is_some() && size <= self.searched_size => offset + 1,
            // A size that grew by whole packets would hide them as padding.
            Ok(true)
                if schema.magic.is_some()
                    && size - content.ceil_bytes() >= self.packet.head.ceil_bytes() =>
            {
                offset + content.ceil_bytes()
            }
            Ok(true) => end,
            Ok(false) => offset + 1,
            // A link cannot skip ahead, and a wrong size must not keep it waiting.
            Err(_) if source.end().is_none() && schema.magic.is_some() => offset + 1,
            Err(need) => return Err(need),
        };
        inspection.searched = inspection.searched.max(first);
        let ends_well = if end < claimed_end { Ok(true) } else { is_followed };
        let inner = self.inner_packet(schema, source, inspection, end, ends_well)?;
        if inner.is_none() {
            is_followed?;
        }
        self.offset = inner.unwrap_or(end);
        let is_anticipated = inner.is_none() && inspection.is_followed == Some(true);
        self.state = if is_anticipated { FinderState::Anticipated } else { FinderState::Expecting };
        let length = self.offset - offset;
        let is_unpadded = length < size
            && length == content.ceil_bytes()
            && self.packet.value(Role::ContentSize) != Some(0);
        Ok(PacketExtent {
            offset,
            length,
            is_overlapped: inner.is_some(),
            is_followed: is_followed == Ok(true),
            is_unpadded,
            is_open: false,
        })
    }

    fn check_successor(
        &mut self,
        schema: &Schema,
        source: &impl ByteSource,
        offset: u64,
    ) -> Result<bool, Need> {
        if let Some(end) = source.end().filter(|&end| end <= offset) {
            return Ok(end == offset);
        }
        Ok(self.header(schema, source, offset)?.map(|packet| *self.successor = packet).is_ok())
    }

    fn trial(&self, schema: &Schema, offset: u64, packet: &Packet) -> Trial {
        Trial::new(offset, schema.program().cursor(packet, Cycles(0)), self.slots.clone())
    }

    fn skip(&mut self, schema: &Schema, source: &impl ByteSource) -> Result<FinderOutput, Need> {
        let FinderState::Searching { mut survey, mut from, certain, .. } = self.state else {
            unreachable!()
        };
        let limit = certain.or(source.end()).unwrap_or(u64::MAX);
        // The survey keeps up with the search, so that no byte is read twice.
        let progress = survey.extend_to(from.min(limit), source).and_then(|_| {
            let found = self.search(schema, source, &mut from, limit, self.proof);
            let content = survey.extend_to(from.min(limit), source)?;
            found.map(|_| content)
        });
        let FinderState::Searching { cause, .. } =
            std::mem::replace(&mut self.state, FinderState::Expecting)
        else {
            unreachable!()
        };
        let content = progress.inspect_err(|_| {
            self.state = FinderState::Searching { survey, from, cause: cause.clone(), certain }
        })?;
        self.offset = from.min(limit);
        let is_last = source.end() == Some(self.offset);
        Ok(FinderOutput::Gap(
            survey.start,
            Gap { length: self.offset - survey.start, content, is_last, cause },
        ))
    }
}
