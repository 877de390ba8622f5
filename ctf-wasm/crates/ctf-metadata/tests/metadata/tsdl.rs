//! The types of CTF 1.8.

use ctf_test_support::harness::{decode, hex, tsdl};

/// Checks the payloads in a stream of one event class that has these members.
#[track_caller]
fn assert_payloads(order: &str, members: &str, stream: &str, expected: &[&str]) {
    let event = format!("event {{ name = e; fields := struct {{ {members} }}; }};");
    let metadata = tsdl(&format!("byte_order = {order};"), &event);
    assert_eq!(decode(&metadata, &hex(stream)).clean().payloads(), expected);
}

#[test]
fn bit_fields_fill_bytes_from_the_end_that_their_order_says() {
    let members =
        "integer { size = 4; } a; integer { size = 32; align = 1; } b; integer { size = 4; } c;";
    let expected = format!(r#"{{"a":{},"b":{},"c":{}}}"#, 0xE, 0xA1B2_C3D4_u32, 0xF);
    assert_payloads("be", members, "EA 1B 2C 3D 4F", &[&expected]);
    assert_payloads("le", members, "4E 3D 2C 1B FA", &[&expected]);
}

#[test]
fn integers_have_their_own_sign_order_and_alignment() {
    let members = "integer { size = 3; signed = true; } small;
        integer { size = 16; byte_order = be; align = 32; } big;
        integer { size = 64; signed = true; } least;";
    let expected = r#"{"small":-3,"big":258,"least":-9223372036854775808}"#;
    let event = "FD FF FF FF 01 02 00000000 00000080";
    assert_payloads("le", members, &format!("{event} FFFF {event}"), &[expected; 2]);
}

#[test]
fn a_64_bit_field_may_span_nine_bytes() {
    let members =
        "integer { size = 4; } a; integer { size = 64; align = 1; } b; integer { size = 4; } c;";
    let expected = r#"{"a":1,"b":18446744073709551614,"c":2}"#;
    assert_payloads("le", members, "E1 FFFFFFFFFFFFFF 2F", &[expected]);
    assert_payloads("be", members, "1F FFFFFFFFFFFFFF E2", &[expected]);
}

#[test]
fn integers_wider_than_64_bits_are_exact() {
    let members = "integer { size = 128; } up; integer { size = 72; signed = true; } down;";
    let expected = format!(r#"{{"up":{},"down":{}}}"#, u128::MAX - 1, -(1_i128 << 71));
    assert_payloads(
        "be",
        members,
        &format!("{}FE 80{}", "FF".repeat(15), "00".repeat(8)),
        &[&expected],
    );
}

#[test]
fn floats_of_any_size_become_the_nearest_double() {
    let float = |(exponent, mantissa, name)| {
        format!("floating_point {{ exp_dig = {exponent}; mant_dig = {mantissa}; }} {name};")
    };
    let members = [(5, 11, "half"), (8, 24, "single"), (11, 53, "nan"), (15, 113, "third")];
    let stream = format!("C100 3FC00000 7FF8000000000000 3FFD{}", "55".repeat(14));
    let expected = r#"{"half":-2.5,"single":1.5,"nan":"NaN","third":0.3333333333333333}"#;
    assert_payloads("be", &members.map(float).concat(), &stream, &[expected]);
}

#[test]
fn enumerations_count_on_and_may_overlap() {
    let members = r#"enum : u8 { A, B = 4 ... 6, C, "D d" = 5 } e;"#;
    let labels = [(0, r#""A""#), (5, r#""B","D d""#), (7, r#""C""#), (9, "")];
    let expected =
        labels.map(|(n, labels)| format!(r#"{{"e":{{"value":{n},"labels":[{labels}]}}}}"#));
    assert_payloads("le", members, "00 05 07 09", &expected.each_ref().map(String::as_str));
}

#[test]
fn text_ends_at_its_first_nul() {
    let members = "typedef integer { size = 8; encoding = UTF8; } c;
        string s; c fixed[3]; u8 n; c counted[n];";
    let expected = [
        r#"{"s":"é\"","fixed":"a","n":2,"counted":"xy"}"#,
        r#"{"s":"","fixed":"abc","n":0,"counted":""}"#,
    ];
    assert_payloads("le", members, "C3A92200 610062 02 7879  00 616263 00", &expected);
}

#[test]
fn arrays_and_sequences_nest() {
    let members = "u8 grid[2][2]; u8 _n; struct { u8 n; u16 items[n]; } rows[_n];";
    let expected =
        r#"{"grid":[[1,2],[3,4]],"n":2,"rows":[{"n":1,"items":[7]},{"n":0,"items":[]}]}"#;
    assert_payloads("le", members, "01020304 02 01 0700 00", &[expected]);
}

#[test]
fn a_variant_aligns_as_its_selected_option() {
    let members = "enum : u8 { narrow, wide } tag;
        variant <tag> { u8 narrow; integer { size = 16; align = 32; } wide; } v;";
    let expected = [
        r#"{"tag":{"value":0,"labels":["narrow"]},"v":5}"#,
        r#"{"tag":{"value":1,"labels":["wide"]},"v":6}"#,
    ];
    assert_payloads("le", members, "00 05 01 FF 0600", &expected);
}

#[test]
fn an_inner_type_name_hides_an_outer_one_only_inside() {
    let members = "struct { typealias integer { size = 16; } := u8; u8 x; } inner; u8 x;";
    assert_payloads("be", members, "0102 03", &[r#"{"inner":{"x":258},"x":3}"#]);
}

#[test]
fn typedef_and_const_stand_anywhere_among_the_specifiers() {
    let members =
        "u8 typedef a; const typedef struct { u8 x; } b; struct { u8 y; } const typedef c;
        a i; b j; c k; integer { size = 8; } const l; string const m;";
    let expected = r#"{"i":1,"j":{"x":2},"k":{"y":3},"l":4,"m":""}"#;
    assert_payloads("le", members, "01 02 03 04 00", &[expected]);
}

#[test]
fn an_alias_may_have_several_names() {
    let members = "typealias u8 := a, void *, b[2]; a x; void *y; b z;";
    assert_payloads("le", members, "01 02 0304", &[r#"{"x":1,"y":2,"z":[3,4]}"#]);
}

#[test]
fn constants_and_escapes_are_those_of_c() {
    let members = r#"enum : integer { size = 16; signed = true; } {
            a = -(0x1uLL), "\x0041\x0421" = -'\2', c = +'\xff', d = 010lU } e[4];"#;
    let labels = [(-1, "a"), (-2, "AB1"), (255, "c"), (8, "d")];
    let values = labels.map(|(n, label)| format!(r#"{{"value":{n},"labels":["{label}"]}}"#));
    let expected = format!(r#"{{"e":[{}]}}"#, values.join(","));
    assert_payloads("be", members, "FFFF FFFE 00FF 0008", &[&expected]);
}

#[test]
fn identifiers_may_have_universal_character_names() {
    let members = r#"u8 caf\u00e9s; u8 \U000000e9[cafés]; enum : u8 { "\u00e9 \\u00e9" } e;"#;
    let expected = r#"{"cafés":1,"é":[2],"e":{"value":0,"labels":["é \\u00e9"]}}"#;
    assert_payloads("le", members, "01 02 00", &[expected]);
}

#[test]
fn of_overlapping_labels_the_one_that_starts_lower_selects() {
    let members = "enum : integer { size = 8; signed = true; } { a = 0 ... 3, b = -5 ... 5 } t;
        variant <(t)> { string a; u8 b; } v;";
    assert_payloads("le", members, "02 07", &[r#"{"t":{"value":2,"labels":["a","b"]},"v":7}"#]);
}

#[test]
fn a_float_of_any_size_starts_on_a_byte_unless_it_says_otherwise() {
    let members = "integer { size = 4; } a; floating_point { exp_dig = 4; mant_dig = 8; } b;";
    assert_payloads("be", members, "10 3C00", &[r#"{"a":1,"b":1.5}"#]);
}

#[test]
fn env_sees_earlier_types_and_gives_lengths_to_any() {
    let declarations = "event { name = e; fields := struct { u8 x[env.n]; }; };
        env { typedef u8 byte; n = 2; };";
    let decoded = decode(&tsdl("byte_order = le;", declarations), &[1, 2]).clean();
    assert_eq!(decoded.payloads(), [r#"{"x":[1,2]}"#]);
}

#[test]
fn a_bit_field_without_a_name_is_padding() {
    assert_payloads("le", "u8 a:2, :2, b:2, :2;", "E4", &[r#"{"a":0,"b":2}"#]);
}

#[test]
fn paths_reach_into_every_earlier_scope() {
    let metadata = tsdl(
        "byte_order = le; packet.header := struct { u8 a; };",
        "stream { packet.context := struct { u8 b; }; event.header := struct { u8 c; };
            event.context := struct { u8 d; }; };
        event { name = e; context := struct { struct { u8 e; } s; }; fields := struct {
            u8 a[trace.packet.header.a]; u8 b[stream.packet.context.b]; u8 c[stream.event.header.c];
            u8 d[stream.event.context.d]; u8 e[event.context.s.e]; }; };",
    );
    let decoded = decode(&metadata, &hex("01 02  00 01 00 0A 0B0C 0D  01 00 01 01 0203 04 05"));
    let expected = [
        r#"{"a":[10],"b":[11,12],"c":[],"d":[13],"e":[]}"#,
        r#"{"a":[1],"b":[2,3],"c":[4],"d":[],"e":[5]}"#,
    ];
    assert_eq!(decoded.clean().payloads(), expected);
}

#[test]
fn metadata_reads_the_same_however_it_is_saved() {
    let text = tsdl(
        "byte_order = be;",
        "env { host = \"b\"; };\ncallsite { name = \"e\"; line = 3; };\n// A comment.\n\
         event { name = e; fields := struct { u8 x; }; };\n",
    );
    let packet = |text: &[u8]| {
        let sizes = [37, 40].map(|more| ((text.len() as u32 + more) * 8).to_be_bytes());
        [&hex("75D11D57")[..], &[0; 20], &sizes.concat(), &[0, 0, 0, 1, 8], text, &[0; 3]].concat()
    };
    let forms: [Vec<u8>; 5] = [
        text.replace('\n', "\r\n").into(),
        format!("\u{feff}{text}\0\0").into(),
        format!("\n{text}").into(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.as_bytes().chunks(100).flat_map(packet).collect(),
    ];
    for form in forms {
        assert_eq!(decode(&form, &[9]).clean().payloads(), [r#"{"x":9}"#]);
    }
}
