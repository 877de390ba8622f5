//! JSON CTF: a file for each trace, with the packets of all its streams in the order of their starts.

use super::binary::StreamNames;
use super::layout::OutputLayout;
use super::repacker::{RepackContext, Repacker};
use super::sink::{PacketHead, PacketSink, StreamDestination};
use crate::formats::Settings;
use crate::writer::{ConversionSource, FileId, Outbox, PassOrder, Writer, Written, trace_paths};
use ctf_analysis::SavedNames;
use ctf_core::{ByteOrder, Nanos};
use ctf_encode::RawValues;
use ctf_encode::json::{EXTERNAL, key, write_event, write_head, write_string};
use ctf_metadata::{Dialect, Metadata};
use ctf_read::{Events, Problem, Reader, TraceSet};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

/// Beyond this much text, a packet is written before its end is known. Reading then puts its
/// sizes and times right.
const HELD_BYTES: usize = 32 << 20;
const INDENT: &str = "      ";

struct PacketText {
    destination: StreamDestination,
    begin: Option<Nanos>,
    /// The header and the context as text, until they have been written.
    head: Option<Vec<u8>>,
    /// The text of the events that have not been written.
    events: Vec<u8>,
    has_events: bool,
    /// Once it is closed, whether its times hold those of its events.
    covers: Option<bool>,
}

/// The packets of a track that wait for their turn.
#[derive(Default)]
struct PacketQueue(VecDeque<PacketText>);

impl PacketSink for PacketQueue {
    const WANTS_VALUES: bool = true;

    fn open(
        &mut self,
        destination: StreamDestination,
        begin: Option<Nanos>,
        head: PacketHead<'_>,
        _: &mut Outbox,
    ) {
        let head = Some(head_text(head));
        self.0.push_back(PacketText {
            destination,
            begin,
            head,
            events: Vec::new(),
            has_events: false,
            covers: None,
        });
    }

    fn event(&mut self, metadata: &Metadata, class: usize, values: &RawValues) {
        let Some(PacketText { events, has_events, .. }) = self.0.back_mut() else { return };
        events.extend(std::mem::replace(has_events, true).then_some(b','));
        events.extend_from_slice(b"\n        ");
        write_event(metadata, class, values, events);
    }

    fn close(&mut self, head: PacketHead<'_>, covers: bool) {
        if let Some(packet) = self.0.back_mut() {
            (packet.head, packet.covers) =
                (packet.head.take().map(|_| head_text(head)), Some(covers));
        }
    }
}

fn head_text(PacketHead { metadata, class, values }: PacketHead<'_>) -> Vec<u8> {
    let mut text = Vec::new();
    write_head(metadata, class, values, INDENT, &mut text);
    text
}

struct JsonTrack {
    repacker: Repacker,
    queue: PacketQueue,
    has_ended: bool,
}

#[derive(Default)]
pub(crate) struct JsonWriter {
    set: Arc<TraceSet>,
    layouts: Vec<OutputLayout>,
    /// For each trace, the path of its file, and of its metadata if that is apart.
    paths: Vec<(String, Option<String>)>,
    /// For each trace, its file and whether that has a packet yet.
    files: Vec<(FileId, bool)>,
    names: StreamNames,
    tracks: Vec<JsonTrack>,
    /// The track that is being read. `unread` has the tracks not yet begun, and `ready` those with
    /// a packet to write, by its start.
    current: Option<usize>,
    unread: Vec<usize>,
    ready: BinaryHeap<Reverse<(Option<Nanos>, usize)>>,
    /// Whether the current track's first packet is the next to be written.
    is_writing: bool,
    is_cut: bool,
}

impl JsonWriter {
    pub fn new(source: &ConversionSource, settings: &Settings) -> Written<Self> {
        let set = source.set();
        let layouts: Vec<_> = (0..set.traces.len())
            .map(|trace| OutputLayout::new(set, trace, None))
            .collect::<Result<_, _>>()?;
        let paths = trace_paths(set, &settings.name).into_iter().map(|path| {
            let stem = path.strip_suffix(".json").unwrap_or(&path);
            let metadata = settings.external_metadata.then(|| format!("{stem}.metadata"));
            (if set.traces.len() > 1 { format!("{path}.json") } else { path }, metadata)
        });
        Ok(Self {
            set: set.clone(),
            layouts,
            paths: paths.collect(),
            names: StreamNames::new(set),
            is_cut: source.is_cut(),
            ..Self::default()
        })
    }

    fn start_file(&mut self, trace: usize, out: &mut Outbox) -> FileId {
        let text = &self.layouts[trace].text();
        let (target, (path, external)) = (&self.layouts[trace].target, &self.paths[trace]);
        let reference = external.as_ref().map(|path| {
            let file = out.create(path);
            out.append(file, text.as_bytes());
            format!("{EXTERNAL}{}", path.rsplit('/').next().unwrap_or(path))
        });
        let (file, metadata) = (out.create(path), target.metadata());
        out.write(file, |out| {
            out.extend(format!("{{\n  \"{}\": ", key::METADATA).bytes());
            write_string(reference.as_ref().unwrap_or(text), out);
            let is_open = || {
                ctf_metadata::parse(text.as_bytes())
                    .metadata
                    .is_some_and(|its| its.native_order.is_none())
            };
            if metadata.dialect == Dialect::Draft || metadata.dialect != Dialect::Ctf2 && is_open()
            {
                let order = if metadata.native_order == Some(ByteOrder::Big) { "be" } else { "le" };
                let unit = if metadata.sizes_in_bytes == Some(true) { "bytes" } else { "bits" };
                out.extend(
                    format!(
                        ",\n  \"{}\": \"{order}\",\n  \"{}\": \"{unit}\"",
                        key::BYTE_ORDER,
                        key::SIZE_UNIT
                    )
                    .bytes(),
                );
            }
            out.extend(format!(",\n  \"{}\": [", key::PACKETS).bytes());
        });
        file
    }

