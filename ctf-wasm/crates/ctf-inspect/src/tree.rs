//! Making a tree of the fields that a visit meets.

use ctf_core::ByteOrder;
use ctf_metadata::{Kind, Scope};
use ctf_read::filter::{Number, number_text, quoted_name, quoted_text};
use ctf_read::{Addresses, FieldId, Metadata, Place, Trace, Visitor, WideInteger};
use serde::Serialize;
use std::ops::Range;

const MOST_NODES: usize = 20_000;
/// A longer array is listed only if it is unfolded. So is any, after ten times as many nodes.
const SHORT_ARRAY: u64 = 16;
/// The elements of an unfolded array that are listed at once.
const PAGE: u64 = 100;
/// Of a string or a blob that is not unfolded.
const LONGEST_VALUE: usize = 2000;

/// A field.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FieldNode {
    /// The number of fields around it.
    pub depth: u32,
    /// Its own name.
    pub name: String,
    /// Such as `u12` or `string`.
    pub class: String,
    /// Its first bit.
    pub start: u32,
    /// The bit after its last.
    pub end: u32,
    /// Whether the bits of a byte count from the most significant.
    pub is_big_endian: bool,
    /// What a filter calls it, if one can name it.
    pub path: Option<String>,
    /// Tells it from the other fields of the event.
    pub key: String,
    /// The elements of an array, or the bytes of a long text, if only some are given unless it is unfolded.
    pub folded_length: Option<f64>,
    /// Its value, unless it only holds other fields.
    pub value: Option<FieldValue>,
}

/// A value as text.
#[derive(Debug, Serialize)]
pub struct FieldValue {
    /// For people.
    pub text: String,
    /// As a filter would write it, unless it is long or null.
    pub literal: Option<String>,
}

/// A field whose descendants are being visited.
struct Branch {
    field: FieldId,
    node: usize,
    path: String,
    /// In an array, the index of the element in hand.
    element: u64,
    /// The indexes of the elements that are listed.
    listed: Range<u64>,
}

pub(super) struct Tree<'a> {
    metadata: &'a Metadata,
    addresses: Option<&'a Addresses>,
    shown: Vec<bool>,
    bytes: &'a [u8],
    /// The bits of the packet before `bytes`.
    skipped: u64,
    branches: Vec<Branch>,
    unfolded: &'a [(String, u32)],
    /// The bit after the last field.
    pub end: u64,
    pub nodes: Vec<FieldNode>,
    pub omitted: u32,
}

impl<'a> Tree<'a> {
    pub fn new(
        trace: &'a Trace,
        bytes: &'a [u8],
        skipped: u64,
        unfolded: &'a [(String, u32)],
    ) -> Self {
        let metadata = trace.schema.metadata();
        let shown = metadata.shown_fields(|field| field.bookkeeping);
        Self {
            metadata,
            addresses: trace.addresses.as_deref(),
            shown,
            bytes,
            skipped,
            branches: vec![],
            unfolded,
            end: 0,
            nodes: vec![],
            omitted: 0,
        }
    }

    /// Adds a field, after any structures around it that have no node yet. Says whether it is listed.
    fn add(&mut self, place: Place, bits: u64, value: Option<FieldValue>) -> bool {
        let start = place.position.0.saturating_sub(self.skipped);
        self.end = self.end.max(start + bits);
        let mut lineage: Vec<_> = self.metadata.lineage(place.field).collect();
        lineage.reverse();
        let is_shared = |(branch, id): &(&Branch, &FieldId)| branch.field == **id;
        let ancestors = &lineage[..lineage.len() - 1];
        let shared = self.branches.iter().zip(ancestors).take_while(is_shared).count();
        self.branches.truncate(shared);
        let is_wanted = self.branches.iter().all(|branch| branch.listed.contains(&branch.element));
        let is_listed = is_wanted && self.nodes.len() < MOST_NODES;
        if is_listed {
            lineage[shared..].iter().for_each(|&id| self.open(id, start as u32));
            self.nodes.last_mut().expect("one was just added").value = value;
        } else {
            self.omitted = self.omitted.saturating_add(is_wanted.into());
        }
        for branch in &self.branches {
            let node = &mut self.nodes[branch.node];
            (node.start, node.end) =
                (node.start.min(start as u32), node.end.max((start + bits) as u32));
        }
        is_listed
    }

    /// The first element that is wanted of the innermost branch, if that is unfolded.
    fn unfolded_from(&self) -> Option<u64> {
        let path = &self.branches.last()?.path;
        self.unfolded.iter().find(|(key, _)| key == path).map(|&(_, first)| first.into())
    }

