//! The job of opening traces: reading their metadata, and arranging their streams into tracks.

use crate::{TraceFiles, captured, join, mishaps, rings, shares, strays};
use ctf_capture::{LayoutDetector, Schema};
use ctf_core::limits;
use ctf_metadata::Parsed;
use ctf_read::{
    Dialect, FileInfo, Host, Job, Key, Metadata, Origin, Port, Problem, Request, Severity, Stream,
    Task, Trace, TraceSet, fraction, origin,
};
use std::sync::Arc;
use std::task::Poll;

/// More files than this are a tracer's own work, and so neither dumps nor the bytes of links.
const FEW_STREAMS: usize = 64;

/// The options for opening traces.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Reads the metadata in this dialect, rather than the one that it looks like.
    pub dialect: Option<Dialect>,
    /// For packets that are encrypted.
    pub key: Option<Key>,
    /// Whether the files have been read while they grew, so that their packets must keep their places.
    #[doc(hidden)]
    pub is_followed: bool,
}

/// The job of opening traces. It gives those that could be opened, and the problems of all.
pub struct Opening {
    /// Moved into the task at the first step.
    state: OpeningState,
    task: Option<Task<TraceSet>>,
}

impl Opening {
    /// Starts on `traces`, which are made of `files`.
    pub fn new(files: Vec<FileInfo>, traces: Vec<TraceFiles>) -> Self {
        let mut state = OpeningState { traces, ..OpeningState::default() };
        state.set.files = files;
        Self { state, task: None }
    }

    /// Sets the options, before the first step.
    #[must_use]
    pub fn with_options(mut self, options: Options) -> Self {
        self.state.options = options;
        self
    }

    /// For files that are being written, and were opened as `earlier`. Where a declaration has only
    /// been added in part, the metadata is taken as it was.
    #[doc(hidden)]
    #[must_use]
    pub fn after(mut self, earlier: Option<Arc<TraceSet>>) -> Self {
        self.state.set.is_growing = earlier.is_some();
        self.state.earlier = earlier;
        self
    }
}

impl Job for Opening {
    type Output = TraceSet;

    fn step(&mut self, host: &mut dyn Host) -> Poll<TraceSet> {
        let start = || Task::new(|port| std::mem::take(&mut self.state).run(port));
        self.task.get_or_insert_with(start).step(host)
    }

    fn progress(&self) -> f64 {
        self.task.as_ref().map_or(0.0, Task::progress)
    }
}

#[derive(Default)]
struct OpeningState {
    set: TraceSet,
    traces: Vec<TraceFiles>,
    options: Options,
    earlier: Option<Arc<TraceSet>>,
}

impl OpeningState {
    async fn run(mut self, port: Port) -> TraceSet {
        let count = self.traces.len() as u64;
        for (done, files) in (1..).zip(std::mem::take(&mut self.traces)) {
            self.add_trace(&port, files).await;
            port.advance_to(fraction(done, count + 1));
        }
        captured::apply(&port, &mut self.set).await;
        let keeps_order = self.options.is_followed || self.set.is_growing;
        let few = self.set.streams.len() <= FEW_STREAMS;
        for stream in (0..self.set.streams.len()).filter(|_| few && !keeps_order) {
            if !is_raw(&self.set, stream) {
                continue;
            }
            #[cfg(feature = "firmware")]
            if crate::firmware::unroll(&port, &mut self.set, stream).await {
                continue;
            }
            rings::unroll(&port, &mut self.set, stream).await;
        }
        join::arrange(&port, &mut self.set).await;
        shares::split(&port, &mut self.set, |set, stream| few && is_raw(set, stream), keeps_order)
            .await;
        self.set
    }

