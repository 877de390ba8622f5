//! Naming what went wrong with a whole stream: on its way, or between firmware and metadata.
//!
//! A sample is walked once. Only if that meets trouble is each mishap tried: if it can be undone,
//! undoing it must remove the trouble, and otherwise the bytes must show its typical signs. Where a
//! link gives nothing valid at all, a [`Diagnosis`] says why.

mod advice;
mod amend;
mod byte_order;
mod diagnosis;
mod examiner;
mod line_ends;
mod lost_bytes;
mod session;
mod size;
mod walk;

pub use advice::{Remedies, as_sentence};
pub use diagnosis::{Diagnosis, diagnose};
pub use examiner::Examiner;
pub use session::SessionExaminer;

use ctf_capture::{Schema, counted};
use ctf_core::ByteOrder;
use ctf_metadata::{Metadata, Printable};
use walk::EventWalk;

/// One cause of damage all through a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mishap {
    /// Numbers are in the other byte order than the metadata says.
    ByteOrder,
    /// 0x0D was put before every 0x0A.
    AddedReturns,
    /// 0x0D was taken out before every 0x0A.
    JoinedLineEnds,
    /// 0x0D and 0x0A have changed places.
    SwappedLineEnds,
    /// Every 0x0D became 0x0A, or was taken out.
    NoReturns,
    /// Every 0x0A became 0x0D.
    NoNewlines,
    /// Every 0x11 and 0x13 was taken out.
    FlowControl,
    /// The events of one class are not of their declared size.
    Size {
        /// The index of the class.
        class: u32,
        /// How many more bytes they have.
        excess: i32,
    },
}

/// What a sample of a stream shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    /// Nothing that more bytes would explain.
    Sound,
    /// Something is odd, but no mishap is sure.
    Unexplained,
    /// This mishap is sure.
    Mishap(Mishap),
}

impl Mishap {
    /// A sample of this size is enough to show that there is nothing to explain.
    pub const GLANCE_BYTES: usize = 32 << 10;
    /// No sample need be larger.
    pub const SAMPLE_BYTES: usize = 256 << 10;

    /// Looks into `sample`. With `is_all`, no more bytes will come, so weaker evidence is accepted.
    pub fn find(schema: &Schema, sample: &[u8], is_all: bool) -> Finding {
        let walk = EventWalk::new(schema, sample, None);
        let found = byte_order::find(&walk).or_else(|| line_ends::undone(&walk)).or_else(|| {
            let lost = lost_bytes::find(&walk, is_all);
            match lost {
                None => size::find(&walk, false),
                // Two values can be missing by chance, but a size cannot mend everything by chance.
                Some(Self::FlowControl) => size::find(&walk, true).or(lost),
                _ => lost,
            }
        });
        match found {
            Some(mishap) => Finding::Mishap(mishap),
            None if walk.faults > 0 || lost_bytes::hints_at_line_ends(&walk) => {
                Finding::Unexplained
            }
            None => Finding::Sound,
        }
    }

    /// The schema that fits `sample`, if the fault is the metadata's and can be mended.
    pub fn amended(self, schema: &Schema, sample: &[u8]) -> Option<Schema> {
        let metadata = match self {
            Self::ByteOrder => amend::in_other_order(schema.metadata()),
            Self::Size { class, excess } => amend::resized(schema.metadata(), class, excess)?,
            _ => return None,
        };
        let amended = schema.amended(metadata);
        let fits = self == Self::ByteOrder
            || EventWalk::new(&amended, sample, None).mends(&EventWalk::new(schema, sample, None));
        fits.then_some(amended)
    }

    /// The cause and the remedy. `metadata` is as it was declared.
    pub fn describe(self, metadata: &Metadata) -> String {
        const RAW: &str = "Capture again, with every port on the way raw (`stty raw`) and every file in binary mode";
        let translated = |how: &str| format!("newlines were translated: {how}. {RAW}");
        match self {
            Self::ByteOrder => {
                let order = match metadata.native_order {
                    Some(ByteOrder::Big) => "little",
                    _ => "big",
                };
                format!(
                    "the data is in the other byte order than the metadata says: make the metadata's byte order {order}-endian"
                )
            }
            Self::AddedReturns => format!(
                "{}, or undo it with `perl -0777 -pe 's/\\r\\n/\\n/g'`",
                translated("a terminal (onlcr) or a file in text mode put 0x0D before every 0x0A")
            ),
            Self::JoinedLineEnds => translated(
                "a file in text mode, or a tool like dos2unix, turned every CRLF into 0x0A",
            ),
            Self::SwappedLineEnds => {
                translated("a terminal (icrnl and inlcr) swapped 0x0D and 0x0A")
            }
            Self::NoReturns => {
                translated("a terminal turned every 0x0D into 0x0A (icrnl), or dropped it (igncr)")
            }
            Self::NoNewlines => translated("a terminal (inlcr) turned every 0x0A into 0x0D"),
            Self::FlowControl => format!(
                "software flow control (XON/XOFF, ixon) took out every 0x11 and 0x13. {RAW}"
            ),
            Self::Size { class, excess } => {
                let class = &metadata.events[class as usize];
                let name = class.name.as_deref().map(|name| format!("`{}`, ", Printable(name)));
                format!(
                    "the events of one class ({}id {}) are {} {} than the metadata declares: mend its fields, or use this firmware's own metadata",
                    name.unwrap_or_default(),
                    class.id,
                    counted(excess.unsigned_abs().into(), "byte"),
                    if excess > 0 { "longer" } else { "shorter" }
                )
            }
        }
    }
}
