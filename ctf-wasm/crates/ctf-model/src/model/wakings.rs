//! What a waking does to a thread.

use super::ModelUpdate;
use super::system::WAKE_UP;
use super::threads::{Pending, Scheduling, ThreadState};
use crate::analyzer::{Evidence, Stamp, Time, Waking};
use crate::names::{Symbol, ThreadId};
use crate::rules::Stage;

impl ModelUpdate<'_> {
    #[inline]
    fn waker(&self) -> Option<Symbol> {
        let is_timer = self.model.cpus[self.cpu.index()].is_in_timer;
        is_timer.then_some(Symbol::TIMER).or_else(|| self.actor())
    }

    #[inline]
    fn emit_waking(
        &mut self,
        thread: ThreadId,
        by: Option<Symbol>,
        time: Time,
        evidence: Evidence,
    ) {
        let object = self.thread(thread).wait().and_then(|wait| wait.object);
        self.analyzer.waking(Waking { thread, time, by, object, evidence });
    }

    pub(super) fn wake(&mut self, id: ThreadId, rule: u32) {
        let (rule, stamp) = (&self.inputs.plan.threads[rule as usize], self.stamp);
        if !rule.from.is_empty() {
            return self.wake_from(id, &rule.from);
        }
        let (state, is_end) = (self.thread(id).state, rule.waking == Some(Stage::Ends));
        match state {
            Scheduling::Running(_) => {
                let is_own = self.running() == Some(id) && self.interrupt().is_none();
                let begun =
                    (rule.waking == Some(Stage::Begins)).then(|| (stamp.time, self.waker()));
                let (state, thread) = (Scheduling::Ready(Evidence::Observed), self.thread(id));
                (thread.pending, thread.begun_waking) =
                    (Some(Pending { state, event: stamp.event, is_own }), begun);
                return;
            }
            Scheduling::Ready(Evidence::Observed) if self.is_ready(id, stamp.time) => return,
            Scheduling::Displaced
                if self.is_lending_priority() && self.is_ready(id, stamp.time) =>
            {
                return;
            }
            _ if is_end && self.finish_waking(id) => return,
            _ if rule.waking == Some(Stage::Deferred) => return self.wake_deferred(id),
            _ => {}
        }
        self.become_ready(id, self.waker(), stamp);
        self.thread(id).is_doubtful = is_end && self.habits.begins_wakings;
    }

    /// The thread that resumes the scheduler is not the one that such a waking comes from.
    fn wake_deferred(&mut self, id: ThreadId) {
        let (deferral, since) = (self.own_system().deferral, self.thread(id).since.time);
        let (by, earliest) = (deferral.cause(), deferral.earliest.max(since).min(self.stamp.time));
        let stamp = Stamp { time: by.map_or(self.stamp.time, |_| earliest), ..self.stamp };
        self.become_ready(id, by, stamp);
        self.thread(id).deferred_since = by.is_none().then_some(earliest);
    }

    #[inline]
    fn become_ready(&mut self, id: ThreadId, by: Option<Symbol>, stamp: Stamp) {
        self.emit_waking(id, by, stamp.time, Evidence::Observed);
        self.own_system().wakings_owed = self.own_system().wakings_owed.saturating_sub(1);
        self.change(id, Scheduling::Ready(Evidence::Observed), stamp, false);
        let thread = self.thread(id);
        (thread.wakes_unseen, thread.begun_waking) = (false, None);
    }

    /// A waking that began just before the thread left its CPU to sleep makes it ready from then.
    pub(super) fn finish_waking(&mut self, id: ThreadId) -> bool {
        let ThreadState { state, since, .. } = *self.thread(id);
        let begun = self.thread(id).begun_waking.take();
        let is_on_its_way = |&(time, _): &(Time, _)| {
            since.time - time <= WAKE_UP
                && matches!(state, Scheduling::Waiting(_) | Scheduling::Displaced)
        };
        let Some((_, by)) = begun.filter(is_on_its_way) else { return false };
        let (time, evidence) = (since.time, Evidence::Observed);
        self.analyzer.waking(Waking { thread: id, time, by, object: None, evidence });
        self.thread(id).state = Scheduling::Ready(evidence);
        true
    }

    /// A thread that is about to wait wakes nobody. It has the holder of a lock queued anew.
    fn is_lending_priority(&self) -> bool {
        let running = self.running().filter(|_| self.interrupt().is_none());
        running.is_some_and(|id| self.model.threads[id.index()].wait().is_some())
    }

    /// A call that wakes a thread only if that is in one of the states `from`.
    fn wake_from(&mut self, id: ThreadId, from: &[Symbol]) {
        let is_undone =
            |state| matches!(state, Scheduling::Waiting(wait) if from.contains(&wait.label));
        let thread = self.thread(id);
        thread.pending.take_if(|pending| is_undone(pending.state));
        if !is_undone(thread.state) {
            return;
        }
        let next = thread
            .beneath
            .filter(|&state| !is_undone(state))
            .unwrap_or(Scheduling::Ready(Evidence::Inferred));
        if let Scheduling::Ready(_) = next {
            self.emit_waking(id, self.actor(), self.stamp.time, Evidence::Inferred);
        }
        self.change(id, next, self.stamp, false);
    }
}
