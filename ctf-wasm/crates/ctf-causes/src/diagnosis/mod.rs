//! The analyzer that finds what is wrong with a system, and says why. `docs/diagnose.md` has its
//! criteria.

mod causes;
mod deadlocks;
mod diagnoser;
mod faults;
mod finding;
mod inversions;
mod lateness;
mod leaks;
mod lock_order;
mod outliers;
mod pass;
mod queues;
mod rhythm;
mod starvation;
mod unchecked;
mod verdict;
mod watch;

use diagnoser::Diagnoser;
pub use finding::{
    Diagnosis, Finding, FindingKind, FindingKinds, Periodic, Unchecked, UnknownKind,
};
pub use pass::DiagnosisPass;
pub use watch::{FindingWatch, LiveFinding};
