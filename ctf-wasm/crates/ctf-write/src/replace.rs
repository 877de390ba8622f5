//! What a conversion may replace. The caller lists and reads the files, and this module decides.

use ctf_capture::Seam;
use ctf_core::MAGIC;
use std::path::Path;

/// Why output cannot take the place of what is at its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Occupied {
    /// Replacing was not asked for. Each program adds how to ask.
    #[error("it exists")]
    Exists,
    /// It is a link, a pipe or a device.
    #[error("it exists, and is neither a file nor a folder")]
    Special,
    /// A file never replaces a folder.
    #[error("it is a folder, and a file is to be written")]
    Folder,
    /// The folder may have a user's own files.
    #[error("this folder has other things than a conversion writes, so it is not replaced")]
    ForeignFiles,
}

/// What is at a path. Links are not followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PathKind {
    /// A regular file.
    File,
    /// A folder with nothing in it.
    EmptyFolder,
    /// Any other folder.
    Folder,
    /// Anything else.
    Special,
}

impl PathKind {
    /// Whether output may take its place. `is_folder` says that the output is a folder. A folder
    /// must pass [`FolderEntry::check_all`] too.
    pub fn check(self, is_folder: bool, may_replace: bool) -> Result<(), Occupied> {
        match self {
            Self::EmptyFolder if is_folder => Ok(()),
            Self::Special => Err(Occupied::Special),
            _ if !may_replace => Err(Occupied::Exists),
            Self::EmptyFolder | Self::Folder if !is_folder => Err(Occupied::Folder),
            _ => Ok(()),
        }
    }
}

/// Something in a folder that is to be replaced.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct FolderEntry {
    /// Its name in the folder.
    pub name: String,
    /// What it is.
    pub kind: PathKind,
    /// The first [`START_BYTES`](Self::START_BYTES) of a file.
    pub start: Vec<u8>,
}

impl FolderEntry {
    /// How much of each file the caller reads.
    pub const START_BYTES: usize = 512;

    /// Refuses a folder whose files a conversion of the files at `sources` could not have written.
    /// Otherwise it gives the indexes of the subfolders, which must pass the same check.
    pub fn check_all(entries: &[Self], sources: &[&Path]) -> Result<Vec<usize>, Occupied> {
        let is_trace =
            entries.iter().any(|its| its.kind == PathKind::File && its.name == "metadata");
        let mut subfolders = Vec::new();
        for (index, entry) in entries.iter().enumerate() {
            match entry.kind {
                PathKind::File if entry.is_output(is_trace, sources) => {}
                PathKind::File | PathKind::Special => return Err(Occupied::ForeignFiles),
                _ if is_trace && ["index", Seam::FOLDER].contains(&&*entry.name) => {}
                _ => subfolders.push(index),
            }
        }
        Ok(subfolders)
    }

    fn is_output(&self, is_in_trace: bool, sources: &[&Path]) -> bool {
        let (name, start) = (Path::new(&self.name), &self.start);
        if self.name == "metadata" || self.name == ".DS_Store" {
            return true;
        }
        if !is_in_trace {
            return name.extension().is_some_and(|ending| ending == "metadata")
                || start.starts_with(b"PAR1")
                || start.starts_with(b"{\n  \"metadata\": ");
        }
        let has_magic =
            start.starts_with(&MAGIC.to_le_bytes()) || start.starts_with(&MAGIC.to_be_bytes());
        let is_text = str::from_utf8(start).is_ok_and(|text| !text.contains('\0'));
        let has_stream_name = name.extension().is_none()
            || sources.iter().any(|source| source.file_name() == name.file_name());
        start.is_empty() || has_magic || !is_text && has_stream_name
    }
}
