//! The front end for TSDL, the language of CTF 1.8 and of the draft before it.

mod attributes;
mod blocks;
mod compounds;
mod edit;
mod grammar;
mod notes;
mod roles;
mod scalars;
mod scopes;
mod syntax;
mod tokens;
mod wording;

pub use edit::quoted;
pub(crate) use edit::{with_offset, with_setting};
pub use roles::{name_of_role, role_of_name};
pub use syntax::is_keyword;

use crate::diagnostic::{Outcome, Report};
use crate::lower::Lowering;
use crate::source::MetadataText;
use crate::{Dialect, Metadata};
use blocks::{Blocks, TraceBlock};
use ctf_core::Role;
use notes::Notes;
use scopes::Resolver;

/// With no `dialect`, the text decides between the two.
pub(crate) fn read(
    source: &MetadataText,
    dialect: Option<Dialect>,
    report: &mut Report,
) -> Outcome<Metadata> {
    let text = tokens::with_plain_identifiers(&source.text);
    let mut notes = Notes { text: &text, report, draft_spellings: Vec::new(), shift: 0 };
    let statements = grammar::parse(&mut notes)?;
    let mut resolver = Resolver::new(notes);
    let mut blocks = Blocks::read(&statements, &mut resolver);
    // The model can then have its memory. Fresh memory is slow to fill.
    drop(statements);
    let Resolver { notes, clock_uses, late_violations, useless_tags, .. } = resolver;
    for (at, name) in clock_uses.iter().filter(|(_, name)| !blocks.clock_names.contains(name)) {
        notes.report.violation(
            *at,
            format!("no clock is named `{name}`; it is taken to count nanoseconds"),
        );
    }
    let Notes { report, mut draft_spellings, .. } = notes;
    let trace = blocks.trace.take();
    // An earlier mistake is the likely cause, and so must be listed first.
    let at = (report.additions > 0).then_some(source.text.len());
    let trace =
        trace.unwrap_or_else(|| Err(report.error(at, "the metadata has no `trace` block")))?;

    let mut lowering = Lowering::new(Dialect::Ctf1, report);
    lower(&trace, blocks, &mut lowering)?;
    let Lowering { metadata, report, .. } = &mut lowering;
    for (at, cause) in useless_tags {
        if !report.has(at) {
            report.violation(at, cause);
        }
    }
    source.check_order(trace.order, trace.at, report);
    let uuid_field = metadata.with_role(metadata.packet_header, Role::Uuid).map(|id| &metadata[id]);
    if let Some(field) = uuid_field.filter(|field| &*field.name == "trace_uuid") {
        draft_spellings.push((field.declared_at, "`trace_uuid` is `uuid`"));
    }

    let is_older = matches!(trace.version, (Some(0), _) | (Some(1), Some(..8)));
    let looks_older = !has_signature(source) && (is_older || !draft_spellings.is_empty());
    if dialect.map_or(looks_older, |dialect| dialect == Dialect::Draft) {
        (metadata.dialect, metadata.sizes_in_bytes) = (Dialect::Draft, None);
    } else {
        for (at, instead) in draft_spellings {
            report.violation(at, format!("in CTF 1.8, {instead}"));
        }
        late_violations.into_iter().for_each(|(at, message)| report.violation(at, message));
        if trace.version != (Some(1), Some(8)) {
            report.violation(trace.at, "a CTF 1.8 trace must have `major = 1` and `minor = 8`");
        }
    }
    if trace.order.is_none() {
        let message = "the trace needs a `byte_order`";
        if metadata.with_role(metadata.packet_header, Role::Magic).is_none() {
            return Err(report.error(trace.at, message));
        } else if metadata.dialect == Dialect::Ctf1 {
            report.violation(trace.at, format!("{message}; that of the magic number is used"));
        }
    }
    if let (Some(packets), Some(uuid)) = (source.packets, trace.uuid)
        && packets.uuid != uuid
    {
        report.violation(
            trace.at,
            format!("the metadata packets carry another UUID, {}", packets.uuid),
        );
    }
    Ok(lowering.finish())
}

fn has_signature(source: &MetadataText) -> bool {
    let comment = source.text.trim_start().strip_prefix("/*").unwrap_or_default();
    comment.trim_start().starts_with("CTF 1.8")
        || source.packets.is_some_and(|packets| packets.version == Some((1, 8)))
}

fn lower(trace: &TraceBlock, blocks: Blocks, lowering: &mut Lowering<'_>) -> Outcome<()> {
    let metadata = &mut lowering.metadata;
    (metadata.uuid, metadata.native_order) = (trace.uuid, trace.order);
    metadata.environment = blocks.environment.unwrap_or_default();
    (metadata.clocks, metadata.callsites) = (blocks.clocks, blocks.callsites);
    lowering.packet_header(trace.packet_header.clone())?;
    if blocks.streams.is_empty() {
        lowering.stream(trace.at, 0, Ok(Default::default()))?;
    }
    let has_several = blocks.streams.len() > 1;
    for (at, id, roots) in blocks.streams {
        if has_several && id.is_none() && roots.is_ok() {
            lowering.report.violation(at, "one of several streams needs an `id`");
        }
        // The other stream classes serve without one that has an error.
        lowering.stream(at, id.unwrap_or(0), roots).ok();
    }
    // For each stream class: whether an event has an id, and the place of one that has none.
    let mut ids = vec![(false, None); lowering.metadata.streams.len()];
    for event in blocks.events {
        if has_several && event.stream_id.is_none() {
            let message = "there are several streams, so an event needs a `stream_id`";
            lowering.report.violation(event.at, message);
        }
        let stream_id = event.stream_id.or(lowering.only_stream_id()).unwrap_or(0);
        let index = lowering.metadata.events.len();
        lowering.event(event.at, stream_id, event.class, event.roots);
        match lowering.metadata.events.get(index) {
            Some(class) if event.has_id => ids[class.stream].0 = true,
            Some(class) => ids[class.stream].1 = event.at,
            None => {}
        }
    }
    for (_, at) in ids.into_iter().filter(|(has_id, at)| *has_id && at.is_some()) {
        lowering.report.violation(at, "one of a stream's several events needs an `id`");
    }
    roles::assign(lowering);
    Ok(())
}
