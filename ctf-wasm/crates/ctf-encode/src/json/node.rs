//! JSON values as slices of their text, so that each knows its place and numbers keep their digits.

use ctf_core::limits;
use ctf_metadata::Printable;
use serde::Deserialize;
use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::fmt;

/// What is wrong with a value.
#[derive(Debug)]
pub struct ValueMistake<'t> {
    /// The text of the value, or else of the object that lacks it.
    pub at: &'t str,
    /// Its path from the event or the packet, as in `.payload.samples[2]`.
    pub path: String,
    /// What is wrong, in words.
    pub cause: String,
}

pub(super) type Checked<'t, T = ()> = Result<T, ValueMistake<'t>>;

impl<'t> ValueMistake<'t> {
    pub(super) fn new(at: &'t str, cause: impl Into<String>) -> Self {
        Self { at, path: String::new(), cause: cause.into() }
    }

    pub(super) fn expected(at: &'t str, wanted: &str) -> Self {
        let found = match at.as_bytes().first() {
            Some(b'{') => "an object",
            Some(b'[') => "an array",
            Some(b'"') => "a string",
            _ => brief(at),
        };
        Self::new(at, format!("expected {wanted}, not {found}"))
    }

    pub(super) fn within(mut self, step: impl fmt::Display) -> Self {
        self.path.insert_str(0, &Printable(&step.to_string()).to_string());
        self
    }
}

/// A number's digits, unless they would fill the screen.
pub(super) fn brief(number: &str) -> &str {
    if number.len() <= 60 { number } else { "this number" }
}

/// What `serde_json` says, without its place.
pub fn cause_of(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).to_owned()
}

/// The end of a message about `found`, which is none of `known`.
pub fn suggestion<'k>(found: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    // Comparing takes quadratic time, and nobody types more than this.
    let is_near = |name: &&str| found.len() <= 100 && name.len().abs_diff(found.len()) <= 8;
    let distances =
        known.into_iter().filter(is_near).map(|name| (strsim::levenshtein(found, name), name));
    let nearest = distances.min().filter(|&(distance, _)| distance <= 2 && distance < found.len());
    nearest.map_or(String::new(), |(_, name)| format!("; did you mean `{}`?", Printable(name)))
}

fn parse<'t, T: Deserialize<'t>>(text: &'t str, opening: char, wanted: &str) -> Checked<'t, T> {
    if !text.starts_with(opening) {
        return Err(ValueMistake::expected(text, wanted));
    }
    serde_json::from_str(text).map_err(|error| ValueMistake::new(text, cause_of(&error)))
}

#[derive(Deserialize)]
struct JsonString<'t>(#[serde(borrow)] Cow<'t, str>);

pub(super) fn string(text: &str) -> Checked<'_, Cow<'_, str>> {
    parse(text, '"', "a string").map(|JsonString(string)| string)
}

pub(super) fn too_many_values() -> String {
    format!("it has over the limit of {} values", limits::WRITTEN_VALUES)
}

/// The items of an array. It is a mistake if there are more than `room`.
pub(super) fn array(text: &str, room: usize) -> Checked<'_, Vec<&str>> {
    if !text.starts_with('[') {
        return Err(ValueMistake::expected(text, "an array"));
    }
    let items = serde_json::Deserializer::from_str(text).deserialize_seq(Items { room });
    items.map_err(|error| ValueMistake::new(text, cause_of(&error)))
}

struct Items {
    room: usize,
}

impl<'t> Visitor<'t> for Items {
    type Value = Vec<&'t str>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'t>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = array.next_element::<&RawValue>()? {
            if items.len() == self.room {
                return Err(Error::custom(too_many_values()));
            }
            items.push(item.get());
        }
        Ok(items)
    }
}

/// The members of an object, which may repeat a key as a structure may repeat a name.
#[derive(Default)]
pub(super) struct JsonMembers<'t> {
    /// The value is `None` once the member has been taken.
    members: Vec<(Cow<'t, str>, Option<&'t str>)>,
    next: usize,
    is_sorted: bool,
}

impl<'t> JsonMembers<'t> {
    pub fn parse(text: &'t str) -> Checked<'t, Self> {
        parse(text, '{', "an object")
    }

    pub fn take(&mut self, key: &str) -> Option<&'t str> {
        if let Some((_, value @ Some(_))) =
            self.members.get_mut(self.next).filter(|(its, _)| its == key)
        {
            self.next += usize::from(!self.is_sorted);
            return value.take();
        }
        if !std::mem::replace(&mut self.is_sorted, true) {
            self.members.sort_by(|a, b| a.0.cmp(&b.0));
            self.next = self.members.len();
        }
        // Of a repeated key, those that are taken come first.
        let first =
            self.members.partition_point(|(its, value)| (&**its, value.is_some()) < (key, true));
        self.members.get_mut(first).filter(|(its, _)| its == key)?.1.take()
    }

    /// Refuses a member that has not been taken.
    pub fn finish<'k>(self, known: impl IntoIterator<Item = &'k str> + Clone) -> Checked<'t> {
        let Some((key, Some(value))) = self.members.iter().find(|(_, value)| value.is_some())
        else {
            return Ok(());
        };
        let cause = match known.clone().into_iter().any(|its| its == key) {
            true => "this key is given twice".to_owned(),
            false => format!("the metadata has no such field here{}", suggestion(key, known)),
        };
        Err(ValueMistake::new(value, cause).within(format_args!(".{key}")))
    }
}

impl<'t> Deserialize<'t> for JsonMembers<'t> {
    fn deserialize<D: Deserializer<'t>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(Self::default())
    }
}

impl<'t> Visitor<'t> for JsonMembers<'t> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'t>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((JsonString(key), value)) = map.next_entry::<_, &RawValue>()? {
            if self.members.len() == limits::WRITTEN_VALUES {
                return Err(Error::custom(too_many_values()));
            }
            self.members.push((key, Some(value.get())));
        }
        Ok(self)
    }
}
