//! Applying the rules to one event.

use super::{Edge, EventFacts, Fact, Term};
use crate::analyzer::{Priority, ValueRange};
use crate::names::{CpuId, Lane, LaneKind, Names, Symbol, SymbolPart, ThreadId, tag};
use crate::rules::{
    Action, KeyEquality, NameRule, NameSource, PlotStyle, RulePlan, Switch, Template,
    TemplateInput, TemplateScope,
};
use ctf_read::filter::{Number, SlotReader};
use ctf_read::{Event, FilterScratch};
use foldhash::quality::FixedState;
use std::hash::BuildHasher;

pub(super) struct Interpreter {
    /// One for each filter.
    scratches: Vec<FilterScratch>,
    fields: SlotReader,
    key: Vec<u8>,
}

/// An interpreter at work on one event.
pub(super) struct EventInterpreter<'a> {
    pub plan: &'a RulePlan,
    pub names: &'a mut Names,
    pub scope: TemplateScope<'a>,
    facts: &'a mut Vec<Fact>,
    cpu: CpuId,
}

impl Interpreter {
    pub fn new(plan: &RulePlan) -> Self {
        let scratches = plan.filters.iter().map(|_| FilterScratch::default()).collect();
        Self { scratches, fields: SlotReader::new(plan.slots.clone()), key: Vec::new() }
    }

    /// Appends the facts of an event of the stream with this index.
    pub fn interpret(
        &mut self,
        plan: &RulePlan,
        names: &mut Names,
        (stream, event): (usize, &Event<'_>),
        facts: &mut Vec<Fact>,
    ) -> EventFacts {
        let (Self { scratches, fields, key }, place) = (self, &plan.streams[stream]);
        let (class, first) = (place.first_class + event.class_index(), facts.len());
        fields.next_event();
        let input = TemplateInput {
            event,
            place: (stream, class),
            system: place.system,
            addresses: place.addresses.as_deref(),
            named_fields: &plan.named_fields,
            cpu: Symbol::THE_CPU,
        };
        let scope = TemplateScope { input, fields, key };
        let mut reading = EventInterpreter { plan, names, scope, facts, cpu: CpuId(0) };
        let names_cpu = reading.find_cpu(place.track);
        let (thread, interrupt) = (reading.context_thread(), reading.context_interrupt());
        for trigger in &plan.triggers[class] {
            if trigger
                .filter
                .is_none_or(|at| scratches[at].admits(&plan.filters[at], stream, event))
            {
                reading.act(trigger.action);
            }
        }
        let cpu = reading.cpu;
        find_yields(&mut facts[first..]);
        let is_paired = facts[first..].iter().any(|fact| match *fact {
            Fact::Begin(Edge { rule, .. })
            | Fact::End(Edge { rule, .. })
            | Fact::Reset { rule, .. } => plan.spans[rule as usize].is_interrupt,
            Fact::SwitchIn(_)
            | Fact::SwitchOut { .. }
            | Fact::Idle
            | Fact::Wake { .. }
            | Fact::Wait { .. } => true,
            _ => false,
        });
        EventFacts {
            cpu,
            names_cpu,
            thread,
            interrupt,
            is_paired,
            facts: first as u32..facts.len() as u32,
        }
    }
}

/// A thread that is ready as it leaves its CPU yields, and is not woken.
fn find_yields(facts: &mut [Fact]) {
    for index in 0..facts.len() {
        let Fact::Wake { thread, .. } = facts[index] else { continue };
        if facts.iter().any(
            |fact| matches!(fact, Fact::SwitchOut { thread: leaving, .. } if *leaving == thread),
        ) {
            facts[index] = Fact::Yield(thread);
        }
    }
}

fn fixed(symbol: Symbol) -> Term {
    Term { symbol, is_relative: false }
}

impl EventInterpreter<'_> {
    fn act(&mut self, action: Action) -> Option<()> {
        let fact = match action {
            Action::Name(rule) => return self.name(&self.plan.names[rule]),
            Action::Thread(rule) => return self.thread_facts(rule),
            Action::Begin(rule) => Fact::Begin(self.edge(rule, 0)),
            Action::End(rule) => Fact::End(self.edge(rule, 1)),
            Action::Reset(rule) => Fact::Reset { rule: rule as u32, lane: self.lane(rule)? },
            Action::EndsBy(rule) => Fact::EndsBy { rule: rule as u32, lane: self.lane(rule)? },
            Action::Object(rule, operation) => self.object_fact(rule, operation)?,
            Action::Free(rule) => self.block_fact(rule, true)?,
            Action::Allocate(rule) => self.block_fact(rule, false)?,
            Action::Fault(rule) => self.fault_fact(rule),
            Action::Timer(begins) => Fact::Timer(begins),
            Action::Plot(rule) => self.plot(rule)?,
        };
        self.facts.push(fact);
        Some(())
    }

    pub fn term(&mut self, template: &Template) -> Option<Term> {
        let symbol = template.symbol(&mut self.scope, &mut self.names.symbols)?;
        Some(self.term_of(symbol, template))
    }

