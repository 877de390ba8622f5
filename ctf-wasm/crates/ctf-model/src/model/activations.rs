//! The jobs of each thread, and the time that they take.

use super::threads::{OpenActivation, Scheduling};
use super::{Model, ModelUpdate};
use crate::analyzer::{Activation, Analyzer, Span, SpanEnding, SpanRole, Time};
use crate::names::ThreadId;

impl OpenActivation {
    fn new(thread: ThreadId, response: Span) -> Self {
        let response = Span { role: SpanRole::Response, ..response };
        Self {
            so_far: Activation { thread, response, execution: 0, is_single: true },
            may_be_over: false,
        }
    }
}

impl Model {
    pub(super) fn emit_open_activation(
        &self,
        id: ThreadId,
        end: Time,
        analyzer: &mut dyn Analyzer,
    ) {
        let thread = &self.threads[id.index()];
        let Some(OpenActivation { mut so_far, may_be_over }) = thread.activation else { return };
        if let Scheduling::Running(cpu) = thread.state {
            so_far.execution += self.cpus[cpu.index()].uninterrupted(thread.since.time, end);
        }
        let response = &mut so_far.response;
        response.end = if may_be_over { response.end } else { end.max(response.end) };
        match response.ending {
            SpanEnding::Seen => response.ending = SpanEnding::Unseen,
            _ => response.lacks_begin = true,
        }
        analyzer.activation(&so_far);
    }
}

impl ModelUpdate<'_> {
    /// A thread gets a CPU after `latency`. If it `was_ready`, it has been so since it left one.
    pub(super) fn resume_activation(&mut self, id: ThreadId, latency: &Span, was_ready: bool) {
        let thread = &self.model.threads[id.index()];
        let (is_displaced, since) = (thread.state == Scheduling::Displaced, thread.since);
        let is_seen = !matches!(thread.state, Scheduling::Unseen | Scheduling::Unknown);
        let (stamp, has_idled) = (self.stamp, self.own_system().has_idled(since));
        if let Some(open) = &mut self.model.threads[id.index()].activation {
            if !std::mem::take(&mut open.may_be_over) || is_displaced && was_ready {
                return;
            }
            if is_displaced && !has_idled {
                (open.so_far.is_single, open.so_far.response.ending) =
                    (false, SpanEnding::Unmeasured);
                return self.analyzer.activation_begins(id, stamp, false);
            }
        }
        self.end_activation(id);
        let response = Span { lacks_begin: !is_seen, ..*latency };
        self.thread(id).activation = Some(OpenActivation::new(id, response));
        self.analyzer.activation_begins(id, stamp, is_seen);
    }

    /// Adds a turn that has just ended.
    pub(super) fn add_turn(&mut self, id: ThreadId, turn: &Span, execution: Time) {
        let name = self.names.threads[id.index()];
        let partial =
            Span { lane: name.lane, lacks_begin: true, ending: SpanEnding::Seen, ..*turn };
        let open =
            self.thread(id).activation.get_or_insert_with(|| OpenActivation::new(id, partial));
        let Activation { response, execution: total, .. } = &mut open.so_far;
        (response.end, *total) = (turn.end.max(response.end), *total + execution);
        response.is_uncertain |= turn.is_uncertain;
    }

    /// A thread has left its CPU, in this state.
    pub(super) fn pause_activation(&mut self, id: ThreadId, state: Scheduling) {
        let is_for_lock = |wait_object| {
            let call = self.model.calls.get(&id).filter(|call| call.has_waited);
            let object = Option::or(wait_object, call.map(|call| call.object));
            object.is_some_and(|object| self.model.locks.serves_as_lock(object))
        };
        match state {
            Scheduling::Ended => self.end_activation(id),
            _ if self.model.holds_a_lock(id) => {}
            Scheduling::Waiting(wait) if !is_for_lock(wait.object) => self.end_activation(id),
            Scheduling::Displaced => {
                self.thread(id).activation.iter_mut().for_each(|open| open.may_be_over = true)
            }
            _ => {}
        }
    }

    /// A gap hides how the job of a thread goes on.
    pub(super) fn lose_activation(&mut self, id: ThreadId) {
        if let Some(open) = &mut self.thread(id).activation {
            open.so_far.response.is_uncertain = true;
        }
        self.end_activation(id);
    }

    fn end_activation(&mut self, id: ThreadId) {
        if let Some(open) = self.thread(id).activation.take() {
            self.analyzer.activation(&open.so_far);
        }
    }
}
