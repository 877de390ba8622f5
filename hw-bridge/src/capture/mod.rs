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

use crate::link::{LinkInfo, OpenLink, RingDump};
use crate::say;
use anyhow::{Context, Result, bail};
use bytesize::ByteSize;
use claim::DirectoryClaim;
use ctf_capture::{Capture, Framing};
use ctf_metadata::{Dialect, Severity};
use ctf_open::Options;
use ctf_open::fs::ElfFile;
use ctf_serve::Server;
use ctf_session::CaptureSession;
use disk::recording::{self, RecordingWriter};
use rules::{PairingCheck, RulesFile};
use session::{BridgeSession, CaptureDestination, CaptureLoop, DiskStorage, Signals};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use trigger::TriggerPlan;

pub fn run(arguments: &CaptureArguments) -> Result<()> {
    run_after(arguments, |_| Ok(()))
}

/// `prepare_link` is called once all inputs are checked and the directory is claimed. It is
/// given the flag that Ctrl-C sets.
pub fn run_after(
    arguments: &CaptureArguments,
    prepare_link: impl FnOnce(&AtomicBool) -> Result<()>,
) -> Result<()> {
    let path = arguments.metadata_path()?;
    let given = path.as_deref().map(|path| read_metadata(path, arguments.dialect));
    let (capture, metadata_file) = given.transpose()?.unzip();
    let key = arguments.key_file.as_deref().map(ctf_open::fs::read_key).transpose()?;
    let capture = capture
        .unwrap_or_default()
        .with_key(key.clone())
        .keeping_undecodable(arguments.keep_undecodable);
    let (model, mut options) = (capture.metadata(), Options::default());
    (options.dialect, options.key) = (arguments.dialect, key);
    let programs = &arguments.serve.elf;
    let namings: Vec<_> = programs.iter().map(ElfFile::read).collect::<Result<_, _>>()?;
    // Rules that only the viewer uses are checked by the page.
    let file =
        arguments.serve.rules.as_deref().filter(|_| arguments.strict || arguments.keeps_part());
    let rules = file.map(RulesFile::read).transpose()?.unwrap_or_default();
    file.and(model).map_or(Ok(()), |model| rules.check(model))?;
    let is_armed = arguments.trigger.is_armed();
    let plan =
        is_armed.then(|| TriggerPlan::new(&arguments.trigger, &rules, &namings)).transpose()?;
    plan.as_ref()
        .zip(model)
        .map_or(Ok(()), |(plan, model)| trigger::check_conditions(plan, model))?;
    let marks = arguments.link.file().map(recording::marks_path);
    let others = [&marks, &arguments.key_file, &arguments.serve.rules].map(Option::as_deref);
    let mut inputs: Vec<_> = others.into_iter().chain([arguments.link.file()]).flatten().collect();
    inputs.extend(programs.iter().map(|file| file.path.as_path()));
    let signals = Signals::catch()?;
    let claim = DirectoryClaim::new(&arguments.output, arguments.force, path.as_deref(), &inputs)?;
    inputs.extend(path.as_deref());
    let record = |path| RecordingWriter::create(path, arguments.force, &inputs, &claim.directory);
    let recording = arguments.record.as_deref().map(record).transpose()?;

    prepare_link(&signals.stops)?;
    let server = serve::start(&arguments.serve, &namings, signals.stops.clone())?;

    let prepared = PreparedCapture {
        capture,
        metadata_file,
        metadata_path: path,
        options,
        rules,
        plan,
        recording,
        claim,
    };
    let outcome = prepared.run(arguments, server.clone(), &signals);
    server.inspect(|server| serve::finish(server, outcome.as_ref().err(), &signals.quits));
    outcome
}

/// All that is read, checked and claimed before the link is opened.
struct PreparedCapture {
    capture: Capture,
    metadata_path: Option<PathBuf>,
    metadata_file: Option<Vec<u8>>,
    options: Options,
    rules: RulesFile,
    plan: Option<TriggerPlan>,
    /// It is dropped first, since its files may be in the claimed directory.
    recording: Option<RecordingWriter>,
    claim: DirectoryClaim,
}

