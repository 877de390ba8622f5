//! The frames of Arm's Trace Port Interface Unit.

use super::FrameDecoder;

const FRAME: usize = 16;
const SYNC: u32 = 0xffff_ff7f;
const FILLER: u16 = 0xff7f;

pub(super) struct Tpiu {
    wanted: u8,
    source: u8,
    frame: [u8; FRAME],
    length: usize,
    /// The last four bytes.
    recent: u32,
    is_synchronised: bool,
}

impl Tpiu {
    /// Some probes strip the synchronisation, so the first byte is taken to start a frame.
    pub fn new(wanted: u8) -> Self {
        Self { wanted, source: 0, frame: [0; FRAME], length: 0, recent: 0, is_synchronised: false }
    }

    fn unpack(&mut self, out: &mut Vec<u8>) {
        let (pairs, flags) = (self.frame[..FRAME - 1].chunks(2), self.frame[FRAME - 1]);
        for (index, pair) in pairs.enumerate() {
            let (flag, mut owner) = (flags >> index & 1, self.source);
            if pair[0] & 1 == 0 {
                out.extend((owner == self.wanted).then_some(pair[0] | flag));
            } else {
                self.source = pair[0] >> 1;
                // The flag delays a change of source by one byte.
                owner = if flag == 1 { owner } else { self.source };
            }
            out.extend(pair.get(1).filter(|_| owner == self.wanted));
        }
    }
}

impl FrameDecoder for Tpiu {
    #[inline]
    fn take(&mut self, byte: u8, out: &mut Vec<u8>) -> bool {
        self.recent = self.recent << 8 | u32::from(byte);
        self.frame[self.length] = byte;
        self.length += 1;
        if self.recent == SYNC {
            let is_on_time = std::mem::take(&mut self.length) == 4;
            return !std::mem::replace(&mut self.is_synchronised, true) || is_on_time;
        }
        if self.length.is_multiple_of(2) && self.recent as u16 == FILLER {
            self.length -= 2;
        } else if self.length == FRAME {
            self.length = 0;
            self.unpack(out);
        }
        true
    }
}
