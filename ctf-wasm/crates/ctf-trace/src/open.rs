//! Reading the metadata of some traces.

use crate::job::counting;
use crate::task::Task;
use crate::timing::is_arrivals;
use crate::{Addresses, Dialect, FileInfo, Job, Key, Problem, Request, Severity, TraceFiles};
use ctf_capture::{Leap, Schema, Settling};
use ctf_core::limits;
use std::ops::Range;
use std::sync::Arc;

/// Traces whose metadata has been read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TraceSet {
    /// The files that they were opened from.
    pub files: Vec<FileInfo>,
    /// Those whose metadata can be used.
    pub traces: Vec<Trace>,
    /// Their stream files, track by track. Events of the same time come in this order.
    pub streams: Vec<Stream>,
    /// Each run of `streams` whose files go on from one another, as when a tracer rotates them. Most
    /// tracks are one file. They are sorted by the name of their first file, and then by trace.
    pub tracks: Vec<Range<usize>>,
    /// What is wrong with the metadata.
    pub problems: Vec<Problem>,
    /// The metadata that cannot be used: the index of each file, and its text.
    pub refused: Vec<(usize, String)>,
    pub(crate) is_growing: bool,
    /// For each stream, unless none has any.
    pub(crate) leaps: Vec<Option<Arc<[Leap]>>>,
}

/// One trace.
#[derive(Clone, Debug)]
#[non_exhaustive]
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

/// One stream file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stream {
    /// The index of its trace.
    pub trace: usize,
    /// The index of the file.
    pub file: usize,
}

impl TraceSet {
    /// The file of the stream with this index.
    pub fn stream_file(&self, stream: usize) -> &FileInfo {
        &self.files[self.streams[stream].file]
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

    /// What to say if [`TraceSet::traces_at`] finds none.
    pub fn unknown_trace(&self, path: &str) -> Option<String> {
        const LISTED: usize = 8;
        self.traces_at(path).is_empty().then(|| {
            let known: Vec<_> =
                (0..self.traces.len().min(LISTED)).map(|at| self.trace_path(at)).collect();
            let more = if self.traces.len() > LISTED { " and more" } else { "" };
            format!("there is no trace at `{path}`, only at {}{more}", known.join(", "))
        })
    }

    /// Whether this trace's events have had wraps added, which their bytes do not show.
    #[doc(hidden)]
    pub fn has_leaps(&self, trace: usize) -> bool {
        self.streams
            .iter()
            .zip(&self.leaps)
            .any(|(its, leaps)| its.trace == trace && leaps.is_some())
    }

    /// The bytes in the files before each of these streams', and then in all of them.
    pub(crate) fn stream_starts(&self, streams: Range<usize>) -> Vec<u64> {
        let mut starts = vec![0_u64];
        for stream in &self.streams[streams] {
            starts.push(starts[starts.len() - 1].saturating_add(self.files[stream.file].size));
        }
        starts
    }
}

/// What a trace cannot say about itself.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Reads the metadata in this dialect, rather than the one that it looks like.
    pub dialect: Option<Dialect>,
    /// For packets that are encrypted.
    pub key: Option<Key>,
}

enum Phase {
    Metadata,
    /// The metadata leaves something to the data, and this stream file is being looked at.
    Settling {
        text: String,
        settling: Box<Settling>,
        file: usize,
    },
    /// It has taken the set, to group the streams into tracks.
    Joining(Task<TraceSet>),
    Done,
}

/// The job of opening traces.
pub struct Opening {
    set: TraceSet,
    /// Those still to open. The last is in hand.
    waiting: Vec<TraceFiles>,
    phase: Phase,
    options: Options,
    earlier: Option<Arc<TraceSet>>,
}

impl Opening {
    /// Starts on `traces`, which are made of `files`.
    pub fn new(files: Vec<FileInfo>, mut traces: Vec<TraceFiles>) -> Self {
        traces.reverse();
        for trace in &mut traces {
            let is_stream = |file: &FileInfo| !(is_arrivals(&file.path) || file.is_of_desktop());
            trace.streams.retain(|&file| is_stream(&files[file]));
        }
        Self {
            set: TraceSet { files, ..TraceSet::default() },
            waiting: traces,
            phase: Phase::Metadata,
            options: Options::default(),
            earlier: None,
        }
    }

