//! What a capture knows and its stream files cannot show: true times, gaps, and packets that were
//! set aside. `docs/capture.md` has the format of the file that holds them.

use std::fmt::Write;

/// A place at which the bytes of a stream do not simply go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seam {
    /// Where a packet starts or, with no packets, an event; or where the file ends.
    pub offset: u64,
    /// What is there.
    pub kind: SeamKind,
}

/// What a [`Seam`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeamKind {
    /// The packet or the event has this true time, in cycles.
    Time(Leap, u64),
    /// Events may be missing. This many bytes were taken out, as far as that is known.
    Gap(u64),
    /// A packet that does not decode belongs here.
    SetAside {
        /// Its offset in the file of such packets.
        from: u64,
        /// Its size.
        length: u64,
    },
}

/// Why a time is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leap {
    /// The file starts after its clock has wrapped.
    Start,
    /// The event was written after later ones.
    Late,
    /// The host saw a long time pass.
    Silence,
    /// The count of cycles behind the clock rolled over.
    Rollover,
    /// The time is only the likeliest.
    Doubt,
}

const LEAPS: [(Leap, &str); 5] = [
    (Leap::Start, "start"),
    (Leap::Late, "late"),
    (Leap::Silence, "silence"),
    (Leap::Rollover, "rollover"),
    (Leap::Doubt, "doubt"),
];

impl Seam {
    /// The folder of a capture that other readers pass over.
    pub const FOLDER: &str = ".hw-bridge";
    /// The name of the file in that folder that has the seams.
    pub const FILE: &str = "seams.tsv";
    /// The file with the packets that do not decode. A flight recorder adds a part's number.
    pub const SET_ASIDE_FILE: &str = "undecodable";
    /// The first line of [`Seam::FILE`].
    pub const HEADING: &str = "stream\toffset\tkind\tvalue\tfrom\n";

    /// Adds its line, as a seam of the stream file with this name.
    pub fn write(&self, stream: &str, text: &mut String) {
        let (kind, value, from) = match self.kind {
            SeamKind::Time(leap, cycles) => (LEAPS[leap as usize].1, cycles, 0),
            SeamKind::Gap(bytes) => ("gap", bytes, 0),
            SeamKind::SetAside { from, length } => ("undecodable", length, from),
        };
        writeln!(text, "{stream}\t{}\t{kind}\t{value}\t{from}", self.offset).ok();
    }

    /// The name of a stream file and its seam, from a line without its end.
    pub fn parse(line: &str) -> Option<(&str, Self)> {
        let [stream, offset, kind, value, from] =
            line.split('\t').collect::<Vec<_>>().try_into().ok()?;
        let value = value.parse().ok()?;
        let kind = match kind {
            "gap" => SeamKind::Gap(value),
            "undecodable" => SeamKind::SetAside { from: from.parse().ok()?, length: value },
            _ => SeamKind::Time(LEAPS.iter().find(|(_, name)| *name == kind)?.0, value),
        };
        Some((stream, Self { offset: offset.parse().ok()?, kind }))
    }
}
