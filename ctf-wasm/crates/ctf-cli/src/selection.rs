//! The options that choose events.

use crate::time_argument::{TimeArgument, TimeContext};
use crate::{Failure, Reporter};
use clap::Args;
use ctf_open::fs;
use ctf_read::{Filter, Index, Order, Selection, TraceSet};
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
        selection.begin = resolve("--begin", self.begin, None)?;
        selection.end = resolve("--end", self.end, selection.begin)?;
        if let Some((begin, end)) =
            selection.begin.zip(selection.end).filter(|(begin, end)| end < begin)
        {
            return Err(usage("--end", format!("{end} s is before --begin, {begin} s")));
        }
        if selection.begin.or(selection.end).is_some() {
            warn_of_timeless(traces, reporter);
        }
        Ok(selection)
    }
}

impl SelectionArguments {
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
