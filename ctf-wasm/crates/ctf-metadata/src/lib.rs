//! Common Trace Format metadata: from text to one [`Metadata`] model, and from that to a program
//! for `ctf-core`.
//!
//! Each dialect has a front end that declares types. `lower` expands them into the model and
//! resolves what refers to what. Nothing after that depends on the dialect.

mod compile;
mod diagnostic;
mod lower;
mod model;
mod printable;
mod source;
mod tsdl;

pub use compile::{Compiled, Fusion};
pub use diagnostic::{Diagnostic, Position, Severity};
pub use model::*;
pub use printable::Printable;
pub use uuid::Uuid;

use diagnostic::Report;

/// What came of reading a metadata file.
#[derive(Debug)]
#[non_exhaustive]
pub struct Parsed {
    /// The metadata as text, out of its packets.
    pub text: String,
    /// Whether the file held it in packets.
    pub is_packetized: bool,
    /// All that could be understood, or `None` if no stream can be read with it.
    pub metadata: Option<Metadata>,
    /// The problems, in the order of the text.
    pub diagnostics: Vec<Diagnostic>,
}

/// Reads a metadata file. It goes on after a problem wherever the rest still has a meaning.
pub fn parse(bytes: &[u8]) -> Parsed {
    let mut report = Report::default();
    let source = source::unwrap(bytes, &mut report);
    let metadata = source.as_ref().ok().and_then(|source| tsdl::read(source, &mut report).ok());
    let is_packetized = source.as_ref().is_ok_and(|source| source.packets.is_some());
    let text = source.map(|source| source.text).unwrap_or_default();
    Parsed { diagnostics: report.locate(&text), text, is_packetized, metadata }
}
