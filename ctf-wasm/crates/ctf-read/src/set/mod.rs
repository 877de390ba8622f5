//! Traces that have been opened.

mod file;
mod later_runs;
mod origin;
mod problems;
mod splice;
mod stream_bytes;

pub use file::{FileInfo, part_of};
pub use later_runs::LaterRun;
pub use origin::{Origin, capture_of_window, origin};
pub use splice::Section;
pub(crate) use stream_bytes::StreamBytes;

use crate::{Addresses, Naming, Problem};
use ctf_capture::{HiddenWraps, Leap, Schema, Seam, SeamKind, Share};
use ctf_metadata::Printable;
use splice::Splice;
use std::ops::Range;
use std::sync::Arc;

/// Traces whose metadata has been read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TraceSet {
    /// The files that they were opened from.
    pub files: Vec<FileInfo>,
    /// The traces whose metadata can be used.
    pub traces: Vec<Trace>,
    /// Their stream files, track by track. Events of the same time come in this order.
    pub streams: Vec<Stream>,
    /// Each run of `streams` whose files go on from one another, as when a tracer rotates them. Most
    /// tracks are one file. They are sorted by their trace's UUID and host, their class and their id,
    /// and then by the name of their first file.
    pub tracks: Vec<Range<usize>>,
    /// What is wrong with the metadata.
    pub problems: Vec<Problem>,
    /// The metadata that cannot be used: the index of each file, and its text.
    pub refused: Vec<(usize, String)>,
    /// Whether the files are still being written.
    pub is_growing: bool,
    /// Where the captures among them went on after a restart.
    pub later_runs: Vec<LaterRun>,
    /// What `$thread` and the names in filters stand for, once a reading has found that out.
    pub system_names: Option<Arc<crate::SystemNames>>,
    pub(crate) layouts: Vec<StreamLayout>,
}

/// What must be known to read a stream, beyond its file and its metadata.
#[derive(Clone, Debug, Default)]
pub struct StreamLayout {
    splice: Option<Arc<Splice>>,
    /// What its capture concluded about gaps and times.
    pub seams: Option<Arc<[Seam]>>,
    /// The wraps of its clock that the arrival times show.
    pub hidden_wraps: Option<Arc<[HiddenWraps]>>,
    /// Its part of a file that several streams share.
    pub share: Option<Share>,
    /// What tells it from the other streams of its file.
    pub label: Option<Arc<str>>,
}

/// The entry of the metadata's environment that has the names from before the trace begins.
pub const NAMES_SETTING: &str = "ctf_wasm_names";

/// One trace.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The index of its metadata file.
    pub metadata_file: usize,
    /// Its metadata as text.
    pub text: String,
    /// Its metadata, ready for decoding.
    pub schema: Arc<Schema>,
    /// What [`TraceSet::name_addresses`] has given it.
    pub addresses: Option<Arc<Addresses>>,
}

/// One stream: usually a whole file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stream {
    /// The index of its trace.
    pub trace: usize,
    /// The index of the file.
    pub file: usize,
    /// The index of its [`StreamLayout`], if it needs one.
    layout: Option<usize>,
}

impl Stream {
    /// The whole file with the index `file`, of the trace with the index `trace`.
    pub fn new(trace: usize, file: usize) -> Self {
        Self { trace, file, layout: None }
    }
}

/// The error of a path at which a set has no trace.
#[derive(Clone, Debug, thiserror::Error)]
#[error("there is no trace at `{}`, only at {}", Printable(path), Printable(known))]
pub struct UnknownTrace {
    path: String,
    known: String,
}

impl TraceSet {
    /// One trace with empty streams of these names, to compile filters and rules for where there
    /// are no files.
    #[doc(hidden)]
    pub fn without_files(schema: &Arc<Schema>, streams: impl Iterator<Item = String>) -> Self {
        let paths = ["metadata".to_owned()].into_iter().chain(streams);
        let files: Vec<_> = paths.map(|path| FileInfo { path, size: 0 }).collect();
        let (text, schema) = (String::new(), schema.clone());
        Self {
            traces: vec![Trace { metadata_file: 0, text, schema, addresses: None }],
            streams: (1..files.len()).map(|file| Stream::new(0, file)).collect(),
            tracks: (1..files.len()).map(|end| end - 1..end).collect(),
            files,
            ..Self::default()
        }
    }

    /// The layout of the stream with this index, if it needs one.
    pub fn layout(&self, stream: usize) -> Option<&StreamLayout> {
        Some(&self.layouts[self.streams[stream].layout?])
    }

    /// The layout of the stream with this index, which is added if there is none.
    pub fn layout_mut(&mut self, stream: usize) -> &mut StreamLayout {
        let index = *self.streams[stream].layout.get_or_insert(self.layouts.len());
        self.layouts.resize_with(self.layouts.len().max(index + 1), StreamLayout::default);
        &mut self.layouts[index]
    }

