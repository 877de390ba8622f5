//! Warnings and errors, from metadata and from streams.

use crate::Event;
use ctf_capture::{Cause, Notice, NoticeKind, PackingFault};
use ctf_core::{FaultKind, Nanos};
use ctf_metadata::{Diagnostic, Metadata, Position, Printable, Severity};
use serde::Serialize;
use std::{fmt, ops};

/// Fewer bytes than this can be the start of a packet or an event, whatever they look like.
pub(crate) const UNFINISHED_BYTES: u64 = 4096;

/// What the message of a failed read starts with.
pub const UNREADABLE: &str = "cannot be read: ";

/// Something that a user should be told. It displays as the file, the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// How much it matters.
    pub severity: Severity,
    /// What it is about.
    pub kind: ProblemKind,
    /// The path of the file.
    pub file: String,
    /// In a stream, the byte offset.
    pub offset: Option<u64>,
    /// In a stream, the time there if it is known.
    pub time: Option<Nanos>,
    /// In metadata, the line and column.
    pub position: Option<Position>,
    /// The cause.
    pub message: String,
    /// What was lost there.
    pub loss: Loss,
    /// Whether it is an encrypted packet for which no key was given.
    pub needs_key: bool,
    /// The discontinuity at this place, if there is one.
    #[doc(hidden)]
    pub breaks: Option<Discontinuity>,
    pub(crate) provisional: Option<Provisional>,
    /// The offset in the stream, which differs from that in the file if the stream is spliced.
    pub(crate) spliced_offset: Option<u64>,
}

/// How the events after a [`Problem`] fail to continue from those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Discontinuity {
    /// Events are missing, and the packets' counters say so.
    Counted,
    /// Events may be missing, and no counter says so.
    Gap,
    /// It is not sure how much time has passed.
    Time,
    /// A clock or a counter goes back.
    Count,
    /// Events are no longer in the order of their times.
    Order,
    /// The target restarted.
    Run,
    /// Packets are not of the sizes that they say.
    Sizes,
}

impl Discontinuity {
    fn of(notice: &Notice) -> Option<Self> {
        Some(match &notice.kind {
            NoticeKind::Gap(gap) if notice.is_other_file() || gap.is_unused_tail() => return None,
            NoticeKind::Gap(_) | NoticeKind::TakenOut(_) => Self::Gap,
            NoticeKind::LostEvents(_) | NoticeKind::LostPackets(_) => Self::Counted,
            NoticeKind::DoubtfulTime | NoticeKind::DamagedBeginning => Self::Time,
            NoticeKind::ClockStepsBack(_) | NoticeKind::CounterStepsBack => Self::Count,
            NoticeKind::OutOfOrder { .. } => Self::Order,
            NoticeKind::Restart { .. } => Self::Run,
            NoticeKind::OpenPacket | NoticeKind::NoPadding => Self::Sizes,
            _ => return None,
        })
    }
}

/// Why a problem may go away, in a trace that is still being written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provisional {
    /// The file ends with what may be the start of something whole.
    Unfinished,
    /// The file ends with many bytes that do not decode, and more may follow.
    OpenEnded,
    /// It is about a class that the metadata lacks.
    Undeclared,
}

impl Provisional {
    fn of(notice: &Notice) -> Option<Self> {
        let NoticeKind::Gap(gap) = &notice.kind else { return None };
        let fault = match &gap.cause {
            Cause::BadEvent { fault, .. } | Cause::NoPacket(fault) => Some(fault.kind),
            _ => None,
        };
        match fault {
            _ if gap.is_cut_short() || gap.is_unused_tail() => Some(Self::Unfinished),
            _ if gap.is_last && gap.length < UNFINISHED_BYTES => Some(Self::Unfinished),
            _ if gap.is_last => Some(Self::OpenEnded),
            Some(FaultKind::UnknownEventClass(_) | FaultKind::UnknownStreamClass(_)) => {
                Some(Self::Undeclared)
            }
            _ => None,
        }
    }
}

/// What a [`Problem`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ProblemKind {
    /// The metadata's text.
    Metadata,
    /// A file that cannot be read, or is no stream.
    File,
    /// Files that lack their metadata, which a program may be given by name.
    NoMetadata,
    /// A dump of the memory of firmware that has the recorder.
    Memory,
    /// Bytes that were skipped.
    Gap,
    /// Events that the tracer dropped.
    LostEvents,
    /// Packets missing from the sequence.
    LostPackets,
    /// A restart of the target, or a counter that goes back.
    Restart,
    /// A timestamp that goes back, or a time that is not sure.
    Clock,
    /// Packets of other metadata.
    Uuid,
    /// A field that breaks a rule of the format.
    Field,
}

/// What is missing from a trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Loss {
    /// Events that the tracer says it dropped.
    pub lost_events: u64,
    /// Packets missing from the sequence.
    pub lost_packets: u64,
    /// Bytes that did not decode.
    pub skipped_bytes: u64,
}

impl Loss {
    /// The displayed text, or `none seen` if nothing is lost but not all losses `are_counted`.
    pub fn describe(&self, are_counted: bool) -> String {
        if *self == Self::default() && !are_counted { "none seen".into() } else { self.to_string() }
    }
}

impl ops::AddAssign for Loss {
    fn add_assign(&mut self, more: Self) {
        self.lost_events = self.lost_events.saturating_add(more.lost_events);
        self.lost_packets = self.lost_packets.saturating_add(more.lost_packets);
        self.skipped_bytes = self.skipped_bytes.saturating_add(more.skipped_bytes);
    }
}

