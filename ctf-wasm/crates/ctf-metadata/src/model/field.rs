//! Fields and their classes.

use super::{Annotations, Mapping, Mappings, Range};
use ctf_core::{ByteOrder, FieldId, Role};
use std::borrow::Cow;
use std::sync::Arc;

/// The parts of a packet and of an event, in the order of the stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// Common to the trace.
    PacketHeader,
    /// Of a stream class.
    PacketContext,
    /// Of a stream class.
    EventHeader,
    /// Of a stream class.
    CommonContext,
    /// Of an event class.
    SpecificContext,
    /// Of an event class.
    Payload,
}

impl Scope {
    /// Whether it is the header of a packet or of an event.
    pub fn is_header(self) -> bool {
        matches!(self, Self::PacketHeader | Self::EventHeader)
    }

    /// Its name in messages and in JSON output.
    pub fn name(self) -> &'static str {
        match self {
            Self::PacketHeader => "packet_header",
            Self::PacketContext => "packet_context",
            Self::EventHeader => "event_header",
            Self::CommonContext => "stream_context",
            Self::SpecificContext => "event_context",
            Self::Payload => "payload",
        }
    }
}

/// One use of a type.
#[derive(Clone, Debug)]
pub struct Field {
    /// What readers call it. Empty for a scope's root and for an array's element.
    pub name: Arc<str>,
    /// What the metadata calls it: TSDL escapes names with an underscore.
    pub spelling: Arc<str>,
    /// Its class.
    pub kind: Kind,
    /// In bits, from the start of the packet.
    pub alignment: u64,
    /// What it means to the decoder.
    pub roles: Vec<Role>,
    /// Whether it only serves the decoder, and so is left out of printed events.
    pub bookkeeping: bool,
    /// The name of the clock that it is a reading of, where the field itself says so.
    pub clock: Option<Arc<str>>,
    /// What the metadata says about its class.
    pub annotations: Option<Arc<Annotations>>,
    /// Its own attributes as a member or an option, as the text of a JSON object.
    pub member_attributes: Option<Arc<str>>,
    /// The part of the packet or event that it is in.
    pub scope: Scope,
    /// The field that holds it.
    pub parent: Option<FieldId>,
    /// The number of its descendants, plus one.
    pub extent: u32,
    /// Where it is declared, in bytes from the start of the metadata's text.
    pub declared_at: Option<usize>,
}

/// A field's class. `F` stands for the fields inside it, and `L` for the fields that it depends on.
#[derive(Clone, Debug)]
pub enum Kind<F = FieldId, L = Location> {
    /// No value and no bits.
    Null,
    /// An integer, or bits with a like encoding.
    Integer(Integer),
    /// An IEEE 754 binary number.
    Float {
        /// All its bits: sign, exponent and fraction.
        layout: Layout,
        /// The width of its exponent.
        exponent_bits: u8,
    },
    /// A string.
    Text {
        /// How its characters are stored.
        encoding: Encoding,
        /// Its length in bytes. With none, it ends at a NUL.
        length: Option<Length<F, L>>,
    },
    /// Bytes.
    Blob(Length<F, L>),
    /// Members, one after another.
    Structure(Vec<F>),
    /// Views of the same bits.
    Union(Vec<F>),
    /// Elements of one class.
    Array {
        /// Their number.
        length: Length<F, L>,
        /// Their class.
        element: F,
    },
    /// A field that may be absent.
    Optional {
        /// The field that decides.
        selector: L,
        /// The field, and the values for which it is present.
        present: Choice<F>,
    },
    /// One of several fields.
    Variant {
        /// The field that decides.
        selector: L,
        /// The fields to choose from.
        options: Vec<Choice<F>>,
    },
}

impl Field {
    /// Whether it is a C bit-field without a name.
    pub fn is_padding(&self) -> bool {
        self.spelling.is_empty() && self.kind.layout().is_some_and(|layout| layout.unit.is_some())
    }
}

