//! `ctf check`

use crate::input::TraceArguments;
use crate::{Failure, Reporter};
use ctf_capture::counted;
use ctf_inspect::Checker;
use ctf_open::fs;
use ctf_parallel::{Digest, ScanAhead};
use ctf_read::{Events, Item, Order, TraceSet};
use std::io::Write;

/// Events in which nothing is wrong.
#[derive(Default)]
struct SoundEvents {
    checker: Checker,
    count: u64,
}

impl Digest for SoundEvents {
    fn add(&mut self, set: &TraceSet, stream: usize, events: &Events<'_>) -> bool {
        self.count += events.records().len() as u64;
        self.checker.check(set, stream, events).is_empty()
    }
}

pub fn run(
    input: &TraceArguments,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let traces = input.open(reporter)?;
    let (set, mut ahead) =
        (traces.set.clone(), ScanAhead::<SoundEvents>::new(&input.workers(&traces)));
    let mut reader =
        fs::Reader::new(traces, Order::Streams).with_progress(reporter.progress.listener());
    let (mut checker, mut count) = (Checker::default(), 0);
    while let Some(item) = reader.next_item() {
        match item {
            Item::Events(stream, events) => {
                count += events.records().len() as u64;
                checker.check(&set, stream, &events).iter().for_each(|its| reporter.report(its));
            }
            Item::Problem(_, problem) => reporter.report(problem),
        }
        while let Some((_, sound)) = ahead.leap(reader.job_mut()) {
            count += sound.count;
        }
    }
    reporter.flush();
    let (events, streams) = (counted(count, "event"), counted(set.streams.len() as u64, "stream"));
    let (errors, warnings) =
        (counted(reporter.errors, "error"), counted(reporter.warnings, "warning"));
    Ok(writeln!(out, "{events} in {streams}: {errors}, {warnings}")?)
}
