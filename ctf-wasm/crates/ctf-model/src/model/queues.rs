//! The depth of a queue, counted where no field gives it.

use super::ModelUpdate;
use crate::analyzer::QueueUse;
use crate::names::{ObjectKind, Symbol, ThreadId};
use crate::rules::ObjectOperation;

/// An item that goes straight to a waiting reader is never in the queue, whichever of the two
/// calls returns first.
#[derive(Clone, Default)]
pub(super) struct CountedQueue {
    pub system: u32,
    depth: i64,
    /// Whether it has been seen to be empty. Until then, `depth` may be too low.
    is_known: bool,
    /// The threads that began to wait while it seemed empty.
    waiting: Vec<ThreadId>,
    /// The items that went to those, less the ones that they have returned with.
    handed: i64,
}

impl CountedQueue {
    fn count(&mut self, operation: ObjectOperation, waiter: Option<ThreadId>) {
        let was_waiting = self.waiting.iter().any(|&thread| Some(thread) == waiter);
        self.waiting.retain(|&thread| Some(thread) != waiter);
        match operation {
            ObjectOperation::Create => (self.depth, self.handed, self.is_known) = (0, 0, true),
            ObjectOperation::Send if self.handed < self.waiting.len() as i64 => self.handed += 1,
            ObjectOperation::Send => self.depth += 1,
            ObjectOperation::Receive if was_waiting => {
                (self.handed, self.is_known) = (self.handed - 1, true)
            }
            // The send that put it there has yet to return.
            ObjectOperation::Receive if self.depth == 0 => self.handed -= i64::from(self.is_known),
            ObjectOperation::Receive => self.depth -= 1,
            _ => {}
        }
    }
}

impl ModelUpdate<'_> {
    fn counted_queue(&mut self, queue: Symbol) -> &mut CountedQueue {
        let new = || CountedQueue { system: self.system, ..CountedQueue::default() };
        self.model.queues.entry(queue).or_insert_with(new)
    }

    pub(super) fn await_item(&mut self, thread: ThreadId, object: Symbol) {
        if self.names.object_kind(object) == Some(ObjectKind::Queue) {
            let queue = self.counted_queue(object);
            queue.waiting.retain(|&other| other != thread);
            queue.waiting.extend((queue.depth == 0).then_some(thread));
        }
    }

    pub(super) fn use_queue(
        &mut self,
        queue: Symbol,
        operation: ObjectOperation,
        depth: Option<i64>,
    ) {
        let (stamp, thread, is_in_gap) = (self.stamp, self.caller(), self.is_in_gap());
        let has_waited = operation != ObjectOperation::Create
            && self.end_call(queue, operation == ObjectOperation::Overflow);
        let depth = depth.or_else(|| {
            let Self { model, system, .. } = self;
            let new = || CountedQueue { system: *system, ..CountedQueue::default() };
            let counted = model.queues.entry(queue).or_insert_with(new);
            // A reader may have timed out.
            counted.waiting.retain(|&waiter| {
                has_waited && Some(waiter) == thread
                    || model.calls.get(&waiter).is_some_and(|call| call.object == queue)
            });
            counted.count(operation, thread);
            (counted.is_known && !is_in_gap).then_some(counted.depth)
        });
        self.analyzer.queue(QueueUse { queue, stamp, operation, thread, depth });
    }
}
