//! Holding statistics to assertions.

use super::assertion::Assertion;
use super::directory::{Directories, Directory};
use super::durations::{LocatedSpan, SpanTally};
use super::figure::{Figure, Statistic, Subject};
use super::figures::{AssertedFigure, Judgement, Outcome};
use super::histogram::rank;
use super::report::{FigureBuilder, over_the_limits};
use super::spelling::short_label;
use super::tally::ThreadTally;
use crate::NoSubject;
use ctf_capture::counted;
use ctf_core::{RoundedDuration, limits};
use ctf_metadata::Printable;
use ctf_model::names::ThreadId;
use std::cell::Cell;
use std::cmp::Ordering;

/// The check of one assertion against the figures.
pub(super) struct AssertionCheck<'a, 'b> {
    pub assertion: &'b Assertion,
    pub builder: &'a FigureBuilder<'a>,
    pub directories: &'b Directories<'a>,
    pub allows_uncertain: bool,
    /// The events that its filter has matched, if it counts those.
    pub matches: Option<u64>,
    /// The first of the instances that its judgement blames.
    pub blamed: Cell<Option<LocatedSpan>>,
}

impl AssertionCheck<'_, '_> {
    pub fn judgement(&self) -> Judgement {
        self.figure()
            .unwrap_or_else(|reason| self.conclude(Outcome::Failed, None, reason.to_string(), &[]))
    }

    /// The figure of an assertion that [any value meets](Assertion::measuring).
    pub fn measurement(&self) -> Option<AssertedFigure> {
        let Judgement { assertion: figure, outcome, value, reason, .. } = self.figure().ok()?;
        let tally = self.assertion.subject().and_then(|subject| self.tally(subject).ok());
        let (tally, value) = (tally.unwrap_or_default(), value?);
        let may_be_longer = [tally.unended.length(), tally.unmeasured.length()]
            .into_iter()
            .flatten()
            .any(|length| length as f64 > value);
        let doubt = match self.assertion.figure {
            _ if outcome != Outcome::Passed => Some(reason),
            Figure::Of(Statistic::Max, _) => {
                may_be_longer.then(|| "one that is not seen whole may be longer".into())
            }
            _ => (tally.unknown > 0).then(|| self.unknown_text(&tally)),
        };
        Some(AssertedFigure { figure, value, doubt })
    }

    /// Fails with the reason if there is nothing to measure.
    fn figure(&self) -> Result<Judgement, NoSubject> {
        let (tally, subjects) = (self.builder.tally, self.directories.subjects());
        let events = self.builder.events();
        if events == 0 {
            return Err(NoSubject::Lacking("there are no events"));
        }
        let series = |name| subjects.series(name).iter().map(|&at| self.builder.series[at]);
        let (value, reason) = match &self.assertion.figure {
            Figure::Of(Statistic::Count, Subject::Span(name))
                if subjects.find_span(name).is_none() =>
            {
                let count =
                    self.matches.unwrap_or_else(|| series(&**name).map(|(count, _)| count).sum());
                (count as f64, counted(count, "event"))
            }
            Figure::Of(statistic, subject) => {
                return Ok(self.spans(*statistic, &self.tally(subject)?));
            }
            Figure::Events => (events as f64, counted(events, "event")),
            Figure::Rate(name) => {
                let rate =
                    series(&**name).filter_map(|(_, rate)| rate).reduce(|sum, more| sum + more);
                let rate = rate.ok_or(NoSubject::Lacking("no time passes"))?;
                (rate, format!("{rate:.3} in a second"))
            }
            Figure::Share(name) => return self.share(name),
            Figure::Open(subject) => return Ok(self.open(&self.tally(subject)?)),
            Figure::Misses(name) => return self.misses(name),
            Figure::Contention(name) => return self.contention(name),
            Figure::FailedSends(name) => return self.failed_sends(name),
            Figure::Extreme(is_max, level) => return self.extreme(*is_max, level),
            Figure::Losses(which) => {
                let losses = tally.losses;
                // Each place that does not pair lacks one event at least.
                let lost_events = losses.lost_events.saturating_add(tally.unpaired);
                let counts = [lost_events, losses.lost_packets, losses.skipped_bytes];
                let counts = counts.into_iter().zip(which).filter(|(_, is_added)| **is_added);
                let sum = counts.fold(0.0, |sum, (count, _)| sum + count as f64);
                let is_unmeasured = tally.gaps > 0 && losses.skipped_bytes == 0 && which[2];
                if is_unmeasured && self.assertion.holds_for(sum) {
                    let reason = format!("{losses}, but the capture has gaps of unknown size");
                    return Ok(self.conclude(Outcome::Uncertain, Some(sum), reason, &[]));
                }
                (sum, self.builder.losses_text())
            }
        };
        let outcome =
            if self.assertion.holds_for(value) { Outcome::Passed } else { Outcome::Failed };
        Ok(self.conclude(outcome, Some(value), reason, &[]))
    }

