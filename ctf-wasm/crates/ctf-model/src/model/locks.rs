//! Who holds each lock, and which semaphores serve as locks.

use super::{Model, ModelUpdate};
use crate::analyzer::{Nesting, Span, SpanEnding, SpanRole, Stamp};
use crate::names::{Names, ObjectKind, Symbol, ThreadId};
use foldhash::HashMap;

/// The most locks that one thread is known to hold. Of more, its oldest is forgotten.
const MOST_HELD: usize = 32;
/// The holds that make up for one use as a signal, which lost events can feign.
const HOLDS_FOR_A_SIGNAL: u32 = 8;

#[derive(Clone, Copy)]
struct Hold {
    thread: ThreadId,
    since: Stamp,
    /// The takes that it has yet to give back.
    depth: u32,
}

#[derive(Clone, Copy, Default)]
struct LockHabits {
    /// Gives by the thread that took it.
    holds: u32,
    /// Gives by another, and takes while it is taken.
    signals: u32,
    /// Whether it counts as a lock only once it has been held.
    needs_proof: bool,
    /// A holder that lost it to another. Its give may be traced only after that.
    overtaken: Option<ThreadId>,
}

impl LockHabits {
    fn serves_as_lock(self) -> bool {
        self.signals.saturating_mul(HOLDS_FOR_A_SIGNAL) <= self.holds
            && (self.holds > 0 || !self.needs_proof)
    }
}

#[derive(Clone, Default)]
pub(super) struct Locks {
    held: HashMap<Symbol, Hold>,
    habits: HashMap<Symbol, LockHabits>,
    /// The number of the last event whose take could not have waited.
    pub tried_in: Option<u64>,
}

impl Locks {
    pub fn serves_as_lock(&self, object: Symbol) -> bool {
        self.habits.get(&object).is_some_and(|habits| habits.serves_as_lock())
    }

    pub fn holder(&self, lock: Symbol) -> Option<ThreadId> {
        Some(self.held.get(&lock)?.thread)
    }

    pub fn held_count(&self) -> usize {
        self.held.len()
    }
}

impl Hold {
    fn span(&self, lock: Symbol, names: &Names) -> Span {
        let lane = names.threads[self.thread.index()].lane;
        Span::new(lane, SpanRole::Hold(self.thread), lock, self.since, self.since.time)
    }
}

impl Model {
    pub(super) fn open_holds(&self, names: &Names) -> impl Iterator<Item = (ThreadId, Span)> {
        let holds = self.locks.held.iter().filter(|&(&lock, _)| self.locks.serves_as_lock(lock));
        holds.map(|(&lock, hold)| (hold.thread, hold.span(lock, names)))
    }

    pub(super) fn forget_holders(&mut self, names: &Names, system: u32) {
        self.locks.held.retain(|_, hold| {
            let stays = names.threads[hold.thread.index()].system != system;
            self.threads[hold.thread.index()].locks.retain(|_| stays);
            stays
        });
    }

    #[inline]
    pub(super) fn holds_a_lock(&self, thread: ThreadId) -> bool {
        self.threads[thread.index()].locks.iter().any(|&lock| self.locks.serves_as_lock(lock))
    }

    /// Whether it holds the scheduler, or a mutex whose waiter may lend it a priority.
    #[inline]
    pub(super) fn may_be_raised(&self, thread: ThreadId, names: &Names) -> bool {
        self.threads[thread.index()].locks.iter().any(|&lock| match names.object_kind(lock) {
            Some(ObjectKind::Lock) => {
                self.calls.values().any(|call| call.object == lock && call.has_waited)
            }
            kind => kind == Some(ObjectKind::Scheduler),
        })
    }
}

impl ModelUpdate<'_> {
    fn lock_habits(&mut self, lock: Symbol, kind: ObjectKind) -> &mut LockHabits {
        let new =
            LockHabits { needs_proof: kind == ObjectKind::Semaphore, ..LockHabits::default() };
        self.model.locks.habits.entry(lock).or_insert(new)
    }

    pub(super) fn create_lock(&mut self, lock: Symbol) {
        self.release(lock, SpanEnding::Bounded);
    }

    pub(super) fn take_lock(&mut self, lock: Symbol, kind: ObjectKind) {
        let Some(thread) = self.caller() else { return };
        if self.is_in_gap() {
            // Its give may be lost, so no thread is taken to hold it.
            if self.model.locks.serves_as_lock(lock) {
                let span = Hold { thread, since: self.stamp, depth: 1 }.span(lock, self.names);
                self.analyzer.span(&Span { is_uncertain: true, ..span });
            }
            return;
        }
        let is_semaphore = kind == ObjectKind::Semaphore;
        let holder = match self.model.locks.held.get_mut(&lock) {
            Some(hold) if hold.thread == thread && !is_semaphore => {
                return hold.depth = hold.depth.saturating_add(1);
            }
            hold => hold.map(|hold| hold.thread),
        };
        let habits = self.lock_habits(lock, kind);
        if holder.is_some() {
            habits.signals = habits.signals.saturating_add(is_semaphore.into());
            habits.overtaken = holder.filter(|_| !is_semaphore);
            self.release(lock, SpanEnding::Bounded);
        }
        if self.thread(thread).locks.len() == MOST_HELD {
            let oldest = self.thread(thread).locks[0];
            self.release(oldest, SpanEnding::Evicted);
        }
        self.emit_nesting(thread, lock);
        self.thread(thread).locks.push(lock);
        self.model.locks.held.insert(lock, Hold { thread, since: self.stamp, depth: 1 });
        self.block_rivals(lock);
    }

    fn emit_nesting(&mut self, thread: ThreadId, inner: Symbol) {
        let (locks, held) = (&self.model.locks, &self.model.threads[thread.index()].locks);
        let is_lock = |lock: &Symbol| *lock != Symbol::SCHEDULER && locks.serves_as_lock(*lock);
        if held.is_empty() || locks.tried_in == Some(self.stamp.event) || !is_lock(&inner) {
            return;
        }
        for outer in held.iter().copied().filter(is_lock) {
            self.analyzer.nesting(Nesting { thread, time: self.stamp.time, outer, held, inner });
        }
    }

    pub(super) fn give_lock(&mut self, lock: Symbol, kind: ObjectKind) {
        let (giver, is_interrupt) = (self.caller(), self.interrupt().is_some());
        let holder = self.model.locks.holder(lock);
        if let Some(hold) = self.model.locks.held.get_mut(&lock).filter(|_| giver == holder) {
            hold.depth -= 1;
            if hold.depth == 0 {
                let habits = self.lock_habits(lock, kind);
                habits.holds = habits.holds.saturating_add(1);
                self.release(lock, SpanEnding::Seen);
            }
            return;
        }
        let is_awaited = self.model.calls.values().any(|call| call.object == lock);
        let habits = self.lock_habits(lock, kind);
        match holder {
            _ if giver.is_some() && habits.overtaken == giver => habits.overtaken = None,
            // It is new, or was taken before the trace shows it.
            None if !is_interrupt => habits.needs_proof |= is_awaited,
            _ => {
                habits.signals = habits.signals.saturating_add(1);
                self.release(lock, SpanEnding::Bounded);
            }
        }
    }

    fn release(&mut self, lock: Symbol, ending: SpanEnding) {
        let Some(hold) = self.model.locks.held.remove(&lock) else { return };
        self.thread(hold.thread).locks.retain(|&other| other != lock);
        if self.model.locks.serves_as_lock(lock) {
            let span = hold.span(lock, self.names);
            self.analyzer.span(&Span { end: self.stamp.time.max(span.end), ending, ..span });
        }
    }
}
