//! The fields that frame packets and events: kept where the target can give them their roles, and
//! otherwise replaced by plain ones.

use super::changes::Lack;
use super::tree::AdaptedNode;
use super::{Adapter, Target};
use ctf_core::{FieldId, Role};
use ctf_metadata::ctf2::has_name;
use ctf_metadata::tsdl::name_of_role;
use ctf_metadata::{Dialect, Field, Kind, Length, Metadata, Scope, StreamClass};
use foldhash::{HashMap, HashSet};
use std::sync::Arc;

const HIDDEN: Lack = ("fields with a role that readers show", "no longer shown");
const PLACE: &str = "such place for a field of this role";

/// What adapting each stream class needs to know of the whole source, worked out once.
pub(super) struct FrameSummary {
    /// The event class ids of each stream class.
    pub classes: Vec<ClassIds>,
    /// The first field of each role in the packet header.
    header_roles: HashMap<Role, FieldId>,
    /// The names in packet contexts that readers show.
    shown_names: HashSet<Arc<str>>,
}

/// The ids of some event classes.
#[derive(Clone, Copy, Default)]
pub(super) struct ClassIds {
    pub count: usize,
    highest: u64,
}

impl FrameSummary {
    pub fn new(source: &Metadata) -> Self {
        let mut classes = vec![ClassIds::default(); source.streams.len()];
        for event in &source.events {
            let ids = &mut classes[event.stream];
            *ids = ClassIds { count: ids.count + 1, highest: ids.highest.max(event.id) };
        }
        let mut header_roles = HashMap::default();
        for id in source.subtree(source.packet_header) {
            source[id].roles.iter().for_each(|&role| _ = header_roles.entry(role).or_insert(id));
        }
        let is_shown = |field: &&Field| field.scope == Scope::PacketContext && !field.bookkeeping;
        let shown_names = source.fields.iter().filter(is_shown).map(|its| its.name.clone());
        Self { classes, header_roles, shown_names: shown_names.collect() }
    }
}

