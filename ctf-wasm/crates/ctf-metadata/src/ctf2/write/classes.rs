//! Writing field classes.

use super::text::{ObjectText, list, quoted};
use crate::ctf2::properties::ORIGINS;
use crate::ctf2::roles;
use crate::ctf2::scalars::ENCODINGS;
use crate::lower::interchange_exponent_bits;
use crate::{
    Choice, Dialect, Indescribable, Integer, Kind, Layout, Length, Location, Mappings, Meaning,
    Metadata, Range,
};
use ctf_core::{ByteOrder, FieldId, Role};

pub(super) struct Classes<'m>(pub &'m Metadata);

type Described = Result<ObjectText, Indescribable>;

impl Classes<'_> {
    fn lacks(&self, id: FieldId, what: &'static str) -> Indescribable {
        Indescribable { dialect: Dialect::Ctf2, field: self.0.path(id), what }
    }

    pub fn root(&self, id: FieldId) -> Described {
        match self.0[id].kind {
            Kind::Structure(_) => self.class(id),
            _ => Err(self.lacks(id, "scopes other than structures")),
        }
    }

    fn class(&self, id: FieldId) -> Described {
        let field = &self.0[id];
        let aligned = |object: ObjectText| object.with("minimum-alignment", field.alignment);
        let only_at = |alignment| match field.alignment == alignment {
            true => Ok(()),
            false => Err(self.lacks(id, "such alignment for this class of field")),
        };
        let object = match &field.kind {
            _ if field.roles.contains(&Role::Uuid) => {
                ObjectText::typed("static-length-blob").with("length", 16)
            }
            Kind::Integer(integer) => self.integer(id, integer)?,
            Kind::Float { layout, exponent_bits } => {
                if interchange_exponent_bits(layout.bits) != Some(*exponent_bits) {
                    return Err(self.lacks(id, "floating-point numbers of this format"));
                }
                self.fixed(id, "floating-point-number", layout)?
            }
            Kind::Text { encoding, length } => {
                only_at(8)?;
                let object = match length {
                    Some(length) => self.sized(id, "string", length)?,
                    None => ObjectText::typed("null-terminated-string"),
                };
                object.text("encoding", name_of(&ENCODINGS, *encoding))
            }
            Kind::Blob(length) => self.sized(id, "blob", length)?,
            Kind::Null => aligned(ObjectText::typed("structure")),
            Kind::Structure(members) => {
                let members: Result<Vec<_>, _> =
                    members.iter().map(|&member| self.member(member)).collect();
                aligned(ObjectText::typed("structure")).with("member-classes", list(members?))
            }
            Kind::Union(_) => return Err(self.lacks(id, "unions")),
            Kind::Array { length, element } => {
                only_at(field.alignment.max(self.0[*element].alignment))?;
                aligned(self.sized(id, "array", length)?)
                    .with("element-field-class", self.class(*element)?)
            }
            Kind::Optional { selector, present } => {
                let integer = self.0[selector.targets[0]].kind.integer();
                let is_boolean =
                    integer.is_some_and(|integer| matches!(integer.meaning, Meaning::Boolean));
                ObjectText::typed("optional")
                    .with("selector-field-location", self.location(selector))
                    .maybe(
                        "selector-field-ranges",
                        (!is_boolean).then(|| range_set(&present.ranges)),
                    )
                    .with("field-class", self.class(present.field)?)
            }
            Kind::Variant { selector, options } => {
                only_at(1)?;
                let option = |Choice { field, ranges }: &Choice| {
                    Ok(self.member(*field)?.with("selector-field-ranges", range_set(ranges)))
                };
                let options: Result<Vec<_>, _> =
                    options.iter().filter(|option| !option.ranges.is_empty()).map(option).collect();
                ObjectText::typed("variant")
                    .with("selector-field-location", self.location(selector))
                    .with("options", list(options?))
            }
        };
        if field
            .roles
            .iter()
            .any(|role| matches!(role, Role::CompressionScheme | Role::EncryptionScheme))
        {
            return Err(self.lacks(id, "compressed or encrypted packets"));
        }
        let roles: Vec<_> = field
            .roles
            .iter()
            .filter_map(|&role| name_of(&roles::NAMES, role))
            .map(quoted)
            .collect();
        let notes = field.annotations.as_deref();
        Ok(object
            .maybe("roles", (!roles.is_empty()).then(|| list(roles)))
            .text("media-type", notes.and_then(|notes| notes.media_type.as_deref()))
            .maybe("attributes", notes.and_then(|notes| notes.attributes.as_ref())))
    }

    fn member(&self, id: FieldId) -> Described {
        let field = &self.0[id];
        let is_member =
            field.parent.is_some_and(|parent| matches!(self.0[parent].kind, Kind::Structure(_)));
        Ok(ObjectText::default()
            .text("name", Some(&*field.name).filter(|name| is_member || !name.is_empty()))
            .with("field-class", self.class(id)?)
            .maybe("attributes", field.member_attributes.as_ref()))
    }

    fn integer(&self, id: FieldId, integer: &Integer) -> Described {
        // Only unsigned integers can have roles, and no size, id or time is negative.
        let is_signed = integer.signed
            && self.0[id].roles.iter().all(|&role| name_of(&roles::NAMES, role).is_none());
        let name = if is_signed { "signed-integer" } else { "unsigned-integer" };
        let object = match (&integer.meaning, &integer.layout) {
            (Meaning::Boolean, Some(layout)) => return self.fixed(id, "boolean", layout),
            (Meaning::BitArray, Some(layout)) => return self.fixed(id, "bit-array", layout),
            (Meaning::BitMap(flags), Some(layout)) => {
                return Ok(self.fixed(id, "bit-map", layout)?.with("flags", labels(flags, 0)));
            }
            (_, Some(layout)) => self.fixed(id, name, layout)?,
            (Meaning::Boolean, None) => return Err(self.lacks(id, "booleans of variable length")),
            (_, None) if self.0[id].alignment > 8 => {
                return Err(self.lacks(id, "such alignment for this class of field"));
            }
            (_, None) => ObjectText::typed(format!("variable-length-{name}")),
        };
        let mappings = if let Meaning::Enumeration(mappings) = &integer.meaning {
            Some(labels(mappings, if is_signed { i128::MIN } else { 0 }))
        } else {
            None
        };
        Ok(object
            .maybe("preferred-display-base", Some(integer.base).filter(|&base| base != 10))
            .maybe("mappings", mappings))
    }

    fn fixed(&self, id: FieldId, name: &str, layout: &Layout) -> Described {
        if layout.unit.is_some() {
            return Err(self.lacks(id, "C bit-fields"));
        }
        let is_big = layout.order.or(self.0.native_order) == Some(ByteOrder::Big);
        Ok(ObjectText::typed(format!("fixed-length-{name}"))
            .with("length", layout.bits)
            .text("byte-order", Some(if is_big { "big-endian" } else { "little-endian" }))
            .text(
                "bit-order",
                layout.reversed.then_some(if is_big { "first-to-last" } else { "last-to-first" }),
            )
            .with("alignment", self.0[id].alignment))
    }

    fn sized(&self, id: FieldId, name: &str, length: &Length) -> Described {
        match length {
            Length::Fixed(length) => {
                Ok(ObjectText::typed(format!("static-length-{name}")).with("length", length))
            }
            Length::Field(location) => Ok(ObjectText::typed(format!("dynamic-length-{name}"))
                .with("length-field-location", self.location(location))),
            Length::Prefix(_) => Err(self.lacks(id, "lengths that are part of their sequence")),
        }
    }

    /// Only the members of structures are named in a path.
    fn location(&self, location: &Location) -> ObjectText {
        let (mut field, mut names) = (&self.0[location.targets[0]], Vec::new());
        while let Some(parent) = field.parent.map(|parent| &self.0[parent]) {
            names.extend(matches!(parent.kind, Kind::Structure(_)).then(|| quoted(&field.name)));
            field = parent;
        }
        ObjectText::default()
            .text("origin", name_of(&ORIGINS, field.scope))
            .with("path", list(names.iter().rev()))
    }
}

fn range_set(ranges: &[Range]) -> String {
    list(ranges.iter().map(|range| list([range.start(), range.end()])))
}

/// TSDL that is read in spite of a violation may have ranges that hold nothing.
fn labels(mappings: &Mappings, lowest: i128) -> ObjectText {
    mappings.all().iter().fold(ObjectText::default(), |object, mapping| {
        let ranges = mapping.ranges.iter().map(|range| lowest.max(*range.start())..=*range.end());
        let ranges: Vec<_> = ranges.filter(|range| !range.is_empty()).collect();
        object.maybe(&mapping.label, (!ranges.is_empty()).then(|| range_set(&ranges)))
    })
}

fn name_of<T: PartialEq>(names: &[(&'static str, T)], value: T) -> Option<&'static str> {
    names.iter().find(|(_, named)| *named == value).map(|&(name, _)| name)
}