    fn finish(&mut self, track: usize, is_last: bool, out: &mut Outbox) {
        let JsonTrack { repacker, queue, .. } = &mut self.tracks[track];
        if let Some(stream) = repacker.stream() {
            let layout = &mut self.layouts[self.set.streams[stream].trace];
            repacker.finish(is_last, &mut RepackContext { layout, sink: queue, out });
        }
        // After an obstacle, none of this is kept.
        queue.0.iter_mut().for_each(|packet| _ = packet.covers.get_or_insert(true));
    }

    /// Writes as much of a track's first packet as is ready. Returns whether that was all of it.
    fn write(&mut self, track: usize, out: &mut Outbox) -> bool {
        let queue = &mut self.tracks[track].queue.0;
        let Some(packet) = queue.front_mut() else { return true };
        if packet.covers.is_none() && packet.head.is_some() && packet.events.len() < HELD_BYTES {
            return false;
        }
        let (file, has_packet) = &mut self.files[self.set.streams[packet.destination.stream].trace];
        out.write(*file, |out| {
            if let Some(head) = packet.head.take() {
                out.extend(std::mem::replace(has_packet, true).then_some(b','));
                out.extend(format!("\n    {{\n{INDENT}\"{}\": ", key::STREAM).bytes());
                write_string(self.names.of(packet.destination), out);
                out.extend_from_slice(b",\n");
                out.extend(head);
                out.extend(format!("{INDENT}\"{}\": [", key::EVENTS).bytes());
            }
            out.append(&mut packet.events);
            if let Some(covers) = packet.covers {
                let keep = if covers {
                    String::new()
                } else {
                    format!(",\n{INDENT}\"{}\": true", key::KEEP_TIMES)
                };
                out.extend(format!("\n{INDENT}]{keep}\n    }}").bytes());
            }
        });
        packet.covers.is_some() && queue.pop_front().is_some()
    }
}

impl Writer for JsonWriter {
    fn is_folder(&self) -> bool {
        self.paths.len() > 1
    }

    fn side_file(&self) -> Option<&str> {
        self.paths[0].1.as_deref().filter(|_| !self.is_folder())
    }

    fn wants_names(&self) -> bool {
        true
    }

    fn take_names(&mut self, stream: usize, saved_names: SavedNames) {
        self.layouts[self.set.streams[stream].trace].saved_names = Some(saved_names);
    }

    fn next_pass(&mut self, done: u32, out: &mut Outbox) -> Written<Option<PassOrder>> {
        if done > 0 && !OutputLayout::retry(&mut self.layouts, out)? {
            self.files.iter().for_each(|&(file, _)| out.append(file, b"\n  ]\n}\n"));
            return Ok(None);
        }
        self.files =
            (0..self.layouts.len()).map(|trace| (self.start_file(trace, out), false)).collect();
        let track = |_| JsonTrack {
            repacker: Repacker::new(self.set.clone(), self.is_cut),
            queue: PacketQueue::default(),
            has_ended: false,
        };
        self.tracks = self.set.tracks.iter().map(track).collect();
        self.unread = (0..self.tracks.len()).rev().collect();
        Ok(Some(PassOrder::Tracks(self.tracks.len())))
    }

    fn events(&mut self, stream: usize, events: &Events<'_>, out: &mut Outbox) -> Written {
        let Some(track) = self.current else { return Ok(()) };
        if self.tracks[track].repacker.stream().is_some_and(|last| last != stream) {
            self.finish(track, false, out);
        }
        let (JsonTrack { repacker, queue, .. }, layout) =
            (&mut self.tracks[track], &mut self.layouts[self.set.streams[stream].trace]);
        repacker.events(stream, events, &mut RepackContext { layout, sink: queue, out });
        Ok(())
    }

    fn problem(&mut self, stream: usize, problem: &Problem, _: &mut Outbox) {
        self.current
            .into_iter()
            .for_each(|track| self.tracks[track].repacker.problem(stream, problem));
    }

    fn steer(&mut self, reader: &mut Reader, has_ended: bool, out: &mut Outbox) -> bool {
        if let Some(track) = self.current.filter(|_| has_ended) {
            self.finish(track, true, out);
            self.tracks[track].has_ended = true;
        }
        loop {
            if let Some(track) = self.current {
                if self.is_writing && !self.write(track, out) {
                    break reader.turn_to(track);
                }
                self.is_writing = false;
                match self.tracks[track].queue.0.front() {
                    Some(packet) => self.ready.push(Reverse((packet.begin, track))),
                    None if !self.tracks[track].has_ended => break reader.turn_to(track),
                    None => {}
                }
            }
            self.is_writing = self.unread.is_empty();
            self.current =
                self.unread.pop().or_else(|| self.ready.pop().map(|Reverse((_, track))| track));
            if self.current.is_none() {
                return false;
            }
        }
        true
    }
}
