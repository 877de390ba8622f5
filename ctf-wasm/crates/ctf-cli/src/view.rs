//! `ctf view`

use crate::input::TraceArguments;
use crate::{Failure, Reporter, VIEWER};
use clap::Args;
use ctf_analysis::check_rules;
use ctf_open::{FileRole, fs};
use ctf_read::{Naming, Severity, TraceSet};
use ctf_serve::{ServedFile, ServedState, Server, Website};
use serde::Serialize;
use std::collections::BTreeSet;
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, mpsc};

const NO_VIEWER: &str = "this ctf was built without the viewer; `make build` in the source builds one with it, or --viewer names the page";

#[derive(Args)]
#[command(mut_arg("dialect", |its| its.hide(true)), mut_arg("key_file", |its| its.hide(true)))]
pub struct ViewArguments {
    #[command(flatten)]
    input: TraceArguments,
    /// The port on 127.0.0.1, instead of any that is free
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Only print the address, even if there is a desktop
    #[arg(long)]
    no_open: bool,
    /// The page to serve, instead of the one that is built in
    #[arg(long, value_name = "FILE")]
    viewer: Option<PathBuf>,
}

/// What the page is to open. `www/src/opening/linked.ts` has the same types.
#[derive(Serialize)]
struct Listing {
    name: String,
    files: Vec<ListedFile>,
    programs: Vec<ListedFile>,
    metadata: Option<String>,
    problems: Vec<ListedProblem>,
    rules: Option<String>,
}

#[derive(Serialize)]
struct ListedFile {
    path: String,
    size: u64,
    url: String,
    /// The folder of the trace that a program is for, and its base address.
    trace: Option<String>,
    base: Option<String>,
    #[serde(skip)]
    contents: ServedFile,
}

#[derive(Serialize)]
struct ListedProblem {
    file: String,
    message: String,
    severity: &'static str,
}

#[derive(Clone)]
struct Shown(Arc<Listing>);

impl Serialize for Shown {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(out)
    }
}

impl ServedState for Shown {
    fn file(&self, path: &str) -> Option<ServedFile> {
        let (kind, index) = path.strip_prefix('/')?.split_once('/')?;
        let files = match kind {
            "files" => &self.0.files,
            "symbols" => &self.0.programs,
            _ => return None,
        };
        Some(files.get(index.parse::<usize>().ok()?)?.contents.clone())
    }
}

pub fn run(
    view: &ViewArguments,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let ViewArguments { input, port, no_open, viewer } = view;
    if input.key_file.is_some() || input.forced.dialect.is_some() {
        let advice = "the viewer takes no key and no dialect; give them to `ctf convert --to ctf2`, and view what that writes";
        return Err(Failure::Usage(advice.into()));
    }
    let page = match viewer {
        Some(path) => std::fs::read_to_string(path)
            .map_err(|cause| format!("cannot read {}: {cause}", path.display())),
        None => VIEWER.map(String::from).ok_or_else(|| NO_VIEWER.into()),
    };
    let page = page.map_err(Failure::Other)?;
    let (traces, namings) = input.open_with_namings(reporter)?;
    let rules = input.rules_text()?;
    // Names that only a reading of the trace gives are the page's to find.
    check_rules(&rules).map_err(|mistake| Failure::Usage(input.in_rules(&mistake)))?;
    let listing = list(&traces, input, &namings, rules);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, *port))
        .map_err(|cause| Failure::Other(format!("cannot listen on port {port}: {cause}")))?;
    let page =
        page.replacen("<title>", r#"<meta name="trace-listing" content="listing"><title>"#, 1);
    let website = Website { page, ..Website::default() };
    let server = Server::start(listener, "127.0.0.1", website, Shown(listing.into()))
        .map_err(|cause| Failure::Other(cause.to_string()))?;
    let (stop, stopped) = mpsc::channel();
    ctrlc::set_handler(move || _ = stop.send(()))
        .map_err(|cause| Failure::Other(cause.to_string()))?;
    reporter.flush();
    eprintln!("The viewer is at this address, until Ctrl-C:");
    writeln!(out, "{}", server.url())?;
    if has_desktop() && !no_open {
        open::that_detached(server.single_use_url())
            .unwrap_or_else(|cause| reporter.warn(&format!("cannot start a browser: {cause}")));
        reporter.flush();
    }
    stopped.recv().ok();
    Ok(())
}

