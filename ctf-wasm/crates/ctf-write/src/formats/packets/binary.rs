//! Binary CTF: a folder for each trace.

use super::layout::OutputLayout;
use super::repacker::{RepackContext, Repacker};
use super::sink::{PacketHead, PacketSink, Rest, StreamDestination};
use crate::formats::Settings;
use crate::writer::{
    ConversionSource, FileId, Namer, Outbox, PassOrder, Writer, Written, trace_paths,
};
use ctf_analysis::SavedNames;
use ctf_core::{ByteOrder, Nanos, Role};
use ctf_metadata::{Target, packetize};
use ctf_open::stream_file_name;
use ctf_read::{Events, Mentions, Problem, Reader, TraceSet};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) struct BinaryWriter {
    layouts: Vec<OutputLayout>,
    /// With `None`, the traces keep their metadata.
    dialect: Option<Target>,
    is_packetized: bool,
    is_cut: bool,
    /// A bug report wants the files as they are, damage and all, unless they need a key.
    is_verbatim: bool,
    files: StreamFiles,
    /// How many tracks have been started. `repacker` is for the last of them.
    tracks: usize,
    repacker: Repacker,
    /// If set, it gets the symbols that the events name.
    pub mentions: Option<Arc<Mutex<Mentions>>>,
}

/// The names of the streams in the output.
#[derive(Default)]
pub(super) struct StreamNames {
    set: Arc<TraceSet>,
    names: HashMap<StreamDestination, String>,
    /// For each trace.
    namers: Vec<Namer>,
}

impl StreamNames {
    pub fn new(set: &Arc<TraceSet>) -> Self {
        let namers = set.traces.iter().map(|_| Namer::default()).collect();
        let mut names = Self { set: set.clone(), names: HashMap::new(), namers };
        (0..set.streams.len())
            .for_each(|stream| _ = names.of(StreamDestination { stream, part: 0 }));
        names
    }

    pub fn of(&mut self, destination: StreamDestination) -> &str {
        let (set, stream) = (&self.set, destination.stream);
        let name = || {
            self.namers[set.streams[stream].trace]
                .unique(&stream_file_name(set.stream_file(stream).name()))
        };
        self.names.entry(destination).or_insert_with(name)
    }
}

struct StreamFiles {
    set: Arc<TraceSet>,
    folders: Vec<String>,
    names: StreamNames,
    ids: HashMap<StreamDestination, FileId>,
    /// The packet in hand: its stream in the source, its file, and its offset there.
    packet: Option<(usize, FileId, u64)>,
}

impl StreamFiles {
    fn copy(&self, stream: usize, bytes: Range<u64>, to: FileId, out: &mut Outbox) {
        let sections = self.set.sections(stream, bytes);
        sections.into_iter().for_each(|section| out.copy(to, section.file, section.bytes));
    }

    fn of(&mut self, destination: StreamDestination, out: &mut Outbox) -> FileId {
        let folder = &self.folders[self.set.streams[destination.stream].trace];
        *self
            .ids
            .entry(destination)
            .or_insert_with(|| out.create(&format!("{folder}/{}", self.names.of(destination))))
    }
}

impl PacketSink for StreamFiles {
    const WANTS_VALUES: bool = false;

    fn open(
        &mut self,
        destination: StreamDestination,
        _: Option<Nanos>,
        _: PacketHead<'_>,
        out: &mut Outbox,
    ) {
        let file = self.of(destination, out);
        self.packet = Some((destination.stream, file, out.size(file)));
    }

    fn bytes(&mut self, bytes: Rest<'_>, out: &mut Outbox) {
        let Some((stream, file, offset)) = self.packet else { return };
        match bytes {
            Rest::Copied(range) => self.copy(stream, range, file, out),
            Rest::Built(closed) => {
                out.append(file, closed.bytes);
                closed.head.inspect(|head| out.replace(file, offset, head));
            }
        }
    }
}

