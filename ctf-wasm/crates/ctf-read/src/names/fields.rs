//! Which fields hold addresses. CTF has no type for them, and a count can equal one by chance.

use super::AddressName;
use crate::{FieldId, Metadata};
use ctf_metadata::Meaning;

/// Last words of a name that say that it is an address.
const POINTER_WORDS: [&str; 22] = [
    "addr",
    "address",
    "callback",
    "callee",
    "caller",
    "callsite",
    "callstack",
    "callchain",
    "cb",
    "entry",
    "fn",
    "func",
    "function",
    "handler",
    "ip",
    "isr",
    "lr",
    "pc",
    "pointer",
    "ptr",
    "site",
    "this",
];
/// Last words that suggest an object, which may be identified by its address.
const OBJECT_WORDS: [&str; 14] = [
    "base",
    "handle",
    "id",
    "lock",
    "mutex",
    "obj",
    "object",
    "queue",
    "sem",
    "semaphore",
    "task",
    "tcb",
    "thread",
    "timer",
];
/// Lower values are common as plain numbers, and on a microcontroller they are also in flash.
const LOWEST_UNCOMMON: u64 = 0x1_0000;

/// How likely a field is to hold an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Likelihood {
    Pointer,
    Hexadecimal,
    Object,
    Number,
}

impl Likelihood {
    pub fn of(metadata: &Metadata, id: FieldId) -> Option<Self> {
        let field = &metadata[id];
        let integer =
            field.kind.integer().filter(|integer| matches!(integer.meaning, Meaning::Number))?;
        if field.bookkeeping || field.clock.is_some() || field.scope.is_header() {
            return None;
        }
        // An element goes by its array's name.
        let name = metadata.lineage(id).map(|id| &*metadata[id].name).find(|name| !name.is_empty());
        let is_one_of = |words: &[&str]| {
            let word = last_word(name.unwrap_or_default());
            words.iter().any(|known| known.eq_ignore_ascii_case(word))
        };
        match integer.layout.map_or(64, |layout| layout.bits) {
            16..=64 if is_one_of(&POINTER_WORDS) => Some(Self::Pointer),
            16..=64 if integer.base == 16 => Some(Self::Hexadecimal),
            32..=64 if integer.signed => None,
            32..=64 if is_one_of(&OBJECT_WORDS) => Some(Self::Object),
            32..=64 => Some(Self::Number),
            _ => None,
        }
    }

    pub fn admits(self, value: u64, name: &AddressName<'_>) -> bool {
        let (is_uncommon, is_start) = (value >= LOWEST_UNCOMMON, name.offset == 0);
        match self {
            Self::Pointer => value != 0,
            Self::Hexadecimal => is_uncommon || (is_start && value != 0),
            Self::Object => is_uncommon && (is_start || !name.is_code),
            Self::Number => is_uncommon && is_start,
        }
    }
}

/// As in `a_word`, `aWord` or `a_word2`.
fn last_word(name: &str) -> &str {
    let name = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '_');
    let is_start = |pair: &[u8]| {
        pair[0] == b'_' || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    &name[name.as_bytes().windows(2).rposition(is_start).map_or(0, |at| at + 1)..]
}
