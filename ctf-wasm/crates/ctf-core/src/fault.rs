//! The ways in which bytes can fail to decode.

use crate::{Bits, FieldId};

/// Why decoding could not go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The window must reach at least this position.
    NeedMore(Bits),
    /// The bytes are wrong, however many more there are.
    Fault(Fault),
}

/// What is wrong, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The cause.
    pub kind: FaultKind,
    /// Where the field, or else the event or packet, starts.
    pub position: Bits,
    /// The field being read.
    pub field: Option<FieldId>,
    /// The class of the event being read, once its header has named one.
    pub class: Option<u32>,
}

/// The cause of a [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// A field would end at this position, after the end of the content.
    PastEnd(Bits),
    /// A variant has no option for this value of its selector.
    NoOption(u64),
    /// The views of a union differ in size.
    UnevenUnion,
    /// See [`limits::EMPTY_ELEMENTS`](crate::limits::EMPTY_ELEMENTS).
    TooManyEmptyElements,
    /// See [`limits::NUMBER_BITS`](crate::limits::NUMBER_BITS).
    NumberTooLong,
    /// See [`limits::EVENT_BYTES`](crate::limits::EVENT_BYTES).
    TooLarge,
    /// An event occupies no bits, so the stream would never end.
    EmptyEvent,
    /// No event class has this id.
    UnknownEventClass(u64),
    /// No stream class has this id.
    UnknownStreamClass(u64),
    /// The packet starts with this value instead of the magic number.
    WrongMagic(u64),
    /// The packet's size is not a whole number of bytes.
    FractionalPacket(Bits),
    /// The content is larger than its packet.
    ContentExceedsPacket {
        /// The size of the content.
        content: Bits,
        /// The size of the packet.
        total: Bits,
    },
    /// The content is smaller than the header and context, which it includes.
    ContentBelowHead {
        /// The size of the content.
        content: Bits,
        /// The size of the header and context.
        head: Bits,
    },
}

impl Fault {
    /// A fault of no particular field.
    pub const fn at(position: Bits, kind: FaultKind) -> Self {
        Self { kind, position, field: None, class: None }
    }

    /// Tells running out of window from running out of content, for an item that starts at `start`.
    pub(crate) fn into_halt(self, start: Bits, content_end: Bits) -> Halt {
        match self.kind {
            FaultKind::PastEnd(needed) if needed <= content_end => {
                if needed.ceil_bytes() - start.floor_bytes() > crate::limits::EVENT_BYTES {
                    Halt::Fault(Self { kind: FaultKind::TooLarge, ..self })
                } else {
                    Halt::NeedMore(needed)
                }
            }
            _ => Halt::Fault(self),
        }
    }
}