    /// Sets the options, before the first request.
    #[must_use]
    pub fn with_options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// For files that are being written, and were opened as `earlier`. Where a declaration has only
    /// been added in part, the metadata is taken as it was.
    #[doc(hidden)]
    #[must_use]
    pub fn after(mut self, earlier: Option<Arc<TraceSet>>) -> Self {
        self.set.is_growing = earlier.is_some();
        Self { earlier, ..self }
    }

    /// The next range to read, until there is none.
    pub fn request(&mut self) -> Option<Request> {
        if let Phase::Settling { settling, file, .. } = &mut self.phase {
            if let Some(need) = settling.need() {
                return Some(Request::of(*file, need));
            }
            self.add_trace();
        }
        if let Some(&TraceFiles { metadata: file, .. }) = self.waiting.last() {
            return Some(Request { file, offset: 0, length: self.metadata_length(file) });
        }
        if let Phase::Metadata = self.phase {
            let mut set = std::mem::take(&mut self.set);
            self.phase = Phase::Joining(Task::new(|port| async move {
                crate::strays::remove(&port, &mut set).await;
                crate::join::arrange(&port, &mut set).await;
                set
            }));
        }
        if let Phase::Joining(joining) = &mut self.phase {
            match joining.poll() {
                Ok(set) => (self.set, self.phase) = (set, Phase::Done),
                Err(request) => return Some(request),
            }
        }
        None
    }

    /// Once there is no request: the traces that could be opened, and the problems of all.
    pub fn finish(self) -> TraceSet {
        self.set
    }

    /// One byte over the limit is enough to have it refused.
    fn metadata_length(&self, file: usize) -> usize {
        self.set.files[file].size.min(limits::METADATA_BYTES + 1) as usize
    }

    fn add_trace(&mut self) {
        let phase = std::mem::replace(&mut self.phase, Phase::Metadata);
        let (Phase::Settling { text, settling, .. }, Some(files)) = (phase, self.waiting.pop())
        else {
            return;
        };
        let trace = self.set.traces.len();
        self.set.streams.extend(files.streams.iter().map(|&file| Stream { trace, file }));
        self.set.traces.push(Trace {
            metadata_file: files.metadata,
            text,
            schema: Arc::new(settling.finish().with_key(self.options.key.clone())),
            addresses: None,
        });
    }

    fn read_metadata(
        &mut self,
        read: impl FnOnce(&mut [u8]) -> Result<(), String>,
    ) -> Option<Phase> {
        let trace = self.waiting.last()?;
        let mut bytes = vec![0; self.metadata_length(trace.metadata)];
        let TraceSet { files, problems, refused, .. } = &mut self.set;
        let path = &files[trace.metadata].path;
        read(&mut bytes).map_err(|cause| problems.push(Problem::unreadable(path, &cause))).ok()?;
        let mut parsed = ctf_metadata::parse_as(&bytes, self.options.dialect);
        let is_torn = parsed.diagnostics.iter().any(|found| found.severity == Severity::Error);
        if let Some(set) = self.earlier.as_ref().filter(|_| is_torn)
            && let Some(was) =
                set.traces.iter().find(|its| set.files[its.metadata_file].path == *path)
            && parsed.text.starts_with(&was.text)
        {
            let whole = ctf_metadata::parse_as(was.text.as_bytes(), self.options.dialect);
            if whole.diagnostics.iter().all(|found| found.severity < Severity::Error) {
                parsed = whole;
            }
        }
        problems
            .extend(parsed.diagnostics.into_iter().map(|found| Problem::in_metadata(path, found)));
        let Some(metadata) = parsed.metadata else {
            refused.push((trace.metadata, parsed.text));
            return None;
        };
        let largest = trace.streams.iter().copied().max_by_key(|&file| files[file].size);
        let settling =
            Box::new(Settling::new(metadata, largest.map_or(0, |file| files[file].size)));
        Some(Phase::Settling {
            text: parsed.text,
            settling,
            file: largest.unwrap_or(trace.metadata),
        })
    }
}

impl Job for Opening {
    fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> Result<(), String>) {
        match &mut self.phase {
            // A stream that cannot be read is reported when its events are.
            Phase::Settling { settling, .. } => settling.fill(counting(read, &mut None)),
            Phase::Metadata => match self.read_metadata(read) {
                Some(phase) => self.phase = phase,
                None => drop(self.waiting.pop()),
            },
            Phase::Joining(joining) => joining.fill(read),
            Phase::Done => {}
        }
    }
}
