//! The instruction set. It changes between releases, along with the compiler in `ctf-metadata`.
//!
//! A program is a few flat tables. Each packet header, packet context, event header and event body
//! is a stretch of [`Op`]s that closes with [`Op::End`]. Types cannot be recursive, so every length,
//! selector and loop counter has a slot chosen at compile time, and there is no stack.
//!
//! Structures leave no instruction. Their members join one [`Op::Run`] for as long as their
//! offsets are known.

#![allow(missing_docs)]

use crate::{ByteOrder, Role};

/// A field of the metadata's model. It is the handle by which a field is known to a visitor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldId(pub u32);

/// Compiled metadata. Its tables may live in vectors or in statics.
#[derive(Clone, Copy, Debug)]
pub struct Program<'a> {
    /// Words of working memory that decoding needs.
    pub slots: usize,
    #[doc(hidden)]
    pub ops: &'a [Op],
    #[doc(hidden)]
    pub fields: &'a [Field],
    #[doc(hidden)]
    pub saves: &'a [Save],
    #[doc(hidden)]
    pub cases: &'a [Case],
    #[doc(hidden)]
    pub streams: &'a [Stream],
    /// Ids and indexes of the stream classes, sorted by id.
    #[doc(hidden)]
    pub stream_ids: &'a [(u64, u32)],
    #[doc(hidden)]
    pub entries: &'a [Entry],
    /// One for each entry.
    #[doc(hidden)]
    pub hops: &'a [Hop],
    #[doc(hidden)]
    pub legs: &'a [Leg],
    /// The first instruction of each event class's body.
    #[doc(hidden)]
    pub bodies: &'a [u32],
    #[doc(hidden)]
    pub packet_header: u32,
    /// Whether packet sizes count bytes rather than bits.
    #[doc(hidden)]
    pub sizes_in_bytes: bool,
}

/// Consecutive rows of one of the program's tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rows {
    pub start: u32,
    pub end: u32,
}

impl Rows {
    #[inline(always)]
    pub fn of<T>(self, table: &[T]) -> &[T] {
        &table[self.start as usize..self.end as usize]
    }
}

/// An alignment in bits, less one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Align(pub u32);

impl Align {
    pub const NONE: Self = Self(0);

    #[inline(always)]
    pub const fn apply(self, position: u64) -> u64 {
        (position + self.0 as u64) & !(self.0 as u64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Aligns, then takes `bits` of fields at known offsets with one bounds check.
    Run {
        align: Align,
        bits: u32,
        fields: Rows,
        saves: Rows,
    },
    /// A string that ends with a zero code unit of `unit` bytes.
    Terminated {
        unit: u8,
        id: FieldId,
    },
    /// A string or blob of a given length.
    Bytes {
        length: Length,
        id: FieldId,
    },
    /// A variable-length integer or boolean.
    Leb128 {
        kind: Kind,
        saves: Rows,
        id: FieldId,
    },
    /// An array whose element is one row of the field table.
    Scalars {
        length: Length,
        stride: u32,
        element: u32,
        id: FieldId,
    },
    /// Starts any other array. It counts in `counter` and the three slots after. Elements of a
    /// fixed size have a `stride`, and are skipped all at once when no one wants their fields.
    Loop {
        length: Length,
        counter: u32,
        stride: Option<Stride>,
        /// No element has fewer bits, so a length that cannot fit fails without a walk.
        least_bits: u32,
        exit: u32,
        id: FieldId,
    },
    /// Ends an element.
    Next {
        counter: u32,
        first: u32,
        id: FieldId,
    },
    /// Jumps to the case that holds the selector's value. With none, an optional jumps to `absent`.
    Switch {
        selector: u32,
        cases: Rows,
        absent: Option<u32>,
        id: FieldId,
    },
    /// Ends a case.
    Leave {
        exit: u32,
        id: FieldId,
    },
    /// Ends a view of a union that starts at the position in slot `start`. The slot after it holds
    /// the end of the first view.
    EndView {
        start: u32,
        first: bool,
        last: bool,
        id: FieldId,
    },
    /// Pads to the next unit unless `bits` fit in this one. Units count from the position in `origin`.
    FitUnit {
        origin: u32,
        unit: u32,
        bits: u32,
    },
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Fixed(u64),
    Slot(u32),
}

/// The size of an array's element, with and without the padding that precedes the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stride {
    pub padded: u32,
    pub bits: u32,
}

impl Stride {
    /// The size of `length` elements, saturating.
    #[inline(always)]
    pub const fn total(self, length: u64) -> u64 {
        match length.checked_sub(1) {
            Some(gaps) => gaps.saturating_mul(self.padded as u64).saturating_add(self.bits as u64),
            None => 0,
        }
    }
}

/// Where a fixed-size field lies in its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub offset: u32,
    pub bits: u32,
    pub order: ByteOrder,
    /// The bit order is the opposite of the byte order's usual one.
    pub reversed: bool,
}

