//! `--trigger`, `--trigger-span` and SIGUSR1.

use crate::arrivals::rows;
use crate::board::{Board, Event, Kind, PERIOD, ticks};
use crate::{Bench, finish, first_line};
use ctf_analysis::{StatisticsOptions, StatisticsPass};
use ctf_open::{Options, fs};
use ctf_read::{Item, Order};
use serde_json::{Value, json};
use std::io::Write;
use std::ops::RangeInclusive;
use std::process::Command;
use std::time::{Duration, Instant};

const MILLISECOND: u64 = 1_000_000;
/// Three wraps of the clock lie before it.
const LATE: u64 = 200_050;

impl Bench {
    fn windows(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path().join("out")).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.filter(|name| name != ".hw-bridge").collect();
        names.sort();
        names
    }

    pub fn account(&self, window: &str) -> Value {
        serde_json::from_slice(&self.read(&format!("out/{window}/.hw-bridge/window.json"))).unwrap()
    }

    /// The count and the longest of what the first bound is for.
    fn watched(&self) -> [u64; 2] {
        ["count", "max_ns"].map(|key| self.report()["trigger"]["spans"][0][key].as_u64().unwrap())
    }

    /// The same as `ctf stats` finds them in the trace `whole`.
    fn figures_of_whole(&self, rules: &str, subject: &str) -> [u64; 2] {
        let traces = fs::open(&[self.0.path().join("whole")], Options::default()).unwrap();
        let assertions = ["count", "max"].map(|it| format!("{it}({subject}) > 0").parse().unwrap());
        let questions = StatisticsOptions {
            rules: rules.into(),
            assertions: assertions.into(),
            ..StatisticsOptions::default()
        };
        let mut pass = StatisticsPass::new(&traces.index(), questions).unwrap();
        let statistics = traces.run(&mut pass, &mut ()).unwrap();
        [0, 1].map(|at| statistics.assertions[at].value.unwrap() as u64)
    }

    /// Of one stream's events, in nanoseconds.
    #[track_caller]
    fn nanos(&self, trace: &str, stream: &str) -> Vec<u64> {
        let traces = fs::open(&[self.0.path().join(trace)], Options::default()).unwrap();
        let (set, mut times) = (traces.set.clone(), Vec::new());
        let mut reader = fs::Reader::new(traces, Order::Streams);
        while let Some(item) = reader.next_item() {
            match item {
                Item::Events(index, events)
                    if set.stream_file(index).name().starts_with(stream) =>
                {
                    times.extend(events.iter().map(|event| event.time().unwrap().0 as u64));
                }
                Item::Events(..) => {}
                Item::Problem(_, problem) => panic!("{problem}"),
            }
        }
        times
    }

    /// The same in a window, in milliseconds.
    #[track_caller]
    fn times(&self, window: &str, stream: &str) -> Vec<u64> {
        self.nanos(&format!("out/{window}"), stream)
            .iter()
            .map(|nanos| nanos / MILLISECOND)
            .collect()
    }
}

/// A tick in each tenth of a second, and `others` among them.
fn script(seconds: u64, others: &[Event]) -> Vec<Event> {
    let mut events = [&ticks((0..1000 * seconds).step_by(100)), others].concat();
    events.sort_by_key(|event| event.0);
    events
}

fn faults(times: &[u64]) -> Vec<Event> {
    times.iter().map(|&time| (time, Kind::Fault)).collect()
}

/// Each stream sends a packet for each stretch of so many milliseconds, at its end.
fn playing(has_packets: bool, streams: &[(&[Event], u64)]) -> Board {
    let mut packets = Vec::new();
    for (cpu, &(events, length)) in (0..).zip(streams) {
        packets.extend(events.chunk_by(|a, b| a.0 / length == b.0 / length).map(|its| (cpu, its)));
    }
    packets.sort_by_key(|(_, events)| events[events.len() - 1].0);
    let mut board = Board::new(has_packets);
    packets.into_iter().for_each(|(cpu, events)| board.send(cpu, events));
    board
}

