//! The hosts that need no file system.

use super::{Host, Job, Problem, Request};
use std::io;
use std::task::Poll;

/// A host for files that are in memory.
pub struct MemoryHost<'a, Bytes> {
    files: &'a [Bytes],
    /// See [`Host::read_size`].
    pub read_size: usize,
    /// What its jobs have [reported](Host::report).
    pub problems: Vec<Problem>,
}

impl<'a, Bytes: AsRef<[u8]>> MemoryHost<'a, Bytes> {
    /// For the contents of the files, in the order in which they were listed.
    pub fn new(files: &'a [Bytes]) -> Self {
        Self { files, read_size: 256 << 10, problems: Vec::new() }
    }

    /// The next output of `job`.
    pub fn run<J: Job>(&mut self, job: &mut J) -> J::Output {
        loop {
            if let Poll::Ready(output) = job.step(self) {
                return output;
            }
        }
    }
}

impl<Bytes: AsRef<[u8]>> Host for MemoryHost<'_, Bytes> {
    fn read(&mut self, request: Request, buffer: &mut [u8]) -> Poll<io::Result<()>> {
        let file = self.files.get(request.file).map(AsRef::as_ref).unwrap_or_default();
        let mut rest =
            file.get(request.offset.try_into().unwrap_or(usize::MAX)..).unwrap_or_default();
        Poll::Ready(io::Read::read_exact(&mut rest, buffer))
    }

    fn read_size(&self) -> usize {
        self.read_size
    }

    fn report(&mut self, problem: &Problem) {
        self.problems.push(problem.clone());
    }
}

/// A host whose reads are done between the steps of one job, in any order and by any means.
pub struct DeferredHost {
    read_size: usize,
    concurrent_reads: usize,
    /// Each read that the job waits for, with its answer once that has come.
    pending: Vec<(Request, Option<io::Result<Vec<u8>>>)>,
    /// The requests that the caller has yet to take.
    new: Vec<Request>,
    /// What the job has [reported](Host::report).
    pub problems: Vec<Problem>,
}

impl DeferredHost {
    /// With this [`Host::read_size`] and [`Host::concurrent_reads`].
    pub fn new(read_size: usize, concurrent_reads: usize) -> Self {
        let (pending, new, problems) = Default::default();
        Self { read_size, concurrent_reads, pending, new, problems }
    }

    /// The reads to start: those that the job has asked for since the last call.
    pub fn take_requests(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.new)
    }

    /// Keeps the outcome of a read for the job's next steps.
    pub fn answer(&mut self, request: Request, bytes: io::Result<Vec<u8>>) {
        if let Some((_, answer)) = self.pending.iter_mut().find(|(asked, _)| *asked == request) {
            *answer = Some(bytes);
        }
    }
}

impl Host for DeferredHost {
    fn read(&mut self, request: Request, buffer: &mut [u8]) -> Poll<io::Result<()>> {
        let Some(at) = self.pending.iter().position(|(asked, _)| *asked == request) else {
            self.pending.push((request, None));
            self.new.push(request);
            return Poll::Pending;
        };
        let Some(answer) = self.pending[at].1.take() else { return Poll::Pending };
        self.pending.swap_remove(at);
        Poll::Ready(answer.and_then(|bytes| io::Read::read_exact(&mut &*bytes, buffer)))
    }

    fn read_size(&self) -> usize {
        self.read_size
    }

    fn concurrent_reads(&self) -> usize {
        self.concurrent_reads
    }

    fn report(&mut self, problem: &Problem) {
        self.problems.push(problem.clone());
    }
}
