//! Metadata changed to fit the data.

use ctf_core::{ByteOrder, FieldId};
use ctf_metadata::{Field, Kind, Length, Location, Metadata, Scope};

pub(crate) fn in_other_order(metadata: &Metadata) -> Metadata {
    let other = |order| match order {
        ByteOrder::Little => ByteOrder::Big,
        ByteOrder::Big => ByteOrder::Little,
    };
    let mut metadata = metadata.clone();
    metadata.native_order = metadata.native_order.map(other);
    for field in &mut metadata.fields {
        let layout = match &mut field.kind {
            Kind::Integer(integer) => integer.layout.as_mut(),
            Kind::Float { layout, .. } => Some(layout),
            _ => None,
        };
        layout.into_iter().for_each(|layout| layout.order = layout.order.map(other));
    }
    metadata
}

/// With hidden bytes at the end of a class's payload, or without its last fields if they have just
/// the bytes that are missing.
pub(crate) fn resized(metadata: &Metadata, class: u32, excess: i32) -> Option<Metadata> {
    let mut metadata = metadata.clone();
    let root = match metadata.events[class as usize].payload {
        Some(root) => root,
        None => {
            let root = FieldId(metadata.fields.len() as u32);
            metadata.fields.push(hidden(
                metadata.fields.first()?,
                Kind::Structure(Vec::new()),
                None,
            ));
            *metadata.events[class as usize].payload.insert(root)
        }
    };
    let Kind::Structure(mut members) = metadata[root].kind.clone() else { return None };
    let end = root.0 + metadata[root].extent;
    let (mut start, mut missing) = (end, 8 * u64::from(excess.min(0).unsigned_abs()));
    while missing > 0 {
        let last = members.pop()?;
        (start, missing) = (last.0, missing.checked_sub(bits(&metadata, last)?)?);
    }
    let blob = Kind::Blob(Length::Fixed(excess.unsigned_abs().into()));
    let added = (excess > 0).then(|| hidden(&metadata[root], blob, Some(root)));
    let new_end = start + u32::from(added.is_some());
    renumber(&mut metadata, &|id| id.0 = if id.0 < end { id.0 } else { id.0 - end + new_end });
    members.extend(added.as_ref().map(|_| FieldId(start)));
    let rest = metadata.fields.split_off(end as usize);
    metadata.fields.truncate(start as usize);
    metadata.fields.extend(added);
    metadata.fields.extend(rest);
    (metadata[root].kind, metadata[root].extent) = (Kind::Structure(members), new_end - root.0);
    Some(metadata)
}

fn hidden(like: &Field, kind: Kind, parent: Option<FieldId>) -> Field {
    let mut field = like.clone();
    field.name = if parent.is_some() { "undeclared_bytes" } else { "" }.into();
    (field.spelling, field.kind, field.parent) = (field.name.clone(), kind, parent);
    (field.alignment, field.extent, field.scope) = (8, 1, Scope::Payload);
    (field.roles, field.bookkeeping, field.clock) = (Vec::new(), parent.is_some(), None);
    (field.annotations, field.member_attributes, field.declared_at) = (None, None, None);
    field
}

/// The size of a field without any padding, if that is fixed.
fn bits(metadata: &Metadata, id: FieldId) -> Option<u64> {
    match &metadata[id].kind {
        Kind::Array { length: Length::Fixed(count), element } => {
            count.checked_mul(bits(metadata, *element)?)
        }
        Kind::Structure(members) => {
            members.iter().try_fold(0_u64, |sum, &member| sum.checked_add(bits(metadata, member)?))
        }
        kind => match kind.layout() {
            Some(layout) => Some(layout.bits.into()),
            None => metadata.byte_count(id)?.checked_mul(8),
        },
    }
}

/// Changes every reference to a field.
fn renumber(metadata: &mut Metadata, change: &dyn Fn(&mut FieldId)) {
    let root = |root: &mut Option<FieldId>| root.iter_mut().for_each(change);
    let location = |location: &mut Location| location.targets.iter_mut().for_each(change);
    let length = |length: &mut Length| match length {
        Length::Fixed(_) => {}
        Length::Field(field) => location(field),
        Length::Prefix(field) => change(field),
    };
    root(&mut metadata.packet_header);
    for stream in &mut metadata.streams {
        root(&mut stream.packet_context);
        root(&mut stream.event_header);
        root(&mut stream.common_context);
    }
    for event in &mut metadata.events {
        root(&mut event.specific_context);
        root(&mut event.payload);
    }
    for field in &mut metadata.fields {
        root(&mut field.parent);
        match &mut field.kind {
            Kind::Null
            | Kind::Integer(_)
            | Kind::Float { .. }
            | Kind::Text { length: None, .. } => {}
            Kind::Text { length: Some(its), .. } | Kind::Blob(its) => length(its),
            Kind::Structure(members) | Kind::Union(members) => members.iter_mut().for_each(change),
            Kind::Array { length: its, element } => {
                length(its);
                change(element);
            }
            Kind::Optional { selector, present } => {
                location(selector);
                change(&mut present.field);
            }
            Kind::Variant { selector, options } => {
                location(selector);
                options.iter_mut().for_each(|option| change(&mut option.field));
            }
        }
    }
}
