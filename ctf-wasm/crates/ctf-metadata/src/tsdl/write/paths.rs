//! The paths of lengths and tags.

use crate::{Kind, Metadata, Scope};
use ctf_core::FieldId;

/// A path that every reader follows from the field `from` to `target`, if there is one. Such a path
/// only goes down through structures. Babeltrace 2.0 takes only one name as a variant's tag.
pub(crate) fn path_to(metadata: &Metadata, from: FieldId, target: FieldId) -> Option<String> {
    let is_tag = matches!(metadata[from].kind, Kind::Variant { .. } | Kind::Optional { .. });
    any_path(metadata, from, target).filter(|path| !(is_tag && path.contains('.')))
}

fn any_path(metadata: &Metadata, from: FieldId, target: FieldId) -> Option<String> {
    let around: Vec<_> = metadata.lineage(from).skip(1).collect();
    let is_structure =
        |id: FieldId| matches!(metadata[id].kind, Kind::Structure(_) | Kind::Union(_));
    let down = |fields: &[FieldId]| {
        let is_plain = fields.iter().all(|&id| metadata[id].parent.is_some_and(is_structure));
        let names = fields.iter().rev().map(|&id| &*metadata[id].spelling);
        is_plain.then(|| names.collect::<Vec<_>>().join("."))
    };
    let lineage: Vec<_> = metadata.lineage(target).collect();
    if let Some(shared) = lineage.iter().position(|id| around.contains(id)) {
        let first = &metadata[lineage[shared.checked_sub(1)?]];
        let is_namesake = |id: &FieldId| {
            [&metadata[*id].name, &metadata[*id].spelling]
                .iter()
                .any(|its| [&first.name, &first.spelling].contains(its))
        };
        let hides = |&id: &FieldId| match &metadata[id].kind {
            Kind::Structure(members) | Kind::Union(members) => members.iter().any(is_namesake),
            Kind::Variant { options, .. } => {
                options.iter().any(|option| is_namesake(&option.field))
            }
            Kind::Optional { present, .. } => is_namesake(&present.field),
            _ => false,
        };
        if !around.iter().take_while(|&&id| id != lineage[shared]).any(hides) {
            return down(&lineage[..shared]);
        }
    }
    let path = down(&lineage[..lineage.len() - 1]).filter(|path| !path.is_empty())?;
    Some(format!("{}.{path}", scope_path(metadata[target].scope)))
}

fn scope_path(scope: Scope) -> &'static str {
    match scope {
        Scope::PacketHeader => "trace.packet.header",
        Scope::PacketContext => "stream.packet.context",
        Scope::EventHeader => "stream.event.header",
        Scope::CommonContext => "stream.event.context",
        Scope::SpecificContext => "event.context",
        Scope::Payload => "event.fields",
    }
}