impl Scalar {
    /// Whether one load and two shifts read it.
    #[inline(always)]
    pub const fn is_word(&self) -> bool {
        self.bits.wrapping_sub(1) < 64 && !self.reversed
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub scalar: Scalar,
    pub kind: Kind,
    pub id: FieldId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An unsigned integer for which [`Scalar::is_word`] holds.
    Unsigned,
    /// A signed integer for which [`Scalar::is_word`] holds.
    Signed,
    /// Any other integer.
    Integer {
        signed: bool,
    },
    Boolean,
    Float {
        exponent_bits: u8,
    },
    Bytes,
    Empty,
}

/// A value that decoding itself needs. A scalar of no bits reads as zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Save {
    pub scalar: Scalar,
    pub signed: bool,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Slot(u32),
    /// The slot gets the scalar's position instead of its value.
    PositionSlot(u32),
    Role(Role),
}

/// An inclusive range of selector values, in two's complement. A switch's are sorted and disjoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    pub low: u64,
    pub high: u64,
    pub option: u32,
    pub first: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream {
    pub packet_context: u32,
    pub event_header: u32,
    pub quick_header: Option<QuickHeader>,
    /// The alignment that every event starts with.
    pub event_align: Align,
    /// Entries for the ids from zero up, indexed by id.
    pub dense: Rows,
    /// The other entries, sorted by id.
    pub sparse: Rows,
    /// The id of an event whose header has none.
    pub default_id: u64,
    /// Whether events have lengths or selectors in their packet's header or context.
    pub needs_packet_slots: bool,
    /// Whether contexts or payloads have them in their event's header.
    pub needs_header_slots: bool,
}

/// The usual event header as one instruction: an id and a timestamp at known offsets. For a header
/// with a compact and an extended form, it is the compact one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QuickHeader {
    /// The lowest and the highest id that has this form.
    pub ids: (u64, u64),
    /// Of both the id and the timestamp.
    pub order: ByteOrder,
    pub align: Align,
    /// From the header's start. Of no bits if there is none.
    pub id: Scalar,
    pub lead_bits: u32,
    pub lead_fields: Rows,
    pub tail_align: Align,
    /// From the tail's start. Of no bits if there is none.
    pub timestamp: Scalar,
    pub tail_bits: u32,
    pub tail_fields: Rows,
    /// The id and the timestamp, if the header starts on a byte and has them in its first bytes.
    pub picks: Option<[Pick; 2]>,
}

/// A field that is `mask` of the word at `byte`, shifted down by `shift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick {
    pub byte: u8,
    pub shift: u8,
    pub mask: u64,
}

impl Pick {
    /// Its `byte` is below this, so that one bounds check covers any header.
    pub const REACH: usize = 16;
}

impl QuickHeader {
    /// The tail's offset, if its alignment is no more than the header's.
    pub const fn tail_start(&self) -> u64 {
        self.tail_align.apply(self.lead_bits as u64)
    }

    #[inline(always)]
    pub const fn serves(&self, id: u64) -> bool {
        self.ids.0 <= id && id <= self.ids.1
    }

    /// Where the header at `position` ends, if it has this form. `read` gives the id at a position.
    #[inline(always)]
    pub(crate) fn end(&self, position: u64, read: impl FnOnce(u64, &Scalar) -> u64) -> Option<u64> {
        let start = self.align.apply(position);
        (self.ids == (0, u64::MAX)
            || self.serves(read(start + u64::from(self.id.offset), &self.id)))
        .then(|| {
            self.tail_align.apply(start + u64::from(self.lead_bits)) + u64::from(self.tail_bits)
        })
    }
}

/// What an event id stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: u64,
    pub class: u32,
    /// From the aligned start of a [`QuickHeader`] to the event's end, or zero if that varies.
    pub size: u32,
    pub body: Body,
}

/// From the start of an event with [`QuickHeader::picks`] to that of the next. It is apart from
/// [`Entry`] so that one load gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hop {
    pub class: u32,
    /// Zero if they vary, or are too many.
    pub bytes: u16,
    /// How many of their last bits are padding.
    pub slack: u16,
}

/// Bytes of an event, and then a field whose size varies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leg {
    pub bytes: u32,
    /// The number of its elements, among those bytes. With no bits, it is a string that ends with a NUL.
    pub count: Scalar,
    /// The bytes of each of its elements.
    pub unit: u32,
}

/// How the scan passes the rest of an event after a [`QuickHeader`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    /// With one addition.
    Fixed { align: Align, bits: u32 },
    /// From the header's start: by these legs, and then this many bits.
    Legs { legs: Rows, bits: u32 },
    /// By running the body's instructions.
    Variable,
    /// The quick header does not serve this class.
    General,
    /// A hole in the dense table.
    Undeclared,
}
