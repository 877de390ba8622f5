//! Settling most instances by their classes and times alone, many times as fast as the model does.
//!
//! A begin that is directly followed by its end, in one packet, leaves the model as it was.

use ctf_core::{Cycles, Record};
use ctf_model::rules::{Action, RulePlan, SpanRule, Template, Trigger};

/// What the events of a class do. The numbers are indexes of span rules.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ClassEffect {
    None,
    /// Each does only this, for a rule whose instances keep to their stream.
    Begin(u32),
    End(u32),
    Reset(u32),
    Other,
}

#[derive(Clone, Copy)]
struct WatchedRule {
    is_nested: bool,
    /// Whether all its instances in one packet are in one lane.
    has_one_lane: bool,
}

pub(super) struct OverrunPrefilter {
    /// By class.
    effects: Vec<ClassEffect>,
    rules: Vec<WatchedRule>,
    /// The indexes of the current records that have an effect.
    involved: Vec<u32>,
}

impl OverrunPrefilter {
    /// A rule that `needs_label` always takes the model.
    pub fn new(plan: &RulePlan, needs_label: impl Fn(u32) -> bool) -> Self {
        let effect = |triggers: &Vec<Trigger>| {
            let (rule, effect): (_, fn(u32) -> ClassEffect) = match triggers[..] {
                [] => return ClassEffect::None,
                [Trigger { action: Action::Begin(rule), filter: None }] => {
                    (rule, ClassEffect::Begin)
                }
                [Trigger { action: Action::End(rule), filter: None }] => (rule, ClassEffect::End),
                [Trigger { action: Action::Reset(rule), filter: None }] => {
                    (rule, ClassEffect::Reset)
                }
                _ => return ClassEffect::Other,
            };
            let is_plain = keeps_to_stream(&plan.spans[rule], plan) && !needs_label(rule as u32);
            if is_plain { effect(rule as u32) } else { ClassEffect::Other }
        };
        let rule = |rule: &SpanRule| WatchedRule {
            is_nested: rule.is_nested,
            has_one_lane: !rule.lane.as_ref().is_some_and(Template::has_thread),
        };
        Self {
            effects: plan.triggers.iter().map(effect).collect(),
            rules: plan.spans.iter().map(rule).collect(),
            involved: Vec::new(),
        }
    }

    /// Replaces `left` with the indexes of the records that the model must take. Unless `settle`
    /// says that it has dealt with an instance of a rule, its two events are among them.
    pub fn run(
        &mut self,
        records: &[Record],
        mut settle: impl FnMut(u32, [Cycles; 2]) -> bool,
        left: &mut Vec<u32>,
    ) {
        let Self { effects, rules, involved } = self;
        // Classes come in no order, so a branch here would be mispredicted.
        involved.resize(involved.len().max(records.len()), 0);
        let mut count = 0;
        for (index, record) in (0..).zip(records) {
            involved[count] = index;
            count += usize::from(effects[record.class as usize] != ClassEffect::None);
        }
        left.clear();
        let view = |index: u32| {
            let record = &records[index as usize];
            (effects[record.class as usize], record.tag, record.cycles)
        };
        // A rule and a packet in which nothing of it is open.
        let (mut idle, mut rest) = (None, &involved[..count]);
        while let [index, later @ ..] = rest {
            rest = later;
            let (effect, packet, begin) = view(*index);
            match (effect, later.first().map(|&next| view(next))) {
                (ClassEffect::Begin(rule), Some((ClassEffect::End(other), its_packet, end)))
                    if (rule, packet) == (other, its_packet)
                        && (rules[rule as usize].is_nested || idle == Some((rule, packet)))
                        && settle(rule, [begin, end]) =>
                {
                    rest = &later[1..];
                    continue;
                }
                (ClassEffect::Reset(rule), _) if idle == Some((rule, packet)) => continue,
                _ => left.push(*index),
            }
            let emptied = match effect {
                ClassEffect::End(rule) if !rules[rule as usize].is_nested => Some(rule),
                ClassEffect::Reset(rule) => Some(rule),
                _ => None,
            };
            idle = emptied.filter(|&rule| rules[rule as usize].has_one_lane).zip(Some(packet));
        }
    }
}

/// Whether it has no keys, and a lane that no field of an event chooses and no other stream shares.
fn keeps_to_stream(rule: &SpanRule, plan: &RulePlan) -> bool {
    let is_of_packet = |key: &Template| {
        key.lone_field()
            .is_some_and(|slots| slots.iter().all(|&slot| plan.slots.is_of_packet(slot)))
    };
    let (context, lane) = (&plan.context, rule.lane.as_ref());
    let goes_by_thread = lane.is_some_and(Template::has_thread);
    let goes_by_cpu = goes_by_thread || lane.is_some_and(Template::has_cpu);
    let has_cpu_of_its_own = context.cpu.is_some() || plan.systems[0].has_parallel_streams;
    rule.keys.iter().all(Option::is_none)
        && !rule.is_preemptible
        && !lane.is_some_and(Template::has_field)
        && (!goes_by_cpu || context.cpu.iter().all(is_of_packet))
        && (!goes_by_thread || context.thread.is_none())
        && (plan.streams.len() == 1 || goes_by_cpu && has_cpu_of_its_own && !rule.roams)
}
