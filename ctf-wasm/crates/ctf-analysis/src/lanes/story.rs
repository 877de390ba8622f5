//! Why a stretch of a lane took as long as it did, with what is needed to draw that.

use super::LaneAnalysis;
use super::derived::in_handler_lane;
use super::survey::{Survey, SurveyPass};
use ctf_causes::{ExplainPass, Explanation, PathPiece, Question, QuestionSubject, interrupt_name};
use ctf_model::analyzer::{Analyzer, Span, Time, Waking};
use ctf_model::driver::Pass;
use ctf_model::names::{CpuId, LaneId, Names, Symbol, ThreadId};
use ctf_read::{Host, Index, Job, Nanos};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::task::{Poll, ready};

const MOST_WAKINGS: usize = 200;

/// Whose time is in question.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StorySubject {
    /// Of the thread with this name, as its lane has it.
    Thread(String),
    /// Of the span in this lane and row that ends with the stretch.
    Span(u32, u8),
}

/// A thread is made ready by another, or by an interrupt.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NamedWaking {
    /// The thread.
    pub thread: String,
    /// The waker.
    pub by: String,
    /// The time from the begin of the stretch.
    pub offset_ns: f64,
}

/// The answer of `ctf why`, and its course in time.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Story {
    /// The answer.
    pub explanation: Explanation,
    /// What the time hinges on from moment to moment.
    pub path: Vec<PathPiece>,
    /// The first wakings of the threads that have a part in it.
    pub wakings: Vec<NamedWaking>,
}

/// It reads all events up to the stretch, since the order of threads is learnt from those.
pub struct StoryPass {
    index: Index,
    thread: Option<ThreadId>,
    span: Option<SurveyPass<SpanSearch>>,
    explaining: Option<ExplainPass>,
    story: Option<Story>,
    wakings: SurveyPass<Wakings>,
}

impl StoryPass {
    /// It gives nothing if `analysis` has no such subject.
    pub fn new(
        analysis: &LaneAnalysis,
        index: &Index,
        subject: &StorySubject,
        (begin, end): (Nanos, Nanos),
    ) -> Self {
        let driver = &analysis.pass.driver;
        let range = (driver.time_of(begin), driver.time_of(end.max(begin)));
        let (thread, span) = match *subject {
            StorySubject::Thread(ref name) => {
                let names = analysis.names();
                let mut threads = (0..names.threads.len() as u32).map(ThreadId);
                (threads.find(|&thread| names.thread_text(thread) == *name), None)
            }
            StorySubject::Span(lane, row) => {
                let search = SpanSearch { place: (LaneId(lane), row), range, found: None };
                (
                    None,
                    Some(SurveyPass::new(analysis, analysis.replay(index, range.1), range, search)),
                )
            }
        };
        let wakings = Wakings { range, threads: HashSet::new(), found: Vec::new() };
        let wakings = SurveyPass::new(analysis, analysis.replay(index, range.0), range, wakings);
        Self { index: index.clone(), thread, span, explaining: None, story: None, wakings }
    }

    fn follow_up(&mut self, explanation: Explanation, path: Vec<PathPiece>) {
        let links = explanation.chains.iter().flat_map(|chain| &chain.links);
        let named: HashSet<_> =
            links.flat_map(|link| link.by.iter().chain([&link.thread])).collect();
        let names = self.wakings.pass.names();
        let threads = (0..names.threads.len() as u32).map(ThreadId);
        self.wakings.survey.threads =
            threads.filter(|&thread| named.contains(&names.thread_text(thread))).collect();
        self.story = Some(Story { explanation, path, wakings: Vec::new() });
    }
}

impl Job for StoryPass {
    type Output = Option<Story>;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        if self.explaining.is_none() && self.story.is_none() {
            let subject = match &mut self.span {
                Some(search) => ready!(search.step(host)),
                None => self.thread.map(QuestionSubject::Thread),
            };
            let Some(subject) = subject else { return Poll::Ready(None) };
            let (begin, end) = self.wakings.survey.range;
            let question = Question { subject, begin, end };
            self.explaining = Some(ExplainPass::new(&self.wakings.pass, &self.index, [question]));
        }
        if let Some(pass) = &mut self.explaining {
            let (explanation, path) = (ready!(pass.step(host)).remove(0), pass.path(0));
            self.follow_up(explanation, path);
            self.explaining = None;
        }
        let wakings = ready!(self.wakings.step(host));
        Poll::Ready(self.story.take().map(|story| Story { wakings, ..story }))
    }

    fn progress(&self) -> f64 {
        self.explaining.as_ref().map_or(f64::from(self.story.is_some()), Job::progress)
    }
}

struct SpanSearch {
    place: (LaneId, u8),
    range: (Time, Time),
    found: Option<QuestionSubject>,
}

impl SpanSearch {
    fn consider(&mut self, drawn: &Span, span: &Span) {
        let is_around = span.begin.time <= self.range.0 && span.end >= self.range.1;
        if (drawn.lane, drawn.row) == self.place && is_around {
            self.found.get_or_insert(QuestionSubject::Span(span.lane, span.begin.event));
        }
    }
}

impl Analyzer for SpanSearch {
    fn wants_details(&self) -> bool {
        true
    }

    fn span(&mut self, span: &Span) {
        self.consider(span, span);
    }

    fn interrupt(&mut self, cpu: CpuId, span: &Span) {
        in_handler_lane(cpu, span).iter().for_each(|drawn| self.consider(drawn, span));
    }
}

impl Survey for SpanSearch {
    type Answer = Option<QuestionSubject>;

    fn goes_on(&self, now: Time) -> bool {
        self.found.is_none() && now <= self.range.1
    }

    fn answer(&mut self, _: &Pass, _: &Names) -> Self::Answer {
        self.found
    }
}

struct Wakings {
    range: (Time, Time),
    threads: HashSet<ThreadId>,
    found: Vec<(ThreadId, Symbol, Time)>,
}

impl Analyzer for Wakings {
    fn span(&mut self, _: &Span) {}

    fn waking(&mut self, Waking { thread, time, by, .. }: Waking) {
        let is_wanted = (self.range.0..=self.range.1).contains(&time)
            && self.found.len() < MOST_WAKINGS
            && self.threads.contains(&thread);
        let by = by.filter(|&by| is_wanted && by != Symbol::TIMER);
        self.found.extend(by.map(|by| (thread, by, time)));
    }
}

impl Survey for Wakings {
    type Answer = Vec<NamedWaking>;

    fn goes_on(&self, now: Time) -> bool {
        self.found.len() < MOST_WAKINGS && now <= self.range.1
    }

    fn answer(&mut self, _: &Pass, names: &Names) -> Self::Answer {
        let named = |&(thread, by, time): &(ThreadId, Symbol, Time)| NamedWaking {
            thread: names.thread_text(thread),
            by: match names.symbols.thread_of(by) {
                Some(waker) => names.thread_text(waker),
                None => interrupt_name(by, names),
            },
            offset_ns: (time - self.range.0) as f64,
        };
        self.found.iter().map(named).collect()
    }
}
