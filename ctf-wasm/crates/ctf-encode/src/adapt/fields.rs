//! Adapting fields that hold others, or that depend on others.

use super::changes::Lack;
use super::selectors::{ABSENT, PRESENT};
use super::tree::{AdaptedNode, DependencyLink, NodeKind, NodeOrigin, unsigned};
use super::{Adapter, Target};
use ctf_core::FieldId;
use ctf_metadata::{
    Choice, Dialect, Encoding, EventClass, Field, Kind, Length, Location, Mappings, Meaning,
    Metadata, Scope,
};
use foldhash::HashSet;
use std::sync::Arc;

pub(super) const ALIGNMENT: &str = "such alignment for this class of field";
const UNION: Lack = ("unions", "a structure with a member for each view");
const ROOT: Lack = ("scopes other than structures", "a structure with the member `value`");
const PREFIX: Lack = ("lengths that are part of their sequence", "preceded by a length field");
const LENGTH: Lack = ("way to refer to such a length", "preceded by a length field");
const SELECTOR: Lack = ("way to refer to such a selector", "preceded by a tag field");
const OPTIONAL: Lack = ("optional fields", "a variant, which is an empty structure when absent");
const CONTEXT: Lack = (
    "sequences or variants in an event's own context that Babeltrace 2.0 reads",
    "the payload's first member",
);
const NULL: Lack = ("null fields", "an empty structure");
const BLOB: Lack = ("blobs", "an array of bytes");
const ENCODING: Lack = ("UTF-16 or UTF-32", "a UTF-8 string");

/// A field's kind and its lead: a new field just before it, which holds its length or its tag.
type KindWithLead = (NodeKind, Option<AdaptedNode>);

/// Babeltrace 2.0.4 aborts on a length or a tag that a field in an event's own context depends on.
pub(super) fn joined_contexts(source: &Metadata, target: Target) -> HashSet<FieldId> {
    let depends = |kind: &Kind| {
        kind.dependency().is_some()
            || matches!(
                kind,
                Kind::Array { length: Length::Prefix(_), .. }
                    | Kind::Text { length: Some(Length::Prefix(_)), .. }
            )
    };
    let joins = |&root: &FieldId| {
        target == Target::Ctf1 && source.subtree(Some(root)).any(|id| depends(&source[id].kind))
    };
    source.events.iter().filter_map(|class| class.specific_context).filter(joins).collect()
}

