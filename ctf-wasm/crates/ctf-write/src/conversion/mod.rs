//! The job of writing traces in another format.

mod name_pass;

use crate::Settings;
use crate::writer::{ConversionSource, ConvertError, Outbox, Output, Writer};
use ctf_read::{Host, Index, Item, Job, Problem, ProblemKind, Reader, Selection, Severity};
use name_pass::NamePass;
use std::task::{Poll, ready};

/// The job of writing traces in another format. Its memory does not grow with the number of events.
///
/// Each step gives an [`Output`], until there is none. It [reports](Host::report) what could not be
/// read or written, and converts all else.
pub struct Conversion {
    source: ConversionSource,
    writer: Box<dyn Writer>,
    names: Vec<String>,
    /// Runs before the writer's passes, and is `None` once it is done.
    name_pass: Option<NamePass>,
    has_name_pass: bool,
    reader: Option<Reader>,
    has_ended: bool,
    passes: u32,
    /// How far the writer has come with its own work, once the passes are done.
    finishing: Option<f64>,
    is_finished: bool,
    out: Outbox,
}

impl Conversion {
    /// Converts the selected events of the traces of `index`. The index may be empty.
    pub fn new(
        index: &Index,
        selection: Selection,
        settings: &Settings,
    ) -> Result<Self, ConvertError> {
        let (source, mut out) =
            (ConversionSource { index: index.clone(), selection }, Outbox::default());
        if source.set().traces.is_empty() {
            return Err(ConvertError::NoTrace);
        }
        let writer = (settings.format.info().start)(&source, settings, &mut out)?;
        let name_pass = match writer.wants_names() {
            true => NamePass::new(&source, &settings.rules, &mut out)?,
            false => None,
        };
        Ok(Self {
            source,
            names: [&*settings.name]
                .into_iter()
                .chain(writer.side_file())
                .map(Into::into)
                .collect(),
            writer,
            has_name_pass: name_pass.is_some(),
            name_pass,
            reader: None,
            has_ended: false,
            passes: 0,
            finishing: None,
            is_finished: false,
            out,
        })
    }

    /// Whether this problem of opening should keep a trace from being converted. That is so for a
    /// mistake in JSON CTF, which the user should correct rather than lose events to.
    pub fn is_stopped_by(problem: &Problem) -> bool {
        problem.kind == ProblemKind::Field && problem.severity == Severity::Error
    }

    /// What it writes: [`Settings::name`], and any file beside that.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether [`Settings::name`] is that of a folder.
    pub fn is_folder(&self) -> bool {
        self.writer.is_folder()
    }

    /// Gives the writer one item, or starts its next pass.
    fn advance(&mut self, host: &mut dyn Host) -> Poll<Result<(), ConvertError>> {
        let Self { source, writer, name_pass, out, has_ended, .. } = self;
        if let Some(pass) = name_pass {
            for (stream, names) in ready!(pass.step(&source.selection, host)) {
                writer.take_names(stream, names);
            }
            *name_pass = None;
        }
        if self.finishing.is_some() {
            self.finishing = ready!(writer.finish(host, out))?;
            self.is_finished = self.finishing.is_none();
            return Poll::Ready(Ok(()));
        }
        self.reader.take_if(|reader| !writer.steer(reader, std::mem::take(has_ended), out));
        let Some(reader) = &mut self.reader else {
            self.reader = writer.next_pass(self.passes, out)?.map(|order| source.reader(order));
            (self.passes, self.finishing) = (self.passes + 1, self.reader.is_none().then_some(0.0));
            return Poll::Ready(Ok(()));
        };
        match ready!(reader.step(host)).then(|| reader.item()) {
            None => *has_ended = true,
            Some(Item::Events(stream, events)) => writer.events(stream, &events, out)?,
            Some(Item::Problem(stream, problem)) => {
                writer.problem(stream, problem, out);
                if self.passes == 1 {
                    host.report(problem);
                }
            }
        }
        Poll::Ready(Ok(()))
    }
}

impl Job for Conversion {
    type Output = Result<Option<Output>, ConvertError>;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        loop {
            if self.is_finished || self.out.is_due() {
                let output = ready!(self.out.take(self.is_finished, self.source.set(), host))?;
                if output.is_some() || self.is_finished {
                    return Poll::Ready(Ok(output));
                }
            }
            ready!(self.advance(host))?;
        }
    }

    fn progress(&self) -> f64 {
        let name_reader = self.name_pass.as_ref().map(|pass| &pass.reader);
        let Some(progress) =
            name_reader.or(self.reader.as_ref()).map(Reader::progress).or(self.finishing)
        else {
            return f64::from(self.is_finished);
        };
        let more = u32::from(self.has_name_pass);
        let passes = self.writer.passes().max(self.passes) + more;
        if self.finishing.is_some() && self.passes > self.writer.passes() {
            return 1.0;
        }
        (f64::from(self.passes + more - 1) + progress) / f64::from(passes)
    }
}
