//! The options that choose events.

use crate::input::TraceArguments;
use crate::time_argument::{TimeArgument, TimeContext};
use crate::{Failure, Reporter};
use anyhow::Context;
use clap::Args;
use ctf_open::fs;
use ctf_read::{Filter, Index, Nanos, Order, Selection, TraceSet};
use jiff::tz::TimeZone;
use std::cell::{Cell, LazyCell};

#[derive(Args)]
#[command(next_help_heading = "Which events")]
pub struct RangeArguments {
    /// From this time: seconds, +1.5ms after the first event, or a date or time of day as printed
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    begin: Option<TimeArgument>,
    /// Up to and including this time
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    end: Option<TimeArgument>,
    /// Both at once, as Babeltrace takes them
    #[arg(long, value_name = "T,T", allow_hyphen_values = true, value_parser = time_range, conflicts_with_all = ["begin", "end"])]
    timerange: Option<[TimeArgument; 2]>,
}

fn time_range(text: &str) -> anyhow::Result<[TimeArgument; 2]> {
    let (begin, end) = text.split_once(',').context("write two times with a comma between them")?;
    let [begin, end] = [begin, end].map(|time| time.trim().trim_matches(['[', ']']).parse());
    Ok([begin?, end?])
}

#[derive(Args)]
#[command(next_help_heading = "Which events")]
pub struct SelectionArguments {
    #[command(flatten)]
    range: RangeArguments,
    /// Only those that match, as in 'name == "sched_switch" and next_tid > 100'; a bare word
    /// matches names and text
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    filter: Option<String>,
}

impl RangeArguments {
    /// Dates and times of day are read in `zone`.
    pub fn select(
        &self,
        traces: &fs::Traces,
        index: &Index,
        zone: &dyn Fn() -> TimeZone,
        reporter: &mut Reporter,
    ) -> Result<Selection, Failure> {
        let mut selection = Selection::default();
        (selection.begin, selection.end) = self.times(traces, index, zone)?;
        if selection.begin.or(selection.end).is_some() {
            warn_of_timeless(traces, reporter);
        }
        Ok(selection)
    }

    fn times(
        &self,
        traces: &fs::Traces,
        index: &Index,
        zone: &dyn Fn() -> TimeZone,
    ) -> Result<(Option<Nanos>, Option<Nanos>), Failure> {
        let failure = Cell::new(None);
        let time =
            |order| traces.first_time(index, order).map_err(|its| failure.set(Some(its))).ok()?;
        let (first_event, last_event) =
            (LazyCell::new(|| time(Order::Time)), &|| time(Order::Backwards));
        let context = TimeContext { zone, first_event: &|| *first_event, last_event };
        let resolve = |option, when: Option<TimeArgument>, after| {
            let resolved = when.map(|when| when.resolve(&context, after)).transpose();
            match failure.take() {
                Some(problem) => Err(Failure::Input(problem)),
                None => resolved.map_err(|cause| usage(option, cause)),
            }
        };
        let [begin, end] = self.timerange.map_or([self.begin, self.end], |both| both.map(Some));
        let begin = resolve("--begin", begin, None)?;
        let end = resolve("--end", end, begin)?;
        match begin.zip(end).filter(|(begin, end)| end < begin) {
            Some((begin, end)) => {
                Err(usage("--end", format!("{end} s is before --begin, {begin} s")))
            }
            None => Ok((begin, end)),
        }
    }
}

impl SelectionArguments {
    /// Gives the traces the names that the filter and the rules go by, and returns their index.
    pub fn learn_names(
        &self,
        input: &TraceArguments,
        traces: &mut fs::Traces,
        zone: &dyn Fn() -> TimeZone,
        reporter: &mut Reporter,
    ) -> Result<Index, Failure> {
        let filter = self.filter.as_deref();
        let range = match filter.filter(|filter| filter.contains("$thread")) {
            Some(_) => self.range.times(traces, &Index::new(traces.set.clone()), zone)?,
            None => (None, None),
        };
        input.learn_names(traces, filter.as_slice(), range, reporter)
    }

    /// As [`RangeArguments::select`], with the filter.
    pub fn select(
        &self,
        traces: &fs::Traces,
        index: &Index,
        zone: &dyn Fn() -> TimeZone,
        reporter: &mut Reporter,
    ) -> Result<Selection, Failure> {
        let selection = self.range.select(traces, index, zone, reporter)?;
        let selection = self.select_again(selection, &traces.set)?;
        for warning in selection.filter.iter().flat_map(Filter::warnings) {
            reporter.warn(&format!("--filter: {warning}"));
        }
        Ok(selection)
    }

    /// The same times and filter, for traces that have gained streams or classes.
    pub fn select_again(
        &self,
        mut earlier: Selection,
        set: &TraceSet,
    ) -> Result<Selection, Failure> {
        // With no trace to go by, every field would be a mistake, and hide the real one.
        let text = self.filter.as_ref().filter(|_| !set.traces.is_empty());
        let filter = text.map(|text| Filter::new(text, set)).transpose();
        earlier.filter = filter.map_err(|error| usage("--filter", error))?;
        Ok(earlier)
    }
}

fn warn_of_timeless(traces: &fs::Traces, reporter: &mut Reporter) {
    for trace in &traces.set.traces {
        let metadata = trace.schema.metadata();
        if metadata.events.iter().any(|class| metadata.streams[class.stream].clock.is_none()) {
            let path = ctf_metadata::Printable(&traces.set.files[trace.metadata_file].path);
            reporter
                .warn(&format!("{path}: --begin and --end leave out the events that have no time"));
        }
    }
}

fn usage(option: &str, cause: impl std::fmt::Display) -> Failure {
    Failure::Usage(format!("{option}: {cause}"))
}
