//! The job of writing traces in another format.

mod format;
mod names;
mod outbox;
mod recall;

pub use format::{Format, Settings};
pub(crate) use names::{Namer, trace_paths};
pub(crate) use outbox::{FileId, Outbox};

use crate::export::{Embedder, Pages, Perfetto, Vcd};
use crate::packets::{BinaryWriter, JsonWriter};
use ctf_analysis::{Roster, RulesError};
use ctf_metadata::Target;
use ctf_read::{
    Events, Index, Item, Job, Problem, ProblemKind, Reader, Request, Selection, Severity, TraceSet,
};
use recall::Recall;
use std::fmt;
use std::sync::Arc;

/// Some bytes of the output. They are at the end of their file, or replace bytes that are there.
#[derive(Debug)]
#[non_exhaustive]
pub struct Piece {
    /// With `/` between folders. It starts with one of [`Conversion::names`], and never leads out.
    pub path: Arc<str>,
    /// Where they go.
    pub offset: u64,
    /// The bytes. A file that is to be empty has a piece with none.
    pub bytes: Vec<u8>,
}

/// What a [`Conversion`] has for its caller.
#[derive(Debug)]
#[non_exhaustive]
pub enum Step {
    /// Answer this with [`Job::fill`].
    Read(Request),
    /// Write this.
    Write(Piece),
    /// Forget all that was written: the events turned out to need another layout.
    Restart,
    /// Something that could not be read or written. All else is converted.
    Problem(Box<Problem>),
    /// How the output differs from the source.
    Change(String),
    /// The output is whole.
    Done,
}

/// Why there is no output.
#[derive(Debug)]
#[non_exhaustive]
pub enum Refusal {
    /// [`Settings::rules`] has a mistake.
    Rules(RulesError),
    /// Anything else.
    Other(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rules(error) => error.fmt(out),
            Self::Other(cause) => out.write_str(cause),
        }
    }
}

impl std::error::Error for Refusal {}

/// What is to be converted.
pub(crate) struct Source {
    pub index: Index,
    pub selection: Selection,
    pub largest_read: usize,
}

impl Source {
    pub fn set(&self) -> &Arc<TraceSet> {
        self.index.traces()
    }

    pub fn is_cut(&self) -> bool {
        let Selection { begin, end, filter, from, until, .. } = &self.selection;
        let all = Selection::default();
        begin.or(*end).is_some() || filter.is_some() || (*from, *until) != (all.from, all.until)
    }

    pub fn by_time(&self) -> Reader {
        Reader::select(
            &self.index,
            ctf_read::Order::Time,
            self.selection.clone(),
            self.largest_read,
        )
    }

    pub fn by_track(&self, at_once: usize) -> Reader {
        // An index passes over packets that have no events.
        let empty = Index::new(self.set().clone());
        let index = if self.is_cut() { &self.index } else { &empty };
        Reader::steered(index, self.selection.clone(), self.largest_read, at_once)
    }
}

/// A format. It is given the events as many times as it asks for them.
#[allow(unused_variables)]
pub(crate) trait Writer {
    /// How often it expects to ask.
    fn passes(&self) -> u32 {
        1
    }

    /// Before any pass: takes the names of the trace of the stream with this index, some of which
    /// only events outside the cut give.
    fn recall(&mut self, stream: usize, roster: Roster) {}

    /// A reader for the next pass, unless the output is whole. `done` is the number so far.
    fn next_pass(
        &mut self,
        done: u32,
        source: &Source,
        out: &mut Outbox,
    ) -> Result<Option<Reader>, Refusal>;

    fn events(
        &mut self,
        stream: usize,
        events: &Events<'_>,
        out: &mut Outbox,
    ) -> Result<(), Refusal>;

    fn problem(&mut self, stream: usize, problem: &Problem, out: &mut Outbox) {}

    /// Called before each step of the reader, which `has_ended` if that is what its last one said.
    /// Returns whether the pass goes on.
    fn steer(&mut self, reader: &mut Reader, has_ended: bool, out: &mut Outbox) -> bool {
        !has_ended
    }
}

/// It streams: its memory does not grow with the number of events.
pub struct Conversion {
    source: Source,
    writer: Box<dyn Writer>,
    names: Vec<String>,
    is_folder: bool,
    /// For HTML, what wraps the files of a trace in a page.
    embedder: Option<Embedder>,
    /// What comes before the passes, until it is done; and whether there was that.
    recall: Option<Recall>,
    has_recall: bool,
    reader: Option<Reader>,
    has_ended: bool,
    passes: u32,
    is_finished: bool,
    out: Outbox,
}

