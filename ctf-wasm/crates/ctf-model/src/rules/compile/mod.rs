//! From rules to a plan.

mod objects;
mod pairs;

use super::file::{self, BUILT_IN, OpenSetting, PlotStyle, Rules, SpannedText};
use super::plan::{
    Action, NameRule, NameSource, OpenSpanPolicy, PlotRule, RulePlan, SpanRule, ThreadRule, Trigger,
};
use super::systems;
use super::template::{Template, TemplateError};
use crate::names::Symbols;
use crate::rules::RulesError;
use ctf_core::limits;
use ctf_read::filter::{Allowance, FieldFinder, Slot};
use ctf_read::{Filter, TraceSet, Verdict};
use std::collections::BTreeSet;
use std::sync::Arc;
use toml::Spanned;

type RulesResult<T> = Result<T, RulesError>;

/// Compiles a file of rules and the built-in ones, and returns the warnings too. A built-in rule
/// that does not fit the traces is left out. Each period has a name, and a filter for its events.
pub fn compile(
    text: &str,
    periods: Vec<(&str, Filter)>,
    set: &TraceSet,
    symbols: &mut Symbols,
) -> RulesResult<(RulePlan, Vec<RulesError>)> {
    let classes = set.traces.iter().enumerate().flat_map(|(trace, opened)| {
        (0..opened.schema.metadata().events.len()).map(move |class| (trace, class))
    });
    let classes: Vec<_> = classes.collect();
    let mut compiler = RulesCompiler {
        set,
        symbols,
        finder: FieldFinder::new(set),
        text,
        is_built_in: false,
        allowance: Allowance::new(set),
        warnings: Vec::new(),
        own_spans: BTreeSet::new(),
        plan: RulePlan { triggers: vec![Vec::new(); classes.len()], ..RulePlan::default() },
        is_claimed: vec![false; classes.len()],
        classes,
    };
    let own = Rules::parse(text)?;
    compiler.add(&own)?;
    let mut warnings = std::mem::take(&mut compiler.warnings);
    if let Some(last) = warnings.get_mut(limits::WARNINGS - 1) {
        last.message += &format!("\nonly the first {} warnings are listed", limits::WARNINGS);
    }
    compiler.allowance = Allowance::endless(0);
    for text in BUILT_IN.into_iter().filter(|_| own.builtin != Some(false)) {
        (compiler.text, compiler.is_built_in) = (text, true);
        compiler.add(&Rules::parse(text)?)?;
    }
    periods.into_iter().for_each(|(name, filter)| compiler.add_period(name, filter));
    Ok((compiler.finish(), warnings))
}

pub(crate) struct RulesCompiler<'a> {
    pub set: &'a TraceSet,
    pub symbols: &'a mut Symbols,
    pub finder: FieldFinder<'a>,
    /// The text of the rules being compiled.
    text: &'a str,
    pub is_built_in: bool,
    allowance: Allowance,
    warnings: Vec<RulesError>,
    /// The names of the spans that the user's rules make.
    own_spans: BTreeSet<String>,
    /// The trace of each class, and its index there.
    pub classes: Vec<(usize, usize)>,
    /// The plan so far.
    pub plan: RulePlan,
    /// Whether a pair or a built-in span starts with the class.
    pub is_claimed: Vec<bool>,
}

