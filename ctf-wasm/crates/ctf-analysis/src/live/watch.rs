//! Finding the instances that are over a bound, and keeping nothing of the others.

use super::SpanBound;
use super::screen::Screen;
use crate::assertion::{Figure, Subject};
use crate::lanes::{Names, Role, Sink, Span, Time};
use crate::machine::{Machine, State};
use crate::plan::{Action, Plan};
use crate::run::time_from;
use crate::symbols::{Symbol, Symbols};
use crate::{BadQuestion, Questions, RulesError, compile, inquiry, judge};
use ctf_metadata::Printable;
use ctf_read::{Cycles, Event, Events, Nanos, TraceSet};
use foldhash::{HashMap, HashSet};
use std::sync::Arc;

/// The lanes and open spans that one review may look at, on average.
const REVIEW_STEPS: usize = 256;

/// An instance that is over a bound.
#[derive(Clone, Copy, Debug)]
pub struct Overrun {
    /// The index of the bound.
    pub bound: usize,
    /// The index of the stream that it began in.
    pub stream: usize,
    pub begin: Nanos,
    /// If it has not ended, the time that it has lasted until.
    pub end: Nanos,
    /// Otherwise it is under way, or the rules have given up on its end.
    pub has_ended: bool,
    /// Whether it was told before, while it was under way.
    pub is_known: bool,
    /// Whether events were lost since its begin.
    pub is_uncertain: bool,
    label: Symbol,
}

/// The instances that have ended, of those that one bound is for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seen {
    pub count: u64,
    pub longest_ns: i64,
}

impl Seen {
    fn add(&mut self, length: Time) {
        *self = Self { count: self.count + 1, longest_ns: self.longest_ns.max(length) };
    }
}

/// What one bound is for.
struct Target {
    /// The indexes of span rules, or none for a latency.
    rules: Vec<u32>,
    /// The name of the span, which the labels of a pair start with.
    name: String,
    label: Option<String>,
    /// Whether each label so far is that one.
    verdicts: HashMap<Symbol, bool>,
    shortest_overrun: Time,
}

/// Takes events in the order of time. One that is late is taken at its own time.
pub struct SpanWatch {
    questions: Questions,
    bounds: Vec<SpanBound>,
    plan: Arc<Plan>,
    names: Names,
    machine: Machine,
    screen: Screen,
    targets: Vec<Target>,
    finished: Finished,
    origin: Option<Nanos>,
    /// The bound and the first event of each instance that was told while it was under way.
    told: HashSet<(usize, u64)>,
    review_steps: usize,
    /// For each bound.
    pub seen: Vec<Seen>,
    /// What is doubtful in the rules.
    pub warnings: Vec<RulesError>,
}

/// What the event in hand has ended, and whether each is a latency.
#[derive(Default)]
struct Finished(Vec<(Span, bool)>);

impl Sink for Finished {
    #[inline]
    fn span(&mut self, span: &Span) {
        if matches!(span.role, Role::Span(_)) && !span.lacks_begin {
            self.0.push((*span, false));
        }
    }

    fn latency(&mut self, span: &Span) {
        self.0.push((*span, true));
    }
}

impl SpanWatch {
    pub fn new(set: &TraceSet, rules: &str, bounds: &[SpanBound]) -> Result<Self, BadQuestion> {
        let assertions = bounds.iter().map(|bound| bound.assertion.clone()).collect();
        let questions = Questions { rules: rules.into(), assertions, ..Questions::default() };
        let (periods, mut symbols) = (inquiry::periods(&questions, set), Symbols::new());
        let periods = periods.map_err(BadQuestion::Other)?;
        let (mut plan, warnings) = compile::compile_with_periods(rules, periods, set, &mut symbols)
            .map_err(BadQuestion::Rules)?;
        let target = |bound: &SpanBound| {
            Target::new(bound, &plan, &symbols)
                .map_err(|cause| BadQuestion::Other(format!("`{bound}`: {cause}")))
        };
        let targets: Vec<_> = bounds.iter().map(target).collect::<Result<_, _>>()?;
        let screen = prune(&mut plan, &targets);
        let plan = Arc::new(plan);
        Ok(Self {
            questions,
            bounds: bounds.into(),
            machine: Machine::new(plan.clone(), State::default(), true),
            plan,
            names: Names::new(symbols),
            screen,
            targets,
            finished: Finished::default(),
            origin: None,
            told: HashSet::default(),
            review_steps: 0,
            seen: vec![Seen::default(); bounds.len()],
            warnings,
        })
    }

