//! Writing fields as TSDL.

use super::{Paths, order_name, quoted};
use ctf_core::FieldId;
use ctf_metadata::{Integer, Kind, Layout, Length, Location, Mappings, Meaning, Metadata};

const CHARACTER: &str = "integer { size = 8; align = 8; encoding = UTF8; }";
const BYTE: &str = "integer { size = 8; align = 8; base = 16; }";

/// A field's type, name and dimensions, for a line that is indented `depth` times.
pub(super) fn declaration(metadata: &Metadata, paths: &Paths, id: FieldId, depth: usize) -> String {
    let mut dimensions = String::new();
    let specifier = specifier(metadata, paths, id, depth, &mut dimensions);
    format!("{specifier} {}{dimensions}", metadata[id].spelling).trim_end().to_owned()
}

fn specifier(
    metadata: &Metadata,
    paths: &Paths,
    id: FieldId,
    depth: usize,
    dimensions: &mut String,
) -> String {
    let field = &metadata[id];
    let path =
        |location: &Location| paths.between(metadata, id, location.targets[0]).unwrap_or_default();
    let mut add_dimension = |length: &Length| match length {
        Length::Fixed(length) => *dimensions += &format!("[{length}]"),
        Length::Field(location) => *dimensions += &format!("[{}]", path(location)),
        Length::Prefix(_) => unreachable!("adapting gives a prefix a field of its own"),
    };
    let body = |members: &mut dyn Iterator<Item = FieldId>| {
        let indent = "\t".repeat(depth);
        let line = |id| format!("{indent}\t{};\n", declaration(metadata, paths, id, depth + 1));
        format!("{{\n{}{indent}}}", members.map(line).collect::<String>())
    };
    match &field.kind {
        Kind::Integer(integer) => {
            let container = self::integer(metadata, id, integer);
            let Meaning::Enumeration(mappings) = &integer.meaning else { return container };
            format!("enum : {container} {}", labels(mappings, depth))
        }
        &Kind::Float { layout, exponent_bits } => format!(
            "floating_point {{ exp_dig = {exponent_bits}; mant_dig = {}; {} }}",
            layout.bits - u32::from(exponent_bits),
            placement(metadata, id, layout),
        ),
        Kind::Text { length: None, .. } => "string".into(),
        Kind::Text { length: Some(length), .. } => {
            add_dimension(length);
            CHARACTER.into()
        }
        Kind::Blob(length) => {
            add_dimension(length);
            BYTE.into()
        }
        Kind::Array { length, element } => {
            add_dimension(length);
            specifier(metadata, paths, *element, depth, dimensions)
        }
        Kind::Structure(members) => {
            let needed = members.iter().map(|&member| metadata[member].alignment).fold(1, u64::max);
            let alignment =
                (field.alignment > needed).then(|| format!(" align({})", field.alignment));
            format!(
                "struct {}{}",
                body(&mut members.iter().copied()),
                alignment.unwrap_or_default()
            )
        }
        Kind::Variant { selector, options } => {
            format!(
                "variant <{}> {}",
                path(selector),
                body(&mut options.iter().map(|its| its.field))
            )
        }
        Kind::Null | Kind::Union(_) | Kind::Optional { .. } => {
            unreachable!("adapting leaves only the kinds of CTF 1.8")
        }
    }
}

fn integer(metadata: &Metadata, id: FieldId, integer: &Integer) -> String {
    let Some(layout) = integer.layout else { unreachable!("adapting fixes every length") };
    let field = &metadata[id];
    // An array of characters would be a string, which this one is not.
    let is_element = field.parent.is_some_and(|id| matches!(metadata[id].kind, Kind::Array { .. }));
    let is_character = matches!(integer.meaning, Meaning::Character) && !is_element;
    let settings = [
        Some(format!("size = {}; {}", layout.bits, placement(metadata, id, layout))),
        integer.signed.then(|| "signed = true;".into()),
        (integer.base != 10).then(|| format!("base = {};", integer.base)),
        is_character.then(|| "encoding = UTF8;".into()),
        field.clock.as_ref().map(|clock| format!("map = clock.{clock}.value;")),
    ];
    format!("integer {{ {} }}", settings.into_iter().flatten().collect::<Vec<_>>().join(" "))
}

fn placement(metadata: &Metadata, id: FieldId, layout: Layout) -> String {
    let alignment = format!("align = {};", metadata[id].alignment);
    match layout.order.filter(|_| layout.order != metadata.native_order) {
        None => alignment,
        order => format!("{alignment} byte_order = {};", order_name(order)),
    }
}

fn labels(mappings: &Mappings, depth: usize) -> String {
    let indent = "\t".repeat(depth);
    let ranges =
        mappings.all().iter().flat_map(|its| its.ranges.iter().map(|range| (&its.label, range)));
    let lines = ranges.map(|(label, range)| match (quoted(label), range.start(), range.end()) {
        (label, low, high) if low == high => format!("{indent}\t{label} = {low},\n"),
        (label, low, high) => format!("{indent}\t{label} = {low} ... {high},\n"),
    });
    format!("{{\n{}{indent}}}", lines.collect::<String>())
}
