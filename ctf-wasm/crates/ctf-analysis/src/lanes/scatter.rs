//! The duration of each instance of a span, against its time.

use super::LaneAnalysis;
use super::survey::{Survey, SurveyPass};
use ctf_model::analyzer::{Analyzer, Span, SpanEnding, SpanRole, Time};
use ctf_model::driver::Pass;
use ctf_model::names::{Names, ThreadId};
use ctf_read::{Index, Job, Nanos};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

const COLUMNS: Time = 300;
/// The heights that it tells apart, up to the longest instance so far.
const HEIGHTS: Time = 128;

/// Whose instances are wanted.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScatterSubject {
    /// Of the span with this name.
    Span(String),
    /// The waits for a CPU of the thread with this name, as the statistics have it.
    Latency(String),
}

/// The longest of some instances that begin at about one time, and are about as long.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Dot {
    /// When it begins.
    pub begin_ns: i128,
    /// How long it lasts.
    pub duration_ns: f64,
    /// The number of its first event.
    pub event: f64,
    /// What it is called.
    pub label: String,
    /// The instances that it stands for.
    pub count: f64,
}

struct Scatter {
    roles: Vec<SpanRole>,
    range: (Time, Time),
    /// The lengths in one height. It doubles as longer instances come.
    step: Time,
    cells: HashMap<(Time, Time), (Span, u64)>,
}

impl LaneAnalysis {
    /// The job of finding the instances that the [statistics](super::RangeStatistics) of a range measure.
    pub fn scatter(
        &self,
        index: &Index,
        subject: &ScatterSubject,
        (begin, end): (Nanos, Nanos),
    ) -> impl Job<Output = Vec<Dot>> + use<> {
        let (names, driver) = (self.names(), &self.pass.driver);
        let roles = match subject {
            ScatterSubject::Span(name) => (0..)
                .zip(&driver.plan.spans)
                .filter(|(_, rule)| names.symbols.text(rule.name) == *name)
                .map(|(rule, _)| SpanRole::Span(rule))
                .collect(),
            ScatterSubject::Latency(name) => (0..names.threads.len() as u32)
                .map(ThreadId)
                .filter(|&thread| names.thread_text(thread) == *name)
                .map(SpanRole::Latency)
                .collect(),
        };
        let range = (driver.time_of(begin), driver.time_of(end.max(begin)));
        let scatter = Scatter { roles, range, step: 1, cells: HashMap::default() };
        SurveyPass::new(self, self.replay(index, range.0), range, scatter)
    }
}

impl Scatter {
    fn add(&mut self, span: Span, count: u64) {
        let (begin, end) = self.range;
        let column = (span.begin.time - begin) / ((end - begin) / COLUMNS + 1);
        let cell = self.cells.entry((column, span.length() / self.step)).or_insert((span, 0));
        *cell = (if span.length() > cell.0.length() { span } else { cell.0 }, cell.1 + count);
    }
}

impl Analyzer for Scatter {
    fn wants_states(&self) -> bool {
        false
    }

    fn span(&mut self, span: &Span) {
        let is_measured =
            span.ending == SpanEnding::Seen && !span.lacks_begin && !span.is_uncertain;
        let is_in_range = self.range.0 <= span.begin.time && span.end <= self.range.1;
        if !(self.roles.contains(&span.role) && is_measured && is_in_range) {
            return;
        }
        if span.length() / self.step >= HEIGHTS {
            self.step = 2 << (span.length() / HEIGHTS).ilog2();
            let cells = std::mem::take(&mut self.cells);
            cells.into_values().for_each(|(span, count)| self.add(span, count));
        }
        self.add(*span, 1);
    }
}

impl Survey for Scatter {
    type Answer = Vec<Dot>;

    fn goes_on(&self, now: Time) -> bool {
        now <= self.range.1
    }

    fn answer(&mut self, pass: &Pass, names: &Names) -> Vec<Dot> {
        let mut cells: Vec<_> = self.cells.values().collect();
        cells.sort_unstable_by_key(|(span, _)| span.begin.event);
        let dot = |&(span, count): &(Span, u64)| Dot {
            begin_ns: pass.driver.nanos(span.begin.time).0,
            duration_ns: span.length() as f64,
            event: span.begin.event as f64,
            label: names.symbols.text(span.label),
            count: count as f64,
        };
        cells.into_iter().map(dot).collect()
    }
}
