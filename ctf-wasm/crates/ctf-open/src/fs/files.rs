//! Reading ranges of listed files, wherever their bytes are.

use super::part::Part;
use super::read_at;
use super::scratch::Scratch;
use ctf_read::Request;
use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

/// Well under the 256 that some systems allow a process.
const OPEN_FILES: usize = 128;

#[derive(Clone, Debug)]
pub(super) enum Store {
    Disk(Arc<Path>),
    Part(Arc<Part>),
    Scratch(Arc<Scratch>),
}

/// Where a listed file starts. The offset is zero except for a member of an archive.
#[derive(Clone, Debug)]
pub(super) struct Location {
    pub store: Store,
    pub offset: u64,
}

impl Location {
    /// The path of the file on disk that it is read from, unless that is the scratch file.
    pub fn path(&self) -> Option<&Path> {
        match &self.store {
            Store::Disk(path) => Some(path),
            Store::Part(part) => Some(&part.path),
            Store::Scratch(_) => None,
        }
    }
}

/// The listed files. One that has been read stays open, so it may be deleted meanwhile.
#[derive(Debug, Default)]
pub(super) struct Files {
    pub locations: Vec<Location>,
    open: Mutex<HashMap<usize, Arc<File>>>,
}

impl Files {
    pub fn new(locations: Vec<Location>) -> Arc<Self> {
        Arc::new(Self { locations, open: Mutex::default() })
    }

    pub fn read(&self, request: Request, buffer: &mut [u8]) -> io::Result<()> {
        self.read_range(request, buffer).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other("it became shorter while it was read"),
            _ => error,
        })
    }

    fn read_range(&self, request: Request, buffer: &mut [u8]) -> io::Result<()> {
        let location = &self.locations[request.file];
        let offset = location.offset + request.offset;
        let path = match &location.store {
            Store::Disk(path) => path,
            Store::Part(part) => return part.read(offset, buffer),
            Store::Scratch(scratch) => return scratch.read(offset, buffer),
        };
        let file = self.opened(request.file, path)?;
        read_at(&file, offset, buffer)
    }

    fn opened(&self, file: usize, path: &Path) -> io::Result<Arc<File>> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = open.get(&file) {
            return Ok(known.clone());
        }
        if open.len() >= OPEN_FILES {
            open.clear();
        }
        Ok(open.entry(file).or_insert(File::open(path)?.into()).clone())
    }
}
