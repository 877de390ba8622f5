//! `hw-bridge capture`

mod directory;
mod report;
mod session;

use crate::link::{self, Arrival, Pump};
use crate::say;
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use ctf_capture::Schema;
use ctf_core::Role;
use ctf_metadata::{Dialect, Severity};
use directory::Directory;
use report::Ending;
use session::Session;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// After this long with no bytes, the link counts as idle. Packets also reach the disk this often.
const TICK: Duration = Duration::from_millis(100);

#[derive(Args)]
#[group(id = "capture")]
pub struct Arguments {
    /// The metadata that describes the packets
    #[arg(long, value_name = "FILE")]
    metadata: PathBuf,
    /// Read it as this, whatever it looks like: draft, ctf1, prop or ctf2
    #[arg(long, value_name = "NAME")]
    dialect: Option<Dialect>,
    /// The AES key with which to validate the events of encrypted packets
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// The trace directory to create
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Replace an earlier capture in that directory
    #[arg(long)]
    force: bool,
    /// Stop after this long, such as 30s or 2h
    #[arg(long, value_name = "D", value_parser = humantime::parse_duration)]
    duration: Option<Duration>,
    #[command(flatten)]
    link: link::Arguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (schema, metadata) = read_metadata(&arguments.metadata, arguments.dialect)?;
    let key = arguments.key_file.as_deref().map(ctf_trace::fs::read_key).transpose()?;
    Directory::check(&arguments.output, arguments.force)?;
    let interrupted = Arc::new(AtomicBool::new(false));
    let flag = interrupted.clone();
    ctrlc::set_handler(move || flag.store(true, Ordering::Relaxed))
        .context("cannot catch Ctrl-C")?;

    let (pump, facts) = Pump::start(&arguments.link, &interrupted)?;
    let directory = Directory::create(&arguments.output, &metadata)?;
    let hint = if !facts.is_live { "" } else { "; Ctrl-C ends it" };
    say(format_args!(
        "Capturing from {} into {}{hint}",
        facts.name.clone(),
        arguments.output.display()
    ));
    let mut session = Session::new(Arc::new(schema.with_key(key)), directory, facts.name.clone());
    let ending = self::pump(&pump, &mut session, arguments.duration, &interrupted);
    session.finish(ending)
}

/// Feeds the session until the capture ends, and says why it did.
fn pump(
    pump: &Pump,
    session: &mut Session,
    duration: Option<Duration>,
    interrupted: &AtomicBool,
) -> Result<Ending> {
    let (started, mut flushed) = (Instant::now(), Instant::now());
    let mut asked = None;
    loop {
        if asked.is_none() {
            let is_over = duration.is_some_and(|duration| started.elapsed() >= duration);
            asked = interrupted
                .load(Ordering::Relaxed)
                .then_some(Ending::Interrupted)
                .or(is_over.then_some(Ending::Duration));
            asked.inspect(|_| pump.stop());
        }
        match pump.next(TICK) {
            Arrival::Bytes(buffer, count, _) => {
                session.receive(&buffer[..count])?;
                pump.recycle(buffer);
            }
            Arrival::Framing(_)
            | Arrival::Overruns(_)
            | Arrival::Unplugged(_)
            | Arrival::Reconnected => {}
            Arrival::Dropped(count) => session.count_dropped(count),
            Arrival::Silence if asked.is_none() => session.idle()?,
            Arrival::Silence | Arrival::End => return Ok(asked.unwrap_or(Ending::EndOfInput)),
            Arrival::Disconnected(error) if session.has_received() => {
                say(format_args!("warning: the link closed: {error}"));
                return Ok(Ending::Disconnected);
            }
            Arrival::Disconnected(error) => return Err(error).context("cannot read from the link"),
        }
        if flushed.elapsed() >= TICK {
            session.flush()?;
            flushed = Instant::now();
        }
    }
}

/// Returns the schema, and the bytes to write as the trace's metadata.
fn read_metadata(path: &Path, dialect: Option<Dialect>) -> Result<(Schema, Vec<u8>)> {
    let path = &ctf_trace::fs::find_metadata(path)?;
    let (parsed, problems) = ctf_trace::fs::read_metadata(path, dialect)?;
    for problem in &problems {
        say(format_args!(
            "{}: {problem}",
            if problem.severity == Severity::Error { "error" } else { "warning" }
        ));
    }
    let is_sound = problems.iter().all(|problem| problem.severity < Severity::Error);
    let Some(metadata) = parsed.metadata.filter(|_| is_sound) else {
        bail!("packets cannot be validated with {}; mend it first", path.display());
    };
    let has_size = |root| {
        [Role::TotalSize, Role::ContentSize]
            .iter()
            .any(|&role| metadata.with_role(root, role).is_some())
    };
    ensure!(
        metadata.streams.iter().all(|stream| has_size(stream.packet_context)),
        "{} declares no packet size, so packets cannot be told apart; read such a dump with `ctf print --metadata`",
        path.display()
    );
    // Other readers do not take UTF-16 or a byte order mark, so plain text is written as decoded.
    let bytes = if parsed.is_packetized { std::fs::read(path)? } else { parsed.text.into_bytes() };
    Ok((Schema::new(metadata), bytes))
}