    pub fn threads(&self, name: &str) -> Result<Vec<(ThreadId, &ThreadTally)>, NoSubject> {
        Ok(self.directories.threads().called(name)?.into_iter().copied().collect())
    }

    fn share(&self, name: &str) -> Result<Judgement, NoSubject> {
        let threads = self.threads(name)?;
        let (least, most) = self
            .builder
            .share_range(&threads)
            .ok_or(NoSubject::Lacking("no time passes in which it is known who runs"))?;
        let percent =
            threads.iter().fold(0.0, |sum, (_, thread)| sum + self.builder.share(thread)) * 100.0;
        let (found, [least, most]) =
            (format!("{percent:.2}%"), [least, most].map(|share| share * 100.0));
        Ok(match [percent, least, most].map(|value| self.assertion.holds_for(value)) {
            [false, ..] => self.conclude(Outcome::Failed, Some(percent), found, &[]),
            [_, true, true] => self.pass(percent, found),
            _ => self.doubt_for_gaps(
                percent,
                format!("{found}, but with the time that is not known it is from {least:.2}% to {most:.2}%"),
                &[],
            ),
        })
    }

    pub fn tally(&self, subject: &Subject) -> Result<SpanTally, NoSubject> {
        let tally = self.builder.tally;
        let labels = |name: &str, is_period| {
            self.directories.labels(&Printable(name).to_string(), is_period)
        };
        let whole = |name, is_period| labels(name, is_period).into_iter().flat_map(Directory::all);
        let parts: Vec<&SpanTally> = match subject {
            Subject::Period(events) => whole(events.trim(), true).collect(),
            Subject::Latency(name) | Subject::Execution(name) | Subject::Response(name) => {
                let threads = if name.is_empty() {
                    tally.active_threads().collect()
                } else {
                    self.threads(name)?
                };
                let own = |(id, thread)| match subject {
                    Subject::Latency(_) => self.builder.latency(id, thread),
                    Subject::Execution(_) => Some(&self.builder.activations(id, thread)?[0]),
                    _ => Some(&self.builder.activations(id, thread)?[1]),
                };
                threads.into_iter().filter_map(own).collect()
            }
            Subject::Wait(name) => {
                self.locks(name, false)?.into_iter().map(|lock| &lock.waits).collect()
            }
            Subject::Hold(name) => {
                self.locks(name, true)?.into_iter().map(|lock| &lock.holds).collect()
            }
            Subject::Span(text) => match self.directories.subjects().find_span(text) {
                Some((name, Some(label))) => match labels(name, false) {
                    Some(all) => all.called(short_label(name, label))?,
                    None => return Err(NoSubject::unknown("label", label, [])),
                },
                _ => whole(text, false).collect(),
            },
        };
        let mut whole = SpanTally::default();
        parts.iter().for_each(|part| whole.merge(part));
        Ok(whole)
    }

