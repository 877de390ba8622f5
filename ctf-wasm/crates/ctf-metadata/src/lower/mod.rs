//! From the types that a front end declares to the model.

mod aliases;
mod declared;
mod expand;
mod locate;
mod validate;

pub(crate) use aliases::Aliases;
pub use declared::interchange_exponent_bits;
pub(crate) use declared::*;
pub(crate) use expand::is_unsigned_number;

use crate::diagnostic::{At, Outcome, Report};
use crate::{Annotations, Dialect, EventClass, Field, Kind, Metadata, Scope, StreamClass};
use ctf_core::{FieldId, Role};
use foldhash::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

/// The type of a scope, if it has one.
pub(crate) type Root = Option<Rc<Type>>;

/// Builds a model class by class. A class with an error is left out, and the rest still serve.
pub(crate) struct Lowering<'r> {
    pub metadata: Metadata,
    pub report: &'r mut Report,
    /// The roots that the scope being expanded can refer to, indexed by [`Scope`].
    roots: [Option<FieldId>; 6],
    /// The fields being expanded, from the root inwards.
    open: Vec<(FieldId, Rc<Type>)>,
    /// Members by their parent and their spelling or name.
    members: HashMap<(FieldId, Arc<str>), FieldId>,
    work: Work,
    /// The index of each stream class and the work of its common context, unless it has an error.
    streams: HashMap<u64, Option<(usize, usize)>>,
    event_ids: HashSet<(usize, u64)>,
    /// Where each stream class and each event class is declared.
    stream_places: Vec<At>,
    event_places: Vec<At>,
}

impl<'r> Lowering<'r> {
    pub fn new(dialect: Dialect, report: &'r mut Report) -> Self {
        let metadata = Metadata {
            dialect,
            uuid: None,
            native_order: None,
            sizes_in_bytes: Some(false),
            environment: Vec::new(),
            clocks: Vec::new(),
            packet_header: None,
            streams: Vec::new(),
            events: Vec::new(),
            callsites: Vec::new(),
            annotations: Annotations::default(),
            fields: Vec::new(),
        };
        Self {
            metadata,
            report,
            roots: [None; 6],
            open: Vec::new(),
            members: HashMap::default(),
            work: Work::default(),
            streams: HashMap::default(),
            event_ids: HashSet::default(),
            stream_places: Vec::new(),
            event_places: Vec::new(),
        }
    }

    pub fn packet_header(&mut self, header: Root) -> Outcome<()> {
        [self.metadata.packet_header] = self.scopes([(Scope::PacketHeader, header)])?;
        Ok(())
    }

    /// Adds a stream class with its packet context, event header and common context, and returns
    /// its index. Given an error instead, it only keeps the class's events from being blamed.
    pub fn stream(&mut self, at: At, id: u64, roots: Outcome<[Root; 3]>) -> Outcome<usize> {
        if self.streams.contains_key(&id) {
            return Err(self.report.error(at, format!("a second stream class has the id {id}")));
        }
        self.streams.insert(id, None);
        let [packet_context, event_header, common_context] = roots?;
        // A map of the fields repeats the packet header for each stream class.
        self.spend(at, self.roots[0].map_or(0, |header| self.metadata[header].extent as usize))?;
        let [packet_context, event_header, common_context] = self.scopes([
            (Scope::PacketContext, packet_context),
            (Scope::EventHeader, event_header),
            (Scope::CommonContext, common_context),
        ])?;
        let index = self.metadata.streams.len();
        let class = StreamClass {
            id,
            packet_context,
            event_header,
            common_context,
            ..StreamClass::default()
        };
        self.metadata.streams.push(class);
        let work = self.metadata.subtree(common_context).map(|id| rows(&self.metadata[id].kind));
        self.streams.insert(id, Some((index, work.sum())));
        self.stream_places.push(at);
        Ok(index)
    }

    /// The id of the stream class, if exactly one was declared.
    pub fn only_stream_id(&self) -> Option<u64> {
        self.streams.keys().next().copied().filter(|_| self.streams.len() == 1)
    }

    /// Adds an event class with its specific context and payload, unless it has an error.
    pub fn event(&mut self, at: At, stream_id: u64, class: EventClass, roots: [Root; 2]) {
        let Some(&stream) = self.streams.get(&stream_id) else {
            self.report.error(at, format!("no stream class has the id {stream_id}"));
            return;
        };
        let Some((stream, common_work)) = stream else { return };
        if !self.event_ids.insert((stream, class.id)) {
            let id = class.id;
            self.report.error(at, format!("a second event class of its stream has the id {id}"));
            return;
        }
        let StreamClass { packet_context, event_header, common_context, .. } =
            self.metadata.streams[stream];
        self.roots[1..4].copy_from_slice(&[packet_context, event_header, common_context]);
        let [context, payload] = roots;
        // Each class is compiled with its own copy of the common context.
        let lowered = self.spend(at, common_work).and_then(|()| {
            self.scopes([(Scope::SpecificContext, context), (Scope::Payload, payload)])
        });
        if let Ok([specific_context, payload]) = lowered {
            self.metadata.events.push(EventClass { stream, specific_context, payload, ..class });
            self.event_places.push(at);
        }
    }

    /// The member or option of `parent` that has this name or spelling.
    pub fn member(&self, parent: FieldId, name: &Arc<str>) -> Option<FieldId> {
        self.members.get(&(parent, name.clone())).copied()
    }

    /// For dialects that declare roles: adds those that they have no way to.
    pub fn add_roles_by_name(&mut self) {
        let in_context = |field: &&mut Field| field.scope == Scope::PacketContext;
        for field in self.metadata.fields.iter_mut().filter(in_context) {
            match (&*field.name, &field.kind) {
                ("cpu_id", Kind::Integer(_)) => field.roles.push(Role::Cpu),
                ("header_crc32", Kind::Integer(_)) => field.roles.push(Role::HeaderCrc),
                _ => {}
            }
        }
    }

    /// Checks what can only be checked once the front end has assigned the roles.
    pub fn finish(mut self) -> Metadata {
        self.validate();
        self.metadata
    }

    /// Expands consecutive scopes. If one has an error, none of their fields is kept.
    fn scopes<const N: usize>(
        &mut self,
        scopes: [(Scope, Root); N],
    ) -> Outcome<[Option<FieldId>; N]> {
        let (first_scope, first_field) = (scopes[0].0 as usize, self.metadata.fields.len());
        self.roots[first_scope..].fill(None);
        let expanded = scopes.iter().try_for_each(|(scope, root)| {
            root.as_ref().map_or(Ok(()), |root| self.expand_root(*scope, root))
        });
        if expanded.is_err() {
            self.open.clear();
            for field in self.metadata.fields.drain(first_field..) {
                if let Some(parent) = field.parent {
                    self.members.remove(&(parent, field.spelling));
                    self.members.remove(&(parent, field.name));
                }
            }
        }
        expanded.map(|()| std::array::from_fn(|index| self.roots[first_scope + index]))
    }

    pub fn spend(&mut self, at: At, work: usize) -> Outcome<()> {
        self.work.spend(at, work, self.report)
    }
}

/// About how many rows a field takes in a program, without those inside it.
fn rows(kind: &Kind) -> usize {
    let ranges = match kind {
        Kind::Optional { present, .. } => present.ranges.len(),
        Kind::Variant { options, .. } => options.iter().map(|option| option.ranges.len()).sum(),
        _ => 0,
    };
    1 + ranges + kind.dependency().map_or(0, |location| location.targets.len() - 1)
}
