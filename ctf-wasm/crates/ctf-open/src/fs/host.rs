//! Driving jobs with blocking reads.

use super::files::Files;
use ctf_read::{Host, Job, Problem, Request};
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::task::Poll;

/// Small enough to stay in the processor's cache while it is decoded.
const READ_SIZE: usize = 256 << 10;

/// Receives the progress and the problems of a running job.
#[allow(unused_variables)]
pub trait Observer {
    /// Between reads: how much is done, from 0 to 1.
    fn progress(&mut self, done: f64) {}
    /// A problem that the job [reports](Host::report).
    fn problem(&mut self, problem: &Problem) {}
}

/// Ignores both.
impl Observer for () {}

/// Receives only the progress.
impl<F: FnMut(f64)> Observer for F {
    fn progress(&mut self, done: f64) {
        self(done);
    }
}

/// Runs jobs on listed files.
pub(super) struct Runner {
    files: Arc<Files>,
    /// The last failure of each file that has had one.
    pub failures: BTreeMap<usize, io::Error>,
}

impl Runner {
    pub fn new(files: Arc<Files>) -> Self {
        Self { files, failures: BTreeMap::new() }
    }

    /// The next output of `job`, which goes on without the files that cannot be read.
    #[inline]
    pub fn run<J: Job>(&mut self, job: &mut J, observer: &mut dyn Observer) -> J::Output {
        loop {
            if let Poll::Ready(output) = self.step(job, observer, false) {
                return output;
            }
        }
    }

    /// One step, with at most one read. With `is_strict`, a read that fails is left pending.
    #[inline]
    pub fn step<J: Job>(
        &mut self,
        job: &mut J,
        observer: &mut dyn Observer,
        is_strict: bool,
    ) -> Poll<J::Output> {
        let poll = job.step(&mut OneRead { runner: self, observer, is_strict, has_read: false });
        if poll.is_pending() {
            observer.progress(job.progress());
        }
        poll
    }
}

/// The host of one step. It leaves a second read pending, so that progress can be shown.
struct OneRead<'a> {
    runner: &'a mut Runner,
    observer: &'a mut dyn Observer,
    is_strict: bool,
    has_read: bool,
}

impl Host for OneRead<'_> {
    fn read(&mut self, request: Request, buffer: &mut [u8]) -> Poll<io::Result<()>> {
        if std::mem::replace(&mut self.has_read, true) {
            return Poll::Pending;
        }
        let Err(cause) = self.runner.files.read(request, buffer) else {
            return Poll::Ready(Ok(()));
        };
        let copy = io::Error::new(cause.kind(), cause.to_string());
        self.runner.failures.insert(request.file, cause);
        if self.is_strict { Poll::Pending } else { Poll::Ready(Err(copy)) }
    }

    fn read_size(&self) -> usize {
        READ_SIZE
    }

    fn report(&mut self, problem: &Problem) {
        self.observer.problem(problem);
    }
}
