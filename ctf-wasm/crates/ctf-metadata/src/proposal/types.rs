//! Field types.

use super::ProposalReader;
use super::values::{BYTE_ORDERS, finish, integer, path, standard, unsigned};
use crate::diagnostic::{Outcome, Report};
use crate::json::{JsonNode, JsonObject, each};
use crate::lower::{
    Declared, Member, Reference, Root, Type, binary_exponent_bits, check_unique, checked_alignment,
    checked_width,
};
use crate::{Choice, Encoding, Integer, Kind, Layout, Length, Mappings, Meaning, Range};
use std::rc::Rc;
use std::sync::Arc;

type DeclaredKind = Outcome<Kind<Member, Reference>>;

impl ProposalReader<'_> {
    /// The type of a scope. A null is what it has by default.
    pub(super) fn root(
        &mut self,
        object: &mut JsonObject<'_, '_>,
        key: &'static str,
    ) -> Outcome<Root> {
        let class = object.optional(key, |node| self.class(node))?;
        Ok(class.filter(|class| !matches!(class.kind, Kind::Null) || class.alignment > 1))
    }

    pub(super) fn class(&mut self, node: &JsonNode<'_>) -> Outcome<Rc<Type>> {
        let report = &mut *self.lowering.report;
        if let Some(name) = node.as_str() {
            return self.aliases.get(name, node.at(), report);
        }
        let mut object = node.object(report)?;
        let name = object.required("field-type", report)?;
        let (name, at) = (name.string(report)?, name.at());
        if name == "integer" {
            report.violation(at, "this must be \"int\"");
        }
        let Some(declared) = self.declare(name, node, &mut object) else {
            return Err(self.lowering.report.error(at, format!("`{name}` is no field type")));
        };
        let report = &mut *self.lowering.report;
        let annotations = finish(object, report).shared();
        let (kind, alignment) = declared?;
        // Unlike the other dialects, this one does not align an array as its elements.
        let is_array = matches!(kind, Kind::Array { .. });
        let mut class = Type::new(kind, alignment, node.at(), report)?;
        class.alignment = if is_array { alignment } else { class.alignment };
        class.annotations = annotations;
        Ok(Rc::new(class))
    }

    fn declare(
        &mut self,
        name: &str,
        node: &JsonNode<'_>,
        object: &mut JsonObject<'_, '_>,
    ) -> Option<Declared> {
        let report = &mut *self.lowering.report;
        let text = |length| Kind::Text { encoding: Encoding::Utf8, length };
        let kind = match name {
            "null" => Ok(Kind::Null),
            "bitarray" | "bool" | "int" | "integer" | "enum" | "varbitarray" | "varbool"
            | "varint" | "varenum" => number(name, node, object, report),
            "float" => layout(object, report).and_then(|layout| {
                let exponent_bits = binary_exponent_bits(layout.bits, object.at, report)?;
                Ok(Kind::Float { layout, exponent_bits })
            }),
            "string" => Ok(text(None)),
            "textarray" | "textsequence" => length(name, object, report).map(Some).map(text),
            "array" | "sequence" => self.array(name, object),
            "struct" => (object.optional("fields", |fields| self.members(fields)))
                .map(|members| Kind::Structure(members.unwrap_or_default())),
            "union" => self.some_members(object, "fields").map(Kind::Union),
            "variant" => self.variant(object),
            _ => return None,
        };
        let is_bytes =
            matches!(kind, Ok(Kind::Text { .. } | Kind::Integer(Integer { layout: None, .. })));
        let alignment = alignment(object, self.lowering.report);
        if is_bytes && !name.starts_with("text") && matches!(alignment, Ok(Some(..8))) {
            self.lowering.report.violation(object.at, "this type's alignment must be at least 8");
        }
        let least = if is_bytes { 8 } else { 1 };
        Some(kind.and_then(|kind| Ok((kind, alignment?.unwrap_or(1).max(least)))))
    }

    fn array(&mut self, name: &str, object: &mut JsonObject<'_, '_>) -> DeclaredKind {
        let report = &mut *self.lowering.report;
        let length = length(name, object, report);
        let repeated = object.take("field-type").inspect(|node| {
            report.violation(node.at(), "an element's type must be under `element-field-type`");
        });
        let element = repeated.map_or_else(|| object.required("element-field-type", report), Ok)?;
        Ok(Kind::Array { element: Member::unnamed(self.class(element)?), length: length? })
    }

    fn variant(&mut self, object: &mut JsonObject<'_, '_>) -> DeclaredKind {
        let report = &mut *self.lowering.report;
        let selector = object.required("tag", report).and_then(|tag| path(tag, report));
        let choices = self.some_members(object, "choices")?.into_iter();
        let options = choices.map(|field| Choice { field, ranges: Vec::new() }).collect();
        Ok(Kind::Variant { selector: selector?, options })
    }

    fn some_members(
        &mut self,
        object: &mut JsonObject<'_, '_>,
        key: &'static str,
    ) -> Outcome<Vec<Member>> {
        let list = object.required(key, self.lowering.report)?;
        let members = Some(self.members(list)?).filter(|members| !members.is_empty());
        members.ok_or_else(|| self.lowering.report.error(list.at(), format!("`{key}` is empty")))
    }

    fn members(&mut self, list: &JsonNode<'_>) -> Outcome<Vec<Member>> {
        let members = each(list.array(self.lowering.report)?, |node| {
            let report = &mut *self.lowering.report;
            let mut object = node.object(report)?;
            let name = object.required("name", report).and_then(|name| name.string(report));
            let class = object.required("field-type", report).and_then(|class| self.class(class));
            let attributes = finish(object, self.lowering.report).attributes.map(Arc::from);
            Ok(Member { attributes, ..Member::new(name?, class?, node.at()) })
        })?;
        check_unique(&members, self.lowering.report);
        Ok(members)
    }
}

