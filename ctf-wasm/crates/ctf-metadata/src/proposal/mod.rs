//! The front end for CTF2-PROP-1.0: one JSON array of fragments.

mod fragments;
mod tags;
mod types;
mod values;

pub(crate) use values::STANDARD;

use crate::diagnostic::{Outcome, Report};
use crate::json::{JsonNode, JsonValue, Parser};
use crate::lower::{Aliases, Lowering};
use crate::source::MetadataText;
use crate::{Dialect, Kind, Metadata};
use foldhash::HashMap;

pub(crate) const VERSION: &str = "CTF 2";

struct ProposalReader<'r> {
    lowering: Lowering<'r>,
    aliases: Aliases,
    /// The index of each clock class by its name, unless it has an error.
    clocks: HashMap<String, Outcome<usize>>,
    has_trace_class: bool,
}

pub(crate) fn read(source: &MetadataText, report: &mut Report) -> Outcome<Metadata> {
    let fragments = split(&source.text, report)?;
    let mut reader = ProposalReader {
        lowering: Lowering::new(Dialect::Proposal, report),
        aliases: Aliases::default(),
        clocks: HashMap::default(),
        has_trace_class: false,
    };
    reader.fragments(&fragments[1..])?;
    reader.lowering.add_roles_by_name();
    check_byte_order(&mut reader.lowering)?;
    source.check_order(reader.lowering.metadata.native_order, None, reader.lowering.report);
    Ok(reader.lowering.finish())
}

/// The version and the fragments, up to any fault of syntax.
fn split<'t>(text: &'t str, report: &mut Report) -> Outcome<Vec<JsonNode<'t>>> {
    let (parser, mut rest) = (Parser::new(text), 0..text.len());
    let items = match parser.value(&mut rest, report) {
        Some(Ok(JsonNode { value: JsonValue::Array(items), .. })) => items.into(),
        Some(Err(syntax)) if syntax.items.is_empty() => return Err(syntax.reported),
        Some(Err(syntax)) => syntax.items,
        _ => Vec::new(),
    };
    if !text[rest.clone()].trim().is_empty() {
        report.violation(Some(rest.start), "what follows the array is ignored");
    }
    if items.first().and_then(JsonNode::as_str) != Some(VERSION) {
        return Err(
            report.error(Some(0), format!("this must be an array that starts with \"{VERSION}\""))
        );
    }
    Ok(items)
}

/// With no default byte order, every field needs one of its own.
fn check_byte_order(Lowering { metadata, report, .. }: &mut Lowering<'_>) -> Outcome<()> {
    let lacking = metadata.fields.iter().find(|field| {
        let layout = match &field.kind {
            Kind::Float { layout, .. } => Some(*layout),
            other => other.integer().and_then(|integer| integer.layout),
        };
        layout.is_some_and(|layout| layout.order.is_none())
    });
    let Some(at) =
        lacking.filter(|_| metadata.native_order.is_none()).map(|field| field.declared_at)
    else {
        return Ok(());
    };
    let message = "this field has no `byte-order`, and the trace class no `default-byte-order`";
    if metadata.with_role(metadata.packet_header, ctf_core::Role::Magic).is_none() {
        return Err(report.error(at, message));
    }
    report.violation(at, format!("{message}; that of the magic number is used"));
    Ok(())
}
