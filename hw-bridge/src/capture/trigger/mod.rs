//! A capture that saves only the windows around what matches. `docs/capture.md` describes it.
//!
//! The capture hands accepted bytes to a `thread`, where the `engine` takes them through the history
//! and the matcher of `ctf-trigger`. Each match opens one of the `windows` or makes the latest longer.
//! Windows copy from the history.

mod arguments;
mod conditions;
mod engine;
mod output;
mod plan;
mod thread;
mod window;
mod window_report;
mod windows;

pub use arguments::TriggerArguments;
pub use conditions::check_conditions;
pub use plan::TriggerPlan;
pub use thread::TriggerThread;
