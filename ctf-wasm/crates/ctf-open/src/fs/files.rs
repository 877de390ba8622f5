//! Reading ranges of listed files, wherever their bytes are.

use super::part::Part;
use super::read_at;
use super::scratch::Scratch;
use ctf_read::Request;
use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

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

pub(crate) struct Files {
    locations: Arc<[Location]>,
    open: HashMap<usize, File>,
}

impl Files {
    pub(super) fn new(locations: Arc<[Location]>) -> Self {
        Self { locations, open: HashMap::new() }
    }

    pub fn read(&mut self, request: Request, buffer: &mut [u8]) -> io::Result<()> {
        self.read_range(request, buffer).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other("it became shorter while it was read"),
            _ => error,
        })
    }

    fn read_range(&mut self, request: Request, buffer: &mut [u8]) -> io::Result<()> {
        let location = &self.locations[request.file];
        let offset = location.offset + request.offset;
        let path = match &location.store {
            Store::Disk(path) => path,
            Store::Part(part) => return part.read(offset, buffer),
            Store::Scratch(scratch) => return scratch.read(offset, buffer),
        };
        let file = self.open.remove(&request.file).map_or_else(|| File::open(path), Ok)?;
        read_at(&file, offset, buffer)?;
        if self.open.len() >= OPEN_FILES {
            self.open.clear();
        }
        self.open.insert(request.file, file);
        Ok(())
    }
}
