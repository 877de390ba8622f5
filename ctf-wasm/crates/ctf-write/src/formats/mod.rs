//! The formats that a conversion can write. A new one is a module, and its entries in this file.

mod html;
mod packets;
#[cfg(feature = "parquet")]
mod parquet;
mod perfetto;
mod scalars;
mod settings;
mod time_axis;
mod values;
mod vcd;

pub use settings::Settings;

use crate::writer::{ConversionSource, Outbox, Writer, Written};
use FormatOption::{ExternalMetadata, PacketizedMetadata, Rules, Symbols};
use ctf_metadata::Target;
use packets::{BinaryWriter, JsonWriter};
use std::str::FromStr;

/// An output format. It parses from its [name](FormatInfo::name).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A trace's folder in CTF 1.8.
    Ctf1,
    /// A trace's folder in CTF 2.
    Ctf2,
    /// JSON CTF.
    Json,
    /// The viewer with the trace inside.
    Html,
    /// Perfetto's protobuf trace.
    Perfetto,
    /// A value change dump.
    Vcd,
    /// A folder with a table for each event class. It needs the feature `parquet`.
    Parquet,
}

/// What the command line, the package and the page know of a format.
#[non_exhaustive]
pub struct FormatInfo {
    /// What options call it.
    pub name: &'static str,
    /// What people call it.
    pub title: &'static str,
    /// What it is good for.
    pub purpose: &'static str,
    /// The usual ending of its file, with the dot. It is empty for a folder.
    pub ending: &'static str,
    /// The options that apply to it.
    pub options: &'static [FormatOption],
    /// Whether it puts the events of all traces on one axis of time.
    pub merges_traces: bool,
    pub(crate) start: StartWriter,
}

type StartWriter = fn(&ConversionSource, &Settings, &mut Outbox) -> Written<Box<dyn Writer>>;

/// Something that only some formats take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FormatOption {
    /// [`Settings::packetized_metadata`].
    PacketizedMetadata,
    /// [`Settings::external_metadata`].
    ExternalMetadata,
    /// [`Settings::rules`].
    Rules,
    /// The [names of addresses](ctf_read::TraceSet::name_addresses).
    Symbols,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] =
        &[Self::Ctf1, Self::Ctf2, Self::Json, Self::Html, Self::Perfetto, Self::Vcd, Self::Parquet];

    /// Its names, its options and its writer.
    pub fn info(self) -> FormatInfo {
        match self {
            Self::Ctf1 => FormatInfo {
                name: "ctf1",
                title: "CTF 1.8",
                purpose: "for Babeltrace and Trace Compass",
                ending: "",
                options: &[PacketizedMetadata, Rules],
                merges_traces: false,
                start: |source, settings, _| {
                    Ok(Box::new(BinaryWriter::new(source, settings, Some(Target::Ctf1))?))
                },
            },
            Self::Ctf2 => FormatInfo {
                name: "ctf2",
                title: "CTF 2",
                purpose: "for newer readers",
                start: |source, settings, _| {
                    Ok(Box::new(BinaryWriter::new(source, settings, Some(Target::Ctf2))?))
                },
                ..Self::Ctf1.info()
            },
            Self::Json => FormatInfo {
                name: "json",
                title: "JSON CTF",
                purpose: "to edit, and open again",
                ending: ".json",
                options: &[ExternalMetadata, Rules],
                merges_traces: false,
                start: |source, settings, _| Ok(Box::new(JsonWriter::new(source, settings)?)),
            },
            Self::Html => FormatInfo {
                name: "html",
                title: "Web page",
                purpose: "the viewer with the trace inside, for a bug report",
                ending: ".html",
                options: &[Rules, Symbols],
                merges_traces: false,
                start: html::start,
            },
            Self::Perfetto => FormatInfo {
                name: "perfetto",
                title: "Perfetto",
                purpose: "threads, wakings, locks, spans, counters and instants",
                ending: ".pftrace",
                options: &[Rules, Symbols],
                merges_traces: true,
                start: |source, settings, out| {
                    Ok(Box::new(perfetto::Perfetto::new(source.set(), settings, out)?))
                },
            },
            Self::Vcd => FormatInfo {
                name: "vcd",
                title: "VCD",
                purpose: "fields as signals, for GTKWave and Surfer",
                ending: ".vcd",
                options: &[],
                merges_traces: true,
                start: |source, settings, out| {
                    Ok(Box::new(vcd::Vcd::new(source.set(), &settings.name, out)))
                },
            },
            Self::Parquet => FormatInfo {
                name: "parquet",
                title: "Parquet",
                purpose: "a folder with a table for each event class, and for spans, states, waits and findings",
                ending: "",
                options: &[Rules, Symbols],
                merges_traces: false,
                #[cfg(feature = "parquet")]
                start: |source, settings, out| {
                    Ok(Box::new(parquet::Parquet::new(source, settings, out)?))
                },
                #[cfg(not(feature = "parquet"))]
                start: |_, _, _| Err(crate::ConvertError::NoParquet),
            },
        }
    }

    /// What options call it.
    pub fn name(self) -> &'static str {
        self.info().name
    }
}

/// The error of a name that no [`Format`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the formats are {}", Format::ALL.iter().map(|its| its.name()).collect::<Vec<_>>().join(", "))]
pub struct UnknownFormat;

impl FromStr for Format {
    type Err = UnknownFormat;

    fn from_str(name: &str) -> Result<Self, UnknownFormat> {
        Self::ALL.iter().copied().find(|format| format.name() == name).ok_or(UnknownFormat)
    }
}

/// The index of the track that has the stream with this index.
fn track_of(set: &ctf_read::TraceSet, stream: usize) -> usize {
    set.tracks.partition_point(|track| track.end <= stream)
}
