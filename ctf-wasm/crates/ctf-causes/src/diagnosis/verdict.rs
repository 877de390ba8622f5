//! A finding, with what it takes to tell it from others.

use super::{Finding, FindingKind};
use crate::account::{Cause, Party, Wording};
use ctf_model::analyzer::Time;
use ctf_model::names::Symbol;

/// From when until when.
pub(super) type Interval = (Time, Time);

pub(crate) struct Verdict {
    pub finding: Finding,
    /// The same for one cause, however many events have come.
    pub identity: (u32, u32),
    /// Its last instance.
    pub latest: Interval,
    pub(super) culprit: Option<Party>,
    /// The locks that it is about, or that its thread waits for.
    pub(super) locks: Vec<Symbol>,
    /// Of those of one kind, a greater one is graver.
    pub(super) gravity: f64,
}

impl Verdict {
    pub(super) fn new(
        kind: FindingKind,
        text: String,
        (begin, end): Interval,
        wording: &Wording<'_>,
    ) -> Self {
        let (thread, object, holder, culprits, threads) = Default::default();
        let (site, bytes, evidence, doubts, effects) = Default::default();
        let (begin_ns, duration_ns) = (wording.nanos(begin).0, (end - begin) as u64);
        let finding = Finding {
            kind,
            text,
            count: 1,
            begin_ns,
            duration_ns,
            thread,
            object,
            holder,
            culprits,
            threads,
            site,
            bytes,
            evidence,
            doubts,
            effects,
        };
        Self {
            finding,
            identity: (0, 0),
            latest: (begin, end),
            culprit: None,
            locks: Vec::new(),
            gravity: duration_ns as f64,
        }
    }

    /// `cause` accounts for so much time.
    pub(super) fn with_cause(mut self, cause: &Cause, length: Time, wording: &Wording<'_>) -> Self {
        let (links, step, _) = &cause.chain;
        self.finding.culprits =
            cause.culprits.iter().map(|&(party, _)| wording.full(party)).collect();
        self.finding.doubts.extend(cause.doubts(length, wording));
        let link =
            links.iter().zip(links.iter().skip(1).map(|link| link.thread).chain(step.thread));
        self.finding.holder = link
            .filter(|(link, _)| link.is_held)
            .map(|(_, next)| wording.names.thread_text(next))
            .next();
        self.locks = links.iter().filter_map(|link| link.object).chain(step.object).collect();
        Self { culprit: cause.culprit(), ..self }
    }
}
