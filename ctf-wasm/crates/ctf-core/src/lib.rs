//! The Common Trace Format decoder, with no standard library, allocator or dependency.
//!
//! Metadata is compiled elsewhere into a flat [`Program`]. Decoding then has three steps:
//!
//! 1. [`Program::read_packet`] reads a packet's header and context.
//! 2. [`Program::scan`] finds the boundary, class and time of each event in a [`Window`] of that
//!    packet, and fills the caller's batch of [`Record`]s. It stops at the end of the window and
//!    resumes from a [`Cursor`], which only ever moves past whole events.
//! 3. [`Program::visit_event`] hands the fields of one event to a [`Visitor`], when they are wanted.
//!    [`Program::visit_columns`] is faster for many events, where order does not matter.
//!
//! The only working memory is a slice of [`Program::slots`] words that the caller lends.
#![no_std]

mod bits;
mod clock;
mod column;
mod column_cursors;
mod columns;
mod fault;
pub mod limits;
mod machine;
mod packet;
#[doc(hidden)]
pub mod program;
mod quick;
mod role;
mod scan;
mod time_text;
mod units;
mod visit;
mod visitor;
mod wide;
mod window;

pub use bits::ByteOrder;
#[doc(hidden)]
pub use bits::find_terminator;
pub use clock::{Clock, Retiming};
pub use column_cursors::ColumnCursor;
pub use fault::{Fault, FaultKind, Halt};
pub use packet::Packet;
pub use program::{FieldId, Program};
pub use role::{MAGIC, Reading, Role};
pub use scan::{Cursor, EventHeader, Record, Stop, TimeGuard};
pub use time_text::{RoundedDuration, TimeError, parse_duration};
pub use units::{Bits, Cycles, Nanos};
pub use visitor::{Place, Visitor};
pub use wide::WideInteger;
pub use window::Window;