impl Adapter<'_> {
    pub(super) fn scope(&mut self, root: Option<FieldId>) -> Option<AdaptedNode> {
        let (root, scope) = (root?, self.source[root?].scope);
        if let Kind::Structure(_) | Kind::Union(_) = self.source[root].kind {
            return self.members_for(root).pop();
        }
        self.change(root, ROOT);
        (self.source[root].name, self.source[root].spelling) = ("value".into(), "value".into());
        Some(AdaptedNode::structure("", scope, self.members_for(root)))
    }

    /// An event's own context, and its payload.
    pub(super) fn body(&mut self, class: &EventClass) -> [Option<AdaptedNode>; 2] {
        let [context, payload] =
            [class.specific_context, class.payload].map(|root| self.scope(root));
        let Some(root) = class.specific_context.filter(|root| self.joined_contexts.contains(root))
        else {
            return [context, payload];
        };
        self.change_bytes(root, CONTEXT);
        let mut payload =
            payload.unwrap_or_else(|| AdaptedNode::structure("", Scope::Payload, Vec::new()));
        if let (Some(mut context), Kind::Structure(members)) = (context, &mut payload.kind) {
            let name: Arc<str> = self.unused_name("context").into();
            (context.field.name, context.field.spelling) = (name.clone(), name);
            members.insert(0, Box::new(context));
        }
        [None, Some(payload)]
    }

    /// The members of a structure that stand for a field: none if it is left out, and two with a lead.
    fn members_for(&mut self, id: FieldId) -> Vec<AdaptedNode> {
        if self.is_left_out(id) {
            return Vec::new();
        }
        let mut field = self.source[id].clone();
        let had_members = matches!(&field.kind, Kind::Structure(members) if !members.is_empty());
        let (kind, lead) = self.kind(id, &mut field);
        if had_members && matches!(&kind, Kind::Structure(members) if members.is_empty()) {
            return Vec::new();
        }
        lead.into_iter()
            .chain([AdaptedNode { field, kind, origin: NodeOrigin::Field(id) }])
            .collect()
    }

    /// Like [`Self::members_for`], but as one field, for an element or an option.
    fn single(&mut self, id: FieldId) -> Box<AdaptedNode> {
        let mut members = self.members_for(id);
        match &mut members[..] {
            [_] => return Box::new(members.remove(0)),
            [_, led] => (led.field.name, led.field.spelling) = ("value".into(), "value".into()),
            _ => {}
        }
        let field = &self.source[id];
        let mut holder = AdaptedNode::structure("", field.scope, members).named_like(field);
        holder.field.member_attributes = field.member_attributes.clone();
        Box::new(holder)
    }

    fn kind(&mut self, id: FieldId, field: &mut Field) -> KindWithLead {
        let is_ctf1 = self.target == Target::Ctf1;
        match std::mem::replace(&mut field.kind, Kind::Null) {
            Kind::Null => {
                self.change(id, NULL);
                (Kind::Structure(Vec::new()), None)
            }
            Kind::Integer(integer) => (self.integer(id, integer, field), None),
            Kind::Float { layout, exponent_bits } => (self.float(id, layout, exponent_bits), None),
            Kind::Text { encoding, .. } if is_ctf1 && encoding != Encoding::Utf8 => {
                self.change_bytes(id, ENCODING);
                field.alignment = 8;
                (Kind::Text { encoding: Encoding::Utf8, length: None }, None)
            }
            Kind::Text { encoding, length } => {
                let (length, lead) = length.map(|length| self.length(id, length)).unzip();
                self.align(id, field, 8, lead.as_ref().and_then(Option::as_ref));
                (Kind::Text { encoding, length }, lead.flatten())
            }
            Kind::Blob(length) => {
                if is_ctf1 {
                    self.change(id, BLOB);
                }
                let (length, lead) = self.length(id, length);
                self.align(id, field, 8, lead.as_ref());
                (Kind::Blob(length), lead)
            }
            Kind::Structure(members) => (self.structure(&members), None),
            Kind::Union(views) => {
                self.change_bytes(id, UNION);
                (self.structure(&views), None)
            }
            Kind::Array { length, element } => {
                let ((length, lead), inner) = (self.length(id, length), self.single(element));
                // Only CTF 2 can align an array further than its element, and neither less far.
                let own = if is_ctf1 || lead.is_some() { 1 } else { field.alignment };
                self.align(id, field, self.source[element].alignment.max(own), lead.as_ref());
                field.alignment = own;
                (Kind::Array { length, element: inner }, lead)
            }
            Kind::Optional { selector, present } => {
                self.align(id, field, 1, None);
                self.optional(id, selector, present)
            }
            Kind::Variant { selector, options } => {
                self.align(id, field, 1, None);
                let live = options.into_iter().filter(|option| self.can_be_chosen(id, option));
                let live: Vec<_> = live.collect();
                let options = live.into_iter().map(|option| self.option(option)).collect();
                self.variant(id, selector, options)
            }
        }
    }

    /// A lead takes over the alignment that was the field's.
    fn align(&mut self, id: FieldId, field: &mut Field, needed: u64, lead: Option<&AdaptedNode>) {
        if std::mem::replace(&mut field.alignment, needed) != needed && lead.is_none() {
            self.changes.obstruct(self.original, id, ALIGNMENT);
        }
    }

    fn structure(&mut self, members: &[FieldId]) -> NodeKind {
        Kind::Structure(members.iter().flat_map(|&id| self.members_for(id)).map(Box::new).collect())
    }

    fn option(&mut self, Choice { field, ranges }: Choice) -> Choice<Box<AdaptedNode>> {
        Choice { field: self.single(field), ranges }
    }

    fn length(
        &mut self,
        id: FieldId,
        length: Length,
    ) -> (Length<Box<AdaptedNode>, DependencyLink>, Option<AdaptedNode>) {
        let lead = match length {
            Length::Fixed(length) => return (Length::Fixed(length), None),
            Length::Field(location) if self.can_refer(id, &location) => {
                return (Length::Field(DependencyLink::Source(location)), None);
            }
            Length::Field(_) => {
                self.change_bytes(id, LENGTH);
                self.lead(id, "length", 32)
            }
            Length::Prefix(prefix) => {
                self.change(id, PREFIX);
                let mut lead = self.lead(id, "length", 64);
                match self.source[prefix].kind.layout() {
                    Some(layout) if layout.bits <= 64 => {
                        let order = self.layout(prefix, layout).order.unwrap_or(self.order);
                        lead.kind = Kind::Integer(unsigned(layout.bits, order));
                        lead.field.alignment = self.source[id].alignment;
                    }
                    _ => self.changes.obstruct(self.original, id, PREFIX.0),
                }
                lead
            }
        };
        (Length::Field(DependencyLink::Lead), Some(lead))
    }

    fn optional(&mut self, id: FieldId, selector: Location, present: Choice) -> KindWithLead {
        let mut present = self.option(present);
        if self.target == Target::Ctf1 {
            self.change(id, OPTIONAL);
            let scope = self.source[id].scope;
            let labels = self.labelled.get(&id).cloned();
            let [absent, name] = labels.unwrap_or_else(|| [ABSENT, PRESENT].map(Arc::from));
            (present.field.field.name, present.field.field.spelling) = (name.clone(), name);
            let nothing = Box::new(AdaptedNode::structure(&absent, scope, Vec::new()));
            let options = vec![Choice { field: nothing, ranges: Vec::new() }, present];
            return self.variant(id, selector, options);
        }
        if self.can_refer(id, &selector) {
            return (Kind::Optional { selector: DependencyLink::Source(selector), present }, None);
        }
        self.change_bytes(id, SELECTOR);
        present.ranges = vec![1..=1];
        (Kind::Optional { selector: DependencyLink::Lead, present }, Some(self.lead(id, "tag", 8)))
    }

    fn variant(
        &mut self,
        id: FieldId,
        at: Location,
        mut options: Vec<Choice<Box<AdaptedNode>>>,
    ) -> KindWithLead {
        // No event with such a variant can be read.
        if options.is_empty() {
            return (Kind::Structure(Vec::new()), None);
        }
        let has_labels = self.target == Target::Ctf2 || self.labelled.contains_key(&id);
        if has_labels && self.can_refer(id, &at) {
            return (Kind::Variant { selector: DependencyLink::Source(at), options }, None);
        }
        self.change_bytes(id, SELECTOR);
        for (option, index) in options.iter_mut().zip(0..) {
            option.ranges = vec![index..=index];
        }
        let mut lead = self.lead(id, "tag", if options.len() <= 256 { 8 } else { 32 });
        if let (Kind::Integer(tag), Target::Ctf1) = (&mut lead.kind, self.target) {
            let labels = options.iter().map(|its| (&*its.field.field.spelling, its.ranges.clone()));
            tag.meaning = Meaning::Enumeration(Arc::new(Mappings::new(labels.collect())));
        }
        (Kind::Variant { selector: DependencyLink::Lead, options }, Some(lead))
    }

    fn lead(&mut self, id: FieldId, suffix: &str, bits: u32) -> AdaptedNode {
        let Field { name, scope, .. } = &self.source[id];
        let name = self.unused_name(format!("{name}_{suffix}").trim_start_matches('_'));
        let mut lead = AdaptedNode::unsigned(&name, *scope, bits, self.order);
        lead.field.spelling = self.spelling_of(&name);
        AdaptedNode { origin: NodeOrigin::LeadOf(id), ..lead }
    }

    pub(super) fn unused_name(&self, name: &str) -> String {
        let mut name = name.to_owned();
        while self.names.contains(&*name) {
            name.push('_');
        }
        name
    }

    /// Whether the target's paths lead from the field `id` to just these fields.
    fn can_refer(&self, id: FieldId, location: &Location) -> bool {
        if location.targets.iter().any(|&target| self.is_left_out(target)) {
            return false;
        }
        if (self.target, self.original.dialect) == (Target::Ctf2, Dialect::Ctf2) {
            return true;
        }
        let (&[target], false) = (&location.targets[..], location.may_be_absent) else {
            return false;
        };
        let is_narrow = self.source[target].kind.layout().is_none_or(|layout| layout.bits <= 64);
        let root = self.source.lineage(target).last().unwrap_or(target);
        let is_moved =
            self.source[id].scope == Scope::Payload && self.joined_contexts.contains(&root);
        is_narrow && !is_moved && self.paths.between(&self.source, id, target).is_some()
    }
}
