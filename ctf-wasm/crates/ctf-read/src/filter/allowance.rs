//! Bounding the work of the many filters that one file can have.

use crate::{Trace, TraceSet};
use ctf_core::limits;

/// Passing over this many fields takes as long as fitting a term to one class.
const FIELDS_PER_STEP: usize = 16;

/// What is left of the work that some filters and paths may take together.
#[derive(Clone, Debug)]
pub struct Allowance {
    /// The warnings that are still worked out.
    pub warnings: usize,
    steps_per_term: usize,
    limit: usize,
    spent: usize,
}

/// The error of an [`Allowance`] that has run out, with its steps.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error(
    "with these traces, all the terms up to here are over the limit of {0} steps, one for each term and event class; use fewer"
)]
pub struct TooManySteps(usize);

impl Allowance {
    /// For the rules, or the assertions, on these traces.
    pub fn new(set: &TraceSet) -> Self {
        let steps = |trace: &Trace| {
            let metadata = trace.schema.metadata();
            1 + metadata.events.len() + metadata.fields.len() / FIELDS_PER_STEP
        };
        let steps_per_term = set.streams.len() + set.traces.iter().map(steps).sum::<usize>();
        let limit = steps_per_term.saturating_mul(limits::FREE_RULE_TERMS).max(limits::RULE_STEPS);
        Self { warnings: limits::WARNINGS, steps_per_term, limit, spent: 0 }
    }

    /// One that never runs out, and gives this many warnings.
    pub fn endless(warnings: usize) -> Self {
        Self { warnings, steps_per_term: 0, limit: usize::MAX, spent: 0 }
    }

    /// Takes the steps of so many terms, and of so many checks of fields.
    pub fn spend(&mut self, terms: usize, checks: usize) -> Result<(), TooManySteps> {
        let steps = terms.saturating_mul(self.steps_per_term).saturating_add(checks);
        self.spent = self.spent.saturating_add(steps);
        if self.is_spent() { Err(TooManySteps(self.limit)) } else { Ok(()) }
    }

    /// Whether it has run out.
    pub fn is_spent(&self) -> bool {
        self.spent > self.limit
    }
}
