//! Integers, floating-point numbers, strings and enumerations.

use super::attributes::{self, Attributes, BOOLEAN, BYTE_ORDER, INTEGER, ValueKind};
use super::scopes::Resolver;
use super::syntax::{Enumerator, Literal, SharedBody, Statement, SyntaxValue};
use crate::diagnostic::Outcome;
use crate::lower::{Type, checked_alignment, checked_width};
use crate::{Encoding, Integer, Kind, Layout, Mappings, Meaning, Range};
use ctf_core::limits;
use nom::Offset;
use std::sync::Arc;

const BASE: ValueKind<u8> =
    ValueKind("2, 8, 10, 16 or the name of one of those bases", |literal| {
        match (attributes::word(literal), attributes::integer(literal)) {
            (Some("binary" | "bin" | "b"), _) | (_, Some(2)) => Some(2),
            (Some("octal" | "oct" | "o"), _) | (_, Some(8)) => Some(8),
            (Some("decimal" | "dec" | "d" | "i" | "u"), _) | (_, Some(10)) => Some(10),
            (Some("hexadecimal" | "hex" | "x" | "X" | "p"), _) | (_, Some(16)) => Some(16),
            _ => None,
        }
    });

/// Whether the value is text.
const ENCODING: ValueKind<bool> = ValueKind("`UTF8`, `ASCII` or `none`", |literal| {
    match &*attributes::word(literal)?.to_ascii_lowercase() {
        "utf8" | "ascii" => Some(true),
        "none" => Some(false),
        _ => None,
    }
});

const CLOCK_VALUE: ValueKind<String> = ValueKind("`clock.NAME.value`", |literal| match literal {
    Literal::Path(path) if matches!(path[..], ["clock", _, "value"]) => Some(path[1].to_owned()),
    _ => None,
});