fn within(events: &[Event], times: RangeInclusive<u64>) -> Vec<u64> {
    events.iter().map(|event| event.0).filter(|time| times.contains(time)).collect()
}

#[test]
fn each_window_has_whole_packets_with_their_true_times() {
    let events = script(300, &faults(&[30_050, LATE]));
    let board = playing(true, &[(&events, 1000)]);
    let (bench, said) = board.capture("--trigger fault --pre 2500ms --post 1s");
    assert_eq!(bench.windows(), ["window-0001", "window-0002"]);
    assert_eq!(bench.times("window-0001", ""), within(&events, 27_000..=31_999));
    assert_eq!(bench.times("window-0002", ""), within(&events, 197_000..=201_999));
    let (saved, sent) = (bench.read("out/window-0002/stream_0_0"), bench.read("tape"));
    assert!(memchr::memmem::find(&sent, &saved).is_some());
    assert!(said.contains("Saving out/window-0002: fault at 200.050000000\n"), "{said}");

    let firing = json!({
        "trigger": "fault", "time_ns": LATE * MILLISECOND, "stream": "stream_0_0", "name": "fault"
    });
    let account = json!({
        "begin_ns": (LATE - 2500) * MILLISECOND, "end_ns": (LATE + 1000) * MILLISECOND,
        "lacks_start": false, "lacks_end": false, "matches": 1, "fired_by": [firing]
    });
    assert_eq!(bench.account("window-0002"), account);
    assert_eq!(bench.report()["trigger"], json!({ "windows": 2, "matches": 2, "spans": [] }));
    bench.assert_balanced(sent.len());
    let rows = rows(&bench, "out/window-0002");
    assert!(rows.len() > 2 && rows.iter().all(|row| row.delay(3 * PERIOD) == 0), "{rows:?}");
}

#[test]
fn with_no_packets_a_window_is_cut_at_events() {
    // The second is made longer inside a piece, and the first begins just before a wrap.
    let events = script(300, &faults(&[67_050, LATE, LATE + 1500]));
    for piece in [1000, 20_000] {
        let bench = playing(false, &[(&events, piece)]).bench();
        if piece > 1000 {
            std::fs::remove_file(bench.0.path().join("tape.marks")).unwrap();
        }
        assert_eq!(bench.replay("--trigger fault --pre 2500ms --post 1s").0, 0);
        assert_eq!(bench.windows(), ["window-0001", "window-0002"]);
        assert_eq!(bench.times("window-0001", ""), within(&events, 64_550..=68_050));
        assert_eq!(bench.times("window-0002", ""), within(&events, LATE - 2500..=LATE + 2500));
    }
}

#[test]
fn wraps_that_a_silence_hid_are_in_the_offset_too() {
    let mut events = script(400, &faults(&[LATE + 100_000]));
    events.retain(|event| !(10_000..290_000).contains(&event.0));
    for has_packets in [true, false] {
        let board = playing(has_packets, &[(&events, 1000)]);
        let (bench, _) = board.capture("--trigger fault --pre 1050ms --post 900ms");
        assert_eq!(bench.times("window-0001", ""), within(&events, 299_000..=300_950));
    }
}

#[test]
fn streams_of_one_clock_start_in_the_same_period_wherever_it_wraps() {
    for fault in (2 * PERIOD - 2000..2 * PERIOD + 5000).step_by(450) {
        let (fast, slow) = (script(140, &faults(&[fault])), script(140, &[]));
        let board = playing(true, &[(&fast, 200), (&slow, 1900)]);
        let (bench, said) = board.capture("--trigger fault --pre 1s --post 500ms");
        assert!(!said.contains("warning"), "{fault}: {said}");
        for (stream, events) in [("stream_0_0", &fast), ("stream_0_1", &slow)] {
            let times = bench.times("window-0001", stream);
            let (first, last) = (times[0], times[times.len() - 1]);
            assert_eq!(times, within(events, first..=last), "{fault} in {stream}");
            let covers = first < fault - 900 && last > fault + 400;
            assert!(covers && last - first < 6000, "{fault} in {stream}: {first} to {last}");
        }
    }
}

