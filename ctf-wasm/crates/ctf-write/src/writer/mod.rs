//! What a format is given, and what it makes.

mod names;
mod outbox;

pub(crate) use names::{Namer, trace_paths};
pub(crate) use outbox::{FileId, Outbox, left_out};

use ctf_analysis::{RulesError, SavedNames};
use ctf_metadata::Indescribable;
use ctf_read::{Events, Host, Index, Order, Problem, Reader, Selection, TraceSet};
use std::sync::Arc;
use std::task::Poll;

/// Some bytes of the output. They are at the end of their file, or replace bytes that are there.
#[derive(Debug)]
#[non_exhaustive]
pub struct OutputBytes {
    /// The file's path, with `/` between folders. It starts with one of
    /// [`Conversion::names`](crate::Conversion::names), and never leads outside that.
    pub path: Arc<str>,
    /// The offset of the bytes in the file.
    pub offset: u64,
    /// The bytes. A file that is to be empty gets one write with none.
    pub bytes: Vec<u8>,
}

/// What a step of a [`Conversion`](crate::Conversion) gives.
#[derive(Debug)]
pub enum Output {
    /// Write this.
    Write(OutputBytes),
    /// Forget all that was written: the events turned out to need another layout.
    Restart,
    /// How the output differs from the source.
    Change(String),
}

/// Why there is no output.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConvertError {
    /// No trace could be opened.
    #[error("there is no trace to convert")]
    NoTrace,
    /// The crate was built without its feature `parquet`.
    #[error("only the `ctf` program writes Parquet")]
    NoParquet,
    /// The library that writes Parquet has failed.
    #[error("the Parquet file cannot be made: {0}")]
    Parquet(Box<dyn std::error::Error + Send + Sync>),
    /// [`Settings::rules`](crate::Settings::rules) has a mistake.
    #[error(transparent)]
    Rules(#[from] RulesError),
    /// The dialect cannot describe the trace at this path.
    #[error("{0}: {1}")]
    Indescribable(String, Indescribable),
    /// The events of the trace at this path fit no layout, for this reason.
    #[error("{0}: {1}")]
    NoLayout(String, &'static str),
    /// A file that was to be copied cannot be read.
    #[error(transparent)]
    Unreadable(Box<Problem>),
}

/// What is to be converted.
pub(crate) struct ConversionSource {
    pub index: Index,
    pub selection: Selection,
}

impl ConversionSource {
    pub fn set(&self) -> &Arc<TraceSet> {
        self.index.traces()
    }

    pub fn is_cut(&self) -> bool {
        let Selection { begin, end, filter, from, until, .. } = &self.selection;
        let all = Selection::default();
        begin.or(*end).is_some() || filter.is_some() || (*from, *until) != (all.from, all.until)
    }

    pub fn reader(&self, order: PassOrder) -> Reader {
        let selection = self.selection.clone();
        let PassOrder::Tracks(at_once) = order else {
            return Reader::select(&self.index, Order::Time, selection);
        };
        // An index passes over packets that have no events.
        let empty = Index::new(self.set().clone());
        Reader::steered(if self.is_cut() { &self.index } else { &empty }, selection, at_once)
    }
}

/// How a writer wants the events of a pass.
pub(crate) enum PassOrder {
    Time,
    /// Track by track, as the writer [steers](Writer::steer), with up to this many tracks
    /// unfinished.
    Tracks(usize),
}

pub(crate) type Written<T = ()> = Result<T, ConvertError>;

/// A format. It is given the events as many times as it asks for them.
#[allow(unused_variables)]
pub(crate) trait Writer: Send {
    /// Whether the name of the output is that of a folder.
    fn is_folder(&self) -> bool {
        false
    }

    /// The name of a file that it writes beside the output.
    fn side_file(&self) -> Option<&str> {
        None
    }

    /// How many passes it expects to need, for the progress.
    fn passes(&self) -> u32 {
        1
    }

    /// Whether it has any use for [`Writer::take_names`], which costs a cut another pass.
    fn wants_names(&self) -> bool {
        false
    }

    /// Before any pass: takes the names of the trace of the stream with this index, some of which
    /// only events outside the cut give.
    fn take_names(&mut self, stream: usize, saved_names: SavedNames) {}

    /// The order of the next pass, or `None` if the output is complete. `done` passes have been
    /// made.
    fn next_pass(&mut self, done: u32, out: &mut Outbox) -> Written<Option<PassOrder>>;

    /// After the passes, it takes a step of any reading of its own. Gives how far that has come, from 0
    /// to 1, until it is done.
    fn finish(&mut self, host: &mut dyn Host, out: &mut Outbox) -> Poll<Written<Option<f64>>> {
        Poll::Ready(Ok(None))
    }

    fn events(&mut self, stream: usize, events: &Events<'_>, out: &mut Outbox) -> Written;

    fn problem(&mut self, stream: usize, problem: &Problem, out: &mut Outbox) {}

    /// Called before each step of the reader, with `has_ended` if its last step gave no item.
    /// Returns whether the pass goes on.
    fn steer(&mut self, reader: &mut Reader, has_ended: bool, out: &mut Outbox) -> bool {
        !has_ended
    }
}
