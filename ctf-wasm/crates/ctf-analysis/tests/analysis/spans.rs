//! Spans that are cut, never end, are many, or come out of order.

use super::asking::{asking, assert_outcomes, inquire, judge, statistics, world};
use super::script::{analysis_of, assert_lanes, lanes_text};
use ctf_analysis::Outcome::{Failed, Passed, Uncertain};
use ctf_analysis::StatisticsOptions;
use ctf_core::limits;
use ctf_read::Nanos;
use ctf_test_support::world::World;

const JOB: &str = "[[span]]\nname = 'job'\nbegin = 'name == ask'\nend = 'name == done'\n";

#[test]
fn a_maximum_sees_the_part_of_a_span_that_is_in_the_range() {
    let world = world("0 a_enter\n 1 a_exit\n 100 a_enter\n 300 a_exit\n 400 a_enter\n 401 a_exit");
    for (begin, end, outcome) in [
        (0, 200, Failed),
        (200, 500, Failed),
        (150, 250, Failed),
        (0, 120, Passed),
        (280, 500, Passed),
    ] {
        let questions = StatisticsOptions {
            begin: Some(Nanos(begin)),
            end: Some(Nanos(end)),
            ..asking("max(a) < 50ns")
        };
        assert_eq!(
            inquire(&world, questions).unwrap().assertions[0].outcome,
            outcome,
            "{begin} {end}"
        );
    }
}

#[test]
fn a_maximum_sees_what_never_ends_even_if_its_rule_drops_that() {
    let outcome = |script: &str, more: &str| {
        let questions = StatisticsOptions {
            rules: format!("{JOB}open = false\n{more}"),
            ..asking("max(job) < 50ns")
        };
        let all = inquire(&world(script), questions).unwrap();
        assert_eq!(all.spans[0].open, 0);
        all.assertions[0].outcome
    };
    let script = "0 done\n 1 ask\n 2 done\n 10 ask\n 20 cancel\n 900 other";
    assert_eq!(
        [outcome(script, ""), outcome(script, "reset = 'name == cancel'")],
        [Failed, Passed]
    );
    assert_eq!(outcome("0 ask\n 500 ask\n 501 done", ""), Failed);
}

#[test]
fn a_rule_can_drop_only_the_ends_that_have_no_begin() {
    assert_lanes(
        "0 done\n 1 ask\n 2 ask\n 3 done",
        &format!("{JOB}open = 'begins'"),
        "Spans/job: job 1..2?, job 2..3",
    );
}

fn overlapping(count: usize) -> String {
    let events = |name: &'static str, from: usize| {
        (0..count).map(move |id| format!("{} {name} id={id}\n", from + id))
    };
    events("job_begin", 0).chain(events("job_end", count)).collect()
}

#[test]
fn spans_under_way_are_all_kept_up_to_a_limit_that_an_assertion_names() {
    let job = &statistics(&overlapping(limits::OPEN_SPANS), "").spans[0];
    assert_eq!((job.durations.as_ref().unwrap().count as usize, job.open), (limits::OPEN_SPANS, 0));
    let questions = StatisticsOptions { allows_uncertain: true, ..asking("max(job) < 1s") };
    let judgement =
        &inquire(&world(&overlapping(limits::OPEN_SPANS + 1)), questions).unwrap().assertions[0];
    assert!(
        judgement.outcome == Uncertain && judgement.reason.contains("limit of 200000"),
        "{judgement:?}"
    );
}

#[test]
fn an_event_that_was_written_late_keeps_its_own_time() {
    // Each call is preempted between reading the clock and writing its event.
    let script = "1000000 a_enter\n 1000010 a_exit\n 1000500 isr_enter\n 1000900 isr_exit\n 1000100 a_enter\n 1000910 a_exit
        1002000 a_enter\n 1002100 isr_enter\n 1002200 isr_exit\n 1002007 a_exit";
    let cases = [("max(a) == 810ns", Passed), ("min(a) == 7ns", Passed), ("losses == 0", Passed)];
    assert_outcomes(&world(script), &cases);
}

#[test]
fn one_that_is_too_late_to_be_put_in_its_place_is_uncertain() {
    let filler: String = (0..10_000).map(|step| format!("{} other\n", 1_000_100 + step)).collect();
    let script =
        format!("1000000 a_enter\n1000001 a_exit\n{filler}1000050 a_enter\n1020000 a_exit");
    let judgement = judge(&world(&script), "max(a) < 1s");
    assert_eq!((judgement.outcome, judgement.worst[0].duration_ns), (Uncertain, 19_950));
}

