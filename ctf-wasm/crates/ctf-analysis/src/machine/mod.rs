//! Applying a plan to events, in the order of time.

mod context;
mod doubts;
mod runs;
mod spans;
mod state;
mod threads;

pub(super) use state::{Snapshot, State};

use super::lanes::{Lane, LaneId, LaneKind, Names, Role, Sink, Span, Values};
use super::plan::{Action, NameRule, NameSource, Plan};
use super::rules::Look;
use super::symbols::Symbol;
use super::template::Scene;
use ctf_read::internal::{Gatherer, Number};
use ctf_read::{Event, Sieve};
use std::sync::Arc;

pub(super) struct Machine {
    pub state: State,
    plan: Arc<Plan>,
    /// A replay must not, or it would bring back old names.
    gives_names: bool,
    /// One for each filter.
    sieves: Vec<Sieve>,
    fields: Gatherer,
    key: Vec<u8>,
}

/// A machine at work on one event.
struct Turn<'a> {
    plan: &'a Plan,
    state: &'a mut State,
    names: &'a mut Names,
    sink: &'a mut dyn Sink,
    scene: Scene<'a>,
    gives_names: bool,
    cpu: Option<Symbol>,
}

impl Machine {
    pub fn new(plan: Arc<Plan>, state: State, gives_names: bool) -> Self {
        let sieves = plan.filters.iter().map(|_| Sieve::default()).collect();
        Self {
            state,
            gives_names,
            sieves,
            fields: Gatherer::new(plan.slots.clone()),
            key: vec![],
            plan,
        }
    }

    /// `place` is the index of the stream, and that of the class among those of all traces.
    #[inline]
    pub fn apply(
        &mut self,
        place: (usize, usize),
        event: &Event<'_>,
        names: &mut Names,
        sink: &mut dyn Sink,
    ) {
        if !self.plan.triggers[place.1].is_empty() {
            self.act(place, event, names, sink);
        }
    }

    /// Whether an event of the class with this index can begin a span.
    pub fn can_begin(&self, class: usize) -> bool {
        self.plan.triggers[class].iter().any(|trigger| matches!(trigger.action, Action::Begin(_)))
    }

    fn act(
        &mut self,
        place: (usize, usize),
        event: &Event<'_>,
        names: &mut Names,
        sink: &mut dyn Sink,
    ) {
        let Self { state, plan, gives_names, sieves, fields, key } = self;
        fields.next_event();
        let (addresses, unset) = (plan.streams[place.0].addresses.as_deref(), Symbol::OTHERS);
        let scene = Scene { event, place, addresses, fields, key, thread: unset, cpu: unset };
        let mut turn =
            Turn { plan, state, names, sink, scene, gives_names: *gives_names, cpu: None };
        for trigger in &plan.triggers[place.1] {
            if trigger
                .filter
                .is_some_and(|at| !sieves[at].admits(&plan.filters[at], place.0, event))
            {
                continue;
            }
            match trigger.action {
                Action::Name(rule) => _ = turn.name(&plan.names[rule]),
                Action::End(rule) => turn.end(rule),
                Action::Reset(rule) => turn.reset(rule),
                Action::Thread(rule) => _ = turn.thread_event(&plan.threads[rule]),
                Action::Begin(rule) => turn.begin(rule),
                Action::Plot(rule) => _ = turn.plot(rule),
            }
        }
    }
}

impl Turn<'_> {
    fn name(&mut self, rule: &NameRule) -> Option<()> {
        self.gives_names.then_some(())?;
        let name = match &rule.name {
            NameSource::Text(template) => self.symbol(template)?,
            NameSource::List(slot, names) => match self.scene.read(*slot)?.number {
                Some(Number::Integer(index)) => *names.get(usize::try_from(index).ok()?)?,
                _ => return None,
            },
        };
        let symbol = self.symbol(&rule.of)?;
        self.names.symbols.set_name(symbol, name, rule.is_fallback);
        Some(())
    }

    fn plot(&mut self, index: usize) -> Option<()> {
        let (rule, now) = (&self.plan.plots[index], self.state.now);
        match rule.field {
            None => {
                let lane = self.plot_lane(index, LaneKind::Ticks);
                self.sink.tick(lane, now);
            }
            Some((slot, Look::Line)) => {
                let reading = self.scene.read(slot)?;
                let last = reading.number.as_ref()?.to_double();
                let (lowest, highest) = reading.earlier.unwrap_or((last, last));
                let values = Values { lowest: lowest.min(last), highest: highest.max(last), last };
                let lane = self.plot_lane(index, LaneKind::Line);
                self.sink.values(lane, now, values);
            }
            Some((slot, Look::State)) => {
                self.scene.read(slot)?;
                let label =
                    self.symbol(&rule.value).unwrap_or_else(|| self.names.symbols.of_text(""));
                let lane = self.plot_lane(index, LaneKind::States);
                self.hold(lane, Some((Role::Value, label)));
            }
        }
        Some(())
    }

    fn plot_lane(&mut self, index: usize, kind: LaneKind) -> LaneId {
        let (rule, plot) = (&self.plan.plots[index], index as u32);
        let lane = |title| Lane { group: Symbol::PLOTS, title, kind, plot: Some(plot) };
        let title = match &rule.split {
            Some(split) if self.names.can_split(plot) => self.symbol(split),
            Some(split) => {
                self.prepare(split);
                let has_lane = |&title: &Symbol| self.names.find(&lane(title)).is_some();
                let known = split.find(&mut self.scene, &self.names.symbols);
                known.map(|title| title.filter(has_lane).unwrap_or(Symbol::OTHERS))
            }
            None => None,
        };
        self.names.id_of(lane(title.unwrap_or(rule.name)))
    }

    /// Changes the state of a lane, unless it is that already.
    fn hold(&mut self, lane: LaneId, new: Option<(Role, Symbol)>) {
        let (now, next) =
            (self.state.now, new.map(|(role, label)| self.span_from_now(lane, role, label)));
        let held = &mut self.state.lane(lane).held;
        if held.map(|span| span.label) != next.map(|span| span.label)
            && let Some(span) = std::mem::replace(held, next)
        {
            self.sink.span(&Span { end: now, ..span });
        }
    }

    fn track(&self) -> u32 {
        self.plan.streams[self.scene.place.0].track as u32
    }

    /// `span`, which the event in hand ends.
    fn ended(&self, span: Span) -> Span {
        let is_uncertain = self.state.doubts.lie_after(span.event, [span.track, self.track()]);
        Span { end: self.state.now, is_uncertain, ..span }
    }

    fn span_from_now(&self, lane: LaneId, role: Role, label: Symbol) -> Span {
        let State { now, event, .. } = *self.state;
        Span {
            lane,
            row: 0,
            role,
            label,
            begin: now,
            end: now,
            event,
            track: self.track(),
            lacks_begin: false,
            lacks_end: false,
            is_uncertain: false,
        }
    }
}
