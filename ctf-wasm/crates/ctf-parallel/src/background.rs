//! A whole job on a thread of its own.

use crate::Workers;
use crate::workers::{Pool, READ_SIZE};
use ctf_read::{Host, Job, Request};
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::time::Duration;

/// The outputs that it may be ahead by.
const WAITING_OUTPUTS: usize = 8;
/// After a wait this long a step ends, so that progress is shown.
const PATIENCE: Duration = Duration::from_millis(50);

/// Runs a job that reports no problem, ahead of those who take its outputs.
///
/// With one thread, and after a read has failed, the steps are those of the job itself. Otherwise a
/// step may be pending though no read is.
pub struct Background<J: Job> {
    workers: Workers,
    shared: Arc<Shared<J>>,
    is_last: fn(&J::Output) -> bool,
    /// While another thread has the job.
    outputs: Option<Receiver<J::Output>>,
}

struct Shared<J> {
    job: Mutex<J>,
    /// The bits of a float.
    progress: AtomicU64,
}

impl<J: Job<Output: Send> + 'static> Background<J> {
    /// `is_last` tells the output after which the job must not be stepped.
    pub fn new(job: J, is_last: fn(&J::Output) -> bool, workers: &Workers) -> Self {
        let shared = Arc::new(Shared { job: Mutex::new(job), progress: AtomicU64::new(0) });
        Self { workers: workers.clone(), shared, is_last, outputs: None }
    }

    /// The job, while no other thread has it.
    pub fn job(&self) -> MutexGuard<'_, J> {
        self.shared.job.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the job to another thread, if there is one.
    pub fn start(&mut self) {
        let Some(pool) = &self.workers.0 else { return };
        let (sender, outputs) = sync_channel(WAITING_OUTPUTS);
        let host = PoolHost { pool: pool.clone(), has_read: false, has_failed: false };
        let (shared, is_last) = (self.shared.clone(), self.is_last);
        pool.spawn_apart(Box::new(move || run(&shared, is_last, host, &sender)));
        self.outputs = Some(outputs);
    }

    /// The next output, if it is there already.
    pub fn ready_output(&mut self) -> Option<J::Output> {
        self.outputs.as_ref()?.try_recv().ok()
    }
}

fn run<J: Job>(
    shared: &Arc<Shared<J>>,
    is_last: fn(&J::Output) -> bool,
    mut host: PoolHost,
    outputs: &SyncSender<J::Output>,
) {
    let Ok(mut job) = shared.job.lock() else { return };
    while !host.has_failed && Arc::strong_count(shared) > 1 {
        host.has_read = false;
        let poll = job.step(&mut host);
        shared.progress.store(job.progress().to_bits(), Relaxed);
        if let Poll::Ready(output) = poll
            && is_last(&output) | outputs.send(output).is_err()
        {
            return;
        }
    }
}

impl<J: Job<Output: Send> + 'static> Job for Background<J> {
    type Output = J::Output;

    fn step(&mut self, host: &mut dyn Host) -> Poll<J::Output> {
        if let Some(outputs) = &self.outputs {
            match self.workers.help_until(outputs).or_else(|_| outputs.recv_timeout(PATIENCE)) {
                Ok(output) => return Poll::Ready(output),
                Err(RecvTimeoutError::Timeout) => return Poll::Pending,
                Err(_) => self.outputs = None,
            }
        }
        let mut job = self.job();
        let poll = job.step(host);
        self.shared.progress.store(job.progress().to_bits(), Relaxed);
        poll
    }

    fn progress(&self) -> f64 {
        f64::from_bits(self.shared.progress.load(Relaxed))
    }
}

/// It does one read in each step, and leaves one that fails pending.
struct PoolHost {
    pool: Arc<dyn Pool>,
    has_read: bool,
    has_failed: bool,
}

impl Host for PoolHost {
    fn read(&mut self, request: Request, buffer: &mut [u8]) -> Poll<io::Result<()>> {
        if std::mem::replace(&mut self.has_read, true) {
            return Poll::Pending;
        }
        self.has_failed = self.pool.read(request, buffer).is_err();
        if self.has_failed { Poll::Pending } else { Poll::Ready(Ok(())) }
    }

    fn read_size(&self) -> usize {
        READ_SIZE
    }
}