    fn spans(&self, statistic: Statistic, tally: &SpanTally) -> Judgement {
        let (assertion, count) =
            (self.assertion, tally.durations.as_ref().map_or(0, |all| all.sums.count));
        let asserts_absence = statistic == Statistic::Count && assertion.is_exceeded_by(1.0);
        let value = match (&tally.durations, statistic) {
            (None, _) if asserts_absence => 0.0,
            // A lock that is taken and never waited for meets any bound on its waits.
            (None, _)
                if matches!(assertion.subject(), Some(Subject::Wait(_)))
                    && tally.count() == 0
                    && assertion.is_upper_bound() =>
            {
                0.0
            }
            (None, _) => return self.without_samples(statistic, tally),
            (Some(all), Statistic::Max) => all.sums.longest.length as f64,
            (Some(all), Statistic::Min) => all.sums.shortest.length as f64,
            (Some(all), Statistic::Mean) => all.sums.mean(),
            (Some(all), Statistic::Percentile(share)) => all.percentile(share).length as f64,
            (Some(all), Statistic::Total) => all.sums.total as f64,
            (Some(all), Statistic::Jitter) => all.sums.jitter(),
            (Some(_), Statistic::Count) => count as f64,
        };
        let samples = counted(count, "sample");
        let found = match statistic {
            Statistic::Count => samples,
            _ => format!("{} in {samples}", RoundedDuration(value)),
        };
        if !assertion.holds_for(value) {
            let is_high =
                value >= assertion.bound && !assertion.comparison.allows(Ordering::Greater);
            let worst = match statistic {
                Statistic::Count => Vec::new(),
                _ if !is_high => Vec::from_iter(tally.shortest),
                Statistic::Total | Statistic::Jitter => tally.longest.0.clone(),
                _ => self.beyond(&tally.longest.0),
            };
            return self.conclude(Outcome::Failed, Some(value), found, &worst);
        }
        if let Some(failure) = self.overdue(statistic, Some(value), tally) {
            return failure;
        }
        let is_period = matches!(assertion.figure, Figure::Of(_, Subject::Period(_)));
        let found = match tally.open == 0 || is_period || tally.unended.0.is_empty() {
            true => found,
            false => format!("{found}, and {} without a begin or an end", tally.open),
        };
        if let Some((doubt, worst)) = self.lasting_doubt(statistic, value, tally) {
            let reason = format!("{found}, but {doubt}");
            return self.conclude(Outcome::Uncertain, Some(value), reason, &worst);
        }
        let is_rough = tally.durations.as_ref().is_some_and(|all| all.is_rough);
        let (doubt, worst) = match statistic {
            _ if tally.uncertain > 0 => (crossing(tally.uncertain), &tally.longest_uncertain.0[..]),
            Statistic::Percentile(_) if is_rough => {
                ("there are too many labels for an exact percentile".into(), &[][..])
            }
            _ => return self.pass(value, found),
        };
        self.doubt_for_gaps(value, format!("{found}, but {doubt}"), worst)
    }

    /// Those of `all` that are too long.
    fn beyond(&self, all: &[LocatedSpan]) -> Vec<LocatedSpan> {
        all.iter()
            .copied()
            .filter(|span| self.assertion.is_exceeded_by(span.instance.length as f64))
            .collect()
    }

    /// The failure of a maximum, if an instance that has no duration has lasted too long.
    fn overdue(
        &self,
        statistic: Statistic,
        value: Option<f64>,
        tally: &SpanTally,
    ) -> Option<Judgement> {
        let overdue = self.beyond(&tally.unended.0);
        let longest = overdue.first().filter(|_| statistic == Statistic::Max)?;
        let lasted = RoundedDuration(longest.instance.length as f64);
        let scope = if self.builder.tally.is_whole { "" } else { " in the range" };
        let reason = format!("one had not ended after {lasted}{scope}");
        Some(self.conclude(Outcome::Failed, value, reason, &overdue))
    }

