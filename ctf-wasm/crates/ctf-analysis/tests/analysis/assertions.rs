//! Latencies, periods, uncertain spans, and the bounds on them.

use super::asking::{asking, assert_outcomes, inquire, judge, world};
use super::losses::lossy;
use super::script::files;
use ctf_analysis::Outcome::{Failed, Passed, Uncertain};
use ctf_analysis::{Assertion, Judgement, StatisticsOptions};
use ctf_read::Nanos;
use ctf_test_support::world::World;

const IRQS: &str = "
    0 irq_enter\n 10 irq_exit\n 100 irq_enter\n 130 irq_exit\n 200 tick
    300 irq_enter\n 320 irq_exit\n 500 tick\n 1000 tick";

fn worst(judgement: &Judgement) -> Vec<(i128, u64)> {
    judgement.worst.iter().map(|its| (its.begin_ns, its.duration_ns)).collect()
}

#[test]
fn each_figure_has_its_value() {
    for (figure, unit, value) in [
        ("max(irq)", "ns", 30),
        ("min( irq )", " ns", 10),
        ("mean(\"irq\")", "ns", 20),
        ("median(irq)", "ns", 20),
        ("p33(irq)", "ns", 10),
        ("p66.7(irq)", "ns", 30),
        ("total(irq)", "ns", 60),
        ("count(irq)", "", 3),
        ("count(tick)", "", 3),
        ("events", "", 9),
        ("rate(tick)", "Hz", 3_000_000),
        ("max(period(tick))", "ns", 500),
        ("jitter(period(tick))", "ns", 100),
        ("min(period(name ~ \"irq_*\" and time_ns >= 100))", "ns", 20),
    ] {
        let signs = [("<", Failed), ("<=", Passed), ("==", Passed), (">=", Passed), (">", Failed)];
        for (sign, outcome) in signs {
            assert_outcomes(&world(IRQS), &[(&format!("{figure} {sign} {value}{unit}"), outcome)]);
        }
    }
}

#[test]
fn a_failure_shows_the_instances_that_break_the_bound() {
    assert_eq!(worst(&judge(&world(IRQS), "max(irq) < 20ns")), [(100, 30), (300, 20)]);
    assert_eq!(worst(&judge(&world(IRQS), "min(irq) > 15ns")), [(0, 10)]);
}

#[test]
fn a_percentile_is_judged_exactly_within_its_bucket() {
    let span = |(index, length): (u64, u64)| {
        format!("{0} a_enter\n{1} a_exit\n", index * 2_000_000, index * 2_000_000 + length)
    };
    let script: String = (0..).zip((0..1000).map(|step| 1_000_000 + step)).map(span).collect();
    let cases = [("p99(a) < 1000989ns", Failed), ("p99(a) <= 1000989ns", Passed)];
    assert_outcomes(&world(&script), &cases);
}

#[test]
fn a_dead_board_never_passes() {
    let mut silent = files("t", IRQS);
    silent.retain(|(path, _)| path == "t/metadata");
    let cases = ["max(irq) < 1s", "count(irq) == 0", "losses == 0"].map(|its| (its, Failed));
    assert_outcomes(&World::open(silent), &cases);

    let stuck = world("0 irq_exit\n 5 irq_enter\n 9 tick");
    assert_outcomes(
        &stuck,
        &[("max(irq) < 1s", Failed), ("count(irq) < 5", Failed), ("count(irq) == 0", Passed)],
    );
}

#[test]
fn what_is_overdue_at_the_end_fails_a_maximum() {
    let hung = world("0 irq_enter\n 1 irq_exit\n 2 tick\n 3 tick\n 10 irq_enter\n 500 other");
    assert_eq!(worst(&judge(&hung, "max(irq) < 100ns")), [(10, 490)]);
    assert_eq!(worst(&judge(&hung, "max(period(tick)) < 100ns")), [(3, 497)]);
    assert_outcomes(&hung, &[("max(irq) < 1us", Passed), ("mean(irq) < 100ns", Passed)]);
}

#[test]
fn what_crosses_a_gap_is_uncertain_and_in_no_figure() {
    let world = lossy(&[(0, &[0, 10, 20]), (5, &[60, 70]), (5, &[200, 210])]);
    let questions = asking("max(period(tick)) < 1us");
    let all = inquire(&world, questions.clone()).unwrap();
    assert_eq!(worst(&all.assertions[0]), [(70, 130), (20, 40), (60, 10)]);
    assert_eq!((all.assertions[0].outcome, all.assertions[0].value), (Uncertain, Some(10.0)));
    assert_eq!((all.periods[0].uncertain, all.classes[0].period.unwrap().mean_ns), (3, 10.0));
    let lenient =
        inquire(&world, StatisticsOptions { allows_uncertain: true, ..questions }).unwrap();
    assert_eq!(lenient.assertions[0].outcome, Passed);
    assert_outcomes(
        &world,
        &[("losses < 5", Failed), ("lost_events == 5", Passed), ("lost_packets == 0", Passed)],
    );
}

