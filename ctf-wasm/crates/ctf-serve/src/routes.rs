//! The answer to each request.

use crate::guard::{Denial, RequestGuard};
use crate::ranges::part_of;
use crate::response::{BINARY, Response, TEXT, answer, json, with};
use crate::{ServedFile, ServedProgram, ServedState, Website};
use hyper::body::{Bytes, Incoming};
use hyper::{Method, Request, StatusCode, header};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use tokio::sync::watch;

/// A request for a later state is answered after this long, even if there is none. By that, the page
/// tells a quiet capture from a server that hangs.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

pub struct Routes<S> {
    pub guard: RequestGuard,
    page: Bytes,
    rules: Bytes,
    programs: Vec<ServedProgram>,
    stop: Arc<AtomicBool>,
    /// With a version, which rises with each change.
    pub state: watch::Sender<(u64, S)>,
    /// When the program last made a state, changed or not.
    pub updated: watch::Sender<Option<Instant>>,
    /// Set by each request that is let in.
    pub is_visited: AtomicBool,
}

fn redirection(path: &str) -> Response {
    with(answer(StatusCode::TEMPORARY_REDIRECT, TEXT, ""), header::LOCATION, path)
}

impl<S: ServedState> Routes<S> {
    pub fn new(guard: RequestGuard, website: Website, state: S) -> Self {
        let Website { page, rules, programs, stop } = website;
        let (state, is_visited) = (watch::Sender::new((1, state)), AtomicBool::new(false));
        let updated = watch::Sender::new(None);
        Self {
            guard,
            page: page.into(),
            rules: rules.into(),
            programs,
            stop,
            state,
            updated,
            is_visited,
        }
    }

    pub async fn respond(&self, request: Request<Incoming>) -> Response {
        let path = match self.guard.admit(request.uri(), request.headers()) {
            Ok(path) => path,
            Err(why) => {
                let page = matches!(why, Denial::Token).then(|| self.guard.redeem(request.uri()));
                let refusal = || answer(StatusCode::FORBIDDEN, TEXT, why.to_string());
                return page.flatten().map_or_else(refusal, |page| redirection(&page));
            }
        };
        self.is_visited.store(true, Ordering::Relaxed);
        match (request.method(), path) {
            (&Method::GET, "") => redirection(&format!("{}/", request.uri().path())),
            (&Method::GET, "/") => {
                answer(StatusCode::OK, "text/html; charset=utf-8", self.page.clone())
            }
            (&Method::GET, "/rules") => answer(StatusCode::OK, TEXT, self.rules.clone()),
            (&Method::GET, "/programs") => json(&self.programs),
            (&Method::GET, _) if path.starts_with("/programs/") => self.symbols(path),
            (&Method::GET, "/state") => self.later_state(request.uri().query()).await,
            (&Method::GET, "/listing") => json(&self.state.borrow().1),
            (&Method::POST, "/stop") => {
                self.stop.store(true, Ordering::Relaxed);
                answer(StatusCode::ACCEPTED, TEXT, "")
            }
            (&Method::GET, _) => match self.find(path) {
                Some(file) => part_of(&file, request.headers().get(header::RANGE)),
                None => answer(StatusCode::NOT_FOUND, TEXT, "this is no file of the trace"),
            },
            _ => answer(StatusCode::METHOD_NOT_ALLOWED, TEXT, "the trace can only be read"),
        }
    }

    fn find(&self, path: &str) -> Option<ServedFile> {
        self.state.borrow().1.file(path)
    }

    /// With `after=VERSION`, it waits for a later one.
    async fn later_state(&self, query: Option<&str>) -> Response {
        let after = query.and_then(|query| query.strip_prefix("after=")?.parse().ok()).unwrap_or(0);
        let mut changes = self.state.subscribe();
        let later = async { changes.wait_for(|(version, _)| *version > after).await.is_ok() };
        tokio::time::timeout(LONGEST_WAIT, later).await.ok();
        let latest = self.state.borrow().clone();
        let age = self.updated.borrow().map_or(0, |updated| updated.elapsed().as_secs());
        with(json(&latest), header::AGE, &age.to_string())
    }

    /// `path` ends in the index of a program.
    fn symbols(&self, path: &str) -> Response {
        let place = path.strip_prefix("/programs/").and_then(|its| its.parse::<usize>().ok());
        match place.and_then(|place| self.programs.get(place)) {
            Some(its) => answer(StatusCode::OK, BINARY, its.symbols.clone()),
            None => answer(StatusCode::NOT_FOUND, TEXT, "there is no such program"),
        }
    }
}
