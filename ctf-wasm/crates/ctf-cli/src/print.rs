//! `ctf print`

use crate::clocks::ClockArguments;
use crate::input::TraceArguments;
use crate::intersection::Intersection;
use crate::progress::ProgressDisplay;
use crate::selection::SelectionArguments;
use crate::text_style::TextArguments;
use crate::{Failure, Reporter};
use clap::{Args, ValueEnum};
use ctf_open::fs;
use ctf_read::{Counts, Index, Item, Order, Query, Selection};
use ctf_write::{Csv, CycleLines, JsonLines, LineFormat, Text};
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const FLUSH_BYTES: usize = 64 << 10;
/// Events formatted between looks at the size of the text, which one event can add much to.
const EVENTS_AT_ONCE: usize = 32;
/// A write that takes this long has gone to a pager, which needs the terminal for itself.
const PAGER_WAIT: Duration = Duration::from_millis(250);

#[derive(Args)]
pub struct PrintArguments {
    #[command(flatten)]
    pub input: TraceArguments,
    /// What each line holds
    #[arg(long, value_enum, default_value = "text")]
    pub format: PrintFormat,
    /// Go on printing as the folder grows, until Ctrl-C or the end of hw-bridge's capture
    #[arg(short, long, conflicts_with_all = ["anchor", "offset", "drift", "align", "clock_offset", "clock_offset_ns"])]
    pub follow: bool,
    /// Only the time in which all the streams of each trace are traced
    #[arg(long, conflicts_with = "follow", help_heading = "Which events")]
    stream_intersection: bool,
    #[command(flatten)]
    text: TextArguments,
    #[command(flatten)]
    pub choice: SelectionArguments,
    #[command(flatten)]
    pub clocks: ClockArguments,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum PrintFormat {
    /// What Babeltrace 2 prints
    Text,
    /// A JSON object with exact values
    Jsonl,
    /// A column for each field, safe to open in a spreadsheet
    Csv,
    /// Only the value of the clock
    Cycles,
}

pub fn run(
    print: &PrintArguments,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let mut traces = print.input.open(reporter)?;
    print.clocks.apply(&print.input, true, &mut traces, reporter)?;
    let index =
        print.choice.learn_names(&print.input, &mut traces, &|| print.text.zone(), reporter)?;
    let mut printer = Printer::new(print, out, reporter);
    let mut selection = printer.prepare(&traces, &index, None, reporter)?;
    let intersection = print
        .stream_intersection
        .then(|| Intersection::of(&traces, &index, reporter))
        .transpose()?;
    intersection.iter().for_each(|its| its.narrow(&mut selection));
    let mut reader = fs::Reader::select(&traces, &index, Order::Time, selection)
        .with_progress(reporter.progress.listener());
    while let Some(item) = reader.next_item() {
        match (&intersection, item) {
            (Some(intersection), Item::Events(stream, events)) => {
                for run in intersection.runs(stream, &events) {
                    printer.print(Item::Events(stream, events.slice(run)), reporter)?;
                }
            }
            (_, item) => printer.print(item, reporter)?,
        }
    }
    reporter.progress.clear();
    if matches!(print.format, PrintFormat::Text) {
        printer.lines.extend(print.text.colours().reset().bytes());
    }
    Ok(printer.flush()?)
}

/// Lines on their way to standard output, which may share a terminal with the progress bar.
pub struct Printer<'a, W> {
    print: &'a PrintArguments,
    format: Box<dyn LineFormat>,
    /// The last row that named CSV's columns.
    header: Vec<u8>,
    lines: Vec<u8>,
    out: &'a mut W,
    is_terminal: bool,
    is_eager: bool,
    progress: ProgressDisplay,
}

impl<'a, W: Write> Printer<'a, W> {
    pub fn new(print: &'a PrintArguments, out: &'a mut W, reporter: &mut Reporter) -> Self {
        let (elf, is_text) = (&print.input.elf, matches!(print.format, PrintFormat::Text));
        if !elf.is_empty() && !is_text && fs::firmware_among(elf).is_none() {
            reporter.warn("--elf names addresses in text alone; other formats keep exact values");
        }
        Self {
            print,
            format: Box::new(CycleLines),
            header: Vec::new(),
            lines: Vec::with_capacity(2 * FLUSH_BYTES),
            out,
            is_terminal: io::stdout().is_terminal(),
            is_eager: false,
            progress: reporter.progress.clone(),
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
        let last_time = self.format.last_time().and_then(|time| *time);
        self.format = match print.format {
            PrintFormat::Text => {
                Box::new(Text::new(set, print.text.options(!print.input.elf.is_empty())))
            }
            PrintFormat::Jsonl => Box::new(JsonLines::new(set)),
            PrintFormat::Cycles => Box::new(CycleLines),
            PrintFormat::Csv => Box::new(self.start_csv(traces, index, &selection, reporter)?),
        };
        self.format.last_time().into_iter().for_each(|time| *time = last_time);
        self.is_eager = self.is_terminal && selection.filter.is_some();
        Ok(selection)
    }

    fn start_csv(
        &mut self,
        traces: &fs::Traces,
        index: &Index,
        selection: &Selection,
        reporter: &mut Reporter,
    ) -> Result<Csv, Failure> {
        let csv = if self.print.follow {
            Csv::new(&traces.set, |_, _| true)
        } else {
            // Metadata can declare thousands of classes, and a spreadsheet has few columns.
            let mut query = Query::new(index, selection.clone(), Counts::new(&traces.set));
            let counts = traces.run(&mut query, &mut self.progress.listener())?;
            self.progress.clear();
            Csv::new(&traces.set, |trace, class| counts.classes[trace][class] > 0)
        };
        let mut header = Vec::new();
        csv.write_header(&mut header);
        if header != self.header {
            if !self.header.is_empty() {
                reporter.warn("the metadata has new fields, so another row names the columns");
            }
            self.lines.extend_from_slice(&header);
            self.header = header;
        }
        Ok(csv)
    }

    /// The next line is of another clock than the last.
    pub fn forget_time(&mut self) {
        self.format.last_time().into_iter().for_each(|time| *time = None);
    }

    #[inline]
    pub fn print(&mut self, item: Item<'_>, reporter: &mut Reporter) -> io::Result<()> {
        match item {
            Item::Events(stream, events) => {
                let count = events.records().len();
                for first in (0..count).step_by(EVENTS_AT_ONCE) {
                    let events = events.slice(first..count.min(first + EVENTS_AT_ONCE));
                    let mut written = Ok(());
                    self.format.write_draining(stream, &events, &mut self.lines, &mut |lines| {
                        if written.is_ok() {
                            written = self.out.write_all(lines);
                        }
                        lines.clear();
                    });
                    written?;
                    if self.is_eager || self.lines.len() >= FLUSH_BYTES {
                        self.flush()?;
                    }
                }
            }
            Item::Problem(_, problem) => {
                self.flush()?;
                reporter.report(problem);
            }
        }
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if self.is_terminal {
            self.progress.clear();
        }
        let started = Instant::now();
        self.out.write_all(&self.lines)?;
        self.lines.clear();
        if !self.is_terminal && started.elapsed() >= PAGER_WAIT {
            self.progress.give_up();
        }
        Ok(())
    }
}
