//! Perfetto's protobuf trace. A first pass learns the names of threads and spans, which an event
//! may give long after they first appear.

mod lanes;
mod messages;
mod tracks;

use super::values::{
    MonotonicTimes, Occurrences, ScalarValue, class_name, hexadecimal, is_in_array, labels,
    short_path, shown_fields,
};
use crate::formats::Settings;
use crate::writer::{Outbox, PassOrder, Writer, Written};
use ctf_analysis::SavedNames;
use ctf_core::Nanos;
use ctf_encode::RawValues;
use ctf_export::{LaneEvent, LaneExporter};
use ctf_metadata::{Kind, Scope};
use ctf_read::{Event, Events, Problem, TraceSet};
use lanes::LaneWriter;
use messages::{Argument, INSTANT, TrackEvent, annotation};
use std::sync::Arc;
use tracks::Tracks;

pub(crate) struct Perfetto {
    set: Arc<TraceSet>,
    exporter: LaneExporter,
    lane_events: Vec<LaneEvent>,
    tracks: Tracks,
    lanes: LaneWriter,
    shown: Vec<Vec<bool>>,
    /// For each field of each trace, once it has occurred: its name, and whether it is in an array.
    names: Vec<Vec<Option<(String, bool)>>>,
    is_writing: bool,
    monotonic: MonotonicTimes,
    /// The times of the first event and the last.
    times: Option<(Nanos, Nanos)>,
    raw: RawValues,
    occurrences: Occurrences,
}

impl Perfetto {
    pub fn new(set: &Arc<TraceSet>, settings: &Settings, out: &mut Outbox) -> Written<Self> {
        let exporter = LaneExporter::new(set, &settings.rules)?;
        out.warn_of_rules(&exporter.warnings);
        let (lane_events, lanes, monotonic, times, raw, occurrences) = Default::default();
        let shown = shown_fields(set);
        Ok(Self {
            set: set.clone(),
            exporter,
            lane_events,
            tracks: Tracks::new(out.create(&settings.name)),
            lanes,
            names: shown.iter().map(|fields| vec![None; fields.len()]).collect(),
            shown,
            is_writing: false,
            monotonic,
            times,
            raw,
            occurrences,
        })
    }

    fn take_lane_events(&mut self, out: &mut Outbox) {
        let Self { set, exporter, tracks, lane_events, lanes, is_writing, .. } = self;
        exporter.take_events(lane_events);
        for event in lane_events.drain(..) {
            if *is_writing {
                lanes.write(event, (set, exporter), tracks, out)
            } else {
                lanes.survey(event)
            }
        }
    }

    fn write_instant(&mut self, stream: usize, its: &Event<'_>, time: Nanos, out: &mut Outbox) {
        let (metadata, trace, uuid) = (
            its.metadata(),
            self.set.streams[stream].trace,
            self.tracks.stream(&self.set, stream, out),
        );
        if !self.raw.record_event(its, false) {
            return out.leave_out(&self.set, stream, its);
        }
        let (mut debug_annotations, has_counters) =
            (Vec::new(), !self.lanes.has_plots && !self.exporter.has_rule(stream, its));
        self.occurrences.next_event(metadata);
        for &cell in self.raw.cells.iter().filter(|cell| self.shown[trace][cell.field.0 as usize]) {
            let (id, field) = (cell.field, &metadata[cell.field]);
            let Some(scalar) = ScalarValue::of(metadata, &self.raw, cell) else { continue };
            let known = &mut self.names[trace][id.0 as usize];
            let (name, is_element) = &*known
                .get_or_insert_with(|| (short_path(metadata, id), is_in_array(metadata, id)));
            let (argument, number) = match scalar {
                ScalarValue::Unsigned(value) => (Argument::Unsigned(value), Some(value as f64)),
                ScalarValue::Signed(value) => (Argument::Signed(value), Some(value as f64)),
                ScalarValue::Float(value) => {
                    (Argument::Double(value), Some(value).filter(|its| its.is_finite()))
                }
                ScalarValue::Boolean(value) => (Argument::Boolean(value), None),
                ScalarValue::Wide(digits) => (Argument::Text(digits), None),
                ScalarValue::Text(text) => (Argument::Text(text.into_owned()), None),
                ScalarValue::Blob(bytes) => (Argument::Text(hexadecimal(bytes)), None),
            };
            // Addresses and states are no quantities.
            let is_quantity = !field.kind.has_labels()
                && !matches!(&field.kind, Kind::Integer(its) if its.base != 10);
            if let Some(number) = number.filter(|_| {
                has_counters && is_quantity && !is_element && field.scope == Scope::Payload
            }) {
                let uuid = self.tracks.counter(
                    (trace, id, its.class_index()),
                    || format!("{}.{name}", class_name(its)),
                    out,
                );
                self.tracks.write(time, TrackEvent::counter(uuid, number), out);
            }
            let name = if *is_element {
                format!("{name}_{}", self.occurrences.add(id))
            } else {
                name.clone()
            };
            let label = labels(metadata, &self.raw, cell)
                .map(|text| annotation(format!("{name}_label"), Argument::Text(text)));
            debug_annotations.extend([annotation(name, argument)].into_iter().chain(label));
        }
        self.tracks.write(
            time,
            TrackEvent { debug_annotations, ..TrackEvent::named(INSTANT, uuid, class_name(its)) },
            out,
        );
    }
}

impl Writer for Perfetto {
    fn passes(&self) -> u32 {
        2
    }

    fn wants_names(&self) -> bool {
        true
    }

    fn take_names(&mut self, stream: usize, saved_names: SavedNames) {
        self.exporter.restore_names(stream, saved_names);
    }

    fn next_pass(&mut self, done: u32, out: &mut Outbox) -> Written<Option<PassOrder>> {
        if done == 1 {
            if let Some((first, _)) =
                self.times.filter(|(first, last)| first.0 < 0 || last.0 > i64::MAX.into())
            {
                self.tracks.origin = first;
                out.change(
                    "Perfetto cannot hold these times, so they count from the first event".into(),
                );
            }
            std::mem::take(&mut self.monotonic).report_changes(out);
            self.exporter.finish();
            self.take_lane_events(out);
            self.exporter.rewind();
            self.is_writing = true;
        } else if done == 2 {
            self.exporter.finish();
            self.take_lane_events(out);
        }
        Ok((done < 2).then_some(PassOrder::Time))
    }

    fn events(&mut self, stream: usize, events: &Events<'_>, out: &mut Outbox) -> Written {
        for event in events.iter() {
            let time = self.monotonic.time(&event);
            self.exporter.apply(stream, &event, event.time().unwrap_or(time));
            self.take_lane_events(out);
            if self.is_writing {
                self.write_instant(stream, &event, time, out);
            } else {
                self.times = Some((self.times.map_or(time, |(first, _)| first), time));
            }
        }
        Ok(())
    }

    fn problem(&mut self, stream: usize, problem: &Problem, out: &mut Outbox) {
        self.exporter.problem(stream, problem);
        let time =
            problem.time.zip(self.times).map(|(time, (first, last))| time.clamp(first, last));
        if let Some(time) = time.filter(|_| self.is_writing && problem.loss != Default::default()) {
            let (uuid, name) =
                (self.tracks.stream(&self.set, stream, out), format!("Lost: {}", problem.loss));
            self.tracks.write(time, TrackEvent::named(INSTANT, uuid, name), out);
        }
    }
}
