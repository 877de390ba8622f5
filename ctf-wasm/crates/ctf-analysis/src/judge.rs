//! Holding statistics to assertions.

use super::assertion::{Assertion, Figure, Statistic, Subject};
use super::figures::{Judgement, Outcome, duration_text};
use super::plan::Plan;
use super::statistics::Reporter;
use super::symbols::Symbols;
use super::tally::{Placed, SpanTally};
use ctf_capture::counted;
use ctf_metadata::Printable;
use ctf_read::Nanos;
use ctf_read::internal::nearest;
use std::cmp::Ordering;
use std::collections::BTreeSet;

/// Names that a message lists when none is near.
const LISTED_NAMES: usize = 8;

/// Says that there is no `thing` of this name, and what there is.
pub(super) fn unknown<'a>(
    thing: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    let known = BTreeSet::from_iter(known);
    let listed: Vec<_> = known.iter().copied().take(LISTED_NAMES).collect();
    let advice = match nearest(name, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if known.is_empty() => "these traces have none".into(),
        None if known.len() > listed.len() => format!("there are {} and more", listed.join(", ")),
        None => format!("these traces have {}", listed.join(", ")),
    };
    format!("there is no {thing} `{}`; {advice}", Printable(name))
}

pub(super) fn span_names(plan: &Plan, symbols: &Symbols) -> Vec<String> {
    plan.spans.iter().filter(|rule| !rule.is_period).map(|rule| symbols.text(rule.name)).collect()
}

/// The name and the label in `NAME[LABEL]`, if `NAME` is one of `spans`.
pub(super) fn find_span<'a>(text: &'a str, spans: &[String]) -> Option<(&'a str, Option<&'a str>)> {
    let labelled = text.strip_suffix(']').and_then(|text| text.split_once('['));
    let readings =
        [Some((text, None)), labelled.map(|(name, label)| (name.trim(), Some(label.trim())))];
    readings.into_iter().flatten().find(|(name, _)| spans.iter().any(|known| known == name))
}

/// Refuses what can be told to be wrong before any event is read.
pub(super) fn check(assertion: &Assertion, plan: &Plan, symbols: &Symbols) -> Result<(), String> {
    let events = || plan.series.iter().map(|series| &*series.name);
    let is_event = |name: &str| events().any(|known| known == name);
    let (statistic, name) = match &assertion.figure {
        Figure::Rate(name) if !is_event(name) => return Err(unknown("event", name, events())),
        Figure::Of(statistic, Subject::Span(name)) => (*statistic, name),
        _ => return Ok(()),
    };
    let (spans, is_count) = (span_names(plan, symbols), statistic == Statistic::Count);
    if find_span(name, &spans).is_some() || is_count && is_event(name) {
        return Ok(());
    }
    let (spans, bare) = (spans.iter().map(String::as_str), name.split('[').next().unwrap_or(name));
    Err(match is_event(name) {
        true => format!(
            "`{name}` is an event, not a span; `period({name})` is the time from one to the next"
        ),
        false if is_count => unknown("span or event", bare, spans.chain(events())),
        false => unknown("span", bare, spans),
    })
}

pub(super) fn judge(
    assertion: &Assertion,
    reporter: &Reporter<'_>,
    allows_uncertain: bool,
) -> Judgement {
    let judge = Judge { assertion, reporter, allows_uncertain };
    judge.figure().unwrap_or_else(|reason| judge.say(Outcome::Failed, None, reason, &[]))
}

/// The ways to say `text`: for `sensor (17)`, also `sensor` and `17`.
pub(super) fn spellings(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.strip_suffix(')').and_then(|text| text.rsplit_once(" ("));
    let parts = parts.into_iter().flat_map(|(name, id)| [name, id]);
    [text].into_iter().chain(parts).chain(text.strip_prefix("thread "))
}

/// The things that are called `name`, of which there must be one.
fn called<T>(thing: &str, name: &str, all: Vec<(String, T)>) -> Result<Vec<T>, String> {
    let is_it = |text: &str| spellings(text).any(|spelling| spelling == name);
    if !all.iter().any(|(text, _)| is_it(text)) {
        let short = all.iter().map(|(text, _)| spellings(text).take(2).last().unwrap_or(text));
        return Err(unknown(thing, name, short));
    }
    Ok(all.into_iter().filter(|(text, _)| is_it(text)).map(|(_, its)| its).collect())
}

