//! Holding two runs to assertions.

use super::SIDES;
use super::changes::doubt_of;
use super::result::{Change, Unit, percent_text, relative};
use crate::statistics::{
    Assertion, Basis, Figure, Judgement, Matcher, Outcome, PlacedInstance, Reading, RunFigures,
    Statistic, judge_matches,
};
use ctf_core::limits;
use ctf_read::filter::nearest;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

const LISTED_INSTANCES: usize = 3;

pub(super) struct Check<'a> {
    runs: [&'a RunFigures; 2],
    /// Of the later run's trace, by the text of the assertion that each comes from.
    known: HashMap<&'a str, Vec<&'a Judgement>>,
    matcher: Matcher,
    /// The figures that have been lacking. Advice on one takes a look at all the names.
    lacking: usize,
    /// The figures whose difference the variation within the runs can explain.
    explained: HashSet<&'a str>,
    allows_uncertain: bool,
}

impl<'a> Check<'a> {
    pub fn new(
        runs: [&'a RunFigures; 2],
        known: &'a [Judgement],
        changes: &'a [Change],
        allows_uncertain: bool,
    ) -> Self {
        let explained = changes.iter().filter(|its| its.margin.is_some() && !its.significant);
        let mut by_text = HashMap::<_, Vec<_>>::new();
        for its in known {
            by_text.entry(&**its.pattern.as_ref().unwrap_or(&its.assertion)).or_default().push(its);
        }
        Self {
            runs,
            known: by_text,
            matcher: Matcher::default(),
            lacking: 0,
            explained: explained.map(|its| &*its.figure).collect(),
            allows_uncertain,
        }
    }

    pub fn judgements(&mut self, assertion: &Assertion) -> Vec<Judgement> {
        if let Some(known) = self.known.get(&*assertion.to_string()) {
            return known.iter().copied().cloned().collect();
        }
        if !assertion.is_pattern {
            return vec![self.judgement(assertion)];
        }
        match self.matcher.matches(assertion, &self.runs[usize::from(!assertion.is_relative())..]) {
            Ok(all) => {
                judge_matches(assertion, all.iter().map(|its| self.judgement(its)).collect())
            }
            Err(failure) => vec![*failure],
        }
    }

    fn judgement(&mut self, assertion: &Assertion) -> Judgement {
        let (figure, unit) = (&assertion.figure, Unit::of(&assertion.figure));
        let mut readings = self.runs.map(|run| run.reading(figure, self.allows_uncertain));
        if !assertion.is_relative() {
            readings[0] = Some(Reading::new(0.0, None));
        }
        let [Some(before), Some(after)] = &readings else {
            let reason = self.lack(assertion, readings.each_ref().map(Option::is_none));
            return Judgement::of(assertion, Outcome::Failed, None, reason);
        };
        let scale = if figure.is_share() { 100.0 } else { 1.0 };
        let holds = |before: f64, after: f64| {
            let size = match assertion.basis {
                Basis::Percent => relative(before, after) * 100.0,
                Basis::Value | Basis::Difference => (after - before) * scale,
            };
            // Rounding must not put an exact 10% on either side of its bound.
            let is_at_bound = (size - assertion.bound).abs() <= assertion.bound.abs() * 1e-12;
            !size.is_nan() && assertion.holds_for(if is_at_bound { assertion.bound } else { size })
        };
        let (earlier, later) = (before.likely(), after.likely());
        let mut reason = match assertion.is_relative() {
            true => {
                let size = percent_text(relative(earlier, later));
                format!("{} to {}, {size}", unit.text(earlier), unit.text(later))
            }
            false => unit.text(later),
        };
        let runs = self.runs.iter().zip(SIDES).skip(usize::from(!assertion.is_relative()));
        let run_doubt = runs
            .filter_map(|(run, side)| Some(format!("in {side}, {}", run.doubt.as_ref()?)))
            .next();
        let is_sure = holds(before.range.0, after.range.1) && holds(before.range.1, after.range.0);
        let outcome = match holds(earlier, later) {
            false => Outcome::Failed,
            true if is_sure && run_doubt.is_none() => Outcome::Passed,
            true => Outcome::Uncertain,
        };
        match (outcome, run_doubt.or(doubt_of(&readings))) {
            (Outcome::Uncertain, Some(doubt)) => reason += &format!(", but {doubt}"),
            (Outcome::Failed, Some(doubt)) => reason += &format!("; {doubt}"),
            (Outcome::Failed, None)
                if assertion.is_relative() && self.explained.contains(&*figure.to_string()) =>
            {
                reason += ", which is within the variation of the runs";
            }
            _ => {}
        }
        let is_high =
            outcome == Outcome::Failed && assertion.is_upper_bound() && later == after.value;
        let worst = if is_high { self.longest(figure) } else { Vec::new() };
        Judgement { worst, ..Judgement::of(assertion, outcome, Some(later * scale), reason) }
    }

    fn lack(&mut self, assertion: &Assertion, lacks: [bool; 2]) -> String {
        if let ([true, false] | [false, true], true) = (lacks, assertion.is_relative()) {
            return format!("{} lacks this figure", SIDES[usize::from(lacks[1])]);
        }
        self.lacking += 1;
        let names =
            (self.lacking <= limits::WARNINGS).then(|| self.runs[1].names_for(&assertion.figure));
        let (name, names) = (assertion.figure.name(), names.unwrap_or_default());
        let meant = name.as_ref().filter(|name| !names.contains(name));
        let meant = meant.and_then(|name| nearest(name, names.iter().map(String::as_str)));
        let advice = meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
        match assertion.is_relative() {
            true => format!("neither run has this figure{advice}"),
            false => format!("{} lacks this figure{advice}", SIDES[1]),
        }
    }

    /// The later run's longest instances, if the figure is about those.
    fn longest(&self, figure: &Figure) -> Vec<PlacedInstance> {
        let Figure::Of(Statistic::Max | Statistic::Percentile(_), subject) = figure else {
            return Vec::new();
        };
        let spans = self.runs[1].durations.get(subject).into_iter().flatten();
        let placed = spans.flat_map(|span| &span.longest).filter_map(|its| {
            Some(PlacedInstance {
                begin_ns: its.begin_ns.as_i128()?,
                duration_ns: its.duration_ns,
                event: its.event,
                label: its.label.0.clone(),
                lane: its.lane.0.clone(),
            })
        });
        let mut all: Vec<_> = placed.collect();
        all.sort_by_key(|its| Reverse(its.duration_ns));
        all.truncate(LISTED_INSTANCES);
        all
    }
}
