//! Which thread runs on each CPU, and what the others wait for.

use super::Turn;
use super::state::Readiness;
use crate::lanes::{Lane, LaneId, LaneKind, Role, Span};
use crate::plan::ThreadRule;
use crate::rules::Switch;
use crate::symbols::Symbol;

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
            Switch::Out => self.switch_out(thread, otherwise),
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
            _ if its.cpu.is_none() => {
                self.wait(thread, lane, Some(state));
                let cpu = self.cpu();
                self.state.cpus.entry(cpu).or_default().has_woken |= state == Symbol::READY;
            }
            Some(known)
                if known != Symbol::READY && state != Symbol::READY && state != Symbol::ENDED => {}
            _ => its.next_state = Some(state),
        }
    }

    /// With no state, it is taken to be ready.
    fn wait(&mut self, thread: Symbol, lane: LaneId, state: Option<Symbol>) {
        let (is_assumed, state) = (state.is_none(), state.unwrap_or(Symbol::READY));
        let is_shown = state != Symbol::ENDED && !self.names.symbols.is_idle(thread);
        let role = Role::Thread { is_idle: false };
        self.hold(lane, is_shown.then_some((role, state)));
        let new = Readiness { span: self.span_from_now(lane, role, thread), is_assumed };
        // Where wakings are not traced, a thread that sleeps looks like one that was preempted.
        let is_credible = !is_assumed || {
            let cpu = self.cpu();
            self.state.cpus.get(&cpu).is_some_and(|its| its.has_woken)
        };
        let ready = &mut self.state.lane(lane).ready;
        // An event that wakes it shows that it was not ready before, as had been assumed.
        let since = ready.filter(|known| !known.is_assumed).unwrap_or(new);
        *ready = (is_shown && is_credible && state == Symbol::READY).then_some(since);
        if state == Symbol::ENDED {
            self.abandon_spans(Symbol::THREADS, thread);
        }
    }

    fn switch_in(&mut self, thread: Symbol) {
        let (cpu, lane) = (self.cpu(), self.states_lane(Symbol::THREADS, thread));
        match self.state.lane(lane).cpu {
            Some(its) if its == cpu => return,
            Some(_) => self.lose_sight_of(thread),
            None => {}
        }
        let its = self.state.cpus.entry(cpu).or_default();
        let is_first = !std::mem::replace(&mut its.has_switched, true);
        if let Some(previous) = its.running {
            self.leave(previous, None);
        }
        if is_first {
            self.abandon_spans(Symbol::SPANS, cpu);
        }
        self.state.cpus.entry(cpu).or_default().running = Some(thread);
        self.state.lane(lane).cpu = Some(cpu);
        if let Some(Readiness { span, .. }) = self.state.lane(lane).ready.take() {
            self.sink.latency(&self.ended(span));
        }
        self.hold(lane, Some((self.running(thread), Symbol::RUNNING)));
        let cpu_lane = self.states_lane(Symbol::CPUS, cpu);
        self.hold(cpu_lane, Some((self.occupant(thread), thread)));
    }

    fn switch_out(&mut self, thread: Symbol, otherwise: Option<Symbol>) {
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
        self.state.lane(lane).ready = None;
        self.wait(thread, lane, given.map(|held| held.label).or(otherwise));
    }

    /// It turns up on another CPU, so when it left its last one is not known.
    fn lose_sight_of(&mut self, thread: Symbol) {
        self.leave(thread, None);
        let lane = self.states_lane(Symbol::THREADS, thread);
        self.state.lane(lane).ready = None;
    }

    /// Takes a running thread off its CPU.
    fn leave(&mut self, thread: Symbol, otherwise: Option<Symbol>) {
        let lane = self.states_lane(Symbol::THREADS, thread);
        let its = self.state.lane(lane);
        let (cpu, state) = (its.cpu.take(), its.next_state.take());
        self.wait(thread, lane, state.or(otherwise));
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