#[test]
fn a_stream_that_cannot_start_in_that_period_is_told_of() {
    let (old, mut new) = (script(80, &faults(&[66_050])), script(80, &[]));
    new.retain(|event| event.0 >= 66_000);
    let (bench, said) = playing(true, &[(&old, 1000), (&new, 1000)]).capture("--trigger fault");
    assert!(said.contains("warning: out/window-0001/stream_0_1: the metadata cannot"), "{said}");
    for row in rows(&bench, "out/window-0001") {
        let hidden = if row.stream == "stream_0_1" { PERIOD } else { 0 };
        assert_eq!((row.hidden, row.delay(0)), (hidden, 0));
    }
}

#[test]
fn a_packet_that_lags_far_behind_still_joins_its_window() {
    let (fast, slow) = (script(60, &faults(&[25_050])), script(60, &[]));
    let board = playing(true, &[(&fast, 100), (&slow, 20_000)]);
    let (bench, _) = board.capture("--trigger fault --pre 1s --post 1s");
    assert_eq!(bench.times("window-0001", "stream_0_0"), within(&fast, 24_050..=26_050));
    assert_eq!(bench.times("window-0001", "stream_0_1"), within(&slow, 20_000..=39_999));

    // If the match is in that packet, the others must have waited as its first one taught them to.
    let board = playing(true, &[(&slow, 100), (&fast, 20_000)]);
    let (bench, said) = board.capture("--trigger fault --pre 1s --post 1s --max-lag 2s");
    assert!(said.contains("lacks the start of stream_0_0; --max-lag"), "{said}");
    assert_eq!(bench.account("window-0001")["lacks_start"], true);
    let (bench, _) = board.capture("--trigger fault --pre 1s --post 1s");
    assert_eq!(bench.times("window-0001", "stream_0_0"), within(&slow, 24_050..=26_050));
    assert_eq!(bench.account("window-0001")["lacks_start"], false);
}

#[test]
fn windows_that_overlap_are_one_up_to_a_limit() {
    let events = script(60, &faults(&[10_050, 10_550, 12_050, 20_050]));
    let board = playing(true, &[(&events, 100)]);
    let (bench, _) = board.capture("--trigger fault --pre 1s --post 1s");
    assert_eq!(bench.windows().len(), 2);
    assert_eq!(bench.times("window-0001", ""), within(&events, 9_050..=13_050));
    assert_eq!(bench.account("window-0001")["matches"], 3);

    let (bench, _) = board.capture("--trigger tick --pre 1s --post 1s");
    let windows = bench.windows();
    let lengths: Vec<_> = windows.iter().map(|name| bench.times(name, "").len()).collect();
    assert!(windows.len() == 6 && lengths.iter().all(|&events| events < 130), "{lengths:?}");
    let matches = windows.iter().map(|name| bench.account(name)["matches"].as_u64().unwrap());
    assert_eq!(matches.sum::<u64>(), 600);
    assert_eq!(bench.account(&windows[0])["fired_by"].as_array().unwrap().len(), 16);
}