    /// Goes on with `set`, which has more streams or classes. What is under way stays so, if it can.
    pub fn grow(&mut self, set: &TraceSet) -> Result<(), BadQuestion> {
        let fresh = Self::new(set, &self.questions.rules, &self.bounds)?;
        let shape = |watch: &Self| {
            let names = judge::span_names(&watch.plan, &watch.names.symbols);
            (names, watch.plan.systems[0].has_parallel_streams)
        };
        if shape(self) != shape(&fresh) {
            *self = Self { seen: std::mem::take(&mut self.seen), ..fresh };
            return Ok(());
        }
        // The lanes under way are known by the old symbols.
        let periods = inquiry::periods(&self.questions, set).map_err(BadQuestion::Other)?;
        let (rules, symbols) = (&self.questions.rules, &mut self.names.symbols);
        let (mut plan, _) = compile::compile_with_periods(rules, periods, set, symbols)
            .map_err(BadQuestion::Rules)?;
        self.screen = prune(&mut plan, &self.targets);
        self.plan = Arc::new(plan);
        self.machine =
            Machine::new(self.plan.clone(), std::mem::take(&mut self.machine.state), true);
        Ok(())
    }

    /// Replaces `needed` with the indexes of those of a stream's next `events` that are still to be
    /// applied. With a `time` for their cycles, it counts many short instances at once.
    pub fn select(
        &mut self,
        events: &Events<'_>,
        time: Option<impl Fn(Cycles) -> Nanos>,
        needed: &mut Vec<u32>,
    ) {
        let Self { screen, targets, seen, .. } = self;
        let settle = |rule, [begin, end]: [Cycles; 2]| {
            let Some(time) = &time else { return false };
            let length = time_from(time(begin), time(end));
            let own = || targets.iter().enumerate().filter(|(_, its)| its.rules.contains(&rule));
            let is_short = own().all(|(_, target)| length < target.shortest_overrun);
            own().filter(|_| is_short).for_each(|(bound, _)| seen[bound].add(length));
            is_short
        };
        screen.run(events.records(), settle, needed);
    }

    /// Says that a stream lacks events before its next or, if `packet` is the offset of one that
    /// counts them, up to the end of that.
    pub fn note_loss(&mut self, stream: usize, packet: Option<u64>) {
        self.machine.state.doubts.add_gap(stream, packet);
    }

    /// Takes an event of the stream with this index.
    #[inline]
    pub fn apply(
        &mut self,
        stream: usize,
        event: &Event<'_>,
        time: Nanos,
        mut tell: impl FnMut(Overrun),
    ) {
        let state = &mut self.machine.state;
        state.now = time_from(*self.origin.get_or_insert(time), time);
        state.doubts.see(stream, event, state.event);
        let place = (stream, event.class_index());
        self.machine.apply(place, event, &mut self.names, &mut self.finished);
        self.machine.state.event += 1;
        while let Some((span, is_latency)) = self.finished.0.pop() {
            for bound in 0..self.targets.len() {
                let (target, length) = (&mut self.targets[bound], span.end - span.begin);
                if !target.takes(&span, is_latency, &self.names.symbols) {
                    continue;
                }
                if !span.lacks_end && !span.is_uncertain {
                    self.seen[bound].add(length);
                }
                if length >= target.shortest_overrun {
                    tell(self.overrun(bound, &span));
                }
            }
        }
    }

    /// Tells of those under way that have lasted too long. `reached` gives the time up to which the
    /// stream with an index has been taken. Where thousands are open it may pass, unless `is_due`.
    pub fn review(
        &mut self,
        is_due: bool,
        reached: impl Fn(usize) -> Nanos,
        mut tell: impl FnMut(Overrun),
    ) {
        self.review_steps += REVIEW_STEPS;
        let is_affordable = is_due || self.review_steps >= self.machine.state.size();
        let Some(origin) = self.origin.filter(|_| is_affordable) else { return };
        let mut told = HashSet::default();
        for span in self.machine.state.all_unfinished() {
            // Under other rules, a begin need not have an end.
            if !matches!(span.role, Role::Span(rule) if self.plan.spans[rule as usize].keeps_open) {
                continue;
            }
            let span = Span { end: time_from(origin, reached(span.track as usize)), ..span };
            for bound in 0..self.targets.len() {
                let target = &mut self.targets[bound];
                if span.end - span.begin >= target.shortest_overrun
                    && target.takes(&span, false, &self.names.symbols)
                {
                    tell(self.overrun(bound, &span));
                    told.insert((bound, span.event));
                }
            }
        }
        (self.told, self.review_steps) = (told, 0);
    }

