//! `hw-bridge capture`

mod arguments;
mod claim;
mod disk;
mod report;
mod rules;
mod serve;
mod session;
mod store;
mod trigger;

pub use arguments::CaptureArguments;
pub use disk::guard;

use crate::link::{OpenLink, RingDump};
use crate::say;
use anyhow::{Context, Result, bail};
use bytesize::ByteSize;
use claim::DirectoryClaim;
use ctf_capture::{Capture, Framing};
use ctf_metadata::{Dialect, Metadata, Severity};
use ctf_open::fs::ElfFile;
use ctf_read::Key;
use ctf_serve::Server;
use disk::recording::{self, RecordingWriter};
use rules::{PairingCheck, RulesFile};
use session::{CaptureLoop, Destination, Keeper, Session, Signals};
use std::path::Path;
use store::TraceStore;
use trigger::{TriggerConditions, TriggerPlan, TriggerThread};

pub fn run(arguments: &CaptureArguments) -> Result<()> {
    let path = arguments.metadata.as_deref().map(ctf_open::fs::find_metadata).transpose()?;
    let given = path.as_deref().map(|path| read_metadata(path, arguments.dialect));
    let (capture, metadata) = given.transpose()?.unzip();
    let key = arguments.key_file.as_deref().map(ctf_open::fs::read_key).transpose()?;
    let capture = capture
        .unwrap_or_default()
        .with_key(key.clone())
        .keeping_undecodable(arguments.keep_undecodable);
    let model = metadata.as_ref().map(|(model, _)| model);
    let programs = &arguments.serve.elf;
    let namings: Vec<_> = programs.iter().map(ElfFile::read).collect::<Result<_, _>>()?;
    // The viewer reads them for itself.
    let file =
        arguments.serve.rules.as_deref().filter(|_| arguments.strict || arguments.keeps_part());
    let rules = file.map(RulesFile::read).transpose()?.unwrap_or_default();
    file.and(model).map_or(Ok(()), |model| rules.check(model))?;
    let is_armed = arguments.trigger.is_armed();
    let plan =
        is_armed.then(|| TriggerPlan::new(&arguments.trigger, &rules, &namings)).transpose()?;
    plan.as_ref()
        .zip(model)
        .map_or(Ok(()), |(plan, model)| TriggerConditions::check(plan, model))?;
    let marks = arguments.link.file().map(recording::marks_path);
    let others = [&marks, &arguments.key_file, &arguments.serve.rules].map(Option::as_deref);
    let mut inputs: Vec<_> = others.into_iter().chain([arguments.link.file()]).flatten().collect();
    inputs.extend(programs.iter().map(|file| file.path.as_path()));
    let signals = Signals::catch()?;
    let claim = DirectoryClaim::new(&arguments.output, arguments.force, path.as_deref(), &inputs)?;
    inputs.extend(path.as_deref());
    let record = |path| RecordingWriter::create(path, arguments.force, &inputs, &claim.directory);
    let recording = arguments.record.as_deref().map(record).transpose()?;

    let server = serve::start(&arguments.serve, &namings, signals.stops.clone())?;
    let outputs = (claim, recording, server.clone());
    let outcome = run_session(arguments, capture, metadata, (plan, rules, key), outputs, &signals);
    if let Some(server) = server {
        serve::finish(&server, outcome.as_ref().err(), &signals.quits);
    }
    outcome
}

