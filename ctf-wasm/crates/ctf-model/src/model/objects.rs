//! Passing on what events do with objects, blocks of memory and the system as a whole.

use super::deferral::Deferral;
use super::{Model, ModelUpdate};
use crate::analyzer::{Analyzer, Block, Fault, HeapUse, Span, SpanEnding, Time};
use crate::facts::Term;
use crate::names::{Names, ObjectKind, Symbol};
use crate::rules::ObjectOperation;

impl ModelUpdate<'_> {
    pub(super) fn operate_on(
        &mut self,
        rule: u32,
        id: Symbol,
        operation: ObjectOperation,
        depth: Option<i64>,
    ) {
        use ObjectOperation::*;
        if matches!(operation, Give | Take | Fail) {
            self.track_gives(rule, id, operation);
        }
        let rule = &self.inputs.plan.objects[rule as usize];
        let (now, is_call) = (self.stamp.time, self.interrupt().is_none());
        match (operation, rule.kind) {
            (Take, ObjectKind::Scheduler) => self.own_system().deferral = Deferral::since(now),
            (_, ObjectKind::Scheduler) => {}
            (Give | Send | Receive, _) if is_call => self.own_system().deferral.note_call(now),
            _ => {}
        }
        if !self.inputs.wants_details || !rule.has_outcome_event && rule.kind != ObjectKind::Queue {
            return;
        }
        match (operation, rule.kind) {
            (Request, _) => self.request(id),
            (Fail, _) => _ = self.end_call(id, true),
            (_, ObjectKind::Queue) => self.use_queue(id, operation, depth),
            (Create, _) => self.create_lock(id),
            (Give, kind) => self.give_lock(id, kind),
            (Try, _) => self.model.locks.tried_in = Some(self.stamp.event),
            (_, kind) => {
                self.end_call(id, false);
                self.take_lock(id, kind);
            }
        }
    }

    pub(super) fn emit_block(&mut self, block: Block, is_free: bool, site: Option<Symbol>) {
        let (time, site) = (self.stamp.time, site.unwrap_or_else(|| self.thread_symbol()));
        let is_boot = self.inputs.plan.systems[self.system as usize].has_switches
            && self.own_system().cpus.is_empty();
        self.analyzer.heap(HeapUse { block, time, is_free, site, is_boot });
    }

    pub(super) fn emit_fault(&mut self, address: Option<Term>, detail: Option<Term>) {
        let [address, detail] = [address, detail].map(|term| Some(self.resolve(term?)));
        let (stamp, context) = (self.stamp, self.event_context());
        self.analyzer.fault(Fault { stamp, context, address, detail });
    }

    /// A gap may hide any take or give in its system.
    pub(super) fn forget_objects(&mut self) {
        let (system, time) = (self.system, self.stamp.time);
        let Self { model, names, analyzer, .. } = self;
        let end_of = |its| (its == system).then_some(time);
        model.emit_open_objects(&end_of, true, names, *analyzer);
        model.calls.retain(|thread, _| names.threads[thread.index()].system != system);
        model.forget_holders(names, system);
        model.queues.retain(|_, queue| queue.system != system);
    }
}

impl Model {
    /// Reports the waits and holds that are under way, in the systems for which there is an end.
    pub(super) fn emit_open_objects(
        &self,
        end_of: &dyn Fn(u32) -> Option<Time>,
        is_uncertain: bool,
        names: &Names,
        analyzer: &mut dyn Analyzer,
    ) {
        let mut open: Vec<_> = self.open_holds(names).chain(self.open_waits(names)).collect();
        open.sort_unstable_by_key(|(_, span)| (span.begin.event, span.label));
        for (thread, span) in open {
            let Some(end) = end_of(names.threads[thread.index()].system) else { continue };
            let (end, ending) = (end.max(span.end), SpanEnding::Unseen);
            analyzer.span(&Span { end, ending, is_uncertain, ..span });
        }
    }
}
