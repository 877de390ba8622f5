//! The paths of lengths and tags.

use ctf_core::FieldId;
use ctf_metadata::{Kind, Metadata, Scope};
use foldhash::HashSet;
use std::sync::Arc;

/// The names and spellings inside each field, which can hide those further out.
#[derive(Default)]
pub(crate) struct Paths(HashSet<(FieldId, Arc<str>)>);

impl Paths {
    pub fn new(metadata: &Metadata) -> Self {
        let inner = metadata.fields.iter().filter_map(|field| Some((field.parent?, field)));
        let names =
            inner.flat_map(|(id, its)| [(id, its.name.clone()), (id, its.spelling.clone())]);
        Self(names.collect())
    }

    /// A path that every reader follows from the field `from` to `target`, if there is one. Such a
    /// path only goes down through structures. Babeltrace 2.0 takes only one name as a variant's tag.
    pub fn between(&self, metadata: &Metadata, from: FieldId, target: FieldId) -> Option<String> {
        let is_tag = matches!(metadata[from].kind, Kind::Variant { .. } | Kind::Optional { .. });
        any_path(metadata, self, from, target).filter(|path| !(is_tag && path.contains('.')))
    }
}

fn any_path(metadata: &Metadata, paths: &Paths, from: FieldId, target: FieldId) -> Option<String> {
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
        let hides = |&id: &FieldId| {
            [&first.name, &first.spelling].iter().any(|&name| paths.0.contains(&(id, name.clone())))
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