fn has_desktop() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    match cfg!(any(windows, target_os = "macos")) {
        true => !is_set("SSH_CONNECTION"),
        false => is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"),
    }
}

/// The metadata, the streams, and what a capture has noted beside them. No other file is served.
fn used_files(set: &TraceSet) -> BTreeSet<usize> {
    let metadata = set.traces.iter().map(|trace| trace.metadata_file);
    let notes = (0..set.files.len()).filter(|&file| {
        matches!(
            FileRole::of(&set.files[file].path),
            FileRole::Needed | FileRole::Arrivals | FileRole::Report
        )
    });
    let refused = set.refused.iter().map(|&(file, _)| file);
    metadata
        .chain(refused)
        .chain(set.streams.iter().map(|stream| stream.file))
        .chain(notes)
        .collect()
}

/// The length of the folders at the start of all these paths, but for the last of them.
fn hidden_length<'a>(mut paths: impl Iterator<Item = &'a str>) -> usize {
    let first = paths.next().unwrap_or_default();
    let same = |other: &str| first.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let shared = &first.as_bytes()[..paths.map(same).min().unwrap_or(first.len())];
    let slashes = (0..shared.len()).rev().filter(|&place| shared[place] == b'/');
    slashes.skip(1).map(|place| place + 1).next().unwrap_or(0)
}

fn list(traces: &fs::Traces, input: &TraceArguments, namings: &[Naming], rules: String) -> Listing {
    let (set, used) = (&traces.set, used_files(&traces.set));
    let hidden = hidden_length(used.iter().map(|&file| &*set.files[file].path));
    let shown = |path: &str| path.get(hidden..).unwrap_or(path).trim_start_matches('/').to_owned();
    let files = used.iter().enumerate().map(|(place, &file)| {
        let (info, traces) = (&set.files[file], traces.clone());
        let read = move |offset, buffer: &mut [u8]| traces.read_file(file, offset, buffer);
        ListedFile {
            path: shown(&info.path),
            size: info.size,
            url: format!("files/{place}"),
            trace: None,
            base: None,
            contents: ServedFile::new(info.size, read),
        }
    });
    let mut programs: Vec<ListedFile> = Vec::new();
    for Naming { symbols, trace } in namings {
        let folder =
            |trace: usize| Some(shown(set.files[set.traces[trace].metadata_file].folder()));
        let folders = match trace {
            Some(trace) => set.traces_at(trace).into_iter().map(folder).collect(),
            None => vec![None],
        };
        let (elf, name) = (symbols.to_elf(), symbols.file_name());
        let (size, contents) = (elf.len() as u64, ServedFile::in_memory(elf));
        for trace in folders {
            let (place, is_repeated) =
                (programs.len(), programs.iter().any(|its| its.path == name));
            programs.push(ListedFile {
                path: if is_repeated { format!("{}/{name}", place + 1) } else { name.into() },
                size,
                url: format!("symbols/{place}"),
                trace,
                base: symbols.base().map(|base| format!("{base:#x}")),
                contents: contents.clone(),
            });
        }
    }
    // Raw streams have their metadata under any name.
    let own_metadata = set.traces.iter().map(|trace| trace.metadata_file);
    let metadata = own_metadata.chain(set.refused.iter().map(|&(file, _)| file)).next();
    let metadata = metadata
        .map(|file| &*set.files[file].path)
        .filter(|path| input.metadata.is_some() || FileRole::of(path) != FileRole::Metadata);
    let is_served = |path: &str| used.iter().any(|&file| set.files[file].path == path);
    // What is wrong with an archive is found only here.
    let problems =
        set.problems.iter().filter(|its| !is_served(&its.file)).map(|its| ListedProblem {
            file: its.file.rsplit('/').next().unwrap_or_default().into(),
            message: its.message.clone(),
            severity: if its.severity == Severity::Error { "error" } else { "warning" },
        });
    let name_of = |path: &PathBuf| {
        let path = path.canonicalize().unwrap_or_else(|_| path.clone());
        path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    };
    Listing {
        name: input.traces.iter().map(name_of).collect::<Vec<_>>().join(", "),
        files: files.collect(),
        programs,
        metadata: metadata.map(shown),
        problems: problems.collect(),
        rules: input.rules.as_ref().map(|_| rules),
    }
}
