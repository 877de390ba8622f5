//! Fragments that say the same as an earlier one.

use super::{JsonNode, JsonValue};
use crate::diagnostic::Report;
use foldhash::HashSet;
use std::hash::{Hash, Hasher};

/// No name can be given a second meaning in these dialects, so the same words have the same one.
#[derive(Default)]
pub(crate) struct Repeats<'n, 't> {
    read: HashSet<&'n JsonNode<'t>>,
    /// The last fragment, and the number of errors before it.
    last: Option<(&'n JsonNode<'t>, usize)>,
}

impl<'n, 't> Repeats<'n, 't> {
    /// Reports the next fragment if it repeats one that was read without an error.
    pub fn includes(&mut self, fragment: &'n JsonNode<'t>, report: &mut Report) -> bool {
        let last = self.last.replace((fragment, report.errors));
        self.read.extend(last.filter(|&(_, errors)| errors == report.errors).map(|(its, _)| its));
        let is_repeat = self.read.contains(fragment);
        if is_repeat {
            report.repeat(fragment.at());
        }
        is_repeat
    }
}

/// Whatever their places and their white space.
impl PartialEq for JsonNode<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (JsonValue::Array(items), JsonValue::Array(others)) => items == others,
            (JsonValue::Object(members), JsonValue::Object(others)) => members == others,
            _ => self.text == other.text,
        }
    }
}

impl Eq for JsonNode<'_> {}

impl Hash for JsonNode<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.value {
            JsonValue::Array(items) => items.hash(state),
            JsonValue::Object(members) => members.hash(state),
            _ => self.text.hash(state),
        }
    }
}
