//! A capture that saves only the windows around what matches. `docs/triggers.md` describes it.
//!
//! The capture hands accepted bytes to a `thread`, where the `engine` keeps them in the `history` as
//! segments. The `matcher` reads them there for matches, each of which opens one of the `windows` or
//! makes the latest longer. Windows copy from the history.

mod arguments;
mod conditions;
mod engine;
mod excerpt;
mod history;
mod matcher;
mod output;
mod plan;
mod segment;
mod start;
mod thread;
mod trigger_match;
mod window;
mod window_report;
mod windows;

pub use arguments::TriggerArguments;
pub use conditions::TriggerConditions;
pub use plan::TriggerPlan;
pub use thread::TriggerThread;