impl<'a> Resolver<'a, '_> {
    pub fn integer(&mut self, at: &'a str, body: &SharedBody<'a>) -> Outcome<Type> {
        let (here, first, remarks) =
            (self.notes.at(at), self.notes.at(body.at), self.notes.count());
        if let Some(known) = self.integers.get(&first) {
            let mut class = known.clone();
            class.at = here;
            return Ok(class);
        }
        let outer = std::mem::replace(&mut self.notes.shift, body.at.offset(at));
        let class = self.integer_as_written(body.at, &body.statements);
        self.notes.shift = outer;
        let class = class?;
        // Only a repeated body is worth keeping, and each use of a clock is checked in its place.
        if here != first && class.clock.is_none() && self.notes.count() == remarks {
            self.integers.insert(first, class.clone());
        }
        Ok(class)
    }

    fn integer_as_written(&mut self, at: &'a str, body: &[Statement<'a>]) -> Outcome<Type> {
        let mut attributes = self.attributes(at, body);
        let bits = self.width(&mut attributes, "size");
        let map_at = self.notes.at(attributes.place("map"));
        let clock = attributes.optional("map", CLOCK_VALUE, &mut self.notes);
        self.clock_uses.extend(clock.clone().map(|name| (map_at, name)));
        let signed = attributes.vital("signed", BOOLEAN, &mut self.notes).unwrap_or(false);
        let base = attributes.optional("base", BASE, &mut self.notes).unwrap_or(10);
        let is_text = attributes.optional("encoding", ENCODING, &mut self.notes).unwrap_or(false);
        let (layout, alignment) = self.layout(attributes, bits)?;
        let alignment = alignment.unwrap_or(if layout.bits.is_multiple_of(8) { 8 } else { 1 });

        let meaning = if is_text { Meaning::Character } else { Meaning::Number };
        let kind = Kind::Integer(Integer { layout: Some(layout), signed, base, meaning });
        let mut class = Type::new(kind, alignment, self.notes.at(at), self.notes.report)?;
        class.clock = clock.map(Arc::from);
        Ok(class)
    }

    pub fn float(&mut self, at: &'a str, body: &[Statement<'a>]) -> Outcome<Type> {
        const LIMIT: u32 = limits::EXPONENT_BITS;
        let mut attributes = self.attributes(at, body);
        let exponent_at = attributes.place("exp_dig");
        let exponent_bits = self.width(&mut attributes, "exp_dig").and_then(|bits| match bits {
            ..=LIMIT => Ok(bits),
            _ => Err(self
                .notes
                .error(exponent_at, format!("the exponent is over the limit of {LIMIT} bits"))),
        });
        // `mant_dig` counts the implicit leading one, where the stream has the sign.
        let bits =
            self.width(&mut attributes, "mant_dig").and_then(|digits| Ok(digits + exponent_bits?));
        let (layout, alignment) = self.layout(attributes, bits)?;
        let kind = Kind::Float { layout, exponent_bits: exponent_bits? as u8 };
        Type::new(kind, alignment.unwrap_or(8), self.notes.at(at), self.notes.report)
    }

    pub fn string(&mut self, at: &'a str, body: &[Statement<'a>]) -> Outcome<Type> {
        let mut attributes = self.attributes(at, body);
        attributes.optional("encoding", ENCODING, &mut self.notes);
        attributes.finish(&mut self.notes)?;
        let kind = Kind::Text { encoding: Encoding::Utf8, length: None };
        Type::new(kind, 8, self.notes.at(at), self.notes.report)
    }

    fn width(&mut self, attributes: &mut Attributes<'_, 'a>, key: &str) -> Outcome<u32> {
        let at = self.notes.at(attributes.place(key));
        checked_width(attributes.required(key, INTEGER, &mut self.notes)?, at, self.notes.report)
    }

    /// Takes the last attributes of a number, and gives its layout and any alignment.
    fn layout(
        &mut self,
        mut attributes: Attributes<'_, 'a>,
        bits: Outcome<u32>,
    ) -> Outcome<(Layout, Option<u64>)> {
        let at = self.notes.at(attributes.place("align"));
        let alignment = attributes.vital("align", INTEGER, &mut self.notes);
        let alignment = alignment.map(|bits| checked_alignment(bits, at, self.notes.report));
        let order = attributes.vital("byte_order", BYTE_ORDER, &mut self.notes).flatten();
        attributes.finish(&mut self.notes)?;
        let layout = Layout { bits: bits?, order, reversed: false, unit: None };
        Ok((layout, alignment.transpose()?))
    }

    pub fn enumeration(
        &mut self,
        at: &'a str,
        container: &Type,
        body: &[Enumerator<'a>],
    ) -> Outcome<Type> {
        let mut class = self.copy(at, container)?;
        let Kind::Integer(integer @ Integer { meaning: Meaning::Number | Meaning::Character, .. }) =
            &mut class.kind
        else {
            return Err(self.notes.error(at, "the container of an enumeration must be an integer"));
        };
        if body.is_empty() {
            self.notes.violation(at, "an enumeration needs at least one label");
        }
        let (domain, mut next) = (domain(integer), 0);
        let mut entries = Vec::new();
        for Enumerator { at, label, values } in body {
            let range = match values {
                Some((low, high)) => {
                    self.number(low)?..=self.number(high.as_ref().unwrap_or(low))?
                }
                None => next..=next,
            };
            if range.is_empty() {
                self.notes.violation(at, "this range ends before it starts");
            } else if !domain.contains(range.start()) || !domain.contains(range.end()) {
                let (lowest, highest) = (domain.start(), domain.end());
                self.notes.violation(
                    at,
                    format!("the enumeration's integer only holds {lowest} to {highest}"),
                );
            }
            next = range.end().saturating_add(1);
            entries.push((&**label, vec![range]));
        }
        integer.meaning = Meaning::Enumeration(Arc::new(Mappings::new(entries)));
        Ok(class)
    }

    /// An integer of the width of a C bit-field, whose unit is `unit`.
    pub fn bit_field(&mut self, unit: &Type, width: &SyntaxValue<'a>) -> Outcome<Type> {
        let bits = checked_width(self.number(width)?, self.notes.at(width.at), self.notes.report)?;
        let mut class = self.copy(width.at, unit)?;
        match &mut class.kind {
            Kind::Integer(Integer { layout: Some(layout), .. }) if bits <= layout.bits => {
                *layout = Layout { bits, unit: Some(layout.bits), ..*layout };
                class.alignment = 1;
                Ok(class)
            }
            _ => Err(self
                .notes
                .error(width.at, "a bit-field needs an integer type that is at least as wide")),
        }
    }

    pub fn number(&mut self, value: &SyntaxValue<'a>) -> Outcome<i128> {
        attributes::integer(&value.literal)
            .ok_or_else(|| self.notes.error(value.at, "expected an integer"))
    }
}

/// The values that an integer can hold, as far as a label can name them.
fn domain(integer: &Integer) -> Range {
    let bits = integer.layout.map_or(128, |layout| layout.bits) - u32::from(integer.signed);
    let highest = i128::MAX >> 127_u32.saturating_sub(bits);
    if integer.signed { !highest..=highest } else { 0..=highest }
}
