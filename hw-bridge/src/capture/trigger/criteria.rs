//! What fires a trigger, compiled for the streams that have turned up.

use super::arguments::Arguments;
use super::history::Track;
use anyhow::Result;
use ctf_analysis::live::SpanWatch;
use ctf_analysis::{BadQuestion, RulesError};
use ctf_capture::Schema;
use ctf_metadata::Printable;
use ctf_trace::{Filter, FilterError, Naming, TraceSet};
use std::path::Path;
use std::sync::Arc;

/// A file of rules, or none; and the programs that name the addresses in labels.
#[derive(Default)]
pub struct Rules {
    path: String,
    text: String,
    namings: Vec<Naming>,
}

impl Rules {
    pub fn read(path: &Path) -> Result<Self> {
        let text = ctf_trace::fs::read_rules(path)?;
        Ok(Self { path: path.display().to_string(), text, namings: Vec::new() })
    }

    pub fn with_names(self, namings: &[Naming]) -> Self {
        Self { namings: namings.into(), ..self }
    }

    fn locate(&self, error: &RulesError) -> String {
        format!("{}: {error}", Printable(&self.path))
    }

    fn explain(&self, bad: BadQuestion) -> String {
        match bad {
            BadQuestion::Rules(error) => self.locate(&error),
            BadQuestion::Other(message) => format!("--trigger-span {message}"),
        }
    }
}

pub struct Criteria {
    pub filter: Option<Filter>,
    pub spans: Option<SpanWatch>,
}

impl Criteria {
    /// Fails with what is wrong in the options or the rules.
    pub fn new(
        arguments: &Arguments,
        rules: &Rules,
        schema: &Arc<Schema>,
        tracks: &[Track],
    ) -> Result<Self, String> {
        if schema.metadata().streams.iter().all(|stream| stream.clock.is_none()) {
            return Err(
                "--pre and --post are in trace time, and these events have no timestamps; \
                --keep-last keeps the newest by size"
                    .into(),
            );
        }
        let (set, bounds) = (set_of(schema, tracks, rules), &arguments.bounds);
        let spans = (!bounds.is_empty()).then(|| SpanWatch::new(&set, &rules.text, bounds));
        let spans = spans.transpose().map_err(|bad| rules.explain(bad))?;
        Ok(Self { filter: filter(arguments, &set)?, spans })
    }

    /// Goes on with more streams, or with metadata that has more classes.
    pub fn grow(
        &mut self,
        arguments: &Arguments,
        rules: &Rules,
        schema: &Arc<Schema>,
        tracks: &[Track],
    ) -> Result<(), String> {
        let set = set_of(schema, tracks, rules);
        self.filter = filter(arguments, &set)?;
        let grown = self.spans.as_mut().map_or(Ok(()), |spans| spans.grow(&set));
        grown.map_err(|bad| rules.explain(bad))
    }

    pub fn doubts_in_rules(&self, rules: &Rules) -> Vec<String> {
        let doubts = self.spans.iter().flat_map(|spans| &spans.warnings);
        doubts
            .filter(|doubt| !names_stream(&doubt.message))
            .map(|doubt| rules.locate(doubt))
            .collect()
    }

    /// The streams that the filter names, and that have not turned up.
    pub fn absent_streams(&self) -> &[FilterError] {
        self.filter.as_ref().map_or(&[], Filter::warnings)
    }
}

fn set_of(schema: &Arc<Schema>, tracks: &[Track], rules: &Rules) -> Arc<TraceSet> {
    let mut set = TraceSet::without_files(schema, tracks.iter().map(|track| track.name.clone()));
    set.name_addresses(&rules.namings);
    set.into()
}

fn filter(arguments: &Arguments, set: &TraceSet) -> Result<Option<Filter>, String> {
    let Some(text) = &arguments.filter else { return Ok(None) };
    if text.trim().is_empty() {
        return Err("--trigger is blank, and would match every event".into());
    }
    let filter = Filter::new(text, set).map_err(|error| format!("--trigger: {error}"))?;
    // What only gets a warning elsewhere would here wait all night for nothing.
    match filter.warnings().iter().find(|doubt| !names_stream(&doubt.message)) {
        Some(doubt) => Err(format!("--trigger: {doubt}")),
        None => Ok(Some(filter)),
    }
}

/// Whether a filter's warning is about a stream, which may yet turn up.
fn names_stream(warning: &str) -> bool {
    warning.starts_with("no stream ")
}
