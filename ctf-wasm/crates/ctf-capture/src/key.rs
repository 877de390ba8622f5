//! The key for encrypted packets.

use std::fmt;

/// An AES key of 128, 192 or 256 bits.
#[derive(Clone)]
pub struct Key(pub(super) Box<[u8]>);

impl Key {
    /// From what a key file holds: the key's bytes, or their hexadecimal digits.
    pub fn parse(bytes: &[u8]) -> Result<Self, &'static str> {
        let is_key = |bytes: &Vec<u8>| [16, 24, 32].contains(&bytes.len());
        let key = from_hex(bytes).filter(is_key).or_else(|| Some(bytes.to_vec()).filter(is_key));
        key.map(|key| Self(key.into()))
            .ok_or("an AES key must be 16, 24 or 32 bytes, or twice as many hexadecimal digits")
    }
}

/// Keeps the key out of logs.
impl fmt::Debug for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Key({} bits)", self.0.len() * 8)
    }
}

/// Passes over white space, a byte order mark, and the zeros of UTF-16.
pub(crate) fn from_hex(text: &[u8]) -> Option<Vec<u8>> {
    let marks: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];
    let text = marks.iter().find_map(|mark| text.strip_prefix(*mark)).unwrap_or(text);
    let digits: Vec<_> =
        text.iter().filter(|byte| **byte != 0 && !byte.is_ascii_whitespace()).collect();
    let (pairs, []) = digits.strip_prefix(&[&b'0', &b'x']).unwrap_or(&digits).as_chunks() else {
        return None;
    };
    let value = |digit: &u8| char::from(*digit).to_digit(16);
    pairs.iter().map(|[high, low]| Some((value(high)? << 4 | value(low)?) as u8)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_its_bytes_or_their_digits_however_they_are_saved() {
        let bytes: Vec<u8> = (0xf0..=0xff).collect();
        let digits: String = bytes.iter().map(|byte| format!("{byte:02X}")).collect();
        let utf16 =
            format!("\u{feff}{digits}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [bytes.clone(), format!("0x{digits}\n").into(), digits.into(), utf16] {
            assert_eq!(*Key::parse(&saved).unwrap().0, bytes);
        }
        assert!(Key::parse(b"correct horse").is_err());
    }
}
