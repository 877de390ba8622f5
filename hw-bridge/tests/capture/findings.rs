//! `--trigger-finding`

use crate::Bench;
use crate::scheduler::run;
use serde_json::{Value, json};

#[test]
fn a_finding_saves_the_window_around_it() {
    let bench = Bench::of_scheduler(run(["motor", "radio"], None));
    let rules = [bench.read("rules"), b"\n[[fault]]\nwhen = 'name == alarm'".into()].concat();
    bench.write("rules", rules);
    let options = "--rules rules --trigger-finding any --pre 1s --post 1s --fail-on-trigger";
    let (status, said) = bench.replay(options);
    assert!(status == 1 && said.contains("motor faulted"), "{said}");
    assert_eq!(bench.list("out"), [".hw-bridge", "window-0001"]);
    let window: Value =
        serde_json::from_slice(&bench.read("out/window-0001/.hw-bridge/window.json")).unwrap();
    let found = [&window["begin_ns"], &window["lacks_start"], &window["fired_by"][0]["trigger"]];
    assert_eq!(json!(found), json!([155_001_000_000_u64, false, "fault"]));
    assert_eq!(bench.threads("out/window-0001"), ["motor (1)", "radio (2)"]);
}

#[test]
fn a_healthy_board_fires_nothing() {
    let bench = Bench::of_scheduler(run(["motor", "radio"], None));
    let (status, said) = bench.replay("--rules rules --trigger-finding any --fail-on-trigger");
    assert_eq!((status, &bench.report()["trigger"]["windows"]), (0, &json!(0)), "{said}");
}

#[test]
fn a_kind_that_can_never_fire_is_refused() {
    let bench = Bench::of_scheduler(run(["motor", "radio"], None));
    let (status, said) = bench.replay("--rules rules --trigger-finding deadlock");
    assert!(status == 2 && said.contains("deadlock needs locks"), "{said}");
    assert!(bench.list("out").is_empty());
}

#[test]
fn a_window_does_not_pass_off_the_figures_of_an_earlier_one_as_its_own() {
    let bench = Bench::empty();
    let simulate = "simulate --firmware buggy --metadata metadata --file tape --duration 10s";
    assert_eq!(bench.run(simulate).0, 0);
    assert_eq!(bench.replay("--trigger-finding any --pre 100ms --post 50ms").0, 0);
    let text = |window| bench.account(window)["fired_by"][0]["name"].as_str().unwrap().to_owned();
    // Each of the first two is the worst so far.
    assert!(["window-0001", "window-0002"].iter().all(|its| text(its).starts_with("control ")));
    assert!(text("window-0003").starts_with("again; at 7.500761250, control waited 24.51 ms"));
}

#[test]
fn a_figure_that_no_trigger_watches_is_refused_before_any_metadata_comes() {
    let (status, said) =
        Bench::empty().run("capture --file none -o out --trigger-span wait(spi)>2ms");
    assert!(status == 2 && said.contains("a span, a latency or a period"), "{said}");
}
