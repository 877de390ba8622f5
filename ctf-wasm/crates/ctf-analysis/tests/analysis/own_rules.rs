//! The rules that a user writes.

use super::script::{analyse, analysis_of, assert_lanes, files};
use ctf_analysis::Budget;
use ctf_core::limits;
use ctf_test_support::world::World;

const REQUESTS: &str = "0 ask cpu_id=0 seq=1 kind=read
    1 ask cpu_id=1 seq=2 kind=write
    5 reply cpu_id=1 to=1
    6 reply cpu_id=0 to=7
    8 ask cpu_id=0 seq=3 kind=read
    9 reply cpu_id=0 to=2";
const SPAN: &str = "[[span]]\nname = 'rpc'\nbegin = 'name == ask'\nend = 'name == reply'\n";

#[test]
fn keys_match_the_ends_and_choose_the_lanes() {
    let keyed = format!("{SPAN}match = 'seq'\nend_match = 'to'\nlabel = '{{kind}} {{seq:x}}'\n");
    assert_lanes(
        REQUESTS,
        &keyed,
        "Spans/rpc: read 0x1 0..5, rpc ?5..6, read 0x3 8..9?\nSpans/rpc: write 0x2 1..9",
    );
    assert_lanes(
        REQUESTS,
        &format!("{keyed}lane = 'kind'\ngroup = 'Bus'\nopen = false"),
        "Bus/rpc read: read 0x1 0..5, read 0x3 8..9?\nBus/rpc write: write 0x2 1..9",
    );
    assert_lanes(
        REQUESTS,
        &format!("{SPAN}lane = '$cpu'"),
        "Spans/CPU 0: rpc 0..6, rpc 8..9\nSpans/CPU 1: rpc 1..5",
    );
}

#[test]
fn an_interrupt_to_a_thread_and_two_marks_make_spans() {
    assert_lanes(
        "0 isr_enter irq=3\n4 isr_enter irq=5\n6 run thread=rx\n7 run thread=tx
         10 mark name=go\n15 mark name=done",
        "builtin = false
         [[span]]
         name = 'wake'
         begin = 'name == isr_enter and irq == 5'
         end = 'thread == rx'
         lane = 'irq'
         [[span]]
         name = 'job'
         begin = 'payload.name == go'
         end = 'payload.name == done'",
        "Spans/job: job 10..15\nSpans/wake 5: wake 4..6",
    );
}

#[test]
fn a_span_takes_the_place_of_a_built_in_one_of_its_name() {
    let rules = "[[span]]\nname = 'fft'\nbegin = 'name == fft_enter'\nend = 'name == done'";
    assert_lanes("0 fft_enter\n2 fft_exit\n5 done", rules, "Spans/fft: fft 0..5");
}

#[test]
fn any_kernel_can_have_threads() {
    assert_lanes(
        "0 switch core=1 to=4\n5 switch core=1 to=6\n7 made task=4 title=led\n9 switch core=1 to=4",
        "[context]\ncpu = 'core'
         [[thread]]\nwhen = 'name == switch'\nid = 'to'\nswitch = 'in'
         [[thread]]\nwhen = 'name == made'\nid = 'task'\nname = 'title'",
        "CPUs/CPU 1: led (4) 0..5, thread 6 5..9, led (4) 9..9?
         Threads/led (4): running 0..5, not running 5..9, running 9..9?
         Threads/thread 6: running 5..9, not running 9..9?",
    );
}

#[test]
fn plots_show_numbers_as_lines_and_text_as_states() {
    assert_lanes(
        REQUESTS,
        "[[plot]]\nfield = 'seq'\nsplit = 'cpu_id'\n[[plot]]\nfield = 'kind'
         [[plot]]\nname = 'last'\nfield = 'to'\nwhen = 'to < 5'\nas = 'state'",
        "Plots/kind: read 0..1, write 1..8, read 8..9?
         Plots/last: 1 5..9, 2 9..9?
         Plots/seq: 0: 1 at 0, 3 at 8
         Plots/seq: 1: 2 at 1",
    );
}

#[test]
fn a_mistake_gets_its_line_and_its_cause() {
    let world = World::open(files("t", REQUESTS));
    let cases = [
        ("[[span]\n", 1, "unclosed array table"),
        ("\n[[spam]]", 2, "unknown field `spam`"),
        ("[[span]]\nname = 'a'\nbegin = 'ask'", 1, "missing field `end`"),
        (&SPAN.replace("== reply", "=="), 4, "name =="),
        (&format!("{SPAN}match = 'sek'"), 5, "did you mean `seq`?"),
        (&format!("{SPAN}\nlabel = 'a {{seq'"), 6, "never closed"),
        (&format!("{SPAN}end_match = 'to'"), 5, "needs a `match`"),
        ("[[plot]]\nfield = 'payload'", 2, "has no value of its own"),
        ("[context]\ncpu = '$thread'", 2, "the context is what"),
    ];
    for (rules, line, cause) in cases {
        let error = analyse(&world, rules, Budget::LARGE).err().expect(rules);
        assert!(error.line == line && error.message.contains(cause), "{rules}: {error}");
    }
    let doubtful = analyse(&world, &SPAN.replace("reply", "\"replay\""), Budget::LARGE);
    assert_eq!(doubtful.unwrap().warnings()[0].line, 4);
}

#[test]
fn a_mistake_gets_its_column() {
    let world = World::open(files("t", REQUESTS));
    let cases = [
        ("[[span]]\nname = é", 8, "^"),
        ("[[plot]]\nwhen = 'name ~ \"é*\" and sek > 1'", 25, "^^^"),
        // An escape shifts the filter against the file, so the whole string is marked.
        ("[[plot]]\nwhen = \"\\u0073ek > 1\"", 8, "^^^^^^^^^^^^^^"),
        ("[[plot]]\nwhen = 'seq =='", 15, "^"),
    ];
    for (rules, column, carets) in cases {
        let error = analyse(&world, rules, Budget::LARGE).err().expect(rules);
        let marks = format!("  | {}{carets}", " ".repeat(column - 1));
        assert_eq!(
            (error.line, error.column, error.message.lines().nth(2)),
            (2, column, Some(&*marks))
        );
    }
}

#[test]
fn a_file_from_windows_means_the_same() {
    let saved = format!("\u{feff}{}", SPAN.replace('\n', "\r\n"));
    assert_eq!(
        analysis_of(REQUESTS, &saved).statistics(),
        analysis_of(REQUESTS, SPAN).statistics()
    );
}

#[test]
fn keys_without_end_stay_within_the_limits() {
    let count = limits::SYMBOLS + 100;
    let asks: String = (0..count).map(|seq| format!("{seq} ask seq={seq}\n")).collect();
    let script = format!("{asks}{count} reply seq={}", count - 1);
    let analysis = analysis_of(
        &script,
        &format!("{SPAN}match = 'seq'\nlane = 'seq'\n[[plot]]\nsplit = 'seq'"),
    );
    let (lanes, spans) = (analysis.lanes(), analysis.statistics().spans);
    assert!(analysis.is_abridged() && lanes.len() < limits::LANES + 5);
    assert!(lanes.iter().filter(|lane| lane.group == "Plots").count() <= limits::PLOT_LANES + 2);
    assert_eq!(
        (spans[0].open as usize, spans[0].durations.as_ref().unwrap().count),
        (count - 1, 1)
    );
}
