//! Watching the events of a link as they come, for a trigger.

mod bound;
mod prefilter;
mod subject;
mod watch;

pub use bound::SpanBound;
pub use ctf_causes::{FindingWatch, LiveFinding};
pub use watch::{Overrun, SeenInstances, SpanWatch};
