//! Opens Common Trace Format traces, and reads their events in time order.
//!
//! Long work is a [`Job`]: each step does a bounded amount and may ask for a range of a file. So a
//! browser can drive it asynchronously, and cancel it by dropping it. [`fs`] drives it with
//! blocking reads.

pub use ctf_open::*;
pub use ctf_read::*;
