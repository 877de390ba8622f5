//! Each event as an instant with its fields, and its plain numbers as counters.

use super::declarations::{Declaration, Ids, Piece};
use super::event_packet::{EventPacket, EventType, Name, timestamp};
use crate::formats::scalars::{ScalarReader, ScalarSink};
use crate::formats::time_axis::TimeAxis;
use crate::formats::values::{Occurrences, ScalarValue, is_in_array, short_path, shown_fields};
use crate::writer::left_out;
use ctf_core::{FieldId, Nanos};
use ctf_metadata::{Kind, Metadata, Scope};
use ctf_read::{Event, Round, TraceSet};
use std::fmt::Write;
use std::sync::{Arc, OnceLock};

/// A guess, so that the bytes seldom move.
const BYTES_PER_EVENT: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum FieldUse {
    Hidden,
    Plain,
    /// A number that may be a counter.
    Quantity,
    Labelled,
    /// It is in an array, so each of its values has a name of its own.
    Element,
}

/// What all threads need to encode instants.
pub(super) struct Instants {
    pub ids: Ids,
    /// For each field of each trace, with its name once an element has needed that.
    fields: Vec<Vec<(FieldUse, OnceLock<String>)>>,
    /// For each class of each trace, whether no rule is about it.
    is_unruled: Vec<Vec<bool>>,
}

/// What is not known of the whole file before it is written.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Layout {
    /// What is taken off every time.
    pub origin: Nanos,
    /// Whether the rules plot anything. If not, plain numbers become counters.
    pub has_plots: bool,
}

impl Instants {
    /// `has_rule` is given the indexes of a stream and of a class.
    pub fn new(set: &Arc<TraceSet>, has_rule: impl Fn(usize, usize) -> bool) -> Self {
        let fields = set.traces.iter().zip(shown_fields(set)).map(|(trace, shown)| {
            let used = |(id, is_shown)| match is_shown {
                true => use_of(trace.schema.metadata(), FieldId(id)),
                false => FieldUse::Hidden,
            };
            (0..).zip(shown).map(|field| (used(field), OnceLock::new())).collect()
        });
        let mut is_unruled = vec![Vec::new(); set.traces.len()];
        for (index, stream) in set.streams.iter().enumerate() {
            let known = &mut is_unruled[stream.trace];
            let classes = known.len()..set.stream_schema(index).metadata().events.len();
            known.extend(classes.map(|class| !has_rule(index, class)));
        }
        Self { ids: Ids::new(set), fields: fields.collect(), is_unruled }
    }

    /// `times` has had the events before `round`. It gives up once it has `most_bytes`.
    pub fn encode(
        &self,
        round: &Round<'_>,
        (mut times, layout): (TimeAxis, Layout),
        most_bytes: usize,
    ) -> Option<Piece> {
        let (mut piece, mut encoder) = (Piece::default(), Encoder::default());
        let events: usize = round.runs.iter().map(|&(_, count)| count).sum();
        piece.bytes.reserve(events * BYTES_PER_EVENT);
        encoder.seen.resize(self.fields.len(), Default::default());
        encoder.seen_tracks.resize(self.ids.set.streams.len(), 0);
        for (stream, events) in round.in_order() {
            for event in events.iter() {
                let time = timestamp(times.place(stream, &event), layout.origin);
                encoder.write(self, (stream, &event), (time, layout.has_plots), &mut piece);
                if piece.bytes.len() >= most_bytes {
                    return None;
                }
            }
        }
        Some(piece)
    }
}

fn use_of(metadata: &Metadata, id: FieldId) -> FieldUse {
    let field = &metadata[id];
    match &field.kind {
        _ if is_in_array(metadata, id) => FieldUse::Element,
        kind if kind.has_labels() => FieldUse::Labelled,
        // Addresses are no quantities.
        Kind::Integer(integer) if integer.base != 10 => FieldUse::Plain,
        _ if field.scope == Scope::Payload => FieldUse::Quantity,
        _ => FieldUse::Plain,
    }
}

/// The state of one piece.
#[derive(Default)]
struct Encoder {
    /// For each trace, which of its classes and which of its fields the piece has needed.
    seen: Vec<[Vec<bool>; 2]>,
    /// By stream, the UUID of its track once the piece has needed that.
    seen_tracks: Vec<u64>,
    reader: ScalarReader,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    quantities: Vec<(FieldId, f64)>,
    occurrences: Occurrences,
    /// The name of the last element in the event, if it has had one.
    element: String,
}