#[test]
fn the_limits_end_the_capture_and_force_replaces_its_windows() {
    let events = script(60, &faults(&[10_050, 20_050, 20_550, 30_050]));
    let bench = playing(true, &[(&events, 100)]).bench();
    let run = |options: &str| {
        let (status, said) = bench.replay(&format!("--trigger fault --pre 1s --post 1s {options}"));
        (status, bench.windows().len(), bench.report()["ending"].clone(), said)
    };
    let (status, windows, _, said) = run("--fail-on-trigger");
    assert!((status, windows) == (1, 3) && said.contains("fired 4 times"), "{said}");
    let (status, windows, ending, _) = run("--force --max-windows 2 --strict");
    assert_eq!((status, windows, ending), (0, 2, "max-windows".into()));
    assert_eq!(bench.times("window-0002", ""), within(&events, 19_050..=21_050));
    let (status, windows, ending, _) = run("--force --max-size 700B");
    assert_eq!((status, windows, ending), (0, 2, "max-size".into()));
    let size = |window| bench.read(&format!("out/window-000{window}/stream_0_0")).len();
    assert!((680..=700).contains(&(size(1) + size(2))));
    assert_eq!(bench.account("window-0002")["lacks_end"], true);
}

#[test]
fn a_restart_ends_the_window_and_shows_in_later_names() {
    let mut board = playing(true, &[(&script(11, &faults(&[10_050])), 1000)]);
    board.restart();
    let again = script(5, &faults(&[550]));
    again.chunks(10).for_each(|events| board.send_late(0, events, 12_000));
    let (bench, _) = board.capture("--trigger fault --pre 3s --post 9s");
    assert_eq!(bench.windows(), ["window-0001", "window-0002-run2"]);
    assert_eq!(bench.times("window-0001", "").last(), Some(&10_900));
    assert_eq!(bench.account("window-0001")["lacks_end"], true);
    assert_eq!(bench.times("window-0002-run2", ""), within(&again, 0..=5000));
}

#[test]
fn a_clock_that_stands_still_fills_neither_the_memory_nor_the_disk() {
    let mut board = Board::new(true);
    for packet in 0..2000 {
        let kind = if packet == 1000 { Kind::Fault } else { Kind::Tick };
        board.send(0, &[(7, kind); 100]);
    }
    let (bench, said) = board.capture("--trigger fault --max-history 50kB");
    assert!(said.contains("--max-history 50.0 kB"), "{said}");
    assert!((100_000..101_000).contains(&bench.read("out/window-0001/stream_0_0").len()));
    let account = bench.account("window-0001");
    assert!(account["lacks_start"] == true && account["lacks_end"] == true, "{account}");
}

#[test]
fn a_wild_timestamp_neither_empties_the_history_nor_stays_in_it() {
    let bench = Bench::empty();
    assert_eq!(bench.run("simulate --metadata metadata --file raw --duration 20s").0, 0);
    let mut packets = bench.sent();
    packets.retain(|packet| packet[21] == 0);
    let word = |packet: &[u8], at: usize| u64::from_le_bytes(packet[at..][..8].try_into().unwrap());
    let (begin, end, last) = (26, 34, packets.len() - 20);
    let time = word(&packets[last], begin);
    for wild in [100, last - 3] {
        [begin, end].into_iter().for_each(|at| packets[wild][at + 6] = 1);
    }
    bench.write("tape", packets.concat());
    let filter = format!("cycles>={time}&&cycles<{}", word(&packets[last], end));
    let (status, said) =
        bench.replay(&format!("--trigger {filter} --pre 1s --post 0 --max-history 600kB"));
    assert!(status == 0 && !said.contains("--max-history"), "{said}");
    let first = word(&bench.read("out/window-0001/stream_0_0"), begin);
    assert!((time - 52_000_000..=time - 47_000_000).contains(&first), "{first} for {time}");
    let saved = bench.read("out/window-0001/stream_0_0");
    assert!(saved.ends_with(&packets[last]));
}

/// An interrupt of 2 ms in each second, but for those that last as given.
fn interrupts(seconds: u64, late: &[(u64, u64)]) -> Vec<Event> {
    let instance = |second: u64| {
        let length = late.iter().find(|(its, _)| *its == second).map_or(2, |(_, length)| *length);
        [(1000 * second + 995, Kind::Enter), (1000 * second + 995 + length, Kind::Exit)]
    };
    (0..seconds).flat_map(instance).collect()
}

