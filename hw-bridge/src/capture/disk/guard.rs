//! A second process that mends a stream file if this one is killed while writing to it.
//!
//! SIGKILL can stop a write in the middle of a packet, and other readers then refuse the whole trace.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// The hidden subcommand.
pub const COMMAND: &str = "guard";

/// A file that is about to grow from one whole length to another.
#[derive(Deserialize, Serialize)]
struct PendingWrite {
    path: PathBuf,
    from: u64,
    to: u64,
    /// When parts are joined: the part that is being appended, to delete if all of it was.
    source: Option<PathBuf>,
}

/// The second process. If it cannot be started or has gone, the capture goes on unguarded.
pub struct WriteGuard(Option<Child>);

impl WriteGuard {
    pub fn start() -> Self {
        let start = || {
            let mut command = Command::new(std::env::current_exe()?);
            command.arg(COMMAND).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            // In a group of its own, it survives a signal to the capture's process group.
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
            command.spawn()
        };
        Self(start().ok())
    }

    pub fn expect(&mut self, path: &Path, from: u64, to: u64) {
        self.send(&PendingWrite { path: path.to_owned(), from, to, source: None });
    }

    pub fn expect_move(&mut self, source: &Path, path: &Path, from: u64, to: u64) {
        self.send(&PendingWrite {
            path: path.to_owned(),
            from,
            to,
            source: Some(source.to_owned()),
        });
    }

    fn send(&mut self, growth: &PendingWrite) {
        let line = serde_json::to_string(growth);
        if let (Some(pipe), Ok(line)) =
            (self.0.as_mut().and_then(|child| child.stdin.as_mut()), line)
        {
            pipe.write_all((line + "\n").as_bytes()).ok();
        }
    }
}

impl Drop for WriteGuard {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            child.kill().and_then(|()| child.wait()).ok();
        }
    }
}

/// Waits for the capture to die, and undoes its last write if that was not finished.
pub fn run() -> Result<()> {
    let lines = io::stdin().lock().lines().map_while(Result::ok);
    let Some(PendingWrite { path, from, to, source }) =
        lines.filter_map(|line| serde_json::from_str(&line).ok()).last()
    else {
        return Ok(());
    };
    let file = File::options().write(true).open(path)?;
    let length = file.metadata()?.len();
    if (from..to).contains(&length) {
        file.set_len(from)?;
    } else if let Some(source) = source.filter(|source| length == to && source.exists()) {
        std::fs::remove_file(source)?;
    }
    Ok(())
}
