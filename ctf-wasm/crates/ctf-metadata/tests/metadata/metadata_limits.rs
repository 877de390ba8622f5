//! Past each limit on metadata, the answer is a message that names it and its place.

use ctf_encode::adapt::describe;
use ctf_metadata::{Compiled, Diagnostic, Fusion, Severity, Target, parse};
use ctf_test_support::harness::{decode, tsdl};

const TOO_MANY_FIELDS: &str = "the types expand to more than the limit of 2000000 fields";
const TOO_DEEP: &str = "types nest beyond the limit of 100 levels";

#[track_caller]
fn assert_refused(metadata: &str, expected: &str) {
    let found = parse(metadata.as_bytes()).diagnostics;
    let has_place = |problem: &&Diagnostic| problem.position.is_some();
    let mut errors = found.iter().filter(has_place).filter(|its| its.severity == Severity::Error);
    assert!(errors.any(|error| error.message.contains(expected)), "{:?}", found.first());
}

fn payload(members: &str) -> String {
    tsdl("byte_order = le;", &format!("event {{ name = e; fields := struct {{ {members} }}; }};"))
}

/// `count` copies of `pattern`, with its index for `#` and the next for `@`.
fn numbered(count: usize, pattern: &str) -> String {
    let copy =
        |at: usize| pattern.replace('#', &at.to_string()).replace('@', &(at + 1).to_string());
    (0..count).map(copy).collect()
}

/// CTF 2 with the aliases `t0`, which is `first`, to `t{count}`, each of two of the one before.
fn ctf2(first: &str, count: usize) -> String {
    let alias = "\x1e{\"type\": \"field-class-alias\", ";
    let pair = r#""name": "t@", "field-class": {"type": "structure", "member-classes":
        [{"name": "a", "field-class": "t#"}, {"name": "b", "field-class": "t#"}]}}"#;
    format!(
        "\x1e{{\"type\": \"preamble\", \"version\": 2}}
        {alias}\"name\": \"t0\", \"field-class\": {first}}}{}
        \x1e{{\"type\": \"data-stream-class\", \"packet-context-field-class\": \"t{count}\"}}",
        numbered(count, &format!("{alias}{pair}"))
    )
}

/// The same in the proposal.
fn proposal(first: &str, count: usize) -> String {
    let alias = r#"{"fragment": "field-type-alias", "#;
    let pair = r#""name": "t@", "field-type": {"field-type": "struct", "fields":
        [{"name": "a", "field-type": "t#"}, {"name": "b", "field-type": "t#"}]}},"#;
    format!(
        r#"["CTF 2", {alias}"name": "t0", "field-type": {first}}}, {}
        {{"fragment": "trace-class", "packet-header-field-type": "t{count}"}}]"#,
        numbered(count, &format!("{alias}{pair}"))
    )
}

#[test]
fn metadata_has_a_size() {
    let found = parse(&vec![0; (64 << 20) + 1]).diagnostics;
    assert_eq!(found[0].message, "the metadata is over the limit of 64 MiB");
}

#[test]
fn tsdl_has_a_number_of_parts_even_after_many_errors() {
    let members = "!;".repeat(1001) + "u8 x[a" + &".a".repeat(3_000_000) + "];";
    assert_refused(
        &payload(&members),
        "the declarations have more than the limit of 3000000 parts",
    );
}

