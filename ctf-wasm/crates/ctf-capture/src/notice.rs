//! What there is to say about a stream besides its events.

use crate::{Content, PackingFault};
use ctf_core::{Fault, FaultKind, MAGIC, Nanos, limits};
use ctf_metadata::{Metadata, Printable, Severity, Uuid};

/// Something that happened at a place in a stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    /// In bytes from the start of the file or the capture.
    pub offset: u64,
    /// The stream's time there, where it is known.
    pub time: Option<Nanos>,
    /// What happened.
    pub kind: NoticeKind,
}

/// What a [`Notice`] is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoticeKind {
    /// Bytes were skipped, or are missing.
    Gap(Gap),
    /// The tracer says that it dropped this many events.
    LostEvents(u64),
    /// This many packets are missing from the sequence.
    LostPackets(u64),
    /// The target restarted, so a new run begins, with times of its own.
    Restart {
        /// Whether a timestamp that is too wide to wrap goes back.
        breaks_format: bool,
    },
    /// A running counter went back, and nothing else shows a restart.
    CounterStepsBack,
    /// A wide timestamp in a packet is this many cycles before the last.
    ClockStepsBack(u64),
    /// This is the first event of its stream that was written after later ones.
    OutOfOrder {
        /// Whether CTF cannot even read it as a wrap.
        breaks_format: bool,
    },
    /// A silence has hidden this many wraps of a narrow clock. They are added.
    HiddenWraps(u64),
    /// The count of cycles behind the clock rolled over, at this frequency if that is known.
    Rollover(Option<u64>),
    /// It is not sure how much time passed before this event, or in this packet.
    DoubtfulTime,
    /// A packet's beginning is out of line, so its events go on from the packet before.
    DamagedBeginning,
    /// A packet was never closed. Its events are read for as long as they go on in time.
    OpenPacket,
    /// This is the first packet that lacks the padding which its size counts.
    NoPadding,
    /// The capture has taken out this many bytes here, or has lost some.
    TakenOut(u64),
    /// Packets carry this UUID, which is not the metadata's. They are decoded all the same.
    ForeignUuid(Uuid),
}

/// Bytes that gave no events.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// How many bytes there are.
    pub length: u64,
    /// What they look like.
    pub content: Content,
    /// Whether nothing follows them.
    pub is_last: bool,
    /// Why they were skipped.
    pub cause: Cause,
}

/// The reason for a [`Gap`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// No packet starts here.
    NoPacket(Fault),
    /// An event does not decode.
    BadEvent {
        /// The offset of its packet.
        packet: u64,
        /// Its number in the file or, on a link, in its packet. From 1.
        number: u64,
        /// What is wrong.
        fault: Fault,
    },
    /// The bytes decode, but their times or what follows them show that they are no events.
    Implausible,
    /// An event's timestamp is far from those before and after it.
    WildTimestamp,
    /// The packet was still being filled.
    OpenPacket,
    /// The packet lacks this many bytes: the data ends, or another packet starts.
    PacketCut(u64),
    /// The packet carries this UUID, which is not the metadata's.
    ForeignUuid(Uuid),
    /// The packet's header and context do not match their CRC.
    HeaderCrc,
    /// The packet's content cannot be verified, decrypted or decompressed.
    Packing(PackingFault),
    /// The link lost bytes inside the packet.
    LinkLoss,
    /// The packet is the last one of its stream again.
    Repeated,
    /// No metadata has come.
    NoMetadata,
    /// A limit was passed.
    Limit(&'static str),
}

impl Cause {
    pub(crate) const TOO_MANY_STREAMS: Self = {
        assert!(limits::STREAMS_PER_SOURCE == 4096);
        Self::Limit("the number of streams (4096)")
    };
    pub(crate) const PACKET_TOO_LARGE: Self = {
        assert!(limits::HELD_PACKET_BYTES == 256 << 20);
        Self::Limit("a packet's size (256 MiB)")
    };
}

impl Notice {
    /// [`Severity::Error`] if something could not be read.
    pub fn severity(&self) -> Severity {
        match &self.kind {
            NoticeKind::Gap(_) if self.is_other_file() => Severity::Warning,
            NoticeKind::Gap(gap) if gap.is_unused_tail() => Severity::Violation,
            NoticeKind::Restart { breaks_format: true }
            | NoticeKind::OutOfOrder { breaks_format: true }
            | NoticeKind::ClockStepsBack(_)
            | NoticeKind::DamagedBeginning
            | NoticeKind::OpenPacket
            | NoticeKind::NoPadding => Severity::Violation,
            NoticeKind::Gap(_) | NoticeKind::ForeignUuid(_) => Severity::Error,
            _ => Severity::Warning,
        }
    }

