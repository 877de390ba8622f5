//! The job of accounting for some stretches, in a second reading of the events.

use super::course::Course;
use super::{
    Explanation, History, HistoryKeeper, Ledger, PathFinder, PathPiece, Wording, tell_history,
};
use ctf_model::analyzer::{Analyzer, EventContext, Span, SpanRole, Stamp, Time};
use ctf_model::driver::Pass;
use ctf_model::names::{CpuId, LaneId, ThreadId};
use ctf_read::{Host, Index, Job};
use std::task::{Poll, ready};

/// Whose time is in question.
#[derive(Clone, Copy)]
pub enum QuestionSubject {
    /// Of this thread.
    Thread(ThreadId),
    /// Of the span in this lane that begins with the event of this number: the thread that it ends
    /// in, or else the one that it begins in, or else its CPU.
    Span(LaneId, u64),
}

/// A stretch to account for.
#[derive(Clone, Copy)]
pub struct Question {
    /// Whose time it is.
    pub subject: QuestionSubject,
    /// When it begins.
    pub begin: Time,
    /// When it ends.
    pub end: Time,
}

struct OpenQuestion {
    question: Question,
    thread: Option<ThreadId>,
    cpu: Option<CpuId>,
    /// Whether the event in hand ends its span.
    is_ending: bool,
    /// Whether its thread is known for good.
    is_placed: bool,
    /// The ledger has all up to this time.
    done: Time,
    ledger: Ledger,
    course: Course,
}

impl OpenQuestion {
    fn account(&mut self, until: Time, finder: &mut PathFinder<'_>) {
        let (begin, end) = (self.done, until.clamp(self.done, self.question.end));
        let visit = &mut |chain: &[_], step, begin, end| {
            self.ledger.add(chain, step, begin, end);
            self.course.add(step, begin, end);
        };
        match self.thread {
            Some(thread) => finder.follow(thread, begin, end, visit),
            None => finder.follow_cpu(self.cpu, begin, end, visit),
        }
        (self.done, self.is_placed) = (end, self.is_placed || end > begin);
    }

    /// Whether no later event can change its answer.
    fn is_settled(&self, now: Time, finder: &mut PathFinder<'_>) -> bool {
        if now <= self.question.end || !self.is_placed {
            return false;
        }
        finder.is_unsettled = false;
        match self.thread {
            Some(thread) => {
                finder.follow(thread, self.done, self.question.end, &mut |_, _, _, _| {})
            }
            None => finder.follow_cpu(self.cpu, self.done, self.question.end, &mut |_, _, _, _| {}),
        }
        !finder.is_unsettled
    }
}

struct Explainer {
    history: History,
    questions: Vec<OpenQuestion>,
}

impl Explainer {
    /// Accounts for what the history is about to forget, or has in full. Returns whether more is to come.
    fn review(&mut self, pass: &Pass, is_last: bool) -> bool {
        let (driver, names, horizon) = (&pass.driver, &*pass.names(), self.history.next_horizon());
        let is_near =
            |open: &OpenQuestion| driver.model.now > open.question.end || horizon > Some(open.done);
        if is_last || self.questions.iter().any(is_near) {
            self.peek(driver, &driver.extents(), names);
            let finder = &mut PathFinder::new(&self.history, names);
            for open in &mut self.questions {
                let is_settled = is_last || open.is_settled(driver.model.now, finder);
                open.account(
                    if is_settled { Time::MAX } else { horizon.unwrap_or(Time::MIN) },
                    finder,
                );
            }
        }
        self.history.settle(driver);
        self.questions.iter().any(|open| open.done < open.question.end)
    }
}

impl HistoryKeeper for Explainer {
    fn history(&mut self) -> &mut History {
        &mut self.history
    }
}

impl Analyzer for Explainer {
    fn wants_contexts(&self) -> bool {
        self.questions.iter().any(|open| !open.is_placed)
    }

    fn span(&mut self, span: &Span) {
        self.history.span(span);
        if matches!(span.role, SpanRole::Span(_)) && !span.lacks_end() {
            for open in &mut self.questions {
                open.is_ending |= matches!(open.question.subject, QuestionSubject::Span(lane, event) if (lane, event) == (span.lane, span.begin.event));
            }
        }
    }

    fn context(&mut self, stamp: Stamp, context: EventContext) {
        let thread = context.thread.filter(|_| context.interrupt.is_none());
        for open in self.questions.iter_mut().filter(|open| !open.is_placed) {
            if open.is_ending
                || matches!(open.question.subject, QuestionSubject::Span(_, event) if event == stamp.event)
            {
                (open.thread, open.cpu) = (thread.or(open.thread), context.cpu.or(open.cpu));
                open.is_placed = open.is_ending;
            }
        }
    }

    fn gap(&mut self, system: u32, time: Time, begins: bool) {
        self.history.gap(system, time, begins);
    }

    tell_history!();
}

/// It gives an explanation for each question, and reads no further than those need.
pub struct ExplainPass {
    pass: Pass,
    explainer: Explainer,
}

impl ExplainPass {
    /// `first` has had all the events of `index`.
    pub fn new(first: &Pass, index: &Index, questions: impl IntoIterator<Item = Question>) -> Self {
        let pass = first.replay(index, None);
        let open = |question: Question| {
            let thread = if let QuestionSubject::Thread(thread) = question.subject {
                Some(thread)
            } else {
                None
            };
            let (is_placed, done, ledger) = (thread.is_some(), question.begin, Ledger::default());
            OpenQuestion {
                question,
                thread,
                cpu: None,
                is_ending: false,
                is_placed,
                done,
                ledger,
                course: Course::default(),
            }
        };
        let questions = questions.into_iter().map(open).collect();
        Self { explainer: Explainer { history: History::new(&pass.driver), questions }, pass }
    }

    /// Once it has finished, the course of the question with this index. Of very many pieces, only
    /// the longer are in it.
    pub fn path(&self, question: usize) -> Vec<PathPiece> {
        let (open, names) = (&self.explainer.questions[question], self.pass.names());
        open.course.pieces(open.question.begin, &Wording::new(&self.pass.driver, &names))
    }
}

impl Job for ExplainPass {
    type Output = Vec<Explanation>;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        let Self { pass, explainer } = self;
        ready!(pass.step_while(explainer, host, |pass, explainer| {
            !explainer.history.is_due(&pass.driver) || explainer.review(pass, false)
        }));
        explainer.review(pass, true);
        let names = &*pass.names();
        let wording = Wording::new(&pass.driver, names);
        let explanation = |open: &OpenQuestion| {
            let cpu = || {
                open.cpu.map_or("unknown".into(), |cpu| {
                    names.symbols.text(names.cpus[cpu.index()].symbol)
                })
            };
            let subject = open.thread.map_or_else(cpu, |thread| names.thread_text(thread));
            open.ledger.explanation(subject, open.question.begin, &wording)
        };
        Poll::Ready(explainer.questions.iter().map(explanation).collect())
    }

    fn progress(&self) -> f64 {
        self.pass.reader.progress()
    }
}