#[test]
fn a_span_fires_when_it_is_over_its_bound_and_its_window_has_both_ends() {
    let events = script(300, &interrupts(299, &[(100, 10), (200, 11), (250, 700)]));
    for has_packets in [true, false] {
        let board = playing(has_packets, &[(&events, 100)]);
        let (bench, said) = board.capture("--trigger-span irq>10ms --pre 195ms --post 0");
        assert_eq!(bench.windows().len(), 2, "{said}");
        assert_eq!(bench.times("window-0001", ""), within(&events, 200_800..=201_006));
        assert_eq!(bench.times("window-0002", ""), within(&events, 250_800..=251_695));
        assert!(said.contains("irq>10ms: 11.00 ms, at 200.995000000"), "{said}");
        assert!(said.contains("irq>10ms: still open after"), "{said}");
        let firing = &bench.account("window-0002")["fired_by"][0];
        assert!(firing["duration_ns"] == 700 * MILLISECOND && firing["open"] == false, "{firing}");
        let span = json!({ "trigger": "irq>10ms", "count": 299, "max_ns": 700 * MILLISECOND });
        assert_eq!(
            bench.report()["trigger"],
            json!({ "windows": 2, "matches": 2, "spans": [span] })
        );
        assert_eq!(board.capture("--trigger-span irq>=10ms --pre 0").0.windows().len(), 3);
    }
}

#[test]
fn a_span_that_never_ends_and_a_tick_that_stops_fire_once() {
    let mut events = script(100, &[(20_050, Kind::Enter)]);
    let board = playing(true, &[(&events, 100)]);
    let (bench, _) = board.capture("--trigger-span irq>1s --pre 1s --post 1s");
    let (account, times) = (bench.account("window-0001"), bench.times("window-0001", ""));
    assert!(bench.windows().len() == 1 && account["fired_by"][0]["open"] == true, "{account}");
    assert!(times[0] == 19_100 && times.len() < 200, "{times:?}");

    events.iter_mut().filter(|event| event.0 > 50_000).for_each(|event| event.1 = Kind::Fault);
    let (bench, said) =
        playing(true, &[(&events, 100)]).capture("--trigger-span period(tick)>150ms");
    assert!(bench.windows().len() == 1 && said.contains("200.0 ms, at 50.000000000"), "{said}");
}

#[test]
fn a_span_of_the_rules_joins_streams_whose_packets_come_out_of_order() {
    let both = interrupts(50, &[(30, 40)]);
    let [begins, ends] =
        [0, 1].map(|side| script(51, &Vec::from_iter(both.iter().copied().skip(side).step_by(2))));
    for lengths in [(1500, 100), (100, 1500)] {
        let bench = playing(true, &[(&begins, lengths.0), (&ends, lengths.1)]).bench();
        let rules = "[[span]]\nname = 'hop'\nbegin = 'irq_enter'\nend = 'irq_exit'";
        bench.write("rules.toml", rules);
        let (status, said) = bench.replay("--rules rules.toml --trigger-span hop>5ms");
        let watched =
            "hop>5ms: 50 instances, the longest 40.00 ms\nSaved     1 window, for 1 match";
        assert!(status == 0 && said.contains(watched), "{said}");
    }
}

#[test]
fn a_span_whose_end_is_in_a_packet_that_never_came_lasts_as_long_as_its_stream() {
    let rules = "[[span]]\nname = 'job'\nbegin = 'irq_enter'\nend = 'irq_exit'";
    for (last, matches) in [(21, 0), (40, 1)] {
        let mut board = Board::new(true);
        board.send(1, &[(20, Kind::Enter), (last, Kind::Tick)]);
        board.send(0, &[(10, Kind::Tick), (50, Kind::Enter), (51, Kind::Exit)]);
        let bench = board.bench();
        bench.write("rules.toml", rules);
        let (_, said) = bench.replay("--rules rules.toml --trigger-span job>5ms");
        assert_eq!(bench.report()["trigger"]["matches"], matches, "{said}");
        assert_eq!(said.contains("still open after 20.00 ms"), matches == 1, "{said}");
    }
}

