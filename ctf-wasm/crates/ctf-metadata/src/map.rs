//! Where each field lies, as far as the metadata alone can tell.

use crate::known::KnownAlignment;
use crate::{Kind, Layout, Length, Metadata};
use ctf_core::FieldId;
use std::{fmt, ops};

/// A number of bits that may depend on the data. It displays as `8`, `8..24` or `8..`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// It is never less.
    pub least: u64,
    /// It is never more.
    pub most: Option<u64>,
}

/// What a [`FieldMap`] is of. It has the index of the class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The header and the context of a stream class's packets. Offsets count from the packet's start.
    Packet(usize),
    /// What all the events of a stream class start with. Offsets count from the event's first field.
    EventStart(usize),
    /// The rest of the events of a class. Offsets count from the same place.
    Event(usize),
}

/// The fields of one part of a stream.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FieldMap {
    /// Which part.
    pub part: Part,
    /// From where its offsets count from, to its end.
    pub size: Extent,
    /// Each comes after the one that holds it. An array has only its first element.
    pub fields: Vec<MappedField>,
}

/// Where a field lies.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MappedField {
    /// The field.
    pub id: FieldId,
    /// The number of fields around it.
    pub depth: u32,
    /// Its first bit.
    pub offset: Extent,
    /// Its own bits.
    pub size: Extent,
    /// The unused bits before it.
    pub padding: Extent,
}

/// The maps of each stream class in turn: its packets, the start of its events, and its event classes.
pub fn map_fields(metadata: &Metadata) -> Vec<FieldMap> {
    let mut classes = vec![Vec::new(); metadata.streams.len()];
    metadata.events.iter().enumerate().for_each(|(at, class)| classes[class.stream].push(at));
    let mut maps = Vec::new();
    for (index, stream) in metadata.streams.iter().enumerate() {
        let mut walk =
            MapWalk { metadata, known: KnownAlignment::PACKET_START, fields: Vec::new() };
        maps.push(walk.map(
            Part::Packet(index),
            None,
            [metadata.packet_header, stream.packet_context],
        ));
        // An event starts where the packet's context ends, or where any event does.
        let mut start = walk.known;
        loop {
            walk.known = start;
            let head = walk.map(
                Part::EventStart(index),
                None,
                [stream.event_header, stream.common_context],
            );
            let (after_head, before) = (walk.known, start);
            let offset = (!head.fields.is_empty()).then_some(head.size);
            let mut events = vec![head];
            for &index in &classes[index] {
                let class = &metadata.events[index];
                walk.known = after_head;
                events.push(walk.map(
                    Part::Event(index),
                    offset,
                    [class.specific_context, class.payload],
                ));
                start = start.either(walk.known);
            }
            if start == before {
                maps.append(&mut events);
                break;
            }
        }
    }
    maps
}

struct MapWalk<'a> {
    metadata: &'a Metadata,
    known: KnownAlignment,
    fields: Vec<MappedField>,
}

