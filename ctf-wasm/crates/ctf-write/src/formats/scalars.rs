//! The values and labels of an event's fields, straight from its bytes.

use super::values::ScalarValue;
use crate::number::IntegerValue;
use ctf_core::{FieldId, Place, Visitor, WideInteger, limits};
use ctf_encode::to_big;
use ctf_metadata::{Kind, Metadata};
use ctf_read::Event;

/// Takes each field that holds no others.
pub(super) trait ScalarSink {
    /// Returns whether it wants the labels of this value, which then come next.
    fn value(&mut self, field: FieldId, value: ScalarValue<'_>) -> bool;
    /// They are joined by `|`.
    fn labels(&mut self, field: FieldId, labels: &str);
}

/// Scratch space.
#[derive(Default)]
pub(super) struct ScalarReader {
    found: Vec<u32>,
    text: String,
}

impl ScalarReader {
    /// Gives `sink` the contexts and the payload. Returns false, and stops short, if the event has more
    /// values than may be written.
    #[inline]
    pub fn read(&mut self, event: &Event<'_>, sink: &mut impl ScalarSink) -> bool {
        let mut visit = Visit { metadata: event.metadata(), scratch: self, sink, count: 0 };
        event.visit(&mut (), &mut visit);
        visit.count <= limits::WRITTEN_VALUES
    }
}

struct Visit<'a, S> {
    metadata: &'a Metadata,
    scratch: &'a mut ScalarReader,
    sink: &'a mut S,
    count: usize,
}

impl<S: ScalarSink> Visit<'_, S> {
    #[inline(always)]
    fn admit(&mut self) -> bool {
        self.count = self.count.saturating_add(1);
        self.count <= limits::WRITTEN_VALUES
    }

    #[inline(always)]
    fn give(&mut self, place: Place, value: ScalarValue<'_>) -> bool {
        self.admit() && self.sink.value(place.field, value)
    }

    #[inline(never)]
    fn give_labels(&mut self, field: FieldId, number: IntegerValue<'_>) {
        let (ScalarReader { found, text }, kind) = (&mut *self.scratch, &self.metadata[field].kind);
        let find = kind
            .integer()
            .and_then(|its| its.meaning.labels(|| number.value(), number.words(), found));
        let label = |&index: &u32| find.map_or("", |mappings| &mappings[index as usize].label);
        if let [only] = &found[..] {
            return self.sink.labels(field, label(only));
        }
        text.clear();
        found.iter().for_each(|index| text.extend(["|", label(index)]));
        self.sink.labels(field, text.get(1..).unwrap_or_default());
    }
}

impl<S: ScalarSink> Visitor for Visit<'_, S> {
    #[inline(always)]
    fn unsigned(&mut self, place: Place, value: u64) {
        if self.give(place, ScalarValue::Unsigned(value)) {
            self.give_labels(place.field, IntegerValue::Unsigned(value));
        }
    }

    #[inline(always)]
    fn signed(&mut self, place: Place, value: i64) {
        if self.give(place, ScalarValue::Signed(value)) {
            self.give_labels(place.field, IntegerValue::Signed(value));
        }
    }

    #[inline(never)]
    fn wide(&mut self, place: Place, value: WideInteger<'_>) {
        if self.give(place, ScalarValue::Wide(to_big(&value).to_string())) {
            self.give_labels(place.field, IntegerValue::Wide(value));
        }
    }

    #[inline(never)]
    fn boolean(&mut self, place: Place, value: bool) {
        self.give(place, ScalarValue::Boolean(value));
    }

    #[inline(never)]
    fn float(&mut self, place: Place, value: f64) {
        self.give(place, ScalarValue::Float(value));
    }

    #[inline(never)]
    fn bytes(&mut self, place: Place, value: &[u8]) {
        let value = match &self.metadata[place.field].kind {
            Kind::Text { encoding, .. } => {
                ScalarValue::Text(encoding.text(value, &mut self.scratch.text).into())
            }
            _ => ScalarValue::Blob(value.into()),
        };
        self.count = self.count.saturating_add(1);
        if self.count <= limits::WRITTEN_VALUES {
            self.sink.value(place.field, value);
        }
    }

    fn array(&mut self, _: Place, _: u64) {
        self.admit();
    }

    fn option(&mut self, _: Place, _: u32) {
        self.admit();
    }
}
