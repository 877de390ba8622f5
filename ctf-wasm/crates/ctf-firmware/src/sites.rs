//! The event classes of a firmware's spans, values and log lines. `ctf/sites.h` has the other side.

use crate::FirmwareError;
use crate::literal::{parse_c, to_tsdl};
use crate::log::LOG_PREFIX;
use ctf_core::limits;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

const TEXT_BYTES: usize = 128;
/// The type of an argument, by its code from 1.
const TYPES: [&str; 7] = ["i32", "u32", "i64", "u64", "f64", "string", "address"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Begin = 1,
    End,
    Value,
    Log,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Site {
    kind: Kind,
    text: Vec<u8>,
    /// Three bits for each argument, the first lowest.
    types: u32,
}

impl Site {
    fn id(&self) -> u32 {
        let padded = self.text.iter().copied().chain(std::iter::repeat(0)).take(TEXT_BYTES);
        let hash = padded
            .fold(0_u32, |hash, byte| hash.wrapping_mul(0x0100_0193).wrapping_add(byte.into()));
        let shape = (self.types << 3 | self.kind as u32).wrapping_mul(0x9e37_79b1);
        hash.wrapping_add(shape) >> 2 | 0x4000_0000
    }

    /// A value or a span whose name the recorder `has_class` of gets another.
    fn name(&self, has_class: &impl Fn(&str) -> bool) -> String {
        let text = String::from_utf8_lossy(&self.text);
        match self.kind {
            Kind::Begin => format!("{text}_begin"),
            Kind::End => format!("{text}_end"),
            Kind::Value if has_class(&text) || text.starts_with(LOG_PREFIX) => format!("_{text}"),
            Kind::Value => text.into(),
            Kind::Log => format!("{LOG_PREFIX}{}", text.trim_end_matches(['\r', '\n'])),
        }
    }

    fn fields(&self) -> String {
        let codes = (0..8).map(|index| (self.types >> (3 * index)) as usize & 7);
        let field = |(index, code): (usize, usize)| match self.kind {
            Kind::Value => format!("{} value; ", TYPES[code - 1]),
            _ => format!("{} arg{index}; ", TYPES[code - 1]),
        };
        codes.take_while(|&code| code != 0).enumerate().map(field).collect()
    }
}

/// The declarations for the section `.ctf_sites`, as TSDL.
pub(crate) fn declare(
    section: &[u8],
    has_class: impl Fn(&str) -> bool,
) -> Result<String, FirmwareError> {
    let mut by_id = BTreeMap::<u32, Site>::new();
    for site in parse(section)? {
        if let Some(other) = by_id.insert(site.id(), site.clone()) {
            let [first, second] =
                [other, site].map(|its| String::from_utf8_lossy(&its.text).into());
            return Err(FirmwareError::SameId(first, second));
        }
    }
    let mut text = String::new();
    for (id, site) in by_id {
        let (name, fields) = (to_tsdl(&site.name(&has_class)), site.fields());
        _ = writeln!(
            text,
            "event {{ name = {name}; id = {id}; fields := struct {{ {fields}}}; }};"
        );
    }
    Ok(text)
}

/// A text gets the types of every site of its line and size, since those do not name their file.
fn parse(section: &[u8]) -> Result<BTreeSet<Site>, FirmwareError> {
    let (mut texts, mut types) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<u32>>::new());
    let number = |word: &[u8]| str::from_utf8(word).ok()?.trim().parse::<u32>().ok();
    let mut offset = 0;
    for entry in section.split(|&byte| byte == 0) {
        let mut add = || {
            let (kind, rest) = entry.split_first()?;
            let rest = rest.trim_ascii_start();
            let (line, rest) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
            let kind = match kind {
                b'0' => {
                    let mut words = rest.trim_ascii().split(|&byte| byte == b' ').map(number);
                    let place = (number(line)?, words.next()?? as usize);
                    return Some(_ = types.entry(place).or_default().insert(words.next()??));
                }
                b'1' => Kind::Begin,
                b'2' => Kind::End,
                b'3' => Kind::Value,
                b'4' => Kind::Log,
                _ => return None,
            };
            let text = Some(parse_c(rest)).filter(|text| text.len() <= TEXT_BYTES)?;
            Some(_ = texts.insert((kind, number(line)?, text)))
        };
        if !entry.is_empty() {
            add().ok_or(FirmwareError::BadSite(offset))?;
        }
        offset += entry.len() + 1;
    }
    let (mut sites, mut tried) = (BTreeSet::new(), 0);
    for (kind, line, text) in texts {
        let given = types.get(&(line, text.len() + 1)).into_iter().flatten().copied();
        let has_arguments = kind >= Kind::Value;
        for types in given.filter(|_| has_arguments).chain((!has_arguments).then_some(0)) {
            tried += 1;
            if tried > limits::FIRMWARE_SITES {
                return Err(FirmwareError::TooManySites);
            }
            if types < if kind == Kind::Value { 8 } else { 1 << 24 } {
                sites.insert(Site { kind, text: text.clone(), types });
            }
        }
    }
    Ok(sites)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn declared(entries: &[&str]) -> Result<String, FirmwareError> {
        declare(entries.join("\0").as_bytes(), |name| name == "fault")
    }

    #[test]
    fn a_site_that_was_inlined_twice_is_one_class() {
        let text =
            declared(&[r#"4 7 "at %" "d\n""#, "0 7 7 49", r#"4 7 "at %" "d\n""#, "0 7 7 49"]);
        let text = text.unwrap();
        assert_eq!(text.lines().count(), 1);
        assert!(text.contains(r#""log: at %d""#) && text.contains("i32 arg0; string arg1; }"));
    }

    #[test]
    fn a_value_does_not_pass_for_one_of_the_recorders_classes() {
        let text = declared(&[r#"3 1 "fault""#, "0 1 6 5"]).unwrap();
        assert!(text.contains(r#""_fault""#) && text.contains("f64 value;"));
    }

    #[test]
    fn a_damaged_entry_is_placed() {
        let error = declared(&[r#"1 1 "a""#, "0 x"]).unwrap_err();
        assert!(matches!(error, FirmwareError::BadSite(8)), "{error}");
    }

    #[test]
    fn texts_times_types_are_bounded() {
        let texts = (0..1000).map(|index| format!("4 1 \"{index:03}\""));
        let entries: Vec<_> =
            texts.chain((0..1000).map(|types| format!("0 1 4 {types}"))).collect();
        let entries: Vec<_> = entries.iter().map(String::as_str).collect();
        assert!(matches!(declared(&entries), Err(FirmwareError::TooManySites)));
    }
}