impl PreparedCapture {
    fn run(
        mut self,
        arguments: &CaptureArguments,
        server: Option<Server<serve::CaptureState>>,
        signals: &Signals,
    ) -> Result<()> {
        let ring = self.metadata_path.as_ref().and_then(|path| find_ring(arguments, path));
        let mut link = OpenLink::open(&arguments.link, ring, &signals.stops)?;
        link.info.name = arguments.dump_name.clone().unwrap_or(link.info.name.clone());
        let LinkInfo { ref name, is_live, .. } = link.info;
        self.claim.begin()?;
        let destination = CaptureDestination::new(self.plan, &self.claim, arguments, &self.rules)?;
        let mut storage =
            DiskStorage::new(self.claim, destination, name.clone(), arguments.max_size);
        storage.pairing = arguments
            .strict
            .then(|| PairingCheck::new(&self.rules, self.options, arguments.keeps_part(), is_live));
        let capture = if is_live { self.capture } else { self.capture.from_the_start() };
        let mut session = CaptureSession::new(capture, arguments.framing.clone(), storage);
        self.metadata_file.into_iter().for_each(|file| session.set_metadata_file(file));
        let what = if arguments.trigger.is_armed() { " windows" } else { "" };
        let hint = if is_live { "; Ctrl-C ends it" } else { "" };
        say(format_args!("Capturing{what} from {name} into {}{hint}", arguments.output.display()));
        let mut bridge = BridgeSession::new(link.info.clone(), session, self.recording, server);
        let ending = CaptureLoop::new(&link, &mut bridge, arguments).run(signals);
        drop(link);
        bridge.finish(ending, arguments)
    }
}

/// The ring in the input, if that is a dump of memory. A recording or framed bytes cannot be one.
fn find_ring(arguments: &CaptureArguments, metadata: &Path) -> Option<RingDump> {
    let is_dump = |path: &&Path| {
        path.is_file() && !path.starts_with("/dev") && !recording::marks_path(path).exists()
    };
    let is_framed = arguments.framing.iter().any(|framing| *framing != Framing::Raw);
    let path = arguments.link.file().filter(is_dump).filter(|_| !is_framed)?;
    let mut options = Options::default();
    options.dialect = arguments.dialect;
    let ring = RingDump::find(path, metadata, options)?;
    let name = arguments.dump_name.clone().unwrap_or(path.display().to_string());
    say(format_args!(
        "{name} has a ring of packets; it is read from the oldest, at byte {}",
        ring.oldest()
    ));
    ring.remarks.iter().for_each(|remark| say(format_args!("warning: {name}: {remark}")));
    Some(ring)
}

/// Returns a capture that validates with it, and the bytes to write as the trace's metadata.
fn read_metadata(path: &Path, dialect: Option<Dialect>) -> Result<(Capture, Vec<u8>)> {
    let (parsed, problems) = ctf_open::fs::read_metadata(path, dialect)?;
    for problem in &problems {
        let label = if problem.severity == Severity::Error { "error" } else { "warning" };
        say(format_args!("{label}: {problem}"));
    }
    let is_sound = problems.iter().all(|problem| problem.severity < Severity::Error);
    let Some(metadata) = parsed.metadata.filter(|_| is_sound) else {
        bail!("packets cannot be validated with {}; mend it first", path.display());
    };
    let Ok(capture) = Capture::new(metadata, &parsed.text) else {
        bail!(
            "{} declares no packet size, and its events do not align to single bytes, so stray bytes could not be taken out; \
             save the bytes as they are, and read them with `ctf print --metadata`",
            path.display()
        );
    };
    // Other readers do not take UTF-16 or a byte order mark, so plain text is written as decoded.
    let bytes = if parsed.is_packetized { std::fs::read(path)? } else { parsed.text.into_bytes() };
    Ok((capture, bytes))
}

fn parse_size(text: &str) -> Result<u64> {
    let bytes = text.parse().ok().map(|size: ByteSize| size.as_u64());
    bytes
        .filter(|&bytes| bytes > 0)
        .context("a size is a number above 0, with a unit such as kB, MB or GiB")
}
