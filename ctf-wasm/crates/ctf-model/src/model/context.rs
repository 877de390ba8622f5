//! Where an event happens: on which CPU, and in which thread or interrupt.

use super::ModelUpdate;
use super::cpus::CpuState;
use super::habits::Switches;
use super::open::OpenId;
use crate::analyzer::{EventContext, Occupant};
use crate::facts::{EventFacts, Fact, Term};
use crate::names::{CpuId, Symbol, ThreadId, grown};

impl ModelUpdate<'_> {
    /// Finds the event's CPU.
    #[inline]
    pub(super) fn locate(&mut self, meaning: &EventFacts) {
        self.cpu = meaning.cpu;
        if !meaning.names_cpu {
            match (self.inputs.pairing.switches(self.stamp.track), self.habits.named_cpus) {
                (Switches::On(cpu), _) | (Switches::None, (1, Some(cpu))) => self.cpu = cpu,
                (Switches::Unnamed, _) if self.habits.unnamed_tracks > 1 => {
                    self.cpu = self.cpu_of_track()
                }
                (_, (named, _)) => self.is_blurred = named > 1 || self.habits.is_blurred(),
            }
        }
        self.stated_interrupt = meaning.interrupt;
        if let Some(label) = meaning.interrupt {
            self.model.systems[self.system as usize].deferral.note(label, self.stamp.time, false);
        }
        if let Some(thread) = self.context.filter(|_| !self.is_blurred) {
            let stamp = self.first_coverage();
            self.own_cpu().note_seen_thread(thread, stamp);
        }
    }

    /// One CPU's switches do not come in several streams.
    fn cpu_of_track(&mut self) -> CpuId {
        let track = self.stamp.track as usize;
        let known = *grown(&mut self.model.track_cpus, track);
        let cpu = known.unwrap_or_else(|| self.add_cpu(self.inputs.plan.tracks[track].title));
        *self.model.track_cpus[track].insert(cpu)
    }

    pub(super) fn add_cpu(&mut self, title: Symbol) -> CpuId {
        let cpu = self.names.cpu(title, self.system);
        self.model.cpus.resize_with(self.names.cpus.len(), CpuState::default);
        cpu
    }

    /// The thread that has the event's CPU.
    #[inline]
    pub(super) fn running(&self) -> Option<ThreadId> {
        match self.model.cpus[self.cpu.index()].occupant {
            Occupant::Thread(thread) if !self.is_blurred => Some(thread),
            _ => None,
        }
    }

    /// The thread that a fact is about.
    #[inline]
    pub(super) fn subject(&self, thread: Option<ThreadId>) -> Option<ThreadId> {
        thread.or_else(|| self.running())
    }

    /// The label of the innermost interrupt that the event is in.
    #[inline]
    pub(super) fn interrupt(&self) -> Option<Symbol> {
        self.stated_interrupt.or_else(|| Some(self.model.spans[self.open_interrupt()?].span.label))
    }

    /// The innermost of those whose begin is traced.
    #[inline]
    pub(super) fn open_interrupt(&self) -> Option<OpenId> {
        self.model.cpus[self.cpu.index()].interrupts.last().copied().filter(|_| !self.is_blurred)
    }

    /// The thread that the event is in, or the label of its interrupt.
    #[inline]
    pub(super) fn actor(&self) -> Option<Symbol> {
        self.interrupt()
            .or_else(|| Some(self.names.threads[self.running().or(self.context)?.index()].symbol))
    }

    /// The thread that the event is in, unless it is in an interrupt.
    #[inline]
    pub(super) fn caller(&self) -> Option<ThreadId> {
        self.running().or(self.context).filter(|_| self.interrupt().is_none())
    }

    pub(super) fn event_context(&self) -> EventContext {
        EventContext {
            cpu: Some(self.cpu).filter(|_| !self.is_blurred),
            thread: self.running().or(self.context),
            interrupt: self.interrupt(),
        }
    }

    /// A switch out is in the thread that leaves, and both ends of an interrupt are in that.
    #[cold]
    pub(super) fn emit_context(&mut self, before: EventContext, facts: &[Fact]) {
        let mut context = self.event_context();
        if !facts.iter().any(|fact| matches!(fact, Fact::SwitchIn(_))) {
            context.interrupt = context.interrupt.or(before.interrupt);
        }
        for fact in facts {
            if let Fact::SwitchOut { thread, .. } = *fact {
                context.thread = thread.or(before.thread);
            }
        }
        self.analyzer.context(self.stamp, context);
    }

    /// Whether events of the event's system may be missing around it.
    #[inline]
    pub(super) fn is_in_gap(&self) -> bool {
        self.model.systems[self.system as usize].open_gaps > 0
            || self.model.is_in_gap(self.stamp.track)
    }

    /// What `$cpu` gives.
    #[inline]
    pub(super) fn cpu_symbol(&self) -> Symbol {
        self.names.cpus[self.cpu.index()].symbol
    }

    /// What `$thread` gives. In an interrupt, or if the thread is not known, it is the CPU.
    #[inline]
    pub(super) fn thread_symbol(&self) -> Symbol {
        self.actor().filter(|_| self.interrupt().is_none()).unwrap_or_else(|| self.cpu_symbol())
    }

    #[inline(always)]
    pub(super) fn resolve(&mut self, term: Term) -> Symbol {
        if term.is_relative { self.fill_in(term.symbol) } else { term.symbol }
    }

    fn fill_in(&mut self, pattern: Symbol) -> Symbol {
        match pattern {
            Symbol::THE_THREAD => self.thread_symbol(),
            Symbol::THE_CPU => self.cpu_symbol(),
            pattern => {
                let (thread, cpu) = (self.thread_symbol(), self.cpu_symbol());
                self.names.symbols.substitute(pattern, thread, cpu)
            }
        }
    }
}
