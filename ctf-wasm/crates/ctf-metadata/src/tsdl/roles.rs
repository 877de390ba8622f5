//! TSDL gives fields their roles by name.

use crate::lower::Lowering;
use crate::{ClockClass, Field, Kind, Metadata, Scope};
use ctf_core::{FieldId, Role};
use foldhash::HashMap;
use std::sync::Arc;

/// A name, its role, and whether the field is left out of printed events. Those that Babeltrace
/// gives no meaning to are printed, as it prints them.
const NAMES: [(Scope, &str, Role, bool); 21] = [
    (Scope::PacketHeader, "magic", Role::Magic, true),
    (Scope::PacketHeader, "uuid", Role::Uuid, true),
    (Scope::PacketHeader, "trace_uuid", Role::Uuid, true),
    (Scope::PacketHeader, "stream_id", Role::StreamClassId, true),
    (Scope::PacketHeader, "stream_instance_id", Role::StreamId, true),
    (Scope::PacketContext, "packet_size", Role::TotalSize, true),
    (Scope::PacketContext, "content_size", Role::ContentSize, true),
    (Scope::PacketContext, "timestamp_begin", Role::Timestamp, true),
    (Scope::PacketContext, "timestamp_end", Role::EndTimestamp, true),
    (Scope::PacketContext, "events_discarded", Role::DiscardedEvents, true),
    (Scope::PacketContext, "packet_seq_num", Role::SequenceNumber, true),
    (Scope::PacketContext, "stream_packet_count", Role::SequenceNumber, false),
    (Scope::PacketContext, "stream_packet_count_bits", Role::SequenceBits, false),
    (Scope::PacketContext, "cpu_id", Role::Cpu, false),
    (Scope::PacketContext, "compression_scheme", Role::CompressionScheme, false),
    (Scope::PacketContext, "encryption_scheme", Role::EncryptionScheme, false),
    (Scope::PacketContext, "checksum_scheme", Role::ChecksumScheme, false),
    (Scope::PacketContext, "checksum", Role::Checksum, false),
    (Scope::PacketContext, "header_crc32", Role::HeaderCrc, false),
    (Scope::EventHeader, "id", Role::EventClassId, true),
    (Scope::EventHeader, "timestamp", Role::Timestamp, true),
];

/// The role that TSDL gives a field of this name in this scope.
pub fn role_of_name(scope: Scope, name: &str) -> Option<Role> {
    NAMES.iter().find(|entry| (entry.0, entry.1) == (scope, name)).map(|entry| entry.2)
}

/// The name that gives a field this role in this scope.
pub fn name_of_role(scope: Scope, role: Role) -> Option<&'static str> {
    NAMES.iter().find(|entry| (entry.0, entry.2) == (scope, role)).map(|entry| entry.1)
}

/// Assigns the roles, and the clock of each stream class.
pub(super) fn assign(lowering: &mut Lowering<'_>) {
    let metadata = &mut lowering.metadata;
    for id in (0..metadata.fields.len() as u32).map(FieldId) {
        let field = &mut metadata[id];
        field.bookkeeping |= field.is_padding();
        let Some((role, bookkeeping)) = role(&metadata[id]).filter(|_| !is_in_array(metadata, id))
        else {
            continue;
        };
        if suits(metadata, id, role) {
            metadata[id].roles.push(role);
            metadata[id].bookkeeping = bookkeeping;
        } else if bookkeeping {
            let Field { name, declared_at, .. } = &metadata[id];
            let needed = if role == Role::Uuid { "an array of 16 bytes" } else { "an integer" };
            lowering.report.warning(
                *declared_at,
                format!("`{name}` is not {needed}, so it is read as an ordinary field"),
            );
        }
    }
    let declared_clocks = metadata.clocks.len();
    let mut clocks: HashMap<_, _> =
        metadata.clocks.iter().map(|clock| clock.name.clone()).zip(0..).collect();
    for stream in 0..metadata.streams.len() {
        let Some(name) = stream_clock(lowering, stream, declared_clocks) else { continue };
        let metadata = &mut lowering.metadata;
        if name.is_none() && declared_clocks > 0 {
            metadata.streams[stream].clock = Some(0);
            continue;
        }
        let name = name.as_deref().unwrap_or("default").to_owned();
        let index = *clocks.entry(name).or_insert_with_key(|name| {
            metadata.clocks.push(ClockClass::named(name));
            metadata.clocks.len() - 1
        });
        metadata.streams[stream].clock = Some(index);
    }
}

fn role(field: &Field) -> Option<(Role, bool)> {
    let by_name =
        NAMES.iter().find(|(scope, name, ..)| *scope == field.scope && **name == *field.name);
    by_name.map(|&(.., role, bookkeeping)| (role, bookkeeping)).or(match field.scope {
        _ if field.clock.is_none() => None,
        Scope::EventHeader => Some((Role::Timestamp, true)),
        Scope::PacketContext if field.name.ends_with("_begin") => Some((Role::Timestamp, false)),
        Scope::PacketContext if field.name.ends_with("_end") => Some((Role::EndTimestamp, false)),
        _ => None,
    })
}

fn is_in_array(metadata: &Metadata, id: FieldId) -> bool {
    let parent = metadata[id].parent;
    parent.is_some_and(|parent| {
        matches!(metadata[parent].kind, Kind::Array { .. }) || is_in_array(metadata, parent)
    })
}

fn suits(metadata: &Metadata, id: FieldId, role: Role) -> bool {
    match role {
        Role::Uuid => metadata.byte_count(id) == Some(16),
        Role::Checksum if metadata.byte_count(id).is_some() => true,
        _ => metadata[id].kind.integer().is_some(),
    }
}

/// If a stream class has timestamps, the name of any clock that they map to. Those of other clocks
/// lose their roles.
fn stream_clock(
    lowering: &mut Lowering<'_>,
    stream: usize,
    declared_clocks: usize,
) -> Option<Option<Arc<str>>> {
    let Lowering { metadata, report, .. } = lowering;
    let class = &metadata.streams[stream];
    let timestamps: Vec<_> = (metadata
        .subtree(class.event_header)
        .chain(metadata.subtree(class.packet_context)))
    .filter(|&id| {
        metadata[id].roles.iter().any(|role| matches!(role, Role::Timestamp | Role::EndTimestamp))
    })
    .collect();
    let first = *timestamps.first()?;
    let Some(name) = timestamps.iter().find_map(|&id| metadata[id].clock.clone()) else {
        if declared_clocks > 1 {
            let message =
                "there are several clocks, so a timestamp needs a `map`; the first clock is used";
            report.violation(metadata[first].declared_at, message);
        }
        return Some(None);
    };
    for id in timestamps {
        if metadata[id].clock.as_ref().is_some_and(|other| *other != name) {
            metadata[id].roles.clear();
        }
    }
    Some(Some(name))
}
