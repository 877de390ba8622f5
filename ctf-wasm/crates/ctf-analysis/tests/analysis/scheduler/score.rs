//! The faults that many cases showed, and how much of their truth was found.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

/// Of each kind of fault.
const SHOWN_SEEDS: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Share {
    part: u64,
    whole: usize,
}

impl Share {
    pub fn add(&mut self, part: u64, whole: usize) {
        (self.part, self.whole) = (self.part + part, self.whole + whole);
    }

    pub fn is_below(self, least: f64) -> bool {
        (self.part as f64) < least * self.whole as f64
    }
}

impl Display for Share {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.whole {
            0 => write!(out, "-"),
            whole => write!(out, "{:.1}%", 100.0 * self.part as f64 / whole as f64),
        }
    }
}

#[derive(Default)]
pub struct Score {
    /// Of the case in hand.
    pub seed: u64,
    /// For each kind, its first instance in each seed.
    faults: BTreeMap<String, BTreeMap<u64, String>>,
    /// These three are of the true latencies.
    pub exact: Share,
    pub uncertain: Share,
    pub unknown: Share,
    /// The exact latencies, in clean traces with wakings.
    pub told: Share,
    /// The latencies after a give or an unlock that were inferred, in clean traces.
    pub released: Share,
    pub interrupts: Share,
    pub running: Share,
    /// Of the true assertions that a clean trace can settle.
    pub passed: Share,
}

impl Score {
    pub fn fault(&mut self, kind: impl Into<String>, detail: impl Display) {
        let seeds = self.faults.entry(kind.into()).or_default();
        seeds.entry(self.seed).or_insert_with(|| detail.to_string());
    }

    pub fn has_faults(&self) -> bool {
        !self.faults.is_empty()
    }

    /// Whether a fault of the case in hand is among those that are shown.
    pub fn shows_seed(&self) -> bool {
        self.faults.values().any(|seeds| seeds.keys().take(SHOWN_SEEDS).any(|&it| it == self.seed))
    }
}

impl Display for Score {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { exact, uncertain, unknown, told, released, interrupts, running, passed, .. } =
            self;
        write!(
            out,
            "latencies {exact} exact, {uncertain} uncertain, {unknown} unknown \
            ({told} exact with wakings, {released} after a release); \
            interrupts {interrupts}; running time {running}; true assertions {passed}"
        )?;
        for (kind, seeds) in &self.faults {
            write!(out, "\n  {kind}, with {} seeds", seeds.len())?;
            for (seed, detail) in seeds.iter().take(SHOWN_SEEDS) {
                write!(out, "\n    seed {seed}: {detail}")?;
            }
        }
        Ok(())
    }
}
