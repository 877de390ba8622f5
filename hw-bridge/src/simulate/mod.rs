//! `hw-bridge simulate`

mod firmware;
#[cfg(unix)]
mod pty;
mod unit;

use anyhow::{Context, Result};
use clap::Args;
use firmware::{BANNER, Firmware, TICK};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(Args)]
pub struct Arguments {
    /// Where to write the board's metadata
    #[arg(long, value_name = "FILE")]
    metadata: PathBuf,
    /// Write to this file, or - for standard output, instead of a pseudo-terminal
    #[arg(long, value_name = "PATH", requires = "duration")]
    file: Option<PathBuf>,
    /// Stop after this much of the board's time, such as 5s
    #[arg(long, value_name = "D", value_parser = humantime::parse_duration)]
    duration: Option<Duration>,
    /// Run as fast as the bytes are taken, rather than in real time. A file always is
    #[arg(long)]
    fast: bool,
    /// The same seed gives the same bytes
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let metadata = arguments.metadata.display();
    let is_other = std::fs::read(&arguments.metadata)
        .is_ok_and(|old| !old.is_empty() && old != unit::METADATA.as_bytes());
    anyhow::ensure!(
        !is_other,
        "{metadata} already exists; --metadata names the file to write the simulated board's to"
    );
    std::fs::write(&arguments.metadata, unit::METADATA)
        .with_context(|| format!("cannot write {metadata}"))?;
    let mut out: Box<dyn Write> = match &arguments.file {
        Some(path) if path.as_os_str() == "-" => Box::new(BufWriter::new(io::stdout().lock())),
        Some(path) => Box::new(BufWriter::new(
            File::create(path).with_context(|| format!("cannot create {}", path.display()))?,
        )),
        None => open_pty(&metadata.to_string())?,
    };
    match play(arguments, &mut out) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        played => played.context("cannot send the trace"),
    }
}

fn play(arguments: &Arguments, out: &mut impl Write) -> io::Result<()> {
    let (mut firmware, started) = (Firmware::new(arguments.seed), Instant::now());
    let mut elapsed = TICK;
    out.write_all(BANNER.as_bytes())?;
    while arguments.duration.is_none_or(|duration| elapsed < duration) {
        if !arguments.fast && arguments.file.is_none() {
            std::thread::sleep(elapsed.saturating_sub(started.elapsed()));
        }
        out.write_all(&firmware.tick())?;
        elapsed += TICK;
    }
    out.write_all(&firmware.halt())?;
    out.flush()
}

/// The path alone goes to standard output, for scripts.
#[cfg(unix)]
fn open_pty(metadata: &str) -> Result<Box<dyn Write>> {
    let (pty, path) = pty::Pty::open()?;
    writeln!(io::stdout(), "{path}")?;
    crate::say(format_args!(
        "Capture it with: hw-bridge capture --serial {path} --metadata {metadata} -o DIR"
    ));
    Ok(Box::new(pty))
}

#[cfg(not(unix))]
fn open_pty(_: &str) -> Result<Box<dyn Write>> {
    anyhow::bail!("this system has no pseudo-terminals; use --file")
}
