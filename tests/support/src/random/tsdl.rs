//! A layout as CTF 1.8.

use super::layout::{Int, Layout, Length, Type, selection};

pub fn metadata(layout: &Layout) -> String {
    let bind = |key: &str, class: &Type| format!("{key} := {};", declare(class, ""));
    let [header, context] = layout.packet_scopes();
    let [header, context] = [bind("packet.header", &header), bind("packet.context", &context)]
        .map(|text| if layout.has_packets { text } else { String::new() });
    let event = |(id, payload): &(u64, Type)| {
        format!("event {{ id = {id}; {} }};\n", bind("fields", payload))
    };
    format!(
        "/* CTF 1.8 */ trace {{ major = 1; minor = 8; byte_order = {}; {header} }};\n\
         stream {{ {context} {} }};\n{}",
        order(layout.big),
        bind("event.header", &layout.header_type()),
        layout.classes.iter().map(event).collect::<String>()
    )
}

fn order(big: bool) -> &'static str {
    if big { "be" } else { "le" }
}

fn declare(class: &Type, name: &str) -> String {
    let place = |int: &Int| format!("align = {}; byte_order = {};", int.align, order(int.big));
    let integer = |int: &Int| {
        format!("integer {{ size = {}; signed = {}; {} }}", int.bits, int.signed, place(int))
    };
    let indexed = |length: &Length| match length {
        Length::Fixed(length) => format!("{name}[{length}]"),
        Length::Field(field) => format!("{name}[{field}]"),
    };
    match class {
        Type::Integer(int) | Type::Count(int, _, false) => format!("{} {name}", integer(int)),
        Type::Count(int, bound, true) => {
            let labels = (0..*bound).map(|index| {
                let [low, high] = selection(name, index);
                format!("o{index} = {low} ... {high},")
            });
            format!("enum : {} {{ {} }} {name}", integer(int), labels.collect::<String>())
        }
        Type::Float(int) => {
            let (exponent, mantissa) = if int.bits == 32 { (8, 24) } else { (11, 53) };
            format!(
                "floating_point {{ exp_dig = {exponent}; mant_dig = {mantissa}; {} }} {name}",
                place(int)
            )
        }
        Type::String(_) => format!("string {name}"),
        Type::Text(length) => {
            format!("integer {{ size = 8; encoding = UTF8; }} {}", indexed(length))
        }
        Type::Structure(align, members) => {
            let members: String =
                members.iter().map(|(name, class)| declare(class, name) + "; ").collect();
            format!("struct {{ {members} }} align({align}) {name}")
        }
        Type::Array(_, length, element) => declare(element, &indexed(length)),
        Type::Variant(tag, options) => {
            let option = |(class, index)| declare(class, &format!("o{index}")) + "; ";
            format!(
                "variant <{tag}> {{ {} }} {name}",
                options.iter().zip(0..).map(option).collect::<String>()
            )
        }
        _ => unreachable!("TSDL has no {class:?}"),
    }
}
