//! Accounting for a stretch of a thread's time, by following holders and wakers to whoever ran.

mod course;
mod explain;
mod explanation;
mod history;
mod ledger;
mod path;
mod ranking;
mod timeline;
mod wording;

pub use course::PathPiece;
pub use explain::{ExplainPass, Question, QuestionSubject};
pub use explanation::{Blame, Chain, ChainLink, Explanation, Part, ThreadState};
pub(crate) use history::{History, HistoryKeeper, PastState, tell_history};
pub(crate) use ledger::{Cause, Ledger};
pub(crate) use path::{Link, Party, PathFinder, Step};
pub(crate) use timeline::Stretch;
pub use wording::interrupt_name;
pub(crate) use wording::{Wording, length_text, listed};
