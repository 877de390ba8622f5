//! Looking again and again at folders that are being written.

use super::found::{Entry, Found, lacks_metadata};
use super::listing::{Lister, folder_of, is_named_as_metadata};
use super::{Traces, open_found, parts};
use crate::{Options, TraceFiles};
use ctf_read::{Index, Indexer, Naming, Problem, Watermark, WatermarkTracker};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

const NO_FOLDER: &str = "only a folder can be followed, or a raw stream with its metadata";

/// Keeps up with growing traces. [`Reader::follow`](super::Reader::follow) reads what it finds.
pub struct Watcher {
    paths: Vec<PathBuf>,
    metadata: Option<PathBuf>,
    options: Options,
    namings: Vec<Naming>,
    traces: Traces,
    index: Index,
    tracker: WatermarkTracker,
    started: Instant,
}

impl Watcher {
    /// For the folders at `paths` or, with `metadata`, for streams. They need not exist yet.
    pub fn new(paths: Vec<PathBuf>, metadata: Option<PathBuf>, options: Options) -> Self {
        let traces = Traces { set: Arc::default(), files: Arc::default() };
        let (index, tracker) = (Index::new(traces.set.clone()), WatermarkTracker::default());
        let (namings, started) = (Vec::new(), Instant::now());
        let options = Options { is_followed: true, ..options };
        Self { paths, metadata, options, namings, traces, index, tracker, started }
    }

    /// Names the addresses of the traces that it finds.
    #[must_use]
    pub fn with_names(self, namings: Vec<Naming>) -> Self {
        Self { namings, ..self }
    }

    /// The traces as of the last [`Watcher::look`].
    pub fn traces(&self) -> &Traces {
        &self.traces
    }

    /// The complete index of [`Watcher::traces`].
    pub fn index(&self) -> &Index {
        &self.index
    }

    /// Takes in what has been written since the last look. Returns how far the events may be read
    /// in order, or `None` if it is better to wait. With `is_last`, the files are taken to be
    /// complete.
    pub fn look(&mut self, is_last: bool) -> Result<Option<Watermark>, Box<Problem>> {
        let (mut found, traces) = self.list()?;
        if is_last || found.infos() != self.traces.set.files {
            // The metadata's size is taken after those of the streams, so it describes all their
            // events.
            for trace in &traces {
                found.entries[trace.metadata].refresh();
            }
            let earlier = Some(&self.traces.set).filter(|_| !is_last);
            match earlier.and_then(|set| set.resized(&found.infos())) {
                Some(set) => self.traces.set = Arc::new(set),
                None => {
                    self.traces = open_found(found, traces, self.options.clone(), earlier.cloned());
                    Arc::make_mut(&mut self.traces.set).name_addresses(&self.namings);
                }
            }
            let mut indexer = Indexer::new(self.index.carried_over(self.traces.set.clone()));
            // A file may be deleted while it is followed. The index then has that as a problem.
            self.index = self.traces.runner().run(&mut indexer, &mut ());
        }
        Ok(if is_last {
            Some(Watermark::END)
        } else {
            self.tracker.watermark(&self.index, self.started.elapsed())
        })
    }

    fn list(&self) -> Result<(Found, Vec<TraceFiles>), Box<Problem>> {
        let mut found = Found::default();
        for path in self.paths.iter().filter(|path| path.exists()) {
            let is_metadata = is_named_as_metadata(path);
            found.append(match &self.metadata {
                Some(metadata) if path.is_dir() => {
                    Lister::default().streams(path, metadata, &mut |_| {})?
                }
                Some(_) => Found::of_file(path)?,
                None if path.is_dir() => Found::of_folder(path, usize::MAX),
                None if is_metadata => Found::of_folder(folder_of(path), 1),
                None => return Err(lacks_metadata(path, NO_FOLDER)),
            });
        }
        // A file that was deleted while it was listed is no loss.
        found.problems.retain(|problem| Path::new(&problem.file).exists());
        parts::keep(&mut found, &self.traces.set.files);
        found.add_captures_files(crate::captured::is_needed);
        parts::hold_private(&mut found);
        let count = found.entries.len();
        let traces = match &self.metadata {
            Some(metadata) if metadata.exists() => {
                found.entries.push(Entry::of_file(metadata)?);
                vec![TraceFiles { metadata: count, streams: (0..count).collect() }]
            }
            Some(_) => Vec::new(),
            None => found.traces(),
        };
        Ok((found, traces))
    }
}
