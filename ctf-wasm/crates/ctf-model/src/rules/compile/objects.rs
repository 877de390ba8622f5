//! The rules for objects, heaps, faults and timers.

use super::{RulesCompiler, RulesResult};
use crate::names::ObjectKind;
use crate::rules::file::{FaultTable, HeapTable, ObjectTable, TimerTable};
use crate::rules::plan::{Action, FaultRule, HeapRule, ObjectOperation, ObjectRule};
use crate::rules::{RulesError, Template};

impl RulesCompiler<'_> {
    pub(super) fn add_object(&mut self, rule: &ObjectTable) -> RulesResult<()> {
        self.check_settings(rule)?;
        let (index, mut has_outcome_event) = (self.plan.objects.len(), false);
        let id = rule.id.as_ref().map(|id| self.key(id)).transpose()?;
        for (text, operation) in [
            (&rule.create, ObjectOperation::Create),
            (&rule.request, ObjectOperation::Request),
            (&rule.give, ObjectOperation::Give),
            (&rule.r#try, ObjectOperation::Try),
            (&rule.take, ObjectOperation::Take),
            (&rule.fail, ObjectOperation::Fail),
            (&rule.send, ObjectOperation::Send),
            (&rule.receive, ObjectOperation::Receive),
            (&rule.full, ObjectOperation::Overflow),
        ] {
            let Some(filter) = self.optional(text, Self::filter)? else { continue };
            has_outcome_event |=
                matches!(operation, ObjectOperation::Take | ObjectOperation::Receive)
                    && self.takes_any(&filter);
            self.trigger(filter, Action::Object(index, operation));
        }
        let (process, depth) = (self.optional_key(&rule.process)?, self.optional_key(&rule.depth)?);
        let kind = *rule.kind.get_ref();
        self.plan.objects.push(ObjectRule { kind, id, process, depth, has_outcome_event });
        Ok(())
    }

    /// Refuses a rule that lacks a setting of its kind, or has one of another kind.
    fn check_settings(&self, rule: &ObjectTable) -> RulesResult<()> {
        let of_locks = [("give", &rule.give), ("take", &rule.take), ("try", &rule.r#try)];
        let of_queues = [
            ("send", &rule.send),
            ("receive", &rule.receive),
            ("full", &rule.full),
            ("depth", &rule.depth),
        ];
        let id = ("id", &rule.id);
        let (what, needed, foreign) = match rule.kind.get_ref() {
            ObjectKind::Queue => ("a queue", [id, of_queues[0]], &of_locks[..]),
            ObjectKind::Scheduler => ("the scheduler", [of_locks[0], of_locks[1]], &of_queues[..]),
            ObjectKind::Lock => ("a lock", [id, of_locks[0]], &of_queues[..]),
            ObjectKind::Semaphore => ("a semaphore", [id, of_locks[0]], &of_queues[..]),
        };
        if let Some((name, text)) =
            foreign.iter().find_map(|(name, text)| Some((name, text.as_ref()?)))
        {
            return Err(self.error(text, format!("{what} has no `{name}`")));
        }
        match needed.iter().find(|(_, text)| text.is_none()) {
            Some((name, _)) => {
                Err(RulesError::at(self.text, rule.kind.span(), format!("{what} needs `{name}`")))
            }
            None => Ok(()),
        }
    }

    pub(super) fn add_heap(&mut self, rule: &HeapTable) -> RulesResult<()> {
        let (mut allocate, free) = (self.filter(&rule.allocate)?, self.filter(&rule.free)?);
        if let Some((fail, _)) = rule.fail.as_ref().zip(self.optional(&rule.fail, Self::filter)?) {
            let mut both = fail.clone();
            *both.get_mut() = format!("({}) and not ({})", rule.allocate.get_ref(), fail.get_ref());
            // Each part has had its warnings.
            let warnings = self.warnings.len();
            allocate = self.filter(&both)?;
            self.warnings.truncate(warnings);
        }
        // With only the one, every block would seem to leak.
        if self.is_built_in && !(self.takes_any(&allocate) && self.takes_any(&free)) {
            return Ok(());
        }
        let address = self.optional_key(&rule.address)?;
        let compiled = HeapRule {
            addresses: [address.clone(), self.optional_key(&rule.free_address)?.or(address)],
            size: self.optional_key(&rule.size)?,
            count: self.optional_key(&rule.count)?,
            site: self.optional_key(&rule.site)?.map(Template::of_objects),
            process: self.optional_key(&rule.process)?,
        };
        self.trigger(free, Action::Free(self.plan.heaps.len()));
        self.trigger(allocate, Action::Allocate(self.plan.heaps.len()));
        self.plan.heaps.push(compiled);
        Ok(())
    }

    pub(super) fn add_fault(&mut self, rule: &FaultTable) -> RulesResult<()> {
        let when = self.filter(&rule.when)?;
        // The user's own rules say what a fault is.
        if self.is_built_in && !self.plan.faults.is_empty() {
            return Ok(());
        }
        let (address, detail) =
            (self.optional_key(&rule.address)?, self.optional_key(&rule.detail)?);
        self.trigger(when, Action::Fault(self.plan.faults.len()));
        self.plan.faults.push(FaultRule { address, detail });
        Ok(())
    }

    pub(super) fn add_timer(&mut self, rule: &TimerTable) -> RulesResult<()> {
        let (begin, end) = (self.filter(&rule.begin)?, self.filter(&rule.end)?);
        if self.takes_any(&end) {
            self.trigger(begin, Action::Timer(true));
            self.trigger(end, Action::Timer(false));
        }
        Ok(())
    }
}
