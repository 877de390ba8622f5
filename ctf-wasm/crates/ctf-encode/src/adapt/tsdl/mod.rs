//! An adapted model as TSDL.

mod paths;
mod types;

pub(crate) use paths::Paths;

use crate::adapt::identifiers::new_identifier;
use ctf_core::{ByteOrder, FieldId, Role};
use ctf_metadata::tsdl::quoted;
use ctf_metadata::{Callsite, ClockClass, EventClass, Metadata, Setting, StreamClass, Uuid};
use foldhash::HashSet;
use std::fmt::Display;

/// Babeltrace 2.0.4 takes these for strings without looking.
const TEXT_SETTINGS: [&str; 5] = ["hostname", "domain", "procname", "tracer_name", "trace_name"];

/// `metadata` must be what `adapt` made for CTF 1.8.
pub(crate) fn to_tsdl(metadata: &Metadata) -> String {
    let paths = &Paths::new(metadata);
    let mut blocks = vec![
        TsdlBlock::default()
            .with("major", 1)
            .with("minor", 8)
            .text("uuid", metadata.uuid.map(|uuid| uuid.to_string()).as_deref())
            .with("byte_order", order_name(metadata.native_order))
            .scope("packet.header", metadata, paths, metadata.packet_header)
            .finish("trace"),
    ];
    blocks.extend((!metadata.environment.is_empty()).then(|| environment(metadata)));
    blocks.extend(metadata.clocks.iter().map(clock));
    // Babeltrace refuses an id that no field of the packet header can give.
    let has_ids = metadata.with_role(metadata.packet_header, Role::StreamClassId).is_some();
    let id_of = |stream: &StreamClass| has_ids.then_some(stream.id);
    blocks.extend(metadata.streams.iter().map(|stream| {
        TsdlBlock::default()
            .maybe("id", id_of(stream))
            .scope("packet.context", metadata, paths, stream.packet_context)
            .scope("event.header", metadata, paths, stream.event_header)
            .scope("event.context", metadata, paths, stream.common_context)
            .finish("stream")
    }));
    let event =
        |class: &EventClass| event(metadata, paths, class, id_of(&metadata.streams[class.stream]));
    blocks.extend(metadata.events.iter().map(event));
    blocks.extend(metadata.callsites.iter().map(callsite));
    format!("/* CTF 1.8 */\n\n{}", blocks.join("\n"))
}

fn environment(metadata: &Metadata) -> String {
    let mut taken = HashSet::default();
    let entries = metadata.environment.iter().fold(TsdlBlock::default(), |block, (name, value)| {
        let name = new_identifier(name, &mut taken);
        match value {
            Setting::Integer(number)
                if i64::try_from(*number).is_ok() && !TEXT_SETTINGS.contains(&&*name) =>
            {
                block.with(&name, number)
            }
            other => block.text(&name, Some(&other.to_string())),
        }
    });
    entries.finish("env")
}

fn clock(clock: &ClockClass) -> String {
    let (seconds, cycles) = clock.offset();
    TsdlBlock::default()
        .with("name", &clock.name)
        .text(
            "uuid",
            clock.uid.as_deref().filter(|uid| uid.len() == 36 && Uuid::try_parse(uid).is_ok()),
        )
        .text("description", clock.description.as_deref())
        .with("freq", clock.frequency)
        .with("precision", clock.precision)
        .with("offset_s", seconds)
        .with("offset", cycles)
        .with("absolute", clock.origin.as_deref() == Some(ClockClass::UNIX_EPOCH))
        .finish("clock")
}

fn event(metadata: &Metadata, paths: &Paths, class: &EventClass, stream_id: Option<u64>) -> String {
    TsdlBlock::default()
        .text("name", Some(class.name.as_deref().unwrap_or("<unknown>")))
        .with("id", class.id)
        .maybe("stream_id", stream_id)
        .maybe("loglevel", class.log_level.filter(|&level| level >= 0))
        .text("model.emf.uri", class.model_uri.as_deref())
        .scope("context", metadata, paths, class.specific_context)
        .scope("fields", metadata, paths, class.payload)
        .finish("event")
}

fn callsite(site: &Callsite) -> String {
    TsdlBlock::default()
        .text("name", site.name.as_deref())
        .text("func", site.function.as_deref())
        .text("file", site.file.as_deref())
        .maybe("line", site.line)
        .maybe("ip", site.address.map(|address| format!("{address:#x}")))
        .finish("callsite")
}

fn order_name(order: Option<ByteOrder>) -> &'static str {
    if order == Some(ByteOrder::Big) { "be" } else { "le" }
}

#[derive(Default)]
struct TsdlBlock(String);

impl TsdlBlock {
    fn with(self, key: &str, value: impl Display) -> Self {
        Self(self.0 + &format!("\t{key} = {value};\n"))
    }

    fn maybe(self, key: &str, value: Option<impl Display>) -> Self {
        value.into_iter().fold(self, |block, value| block.with(key, value))
    }

    fn text(self, key: &str, text: Option<&str>) -> Self {
        self.maybe(key, text.map(quoted))
    }

    fn scope(self, key: &str, metadata: &Metadata, paths: &Paths, root: Option<FieldId>) -> Self {
        let Some(root) = root else { return self };
        Self(self.0 + &format!("\t{key} := {};\n", types::declaration(metadata, paths, root, 1)))
    }

    fn finish(self, keyword: &str) -> String {
        format!("{keyword} {{\n{}}};\n", self.0)
    }
}
