//! What lacks the start of a run still has the names that were sent then.

use crate::scheduler::run;
use crate::{Bench, finish, signal, wait_until};
use std::io::Write;

const FIRST: [&str; 2] = ["a \"motor\"", "radio"];
const NAMED: [&str; 2] = ["a \"motor\" (1)", "radio (2)"];
const ARMED: &str = "--rules rules --trigger name==alarm --pre 1s --post 1s";

#[track_caller]
fn captured(tape: Vec<u8>, options: &str) -> Bench {
    let bench = Bench::of_scheduler(tape);
    let (status, said) = bench.replay(options);
    assert_eq!(status, 0, "{said}");
    bench
}

fn two_runs() -> Vec<u8> {
    [run(FIRST, None), run(["x", "y"], None)].concat()
}

#[test]
fn each_window_has_those_of_its_own_run() {
    let bench = captured(two_runs(), ARMED);
    assert_eq!(bench.threads("out/window-0001"), NAMED);
    assert_eq!(bench.threads("out/window-0002-run2"), ["x (1)", "y (2)"]);
}

#[test]
fn a_window_from_the_start_has_the_metadata_as_it_was() {
    let bench = captured(run(FIRST, None), "--rules rules --trigger name==create");
    assert_eq!(bench.read("out/window-0001/metadata"), bench.read("metadata"));
}

#[test]
fn a_window_of_the_signal_has_them() {
    let bench = Bench::of_scheduler(Vec::new());
    let mut bridge =
        bench.start("capture --file - --metadata metadata -o out --rules rules --pre 1s");
    bridge.stdin.as_mut().unwrap().write_all(&run(FIRST, None)).unwrap();
    let events = || {
        let report = serde_json::from_slice(&bench.read("out/.hw-bridge/report.json"));
        report.map_or(0, |report: serde_json::Value| report["events"].as_u64().unwrap())
    };
    wait_until(|| events() > 70_000);
    signal(&bridge, "USR1");
    wait_until(|| !bench.list("out/window-0001").is_empty());
    assert_eq!(finish(bridge).0, 0);
    assert_eq!(bench.threads("out/window-0001"), NAMED);
}

#[test]
fn a_flight_recorder_keeps_those_of_each_run_that_loses_its_start() {
    let bench = captured(two_runs(), "--rules rules --keep-last 700kB");
    assert_eq!(bench.threads("out"), NAMED);
    assert_eq!(bench.read("out-2/metadata"), bench.read("metadata"));
    let bench = captured(two_runs(), "--rules rules --keep-last 200kB");
    assert_eq!(bench.threads("out-2"), ["x (1)", "y (2)"]);
}

#[test]
fn wrong_rules_are_refused_before_the_link_is_opened() {
    let bench = Bench::of_scheduler(run(FIRST, None));
    bench.write("rules", "[[thread]]\nwhat = 1");
    for options in ["--strict", "--keep-last 1MB", "--pre 1s"] {
        let (status, said) = bench.replay(&format!("--rules rules {options}"));
        assert!(status == 2 && said.contains("rules: "), "{said}");
    }
}
