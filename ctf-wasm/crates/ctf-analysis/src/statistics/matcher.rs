//! Finding the figures that the `*` in assertions stands for.

use super::assertion::Assertion;
use super::figures::{Judgement, Outcome};
use super::saved::RunFigures;
use ctf_core::limits;
use ctf_read::filter::Glob;
use std::collections::BTreeSet;

/// It counts its work over all the assertions of a run, since each can stand for every figure.
#[derive(Default)]
pub(crate) struct Matcher {
    tried: usize,
    matched: usize,
}

impl Matcher {
    /// An assertion for each name in any of `runs` that `pattern` stands for. Past a limit, it fails.
    pub fn matches(
        &mut self,
        pattern: &Assertion,
        runs: &[&RunFigures],
    ) -> Result<Vec<Assertion>, Box<Judgement>> {
        self.check(pattern)?;
        let glob = Glob::with_stars(&pattern.figure.name().unwrap_or_default());
        let names = runs.iter().flat_map(|run| run.names_for(&pattern.figure));
        let names: BTreeSet<_> = names.filter(|name| glob.matches(name)).collect();
        self.tried += runs.iter().map(|run| run.name_count()).sum::<usize>();
        self.matched += names.len();
        self.check(pattern)?;
        Ok(names.iter().map(|name| pattern.for_match(pattern.figure.with_name(name))).collect())
    }

    fn check(&self, pattern: &Assertion) -> Result<(), Box<Judgement>> {
        let excess = if self.matched > limits::MATCHED_FIGURES {
            format!("stand for over {} figures", limits::MATCHED_FIGURES)
        } else if self.tried > limits::TRIED_NAMES {
            format!("are tried on over {} names", limits::TRIED_NAMES)
        } else {
            return Ok(());
        };
        let reason = format!("it is not checked, since the assertions with a `*` {excess}");
        Err(Judgement::of(pattern, Outcome::Failed, None, reason).into())
    }
}
