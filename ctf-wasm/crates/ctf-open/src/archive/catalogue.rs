//! The members of one archive by their names, whatever its format.

use super::io_buffer::{ArchiveIo, ArchiveRefusal, over_limit};
use super::{ArchiveMember, Contents, FileRange};
use crate::captured;
use ctf_core::limits::{ARCHIVE_LINK_DEPTH, ARCHIVE_NAME_BYTES};
use ctf_metadata::Printable;
use ctf_read::{Problem, ProblemKind, Severity};
use std::collections::BTreeMap;

/// A path inside an archive, with `/` between its parts, none of which is empty, `.` or `..`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct MemberName(String);

impl MemberName {
    /// Tools on Windows write `\`. A `..` cannot lead above the top of the archive.
    pub fn new(bytes: &[u8]) -> Result<Self, ArchiveRefusal> {
        if bytes.len() > ARCHIVE_NAME_BYTES {
            return Err(over_limit(&format!(
                "a name in it has more than {ARCHIVE_NAME_BYTES} bytes"
            )));
        }
        let (text, mut parts) = (String::from_utf8_lossy(bytes), Vec::new());
        for part in text.split(['/', '\\']) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                _ => parts.push(part),
            }
        }
        Ok(Self(parts.join("/")))
    }

    /// macOS puts a file's attributes in `__MACOSX`. The hidden files that readers need of a
    /// capture count as visible.
    pub fn is_hidden(&self) -> bool {
        let path = match captured::split(&self.0) {
            Some(("", _)) => return false,
            Some((folder, _)) => folder,
            None => &self.0,
        };
        path.split('/').any(|part| part.is_empty() || part.starts_with('.') || part == "__MACOSX")
    }

    /// What a symbolic link of this name leads to.
    pub fn follow(&self, target: &[u8]) -> Result<Self, ArchiveRefusal> {
        match target {
            [b'/', ..] => Self::new(target),
            _ => Self::new(&[self.0.as_bytes(), b"/../", target].concat()),
        }
    }
}

pub(super) enum CatalogueEntry {
    File(FileRange),
    Link(MemberName),
}

pub(super) struct Catalogue<'a> {
    archive: &'a str,
    /// Includes hidden members, since links may lead to them.
    entries: BTreeMap<MemberName, CatalogueEntry>,
    problems: Vec<Problem>,
}

impl<'a> Catalogue<'a> {
    pub fn new(archive: &'a str) -> Self {
        Self { archive, entries: BTreeMap::new(), problems: Vec::new() }
    }

    /// Of two members with one name the later wins, as when the archive is unpacked.
    pub fn add(&mut self, name: &MemberName, entry: CatalogueEntry) {
        // This is how tar stores a file that it was given twice.
        if matches!(&entry, CatalogueEntry::Link(target) if target == name && self.entries.contains_key(name))
        {
            return;
        }
        if self.entries.insert(name.clone(), entry).is_some() {
            let message = "the archive has several members of this name; the last is read";
            self.report(Severity::Warning, name, message.into());
        }
    }

    /// Adds a file that should have `size` bytes.
    pub fn add_file(&mut self, name: &MemberName, range: FileRange, size: u64) {
        if range.size < size {
            let message = format!("the archive holds only {} of its {size} bytes", range.size);
            self.report(Severity::Error, name, message);
        }
        self.add(name, CatalogueEntry::File(range));
    }

    /// Notes a problem of a member.
    pub fn report(&mut self, severity: Severity, name: &MemberName, message: String) {
        if !name.is_hidden() {
            self.problems.push(Problem::new(
                severity,
                ProblemKind::File,
                &self.path(name),
                message,
            ));
        }
    }

    /// Notes a problem of the archive.
    pub fn report_at(
        &mut self,
        severity: Severity,
        offset: impl Into<Option<u64>>,
        message: String,
    ) {
        let problem = Problem::new(severity, ProblemKind::File, self.archive, message);
        self.problems.push(problem.at_byte(offset));
    }

    pub fn finish(mut self, io: &mut ArchiveIo) -> Result<Contents, ArchiveRefusal> {
        let (mut members, mut dangling) = (Vec::new(), Vec::new());
        for (name, entry) in self.entries.iter().filter(|(name, _)| !name.is_hidden()) {
            match (entry, self.resolve(entry)) {
                (_, Some(range)) => {
                    if matches!(entry, CatalogueEntry::Link(_)) {
                        io.count_bytes(range.size)?;
                    }
                    members.push(ArchiveMember { path: self.path(name), range });
                }
                (CatalogueEntry::Link(target), None) if !self.is_folder(target) => {
                    dangling.push((name.clone(), Printable(&target.0).to_string()));
                }
                // The traces in a folder are found under its own name.
                _ => {}
            }
        }
        for (name, target) in dangling {
            let message = format!("this link is left out: `{target}` is no file in the archive");
            self.report(Severity::Warning, &name, message);
        }
        Ok(Contents { members, problems: self.problems, wanted: None })
    }

    fn resolve<'b>(&'b self, mut entry: &'b CatalogueEntry) -> Option<FileRange> {
        for _ in 0..=ARCHIVE_LINK_DEPTH {
            match entry {
                CatalogueEntry::File(range) => return Some(*range),
                CatalogueEntry::Link(target) => entry = self.entries.get(target)?,
            }
        }
        None
    }

    fn is_folder(&self, MemberName(name): &MemberName) -> bool {
        let start = MemberName(format!("{name}/"));
        let next = self.entries.range(&start..).next();
        name.is_empty() || next.is_some_and(|(MemberName(next), _)| next.starts_with(&start.0))
    }

    fn path(&self, MemberName(name): &MemberName) -> String {
        format!("{}/{name}", self.archive)
    }
}