    /// Whether the whole file is something other than a stream.
    pub fn is_other_file(&self) -> bool {
        self.offset == 0
            && matches!(
                self.kind,
                NoticeKind::Gap(Gap { content: Content::Text, is_last: true, .. })
            )
    }

    /// In words, without its offset.
    pub fn describe(&self, metadata: &Metadata) -> String {
        match &self.kind {
            NoticeKind::Gap(_) if self.is_other_file() => {
                "this is text, not a stream of this trace; skipped".into()
            }
            NoticeKind::Gap(gap) => gap.describe(self.offset, metadata),
            NoticeKind::LostEvents(count) => {
                format!("the tracer discarded {}", counted(*count, "event"))
            }
            NoticeKind::LostPackets(count) => {
                format!("the sequence numbers skip {}", counted(*count, "packet"))
            }
            NoticeKind::Restart { .. } => {
                "the target restarted: a new run begins here, with times of its own".into()
            }
            NoticeKind::CounterStepsBack => {
                "a packet counter goes back: a packet is repeated or out of order, or its counter is damaged".into()
            }
            NoticeKind::ClockStepsBack(cycles) => {
                format!("a timestamp is {} before the last", counted(*cycles, "cycle"))
            }
            NoticeKind::OutOfOrder { .. } => {
                "events are out of order: this one, and maybe more, were written after later ones".into()
            }
            NoticeKind::HiddenWraps(count) => {
                format!("a silence hid {} of the clock, which later times count", counted(*count, "wrap"))
            }
            NoticeKind::Rollover(hertz) => {
                let counter = hertz.map_or(String::new(), |hertz| format!(" of {} MHz", hertz as f64 / 1e6));
                format!("the target's cycle counter{counter} rolled over, and its times go on")
            }
            NoticeKind::DoubtfulTime => {
                "it is not sure how much time passed here, so later times may be off".into()
            }
            NoticeKind::DamagedBeginning => {
                "the packet's first timestamp is damaged, so its times go on from the packet before".into()
            }
            NoticeKind::OpenPacket => {
                "the packet was never closed, as after a crash; its events are read as far as they go on in time".into()
            }
            NoticeKind::NoPadding => {
                "packets lack the padding that their size counts, which other readers need".into()
            }
            NoticeKind::TakenOut(0) => "the capture may have lost events here".into(),
            NoticeKind::TakenOut(bytes) => {
                format!("the capture took out {} here, which may have held events", counted(*bytes, "damaged byte"))
            }
            NoticeKind::ForeignUuid(found) => {
                foreign_uuid(found, metadata) + "; the events may be misread"
            }
        }
    }
}

impl Gap {
    /// Whether the data ends inside a packet or an event.
    pub fn is_cut_short(&self) -> bool {
        self.is_last && self.lacks_bytes()
    }

    /// Whether a packet or an event claims more bytes than it has.
    pub fn lacks_bytes(&self) -> bool {
        match &self.cause {
            Cause::BadEvent { fault, .. } | Cause::NoPacket(fault) => {
                matches!(fault.kind, FaultKind::PastEnd(_))
            }
            cause => matches!(cause, Cause::PacketCut(_)),
        }
    }

    /// Whether this is only the unwritten end of a buffer or a file.
    pub fn is_unused_tail(&self) -> bool {
        self.is_last
            && self.length > 0
            && matches!(self.content, Content::Zeros | Content::Erased)
            && !matches!(
                self.cause,
                Cause::PacketCut(_) | Cause::BadEvent { .. } | Cause::Packing(_)
            )
    }

    /// Whether the gap cost a capture no event that it could have had. A capture that
    /// `has_just_joined` a link, or `is_leaving` it, may do so in the middle of a packet.
    pub fn is_harmless(&self, has_just_joined: bool, is_leaving: bool) -> bool {
        let may_be_an_end = matches!(
            self.cause,
            Cause::NoPacket(_) | Cause::BadEvent { packet: 0, number: 1, .. } | Cause::Implausible
        );
        self.content == Content::Text
            || self.is_unused_tail()
            || self.cause == Cause::Repeated
            || (has_just_joined && may_be_an_end)
            || (is_leaving && self.is_cut_short())
    }

    fn describe(&self, offset: u64, metadata: &Metadata) -> String {
        let bytes = counted(self.length, "byte");
        let skipped = match self.content {
            Content::Zeros => format!("{bytes} of zeros"),
            Content::Erased => format!("{bytes} of erased flash (0xFF)"),
            Content::Text => format!("{bytes} of text"),
            Content::Binary => bytes,
        };
        let cause = self.cause.describe(metadata);
        match self.length {
            0 => cause,
            _ if self.is_unused_tail() => format!("the data ends in {skipped}, which are ignored"),
            _ if offset == 0 && self.is_last => {
                format!("the metadata does not match any of these {skipped}: {cause}")
            }
            _ if self.content == Content::Text
                && matches!(self.cause, Cause::NoPacket(_) | Cause::Implausible) =>
            {
                format!("skipped {skipped}")
            }
            _ => format!("skipped {skipped}: {cause}"),
        }
    }
}

