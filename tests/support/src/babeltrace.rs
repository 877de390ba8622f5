//! `babeltrace2` as a second reader.

use crate::world::Files;
use std::io::Write;
use std::process::Command;

/// A test that needs it is skipped without it, but not in CI.
pub fn is_installed() -> bool {
    let is_installed = Command::new("babeltrace2").arg("--version").output().is_ok();
    if !is_installed {
        assert_ne!(std::env::var("CI").as_deref(), Ok("true"), "babeltrace2 is missing");
        std::io::stderr().write_all(b"*** SKIPPED: this test needs babeltrace2. ***\n").unwrap();
    }
    is_installed
}

/// The cycles of each event that it prints, and its messages.
pub fn cycles(files: &Files) -> (Vec<u64>, String) {
    let folder = tempfile::tempdir().unwrap();
    for (path, bytes) in files {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let read =
        Command::new("babeltrace2").arg("--clock-cycles").arg(folder.path()).output().unwrap();
    let text = String::from_utf8_lossy(&read.stdout);
    let times = text.lines().filter_map(|line| line.get(1..21)?.parse().ok()).collect();
    (times, String::from_utf8_lossy(&read.stderr).into())
}
