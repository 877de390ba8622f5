//! The values of fields, as a filter sees them.

use super::number::Number;
use crate::{FieldId, Metadata, Place, Visitor, WideInteger};
use ctf_metadata::Kind;
use std::cmp::Ordering;

/// A boolean is 0 or 1, and a blob is its hexadecimal digits.
#[derive(Clone, Copy, Debug)]
pub(super) enum FilterValue<'a> {
    Number(&'a Number),
    Text(&'a str),
}

impl FilterValue<'_> {
    /// `None` if one is a number and the other is text.
    pub fn compare(self, other: Self) -> Option<Option<Ordering>> {
        match (self, other) {
            (Self::Number(left), Self::Number(right)) => Some(left.compare(right)),
            (Self::Text(left), Self::Text(right)) => Some(Some(left.cmp(right))),
            _ => None,
        }
    }
}

/// Takes the values of some fields.
pub(super) trait ValueSink {
    fn wants(&self, field: FieldId) -> bool;
    fn take(&mut self, place: Place, value: FilterValue<'_>);
    /// Values of a field that it wants, from reading by column.
    #[inline(always)]
    fn integers(&mut self, _: FieldId, values: impl Iterator<Item = (Place, i128)>) {
        values.for_each(|(place, value)| {
            self.take(place, FilterValue::Number(&Number::Integer(value)))
        });
    }
    /// An element of `array` starts. With no index, the array ends.
    fn enter(&mut self, array: FieldId, index: Option<u64>);
}

/// Hands a sink the values that it wants.
pub(super) struct Feeder<'a, S> {
    pub metadata: &'a Metadata,
    /// For text that is not in the stream as it is compared.
    pub buffer: &'a mut String,
    pub sink: S,
}

impl<S: ValueSink> Feeder<'_, S> {
    #[inline(always)]
    fn number(&mut self, place: Place, number: impl FnOnce() -> Number) {
        if self.sink.wants(place.field) {
            self.sink.take(place, FilterValue::Number(&number()));
        }
    }
}

impl<S: ValueSink> Visitor for Feeder<'_, S> {
    #[inline(always)]
    fn wants(&self, field: FieldId) -> bool {
        self.sink.wants(field)
    }

    #[inline(always)]
    fn unsigned(&mut self, place: Place, value: u64) {
        self.number(place, || Number::Integer(value.into()));
    }

    #[inline(always)]
    fn signed(&mut self, place: Place, value: i64) {
        self.number(place, || Number::Integer(value.into()));
    }

    #[inline(always)]
    fn integers<const SIGNED: bool>(
        &mut self,
        field: FieldId,
        _: usize,
        values: impl Iterator<Item = (Place, u64)>,
    ) {
        let widened = |value: u64| if SIGNED { (value as i64).into() } else { value.into() };
        self.sink.integers(field, values.map(|(place, value)| (place, widened(value))));
    }

    fn wide(&mut self, place: Place, value: WideInteger<'_>) {
        self.number(place, || Number::from_wide(&value));
    }

    fn boolean(&mut self, place: Place, value: bool) {
        self.unsigned(place, value.into());
    }

    fn float(&mut self, place: Place, value: f64) {
        self.number(place, || Number::Float(value));
    }

    #[inline]
    fn bytes(&mut self, place: Place, value: &[u8]) {
        if self.sink.wants(place.field) {
            let text = match self.metadata[place.field].kind {
                Kind::Text { encoding, .. } => encoding.text(value, self.buffer),
                _ => hexadecimal(value, self.buffer),
            };
            self.sink.take(place, FilterValue::Text(text));
        }
    }

    #[inline]
    fn element(&mut self, field: FieldId, index: u64) {
        self.sink.enter(field, Some(index));
    }

    #[inline]
    fn leave(&mut self, field: FieldId) {
        self.sink.enter(field, None);
    }
}

fn hexadecimal<'a>(bytes: &[u8], buffer: &'a mut String) -> &'a str {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    buffer.clear();
    buffer.extend(digits.filter_map(|digit| char::from_digit(digit.into(), 16)));
    buffer
}

/// Excludes the elements that a path's `[n]` does not name. While closed, it holds the array that
/// closed it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct IndexGate(Option<FieldId>);

impl IndexGate {
    pub fn is_open(self) -> bool {
        self.0.is_none()
    }

    /// As [`ValueSink::enter`], for an array of which only the element `wanted` counts.
    pub fn enter(&mut self, array: FieldId, index: Option<u64>, wanted: u64) {
        if self.0.is_none_or(|outer| outer == array) {
            self.0 = index.is_some_and(|index| index != wanted).then_some(array);
        }
    }
}
