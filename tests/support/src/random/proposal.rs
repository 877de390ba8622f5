//! A layout as CTF2-PROP-1.0.

use super::layout::{Header, Int, Layout, Length, Type, selection};
use serde_json::{Map, Value, json};

pub fn metadata(layout: &Layout) -> String {
    let tag = |tag: &str, scope: &str, path: &[&str]| {
        let mut json = json!({ "tag": tag, "path": { "scope": scope, "path": path } });
        if tag.starts_with("update") {
            json["data-stream-clock-class-name"] = json!("c");
        }
        json
    };
    let (id, now) = ("event-record-class-id", "update-data-stream-clock-now");
    let in_header: &[(_, &[_])] = match layout.header {
        Header::Plain { .. } => &[(id, &["id"]), (now, &["timestamp"])],
        Header::Compact => &[(id, &["id"]), (id, &["v", "id"]), (now, &["v", "timestamp"])],
    };
    let mut tags: Vec<_> = in_header
        .iter()
        .map(|(name, path)| tag(name, "data-stream-event-record-header", path))
        .collect();
    let mut trace = json!({ "fragment": "trace-class" });
    let mut stream = json!({
        "fragment": "data-stream-class",
        "event-record-header-field-type": describe(&layout.header_type(), ""),
    });
    if layout.has_packets {
        let [header, context] = layout.packet_scopes();
        trace["packet-header-field-type"] = describe(&header, "");
        trace["tags"] = json!([tag("magic", "trace-packet-header", &["magic"])]);
        stream["packet-context-field-type"] = describe(&context, "");
        let in_context = [
            ("packet-total-size", "packet_size"),
            ("packet-content-size", "content_size"),
            (now, "timestamp_begin"),
            ("update-data-stream-clock-after-packet", "timestamp_end"),
            ("packet-sequence-number", "packet_seq_num"),
        ];
        tags.extend(
            in_context.map(|(name, field)| tag(name, "data-stream-packet-context", &[field])),
        );
    }
    stream["tags"] = tags.into();
    let clock =
        json!({ "fragment": "data-stream-clock-class", "name": "c", "freq": 1_000_000_000 });
    let events = layout.classes.iter().map(|(id, payload)| {
        json!({ "fragment": "event-record-class", "id": id, "payload-field-type": describe(payload, "") })
    });
    Value::from_iter([json!("CTF 2"), trace, clock, stream].into_iter().chain(events)).to_string()
}

fn number(kind: &str, int: &Int) -> Value {
    let order = if int.big { "be" } else { "le" };
    let mut json = match int.bits {
        0 => json!({ "field-type": format!("var{kind}") }),
        size => {
            json!({ "field-type": kind, "size": size, "alignment": int.align, "byte-order": order })
        }
    };
    if kind == "int" {
        json["signed"] = json!(int.signed);
    }
    json
}

fn sized(prefix: &str, length: &Length) -> Value {
    match length {
        Length::Fixed(length) => {
            json!({ "field-type": format!("{prefix}array"), "length": length })
        }
        Length::Field(name) => {
            json!({ "field-type": format!("{prefix}sequence"), "length": [name] })
        }
    }
}

fn member(name: &str, class: &Type) -> Value {
    json!({ "name": name, "field-type": describe(class, name) })
}

fn describe(class: &Type, name: &str) -> Value {
    match class {
        Type::Integer(int) | Type::Count(int, _, false) => number("int", int),
        Type::Count(int, bound, true) => {
            let label = |index| {
                let [lower, upper] = selection(name, index);
                (format!("o{index}"), json!([{ "lower": lower, "upper": upper }]))
            };
            let mut json = number("enum", int);
            json["members"] = Map::from_iter((0..*bound).map(label)).into();
            json
        }
        Type::Boolean(int) => number("bool", int),
        Type::Float(int) => number("float", int),
        Type::String(_) => json!({ "field-type": "string" }),
        Type::Text(length) => sized("text", length),
        Type::Array(align, length, element) => {
            let mut json = sized("", length);
            (json["alignment"], json["element-field-type"]) = (json!(align), describe(element, ""));
            json
        }
        Type::Structure(align, members) => {
            let fields = Value::from_iter(members.iter().map(|(name, class)| member(name, class)));
            json!({ "field-type": "struct", "alignment": align, "fields": fields })
        }
        Type::Union(int) => {
            let bytes =
                Type::Array(8, Length::Fixed(2), Type::Integer(Int { bits: 8, ..*int }).into());
            let fields = [member("word", &Type::Integer(*int)), member("bytes", &bytes)];
            json!({ "field-type": "union", "fields": fields })
        }
        Type::Variant(tag, options) => {
            let choices =
                options.iter().zip(0..).map(|(class, index)| member(&format!("o{index}"), class));
            json!({ "field-type": "variant", "tag": [tag], "choices": Value::from_iter(choices) })
        }
        _ => unreachable!("the proposal has no {class:?}"),
    }
}
