//! What skipped bytes look like, which often shows why they are there.

use crate::source::{ByteSource, Need};

/// The look of a stretch of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// All 0x00, like memory that was never written.
    Zeros,
    /// All 0xFF, like erased flash.
    Erased,
    /// UTF-8 text, like a console's.
    Text,
    /// Anything else.
    Binary,
}

/// Printable ASCII, and the control characters that consoles use.
pub fn is_text(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\t' | b'\n' | b'\r' | 0x1b)
}

/// How many of the first bytes are all 0x00, or all 0xFF.
pub fn fill_length(bytes: &[u8]) -> usize {
    match bytes.first() {
        Some(&fill @ (0 | 0xff)) => bytes.iter().take_while(|&&byte| byte == fill).count(),
        _ => 0,
    }
}

/// Looks at a stretch of bytes piece by piece.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Survey {
    pub start: u64,
    /// Bytes before this are no longer needed.
    pub next: u64,
    zeros: bool,
    erased: bool,
    text: bool,
    /// The bytes left of a UTF-8 sequence.
    continuing: u32,
}

impl Survey {
    pub fn new(start: u64) -> Self {
        Self { start, next: start, zeros: true, erased: true, text: true, continuing: 0 }
    }

    pub fn extend_to(&mut self, end: u64, source: &impl ByteSource) -> Result<Content, Need> {
        while self.next < end && self.content() != Content::Binary {
            let bytes = source.get(self.next, 1)?;
            let bytes = &bytes[..(end - self.next).min(bytes.len() as u64) as usize];
            if bytes.is_empty() {
                break;
            }
            self.zeros = self.zeros && bytes.iter().all(|&byte| byte == 0);
            self.erased = self.erased && bytes.iter().all(|&byte| byte == 0xff);
            self.text = self.text && bytes.iter().all(|&byte| self.continues_text(byte));
            self.next += bytes.len() as u64;
        }
        self.next = self.next.max(end);
        Ok(self.content())
    }

    fn continues_text(&mut self, byte: u8) -> bool {
        match (self.continuing, byte) {
            (0, 0xc2..=0xf4) => self.continuing = byte.leading_ones() - 1,
            (0, _) => return is_text(byte),
            (_, 0x80..=0xbf) => self.continuing -= 1,
            _ => return false,
        }
        true
    }

    pub fn content(&self) -> Content {
        match *self {
            _ if self.next == self.start => Content::Text,
            Self { zeros: true, .. } => Content::Zeros,
            Self { erased: true, .. } => Content::Erased,
            Self { text: true, .. } => Content::Text,
            _ => Content::Binary,
        }
    }
}
