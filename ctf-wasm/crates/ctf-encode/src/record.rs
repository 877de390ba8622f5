//! From the bytes of a stream to raw values.

use crate::{RawValues, StoredValue};
use ctf_capture::{Event, Schema};
use ctf_core::{ByteOrder, FieldId, Place, Visitor, WideInteger, limits};
use ctf_metadata::{Kind, Metadata};
use num_bigint::BigInt;
use std::cell::RefCell;

impl RawValues {
    /// Replaces its values with an event's. Returns false if those are over the limit.
    #[must_use]
    pub fn record_event(&mut self, event: &Event<'_>, with_header: bool) -> bool {
        self.clear();
        let (bytes, start) = (event.bytes_onwards(), event.position().floor_bytes() * 8);
        let raw = &RefCell::new(&mut *self);
        let mut collector = RawValueCollector { metadata: event.metadata(), raw, bytes, start };
        match with_header {
            true => event.visit(&mut { collector }, &mut collector),
            false => event.visit(&mut (), &mut collector),
        }
        self.cells.len() <= limits::WRITTEN_VALUES
    }

    /// Like [`Self::record_event`], for the header and the context of a packet, which are in
    /// `bytes`.
    #[must_use]
    pub fn record_head(
        &mut self,
        schema: &Schema,
        stream: u32,
        bytes: &[u8],
        slots: &mut [u64],
    ) -> bool {
        self.clear();
        let raw = &RefCell::new(&mut *self);
        let mut collector = RawValueCollector { metadata: schema.metadata(), raw, bytes, start: 0 };
        let read =
            schema.program().visit_packet(stream, bytes, slots, &mut { collector }, &mut collector);
        read.is_ok() && self.cells.len() <= limits::WRITTEN_VALUES
    }
}

#[derive(Clone, Copy)]
struct RawValueCollector<'a, 't> {
    metadata: &'a Metadata,
    raw: &'a RefCell<&'t mut RawValues>,
    bytes: &'a [u8],
    /// The position of the first of `bytes`.
    start: u64,
}

impl RawValueCollector<'_, '_> {
    #[inline]
    fn push(&self, field: FieldId, width: u16, value: impl FnOnce(&mut RawValues) -> StoredValue) {
        let raw = &mut **self.raw.borrow_mut();
        if raw.cells.len() <= limits::WRITTEN_VALUES {
            let value = value(raw);
            raw.cells.push(crate::RawCell { field, width, is_pinned: false, value });
        }
    }

    /// The bytes of a number, if it is of variable length.
    #[inline]
    fn groups(&self, place: Place) -> &[u8] {
        if self.metadata[place.field].kind.layout().is_some() {
            return &[];
        }
        let rest = &self.bytes[((place.position.0 - self.start) / 8) as usize..];
        rest.split_inclusive(|byte| byte & 0x80 == 0).next().unwrap_or_default()
    }

    #[inline]
    fn number(&self, place: Place, value: impl FnOnce(&mut RawValues) -> StoredValue) {
        self.push(place.field, self.groups(place).len() as u16, value);
    }

    /// The decoder gives floats and booleans by their meaning, which leaves out some of their bits.
    fn stored(&mut self, place: Place) {
        let number = match self.metadata[place.field].kind.layout() {
            Some(layout) => {
                let order =
                    layout.order.or(self.metadata.native_order).unwrap_or(ByteOrder::Little);
                let at = place.position.0 - self.start;
                WideInteger::unsigned(self.bytes, at, layout.bits, order, layout.reversed)
            }
            None => WideInteger::leb128(self.groups(place), false),
        };
        match number.narrowed() {
            Some(value) => self.number(place, |_| StoredValue::Unsigned(value)),
            None => self.number(place, |raw| raw.keep_integer(to_big(&number))),
        }
    }
}

/// The value of an integer of any width.
pub fn to_big(value: &WideInteger<'_>) -> BigInt {
    let sign = if value.is_negative() { 0xff } else { 0 };
    BigInt::from_signed_bytes_le(
        &value.words().flat_map(u64::to_le_bytes).chain([sign]).collect::<Vec<_>>(),
    )
}

impl Visitor for RawValueCollector<'_, '_> {
    fn unsigned(&mut self, place: Place, value: u64) {
        self.number(place, |_| StoredValue::Unsigned(value));
    }

    fn signed(&mut self, place: Place, value: i64) {
        self.number(place, |_| StoredValue::Signed(value));
    }

    fn wide(&mut self, place: Place, value: WideInteger<'_>) {
        self.number(place, |raw| raw.keep_integer(to_big(&value)));
    }

    fn boolean(&mut self, place: Place, _: bool) {
        self.stored(place);
    }

    fn float(&mut self, place: Place, _: f64) {
        self.stored(place);
    }

    fn bytes(&mut self, place: Place, value: &[u8]) {
        self.push(place.field, 0, |raw| raw.keep_bytes(value));
    }

    fn empty(&mut self, place: Place) {
        if let Kind::Optional { .. } = self.metadata[place.field].kind {
            self.push(place.field, 0, |_| StoredValue::Absent);
        }
    }

    fn array(&mut self, place: Place, length: u64) {
        self.push(place.field, 0, |_| StoredValue::Count(length));
    }

    fn option(&mut self, place: Place, index: u32) {
        self.push(place.field, 0, |_| StoredValue::Choice(index));
    }
}
