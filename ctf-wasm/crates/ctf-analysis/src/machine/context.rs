//! Where an event happens: on which CPU, and in which thread or interrupt.

use super::Turn;
use crate::lanes::LaneId;
use crate::symbols::{Piece, Symbol, tag};
use crate::template::{Likeness, Template};
use ctf_read::internal::Number;

impl Turn<'_> {
    /// Gives the scene what the template needs.
    pub(super) fn prepare(&mut self, template: &Template) {
        if template.has_thread() {
            self.scene.thread = self.thread();
        }
        if template.has_cpu() {
            self.scene.cpu = self.cpu();
        }
    }

    pub(super) fn symbol(&mut self, template: &Template) -> Option<Symbol> {
        self.prepare(template);
        template.symbol(&mut self.scene, &mut self.names.symbols)
    }

    pub(super) fn system(&self) -> usize {
        self.plan.streams[self.scene.place.0].system
    }

    fn start_key(&mut self, tag: u8) {
        let system = self.system() as u32;
        self.scene.key.clear();
        self.scene.key.push(tag);
        self.scene.key.extend(system.to_le_bytes());
    }

    /// The symbol of the scene's key, which is `prefix` and the text of `template` if it is new.
    fn keyed_symbol(&mut self, prefix: &str, template: Option<&Template>) -> Symbol {
        self.names.symbols.find(self.scene.key).unwrap_or_else(|| {
            let prefix = format!("{}{prefix}", self.plan.systems[self.system()].prefix);
            let mut pieces = vec![Piece::Text(prefix.into())];
            pieces.extend(
                template
                    .map(|its| its.pieces(&mut self.scene, Likeness::Value))
                    .unwrap_or_default(),
            );
            self.names.symbols.add(self.scene.key, pieces)
        })
    }

    /// Events that name no CPU are all on the same one, or each on that of its stream.
    pub(super) fn cpu(&mut self) -> Symbol {
        let cpu = self.cpu.unwrap_or_else(|| {
            self.start_key(tag::CPU);
            let named = self.plan.context.cpu.as_ref();
            match named.filter(|its| its.extend_key(&mut self.scene, Likeness::Value).is_some()) {
                None if self.plan.systems[self.system()].has_parallel_streams => {
                    self.plan.streams[self.scene.place.0].title
                }
                named => self.keyed_symbol("CPU ", named),
            }
        });
        *self.cpu.insert(cpu)
    }

    /// The thread with this id. Each CPU has an idle thread of its own, though all have `idle_id`.
    pub(super) fn thread_of(&mut self, id: &Template, idle_id: Option<i64>) -> Option<Symbol> {
        let mut slots = id.lone_field().unwrap_or_default().iter();
        let number = slots.find_map(|&slot| self.scene.read(slot)?.number.clone());
        let is_idle = matches!((number, idle_id), (Some(Number::Integer(id)), Some(idle)) if id == idle.into());
        let cpu = is_idle.then(|| self.cpu());
        self.prepare(id);
        self.start_key(tag::THREAD);
        id.extend_key(&mut self.scene, Likeness::Value)?;
        self.scene.key.extend(cpu.iter().flat_map(|cpu| cpu.0.to_le_bytes()));
        let is_new =
            self.scene.addresses.is_some() && self.names.symbols.find(self.scene.key).is_none();
        let thread = self.keyed_symbol("", Some(id));
        if let Some(slots) = id.lone_field().filter(|_| is_new)
            && let Some(name) = self.symbol(&Template::of_addresses(slots.into()))
        {
            self.names.symbols.set_name(thread, name, true);
        }
        if is_idle {
            self.names.symbols.set_idle(thread);
        }
        Some(thread)
    }

    pub(super) fn name_thread(&mut self, thread: Symbol, name: Option<&Template>) {
        if let Some(name) = name.filter(|_| self.gives_names).and_then(|name| self.symbol(name)) {
            self.names.symbols.set_name(thread, name, false);
        }
    }

    /// The lane of the interrupt that the CPU is in.
    pub(super) fn interrupt(&mut self) -> Option<LaneId> {
        let cpu = self.cpu();
        let lane = self.state.cpus.get(&cpu)?.interrupts?;
        self.state.lane(lane).open.iter().any(|open| open.is_interrupt).then_some(lane)
    }

    /// The thread that the event is in. In an interrupt, or if that is not known, it is the CPU.
    fn thread(&mut self) -> Symbol {
        let (cpu, context) = (self.cpu(), &self.plan.context);
        if self.interrupt().is_some() {
            return cpu;
        }
        self.state.cpus.get(&cpu).and_then(|cpu| cpu.running).unwrap_or_else(|| {
            let thread = context.thread.as_ref().and_then(|id| self.thread_of(id, None));
            thread
                .inspect(|&thread| self.name_thread(thread, context.thread_name.as_ref()))
                .unwrap_or(cpu)
        })
    }
}