#[test]
fn a_span_across_a_lost_packet_is_marked_as_uncertain() {
    let mut board = Board::new(true);
    board.send(0, &[(10, Kind::Tick), (20, Kind::Enter)]);
    board.lose_packet(0);
    board.send(0, &[(90, Kind::Exit), (100, Kind::Tick)]);
    let (bench, said) = board.capture("--trigger-span irq>10ms");
    assert!(said.contains("70.00 ms across a gap"), "{said}");
    assert_eq!(bench.report()["trigger"]["spans"][0]["count"], 0);
}

#[test]
fn labels_latencies_and_metadata_from_the_stream_agree_with_the_whole_trace() {
    let bench = Bench::empty();
    assert_eq!(bench.run("simulate --send-metadata --file tape --duration 3s").0, 0);
    assert_eq!(bench.run("capture --file tape -o whole").0, 0);
    for subject in ["isr", "isr[adc]", "latency(sensor)", "latency()", "period(adc_sample)"] {
        let [count, max] = bench.figures_of_whole("", subject);
        let command =
            format!("capture --file tape -o out --force --trigger-span {subject}>={max}ns");
        let (status, said) = bench.run(&command);
        assert_eq!(
            (status, bench.watched(), bench.windows().len()),
            (0, [count, max], 1),
            "{said}"
        );
    }
    let (status, said) = bench.run("capture --file tape -o out --force --trigger-span irs>1ms");
    assert!(status == 2 && said.contains("not armed") && said.contains("`isr`?"), "{said}");
}

