//! Rules that every dialect has for whole classes.

use super::Lowering;
use crate::{Kind, Length, Metadata};
use ctf_core::{FieldId, Role};

impl Lowering<'_> {
    pub(super) fn validate(&mut self) {
        let Self { metadata, report, .. } = self;
        let header = metadata.packet_header;
        for id in metadata.subtree(header).filter(|&id| metadata[id].roles.contains(&Role::Magic)) {
            let field = &metadata[id];
            if field.kind.integer().and_then(|integer| integer.layout).map(|layout| layout.bits)
                != Some(32)
            {
                report.violation(field.declared_at, "the magic number must have 32 bits");
            }
            if !is_first(metadata, id) {
                report
                    .violation(field.declared_at, "the magic number must start the packet header");
            }
        }
        if metadata.streams.len() > 1 && metadata.with_role(header, Role::StreamClassId).is_none() {
            let message = "there are several stream classes, but the packet header has no field to select one";
            report.violation(self.stream_places[1], message);
        }

        let has_bits =
            |root: Option<FieldId>| root.is_some_and(|root| occupies_bits(metadata, root));
        let mut streams: Vec<_> = (metadata.streams.iter())
            .map(|stream| {
                let has_id = metadata.with_role(stream.event_header, Role::EventClassId).is_some();
                (has_id, has_bits(stream.event_header) || has_bits(stream.common_context), 0)
            })
            .collect();
        for (event, &at) in metadata.events.iter().zip(&self.event_places) {
            let (has_id, starts_with_bits, count) = &mut streams[event.stream];
            *count += 1;
            if *count == 2 && !*has_id {
                let message = "the stream has several event classes, but its event header has no field to select one";
                report.violation(at, message);
            }
            if !(*starts_with_bits || has_bits(event.specific_context) || has_bits(event.payload)) {
                report.violation(at, "an event of this class would occupy no bits");
            }
        }
    }
}

fn is_first(metadata: &Metadata, id: FieldId) -> bool {
    metadata[id].parent.is_none_or(|parent| parent.0 + 1 == id.0 && is_first(metadata, parent))
}

/// Whether a field can occupy any bits.
pub(super) fn occupies_bits(metadata: &Metadata, id: FieldId) -> bool {
    match &metadata[id].kind {
        Kind::Null
        | Kind::Text { length: Some(Length::Fixed(0)), .. }
        | Kind::Blob(Length::Fixed(0))
        | Kind::Array { length: Length::Fixed(0), .. } => false,
        Kind::Structure(members) | Kind::Union(members) => {
            members.iter().any(|&member| occupies_bits(metadata, member))
        }
        Kind::Array { length: Length::Fixed(_), element } => occupies_bits(metadata, *element),
        _ => true,
    }
}
