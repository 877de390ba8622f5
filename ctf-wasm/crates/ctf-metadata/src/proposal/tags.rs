//! Field tags, which give fields their roles by path.

use super::ProposalReader;
use super::values::path;
use crate::diagnostic::{At, Outcome};
use crate::json::{JsonNode, JsonObject, each};
use crate::lower::{Lowering, PathOrigin, is_unsigned_number};
use crate::{Kind, Scope};
use ctf_core::{FieldId, Role};
use std::sync::Arc;

const HEADER: &[Scope] = &[Scope::PacketHeader];
const CONTEXT: &[Scope] = &[Scope::PacketContext];
const ANYWHERE: &[Scope] = &[];

const TAGS: [(&str, (Role, &[Scope])); 11] = [
    ("magic", (Role::Magic, HEADER)),
    ("uuid", (Role::Uuid, HEADER)),
    ("data-stream-class-id", (Role::StreamClassId, HEADER)),
    ("data-stream-id", (Role::StreamId, HEADER)),
    ("packet-total-size", (Role::TotalSize, CONTEXT)),
    ("packet-content-size", (Role::ContentSize, CONTEXT)),
    ("packet-sequence-number", (Role::SequenceNumber, CONTEXT)),
    (
        "discarded-event-record-count",
        (Role::DiscardedEvents, &[Scope::PacketHeader, Scope::PacketContext]),
    ),
    ("event-record-class-id", (Role::EventClassId, &[Scope::EventHeader])),
    ("update-data-stream-clock-now", (Role::Timestamp, ANYWHERE)),
    ("update-data-stream-clock-after-packet", (Role::EndTimestamp, CONTEXT)),
];

pub(super) struct Tag {
    role: Role,
    scope: Scope,
    path: Vec<Arc<str>>,
    clock: Option<usize>,
    at: At,
}

/// The clock that times a stream's events: the first that their headers update, or else any.
pub(super) fn main_clock(tags: &[Tag]) -> Option<usize> {
    let in_header = tags.iter().filter(|tag| tag.scope == Scope::EventHeader);
    in_header.chain(tags).find_map(|tag| tag.clock)
}

impl ProposalReader<'_> {
    pub(super) fn tags(&mut self, fragment: &mut JsonObject<'_, '_>) -> Outcome<Vec<Tag>> {
        let nodes = fragment.optional("tags", |node| node.array(self.lowering.report))?;
        let tags = each(nodes.unwrap_or_default(), |node| self.tag(node))?;
        Ok(tags.into_iter().flatten().collect())
    }

    /// `None` for one that has no meaning.
    fn tag(&mut self, node: &JsonNode<'_>) -> Outcome<Option<Tag>> {
        let report = &mut *self.lowering.report;
        let mut object = node.object(report)?;
        let name = object.required("tag", report)?;
        let Some((role, scopes)) = report.forgiving(|report| name.one_of(&TAGS, report)) else {
            return Ok(None);
        };
        let target = object.required("path", report).and_then(|node| path(node, report));
        let clock = matches!(role, Role::Timestamp | Role::EndTimestamp).then(|| {
            let node = object.required("data-stream-clock-class-name", report)?;
            let name = node.string(report)?;
            let missing = || {
                Err(report.error(node.at(), format!("no earlier clock class is named `{name}`")))
            };
            self.clocks.get(name).copied().unwrap_or_else(missing)
        });
        if role == Role::DiscardedEvents
            && object.text("reason", report).as_deref() != Some("legacy")
        {
            report.violation(node.at(), "this tag needs the `reason` \"legacy\"");
        }
        object.finish(report);
        let (target, clock) = (target?, clock.transpose()?);
        let PathOrigin::Scope(scope) = target.origin else {
            return Err(report.error(target.at, "a tag's path must name a `scope`"));
        };
        if !scopes.is_empty() && !scopes.contains(&scope) {
            report.violation(target.at, format!("this tag has no meaning in the {}", scope.name()));
            return Ok(None);
        }
        Ok(Some(Tag { role, scope, path: target.path, clock, at: target.at }))
    }

    /// Gives the fields under `roots` their roles. Those of a clock other than `clock` stay ordinary.
    pub(super) fn apply(&mut self, tags: &[Tag], roots: &[Option<FieldId>], clock: Option<usize>) {
        let lowering = &mut self.lowering;
        for tag in tags {
            let mut fields = Vec::new();
            let in_scope = |&&root: &&FieldId| lowering.metadata[root].scope == tag.scope;
            let root = roots.iter().flatten().find(in_scope);
            let steps = root.map_or(0, |&root| find(lowering, root, &tag.path, &mut fields));
            if lowering.spend(tag.at, steps).is_err() {
                return;
            }
            let Lowering { metadata, report, .. } = lowering;
            fields.retain(|&id| match tag.role {
                Role::Uuid => metadata.byte_count(id) == Some(16),
                _ => metadata[id].kind.integer().is_some(),
            });
            if fields.is_empty() {
                let wanted = if tag.role == Role::Uuid { "array of 16 bytes" } else { "integer" };
                report.error(
                    tag.at,
                    format!("the path `{}` leads to no {wanted}", tag.path.join(".")),
                );
            }
            if tag.role == Role::Uuid && metadata.uuid.is_none() {
                report.violation(tag.at, "this tag needs a `uuid` in the trace class");
            }
            for id in fields {
                let field = &mut metadata[id];
                if field.kind.integer().is_some_and(|integer| !is_unsigned_number(integer)) {
                    report.violation(tag.at, "a tagged field must be an unsigned integer");
                }
                if tag.clock.is_none_or(|own| Some(own) == clock)
                    && !field.roles.contains(&tag.role)
                {
                    field.roles.push(tag.role);
                    field.bookkeeping = tag.scope <= Scope::EventHeader;
                }
            }
        }
    }
}

/// Adds the fields that `path` can lead to, through any choice of a variant, and counts the steps.
fn find(
    lowering: &Lowering<'_>,
    id: FieldId,
    path: &[Arc<str>],
    found: &mut Vec<FieldId>,
) -> usize {
    1 + match (&lowering.metadata[id].kind, path) {
        (Kind::Variant { options, .. }, _) => {
            options.iter().map(|option| find(lowering, option.field, path, found)).sum()
        }
        (_, []) => {
            found.push(id);
            0
        }
        (Kind::Structure(_) | Kind::Union(_), [name, rest @ ..]) => {
            lowering.member(id, name).map_or(0, |member| find(lowering, member, rest, found))
        }
        _ => 0,
    }
}
