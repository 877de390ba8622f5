//! What wrong JSON metadata is told, and what still serves.

use ctf_read::Severity;
use ctf_test_support::harness::{decode, fixture};
use ctf_test_support::random::for_seeds;

#[test]
fn an_extension_is_refused_by_name() {
    let (metadata, stream) = fixture("ctf2/sensors");
    let declared = r#""version": 2, "extensions": {"example.org": {"delta-time": null}}"#;
    let decoded = decode(&metadata.replace(r#""version": 2"#, declared), &stream);
    assert_eq!(decoded.events, [""; 0]);
    assert!(
        decoded.messages()[0]
            .contains("the extension `delta-time` of `example.org` is not supported")
    );
}

#[test]
fn every_fault_has_its_place_and_sound_classes_still_decode() {
    let (metadata, stream) = fixture("ctf2/sensors");
    let metadata = (metadata.replace("utf-16le", "utf-17"))
        .replace(r#""name": "drift""#, r#""name": "drift", "nmae": 0"#)
        .replace(
            r#""length": 16, "byte-order": "big-endian"}"#,
            r#""length": 17, "byte-order": "big-endian"}"#,
        );
    let decoded = decode(&metadata, &stream);
    let located = decoded
        .problems
        .iter()
        .filter_map(|problem| Some((problem.severity, problem.position.as_ref()?)));
    let pointed_at = |(severity, at): (_, &ctf_metadata::Position)| {
        (severity, &metadata.lines().nth(at.line - 1).unwrap()[at.column - 1..][..6])
    };
    let expected = [
        (Severity::Error, r#"{"type"#),
        (Severity::Violation, r#""nmae""#),
        (Severity::Error, r#""utf-1"#),
    ];
    assert_eq!(located.map(pointed_at).collect::<Vec<_>>(), expected);
    assert_eq!(decoded.numbers("id"), [1, 1]);
}

#[test]
fn the_whole_fragments_of_cut_metadata_still_serve() {
    for name in ["ctf2/sensors", "prop/sensors"] {
        let (metadata, stream) = fixture(name);
        let decoded = decode(&metadata[..metadata.len() - 100], &stream);
        assert!(decoded.messages()[0].contains("cut short"), "{decoded:?}");
        assert_eq!(decoded.numbers("id"), [1, 1], "{name}");
    }
}

#[test]
fn ctf2_without_its_separators_is_forgiven() {
    let (metadata, stream) = fixture("ctf2/sensors");
    let decoded = decode(&metadata.replace('\x1e', ""), &stream);
    assert_eq!(decoded.events, decode(&metadata, &stream).events);
    assert!(matches!(&decoded.problems[..], [only] if only.severity == Severity::Violation));
}

#[test]
fn clocks_of_one_identity_must_agree() {
    let messages = |second: &str| {
        let clock = r#"{"type": "clock-class", "name": "n", "uid": "u""#;
        let more = format!("\x1e{clock}, \"id\": \"a\", \"frequency\": 1}}\x1e{clock}, {second}}}");
        let (metadata, stream) = fixture("ctf2/sensors");
        decode(&(metadata + &more), &stream).messages()
    };
    assert_eq!(messages(r#""id": "b", "frequency": 1"#), [""; 0]);
    assert_eq!(messages(r#""id": "b", "frequency": 2, "namespace": """#), [""; 0]);
    assert!(messages(r#""id": "b", "frequency": 2"#)[0].contains("of one identity must agree"));
}

#[test]
fn the_proposal_wants_a_canonical_uuid() {
    let uuid = "0123456789abcdef".repeat(2);
    let text = format!(r#"["CTF 2", {{"fragment": "trace-class", "uuid": "{uuid}"}}]"#);
    assert!(ctf_metadata::parse(text.as_bytes()).diagnostics[0].message.contains("must be a UUID"));
}

#[test]
fn the_proposal_checks_what_a_tag_needs() {
    let messages = |tag: &str, class: &str| {
        let text = format!(
            r#"["CTF 2", {{"fragment": "trace-class", "default-byte-order": "le",
            "packet-header-field-type": {{"field-type": {class}}},
            "tags": [{{"tag": "{tag}", "path": {{"scope": "trace-packet-header", "path": []}}}}]}}]"#
        );
        let found = ctf_metadata::parse(text.as_bytes()).diagnostics;
        found.into_iter().map(|problem| problem.message).collect::<Vec<_>>()
    };
    assert_eq!(messages("magic", r#""int", "size": 32"#), [""; 0]);
    let expected = ["a tagged field must be an unsigned integer"];
    assert_eq!(messages("data-stream-id", r#""bool", "size": 8"#), expected);
    let expected = ["this tag needs a `uuid` in the trace class"];
    assert_eq!(messages("uuid", r#""textarray", "length": 16"#), expected);
}

#[test]
fn an_integer_of_the_proposal_may_have_an_exponent_but_no_fraction() {
    let frequency = |number: &str| {
        let clock = format!(r#""data-stream-clock-class", "name": "c", "freq": {number}"#);
        let text = format!(r#"["CTF 2", {{"fragment": {clock}}}]"#);
        let clocks = ctf_metadata::parse(text.as_bytes()).metadata.unwrap().clocks;
        clocks.first().map(|clock| clock.frequency.get())
    };
    let numbers = ["25E+6", "2.5e7", "25e-1", "1e99"];
    assert_eq!(numbers.map(frequency), [Some(25_000_000), None, None, None]);
}

#[test]
fn endless_nesting_is_refused() {
    for start in ["\x1e{\"type\":", "[\"CTF 2\","] {
        let parsed = ctf_metadata::parse((start.to_owned() + &"[".repeat(1_000_000)).as_bytes());
        assert!(parsed.diagnostics.iter().any(|problem| problem.message.contains("limit")));
    }
}

#[test]
fn mangled_metadata_decodes_alike_every_way_or_is_explained() {
    let fixtures =
        ["ctf2/sensors", "prop/sensors", "draft/sealed", "draft/bit-fields"].map(fixture);
    for_seeds(1500, |rng| {
        let (metadata, stream) = rng.choice(&fixtures).unwrap();
        let mut bytes = metadata.clone().into_bytes();
        let [from, to] = [(); 2].map(|()| rng.usize(..bytes.len() - 20));
        let piece = match rng.u32(..3) {
            0 => bytes[from..][..rng.usize(..20)].to_vec(),
            1 => vec![rng.u8(..)],
            _ => vec![rng.digit(10) as u8; rng.usize(1..22)],
        };
        bytes.splice(to..to + rng.usize(..3), piece);
        let decoded = decode(&bytes, stream);
        assert!(!decoded.events.is_empty() || !decoded.problems.is_empty());
    });
}
