//! Getting written files onto the disk, on a thread of its own, since that can take seconds.

use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub struct Syncer(Arc<SyncState>);

#[derive(Default)]
struct SyncState {
    written: Mutex<BTreeSet<PathBuf>>,
    /// Held while syncing, so that [`Syncer::wait`] also waits for the thread's round.
    round: Mutex<()>,
    failure: Mutex<Option<anyhow::Error>>,
}

impl Syncer {
    /// Its thread ends with the last clone.
    pub fn start() -> Result<Self> {
        let syncer = Self::default();
        let shared = Arc::downgrade(&syncer.0);
        let work = move || {
            while let Some(()) = shared.upgrade().map(|shared| shared.sync()) {
                std::thread::sleep(INTERVAL);
            }
        };
        let thread = std::thread::Builder::new().name("sync".into()).spawn(work);
        thread.map(|_| syncer).context("cannot start the thread that syncs files")
    }

    /// Says that this file has been written to.
    pub fn note(&self, path: &Path) {
        let mut written = lock(&self.0.written);
        if !written.contains(path) {
            written.insert(path.to_owned());
        }
    }

    /// Fails if something has not reached the disk. Some file systems only say so then.
    pub fn check(&self) -> Result<()> {
        lock(&self.0.failure).take().map_or(Ok(()), Err)
    }

    /// Waits until all that has been written is on the disk.
    pub fn wait(&self) -> Result<()> {
        self.0.sync();
        self.check()
    }
}

impl SyncState {
    fn sync(&self) {
        let _round = lock(&self.round);
        let written = std::mem::take(&mut *lock(&self.written));
        for path in written.iter().filter(|path| path.is_file()) {
            // Windows only syncs a file that is open for writing.
            let synced = File::options().append(true).open(path).map_or(Ok(()), |file| sync(&file));
            if let Err(error) = synced.with_context(|| format!("cannot write {}", path.display())) {
                lock(&self.failure).get_or_insert(error);
            }
        }
        // The name of a new file is in its folder, and that of a new trace in the one above.
        let folders = written.iter().flat_map(|path| path.ancestors().skip(1).take(2));
        for folder in folders.collect::<BTreeSet<_>>() {
            File::open(Path::new(".").join(folder)).and_then(|folder| folder.sync_all()).ok();
        }
    }
}

/// It is no failure if the file system has no way to do it.
pub fn sync(file: &File) -> io::Result<()> {
    file.sync_data().or_else(|error| match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::Unsupported => Ok(()),
        // macOS has other errors for that, on network shares.
        kind if cfg!(target_os = "macos") && kind != ErrorKind::StorageFull => Ok(()),
        _ => Err(error),
    })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
