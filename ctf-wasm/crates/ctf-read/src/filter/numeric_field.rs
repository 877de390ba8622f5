//! Reading one numeric field of events, for plots.

use super::advice;
use super::catalog::{Catalog, CatalogClass, FieldShape};
use super::error::{FilterError, FilterMistake};
use super::path::FieldPath;
use super::source::{StreamOrigin, ValueSource};
use super::tokens::Token;
use super::value::FilterValue;
use crate::{Event, TraceSet};
use std::sync::Arc;

/// A numeric field, named as a [`Filter`](super::Filter) would name it.
#[derive(Clone, Debug)]
pub struct NumericField {
    /// For each class of each trace.
    sources: Arc<[Vec<Option<ValueSource>>]>,
    origins: Arc<[StreamOrigin]>,
}

impl NumericField {
    /// Finds `path` in the classes of `set` where it is an integer, an enumeration, a boolean or a
    /// floating-point number.
    pub fn new(path: &str, set: &TraceSet) -> Result<Self, FilterError> {
        let word = Token::word(path.trim());
        Self::resolve(&word, &Catalog::new(set)).map_err(|mistake| mistake.locate(word.text))
    }

    fn resolve(word: &Token<'_>, catalog: &Catalog<'_>) -> Result<Self, FilterMistake> {
        let field = FieldPath::parse(word.text).and_then(|path| catalog.resolve(&path));
        let field = field.ok_or_else(|| advice::unknown_field(catalog, word))?;
        if !field.shapes.iter().any(|shape| shape.is_number()) {
            return Err(advice::not_a_value(word, field.shapes[0], "cannot be read as a number"));
        }
        let numeric = |(class, source): (CatalogClass<'_>, Option<ValueSource>)| {
            source.filter(|source| class.shapes(source).into_iter().any(FieldShape::is_number))
        };
        let sources = catalog.classes().zip(field.sources).map(numeric).collect();
        Ok(Self { sources: catalog.by_trace(sources).into(), origins: catalog.origins().into() })
    }

    /// Whether events of this class can have it, in the stream with this index.
    pub fn is_in(&self, stream: usize, class: usize) -> bool {
        self.sources[self.origins[stream].trace][class].is_some()
    }

    /// Gives `take` each of its values in `event`, as the nearest double.
    pub fn read(&self, stream: usize, event: &Event<'_>, take: &mut impl FnMut(f64)) {
        let origin = &self.origins[stream];
        if let Some(source) = &self.sources[origin.trace][event.class_index()] {
            source.read(origin, event, &mut String::new(), &mut |value| {
                if let FilterValue::Number(number) = value {
                    take(number.to_double());
                }
            });
        }
    }
}