    /// A doubt about an assertion that holds, other than a gap, so that `allows_uncertain` does not
    /// excuse it.
    fn lasting_doubt(
        &self,
        statistic: Statistic,
        value: f64,
        tally: &SpanTally,
    ) -> Option<(String, Vec<LocatedSpan>)> {
        if tally.evicted > 0 {
            let (count, limit) = (tally.evicted, limits::OPEN_SPANS);
            return Some((
                format!("{count} were given up at the limit of {limit} spans under way"),
                Vec::new(),
            ));
        }
        let (assertion, unmeasured) = (self.assertion, &tally.unmeasured.0);
        let longest = unmeasured.first()?.instance.length as f64;
        let is_harmless = match (statistic, &tally.durations) {
            // Where most are unknown, so is the maximum, however loose the bound.
            (Statistic::Max, Some(all)) => {
                let are_rare = tally.unknown <= all.sums.count / 10;
                longest <= value || are_rare && assertion.holds_for(longest)
            }
            _ if tally.unknown == 0 => true,
            (Statistic::Percentile(share), Some(all)) if assertion.is_upper_bound() => {
                let rank = rank(all.sums.count + tally.unknown, share);
                rank <= all.sums.count && assertion.holds_for(all.at_rank(rank).length as f64)
            }
            _ => false,
        };
        let doubt = match tally.unknown {
            0 => "the trace does not show how long one lasted".into(),
            _ => self.unknown_text(tally),
        };
        let worst = unmeasured.iter().copied().filter(|span| span.instance.length as f64 > value);
        (!is_harmless).then(|| {
            (format!("{doubt}; the longest may be {}", RoundedDuration(longest)), worst.collect())
        })
    }

    fn without_samples(&self, statistic: Statistic, tally: &SpanTally) -> Judgement {
        if let Some(failure) = self.overdue(statistic, None, tally) {
            return failure;
        }
        let (cause, worst) = match (tally.unknown, tally.uncertain, tally.open) {
            (0, 0, 0) => (String::new(), &tally.unended.0[..]),
            (0, 0, open) => {
                (format!(", only {open} without a begin or an end"), &tally.unended.0[..])
            }
            (0, ..) => (
                format!(" that are certain: {}", crossing(tally.uncertain)),
                &tally.longest_uncertain.0[..],
            ),
            _ => (format!(": {}", self.unknown_text(tally)), &[][..]),
        };
        self.conclude(Outcome::Failed, None, format!("there are no samples{cause}"), worst)
    }

    fn unknown_text(&self, tally: &SpanTally) -> String {
        let (thing, lacking) = match self.assertion.subject() {
            Some(Subject::Execution(_)) => ("activation", "whether it is one or several"),
            Some(Subject::Response(_)) => ("activation", "when it began"),
            _ => ("turn", "when the thread became ready"),
        };
        format!("for {} the trace does not show {lacking}", counted(tally.unknown, thing))
    }

    /// A pass, unless the limits on names may have put instances under the wrong name.
    pub fn pass(&self, value: f64, reason: String) -> Judgement {
        let is_of_all = matches!(&self.assertion.figure, Figure::Of(_, Subject::Span(text) | Subject::Period(text)) if !text.ends_with(']'));
        // Spans that share a lane can be taken for one another.
        if is_of_all && !self.builder.names.has_merged_lanes || !self.builder.names.is_abridged() {
            return self.conclude(Outcome::Passed, Some(value), reason, &[]);
        }
        let reason = format!("{reason}, but {}", over_the_limits());
        self.conclude(Outcome::Uncertain, Some(value), reason, &[])
    }

    pub fn doubt_for_gaps(&self, value: f64, reason: String, worst: &[LocatedSpan]) -> Judgement {
        match self.allows_uncertain {
            true => self.pass(value, reason),
            false => self.conclude(Outcome::Uncertain, Some(value), reason, worst),
        }
    }

    pub fn conclude(
        &self,
        outcome: Outcome,
        value: Option<f64>,
        reason: String,
        worst: &[LocatedSpan],
    ) -> Judgement {
        self.blamed.set(worst.first().copied());
        let worst = self.builder.placed(worst);
        Judgement { worst, ..Judgement::of(self.assertion, outcome, value, reason) }
    }
}

pub(super) fn crossing(count: u64) -> String {
    match count {
        1 => "1 crosses a gap, and is uncertain".into(),
        count => format!("{count} cross a gap, and are uncertain"),
    }
}
