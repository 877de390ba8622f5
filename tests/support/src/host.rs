//! A host that makes every job wait for its bytes, as a browser does.

use ctf_read::{DeferredHost, Job, Problem, Request};
use std::task::Poll;

/// It lets several reads be pending, and answers one at a time, the last first.
pub struct SlowHost<'a> {
    files: Vec<&'a [u8]>,
    host: DeferredHost,
    unanswered: Vec<Request>,
    /// How many more reads it will answer.
    pub reads_left: usize,
    pub bytes_read: usize,
    pub most_pending: usize,
}

impl<'a> SlowHost<'a> {
    pub fn new(files: impl IntoIterator<Item = &'a [u8]>, read_size: usize) -> Self {
        Self {
            files: files.into_iter().collect(),
            host: DeferredHost::new(read_size, 3),
            unanswered: Vec::new(),
            reads_left: usize::MAX,
            bytes_read: 0,
            most_pending: 0,
        }
    }

    /// The next output of `job`, unless that takes more reads than are left.
    pub fn try_run<J: Job>(&mut self, job: &mut J) -> Option<J::Output> {
        loop {
            if let Poll::Ready(output) = job.step(&mut self.host) {
                return Some(output);
            }
            assert!((0.0..=1.0).contains(&job.progress()));
            self.reads_left = self.reads_left.checked_sub(1)?;
            self.unanswered.extend(self.host.take_requests());
            self.most_pending = self.most_pending.max(self.unanswered.len());
            let request = self.unanswered.pop().expect("a job that waits has a request");
            let bytes = &self.files[request.file][request.offset as usize..][..request.length];
            self.bytes_read += bytes.len();
            self.host.answer(request, Ok(bytes.to_vec()));
        }
    }

    pub fn run<J: Job>(&mut self, job: &mut J) -> J::Output {
        self.try_run(job).expect("the reads go round in a circle")
    }

    pub fn take_problems(&mut self) -> Vec<Problem> {
        std::mem::take(&mut self.host.problems)
    }
}
