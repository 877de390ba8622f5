//! Telling a declaration that only repeats an earlier one.

use super::tokens::skip_space;

/// A statement outside any block.
#[derive(Clone, Copy, Default)]
pub(super) struct Wording<'a> {
    pub text: &'a str,
    /// How often a type's name had been given another meaning before it.
    pub redefinitions: usize,
}

/// Whether they have the same words, and those mean the same.
impl PartialEq for Wording<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.redefinitions == other.redefinitions && words(self.text).eq(words(other.text))
    }
}

/// Names, numbers, literals in quotes and signs, without the space and the comments between them.
fn words(mut text: &str) -> impl Iterator<Item = &str> {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    std::iter::from_fn(move || {
        text = skip_space(text);
        let length = match text.chars().next()? {
            quote @ ('"' | '\'') => {
                let mut is_escaped = false;
                let closes = |letter| {
                    let was_escaped = std::mem::take(&mut is_escaped);
                    is_escaped = letter == '\\' && !was_escaped;
                    letter == quote && !was_escaped
                };
                text[1..].find(closes).map(|at| at + 2)
            }
            first if is_letter(first) => text.find(|letter| !is_letter(letter)),
            sign => Some(sign.len_utf8()),
        };
        let (word, rest) = text.split_at(length.unwrap_or(text.len()));
        text = rest;
        Some(word)
    })
}
