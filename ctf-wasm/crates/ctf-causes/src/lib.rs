//! The analyzers that name causes: an account of a stretch of time, and a diagnosis of a system.
//!
//! `ctf-analysis` exports them beside the others. Any release may change this crate.

mod account;
mod diagnosis;
pub mod heap;
pub mod numbers;
mod problems;
#[cfg(test)]
mod typescript;

pub use account::{
    Blame, Chain, ChainLink, ExplainPass, Explanation, Part, PathPiece, Question, QuestionSubject,
    ThreadState, interrupt_name,
};
pub use diagnosis::{
    Diagnosis, DiagnosisPass, Finding, FindingKind, FindingKinds, FindingWatch, LiveFinding,
    Periodic, Unchecked, UnknownKind,
};
pub use problems::ProblemLog;
