//! Statistics as `ctf stats --json` saves them.
//!
//! A comparison reads a trace's figures from this form too, so a baseline gives what its trace would.

mod file;
mod reading;
mod run;
mod text;
mod write;

pub use file::{BaselineError, starts_like_baseline};
pub(crate) use file::{SavedFinding, SavedSpan};
pub(crate) use reading::Reading;
pub(crate) use run::RunFigures;
pub use write::SavedStatistics;
