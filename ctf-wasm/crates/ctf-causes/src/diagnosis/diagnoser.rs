//! Giving each check what the model reports, and the history in which to look for causes.

use super::causes::by_cause;
use super::deadlocks::{Deadlocks, WaitEnding};
use super::faults::Faults;
use super::inversions::{self, Inversions};
use super::lateness::{Lateness, Source};
use super::leaks::Leaks;
use super::lock_order::LockOrders;
use super::queues::FullQueues;
use super::starvation::Starvation;
use super::unchecked::{Shown, lack};
use super::verdict::Verdict;
use super::{Diagnosis, FindingKind, Unchecked};
use crate::account::{History, HistoryKeeper, PathFinder, Wording, tell_history};
use crate::problems::ProblemLog;
use ctf_model::analyzer::{
    Analyzer, EventInfo, Fault, GapEnds, HeapUse, Nesting, QueueUse, Span, SpanEnding, SpanRole,
    Stamp, Time,
};
use ctf_model::driver::Driver;
use ctf_model::model::Extents;
use ctf_model::names::{Names, Symbol, ThreadId};
use ctf_model::rules::{self, Action, RulePlan, RulesError};
use ctf_read::{Nanos, Problem, TraceSet};
use foldhash::HashSet;
use std::sync::Arc;

/// The checks that also look at what is still under way. They do so on a copy.
#[derive(Clone, Default)]
struct WaitChecks {
    deadlocks: Deadlocks,
    inversions: Inversions,
    queues: FullQueues,
    starvation: Starvation,
}

pub(crate) struct Diagnoser {
    pub plan: Arc<RulePlan>,
    pub history: History,
    pub log: ProblemLog,
    checks: WaitChecks,
    faults: Faults,
    lateness: Lateness,
    leaks: Leaks,
    orders: LockOrders,
    /// The waits that have yet to be examined.
    waits: Vec<Span>,
    /// The waits and the latencies that are under way, during a review.
    open: Vec<Span>,
    /// The objects that a thread has taken and given back.
    proven_locks: HashSet<Symbol>,
    /// The gaps so far, and those that have not ended.
    gaps: (u64, u32),
}

impl Diagnoser {
    pub fn new(driver: &Driver, log: ProblemLog) -> Self {
        let (checks, faults, lateness, leaks, orders, waits, open, proven_locks, gaps) =
            Default::default();
        let (plan, history) = (driver.plan.clone(), History::new(driver));
        Self {
            plan,
            history,
            log,
            checks,
            faults,
            lateness,
            leaks,
            orders,
            waits,
            open,
            proven_locks,
            gaps,
        }
    }

    /// Compiles the text of a file of rules, without what it has no use for.
    pub fn compile(
        rules: &str,
        set: &TraceSet,
        names: &mut Names,
    ) -> Result<(RulePlan, Vec<RulesError>), RulesError> {
        let (mut plan, warnings) = rules::compile(rules, Vec::new(), set, &mut names.symbols)?;
        plan.retain(|spans, action| match action {
            Action::Begin(rule)
            | Action::End(rule)
            | Action::Reset(rule)
            | Action::EndsBy(rule) => spans[rule].is_interrupt,
            action => !matches!(action, Action::Plot(_)),
        });
        Ok((plan, warnings))
    }

    /// Roughly how many entries a conclusion looks at.
    pub fn size(&self) -> usize {
        self.history.threads.len() + self.history.holds.len() + self.leaks.heap.block_count()
    }

    /// Examines what has ended since the last review, while the history still has it.
    pub fn review(&mut self, driver: &Driver, names: &Names) {
        let WaitChecks { queues, starvation, .. } = &self.checks;
        let has_news = queues.has_news || !starvation.news.is_empty() || self.faults.has_news();
        if has_news || !self.waits.is_empty() || !self.lateness.news.is_empty() {
            self.examine(driver, &driver.extents(), names);
        }
        self.history.settle(driver);
    }

    fn examine(&mut self, driver: &Driver, extents: &Extents, names: &Names) {
        self.open.clear();
        self.peek(driver, extents, names);
        let finder = &mut PathFinder::new(&self.history, names);
        self.checks.examine(&self.waits, false, &self.proven_locks, finder);
        self.waits.clear();
        self.lateness.examine(&self.plan, finder);
        self.faults.examine(&self.history);
    }

    /// The findings as far as `extents`, and what else there is to say. More events may follow.
    pub fn conclude(
        &mut self,
        driver: &Driver,
        extents: &Extents,
        names: &Names,
    ) -> (Vec<Verdict>, Diagnosis) {
        self.examine(driver, extents, names);
        let (mut checks, wording) = (self.checks.clone(), &Wording::new(driver, names));
        checks.examine(
            &self.open,
            true,
            &self.proven_locks,
            &mut PathFinder::new(&self.history, names),
        );
        let (mut all, undecided_waits) = checks.inversions.verdicts(&self.history, wording);
        all.extend(self.faults.verdicts(wording));
        all.extend(checks.deadlocks.verdicts(wording));
        all.extend(checks.queues.verdicts(wording));
        all.extend(checks.starvation.verdicts(wording));
        all.extend(self.lateness.verdicts(&self.history, wording));
        all.extend(self.leaks.verdicts(extents.last().unwrap_or(0), wording));
        all.extend(self.orders.verdicts(wording));
        let shown = Shown {
            has_times: driver.origin().is_some(),
            has_switches: self.history.threads.iter().any(|thread| thread.last_cpu.is_some()),
            has_locks: !self.proven_locks.is_empty(),
            has_failing_sends: checks.queues.has_seen_any() && self.plan.has_overflows(),
            has_blocks: !self.leaks.heap.sites.is_empty(),
            has_faults: lack(FindingKind::Fault, &self.plan).is_none(),
            gaps: self.gaps.0,
            unknown_threads: checks.starvation.unknown_threads(),
            undecided_waits,
            has_too_many_blocks: self.leaks.heap.full_since.is_some(),
            has_too_many_orders: self.orders.is_full,
        };
        let mut unchecked = shown.unchecked();
        let left_out = self.log.left_out.iter().map(|cause| format!("not all was read ({cause})"));
        unchecked
            .extend(left_out.map(|reason| Unchecked { kinds: FindingKind::ALL.into(), reason }));
        let (verdicts, periodic) = (by_cause(all), self.lateness.periodic(wording));
        self.history.settle(driver);
        let findings = verdicts.iter().map(|verdict| verdict.finding.clone()).collect();
        (verdicts, Diagnosis { findings, unchecked, periodic })
    }
}

