//! `.hw-bridge/arrivals.tsv`

use crate::board::{BOOT, Board, EVENT_BYTES, HEAD_BYTES, PERIOD, ticks};
use crate::{Bench, finish, first_line};
use std::io::Write;
use std::time::{Duration, SystemTime};

#[derive(Debug, PartialEq)]
pub struct Row {
    pub host_ns: u64,
    pub stream: String,
    pub cycles: u64,
    pub offset: u64,
    pub hidden: u64,
}

impl Row {
    /// In milliseconds, where the board's clock counts from `start`.
    pub fn delay(&self, start: u64) -> u64 {
        self.host_ns / 1_000_000 - (BOOT + start + self.cycles + self.hidden)
    }
}

pub fn rows(bench: &Bench, trace: &str) -> Vec<Row> {
    let text = String::from_utf8(bench.read(&format!("{trace}/.hw-bridge/arrivals.tsv"))).unwrap();
    let mut lines = text.lines();
    assert_eq!(lines.next(), Some("host_ns\tstream\tcycles\toffset\thidden"));
    let row = |line: &str| {
        let cells: Vec<_> = line.split('\t').collect();
        let [host_ns, cycles, offset, hidden] = [0, 2, 3, 4].map(|at| cells[at].parse().unwrap());
        Row { host_ns, stream: cells[1].into(), cycles, offset, hidden }
    };
    lines.map(row).collect()
}

#[test]
fn each_second_has_the_row_of_its_least_delay_and_the_first_has_more() {
    let mut board = Board::new(true);
    for step in 0..200 {
        let delay = if step % 10 == 7 { 2 } else { 20 };
        board.send_late(0, &ticks((50 * step..50 * step + 50).step_by(10)), delay);
    }
    let rows = rows(&board.capture("").0, "out");
    let (early, late): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.cycles < 1100);
    assert!(early.len() >= 8 && (8..=10).contains(&late.len()), "{rows:?}");
    assert!(late.iter().all(|row| row.delay(0) == 2 && row.hidden == 0), "{late:?}");
}

#[test]
fn a_silence_that_hides_wraps_gets_a_row_with_its_place() {
    for has_packets in [true, false] {
        let mut board = Board::new(has_packets);
        for start in [0, 500, 3 * PERIOD + 1000, 3 * PERIOD + 1500, 5 * PERIOD + 2000] {
            board.send(0, &ticks((start..start + 500).step_by(10)));
        }
        let rows = rows(&board.capture("").0, "out");
        let piece = 50 * EVENT_BYTES + if has_packets { HEAD_BYTES } else { 0 };
        let mut steps: Vec<_> = rows.iter().map(|row| (row.offset, row.hidden)).collect();
        steps.dedup();
        assert_eq!(steps, [(0, 0), (2 * piece, 3 * PERIOD), (4 * piece, 5 * PERIOD)]);
        // With no packets, a piece can end an event before its read does.
        assert!(rows.iter().all(|row| row.delay(0) <= 10), "{rows:?}");
    }
}

#[test]
fn a_packet_that_lasts_for_several_wraps_hides_none() {
    let mut board = Board::new(true);
    for start in [0, 200_000, 400_000] {
        board.send(0, &ticks((start..start + 200_000).step_by(10_000)));
    }
    let (bench, said) = board.capture("");
    let found: Vec<_> = rows(&bench, "out").iter().map(|row| (row.cycles, row.hidden)).collect();
    assert_eq!(found, [(190_000, 0), (390_000, 0), (590_000, 0)], "{said}");
}

#[test]
fn the_wraps_that_a_late_stream_or_a_flight_recorder_lacks_are_hidden() {
    let mut board = Board::new(true);
    for second in 0..300 {
        let events = ticks((1000 * second..1000 * second + 1000).step_by(100));
        (0..=u8::from(second >= 140)).for_each(|cpu| board.send(cpu, &events));
    }
    for (options, wraps) in [("", [0, 2]), ("--keep-last 4kB", [4, 4])] {
        let rows = rows(&board.capture(options).0, "out");
        for (name, wraps) in ["stream_0_0", "stream_0_1"].into_iter().zip(wraps) {
            let own: Vec<_> = rows.iter().filter(|row| row.stream == name).collect();
            let is_right =
                |row: &&Row| (row.offset, row.hidden, row.delay(0)) == (0, wraps * PERIOD, 0);
            assert!(own.len() > 15 && own.iter().all(is_right), "{options}: {own:?}");
        }
    }
}

#[test]
fn a_live_link_gives_no_time_before_its_bytes_were_sent_and_a_file_none_at_all() {
    let (bench, mut board) = (Bench::new(), Board::new(true));
    assert_eq!(bench.run("capture --file raw --metadata metadata -o stored").0, 0);
    assert_eq!(rows(&bench, "stored"), []);

    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64;
    bench.write("metadata", board.metadata());
    let mut bridge = bench.start("capture --file - --metadata metadata -o out");
    first_line(&mut bridge.stderr);
    let mut link = bridge.stdin.take().unwrap();
    let send = |step: u64| {
        std::thread::sleep(Duration::from_millis(15));
        let sent = now();
        link.write_all(&board.encode(0, &ticks([100 * step].into_iter()))).unwrap();
        sent
    };
    let sent: Vec<_> = (0..20).map(send).collect();
    drop(link);
    assert_eq!(finish(bridge).0, 0);
    let (rows, ended) = (rows(&bench, "out"), now());
    let is_after_sending =
        |row: &Row| (sent[row.cycles as usize / 100]..ended).contains(&row.host_ns);
    assert!(!rows.is_empty() && rows.iter().all(is_after_sending), "{rows:?} {sent:?}");
}
