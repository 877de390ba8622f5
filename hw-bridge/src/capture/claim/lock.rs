//! The lock on a trace directory. It is the system's, so it ends with the process, however that ends.

use crate::capture::disk::names::{LOCK, OWNER, PRIVATE};
use fs4::{FileExt, TryLockError};
use same_file::Handle;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

/// `ctf print --follow` takes the lock for an instant to test it, so one failure means nothing.
const TRIES: u32 = 25;
const PAUSE: Duration = Duration::from_millis(20);

pub struct DirectoryLock {
    _file: Handle,
}

impl DirectoryLock {
    /// Creates the directory if need be. `None` if another capture has it.
    pub fn take(directory: &Path) -> io::Result<Option<Self>> {
        let private = directory.join(PRIVATE);
        let path = private.join(LOCK);
        for _ in 0..TRIES {
            fs::create_dir_all(&private)?;
            let file = File::options().write(true).create(true).truncate(false).open(&path)?;
            // On a file system with no locks, the capture goes on unlocked.
            let is_taken = matches!(FileExt::try_lock(&file), Err(TryLockError::WouldBlock));
            let file = Handle::from_file(file)?;
            // A capture that got nothing deletes the file, and a lock on that would stop nobody.
            if !is_taken && Handle::from_path(&path).is_ok_and(|named| named == file) {
                fs::write(private.join(OWNER), format!("{}\n", std::process::id())).ok();
                return Ok(Some(Self { _file: file }));
            }
            std::thread::sleep(PAUSE);
        }
        Ok(None)
    }

    pub fn is_held(directory: &Path) -> bool {
        File::open(directory.join(PRIVATE).join(LOCK)).is_ok_and(|file| {
            matches!(FileExt::try_lock_shared(&file), Err(TryLockError::WouldBlock))
        })
    }
}