#[test]
fn a_callback_that_emits_no_end_is_over_once_its_thread_goes_on() {
    let event = |(time, name, callback)| {
        format!("{time} ros2:callback_{name} vtid=1 callback={callback}\n")
    };
    let script = [
        (0, "start", 1),
        (5, "start", 2),
        (6, "start", 3),
        (7, "end", 3),
        (9, "end", 2),
        (900, "start", 2),
        (901, "end", 2),
    ];
    let script = script.map(event).concat();
    let lanes = lanes_text(&analysis_of(&script, ""));
    assert!(
        lanes.contains("callback 1 of 0..5?") && lanes.contains("callback 2 of 5..9,"),
        "{lanes}"
    );
    assert_outcomes(
        &world(&script),
        &[("max(callback) < 10ns", Passed), ("max(callback) < 5ns", Uncertain)],
    );
}

#[test]
fn probes_pair_with_their_returns_and_zephyrs_timers_do_not_pair() {
    assert_lanes(
        "0 probe:fft\n 1 probe:fft\n 2 probe:fft__return\n 5 probe:fft__return",
        "",
        "Spans/CPU: probe:fft 0..5\nSpans/CPU: probe:fft 1..2",
    );
    let timer = "0 timer_start id=1\n 5 timer_stop id=1";
    assert_eq!(statistics(timer, "").spans.len(), 1);
    assert!(statistics(&format!("{timer}\n6 thread_switched_in thread_id=1"), "").spans.is_empty());
}

#[test]
fn a_name_is_given_to_an_object_wherever_it_is_written() {
    let rules = "[[name]]\nwhen = 'name == title'\nof = 'obj'\nis = 'text'
        [[thread]]\nwhen = 'name == in'\nid = 'task'\nswitch = 'in'
        [[thread]]\nwhen = 'name == block'\nstate = 'waits for {queue}'
        [[span]]\nname = 'held'\nbegin = 'name == take'\nend = 'name == give'\nlane = 'obj'\nlabel = '{obj} at {depth}'
        [[plot]]\nfield = 'depth'\nsplit = 'obj'";
    assert_lanes(
        "0 in task=1\n1 take obj=3 depth=3\n2 give obj=3\n3 block queue=3\n4 in task=2\n9 title obj=3 text=spi",
        rules,
        "CPUs/CPU: thread 1 0..4, thread 2 4..9?
         Plots/depth: spi: 3 at 1
         Spans/held spi: spi at 3 1..2
         Threads/thread 1: running 0..4, waits for spi 4..9?
         Threads/thread 2: running 4..9?",
    );
}

#[test]
fn a_span_is_not_known_to_outlast_its_own_stream() {
    const METADATA: &str = "/* CTF 1.8 */
        trace { major = 1; minor = 8; byte_order = le; };
        clock { name = c; };
        typealias integer { size = 16; } := u16;
        typealias integer { size = 16; map = clock.c.value; } := time;
        stream {
            packet.context := struct { u16 packet_size; time timestamp_begin; time timestamp_end; };
            event.header := struct { u16 id; time timestamp; };
        };
        event { id = 0; name = raised; };
        event { id = 1; name = served; };";
    let stream = |end: u16, events: &[u16]| {
        let head = [16 * (3 + events.len() as u16), 0, end];
        head.iter().chain(events).flat_map(|word| word.to_le_bytes()).collect()
    };
    // The first stream stops before its end. Much later, the other begins the next.
    let files = [
        ("t/metadata", METADATA.into()),
        ("t/a", stream(12, &[0, 10])),
        ("t/b", stream(990, &[0, 900, 1, 905])),
    ];
    let world = World::open(files.map(|(path, bytes)| (path.to_owned(), bytes)).into());
    let rules = "[[span]]\nname = 'response'\nbegin = 'name == raised'\nend = 'name == served'";
    let options = StatisticsOptions { rules: rules.into(), ..asking("max(response) < 6ns") };
    let all = inquire(&world, options).unwrap();
    assert_eq!((all.assertions[0].outcome, all.spans[0].open), (Passed, 1));
}
