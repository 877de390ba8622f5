//! What a capture has met is what the readers of its folder judge.

use crate::Bench;
use crate::board::{Board, ticks};
use ctf_analysis::{Outcome, StatisticsOptions, StatisticsPass};
use ctf_open::{Options, fs};

impl Bench {
    /// The outcome and the reason of `losses == 0`.
    fn gate(&self, folders: &[&str]) -> (Outcome, String) {
        let paths: Vec<_> = folders.iter().map(|folder| self.path(folder)).collect();
        let traces = fs::open(&paths, Options::default()).unwrap();
        let assertions = vec!["losses == 0".parse().unwrap()];
        let questions = StatisticsOptions { assertions, ..StatisticsOptions::default() };
        let mut pass = StatisticsPass::new(&traces.index(), questions).unwrap();
        let mut statistics = traces.run(&mut pass, &mut ()).unwrap();
        let judgement = statistics.assertions.remove(0);
        (judgement.outcome, judgement.reason)
    }
}

fn board(has_packets: bool) -> Board {
    let mut board = Board::new(has_packets);
    (0..20).for_each(|step| board.send(0, &ticks((200 * step..200 * step + 200).step_by(10))));
    board
}

#[test]
fn bytes_that_were_taken_out_pass_no_gate_wherever_they_were() {
    for has_packets in [true, false] {
        let bench = board(has_packets).capture("").0;
        assert_eq!(bench.gate(&["out"]).0, Outcome::Passed);
        let tape = bench.read("tape");
        std::fs::remove_file(bench.path("tape.marks")).unwrap();
        for place in [tape.len() / 2 + 20, tape.len() - 30] {
            bench.write("tape", [&tape[..place], &[0xee; 9], &tape[place + 4..]].concat());
            let said = bench.replay("--force").1;
            assert_ne!(bench.gate(&["out"]).0, Outcome::Passed, "{place}: {said}");
        }
    }
}

#[test]
fn a_run_that_is_left_out_passes_no_gate() {
    let mut board = board(true);
    board.restart();
    board.send(0, &ticks((0..200).step_by(10)));
    let bench = board.capture("").0;
    let (outcome, reason) = bench.gate(&["out"]);
    assert!(outcome == Outcome::Uncertain && reason.contains("out-2"), "{reason}");
    assert_eq!(bench.gate(&["out", "out-2"]).0, Outcome::Passed);
}

#[test]
fn damage_alone_invents_no_restart() {
    let bench = Bench::empty();
    for seed in 1..=12 {
        let faults = format!("--faults drop,insert,flip,cut,duplicate --seed {seed}");
        let simulate = format!("simulate --metadata metadata --file tape --duration 20s {faults}");
        assert_eq!(bench.run(&simulate).0, 0);
        let said = bench.replay("--force").1;
        assert_eq!(bench.report()["traces"].as_array().unwrap().len(), 1, "{seed}: {said}");
    }
}

#[test]
fn a_dump_of_a_ring_is_stored_in_order() {
    let mut board = Board::new(true);
    let mut packets: Vec<_> = (0..8)
        .map(|step| board.encode(0, &ticks((50 * step..50 * step + 50).step_by(10))))
        .collect();
    let (bench, in_order) = (board.bench(), packets.concat());
    packets.rotate_right(3);
    bench.write("dump", [vec![0x55; 700], packets.concat(), vec![0; 300]].concat());
    let (status, said) = bench.run("capture --file dump --metadata metadata -o out");
    assert!(status == 0 && bench.read("out/stream_0_0") == in_order, "{said}");
    assert_eq!(bench.list(""), ["dump", "metadata", "out", "tape", "tape.marks"]);
}
