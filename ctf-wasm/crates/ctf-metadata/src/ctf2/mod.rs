//! The front end for CTF 2: a sequence of JSON fragments.

mod classes;
mod clocks;
mod fragments;
mod lttng;
mod properties;
mod roles;
mod scalars;
mod write;

pub use roles::has_name;
pub use write::to_ctf2;

use crate::diagnostic::{Outcome, Report};
use crate::json::{JsonNode, JsonValue, Parser, RECORD_SEPARATOR};
use crate::lower::{Aliases, Lowering};
use crate::source::MetadataText;
use crate::{Dialect, Metadata};
use ctf_core::limits;
use foldhash::HashMap;

struct Ctf2Reader<'r> {
    lowering: Lowering<'r>,
    aliases: Aliases,
    /// The index of each clock class by its id, unless it has an error.
    clocks: HashMap<String, Outcome<usize>>,
    /// The same, by identity.
    clock_identities: HashMap<String, Outcome<usize>>,
    /// For the timestamps of stream classes that name no clock.
    default_clock: Option<usize>,
    has_trace_class: bool,
    has_stream_class: bool,
}

pub(crate) fn read(source: &MetadataText, report: &mut Report) -> Outcome<Metadata> {
    let fragments = split(&source.text, report)?;
    let mut reader = Ctf2Reader {
        lowering: Lowering::new(Dialect::Ctf2, report),
        aliases: Aliases::default(),
        clocks: HashMap::default(),
        clock_identities: HashMap::default(),
        default_clock: None,
        has_trace_class: false,
        has_stream_class: false,
    };
    reader.fragments(&fragments)?;
    let Lowering { metadata, report, .. } = &mut reader.lowering;
    if let Some(packets) = source.packets {
        if packets.version != Some((2, 0)) {
            report.violation(None, "the packets of CTF 2 metadata must have the version 2.0");
        }
        if metadata.uuid.is_some_and(|uuid| uuid != packets.uuid) {
            let message = format!("the metadata packets carry another UUID, {}", packets.uuid);
            report.violation(None, message);
        }
    }
    Ok(reader.lowering.finish())
}

/// The fragments. A fault of syntax costs only its own.
fn split<'t>(text: &'t str, report: &mut Report) -> Outcome<Vec<Outcome<JsonNode<'t>>>> {
    let (parser, mut fragments, mut start) = (Parser::new(text), Vec::new(), 0);
    // Editors and terminals drop the separators, and early versions of CTF 2 had one array instead.
    let mut first_unseparated = None;
    let mut unreadable = 0;
    for record in text.split(RECORD_SEPARATOR) {
        let (mut range, mut is_separated) = (start..start + record.len(), start > 0);
        start = range.end + 1;
        while let Some(parsed) = parser.value(&mut range, report) {
            unreadable += usize::from(parsed.is_err());
            if unreadable > limits::UNREADABLE_FRAGMENTS {
                let limit = limits::UNREADABLE_FRAGMENTS;
                let message = format!("more than the limit of {limit} fragments are not JSON");
                return Err(report.refusal(Some(start - 1 - record.len()), message));
            }
            let at = parsed.as_ref().ok().and_then(JsonNode::at);
            if !std::mem::take(&mut is_separated) {
                first_unseparated = first_unseparated.or(at);
            }
            match parsed {
                Ok(JsonNode { value: JsonValue::Array(items), .. }) if fragments.is_empty() => {
                    first_unseparated = at;
                    fragments.extend(items.into_iter().map(Ok));
                }
                parsed => fragments.push(parsed.map_err(|syntax| syntax.reported)),
            }
        }
    }
    if first_unseparated.is_some() {
        report.violation(first_unseparated, "each fragment must follow a record separator (0x1E)");
    }
    Ok(fragments)
}
