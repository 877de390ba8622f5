//! Field values as Babeltrace 2 prints them.

use super::style::{Colours, ShownNames};
use crate::digits;
use crate::fields::{Style, write_plain};
use crate::number::{IntegerValue, hex_byte};
use crate::template::Punctuation;
use ctf_metadata::{Field, Integer, Kind, Mapping, Meaning, Printable, Scope};
use std::io::Write;

pub(super) struct Pretty {
    pub names: ShownNames,
    pub colours: Colours,
}

impl Punctuation for Pretty {
    const STRUCTURE: [&str; 3] = ["{ ", ", ", " }"];
    const ARRAY: [&str; 2] = ["[", " ]"];
    const OPTION: [&str; 2] = ["{ ", " }"];
    const EMPTY_STRUCTURE: &str = "{ }";
    const ABSENT: &str = "<none>";
    const HAS_BASES: bool = true;

    /// Babeltrace counts every field that is mapped to a clock as the decoder's own.
    fn hides(field: &Field) -> bool {
        field.bookkeeping || field.clock.is_some()
    }

    fn scope(&self, scope: Scope, is_first: bool, out: &mut Vec<u8>) {
        out.extend(if is_first { "" } else { ", " }.bytes());
        let name = match scope {
            _ if !self.names.scope => return,
            Scope::PacketContext => "stream.packet.context",
            Scope::CommonContext => "stream.event.context",
            Scope::SpecificContext => "event.context",
            _ => "event.fields",
        };
        out.extend(self.colours.label(name).bytes());
    }

    fn member_name(&self, member: &Field, out: &mut Vec<u8>) {
        if self.shows_indexes(member) {
            let Colours { field_name, reset, .. } = self.colours;
            write!(out, "{field_name}{}{reset} = ", Printable(&member.name))
                .expect("a vector takes all");
        }
    }

    fn shows_indexes(&self, field: &Field) -> bool {
        if field.scope == Scope::Payload { self.names.payload } else { self.names.context }
    }

    fn marks(&self, field: &Field) -> [&'static str; 2] {
        let is_plain =
            matches!(field.kind, Kind::Integer(_) | Kind::Float { .. } | Kind::Text { .. });
        if is_plain && !field.kind.has_labels() {
            [self.colours.bold, self.colours.reset]
        } else {
            ["", ""]
        }
    }
}

impl Style for Pretty {
    const HAS_NAMES: bool = true;

    #[inline(always)]
    fn integer(
        &self,
        class: &Integer,
        number: IntegerValue<'_>,
        labels: Option<(&[Mapping], &[u32])>,
        out: &mut Vec<u8>,
    ) {
        match labels {
            None if class.base == 10 => number.write_decimal(out),
            None => in_base(class, number, out),
            Some((mappings, found)) => {
                labelled(class, number, (mappings, found), &self.colours, out)
            }
        }
    }

    fn float(value: f64, out: &mut Vec<u8>) {
        super::float::write(value, out);
    }

    fn string(text: &[u8], out: &mut Vec<u8>) {
        if text.contains(&0) || !write_plain(text, out) {
            out.push(b'"');
            escape(text, out);
            out.push(b'"');
        }
    }

    fn blob(bytes: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(b"{ ");
        out.extend(bytes.iter().flat_map(|&byte| hex_byte(byte).into_iter().chain(*b" ")));
        out.push(b'}');
    }

    #[inline(always)]
    fn element(index: u64, shows_index: bool, out: &mut Vec<u8>) {
        digits::append(b",", (index > 0).into(), out);
        if !shows_index {
            return out.push(b' ');
        }
        out.extend_from_slice(b" [");
        digits::unsigned(index, out);
        out.extend_from_slice(b"] = ");
    }
}

fn in_base(class: &Integer, number: IntegerValue<'_>, out: &mut Vec<u8>) {
    let bits = match (class.layout, number) {
        (Some(layout), _) => layout.bits,
        (None, IntegerValue::Wide(wide)) => wide.bits(),
        (None, _) => 64,
    };
    let (prefix, digit_bits, fewest) = match class.base {
        2 => ("0b", 1, bits as usize),
        8 => ("0", 3, 1),
        16 => ("0x", 4, 1),
        _ => return number.write_decimal(out),
    };
    out.extend_from_slice(prefix.as_bytes());
    number.write_digits(bits, digit_bits, fewest, out);
}

fn labelled(
    class: &Integer,
    number: IntegerValue<'_>,
    (mappings, found): (&[Mapping], &[u32]),
    colours: &Colours,
    out: &mut Vec<u8>,
) {
    let label = |&index: &u32| mappings[index as usize].label.as_bytes();
    let paint = |colour: &str, out: &mut Vec<u8>, write: &dyn Fn(&mut Vec<u8>)| {
        if colour.is_empty() {
            return write(out);
        }
        out.extend_from_slice(colour.as_bytes());
        write(out);
        out.extend_from_slice(colours.reset.as_bytes());
    };
    let quoted =
        |text: &[u8], out: &mut Vec<u8>| paint(colours.bold, out, &|out| Pretty::string(text, out));
    let digits = |out: &mut Vec<u8>| paint(colours.bold, out, &|out| in_base(class, number, out));
    let list = |out: &mut Vec<u8>| {
        let mut labels: Vec<_> = found.iter().map(label).collect();
        labels.sort_unstable();
        for (index, label) in labels.into_iter().enumerate() {
            out.extend_from_slice(if index == 0 { b"{ " } else { b", " });
            quoted(label, out);
        }
        out.extend_from_slice(b" }");
    };
    if let Meaning::BitMap(_) = class.meaning {
        digits(out);
        if !found.is_empty() {
            out.push(b' ');
            list(out);
        }
        return;
    }
    out.extend_from_slice(b"( ");
    match found {
        [] => paint(colours.unknown, out, &|out| out.extend_from_slice(b"<unknown>")),
        [only] => quoted(label(only), out),
        _ => list(out),
    }
    out.extend_from_slice(b" : container = ");
    digits(out);
    out.extend_from_slice(b" )");
}

/// As C escapes. Unlike Babeltrace it also escapes the C1 controls, which terminals obey.
fn escape(text: &[u8], out: &mut Vec<u8>) {
    const NAMED: [&[u8; 12]; 2] = [b"\\'\"?\x07\x08\x1b\x0c\n\r\t\x0b", b"\\'\"?abefnrtv"];
    let hex = |byte: u8, out: &mut Vec<u8>| out.extend(b"\\x".iter().chain(&hex_byte(byte)));
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            let mut buffer = [0; 4];
            let bytes = character.encode_utf8(&mut buffer).as_bytes();
            match NAMED[0].iter().position(|&special| special == bytes[0]) {
                Some(index) => out.extend([b'\\', NAMED[1][index]]),
                None if character.is_control() => bytes.iter().for_each(|&byte| hex(byte, out)),
                None => out.extend_from_slice(bytes),
            }
        }
        out.extend_from_slice(chunk.invalid());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(write: impl FnOnce(&mut Vec<u8>)) -> String {
        let mut out = Vec::new();
        write(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn strings_cannot_control_a_terminal() {
        let text = written(|out| Pretty::string(b"\x1b[2J\xc2\x9b\x01\"\xc3\xa9\n", out));
        assert_eq!(text, r#""\e[2J\xc2\x9b\x01\"é\n""#);
    }
}
