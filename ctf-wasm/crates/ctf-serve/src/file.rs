//! What a server can give out in ranges.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;

type ReadAt = dyn Fn(u64, &mut [u8]) -> io::Result<()> + Send + Sync;

/// Bytes that are read only when a request wants them.
#[derive(Clone)]
pub struct ServedFile {
    pub(crate) size: u64,
    pub(crate) read: Arc<ReadAt>,
}

impl ServedFile {
    /// `read` fills a buffer from an offset on. It is asked for nothing beyond `size`.
    pub fn new(
        size: u64,
        read: impl Fn(u64, &mut [u8]) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { size, read: Arc::new(read) }
    }

    /// The first `size` bytes of a file, however it has grown since.
    pub fn on_disk(path: PathBuf, size: u64) -> Self {
        Self::new(size, move |offset, buffer| {
            let mut file = std::fs::File::open(&path)?;
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(buffer).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => io::Error::other("it has been cut short"),
                _ => error,
            })
        })
    }

    /// These bytes.
    pub fn in_memory(bytes: Vec<u8>) -> Self {
        Self::new(bytes.len() as u64, move |offset, buffer| {
            (&bytes[offset as usize..]).read_exact(buffer)
        })
    }
}
