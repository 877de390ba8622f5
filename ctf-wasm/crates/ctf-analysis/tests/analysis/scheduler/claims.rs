//! Assertions that are only just true of a run, and those that are only just false.

use super::case::{Case, Instances};
use super::mishaps::Mishap;
use super::score::Score;
use super::truth::{Cause, Time};
use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
enum Due {
    Pass,
    /// It is true, and the recording has what it takes to tell. Nearly all such must pass.
    PassMostly,
    /// It is false, and must fail or be uncertain.
    Refusal,
}

#[derive(Default)]
pub struct Claims(Vec<(String, Due)>);

impl Claims {
    pub fn about(case: &Case) -> Self {
        let (mut claims, tracer) = (Self::default(), &case.tracer);
        if case.mishap != Mishap::RaggedEnds && (case.begin, case.end) == (None, None) {
            let due = if case.has_losses { Due::Refusal } else { Due::Pass };
            claims.0.push(("losses == 0".into(), due));
        }
        claims.add_instances(tracer.interrupt_span(), &case.interrupts(), case.is_clean());

        let threads = case.truth.cores..case.truth.lives.len();
        let is_told = case.is_clean() && tracer.tells(Cause::Woken);
        if (0..case.truth.cores).all(|thread| case.shows_idle(thread)) {
            claims.add_instances("latency()", &case.latencies(threads.clone()), is_told);
        }
        if tracer.has_names {
            let namesakes = case.latencies(threads.clone().take(2));
            let subject = format!("latency({})", tracer.name(threads.start));
            claims.add_instances(&subject, &namesakes, is_told);
        }
        let shares = case.shares();
        for thread in threads {
            let id = tracer.id(thread);
            claims.add_instances(&format!("latency({id})"), &case.latencies([thread]), is_told);
            claims.add_share(&format!("cpu({id})"), shares[thread], case.is_clean());
        }
        claims
    }

    fn add_instances(&mut self, subject: &str, truth: &Instances, is_told: bool) {
        let mut add = |due, figure: &str, bound: String| {
            self.0.push((format!("{figure}({subject}) {bound}"), due));
        };
        if truth.longest_seen > 0 {
            add(Due::Refusal, "max", format!("< {}ns", truth.longest_seen));
        }
        let lengths = &truth.visible;
        let Some(min) = lengths.first() else { return };
        let (count, total) = (lengths.len(), lengths.iter().sum::<Time>());
        let (mean, median) = (total / count as Time, lengths[(count - 1) / 2]);
        add(Due::Refusal, "min", format!("> {min}ns"));
        add(Due::Refusal, "count", format!("< {count}"));
        add(Due::Refusal, "count", format!("> {}", truth.whole.len()));
        add(Due::Refusal, "total", format!("< {total}ns"));
        if count == truth.whole.len() {
            add(Due::Refusal, "mean", format!("< {mean}ns"));
            add(Due::Refusal, "mean", format!("> {}ns", mean + 1));
            add(Due::Refusal, "median", format!("< {median}ns"));
            add(Due::Refusal, "median", format!("> {median}ns"));
        }
        if is_told {
            add(Due::PassMostly, "max", format!("<= {}ns", truth.longest));
            add(Due::PassMostly, "min", format!(">= {min}ns"));
            add(Due::PassMostly, "count", format!("== {count}"));
            add(Due::PassMostly, "total", format!("== {total}ns"));
            add(Due::PassMostly, "median", format!("== {median}ns"));
        }
    }

    fn add_share(&mut self, figure: &str, (least, most): (f64, f64), is_told: bool) {
        let (below, above) = (100.0 * least - 0.001, 100.0 * most + 0.001);
        if below > 0.0 {
            self.0.push((format!("{figure} < {below:.4}%"), Due::Refusal));
            self.0.push((format!("{figure} > {above:.4}%"), Due::Refusal));
            if is_told {
                self.0.push((format!("{figure} > {below:.4}%"), Due::PassMostly));
                self.0.push((format!("{figure} < {above:.4}%"), Due::PassMostly));
            }
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(text, _)| text.as_str())
    }

    pub fn check(&self, statistics: &Value, score: &mut Score) {
        for (index, (text, due)) in self.0.iter().enumerate() {
            let judgement = &statistics["assertions"][index];
            let has_passed = judgement["outcome"] == "passed";
            let detail = || format!("{text}: {}", judgement["reason"]);
            let figure = text.split(['(', ' ']).next().unwrap();
            match due {
                Due::PassMostly => score.passed.add(has_passed.into(), 1),
                Due::Pass if !has_passed => score.fault("a true assertion fails", detail()),
                Due::Refusal if has_passed => {
                    score.fault(format!("a false assertion on {figure} passes"), detail());
                }
                Due::Pass | Due::Refusal => {}
            }
        }
    }
}
