//! The calls in which threads wait for objects.

use super::{Model, ModelUpdate};
use crate::analyzer::{Span, SpanRole, Stamp};
use crate::names::{Names, Symbol, ThreadId};

#[derive(Clone, Copy)]
pub(super) struct Call {
    pub object: Symbol,
    begin: Stamp,
    /// Whether it has had to wait.
    pub has_waited: bool,
}

impl Call {
    fn span(&self, thread: ThreadId, has_failed: bool, names: &Names) -> Span {
        let (lane, role) =
            (names.threads[thread.index()].lane, SpanRole::Wait { thread, has_failed });
        Span::new(lane, role, self.object, self.begin, self.begin.time)
    }
}

impl Model {
    /// With no rule for an object, nothing shows when a wait for it ends.
    pub(super) fn open_waits(&self, names: &Names) -> impl Iterator<Item = (ThreadId, Span)> {
        let waits = self
            .calls
            .iter()
            .filter(|(_, call)| call.has_waited && names.object_kind(call.object).is_some());
        waits.map(|(&thread, call)| (thread, call.span(thread, false, names)))
    }
}

impl ModelUpdate<'_> {
    pub(super) fn request(&mut self, object: Symbol) {
        let Some(thread) = self.caller() else { return };
        let has_waited = !self.inputs.plan.has_object_waits
            && self.model.locks.holder(object).is_some_and(|holder| holder != thread);
        self.model.calls.insert(thread, Call { object, begin: self.stamp, has_waited });
    }

    /// A thread that is woken and finds the object taken waits again, in the same call.
    pub(super) fn note_wait(&mut self, thread: ThreadId, object: Symbol) {
        let new = Call { object, begin: self.stamp, has_waited: false };
        let call = self.model.calls.entry(thread).or_insert(new);
        let had_waited = call.object == object && call.has_waited;
        *call = Call { has_waited: true, ..if call.object == object { *call } else { new } };
        if !had_waited {
            self.await_item(thread, object);
        }
    }

    /// Where no event says that a call blocks, all that have asked for a lock wait once another has it.
    pub(super) fn block_rivals(&mut self, object: Symbol) {
        if !self.inputs.plan.has_object_waits {
            self.model.calls.values_mut().for_each(|call| call.has_waited |= call.object == object);
        }
    }

    /// The event's thread returns from a call on `object`. Gives whether it had to wait.
    pub(super) fn end_call(&mut self, object: Symbol, has_failed: bool) -> bool {
        let Some(thread) = self.caller().filter(|_| !self.model.calls.is_empty()) else {
            return false;
        };
        let call = self.model.calls.remove(&thread);
        let Some(call) = call.filter(|call| call.object == object && call.has_waited) else {
            return false;
        };
        let span = call.span(thread, has_failed, self.names);
        let (end, is_uncertain) = (self.stamp.time.max(span.end), self.is_in_gap());
        self.analyzer.span(&Span { end, is_uncertain, ..span });
        true
    }
}
