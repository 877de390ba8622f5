//! The packets of Arm's Instrumentation Trace Macrocell.

use super::FrameDecoder;

const OVERFLOW: u8 = 0x70;
const SYNC_END: u8 = 0x80;
const CONTINUES: u8 = 0x80;
/// The most bytes after the header of a timestamp or an extension.
const LONGEST_PROTOCOL_PAYLOAD: u8 = 6;

#[derive(Clone, Copy)]
enum Expecting {
    Header,
    /// This many bytes of a source, and whether it is the wanted one.
    Payload(u8, bool),
    /// At most this many bytes, each of which says whether another follows.
    Continuation(u8),
}

pub(super) struct Itm {
    port: u8,
    /// Ports are in pages of 32.
    page: u8,
    expecting: Expecting,
    is_in_sync_packet: bool,
}

impl Itm {
    pub fn new(port: u8) -> Self {
        Self { port, page: 0, expecting: Expecting::Header, is_in_sync_packet: false }
    }

    fn header(&mut self, byte: u8) -> Expecting {
        let ends_sync =
            std::mem::replace(&mut self.is_in_sync_packet, byte == 0) && byte == SYNC_END;
        if let size @ 1.. = byte & 0x03 {
            let is_software = byte & 0x04 == 0;
            return Expecting::Payload(
                1 << (size - 1),
                is_software && (self.page << 5 | byte >> 3) == self.port,
            );
        }
        if ends_sync {
            self.page = 0;
        } else if byte & CONTINUES != 0 {
            return Expecting::Continuation(LONGEST_PROTOCOL_PAYLOAD);
        } else if byte & 0x0f == 0x08 {
            self.page = byte >> 4;
        }
        Expecting::Header
    }
}

impl FrameDecoder for Itm {
    #[inline]
    fn take(&mut self, byte: u8, out: &mut Vec<u8>) -> bool {
        let is_overflow = matches!(self.expecting, Expecting::Header) && byte == OVERFLOW;
        self.expecting = match self.expecting {
            Expecting::Header => self.header(byte),
            Expecting::Payload(left, is_wanted) => {
                out.extend(is_wanted.then_some(byte));
                if left > 1 { Expecting::Payload(left - 1, is_wanted) } else { Expecting::Header }
            }
            Expecting::Continuation(left @ 2..) if byte & CONTINUES != 0 => {
                Expecting::Continuation(left - 1)
            }
            Expecting::Continuation(_) => Expecting::Header,
        };
        !is_overflow
    }
}