impl Adapter<'_> {
    /// Whether the field is dropped, because plain headers replace it.
    pub(super) fn is_left_out(&self, id: FieldId) -> bool {
        let field = &self.source[id];
        !self.keeps_bytes && (field.bookkeeping || field.scope.is_header())
    }

    pub(super) fn settle_roles(&mut self) {
        let original = self.original;
        let is_tsdl = matches!(original.dialect, Dialect::Ctf1 | Dialect::Draft);
        let has_sequence_bits = |field: &Field| field.roles.contains(&Role::SequenceBits);
        let loses_sequence =
            self.target == Target::Ctf2 && original.fields.iter().any(has_sequence_bits);
        for field in &mut self.source.fields {
            // A mapping in a header would give a role, and readers allow a stream one clock.
            let keeps_clock =
                is_tsdl && original.clocks.len() == 1 && field.scope > Scope::EventHeader;
            field.clock.take_if(|_| !keeps_clock);
            field.roles.retain(|role| match role {
                Role::Uuid => original.uuid.is_some(),
                Role::Timestamp | Role::EndTimestamp => self.keeps_bytes,
                Role::SequenceNumber => !loses_sequence,
                _ => true,
            });
        }
        for (field, id) in original.fields.iter().zip((0..).map(FieldId)) {
            if self.target == Target::Ctf2
                && !field.bookkeeping
                && self.source[id].roles.iter().any(has_name)
            {
                self.change(id, HIDDEN);
            }
        }
        if self.keeps_bytes {
            (0..original.fields.len() as u32).for_each(|id| self.check_role(FieldId(id)));
            original
                .streams
                .iter()
                .enumerate()
                .for_each(|(index, its)| self.check_stream(index, its));
        }
    }

    fn check_role(&mut self, id: FieldId) {
        let source = &self.source;
        let Field { roles, scope, kind, .. } = &source[id];
        let Some(&role) = roles.first() else { return };
        let bits = kind.layout().map(|layout| layout.bits);
        let is_in_array =
            source.lineage(id).skip(1).any(|id| matches!(source[id].kind, Kind::Array { .. }));
        let is_ctf1 = self.target == Target::Ctf1;
        let obstacle = match role {
            Role::TotalSize | Role::ContentSize if source.sizes_in_bytes != Some(false) => {
                Some("sizes in bytes")
            }
            _ if name_of_role(*scope, role).is_none() => Some(PLACE),
            Role::Magic
                if bits != Some(32) || source.subtree(source.packet_header).nth(1) != Some(id) =>
            {
                Some(PLACE)
            }
            _ if !is_ctf1 || !source[id].bookkeeping => None,
            _ if roles.len() > 1 => Some("fields with several roles"),
            _ if bits > Some(64) => Some("such wide fields with a role"),
            _ if is_in_array
                || !source[id]
                    .parent
                    .is_some_and(|id| matches!(source[id].kind, Kind::Structure(_))) =>
            {
                Some(PLACE)
            }
            _ if *scope != Scope::EventHeader && source.lineage(id).count() != 2 => Some(PLACE),
            _ => None,
        };
        obstacle.into_iter().for_each(|what| self.changes.obstruct(self.original, id, what));
        if self.source[id].bookkeeping {
            self.make_unsigned(id);
        }
    }

    fn check_stream(&mut self, index: usize, stream: &StreamClass) {
        let original = self.original;
        let mut has_time = false;
        for id in
            original.subtree(stream.packet_context).chain(original.subtree(stream.event_header))
        {
            if original[id]
                .roles
                .iter()
                .any(|role| matches!(role, Role::Timestamp | Role::EndTimestamp))
            {
                self.source[id].clock =
                    stream.clock.map(|clock| original.clocks[clock].name.as_str().into());
                has_time = true;
            }
        }
        let has_class_id = original.with_role(stream.event_header, Role::EventClassId).is_some();
        let has_stream_id = self.frame.header_roles.contains_key(&Role::StreamClassId);
        let is_ctf1 = self.target == Target::Ctf1;
        let (scope, what) = match () {
            () if !has_stream_id && (index > 0 || is_ctf1 && stream.id > 0) => {
                (Scope::PacketHeader, "stream classes with an id that no field gives")
            }
            () if !has_class_id && self.frame.classes[index].count > 1 => {
                (Scope::EventHeader, "event classes with an id that no field gives")
            }
            () if has_time != stream.clock.is_some() && (is_ctf1 || has_time) => {
                (Scope::EventHeader, "clocks without timestamps, or timestamps without clocks")
            }
            () => return,
        };
        self.changes.obstruct_at(|| scope.name().to_owned(), what);
    }

    pub(super) fn packet_header(&mut self) -> Option<AdaptedNode> {
        let (original, scope) = (self.original, Scope::PacketHeader);
        if self.keeps_bytes {
            return self.scope(original.packet_header);
        }
        let mut members = vec![self.plain(scope, Role::Magic, 32)];
        if original.uuid.is_some() {
            let (length, element) =
                (Length::Fixed(16), Box::new(AdaptedNode::unsigned("", scope, 8, self.order)));
            let kind = if self.target == Target::Ctf1 {
                Kind::Array { length, element }
            } else {
                Kind::Blob(length)
            };
            members.push(AdaptedNode { kind, ..self.plain(scope, Role::Uuid, 8) });
        }
        let bits =
            bits_for(original.streams.iter().map(|stream| stream.id).max().unwrap_or(0)).max(32);
        members.push(self.plain(scope, Role::StreamClassId, bits));
        if original.with_role(original.packet_header, Role::StreamId).is_some() {
            members.push(self.plain(scope, Role::StreamId, 64));
        }
        Some(AdaptedNode::structure("", scope, members))
    }

    pub(super) fn packet_context(&mut self, index: usize) -> Option<AdaptedNode> {
        let (original, scope) = (self.original, Scope::PacketContext);
        let stream = &original.streams[index];
        let own = self.scope(stream.packet_context);
        if self.keeps_bytes {
            return own;
        }
        let mut members = Vec::new();
        if stream.clock.is_some() {
            members.extend(
                [Role::Timestamp, Role::EndTimestamp].map(|role| self.time(stream, scope, role)),
            );
        }
        members
            .extend([Role::ContentSize, Role::TotalSize].map(|role| self.plain(scope, role, 64)));
        // A counter keeps its width, and so wraps where it did.
        for role in [Role::DiscardedEvents, Role::SequenceNumber] {
            let in_header = self.frame.header_roles.get(&role).copied();
            let counter = original.with_role(stream.packet_context, role).or(in_header);
            if let Some(counter) = counter.filter(|&id| self.is_left_out(id)) {
                let bits = original[counter].kind.layout().map_or(64, |layout| layout.bits.min(64));
                members.push(self.plain(scope, role, bits));
            } else if counter.is_none() && self.numbers_packets && role == Role::SequenceNumber {
                members.push(self.plain(scope, role, 64));
            }
        }
        if let Some(AdaptedNode { kind: Kind::Structure(own) | Kind::Union(own), .. }) = own {
            members.extend(own.into_iter().map(|member| *member));
        }
        Some(AdaptedNode::structure("", scope, members))
    }

    pub(super) fn event_header(&mut self, index: usize) -> Option<AdaptedNode> {
        let (stream, scope) = (&self.original.streams[index], Scope::EventHeader);
        if self.keeps_bytes {
            return self.scope(stream.event_header);
        }
        let id = self.plain(scope, Role::EventClassId, bits_for(self.frame.classes[index].highest));
        let time = stream.clock.map(|_| self.time(stream, scope, Role::Timestamp));
        Some(AdaptedNode::structure("", scope, [id].into_iter().chain(time).collect()))
    }

    fn plain(&self, scope: Scope, role: Role, bits: u32) -> AdaptedNode {
        let name = name_of_role(scope, role).unwrap_or_default();
        // In CTF 1.8, any other field of this name has been renamed.
        let name = match (self.target, scope) {
            (Target::Ctf2, Scope::PacketContext) if self.frame.shown_names.contains(name) => {
                self.unused_name(name)
            }
            _ => name.to_owned(),
        };
        let mut node = AdaptedNode::unsigned(&name, scope, bits, self.order);
        (node.field.roles, node.field.bookkeeping) = (vec![role], true);
        node
    }

    fn time(&self, stream: &StreamClass, scope: Scope, role: Role) -> AdaptedNode {
        let mut node = self.plain(scope, role, 64);
        node.field.clock = stream.clock.map(|clock| self.source.clocks[clock].name.as_str().into());
        node
    }
}

fn bits_for(highest: u64) -> u32 {
    (highest.checked_ilog2().unwrap_or(0) + 1).next_power_of_two().max(16)
}
