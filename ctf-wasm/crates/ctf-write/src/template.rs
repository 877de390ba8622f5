//! The text around fields, worked out once for each class.
//!
//! Names and punctuation do not vary, so all that stands between two values is joined into one
//! snippet. Structures then need no work of their own when an event is written.

use crate::digits::Snippet;
use ctf_core::FieldId;
use ctf_metadata::{Field, Kind, Metadata, Scope};
use ctf_read::Addresses;
use std::sync::Arc;

/// How a format writes what is not a value.
pub(crate) trait Punctuation {
    /// What starts a structure, stands between its members, and ends it.
    const STRUCTURE: [&str; 3];
    /// What starts and ends an array.
    const ARRAY: [&str; 2];
    /// What starts and ends the selected option of a variant or an optional.
    const OPTION: [&str; 2];
    const EMPTY_STRUCTURE: &str;
    const ABSENT: &str;
    /// Whether an integer is written in its own base.
    const HAS_BASES: bool;

    /// Whether a member is left out.
    fn hides(field: &Field) -> bool;
    /// What precedes a scope. `is_first` says that the event shows none before it.
    fn scope(&self, scope: Scope, is_first: bool, out: &mut Vec<u8>);
    fn member_name(&self, member: &Field, out: &mut Vec<u8>);
    /// Whether the elements of this array have their indexes before them.
    fn shows_indexes(&self, _array: &Field) -> bool {
        false
    }
    /// What stands before and after the value of this field.
    fn marks(&self, _field: &Field) -> [&'static str; 2] {
        ["", ""]
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct TemplateStep {
    pub is_shown: bool,
    /// What starts and ends an array or a selected option.
    pub brackets: [&'static str; 2],
    /// Whether it is shown, and is an integer that is written as its decimal digits alone.
    pub is_decimal: bool,
    pub shows_indexes: bool,
    pub before: Snippet,
    pub after: Snippet,
}

/// The steps for all the fields of one trace.
pub(crate) struct LineTemplate {
    steps: Vec<TemplateStep>,
    pub addresses: Option<Arc<Addresses>>,
}

impl LineTemplate {
    pub fn new<P: Punctuation>(style: &P, metadata: &Metadata) -> Self {
        let shown = &metadata.shown_fields(P::hides);
        let mut builder = TemplateBuilder {
            metadata,
            shown,
            steps: vec![TemplateStep::default(); metadata.fields.len()],
        };
        let mut scopes = |roots: [Option<FieldId>; 2], mut is_first: bool| {
            for root in roots.into_iter().flatten().filter(|&root| shown[root.0 as usize]) {
                let mut text = Vec::new();
                style.scope(metadata[root].scope, std::mem::take(&mut is_first), &mut text);
                builder.body(style, root, text);
            }
            is_first
        };
        let is_bare: Vec<_> = metadata
            .streams
            .iter()
            .map(|class| scopes([class.packet_context, class.common_context], true))
            .collect();
        for class in &metadata.events {
            scopes([class.specific_context, class.payload], is_bare[class.stream]);
        }
        Self { steps: builder.steps, addresses: None }
    }

    /// Makes each address be followed by its name.
    pub fn naming(mut self, addresses: Option<Arc<Addresses>>) -> Self {
        for (id, step) in (0..).zip(&mut self.steps) {
            step.is_decimal &= !addresses.as_ref().is_some_and(|its| its.may_name(FieldId(id)));
        }
        Self { addresses, ..self }
    }

    /// A template only for `roots`, each as a value on its own. `shown` has an entry for every
    /// field.
    pub fn of_values<P: Punctuation>(
        style: &P,
        metadata: &Metadata,
        shown: &[bool],
        roots: &[FieldId],
    ) -> Self {
        let mut builder =
            TemplateBuilder { metadata, shown, steps: vec![TemplateStep::default(); shown.len()] };
        roots.iter().for_each(|&root| builder.body(style, root, Vec::new()));
        Self { steps: builder.steps, addresses: None }
    }

    #[inline]
    pub fn step(&self, field: FieldId) -> &TemplateStep {
        &self.steps[field.0 as usize]
    }
}

struct TemplateBuilder<'a> {
    metadata: &'a Metadata,
    shown: &'a [bool],
    steps: Vec<TemplateStep>,
}

impl TemplateBuilder<'_> {
    /// A scope, an element or an option: what is written as a whole each time it occurs.
    fn body<P: Punctuation>(&mut self, style: &P, root: FieldId, mut text: Vec<u8>) {
        let last = self.field(style, root, &mut text);
        self.steps[last.0 as usize].after = Snippet::new(&text);
    }

    /// `text` is what no step has taken yet. Returns the last field that has a step.
    fn field<P: Punctuation>(&mut self, style: &P, id: FieldId, text: &mut Vec<u8>) -> FieldId {
        let (metadata, shown) = (self.metadata, self.shown);
        match &metadata[id].kind {
            Kind::Structure(members) | Kind::Union(members) if !members.is_empty() => {
                let [open, separator, close] = P::STRUCTURE;
                let mut last = id;
                for &member in members.iter().filter(|&&member| shown[member.0 as usize]) {
                    text.extend(if last == id { open } else { separator }.bytes());
                    style.member_name(&metadata[member], text);
                    last = self.field(style, member, text);
                }
                text.extend(close.bytes());
                return last;
            }
            Kind::Array { element, .. } => self.body(style, *element, Vec::new()),
            Kind::Optional { present, .. } => self.body(style, present.field, Vec::new()),
            Kind::Variant { options, .. } => {
                options.iter().for_each(|option| self.body(style, option.field, Vec::new()))
            }
            _ => {}
        }
        let brackets = match &metadata[id].kind {
            Kind::Array { .. } => P::ARRAY,
            // An optional of an optional has one value, or none.
            Kind::Optional { present, .. }
                if matches!(metadata[present.field].kind, Kind::Optional { .. }) =>
            {
                ["", ""]
            }
            _ => P::OPTION,
        };
        let marks = style.marks(&metadata[id]);
        text.extend(marks[0].bytes());
        self.steps[id.0 as usize] = TemplateStep {
            is_shown: true,
            brackets,
            is_decimal: metadata[id].kind.integer().is_some_and(|integer| {
                !metadata[id].kind.has_labels() && (integer.base == 10 || !P::HAS_BASES)
            }),
            shows_indexes: style.shows_indexes(&metadata[id]),
            before: Snippet::new(&std::mem::take(text)),
            after: Snippet::default(),
        };
        text.extend(marks[1].bytes());
        id
    }
}
