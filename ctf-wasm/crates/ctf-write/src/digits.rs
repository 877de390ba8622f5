//! Appending digits and short texts with no call and few branches.
//!
//! Each copies a fixed number of bytes, and then drops those that are too many. A copy of the exact
//! number would be a call, with a branch on the length that is often mispredicted.

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
const E8: u64 = 100_000_000;
const SHORT_TEXT: usize = 32;

#[inline(always)]
pub(crate) fn append(bytes: &[u8], length: usize, out: &mut Vec<u8>) {
    let end = out.len() + length;
    out.extend_from_slice(bytes);
    out.truncate(end);
}

/// A text that is appended many times.
#[derive(Clone, Debug)]
pub(crate) struct Snippet {
    start: [u8; SHORT_TEXT],
    /// How many bytes of `start` are used.
    length: u8,
    rest: Box<[u8]>,
}

impl Snippet {
    pub fn new(text: &[u8]) -> Self {
        let mut start = [0; SHORT_TEXT];
        let (first, rest) = text.split_at(text.len().min(SHORT_TEXT));
        start[..first.len()].copy_from_slice(first);
        Self { start, length: first.len() as u8, rest: rest.into() }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    #[inline(always)]
    pub fn write(&self, out: &mut Vec<u8>) {
        append(&self.start, self.length.into(), out);
        if !self.rest.is_empty() {
            out.extend_from_slice(&self.rest);
        }
    }
}

impl Default for Snippet {
    fn default() -> Self {
        Self::new(b"")
    }
}

/// A number between two short texts, all appended with one check of the room.
pub(crate) struct NumberSlot {
    /// The text before, a minus sign, and room for the rest.
    start: [u8; SHORT_TEXT + 32],
    before: u8,
    after: ([u8; 8], u8),
}

impl NumberSlot {
    pub fn between(before: &Snippet, after: &Snippet) -> Option<Self> {
        let mut start = [b'-'; SHORT_TEXT + 32];
        let length = usize::from(before.length);
        start[..length].copy_from_slice(&before.start[..length]);
        let after = (*after.start.first_chunk()?, after.length);
        (length < SHORT_TEXT && after.1 <= 8).then_some(Self {
            start,
            before: before.length,
            after,
        })
    }

    #[inline(always)]
    pub fn write(&self, is_negative: bool, value: u64, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend_from_slice(&self.start);
        let (room, mut end) = (
            &mut out[start..][..SHORT_TEXT + 32],
            usize::from(self.before) % SHORT_TEXT + usize::from(is_negative),
        );
        let mut put = |(bytes, count): ([u8; 8], usize)| {
            room[end..end + 8].copy_from_slice(&bytes);
            end += count.min(8);
        };
        if value < E8 {
            put(leading_digits(value));
        } else if value < E8 * E8 {
            put(leading_digits(value / E8));
            put((eight_digits(value % E8), 8));
        } else {
            put(leading_digits(value / E8 / E8));
            put((eight_digits(value / E8 % E8), 8));
            put((eight_digits(value % E8), 8));
        }
        put((self.after.0, self.after.1.into()));
        out.truncate(start + end);
    }
}

/// The four digits of each number, one to a byte, with the first in the lowest.
static FOURS: [u32; 10_000] = {
    let (mut table, mut value) = ([0; 10_000], 0);
    while value < 10_000 {
        let digits = [value / 1000, value / 100 % 10, value / 10 % 10, value % 10];
        table[value as usize] = digits[0] | digits[1] << 8 | digits[2] << 16 | digits[3] << 24;
        value += 1;
    }
    table
};

/// Like [`FOURS`], for the eight digits of a value below 10^8.
#[inline(always)]
fn spread(value: u64) -> u64 {
    let four = |value: u32| u64::from(FOURS[value as usize]);
    four(value as u32 / 10_000) | four(value as u32 % 10_000) << 32
}

#[inline(always)]
fn eight_digits(value: u64) -> [u8; 8] {
    (spread(value) | ZEROS).to_le_bytes()
}

/// The digits without leading zeros, and how many there are.
#[inline(always)]
fn leading_digits(value: u64) -> ([u8; 8], usize) {
    let digits = spread(value);
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    (((digits | ZEROS) >> (zeros * 8)).to_le_bytes(), 8 - zeros as usize)
}

#[inline(always)]
pub(crate) fn unsigned(value: u64, out: &mut Vec<u8>) {
    if value >= E8 {
        return long(value, out);
    }
    let (digits, count) = leading_digits(value);
    append(&digits, count, out);
}

#[inline(never)]
fn long(value: u64, out: &mut Vec<u8>) {
    let high = value / E8;
    let (digits, count) = leading_digits(if high < E8 { high } else { high / E8 });
    append(&digits, count, out);
    if high >= E8 {
        out.extend_from_slice(&eight_digits(high % E8));
    }
    out.extend_from_slice(&eight_digits(value % E8));
}

#[inline(always)]
pub(crate) fn signed(value: i64, out: &mut Vec<u8>) {
    append(b"-", (value < 0).into(), out);
    unsigned(value.unsigned_abs(), out);
}

/// A text and then a number that is mostly near the one before, such as a time.
pub(crate) struct Counter {
    text: &'static str,
    /// The text with the digits of `high`, which is the last number without its last eight digits.
    start: Snippet,
    high: u64,
}

impl Counter {
    pub fn new(text: &'static str) -> Self {
        Self { text, start: Snippet::new(text.as_bytes()), high: 0 }
    }

