//! One time axis, for simulated boards whose true times are known.

use crate::support::{Outcome, command, ctf};
use serde_json::Value;
use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use tempfile::TempDir;

const SECOND: i64 = 1_000_000_000;
/// The host's date when the true time is zero.
const DATE: i64 = 1_790_000_000 * SECOND;
const RULES: &str =
    "[[span]]\nname = 'message'\nbegin = 'name == send'\nend = 'name == receive'\nmatch = 'key'";

struct Board {
    name: &'static str,
    hertz: i64,
    /// Its clock at the true time zero, in nanoseconds.
    start: i64,
    ppm: f64,
    clock_bits: usize,
    /// Whether it is a receipt, the key, and the true time.
    events: Vec<(bool, u32, i64)>,
}

fn board(name: &'static str, hertz: i64, start: i64, ppm: f64) -> Board {
    Board { name, hertz, start, ppm, clock_bits: 64, events: Vec::new() }
}

impl Board {
    fn cycles(&self, time: i64) -> u64 {
        let own = self.start + time + (time as f64 * self.ppm / 1e6) as i64;
        (i128::from(own) * i128::from(self.hertz) / i128::from(SECOND)) as u64
    }

    /// Each event also has its true time. With a `delay` for each, it is a capture from a live link.
    fn write(&mut self, folder: &TempDir, mut delay: Option<&mut dyn FnMut() -> i64>) {
        let (path, Self { hertz, clock_bits, .. }) = (folder.path().join(self.name), &*self);
        let fields =
            "fields := struct { integer { size = 32; } key; integer { size = 64; } truth; };";
        let metadata = format!(
            "/* CTF 1.8 */ trace {{ major = 1; minor = 8; byte_order = le; }};
            clock {{ name = c; freq = {hertz}; }};
            stream {{ event.header := struct {{
                integer {{ size = 8; }} id; integer {{ size = {clock_bits}; map = clock.c.value; }} timestamp;
            }}; }};
            event {{ id = 0; name = send; {fields} }}; event {{ id = 1; name = receive; {fields} }};"
        );
        let (bytes, mask) = (clock_bits / 8, u64::MAX >> (64 - clock_bits));
        self.events.sort_by_key(|event| event.2);
        let (mut stream, mut rows) =
            (Vec::new(), "host_ns\tstream\tcycles\toffset\thidden\n".to_owned());
        let (mut shown, mut leap) = (0_u64, (0, 0));
        for &(is_receipt, key, time) in &self.events {
            let cycles = self.cycles(time);
            shown += cycles.wrapping_sub(shown) & mask;
            if cycles - shown != leap.1 {
                leap = (stream.len(), cycles - shown);
            }
            if let Some(delay) = &mut delay {
                let host = DATE + time + delay();
                writeln!(rows, "{host}\tstream_0\t{shown}\t{}\t{}", leap.0, leap.1).unwrap();
            }
            stream.push(is_receipt.into());
            stream.extend(
                [&cycles.to_le_bytes()[..bytes], &key.to_le_bytes(), &time.to_le_bytes()].concat(),
            );
        }
        fs::create_dir_all(path.join(".hw-bridge")).unwrap();
        fs::write(path.join("metadata"), metadata).unwrap();
        fs::write(path.join("stream_0"), stream).unwrap();
        if delay.is_some() {
            fs::write(path.join(".hw-bridge/arrivals.tsv"), rows).unwrap();
        }
    }
}

/// At least `least`, and now and then fifty times as much.
fn delays(seed: u64, least: i64) -> impl FnMut() -> i64 {
    let mut random = fastrand::Rng::with_seed(seed);
    move || least + random.i64(0..least) * if random.u8(..20) == 0 { 50 } else { 1 }
}

