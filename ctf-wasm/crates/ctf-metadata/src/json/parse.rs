//! From text to nodes. `serde_json` tells no positions, so it is fed by a reader that counts.

use super::{JsonNode, JsonValue};
use crate::diagnostic::{Report, Reported};
use ctf_core::limits;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::{fmt, io};

/// A type inside a structure is three levels of JSON down.
const DEEPEST: usize = 3 * limits::NESTING + 10;

pub(crate) struct Parser<'t> {
    text: &'t str,
    /// The next byte for `serde_json`, and the end of what it may have.
    next: Cell<usize>,
    end: Cell<usize>,
    values: Cell<usize>,
    stray_commas: RefCell<Vec<usize>>,
}

/// A fault of syntax. If it is in an array, these items came before it.
pub(crate) struct Syntax<'t> {
    pub items: Vec<JsonNode<'t>>,
    pub reported: Reported,
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str) -> Self {
        let (next, end, values, stray_commas) = Default::default();
        Self { text, next, end, values, stray_commas }
    }

    /// Takes the first value of `range`, unless only white space is left or the limit is passed.
    pub fn value(
        &self,
        range: &mut Range<usize>,
        report: &mut Report,
    ) -> Option<Result<JsonNode<'t>, Syntax<'t>>> {
        if self.is_over_limit() {
            return None;
        }
        self.next.set(range.start);
        self.end.set(range.end);
        range.start = Some(self.after_space(range.start)).filter(|&start| start < range.end)?;
        let mut json = serde_json::Deserializer::from_reader(Feed { parser: self, quoted: None });
        json.disable_recursion_limit();
        let mut items = Vec::new();
        let seed = Seed { parser: self, depth: 0, is_peeked: false, items: &mut items };
        let parsed = seed.deserialize(&mut json);
        for comma in self.stray_commas.take() {
            report.violation(Some(comma), "JSON allows no comma after the last item");
        }
        range.start = parsed.as_ref().map_or(range.end, |node| node.offset + node.text.len());
        Some(parsed.map_err(|error| {
            let message = error.to_string();
            let cause = match message.rsplit_once(" at line ") {
                _ if error.is_eof() => "it is cut short",
                Some((cause, _)) => cause,
                None => &message,
            };
            let at = (0..self.next.get()).rfind(|&at| self.text.is_char_boundary(at));
            let message = format!("the JSON cannot be read: {cause}");
            let reported = match self.is_over_limit() {
                true => report.refusal(at, message),
                false => report.error(at, message),
            };
            Syntax { items, reported }
        }))
    }

    fn is_over_limit(&self) -> bool {
        self.values.get() > limits::JSON_VALUES
    }

    fn after_space(&self, offset: usize) -> usize {
        let rest = &self.text.as_bytes()[offset..self.end.get()];
        offset + rest.iter().take_while(|byte| b" \t\r\n".contains(byte)).count()
    }
}

/// Hands out one byte at a time, with a space for each trailing comma.
struct Feed<'p, 't> {
    parser: &'p Parser<'t>,
    /// Inside a string, whether the next byte is escaped.
    quoted: Option<bool>,
}

impl io::Read for Feed<'_, '_> {
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (parser, at) = (self.parser, self.parser.next.get());
        let bytes = &parser.text.as_bytes()[..parser.end.get()];
        let (Some(&byte), Some(first)) = (bytes.get(at), buffer.first_mut()) else { return Ok(0) };
        parser.next.set(at + 1);
        *first = byte;
        match (self.quoted, byte) {
            (None, b',') if matches!(bytes.get(parser.after_space(at + 1)), Some(b']' | b'}')) => {
                parser.stray_commas.borrow_mut().push(at);
                *first = b' ';
            }
            (Some(false), b'"') => self.quoted = None,
            (Some(false), b'\\') => self.quoted = Some(true),
            (None, b'"') | (Some(true), _) => self.quoted = Some(false),
            _ => {}
        }
        Ok(1)
    }
}

struct Seed<'p, 't> {
    parser: &'p Parser<'t>,
    depth: usize,
    /// Whether `serde_json` has already looked at the value's first byte.
    is_peeked: bool,
    /// Where the items of an array collect, so that a fault does not lose them.
    items: &'p mut Vec<JsonNode<'t>>,
}

impl<'t> Seed<'_, 't> {
    fn inner<'i>(&'i self, is_peeked: bool, items: &'i mut Vec<JsonNode<'t>>) -> Seed<'i, 't> {
        Seed { parser: self.parser, depth: self.depth + 1, is_peeked, items }
    }
}

impl<'de, 't> DeserializeSeed<'de> for Seed<'_, 't> {
    type Value = JsonNode<'t>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<JsonNode<'t>, D::Error> {
        let parser = self.parser;
        if self.depth > DEEPEST {
            return Err(Error::custom(format_args!(
                "it nests beyond the limit of {DEEPEST} levels"
            )));
        }
        if parser.values.replace(parser.values.get() + 1) >= limits::JSON_VALUES {
            let limit = limits::JSON_VALUES;
            return Err(Error::custom(format_args!("it is over the limit of {limit} values")));
        }
        let offset = parser.after_space(parser.next.get() - usize::from(self.is_peeked));
        let rest = &parser.text[offset..parser.end.get()];
        let (value, length) = if rest.starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
            IgnoredAny::deserialize(json)?;
            let is_part = |byte: &u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
            let read = rest.bytes().take(parser.next.get() - offset);
            (JsonValue::Number, read.take_while(is_part).count())
        } else {
            (json.deserialize_any(self)?, parser.next.get() - offset)
        };
        Ok(JsonNode { value, text: &rest[..length], offset })
    }
}

impl<'de, 't> Visitor<'de> for Seed<'_, 't> {
    type Value = JsonValue<'t>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<JsonValue<'t>, E> {
        Ok(JsonValue::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<JsonValue<'t>, E> {
        Ok(JsonValue::Boolean(value))
    }

    // Numbers never come this way, but the error of the default would link in float formatting.
    fn visit_u64<E>(self, _: u64) -> Result<JsonValue<'t>, E> {
        Ok(JsonValue::Number)
    }

    fn visit_i64<E>(self, _: i64) -> Result<JsonValue<'t>, E> {
        Ok(JsonValue::Number)
    }

    fn visit_f64<E>(self, _: f64) -> Result<JsonValue<'t>, E> {
        Ok(JsonValue::Number)
    }

    fn visit_str<E>(self, text: &str) -> Result<JsonValue<'t>, E> {
        Ok(JsonValue::String(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<JsonValue<'t>, A::Error> {
        while let Some(item) = array.next_element_seed(self.inner(true, &mut Vec::new()))? {
            self.items.push(item);
        }
        Ok(JsonValue::Array(std::mem::take(self.items).into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<JsonValue<'t>, A::Error> {
        let mut members = Vec::new();
        while let Some(key) = object.next_key_seed(self.inner(true, &mut Vec::new()))? {
            members.push([key, object.next_value_seed(self.inner(false, &mut Vec::new()))?]);
        }
        Ok(JsonValue::Object(members.into()))
    }
}