impl<F, L> Kind<F, L> {
    /// The fields that its length or selection depends on.
    pub fn dependency(&self) -> Option<&L> {
        match self {
            Self::Text { length: Some(Length::Field(location)), .. }
            | Self::Blob(Length::Field(location))
            | Self::Array { length: Length::Field(location), .. }
            | Self::Optional { selector: location, .. }
            | Self::Variant { selector: location, .. } => Some(location),
            _ => None,
        }
    }

    /// Its description, if it is an integer or is encoded like one.
    pub fn integer(&self) -> Option<&Integer> {
        if let Self::Integer(integer) = self { Some(integer) } else { None }
    }

    /// Its bits, if it is a number of fixed size.
    pub fn layout(&self) -> Option<Layout> {
        match self {
            Self::Integer(integer) => integer.layout,
            Self::Float { layout, .. } => Some(*layout),
            _ => None,
        }
    }

    /// Whether it is an enumeration or a bit map.
    pub fn has_labels(&self) -> bool {
        let meaning = self.integer().map(|integer| &integer.meaning);
        matches!(meaning, Some(Meaning::Enumeration(_) | Meaning::BitMap(_)))
    }
}

impl Kind {
    /// Such as `u12` or `string`. It is empty for a structure.
    pub fn title(&self) -> String {
        let counted = |name: &str, length: &Length| match length {
            Length::Fixed(length) => format!("{name}[{length}]"),
            _ => format!("{name}[]"),
        };
        match self {
            Self::Integer(integer) => {
                let meaning = match integer.meaning {
                    Meaning::Enumeration(_) => "enum ",
                    Meaning::BitMap(_) => "flags ",
                    Meaning::Boolean => "bool ",
                    _ => "",
                };
                let width =
                    integer.layout.map_or("leb128".into(), |layout| layout.bits.to_string());
                format!("{meaning}{}{width}", if integer.signed { 's' } else { 'u' })
            }
            Self::Float { layout, .. } => format!("f{}", layout.bits),
            Self::Text { length: None, .. } => "string".into(),
            Self::Text { length: Some(length), .. } => counted("string", length),
            Self::Blob(length) => counted("blob", length),
            Self::Array { length, .. } => counted("array", length),
            Self::Union(_) => "union".into(),
            Self::Variant { .. } => "variant".into(),
            Self::Optional { .. } => "optional".into(),
            Self::Structure(_) | Self::Null => String::new(),
        }
    }
}

/// An option, and the values of the selector that choose it.
#[derive(Clone, Debug)]
pub struct Choice<F = FieldId> {
    /// The option.
    pub field: F,
    /// The values.
    pub ranges: Vec<Range>,
}

/// The number of elements or bytes in a field.
#[derive(Clone, Debug)]
pub enum Length<F = FieldId, L = Location> {
    /// Always the same.
    Fixed(u64),
    /// The value of an earlier field.
    Field(L),
    /// An integer that directly precedes the elements.
    Prefix(F),
}

/// An earlier field that gives a length or a selection.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// Several if the path goes through a variant: the one that was decoded counts.
    pub targets: Vec<FieldId>,
    /// Whether it can happen that none of them was decoded. The value is then zero.
    pub may_be_absent: bool,
}

/// The bits of a number of fixed size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Its width.
    pub bits: u32,
    /// `None` for the trace's native order.
    pub order: Option<ByteOrder>,
    /// Whether the bit order is the opposite of the byte order's usual one.
    pub reversed: bool,
    /// For a C bit-field, the width of the unit that it must not straddle.
    pub unit: Option<u32>,
}

/// An integer, enumeration, boolean, bit array or bit map.
#[derive(Clone, Debug)]
pub struct Integer {
    /// `None` for a variable length (LEB128).
    pub layout: Option<Layout>,
    /// Whether it is in two's complement.
    pub signed: bool,
    /// The base to show it in: 2, 8, 10 or 16.
    pub base: u8,
    /// What its value stands for.
    pub meaning: Meaning,
}

