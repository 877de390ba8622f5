//! `ctf print`

use crate::arguments::{Format, Print};
use crate::progress::Progress;
use crate::{Failure, Reporter};
use ctf_trace::{Counts, Index, Item, Order, Query, fs};
use ctf_write::{Csv, CycleLines, JsonLines, LineFormat, Text, TextOptions, TimeStyle};
use jiff::tz::TimeZone;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const FLUSH_BYTES: usize = 64 << 10;
/// Events formatted between looks at the size of the text, which one event can add much to.
const EVENTS_AT_ONCE: usize = 32;
/// A write that takes this long has gone to a pager, which needs the terminal for itself.
const PAGER_WAIT: Duration = Duration::from_millis(250);

pub fn run(print: &Print, reporter: &mut Reporter, out: &mut impl Write) -> Result<(), Failure> {
    let traces = print.input.open(reporter)?;
    let (set, index) = (&traces.set, Index::new(traces.set.clone()));
    // Finding the system's zone reads its database, which most output has no use for.
    let zone = || if print.clock_gmt { TimeZone::UTC } else { TimeZone::system() };
    let selection = print.choice.select(&traces, &index, &zone, reporter)?;
    let progress = reporter.progress.clone();
    let mut output = Output::new(out, &progress);
    let mut format: Box<dyn LineFormat> = match print.format {
        Format::Text => Box::new(Text::new(set, text_options(print, zone))),
        Format::Jsonl => Box::new(JsonLines::new(set)),
        Format::Cycles => Box::new(CycleLines),
        Format::Csv => {
            // Metadata can declare thousands of classes, and a spreadsheet has few columns.
            let mut query = Query::new(&index, selection.clone(), Counts::new(set), fs::READ_BYTES);
            traces.compute(&mut query, progress.listener());
            progress.clear();
            let csv = Csv::new(set, |trace, class| query.measure().classes[trace][class] > 0);
            csv.write_header(&mut output.lines);
            Box::new(csv)
        }
    };
    let is_eager = output.is_terminal && selection.filter.is_some();
    let mut reader = fs::Reader::select(&traces, &index, Order::Time, selection)
        .with_progress(progress.listener());
    while let Some(item) = reader.next_item() {
        match item {
            Item::Events(stream, events) => {
                let count = events.records().len();
                for first in (0..count).step_by(EVENTS_AT_ONCE) {
                    let events = events.slice(first..count.min(first + EVENTS_AT_ONCE));
                    format.write(stream, &events, &mut output.lines);
                    if is_eager || output.lines.len() >= FLUSH_BYTES {
                        output.flush()?;
                    }
                }
            }
            Item::Problem(_, problem) => {
                output.flush()?;
                reporter.report(problem);
            }
        }
    }
    progress.clear();
    Ok(output.flush()?)
}

/// Lines on their way to standard output, which may share a terminal with the progress bar.
struct Output<'a, W> {
    lines: Vec<u8>,
    out: &'a mut W,
    is_terminal: bool,
    progress: &'a Progress,
}

impl<'a, W: Write> Output<'a, W> {
    fn new(out: &'a mut W, progress: &'a Progress) -> Self {
        let lines = Vec::with_capacity(2 * FLUSH_BYTES);
        Self { lines, out, is_terminal: io::stdout().is_terminal(), progress }
    }

    fn flush(&mut self) -> io::Result<()> {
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

fn text_options(print: &Print, zone: impl Fn() -> TimeZone) -> TextOptions {
    let mut options = TextOptions::new(if print.clock_cycles {
        TimeStyle::Cycles
    } else if print.clock_seconds {
        TimeStyle::Seconds
    } else {
        TimeStyle::Wall { zone: zone(), date: print.clock_date }
    });
    (options.delta, options.trace_paths) = (!print.no_delta, print.show_trace);
    options
}
