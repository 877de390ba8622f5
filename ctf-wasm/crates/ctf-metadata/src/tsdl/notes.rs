//! Reporting problems at slices of the text.

use crate::diagnostic::{At, Report, Reported};
use nom::Offset;

pub(super) struct Notes<'a, 'r> {
    pub text: &'a str,
    pub report: &'r mut Report,
    /// Spellings of the draft. They are violations if the text turns out to be CTF 1.8.
    pub draft_spellings: Vec<(At, &'static str)>,
    /// How much further on the text is that is being read, where it repeats an earlier one.
    pub shift: usize,
}

impl Notes<'_, '_> {
    pub fn at(&self, slice: &str) -> At {
        Some(self.text.offset(slice) + self.shift)
    }

    /// It grows with everything that is noted.
    pub fn count(&self) -> usize {
        self.report.additions + self.draft_spellings.len()
    }

    pub fn warning(&mut self, at: &str, message: impl Into<String>) {
        self.report.warning(self.at(at), message);
    }

    pub fn violation(&mut self, at: &str, message: impl Into<String>) {
        self.report.violation(self.at(at), message);
    }

    pub fn error(&mut self, at: &str, message: impl Into<String>) -> Reported {
        self.report.error(self.at(at), message)
    }

    /// `instead` says what CTF 1.8 wants.
    pub fn draft_spelling(&mut self, at: &str, instead: &'static str) {
        self.draft_spellings.push((self.at(at), instead));
    }
}
