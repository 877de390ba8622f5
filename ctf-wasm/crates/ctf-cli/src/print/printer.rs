//! Lines on their way to standard output, which may share a terminal with the progress bar.

use super::lines_ahead::{Formats, Lines, LinesAhead};
use super::{PrintArguments, PrintFormat};
use crate::progress::ProgressDisplay;
use crate::{Failure, Reporter};
use ctf_open::fs;
use ctf_parallel::Workers;
use ctf_read::{Counts, Cycles, Index, Item, Nanos, Query, Round, Selection, TraceSet};
use ctf_write::{Csv, CycleLines, JsonLines, Text};
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

const FLUSH_BYTES: usize = 64 << 10;
/// A write that takes this long has gone to a pager, which needs the terminal for itself.
const PAGER_WAIT: Duration = Duration::from_millis(250);

pub struct Printer<'a, W> {
    print: &'a PrintArguments,
    formats: Arc<Formats>,
    /// Of the last event that had one.
    last_time: Option<(Nanos, Cycles)>,
    /// If other threads format the lines.
    ahead: Option<LinesAhead>,
    /// The last row that named CSV's columns.
    header: Vec<u8>,
    lines: Vec<u8>,
    out: Screen<'a, W>,
    is_eager: bool,
}

struct Screen<'a, W> {
    out: &'a mut W,
    is_terminal: bool,
    progress: ProgressDisplay,
}

impl<'a, W: Write> Printer<'a, W> {
    pub fn new(print: &'a PrintArguments, out: &'a mut W, reporter: &mut Reporter) -> Self {
        let (elf, is_text) = (&print.input.elf, matches!(print.format, PrintFormat::Text));
        if !elf.is_empty() && !is_text && fs::firmware_among(elf).is_none() {
            reporter.warn("--elf names addresses in text alone; other formats keep exact values");
        }
        let (is_terminal, progress) = (io::stdout().is_terminal(), reporter.progress.clone());
        Self {
            print,
            formats: Formats::new(|| CycleLines),
            last_time: None,
            ahead: None,
            header: Vec::new(),
            lines: Vec::with_capacity(2 * FLUSH_BYTES),
            out: Screen { out, is_terminal, progress },
            is_eager: false,
        }
    }

    /// Gets ready for the events of `traces`, and returns which are wanted. If they have grown from
    /// others, `earlier` is what it returned for those.
    pub fn prepare(
        &mut self,
        traces: &fs::Traces,
        index: &Index,
        earlier: Option<Selection>,
        reporter: &mut Reporter,
    ) -> Result<Selection, Failure> {
        let (print, set) = (self.print, &traces.set);
        let zone = || print.text.zone();
        let selection = match earlier {
            Some(earlier) => print.choice.select_again(earlier, set)?,
            None => print.choice.select(traces, index, &zone, reporter)?,
        };
        let set = set.clone();
        self.formats = match print.format {
            PrintFormat::Text => {
                let options = print.text.options(!print.input.elf.is_empty());
                Formats::new(move || Text::new(&set, options.clone()))
            }
            PrintFormat::Jsonl => Formats::new(move || JsonLines::new(&set)),
            PrintFormat::Cycles => Formats::new(|| CycleLines),
            PrintFormat::Csv => self.start_csv(traces, index, &selection, reporter)?,
        };
        self.is_eager = self.out.is_terminal && selection.filter.is_some();
        Ok(selection)
    }

    fn start_csv(
        &mut self,
        traces: &fs::Traces,
        index: &Index,
        selection: &Selection,
        reporter: &mut Reporter,
    ) -> Result<Arc<Formats>, Failure> {
        // Metadata can declare thousands of classes, and a spreadsheet has few columns.
        let count = || {
            let mut query = Query::new(index, selection.clone(), Counts::new(&traces.set));
            traces.run(&mut query, &mut reporter.progress.listener())
        };
        let (counts, set) = ((!self.print.follow).then(count).transpose()?, traces.set.clone());
        reporter.progress.clear();
        let csv = move || {
            Csv::new(&set, |trace, class| {
                counts.as_ref().is_none_or(|its| its.classes[trace][class] > 0)
            })
        };
        let mut header = Vec::new();
        csv().write_header(&mut header);
        if header != self.header {
            if !self.header.is_empty() {
                reporter.warn("the metadata has new fields, so another row names the columns");
            }
            self.lines.extend_from_slice(&header);
            self.header = header;
        }
        Ok(Formats::new(csv))
    }

    /// Lets `workers` format the lines, which then all come out only at [`Self::finish`].
    pub fn share_work(&mut self, workers: &Workers, set: &Arc<TraceSet>) {
        let helps = workers.threads() > 1 && !self.is_eager;
        self.ahead = helps.then(|| LinesAhead::new(workers, &self.formats, set));
    }

    /// The next line is of another clock than the last.
    pub fn forget_time(&mut self) {
        self.last_time = None;
    }

    pub fn print(&mut self, item: Item<'_>, reporter: &mut Reporter) -> io::Result<()> {
        match (item, &mut self.ahead) {
            (Item::Events(stream, events), _) => {
                self.print_round(&Round::of(stream, events), reporter)
            }
            (Item::Problem(_, problem), Some(ahead)) => {
                ahead.add_problem(problem);
                self.take_lines(false, reporter)
            }
            (Item::Problem(_, problem), None) => self.flush().map(|()| reporter.report(problem)),
        }
    }

    pub fn print_round(&mut self, round: &Round<'_>, reporter: &mut Reporter) -> io::Result<()> {
        let before = self.last_time;
        self.last_time = round.last_time().or(before);
        let Some(ahead) = &mut self.ahead else { return self.format_here(round, before) };
        let is_heavy = ahead.add(round, before);
        self.take_lines(is_heavy, reporter)
    }

    fn format_here(
        &mut self,
        round: &Round<'_>,
        before: Option<(Nanos, Cycles)>,
    ) -> io::Result<()> {
        let (Self { formats, lines, out, .. }, mut written) = (&mut *self, Ok(()));
        formats.write((round, before), lines, FLUSH_BYTES, &mut |lines| {
            if written.is_ok() {
                written = out.write(lines);
            }
            lines.clear();
        });
        written?;
        if self.is_eager { self.flush() } else { Ok(()) }
    }

    /// Prints `all` that the other threads have been given, or as much as makes room for more.
    fn take_lines(&mut self, all: bool, reporter: &mut Reporter) -> io::Result<()> {
        while let Some(next) = self.ahead.as_mut().and_then(|ahead| ahead.next(all)) {
            self.flush()?;
            match next {
                Lines::Text(lines) => {
                    self.out.write(&lines)?;
                    self.formats.give_back(lines);
                }
                Lines::Unformatted(parcel, before) => self.format_here(&parcel.round(), before)?,
                Lines::Problem(problem) => reporter.report(&problem),
            }
        }
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.write(&self.lines).map(|()| self.lines.clear())
    }

    pub fn finish(mut self, reporter: &mut Reporter) -> io::Result<()> {
        self.take_lines(true, reporter)?;
        reporter.progress.clear();
        if matches!(self.print.format, PrintFormat::Text) {
            self.lines.extend(self.print.text.colours().reset().bytes());
        }
        self.flush()
    }
}

impl<W: Write> Screen<'_, W> {
    fn write(&mut self, lines: &[u8]) -> io::Result<()> {
        if self.is_terminal {
            self.progress.clear();
        }
        let started = Instant::now();
        self.out.write_all(lines)?;
        if !self.is_terminal && started.elapsed() >= PAGER_WAIT {
            self.progress.give_up();
        }
        Ok(())
    }
}