impl Conversion {
    /// For the selected events of the traces that `index` is of. It may be empty.
    pub fn new(
        index: &Index,
        selection: Selection,
        settings: &Settings,
        largest_read: usize,
    ) -> Result<Self, Refusal> {
        let source = Source { index: index.clone(), selection, largest_read };
        let (set, name) = (source.set(), &*settings.name);
        if set.traces.is_empty() {
            return Err(Refusal::Other("there is no trace to convert".into()));
        }
        let (mut out, mut names, mut embedder) = (Outbox::default(), vec![name.to_owned()], None);
        let writer: Box<dyn Writer> = match (settings.format, &settings.viewer) {
            (Format::Ctf1, _) => {
                Box::new(BinaryWriter::new(&source, settings, Some(Target::Ctf1))?)
            }
            (Format::Ctf2, _) => {
                Box::new(BinaryWriter::new(&source, settings, Some(Target::Ctf2))?)
            }
            (Format::Json, _) => Box::new(JsonWriter::new(&source, settings, &mut names)?),
            (Format::Html, Some(viewer)) => {
                let writer = BinaryWriter::new(&source, settings, None)?;
                embedder =
                    Some(Embedder::new(name, viewer, &settings.rules, set, writer.folders()));
                Box::new(writer)
            }
            (Format::Html, None) => Box::new(Pages::new(set, name, &mut out)),
            (Format::Perfetto, _) => Box::new(Perfetto::new(set, settings, &mut out)?),
            (Format::Vcd, _) => Box::new(Vcd::new(set, name, &mut out)),
            #[cfg(feature = "parquet")]
            (Format::Parquet, _) => Box::new(crate::export::Parquet::new(set, name)),
            #[cfg(not(feature = "parquet"))]
            (Format::Parquet, _) => {
                return Err(Refusal::Other("only the `ctf` program writes Parquet".into()));
            }
        };
        let recall = match settings.format {
            Format::Vcd | Format::Parquet => None,
            Format::Html if embedder.is_none() => None,
            // It has told of the rules itself.
            Format::Perfetto => Recall::new(&source, &settings.rules, None)?,
            _ => Recall::new(&source, &settings.rules, Some(&mut out))?,
        };
        let is_folder = match settings.format {
            Format::Ctf1 | Format::Ctf2 | Format::Parquet => true,
            format => format == Format::Json && set.traces.len() > 1,
        };
        Ok(Self {
            source,
            writer,
            names,
            is_folder,
            embedder,
            has_recall: recall.is_some(),
            recall,
            reader: None,
            has_ended: false,
            passes: 0,
            is_finished: false,
            out,
        })
    }

    /// Whether this problem of opening should keep a trace from being converted. It is so for a
    /// mistake in JSON CTF, which is better mended than left out.
    pub fn is_stopped_by(problem: &Problem) -> bool {
        problem.kind == ProblemKind::Field && problem.severity == Severity::Error
    }

    /// What it writes: [`Settings::name`], and any file beside that.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether [`Settings::name`] is that of a folder.
    pub fn is_folder(&self) -> bool {
        self.is_folder
    }

    /// How much is done, from 0 to 1.
    pub fn progress(&self) -> f64 {
        let recall = self.recall.as_ref().map(|recall| &recall.reader);
        let Some(reader) = recall.or(self.reader.as_ref()) else {
            return f64::from(self.is_finished);
        };
        let ((passed, total), more) = (reader.progress(), u32::from(self.has_recall));
        let passes = self.writer.passes().max(self.passes) + more;
        (f64::from(self.passes + more - 1) + passed as f64 / total.max(1) as f64)
            / f64::from(passes)
    }

    /// Works until there is something for the caller.
    pub fn step(&mut self) -> Result<Step, Refusal> {
        loop {
            match (self.out.take(self.is_finished)?, &mut self.embedder) {
                (Some(step), Some(embedder)) => return Ok(embedder.wrap(step)),
                (Some(step), None) => return Ok(step),
                (None, embedder) if self.is_finished => {
                    return Ok(embedder.as_mut().and_then(Embedder::finish).unwrap_or(Step::Done));
                }
                (None, _) => {}
            }
            if let Some(step) = self.advance()? {
                return Ok(step);
            }
        }
    }

    fn advance(&mut self) -> Result<Option<Step>, Refusal> {
        let Self { source, writer, recall, out, has_ended, .. } = self;
        if let Some(request) = recall.as_mut().and_then(|its| its.request(&source.selection)) {
            return Ok(Some(Step::Read(request)));
        }
        if let Some(recall) = recall.take() {
            recall.finish().into_iter().for_each(|(stream, roster)| writer.recall(stream, roster));
        }
        self.reader.take_if(|reader| !writer.steer(reader, std::mem::take(has_ended), out));
        let Some(reader) = &mut self.reader else {
            self.reader = writer.next_pass(self.passes, &self.source, out)?;
            (self.passes, self.is_finished) = (self.passes + 1, self.reader.is_none());
            return Ok(None);
        };
        match reader.step() {
            ctf_read::Step::Read(request) => return Ok(Some(Step::Read(request))),
            ctf_read::Step::Done => *has_ended = true,
            ctf_read::Step::Item => match reader.item() {
                Item::Events(stream, events) => writer.events(stream, &events, out)?,
                Item::Problem(stream, problem) => {
                    writer.problem(stream, problem, out);
                    return Ok((self.passes == 1).then(|| Step::Problem(Box::new(problem.clone()))));
                }
            },
        }
        Ok(None)
    }
}

impl Job for Conversion {
    fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> Result<(), String>) {
        match self.recall.as_mut().map(|recall| &mut recall.reader).or(self.reader.as_mut()) {
            _ if self.out.is_reading() => self.out.fill(self.source.set(), read),
            Some(reader) => reader.fill(read),
            None => {}
        }
    }
}
