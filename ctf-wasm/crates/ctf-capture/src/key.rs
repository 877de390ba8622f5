//! The key for encrypted packets.

use ctf_metadata::{UnmarkedUtf16, decode_text};
use std::fmt;

/// An AES key of 128, 192 or 256 bits.
#[derive(Clone)]
pub struct Key(pub(super) Box<[u8]>);

/// Why some bytes are not a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// The bytes are neither a key nor its digits.
    #[error("an AES key must be 16, 24 or 32 bytes, or twice as many hexadecimal digits")]
    Size,
    /// The bytes are text that cannot be read.
    #[error(transparent)]
    Encoding(#[from] UnmarkedUtf16),
}

impl Key {
    /// From what a key file holds: the key's bytes, or their hexadecimal digits.
    pub fn parse(bytes: &[u8]) -> Result<Self, KeyError> {
        let is_key = |bytes: &Vec<u8>| [16, 24, 32].contains(&bytes.len());
        let text = decode_text(bytes);
        let digits = text.as_deref().ok().and_then(from_hex).filter(is_key);
        let key = digits.or_else(|| Some(bytes.to_vec()).filter(is_key));
        key.map(|key| Self(key.into())).ok_or(text.map_or_else(Into::into, |_| KeyError::Size))
    }
}

/// Keeps the key out of logs.
impl fmt::Debug for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Key({} bits)", self.0.len() * 8)
    }
}

/// Passes over white space and NULs.
pub(crate) fn from_hex(text: &str) -> Option<Vec<u8>> {
    let digits = text.replace(|letter: char| letter == '\0' || letter.is_ascii_whitespace(), "");
    let (pairs, []) = digits.strip_prefix("0x").unwrap_or(&digits).as_bytes().as_chunks() else {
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
        let utf16: Vec<_> =
            format!("\u{feff}{digits}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(Key::parse(&utf16[2..]).err(), Some(UnmarkedUtf16.into()));
        for saved in [bytes.clone(), format!("0x{digits}\n").into(), digits.into(), utf16] {
            assert_eq!(*Key::parse(&saved).unwrap().0, bytes);
        }
        assert_eq!(Key::parse(b"correct horse").err(), Some(KeyError::Size));
    }
}
