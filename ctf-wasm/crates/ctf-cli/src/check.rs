//! `ctf check`

use crate::input::TraceArguments;
use crate::{Failure, Reporter};
use ctf_capture::counted;
use ctf_inspect::Checker;
use ctf_open::fs;
use ctf_read::{Item, Order};
use std::io::Write;

pub fn run(
    input: &TraceArguments,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let traces = input.open(reporter)?;
    let set = traces.set.clone();
    let mut reader =
        fs::Reader::new(traces, Order::Streams).with_progress(reporter.progress.listener());
    let (mut checker, mut count) = (Checker::default(), 0);
    while let Some(item) = reader.next_item() {
        match item {
            Item::Events(stream, events) => {
                count += events.records().len() as u64;
                checker.check(&set, stream, &events, |problem| reporter.report(&problem));
            }
            Item::Problem(_, problem) => reporter.report(problem),
        }
    }
    reporter.flush();
    let (events, streams) = (counted(count, "event"), counted(set.streams.len() as u64, "stream"));
    let (errors, warnings) =
        (counted(reporter.errors, "error"), counted(reporter.warnings, "warning"));
    Ok(writeln!(out, "{events} in {streams}: {errors}, {warnings}")?)
}
