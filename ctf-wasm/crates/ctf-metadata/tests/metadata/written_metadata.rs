//! The metadata that is written keeps the rules of its own dialect.

use ctf_encode::adapt::describe;
use ctf_metadata::{Target, parse};
use ctf_test_support::harness::{decode, tsdl};

fn written(source: &str, target: Target) -> String {
    describe(&parse(source.as_bytes()).metadata.unwrap(), target).unwrap().text
}

#[test]
fn ctf2_gets_no_overlapping_options_signed_lengths_or_empty_ranges() {
    let source = tsdl(
        "byte_order = le;",
        "event { name = e; fields := struct {
            enum : u8 { a = 0 ... 5, b = 3 ... 9, none = 20 ... 10, below = -1 } t;
            variant <t> { u8 a; string b; } v;
            integer { size = 8; signed = true; } n; u8 items[n]; }; };",
    );
    let stream = [4, 7, 1, 8, 6, 0, 0];
    let decoded = decode(&written(&source, Target::Ctf2), &stream).clean();
    assert_eq!(decoded.payloads(), decode(&source, &stream).payloads());
}

#[test]
fn a_clock_keeps_its_origin_and_claims_no_precision() {
    let source = r#"{"type": "preamble", "version": 2}
        {"type": "clock-class", "id": "c", "frequency": 1,
            "origin": {"namespace": "example.org", "name": "boot", "uid": "a/b"}}"#;
    let text: String = written(source, Target::Ctf2).split_whitespace().collect();
    assert!(text.contains(r#"{"namespace":"example.org","name":"boot","uid":"a/b"}"#), "{text}");
    assert!(!text.contains("precision"), "{text}");
}

#[test]
fn names_that_become_alike_stay_short() {
    let entries: String = ('一'..).take(500).map(|name| format!("{name} = 1;")).collect();
    let text = written(&tsdl("byte_order = le;", &format!("env {{ {entries} }};")), Target::Ctf1);
    assert_eq!(parse(text.as_bytes()).metadata.unwrap().environment.len(), 500);
    assert!(text.lines().all(|line| line.len() < 40));
}

#[test]
fn stream_classes_that_name_no_clock_share_one() {
    let stream = |id: u8| {
        format!(
            r#"{{"type": "data-stream-class", "id": {id}, "event-record-header-field-class":
            {{"type": "structure", "member-classes": [{{"name": "t", "field-class": {{"type":
            "variable-length-unsigned-integer", "roles": ["default-clock-timestamp"]}}}}]}}}}"#
        )
    };
    let source = format!(r#"{{"type": "preamble", "version": 2}} {} {}"#, stream(0), stream(1));
    assert_eq!(parse(source.as_bytes()).metadata.unwrap().clocks.len(), 1);
}