fn run_session(
    arguments: &CaptureArguments,
    capture: Capture,
    metadata: Option<(Metadata, Vec<u8>)>,
    (plan, rules, key): (Option<TriggerPlan>, RulesFile, Option<Key>),
    outputs: (DirectoryClaim, Option<RecordingWriter>, Option<Server<serve::CaptureState>>),
    signals: &Signals,
) -> Result<()> {
    let (mut claim, recording, server) = outputs;
    let pump = OpenLink::open(&arguments.link, find_ring(arguments), &signals.stops)?;
    let facts = pump.info.clone();
    let capture = if facts.is_live { capture } else { capture.from_the_start() };
    claim.begin()?;
    let (what, destination) = match plan {
        Some(plan) => {
            let trigger = TriggerThread::start(plan, claim.directory.clone(), arguments.max_size)?;
            (" windows", Destination::Windows(trigger.into()))
        }
        None => (
            "",
            Destination::Whole(
                TraceStore::new(&claim, arguments.keep_last, arguments.dialect, &rules).into(),
            ),
        ),
    };
    let mut keeper = Keeper::new(claim, destination, arguments, facts.name.clone(), facts.is_live);
    let mut options = ctf_open::Options::default();
    (options.dialect, options.key) = (arguments.dialect, key);
    keeper.pairing = arguments
        .strict
        .then(|| PairingCheck::new(&rules, options, arguments.keeps_part(), facts.is_live));
    if let Some((model, bytes)) = metadata {
        keeper.set_metadata(bytes, model);
    }
    let hint = if facts.is_live { "; Ctrl-C ends it" } else { "" };
    say(format_args!(
        "Capturing{what} from {} into {}{hint}",
        facts.name,
        arguments.output.display()
    ));
    let mut session = Session::new(arguments, facts, recording, capture, keeper, server);
    let ending = CaptureLoop::new(&pump, &mut session, arguments).run(signals);
    drop(pump);
    session.finish(ending)
}

/// That of a dump of memory. A recording, or bytes in a framing, came over a link.
fn find_ring(arguments: &CaptureArguments) -> Option<RingDump> {
    let is_dump = |path: &&Path| {
        path.is_file() && !path.starts_with("/dev") && !recording::marks_path(path).exists()
    };
    let is_framed = arguments.framing.iter().any(|framing| *framing != Framing::Raw);
    let path = arguments.link.file().filter(is_dump).filter(|_| !is_framed)?;
    let mut options = ctf_open::Options::default();
    options.dialect = arguments.dialect;
    let metadata = ctf_open::fs::find_metadata(arguments.metadata.as_deref()?).ok()?;
    let ring = RingDump::find(path, &metadata, options)?;
    say(format_args!(
        "{} has a ring of packets that has wrapped; it is read from the oldest, at byte {}",
        path.display(),
        ring.oldest()
    ));
    Some(ring)
}

/// Returns a capture with it, its model, and the bytes to write as the trace's metadata.
fn read_metadata(path: &Path, dialect: Option<Dialect>) -> Result<(Capture, (Metadata, Vec<u8>))> {
    let (parsed, problems) = ctf_open::fs::read_metadata(path, dialect)?;
    for problem in &problems {
        let label = if problem.severity == Severity::Error { "error" } else { "warning" };
        say(format_args!("{label}: {problem}"));
    }
    let is_sound = problems.iter().all(|problem| problem.severity < Severity::Error);
    let Some(metadata) = parsed.metadata.filter(|_| is_sound) else {
        bail!("packets cannot be validated with {}; mend it first", path.display());
    };
    let Some(capture) = Capture::new(metadata.clone(), &parsed.text) else {
        bail!(
            "{} declares no packet size, and its events do not align to single bytes, so stray bytes could not be taken out; \
             save the bytes as they are, and read them with `ctf print --metadata`",
            path.display()
        );
    };
    // Other readers do not take UTF-16 or a byte order mark, so plain text is written as decoded.
    let bytes = if parsed.is_packetized { std::fs::read(path)? } else { parsed.text.into_bytes() };
    Ok((capture, (metadata, bytes)))
}

fn parse_size(text: &str) -> Result<u64> {
    let bytes = text.parse().ok().map(|size: ByteSize| size.as_u64());
    bytes
        .filter(|&bytes| bytes > 0)
        .context("a size is a number above 0, with a unit such as kB, MB or GiB")
}
