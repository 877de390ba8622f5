//! Metadata that breaks a rule but has one meaning: it is read, and only a strict check fails.

use ctf_core::ByteOrder;
use ctf_metadata::{Target, Uuid, packetize};
use ctf_read::Severity;
use ctf_test_support::harness::{Decoded, Trace, decode, fixture, tsdl};

const CLASSES: &str = r#"
    stream { event.header := struct { u8 id; }; };
    event { id = 1; name = "a b"; fields := struct { u8 x; }; };"#;
const LAST: &str = "event { id = 2; name = last; fields := struct { u8 y; }; };";
const FIXTURES: [&str; 3] = ["ctf2/sensors", "prop/sensors", "draft/bit-fields"];

fn with(more: &str) -> String {
    tsdl("byte_order = le;", &format!("{CLASSES}\n{more}"))
}

fn worst(decoded: &Decoded) -> Option<Severity> {
    decoded.problems.iter().map(|problem| problem.severity).max()
}

#[track_caller]
fn assert_forgiven(metadata: &[u8], (sound, stream): (&str, &[u8]), cause: &str) {
    let (decoded, expected) = (Trace::new(metadata, &[stream]).decode(), decode(sound, stream));
    let messages = decoded.messages();
    assert_eq!(worst(&decoded), Some(Severity::Violation), "{messages:#?}");
    assert!(messages.iter().any(|message| message.contains(cause)), "{messages:#?}");
    assert!(!decoded.events.is_empty() && decoded.events == expected.events);
}

#[test]
fn a_class_of_tsdl_may_be_repeated() {
    let sound = with("");
    for metadata in [
        with(CLASSES),
        with("stream{event.header:=struct{u8 id;};};"),
        with("event {\r\n id = 1; /* again */ name = \"a b\";\n fields := struct { u8 x; }; };"),
        sound.repeat(3),
    ] {
        assert_forgiven(metadata.as_bytes(), (&sound, &[1, 7]), "repeats an earlier");
    }
    let (draft, stream) = fixture("draft/bit-fields");
    assert_forgiven(draft.repeat(2).as_bytes(), (&draft, &stream), "repeats an earlier");
}

#[test]
fn other_words_or_another_meaning_are_an_error() {
    for more in [
        r#"event { id = 1; name = "a  b"; fields := struct { u8 x; }; };"#,
        r#"event { id = 1; name = "a b"; fields := struct { u16 x; }; };"#,
        "stream { event.header := struct { u16 id; }; };",
        &format!("typealias integer {{ size = 16; }} := u8; {CLASSES}"),
    ] {
        assert_eq!(worst(&decode(&with(more), &[])), Some(Severity::Error), "{more}");
    }
    let (text, _) = fixture("ctf2/sensors");
    let last = text.rsplit('\x1e').next().unwrap().replacen("\"name\": \"", "\"name\": \"x", 1);
    assert_eq!(worst(&decode(&format!("{text}\x1e{last}"), &[])), Some(Severity::Error));
}

#[test]
fn any_fragment_of_json_may_be_repeated() {
    let (text, stream) = fixture("ctf2/sensors");
    for fragment in text.split('\x1e').skip(1) {
        let metadata = format!("{text}\x1e{}", fragment.replace('\n', "\r\n\t"));
        assert_forgiven(metadata.as_bytes(), (&text, &stream), "repeats an earlier");
    }
    let (text, stream) = fixture("prop/sensors");
    let items: Vec<&serde_json::value::RawValue> = serde_json::from_str(&text).unwrap();
    for fragment in &items[1..] {
        let metadata = format!("{}, {fragment}]", text.trim_end().strip_suffix(']').unwrap());
        assert_forgiven(metadata.as_bytes(), (&text, &stream), "repeats an earlier");
    }
}

