//! The filter language, which `docs/filter.md` describes.
//!
//! An expression is parsed, then compiled for each event class, where all that the class decides
//! is folded away. What remains refers to fields by their handles.

mod advice;
mod allowance;
mod catalog;
mod check;
mod compile;
mod error;
mod field_checks;
mod gather;
mod glob;
mod literal;
mod named;
mod number;
mod numeric_field;
mod parse;
mod path;
mod plan;
mod prefilter;
mod scratch;
mod show;
mod source;
mod tokens;
mod value;
mod vocabulary;

pub use error::FilterError;
pub use numeric_field::NumericField;
pub use path::field_path;
pub use plan::Verdict;
pub use scratch::FilterScratch;
pub use vocabulary::{Vocabulary, Word};

pub use advice::nearest;
pub use allowance::{Allowance, TooManySteps};
pub use gather::{FieldFinder, Slot, SlotReader, SlotValue, Slots};
pub use glob::Glob;
pub use number::Number;
pub use path::{quoted_name, quoted_text};
pub use show::number_text;

use crate::TraceSet;
use ctf_core::limits;
use plan::{FilterPlan, Leaf};
use std::sync::Arc;

/// An expression that selects events, compiled for one set of traces. A [`FilterScratch`] applies it.
#[derive(Clone, Debug)]
pub struct Filter {
    plan: Arc<FilterPlan>,
    warnings: Arc<[FilterError]>,
}

impl Filter {
    /// Compiles `text` for the events of `set`. A blank text selects them all.
    pub fn new(text: &str, set: &TraceSet) -> Result<Self, FilterError> {
        Self::within(text, set, &mut Allowance::endless(limits::WARNINGS))
    }

    /// As [`Filter::new`], for one of many filters that share `allowance`.
    pub fn within(
        text: &str,
        set: &TraceSet,
        allowance: &mut Allowance,
    ) -> Result<Self, FilterError> {
        let (plan, warnings) = parse::parse(text)
            .and_then(|expression| compile::compile(&expression, set, allowance))
            .map_err(|mistake| mistake.locate(text))?;
        let warnings = warnings.into_iter().map(|warning| warning.locate(text)).collect();
        Ok(Self { plan: Arc::new(plan), warnings })
    }

    /// What is allowed but probably not meant, such as a name that no event has.
    pub fn warnings(&self) -> &[FilterError] {
        &self.warnings
    }

    /// Whether events of this class match in the stream with this index, without reading them.
    #[inline]
    pub fn verdict(&self, stream: usize, class: usize) -> Verdict {
        let origin = &self.plan.origins[stream];
        let trace = &self.plan.traces[origin.trace];
        match trace.asks_stream {
            true => trace.nodes[class].evaluate(&mut |leaf| leaf.in_stream(origin)),
            false => trace.forecasts[class].any,
        }
    }

    /// Marks the fields that it reads, for each trace. Returns whether those fields, the class and
    /// the stream alone decide a match.
    pub fn mark_read_fields(&self, is_read: &mut [Vec<bool>]) -> bool {
        let mut is_all = true;
        for (trace, is_read) in self.plan.traces.iter().zip(is_read) {
            trace.field_checks.fields().for_each(|field| is_read[field.0 as usize] = true);
            for node in &trace.nodes {
                node.evaluate(&mut |leaf| {
                    is_all &= !matches!(leaf, Leaf::Clock(..) | Leaf::Pair(_) | Leaf::Thread(..));
                    Verdict::Depends
                });
            }
        }
        is_all
    }

    /// As [`Filter::verdict`], for all the streams of the trace with this index.
    pub fn verdict_in_trace(&self, trace: usize, class: usize) -> Verdict {
        self.plan.traces[trace].forecasts[class].any
    }
}
