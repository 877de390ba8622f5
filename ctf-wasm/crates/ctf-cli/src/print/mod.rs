//! `ctf print`

mod lines_ahead;
mod printer;

pub use printer::Printer;

use crate::clocks::ClockArguments;
use crate::input::TraceArguments;
use crate::intersection::Intersection;
use crate::selection::SelectionArguments;
use crate::text_style::TextArguments;
use crate::{Failure, Reporter};
use clap::{Args, ValueEnum};
use ctf_open::fs;
use ctf_read::{Item, Order};
use std::io::Write;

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
    printer.share_work(&print.input.workers(&traces), &traces.set);
    let mut reader = fs::Reader::select(&traces, &index, Order::Time, selection)
        .with_progress(reporter.progress.listener());
    while let Some(item) = reader.next_item() {
        match (&intersection, item) {
            (Some(intersection), Item::Events(stream, events)) => {
                for run in intersection.runs(stream, &events) {
                    printer.print(Item::Events(stream, events.slice(run)), reporter)?;
                }
            }
            (None, Item::Events(..)) => {
                printer.print_round(&reader.job_mut().take_round(), reporter)?
            }
            (_, item) => printer.print(item, reporter)?,
        }
    }
    Ok(printer.finish(reporter)?)
}
