//! Recognising a stream that was saved as a hex dump, and naming the tool that turns it back. The
//! wrong tool gives other bytes, with no error.

/// How much of a line is looked at, since a hex dump may go on with the bytes as text.
const COLUMNS: usize = 40;
const FEWEST_DIGITS: usize = 12;
/// The digits of a record's length, an address and a checksum.
const FEWEST_RECORD_DIGITS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dump {
    IntelHex,
    SRecords,
    /// As `xxd` writes it, from offset zero.
    Xxd,
    /// Nothing but the digits of each byte.
    Digits,
    /// With addresses, or in words whose byte order is unknown.
    Other,
}

impl Dump {
    /// The kind that `text` is the start of, if any.
    pub fn of(text: &str) -> Option<Self> {
        let mut lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
        // Records may follow a comment, or the command that printed them.
        lines.clone().find_map(Self::of_record).or_else(|| Self::of_first_line(lines.next()?))
    }

    fn of_record(line: &str) -> Option<Self> {
        let (dump, digits) = match line.as_bytes() {
            [b':', digits @ ..] => (Self::IntelHex, digits),
            [b'S' | b's', b'0'..=b'9', digits @ ..] => (Self::SRecords, digits),
            _ => return None,
        };
        (digits.len() >= FEWEST_RECORD_DIGITS && digits.iter().all(u8::is_ascii_hexdigit))
            .then_some(dump)
    }

    fn of_first_line(line: &str) -> Option<Self> {
        let start = || line.bytes().take(COLUMNS);
        let is_dump = start().all(|byte| byte.is_ascii_hexdigit() || b" \t:,x".contains(&byte))
            && start().filter(u8::is_ascii_hexdigit).count() >= FEWEST_DIGITS;
        let is_hex = |word: &str| word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let words: Vec<_> = line.split_whitespace().collect();
        is_dump.then(|| match words[..] {
            ["00000000:", first, ..] if matches!(first.len(), 2 | 4) => Self::Xxd,
            [only] if is_hex(only) => Self::Digits,
            _ if words.iter().all(|word| word.len() == 2 && is_hex(word)) => Self::Digits,
            _ => Self::Other,
        })
    }

    pub fn advice(self) -> String {
        let (name, command) = match self {
            Self::IntelHex => ("Intel HEX", "objcopy -I ihex -O binary"),
            Self::SRecords => ("a file of Motorola S-records", "objcopy -I srec -O binary"),
            Self::Xxd => ("a hex dump", "xxd -r"),
            Self::Digits => ("a hex dump", "xxd -r -p"),
            Self::Other => {
                return "this is a hex dump, not the bytes of a stream; save them as binary, \
                        as `dump binary memory` does in GDB"
                    .into();
            }
        };
        format!("this is {name}, not the bytes of a stream; `{command} FILE OUT` turns it back")
    }
}

#[cfg(test)]
mod tests {
    use super::Dump;

    #[test]
    fn each_kind_is_told_from_the_others() {
        for (text, dump) in [
            (":020000042000DA\r\n:10000000C11F", Some(Dump::IntelHex)),
            (":10010000214601360121470136007efe09d2190140", Some(Dump::IntelHex)),
            ("> dump trace\r:0400000001020304F2\r", Some(Dump::IntelHex)),
            ("S00600004844521B\nS1130000", Some(Dump::SRecords)),
            ("\nS30920000000C11FFCC139", Some(Dump::SRecords)),
            ("00000000: c11f fcc1 2a64 22d0 6cee 11e0 8c08 cb07  ....*d", Some(Dump::Xxd)),
            ("c11ffcc12a6422d06cee11e0", Some(Dump::Digits)),
            ("C1 1F FC C1 2A 64 22 D0", Some(Dump::Digits)),
            ("20000000: c11f fcc1 2a64 22d0", Some(Dump::Other)),
            ("00000000: c1fc1fc1 d022642a", Some(Dump::Other)),
            ("00000000  c1 1f fc c1 2a 64 22 d0", Some(Dump::Other)),
            ("0x20000000:\t0xc1fc1fc1\t0xd022642a", Some(Dump::Other)),
            (":wq\nS3 bucket", None),
        ] {
            assert_eq!(Dump::of(text), dump, "{text}");
        }
    }
}
