//! Field classes that hold no others.

use super::properties::{alignment, location, ranges, unsigned};
use crate::diagnostic::{Outcome, Report};
use crate::json::{JsonNode, JsonObject, each};
use crate::lower::{Declared, Member, Reference, binary_exponent_bits, checked_width};
use crate::{Encoding, Integer, Kind, Layout, Length, Mappings, Meaning, Range};
use ctf_core::ByteOrder::{Big, Little};
use std::sync::Arc;

pub(super) const ENCODINGS: [(&str, Encoding); 5] = [
    ("utf-8", Encoding::Utf8),
    ("utf-16be", Encoding::Utf16(Big)),
    ("utf-16le", Encoding::Utf16(Little)),
    ("utf-32be", Encoding::Utf32(Big)),
    ("utf-32le", Encoding::Utf32(Little)),
];

/// Whether a length is in the class or in an earlier field.
#[derive(Clone, Copy)]
pub(super) enum LengthKind {
    Static,
    Dynamic,
}

/// The layout and the alignment of a field of fixed length.
fn layout(object: &mut JsonObject<'_, '_>, report: &mut Report) -> Outcome<(Layout, u64)> {
    let bits = (object.required("length", report))
        .and_then(|node| checked_width(node.integer(report)?, node.at(), report));
    let order = (object.required("byte-order", report))
        .and_then(|node| node.one_of(&[("little-endian", Little), ("big-endian", Big)], report));
    // Each bit order is named here by the byte order that it is usual with.
    let bit_orders = [("first-to-last", Little), ("last-to-first", Big)];
    let bit_order = object.optional("bit-order", |node| node.one_of(&bit_orders, report));
    let alignment = alignment(object, "alignment", report);
    let (order, bit_order) = (order?, bit_order?);
    let reversed = bit_order.is_some_and(|usual| usual != order);
    Ok((Layout { bits: bits?, order: Some(order), reversed, unit: None }, alignment?))
}

/// A bit array or a boolean.
pub(super) fn bits(
    meaning: Meaning,
    object: &mut JsonObject<'_, '_>,
    report: &mut Report,
) -> Declared {
    let (layout, alignment) = layout(object, report)?;
    Ok((
        Kind::Integer(Integer { layout: Some(layout), signed: false, base: 16, meaning }),
        alignment,
    ))
}

pub(super) fn bit_map(object: &mut JsonObject<'_, '_>, report: &mut Report) -> Declared {
    let (layout, flags) = (layout(object, report), object.required("flags", report));
    let indexes = 0..=layout.map_or(i128::MAX, |(layout, _)| i128::from(layout.bits) - 1);
    let flags = flags.and_then(|node| mappings(node, indexes, report))?;
    if flags.all().is_empty() {
        report.violation(object.at, "a bit map needs at least one flag");
    }
    let ((layout, alignment), meaning) = (layout?, Meaning::BitMap(flags));
    Ok((
        Kind::Integer(Integer { layout: Some(layout), signed: false, base: 16, meaning }),
        alignment,
    ))
}

pub(super) fn integer(
    (is_fixed, signed): (bool, bool),
    object: &mut JsonObject<'_, '_>,
    report: &mut Report,
) -> Declared {
    let layout = is_fixed.then(|| layout(object, report)).transpose();
    let base = object.descriptive("preferred-display-base", report, |node, report| {
        match node.integer(report)? {
            base @ (2 | 8 | 10 | 16) => Ok(base as u8),
            _ => Err(node.must_be("2, 8, 10 or 16", report)),
        }
    });
    let values = if signed { i128::MIN } else { 0 }..=i128::MAX;
    let meaning = object
        .descriptive("mappings", report, |node, report| mappings(node, values, report))
        .filter(|mappings| !mappings.all().is_empty())
        .map_or(Meaning::Number, Meaning::Enumeration);
    let (layout, alignment) = layout?.unzip();
    let integer = Integer { layout, signed, base: base.unwrap_or(10), meaning };
    Ok((Kind::Integer(integer), alignment.unwrap_or(8)))
}

pub(super) fn float(object: &mut JsonObject<'_, '_>, report: &mut Report) -> Declared {
    let (layout, alignment) = layout(object, report)?;
    let exponent_bits = binary_exponent_bits(layout.bits, object.at, report)?;
    Ok((Kind::Float { layout, exponent_bits }, alignment))
}

pub(super) fn string(
    extent: Option<LengthKind>,
    object: &mut JsonObject<'_, '_>,
    report: &mut Report,
) -> Declared {
    let length = extent.map(|extent| length(extent, object, report)).transpose();
    let encoding = object.optional("encoding", |node| node.one_of(&ENCODINGS, report))?;
    Ok((Kind::Text { encoding: encoding.unwrap_or(Encoding::Utf8), length: length? }, 8))
}

pub(super) fn length(
    extent: LengthKind,
    object: &mut JsonObject<'_, '_>,
    report: &mut Report,
) -> Outcome<Length<Member, Reference>> {
    Ok(match extent {
        LengthKind::Static => Length::Fixed(unsigned(object.required("length", report)?, report)?),
        LengthKind::Dynamic => Length::Field(location(object, "length-field-location", report)?),
    })
}

fn mappings(node: &JsonNode<'_>, possible: Range, report: &mut Report) -> Outcome<Arc<Mappings>> {
    let entries = each(node.object(report)?.entries(report), |(label, set)| {
        let ranges = ranges(set, report)?;
        if !ranges
            .iter()
            .flat_map(|range| [range.start(), range.end()])
            .all(|n| possible.contains(n))
        {
            report.violation(set.at(), "a range is beyond what the field can hold");
        }
        Ok((label, ranges))
    })?;
    Ok(Arc::new(Mappings::new(entries)))
}
