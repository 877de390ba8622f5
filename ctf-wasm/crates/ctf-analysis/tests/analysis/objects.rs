//! The figures of activations, locks, queues, the heap and plots, and assertions on them.

use super::asking::{asking, inquire};
use super::firmware::{INVERSION, RULES, firmware};
use ctf_analysis::Outcome::{self, Failed, Passed, Uncertain};
use ctf_analysis::{Judgement, StatisticsOptions};

fn judge(script: &str, more_rules: &str, assertion: &str) -> Judgement {
    let (rules, deadlines) = (format!("{RULES}{more_rules}"), vec!["high=2ms".parse().unwrap()]);
    let deadlines = if script.contains("high") { deadlines } else { Vec::new() };
    let options = StatisticsOptions { rules, deadlines, ..asking(assertion) };
    inquire(&firmware(script), options).unwrap().assertions.remove(0)
}

#[track_caller]
fn assert_judged(script: &str, more_rules: &str, cases: &[(&str, Outcome)]) {
    for (assertion, outcome) in cases {
        let judgement = judge(script, more_rules, assertion);
        assert_eq!(judgement.outcome, *outcome, "{judgement:#?}");
    }
}

#[test]
fn a_wait_for_a_lock_is_part_of_an_activation() {
    let cases = [
        ("max(execution(high)) == 300us", Passed),
        ("max(response(high)) == 30.3ms", Passed),
        ("misses(high) == 1", Passed),
        ("misses(high) == 0", Failed),
        ("max(wait(spi)) == 30ms", Passed),
        ("count(hold(spi)) == 3", Passed),
        ("max(hold(spi)) == 30.2ms", Passed),
        ("contention(spi) > 33%", Passed),
        ("contention(spi) > 34%", Failed),
        ("count(name == run and prio > 1) == 3", Passed),
    ];
    assert_judged(INVERSION, "", &cases);
}

#[test]
fn a_failed_assertion_says_why() {
    let why = judge(INVERSION, "", "max(wait(spi)) < 1ms").why.unwrap();
    assert_eq!((&*why.thread, &*why.blame[0].name), ("high", "middle"));
    assert_eq!(judge(INVERSION, "", "max(wait(spi)) < 1s").why, None);
}

#[test]
fn a_lock_that_is_never_given_back_breaks_a_bound() {
    let script = "0 run task=a prio=1; 1 take obj=x; 2 give obj=x; 3 take obj=x; 5000 tick";
    assert_judged(script, "", &[("max(hold(x)) < 1ms", Failed), ("open(hold(x)) == 1", Passed)]);
}

#[test]
fn a_depth_is_counted_once_the_queue_is_seen_to_be_empty() {
    let traffic = "1 run task=a prio=1; 2 send obj=q; 3 send obj=q; 4 receive obj=q; 5 send obj=q
        6 send obj=q; 7 full obj=q; 8 full obj=q; 9 receive obj=q";
    let cases = [("max(depth(q)) == 3", Passed), ("failed_sends(q) == 2", Passed)];
    assert_judged(&format!("0 create obj=q; {traffic}"), "", &cases);
    assert_ne!(judge(traffic, "", "max(depth(q)) < 100").outcome, Passed);
}

#[test]
fn the_heap_is_unsure_if_it_had_blocks_before_the_trace() {
    let script = "1 malloc at=8 size=100 site=a; 2 malloc at=16 size=30 site=a; 3 free at=8
        4 malloc at=24 size=60 site=a; 5 malloc at=0 size=9999 site=a; 6 free at=0";
    assert_judged(script, "", &[("max(heap) == 130", Passed), ("max(heap) < 0.1kB", Failed)]);
    assert_judged(&format!("{script}; 7 free at=800"), "", &[("max(heap) < 1kB", Uncertain)]);
}

#[test]
fn a_plot_has_extremes() {
    let (script, plot) = ("1 adc mv=-40; 2 adc mv=900; 3 adc mv=7", "[[plot]]\nfield = 'mv'");
    let cases = [("max(value(mv)) == 900", Passed), ("min(value(mv)) > -40", Failed)];
    assert_judged(script, plot, &cases);
}

#[test]
fn a_line_of_a_split_plot_also_goes_by_its_own_name() {
    let (script, plot) = ("1 volts v=5; 2 amps v=900", "[[plot]]\nfield = 'v'\nsplit = 'name'");
    let cases = ["max(value(volts)) == 5", "max(value(v: amps)) == 900", "max(value(v)) == 900"];
    assert_judged(script, plot, &cases.map(|assertion| (assertion, Passed)));
}