impl Cause {
    /// In words.
    pub fn describe(&self, metadata: &Metadata) -> String {
        match self {
            Self::NoPacket(Fault { kind: FaultKind::PastEnd(_), .. }) => {
                "the data ends inside a packet's header".into()
            }
            Self::NoPacket(fault) => {
                format!("no packet starts here: {}", describe_fault(fault, None, metadata))
            }
            Self::BadEvent { packet, number, fault } => {
                let name =
                    fault.class.and_then(|class| metadata.events[class as usize].name.as_deref());
                let name = name.map_or(String::new(), |name| format!(" (`{}`)", Printable(name)));
                format!("event {number}{name}: {}", describe_fault(fault, Some(*packet), metadata))
            }
            Self::Implausible => "they are not events that fit those around them".into(),
            Self::WildTimestamp => "a timestamp is damaged: it is far from those around it".into(),
            Self::OpenPacket => "the packet was never closed".into(),
            Self::PacketCut(missing) => {
                format!("the packet is cut short by {}", counted(*missing, "byte"))
            }
            Self::ForeignUuid(found) => foreign_uuid(found, metadata),
            Self::HeaderCrc => "the packet's header does not match its `header_crc32`".into(),
            Self::Packing(fault) => fault.to_string(),
            Self::LinkLoss => "the link lost bytes inside the packet".into(),
            Self::Repeated => "the packet is a repeat of the last".into(),
            Self::NoMetadata => "no metadata has come".into(),
            Self::Limit(what) => format!("over the limit on {what}"),
        }
    }
}

fn describe_fault(fault: &Fault, packet: Option<u64>, metadata: &Metadata) -> String {
    let place = packet.map_or(String::new(), |packet| {
        format!(" at byte {}", packet + fault.position.floor_bytes())
    });
    let subject = fault
        .field
        .map_or("it".into(), |id| format!("field `{}`{place}", Printable(&metadata.path(id))));
    match fault.kind {
        FaultKind::PastEnd(_) => format!("{subject} runs past the end of the data"),
        FaultKind::NoOption(value) => {
            format!("{subject} has no option for the selector's value {}", value as i64)
        }
        FaultKind::UnevenUnion => format!("{subject} has views of different sizes"),
        FaultKind::TooManyEmptyElements => format!(
            "{subject} has over the limit of {} elements of no size",
            limits::EMPTY_ELEMENTS
        ),
        FaultKind::NumberTooLong => {
            format!("{subject} is over the limit of {} bits", limits::NUMBER_BITS)
        }
        FaultKind::TooLarge => {
            format!("{subject} ends beyond the limit of {} MiB", limits::EVENT_BYTES >> 20)
        }
        FaultKind::EmptyEvent => "it occupies no bits".into(),
        FaultKind::UnknownEventClass(id) => {
            let is_site = id >> 30 == 1 && metadata.is_of_recorder();
            let advice = if is_site { "; is the ELF file that of this build?" } else { "" };
            format!("the metadata has no event with the id {id} ({id:#x}){advice}")
        }
        FaultKind::UnknownStreamClass(id) => format!("the metadata has no stream with the id {id}"),
        FaultKind::WrongMagic(found) if found == u64::from(MAGIC.swap_bytes()) => {
            "the magic number is in the other byte order than the metadata says".into()
        }
        FaultKind::WrongMagic(found) => {
            format!("the magic number is {found:#010X}, not {MAGIC:#010X}")
        }
        FaultKind::FractionalPacket(size) => {
            format!("a packet size of {} bits is not whole bytes", size.0)
        }
        FaultKind::ContentExceedsPacket { content, total } => {
            format!("a content size of {} bits exceeds the packet size of {}", content.0, total.0)
        }
        FaultKind::ContentBelowHead { content, head } => {
            format!(
                "a size of {} bits is less than the {} of the packet's header and context",
                content.0, head.0
            )
        }
        _ => format!("{subject} does not decode"),
    }
}

fn foreign_uuid(found: &Uuid, metadata: &Metadata) -> String {
    let expected = metadata.uuid.unwrap_or_default();
    format!(
        "the packet has the UUID {found} and the metadata has {expected}, so they are from different builds"
    )
}

/// `1 event`, `2 events`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
