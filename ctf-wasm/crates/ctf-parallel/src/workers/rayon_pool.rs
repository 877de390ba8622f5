//! Rayon's threads.

use super::{Pool, Work};
use ctf_read::Request;
use rayon_core::{ThreadPool, ThreadPoolBuilder, Yield};
use std::io;
use std::sync::{Mutex, OnceLock};

/// As a main thread has, so that the same input fits.
const STACK_BYTES: usize = 8 << 20;

pub(super) struct RayonPool<R> {
    threads: usize,
    pool: OnceLock<Option<ThreadPool>>,
    read: R,
}

impl<R> RayonPool<R> {
    pub fn new(threads: usize, read: R) -> Self {
        Self { threads, pool: OnceLock::new(), read }
    }

    fn started(&self) -> Option<&ThreadPool> {
        let builder = ThreadPoolBuilder::new().num_threads(self.threads).stack_size(STACK_BYTES);
        self.pool.get_or_init(|| builder.use_current_thread().build().ok()).as_ref()
    }
}

impl<R: Fn(Request, &mut [u8]) -> io::Result<()> + Send + Sync> Pool for RayonPool<R> {
    fn threads(&self) -> usize {
        self.threads
    }

    fn spawn(&self, work: Work) {
        match self.started() {
            Some(pool) => pool.spawn_fifo(work),
            None => work(),
        }
    }

    fn spawn_apart(&self, work: Work) {
        let work = Mutex::new(Some(work));
        let Some(pool) = self.started() else { return };
        // The caller's thread has the index 0.
        pool.spawn_broadcast(move |thread| {
            let own = (thread.index() == 1).then(|| work.lock().ok()?.take()).flatten();
            own.into_iter().for_each(|work| work());
        });
    }

    fn help(&self) -> bool {
        self.started().and_then(ThreadPool::yield_now) == Some(Yield::Executed)
    }

    fn read(&self, request: Request, buffer: &mut [u8]) -> io::Result<()> {
        (self.read)(request, buffer)
    }
}
