//! `hw-bridge capture --serve`: the viewer, and the capture for it to read.
//!
//! It has a thread of its own, and reads what the capture has put on the disk. So no browser can hold
//! up the capture, and one that comes late sees all of it.

mod gate;
mod programs;
mod site;
mod state;

pub use state::{File, Run, State};

use crate::link::Address;
use crate::say;
use anyhow::{Context, Result};
use clap::Args;
use ctf_trace::Naming;
use ctf_trace::fs::ElfFile;
use gate::Gate;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use programs::Program;
use site::Site;
use std::convert::Infallible;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use tokio::sync::Semaphore;

#[cfg(feature = "viewer")]
const VIEWER: Option<&str> = Some(include_str!(env!("CTF_VIEWER_HTML")));
#[cfg(not(feature = "viewer"))]
const VIEWER: Option<&str> = None;

const NO_VIEWER: &str = "--serve needs the viewer, and this hw-bridge was built without it. `make build` in the \
    source builds one with it. Or name the page with --viewer FILE: it is dist/viewer.html in the npm package ctf-wasm";

/// A browser makes six. With the limit on a range, this bounds the memory that readers can tie up.
const CONNECTIONS: usize = 64;
/// Before it exits, browsers may read the last bytes until they pause, but no longer than this.
const FAREWELL: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(250);

#[derive(Args)]
#[group(id = "serving")]
#[command(next_help_heading = "Watching")]
pub struct Arguments {
    /// Show the capture in a browser as it grows, at an address that is printed. It serves until Ctrl-C
    #[arg(long, value_name = "[HOST:]PORT", num_args = 0..=1, default_missing_value = "0", value_parser = Address::local, group = "labelled")]
    serve: Option<Address>,
    /// Your own threads, names, spans and plots, for the viewer, a trigger, --keep-last or --strict
    #[arg(long, value_name = "FILE", requires = "ruled")]
    pub rules: Option<PathBuf>,
    /// Name addresses after the functions and objects of this program, for the viewer or --trigger-span
    #[arg(long, value_name = "FILE[@BASE]", requires = "labelled", value_parser = elf_file)]
    pub elf: Vec<ElfFile>,
    /// The page to serve, instead of the one that is built in
    #[arg(long, value_name = "FILE", requires = "serve")]
    viewer: Option<PathBuf>,
}

fn elf_file(text: &str) -> Result<ElfFile, String> {
    let file: ElfFile = text.parse()?;
    match file.trace {
        Some(_) => {
            Err("there is no such file; a capture is one trace, so it takes no TRACE=".into())
        }
        None => Ok(file),
    }
}

#[derive(Clone)]
pub struct Server {
    site: Arc<Site>,
    url: String,
}

impl Server {
    /// Starts one, if it was asked for. The page's button to stop the capture sets `stop`.
    pub fn start(
        arguments: &Arguments,
        namings: &[Naming],
        stop: Arc<AtomicBool>,
    ) -> Result<Option<Self>> {
        let Some(address) = &arguments.serve else { return Ok(None) };
        let page = match &arguments.viewer {
            Some(path) => std::fs::read_to_string(path)
                .with_context(|| format!("cannot read {}", path.display()))?,
            None => VIEWER.context(NO_VIEWER)?.into(),
        };
        let rules = arguments.rules.as_deref().map(ctf_trace::fs::read_rules).transpose()?;
        let listener = address.bind(|addresses| std::net::TcpListener::bind(addresses))?;
        let gate = Gate::new(address.host(), listener.local_addr()?)?;
        if !listener.local_addr()?.ip().is_loopback() {
            say(
                "warning: other machines can reach the viewer, and its address and the trace travel unencrypted",
            );
        }
        let (url, programs) = (gate.url(), namings.iter().map(Program::from).collect());
        let site = Arc::new(Site::new(gate, &page, rules.unwrap_or_default(), programs, stop));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        listener.set_nonblocking(true)?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        let serving = serve(listener, site.clone());
        std::thread::Builder::new()
            .name("server".into())
            .spawn(move || runtime.block_on(serving))
            .context("cannot start the server's thread")?;
        say(format_args!("Watch it at {url}"));
        // The address alone goes to standard output, for scripts.
        if !io::stdout().is_terminal() {
            writeln!(io::stdout(), "{url}").ok();
        }
        Ok(Some(Self { site, url }))
    }

    /// It never waits for a browser.
    pub fn publish(&self, state: State) {
        self.site.publish(state);
    }

    /// Once the capture has ended: serves until `quits`, unless it has failed.
    pub fn finish(self, failure: Option<&anyhow::Error>, quits: &AtomicBool) {
        self.site.end(failure.map(|error| format!("{error:#}")));
        if failure.is_none() && !quits.load(Ordering::Relaxed) {
            say(format_args!("It can still be seen at {}; Ctrl-C ends that", self.url));
            while !quits.load(Ordering::Relaxed) {
                std::thread::sleep(PAUSE / 5);
            }
        }
        let started = Instant::now();
        while self.site.was_visited() && started.elapsed() < FAREWELL {
            std::thread::sleep(PAUSE);
        }
    }
}

async fn serve(listener: tokio::net::TcpListener, site: Arc<Site>) {
    let room = Arc::new(Semaphore::new(CONNECTIONS));
    while let Ok(permit) = room.clone().acquire_owned().await {
        let Ok((socket, _)) = listener.accept().await else {
            // Such as too many open files, which may pass.
            tokio::time::sleep(PAUSE).await;
            continue;
        };
        socket.set_nodelay(true).ok();
        let site = site.clone();
        tokio::spawn(async move {
            let service =
                service_fn(async |request| Ok::<_, Infallible>(site.respond(request).await));
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new())
                .serve_connection(TokioIo::new(socket), service)
                .await
                .ok();
            drop(permit);
        });
    }
}