#[test]
fn mistakes_are_told_before_anything_is_written() {
    let bench = playing(true, &[(&script(2, &[]), 100)]).bench();
    bench.write("rules.toml", "[[span]]\nname = 'a'\nbegin = 'att > 1'\nend = 'tick'");
    for (options, told) in [
        ("--trigger name==falt", "did you mean `fault`?"),
        ("--trigger att>5", "did you mean `at`?"),
        ("--trigger-span irk>5us", "did you mean `irq`?"),
        ("--trigger-span irq<5us", "as in `irq > 50us`"),
        ("--trigger-span irq>5", "not a duration"),
        ("--trigger-span tick>5us", "period(tick)"),
        ("--trigger-span latency()>5us", "no rule tells of threads"),
        ("--trigger-span a>5us --rules rules.toml", "rules.toml: line 3"),
        ("--trigger tick --pre 10", "such as 250ms"),
        ("--trigger tick --keep-last 1MB", "--keep-last"),
        ("--post 1s", "--trigger"),
    ] {
        let (status, said) = bench.replay(options);
        assert!(status == 2 && said.contains(told), "{options}: {said}");
        assert!(!bench.0.path().join("out").exists());
    }
    let (status, said) = bench.replay("--trigger stream==stream_0_7");
    assert!(status == 0 && said.contains("warning: --trigger: no stream"), "{said}");
    let (status, said) = bench.replay("--force --trigger-span irq>1ms --fail-on-trigger");
    assert!(status == 1 && said.contains("no instance") && bench.windows().is_empty(), "{said}");
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_signal_saves_the_latest_and_a_capture_that_is_stopped_keeps_it() {
    let (bench, events) = (Board::new(true).bench(), script(200, &[]));
    let mut bridge = bench.start("capture --file - --metadata metadata -o out --pre 3s --post 1h");
    first_line(&mut bridge.stderr);
    let (mut board, mut link) = (Board::new(true), bridge.stdin.take().unwrap());
    let mut send = |events: &[Event]| {
        events.chunks(10).for_each(|events| link.write_all(&board.encode(0, events)).unwrap())
    };
    let signal = |name: &str| {
        assert!(
            Command::new("kill").args([name, &bridge.id().to_string()]).status().unwrap().success()
        )
    };
    let has_accepted = |count: u64| {
        let report = serde_json::from_slice(&bench.read("out/.hw-bridge/report.json"));
        report.is_ok_and(|report: Value| report["events"] == count)
    };
    send(&events[..1900]);
    wait_until(|| has_accepted(1900));
    assert!(bench.windows().is_empty());
    signal("-USR1");
    wait_until(|| !bench.windows().is_empty());
    send(&events[1900..]);
    wait_until(|| has_accepted(2000));
    signal("-TERM");
    let (status, said) = finish(bridge);
    assert!(status == 0 && said.contains("SIGUSR1 at 189.900000000"), "{said}");
    assert_eq!(bench.times("window-0001", ""), within(&events, 186_000..=200_000));
    assert_eq!(bench.account("window-0001")["lacks_end"], true);
}

#[test]
fn a_board_that_dies_at_the_match_does_not_hold_up_the_last_window() {
    let mut board = Board::new(true);
    let bench = board.bench();
    let options = "--trigger fault --post 100ms --max-lag 200ms --max-windows 1 --duration 120s";
    let mut bridge = bench.start(&format!("capture --file - --metadata metadata -o out {options}"));
    let mut link = bridge.stdin.take().unwrap();
    link.write_all(&board.encode(0, &[(10, Kind::Tick), (20, Kind::Fault)])).unwrap();
    assert_eq!(finish(bridge).0, 0);
    assert_eq!(bench.report()["ending"], "max-windows");
    assert_eq!(bench.times("window-0001", ""), [10, 20]);
}

#[test]
fn spans_in_any_disorder_are_counted_as_in_the_whole_trace() {
    let settings = [
        "",
        "nested = true",
        "lane = '$cpu'",
        "lane = '$cpu'\nnested = true\ninterrupt = true",
        "lane = '$thread'\nroams = true",
        "lane = '$thread'\nnested = true",
    ];
    for (seed, settings) in (0..).zip(settings.iter().flat_map(|its| [its; 2])) {
        let mut random = fastrand::Rng::with_seed(seed);
        let kinds = [Kind::Enter, Kind::Exit, Kind::Enter, Kind::Exit, Kind::Tick, Kind::Fault];
        let [even, odd] = [0, 1].map(|parity| {
            let event =
                |step: u64| (10 * step + 2 * random.u64(..5) + parity, kinds[random.usize(..6)]);
            Vec::from_iter((0..2000).map(event))
        });
        let streams = [(&even[..], 300), (&odd[..], 700)];
        let bench = playing(true, &streams[..1 + seed as usize % 2]).bench();
        let ends = "begin = 'irq_enter'\nend = 'irq_exit'\nreset = 'fault'";
        let rules = format!("[[span]]\nname = 'a'\n{ends}\n{settings}");
        bench.write("rules.toml", &rules);
        assert_eq!(bench.run("capture --file tape --metadata metadata -o whole").0, 0);
        assert_eq!(bench.replay("--rules rules.toml --trigger-span a>1h").0, 0);
        assert_eq!(bench.watched(), bench.figures_of_whole(&rules, "a"), "{seed}: {settings}");
    }
}

#[test]
fn a_history_of_megabytes_is_saved_whole_while_more_comes() {
    let mut events = ticks((0..600_000).flat_map(|time| [time; 2]));
    events[2 * 400_000].1 = Kind::Fault;
    for has_packets in [true, false] {
        let (bench, _) = playing(has_packets, &[(&events, 100)])
            .capture("--trigger fault --pre 5min --post 99ms");
        assert!(bench.times("window-0001", "") == within(&events, 100_000..=400_099));
        assert_eq!(bench.account("window-0001")["lacks_end"], false);
    }
}
