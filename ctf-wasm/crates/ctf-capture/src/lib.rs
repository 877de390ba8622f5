//! From the bytes of a file or a link to packets, events and gaps. It does no I/O.
//!
//! Damage is a value here: a [`Notice`] with a place, a size and a cause flows beside the events,
//! and decoding goes on after it. Files and links share one packet finder, and differ in policy.
//! [`Capture`] rejects a bad packet, and [`StreamReader`] keeps its good start.

mod advice;
mod file;
mod finder;
mod framing;
pub mod ftdi;
mod ledger;
mod link;
mod mishap;
mod notice;
mod packing;
mod resync;
mod runs;
mod schema;
mod seams;
mod source;
mod survey;
mod time;
mod trial;

pub use advice::{Remedies, as_sentence};
pub use file::{
    Bookmark, ClassGroups, Event, Events, HiddenWraps, Landmark, LiveReader, Scout, Settling,
    Share, Step, StreamReader,
};
pub use framing::{Deframer, Framing};
pub use ledger::StreamKey;
pub use link::{Accepted, Capture, Diagnosis, Ordered, Output, Reorderer, Stamps, diagnose};
pub use mishap::{Examiner, Finding, Mishap};
pub use notice::{Cause, Gap, Notice, NoticeKind, counted};
#[doc(hidden)]
pub use packing::digest;
pub use packing::{Key, PackingFault};
pub use runs::{Piece, Runs, Tally, has_counter};
pub use schema::Schema;
pub use seams::{Leap, Seam, SeamKind};
pub use source::Need;
pub use survey::Content;