impl Encoder {
    #[inline(always)]
    fn write(
        &mut self,
        instants: &Instants,
        (stream, event): (usize, &Event<'_>),
        (time, has_plots): (u64, bool),
        Piece { bytes, needs, left_out: too_large }: &mut Piece,
    ) {
        let (Self { seen, seen_tracks, reader, scratch }, ids) = (self, &instants.ids);
        let (trace, class, start) =
            (ids.set.streams[stream].trace, event.class_index(), bytes.len());
        let ([seen_classes, seen_fields], fields) = (&mut seen[trace], &instants.fields[trace][..]);
        if seen_tracks[stream] == 0 {
            seen_tracks[stream] = ids.of(ids.track_of(stream));
            needs.push((start, ids.track_of(stream)));
            seen_classes.resize(instants.is_unruled[trace].len(), false);
            seen_fields.resize(fields.len(), false);
        }
        if !std::mem::replace(&mut seen_classes[class], true) {
            needs.push((start, Declaration::Class { trace, class }));
        }
        let packet = EventPacket::begin(EventType::Instant, seen_tracks[stream], time, bytes)
            .named(Name::Interned(ids.of(Declaration::Class { trace, class })));
        let has_counters = !has_plots && instants.is_unruled[trace][class];
        scratch.quantities.clear();
        scratch.element.clear();
        let mut arguments = Arguments {
            packet,
            metadata: event.metadata(),
            fields,
            first_id: ids.of(Declaration::Field { trace, field: FieldId(0) }),
            has_counters,
            is_seen: seen_fields,
            need: &mut |field| needs.push((start, Declaration::Field { trace, field })),
            scratch,
        };
        if !reader.read(event, &mut arguments) {
            bytes.truncate(start);
            return too_large.push(left_out(&ids.set, stream, event));
        }
        arguments.packet.end();
        for &(field, value) in &scratch.quantities {
            let counter = Declaration::Counter { trace, class, field };
            needs.push((start, counter));
            EventPacket::write_counter(ids.of(counter), time, value, bytes);
        }
    }
}

/// Adds the fields of one event to its packet.
struct Arguments<'a> {
    packet: EventPacket<'a>,
    metadata: &'a Metadata,
    fields: &'a [(FieldUse, OnceLock<String>)],
    /// Of the name of the trace's first field.
    first_id: u64,
    has_counters: bool,
    is_seen: &'a mut [bool],
    need: &'a mut dyn FnMut(FieldId),
    scratch: &'a mut Scratch,
}

impl Arguments<'_> {
    #[inline(never)]
    fn element(&mut self, field: FieldId, value: &ScalarValue<'_>) {
        let Scratch { occurrences, element, .. } = self.scratch;
        if element.is_empty() {
            occurrences.next_event(self.metadata);
        }
        element.clone_from(
            self.fields[field.0 as usize].1.get_or_init(|| short_path(self.metadata, field)),
        );
        _ = write!(element, "_{}", occurrences.add(field));
        self.packet.argument(Name::Text(element), value);
    }
}

impl ScalarSink for Arguments<'_> {
    #[inline(always)]
    fn value(&mut self, field: FieldId, value: ScalarValue<'_>) -> bool {
        let used = self.fields[field.0 as usize].0;
        if used == FieldUse::Hidden {
            return false;
        }
        if used == FieldUse::Element {
            self.element(field, &value);
            return self.metadata[field].kind.has_labels();
        }
        if !std::mem::replace(&mut self.is_seen[field.0 as usize], true) {
            (self.need)(field);
        }
        self.packet.argument(Name::Interned(self.first_id + 2 * u64::from(field.0)), &value);
        if self.has_counters && used == FieldUse::Quantity {
            self.scratch.quantities.extend(match value {
                ScalarValue::Unsigned(value) => Some((field, value as f64)),
                ScalarValue::Signed(value) => Some((field, value as f64)),
                ScalarValue::Float(value) if value.is_finite() => Some((field, value)),
                _ => None,
            });
        }
        used == FieldUse::Labelled
    }

    fn labels(&mut self, field: FieldId, labels: &str) {
        let name = if self.fields[field.0 as usize].0 == FieldUse::Element {
            self.scratch.element.push_str("_label");
            Name::Text(&self.scratch.element)
        } else {
            Name::Interned(self.first_id + 2 * u64::from(field.0) + 1)
        };
        self.packet.argument(name, &ScalarValue::Text(labels.into()));
    }
}
