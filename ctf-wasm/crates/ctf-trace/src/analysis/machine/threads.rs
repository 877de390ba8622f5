//! Which thread runs on each CPU, and what the others wait for.

use super::Turn;
use crate::analysis::lanes::{Lane, LaneId, LaneKind, Role, Span};
use crate::analysis::plan::ThreadRule;
use crate::analysis::rules::Switch;
use crate::analysis::symbols::Symbol;

impl Turn<'_> {
    pub(super) fn thread_event(&mut self, rule: &ThreadRule) -> Option<()> {
        let thread = match &rule.id {
            Some(id) => self.thread_of(id, rule.idle_id)?,
            None => {
                let cpu = self.cpu();
                self.state.cpus.get(&cpu)?.running?
            }
        };
        self.name_thread(thread, rule.name.as_ref());
        if rule.is_idle {
            self.names.symbols.set_idle(thread);
        }
        if let Some(state) = rule.state.as_ref().and_then(|state| self.symbol(state)) {
            self.set_state(thread, state);
        }
        let otherwise = rule.otherwise.as_ref().and_then(|state| self.symbol(state));
        match rule.switch? {
            Switch::In => self.switch_in(thread),
            Switch::Out => self.switch_out(thread, otherwise.unwrap_or(Symbol::READY)),
        }
        Some(())
    }

    fn states_lane(&mut self, group: Symbol, title: Symbol) -> LaneId {
        self.names.id_of(Lane { group, title, kind: LaneKind::States, plot: None })
    }

    /// A running thread takes the state when it leaves its CPU. Its first reason to wait counts.
    fn set_state(&mut self, thread: Symbol, state: Symbol) {
        let lane = self.states_lane(Symbol::THREADS, thread);
        let its = self.state.lane(lane);
        match its.next_state {
            _ if its.cpu.is_none() => self.wait(thread, lane, state),
            Some(known)
                if known != Symbol::READY && state != Symbol::READY && state != Symbol::ENDED => {}
            _ => its.next_state = Some(state),
        }
    }

    fn wait(&mut self, thread: Symbol, lane: LaneId, state: Symbol) {
        let is_shown = state != Symbol::ENDED && !self.names.symbols.is_idle(thread);
        self.hold(lane, is_shown.then_some((Role::Thread { is_idle: false }, state)));
        if state == Symbol::ENDED {
            self.abandon_spans(Symbol::THREADS, thread);
        }
    }

    fn switch_in(&mut self, thread: Symbol) {
        let (cpu, lane) = (self.cpu(), self.states_lane(Symbol::THREADS, thread));
        match self.state.lane(lane).cpu {
            Some(its) if its == cpu => return,
            Some(_) => self.leave(thread, Symbol::READY),
            None => {}
        }
        let its = self.state.cpus.entry(cpu).or_default();
        let is_first = !std::mem::replace(&mut its.has_switched, true);
        if let Some(previous) = its.running {
            self.leave(previous, Symbol::READY);
        }
        if is_first {
            self.abandon_spans(Symbol::SPANS, cpu);
        }
        self.state.cpus.entry(cpu).or_default().running = Some(thread);
        self.state.lane(lane).cpu = Some(cpu);
        self.hold(lane, Some((self.running(thread), Symbol::RUNNING)));
        let cpu_lane = self.states_lane(Symbol::CPUS, cpu);
        self.hold(cpu_lane, Some((self.occupant(thread), thread)));
    }

    fn switch_out(&mut self, thread: Symbol, otherwise: Symbol) {
        let (cpu, lane) = (self.cpu(), self.states_lane(Symbol::THREADS, thread));
        if self.state.lane(lane).cpu.is_some() {
            return self.leave(thread, otherwise);
        }
        // Its switch in is missing. This event may already have given it its state.
        let (event, cpu_lane) = (self.state.event, self.states_lane(Symbol::CPUS, cpu));
        let given = self.state.lane(lane).held.filter(|held| held.event == event);
        if !std::mem::replace(&mut self.state.cpus.entry(cpu).or_default().has_switched, true) {
            self.abandon_spans(Symbol::SPANS, cpu);
            let since_ever = |span| Span { begin: 0, lacks_begin: true, ..span };
            self.sink.span(&since_ever(self.span_from_now(
                cpu_lane,
                self.occupant(thread),
                thread,
            )));
            if self.state.lane(lane).held.is_some() == given.is_some() {
                self.sink.span(&since_ever(self.span_from_now(
                    lane,
                    self.running(thread),
                    Symbol::RUNNING,
                )));
            }
        }
        self.wait(thread, lane, given.map_or(otherwise, |held| held.label));
    }

    /// Takes a running thread off its CPU.
    fn leave(&mut self, thread: Symbol, otherwise: Symbol) {
        let lane = self.states_lane(Symbol::THREADS, thread);
        let its = self.state.lane(lane);
        let (cpu, state) = (its.cpu.take(), its.next_state.take());
        self.wait(thread, lane, state.unwrap_or(otherwise));
        if let Some(cpu) = cpu {
            self.state.cpus.entry(cpu).or_default().running = None;
            let cpu_lane = self.states_lane(Symbol::CPUS, cpu);
            self.hold(cpu_lane, None);
        }
    }

    fn running(&self, thread: Symbol) -> Role {
        Role::Thread { is_idle: self.names.symbols.is_idle(thread) }
    }

    fn occupant(&self, thread: Symbol) -> Role {
        Role::Occupant { is_idle: self.names.symbols.is_idle(thread) }
    }
}
