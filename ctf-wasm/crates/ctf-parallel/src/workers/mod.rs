//! The threads that work may be given to.

#[cfg(not(target_family = "wasm"))]
mod rayon_pool;

use ctf_read::Request;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::{fmt, io};

/// Small enough to stay in a core's cache while it is decoded.
pub(crate) const READ_SIZE: usize = 256 << 10;

pub(crate) type Work = Box<dyn FnOnce() + Send>;

/// A trait, so that a program with one thread links no library for more.
pub(crate) trait Pool: Send + Sync {
    fn threads(&self) -> usize;
    fn spawn(&self, work: Work);
    /// For work that waits for the caller, and so must not be done by it. It may be dropped.
    fn spawn_apart(&self, work: Work);
    /// Does some of the work that waits. Returns false if there is none.
    fn help(&self) -> bool;
    fn read(&self, request: Request, buffer: &mut [u8]) -> io::Result<()>;
}

/// Threads, of which the caller's is one, and their way to the files. The default is the caller's alone.
#[derive(Clone, Default)]
pub struct Workers(pub(crate) Option<Arc<dyn Pool>>);

impl Workers {
    /// The others start when there first is work for them. If they cannot, the caller does it all.
    #[cfg(not(target_family = "wasm"))]
    pub fn new(
        threads: usize,
        read: impl Fn(Request, &mut [u8]) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self((threads > 1).then(|| Arc::new(rayon_pool::RayonPool::new(threads, read)) as _))
    }

    /// How many there are.
    pub fn threads(&self) -> usize {
        self.0.as_ref().map_or(1, |pool| pool.threads())
    }

    /// Helps with the work until `results` has something, or there is no work left.
    pub(crate) fn help_until<T>(&self, results: &Receiver<T>) -> Result<T, TryRecvError> {
        loop {
            match results.try_recv() {
                Err(TryRecvError::Empty) if self.0.as_ref().is_some_and(|pool| pool.help()) => {}
                outcome => return outcome,
            }
        }
    }
}

impl fmt::Debug for Workers {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Workers").field(&self.threads()).finish()
    }
}
