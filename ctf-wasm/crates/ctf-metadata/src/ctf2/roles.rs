//! Roles, and where each may stand.

use crate::diagnostic::Report;
use crate::json::{JsonNode, JsonObject};
use crate::lower::Lowering;
use crate::{Field, Kind, Scope};
use ctf_core::{FieldId, Role};
use foldhash::HashSet;

pub(super) const NAMES: [(&str, Role); 11] = [
    ("packet-magic-number", Role::Magic),
    ("metadata-stream-uuid", Role::Uuid),
    ("data-stream-class-id", Role::StreamClassId),
    ("data-stream-id", Role::StreamId),
    ("default-clock-timestamp", Role::Timestamp),
    ("packet-end-default-clock-timestamp", Role::EndTimestamp),
    ("discarded-event-record-counter-snapshot", Role::DiscardedEvents),
    ("packet-content-length", Role::ContentSize),
    ("packet-total-length", Role::TotalSize),
    ("packet-sequence-number", Role::SequenceNumber),
    ("event-record-class-id", Role::EventClassId),
];

/// Whether CTF 2 has this role.
pub fn has_name(role: &Role) -> bool {
    NAMES.iter().any(|(_, named)| named == role)
}

pub(super) fn read(object: &mut JsonObject<'_, '_>, report: &mut Report) -> Vec<Role> {
    let mut roles = Vec::new();
    for node in object.descriptive("roles", report, JsonNode::array).unwrap_or_default() {
        let role = report.forgiving(|report| node.one_of(&NAMES, report));
        roles.extend(role.filter(|role| !roles.contains(role)));
    }
    roles
}

/// Takes away the roles that a field cannot have where it is, and checks the headers' fields.
pub(super) fn check(Lowering { metadata, report, .. }: &mut Lowering<'_>) {
    let selects =
        |field: &&Field| matches!(field.kind, Kind::Optional { .. } | Kind::Variant { .. });
    let locations =
        metadata.fields.iter().filter(selects).filter_map(|field| field.kind.dependency());
    let selectors: HashSet<_> = locations.flat_map(|location| location.targets.clone()).collect();
    for id in (0..metadata.fields.len() as u32).map(FieldId) {
        let (is_uuid, has_uuid) = (metadata.byte_count(id) == Some(16), metadata.uuid.is_some());
        let Field { roles, kind, scope, declared_at, bookkeeping, .. } = &mut metadata[id];
        roles.retain(|&role| {
            let fault = match role {
                _ if !is_in_place(role, *scope) => {
                    format!("has no meaning in the {}", scope.name())
                }
                Role::Uuid if !is_uuid => "needs a BLOB of 16 bytes".into(),
                Role::Uuid if !has_uuid => "needs a `uuid` in the preamble".into(),
                Role::Uuid => return true,
                _ if kind.integer().is_none() => "needs an unsigned integer".into(),
                _ => return true,
            };
            let name = NAMES.iter().find(|named| named.1 == role).map_or("", |named| named.0);
            report.violation(*declared_at, format!("the role `{name}` {fault}"));
            false
        });
        *bookkeeping = !roles.is_empty();
        let is_frame =
            matches!(kind, Kind::Structure(_) | Kind::Optional { .. } | Kind::Variant { .. });
        let is_in_header = scope.is_header();
        if is_in_header && !(*bookkeeping || is_frame || selectors.contains(&id)) {
            // The text forbids it, but its authors' own test traces have such fields.
            report
                .warning(*declared_at, "a field of a header should have a role, or be a selector");
        }
    }
}

fn is_in_place(role: Role, scope: Scope) -> bool {
    match role {
        Role::Magic | Role::Uuid | Role::StreamClassId | Role::StreamId => {
            scope == Scope::PacketHeader
        }
        Role::Timestamp => matches!(scope, Scope::PacketContext | Scope::EventHeader),
        Role::EventClassId => scope == Scope::EventHeader,
        _ => scope == Scope::PacketContext,
    }
}