    async fn add_trace(
        &mut self,
        port: &Port,
        TraceFiles { metadata: file, mut streams }: TraceFiles,
    ) {
        // One byte over the limit is enough to have it refused.
        let info = &self.set.files[file];
        let length = info.size.min(limits::METADATA_BYTES + 1) as usize;
        let bytes = port.read(Request { file, offset: 0, length }).await;
        let bytes = bytes.map_err(|cause| Box::new(Problem::unreadable(&info.path, &cause)));
        #[cfg(feature = "firmware")]
        let bytes = match bytes {
            Ok(bytes) => crate::firmware::metadata(port, (file, info), bytes).await,
            unread => unread,
        };
        let Some((metadata, text)) = self.read_metadata(file, bytes) else { return };
        let TraceSet { files, problems, .. } = &mut self.set;
        streams.retain(|&file| {
            !(captured::split(&files[file].path).is_some()
                || crate::discover::is_of_desktop(&files[file]))
        });
        let streams = strays::remove(port, files, streams, problems).await;
        let largest = streams.iter().copied().max_by_key(|&file| files[file].size);
        let schema = settle(port, metadata, largest.map(|file| (file, files[file].size))).await;
        // The index of a trace that grows must stay valid, so its schema is as declared.
        let may_amend = !self.options.is_followed && self.earlier.is_none();
        let schema = mishaps::examine(port, (files, &streams), schema, may_amend, problems).await;
        let trace = self.set.traces.len();
        self.set.streams.extend(streams.into_iter().map(|file| Stream::new(trace, file)));
        let schema = Arc::new(schema.with_key(self.options.key.clone()));
        self.set.traces.push(Trace { metadata_file: file, text, schema, addresses: None });
    }

    /// The model and the text, if they can be used.
    fn read_metadata(
        &mut self,
        file: usize,
        bytes: Result<Vec<u8>, Box<Problem>>,
    ) -> Option<(Metadata, String)> {
        let path = &self.set.files[file].path;
        let bytes = bytes.map_err(|problem| self.set.problems.push(*problem)).ok()?;
        let parsed = ctf_metadata::parse_as(&bytes, self.options.dialect);
        let parsed = self.last_valid(path, &parsed).unwrap_or(parsed);
        let problems = parsed.diagnostics.into_iter().map(|it| Problem::in_metadata(path, it));
        self.set.problems.extend(problems);
        let Some(metadata) = parsed.metadata else {
            self.set.refused.push((file, parsed.text));
            return None;
        };
        Some((metadata, parsed.text))
    }

    /// The earlier metadata, if that was valid and the text appended to it since is not.
    fn last_valid(&self, path: &str, parsed: &Parsed) -> Option<Parsed> {
        let is_sound =
            |its: &Parsed| its.diagnostics.iter().all(|it| it.severity < Severity::Error);
        let set = self.earlier.as_ref().filter(|_| !is_sound(parsed))?;
        let was = set.traces.iter().find(|its| set.files[its.metadata_file].path == path)?;
        let text = parsed.text.starts_with(&was.text).then_some(&was.text)?;
        Some(ctf_metadata::parse_as(text.as_bytes(), self.options.dialect)).filter(is_sound)
    }
}

/// Whether a stream has packets that may be in the order of a memory dump or a link. LTTng and the
/// bridge write one stream to a file, in its order.
fn is_raw(set: &TraceSet, stream: usize) -> bool {
    let trace = set.streams[stream].trace;
    set.traces[trace].schema.has_packets()
        && matches!(origin(set, trace), Origin::Trace(_))
        && set.layout(stream).is_none_or(|its| its.seams.is_none() && its.hidden_wraps.is_none())
}

/// Learns what the metadata leaves open from `stream`, which is the index and the size of a file.
async fn settle(port: &Port, metadata: Metadata, stream: Option<(usize, u64)>) -> Schema {
    let (file, size) = stream.unwrap_or_default();
    let mut detector = Box::new(LayoutDetector::new(metadata, size));
    let step = |host: &mut dyn Host| {
        detector.step(&mut |offset, buffer| {
            // A stream that cannot be read is reported when its events are.
            host.read(Request { file, offset, length: buffer.len() }, buffer).map(|its| its.is_ok())
        })
    };
    port.run(step).await;
    detector.finish()
}
