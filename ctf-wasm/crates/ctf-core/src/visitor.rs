//! What receives the values of fields.

use crate::{Bits, FieldId, WideInteger};

/// Which field a value belongs to, and where it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The field.
    pub field: FieldId,
    /// Its first bit.
    pub position: Bits,
}

/// Receives fields in the order of the stream. Every method does nothing by default.
///
/// Structures and unions have no calls of their own: their shape is fixed, so the metadata tells it.
#[allow(unused_variables)]
pub trait Visitor {
    /// Lets the decoder skip whole runs and arrays.
    #[doc(hidden)]
    const WANTS_FIELDS: bool = true;

    /// Whether it has any use for this field. If not, reading by column may leave the field out.
    #[inline(always)]
    fn wants(&self, field: FieldId) -> bool {
        true
    }

    /// An unsigned integer, enumeration, bit array or bit map that fits 64 bits.
    fn unsigned(&mut self, place: Place, value: u64) {}
    /// A signed integer or enumeration that fits 64 bits.
    fn signed(&mut self, place: Place, value: i64) {}
    /// Values of one integer field, from reading by column. `count` is their number.
    #[doc(hidden)]
    #[inline(always)]
    fn integers<const SIGNED: bool>(
        &mut self,
        field: FieldId,
        count: usize,
        values: impl Iterator<Item = (Place, u64)>,
    ) {
        for (place, value) in values {
            if SIGNED { self.signed(place, value as i64) } else { self.unsigned(place, value) }
        }
    }
    /// An integer whose value does not fit 64 bits.
    fn wide(&mut self, place: Place, value: WideInteger<'_>) {}
    /// A boolean.
    fn boolean(&mut self, place: Place, value: bool) {}
    /// A floating-point number, as the nearest double.
    fn float(&mut self, place: Place, value: f64) {}
    /// A blob, or a string as encoded. A string of a given length includes what follows its NUL.
    fn bytes(&mut self, place: Place, value: &[u8]) {}
    /// A null, a structure with no members, or an optional that is absent.
    fn empty(&mut self, place: Place) {}
    /// Starts an array.
    fn array(&mut self, place: Place, length: u64) {}
    /// Starts an element of the array `field`.
    fn element(&mut self, field: FieldId, index: u64) {}
    /// Starts the selected option of a variant, or an optional that is present.
    fn option(&mut self, place: Place, index: u32) {}
    /// Ends an array, variant or optional.
    fn leave(&mut self, field: FieldId) {}
}

/// Skips every field.
impl Visitor for () {
    const WANTS_FIELDS: bool = false;
}

/// Passes on values alone.
pub(crate) struct ValuesOnly<'a, V>(pub &'a mut V);

impl<V: Visitor> Visitor for ValuesOnly<'_, V> {
    const WANTS_FIELDS: bool = V::WANTS_FIELDS;

    #[inline(always)]
    fn wants(&self, field: FieldId) -> bool {
        self.0.wants(field)
    }
    #[inline(always)]
    fn unsigned(&mut self, place: Place, value: u64) {
        self.0.unsigned(place, value);
    }
    #[inline(always)]
    fn signed(&mut self, place: Place, value: i64) {
        self.0.signed(place, value);
    }
    #[inline(always)]
    fn wide(&mut self, place: Place, value: WideInteger<'_>) {
        self.0.wide(place, value);
    }
    #[inline(always)]
    fn boolean(&mut self, place: Place, value: bool) {
        self.0.boolean(place, value);
    }
    #[inline(always)]
    fn float(&mut self, place: Place, value: f64) {
        self.0.float(place, value);
    }
    #[inline(always)]
    fn bytes(&mut self, place: Place, value: &[u8]) {
        self.0.bytes(place, value);
    }
}
