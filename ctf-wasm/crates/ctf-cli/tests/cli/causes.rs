//! `ctf diagnose`, `ctf why` and filters that go by names, as a script runs them.

use crate::support::{command, ctf, trace};
use serde_json::{Value, json};
use std::process::Stdio;
use tempfile::TempDir;

const METADATA: &str = "/* CTF 1.8 */
typealias integer { size = 8; } := u8;
trace { major = 1; minor = 8; byte_order = le; };
clock { name = c; freq = 1000; };
stream { event.header := struct { u8 id; integer { size = 8; map = clock.c.value; } timestamp; }; };
event { id = 1; name = thread_switched_in; fields := struct { u8 thread_id; string name; }; };
event { id = 2; name = sample; fields := struct { u8 owner; }; };
event { id = 3; name = fault; fields := struct { integer { size = 8; base = hex; } pc; }; };";

/// `motor` runs from 10 to 20 ms and from 50 ms, and faults at 60 ms. `radio` runs in between.
fn crash() -> TempDir {
    let events: [&[u8]; 7] = [
        b"\x01\x0a\x07motor\0",
        b"\x02\x0c\x09",
        b"\x01\x14\x09radio\0",
        b"\x02\x1e\x07",
        b"\x02\x1f\x07",
        b"\x01\x32\x07motor\0",
        b"\x03\x3c\xab",
    ];
    trace(METADATA, &events.concat())
}

#[test]
fn a_finding_fails_only_if_its_kind_is_named() {
    let folder = crash();
    let plain = ctf(&folder, "diagnose t");
    assert!(
        plain.status == 0 && plain.out.starts_with("fault: motor faulted at 0xab"),
        "{}",
        plain.out
    );
    assert!(plain.out.contains("leak: no event tells of an allocation"), "{}", plain.out);
    for (kinds, status) in [("leak,deadlock", 0), ("leak,fault", 1), ("any", 1), ("falt", 2)] {
        let outcome = ctf(&folder, &format!("diagnose t --fail-on {kinds}"));
        assert_eq!(outcome.status, status, "{}", outcome.err);
    }
    assert!(ctf(&folder, "diagnose t --fail-on falt").err.contains("did you mean `fault`?"));

    let report: Value = serde_json::from_str(&ctf(&folder, "diagnose t --json").out).unwrap();
    let found = ["kind", "thread", "site", "begin_ns"].map(|key| &report["findings"][0][key]);
    assert_eq!(json!(found), json!(["fault", "motor (7)", "0xab", 60_000_000]));
}

#[test]
fn a_closed_pipe_does_not_hide_a_finding() {
    let (folder, (reader, writer)) = (crash(), std::io::pipe().unwrap());
    drop(reader);
    let mut child = command(&folder, "diagnose t --fail-on any");
    assert_eq!(child.stdout(writer).stderr(Stdio::null()).status().unwrap().code(), Some(1));
}

#[test]
fn why_takes_a_thread_and_a_range() {
    let folder = crash();
    let outcome = ctf(&folder, "why t --thread motor --begin 0.015 --end +45ms --json");
    let why: Value = serde_json::from_str(&outcome.out).expect(&outcome.err);
    let parts = why["parts"].as_array().unwrap().iter();
    let lengths: Vec<_> = parts.map(|part| part["duration_ns"].as_u64().unwrap()).collect();
    assert_eq!((&why["duration_ns"], lengths), (&json!(40_000_000), vec![30_000_000, 10_000_000]));

    let wrong = ctf(&folder, "why t --thread moter");
    assert!(wrong.status == 2 && wrong.err.contains("did you mean `motor`?"), "{}", wrong.err);
    assert_eq!(ctf(&folder, "why t").status, 2);
}

#[test]
fn a_filter_takes_the_thread_that_runs_and_names_for_numbers() {
    let folder = crash();
    let count = |filter: &str| {
        let outcome = ctf(&folder, &format!("print t --filter {filter}"));
        assert_eq!(outcome.status, 0, "{}", outcome.err);
        outcome.out.lines().count()
    };
    assert_eq!(count("name==sample&&$thread==radio"), 2);
    assert_eq!(count("name==sample&&$thread==7"), 1);
    assert_eq!(count("name==sample&&$thread!~'r*'"), 1);
    assert_eq!(count("name==sample&&$thread==radio --begin 0.031"), 1);
    assert_eq!((count("owner==motor"), count("owner==radio")), (2, 1));
    assert_eq!(ctf(&folder, "stats t --assert count(name==sample&&$thread==radio)==2").status, 0);
    for (filter, advice) in [("$thread==radeo", "`radio`?"), ("owner==moter", "`motor`?")] {
        let wrong = ctf(&folder, &format!("print t --filter {filter}"));
        assert!(wrong.status == 2 && wrong.err.contains(advice), "{}", wrong.err);
    }
}
