//! What stands between an event's time and its fields.

use super::TextOptions;
use super::style::HeaderField;
use ctf_metadata::{EventClass, Metadata, Printable};

/// As LTTng numbers them.
const LOG_LEVELS: [&str; 15] = [
    "EMERG",
    "ALERT",
    "CRIT",
    "ERR",
    "WARNING",
    "NOTICE",
    "INFO",
    "DEBUG_SYSTEM",
    "DEBUG_PROGRAM",
    "DEBUG_PROCESS",
    "DEBUG_MODULE",
    "DEBUG_UNIT",
    "DEBUG_FUNCTION",
    "DEBUG_LINE",
    "DEBUG",
];

/// `name` is shown in place of the class's own. `path` is that of its trace.
pub(super) fn title(
    (metadata, path): (&Metadata, &str),
    class: &EventClass,
    name: Option<&str>,
    options: &TextOptions,
) -> String {
    let TextOptions { names, colours, .. } = options;
    let setting = |name| metadata.setting(name).map(ToString::to_string);
    let level = class.log_level.and_then(|level| {
        Some(format!("TRACE_{} ({level})", LOG_LEVELS.get(usize::try_from(level).ok()?)?))
    });
    let parts = [
        (HeaderField::Hostname, "trace:hostname", setting("hostname")),
        (HeaderField::Domain, "trace:domain", setting("domain")),
        (HeaderField::Procname, "trace:procname", setting("procname")),
        (HeaderField::Vpid, "trace:vpid", setting("vpid").map(|pid| format!("({pid})"))),
        (HeaderField::LogLevel, "loglevel", level),
        (HeaderField::ModelUri, "model.emf.uri", class.model_uri.clone()),
    ];
    let parts = parts.into_iter().filter(|(field, ..)| options.fields.contains(field));
    let parts = (options.trace_paths.then(|| ("trace:path", path.to_owned())).into_iter())
        .chain(parts.filter_map(|(_, label, text)| Some((label, text?))));
    let parts: Vec<_> = parts.map(|(label, text)| (label, Printable(&text).to_string())).collect();
    let trace = options
        .fields
        .contains(&HeaderField::Trace)
        .then(|| setting("hostname").unwrap_or_default());
    let trace = trace.map(|name| Printable(&name).to_string());
    let name = match name {
        Some(name) => format!("{}{}{}", colours.event_name, Printable(name), colours.reset),
        None => format!("{}<unknown>{}", colours.unknown, colours.reset),
    };
    // The odd separators around the trace's name, and those of events with no time, are Babeltrace's.
    if !names.header {
        let origin: Vec<_> = parts.into_iter().map(|(_, text)| text).collect();
        let space = if origin.is_empty() { "" } else { " " };
        return format!("{}{}{space}{name}: ", trace.unwrap_or_default(), origin.join(":"));
    }
    let comma = if metadata.streams[class.stream].clock.is_some() { ", " } else { "" };
    let parts =
        (trace.map(|name| ("trace", name + ", ")).into_iter()).chain(parts).chain([("name", name)]);
    parts.map(|(label, text)| format!("{comma}{}{text}", colours.label(label))).collect::<String>()
        + ", "
}
