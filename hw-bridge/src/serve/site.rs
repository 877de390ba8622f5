//! The answer to each request.

use super::State;
use super::gate::Gate;
use super::programs::Program;
use crate::capture::Ending;
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{Method, Request, StatusCode};
use serde::Serialize;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use tokio::sync::watch;

/// The viewer asks for less.
const LONGEST_RANGE: u64 = 4 << 20;
/// A request for news is answered after this long, even with none.
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const TEXT: &str = "text/plain; charset=utf-8";

type Response = hyper::Response<Full<Bytes>>;

pub struct Site {
    gate: Gate,
    page: Bytes,
    rules: Bytes,
    programs: Vec<Program>,
    /// With a number that rises with each change.
    state: watch::Sender<(u64, State)>,
    stop: Arc<AtomicBool>,
    is_visited: AtomicBool,
}

impl Site {
    pub fn new(
        gate: Gate,
        page: &str,
        rules: String,
        programs: Vec<Program>,
        stop: Arc<AtomicBool>,
    ) -> Self {
        Self {
            gate,
            page: page
                .replacen("<title>", r#"<meta name="live-capture" content="./"><title>"#, 1)
                .into(),
            rules: rules.into(),
            programs,
            state: watch::Sender::new((1, State::default())),
            stop,
            is_visited: AtomicBool::new(false),
        }
    }

    pub fn publish(&self, state: State) {
        self.state.send_if_modified(|(version, old)| {
            let differs = *old != state;
            (*version, *old) = (*version + u64::from(differs), state);
            differs
        });
    }

    pub fn end(&self, failure: Option<String>) {
        let last = self.state.borrow().1.clone();
        let ending = last.ending.or(Some(Ending::Failed));
        let advice = failure.or(last.advice.clone());
        self.publish(State { ending, advice, bytes_per_second: 0.0, ..last });
    }

    /// Whether a request has been let in since the last call.
    pub fn was_visited(&self) -> bool {
        self.is_visited.swap(false, Ordering::Relaxed)
    }

    pub async fn respond(&self, request: Request<Incoming>) -> Response {
        let path = match self.gate.admit(request.uri(), request.headers()) {
            Ok(path) => path,
            Err(why) => return answer(StatusCode::FORBIDDEN, TEXT, why),
        };
        self.is_visited.store(true, Ordering::Relaxed);
        match (request.method(), path) {
            (&Method::GET, "") => {
                let redirection = answer(StatusCode::TEMPORARY_REDIRECT, TEXT, "");
                with(redirection, header::LOCATION, &format!("{}/", request.uri().path()))
            }
            (&Method::GET, "/") => {
                answer(StatusCode::OK, "text/html; charset=utf-8", self.page.clone())
            }
            (&Method::GET, "/rules") => answer(StatusCode::OK, TEXT, self.rules.clone()),
            (&Method::GET, "/programs") => json(&self.programs),
            (&Method::GET, _) if path.starts_with("/programs/") => self.symbols(path),
            (&Method::GET, "/state") => self.news(request.uri().query()).await,
            (&Method::POST, "/stop") => {
                self.stop.store(true, Ordering::Relaxed);
                answer(StatusCode::ACCEPTED, TEXT, "")
            }
            (&Method::GET, _) => match self.find(path) {
                Some((path, size)) => part_of(&path, size, request.headers().get(header::RANGE)),
                None => answer(StatusCode::NOT_FOUND, TEXT, "this is no file of the capture"),
            },
            _ => answer(StatusCode::METHOD_NOT_ALLOWED, TEXT, "the capture can only be read"),
        }
    }

    /// With `after=VERSION`, it waits for a later one.
    async fn news(&self, query: Option<&str>) -> Response {
        let after = query.and_then(|query| query.strip_prefix("after=")?.parse().ok()).unwrap_or(0);
        let mut changes = self.state.subscribe();
        let news = async { changes.wait_for(|(version, _)| *version > after).await.is_ok() };
        tokio::time::timeout(LONGEST_WAIT, news).await.ok();
        let latest = self.state.borrow().clone();
        json(&latest)
    }

    /// Those of the program whose place in the list is at the end of `path`.
    fn symbols(&self, path: &str) -> Response {
        let place = path.strip_prefix("/programs/").and_then(|its| its.parse::<usize>().ok());
        match place.and_then(|place| self.programs.get(place)) {
            Some(its) => answer(StatusCode::OK, "application/octet-stream", its.symbols.clone()),
            None => answer(StatusCode::NOT_FOUND, TEXT, "there is no such program"),
        }
    }

    /// Only what the capture has listed is found, so no path from a request reaches the file system.
    fn find(&self, path: &str) -> Option<(PathBuf, u64)> {
        let (run, name) = path.strip_prefix("/runs/")?.split_once('/')?;
        let state = self.state.borrow();
        let run =
            state.1.runs.get(run.parse::<usize>().ok()?.checked_sub(state.1.forgotten_runs)?)?;
        let file = run.files.iter().find(|file| file.name == name)?;
        Some((run.directory.join(&file.name), file.size))
    }
}

fn part_of(path: &Path, size: u64, range: Option<&HeaderValue>) -> Response {
    let parse = |range: &HeaderValue| {
        let (first, last) = range.to_str().ok()?.strip_prefix("bytes=")?.split_once('-')?;
        Some(first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?)
    };
    let is_sound = |range: &Range<u64>| {
        range.start < range.end && range.end <= size && range.end - range.start <= LONGEST_RANGE
    };
    let Some(wanted) = range.map_or(Some(0..size), parse).filter(is_sound) else {
        let advice = "ask for one range of up to 4 MiB, within the file";
        return answer(StatusCode::RANGE_NOT_SATISFIABLE, TEXT, advice);
    };
    match read(path, &wanted) {
        Ok(bytes) if range.is_none() => answer(StatusCode::OK, "application/octet-stream", bytes),
        Ok(bytes) => {
            let part = answer(StatusCode::PARTIAL_CONTENT, "application/octet-stream", bytes);
            with(
                part,
                header::CONTENT_RANGE,
                &format!("bytes {}-{}/{size}", wanted.start, wanted.end - 1),
            )
        }
        Err(error) => answer(StatusCode::GONE, TEXT, error.to_string()),
    }
}

fn read(path: &Path, range: &Range<u64>) -> io::Result<Vec<u8>> {
    let (mut file, length) = (std::fs::File::open(path)?, range.end - range.start);
    let mut bytes = Vec::with_capacity(length as usize);
    file.seek(SeekFrom::Start(range.start))?;
    match file.take(length).read_to_end(&mut bytes)? as u64 {
        count if count == length => Ok(bytes),
        _ => Err(io::Error::other("it has been cut short")),
    }
}

fn json(value: &impl Serialize) -> Response {
    answer(StatusCode::OK, "application/json", serde_json::to_vec(value).unwrap_or_default())
}

fn answer(status: StatusCode, kind: &str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
        // The address holds the token.
        (header::REFERRER_POLICY, "same-origin"),
    ];
    headers.into_iter().fold(response, |response, (name, value)| with(response, name, value))
}

fn with(mut response: Response, name: HeaderName, value: &str) -> Response {
    response.headers_mut().extend(HeaderValue::from_str(value).map(|value| (name, value)));
    response
}
