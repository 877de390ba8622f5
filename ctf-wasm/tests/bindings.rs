//! The bindings as JavaScript sees them. These run in Node and in a browser.

#![cfg(target_arch = "wasm32")]

mod support;

use ctf_core::ByteOrder;
use ctf_metadata::{Encoding, Kind, Length, Meaning};
use ctf_wasm::Opener;
use js_sys::Uint8Array;
use support::{Files, cursor_of, doubles, get, one_class, words};
use wasm_bindgen::JsValue;
use wasm_bindgen_test::wasm_bindgen_test;

/// The words before the fields of an event that has no time: stream, class, time and extent.
const HEAD_WORDS: usize = 4;

const RTOS: Files = Files(&[
    ("metadata", include_bytes!("../../fixtures/ctf1/rtos/metadata")),
    ("stream_0_0", include_bytes!("../../fixtures/ctf1/rtos/stream_0_0")),
    ("stream_0_1", include_bytes!("../../fixtures/ctf1/rtos/stream_0_1")),
]);

#[wasm_bindgen_test]
fn the_index_and_a_cursor_find_the_same_events() {
    let mut traces = RTOS.open();
    while let Some(bytes) = RTOS.answer(&traces.step()) {
        traces.fill(bytes);
    }
    let (mut cursor, mut events) = (cursor_of(&traces), 0);
    while RTOS.advance(&mut cursor, 7) {
        events += cursor.marks().len();
    }

    let findings = traces.totals().unwrap();
    assert!(events > 0);
    assert_eq!(get(&findings, "events"), events as f64);
    assert!(get(&findings, "endNs").is_bigint());
    assert_eq!(get(&findings, "problems.length"), 0);
    assert_eq!(traces.progress(), 1.0);
}

#[wasm_bindgen_test]
fn a_cursor_writes_only_the_events_asked_for() {
    let metadata = one_class("u8 level;");
    let files = Files(&[("metadata", &metadata), ("stream", &[10, 11, 12, 13, 14])]);
    let mut cursor = cursor_of(&files.open());
    files.advance(&mut cursor, 2);
    files.advance(&mut cursor, 2);
    assert_eq!(doubles(&cursor), [0.0, 0.0, 0.0, 2.0, 12.0, 0.0, 0.0, 0.0, 1.0, 13.0]);
}

#[wasm_bindgen_test]
fn an_integer_takes_the_form_of_its_declared_width() {
    let metadata = one_class("integer { size = 48; } a; integer { size = 56; signed = true; } b;");
    let stream = [7, 0, 0, 0, 0, 0, 0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff];
    let files = Files(&[("metadata", &metadata), ("stream", &stream)]);
    let traces = files.open();
    let mut cursor = cursor_of(&traces);
    files.advance(&mut cursor, 1);
    assert_eq!(words(&cursor)[HEAD_WORDS..], [7.0_f64.to_bits(), -2_i64 as u64]);

    let shape = traces.shape(0, 0).unwrap();
    assert_eq!(get(&shape, "payload.members.0.1.form"), "number");
    assert_eq!(get(&shape, "payload.members.1.1.form"), "signed");
    assert!(traces.shape(0, 1).is_err());
}

#[wasm_bindgen_test]
fn classes_that_tsdl_cannot_declare_are_flattened_too() {
    let metadata = one_class(
        "u8 flag; enum : u8 { low = 0, middle = 1, high = 7 } flags; u8 nothing; u8 blob;
         string text; enum : u8 { some } tag; variant <tag> { u8 some; } maybe;",
    );
    let stream = [2, 0x81, 0xca, 0xfe, 0x3d, 0xd8, 0x00, 0xde, 0, 0, 5];
    let files = Files(&[("metadata", &metadata), ("stream", &stream)]);
    let traces = files.open_changed(|name, kind| match (name, &mut *kind) {
        ("flag", Kind::Integer(integer)) => integer.meaning = Meaning::Boolean,
        ("flags", Kind::Integer(integer)) => {
            let Meaning::Enumeration(flags) = &integer.meaning else { panic!("no enumeration") };
            integer.meaning = Meaning::BitMap(flags.clone());
        }
        ("nothing", _) => *kind = Kind::Null,
        ("blob", _) => *kind = Kind::Blob(Length::Fixed(2)),
        ("text", Kind::Text { encoding, .. }) => *encoding = Encoding::Utf16(ByteOrder::Little),
        ("maybe", Kind::Variant { selector, options }) => {
            *kind = Kind::Optional { selector: selector.clone(), present: options[0].clone() };
        }
        _ => {}
    });
    let mut cursor = cursor_of(&traces);
    files.advance(&mut cursor, 1);

    let (flag, flags, blob, text) = ([1.0], [129.0, 2.0, 0.0, 2.0], [2.0], [2.0]);
    let (unlabelled_tag, absent) = ([5.0, 0.0], [0.0]);
    let fields = [&flag[..], &flags, &blob, &text, &unlabelled_tag, &absent].concat();
    assert_eq!(doubles(&cursor)[HEAD_WORDS..], fields);
    assert_eq!(cursor.flat(None).get(1), "😀");
    assert_eq!(Uint8Array::from(cursor.flat(None).get(2)).to_vec(), [0xca, 0xfe]);

    let shape = traces.shape(0, 0).unwrap();
    let kinds = ["boolean", "integer", "null", "blob", "text", "integer", "choice"];
    for (index, kind) in kinds.into_iter().enumerate() {
        assert_eq!(get(&shape, &format!("payload.members.{index}.1.kind")), kind);
    }
}

#[wasm_bindgen_test]
fn a_metadata_error_has_its_place() {
    let metadata = one_class("\n  u17 level;");
    let contents = Files(&[("metadata", &metadata)]).open().contents().unwrap();
    assert_eq!(get(&contents, "problems.0.severity"), "error");
    assert_eq!(get(&contents, "problems.0.line"), 4);
    assert_eq!(get(&contents, "problems.0.column"), 3);
}

#[wasm_bindgen_test]
fn a_wrong_answer_is_a_problem() {
    for (answer, cause) in [
        (JsValue::from("no access"), "no access"),
        (Uint8Array::new_with_length(3).into(), "its size changed while it was read"),
        (JsValue::NULL, "its source gave no bytes"),
    ] {
        let mut opener = Opener::new(vec!["metadata".into()], &[10.0]);
        assert!(opener.step().is_object());
        opener.fill(answer);
        assert_eq!(opener.step(), false);
        let contents = opener.finish().contents().unwrap();
        assert_eq!(get(&contents, "problems.0.message"), format!("cannot be read: {cause}"));
    }
}
