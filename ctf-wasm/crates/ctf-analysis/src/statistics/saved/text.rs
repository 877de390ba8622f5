//! The texts in saved statistics. They are counted as they are read, since a few bytes of JSON can
//! stand for much memory and work.

use ctf_core::limits::{
    BASELINE_BYTES_PER_TEXT, BASELINE_NAMES, BASELINE_TEXT_BYTES, BASELINE_TEXTS,
};
use ctf_metadata::Printable;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use std::cell::Cell;

/// A doubt is repeated for each figure that it bears on, so a longer one is cut.
const DOUBT_BYTES: usize = 500;

thread_local! {
    /// The names and the texts so far, while a file is read. Serde passes no state along.
    static COUNTS: Cell<Option<[usize; 2]>> = const { Cell::new(None) };
}

/// Holds all the texts that `read` meets to the limits.
pub(super) fn within_limits<T>(read: impl FnOnce() -> T) -> T {
    COUNTS.set(Some([0; 2]));
    let outcome = read();
    COUNTS.set(None);
    outcome
}

/// Whether those limits have been passed.
pub(super) fn is_over_limits() -> bool {
    COUNTS.get().is_some_and(|[names, texts]| names > BASELINE_NAMES || texts > BASELINE_TEXTS)
}

/// Takes note of further names and texts.
pub(super) fn count<E: Error>(more_names: usize, more_texts: usize) -> Result<(), E> {
    let Some([names, texts]) = COUNTS.get() else { return Ok(()) };
    let (names, texts) = (names.saturating_add(more_names), texts.saturating_add(more_texts));
    COUNTS.set(Some([names, texts]));
    let (limit, things) =
        if names > BASELINE_NAMES { (BASELINE_NAMES, "names") } else { (BASELINE_TEXTS, "texts") };
    match is_over_limits() {
        true => Err(E::custom(format!(
            "it is over the limit of {limit} {things} (each {BASELINE_BYTES_PER_TEXT} bytes of one count as another)"
        ))),
        false => Ok(()),
    }
}

/// Text that is safe to print, whoever wrote the file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Text(pub String);

impl Text {
    /// How many further texts its length counts as.
    pub(super) fn extra(&self) -> usize {
        self.0.len() / BASELINE_BYTES_PER_TEXT
    }
}

impl<'a> Deserialize<'a> for Text {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        let text = String::deserialize(from)?;
        if text.len() > BASELINE_TEXT_BYTES && COUNTS.get().is_some() {
            COUNTS.set(Some([0, usize::MAX]));
            let most = BASELINE_TEXT_BYTES >> 10;
            return Err(Error::custom(format!("a text is over the limit of {most} KiB")));
        }
        let text = Self(Printable(&text).to_string());
        count(0, 1 + text.extra()).map(|()| text)
    }
}

/// Reads the text that each thing with figures has one of.
pub(super) fn name<'a, D: Deserializer<'a>>(from: D) -> Result<Text, D::Error> {
    let name = Text::deserialize(from)?;
    count(1 + name.extra(), 0).map(|()| name)
}

/// Why a figure may be wrong.
#[derive(Clone, Deserialize)]
#[serde(from = "Text")]
pub(crate) struct Doubt(pub String);

impl From<Text> for Doubt {
    fn from(Text(mut text): Text) -> Self {
        if let Some((end, _)) = text.char_indices().find(|&(at, _)| at >= DOUBT_BYTES) {
            text.replace_range(end.., "…");
        }
        Self(text)
    }
}
