//! `hw-bridge simulate`

mod faults;
#[cfg(unix)]
mod pty;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use ctf_simulator::{BANNER, Build, Firmware, PACKET_BYTES, TICK, metadata_packets};
use faults::{FaultInjector, InjectedFault};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

#[derive(Args)]
pub struct SimulateArguments {
    /// Where to write the board's metadata
    #[arg(long, value_name = "FILE", required_unless_present = "send_metadata")]
    metadata: Option<PathBuf>,
    /// What the board runs
    #[arg(long, value_name = "BUILD", value_enum, default_value_t = Build::Basic)]
    firmware: Build,
    /// Send the metadata in the stream after each start
    #[arg(long)]
    send_metadata: bool,
    /// Serve one client on this loopback port, or on any if 0, instead of a pseudo-terminal
    #[arg(long, value_name = "PORT", conflicts_with = "file")]
    listen: Option<u16>,
    /// Write to this file, or - for standard output, instead of a pseudo-terminal
    #[arg(long, value_name = "PATH", requires = "duration")]
    file: Option<PathBuf>,
    /// Stop after this much of the board's time, such as 5s
    #[arg(long, value_name = "D", value_parser = ctf_core::parse_duration)]
    duration: Option<Duration>,
    /// Run as fast as the bytes are taken, rather than in real time. A file always is
    #[arg(long)]
    fast: bool,
    /// Faults to suffer at random
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    faults: Vec<InjectedFault>,
    /// On average, one packet in this many has a fault
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    fault_spacing: u32,
    /// The same seed gives the same bytes
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

pub fn run(arguments: &SimulateArguments) -> Result<()> {
    arguments
        .metadata
        .as_deref()
        .map(|path| write_metadata(path, arguments.firmware))
        .transpose()?;
    let metadata =
        arguments.metadata.as_ref().map(|path| format!(" --metadata {}", path.display()));
    let announce = |option: &str, address: &str| {
        // The address alone goes to standard output, for scripts.
        let metadata = metadata.as_deref().unwrap_or_default();
        crate::say(format_args!(
            "Capture it with: hw-bridge capture {option} {address}{metadata} -o DIR"
        ));
        writeln!(io::stdout(), "{address}")
    };
    let mut out: Box<dyn Write> = match &arguments.file {
        Some(path) if path.as_os_str() == "-" => Box::new(BufWriter::new(io::stdout().lock())),
        Some(path) => Box::new(BufWriter::new(
            File::create(path).with_context(|| format!("cannot create {}", path.display()))?,
        )),
        None => match arguments.listen {
            Some(port) => {
                let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
                    .with_context(|| format!("cannot listen on port {port}"))?;
                announce("--tcp", &listener.local_addr()?.to_string())?;
                Box::new(listener.accept()?.0)
            }
            None => {
                let (pty, path) = open_pty()?;
                announce("--serial", &path)?;
                pty
            }
        },
    };
    match play(arguments, &mut out) {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset
            ) =>
        {
            Ok(())
        }
        played => played.context("cannot send the trace"),
    }
}

fn write_metadata(path: &Path, build: Build) -> Result<()> {
    let is_ours = |old: &[u8]| {
        old.is_empty() || Build::value_variants().iter().any(|its| old == its.metadata().as_bytes())
    };
    let shown = path.display();
    anyhow::ensure!(
        std::fs::read(path).ok().is_none_or(|old| is_ours(&old)),
        "{shown} already exists; --metadata names the file to write the simulated board's to"
    );
    std::fs::write(path, build.metadata()).with_context(|| format!("cannot write {shown}"))
}

fn play(arguments: &SimulateArguments, out: &mut impl Write) -> io::Result<()> {
    let mut injector =
        FaultInjector::new(arguments.seed, &arguments.faults, arguments.fault_spacing);
    let (started, mut elapsed) = (Instant::now(), Duration::ZERO);
    'lives: for life in 0.. {
        let mut firmware = Firmware::new(arguments.firmware, arguments.seed.wrapping_add(life));
        out.write_all(BANNER.as_bytes())?;
        if arguments.send_metadata {
            out.write_all(&metadata_packets(arguments.firmware.metadata()))?;
        }
        loop {
            elapsed += TICK;
            if arguments.duration.is_some_and(|duration| elapsed >= duration) {
                out.write_all(&firmware.halt())?;
                break 'lives;
            }
            if !arguments.fast && arguments.file.is_none() {
                std::thread::sleep(elapsed.saturating_sub(started.elapsed()));
            }
            for mut packet in firmware.tick().chunks(PACKET_BYTES).map(<[u8]>::to_vec) {
                let fault = injector.apply(&mut packet);
                out.write_all(&packet)?;
                if fault == Some(InjectedFault::Restart) {
                    continue 'lives;
                }
            }
        }
    }
    out.flush()
}

#[cfg(unix)]
fn open_pty() -> Result<(Box<dyn Write>, String)> {
    let (pty, path) = pty::Pty::open()?;
    Ok((Box::new(pty), path))
}

#[cfg(not(unix))]
fn open_pty() -> Result<(Box<dyn Write>, String)> {
    anyhow::bail!("this system has no pseudo-terminals; use --listen or --file")
}