    fn term_of(&self, symbol: Symbol, template: &Template) -> Term {
        Term { symbol, is_relative: self.context_of(template) != [false; 2] }
    }

    /// Whether it needs the model for `$thread`, and for `$cpu`.
    fn context_of(&self, template: &Template) -> [bool; 2] {
        [template.has_thread(), template.has_cpu() && self.scope.input.cpu == Symbol::THE_CPU]
    }

    /// Starts a new key, for a thing of the event's system.
    fn start_key(&mut self, tag: u8) {
        self.scope.key.clear();
        self.scope.key.push(tag);
        self.scope.key.extend(self.scope.input.system.to_le_bytes());
    }

    fn extend_key(&mut self, template: &Template) -> Option<()> {
        template.extend_key(&mut self.scope, &mut self.names.symbols, KeyEquality::Value)
    }

    /// The symbol of the current key. If that is new, its text is `lead` and that of `template`.
    fn keyed_symbol(&mut self, lead: Option<&str>, template: Option<&Template>) -> Symbol {
        let symbols = &mut self.names.symbols;
        symbols.find(self.scope.key).unwrap_or_else(|| {
            let prefix = &self.plan.systems[self.scope.input.system as usize].prefix;
            let mut pieces = vec![SymbolPart::Prefix(prefix.as_str().into())];
            pieces.extend(lead.map(|lead| SymbolPart::Text(lead.into())));
            pieces.extend(template.into_iter().flat_map(|template| {
                template.pieces(&mut self.scope, symbols, KeyEquality::Value)
            }));
            symbols.add(self.scope.key, pieces)
        })
    }

    /// Finds the event's CPU, and returns whether a field names it. If none does, it is the
    /// system's only CPU, or that of the stream.
    fn find_cpu(&mut self, track: u32) -> bool {
        let system = self.scope.input.system;
        self.start_key(tag::CPU);
        let named = self.plan.context.cpu.as_ref().filter(|key| self.extend_key(key).is_some());
        let symbol = match named {
            None if self.plan.systems[system as usize].has_parallel_streams => {
                self.plan.tracks[track as usize].title
            }
            named => self.keyed_symbol(Some("CPU "), named),
        };
        self.cpu = self.names.cpu(symbol, system);
        if named.is_some() {
            self.scope.input.cpu = symbol;
        }
        named.is_some()
    }

    fn context_thread(&mut self) -> Option<ThreadId> {
        let (context, rules) = (&self.plan.context, &self.plan.threads);
        let is_scheduled = self.plan.systems[self.scope.input.system as usize].has_switches;
        let idle_id = rules.iter().find_map(|rule| rule.idle_id).filter(|_| is_scheduled);
        let thread = self.thread(context.thread.as_ref()?, idle_id)?;
        self.name_thread(thread, context.thread_name.as_ref());
        Some(thread)
    }

    fn context_interrupt(&mut self) -> Option<Symbol> {
        let key = self.plan.context.interrupt.as_ref()?;
        (key.integer(&mut self.scope) != Some(0)).then(|| Some(self.term(key)?.symbol))?
    }

    /// The thread with this id. Each CPU has an idle thread of its own, though all have `idle_id`.
    fn thread(&mut self, id: &Template, idle_id: Option<i64>) -> Option<ThreadId> {
        let is_idle = idle_id.is_some_and(|idle| id.integer(&mut self.scope) == Some(idle.into()));
        self.start_key(tag::THREAD);
        self.extend_key(id)?;
        self.scope.key.extend(is_idle.then(|| self.cpu.0.to_le_bytes()).into_iter().flatten());
        let (symbol, known) = (self.keyed_symbol(None, Some(id)), self.names.threads.len());
        let thread = self.names.thread(symbol, self.scope.input.system)?;
        self.names.threads[thread.index()].is_idle |= is_idle;
        if let Some(slots) = id.lone_field().filter(|_| thread.index() == known)
            && let Some(name) = self.term(&Template::of_addresses(slots.into()))
            && !self.names.symbols.text(name.symbol).is_empty()
        {
            self.names.symbols.set_name(symbol, name.symbol, true);
        }
        Some(thread)
    }

    fn name_thread(&mut self, thread: ThreadId, name: Option<&Template>) {
        if let Some(is) = name.and_then(|name| self.term(name)) {
            let of = fixed(self.names.threads[thread.index()].symbol);
            self.facts.push(Fact::Name { of, is, is_fallback: false });
        }
    }

