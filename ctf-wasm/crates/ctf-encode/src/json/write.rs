//! From raw values to JSON.

use super::{EVENT_KEYS, EXPONENT, HEAD_KEYS, MANTISSA, PADDED};
use crate::{RawCell, RawCursor, RawValues, StoredValue, event_roots, head_roots};
use ctf_core::{ByteOrder, FieldId};
use ctf_metadata::{Encoding, Integer, Kind, Length, Metadata};
use num_bigint::BigInt;

/// An event, as an object on one line.
pub fn write_event(metadata: &Metadata, class: usize, values: &RawValues, out: &mut Vec<u8>) {
    let mut writer = ValueWriter { metadata, cells: values.read(), out };
    let scopes = EVENT_KEYS.into_iter().zip(event_roots(metadata, class));
    writer.object(scopes.filter_map(|(key, root)| Some((key, root?))));
}

/// A packet's header and context, as members that each have a line after `indent`, and a comma.
pub fn write_head(
    metadata: &Metadata,
    stream: usize,
    values: &RawValues,
    indent: &str,
    out: &mut Vec<u8>,
) {
    let mut writer = ValueWriter { metadata, cells: values.read(), out };
    for (key, root) in HEAD_KEYS.into_iter().zip(head_roots(metadata, stream)) {
        if let Some(root) = root {
            writer.text(indent);
            writer.key(key);
            writer.field(root);
            writer.text(",\n");
        }
    }
}

/// A string in which every control character is escaped, since terminals obey the C1 ones too.
pub fn write_string(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\')) {
        out.extend_from_slice(text.as_bytes());
    } else {
        for character in text.chars() {
            match character {
                '"' | '\\' | '\n' | '\r' | '\t' => {
                    out.extend(character.escape_default().map(|ascii| ascii as u8))
                }
                _ if character.is_control() => {
                    out.extend(format!("\\u{:04x}", character as u8).bytes())
                }
                _ => out.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
    }
    out.push(b'"');
}

struct ValueWriter<'a> {
    metadata: &'a Metadata,
    cells: RawCursor<'a>,
    out: &'a mut Vec<u8>,
}

impl<'a> ValueWriter<'a> {
    fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn key(&mut self, key: &str) {
        write_string(key, self.out);
        self.text(": ");
    }

    fn object<'k>(&mut self, members: impl Iterator<Item = (&'k str, FieldId)>) {
        self.text("{");
        for (index, (key, member)) in members.enumerate() {
            self.text(if index > 0 { ", " } else { "" });
            self.key(key);
            self.field(member);
        }
        self.text("}");
    }

    fn list(&mut self, length: u64, mut element: impl FnMut(&mut Self, usize)) {
        self.text("[");
        for index in 0..length as usize {
            self.text(if index > 0 { ", " } else { "" });
            element(self, index);
        }
        self.text("]");
    }

    fn field(&mut self, id: FieldId) {
        let (metadata, raw) = (self.metadata, self.cells.raw);
        let kind = match &metadata[id].kind {
            Kind::Null => return self.text("null"),
            Kind::Structure(members) | Kind::Union(members) => {
                return self.object(members.iter().map(|&id| (&*metadata[id].spelling, id)));
            }
            kind => kind,
        };
        let cell = self.cells.take();
        match (kind, cell.value) {
            (Kind::Integer(integer), _) => self.integer(integer, cell),
            (&Kind::Float { layout, exponent_bits }, stored) => {
                self.float(stored, layout.bits - 1 - u32::from(exponent_bits));
            }
            (Kind::Text { encoding, length }, value) => {
                let (bytes, is_padded) =
                    (raw.bytes(value), matches!(length, Some(Length::Fixed(_))));
                match exact_text(*encoding, bytes) {
                    Some(text) if is_padded => write_string(text.trim_end_matches('\0'), self.out),
                    Some(text) => write_string(&text, self.out),
                    None => self.list(bytes.len() as u64, |its, index| {
                        its.number(StoredValue::Unsigned(bytes[index].into()))
                    }),
                }
            }
            (Kind::Blob(_), value) => {
                let digits = raw.bytes(value).iter().flat_map(|byte| [byte >> 4, byte & 15]);
                self.text("\"");
                self.out.extend(digits.map(|digit| b"0123456789abcdef"[usize::from(digit)]));
                self.text("\"");
            }
            (Kind::Array { element, .. }, count) => {
                self.list(count.word(), |its, _| its.field(*element))
            }
            (Kind::Optional { present, .. }, StoredValue::Choice(_)) => self.field(present.field),
            (Kind::Variant { options, .. }, StoredValue::Choice(index)) => {
                self.field(options[index as usize].field)
            }
            _ => self.text("null"),
        }
    }

    fn number(&mut self, value: StoredValue) {
        match value {
            StoredValue::Signed(value) => self.text(itoa::Buffer::new().format(value)),
            StoredValue::Wide(_) => self.text(&self.cells.raw.integer(value).to_string()),
            other => self.text(itoa::Buffer::new().format(other.word())),
        }
    }

    fn pair(&mut self, keys: [&str; 2], mut value: impl FnMut(&mut Self, usize)) {
        for (index, before) in ["{", ", "].into_iter().enumerate() {
            self.text(before);
            self.key(keys[index]);
            value(self, index);
        }
        self.text("}");
    }

    fn integer(&mut self, integer: &Integer, RawCell { value, width, .. }: RawCell) {
        match value {
            _ if integer.layout.is_none()
                && width > self.cells.raw.shortest_width(value, integer.signed) =>
            {
                self.pair(PADDED, |its, index| {
                    its.number([value, StoredValue::Unsigned(width.into())][index])
                });
            }
            StoredValue::Unsigned(bit @ ..=1) if integer.is_boolean() => {
                self.text(["false", "true"][bit as usize])
            }
            _ => self.number(value),
        }
    }

    fn float(&mut self, stored: StoredValue, fraction_bits: u32) {
        match stored {
            StoredValue::Unsigned(stored) if fraction_bits < 64 => {
                let parts = [stored & ((1 << fraction_bits) - 1), stored >> fraction_bits];
                self.pair([MANTISSA, EXPONENT], |its, index| {
                    its.number(StoredValue::Unsigned(parts[index]))
                });
            }
            _ => {
                let stored = self.cells.raw.integer(stored);
                let parts =
                    [&stored & ((BigInt::from(1) << fraction_bits) - 1), &stored >> fraction_bits];
                self.pair([MANTISSA, EXPONENT], |its, index| {
                    its.text(&BigInt::to_string(&parts[index]))
                });
            }
        }
    }
}

/// All of `bytes` as text, if they are valid.
fn exact_text(encoding: Encoding, bytes: &[u8]) -> Option<std::borrow::Cow<'_, str>> {
    let (unit, order) = match encoding {
        Encoding::Utf8 => return str::from_utf8(bytes).ok().map(Into::into),
        Encoding::Utf16(order) => (2, order),
        Encoding::Utf32(order) => (4, order),
    };
    bytes.len().is_multiple_of(unit).then_some(())?;
    let join = |code: u32, byte: &u8| code << 8 | u32::from(*byte);
    let codes = bytes.chunks(unit).map(|bytes| match order {
        ByteOrder::Big => bytes.iter().fold(0, join),
        ByteOrder::Little => bytes.iter().rfold(0, join),
    });
    let text: Option<String> = match unit {
        2 => char::decode_utf16(codes.map(|code| code as u16)).map(Result::ok).collect(),
        _ => codes.map(char::from_u32).collect(),
    };
    text.map(Into::into)
}