    /// Gives each trace the symbols that are meant for it, in place of any that it had. Where
    /// several have an address, the first counts.
    pub fn name_addresses(&mut self, namings: &[Naming]) {
        let mut tables = vec![Vec::new(); self.traces.len()];
        for Naming { symbols, trace } in namings {
            let traces = self.traces_at(trace.as_deref().unwrap_or_default());
            traces.into_iter().for_each(|trace| tables[trace].push(symbols.clone()));
        }
        for (trace, mut tables) in self.traces.iter_mut().zip(tables) {
            let metadata = trace.schema.metadata();
            tables.retain(|table| table.wrote(metadata) != Some(false));
            trace.addresses =
                (!tables.is_empty()).then(|| Arc::new(Addresses::new(metadata, tables)));
        }
    }

    /// A copy of the stream with this index that reads only one share of its file.
    pub fn share_of(&mut self, stream: usize, share: Share, label: Option<Arc<str>>) -> Stream {
        let whole = self.layout(stream).cloned().unwrap_or_default();
        self.layouts.push(StreamLayout { share: Some(share), label, ..whole });
        Stream { layout: Some(self.layouts.len() - 1), ..self.streams[stream] }
    }

    /// The file of the stream with this index.
    pub fn stream_file(&self, stream: usize) -> &FileInfo {
        &self.files[self.streams[stream].file]
    }

    /// The schema that decodes the stream with this index.
    pub fn stream_schema(&self, stream: usize) -> &Arc<Schema> {
        &self.traces[self.streams[stream].trace].schema
    }

    /// What the stream with this index is called: by its file, and by its id if it shares that.
    pub fn stream_name(&self, stream: usize) -> String {
        let (name, label) = (
            self.stream_file(stream).name(),
            self.layout(stream).and_then(|layout| layout.label.as_ref()),
        );
        label.map_or(name.into(), |label| format!("{name} ({label})"))
    }

    /// The indexes of the streams, with the tracks in the order of their first files' names.
    #[doc(hidden)]
    pub fn streams_by_name(&self) -> Vec<usize> {
        let mut tracks = self.tracks.clone();
        tracks.sort_by_key(|track| {
            (self.stream_file(track.start).name(), self.streams[track.start].trace)
        });
        tracks.into_iter().flatten().collect()
    }

    /// What tells the trace with this index from the others: the folder of its metadata.
    pub fn trace_path(&self, trace: usize) -> &str {
        self.files[self.traces[trace].metadata_file].folder()
    }

    /// The indexes of the traces in or under the folder `path`. If there are none, its first
    /// parts are taken to be left out. An empty path has all traces.
    pub fn traces_at(&self, path: &str) -> Vec<usize> {
        fn parts(path: &str) -> Vec<&str> {
            path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect()
        }
        let wanted = parts(path);
        let with = |fits: &dyn Fn(&[&str]) -> bool| -> Vec<usize> {
            (0..self.traces.len()).filter(|&trace| fits(&parts(self.trace_path(trace)))).collect()
        };
        match with(&|own| own.starts_with(&wanted)) {
            found if found.is_empty() && !wanted.is_empty() => {
                with(&|own| own.windows(wanted.len()).any(|run| run == wanted))
            }
            found => found,
        }
    }

    /// Fails if [`TraceSet::traces_at`] finds none.
    pub fn check_trace(&self, path: &str) -> Result<(), UnknownTrace> {
        const LISTED: usize = 8;
        if !self.traces_at(path).is_empty() {
            return Ok(());
        }
        let known: Vec<_> =
            (0..self.traces.len().min(LISTED)).map(|at| self.trace_path(at)).collect();
        let more = if self.traces.len() > LISTED { " and more" } else { "" };
        Err(UnknownTrace { path: path.into(), known: known.join(", ") + more })
    }

    /// Whether a seam of the stream with this index has such a leap in time.
    #[doc(hidden)]
    pub fn has_leap(&self, stream: usize, leap: Leap) -> bool {
        let seams =
            self.layout(stream).and_then(|layout| layout.seams.as_deref()).unwrap_or_default();
        seams.iter().any(|seam| matches!(seam.kind, SeamKind::Time(found, _) if found == leap))
    }

    /// Whether a capture knows of silences in this trace that a reader of its bytes could misjudge.
    #[doc(hidden)]
    pub fn has_silences(&self, trace: usize) -> bool {
        let has_wraps =
            |stream| self.layout(stream).is_some_and(|layout| layout.hidden_wraps.is_some());
        let mut own = (0..self.streams.len()).filter(|&stream| self.streams[stream].trace == trace);
        own.any(|stream| has_wraps(stream) || self.has_leap(stream, Leap::Silence))
    }

    /// Whether a copy of the stream's bytes, in a file of its own, reads the same.
    #[doc(hidden)]
    pub fn is_self_contained(&self, stream: usize) -> bool {
        self.layout(stream).is_none_or(|StreamLayout { seams, hidden_wraps, label, .. }| {
            seams.as_ref().is_none_or(|seams| seams.is_empty())
                && hidden_wraps.is_none()
                && label.is_none()
        })
    }

    /// The bytes in the files before each of these streams', and then in all of them.
    #[doc(hidden)]
    pub fn stream_starts(&self, streams: Range<usize>) -> Vec<u64> {
        let mut starts = vec![0_u64];
        for stream in streams {
            starts.push(starts[starts.len() - 1].saturating_add(self.stream_size(stream)));
        }
        starts
    }
}
