//! Compiling the options and the rules of a trigger, for the streams that have turned up.

use super::arguments::TriggerArguments;
use super::plan::TriggerPlan;
use crate::UsageError;
use ctf_analysis::FindingKinds;
use ctf_analysis::live::{FindingWatch, SpanWatch};
use ctf_capture::Schema;
use ctf_metadata::Metadata;
use ctf_read::{Filter, Naming, TraceSet};
use ctf_trigger::{TrackHistory, TriggerConditions};
use std::sync::Arc;

/// Finds a mistake in the options or the rules before the link is opened.
pub fn check_conditions(plan: &TriggerPlan, metadata: &Metadata) -> Result<(), UsageError> {
    compile(plan, &Arc::new(Schema::new(metadata.clone())), &[]).map(drop)
}

pub fn compile(
    TriggerPlan { arguments, rules, namings, .. }: &TriggerPlan,
    schema: &Arc<Schema>,
    tracks: &[TrackHistory],
) -> Result<TriggerConditions, UsageError> {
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
    let kinds = FindingKinds(arguments.findings.iter().flat_map(|kinds| kinds.0.clone()).collect());
    let findings = (!kinds.0.is_empty()).then(|| FindingWatch::new(&set, &rules.text, kinds));
    let findings =
        findings.transpose().map_err(|bad| rules.explain("--trigger-finding", bad.into()))?;
    if let Some(lack) = findings.as_ref().and_then(FindingWatch::why_blind) {
        return Err(UsageError(format!(
            "--trigger-finding could never fire: {lack}, and no rule tells of that here"
        )));
    }
    Ok(TriggerConditions { filter: filter(arguments, &set)?, spans, findings })
}

/// Goes on with more streams, or with metadata that has more classes.
pub fn grow(
    conditions: &mut TriggerConditions,
    TriggerPlan { arguments, rules, namings, .. }: &TriggerPlan,
    schema: &Arc<Schema>,
    tracks: &[TrackHistory],
) -> Result<(), UsageError> {
    let set = set_of(schema, tracks, namings);
    conditions.filter = filter(arguments, &set)?;
    let grown = conditions.findings.as_mut().map_or(Ok(()), |watch| watch.grow(&set));
    grown.map_err(|bad| rules.explain("--trigger-finding", bad.into()))?;
    let grown = conditions.spans.as_mut().map_or(Ok(()), |spans| spans.grow(&set));
    grown.map_err(|bad| rules.explain("--trigger-span", bad))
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
