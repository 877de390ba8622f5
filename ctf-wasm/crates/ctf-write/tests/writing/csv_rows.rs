//! CSV holds what `jsonl` does, and keeps text from acting as anything else.

use ctf_test_support::harness::tsdl;
use ctf_test_support::random::for_seeds;
use ctf_test_support::samples::{FIXTURES, Json, Sample};
use ctf_write::Csv;
use std::collections::BTreeMap;

fn table(sample: &Sample, occurs: impl Fn(usize, usize) -> bool) -> String {
    let (mut format, mut header) = (Csv::new(sample.set(), occurs), Vec::new());
    format.write_header(&mut header);
    String::from_utf8(header).unwrap() + &sample.write(&mut format)
}

/// Takes from `cells` all that `value` accounts for.
fn account(cells: &mut BTreeMap<String, String>, path: &str, value: &Json) {
    let cell = cells.remove(path).unwrap_or_default();
    match value {
        Json::Object(members) if cell.is_empty() => {
            for (name, member) in members {
                account(cells, format!("{path}.{name}").trim_start_matches('.'), member);
            }
        }
        Json::Null => assert_eq!(cell, "", "{path}"),
        Json::Text(text) => assert_eq!(cell, *text, "{path}"),
        Json::Labelled(number, labels) => {
            assert_eq!(cell, number.to_string(), "{path}");
            assert_eq!(cells.remove(&format!("{path}.labels")), Some(labels.join("|")), "{path}");
        }
        _ => assert_eq!(Json::parse(&cell), *value, "{path}"),
    }
}

fn hold_to_json(sample: &Sample) {
    let (text, events) = (table(sample, |_, _| true), sample.events());
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let rows: Vec<BTreeMap<String, String>> = reader.deserialize().map(Result::unwrap).collect();
    assert_eq!(rows.len(), events.len());
    for (mut cells, event) in rows.into_iter().zip(&events) {
        assert_eq!(cells.len(), reader.headers().unwrap().len(), "each column has its own name");
        assert_eq!(cells.contains_key("trace"), sample.set().traces.len() > 1);
        account(&mut cells, "", event);
        cells.retain(|_, cell| !cell.is_empty());
        assert_eq!(cells, BTreeMap::new());
    }
}

#[test]
fn random_layouts_have_the_values_of_their_json() {
    for_seeds(300, |rng| hold_to_json(&Sample::draw(rng)));
}

#[test]
fn fixtures_have_the_values_of_their_json() {
    FIXTURES.iter().for_each(|name| hold_to_json(&Sample::fixtures(&[name])));
    hold_to_json(&Sample::fixtures(&FIXTURES));
}

#[test]
fn classes_that_occur_share_their_columns() {
    let metadata = tsdl(
        "byte_order = le;",
        "stream { event.header := struct { u8 id; }; };
        event { id = 0; name = \"=a\"; fields := struct { integer { size = 8; signed = true; } x; u8 y[2]; }; };
        event { id = 1; name = b; fields := struct { u8 unseen; }; };
        event { id = 2; name = c; fields := struct { enum : u8 { \"@on\" = 1, any = 0 ... 9 } x; }; };",
    );
    let expected = "time_ns,cycles,stream,id,name,payload.x,payload.x.labels,payload.y\r\n\
        ,,\"stream0\",0,\"'=a\",-1,,\"[2,3]\"\r\n\
        ,,\"stream0\",2,\"c\",1,\"'@on|any\",\r\n";
    assert_eq!(
        table(&Sample::new(&metadata, &[&[0, 255, 2, 3, 2, 1]]), |_, class| class != 1),
        expected
    );
}

#[test]
fn text_stays_text() {
    let cases: [(&[u8], &str); 12] = [
        (b"=1+1", "'=1+1"),
        (b"+1", "'+1"),
        (b"-1", "'-1"),
        (b" \n @x", "' \n @x"),
        (b"\tx", "'\tx"),
        (b"\rx", "'\\rx"),
        ("\u{3000}＝1".as_bytes(), "'\u{3000}＝1"),
        (b"a;b,\"c\"\r\nd", "a;b,\"\"c\"\"\r\nd"),
        (b"\x1b[2J\x7f", "\\u{1b}[2J\\u{7f}"),
        ("\u{9b}m".as_bytes(), "\\u{9b}m"),
        (b"a\xff=", "a\u{fffd}="),
        (b"", ""),
    ];
    let metadata =
        tsdl("byte_order = le;", "event { name = e; fields := struct { u8 n; string s; }; };");
    for (text, cell) in cases {
        let sample = Sample::new(&metadata, &[&[&[1], text, &[0]].concat()]);
        let row = sample.write(&mut Csv::new(sample.set(), |_, _| true));
        assert_eq!(row, format!(",,\"stream0\",0,\"e\",1,\"{cell}\"\r\n"));
    }
}

#[test]
fn an_odd_name_heads_its_column_as_a_filter_would_have_it() {
    let member = r#"{"name": "=a;\"\u001b", "field-class": {"type": "null-terminated-string"}}"#;
    let payload = format!(r#"{{"type": "structure", "member-classes": [{member}]}}"#);
    let metadata = format!(
        "\x1e{{\"type\": \"preamble\", \"version\": 2}}\x1e{{\"type\": \"data-stream-class\"}}\
        \x1e{{\"type\": \"event-record-class\", \"payload-field-class\": {payload}}}"
    );
    let sample = Sample::new(&metadata, &[]);
    assert_eq!(
        table(&sample, |_, _| true),
        "time_ns,cycles,stream,id,name,\"payload.`=a;\"\"\\u{1b}`\"\r\n"
    );
    assert!(ctf_read::Filter::new("payload.`=a;\"\\u{1b}` == x", sample.set()).is_ok());
}
