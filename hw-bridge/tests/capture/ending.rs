//! Hang-ups.

use crate::board::{Board, ticks};
use crate::{PROGRAM, finish, signal, wait_until};
use std::io::Write;
use std::process::{Command, Stdio};

#[test]
fn a_hang_up_fails_strict_unless_it_is_ignored_as_under_nohup() {
    // The tests may themselves run under `nohup`, which no shell can undo.
    let probe = Command::new("sh").args(["-c", "kill -HUP $$"]).status().unwrap();
    for is_ignored in [true, probe.success()] {
        let mut board = Board::new(true);
        let sent = [0..10, 10..20].map(|times| board.encode(0, &ticks(times)));
        let (bench, trap) = (board.bench(), if is_ignored { "trap '' HUP;" } else { "" });
        let script =
            format!(r#"{trap} exec "$0" capture --file - --metadata metadata -o out --strict"#);
        let mut command = Command::new("sh");
        command.args(["-c", &script, PROGRAM]).current_dir(&bench.0);
        let mut bridge = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut link = bridge.stdin.take().unwrap();
        link.write_all(&sent[0]).unwrap();
        wait_until(|| !bench.read("out/stream_0_0").is_empty());
        signal(&bridge, "HUP");
        if is_ignored {
            link.write_all(&sent[1]).unwrap();
            drop(link);
            assert_eq!(finish(bridge).0, 0);
            assert_eq!(bench.report()["ending"], "end-of-input");
            assert_eq!(bench.read("out/stream_0_0"), sent.concat());
        } else {
            let (status, said) = finish(bridge);
            assert!(status == 1 && said.contains("--strict: the terminal hung up"), "{said}");
            assert_eq!(bench.report()["ending"], "hang-up");
        }
    }
}
