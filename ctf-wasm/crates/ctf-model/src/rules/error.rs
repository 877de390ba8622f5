//! Mistakes in a file of rules.

use ctf_metadata::{Position, excerpt};
use ctf_read::FilterError;
use std::fmt::Display;
use std::ops::Range;

/// An error or a warning in a file of rules.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct RulesError {
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// What is wrong and, on further lines, an excerpt of the file with carets under the place.
    pub message: String,
    /// Whether the mistake is only a stream name that matches none. In a live capture, that stream
    /// may yet appear.
    pub is_absent_stream: bool,
}

impl RulesError {
    /// For the bytes `span` of `file`.
    pub(super) fn at(file: &str, span: Range<usize>, cause: impl Display) -> Self {
        let span = if file.get(span.clone()).is_some() { span } else { 0..0 };
        let Position { line, column, .. } = Position::in_piece(file, span.start, (1, 1));
        let message = format!("{cause}\n{}", excerpt(file, span, line));
        Self { line, column, message, is_absent_stream: false }
    }

    /// For a mistake in `expression`, which is the string at `span` or a part of it.
    pub(super) fn in_filter(
        file: &str,
        span: Range<usize>,
        expression: &str,
        error: &FilterError,
    ) -> Self {
        // Where the string has escapes, the whole of it is marked.
        let span = match file[span.clone()].rfind(expression) {
            Some(quotes) => {
                let offset = |characters| {
                    expression.chars().take(characters).map(char::len_utf8).sum::<usize>()
                };
                let [start, end] = [0, error.length]
                    .map(|more| span.start + quotes + offset(error.column - 1 + more));
                start..end
            }
            None => span,
        };
        let mut located = Self::at(file, span, &error.message);
        located
            .message
            .extend(error.suggestion.iter().map(|text| format!("\ndid you mean `{text}`?")));
        Self { is_absent_stream: error.is_absent_stream, ..located }
    }
}
