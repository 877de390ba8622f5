//! The begins and ends of some spans, unpaired, since their clocks cannot be compared yet.

use ctf_analysis::{NoSubject, QuestionError, span_names};
use ctf_core::limits;
use ctf_model::analyzer::{Analyzer, Span, Stamp};
use ctf_model::driver::{Analyze, Pass};
use ctf_read::{Index, Job, Nanos};
use foldhash::quality::FixedState;
use std::hash::BuildHasher;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Endpoint {
    pub time: Nanos,
    /// A hash of the span's name and of what must match.
    pub key: u64,
    pub track: u32,
    pub is_end: bool,
}

struct EndpointCollector {
    /// For each rule, which of the wanted names it has.
    wanted: Vec<Option<usize>>,
    origin: Nanos,
    found: Vec<Endpoint>,
    /// Only keys that have none of these bits are kept, so both ends of a message are, or neither.
    sample_mask: u64,
}

/// The job of collecting the endpoints of the spans with these names. It also says whether they are
/// only a sample.
pub(crate) fn find_endpoints(
    index: &Index,
    rules: &str,
    spans: &[String],
) -> Result<impl Job<Output = (Vec<Endpoint>, bool)> + use<>, QuestionError> {
    let (pass, _) = Pass::with_rules(index, rules)?;
    let known = span_names(&pass.driver.plan, &pass.names().symbols);
    if let Some(name) = spans.iter().find(|name| !known.contains(name)) {
        let unknown = NoSubject::unknown("span", name, known.iter().map(String::as_str));
        return Err(QuestionError::AlignBy(unknown));
    }
    let names = pass.driver.plan.spans.iter().map(|rule| pass.names().symbols.text(rule.name));
    let wanted = names.map(|name| spans.iter().position(|span| *span == name)).collect();
    let collector =
        EndpointCollector { wanted, origin: Default::default(), found: Vec::new(), sample_mask: 0 };
    Ok(Analyze::new(pass, collector, |_, collector| {
        (std::mem::take(&mut collector.found), collector.sample_mask != 0)
    }))
}

impl Analyzer for EndpointCollector {
    fn span(&mut self, _: &Span) {}

    fn endpoint(&mut self, rule: u32, is_end: bool, key: u64, stamp: Stamp) -> bool {
        let Some(name) = self.wanted[rule as usize] else { return false };
        let (track, time) = (stamp.track, Nanos(self.origin.0 + i128::from(stamp.time)));
        let key = FixedState::default().hash_one((name, key));
        if key & self.sample_mask == 0 {
            self.found.push(Endpoint { time, key, track, is_end });
        }
        while self.found.len() >= limits::MESSAGE_ENDS {
            self.sample_mask = self.sample_mask << 1 | 1;
            self.found
                .retain(|end| end.key & self.sample_mask == 0 && self.sample_mask != u64::MAX);
        }
        true
    }

    fn start(&mut self, origin: Nanos) {
        self.origin = origin;
    }
}
