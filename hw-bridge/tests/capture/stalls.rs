//! A host that stops for a while, and a board that is slow to start.

use crate::board::{Board, ticks};
use crate::{Bench, finish, first_line, signal, wait_until};
use std::io::Write;
use std::process::{Child, Command};
use std::time::{Duration, SystemTime};

fn now_ns() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64
}

/// Returns once the process stands still.
fn stop(child: &Child) {
    signal(child, "STOP");
    wait_until(|| match std::fs::read_to_string(format!("/proc/{}/stat", child.id())) {
        Ok(status) => status.contains(") T "),
        Err(_) => {
            let arguments = ["-o", "stat=", "-p", &child.id().to_string()];
            Command::new("ps").args(arguments).output().unwrap().stdout.contains(&b'T')
        }
    });
}

fn marks(bench: &Bench, path: &str) -> Vec<(usize, u64, String)> {
    let text = String::from_utf8(bench.read(path)).unwrap();
    let cells = text.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
    cells.map(|it| (it[0].parse().unwrap(), it[1].parse().unwrap(), it[2].into())).collect()
}

#[test]
fn bytes_that_wait_through_a_stall_are_marked_and_are_no_silence() {
    let mut board = Board::new(true);
    let packets = [0..10, 10..20, 20..30].map(|times| board.encode(0, &ticks(times)));
    let bench = board.bench();
    let mut bridge =
        bench.start("capture --file - --metadata metadata -o out --idle-timeout 3s --record kept");
    let mut link = bridge.stdin.take().unwrap();
    link.write_all(&packets[0]).unwrap();
    wait_until(|| bench.read("out/stream_0_0") == packets[0]);
    stop(&bridge);
    link.write_all(&packets[1]).unwrap();
    std::thread::sleep(Duration::from_secs(4));
    let resumed = now_ns();
    signal(&bridge, "CONT");
    wait_until(|| bench.read("out/stream_0_0") == packets[..2].concat());
    link.write_all(&packets[2]).unwrap();
    drop(link);
    let (status, said) = finish(bridge);
    assert!(status == 0 && bench.report()["ending"] == "end-of-input", "{said}");
    assert_eq!(bench.read("out/stream_0_0"), packets.concat());

    let marks = marks(&bench, "kept.marks");
    let late = marks.iter().find(|(_, time, _)| *time > resumed - 1_000_000_000).unwrap();
    assert_eq!((late.0, &*late.2), (packets[0].len(), "stall"), "{marks:?}");
    assert_eq!(bench.run("capture --file kept --metadata metadata -o again --record twice").0, 0);
    assert_eq!(self::marks(&bench, "twice.marks"), marks);
}

#[test]
fn a_board_that_is_silent_through_a_stall_still_times_out() {
    let mut board = Board::new(true);
    let (packet, bench) = (board.encode(0, &ticks(0..10)), board.bench());
    let mut bridge = bench.start("capture --file - --metadata metadata -o out --idle-timeout 2s");
    let mut link = bridge.stdin.take().unwrap();
    link.write_all(&packet).unwrap();
    wait_until(|| bench.read("out/stream_0_0") == packet);
    signal(&bridge, "STOP");
    std::thread::sleep(Duration::from_millis(500));
    signal(&bridge, "CONT");
    assert_eq!(finish(bridge).0, 0);
    assert_eq!(bench.report()["ending"], "idle-timeout");
}

#[test]
fn the_start_of_a_packet_draws_no_advice_and_noise_does() {
    let bench = Bench::new();
    let start = |output: &str, bytes: &[u8]| {
        let mut bridge = bench.start(&format!("capture --file - --metadata metadata -o {output}"));
        bridge.stdin.as_mut().unwrap().write_all(bytes).unwrap();
        first_line(&mut bridge.stderr);
        bridge
    };
    let (packet, banner) = (&bench.sent()[0], b"*** Booting the board, build 1234 ***\r\n");
    let mut slow = [20, 300].map(|count| {
        (count, start(&format!("slow{count}"), &[&banner[..], &packet[..count]].concat()))
    });
    let mut noisy = start("noisy", &[0xf8, 0x80, 0x00, 0x78].repeat(99));
    assert!(first_line(&mut noisy.stderr).contains("baud rate"));
    assert_eq!(finish(noisy).0, 1);
    std::thread::sleep(Duration::from_secs(1));
    for (count, bridge) in &mut slow {
        bridge.stdin.as_mut().unwrap().write_all(&packet[*count..]).unwrap();
    }
    for (status, said) in slow.map(|(_, bridge)| finish(bridge)) {
        assert!(status == 0 && !said.contains("warning"), "{said}");
    }
}