    fn thread_facts(&mut self, index: usize) -> Option<()> {
        let rule = &self.plan.threads[index];
        let thread = match rule.id.as_ref().filter(|id| !id.is_thread()) {
            Some(id) => Some(self.thread(id, rule.idle_id)?),
            None => None,
        };
        match thread {
            Some(thread) => self.name_thread(thread, rule.name.as_ref()),
            None => {
                let (of, is) = (
                    Term { symbol: Symbol::THE_THREAD, is_relative: true },
                    rule.name.as_ref().and_then(|name| self.term(name)),
                );
                self.facts.extend(is.map(|is| Fact::Name { of, is, is_fallback: false }));
            }
        }
        match thread {
            Some(thread) => self.names.threads[thread.index()].is_idle |= rule.is_idle,
            None => self.facts.extend(rule.is_idle.then_some(Fact::Idle)),
        }
        if let Some((key, is_lowest_first)) = &rule.priority
            && let Some(value) =
                key.integer(&mut self.scope).and_then(|value| value.try_into().ok())
        {
            let priority = Priority { value, is_lowest_first: *is_lowest_first };
            self.facts.push(Fact::Priority(thread, priority));
        }
        if let Some(state) = rule.state.as_ref().and_then(|state| self.term(state)) {
            let fact = match state.symbol {
                Symbol::READY => Fact::Wake { thread, rule: index as u32 },
                Symbol::ENDED => Fact::Exit(thread),
                _ => {
                    let object =
                        rule.object.as_ref().and_then(|key| self.labelled_object(key, None));
                    Fact::Wait { thread, state, object, may_end: rule.may_end }
                }
            };
            self.facts.push(fact);
        }
        let fact = match rule.switch? {
            Switch::In => Fact::SwitchIn(thread?),
            Switch::Out => {
                let otherwise = rule.otherwise.as_ref().and_then(|state| self.term(state));
                let is_paired = thread.is_some() && rule.state.is_none();
                Fact::SwitchOut { thread, otherwise, is_paired }
            }
        };
        self.facts.push(fact);
        Some(())
    }

    fn name(&mut self, rule: &NameRule) -> Option<()> {
        let is = match &rule.name {
            NameSource::Text(template) => self.term(template)?,
            NameSource::List(slot, names) => match self.scope.read(*slot)?.number {
                Some(Number::Integer(index)) => fixed(*names.get(usize::try_from(index).ok()?)?),
                _ => return None,
            },
        };
        let mut named = [self.term(&rule.of), None];
        if rule.of.integer(&mut self.scope).is_some() {
            // The object, wherever it is written; and any label that is just that number.
            let fields = std::mem::take(&mut self.scope.input.named_fields);
            named = [self.object(&rule.of).map(fixed), self.term(&rule.of)];
            self.scope.input.named_fields = fields;
        }
        let is_fallback = rule.is_fallback;
        self.facts.extend(named.into_iter().flatten().map(|of| Fact::Name { of, is, is_fallback }));
        Some(())
    }

    /// `side` is 0 for the begin, and 1 for the end.
    fn edge(&mut self, index: usize, side: usize) -> Edge {
        let rule = &self.plan.spans[index];
        // Both ends must hash `$cpu` alike, although only one of them may name it.
        let cpu = std::mem::replace(&mut self.scope.input.cpu, Symbol::THE_CPU);
        self.scope.key.clear();
        let template = rule.keys[side].as_ref().filter(|key| self.extend_key(key).is_some());
        let key = FixedState::default().hash_one(template.map(|_| &self.scope.key[..]));
        let has_context = template.map_or([false; 2], |key| self.context_of(key));
        self.scope.input.cpu = cpu;
        let label = rule.label.as_ref().and_then(|label| self.term(label));
        let label = label.unwrap_or(fixed(rule.name));
        Edge { rule: index as u32, key, has_context, lane: self.lane(index), label }
    }

    fn lane(&mut self, index: usize) -> Option<Term> {
        let rule = &self.plan.spans[index];
        rule.lane.as_ref().map_or(Some(fixed(rule.name)), |template| self.term(template))
    }

    fn plot(&mut self, index: usize) -> Option<Fact> {
        let (rule, plot) = (&self.plan.plots[index], index as u32);
        let title = match &rule.split {
            Some(split) if self.names.can_split(plot) => self.term(split),
            // It would get no lane, and must not use up the symbols.
            Some(split) => split.find(&mut self.scope, &mut self.names.symbols).map(|known| {
                known.map_or(fixed(Symbol::OTHERS), |symbol| self.term_of(symbol, split))
            }),
            None => None,
        };
        let title = title.unwrap_or(fixed(rule.name));
        let (fact, kind) = match rule.field {
            None => (Fact::Tick { plot, title }, LaneKind::Ticks),
            Some((slot, PlotStyle::Line)) => {
                let reading = self.scope.read(slot)?;
                let last = reading.number.as_ref()?.to_double();
                let (lowest, highest) = reading.earlier.unwrap_or((last, last));
                let values =
                    ValueRange { lowest: lowest.min(last), highest: highest.max(last), last };
                (Fact::Sample { plot, title, values }, LaneKind::Line)
            }
            Some((slot, PlotStyle::State)) => {
                self.scope.read(slot)?;
                let label = self.term(&rule.value).map(|term| term.symbol);
                let label = label.unwrap_or_else(|| self.names.symbols.of_text(""));
                (Fact::Value { plot, title, label }, LaneKind::States)
            }
        };
        if !title.is_relative {
            self.names.lane(Lane {
                group: Symbol::PLOTS,
                title: title.symbol,
                kind,
                plot: Some(plot),
            });
        }
        Some(fact)
    }
}
