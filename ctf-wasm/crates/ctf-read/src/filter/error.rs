//! Mistakes in an expression, and how they are shown.

use ctf_metadata::{Printable, excerpt};
use std::fmt;
use std::ops::Range;

/// Bytes of the expression.
pub(super) type TextRange = Range<usize>;

/// A mistake in a filter's expression.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FilterError {
    /// What is wrong.
    pub message: String,
    /// Where it starts, in characters from 1.
    pub column: usize,
    /// The characters that it covers. It is zero where something is missing.
    pub length: usize,
    /// What to put in the place of those characters.
    pub suggestion: Option<String>,
    /// The expression, and a line of carets under the mistake.
    pub excerpt: String,
    /// Whether the mistake is only a stream name that matches none. In a live capture, that stream
    /// may yet appear.
    pub is_absent_stream: bool,
}

impl fmt::Display for FilterError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}\n{}", self.message, self.excerpt)?;
        self.suggestion.iter().try_for_each(|text| write!(out, "\ndid you mean `{text}`?"))
    }
}

impl std::error::Error for FilterError {}

/// A [`FilterError`] that has a byte range, but no column or excerpt yet.
#[derive(Debug, Default)]
pub(super) struct FilterMistake {
    span: TextRange,
    message: String,
    suggestion: Option<String>,
    pub is_absent_stream: bool,
}

impl FilterMistake {
    pub fn new(span: &TextRange, message: impl Into<String>) -> Self {
        Self { span: span.clone(), message: message.into(), ..Self::default() }
    }

    pub fn suggest(self, suggestion: Option<impl Into<String>>) -> Self {
        Self { suggestion: suggestion.map(Into::into), ..self }
    }

    pub fn locate(self, text: &str) -> FilterError {
        let (before, length) =
            (text[..self.span.start].chars().count(), text[self.span.clone()].chars().count());
        FilterError {
            message: Printable(&self.message).to_string(),
            column: before + 1,
            length,
            suggestion: self.suggestion.map(|text| Printable(&text).to_string()),
            excerpt: excerpt(&text.replace('\n', " "), self.span, 1),
            is_absent_stream: self.is_absent_stream,
        }
    }
}