    fn open(&mut self, id: FieldId, start: u32) {
        let (field, parent) = (&self.metadata[id], self.branches.last());
        let (name, path) = match parent.map(|parent| (parent, &self.metadata[parent.field].kind)) {
            None => (field.scope.name().into(), field.scope.name().into()),
            Some((parent, Kind::Array { element, .. })) if *element == id => {
                (format!("[{}]", parent.element), format!("{}[{}]", parent.path, parent.element))
            }
            Some((parent, Kind::Structure(_) | Kind::Union(_))) => {
                (field.name.to_string(), format!("{}.{}", parent.path, quoted_name(&field.name)))
            }
            Some((parent, _)) => (field.name.to_string(), parent.path.clone()),
        };
        let is_named = self.shown[id.0 as usize]
            && !matches!(field.scope, Scope::PacketHeader | Scope::EventHeader);
        let order =
            field.kind.layout().and_then(|layout| layout.order.or(self.metadata.native_order));
        self.nodes.push(FieldNode {
            depth: self.branches.len() as u32,
            name,
            class: field.kind.title(),
            start,
            end: start,
            is_big_endian: order.or(self.metadata.native_order) == Some(ByteOrder::Big),
            path: is_named.then(|| path.clone()),
            key: path.clone(),
            folded_length: None,
            value: None,
        });
        self.branches.push(Branch {
            field: id,
            node: self.nodes.len() - 1,
            path,
            element: 0,
            listed: 0..u64::MAX,
        });
    }

    fn number(&mut self, place: Place, number: Number) {
        let kind = &self.metadata[place.field].kind;
        let bits =
            kind.layout().map_or_else(|| self.leb128_bits(place), |layout| layout.bits.into());
        let (digits, mut labels) = number_text(&number, Some(kind), None);
        let name =
            self.addresses.and_then(|addresses| addresses.name(place.field, number.address()?));
        labels.extend(name.map(|name| name.to_string()));
        let text = match labels.is_empty() {
            true => digits.clone(),
            false => format!("{} ({digits})", labels.join("|")),
        };
        let is_negative = number.to_double() < 0.0;
        let literal =
            if is_negative { number_text(&number, Some(kind), Some(10)).0 } else { digits };
        self.add(place, bits, Some(FieldValue { text, literal: Some(literal) }));
    }

    fn leb128_bits(&self, place: Place) -> u64 {
        let start = (place.position.0.saturating_sub(self.skipped) / 8) as usize;
        8 * (self.bytes.iter().skip(start).take_while(|&byte| byte & 0x80 != 0).count() as u64 + 1)
    }

    /// Forgets the branches inside `field`, and gives its own.
    fn return_to(&mut self, field: FieldId) -> Option<&mut Branch> {
        let depth = self.branches.iter().position(|branch| branch.field == field)?;
        self.branches.truncate(depth + 1);
        self.branches.last_mut()
    }
}

impl Visitor for Tree<'_> {
    fn unsigned(&mut self, place: Place, value: u64) {
        self.number(place, Number::Integer(value.into()));
    }

    fn signed(&mut self, place: Place, value: i64) {
        self.number(place, Number::Integer(value.into()));
    }

    fn wide(&mut self, place: Place, value: WideInteger<'_>) {
        self.number(place, Number::from_wide(&value));
    }

    fn boolean(&mut self, place: Place, value: bool) {
        self.unsigned(place, value.into());
    }

    fn float(&mut self, place: Place, value: f64) {
        self.number(place, Number::Float(value));
    }

    fn bytes(&mut self, place: Place, value: &[u8]) {
        let kind = &self.metadata[place.field].kind;
        let terminator = match kind {
            Kind::Text { encoding, length: None } => encoding.unit(),
            _ => 0,
        };
        if !self.add(place, (value.len() as u64 + u64::from(terminator)) * 8, None) {
            return;
        }
        let is_long = value.len() > LONGEST_VALUE;
        let is_cut = is_long && self.unfolded_from().is_none();
        let kept = if is_cut { &value[..LONGEST_VALUE] } else { value };
        let text = match kind {
            Kind::Text { encoding, .. } => quoted_text(encoding.text(kept, &mut String::new())),
            _ => quoted_text(&kept.iter().map(|byte| format!("{byte:02x}")).collect::<String>()),
        };
        let node = self.nodes.last_mut().expect("one was just added");
        node.folded_length = is_long.then_some(value.len() as f64);
        let literal = (!is_long).then(|| text.clone());
        node.value = Some(FieldValue { literal, text: if is_cut { text + "…" } else { text } });
    }

    fn empty(&mut self, place: Place) {
        let is_structure = matches!(self.metadata[place.field].kind, Kind::Structure(_));
        self.add(
            place,
            0,
            (!is_structure).then(|| FieldValue { text: "null".into(), literal: None }),
        );
    }

    fn array(&mut self, place: Place, length: u64) {
        // A length that precedes the elements is a descendant, and has opened the array.
        let is_listed = self.return_to(place.field).is_some() || self.add(place, 0, None);
        let is_folded =
            length > SHORT_ARRAY || length > 0 && self.nodes.len() as u64 > 10 * SHORT_ARRAY;
        let listed = self.unfolded_from().map_or(0..0, |first| first..first + PAGE);
        if let Some(array) = self.branches.last_mut().filter(|_| is_listed && is_folded) {
            (array.listed, self.nodes[array.node].folded_length) = (listed, Some(length as f64));
        }
    }

    fn element(&mut self, field: FieldId, index: u64) {
        if let Some(array) = self.return_to(field) {
            array.element = index;
        }
    }

    fn option(&mut self, place: Place, _: u32) {
        self.add(place, 0, None);
    }
}
