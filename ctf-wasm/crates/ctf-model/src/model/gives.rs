//! Inferring which give of a semaphore or a lock woke a thread, where wakings are not traced.

use super::threads::ThreadWait;
use super::{Lookahead, Model, ModelUpdate};
use crate::analyzer::Stamp;
use crate::facts::Fact;
use crate::names::{ObjectKind, Symbol, ThreadId};
use crate::rules::ObjectOperation;

/// The most waiters, and the most gives, that are kept for one object.
const MOST_KEPT: usize = 64;
/// The events after a switch among which a thread is expected to return from its wait.
const RETURN_WITHIN: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Give {
    pub stamp: Stamp,
    /// The thread, or the label of the interrupt.
    pub by: Option<Symbol>,
    rule: u32,
}

#[derive(Clone, Default)]
pub(super) struct AwaitedObject {
    /// Some may have stopped waiting.
    waiters: Vec<ThreadId>,
    /// The gives since the first wait began that no waiter has claimed.
    gives: Vec<Give>,
    /// Whether it is no longer clear which give went to whom.
    is_confused: bool,
}

impl Model {
    /// The give that a thread has yet to act on, if it is the only one that waits.
    pub(super) fn unclaimed_give(&self, thread: ThreadId, wait: ThreadWait) -> Option<Give> {
        let object = self
            .objects
            .get(&wait.object?)
            .filter(|object| object.waiters == [thread] && !object.is_confused)?;
        object.gives.last().copied().filter(|give| give.stamp.event > wait.event)
    }

    /// The object, without those that no longer wait for it. There is none if that leaves nobody.
    fn awaited(&mut self, id: Symbol) -> Option<&mut AwaitedObject> {
        let (object, threads) = (self.objects.get_mut(&id)?, &self.threads);
        object.waiters.retain(|waiter| {
            threads[waiter.index()].wait().is_some_and(|wait| wait.object == Some(id))
        });
        if object.waiters.is_empty() {
            self.objects.remove(&id);
        }
        self.objects.get_mut(&id)
    }
}

impl ModelUpdate<'_> {
    pub(super) fn await_object(&mut self, thread: ThreadId, id: Symbol) {
        if self.inputs.plan.objects.is_empty() {
            return;
        }
        self.model
            .objects
            .entry(id)
            .and_modify(|object| object.waiters.retain(|&other| other != thread));
        self.model.awaited(id);
        let object = self.model.objects.entry(id).or_default();
        match object.waiters.len() {
            MOST_KEPT => object.is_confused = true,
            _ => object.waiters.push(thread),
        }
    }

    pub(super) fn track_gives(&mut self, rule: u32, id: Symbol, operation: ObjectOperation) {
        let own = self.running().filter(|_| self.interrupt().is_none());
        if operation != ObjectOperation::Give
            && own.is_some_and(|thread| self.thread(thread).claim.take() == Some(id))
        {
            return;
        }
        let (give, kind) = (
            Give { stamp: self.stamp, by: self.actor(), rule },
            self.inputs.plan.objects[rule as usize].kind,
        );
        let Some(object) = self.model.awaited(id) else { return };
        match (operation, kind) {
            // Once a lock has gone to a waiter nobody else can give it, so the last give is that one.
            (ObjectOperation::Give, ObjectKind::Lock) => object.gives = vec![give],
            (ObjectOperation::Give, _) if object.gives.len() < MOST_KEPT => object.gives.push(give),
            // It went to a thread that was not seen to wait.
            (ObjectOperation::Take, _) if object.gives.len() <= 1 => object.gives.clear(),
            (ObjectOperation::Take, _) => object.is_confused = true,
            _ => {}
        }
    }

    /// The give that ended this wait, and whether the thread is seen to return with the object.
    pub(super) fn claim_give(
        &mut self,
        thread: ThreadId,
        wait: ThreadWait,
        id: Symbol,
        lookahead: Lookahead<'_>,
    ) -> Option<(Give, bool)> {
        let object = self.model.awaited(id)?;
        let place = object.gives.iter().position(|give| give.stamp.event > wait.event)?;
        let give = object.gives[place];
        let outcome = match self.inputs.plan.objects[give.rule as usize].has_outcome_event {
            true => self.outcome(thread, id, lookahead),
            false => Some(ObjectOperation::Take),
        };
        let object =
            self.model.objects.get_mut(&id).filter(|_| outcome != Some(ObjectOperation::Fail))?;
        object.is_confused |= object.gives.len() - place > 1 && object.waiters.len() > 1;
        object.gives.remove(place);
        let is_clear = !object.is_confused;
        self.thread(thread).claim = Some(id);
        is_clear.then_some((give, outcome.is_some()))
    }

    /// How the wait of a thread that is being switched in turns out. It may have timed out.
    fn outcome(
        &self,
        thread: ThreadId,
        id: Symbol,
        lookahead: Lookahead<'_>,
    ) -> Option<ObjectOperation> {
        let (mut place, mut is_running) = ((self.stamp.track, self.cpu), true);
        for entry in lookahead.entries.iter().take(RETURN_WITHIN) {
            let Some((meaning, facts)) = entry.meaning.map(|meaning| lookahead.cache.get(meaning))
            else {
                continue;
            };
            let is_there = if meaning.names_cpu {
                meaning.cpu == place.1
            } else {
                entry.stamp.track == place.0
            };
            for fact in facts {
                match *fact {
                    Fact::SwitchIn(next) if next == thread => {
                        (place, is_running) = ((entry.stamp.track, meaning.cpu), true)
                    }
                    Fact::SwitchIn(_) | Fact::SwitchOut { .. } if is_there => is_running = false,
                    Fact::Object { object, operation, .. }
                        if is_there
                            && is_running
                            && object == id
                            && matches!(
                                operation,
                                ObjectOperation::Take | ObjectOperation::Fail
                            ) =>
                    {
                        return Some(operation);
                    }
                    _ => {}
                }
            }
        }
        None
    }
}
