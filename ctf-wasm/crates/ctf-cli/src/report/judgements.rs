//! What came of the assertions, in words and as the cases of a report.

use super::junit::{Case, CaseStatus};
use ctf_analysis::{Judgement, Outcome, PlacedInstance};
use ctf_core::RoundedDuration;
use ctf_read::Nanos;
use std::io::{self, Write};

/// Of the worst instance of an assertion that fails.
const LISTED_CHAINS: usize = 3;

/// The matches of one `*` that pass get a line together.
pub fn write_judgements(all: &[Judgement], out: &mut impl Write) -> io::Result<()> {
    for matches in all.chunk_by(|a, b| a.pattern.is_some() && a.pattern == b.pattern) {
        let (unmet, met) =
            matches.split_at(matches.partition_point(|its| its.outcome != Outcome::Passed));
        unmet.iter().try_for_each(|judgement| write_judgement(judgement, out))?;
        match met {
            [Judgement { pattern: Some(pattern), .. }, _, ..] => {
                let which = if unmet.is_empty() { "all" } else { "the other" };
                writeln!(out, "passed    {which} {} matches of {pattern}", met.len())?;
            }
            _ => met.iter().try_for_each(|judgement| write_judgement(judgement, out))?,
        }
    }
    Ok(())
}

/// A message for each that does not pass.
pub fn unmet(all: &[Judgement]) -> impl Iterator<Item = String> {
    let unmet = all.iter().filter(|its| its.outcome != Outcome::Passed);
    unmet.map(|its| format!("{}: {}", its.assertion, its.reason))
}

pub fn cases_of(all: &[Judgement]) -> impl Iterator<Item = Case> {
    all.iter().map(|judgement| {
        let mut details = Vec::new();
        // Memory takes all that is written.
        write_judgement(judgement, &mut details).ok();
        Case {
            name: judgement.assertion.clone(),
            status: match judgement.outcome {
                Outcome::Passed => CaseStatus::Passed,
                Outcome::Failed => CaseStatus::Failed("failed"),
                Outcome::Uncertain => CaseStatus::Failed("uncertain"),
            },
            message: judgement.reason.clone(),
            details: String::from_utf8_lossy(&details).into(),
        }
    })
}

/// Its label and its lane, as far as they say more than `name`.
pub fn place(PlacedInstance { label, lane, .. }: &PlacedInstance, name: &str) -> String {
    match (label == name, lane == name || lane == label) {
        (true, true) => String::new(),
        (true, false) => lane.clone(),
        (false, true) => label.clone(),
        (false, false) => format!("{label}, {lane}"),
    }
}

fn write_judgement(judgement: &Judgement, out: &mut impl Write) -> io::Result<()> {
    let outcome = match judgement.outcome {
        Outcome::Passed => "passed",
        Outcome::Failed => "FAILED",
        Outcome::Uncertain => "UNCERTAIN",
    };
    writeln!(out, "{outcome:9} {}: {}", judgement.assertion, judgement.reason)?;
    judgement.worst.iter().enumerate().try_for_each(|(rank, instance)| {
        let (length, begin) =
            (RoundedDuration(instance.duration_ns as f64).to_string(), Nanos(instance.begin_ns));
        writeln!(out, "{length:>18} at {begin}  {}", place(instance, ""))?;
        let Some(why) = judgement.why.as_ref().filter(|_| rank == 0) else { return Ok(()) };
        let chains = why
            .chains
            .iter()
            .take(LISTED_CHAINS)
            .filter(|chain| chain.duration_ns >= why.duration_ns / 20);
        for chain in chains {
            writeln!(
                out,
                "{:22}for {}, {}",
                "",
                RoundedDuration(chain.duration_ns as f64),
                chain.text
            )?;
        }
        why.doubts.iter().try_for_each(|doubt| writeln!(out, "{:22}{doubt}", ""))
    })
}