#[test]
fn json_has_a_number_of_values_and_of_unreadable_fragments() {
    let start = ctf2(r#"{"type": "structure"}"#, 1);
    let values = format!("{start}\x1e[{}0]\x1e0", "0,".repeat(8_000_000));
    let [only] = &parse(values.as_bytes()).diagnostics[..] else { panic!() };
    assert!(only.message.ends_with("it is over the limit of 8000000 values"));
    let junk = start + &"\x1ex".repeat(100_001);
    assert_refused(&junk, "more than the limit of 100000 fragments are not JSON");
}

#[test]
fn labels_are_not_written_more_often_than_can_be_read() {
    let first = format!("typedef enum : u8 {{ {} }} t0;", "l".repeat(100_000));
    let pairs = numbered(10, "typedef struct { t# a, b; } t@;");
    let metadata = parse(payload(&format!("{first} {pairs} t10 x;")).as_bytes()).metadata.unwrap();
    for target in [Target::Ctf1, Target::Ctf2] {
        let refusal = describe(&metadata, target).err().unwrap().to_string();
        assert!(refusal.ends_with("within the limit of 64 MiB of metadata"), "{refusal}");
    }
}

#[test]
fn types_nest_only_so_deep() {
    assert_refused(&payload(&("struct {".repeat(9999) + &"} x;".repeat(9999))), TOO_DEEP);
    assert_refused(&payload(&format!("u8 x{};", "[1]".repeat(101))), TOO_DEEP);
    assert_refused(&ctf2(r#"{"type": "structure"}"#, 101), TOO_DEEP);
    assert_refused(&proposal(r#"{"field-type": "null"}"#, 101), TOO_DEEP);
}

#[test]
fn aliases_expand_only_so_far_and_long_names_count() {
    let name = "n".repeat(64_000);
    let pairs = numbered(11, "typedef struct { t# a, b; } t@;");
    assert_refused(
        &payload(&format!("typedef struct {{ u8 {name}; }} t0; {pairs} t11 x;")),
        TOO_MANY_FIELDS,
    );
    let member = format!(r#"{{"name": "{name}", "field-class": {{"type": "structure"}}}}"#);
    let first = format!(r#"{{"type": "structure", "member-classes": [{member}]}}"#);
    assert_refused(&ctf2(&first, 11), TOO_MANY_FIELDS);
    let member = format!(r#"{{"name": "{name}", "field-type": {{"field-type": "null"}}}}"#);
    let first = format!(r#"{{"field-type": "struct", "fields": [{member}]}}"#);
    assert_refused(&proposal(&first, 11), TOO_MANY_FIELDS);
}

#[test]
fn copies_of_a_type_count_as_fields() {
    let copies = "struct s align(8);".repeat(2001);
    let members = format!("struct s {{ {} }}; {copies}", numbered(1000, "u8 m#;"));
    assert_refused(&payload(&members), TOO_MANY_FIELDS);
    let name = "n".repeat(64_000);
    let pointers = format!("typealias u8 := {name} *; {name} {} *last;", numbered(2001, "*p#,"));
    assert_refused(&payload(&pointers), TOO_MANY_FIELDS);
}

#[test]
fn the_ranges_of_a_variant_count_for_each_option_and_each_event_class() {
    let tag = format!("enum : u16 {{ {} }} t;", "a,".repeat(2000));
    let twins = "u8 a;".repeat(1001);
    assert_refused(&payload(&format!("{tag} variant <t> {{ {twins} }} v;")), TOO_MANY_FIELDS);
    let stream =
        format!("stream {{ event.context := struct {{ {tag} variant <t> {{ u8 a; }} v; }}; }};");
    let events = numbered(1001, "event { id = #; };");
    assert_refused(&tsdl("byte_order = le;", &(stream + &events)), TOO_MANY_FIELDS);
}

#[test]
fn the_packet_header_counts_for_each_stream_class() {
    let members = numbered(2000, "u8 m#;");
    let settings =
        format!("byte_order = le; packet.header := struct {{ u16 stream_id; {members} }};");
    assert_refused(&tsdl(&settings, &numbered(1001, "stream { id = #; };")), TOO_MANY_FIELDS);
}

#[test]
fn labels_count_only_for_the_options_that_have_them() {
    let tag = format!("enum : u16 {{ {} }} t;", numbered(3000, "l#,"));
    let variants = numbered(1000, "variant <t> { u8 l#; } v#;");
    assert_eq!(parse(payload(&(tag + &variants)).as_bytes()).diagnostics, []);
}

#[test]
fn a_label_is_kept_once_however_many_ranges_it_has() {
    let labels =
        |range: &str| format!(r#"{{"{}": [{}]}}"#, "l".repeat(1 << 20), [range; 20_000].join(","));
    let in_ctf2 = format!(
        r#"{{"type": "variable-length-signed-integer", "mappings": {}}}"#,
        labels("[1, 2]")
    );
    let in_proposal = format!(r#"{{"field-type": "varenum", "members": {}}}"#, labels("1"));
    for text in [ctf2(&in_ctf2, 1), proposal(&in_proposal, 1)] {
        assert_eq!(parse(text.as_bytes()).diagnostics, []);
    }
}

#[test]
fn an_element_of_no_size_has_only_so_many_fields() {
    let pairs = numbered(8, "typedef struct { t# a, b; } t@;");
    let members = |first| payload(&format!("u8 n; typedef {first} t0; {pairs} t8 x[n];"));
    let expected = "an element of no size has more than the limit of 256 fields";
    assert_refused(&members("struct { }"), expected);
    assert_eq!(parse(members("u8").as_bytes()).diagnostics, []);
}

#[test]
fn numbers_have_a_size_and_an_alignment() {
    let (wide, far) = ("a size must be from 1 to 65536 bits", "over the limit of 2147483648 bits");
    for (members, expected) in [
        ("integer { size = 65537; } x;", wide),
        ("integer { size = 8; align = 0x100000000; } x;", far),
        ("floating_point { exp_dig = 65; mant_dig = 7; } x;", "over the limit of 64 bits"),
        ("u8 x[0x10000000000000000];", "an array cannot have 18446744073709551616 elements"),
        (&format!("u8 x[{}];", "9".repeat(40)), "an integer of at most 127 bits"),
    ] {
        assert_refused(&payload(members), expected);
    }
    for (length, alignment, expected) in [
        ("65537", 1_u64, wide),
        ("8", 1 << 32, far),
        (&"9".repeat(40), 1, "an integer in base 10 of up to 128 bits"),
    ] {
        let rest = format!(r#"{length}, "alignment": {alignment}}}"#);
        let start = r#"{"type": "fixed-length-boolean", "byte-order": "big-endian", "length": "#;
        assert_refused(&ctf2(&format!("{start}{rest}"), 1), expected);
        assert_refused(
            &proposal(&format!(r#"{{"field-type": "int", "size": {rest}"#), 1),
            expected,
        );
    }
}

#[test]
fn an_event_has_a_size_and_only_so_many_empty_elements() {
    for (members, expected) in [
        ("u8 n; struct { } x[4000000000][4000000000];", "65536"),
        ("u8 n; u8 x[4000000000];", "past the end"),
    ] {
        let messages = decode(&payload(members), &[1, 2, 3]).messages();
        assert!(messages.iter().any(|message| message.contains(expected)), "{messages:?}");
    }
}

#[test]
fn empty_elements_count_over_the_whole_event() {
    let metadata = payload("u16 a, b, c; struct { } x[a][b], y[c]; u8 z;");
    for (lengths, fits) in [
        ([256_u16, 255, 0], true),
        ([256, 255, 1], false),
        ([1, 65535, 0], true),
        ([65535, 0, 1], true),
        ([65535, 0, 2], false),
        ([257, 255, 0], false),
    ] {
        let stream = [lengths.map(u16::to_le_bytes).as_flattened(), &[7]].concat();
        let decoded = decode(&metadata, &stream);
        if fits {
            assert!(decoded.clean().payloads()[0].ends_with("\"z\":7}"), "{lengths:?}");
        } else {
            assert!(decoded.messages()[0].contains("65536 elements of no size"), "{lengths:?}");
        }
    }
}

#[test]
fn only_so_many_problems_are_listed() {
    let found = parse(tsdl("byte_order = le;", &"!;".repeat(1200)).as_bytes()).diagnostics;
    assert_eq!((found.len(), &*found[1000].message), (1001, "200 more problems are not listed"));
}

#[test]
fn a_program_grows_in_step_with_the_classes_that_share_a_context() {
    let saves = |classes| {
        let stream = "stream { event.context := struct { enum : u8 { a, b } t;
            variant <t> { struct { u8 m, n; } a; u8 b; } v; u8 x[v.a.m], y[v.a.n]; }; };";
        let text = tsdl(
            "byte_order = le;",
            &(stream.to_owned() + &numbered(classes, "event { id = #; };")),
        );
        Compiled::new(&parse(text.as_bytes()).metadata.unwrap(), Fusion::On).program().saves.len()
    };
    assert_eq!(saves(100), 10 * saves(10));
}
