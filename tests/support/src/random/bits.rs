//! Writing bit by bit, as the specification reads.

use super::layout::Int;

#[derive(Clone, Default)]
pub struct Writer {
    pub bytes: Vec<u8>,
    pub position: u64,
}

impl Writer {
    pub fn align(&mut self, alignment: u64) {
        self.position = self.position.next_multiple_of(alignment);
        self.bytes.resize(self.position.div_ceil(8) as usize, 0);
    }

    pub fn put_bytes(&mut self, bytes: &[u8]) {
        self.align(8);
        self.bytes.extend(bytes);
        self.position += 8 * bytes.len() as u64;
    }

    pub fn put(&mut self, int: Int, value: i128) {
        self.align(int.align);
        if int.bits == 0 {
            return self.put_leb128(int.signed, value);
        }
        self.bytes.resize((self.position + u64::from(int.bits)).div_ceil(8) as usize, 0);
        for index in 0..int.bits {
            let bit = if int.big == int.reversed { index } else { int.bits - 1 - index };
            let place = if int.big { 7 - self.position % 8 } else { self.position % 8 };
            self.bytes[(self.position / 8) as usize] |= ((value >> bit & 1) as u8) << place;
            self.position += 1;
        }
    }

    fn put_leb128(&mut self, signed: bool, value: i128) {
        let is_last = if signed { (-64..64).contains(&value) } else { value < 128 };
        self.put_bytes(&[value as u8 & 0x7f | u8::from(!is_last) << 7]);
        if !is_last {
            self.put_leb128(signed, value >> 7);
        }
    }
}
