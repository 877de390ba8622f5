//! Common Trace Format metadata: from text to one [`Metadata`] model, and from that to a program
//! for `ctf-core`.
//!
//! Each dialect has a front end that declares types. `lower` expands them into the model and
//! resolves what refers to what. Nothing after that depends on the dialect.

mod aside;
mod compile;
pub mod ctf2;
mod diagnostic;
mod json;
mod known;
mod lower;
mod map;
mod model;
mod offsets;
mod printable;
mod proposal;
mod setting;
mod source;
mod target;
mod text;
mod to_rust;
pub mod tsdl;
mod values;

pub use aside::Aside;
pub use compile::{Compiled, Fusion};
pub use ctf2::to_ctf2;
pub use diagnostic::{Diagnostic, Position, Severity, excerpt};
pub use lower::interchange_exponent_bits;
pub use map::{Extent, FieldMap, MappedField, Part, map_fields};
pub use model::*;
pub use offsets::with_raised_offsets;
pub use printable::Printable;
pub use setting::with_setting;
pub use source::{METADATA_MAGIC, MetadataPacket, packetize};
pub use target::{Indescribable, Target, check_room};
pub use text::{FileEncoding, UnmarkedUtf16, decode_text};
pub use to_rust::to_rust;
pub use uuid::Uuid;
pub use values::{FieldError, Fields, FromValue, Value, ValueCollector};

use diagnostic::{Outcome, Report};
use source::{End, MetadataText};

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
    parse_as(bytes, None)
}

/// Like [`parse`], in this dialect rather than the one that the text looks like.
pub fn parse_as(bytes: &[u8], dialect: Option<Dialect>) -> Parsed {
    let (parsed, has_rest) = parse_up_to(End::FirstNul, bytes, dialect);
    let is_sound = |its: &Parsed| its.diagnostics.iter().all(|it| it.severity < Severity::Error);
    if !has_rest || is_sound(&parsed) {
        return parsed;
    }
    // A NUL in the middle of a declaration is no end. It may be damage, with more classes after it.
    let (whole, _) = parse_up_to(End::File, bytes, dialect);
    let classes = |its: &Parsed| its.metadata.as_ref().map(|metadata| metadata.events.len());
    let is_better =
        is_sound(&whole) || parsed.metadata.is_none() || classes(&whole) > classes(&parsed);
    if is_better { whole } else { parsed }
}

/// It also says whether anything was left out after that end.
fn parse_up_to(end: End, bytes: &[u8], dialect: Option<Dialect>) -> (Parsed, bool) {
    let (mut report, mut has_rest) = (Report::default(), false);
    let source = source::unwrap(bytes, end, &mut has_rest, &mut report);
    let metadata = source.as_ref().ok().and_then(|source| read(source, dialect, &mut report).ok());
    let is_packetized = source.as_ref().is_ok_and(|source| source.packets.is_some());
    let text = source.map(|source| source.text).unwrap_or_default();
    (Parsed { diagnostics: report.locate(&text), text, is_packetized, metadata }, has_rest)
}

fn read(source: &MetadataText, dialect: Option<Dialect>, report: &mut Report) -> Outcome<Metadata> {
    match dialect.or_else(|| json_dialect(&source.text)) {
        Some(Dialect::Ctf2) => ctf2::read(source, report),
        Some(Dialect::Proposal) => proposal::read(source, report),
        dialect => tsdl::read(source, dialect, report),
    }
}

/// TSDL cannot start as either form of JSON does.
fn json_dialect(text: &str) -> Option<Dialect> {
    let text = text.trim_start();
    match text.strip_prefix('[') {
        Some(items) if items.trim_start().starts_with('{') => Some(Dialect::Ctf2),
        Some(_) => Some(Dialect::Proposal),
        None => text.starts_with([json::RECORD_SEPARATOR, '{']).then_some(Dialect::Ctf2),
    }
}
