//! The rules that only reading every field can check.

use crate::{
    Events, Metadata, Place, Problem, ProblemKind, Severity, TraceSet, Visitor, WideInteger,
};
use ctf_core::{ByteOrder, Role};
use ctf_metadata::Printable;
use std::cell::Cell;

/// Reads every field of the events that it is given, which must come stream by stream.
#[derive(Debug, Default)]
pub struct Checker {
    /// The stream and the offset of the packet in hand.
    packet: Option<(usize, u64)>,
    last_order: Cell<Option<ByteOrder>>,
}

/// Finds the first field that shares a byte with one of the other byte order.
#[derive(Clone, Copy)]
struct Orders<'a> {
    metadata: &'a Metadata,
    last: &'a Cell<Option<ByteOrder>>,
    clash: &'a Cell<Option<Place>>,
}

/// The times of a packet, where they are too wide to wrap.
struct Ends<'a> {
    metadata: &'a Metadata,
    begin: u64,
    end: u64,
}

impl Checker {
    /// Reports what is wrong in `events` of the stream with this index.
    pub fn check(
        &mut self,
        set: &TraceSet,
        stream: usize,
        events: &Events<'_>,
        mut report: impl FnMut(Problem),
    ) {
        let (metadata, clash) = (events.schema().metadata(), Cell::new(None));
        for event in events.iter() {
            let orders = Orders { metadata, last: &self.last_order, clash: &clash };
            let packet = Some((stream, event.packet_offset()));
            let mut violation = |offset: u64, message: String| {
                let (path, offset) =
                    (&set.stream_file(stream).path, Some(event.packet_offset() + offset));
                let problem = Problem::new(Severity::Violation, ProblemKind::Field, path, message);
                report(Problem { offset, time: event.time(), ..problem });
            };
            if std::mem::replace(&mut self.packet, packet) != packet {
                event.visit_packet(&mut { orders }, &mut { orders });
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
            event.visit(&mut { orders }, &mut { orders });
            if let Some(place) = clash.take() {
                let field = metadata.path(place.field);
                let message = format!(
                    "field `{}` changes the byte order in the middle of a byte",
                    Printable(&field)
                );
                violation(place.position.floor_bytes(), message);
            }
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
        let layout = self.metadata[place.field].kind.layout();
        let order = layout.and_then(|layout| layout.order.or(self.metadata.native_order));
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
