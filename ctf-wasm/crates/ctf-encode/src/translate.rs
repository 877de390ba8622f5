//! From the values of one model to those of the model that it was adapted to.

use crate::adapt::FieldMapping;
use crate::{RawCell, RawValues, StoredValue, event_roots, head_roots, to_double};
use ctf_core::{Cycles, FieldId, MAGIC, Packet, Role};
use ctf_metadata::{Encoding, Kind, Metadata};
use std::collections::BTreeMap;

/// The integers of variable length that have outgrown their new types, and the bits that each needs.
pub type NeededBits = BTreeMap<FieldId, u32>;

/// Translates values for a model from [`reencode`](crate::adapt::reencode).
pub struct Translator<'a> {
    /// The model that values come in.
    pub source: &'a Metadata,
    /// The model that they are translated to.
    pub target: &'a Metadata,
    /// What became of each field of `source`.
    pub field_map: &'a [FieldMapping],
}

impl Translator<'_> {
    /// Translates a packet's header and context, with zeros for its times and sizes. A field
    /// whose value does not fit is added to `needed`.
    pub fn head(
        &self,
        packet: &Packet,
        from: &RawValues,
        to: &mut RawValues,
        needed: &mut NeededBits,
    ) {
        let stream = packet.stream as usize;
        self.start(&head_roots(self.target, stream), to, |role| match role {
            Role::Magic => StoredValue::Unsigned(MAGIC.into()),
            Role::StreamClassId => StoredValue::Unsigned(self.target.streams[stream].id),
            Role::StreamId | Role::DiscardedEvents | Role::SequenceNumber => {
                StoredValue::Unsigned(packet.value(role).unwrap_or(0))
            }
            _ => StoredValue::Unsigned(0),
        });
        self.values(from, to, needed);
    }

    /// Translates an event, as [`Self::head`] does a header.
    pub fn event(
        &self,
        class: usize,
        time: Cycles,
        from: &RawValues,
        to: &mut RawValues,
        needed: &mut NeededBits,
    ) {
        let id = self.target.events[class].id;
        self.start(&event_roots(self.target, class)[..1], to, |role| {
            StoredValue::Unsigned(if role == Role::EventClassId { id } else { time.0 })
        });
        self.values(from, to, needed);
    }

    /// The plain fields, which come before all others.
    fn start(
        &self,
        roots: &[Option<FieldId>],
        to: &mut RawValues,
        value: impl Fn(Role) -> StoredValue,
    ) {
        to.clear();
        for &root in roots.iter().flatten() {
            let Kind::Structure(members) = &self.target[root].kind else { continue };
            for &id in members.iter().take_while(|&&id| self.target[id].bookkeeping) {
                match self.target[id].roles[0] {
                    Role::Uuid => to.push_uuid(self.target, id),
                    role => to.push(id, value(role)),
                }
            }
        }
    }

    fn values(&self, from: &RawValues, to: &mut RawValues, needed: &mut NeededBits) {
        for &RawCell { field: source, value, .. } in &from.cells {
            let FieldMapping { field: Some(field), lead, .. } = self.field_map[source.0 as usize]
            else {
                continue;
            };
            if let Some(bits) = self.outgrown(from, (source, value), field) {
                needed.entry(source).and_modify(|most| *most = bits.max(*most)).or_insert(bits);
            }
            let value = match (&self.source[source].kind, &self.target[field].kind) {
                (Kind::Integer(_), Kind::Structure(pieces)) => {
                    self.split(from, value, pieces, to);
                    continue;
                }
                (old, new) => self.value(from, value, (old, new), to),
            };
            if let Some(lead) = lead {
                let number = match (value, &self.target[field].kind) {
                    (StoredValue::Choice(_), Kind::Optional { .. }) => 1,
                    (StoredValue::Choice(index), _) => index.into(),
                    (StoredValue::Count(count), _) => count,
                    _ => to.bytes(value).len() as u64,
                };
                to.push(lead, StoredValue::Unsigned(number));
            }
            to.push(field, value);
        }
    }

    fn value(
        &self,
        from: &RawValues,
        value: StoredValue,
        kinds: (&Kind, &Kind),
        to: &mut RawValues,
    ) -> StoredValue {
        match (kinds, value) {
            (
                (
                    &Kind::Float { layout: old, exponent_bits },
                    &Kind::Float { layout, exponent_bits: new },
                ),
                _,
            ) if (old.bits, exponent_bits) != (layout.bits, new) => {
                let double = to_double(from, value, old.bits, exponent_bits);
                StoredValue::Unsigned(if layout.bits == 32 {
                    (double as f32).to_bits().into()
                } else {
                    double.to_bits()
                })
            }
            ((Kind::Text { encoding, .. }, Kind::Text { encoding: Encoding::Utf8, .. }), _)
                if *encoding != Encoding::Utf8 =>
            {
                to.keep_bytes(&encoding.decode(from.bytes(value)))
            }
            ((Kind::Optional { .. }, Kind::Variant { .. }), _) => {
                StoredValue::Choice((value != StoredValue::Absent).into())
            }
            // Options that nothing selects are left out.
            (
                (Kind::Variant { options: old, .. }, Kind::Variant { options, .. }),
                StoredValue::Choice(index),
            ) if old.len() != options.len() => {
                let earlier = old[..index as usize].iter();
                StoredValue::Choice(
                    earlier.filter(|its| self.field_map[its.field.0 as usize].is_option).count()
                        as u32,
                )
            }
            ((Kind::Integer(old), _), _) if old.layout.is_none() && old.is_boolean() => {
                StoredValue::Unsigned((value.word() != 0).into())
            }
            (_, StoredValue::Bytes(..)) => to.keep_bytes(from.bytes(value)),
            (_, StoredValue::Wide(_)) => to.keep_integer(from.integer(value)),
            _ => value,
        }
    }

    /// The bits that a value needs, if they are more than `field` has.
    fn outgrown(
        &self,
        from: &RawValues,
        (source, value): (FieldId, StoredValue),
        field: FieldId,
    ) -> Option<u32> {
        let is_large = |value| match value {
            StoredValue::Unsigned(number) => number >> 63 == 1,
            other => matches!(other, StoredValue::Wide(_)),
        };
        let integer = is_large(value).then(|| self.source[source].kind.integer())??;
        (integer.layout.is_none() && !integer.is_boolean()).then_some(())?;
        let room = match &self.target[field].kind {
            Kind::Structure(pieces) => self.bits_of(pieces),
            kind => kind.layout()?.bits,
        };
        let bits = from.fewest_bits(value, integer.signed) as u32;
        (bits > room).then(|| bits.next_multiple_of(64))
    }

    fn bits_of(&self, pieces: &[FieldId]) -> u32 {
        pieces
            .iter()
            .filter_map(|&piece| self.target[piece].kind.layout())
            .map(|its| its.bits)
            .sum()
    }

    fn split(&self, from: &RawValues, value: StoredValue, pieces: &[FieldId], to: &mut RawValues) {
        let bits = self.bits_of(pieces);
        let is_low_first = self.target.native_order != Some(ctf_core::ByteOrder::Big);
        for (&piece, index) in pieces.iter().zip(0..) {
            let low = 64 * if is_low_first { index } else { (bits - 1) / 64 - index };
            let spare = (low + 64).saturating_sub(bits);
            to.push(piece, StoredValue::Unsigned(from.bits_from(value, low) << spare >> spare));
        }
    }
}
