//! The temporary file that compressed archives are expanded into.

use super::read_at;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// It is made on first use and has no name, so it is gone however the process ends.
#[derive(Debug, Default)]
pub(super) struct Scratch(Mutex<Option<File>>);

impl Scratch {
    pub fn size(&self) -> io::Result<u64> {
        self.file().as_ref().map_or(Ok(0), |file| Ok(file.metadata()?.len()))
    }

    pub fn append(&self, bytes: &[u8]) -> io::Result<()> {
        let append = |slot: &mut Option<File>| {
            let file = slot.take().map_or_else(tempfile::tempfile, Ok)?;
            let file = slot.insert(file);
            file.seek(SeekFrom::End(0))?;
            file.write_all(bytes)
        };
        append(&mut self.file()).map_err(|cause| {
            let folder = std::env::temp_dir();
            let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
            let folder = folder.display();
            io::Error::other(format!(
                "writing in {folder} failed: {cause}; {variable} names another folder"
            ))
        })
    }

    pub fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        // Members that are all empty never make the file.
        if buffer.is_empty() {
            return Ok(());
        }
        read_at(self.file().as_ref().ok_or(io::ErrorKind::UnexpectedEof)?, offset, buffer)
    }

    fn file(&self) -> MutexGuard<'_, Option<File>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
