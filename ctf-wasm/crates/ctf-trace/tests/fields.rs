//! Fields by name have the values that JSON lines show, and the iterator hides no problem.

use ctf_test_support::harness::tsdl;
use ctf_test_support::random::for_seeds;
use ctf_test_support::samples::{FIXTURES, Json, SCOPES, Sample};
use ctf_trace::{FieldError, Value};

const CLASSES: &str = "
    stream { event.context := struct { u8 x; u8 tid; }; };
    event { name = tx; fields := struct {
        u16 x;
        struct { u8 id; u8 data[id]; } frame;
        enum : u8 { IDLE, BUSY } state;
        variant <state> { u8 IDLE; string BUSY; } why;
    }; };";
const EVENT: [u8; 11] = [1, 9, 0x2c, 1, 2, 5, 6, 1, b'o', b'k', 0];

fn sample(stream: &[u8]) -> Sample {
    Sample::new(&tsdl("byte_order = le;", CLASSES), &[stream])
}

/// JSON leaves out what only serves the decoder, so a structure may have more members.
fn is_same(value: &Value, json: &Json) -> bool {
    match (value, json) {
        (Value::Null, Json::Null) => true,
        (Value::Boolean(ours), Json::Boolean(theirs)) => ours == theirs,
        (Value::Integer(ours), Json::Integer(theirs)) => ours == theirs,
        (Value::Labelled(number, labels), _) => *json == Json::Labelled(*number, labels.clone()),
        (Value::Wide(is_negative, words), Json::Integer(theirs) | Json::Labelled(theirs, _)) => {
            *is_negative == (*theirs < 0) && words[..2] == [*theirs as u64, (theirs >> 64) as u64]
        }
        (Value::Float(ours), Json::Float(theirs)) => {
            ours == theirs || *ours as f32 == *theirs as f32
        }
        (Value::Float(ours), Json::Integer(theirs)) => *ours == *theirs as f64,
        (Value::Float(ours), Json::Text(_)) => !ours.is_finite(),
        (Value::Text(ours), Json::Text(theirs)) => ours == theirs,
        (Value::Blob(bytes), Json::Text(digits)) => {
            *digits == bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>()
        }
        (Value::Array(ours), Json::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| is_same(a, b))
        }
        (Value::Structure(_), Json::Object(theirs)) => {
            theirs.iter().all(|(name, json)| value.get(name).is_some_and(|its| is_same(its, json)))
        }
        _ => false,
    }
}

fn assert_as_in_json(sample: &Sample) -> usize {
    let (mut lines, mut count) = (sample.events().into_iter(), 0);
    sample.read(|_, events| {
        for (event, line) in events.iter().zip(&mut lines) {
            for (scope, json) in SCOPES.iter().filter_map(|scope| Some((scope, line.get(scope)?))) {
                let value = event.field(scope).unwrap();
                assert!(is_same(&value, json), "{value:?} is not {json:?}");
                count += 1;
            }
        }
    });
    count
}

#[test]
fn values_are_those_of_json_lines() {
    assert!(assert_as_in_json(&Sample::fixtures(&FIXTURES)) > 100);
    for_seeds(200, |rng| _ = assert_as_in_json(&Sample::draw(rng)));
}

#[test]
fn a_name_is_looked_for_as_in_a_filter() {
    let event = sample(&EVENT).traces.events().next().unwrap().unwrap();
    assert_eq!(event.name(), Some("tx"));
    let paths = ["x", "stream_context.x", "tid", "payload.frame.id", "state"];
    assert_eq!(paths.map(|path| event.field::<u32>(path).unwrap()), [300, 1, 9, 2, 1]);
    assert_eq!(event.field("frame.data"), Ok(vec![5_u8, 6]));
    assert_eq!(event.field("state"), Ok(Value::Labelled(1, vec!["BUSY".into()])));
    assert_eq!(event.field("why"), Ok("ok".to_owned()));
    assert_eq!(event.field::<u8>("x"), Err(FieldError::DoesNotFit("x".into(), "u8")));
    assert_eq!(event.field::<u8>("frame.x"), Err(FieldError::Missing("frame.x".into())));
}

#[test]
fn what_cannot_be_read_is_an_error_among_the_events() {
    let cut = sample(&[&EVENT[..], &EVENT[..5]].concat());
    let mut events = cut.traces.events();
    assert_eq!(events.by_ref().map(|event| event.is_ok()).collect::<Vec<_>>(), [true, false]);
    assert_eq!(events.loss().skipped_bytes, 5);

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("metadata"), "/* CTF 1.8 */ trace {").unwrap();
    let refused = ctf_trace::fs::open(&[folder.path()], Default::default()).unwrap();
    assert!(refused.events().next().unwrap().is_err());
}

#[test]
fn what_the_tracer_dropped_is_a_warning() {
    let sample = Sample::fixtures(&["sample.tar.xz"]);
    let mut events = sample.traces.events();
    assert_eq!(events.by_ref().map(Result::unwrap).count(), sample.events().len());
    assert_eq!((events.loss().lost_events, events.warnings().len()), (31, 1));
}

#[cfg(unix)]
#[test]
fn a_file_that_has_been_read_stays_open() {
    let sample = sample(&EVENT);
    assert_eq!(sample.traces.events().map(Result::unwrap).count(), 1);
    sample.traces.paths().for_each(|path| std::fs::remove_file(path).unwrap());
    assert_eq!(sample.traces.events().map(Result::unwrap).count(), 1);
}
