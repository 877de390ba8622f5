//! What wrong TSDL is told.

use ctf_read::Severity;
use ctf_test_support::harness::{decode, tsdl};

#[test]
fn an_error_shows_its_file_line_column_and_text() {
    let metadata = tsdl("byte_order = le;", "event {\n  fields := struct { u9 x; };\n};");
    let [message] = &decode(&metadata, &[]).messages()[..] else { panic!() };
    let lines: Vec<_> = message.lines().collect();
    assert!(lines[0].starts_with("metadata:3:22: ") && lines[0].contains("`u9`"), "{message}");
    assert_eq!(lines[1..], ["3 |   fields := struct { u9 x; };", "  |                      ^"]);
}

#[test]
fn a_mistake_that_hides_the_trace_block_is_listed_first() {
    let metadata = "/* CTF 1.8 */\nstruct open {\ntrace { byte_order = le; };\n";
    let messages = decode(metadata, &[]).messages();
    assert!(messages[0].starts_with("metadata:2:"), "{messages:?}");
    assert!(messages.last().unwrap().contains("no `trace` block"), "{messages:?}");
}

#[test]
fn a_type_whose_semicolon_is_forgotten_is_still_declared() {
    let metadata = tsdl(
        "byte_order = le;",
        "struct a { u8 x; } struct b { u8 y; }
        event { name = e; fields := struct { struct a p; struct b q; }; };",
    );
    let decoded = decode(&metadata, &[1, 2]);
    let [message] = &decoded.messages()[..] else { panic!("{:?}", decoded.messages()) };
    assert!(message.starts_with("metadata:2:38: a `;` is missing"), "{message}");
    assert_eq!(decoded.payloads(), [r#"{"p":{"x":1},"q":{"y":2}}"#]);
}

#[test]
fn every_fault_is_found_in_one_run_and_sound_classes_still_decode() {
    let metadata = tsdl(
        "byte_order = le;",
        "stream { event.header := struct { u8 id; }; };
        event { id = 0; name = a; fields := struct { integer { size = 8; align = 3; } x; }; };
        event { id = 1; name = b; fields := struct { u8 items[missing]; }; };
        event { id = 2; name = c; fields := struct { u8 x u8 y = ; }; };
        event { id = 3; name = d; fields := struct { u8 x; }; };
        event { id = 3; name = e; };",
    );
    let decoded = decode(&metadata, &[3, 42]);
    let errors = decoded.problems.iter().filter(|problem| problem.severity == Severity::Error);
    let lines: Vec<_> = errors.map(|problem| problem.position.as_ref().unwrap().line).collect();
    assert_eq!(lines, [3, 4, 5, 7], "{:#?}", decoded.messages());
    assert_eq!(decoded.payloads(), [r#"{"x":42}"#]);
}

#[test]
fn a_fault_in_a_repeated_integer_is_shown_at_each_repeat() {
    for fault in ["align = 3;", "colour = red;", "map = clock.none.value;"] {
        let member =
            |index| format!("{}integer {{ size = 8; {fault} }} x{index};\n", " ".repeat(index));
        let members: String = (0..4).map(member).collect();
        let metadata = tsdl(
            "byte_order = le;",
            &format!("event {{ name = e; fields := struct {{\n{members}}}; }};"),
        );
        let found = ctf_metadata::parse(metadata.as_bytes()).diagnostics;
        let places = found.iter().flat_map(|found| &found.position).map(|at| (at.line, at.column));
        let expected: Vec<_> = (0..4).map(|index| (3 + index, 21 + index)).collect();
        assert_eq!(places.collect::<Vec<_>>(), expected, "{fault}");
    }
}

#[test]
fn what_the_text_forbids_but_has_a_plain_meaning_is_a_violation() {
    let (plain, with_ids) =
        ("byte_order = le;", "byte_order = le; packet.header := struct { u8 stream_id; };");
    let header = "event.header := struct { u8 id; };";
    for (trace, declarations, expected) in [
        ("byte_order = network;", "", "must be `le` or `be`"),
        (plain, "typedef u8 t[1lul];", "no integers of this base or suffix"),
        (plain, "typedef u8 t[1lL];", "no integers of this base or suffix"),
        (plain, "typedef u8 t[0b1];", "no integers of this base or suffix"),
        (plain, "struct int { u8 x; };", "`int` cannot name a type"),
        (plain, "struct s { u8 clock; };", "`clock` cannot name a field"),
        (with_ids, "stream { }; stream { id = 1; };", "streams needs an `id`"),
        (
            with_ids,
            &format!("stream {{ id = 0; {header} }}; stream {{ id = 1; }}; event {{ }};"),
            "needs a `stream_id`",
        ),
        (
            plain,
            &format!("stream {{ {header} }}; event {{ }}; event {{ id = 1; }};"),
            "events needs an `id`",
        ),
    ] {
        let found = ctf_metadata::parse(tsdl(trace, declarations).as_bytes()).diagnostics;
        let [only] = &found[..] else { panic!("{declarations}: {found:?}") };
        assert!(
            only.severity == Severity::Violation && only.message.contains(expected),
            "{only:?}"
        );
    }
}

#[test]
fn types_that_would_exhaust_the_machine_are_refused() {
    let deep =
        format!("typedef {} u8 x; {} t;", "struct {".repeat(9999), "} x;".repeat(9998) + "}");
    let double = |level| format!("typedef struct {{ t{level} a; t{level} b; }} t{};", level + 1);
    let doubling: String = (0..40).map(double).collect();
    let huge = format!("typedef u8 t0; {doubling} event {{ name = e; fields := t40; }};");
    for declarations in [deep, huge] {
        let problems = ctf_metadata::parse(tsdl("byte_order = le;", &declarations).as_bytes());
        assert!(problems.diagnostics.iter().any(|problem| problem.message.contains("limit")));
    }
}
