//! What fires a trigger, compiled for the streams that have turned up.

use super::arguments::TriggerArguments;
use super::history::TrackHistory;
use super::plan::TriggerPlan;
use crate::UsageError;
use ctf_analysis::live::SpanWatch;
use ctf_capture::Schema;
use ctf_metadata::Metadata;
use ctf_read::{Filter, FilterError, Naming, TraceSet};
use std::sync::Arc;

pub struct TriggerConditions {
    pub filter: Option<Filter>,
    pub spans: Option<SpanWatch>,
}

impl TriggerConditions {
    /// Finds a mistake in the options or the rules before the link is opened.
    pub fn check(plan: &TriggerPlan, metadata: &Metadata) -> Result<(), UsageError> {
        Self::new(plan, &Arc::new(Schema::new(metadata.clone())), &[]).map(drop)
    }

    pub fn new(
        TriggerPlan { arguments, rules, namings, .. }: &TriggerPlan,
        schema: &Arc<Schema>,
        tracks: &[TrackHistory],
    ) -> Result<Self, UsageError> {
        if schema.metadata().streams.iter().all(|stream| stream.clock.is_none()) {
            return Err(UsageError(
                "--pre and --post are in trace time, and these events have no timestamps; \
                --keep-last keeps the newest by size"
                    .into(),
            ));
        }
        let (set, bounds) = (set_of(schema, tracks, namings), &arguments.bounds);
        let spans = (!bounds.is_empty()).then(|| SpanWatch::new(&set, &rules.text, bounds));
        let spans = spans.transpose().map_err(|bad| rules.explain("--trigger-span", bad))?;
        Ok(Self { filter: filter(arguments, &set)?, spans })
    }

    /// Goes on with more streams, or with metadata that has more classes.
    pub fn grow(
        &mut self,
        TriggerPlan { arguments, rules, namings, .. }: &TriggerPlan,
        schema: &Arc<Schema>,
        tracks: &[TrackHistory],
    ) -> Result<(), UsageError> {
        let set = set_of(schema, tracks, namings);
        self.filter = filter(arguments, &set)?;
        let grown = self.spans.as_mut().map_or(Ok(()), |spans| spans.grow(&set));
        grown.map_err(|bad| rules.explain("--trigger-span", bad))
    }

    /// The streams that the filter names, and that have not turned up.
    pub fn absent_streams(&self) -> &[FilterError] {
        self.filter.as_ref().map_or(&[], Filter::warnings)
    }
}

fn set_of(schema: &Arc<Schema>, tracks: &[TrackHistory], namings: &[Naming]) -> Arc<TraceSet> {
    let mut set = TraceSet::without_files(schema, tracks.iter().map(|track| track.name.clone()));
    set.name_addresses(namings);
    set.into()
}

fn filter(arguments: &TriggerArguments, set: &TraceSet) -> Result<Option<Filter>, UsageError> {
    let Some(text) = &arguments.filter else { return Ok(None) };
    if text.trim().is_empty() {
        return Err(UsageError("--trigger is blank, and would match every event".into()));
    }
    let filter =
        Filter::new(text, set).map_err(|error| UsageError(format!("--trigger: {error}")))?;
    // Elsewhere these are warnings, but a trigger that can never fire would waste a night.
    match filter.warnings().iter().find(|doubt| !doubt.is_absent_stream) {
        Some(doubt) => Err(UsageError(format!("--trigger: {doubt}"))),
        None => Ok(Some(filter)),
    }
}
