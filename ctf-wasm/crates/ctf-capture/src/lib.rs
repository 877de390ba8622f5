//! From the bytes of a file or a link to packets, events and gaps. It does no I/O.
//!
//! Damage is a value here: a [`Notice`] with a place, a size and a cause flows beside the events,
//! and decoding goes on after it. Files and links share one packet finder, and differ in policy.
//! [`Capture`] rejects a bad packet, and [`StreamReader`] keeps its good start.

mod file;
mod finder;
mod key;
mod ledger;
mod link;
mod notice;
mod packing;
mod resync;
mod schema;
mod seams;
mod source;
mod survey;
mod time;
mod timestamp_format;
mod trial;

pub use ctf_link::{Deframer, Framing};
pub use file::{
    Bookmark, ClassGroups, Decoded, Event, Events, HiddenWraps, KeptEvents, LayoutDetector,
    LoggedPacket, PacketBoundary, PacketLog, PacketProbe, PacketSummary, Share, StreamReader,
};
pub use key::{Key, KeyError};
pub use ledger::StreamKey;
pub use link::{
    Accepted, Capture, CaptureOutput, CapturePolicy, ClockContext, LiveReader, Ordered, Reorderer,
    Stamps, StreamClocks, UnalignedEvents,
};
pub use notice::{Cause, Gap, Notice, NoticeKind, counted};
pub use packing::PackingFault;
pub use packing::digest;
pub use schema::{Schema, has_counter};
pub use seams::{Leap, Seam, SeamKind};
pub use source::ReadStream;
pub use survey::{Content, fill_length, is_text};
