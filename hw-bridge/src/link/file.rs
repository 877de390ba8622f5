//! A file, a pipe or standard input.

use super::{Link, Reading};
use anyhow::{Context, Result, ensure};
use std::io::{self, Read};
use std::path::Path;

pub struct File {
    name: String,
    input: Box<dyn Read + Send>,
}

impl File {
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self { name: "standard input".into(), input: Box::new(io::stdin()) });
        }
        let name = path.display().to_string();
        ensure!(!path.is_dir(), "{name} is a folder; --file takes one file of raw bytes");
        let file = std::fs::File::open(path).with_context(|| format!("cannot open {name}"))?;
        Ok(Self { name, input: Box::new(file) })
    }
}

impl Link for File {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn read_size(&self) -> usize {
        256 << 10
    }

    fn can_wait(&self) -> bool {
        true
    }

    fn read(&mut self, buffer: &mut [u8]) -> io::Result<Reading> {
        Ok(match self.input.read(buffer)? {
            0 => Reading::End,
            count => Reading::Bytes(count),
        })
    }
}
