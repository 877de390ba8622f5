//! The stretches in which a run's findings say that something is held up.

use crate::statistics::RunFigures;
use ctf_causes::FindingKind::{self, LatePeriod, PriorityInversion, QueueFull, Starvation};
use serde_json::Number;

/// The findings that are about one such stretch.
const KINDS: [FindingKind; 4] = [PriorityInversion, QueueFull, Starvation, LatePeriod];
/// Two stretches are about the same time if they share this part of the longer.
const PARTS: i128 = 4;
/// No real run has more findings around one time.
const MOST_TRIED: usize = 1000;

/// The begin and the end of each, in order.
pub(super) struct Delays(Vec<(i128, i128)>);

fn stretch(begin: &Number, length: u64) -> Option<(i128, i128)> {
    // No clock counts further, and so no sum overflows.
    let begin = begin.as_i128().filter(|begin| begin.unsigned_abs() < 1 << 120)?;
    Some((begin, begin + i128::from(length)))
}

impl Delays {
    pub fn of(run: &RunFigures) -> Self {
        let findings = run.findings.iter().flatten().filter(|its| KINDS.contains(&its.kind));
        let mut all: Vec<_> =
            findings.filter_map(|its| stretch(&its.begin_ns, its.duration_ns)).collect();
        all.sort_unstable();
        Self(all)
    }

    /// Whether one is about the same time as this stretch.
    pub fn cover(&self, begin: &Number, length: u64) -> bool {
        let Some(own) = stretch(begin, length) else { return false };
        let first = self.0.partition_point(|&(begin, _)| begin < own.0 - PARTS * (own.1 - own.0));
        self.0[first..].iter().take_while(|(begin, _)| *begin <= own.1).take(MOST_TRIED).any(
            |&(begin, end)| {
                PARTS * (end.min(own.1) - begin.max(own.0)) >= (end - begin).max(own.1 - own.0)
            },
        )
    }
}
