//! JSON values that know their place in the text, for the two front ends that read JSON.

mod edit;
mod object;
mod parse;
mod repeats;

pub(crate) use edit::{with_member, with_offset};
pub(crate) use object::JsonObject;
pub(crate) use parse::Parser;
pub(crate) use repeats::Repeats;

use crate::diagnostic::{At, Outcome, Report, Reported};
use std::ops::RangeInclusive;

#[derive(Debug)]
pub(crate) struct JsonNode<'t> {
    pub value: JsonValue<'t>,
    /// As it was written.
    pub text: &'t str,
    offset: usize,
}

#[derive(Debug)]
pub(crate) enum JsonValue<'t> {
    Null,
    Boolean(bool),
    /// Its digits are in the node's text.
    Number,
    String(Box<str>),
    Array(Box<[JsonNode<'t>]>),
    /// Keys and their values, in order and with any repeats.
    Object(Box<[[JsonNode<'t>; 2]]>),
}

impl<'t> JsonNode<'t> {
    pub fn at(&self) -> At {
        Some(self.offset)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let JsonValue::String(text) = &self.value { Some(text) } else { None }
    }

    /// The value under `key`, if this is an object that has it.
    pub fn member(&self, key: &str) -> Option<&Self> {
        let JsonValue::Object(members) = &self.value else { return None };
        members.iter().find(|[name, _]| name.as_str() == Some(key)).map(|[_, value]| value)
    }

    pub fn string(&self, report: &mut Report) -> Outcome<&str> {
        self.as_str().ok_or_else(|| self.must_be("a string", report))
    }

    pub fn boolean(&self, report: &mut Report) -> Outcome<bool> {
        match self.value {
            JsonValue::Boolean(value) => Ok(value),
            _ => Err(self.must_be("true or false", report)),
        }
    }

    pub fn array(&self, report: &mut Report) -> Outcome<&[Self]> {
        match &self.value {
            JsonValue::Array(items) => Ok(items),
            _ => Err(self.must_be("an array", report)),
        }
    }

    pub fn object<'n>(&'n self, report: &mut Report) -> Outcome<JsonObject<'n, 't>> {
        match &self.value {
            JsonValue::Object(members) => Ok(JsonObject::new(self.at(), members)),
            _ => Err(self.must_be("an object", report)),
        }
    }

    pub fn integer(&self, report: &mut Report) -> Outcome<i128> {
        match self.value {
            JsonValue::Number if !self.text.contains(['.', 'e', 'E']) => {
                self.digits(self.text, 10, report)
            }
            _ => Err(self.must_be("an integer", report)),
        }
    }

    /// The integer that this node spells as `digits`.
    pub fn digits(&self, digits: &str, base: u32, report: &mut Report) -> Outcome<i128> {
        let wanted = format_args!("an integer in base {base} of up to 128 bits, sign included");
        i128::from_str_radix(digits, base).map_err(|_| self.must_be(wanted, report))
    }

    /// `value`, which this node gave, if it is in `range`.
    pub fn within(
        &self,
        value: i128,
        range: RangeInclusive<i128>,
        report: &mut Report,
    ) -> Outcome<i128> {
        let wanted = format_args!("from {} to {}", range.start(), range.end());
        range.contains(&value).then_some(value).ok_or_else(|| self.must_be(wanted, report))
    }

    /// What this string stands for among `choices`.
    pub fn one_of<T: Copy>(&self, choices: &[(&str, T)], report: &mut Report) -> Outcome<T> {
        let found = choices.iter().find(|(name, _)| Some(*name) == self.as_str());
        found.map(|&(_, choice)| choice).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| format!("\"{name}\"")).collect();
            self.must_be(format_args!("one of {}", names.join(", ")), report)
        })
    }

    pub fn must_be(&self, wanted: impl std::fmt::Display, report: &mut Report) -> Reported {
        let found = match self.value {
            JsonValue::Array(_) => "an array",
            JsonValue::Object(_) => "an object",
            _ if self.text.len() > 60 => "what it is",
            _ => self.text,
        };
        report.error(self.at(), format!("this must be {wanted}, not {found}"))
    }
}

/// Reads every item, so that all their faults are reported, and fails if any does.
pub(crate) fn each<I, T>(
    items: impl IntoIterator<Item = I>,
    read: impl FnMut(I) -> Outcome<T>,
) -> Outcome<Vec<T>> {
    items.into_iter().map(read).collect::<Vec<_>>().into_iter().collect()
}

/// What starts each fragment of CTF 2, as in a sequence of JSON texts (RFC 7464).
pub(crate) const RECORD_SEPARATOR: char = '\x1e';
