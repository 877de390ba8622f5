//! A capture that saves only the windows around what matches. `docs/triggers.md` describes it.
//!
//! A [`Trigger`] hands accepted pieces to a thread of its own, where the `recorder` keeps them in the
//! `history`. The `lookout` reads them there for hits, each of which opens one of the `windows` or
//! makes the latest longer. Windows copy from the history.

mod account;
mod arguments;
mod criteria;
mod excerpt;
mod history;
mod hit;
mod lookout;
mod outlet;
mod piece;
mod plan;
mod recorder;
mod start;
mod window;
mod windows;
mod worker;

pub use account::TriggerReport;
pub use arguments::Arguments;
pub use plan::Plan;
pub use worker::Trigger;
