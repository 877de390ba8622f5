//! What a conversion is to write.

use super::Format;
use ctf_parallel::Workers;
use std::borrow::Cow;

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
    /// For HTML, Perfetto and Parquet, and for the names that a cut keeps: the text of a file of rules.
    pub rules: String,
    /// For HTML: the viewer's page. Without it, the events are written as plain pages.
    pub viewer: Option<Cow<'static, str>>,
    /// The threads that may share the work. The output is the same with any.
    pub workers: Workers,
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
            workers: Workers::default(),
        }
    }
}