/// 600 messages in a minute along each route, keyed by `key` of their route and number.
fn exchange(boards: &mut [Board], routes: &[(usize, usize)], seed: u64, key: fn(u32, u32) -> u32) {
    let mut delay = delays(seed, 20_000);
    for (route, &(from, to)) in (0..).zip(routes) {
        for number in 0..600 {
            let sent = i64::from(number) * SECOND / 10 + i64::from(route) * 7_000_000;
            boards[from].events.push((false, key(route, number), sent));
            boards[to].events.push((true, key(route, number), sent + delay()));
        }
    }
}

fn unique(route: u32, number: u32) -> u32 {
    route << 16 | number
}

fn pair() -> [Board; 2] {
    [board("a", 48_000_000, 3 * SECOND, 0.0), board("b", 16_000_000, 1234 * SECOND, 50.0)]
}

fn saved(boards: &mut [Board]) -> TempDir {
    let folder = TempDir::new().unwrap();
    boards.iter_mut().for_each(|board| board.write(&folder, None));
    fs::write(folder.path().join("r.toml"), RULES).unwrap();
    folder
}

fn events(outcome: &Outcome) -> Vec<Value> {
    assert_eq!(outcome.status, 0, "{}", outcome.err);
    outcome.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// How far the worst time is from the truth, which starts at `zero`.
fn error(outcome: &Outcome, zero: i64) -> i64 {
    let off = |event: &Value| {
        event["time_ns"].as_i64().unwrap() - zero - event["payload"]["truth"].as_i64().unwrap()
    };
    events(outcome).iter().map(|event| off(event).abs()).max().unwrap()
}

/// The receipts that are printed before their sends.
fn early(outcome: &Outcome) -> usize {
    let mut under_way = HashMap::<_, i32>::new();
    let is_early = |event: &&Value| {
        let count = under_way.entry(event["payload"]["key"].as_u64()).or_default();
        *count += if event["name"] == "send" { 1 } else { -1 };
        *count < 0
    };
    events(outcome).iter().filter(is_early).count()
}

fn word_after<'a>(text: &'a str, word: &str) -> &'a str {
    text.split_once(word).unwrap_or_else(|| panic!("{text}")).1.split([',', ' ']).nth(1).unwrap()
}

const ALIGN: &str = "--format jsonl --rules r.toml --align message";

#[test]
fn two_boards_with_an_offset_and_drift_receive_nothing_before_it_is_sent() {
    for seed in 0..8 {
        let mut boards = pair();
        exchange(&mut boards, &[(0, 1), (1, 0)], seed, unique);
        let folder = saved(&mut boards);
        let aligned = ctf(&folder, &format!("print a b {ALIGN}"));
        assert_eq!((early(&aligned), aligned.err.lines().count()), (0, 1), "{}", aligned.err);
        assert!(error(&aligned, 3 * SECOND) < 1000, "{}", aligned.err);
        let (offset, drift) =
            (word_after(&aligned.err, "offset"), word_after(&aligned.err, "drift"));
        assert!((drift.trim_end_matches("ppm").parse::<f64>().unwrap() - 50.0).abs() < 0.05);

        let shifted = format!("print a b --format jsonl --offset b={offset}");
        assert!(early(&ctf(&folder, &shifted)) > 100, "an offset alone is not enough");
        let by_hand = ctf(&folder, &format!("{shifted} --drift b={drift}"));
        assert!(by_hand.err.is_empty() && error(&by_hand, 3 * SECOND) < 1000);
    }
}

