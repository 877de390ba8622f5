//! The begins and ends of some spans, unpaired, since their clocks cannot be compared yet.

use crate::statistics::{self, BadQuestion};
use ctf_core::limits;
use ctf_model::analyzer::{Analyzer, Span, Stamp};
use ctf_model::driver::Run;
use ctf_model::names::{Names, Symbols};
use ctf_model::rules;
use ctf_read::{Host, Index, Job, Nanos};
use foldhash::quality::FixedState;
use std::hash::BuildHasher;
use std::task::{Poll, ready};

#[derive(Clone, Copy, Debug)]
pub(super) struct Endpoint {
    pub time: Nanos,
    /// A hash of the span's name and of what must match.
    pub key: u64,
    pub track: u32,
    pub is_end: bool,
}

/// The job of collecting them. It also says whether they are only a sample.
pub(super) struct Endpoints {
    run: Run,
    collector: Collector,
}

struct Collector {
    /// For each rule, which of the wanted names it has.
    wanted: Vec<Option<usize>>,
    origin: Nanos,
    found: Vec<Endpoint>,
    /// Only keys that have none of these bits are kept, so both ends of a message are, or neither.
    sieve: u64,
}

impl Endpoints {
    pub fn new(index: &Index, rules: &str, spans: &[String]) -> Result<Self, BadQuestion> {
        let mut symbols = Symbols::new();
        let (plan, _) =
            rules::compile(rules, index.traces(), &mut symbols).map_err(BadQuestion::Rules)?;
        let known = statistics::span_names(&plan, &symbols);
        if let Some(name) = spans.iter().find(|name| !known.contains(name)) {
            let unknown = statistics::unknown("span", name, known.iter().map(String::as_str));
            return Err(BadQuestion::Other(format!("to align by: {unknown}")));
        }
        let names = plan.spans.iter().map(|rule| symbols.text(rule.name));
        let wanted = names.map(|name| spans.iter().position(|its| *its == name)).collect();
        let run = Run::new(index, plan, Names::new(symbols));
        let collector =
            Collector { wanted, origin: Default::default(), found: Vec::new(), sieve: 0 };
        Ok(Self { run, collector })
    }
}

impl Analyzer for Collector {
    fn span(&mut self, _: &Span) {}

    fn endpoint(&mut self, rule: u32, is_end: bool, key: u64, stamp: Stamp) -> bool {
        let Some(name) = self.wanted[rule as usize] else { return false };
        let (track, time) = (stamp.track, Nanos(self.origin.0 + i128::from(stamp.time)));
        let key = FixedState::default().hash_one((name, key));
        if key & self.sieve == 0 {
            self.found.push(Endpoint { time, key, track, is_end });
        }
        while self.found.len() >= limits::MESSAGE_ENDS {
            self.sieve = self.sieve << 1 | 1;
            self.found.retain(|end| end.key & self.sieve == 0 && self.sieve != u64::MAX);
        }
        true
    }

    fn start(&mut self, origin: Nanos) {
        self.origin = origin;
    }
}

impl Job for Endpoints {
    type Output = (Vec<Endpoint>, bool);

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        ready!(self.run.step(&mut self.collector, host));
        Poll::Ready((std::mem::take(&mut self.collector.found), self.collector.sieve != 0))
    }

    fn progress(&self) -> f64 {
        self.run.reader.progress()
    }
}