impl MapWalk<'_> {
    /// With no `offset`, offsets count from its first field, which the padding before does not move.
    fn map(
        &mut self,
        part: Part,
        mut offset: Option<Extent>,
        roots: [Option<FieldId>; 2],
    ) -> FieldMap {
        for root in roots.into_iter().flatten() {
            let padding = self.align(self.metadata[root].alignment);
            let start = offset.map_or(Extent::NONE, |offset| offset + padding);
            offset = Some(start + self.aligned(root, 0, start, padding));
        }
        FieldMap {
            part,
            size: offset.unwrap_or(Extent::NONE),
            fields: std::mem::take(&mut self.fields),
        }
    }

    fn align(&mut self, alignment: u64) -> Extent {
        let (least, most) = self.known.padding(alignment);
        self.known = if least == most {
            self.known.plus(least)
        } else {
            KnownAlignment::multiple_of(alignment)
        };
        Extent { least, most: Some(most) }
    }

    fn skip(&mut self, bits: u64) -> Extent {
        self.known = self.known.plus(bits);
        Extent::exactly(bits)
    }

    /// Returns its padding and its size together. `unused` is padding that it is known to have.
    fn field(&mut self, id: FieldId, depth: u32, offset: Extent, unused: Extent) -> Extent {
        let padding = unused + self.align(self.metadata[id].alignment);
        padding + self.aligned(id, depth, offset + padding, padding)
    }

    /// Returns its size.
    fn aligned(&mut self, id: FieldId, depth: u32, offset: Extent, padding: Extent) -> Extent {
        let (row, inner) = (self.fields.len(), depth + 1);
        self.fields.push(MappedField { id, depth, offset, size: Extent::NONE, padding });
        let size = match &self.metadata[id].kind {
            Kind::Null => Extent::NONE,
            kind @ (Kind::Integer(_) | Kind::Float { .. }) => match kind.layout() {
                Some(layout) => self.skip(layout.bits.into()),
                None => self.some_bytes(1),
            },
            Kind::Text { length: None, encoding } => self.some_bytes(encoding.unit().into()),
            Kind::Text { length: Some(length), .. } | Kind::Blob(length) => {
                self.prefix(length, 8, inner, offset)
                    + match length {
                        Length::Fixed(bytes) => self.skip(bytes.saturating_mul(8)),
                        _ => self.some_bytes(0),
                    }
            }
            Kind::Structure(members) => members.iter().fold(Extent::NONE, |used, &member| {
                let unused = self.fit_unit(self.metadata[member].kind.layout(), used);
                used + self.field(member, inner, offset + used, unused)
            }),
            Kind::Array { length, element } => self.array(length, *element, inner, offset),
            Kind::Union(views) => self.any_of(views.iter().map(|&view| Some(view)), inner, offset),
            Kind::Variant { options, .. } => {
                self.any_of(options.iter().map(|its| Some(its.field)), inner, offset)
            }
            Kind::Optional { present, .. } => {
                self.any_of([None, Some(present.field)].into_iter(), inner, offset)
            }
        };
        self.fields[row].size = size;
        size
    }

    fn some_bytes(&mut self, fewest: u64) -> Extent {
        self.known = self.known.plus_multiple_of(8);
        Extent { least: fewest * 8, most: None }
    }

    /// The padding that keeps a C bit-field in one unit, after its structure has `used` so much.
    fn fit_unit(&mut self, layout: Option<Layout>, used: Extent) -> Extent {
        let Some(Layout { unit: Some(unit), bits, .. }) = layout else { return Extent::NONE };
        let Some(used) = used.exact() else {
            self.known = KnownAlignment::NOTHING;
            return Extent { least: 0, most: Some(u64::from(bits).saturating_sub(1)) };
        };
        let room = u64::from(unit) - used % u64::from(unit);
        self.skip(if room < bits.into() { room } else { 0 })
    }

    /// A length that precedes the elements, and the padding up to them.
    fn prefix(&mut self, length: &Length, alignment: u64, depth: u32, offset: Extent) -> Extent {
        let Length::Prefix(prefix) = *length else { return Extent::NONE };
        self.aligned(prefix, depth, offset, Extent::NONE) + self.align(alignment)
    }

    fn array(&mut self, length: &Length, element: FieldId, depth: u32, offset: Extent) -> Extent {
        let alignment = self.metadata[element].alignment;
        let prefix = self.prefix(length, alignment, depth, offset);
        let (empty, padding) = (self.known, self.align(alignment));
        // Only its alignment holds for every element.
        let first = std::mem::replace(&mut self.known, KnownAlignment::multiple_of(alignment));
        let size = self.aligned(element, depth, offset + prefix + padding, padding);
        let total = |size: u64, count: u64| {
            let stride = size.checked_next_multiple_of(alignment)?;
            stride.checked_mul(count - 1)?.checked_add(size)
        };
        let rest = match (length, size.exact()) {
            (Length::Fixed(0), _) => {
                self.known = empty;
                Extent::NONE
            }
            (&Length::Fixed(count), exact) => {
                let most = size.most.and_then(|most| total(most, count));
                self.known = exact.and(most).map_or(self.known, |bits| first.plus(bits));
                padding + Extent { least: total(size.least, count).unwrap_or(u64::MAX), most }
            }
            (_, exact) => {
                let stride = |size: u64| size.checked_next_multiple_of(alignment).unwrap_or(1);
                let filled =
                    exact.map_or(self.known, |size| first.plus_multiple_of(stride(size) | size));
                self.known = empty.either(filled);
                Extent { least: 0, most: None }
            }
        };
        prefix + rest
    }

    fn any_of(
        &mut self,
        options: impl Iterator<Item = Option<FieldId>>,
        depth: u32,
        offset: Extent,
    ) -> Extent {
        let before = self.known;
        let outcomes = options.map(|option| {
            self.known = before;
            let size =
                option.map_or(Extent::NONE, |id| self.field(id, depth, offset, Extent::NONE));
            (size, self.known)
        });
        let all = outcomes.reduce(|a, b| (a.0.either(b.0), a.1.either(b.1)));
        let (size, known) = all.unwrap_or((Extent::NONE, before));
        self.known = known;
        size
    }
}

impl Extent {
    const NONE: Self = Self::exactly(0);

    const fn exactly(bits: u64) -> Self {
        Self { least: bits, most: Some(bits) }
    }

    /// Its value, if that is always the same.
    pub fn exact(self) -> Option<u64> {
        self.most.filter(|&most| most == self.least)
    }

    fn either(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.zip(other.most).map(|(a, b)| a.max(b)),
        }
    }
}

impl ops::Add for Extent {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let most = self.most.zip(other.most).and_then(|(a, b)| a.checked_add(b));
        Self { least: self.least.saturating_add(other.least), most }
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.most {
            Some(most) if most == self.least => write!(out, "{most}"),
            Some(most) => write!(out, "{}..{most}", self.least),
            None => write!(out, "{}..", self.least),
        }
    }
}
