//! From the model to a program.

mod emit;
mod legs;
mod runs;
mod shortcuts;
mod slots;

use crate::known::KnownAlignment;
use crate::{Metadata, Scope};
use ctf_core::program::{Align, Body, Case, Entry, Field, Hop, Leg, Op, Rows, Save, Stream};
use ctf_core::{FieldId, Program, Role};
use runs::FixedRun;
use slots::SlotAllocator;

/// Whether to compile for speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    /// Fields join into runs, and usual shapes get instructions of their own.
    On,
    /// Each field is aligned, checked and read by itself. Tests hold the other to this one.
    Off,
}

/// A program that owns its tables.
#[derive(Clone, Debug, Default)]
pub struct Compiled {
    slots: usize,
    ops: Vec<Op>,
    fields: Vec<Field>,
    saves: Vec<Save>,
    cases: Vec<Case>,
    streams: Vec<Stream>,
    stream_ids: Vec<(u64, u32)>,
    entries: Vec<Entry>,
    hops: Vec<Hop>,
    legs: Vec<Leg>,
    bodies: Vec<u32>,
    packet_header: u32,
    sizes_in_bytes: bool,
}

impl Compiled {
    /// Compiles `metadata`. A byte order that is still open is taken as little-endian, and a unit
    /// of packet sizes as bits.
    pub fn new(metadata: &Metadata, fusion: Fusion) -> Self {
        let code = Self {
            bodies: vec![0; metadata.events.len()],
            sizes_in_bytes: metadata.sizes_in_bytes == Some(true),
            ..Self::default()
        };
        let mut compiler = Compiler {
            metadata,
            fused: fusion == Fusion::On,
            code,
            slots: SlotAllocator::new(metadata),
            run: FixedRun::default(),
            known: KnownAlignment::PACKET_START,
        };
        compiler.trace();
        Self { slots: compiler.slots.most(), ..compiler.code }
    }

    /// The program, borrowed.
    #[inline]
    pub fn program(&self) -> Program<'_> {
        Program {
            slots: self.slots,
            ops: &self.ops,
            fields: &self.fields,
            saves: &self.saves,
            cases: &self.cases,
            streams: &self.streams,
            stream_ids: &self.stream_ids,
            entries: &self.entries,
            hops: &self.hops,
            legs: &self.legs,
            bodies: &self.bodies,
            packet_header: self.packet_header,
            sizes_in_bytes: self.sizes_in_bytes,
        }
    }
}

struct Compiler<'m> {
    metadata: &'m Metadata,
    fused: bool,
    code: Compiled,
    slots: SlotAllocator<'m>,
    /// The run that fields are joining.
    run: FixedRun,
    /// What is known of the position after that run.
    known: KnownAlignment,
}

