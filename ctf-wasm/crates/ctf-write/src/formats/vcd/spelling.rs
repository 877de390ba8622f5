//! How names, types and values are spelt in a value change dump.

use crate::formats::values::{ScalarValue, hexadecimal, is_in_array};
use ctf_core::FieldId;
use ctf_encode::{RawCell, RawValues};
use ctf_metadata::{Kind, Metadata};

/// What a signal shows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum SignalSource {
    /// The name of a stream's last event.
    Name,
    /// That an event of a class happens.
    Event(usize),
    /// One occurrence of a field.
    Value(FieldId, usize),
    Labels(FieldId, usize),
}

pub(super) fn open_scope(name: &str, out: &mut Vec<u8>) {
    out.extend(format!("$scope module {name} $end\n").bytes());
}

pub(super) fn identifier(text: &str) -> String {
    let name = text.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if name.starts_with(|first: char| !first.is_ascii_digit()) { name } else { format!("_{name}") }
}

/// Letters alone, so that none looks like a keyword or a time.
pub(super) fn code(number: usize) -> String {
    let digits = std::iter::successors(Some(number), |rest| (*rest >= 26).then_some(rest / 26));
    digits.map(|rest| char::from(b'a' + (rest % 26) as u8)).collect()
}

fn width(kind: &Kind) -> u32 {
    if kind.integer().is_some_and(|integer| integer.is_boolean()) {
        1
    } else {
        kind.layout().map_or(64, |layout| layout.bits)
    }
}

/// A signal's type with its width, and its name.
pub(super) fn describe(metadata: &Metadata, source: SignalSource) -> (String, String) {
    let (field, element) = match source {
        SignalSource::Name => return ("string 1".into(), "event".into()),
        SignalSource::Event(_) => return ("event 1".into(), "occurs".into()),
        SignalSource::Value(field, element) | SignalSource::Labels(field, element) => {
            (field, element)
        }
    };
    let path = metadata.path(field);
    let name = path.split_once('.').map_or(&*path, |(_, name)| name);
    let name =
        if is_in_array(metadata, field) { format!("{name}_{element}") } else { name.to_owned() };
    match (source, &metadata[field].kind) {
        (SignalSource::Labels(..), _) => ("string 1".into(), name + "_label"),
        (_, kind @ Kind::Integer(integer)) => {
            (format!("{} {}", if integer.signed { "integer" } else { "wire" }, width(kind)), name)
        }
        (_, Kind::Float { .. }) => ("real 64".into(), name),
        _ => ("string 1".into(), name),
    }
}

pub(super) fn write_value(metadata: &Metadata, raw: &RawValues, cell: RawCell, out: &mut Vec<u8>) {
    match (ScalarValue::of(metadata, raw, cell), width(&metadata[cell.field].kind)) {
        (Some(ScalarValue::Boolean(value)), _) => out.push(b'0' + u8::from(value)),
        (Some(ScalarValue::Float(value)), _) => out.extend(format!("r{value:?} ").bytes()),
        (Some(ScalarValue::Text(text)), _) => write_text(&text, out),
        (Some(ScalarValue::Blob(bytes)), _) => write_text(&hexadecimal(&bytes), out),
        (_, 1) => out.push(b'0' + (cell.value.word() & 1) as u8),
        (_, bits) => {
            let start = out.len() + 1;
            out.push(b'b');
            for low in (0..bits).step_by(64).rev() {
                let (word, count) = (raw.bits_from(cell.value, low), (bits - low).min(64));
                let count =
                    if out.len() == start { count.min(64 - word.leading_zeros()) } else { count };
                out.extend((0..count).rev().map(|bit| b'0' + (word >> bit & 1) as u8));
            }
            out.extend_from_slice(if out.len() == start { b"0 " } else { b" " });
        }
    }
}

/// A string value, which is GTKWave's extension, with octal escapes for what would end the word.
/// Surfer reads a value that has any escape as Latin-1, so text that is not ASCII gets look-alikes.
pub(super) fn write_text(text: &str, out: &mut Vec<u8>) {
    let look_alike = |letter: char| match letter {
        ' ' => '\u{a0}',
        '\\' => '\u{29f5}',
        ..' ' => char::from_u32(0x2400 + u32::from(letter)).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ if letter.is_control() => char::REPLACEMENT_CHARACTER,
        _ => letter,
    };
    out.push(b's');
    if !text.is_ascii() {
        out.extend(text.chars().map(look_alike).collect::<String>().bytes());
        return out.push(b' ');
    }
    for byte in text.bytes() {
        match byte {
            b'!'..=b'~' if !b"\\$".contains(&byte) => out.push(byte),
            _ => out.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        }
    }
    out.push(b' ');
}