impl Integer {
    /// Whether it stands for true or false.
    pub fn is_boolean(&self) -> bool {
        matches!(self.meaning, Meaning::Boolean)
    }
}

/// What the value of an [`Integer`] stands for.
#[derive(Clone, Debug)]
pub enum Meaning {
    /// Itself.
    Number,
    /// A code unit of text. It is shown as a number unless it is in an array.
    Character,
    /// The labels whose ranges hold it.
    Enumeration(Arc<Mappings>),
    /// True unless it is zero.
    Boolean,
    /// Bits of no declared meaning.
    BitArray,
    /// The flags whose ranges hold the index of a set bit.
    BitMap(Arc<Mappings>),
}

impl Meaning {
    /// The mappings of an enumeration or a bit map, with `found` set to the indexes of those that
    /// apply. `value` gives `None` beyond 128 bits, and `words` gives the bits from the lowest up.
    #[inline]
    pub fn labels(
        &self,
        value: impl FnOnce() -> Option<i128>,
        words: impl Iterator<Item = u64>,
        found: &mut Vec<u32>,
    ) -> Option<&[Mapping]> {
        let (Self::Enumeration(mappings) | Self::BitMap(mappings)) = self else { return None };
        if let Self::BitMap(_) = self {
            let set_bits = |(word, low): (u64, i128)| {
                (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| low + bit)
            };
            mappings.find(words.zip((0..).step_by(64)).flat_map(set_bits), found);
        } else {
            mappings.find(value(), found);
        }
        Some(mappings.all())
    }
}

/// How the characters of a string are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// UTF-8, which includes ASCII.
    Utf8,
    /// UTF-16.
    Utf16(ByteOrder),
    /// UTF-32.
    Utf32(ByteOrder),
}

impl Encoding {
    /// A string up to its first NUL, in UTF-8. Bytes that already claim to be UTF-8 are not checked.
    #[inline]
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, [u8]> {
        if self == Self::Utf8 {
            return before_nul(bytes).into();
        }
        let mut text = String::new();
        self.text(bytes, &mut text);
        text.into_bytes().into()
    }

    /// A string up to its first NUL, with U+FFFD for what is not valid. It is put in `buffer` unless
    /// `bytes` already hold it.
    #[inline]
    pub fn text<'a>(self, bytes: &'a [u8], buffer: &'a mut String) -> &'a str {
        const INVALID: char = char::REPLACEMENT_CHARACTER;
        buffer.clear();
        match self {
            Self::Utf8 => {
                let bytes = before_nul(bytes);
                if let Ok(text) = str::from_utf8(bytes) {
                    return text;
                }
                for chunk in bytes.utf8_chunks() {
                    buffer.push_str(chunk.valid());
                    buffer.extend(chunk.invalid().first().map(|_| INVALID));
                }
            }
            Self::Utf16(order) => {
                let read =
                    if order == ByteOrder::Big { u16::from_be_bytes } else { u16::from_le_bytes };
                let units = bytes.as_chunks().0.iter().map(|&unit| read(unit));
                let characters = char::decode_utf16(units.take_while(|&unit| unit != 0));
                buffer.extend(characters.map(|found| found.unwrap_or(INVALID)));
            }
            Self::Utf32(order) => {
                let read =
                    if order == ByteOrder::Big { u32::from_be_bytes } else { u32::from_le_bytes };
                let units = bytes.as_chunks().0.iter().map(|&unit| read(unit));
                let units = units.take_while(|&unit| unit != 0);
                buffer.extend(units.map(|unit| char::from_u32(unit).unwrap_or(INVALID)));
            }
        }
        buffer
    }

    /// The bytes in a code unit.
    pub fn unit(self) -> u8 {
        match self {
            Self::Utf8 => 1,
            Self::Utf16(_) => 2,
            Self::Utf32(_) => 4,
        }
    }
}

#[inline]
fn before_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}
