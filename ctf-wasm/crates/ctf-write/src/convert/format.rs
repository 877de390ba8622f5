//! What a conversion is to write.

use std::borrow::Cow;
use std::str::FromStr;

/// An output format. It parses from its [name](Format::name).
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

impl Format {
    /// Every format.
    pub const ALL: &[Self] =
        &[Self::Ctf1, Self::Ctf2, Self::Json, Self::Html, Self::Perfetto, Self::Vcd, Self::Parquet];

    /// What options call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ctf1 => "ctf1",
            Self::Ctf2 => "ctf2",
            Self::Json => "json",
            Self::Html => "html",
            Self::Perfetto => "perfetto",
            Self::Vcd => "vcd",
            Self::Parquet => "parquet",
        }
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|format| format.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|format| format.name()).collect();
            format!("the formats are {}", names.join(", "))
        })
    }
}

/// The format, and the options that only some formats have.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The format.
    pub format: Format,
    /// The name of the file or the folder, without the folder that it is in.
    pub name: String,
    /// For CTF: whether the metadata is in packets.
    pub packetized_metadata: bool,
    /// For JSON CTF: whether the metadata is a file of its own.
    pub external_metadata: bool,
    /// For HTML and Perfetto, and for the names that a cut keeps: the text of a file of rules.
    pub rules: String,
    /// For HTML: the viewer's page. Without it, the events are written as plain pages.
    pub viewer: Option<Cow<'static, str>>,
}

impl Settings {
    /// With no options.
    pub fn new(format: Format, name: impl Into<String>) -> Self {
        Self {
            format,
            name: name.into(),
            packetized_metadata: false,
            external_metadata: false,
            rules: String::new(),
            viewer: None,
        }
    }
}