fn alignment(object: &mut JsonObject<'_, '_>, report: &mut Report) -> Outcome<Option<u64>> {
    let slip = |object: &mut JsonObject<'_, '_>, report: &mut Report| {
        let node = object.take("align")?;
        report.violation(node.at(), "`align` must be spelt `alignment`");
        Some(integer(node, report).and_then(|bits| checked_alignment(bits, node.at(), report)))
    };
    let read = |node: &JsonNode<'_>| checked_alignment(integer(node, report)?, node.at(), report);
    object.take("alignment").map(read).or_else(|| slip(object, report)).transpose()
}

fn length(
    name: &str,
    object: &mut JsonObject<'_, '_>,
    report: &mut Report,
) -> Outcome<Length<Member, Reference>> {
    let node = object.required("length", report)?;
    Ok(match name.ends_with("array") {
        true => Length::Fixed(unsigned(node, report)?),
        false => Length::Field(path(node, report)?),
    })
}

fn layout(object: &mut JsonObject<'_, '_>, report: &mut Report) -> Outcome<Layout> {
    let bits = (object.required("size", report))
        .and_then(|node| checked_width(integer(node, report)?, node.at(), report));
    let order = object.optional("byte-order", |node| node.one_of(&BYTE_ORDERS, report))?;
    Ok(Layout { bits: bits?, order: order.flatten(), reversed: false, unit: None })
}

fn number(
    name: &str,
    node: &JsonNode<'_>,
    object: &mut JsonObject<'_, '_>,
    report: &mut Report,
) -> DeclaredKind {
    let layout = (!name.starts_with("var")).then(|| layout(object, report)).transpose();
    let (meaning, base) = match name.trim_start_matches("var") {
        "bitarray" => (Ok(Meaning::BitArray), 16),
        "bool" => (Ok(Meaning::Boolean), 10),
        // The text's table and its examples differ on the name of a variable-length enumeration.
        kind if kind == "enum" || (name == "varint" && node.member("members").is_some()) => {
            (labels(object, report).map(Meaning::Enumeration), 10)
        }
        _ => (Ok(Meaning::Number), 10),
    };
    let signed = match meaning {
        Ok(Meaning::BitArray | Meaning::Boolean) => None,
        _ => object.optional("signed", |node| node.boolean(report))?,
    };
    let preferred =
        standard(node, "base").and_then(|base| report.forgiving(|report| integer(base, report)));
    let base =
        preferred.filter(|base| [2, 8, 10, 16].contains(base)).map_or(base, |base| base as u8);
    Ok(Kind::Integer(Integer {
        layout: layout?,
        signed: signed == Some(true),
        base,
        meaning: meaning?,
    }))
}

fn labels(object: &mut JsonObject<'_, '_>, report: &mut Report) -> Outcome<Arc<Mappings>> {
    let members = object.required("members", report)?.object(report)?.entries(report);
    let entries = each(members, |(label, list)| {
        Ok((label, each(list.array(report)?, |node| range(node, report))?))
    })?;
    Ok(Arc::new(Mappings::new(entries)))
}

fn range(node: &JsonNode<'_>, report: &mut Report) -> Outcome<Range> {
    if node.member("lower").or(node.member("upper")).is_none() {
        return integer(node, report).map(|value| value..=value);
    }
    let mut object = node.object(report)?;
    let [low, high] = ["lower", "upper"]
        .map(|key| object.required(key, report).and_then(|bound| integer(bound, report)));
    object.finish(report);
    let range = Some(low?..=high?).filter(|range| !range.is_empty());
    range.ok_or_else(|| report.error(node.at(), "`lower` is above `upper`"))
}