impl WaitChecks {
    fn examine(
        &mut self,
        spans: &[Span],
        are_open: bool,
        proven: &HashSet<Symbol>,
        finder: &mut PathFinder<'_>,
    ) {
        for span in spans {
            let (thread, has_failed, wait) = match span.role {
                SpanRole::Wait { thread, has_failed } => {
                    (thread, has_failed, (span.begin.time, span.end))
                }
                SpanRole::Latency(thread) => {
                    self.starvation.add(thread, span);
                    continue;
                }
                _ => continue,
            };
            if !finder.history.holds.contains_key(&span.label) {
                continue;
            }
            let ending = match (are_open, span.lacks_end()) {
                (true, _) => Some(WaitEnding::Open),
                (_, true) => Some(WaitEnding::Gap),
                _ => has_failed.then_some(WaitEnding::Failed),
            };
            ending.into_iter().for_each(|ending| {
                self.deadlocks.examine(thread, wait, ending, finder.history, proven)
            });
            if span.length() >= inversions::SHORTEST {
                self.inversions.examine(thread, span.label, wait, are_open, finder);
            }
        }
        self.queues.examine(are_open, finder);
        self.starvation.examine(finder);
    }
}

impl HistoryKeeper for Diagnoser {
    fn history(&mut self) -> &mut History {
        &mut self.history
    }
}

impl Analyzer for Diagnoser {
    #[inline]
    fn span(&mut self, span: &Span) {
        self.history.span(span);
        match span.role {
            SpanRole::Turn { .. } | SpanRole::Thread { .. } => {}
            SpanRole::Wait { .. } if self.history.is_in_gap(span.begin.track) => {}
            SpanRole::Wait { .. } | SpanRole::Latency(_) if self.history.is_peeking => {
                self.open.push(*span)
            }
            _ if self.history.is_peeking => {}
            SpanRole::Latency(thread) => self.checks.starvation.add(thread, span),
            SpanRole::Wait { has_failed, .. } => {
                // A wait for a signal is no wait for a lock, even if the object is held now.
                let may_be_lock =
                    self.proven_locks.contains(&span.label) || has_failed || span.lacks_end();
                self.waits.extend(
                    (may_be_lock && (span.length() >= inversions::SHORTEST || has_failed))
                        .then_some(span),
                );
            }
            SpanRole::Hold(_)
                if span.ending == SpanEnding::Seen && span.label != Symbol::SCHEDULER =>
            {
                self.proven_locks.insert(span.label);
            }
            SpanRole::Span(_) if !span.lacks_begin => {
                self.lateness.add(Source::Interrupt(span.label), span.begin, true)
            }
            _ => {}
        }
    }

    #[inline]
    fn event(&mut self, event: &EventInfo, _: &GapEnds) {
        self.faults.see(event);
        // The events of the kernel are as late as its threads and interrupts, which say it better.
        if event.has_time && self.plan.triggers[event.class as usize].is_empty() {
            self.lateness.add(
                Source::Events(self.plan.class_series[event.class as usize].0),
                event.stamp,
                true,
            );
        }
    }

    fn activation_begins(&mut self, thread: ThreadId, stamp: Stamp, is_sure: bool) {
        self.lateness.add(Source::Thread(thread), stamp, is_sure);
    }

    fn gap(&mut self, system: u32, time: Time, begins: bool) {
        self.history.gap(system, time, begins);
        let (count, open) = self.gaps;
        self.gaps = if begins { (count + 1, open + 1) } else { (count, open.saturating_sub(1)) };
        if open == 0 || self.gaps.1 == 0 {
            self.lateness.whole_since = if begins { Time::MAX } else { time };
            self.leaks.note_gap(time);
        }
    }

    fn nesting(&mut self, nesting: Nesting<'_>) {
        self.orders.add(nesting);
    }

    fn queue(&mut self, used: QueueUse) {
        self.checks.queues.add(used);
    }

    fn heap(&mut self, used: HeapUse) {
        self.leaks.heap.take(used);
    }

    fn fault(&mut self, fault: Fault) {
        self.faults.add(fault);
    }

    fn unpaired(&mut self, track: u32, begin: Time, end: Time) {
        self.log.add_unpaired(&self.plan, track, begin, end);
    }

    fn start(&mut self, origin: Nanos) {
        self.log.origin = origin;
    }

    fn problem(&mut self, _: u32, problem: &Problem, _: Option<Time>) {
        self.log.unreported.push(problem.clone());
    }

    tell_history!();
}
