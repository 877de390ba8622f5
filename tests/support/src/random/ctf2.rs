//! A layout as CTF 2.

use super::layout::{Int, Layout, Length, Type, selection};
use serde_json::{Map, Value, json};

const ROLES: [(&str, &str); 8] = [
    ("magic", "packet-magic-number"),
    ("packet_size", "packet-total-length"),
    ("content_size", "packet-content-length"),
    ("timestamp_begin", "default-clock-timestamp"),
    ("timestamp_end", "packet-end-default-clock-timestamp"),
    ("packet_seq_num", "packet-sequence-number"),
    ("id", "event-record-class-id"),
    ("timestamp", "default-clock-timestamp"),
];

pub fn metadata(layout: &Layout) -> String {
    let describe = |class: &Type| describe(class, "", layout.big);
    let mut fragments = vec![
        json!({ "type": "preamble", "version": 2 }),
        json!({ "type": "trace-class" }),
        json!({ "type": "clock-class", "id": "c", "frequency": 1_000_000_000 }),
        json!({
            "type": "data-stream-class",
            "default-clock-class-id": "c",
            "event-record-header-field-class": describe(&layout.header_type()),
        }),
    ];
    if layout.has_packets {
        let [header, context] = layout.packet_scopes();
        fragments[1]["packet-header-field-class"] = describe(&header);
        fragments[3]["packet-context-field-class"] = describe(&context);
    }
    fragments.extend(layout.classes.iter().map(|(id, payload)| {
        json!({ "type": "event-record-class", "id": id, "payload-field-class": describe(payload) })
    }));
    fragments.iter().map(|fragment| format!("\x1e{fragment}\n")).collect()
}

fn number(kind: &str, int: &Int) -> Value {
    if int.bits == 0 {
        return json!({ "type": format!("variable-length-{kind}") });
    }
    json!({
        "type": format!("fixed-length-{kind}"),
        "length": int.bits,
        "alignment": int.align,
        "byte-order": if int.big { "big-endian" } else { "little-endian" },
        "bit-order": if int.big == int.reversed { "first-to-last" } else { "last-to-first" },
    })
}

fn sized(kind: &str, length: &Length) -> Value {
    match length {
        Length::Fixed(length) => {
            json!({ "type": format!("static-length-{kind}"), "length": length })
        }
        Length::Field(name) => {
            json!({ "type": format!("dynamic-length-{kind}"), "length-field-location": { "path": [name] } })
        }
    }
}

fn describe(class: &Type, name: &str, big: bool) -> Value {
    let inner = |class| describe(class, "", big);
    let mut json = match class {
        Type::Integer(int) if int.signed => number("signed-integer", int),
        Type::Integer(int) | Type::Count(int, ..) => number("unsigned-integer", int),
        Type::Boolean(int) => number("boolean", int),
        Type::Float(int) => number("floating-point-number", int),
        Type::String(1) => json!({ "type": "null-terminated-string" }),
        Type::String(unit) => json!({
            "type": "null-terminated-string",
            "encoding": format!("utf-{}{}", 8 * unit, if big { "be" } else { "le" }),
        }),
        Type::Text(length) => sized("string", length),
        Type::Blob(length) => sized("blob", length),
        Type::Array(_, length, _) => sized("array", length),
        Type::Structure(align, members) => {
            let member = |(name, class): &(String, Type)| json!({ "name": name, "field-class": describe(class, name, big) });
            let members = Value::from_iter(members.iter().map(member));
            json!({ "type": "structure", "minimum-alignment": align, "member-classes": members })
        }
        Type::Variant(tag, options) => {
            let option = |(class, index)| json!({ "selector-field-ranges": [selection(tag, index)], "field-class": inner(class) });
            let options = Value::from_iter(options.iter().zip(0..).map(option));
            json!({ "type": "variant", "selector-field-location": { "path": [tag] }, "options": options })
        }
        Type::Optional(flag, class) => json!({
            "type": "optional",
            "selector-field-location": { "path": [flag] },
            "selector-field-ranges": [[1, 1]],
            "field-class": inner(class),
        }),
        Type::Union(_) => unreachable!("CTF 2 has no unions"),
    };
    if let Type::Array(align, _, element) = class {
        (json["minimum-alignment"], json["element-field-class"]) = (json!(align), inner(element));
    }
    if let &Type::Count(_, bound, true) = class {
        let mapping = |index| (format!("o{index}"), json!([selection(name, index)]));
        json["mappings"] = Map::from_iter((0..bound).map(mapping)).into();
    }
    if let Some((_, role)) = ROLES.iter().find(|(field, _)| *field == name) {
        json["roles"] = json!([role]);
    }
    json
}