impl RulesCompiler<'_> {
    fn add(&mut self, rules: &Rules) -> RulesResult<()> {
        if let Some(needs) = &rules.needs {
            let filter = self.filter(needs)?;
            if !self.takes_any(&filter) {
                return Ok(());
            }
        }
        if let Some(unpaired) = self.optional(&rules.unpaired, Self::filter)? {
            self.claim(&unpaired);
        }
        let file::ContextTable { cpu, thread, thread_name, interrupt } = &rules.context;
        let [cpu, thread, thread_name, interrupt] =
            [cpu, thread, thread_name, interrupt].map(|key| self.plain_key(key));
        let cpu =
            cpu?.and_then(|cpu| if self.is_built_in { self.plausible_cpu(cpu) } else { Some(cpu) });
        let known = &mut self.plan.context;
        for (known, new) in [
            (&mut known.cpu, cpu),
            (&mut known.thread, thread?),
            (&mut known.thread_name, thread_name?),
            (&mut known.interrupt, interrupt?),
        ] {
            *known = known.take().or(new);
        }
        self.each(&rules.name, Self::add_name)?;
        self.each(&rules.thread, Self::add_thread)?;
        self.each(&rules.object, Self::add_object)?;
        self.each(&rules.heap, Self::add_heap)?;
        self.each(&rules.fault, Self::add_fault)?;
        self.each(&rules.timer, Self::add_timer)?;
        self.each(&rules.span, Self::add_span)?;
        self.each(&rules.plot, Self::add_plot)?;
        self.each(&rules.pair, Self::add_pair)
    }

    fn add_pair(&mut self, pair: &Spanned<file::PairTable>) -> RulesResult<()> {
        let file::PairTable { begin, end, keys, .. } = pair.get_ref();
        self.spend(1 + begin.len() + end.len() + keys.len(), pair)?;
        pairs::add(self, pair.get_ref());
        Ok(())
    }

    /// Accounts for so many looks at every class, which are due to `cause`.
    fn spend<T>(&mut self, terms: usize, cause: &Spanned<T>) -> RulesResult<()> {
        self.allowance
            .spend(terms, 0)
            .map_err(|limit| RulesError::at(self.text, cause.span(), limit))
    }

    fn push_span(&mut self, name: &str, span: SpanRule) {
        self.own_spans.extend((!self.is_built_in).then(|| name.to_owned()));
        self.plan.spans.push(span);
    }

    /// Drops the default fields that seem to be about something else, or that only some switches have.
    fn plausible_cpu(&mut self, key: Template) -> Option<Template> {
        let vague = self.finder.find("payload.cpu");
        key.with_fields(|slot| {
            let has_it = |class: &usize| self.finder.is_in(slot, *class);
            let (with, without): (Vec<_>, Vec<_>) = (0..self.classes.len()).partition(has_it);
            let switching = |classes: &[usize]| -> BTreeSet<_> {
                classes
                    .iter()
                    .filter(|&&class| self.switches(class))
                    .map(|&class| self.classes[class].0)
                    .collect()
            };
            let is_scheduler =
                with.iter().any(|&class| self.switches(class) || self.interrupts(class));
            switching(&with).is_disjoint(&switching(&without))
                && (is_scheduler || Some(slot) != vague && (with.len() > 1 || without.is_empty()))
        })
    }

    fn interrupts(&self, class: usize) -> bool {
        let begins_one = |trigger: &Trigger| matches!(trigger.action, Action::Begin(rule) if self.plan.spans[rule].is_interrupt);
        self.plan.triggers[class].iter().any(begins_one)
    }

    fn switches(&self, class: usize) -> bool {
        self.plan.triggers[class].iter().any(|trigger| matches!(trigger.action, Action::Thread(rule) if self.plan.threads[rule].switch.is_some()))
    }

    /// Keeps pairs from beginning with the classes that may match.
    fn claim(&mut self, filter: &Filter) {
        let verdicts: Vec<_> = self.verdicts(filter).collect();
        let claims = self.is_claimed.iter_mut().zip(verdicts);
        claims.for_each(|(is_claimed, verdict)| *is_claimed |= verdict != Verdict::Never);
    }

    fn each<Rule>(
        &mut self,
        rules: &[Rule],
        add: fn(&mut Self, &Rule) -> RulesResult<()>,
    ) -> RulesResult<()> {
        rules.iter().try_for_each(|rule| {
            add(self, rule).or_else(|error| if self.is_built_in { Ok(()) } else { Err(error) })
        })
    }

    fn add_span(&mut self, rule: &file::SpanTable) -> RulesResult<()> {
        let (begin, end) = (self.filter(&rule.begin)?, self.filter(&rule.end)?);
        let (reset, ends_by) = (
            self.optional(&rule.reset, Self::filter)?,
            self.optional(&rule.ends_by, Self::filter)?,
        );
        let name = self.symbols.of_text(&rule.name);
        if self.is_built_in && !(self.takes_any(&begin) && self.takes_any(&end)) {
            return Ok(());
        }
        if self.is_built_in {
            self.claim(&begin);
            if self.is_overridden(&rule.name) {
                return Ok(());
            }
        }
        let key = self.optional_key(&rule.r#match)?;
        if let (None, Some(end_match)) = (&key, &rule.end_match) {
            return Err(self.error(end_match, "`end_match` needs a `match` for the begin"));
        }
        let lane = self.optional_key(&rule.lane)?.map(|lane| match lane.lone_field() {
            Some(_) => lane.after(format!("{} ", rule.name)).of_objects(),
            None => lane.of_objects(),
        });
        let compiled = SpanRule {
            name,
            roams: rule.roams.unwrap_or(key.is_some() && !rule.nested),
            keys: [key.clone(), self.optional_key(&rule.end_match)?.or(key)],
            group: rule.group.as_ref().map(|group| self.symbols.of_text(group)),
            lane,
            label: self.optional_key(&rule.label)?.map(|label| label.trimming(&rule.trim)),
            is_nested: rule.nested,
            is_interrupt: rule.interrupt,
            is_preemptible: rule.interrupt && rule.preemptible,
            has_reset: reset.is_some() || ends_by.is_some(),
            open_policy: match rule.open {
                None | Some(OpenSetting::All(true)) => OpenSpanPolicy::All,
                Some(OpenSetting::All(false)) => OpenSpanPolicy::None,
                Some(OpenSetting::Only(_)) => OpenSpanPolicy::Begins,
            },
            joins_systems: !self.is_built_in,
            is_period: false,
        };
        let index = self.plan.spans.len();
        self.push_span(&rule.name, compiled);
        self.trigger(begin, Action::Begin(index));
        self.trigger(end, Action::End(index));
        reset.into_iter().for_each(|reset| self.trigger(reset, Action::Reset(index)));
        ends_by.into_iter().for_each(|filter| self.trigger(filter, Action::EndsBy(index)));
        Ok(())
    }

    fn add_period(&mut self, name: &str, filter: Filter) {
        self.trigger(filter.clone(), Action::End(self.plan.spans.len()));
        self.trigger(filter, Action::Begin(self.plan.spans.len()));
        let (name, open_policy) = (self.symbols.of_text(name), OpenSpanPolicy::Begins);
        self.plan.spans.push(SpanRule {
            name,
            is_period: true,
            open_policy,
            ..SpanRule::default()
        });
    }

    /// Whether the user has a span of this name, which then takes the place of a built-in one.
    pub fn is_overridden(&self, name: &str) -> bool {
        self.own_spans.contains(name)
    }

    fn add_thread(&mut self, rule: &file::ThreadTable) -> RulesResult<()> {
        let when = self.filter(&rule.when)?;
        if rule.id.is_none() && rule.switch == Some(file::Switch::In) {
            return Err(self.error(&rule.when, "a thread that is switched in needs an `id`"));
        }
        if !rule.from.is_empty()
            && rule.state.as_ref().is_none_or(|state| state.get_ref() != "ready")
        {
            return Err(self.error(&rule.when, "`from` goes with `state = \"ready\"`"));
        }
        let [state, otherwise] = [&rule.state, &rule.otherwise].map(|text| {
            let template = text.as_ref().map(|text| self.template(text, Template::parse));
            template.map(|template| Ok(template?.trimming(&rule.trim).of_objects())).transpose()
        });
        let compiled = ThreadRule {
            id: rule.id.as_ref().map(|id| self.key(id)).transpose()?,
            name: self.optional_key(&rule.name)?,
            switch: rule.switch,
            state: state?,
            otherwise: otherwise?,
            object: self.optional_key(&rule.object)?,
            from: rule.from.iter().map(|state| self.symbols.of_text(state)).collect(),
            may_end: rule.may_end,
            waking: rule.waking,
            priority: self.optional_key(&rule.priority)?.map(|key| (key, rule.lowest_first)),
            is_idle: rule.idle,
            idle_id: rule.idle_id,
        };
        self.plan.has_object_waits |= compiled.object.is_some() && self.takes_any(&when);
        self.trigger(when, Action::Thread(self.plan.threads.len()));
        self.plan.threads.push(compiled);
        Ok(())
    }

    fn add_name(&mut self, rule: &file::NameTable) -> RulesResult<()> {
        let (when, of) = (self.filter(&rule.when)?, self.key(&rule.of)?);
        let name = match (&rule.is, &rule.by) {
            (Some(is), None) => NameSource::Text(self.key(is)?),
            (None, Some(by)) => NameSource::List(
                self.field(by)?,
                rule.list.iter().map(|text| self.symbols.of_text(text)).collect(),
            ),
            _ => return Err(self.error(&rule.of, "a name needs either `is`, or `by` and `list`")),
        };
        self.trigger(when, Action::Name(self.plan.names.len()));
        self.plan.names.push(NameRule { of, name, is_fallback: rule.fallback });
        Ok(())
    }

    fn add_plot(&mut self, rule: &file::PlotTable) -> RulesResult<()> {
        let when =
            self.filter(rule.when.as_ref().unwrap_or(&SpannedText::new(0..0, String::new())))?;
        let slot = rule.field.as_ref().map(|field| self.field(field)).transpose()?;
        let verdicts: Vec<_> = self.verdicts(&when).collect();
        let field = slot.map(|slot| {
            let is_discrete =
                self.finder.is_discrete(slot, |class| verdicts[class] != Verdict::Never);
            (
                slot,
                rule.r#as.unwrap_or(if is_discrete { PlotStyle::State } else { PlotStyle::Line }),
            )
        });
        let source = rule.field.as_ref().or(rule.when.as_ref()).map(SpannedText::get_ref);
        let name = rule.name.as_ref().or(source).map_or("all events", String::as_str);
        let compiled = PlotRule {
            name: self.symbols.of_text(name),
            field,
            value: slot.map(Template::of_field).unwrap_or_default(),
            split: self
                .optional_key(&rule.split)?
                .map(|split| split.after(format!("{name}: ")).of_objects()),
        };
        self.trigger(when, Action::Plot(self.plan.plots.len()));
        self.plan.plots.push(compiled);
        // Most classes lack the field.
        for (class, triggers) in self.plan.triggers.iter_mut().enumerate() {
            let is_idle = slot.is_some_and(|slot| !self.finder.is_in(slot, class));
            triggers
                .pop_if(|last| is_idle && last.action == Action::Plot(self.plan.plots.len() - 1));
        }
        Ok(())
    }

    fn filter(&mut self, text: &SpannedText) -> RulesResult<Filter> {
        let locate =
            |error: &_| RulesError::in_filter(self.text, text.span(), text.get_ref(), error);
        let filter = Filter::within(text.get_ref(), self.set, &mut self.allowance);
        let filter = filter.map_err(|error| locate(&error))?;
        self.warnings.extend(filter.warnings().iter().map(locate));
        Ok(filter)
    }

    /// Compiles an optional setting. A built-in rule does without one that does not fit the traces.
    fn optional<T>(
        &mut self,
        text: &Option<SpannedText>,
        compile: fn(&mut Self, &SpannedText) -> RulesResult<T>,
    ) -> RulesResult<Option<T>> {
        let compiled = text.as_ref().map(|text| compile(self, text)).transpose();
        compiled.or_else(|error| if self.is_built_in { Ok(None) } else { Err(error) })
    }

    fn verdicts(&self, filter: &Filter) -> impl Iterator<Item = Verdict> {
        self.classes.iter().map(|&(trace, class)| filter.verdict_in_trace(trace, class))
    }

    fn takes_any(&self, filter: &Filter) -> bool {
        self.verdicts(filter).any(|verdict| verdict != Verdict::Never)
    }

    fn trigger(&mut self, filter: Filter, action: Action) {
        let verdicts: Vec<_> = self.verdicts(&filter).collect();
        for (triggers, verdict) in self.plan.triggers.iter_mut().zip(verdicts) {
            let filter = (verdict == Verdict::Depends).then_some(self.plan.filters.len());
            triggers.extend((verdict != Verdict::Never).then_some(Trigger { action, filter }));
        }
        self.plan.filters.push(filter);
    }

    fn field(&mut self, path: &SpannedText) -> RulesResult<Slot> {
        self.spend(1, path)?;
        let name = path.get_ref().trim();
        self.finder.find(name).ok_or_else(|| self.unknown_field(path, name))
    }

    fn key(&mut self, text: &SpannedText) -> RulesResult<Template> {
        self.template(text, Template::parse_key)
    }

    fn optional_key(&mut self, text: &Option<SpannedText>) -> RulesResult<Option<Template>> {
        self.optional(text, Self::key)
    }

    fn plain_key(&mut self, text: &Option<SpannedText>) -> RulesResult<Option<Template>> {
        match (self.optional_key(text)?, text) {
            (Some(key), Some(text)) if key.has_cpu() || key.has_thread() => {
                Err(self.error(text, "the context is what `$thread` and `$cpu` come from"))
            }
            (key, _) => Ok(key),
        }
    }

    fn template(
        &mut self,
        text: &SpannedText,
        parse: fn(&str, &mut FieldFinder<'_>) -> Result<Template, TemplateError>,
    ) -> RulesResult<Template> {
        self.spend(text.get_ref().matches(['{', '|']).count().max(1), text)?;
        parse(text.get_ref(), &mut self.finder).map_err(|flaw| match flaw {
            TemplateError::Syntax(message) => self.error(text, message),
            TemplateError::UnknownField(path) => self.unknown_field(text, &path),
        })
    }

    fn unknown_field(&self, text: &SpannedText, path: &str) -> RulesError {
        RulesError::in_filter(self.text, text.span(), path, &self.finder.why_not(path))
    }

    fn error(&self, text: &SpannedText, message: impl std::fmt::Display) -> RulesError {
        RulesError::at(self.text, text.span(), message)
    }

    fn finish(mut self) -> RulePlan {
        self.plan
            .triggers
            .iter_mut()
            .for_each(|triggers| triggers.sort_by_key(|trigger| trigger.action));
        let switching = (0..self.classes.len()).filter(|&class| self.switches(class));
        let switching: Vec<_> = switching.map(|class| self.classes[class].0).collect();
        systems::add(&mut self.plan, self.set, &switching, self.symbols);
        let named =
            self.plan.names.iter().flat_map(|rule| rule.of.lone_field().unwrap_or_default());
        let named_fields = named.flat_map(|&slot| self.finder.field_names(slot)).collect();
        let fields = self.set.traces.iter().map(|trace| trace.schema.metadata().fields.len());
        let mut read_fields: Vec<_> = fields.map(|count| vec![false; count]).collect();
        let mut reads_more = !self.finder.mark_read_fields(&mut read_fields);
        for filter in &self.plan.filters {
            reads_more |= !filter.mark_read_fields(&mut read_fields);
        }
        let slots = Arc::new(self.finder.finish());
        RulePlan { slots, named_fields, read_fields, reads_more, ..self.plan }
    }
}
