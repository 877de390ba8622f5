//! `hw-bridge capture --serve`: the viewer, and the capture for it to read.
//!
//! The server reads what the capture has put on the disk, so a page that comes late sees all of it.

use super::report::CaptureEnding;
use crate::link::Address;
use crate::say;
use anyhow::{Context, Result, ensure};
use clap::Args;
use ctf_open::fs::ElfFile;
use ctf_read::Naming;
use ctf_serve::{ServedFile, ServedProgram, ServedState, Server, Website};
use serde::Serialize;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

#[cfg(feature = "viewer")]
const VIEWER: Option<&str> = Some(include_str!(env!("CTF_VIEWER_HTML")));
#[cfg(not(feature = "viewer"))]
const VIEWER: Option<&str> = None;

const NO_VIEWER: &str = "--serve needs the viewer, and this hw-bridge was built without it. `make build` in the \
    source builds one with it. Or name the page with --viewer FILE: it is dist/viewer.html in the npm package ctf-wasm";

#[derive(Args)]
#[group(id = "serving")]
#[command(next_help_heading = "Watching")]
pub struct ServeArguments {
    /// Show the capture in a browser as it grows, at an address that is printed. It serves until Ctrl-C
    #[arg(long, value_name = "[HOST:]PORT", num_args = 0..=1, default_missing_value = "0", value_parser = Address::local)]
    serve: Option<Address>,
    /// Your own threads, names, spans and plots, for the viewer, a trigger, --keep-last or --strict
    #[arg(long, value_name = "FILE", requires = "ruled")]
    pub rules: Option<PathBuf>,
    /// The firmware. If it has the recorder, it gives the metadata. Any names addresses, for the viewer, --trigger-span or --trigger-finding
    #[arg(long, value_name = "FILE[@BASE]", value_parser = elf_file)]
    pub elf: Vec<ElfFile>,
    /// The page to serve, instead of the one that is built in
    #[arg(long, value_name = "FILE", requires = "serve")]
    viewer: Option<PathBuf>,
}

impl ServeArguments {
    pub fn is_on(&self) -> bool {
        self.serve.is_some()
    }
}

fn elf_file(text: &str) -> Result<ElfFile> {
    let file: ElfFile = text.parse().map_err(anyhow::Error::msg)?;
    ensure!(
        file.trace.is_none(),
        "there is no such file; a capture is one trace, so it takes no TRACE="
    );
    Ok(file)
}

/// What the viewer is told of a capture. `www/src/live/capture.ts` has the same types.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CaptureState {
    pub link: String,
    pub ending: Option<CaptureEnding>,
    pub bytes_per_second: f64,
    pub lost_packets: Option<u64>,
    pub lost_events: Option<u64>,
    pub rejected_bytes: u64,
    pub advice: Option<String>,
    /// How many runs came before those that are left. Their numbers are not used again.
    pub forgotten_runs: usize,
    pub runs: Vec<ListedRun>,
}

/// One trace directory.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ListedRun {
    #[serde(skip)]
    pub directory: PathBuf,
    pub name: String,
    pub files: Vec<ListedFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ListedFile {
    pub name: String,
    /// Of what has been written whole.
    pub size: u64,
}

impl ServedState for CaptureState {
    fn file(&self, path: &str) -> Option<ServedFile> {
        let (run, name) = path.strip_prefix("/runs/")?.split_once('/')?;
        let run = self.runs.get(run.parse::<usize>().ok()?.checked_sub(self.forgotten_runs)?)?;
        let file = run.files.iter().find(|file| file.name == name)?;
        Some(ServedFile::on_disk(run.directory.join(&file.name), file.size))
    }
}

/// Starts a server, if one was asked for. The page's button to stop the capture sets `stop`.
pub fn start(
    arguments: &ServeArguments,
    namings: &[Naming],
    stop: Arc<AtomicBool>,
) -> Result<Option<Server<CaptureState>>> {
    let Some(address) = &arguments.serve else { return Ok(None) };
    let page = match &arguments.viewer {
        Some(path) => std::fs::read_to_string(path)
            .with_context(|| format!("cannot read {}", path.display()))?,
        None => VIEWER.context(NO_VIEWER)?.into(),
    };
    let rules = arguments.rules.as_deref().map(ctf_open::fs::read_rules).transpose()?;
    let listener = address.bind(|addresses| std::net::TcpListener::bind(addresses))?;
    if !listener.local_addr()?.ip().is_loopback() {
        say(
            "warning: other machines can reach the viewer, and its address and the trace travel unencrypted",
        );
    }
    let program = |Naming { symbols, .. }: &Naming| {
        ServedProgram::new(symbols.file_name(), symbols.base(), symbols.to_elf())
    };
    let website = Website {
        page: page.replacen("<title>", r#"<meta name="live-capture" content="./"><title>"#, 1),
        rules: rules.unwrap_or_default(),
        programs: namings.iter().map(program).collect(),
        stop,
    };
    let server = Server::start(listener, address.host(), website, CaptureState::default())?;
    say(format_args!("Watch it at {}", server.url()));
    // The address alone goes to standard output, for scripts.
    if !io::stdout().is_terminal() {
        writeln!(io::stdout(), "{}", server.url()).ok();
    }
    Ok(Some(server))
}

/// Once the capture has ended: serves until `quits`, unless it has failed.
pub fn finish(server: &Server<CaptureState>, failure: Option<&anyhow::Error>, quits: &AtomicBool) {
    server.update(|last| CaptureState {
        ending: last.ending.or(Some(CaptureEnding::Failed)),
        advice: failure.map(|error| format!("{error:#}")).or(last.advice.clone()),
        bytes_per_second: 0.0,
        ..last.clone()
    });
    if failure.is_none() && !quits.load(Ordering::Relaxed) {
        say(format_args!("It can still be seen at {}; Ctrl-C ends that", server.url()));
        while !quits.load(Ordering::Relaxed) {
            std::thread::sleep(Duration::from_millis(50));
        }
    }
    server.linger();
}
