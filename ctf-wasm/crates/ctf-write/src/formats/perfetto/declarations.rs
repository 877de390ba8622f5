//! The tracks and names of the events themselves, each described just before its first use.
//!
//! Their ids follow from the metadata, so any thread can use one. They are odd, and those of lanes even.

use super::messages::{InternedData, NEEDS_STATE, STATE_CLEARED, TrackDescriptor};
use crate::formats::values::{name_of_class, short_path};
use ctf_core::FieldId;
use ctf_read::{Problem, TraceSet};
use foldhash::HashSet;
use std::sync::Arc;

/// The ids of the names of the arguments that lanes have.
pub(super) const OPEN: u64 = 1;
pub(super) const UNCERTAIN: u64 = 2;
pub(super) const OBJECT: u64 = 3;

/// Traces, classes and tracks are given by their indexes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Declaration {
    Start,
    StreamGroup,
    CounterGroup,
    Track(usize),
    Class { trace: usize, class: usize },
    Field { trace: usize, field: FieldId },
    Counter { trace: usize, class: usize, field: FieldId },
}

/// Some packets.
#[derive(Default)]
pub(super) struct Piece {
    pub bytes: Vec<u8>,
    /// What must have been declared by each of these offsets, in order.
    pub needs: Vec<(usize, Declaration)>,
    /// The events that are too large to be in it.
    pub left_out: Vec<Problem>,
}

pub(super) struct Ids {
    pub set: Arc<TraceSet>,
    /// The classes and the fields before each trace, and then in all.
    starts: Vec<(u64, u64)>,
}

impl Ids {
    pub fn new(set: &Arc<TraceSet>) -> Self {
        let mut starts = vec![(0, 0)];
        for metadata in set.traces.iter().map(|trace| trace.schema.metadata()) {
            let (classes, fields) = starts[starts.len() - 1];
            starts.push((
                classes + metadata.events.len() as u64,
                fields + metadata.fields.len() as u64,
            ));
        }
        Self { set: set.clone(), starts }
    }

    /// The track of the stream with this index, which it shares with the files that go on from it.
    pub fn track_of(&self, stream: usize) -> Declaration {
        Declaration::Track(crate::formats::track_of(&self.set, stream))
    }

    /// A track's UUID, or the id of a name. That of a field's labels is one more than the field's.
    #[inline(always)]
    pub fn of(&self, declaration: Declaration) -> u64 {
        match declaration {
            Declaration::Start => 0,
            Declaration::StreamGroup => 1,
            Declaration::CounterGroup => 3,
            Declaration::Track(track) => 5 + 4 * track as u64,
            Declaration::Class { trace, class } => 1 + 2 * (self.starts[trace].0 + class as u64),
            Declaration::Field { trace, field } => {
                OBJECT + 1 + 2 * (self.starts[trace].1 + u64::from(field.0))
            }
            Declaration::Counter { trace, class, field } => {
                let (all_classes, _) = self.starts[self.starts.len() - 1];
                7 + 4 * (u64::from(field.0) * all_classes + self.starts[trace].0 + class as u64)
            }
        }
    }

    /// Appends the packets of `piece`, with what they need and is not yet `declared`.
    pub fn write(&self, piece: &Piece, declared: &mut HashSet<Declaration>, out: &mut Vec<u8>) {
        let mut written = 0;
        self.declare(Declaration::Start, declared, out);
        for &(offset, need) in &piece.needs {
            if !declared.contains(&need) {
                out.extend_from_slice(
                    &piece.bytes[std::mem::replace(&mut written, offset)..offset],
                );
                self.declare(need, declared, out);
            }
        }
        out.extend_from_slice(&piece.bytes[written..]);
    }

    fn declare(&self, what: Declaration, declared: &mut HashSet<Declaration>, out: &mut Vec<u8>) {
        if !declared.insert(what) {
            return;
        }
        let (set, id) = (&self.set, self.of(what));
        let metadata = |trace: usize| set.traces[trace].schema.metadata();
        let mut track = |name: String, group: Option<Declaration>| {
            group.into_iter().for_each(|group| self.declare(group, declared, out));
            let is_counter = group == Some(Declaration::CounterGroup);
            TrackDescriptor::named(name, group.map(|group| self.of(group)), is_counter)
                .write(id, out);
        };
        match what {
            Declaration::Start => {
                let names = [(OPEN, "open"), (UNCERTAIN, "uncertain"), (OBJECT, "object")];
                InternedData::of_arguments(names.map(|(id, name)| (id, name.into())))
                    .write(STATE_CLEARED | NEEDS_STATE, out);
            }
            Declaration::StreamGroup => track("Events".into(), None),
            Declaration::CounterGroup => track("Fields".into(), None),
            Declaration::Track(index) => {
                let file = set.stream_file(set.tracks[index].start);
                let name = if set.traces.len() == 1 { file.name() } else { &file.path };
                track(name.into(), Some(Declaration::StreamGroup));
            }
            Declaration::Counter { trace, class, field } => {
                let class = name_of_class(&metadata(trace).events[class]);
                let name = format!("{class}.{}", short_path(metadata(trace), field));
                track(name, Some(Declaration::CounterGroup));
            }
            Declaration::Class { trace, class } => {
                let name = name_of_class(&metadata(trace).events[class]);
                InternedData::of_event(id, name).write(NEEDS_STATE, out);
            }
            Declaration::Field { trace, field } => {
                let name = short_path(metadata(trace), field);
                let has_labels = metadata(trace)[field].kind.has_labels();
                let label = has_labels.then(|| (id + 1, format!("{name}_label")));
                InternedData::of_arguments([(id, name)].into_iter().chain(label))
                    .write(NEEDS_STATE, out);
            }
        }
    }
}