impl BinaryWriter {
    pub fn new(
        source: &ConversionSource,
        settings: &Settings,
        dialect: Option<Target>,
    ) -> Written<Self> {
        let (set, is_cut) = (source.set(), source.is_cut());
        let name = if dialect.is_some() {
            &settings.name
        } else {
            settings.name.trim_end_matches(".html")
        };
        let mut fields = set.traces.iter().flat_map(|trace| &trace.schema.metadata().fields);
        let has_cipher = fields.any(|field| field.roles.contains(&Role::EncryptionScheme));
        let layouts = (0..set.traces.len()).map(|trace| OutputLayout::new(set, trace, dialect));
        let layouts = layouts.collect::<Result<Vec<_>, _>>()?;
        let is_plain = (0..set.streams.len()).all(|stream| set.is_self_contained(stream));
        let keeps_bytes = layouts.iter().all(|layout| layout.translator().is_none());
        Ok(Self {
            is_verbatim: dialect.is_none() && keeps_bytes && is_plain && !is_cut && !has_cipher,
            layouts,
            dialect,
            is_packetized: settings.packetized_metadata,
            is_cut,
            files: StreamFiles {
                set: set.clone(),
                folders: trace_paths(set, name),
                names: StreamNames::new(set),
                ids: HashMap::new(),
                packet: None,
            },
            tracks: 0,
            repacker: Repacker::new(set.clone(), is_cut),
            mentions: None,
        })
    }

    /// The folder of each trace in the output.
    pub fn folders(&self) -> &[String] {
        &self.files.folders
    }

    fn write_metadata(&mut self, out: &mut Outbox) {
        for (layout, folder) in self.layouts.iter_mut().zip(&self.files.folders) {
            let text = layout.text();
            let (file, metadata) =
                (out.create(&format!("{folder}/metadata")), layout.target.metadata());
            match self.dialect.filter(|_| self.is_packetized) {
                Some(dialect) => {
                    let mut orders =
                        metadata.fields.iter().filter_map(|field| field.kind.layout()?.order);
                    let order = metadata
                        .native_order
                        .or_else(|| orders.next())
                        .unwrap_or(ByteOrder::Little);
                    out.append(
                        file,
                        &packetize(&text, dialect, metadata.uuid.unwrap_or_default(), order),
                    );
                }
                None => out.append(file, text.as_bytes()),
            }
        }
    }

    /// Closes the packet in hand, whose trace may differ from that of the next.
    fn finish(&mut self, is_last: bool, out: &mut Outbox) {
        if let Some(stream) = self.repacker.stream() {
            let layout = &mut self.layouts[self.files.set.streams[stream].trace];
            self.repacker
                .finish(is_last, &mut RepackContext { layout, sink: &mut self.files, out });
        }
    }
}

impl Writer for BinaryWriter {
    fn is_folder(&self) -> bool {
        self.dialect.is_some()
    }

    fn wants_names(&self) -> bool {
        true
    }

    fn take_names(&mut self, stream: usize, saved_names: SavedNames) {
        self.layouts[self.files.set.streams[stream].trace].saved_names = Some(saved_names);
    }

    fn next_pass(&mut self, done: u32, out: &mut Outbox) -> Written<Option<PassOrder>> {
        if done > 0 && !OutputLayout::retry(&mut self.layouts, out)? {
            return Ok(None);
        }
        self.write_metadata(out);
        self.files.ids.clear();
        self.tracks = 0;
        let set = self.files.set.clone();
        for stream in 0..set.streams.len() {
            let size = set.stream_size(stream);
            if self.is_verbatim || size == 0 && !self.is_cut {
                let file = self.files.of(StreamDestination { stream, part: 0 }, out);
                self.files.copy(stream, 0..size, file, out);
            }
        }
        // Files that are copied are read too, for their problems.
        Ok(Some(PassOrder::Tracks(1)))
    }

    fn events(&mut self, stream: usize, events: &Events<'_>, out: &mut Outbox) -> Written {
        let trace = &self.files.set.traces[self.files.set.streams[stream].trace];
        if let Some((mentions, addresses)) = self.mentions.as_ref().zip(trace.addresses.as_ref()) {
            mentions.lock().unwrap_or_else(PoisonError::into_inner).add(addresses, events);
        }
        if self.is_verbatim {
            return Ok(());
        }
        if self.repacker.stream() != Some(stream) {
            self.finish(false, out);
        }
        let layout = &mut self.layouts[self.files.set.streams[stream].trace];
        self.repacker.events(
            stream,
            events,
            &mut RepackContext { layout, sink: &mut self.files, out },
        );
        Ok(())
    }

    fn problem(&mut self, stream: usize, problem: &Problem, _: &mut Outbox) {
        self.repacker.problem(stream, problem);
    }

    fn steer(&mut self, reader: &mut Reader, has_ended: bool, out: &mut Outbox) -> bool {
        if has_ended || self.tracks == 0 {
            self.finish(true, out);
            if self.tracks == self.files.set.tracks.len() {
                return false;
            }
            self.repacker = Repacker::new(self.files.set.clone(), self.is_cut);
            reader.turn_to(self.tracks);
            self.tracks += 1;
        }
        true
    }
}
