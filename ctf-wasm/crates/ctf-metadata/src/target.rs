//! The dialects that can be written, and what they cannot hold.

use crate::{Dialect, Field, Meaning, Metadata, Printable};
use ctf_core::{FieldId, limits};

/// The dialects that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// CTF 1.8.
    Ctf1,
    /// CTF 2.
    Ctf2,
}

impl Target {
    /// The same among all dialects.
    pub fn dialect(self) -> Dialect {
        if self == Self::Ctf1 { Dialect::Ctf1 } else { Dialect::Ctf2 }
    }
}

/// A field whose bytes a dialect cannot describe.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("field `{}`: {dialect} has no {what}", Printable(field))]
pub struct Indescribable {
    /// The dialect.
    pub dialect: Dialect,
    /// The path of the field.
    pub field: String,
    /// What the dialect lacks.
    pub what: &'static str,
}

const ROOM: &str = "room for its labels or attributes, within the limit of 64 MiB of metadata";

/// Refuses, before any of it is made, a text that would be too long to read back. Written
/// metadata has no aliases, so every use of a type repeats its labels and attributes.
pub fn check_room(source: &Metadata, target: Target) -> Result<(), Indescribable> {
    let mut total = 0;
    let overflows = |field: &Field| {
        total += least_bytes(field, target) as u64;
        total > limits::METADATA_BYTES
    };
    let Some(index) = source.fields.iter().position(overflows) else { return Ok(()) };
    let field = source.path(FieldId(index as u32));
    Err(Indescribable { dialect: target.dialect(), field, what: ROOM })
}

fn least_bytes(field: &Field, target: Target) -> usize {
    const SHORTEST_RANGE: usize = "[0, 0]".len();
    let labels = match field.kind.integer().map(|integer| &integer.meaning) {
        Some(Meaning::Enumeration(labels) | Meaning::BitMap(labels)) => labels.all(),
        _ => &[],
    };
    let notes = field.annotations.iter().flat_map(|its| [&its.attributes, &its.media_type]);
    let notes = notes.filter_map(Option::as_deref).chain(field.member_attributes.as_deref());
    let notes = notes.filter(|_| target == Target::Ctf2).map(str::len);
    labels.iter().map(|its| its.label.len() + SHORTEST_RANGE * its.ranges.len()).chain(notes).sum()
}