/// The counts that are not zero, or `none`.
impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.lost_events, "event", "discarded by the tracer"),
            (self.lost_packets, "packet", "missing"),
            (self.skipped_bytes, "byte", "skipped"),
        ];
        let parts: Vec<_> = (counts.iter().filter(|(count, ..)| *count > 0))
            .map(|(count, noun, fate)| format!("{} {fate}", ctf_capture::counted(*count, noun)))
            .collect();
        out.write_str(&if parts.is_empty() { "none".into() } else { parts.join(", ") })
    }
}

impl Problem {
    /// A problem with no place in its file.
    pub fn new(severity: Severity, kind: ProblemKind, file: &str, message: String) -> Self {
        Self {
            severity,
            kind,
            file: file.to_owned(),
            offset: None,
            time: None,
            position: None,
            message,
            loss: Loss::default(),
            needs_key: false,
            breaks: None,
            provisional: None,
            spliced_offset: None,
        }
    }

    /// Sets the byte offset in the file.
    #[must_use]
    pub fn at_byte(self, offset: impl Into<Option<u64>>) -> Self {
        Self { offset: offset.into(), ..self }
    }

    /// The problem of a failed read.
    pub fn unreadable(file: &str, cause: &dyn fmt::Display) -> Self {
        Self::new(
            Severity::Error,
            ProblemKind::File,
            file,
            format!("{UNREADABLE}{}", Printable(&cause.to_string())),
        )
    }

    /// Whether the file did not give its bytes, which says nothing of the trace in it.
    pub fn is_failed_read(&self) -> bool {
        self.kind == ProblemKind::File && self.message.starts_with(UNREADABLE)
    }

    /// Where it is in its stream, to compare with [`Event::packet_offset`].
    #[doc(hidden)]
    pub fn stream_offset(&self) -> Option<u64> {
        self.spliced_offset.or(self.offset)
    }

    /// Whether it is only that the file ends too soon, as one does while it is written.
    #[doc(hidden)]
    pub fn is_unfinished(&self) -> bool {
        self.provisional == Some(Provisional::Unfinished)
    }

    /// A problem in the metadata at the path `file`.
    pub fn in_metadata(file: &str, Diagnostic { severity, message, position }: Diagnostic) -> Self {
        Self { position, ..Self::new(severity, ProblemKind::Metadata, file, message) }
    }

    /// An error about the fields of an event, in the stream at the path `file`.
    pub fn in_event(file: &str, event: &Event<'_>, message: String) -> Self {
        let problem = Self::new(Severity::Error, ProblemKind::Field, file, message);
        Self { offset: Some(event.offset()), time: event.time(), ..problem }
    }

    /// A warning that events were lost in the stream at the path `file`, which no counter tells of.
    #[doc(hidden)]
    pub fn of_unpaired(file: &str, time: Nanos, message: String) -> Self {
        let problem = Self::new(Severity::Warning, ProblemKind::LostEvents, file, message);
        Self { time: Some(time), ..problem }
    }

    /// A problem in the stream at the path `file`.
    pub fn in_stream(file: &str, notice: &Notice, metadata: &Metadata) -> Self {
        let kind = match notice.kind {
            NoticeKind::Gap(_) if notice.is_other_file() => ProblemKind::File,
            NoticeKind::Gap(_) | NoticeKind::TakenOut(_) => ProblemKind::Gap,
            NoticeKind::LostEvents(_) => ProblemKind::LostEvents,
            NoticeKind::LostPackets(_) => ProblemKind::LostPackets,
            NoticeKind::Restart { .. } | NoticeKind::CounterStepsBack => ProblemKind::Restart,
            NoticeKind::ClockStepsBack(_)
            | NoticeKind::OutOfOrder { .. }
            | NoticeKind::HiddenWraps(_)
            | NoticeKind::Rollover(_)
            | NoticeKind::DoubtfulTime
            | NoticeKind::DamagedBeginning => ProblemKind::Clock,
            NoticeKind::OpenPacket | NoticeKind::NoPadding => ProblemKind::Field,
            NoticeKind::ForeignUuid(_) => ProblemKind::Uuid,
            _ => ProblemKind::File,
        };
        let (breaks, mut loss) = (Discontinuity::of(notice), Loss::default());
        match notice.kind {
            NoticeKind::Gap(ref gap) if breaks.is_some() => loss.skipped_bytes = gap.length,
            NoticeKind::TakenOut(bytes) => loss.skipped_bytes = bytes,
            NoticeKind::LostEvents(count) => loss.lost_events = count,
            NoticeKind::LostPackets(count) => loss.lost_packets = count,
            _ => {}
        }
        let offset = Some(notice.offset).filter(|_| kind != ProblemKind::File);
        Self {
            offset,
            time: notice.time,
            needs_key: matches!(&notice.kind, NoticeKind::Gap(gap) if gap.cause == Cause::Packing(PackingFault::NoKey)),
            loss,
            breaks,
            provisional: Provisional::of(notice),
            ..Self::new(notice.severity(), kind, file, notice.describe(metadata))
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, message) = (Printable(&self.file), &self.message);
        match (&self.position, self.offset) {
            (Some(at), _) => {
                write!(out, "{file}:{}:{}: {message}\n{}", at.line, at.column, at.excerpt)
            }
            (None, Some(offset)) => write!(out, "{file}: byte {offset}: {message}"),
            (None, None) => write!(out, "{file}: {message}"),
        }
    }
}

impl std::error::Error for Problem {}
