//! Checks of the format's rules that need every field to be read.

use ctf_core::{Bits, ByteOrder, Cycles, Role, Window};
use ctf_metadata::{Field, Printable};
use ctf_read::{
    Events, FileInfo, Metadata, Place, Problem, ProblemKind, Severity, TraceSet, Visitor,
    WideInteger,
};
use std::cell::Cell;

/// Checks what a scan does not in the events that it is given, which must come stream by stream.
#[derive(Debug, Default)]
pub struct Checker {
    /// The stream and the offset of the packet in hand.
    packet: Option<(usize, u64)>,
    last_order: Cell<Option<ByteOrder>>,
    /// The index of the trace in hand, and whether its fields have both byte orders.
    trace: Option<(usize, bool)>,
}

/// Finds the first field that shares a byte with one of the other byte order.
#[derive(Clone, Copy)]
struct Orders<'a> {
    metadata: &'a Metadata,
    last: &'a Cell<Option<ByteOrder>>,
    clash: &'a Cell<Option<Place>>,
}

/// Collects a packet's begin and end timestamps, if they are too wide to wrap.
struct Ends<'a> {
    metadata: &'a Metadata,
    begin: u64,
    end: u64,
}

impl Checker {
    /// What is wrong in `events` of the stream with this index, in the order of the file.
    pub fn check(&mut self, set: &TraceSet, stream: usize, events: &Events<'_>) -> Vec<Problem> {
        let (mut problems, trace) = (Vec::new(), set.streams[stream].trace);
        let mut report = |problem| problems.push(problem);
        check_content_ends(set.stream_file(stream), events, &mut report);
        let (metadata, clash) = (events.schema().metadata(), Cell::new(None));
        self.trace.take_if(|(known, _)| *known != trace);
        let (_, may_clash) = *self.trace.get_or_insert_with(|| (trace, mixes_orders(metadata)));
        let mut next = 0;
        while let Some(record) = events.records().get(next) {
            let event = events.get(next);
            // Otherwise only its packet has anything to check.
            next += match may_clash {
                true => 1,
                false => events.records()[next..].partition_point(|its| its.tag == record.tag),
            };
            let orders = Orders { metadata, last: &self.last_order, clash: &clash };
            let packet = Some((stream, event.packet_offset()));
            let mut violation = |offset: u64, message: String| {
                let (path, offset) =
                    (&set.stream_file(stream).path, Some(event.packet_offset() + offset));
                let mut problem =
                    Problem::new(Severity::Violation, ProblemKind::Field, path, message);
                (problem.offset, problem.time) = (offset, event.time());
                report(problem);
            };
            if std::mem::replace(&mut self.packet, packet) != packet {
                if may_clash {
                    event.visit_packet(&mut { orders }, &mut { orders });
                }
                let mut ends = Ends { metadata, begin: 0, end: 0 };
                event.visit_packet(&mut (), &mut ends);
                // A tracer that is stopped short leaves the end at zero.
                if (1..ends.begin).contains(&ends.end) {
                    let Ends { begin, end, .. } = ends;
                    violation(
                        0,
                        format!("the packet ends at cycle {end}, before it begins at {begin}"),
                    );
                }
            }
            if may_clash {
                event.visit(&mut { orders }, &mut { orders });
            }
            if let Some(place) = clash.take() {
                let field = metadata.path(place.field);
                let message = format!(
                    "field `{}` changes the byte order in the middle of a byte",
                    Printable(&field)
                );
                violation(place.position.floor_bytes(), message);
            }
        }
        problems.sort_by_key(|problem| problem.offset);
        problems
    }
}

fn order_of(metadata: &Metadata, field: &Field) -> Option<ByteOrder> {
    field.kind.layout().and_then(|layout| layout.order.or(metadata.native_order))
}

fn mixes_orders(metadata: &Metadata) -> bool {
    let mut orders = metadata.fields.iter().filter_map(|field| order_of(metadata, field));
    orders.next().is_some_and(|first| orders.any(|other| other != first))
}

/// Alignment padding belongs to the event after it, so content that ends in padding ends in part of
/// an event.
fn check_content_ends(file: &FileInfo, events: &Events<'_>, report: &mut impl FnMut(Problem)) {
    let program = events.schema().program();
    let mut slots = vec![0; program.slots];
    let heads = events.packet_starts().map(|(offset, head, _)| (offset, head, None));
    let mut count = 0;
    let lasts = events.records().chunk_by(|a, b| a.tag == b.tag).filter_map(|of_packet| {
        count += of_packet.len();
        let event = Some(events.get(count - 1)).filter(|event| !event.is_unpacked())?;
        Some((event.packet_offset(), event.packet_head(), Some((event, of_packet.last()?))))
    });
    for (offset, head, last) in heads.chain(lasts) {
        let Ok(packet) = program.read_packet(head, &mut slots) else { continue };
        let reached = last.map_or(Ok(packet.head), |(event, record)| {
            let window = Window::new(event.bytes_onwards(), record.position.floor_bytes());
            program.visit_event(packet.stream, record, window, &mut slots, &mut (), &mut ())
        });
        let Ok(Bits(reached)) = reached else { continue };
        let end = packet
            .size
            .map_or(Bits::from_bytes(file.size.saturating_sub(offset)), |(content, _)| content)
            .0;
        // Only a content size in bits can leave out the rest of the last byte.
        let is_exact = program.cursor(&packet, Cycles(0)).end_is_exact;
        let (left, alignment) =
            (end.saturating_sub(reached), program.event_alignment(packet.stream).0);
        if left >= if is_exact { 1 } else { 8 } && reached.next_multiple_of(alignment) == end {
            let message = format!(
                "the content ends in part of an event: {} that would align one, and no more",
                ctf_capture::counted(left, "bit")
            );
            let mut problem =
                Problem::new(Severity::Violation, ProblemKind::Field, &file.path, message);
            let time = last.and_then(|(event, _)| event.time());
            (problem.offset, problem.time) = (Some(offset + reached / 8), time);
            report(problem);
        }
    }
}

impl Visitor for Ends<'_> {
    fn unsigned(&mut self, place: Place, value: u64) {
        let field = &self.metadata[place.field];
        let is_wide = field.kind.layout().is_none_or(|layout| layout.bits >= 64);
        if is_wide && field.roles.contains(&Role::Timestamp) {
            self.begin = value;
        } else if is_wide && field.roles.contains(&Role::EndTimestamp) {
            self.end = value;
        }
    }
}

impl Orders<'_> {
    fn number(&self, place: Place) {
        let order = order_of(self.metadata, &self.metadata[place.field]);
        let last = self.last.replace(order);
        if !place.position.0.is_multiple_of(8) && last.is_some() && last != order {
            self.clash.set(self.clash.get().or(Some(place)));
        }
    }
}

impl Visitor for Orders<'_> {
    fn unsigned(&mut self, place: Place, _: u64) {
        self.number(place);
    }

    fn signed(&mut self, place: Place, _: i64) {
        self.number(place);
    }

    fn wide(&mut self, place: Place, _: WideInteger<'_>) {
        self.number(place);
    }

    fn boolean(&mut self, place: Place, _: bool) {
        self.number(place);
    }

    fn float(&mut self, place: Place, _: f64) {
        self.number(place);
    }
}