    #[inline(always)]
    pub fn write(&mut self, value: u64, out: &mut Vec<u8>) {
        if value / E8 != self.high {
            self.move_to(value / E8);
        }
        self.start.write(out);
        if self.high == 0 {
            return unsigned(value, out);
        }
        out.extend_from_slice(&eight_digits(value % E8));
    }

    #[inline(never)]
    fn move_to(&mut self, high: u64) {
        let mut digits = itoa::Buffer::new();
        let digits = if high > 0 { digits.format(high) } else { "" };
        (self.start, self.high) = (Snippet::new([self.text, digits].concat().as_bytes()), high);
    }
}

/// For a value below 10^9.
#[inline(always)]
pub(crate) fn nine_digits(value: u64) -> [u8; 9] {
    let mut digits = [b'0' + (value / E8) as u8; 9];
    digits[1..].copy_from_slice(&eight_digits(value % E8));
    digits
}

/// Seven bits to a byte, the lowest first, as Protocol Buffers and Parquet have it.
#[inline(always)]
pub(crate) fn varint(value: u64, out: &mut Vec<u8>) {
    if value < 0x80 { out.push(value as u8) } else { long_varint(value, out) }
}

#[inline]
fn long_varint(value: u64, out: &mut Vec<u8>) {
    const MORE: u64 = 0x8080_8080_8080_8080;
    let low = value & 0x0FFF_FFFF | (value & 0x00FF_FFFF_F000_0000) << 4;
    let low = low & 0x0000_3FFF_0000_3FFF | (low & 0x0FFF_C000_0FFF_C000) << 2;
    let low = low & 0x007F_007F_007F_007F | (low & 0x3F80_3F80_3F80_3F80) << 1;
    let length = (value.ilog2() / 7 + 1) as usize;
    if length <= 8 {
        return append(&(low | MORE >> (72 - 8 * length)).to_le_bytes(), length, out);
    }
    out.extend_from_slice(&(low | MORE).to_le_bytes());
    append(&[(value >> 56) as u8, 1], length - 8, out);
}

/// In capitals, without leading zeros.
#[inline]
pub(crate) fn hexadecimal(value: u64, out: &mut Vec<u8>) {
    let characters = |half: u64| {
        let half = (half | half << 16) & 0x0000_FFFF_0000_FFFF;
        let half = (half | half << 8) & 0x00FF_00FF_00FF_00FF;
        let digits = (half | half << 4) & 0x0F0F_0F0F_0F0F_0F0F;
        let letters = (digits + 0x0606_0606_0606_0606) >> 4 & 0x0101_0101_0101_0101;
        u128::from(digits + ZEROS + letters * u64::from(b'A' - b'9' - 1))
    };
    let zeros = (value | 1).leading_zeros() / 4;
    let value = value << (zeros * 4);
    let text = characters(value >> 32) << 64 | characters(value & 0xFFFF_FFFF);
    append(&text.to_be_bytes(), 16 - zeros as usize, out);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_are_those_of_the_standard_library() {
        let powers = (0..20).map(|power| 10_u64.pow(power)).chain((0..64).map(|power| 1 << power));
        let edges = powers.flat_map(|power| [power - 1, power, power + 1, !power]);
        let groups = (0..10_000).flat_map(|group| [group, group * 10_000, group * 10_000 + 9_999]);
        for value in edges.chain(groups) {
            let mut out = b"=".to_vec();
            unsigned(value, &mut out);
            signed(value as i64, &mut out);
            out.extend(nine_digits(value % 1_000_000_000));
            hexadecimal(value, &mut out);
            let expected = format!("={value}{}{:09}{value:X}", value as i64, value % 1_000_000_000);
            assert_eq!(String::from_utf8(out).unwrap(), expected);
        }
    }

    #[test]
    fn varints_are_those_of_prost() {
        let powers = (0..64).map(|power| 1_u64 << power);
        for value in
            powers.flat_map(|power| [power - 1, power, !power, power | 0x5555_5555 & (power - 1)])
        {
            let (mut ours, mut theirs) = (vec![7], vec![7]);
            varint(value, &mut ours);
            prost::encoding::encode_varint(value, &mut theirs);
            assert_eq!(ours, theirs, "{value:#x}");
        }
    }

    #[test]
    fn a_snippet_of_any_length_comes_whole() {
        let text: Vec<u8> = (1..100).collect();
        for length in 0..text.len() {
            let mut out = vec![0];
            Snippet::new(&text[..length]).write(&mut out);
            assert_eq!(out[1..], text[..length]);
        }
    }

    #[test]
    fn a_counter_may_go_anywhere() {
        let mut counter = Counter::new("n=");
        for value in [0, 7, E8 - 1, E8, E8 + 1, u64::MAX, 3 * E8, 3 * E8 + 9, 5] {
            let mut out = Vec::new();
            counter.write(value, &mut out);
            assert_eq!(out, format!("n={value}").as_bytes());
        }
    }
}
