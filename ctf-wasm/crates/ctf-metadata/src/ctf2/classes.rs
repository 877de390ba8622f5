//! Field classes, and those among them that hold others.

use super::properties::{alignment, finish, location, ranges};
use super::scalars::{self, LengthKind};
use super::{Ctf2Reader, roles};
use crate::diagnostic::{At, Outcome, Report};
use crate::json::{JsonNode, JsonObject, each};
use crate::lower::{Declared, Member, Root, Type, check_unique};
use crate::{Annotations, Choice, Kind, Meaning};
use std::rc::Rc;
use std::sync::Arc;

impl Ctf2Reader<'_> {
    /// The class of a scope.
    pub(super) fn root(
        &mut self,
        object: &mut JsonObject<'_, '_>,
        key: &'static str,
    ) -> Outcome<Root> {
        object.optional(key, |node| {
            let class = self.class(node)?;
            if !matches!(class.kind, Kind::Structure(_)) {
                self.lowering.report.violation(node.at(), format!("`{key}` must be a structure"));
            }
            Ok(class)
        })
    }

    pub(super) fn class_in(
        &mut self,
        object: &mut JsonObject<'_, '_>,
        key: &'static str,
    ) -> Outcome<Rc<Type>> {
        let node = object.required(key, self.lowering.report)?;
        self.class(node)
    }

    fn class(&mut self, node: &JsonNode<'_>) -> Outcome<Rc<Type>> {
        let report = &mut *self.lowering.report;
        if let Some(name) = node.as_str() {
            return self.aliases.get(name, node.at(), report);
        }
        let mut object = node.object(report)?;
        let name = object.required("type", report)?;
        let (name, at) = (name.string(report)?, name.at());
        let Some(declared) = self.declare(name, &mut object) else {
            return Err(self
                .lowering
                .report
                .error(at, format!("`{name}` is no type of field class")));
        };
        let report = &mut *self.lowering.report;
        let has_roles = name.ends_with("-unsigned-integer") || name == "static-length-blob";
        let roles = if has_roles { roles::read(&mut object, report) } else { Vec::new() };
        let media_type =
            name.ends_with("-blob").then(|| object.text("media-type", report)).flatten();
        let attributes = finish(object, report)?;
        let (kind, alignment) = declared?;
        let mut class = Type::new(kind, alignment, node.at(), report)?;
        class.roles = roles;
        class.annotations =
            Annotations { attributes, media_type, ..Annotations::default() }.shared();
        Ok(Rc::new(class))
    }

    fn declare(&mut self, name: &str, object: &mut JsonObject<'_, '_>) -> Option<Declared> {
        let report = &mut *self.lowering.report;
        let blob = |length| (Kind::Blob(length), 8);
        Some(match name {
            "fixed-length-bit-array" => scalars::bits(Meaning::BitArray, object, report),
            "fixed-length-bit-map" => scalars::bit_map(object, report),
            "fixed-length-boolean" => scalars::bits(Meaning::Boolean, object, report),
            "fixed-length-unsigned-integer" => scalars::integer((true, false), object, report),
            "fixed-length-signed-integer" => scalars::integer((true, true), object, report),
            "variable-length-unsigned-integer" => scalars::integer((false, false), object, report),
            "variable-length-signed-integer" => scalars::integer((false, true), object, report),
            "fixed-length-floating-point-number" => scalars::float(object, report),
            "null-terminated-string" => scalars::string(None, object, report),
            "static-length-string" => scalars::string(Some(LengthKind::Static), object, report),
            "dynamic-length-string" => scalars::string(Some(LengthKind::Dynamic), object, report),
            "static-length-blob" => scalars::length(LengthKind::Static, object, report).map(blob),
            "dynamic-length-blob" => scalars::length(LengthKind::Dynamic, object, report).map(blob),
            "structure" => self.structure(object),
            "static-length-array" => self.array(LengthKind::Static, object),
            "dynamic-length-array" => self.array(LengthKind::Dynamic, object),
            "optional" => self.optional(object),
            "variant" => self.variant(object),
            _ => return None,
        })
    }

    fn structure(&mut self, object: &mut JsonObject<'_, '_>) -> Declared {
        let report = &mut *self.lowering.report;
        let alignment = alignment(object, "minimum-alignment", report);
        let nodes = object.optional("member-classes", |node| node.array(report))?;
        let members = each(nodes.unwrap_or_default(), |node| {
            let report = &mut *self.lowering.report;
            let mut object = node.object(report)?;
            let name = object.required("name", report).and_then(|name| name.string(report));
            self.member(name, object)
        })?;
        check_unique(&members, self.lowering.report);
        Ok((Kind::Structure(members), alignment?))
    }

    fn member(&mut self, name: Outcome<&str>, mut object: JsonObject<'_, '_>) -> Outcome<Member> {
        let (class, at) = (self.class_in(&mut object, "field-class"), object.at);
        let attributes = finish(object, self.lowering.report)?.map(Arc::from);
        Ok(Member { attributes, ..Member::new(name?, class?, at) })
    }

    fn array(&mut self, extent: LengthKind, object: &mut JsonObject<'_, '_>) -> Declared {
        let length = scalars::length(extent, object, self.lowering.report);
        let alignment = alignment(object, "minimum-alignment", self.lowering.report);
        let element = Member::unnamed(self.class_in(object, "element-field-class")?);
        Ok((Kind::Array { length: length?, element }, alignment?))
    }

    fn optional(&mut self, object: &mut JsonObject<'_, '_>) -> Declared {
        let report = &mut *self.lowering.report;
        let selector = location(object, "selector-field-location", report);
        let ranges = object.optional("selector-field-ranges", |node| ranges(node, report));
        let field = Member::unnamed(self.class_in(object, "field-class")?);
        let present = Choice { field, ranges: ranges?.unwrap_or_default() };
        Ok((Kind::Optional { selector: selector?, present }, 1))
    }

    fn variant(&mut self, object: &mut JsonObject<'_, '_>) -> Declared {
        let report = &mut *self.lowering.report;
        let selector = location(object, "selector-field-location", report);
        let options = each(object.required("options", report)?.array(report)?, |node| {
            let report = &mut *self.lowering.report;
            let mut object = node.object(report)?;
            let name = object.text("name", report).unwrap_or_default();
            let set = object.required("selector-field-ranges", report);
            let ranges = set.and_then(|set| ranges(set, report));
            Ok(Choice { field: self.member(Ok(&name), object)?, ranges: ranges? })
        })?;
        check_options(&options, object.at, self.lowering.report)?;
        Ok((Kind::Variant { selector: selector?, options }, 1))
    }
}

fn check_options(options: &[Choice<Member>], at: At, report: &mut Report) -> Outcome<()> {
    if options.is_empty() {
        return Err(report.error(at, "a variant needs at least one option"));
    }
    let named = options.iter().map(|option| &option.field).filter(|field| !field.name.is_empty());
    check_unique(named, report);
    let mut ranges: Vec<_> = (options.iter().enumerate())
        .flat_map(|(index, option)| option.ranges.iter().map(move |range| (range, index)))
        .collect();
    ranges.sort_by_cached_key(|(range, _)| *range.start());
    let mut furthest = None;
    for (range, index) in ranges {
        if furthest.is_some_and(|(end, owner)| range.start() <= end && owner != index) {
            report.violation(options[index].field.at, "this option's ranges overlap another's");
        }
        furthest = furthest.max(Some((range.end(), index)));
    }
    Ok(())
}