#[test]
fn a_nul_ends_the_text() {
    let traces = FIXTURES.map(fixture).into_iter().chain([(with(""), vec![1, 7])]);
    for (text, stream) in traces {
        let stale = &text.as_bytes()[text.len() / 2..];
        for junk in [b"junk", &[0xff; 100][..], b"\0\0\xc1\x1f\xfc\xc1\0\"/*", stale] {
            let metadata = [text.as_bytes(), &[0], junk].concat();
            assert_forgiven(&metadata, (&text, &stream), "a NUL ends the metadata");
            assert!(!decode(&metadata, &stream).messages().concat().contains("UTF-8"));
        }
        let wide = format!("\u{feff}{text}\0junk");
        let wide: Vec<_> = wide.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_forgiven(&wide, (&text, &stream), "a NUL ends the metadata");
    }
}

#[test]
fn a_nul_in_a_declaration_or_at_the_end_of_a_packet_costs_no_later_class() {
    let in_text = with(&format!("env {{ board = \"a\0b\"; }}; {LAST}"));
    assert_eq!(decode(&in_text, &[2, 9]).payloads(), [r#"{"y":9}"#]);
    let damaged = decode(&with(&format!("event {{ id = 3; \0\0\0 }}; {LAST}")), &[2, 9]);
    assert_eq!((worst(&damaged), damaged.events.len()), (Some(Severity::Error), 1));

    let packet = |text: &str| packetize(text, Target::Ctf1, Uuid::nil(), ByteOrder::Little);
    let packets = [packet(&(with("") + "\0")), packet(&format!("{LAST}\0"))].concat();
    assert_forgiven(&packets, (&with(LAST), &[2, 9]), "after a NUL");
}

#[test]
fn metadata_packets_have_the_byte_order_of_the_trace() {
    let text = with("");
    let packets = |text: &str, order| packetize(text, Target::Ctf1, Uuid::nil(), order);
    decode(&packets(&text, ByteOrder::Little), &[1, 7]).clean();
    decode(&packets(&text.replace("= le", "= be"), ByteOrder::Big), &[1, 7]).clean();
    assert_forgiven(&packets(&text, ByteOrder::Big), (&text, &[1, 7]), "another byte order");
    let mixed = [packets(&text, ByteOrder::Little), packets(LAST, ByteOrder::Big)].concat();
    assert_forgiven(&mixed, (&with(LAST), &[2, 9]), "or byte order");
}

#[test]
fn only_an_alias_may_be_named_as_a_type_of_c() {
    decode(&with("typealias u32 := unsigned long; typedef u32 word;"), &[1, 7]).clean();
    for more in [
        "typedef u32 int;",
        "typedef u8 byte, char;",
        "struct s { typedef u64 double; u8 x; };",
        "typealias u8 := struct long;",
        "typealias u8 := event;",
    ] {
        assert_forgiven(with(more).as_bytes(), (&with(""), &[1, 7]), "cannot name a type");
    }
}

#[test]
fn a_variant_that_no_class_uses_must_still_be_selectable() {
    let unused = |members: &str| {
        let types = "enum e : u8 { one, _two }; variant v { u8 three; };";
        with(&format!("{types} struct unused {{ {members} }};"))
    };
    for members in [
        "enum e tag; variant <tag> { u8 one; u8 three; } value;",
        "struct { enum e _tag; } head; variant <head.tag> { u8 two; } value;",
    ] {
        decode(&unused(members), &[1, 7]).clean();
    }
    for (members, cause) in [
        ("enum e tag; variant <tag> { u8 three; } value;", "no option of the variant"),
        ("enum e tag; struct { variant v <tag> values[2]; } inner;", "no option of the variant"),
        ("struct { enum e tag; } head; variant v <head.tag> value;", "no option of the variant"),
        ("u8 tag; variant <tag> { u8 one; } value;", "must be one enumeration"),
        ("struct { enum e tag; } head; variant v <head.none> value;", "must be one enumeration"),
    ] {
        assert_forgiven(unused(members).as_bytes(), (&with(""), &[1, 7]), cause);
        let used = unused(members) + "event { id = 2; fields := struct unused; };";
        assert_eq!(decode(&used, &[]).problems.len(), 1, "{members}");
    }
}
