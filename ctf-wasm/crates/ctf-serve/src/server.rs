//! The server's thread and its connections.

use crate::guard::RequestGuard;
use crate::routes::Routes;
use crate::{ServedState, Website};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use std::convert::Infallible;
use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use tokio::sync::Semaphore;

/// A browser makes six. With the limit on a range, this bounds the memory that readers can tie up.
const CONNECTIONS: usize = 64;
const LONGEST_LINGERING: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(250);

/// Why a server cannot start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServeError {
    /// The system gives no random numbers.
    #[error("cannot draw a token: {0}")]
    Token(getrandom::Error),
    /// The socket or the thread cannot be set up.
    #[error("cannot start the server")]
    Io(#[from] io::Error),
}

/// A handle on a server, which runs until the process ends.
#[derive(Clone)]
pub struct Server<S> {
    routes: Arc<Routes<S>>,
    url: String,
}

impl<S: ServedState> Server<S> {
    /// Serves on `listener`. `host` is the name or the address that it was bound by, which
    /// requests may use beside `localhost`.
    pub fn start(
        listener: TcpListener,
        host: &str,
        website: Website,
        state: S,
    ) -> Result<Self, ServeError> {
        let guard = RequestGuard::new(host, listener.local_addr()?).map_err(ServeError::Token)?;
        let url = guard.url();
        let routes = Arc::new(Routes::new(guard, website, state));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        listener.set_nonblocking(true)?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        let serving = serve(listener, routes.clone());
        std::thread::Builder::new()
            .name("server".into())
            .spawn(move || runtime.block_on(serving))?;
        Ok(Self { routes, url })
    }

    /// The address of the page, with the token.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// An address that leads to the page only once. It is for a command line, which other users can read.
    pub fn single_use_url(&self) -> String {
        self.routes.guard.ticket_url()
    }

    /// Makes the next state from the last, and wakes the pages that wait for one if it differs.
    /// It never waits for a browser.
    pub fn update(&self, next: impl FnOnce(&S) -> S)
    where
        S: PartialEq,
    {
        self.routes.updated.send_replace(Some(Instant::now()));
        self.routes.state.send_if_modified(|(version, old)| {
            let new = next(old);
            let differs = *old != new;
            (*version, *old) = (*version + u64::from(differs), new);
            differs
        });
    }

    /// Lets browsers read the last bytes before the process ends: it returns once they pause, or
    /// after two seconds.
    pub fn linger(&self) {
        let started = Instant::now();
        while self.routes.is_visited.swap(false, Ordering::Relaxed)
            && started.elapsed() < LONGEST_LINGERING
        {
            std::thread::sleep(PAUSE);
        }
    }
}

async fn serve<S: ServedState>(listener: tokio::net::TcpListener, routes: Arc<Routes<S>>) {
    let room = Arc::new(Semaphore::new(CONNECTIONS));
    while let Ok(permit) = room.clone().acquire_owned().await {
        let Ok((socket, _)) = listener.accept().await else {
            // Such as too many open files, which may pass.
            tokio::time::sleep(PAUSE).await;
            continue;
        };
        socket.set_nodelay(true).ok();
        let routes = routes.clone();
        tokio::spawn(async move {
            let service =
                service_fn(async |request| Ok::<_, Infallible>(routes.respond(request).await));
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new())
                .serve_connection(TokioIo::new(socket), service)
                .await
                .ok();
            drop(permit);
        });
    }
}