#[test]
#[cfg(unix)]
fn rules_from_a_pipe_serve_both_the_alignment_and_the_statistics() {
    let mut boards = pair();
    exchange(&mut boards, &[(0, 1), (1, 0)], 0, unique);
    let (folder, (pipe, mut rules)) = (saved(&mut boards), std::io::pipe().unwrap());
    std::io::Write::write_all(&mut rules, RULES.as_bytes()).unwrap();
    drop(rules);
    let arguments = "stats a b --rules /dev/stdin --align message --assert count(message)>0";
    let output = command(&folder, arguments).stdin(pipe).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn messages_in_one_direction_are_off_by_the_least_delay() {
    for (route, bias) in [((0, 1), "early by the least"), ((1, 0), "late by the least")] {
        let mut boards = pair();
        exchange(&mut boards, &[route], 1, unique);
        let aligned = ctf(saved(&mut boards).path(), &format!("print a b {ALIGN}"));
        assert!(early(&aligned) == 0 && aligned.err.contains(bias), "{}", aligned.err);
        assert!((19_000..22_000).contains(&error(&aligned, 3 * SECOND)));
    }
}

#[test]
fn boards_follow_the_one_that_has_the_date_through_others() {
    let routes: [&[_]; 3] = [
        &[(0, 1), (1, 0), (1, 2), (2, 1)],
        &[(0, 1), (1, 2), (2, 0)],
        &[(2, 0), (2, 1), (0, 1), (1, 0)],
    ];
    for routes in routes {
        let [a, b] = pair();
        let mut boards = [a, b, board("host", SECOND, DATE, 0.0)];
        boards[0].ppm = -20.0;
        exchange(&mut boards, routes, 2, unique);
        let aligned = ctf(saved(&mut boards).path(), &format!("print . {ALIGN}"));
        assert!(early(&aligned) == 0 && !aligned.err.contains("warning"), "{}", aligned.err);
        assert!(error(&aligned, DATE) < 45_000, "{}", aligned.err);
    }
}

#[test]
fn keys_may_repeat_and_traces_may_miss_some_messages() {
    let mut boards = pair();
    exchange(&mut boards, &[(0, 1), (1, 0)], 3, |_, number| number % 128);
    boards[0].events.retain(|event| event.2 < 58 * SECOND);
    boards[1].events.retain(|event| event.2 > 3 * SECOND || event.1 == 7);
    boards[0].events.retain(|event| !(event.1 == 3 && event.2 > 50 * SECOND));
    let aligned = ctf(saved(&mut boards).path(), &format!("print a b {ALIGN}"));
    assert!(error(&aligned, 3 * SECOND) < 1000, "{}", aligned.err);
}

#[test]
fn what_cannot_be_aligned_is_said() {
    let mut boards = pair();
    exchange(&mut boards, &[(0, 1), (1, 0)], 4, unique);
    boards[1].events[300].2 -= 5_000_000;
    let folder = saved(&mut boards);
    let said = |arguments: &str| {
        let outcome = ctf(&folder, &format!("print {arguments}"));
        (outcome.status, outcome.err)
    };
    for (arguments, status, message) in [
        (&*format!("a b {ALIGN}"), 0, "warning: b: no offset and drift fit all messages: "),
        (&format!("a {ALIGN}"), 2, "takes traces of two clocks"),
        ("a b --rules r.toml --align mesage", 2, "did you mean `message`?"),
        ("a b --offset c=1s", 2, "there is no trace at `c`, only at a, b"),
        ("a b --drift 200000", 2, "10% at most"),
        ("a b --offset 1e9", 2, "with a unit"),
        ("a --anchor", 0, "warning: a: there are no arrival times"),
        ("a b", 0, "warning: the clocks are unrelated"),
        ("a b", 0, "--offset TRACE=TIME"),
    ] {
        let (found, err) = said(arguments);
        assert!(found == status && err.contains(message), "{arguments}: {err}");
    }
    assert_eq!([said("a").1, said("a b --offset 0").1], ["", ""]);
    fs::write(folder.path().join("r.toml"), RULES.replace("'key'", "'truth'")).unwrap();
    assert!(said(&format!("a b {ALIGN}")).1.contains("b: it is not aligned"));
}

/// Its clock wraps every 16.8 s. It is silent for 40 s, and then for 100 s.
fn capture() -> TempDir {
    let mut board = Board { clock_bits: 24, ..board("a", 1_000_000, 2 * SECOND, -30.0) };
    let seconds = (0..20).chain(60..100).chain(200..230);
    board.events = seconds.map(|second| (false, second, i64::from(second) * SECOND)).collect();
    let folder = TempDir::new().unwrap();
    board.write(&folder, Some(&mut delays(5, 500_000)));
    folder
}

#[test]
fn a_capture_has_the_wraps_that_silences_hid_and_can_be_anchored_to_the_host() {
    let folder = capture();
    let plain = ctf(&folder, "print a --format jsonl");
    // Its clock is slow by 30 parts in a million.
    assert!(error(&plain, 2 * SECOND) < 7_000_000, "{}", plain.err);
    let anchored = ctf(&folder, "print a --format jsonl --anchor");
    assert!(error(&anchored, DATE + 500_000) < 100_000, "{}", anchored.err);
    assert!(anchored.err.starts_with("note: a: offset +1789999998.000"), "{}", anchored.err);
    assert!(
        anchored.err.contains("from 90 arrival times; it is uncertain by "),
        "{}",
        anchored.err
    );
    let range = ctf(&folder, "print a --format jsonl --anchor --begin +199.5s --end +201.5s");
    assert_eq!(events(&range), events(&anchored)[60..62]);

    let mut archive = tar::Builder::new(fs::File::create(folder.path().join("a.tar")).unwrap());
    archive.append_dir_all("a", folder.path().join("a")).unwrap();
    archive.finish().unwrap();
    assert_eq!(ctf(&folder, "print a.tar --format jsonl --anchor").out, anchored.out);
}

#[test]
fn a_damaged_row_costs_only_itself() {
    let folder = capture();
    let path = folder.path().join("a/.hw-bridge/arrivals.tsv");
    let text = fs::read_to_string(&path).unwrap().replacen("stream_0\t", "stream_0\tx", 1);
    fs::write(path, text.replace('\n', "\r\n") + "17").unwrap();
    let anchored = ctf(&folder, "print a --format jsonl --anchor");
    assert!(anchored.err.contains("arrivals.tsv:2: this is not"), "{}", anchored.err);
    assert!(error(&anchored, DATE + 500_000) < 100_000, "{}", anchored.err);
}

#[test]
fn a_converted_trace_keeps_its_new_times() {
    let (folder, mut boards) = (capture(), pair());
    exchange(&mut boards, &[(0, 1)], 6, unique);
    boards[1].write(&folder, None);
    for format in ["ctf1", "ctf2", "json"] {
        let convert = |arguments| {
            let converted =
                ctf(&folder, &format!("convert {arguments} {format} --force --to {format}"));
            assert_eq!(converted.status, 0, "{}", converted.err);
            ctf(&folder, &format!("print {format} --format jsonl"))
        };
        assert!(error(&convert("a --anchor"), DATE + 500_000) < 200_000);
        assert!(error(&convert("b --offset -1234s --drift 50"), 0) < 200);
    }
}

#[test]
fn a_slow_clock_keeps_none_of_its_drift_in_a_conversion() {
    let mut boards = [board("a", 48_000_000, 0, 0.0), board("b", 32_768, 1234 * SECOND, 14.0)];
    exchange(&mut boards, &[(0, 1)], 6, unique);
    let folder = saved(&mut boards);
    let times = |arguments: &str| -> Vec<_> {
        let printed = ctf(&folder, &format!("print {arguments} --format jsonl")).out;
        let time = |line| serde_json::from_str::<Value>(line).unwrap()["time_ns"].as_i64().unwrap();
        printed.lines().map(time).collect()
    };
    let moved = "b --offset -1300.5s --drift 14";
    let expected = times(moved);
    assert_eq!(expected.len(), 600);
    for format in ["ctf1", "ctf2", "json"] {
        assert_eq!(ctf(&folder, &format!("convert {moved} {format} --to {format}")).status, 0);
        assert_eq!(times(format), expected, "{format}");
    }
}
