//! Watching the events of a link as they come, for a trigger.

mod bound;
mod screen;
mod target;
mod watch;

pub use bound::SpanBound;
pub use watch::{Overrun, Seen, SpanWatch};