struct Judge<'a> {
    assertion: &'a Assertion,
    reporter: &'a Reporter<'a>,
    allows_uncertain: bool,
}

impl Judge<'_> {
    /// Fails with the reason if there is nothing to measure.
    fn figure(&self) -> Result<Judgement, String> {
        let Reporter { plan, names, tally, .. } = self.reporter;
        let events = self.reporter.events();
        if events == 0 {
            return Err("there are no events".into());
        }
        let series = |name| {
            let all = plan.series.iter().zip(&tally.series);
            all.filter(move |(series, _)| series.name == name)
                .map(|(series, its)| (series.system, its.count))
        };
        let (value, reason) = match &self.assertion.figure {
            Figure::Of(Statistic::Count, Subject::Span(name))
                if find_span(name, &span_names(plan, &names.symbols)).is_none() =>
            {
                let count = series(&**name).map(|(_, count)| count).sum();
                (count as f64, counted(count, "event"))
            }
            Figure::Of(statistic, subject) => return self.spans(*statistic, &self.tally(subject)?),
            Figure::Events => (events as f64, counted(events, "event")),
            Figure::Rate(name) => {
                let rate = |(system, count)| {
                    self.reporter.rate(count as f64 * Nanos::PER_SECOND as f64, system)
                };
                let rate = series(&**name).filter_map(rate).reduce(|sum, more| sum + more);
                let rate = rate.ok_or("no time passes")?;
                (rate, format!("{rate:.3} in a second"))
            }
            Figure::Share(name) => {
                let threads = tally.threads.iter().map(|(&id, its)| (names.symbols.text(id), its));
                let threads = called("thread", name, threads.collect())?;
                let shares = threads
                    .iter()
                    .filter_map(|its| self.reporter.rate(its.time as f64, its.system));
                let percent =
                    shares.reduce(|sum, more| sum + more).ok_or("no time passes")? * 100.0;
                (percent, format!("{percent:.2}%"))
            }
            Figure::Losses(which) => {
                let losses = tally.losses;
                let counts = [losses.lost_events, losses.lost_packets, losses.skipped_bytes];
                let counts = counts.into_iter().zip(which).filter(|(_, is_added)| **is_added);
                let sum = counts.fold(0.0, |sum, (count, _)| sum + count as f64);
                let is_unmeasured = tally.gaps > 0 && losses.skipped_bytes == 0 && which[2];
                if is_unmeasured && self.assertion.holds_for(sum) {
                    let reason = format!("{losses}, but the capture has gaps of unknown size");
                    return Ok(self.say(Outcome::Uncertain, Some(sum), reason, &[]));
                }
                (sum, losses.to_string())
            }
        };
        let outcome =
            if self.assertion.holds_for(value) { Outcome::Passed } else { Outcome::Failed };
        Ok(self.say(outcome, Some(value), reason, &[]))
    }

    fn tally(&self, subject: &Subject) -> Result<SpanTally, String> {
        let Reporter { plan, names, tally, .. } = self.reporter;
        let labels = |name: &str, is_period| {
            self.reporter.spans(is_period).remove(&Printable(name).to_string()).unwrap_or_default()
        };
        let parts = match subject {
            Subject::Period(events) => labels(events.trim(), true).into_values().collect(),
            Subject::Latency(name) if name.is_empty() => {
                tally.latencies.values().cloned().collect()
            }
            Subject::Latency(name) => {
                let threads =
                    BTreeSet::from_iter(tally.threads.keys().chain(tally.latencies.keys()));
                let named = |id| {
                    (names.symbols.text(id), tally.latencies.get(&id).cloned().unwrap_or_default())
                };
                called("thread", name, threads.into_iter().copied().map(named).collect())?
            }
            Subject::Span(text) => match find_span(text, &span_names(plan, &names.symbols)) {
                Some((name, Some(label))) => {
                    // The labels of a pair start with its name.
                    let short =
                        |text: &str| text.strip_prefix(name)?.strip_prefix(' ').map(str::to_owned);
                    let all = labels(name, false).into_iter();
                    let all = all.map(|(text, its)| (short(&text).unwrap_or(text), its));
                    called("label", &short(label).unwrap_or(label.into()), all.collect())?
                }
                _ => labels(text, false).into_values().collect(),
            },
        };
        let mut whole = SpanTally::default();
        parts.iter().for_each(|part| whole.merge(part));
        Ok(whole)
    }

    fn spans(&self, statistic: Statistic, tally: &SpanTally) -> Result<Judgement, String> {
        let (assertion, count) =
            (self.assertion, tally.durations.as_ref().map_or(0, |all| all.sums.count));
        let asserts_absence = statistic == Statistic::Count && assertion.is_exceeded_by(1.0);
        let value = match (&tally.durations, statistic) {
            (None, _) if asserts_absence => 0.0,
            (None, _) => return Ok(self.without_samples(tally)),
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
            _ => format!("{} in {samples}", duration_text(value)),
        };
        let say =
            |outcome, reason, worst: &[Placed]| Ok(self.say(outcome, Some(value), reason, worst));
        let beyond = |all: &[Placed]| -> Vec<Placed> {
            all.iter()
                .copied()
                .filter(|its| assertion.is_exceeded_by(its.instance.length as f64))
                .collect()
        };
        if !assertion.holds_for(value) {
            let is_high =
                value >= assertion.bound && !assertion.comparison.allows(Ordering::Greater);
            let worst = match statistic {
                Statistic::Count => Vec::new(),
                _ if !is_high => Vec::from_iter(tally.shortest),
                Statistic::Total | Statistic::Jitter => tally.longest.0.clone(),
                _ => beyond(&tally.longest.0),
            };
            return say(Outcome::Failed, found, &worst);
        }
        let overdue = beyond(&tally.unended.0);
        if let Some(worst) = overdue.first().filter(|_| statistic == Statistic::Max) {
            let lasted = duration_text(worst.instance.length as f64);
            return say(Outcome::Failed, format!("one had not ended after {lasted}"), &overdue);
        }
        let found = match tally.unended.0.len() {
            0 => found,
            _ if matches!(assertion.figure, Figure::Of(_, Subject::Period(_))) => found,
            _ => format!("{found}, and {} without a begin or an end", tally.open),
        };
        let is_rough = tally.durations.as_ref().is_some_and(|all| all.is_rough);
        let (doubt, worst) = match statistic {
            _ if tally.uncertain > 0 => (crossing(tally), &tally.longest_uncertain.0[..]),
            Statistic::Percentile(_) if is_rough => {
                ("there are too many labels for an exact percentile".into(), &[][..])
            }
            _ => return say(Outcome::Passed, found, &[]),
        };
        let reason = format!("{found}, but {doubt}");
        if self.allows_uncertain {
            say(Outcome::Passed, reason, &[])
        } else {
            say(Outcome::Uncertain, reason, worst)
        }
    }

    fn without_samples(&self, tally: &SpanTally) -> Judgement {
        let (cause, worst) = match (tally.uncertain, tally.open) {
            (0, 0) => (String::new(), &tally.unended),
            (0, open) => (format!(", only {open} without a begin or an end"), &tally.unended),
            _ => (format!(" that are certain: {}", crossing(tally)), &tally.longest_uncertain),
        };
        self.say(Outcome::Failed, None, format!("there are no samples{cause}"), &worst.0)
    }

    fn say(
        &self,
        outcome: Outcome,
        value: Option<f64>,
        reason: String,
        worst: &[Placed],
    ) -> Judgement {
        let (assertion, worst) = (self.assertion.to_string(), self.reporter.placed(worst));
        Judgement { assertion, outcome, value, reason, worst }
    }
}

fn crossing(tally: &SpanTally) -> String {
    match tally.uncertain {
        1 => "1 crosses a gap, and is uncertain".into(),
        count => format!("{count} cross a gap, and are uncertain"),
    }
}