#[test]
fn latency_runs_from_the_waking_or_the_preemption_until_the_thread_runs() {
    let world = world(
        "0 thread_switched_in thread_id=1 name=low
        10 thread_ready thread_id=2 name=high
        15 thread_switched_out thread_id=1 name=low
        17 thread_switched_in thread_id=2 name=high
        40 thread_switched_out thread_id=2 name=high
        42 thread_switched_in thread_id=1 name=low
        90 thread_ready thread_id=2 name=high
        95 thread_ready thread_id=2 name=high
        99 thread_switched_in thread_id=2 name=high
        100 other",
    );
    assert_eq!(worst(&judge(&world, "max(latency(high)) < 1ns")), [(90, 9), (10, 7)]);
    assert_eq!(worst(&judge(&world, "max(latency()) < 10ns")), [(15, 27)]);
    assert_outcomes(&world, &[("cpu(1) == 72%", Passed), ("cpu(high) < 24%", Failed)]);
    assert!(judge(&world, "cpu(hihg) < 1%").reason.ends_with("did you mean `high`?"));
}

#[test]
fn without_wakings_a_sleep_is_no_latency() {
    let world = world(
        "0 thread_switched_in thread_id=1\n 5 thread_switched_in thread_id=2\n 900 thread_switched_in thread_id=1",
    );
    let reason = judge(&world, "max(latency()) < 1s").reason;
    assert!(reason.starts_with("there are no samples: for 3 turns the trace does not"), "{reason}");
}

#[test]
fn a_label_narrows_a_span() {
    let world = world("0 isr_enter irq=3\n 5 isr_exit\n 10 isr_enter irq=4\n 30 isr_exit");
    assert_outcomes(&world, &[("max(isr[3]) == 5ns", Passed), ("max(isr[5]) < 1s", Failed)]);
}

#[test]
fn a_range_takes_only_what_lies_whole_in_it() {
    let questions = StatisticsOptions {
        begin: Some(Nanos(5)),
        end: Some(Nanos(310)),
        ..asking("total(irq) == 30ns")
    };
    let all = inquire(&world(IRQS), questions).unwrap();
    assert_eq!((all.assertions[0].outcome, all.events, all.duration_ns), (Passed, 5, 305));
}

#[test]
fn no_span_goes_from_one_window_into_the_next() {
    let script = |from: u32| {
        format!("{from} done\n {} ask\n {} done\n {} ask", from + 1, from + 3, from + 4)
    };
    let windows = [files("c/window-0001", &script(0)), files("c/window-0002", &script(900))];
    let rules = "[[span]]\nname = 'a'\nbegin = 'name == ask'\nend = 'name == done'".into();
    let all = inquire(
        &World::open(windows.concat()),
        StatisticsOptions { rules, ..asking("max(a) == 2ns") },
    );
    assert_eq!(all.unwrap().assertions[0].outcome, Passed);
}

#[test]
fn mistakes_are_explained() {
    for (assertion, message) in [
        ("max(irq) < 50", "not a duration"),
        ("max(irq) != 5ns", "`!=` is not one of"),
        ("maxx(irq) < 5ns", "did you mean `max`?"),
        ("p101(irq) < 5ns", "from p0 to p100"),
        ("max() < 5ns", "needs a name"),
        ("cpu(a) < 0.5", "a percentage"),
        ("count(a) < nan", "not a number"),
        ("max(irq < 5ns", "as in `max(irq) < 50us`"),
    ] {
        let error = assertion.parse::<Assertion>().unwrap_err();
        assert!(error.to_string().contains(message), "{assertion}: {error}");
    }
    for (assertion, message) in [
        ("max(iqr[2]) < 5ns", "no span `iqr`; did you mean `irq`?"),
        ("max(tick) < 5ns", "`period(tick)`"),
        ("rate(tock) > 5", "did you mean `tick`?"),
        ("max(period(tock)) < 5ns", "no event has the name `tock`"),
    ] {
        let error = inquire(&world(IRQS), asking(assertion)).unwrap_err().to_string();
        assert!(error.contains(message), "{assertion}: {error}");
    }
}
