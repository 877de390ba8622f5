//! Adapting numbers.

use super::changes::Lack;
use super::fields::ALIGNMENT;
use super::tree::{AdaptedNode, NodeKind, plain, unsigned};
use super::{Adapter, Target};
use ctf_core::{ByteOrder, FieldId};
use ctf_metadata::{Field, Integer, Kind, Layout, Meaning, interchange_exponent_bits};

const VARIABLE: Lack = ("variable-length integers", "an integer of 64 bits");
const VARIABLE_BOOLEAN: Lack = ("booleans of variable length", "a boolean of 8 bits");
const WIDE: Lack =
    ("integers of over 64 bits in its usual readers", "a structure of narrower ones");
const BITS: Lack = ("bit arrays or bit maps", "an integer");
const SINGLE: Lack = ("floating-point numbers of this format", "a number of 32 bits");
const DOUBLE: Lack = (SINGLE.0, "the nearest number of 64 bits");

impl Adapter<'_> {
    pub(super) fn integer(
        &mut self,
        id: FieldId,
        mut integer: Integer,
        field: &mut Field,
    ) -> NodeKind {
        let is_ctf1 = self.target == Target::Ctf1;
        integer.layout = match (integer.layout, &integer.meaning) {
            (Some(layout), _) => Some(self.layout(id, layout)),
            (None, _) if is_ctf1 => {
                self.change_bytes(id, VARIABLE);
                Some(plain(64, self.order))
            }
            (None, Meaning::Boolean) => {
                self.change_bytes(id, VARIABLE_BOOLEAN);
                Some(plain(8, self.order))
            }
            (None, _) => {
                if std::mem::replace(&mut field.alignment, 8) != 8 {
                    self.changes.obstruct(self.original, id, ALIGNMENT);
                }
                None
            }
        };
        match (integer.layout, &integer.meaning) {
            _ if !is_ctf1 => {}
            (Some(layout), _) if layout.bits > 64 => {
                self.change(id, WIDE);
                return pieces(field, layout.bits, layout.order.unwrap_or(self.order));
            }
            (_, Meaning::BitArray | Meaning::BitMap(_)) => {
                self.change(id, BITS);
                (integer.meaning, integer.base) = (Meaning::Number, 16);
            }
            _ => {}
        }
        Kind::Integer(integer)
    }

    pub(super) fn float(&mut self, id: FieldId, layout: Layout, exponent_bits: u8) -> NodeKind {
        let layout = self.layout(id, layout);
        let is_known = interchange_exponent_bits(layout.bits) == Some(exponent_bits)
            && (self.target == Target::Ctf2 || matches!(layout.bits, 32 | 64));
        if is_known {
            return Kind::Float { layout, exponent_bits };
        }
        let is_single = exponent_bits <= 8 && layout.bits - u32::from(exponent_bits) <= 24;
        let (lack, bits, exponent_bits) =
            if is_single { (SINGLE, 32, 8) } else { (DOUBLE, 64, 11) };
        self.change_bytes(id, lack);
        Kind::Float { layout: plain(bits, self.order), exponent_bits }
    }

    /// Fields that move may come to share a byte, so then all get one byte order.
    pub(super) fn layout(&mut self, id: FieldId, layout: Layout) -> Layout {
        if layout.unit.is_some() {
            self.changes.obstruct(self.original, id, "C bit-fields");
        }
        if layout.reversed && self.target == Target::Ctf1 {
            self.changes.obstruct(self.original, id, "bit order of its own");
        }
        match self.keeps_bytes {
            true => Layout { order: layout.order.or(Some(self.order)), ..layout },
            false => plain(layout.bits, self.order),
        }
    }
}

/// Integers of up to 64 bits that cover a wider one, each named after its bits.
fn pieces(field: &Field, bits: u32, order: ByteOrder) -> NodeKind {
    let piece = |low: u32| {
        let width = (bits - low).min(64);
        let kind = Kind::Integer(Integer { base: 16, ..unsigned(width, order) });
        Box::new(AdaptedNode::new(&format!("bits_{}_{low}", low + width - 1), field.scope, kind, 1))
    };
    let mut pieces: Vec<_> = (0..bits).step_by(64).map(piece).collect();
    if order == ByteOrder::Big {
        pieces.reverse();
    }
    Kind::Structure(pieces)
}
