//! A model that CTF 1.8 or CTF 2 can describe, made from one of any dialect.
//!
//! For CTF 1.8, that means the part of it that Babeltrace and Trace Compass read.

mod changes;
mod fields;
mod frame;
mod identifiers;
mod names;
mod scalars;
mod selectors;
mod tree;
mod tsdl;

pub use changes::FieldChange;

use changes::{Changes, Lack};
use ctf_core::{ByteOrder, FieldId, Role};
use ctf_metadata::{Indescribable, Kind, Metadata, Target, check_room};
use foldhash::HashSet;
use std::sync::Arc;
use tsdl::Paths;

/// Metadata in a [`Target`] dialect. Its classes have the indexes that they had in the source.
#[derive(Debug)]
#[non_exhaustive]
pub struct Adapted {
    /// The model.
    pub metadata: Metadata,
    /// The model as text.
    pub text: String,
    /// What became of each field of the source.
    pub field_map: Vec<FieldMapping>,
    /// How values differ from the source's.
    pub changes: Vec<FieldChange>,
}

/// What became of a field.
#[derive(Clone, Copy, Debug, Default)]
pub struct FieldMapping {
    /// The field that stands for it, unless it is left out.
    pub field: Option<FieldId>,
    /// A new field just before that one, which holds its length or the index of its option.
    pub lead: Option<FieldId>,
    /// For an option of a variant, whether it is still one. Options that nothing selects are
    /// dropped.
    pub is_option: bool,
}

/// Describes the same stream bytes in `target`, if that can be done.
pub fn describe(source: &Metadata, target: Target) -> Result<Adapted, Indescribable> {
    Adapter::new(source, target, true).finish()
}

/// Describes streams that hold the same events in the nearest types that `target` has, behind
/// plain headers with times and sizes of 64 bits.
pub fn reencode(source: &Metadata, target: Target) -> Result<Adapted, Indescribable> {
    Adapter::new(source, target, false).finish()
}

/// Like [`reencode`], but all packets get a sequence number, so that gaps can be shown.
pub fn reencode_numbered(source: &Metadata, target: Target) -> Result<Adapted, Indescribable> {
    Adapter { numbers_packets: true, ..Adapter::new(source, target, false) }.finish()
}

struct Adapter<'m> {
    original: &'m Metadata,
    /// A copy of `original`, with the names and labels that the target needs.
    source: Metadata,
    target: Target,
    keeps_bytes: bool,
    numbers_packets: bool,
    order: ByteOrder,
    /// What a new field may not be called.
    names: HashSet<Arc<str>>,
    /// In CTF 1.8, the variants and optionals whose selector has a label for each option.
    labelled: selectors::Labelled,
    changes: Changes,
    paths: Paths,
    frame: frame::FrameSummary,
    /// The events' own contexts that become part of their payloads.
    joined_contexts: HashSet<FieldId>,
}

impl<'m> Adapter<'m> {
    fn new(original: &'m Metadata, target: Target, keeps_bytes: bool) -> Self {
        let mut orders = original.fields.iter().filter_map(|field| field.kind.layout()?.order);
        Self {
            original,
            source: original.clone(),
            target,
            keeps_bytes,
            numbers_packets: false,
            order: original.native_order.or_else(|| orders.next()).unwrap_or(ByteOrder::Little),
            names: HashSet::default(),
            labelled: selectors::Labelled::default(),
            changes: Changes::new(target.dialect()),
            paths: Paths::default(),
            frame: frame::FrameSummary::new(original),
            joined_contexts: fields::joined_contexts(original, target),
        }
    }

    /// Notes that a field's value is shown in another way.
    fn change(&mut self, id: FieldId, lack: Lack) {
        self.changes.add(self.original, id, lack);
    }

    /// Like [`Self::change`], for a field whose bytes differ too.
    fn change_bytes(&mut self, id: FieldId, lack: Lack) {
        self.change(id, lack);
        self.changes.obstruct(self.original, id, lack.0);
    }

    fn finish(mut self) -> Result<Adapted, Indescribable> {
        check_room(self.original, self.target)?;
        self.settle_roles();
        self.rename();
        self.settle_selectors();
        self.paths = Paths::new(&self.source);
        self.names = self.source.fields.iter().map(|field| field.name.clone()).collect();
        let (metadata, field_map) = self.rebuild();
        let changes = self.changes.finish(self.keeps_bytes)?;
        let text = match self.target {
            Target::Ctf1 => tsdl::to_tsdl(&metadata),
            Target::Ctf2 => {
                // No packet is written compressed or encrypted, so these are only numbers.
                let is_scheme =
                    |role: &Role| matches!(role, Role::CompressionScheme | Role::EncryptionScheme);
                let mut plain = metadata.clone();
                plain.fields.iter_mut().for_each(|field| field.roles.retain(|its| !is_scheme(its)));
                ctf_metadata::to_ctf2(&plain)?
            }
        };
        Ok(Adapted { metadata, text, field_map, changes })
    }

    fn rebuild(&mut self) -> (Metadata, Vec<FieldMapping>) {
        let mut flat = tree::Flattener::new(self.source.fields.len());
        let packet_header = flat.root(self.packet_header());
        let (mut streams, mut events) = (self.source.streams.clone(), self.source.events.clone());
        for (index, stream) in streams.iter_mut().enumerate() {
            stream.packet_context = flat.root(self.packet_context(index));
            stream.event_header = flat.root(self.event_header(index));
            // Babeltrace 2.0.4 aborts on some contexts that no event has.
            let is_used = self.target == Target::Ctf2 || self.frame.classes[index].count > 0;
            stream.common_context =
                flat.root(self.scope(stream.common_context.filter(|_| is_used)));
        }
        for event in &mut events {
            let [context, payload] = self.body(event);
            (event.specific_context, event.payload) = (flat.root(context), flat.root(payload));
        }
        for (field, id) in self.source.fields.iter().zip((0..).map(FieldId)) {
            let Kind::Variant { options, .. } = &field.kind else { continue };
            for option in options {
                flat.field_map[option.field.0 as usize].is_option = self.can_be_chosen(id, option);
            }
        }
        let mut metadata = std::mem::take(&mut self.source);
        metadata.dialect = self.target.dialect();
        (metadata.native_order, metadata.sizes_in_bytes) = (Some(self.order), Some(false));
        (metadata.packet_header, metadata.fields) = (packet_header, flat.fields);
        (metadata.streams, metadata.events) = (streams, events);
        (metadata, flat.field_map)
    }
}
