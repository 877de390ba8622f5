//! Consistent Overhead Byte Stuffing.

use super::FrameDecoder;

#[derive(Default)]
pub(super) struct Cobs {
    /// The literal bytes before the next code.
    left: u8,
    /// Whether a zero follows them, unless the frame ends.
    owes_zero: bool,
}

impl FrameDecoder for Cobs {
    #[inline]
    fn take(&mut self, byte: u8, out: &mut Vec<u8>) -> bool {
        match (byte, self.left) {
            (0, _) => return std::mem::take(self).left == 0,
            (code, 0) => {
                out.extend(self.owes_zero.then_some(0));
                *self = Self { left: code - 1, owes_zero: code < u8::MAX };
            }
            _ => {
                out.push(byte);
                self.left -= 1;
            }
        }
        true
    }
}
