//! The words that a filter can use, for completion.

use super::catalog::{Catalog, FieldShape};
use super::path::{FieldPath, quoted_name, quoted_text};
use super::source::BuiltInField;
use crate::TraceSet;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// More than a list can usefully offer.
const MOST_VALUES: usize = 5000;

/// A field as a filter names it.
#[derive(Debug, Serialize)]
pub struct Word {
    /// Without its scope, unless it needs one.
    pub path: String,
    /// Its labels or its known texts, as a filter writes them.
    pub values: BTreeSet<String>,
}

/// All the fields of some traces, in order.
#[derive(Debug, Serialize)]
pub struct Vocabulary(pub Vec<Word>);

impl Vocabulary {
    /// The vocabulary of `set`.
    pub fn of(set: &TraceSet) -> Self {
        let (catalog, mut words) = (Catalog::new(set), BTreeMap::<_, BTreeSet<_>>::new());
        for (name, built_in) in BuiltInField::ALL {
            let texts = catalog.texts(Some(built_in)).into_iter().take(MOST_VALUES);
            words.insert(name.to_owned(), texts.map(quoted_text).collect());
        }
        for (metadata, id) in catalog.fields() {
            let (shape, mut path) = (FieldShape::of(metadata, id), FieldPath::of(metadata, id));
            if matches!(shape, FieldShape::Structure(_)) {
                continue;
            }
            let short = FieldPath(path.0[1..].into());
            if !short.0.is_empty() && !matches!(BuiltInField::named(&short), Some((_, true))) {
                path = short;
            }
            let written = |label: &str| match quoted_name(label) {
                plain if plain == label => plain,
                _ => quoted_text(label),
            };
            let values = words.entry(path.to_string()).or_default();
            let room = MOST_VALUES.saturating_sub(values.len());
            values.extend(shape.labels().take(room).map(written));
        }
        Self(words.into_iter().map(|(path, values)| Word { path, values }).collect())
    }
}
