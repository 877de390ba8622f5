//! The messages that say what a dialect lacks, and how fields change because of that.

use ctf_core::FieldId;
use ctf_metadata::{Dialect, Indescribable, Metadata, Printable};
use std::fmt::{self, Display};

/// What the target does not have, and what a field becomes for lack of it.
pub(super) type Lack = (&'static str, &'static str);

/// Fields that differ from the source's in one way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldChange {
    dialect: Dialect,
    lack: Lack,
    first: String,
    count: usize,
}

impl Display for FieldChange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { dialect, lack: (what, instead), first, count } = self;
        write!(out, "{dialect} has no {what}, so `{}` ", Printable(first))?;
        match count - 1 {
            0 => write!(out, "is {instead}"),
            more => write!(out, "(like {more} more) is {instead}"),
        }
    }
}

pub(super) struct Changes {
    dialect: Dialect,
    listed: Vec<FieldChange>,
    obstacle: Option<Indescribable>,
}

impl Changes {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, listed: Vec::new(), obstacle: None }
    }

    pub fn add(&mut self, metadata: &Metadata, id: FieldId, lack: Lack) {
        // Readers never show a header.
        if metadata[id].scope.is_header() {
            return;
        }
        match self.listed.iter_mut().find(|change| change.lack == lack) {
            Some(change) => change.count += 1,
            None => {
                let (dialect, first) = (self.dialect, metadata.path(id));
                self.listed.push(FieldChange { dialect, lack, first, count: 1 });
            }
        }
    }

    /// Notes that the target cannot describe the source's bytes, because it has no `what`.
    pub fn obstruct(&mut self, metadata: &Metadata, id: FieldId, what: &'static str) {
        self.obstruct_at(|| metadata.path(id), what);
    }

    pub fn obstruct_at(&mut self, field: impl FnOnce() -> String, what: &'static str) {
        let dialect = self.dialect;
        self.obstacle.get_or_insert_with(|| Indescribable { dialect, field: field(), what });
    }

    pub fn finish(self, keeps_bytes: bool) -> Result<Vec<FieldChange>, Indescribable> {
        self.obstacle.filter(|_| keeps_bytes).map_or(Ok(self.listed), Err)
    }
}
