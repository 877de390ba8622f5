//! The Serial Line Internet Protocol's framing.

use super::FrameDecoder;

const END: u8 = 0xc0;
const ESCAPE: u8 = 0xdb;

#[derive(Default)]
pub(super) struct Slip {
    is_escaped: bool,
}

impl FrameDecoder for Slip {
    #[inline]
    fn take(&mut self, byte: u8, out: &mut Vec<u8>) -> bool {
        match (std::mem::take(&mut self.is_escaped), byte) {
            (false, END) => {}
            (false, ESCAPE) => self.is_escaped = true,
            (false, _) => out.push(byte),
            (true, 0xdc) => out.push(END),
            (true, 0xdd) => out.push(ESCAPE),
            (true, _) => return false,
        }
        true
    }
}
