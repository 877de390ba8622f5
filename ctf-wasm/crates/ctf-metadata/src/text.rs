//! How the bytes of a file become text: a byte order mark decides, and otherwise they are UTF-8.

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use std::borrow::Cow;

/// The text has a NUL beside each of its first letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this looks like UTF-16 without a byte order mark; save it as UTF-8")]
pub struct UnmarkedUtf16;

/// The encoding of a text file.
#[derive(Clone, Copy, Debug)]
pub struct FileEncoding {
    encoding: &'static Encoding,
    /// The length of the file's byte order mark, which may be zero.
    pub mark_bytes: usize,
}

impl FileEncoding {
    /// That of the file that starts with these bytes.
    pub fn of(start: &[u8]) -> Result<Self, UnmarkedUtf16> {
        if let [1..0x80, 0, 1..0x80, 0, ..] | [0, 1..0x80, 0, 1..0x80, ..] = start {
            return Err(UnmarkedUtf16);
        }
        let (encoding, mark_bytes) = Encoding::for_bom(start).unwrap_or((UTF_8, 0));
        Ok(Self { encoding, mark_bytes })
    }

    /// Otherwise it is UTF-16.
    pub fn is_utf8(self) -> bool {
        self.encoding == UTF_8
    }

    /// Decodes bytes that come after the mark. What is not valid becomes U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        // `Encoding::decode` would link the tables of all encodings: 125 kB more for each download.
        if self.is_utf8() {
            return String::from_utf8_lossy(bytes);
        }
        let unit = if self.encoding == UTF_16BE { u16::from_be_bytes } else { u16::from_le_bytes };
        let units: Vec<_> = bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
        String::from_utf16_lossy(&units).into()
    }
}

/// The text of a whole file, without its byte order mark.
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, UnmarkedUtf16> {
    FileEncoding::of(bytes).map(|encoding| encoding.decode(&bytes[encoding.mark_bytes..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_mark_makes_it_utf16() {
        let (text, marked) = ("trace 😀", "\u{feff}trace 😀");
        assert_eq!(decode_text(marked.as_bytes()), Ok(text.into()));
        assert_eq!(decode_text(b"caf\xe9"), Ok("caf\u{fffd}".into()));
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            let saved: Vec<_> = marked.encode_utf16().flat_map(unit).collect();
            assert_eq!(decode_text(&saved), Ok(text.into()));
            assert_eq!(decode_text(&saved[2..]), Err(UnmarkedUtf16));
        }
    }
}