impl Compiler<'_> {
    fn trace(&mut self) {
        let metadata = self.metadata;
        self.code.packet_header = self.stretch(&[metadata.packet_header]);
        let after_header = self.known;
        let mut classes = vec![Vec::new(); metadata.streams.len()];
        for (class, event) in metadata.events.iter().enumerate() {
            classes[event.stream].push(class);
        }
        for (stream, classes) in classes.iter().enumerate() {
            self.known = after_header;
            self.stream(stream, classes);
            self.code.stream_ids.push((metadata.streams[stream].id, stream as u32));
        }
        self.code.stream_ids.sort_by_cached_key(|&(id, _)| id);
    }

    fn stream(&mut self, index: usize, classes: &[usize]) {
        let metadata = self.metadata;
        let stream = &metadata.streams[index];
        let packet_context = self.stretch(&[stream.packet_context]);
        self.known = KnownAlignment::NOTHING;
        let event_header = self.stretch(&[stream.event_header]);
        let after_header = self.known;
        let quick = self.code.quick_header(event_header).filter(|_| self.fused);

        let is_packet = |scope| scope < Scope::EventHeader;
        let mut needs_packet_slots = self.depends_on(&[stream.event_header], is_packet);
        let mut needs_header_slots = false;
        let mut alignment = None;
        let mut entries = Vec::new();
        for &class in classes {
            let event = &metadata.events[class];
            let roots = [stream.common_context, event.specific_context, event.payload];
            self.known = after_header;
            let first = self.stretch(&roots);
            self.code.bodies[class] = first;
            needs_packet_slots |= self.depends_on(&roots, is_packet);
            let needs_header = self.depends_on(&roots, |scope| scope == Scope::EventHeader);
            needs_header_slots |= needs_header;
            let leading = stream.event_header.or(roots.into_iter().flatten().next());
            let leading = leading.map_or(1, |root| metadata[root].alignment);
            alignment = Some(leading.min(alignment.unwrap_or(leading)));

            let is_quick = quick.as_ref().is_some_and(|quick| quick.serves(event.id))
                && !needs_header
                && roots.iter().all(|&root| metadata.with_role(root, Role::Timestamp).is_none());
            let body = match self.code.fixed_size(first..self.code.ops.len() as u32 - 1) {
                _ if !is_quick => Body::General,
                Some((align, bits)) => Body::Fixed { align, bits },
                None => {
                    quick.and_then(|quick| self.code.legs(&quick, first)).unwrap_or(Body::Variable)
                }
            };
            let size = quick.and_then(|quick| shortcuts::whole_size(&quick, body)).unwrap_or(0);
            entries.push(Entry { id: event.id, class: class as u32, size, body });
        }
        let default_id = if let [only] = entries[..] { only.id } else { 0 };
        let (dense, sparse) = self.code.add_entries(entries);
        let added = &self.code.entries[dense.start as usize..];
        let hop = |entry| quick.and_then(|quick| shortcuts::hop(&quick, entry)).unwrap_or_default();
        self.code.hops.extend(added.iter().map(hop));
        self.code.streams.push(Stream {
            packet_context,
            event_header,
            quick_header: quick,
            event_align: Align(alignment.unwrap_or(1) as u32 - 1),
            dense,
            sparse,
            default_id,
            needs_packet_slots,
            needs_header_slots,
        });
    }

    /// Compiles consecutive scopes as one stretch, and returns its first instruction.
    fn stretch(&mut self, roots: &[Option<FieldId>]) -> u32 {
        let first = self.code.ops.len() as u32;
        self.slots.start_stretch(roots);
        roots.iter().flatten().for_each(|&root| self.field(root));
        self.push(Op::End);
        first
    }

    /// Whether a field inside `roots` has its length or selector in one of these scopes.
    fn depends_on(&self, roots: &[Option<FieldId>], scopes: impl Fn(Scope) -> bool) -> bool {
        let metadata = self.metadata;
        let fields = roots.iter().flat_map(|&root| metadata.subtree(root));
        let mut locations = fields.filter_map(|id| metadata[id].kind.dependency());
        locations.any(|location| scopes(metadata[location.targets[0]].scope))
    }
}

impl Compiled {
    /// Low ids go in a table indexed by id, as far as that does not leave it mostly holes.
    fn add_entries(&mut self, mut entries: Vec<Entry>) -> (Rows, Rows) {
        entries.sort_by_cached_key(|entry| entry.id);
        let reach = 64 + 4 * entries.len() as u64;
        let (dense, sparse) = entries.split_at(entries.partition_point(|entry| entry.id < reach));
        let start = self.entries.len();
        for entry in dense {
            let holes = (self.entries.len() - start) as u64..entry.id;
            self.entries.extend(holes.map(|id| Entry {
                id,
                class: 0,
                size: 0,
                body: Body::Undeclared,
            }));
            self.entries.push(*entry);
        }
        let middle = self.entries.len() as u32;
        self.entries.extend(sparse);
        (
            Rows { start: start as u32, end: middle },
            Rows { start: middle, end: self.entries.len() as u32 },
        )
    }
}
