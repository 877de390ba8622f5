//! Writing a job as an `async fn`, where speed matters less than clarity. No runtime is involved:
//! the function stops at each request, and its caller polls it again once that is answered.

use crate::{Job, Request};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

/// Bytes, or why there are none.
pub type Answer = Result<Vec<u8>, String>;

struct Exchange<Ask> {
    ask: Option<Ask>,
    answer: Option<Answer>,
    has_failed: bool,
}

/// Where the function of a [`Task`] asks.
pub struct Port<Ask = Request>(Arc<Mutex<Exchange<Ask>>>);

impl<Ask> Port<Ask> {
    pub async fn ask(&self, ask: Ask) -> Answer {
        self.exchange().ask = Some(ask);
        std::future::poll_fn(|_| self.exchange().answer.take().map_or(Poll::Pending, Poll::Ready))
            .await
    }

    /// Whether any answer has had no bytes, so that what was concluded since must not be kept.
    pub fn has_failed(&self) -> bool {
        self.exchange().has_failed
    }

    fn exchange(&self) -> MutexGuard<'_, Exchange<Ask>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Port {
    /// Has the request of another job answered.
    pub async fn relay(&self, job: &mut impl Job, request: Request) {
        let answer = self.ask(request).await;
        job.fill(|buffer| answer.map(|bytes| buffer.copy_from_slice(&bytes)));
    }
}

pub struct Task<Output, Ask = Request> {
    function: Pin<Box<dyn Future<Output = Output> + Send>>,
    port: Port<Ask>,
}

impl<Output, Ask: Clone> Task<Output, Ask> {
    pub fn new<F>(start: impl FnOnce(Port<Ask>) -> F) -> Self
    where
        F: Future<Output = Output> + Send + 'static,
    {
        let port =
            Port(Arc::new(Mutex::new(Exchange { ask: None, answer: None, has_failed: false })));
        Self { function: Box::pin(start(Port(port.0.clone()))), port }
    }

    /// Works until the function ends, after which it must not be called, or until it asks.
    pub fn poll(&mut self) -> Result<Output, Ask> {
        match self.function.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(output) => Ok(output),
            Poll::Pending => Err(self.port.exchange().ask.clone().expect("only a port waits")),
        }
    }

    /// Answers what the last poll asked.
    pub fn answer(&mut self, answer: impl FnOnce(Ask) -> Answer) {
        let mut exchange = self.port.exchange();
        if let Some(ask) = exchange.ask.take() {
            let answer = answer(ask);
            exchange.has_failed |= answer.is_err();
            exchange.answer = Some(answer);
        }
    }
}

impl<Output> Job for Task<Output> {
    fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> Result<(), String>) {
        self.answer(|request| {
            let mut bytes = vec![0; request.length];
            read(&mut bytes).map(|()| bytes)
        });
    }
}
