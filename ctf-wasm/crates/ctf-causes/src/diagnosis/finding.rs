//! A diagnosis, as it is reported.

use crate::numbers::{number, optional_number};
use ctf_metadata::Printable;
use ctf_read::filter::nearest;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// What is wrong with a traced system.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    /// One for each cause, the gravest first.
    pub findings: Vec<Finding>,
    /// What the trace does not show enough of.
    pub unchecked: Vec<Unchecked>,
    /// The threads, interrupts and events that keep a period.
    pub periodic: Vec<Periodic>,
}

/// The kinds of findings, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    /// An event reports a crash.
    Fault,
    /// Threads wait for each other's locks.
    Deadlock,
    /// A thread waits for a lock while lower threads keep its holder from running.
    PriorityInversion,
    /// Sends to a queue fail.
    QueueFull,
    /// A thread is ready far longer than it is otherwise.
    Starvation,
    /// Something periodic comes late.
    LatePeriod,
    /// What a call site has allocated keeps growing.
    Leak,
    /// Two locks are taken in both orders.
    LockOrder,
}

/// One cause, with its worst instance.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// Its kind.
    pub kind: FindingKind,
    /// The verdict, in a sentence or two.
    pub text: String,
    /// The number of instances, of failed sends or of leaked blocks.
    #[serde(serialize_with = "number")]
    pub count: u64,
    /// When the worst instance begins.
    #[cfg_attr(test, ts(type = "bigint"))]
    pub begin_ns: i128,
    /// How long it lasts.
    #[serde(serialize_with = "number")]
    pub duration_ns: u64,
    /// The thread that suffers.
    pub thread: Option<String>,
    /// The lock or the queue, or the event that is late.
    pub object: Option<String>,
    /// The thread that holds the lock.
    pub holder: Option<String>,
    /// The threads, or `isr...`, that took the time, the largest share first.
    pub culprits: Vec<String>,
    /// The threads of a cycle.
    pub threads: Vec<String>,
    /// The call site of a leak, or the address of a fault.
    pub site: Option<String>,
    /// The bytes that have leaked, if sizes are traced.
    #[serde(serialize_with = "optional_number")]
    pub bytes: Option<u64>,
    /// What the trace shows of it, in sentences.
    pub evidence: Vec<String>,
    /// The gaps and the inferences that it rests on.
    pub doubts: Vec<String>,
    /// The other kinds that the same cause brings about. `evidence` tells of them.
    pub effects: Vec<FindingKind>,
}

/// Something that could not be looked for, or not everywhere.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Unchecked {
    /// The kinds that may have been missed.
    pub kinds: Vec<FindingKind>,
    /// What the trace lacks.
    pub reason: String,
}

/// Something that keeps a period.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Periodic {
    /// A thread, `isr...`, or the name of an event.
    pub name: String,
    /// The mean of its regular periods.
    pub period_ns: f64,
}

impl FindingKind {
    /// All of them, the gravest first.
    pub const ALL: [Self; 8] = [
        Self::Fault,
        Self::Deadlock,
        Self::PriorityInversion,
        Self::QueueFull,
        Self::Starvation,
        Self::LatePeriod,
        Self::Leak,
        Self::LockOrder,
    ];

    /// As it is written in options and in JSON.
    pub fn name(self) -> &'static str {
        [
            "fault",
            "deadlock",
            "priority-inversion",
            "queue-full",
            "starvation",
            "late-period",
            "leak",
            "lock-order",
        ][self as usize]
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

/// Some kinds, written with commas between them or as `any`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FindingKinds(pub Vec<FindingKind>);

impl FindingKinds {
    /// Whether the finding is of one of them, or has one as an effect.
    pub fn admit(&self, finding: &Finding) -> bool {
        self.admit_kinds(finding.kind, &finding.effects)
    }

    /// The same for a finding of this kind, with these effects.
    pub fn admit_kinds(&self, kind: FindingKind, effects: &[FindingKind]) -> bool {
        effects.iter().chain([&kind]).any(|kind| self.0.contains(kind))
    }
}

/// This word is no kind of finding. The second text is advice.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{}` is not a kind of finding; {}", Printable(.0), .1)]
pub struct UnknownKind(String, String);

impl FromStr for FindingKinds {
    type Err = UnknownKind;

    fn from_str(text: &str) -> Result<Self, UnknownKind> {
        let (mut kinds, names) = (Vec::new(), FindingKind::ALL.map(FindingKind::name));
        for word in text.split(',').map(str::trim) {
            if word != "any" && !names.contains(&word) {
                let advice = match nearest(word, names) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => format!("there are {} and any", names.join(", ")),
                };
                return Err(UnknownKind(word.into(), advice));
            }
            kinds.extend(
                FindingKind::ALL.into_iter().filter(|kind| word == "any" || word == kind.name()),
            );
        }
        Ok(Self(kinds))
    }
}
