//! Writing a job as an `async fn`, where speed matters less than clarity. No runtime is involved:
//! the function stops at each read, and goes on at the step at which the host has the bytes.

use super::{DeferredHost, Host, Job, Request};
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker, ready};

/// The state that a task shares with its function.
#[derive(Default)]
struct PortState {
    /// The read that the function waits for, and the buffer for it.
    read: Option<(Request, Vec<u8>)>,
    answer: Option<io::Result<Vec<u8>>>,
    has_failed: bool,
    read_size: usize,
    progress: f64,
}

/// Through this, a [`Task`]'s function reads from the host. It serves one read at a time.
#[derive(Default)]
pub struct Port(Arc<Mutex<PortState>>);

impl Port {
    /// The bytes of a range.
    pub async fn read(&self, request: Request) -> io::Result<Vec<u8>> {
        self.state().read = Some((request, vec![0; request.length]));
        std::future::poll_fn(|_| self.state().answer.take().map_or(Poll::Pending, Poll::Ready))
            .await
    }

    /// Repeats `step`, such as that of another job, until it has an output. Problems that it
    /// [reports](Host::report) are dropped.
    pub async fn run<T>(&self, mut step: impl FnMut(&mut dyn Host) -> Poll<T>) -> T {
        let mut host = DeferredHost::new(self.read_size(), 1);
        loop {
            if let Poll::Ready(output) = step(&mut host) {
                return output;
            }
            for request in host.take_requests() {
                host.answer(request, self.read(request).await);
            }
        }
    }

    /// The [read size](Host::read_size) of the host.
    pub fn read_size(&self) -> usize {
        self.state().read_size
    }

    /// Whether any read has failed, so that what was concluded since must not be kept.
    pub fn has_failed(&self) -> bool {
        self.state().has_failed
    }

    /// Raises the task's [`Job::progress`].
    pub fn advance_to(&self, progress: f64) {
        let mut state = self.state();
        state.progress = state.progress.max(progress);
    }

    fn state(&self) -> MutexGuard<'_, PortState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The job of running an `async` function, whose result is its one output.
pub struct Task<Output> {
    function: Pin<Box<dyn Future<Output = Output> + Send>>,
    port: Port,
}

impl<Output> Task<Output> {
    /// For the function that `start` calls.
    pub fn new<F>(start: impl FnOnce(Port) -> F) -> Self
    where
        F: Future<Output = Output> + Send + 'static,
    {
        let port = Port::default();
        Self { function: Box::pin(start(Port(port.0.clone()))), port }
    }
}

impl<Output> Job for Task<Output> {
    type Output = Output;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Output> {
        loop {
            let mut state = self.port.state();
            state.read_size = host.read_size();
            if let Some((request, buffer)) = &mut state.read {
                let answer = ready!(host.read(*request, buffer)).map(|()| std::mem::take(buffer));
                state.has_failed |= answer.is_err();
                (state.read, state.answer) = (None, Some(answer));
            }
            drop(state);
            let poll = self.function.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            if self.port.state().read.is_none() {
                return poll;
            }
        }
    }

    fn progress(&self) -> f64 {
        self.port.state().progress
    }
}