    /// Its label or, for a latency, its thread.
    pub fn label(&self, overrun: &Overrun) -> String {
        self.targets[overrun.bound].short(&self.names.symbols.text(overrun.label)).into()
    }

    fn overrun(&self, bound: usize, span: &Span) -> Overrun {
        let time = |time: Time| Nanos(self.origin.unwrap_or_default().0 + i128::from(time));
        Overrun {
            bound,
            stream: span.track as usize,
            begin: time(span.begin),
            end: time(span.end),
            has_ended: !span.lacks_end,
            is_known: self.told.contains(&(bound, span.event)),
            is_uncertain: span.is_uncertain,
            label: span.label,
        }
    }
}

impl Target {
    fn new(bound: &SpanBound, plan: &Plan, symbols: &Symbols) -> Result<Self, String> {
        let assertion = &bound.assertion;
        judge::check(assertion, plan, symbols)?;
        let rules = |name: &str, is_period| {
            let name = Printable(name).to_string();
            let named = (0..).zip(&plan.spans).filter(|(_, rule)| symbols.text(rule.name) == name);
            named.filter(|(_, rule)| rule.is_period == is_period).map(|(index, _)| index).collect()
        };
        let (rules, name, label) = match &assertion.figure {
            Figure::Of(_, Subject::Span(text)) => {
                let found = judge::find_span(text, &judge::span_names(plan, symbols));
                let (name, label) = found.unwrap_or((text, None));
                (rules(name, false), name, label)
            }
            Figure::Of(_, Subject::Period(events)) => (rules(events.trim(), true), "", None),
            Figure::Of(_, Subject::Latency(thread)) if !plan.threads.is_empty() => {
                (Vec::new(), "", Some(&**thread).filter(|thread| !thread.is_empty()))
            }
            _ => return Err("no rule tells of threads in this trace".into()),
        };
        let allows_bound = assertion.holds_for(assertion.bound);
        Ok(Self {
            rules,
            name: name.into(),
            label: label.map(Into::into),
            verdicts: HashMap::default(),
            shortest_overrun: (assertion.bound as Time).saturating_add(allows_bound.into()),
        })
    }

    #[inline]
    fn takes(&mut self, span: &Span, is_latency: bool, symbols: &Symbols) -> bool {
        let is_its_kind = match span.role {
            Role::Span(rule) if !is_latency => self.rules.contains(&rule),
            _ => self.rules.is_empty(),
        };
        is_its_kind && (self.label.is_none() || self.has_label(span, symbols))
    }

    fn has_label(&mut self, span: &Span, symbols: &Symbols) -> bool {
        // A label can get a name later, so it is read again for an instance that matters.
        let is_long = span.end - span.begin >= self.shortest_overrun;
        if let Some(&verdict) = self.verdicts.get(&span.label).filter(|_| !is_long) {
            return verdict;
        }
        let (text, wanted) = (symbols.text(span.label), self.label.as_deref().unwrap_or_default());
        let verdict = judge::spellings(self.short(&text)).any(|its| its == self.short(wanted));
        self.verdicts.insert(span.label, verdict);
        verdict
    }

    fn short<'a>(&self, label: &'a str) -> &'a str {
        label.strip_prefix(&self.name).and_then(|rest| rest.strip_prefix(' ')).unwrap_or(label)
    }
}

/// Leaves out what no target depends on, so that most events need no look at all.
fn prune(plan: &mut Plan, targets: &[Target]) -> Screen {
    let Plan { triggers, spans, .. } = plan;
    let is_watched = |rule: usize| targets.iter().any(|its| its.rules.contains(&(rule as u32)));
    let goes_by_thread = |rule: usize| {
        let rule = &spans[rule];
        let keys = rule.keys.iter().chain([&rule.lane, &rule.label]);
        keys.flatten().any(|key| key.has_thread())
    };
    let needs_threads = targets.iter().any(|target| {
        target.rules.is_empty() || target.rules.iter().any(|&rule| goes_by_thread(rule as usize))
    });
    let is_needed = |action: Action| match action {
        Action::Begin(rule) | Action::End(rule) | Action::Reset(rule) => {
            is_watched(rule) || needs_threads && spans[rule].is_interrupt
        }
        Action::Thread(_) => needs_threads,
        Action::Name(_) => true,
        Action::Plot(_) => false,
    };
    triggers.iter_mut().for_each(|triggers| triggers.retain(|its| is_needed(its.action)));
    let is_labelled = |its: &&Target| its.label.is_some();
    Screen::new(plan, |rule| {
        targets.iter().filter(is_labelled).any(|its| its.rules.contains(&rule))
    })
}
