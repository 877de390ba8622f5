//! Which column each field goes in.

use crate::jsonl::Json;
use crate::template::{LineTemplate, Punctuation};
use ctf_core::FieldId;
use ctf_metadata::{Kind, Metadata, Scope};
use ctf_read::{TraceSet, field_path};
use std::collections::HashMap;

/// The columns of fields, scope by scope, and within a scope as the metadata first has them.
pub(super) struct CsvColumns {
    pub names: Vec<String>,
    /// How many of the first columns are for packet contexts.
    pub of_packets: usize,
    pub traces: Vec<TraceColumns>,
}

/// Where the fields of one trace go.
pub(super) struct TraceColumns {
    /// The target of each field.
    pub targets: Vec<ColumnTarget>,
    /// For the fields that are written as JSON.
    pub template: LineTemplate,
}

#[derive(Clone, Copy)]
pub(super) enum ColumnTarget {
    Nowhere,
    /// The field is a cell of this column. Any labels are in the next column.
    Cell(usize),
    /// The field is part of the JSON in this column.
    Json(usize),
}

/// A path that fields share.
struct Heading {
    scope: Scope,
    path: String,
    has_labels: bool,
}

impl CsvColumns {
    pub fn new(set: &TraceSet, occurs: &dyn Fn(usize, usize) -> bool) -> Self {
        let mut builder = ColumnsBuilder::default();
        let mut traces: Vec<_> = (set.traces.iter().enumerate())
            .map(|(index, trace)| {
                builder.trace(trace.schema.metadata(), |class| occurs(index, class))
            })
            .collect();
        let mut headings: Vec<_> = builder.headings.into_iter().enumerate().collect();
        headings.sort_by_key(|(_, heading)| heading.scope);
        let (mut names, mut of_packets, mut columns) = (Vec::new(), 0, vec![0; headings.len()]);
        for (index, Heading { scope, path, has_labels }) in headings {
            columns[index] = names.len();
            let labels = has_labels.then(|| format!("{path}.labels"));
            names.extend([path].into_iter().chain(labels));
            if scope == Scope::PacketContext {
                of_packets = names.len();
            }
        }
        for target in traces.iter_mut().flat_map(|layout| &mut layout.targets) {
            if let ColumnTarget::Cell(index) | ColumnTarget::Json(index) = target {
                *index = columns[*index];
            }
        }
        Self { names, of_packets, traces }
    }
}

/// Its targets hold the indexes of headings, since columns have no places until all are known.
#[derive(Default)]
struct ColumnsBuilder {
    headings: Vec<Heading>,
    by_path: HashMap<String, usize>,
}

impl ColumnsBuilder {
    fn trace(&mut self, metadata: &Metadata, occurs: impl Fn(usize) -> bool) -> TraceColumns {
        let shown = metadata.shown_fields(Json::hides);
        let (mut targets, mut compounds) = (vec![ColumnTarget::Nowhere; shown.len()], Vec::new());
        let mut is_new = vec![true; metadata.streams.len()];
        let mut pending = Vec::new();
        for (_, class) in metadata.events.iter().enumerate().filter(|(index, _)| occurs(*index)) {
            if std::mem::take(&mut is_new[class.stream]) {
                let stream = &metadata.streams[class.stream];
                pending
                    .extend([stream.packet_context, stream.common_context].into_iter().flatten());
            }
            pending.extend([class.specific_context, class.payload].into_iter().flatten());
        }
        pending.reverse();
        while let Some(id) = pending.pop() {
            let holder = metadata[id].parent.map(|parent| &metadata[parent].kind);
            let is_option = matches!(holder, Some(Kind::Variant { .. } | Kind::Optional { .. }));
            match &metadata[id].kind {
                _ if !shown[id.0 as usize] => {}
                Kind::Null => {}
                Kind::Structure(members) | Kind::Union(members) if !is_option => {
                    pending.extend(members.iter().rev());
                }
                Kind::Variant { options, .. } => {
                    pending.extend(options.iter().rev().map(|option| option.field))
                }
                Kind::Optional { present, .. } => pending.push(present.field),
                Kind::Structure(_) | Kind::Union(_) | Kind::Array { .. } => {
                    let target = ColumnTarget::Json(self.heading(metadata, id));
                    targets[id.0 as usize..][..metadata[id].extent as usize].fill(target);
                    compounds.push(id);
                }
                Kind::Integer(_) | Kind::Float { .. } | Kind::Text { .. } | Kind::Blob(_) => {
                    targets[id.0 as usize] = ColumnTarget::Cell(self.heading(metadata, id));
                }
            }
        }
        TraceColumns {
            targets,
            template: LineTemplate::of_values(&Json, metadata, &shown, &compounds),
        }
    }

    fn heading(&mut self, metadata: &Metadata, id: FieldId) -> usize {
        let (field, headings) = (&metadata[id], &mut self.headings);
        let index = *self.by_path.entry(field_path(metadata, id)).or_insert_with_key(|path| {
            headings.push(Heading { scope: field.scope, path: path.clone(), has_labels: false });
            headings.len() - 1
        });
        headings[index].has_labels |= field.kind.has_labels();
        index
    }
}
