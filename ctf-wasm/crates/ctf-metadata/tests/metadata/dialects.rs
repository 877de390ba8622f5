//! What only the dialects other than CTF 1.8 have.

use ctf_read::{Dialect, Severity};
use ctf_test_support::harness::{Trace, decode, fixture, hex};

#[test]
fn ctf2_has_every_class_of_field() {
    let (metadata, stream) = fixture("ctf2/sensors");
    let decoded = decode(&metadata, &stream).clean();
    let expected = [
        r#"{"pins":192,"flags":{"value":5,"labels":["READY","FAULT"]},"has_serial":true,"serial":"beef"}"#,
        r#"{"pins":1,"flags":{"value":0,"labels":[]},"has_serial":false,"serial":null}"#,
        r#"{"levels":[1.5,-5.0],"drift":-200,"size":4,"label":{"unit":"°C","icon":"🌡"}}"#,
    ];
    assert_eq!(decoded.payloads(), expected);
    assert_eq!(decoded.numbers("time_ns"), [-400_000_000, -367_000_000, 500_000_000]);
}

#[test]
fn ctf2_keeps_attributes_and_origins() {
    let metadata = ctf_metadata::parse(fixture("ctf2/sensors").0.as_bytes()).metadata.unwrap();
    let attributes = metadata.events[0].annotations.attributes.as_deref();
    assert_eq!(attributes, Some(r#"{"example.org": {"colour": "red"}}"#));
    assert_eq!(metadata.clocks[0].origin.as_deref(), Some("power-on/7"));
}

#[test]
fn ctf2_metadata_may_be_in_packets() {
    let (text, stream) = fixture("ctf2/sensors");
    let packet = |text: &[u8]| {
        let bits = ((text.len() as u32 + 44) * 8).to_le_bytes();
        let (uuid, header_bits) = (Vec::from_iter(0..16), 352_u32.to_le_bytes());
        [
            &hex("571DD175")[..],
            &uuid,
            &[0; 4],
            &bits,
            &bits,
            &hex("000000 0200 000000"),
            &header_bits,
            text,
        ]
        .concat()
    };
    let packets: Vec<_> = text.as_bytes().chunks(300).flat_map(packet).collect();
    assert_eq!(decode(&packets, &stream).clean(), decode(&text, &stream));
}

#[test]
fn the_proposal_has_aliases_two_clocks_and_types_of_variable_length() {
    let (metadata, stream) = fixture("prop/sensors");
    let decoded = decode(&metadata, &stream).clean();
    let expected = [
        r#"{"mode":{"value":-1,"labels":["off"]},"detail":null,"armed":false,"pins":255}"#,
        r#"{"mode":{"value":300,"labels":["on"]},"detail":"ok","armed":true,"pins":5}"#,
        r#"{"raw":{"word":15872,"half":1.5},"size":2,"note":"hi"}"#,
    ];
    assert_eq!(decoded.payloads(), expected);
    assert_eq!(decoded.numbers("time_ns"), [17_000_000_000, 18_000_000_000, 20_000_000_000]);
}

#[test]
fn a_field_after_the_header_can_time_the_proposals_events() {
    let (metadata, stream) = fixture("prop/sensors");
    let lines = metadata.lines().filter(|line| !line.contains(r#"class-name": "slow""#));
    let decoded = decode(&lines.collect::<String>(), &stream).clean();
    assert_eq!(decoded.numbers("time_ns"), [0xf0 * 1000, 0x110 * 1000, 0x120 * 1000]);
}

#[test]
fn the_slips_of_the_proposals_examples_are_forgiven() {
    let (metadata, stream) = fixture("prop/sensors");
    let as_array = r#""array", "length": 2, "field-type": "u8""#;
    for (right, slip) in [
        (r#""alignment": 8"#, r#""align": 8"#),
        (r#""field-type": "int""#, r#""field-type": "integer""#),
        (r#""freq": 1000000}"#, r#""freq": 1000000,}"#),
        (r#""path": ["size"]"#, r#""path": "size""#),
        (r#""float", "size": 16"#, as_array),
    ] {
        let decoded = decode(&metadata.replacen(right, slip, 1), &stream);
        let severities: Vec<_> = decoded.problems.iter().map(|problem| problem.severity).collect();
        assert_eq!((decoded.events.len(), severities), (3, vec![Severity::Violation]), "{slip}");
    }
}

#[test]
fn the_draft_has_endian_bit_fields_prefixes_and_a_narrow_counter() {
    let (metadata, stream) = fixture("draft/bit-fields");
    let decoded = decode(&metadata, &stream);
    assert_eq!(decoded.payloads(), [r#"{"address":2748,"flags":90,"data":[7,8]}"#; 4]);
    assert_eq!(decoded.messages(), ["stream0: byte 30: the sequence numbers skip 1 packet"]);
}

#[test]
fn the_draft_has_fewer_keywords() {
    let metadata = "typealias integer { size = 8; } := u8; trace { endian = big; };
        event { name = e; fields := struct { u8 env; u8 clock[env]; }; };";
    assert_eq!(decode(metadata, &[1, 2]).clean().payloads(), [r#"{"env":1,"clock":[2]}"#]);
}

#[test]
fn each_dialect_is_told_from_its_text_unless_one_is_named() {
    let dialect = |name| ctf_metadata::parse(fixture(name).0.as_bytes()).metadata.unwrap().dialect;
    let found = ["ctf2/sensors", "prop/sensors", "draft/sealed"].map(dialect);
    assert_eq!(found, [Dialect::Ctf2, Dialect::Proposal, Dialect::Draft]);

    let (metadata, stream) = fixture("draft/bit-fields");
    let mut trace = Trace::new(&metadata, &[&stream]);
    trace.1.dialect = Some(Dialect::Ctf1);
    assert!(trace.decode().messages().iter().any(|message| message.contains("in CTF 1.8, ")));
}
