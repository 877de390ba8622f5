//! An event's log level and model URI, between CTF 1.8 and the attributes of LTTng's CTF 2.

use ctf_encode::adapt::describe;
use ctf_metadata::{Metadata, Target, parse};
use ctf_test_support::harness::tsdl;
use serde_json::{Value, json};

fn model(text: &str) -> Metadata {
    let parsed = parse(text.as_bytes());
    assert_eq!(parsed.diagnostics, [], "{text}");
    parsed.metadata.unwrap()
}

fn written(text: &str, target: Target) -> String {
    describe(&model(text), target).unwrap().text
}

fn of_event(text: &str) -> (Option<i64>, Option<String>) {
    let class = model(text).events.remove(0);
    (class.log_level, class.model_uri)
}

fn with(settings: &str) -> String {
    tsdl(
        "byte_order = le;",
        &format!("event {{ name = e; {settings} fields := struct {{ u8 x; }}; }};"),
    )
}

fn attributes(ctf2: &str) -> Value {
    serde_json::from_str::<Value>(ctf2.rsplit('\x1e').next().unwrap()).unwrap()["attributes"].take()
}

#[test]
fn they_pass_both_ways() {
    for (settings, expected) in [
        ("loglevel = 0;", json!({ "log-level": "emergency" })),
        ("loglevel = 6;", json!({ "log-level": "info" })),
        ("loglevel = 13;", json!({ "log-level": "debug:line" })),
        ("loglevel = 99;", json!({ "log-level": 99 })),
        (r#"model.emf.uri = "urn:\"a\"";"#, json!({ "emf-uri": "urn:\"a\"" })),
        (r#"loglevel = 14; model.emf.uri = "u";"#, json!({ "emf-uri": "u", "log-level": "debug" })),
    ] {
        let ctf2 = written(&with(settings), Target::Ctf2);
        assert_eq!(attributes(&ctf2), json!({ "lttng.org,2009": expected }));
        assert_eq!(attributes(&written(&ctf2, Target::Ctf2)), attributes(&ctf2));
        assert_eq!(of_event(&written(&ctf2, Target::Ctf1)), of_event(&with(settings)));
    }
    assert_eq!(attributes(&written(&with(""), Target::Ctf2)), Value::Null);
}

#[test]
fn those_of_babeltrace_count_too_and_no_others() {
    let ctf2 = written(&with("loglevel = 3;"), Target::Ctf2);
    assert_eq!(of_event(&ctf2.replace("lttng.org,2009", "babeltrace.org,2020")).0, Some(3));
    assert_eq!(of_event(&ctf2.replace("lttng.org,2009", "example.com")).0, None);
    assert_eq!(of_event(&ctf2.replace("\"error\"", "\"loud\"")).0, None);
}
