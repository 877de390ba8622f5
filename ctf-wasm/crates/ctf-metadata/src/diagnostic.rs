//! Problems in metadata, with their places.

use crate::Printable;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use ctf_core::limits;
use std::ops::Range;

/// How much a problem matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Worth knowing, but nothing is wrong with the trace.
    Warning,
    /// Against the format's rules, but with one plain meaning. Only a strict check fails on it.
    Violation,
    /// Something could not be read.
    Error,
}

/// A place in the metadata's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// The line, shortened if it is long, and a second line that points at the column.
    pub excerpt: String,
}

impl Position {
    /// That of the byte `offset` in `text`, which is a piece of a file that starts at this line and column.
    pub fn in_piece(text: &str, offset: usize, (line, column): (usize, usize)) -> Self {
        let (line, column) = advance((line, column), &text[..offset]);
        Self { line, column, excerpt: excerpt(text, offset..offset, line) }
    }
}

fn advance(start: (usize, usize), text: &str) -> (usize, usize) {
    let step = |(line, column), character| {
        if character == '\n' { (line + 1, 1) } else { (line, column + 1) }
    };
    text.chars().fold(start, step)
}

/// A problem in metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong. It holds no control characters.
    pub message: String,
    /// Where, unless it concerns the file as a whole.
    pub position: Option<Position>,
}

/// Proof that a failure is in the report, so that its consequences need not be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reported(());

pub(crate) type Outcome<T> = Result<T, Reported>;

/// A byte offset in the text, or `None` for the whole file.
pub(crate) type At = Option<usize>;

/// Collects problems. A type that is used many times is blamed once.
#[derive(Default)]
pub(crate) struct Report {
    /// In order.
    listed: Vec<(At, Severity, String)>,
    unlisted: Option<(usize, Severity)>,
    is_forgiving: bool,
    /// How often a problem has been added.
    pub additions: usize,
    /// How often that was an error.
    pub errors: usize,
}

impl Report {
    pub fn add(&mut self, severity: Severity, at: At, message: impl Into<String>) {
        self.additions += 1;
        self.errors += usize::from(severity == Severity::Error);
        if self.listed.len() < limits::DIAGNOSTICS {
            self.list((at, severity, message.into()));
        } else {
            let (count, worst) = self.unlisted.unwrap_or((0, severity));
            self.unlisted = Some((count + 1, worst.max(severity)));
        }
    }

    fn list(&mut self, problem: (At, Severity, String)) {
        if let Err(index) = self.listed.binary_search(&problem) {
            self.listed.insert(index, problem);
        }
    }

    /// Whether some problem is listed at this place.
    pub fn has(&self, at: At) -> bool {
        self.listed.binary_search_by_key(&at, |(its, ..)| *its).is_ok()
    }

    /// A declaration that says nothing new.
    pub fn repeat(&mut self, at: At) {
        self.violation(at, "this repeats an earlier declaration, and is ignored");
    }

    /// An error that ends the reading, and so is listed however many came before it.
    pub fn refusal(&mut self, at: At, message: String) -> Reported {
        self.list((at, Severity::Error, message));
        Reported(())
    }

    pub fn warning(&mut self, at: At, message: impl Into<String>) {
        self.add(Severity::Warning, at, message);
    }

    pub fn violation(&mut self, at: At, message: impl Into<String>) {
        self.add(Severity::Violation, at, message);
    }

    pub fn error(&mut self, at: At, message: impl Into<String>) -> Reported {
        self.add(
            if self.is_forgiving { Severity::Violation } else { Severity::Error },
            at,
            message,
        );
        Reported(())
    }

    /// Reads something that decoding can do without, so that its errors are only violations.
    pub fn forgiving<T>(&mut self, read: impl FnOnce(&mut Self) -> Outcome<T>) -> Option<T> {
        let before = std::mem::replace(&mut self.is_forgiving, true);
        let outcome = read(self);
        self.is_forgiving = before;
        outcome.ok()
    }

    /// Turns offsets into lines and columns, in one pass over the text.
    pub fn locate(self, text: &str) -> Vec<Diagnostic> {
        let (mut passed, mut line, mut column) = (0, 1, 1);
        let mut position = |offset: usize| {
            // The end of an identifier that has escapes is only known roughly.
            let offset = (0..=offset).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
            (line, column) = advance((line, column), &text[passed..offset]);
            passed = offset;
            Position { line, column, excerpt: excerpt(text, offset..offset, line) }
        };
        let unlisted = self
            .unlisted
            .map(|(count, worst)| (None, worst, format!("{count} more problems are not listed")));
        let problems = self.listed.into_iter().chain(unlisted);
        let diagnostic = |(at, severity, message): (At, Severity, String)| Diagnostic {
            severity,
            message: Printable(&message).to_string(),
            position: at.map(&mut position),
        };
        problems.map(diagnostic).collect()
    }
}

/// The line of `text` in which the bytes `span` start, after its `number`, and carets under those.
/// Of a long line it shows only what is near.
pub fn excerpt(text: &str, span: Range<usize>, number: usize) -> String {
    const CONTEXT: usize = 80;
    fn side(characters: impl Iterator<Item = char>) -> Vec<char> {
        let shown = |character: char| if character.is_control() { ' ' } else { character };
        let mut side: Vec<_> =
            characters.take_while(|&next| next != '\n').take(CONTEXT + 1).map(shown).collect();
        if let Some(last) = side.get_mut(CONTEXT) {
            *last = '…';
        }
        side
    }
    let (before, after) =
        (side(text[..span.start].chars().rev()), side(text[span.start..].chars()));
    let marked =
        after.iter().zip(text[span].chars()).map(|(shown, _)| shown.len_utf8()).sum::<usize>();
    let start = before.iter().map(|shown| shown.len_utf8()).sum();
    // The space is for a caret at the end of the line.
    let line: String = before.iter().rev().chain(&after).chain(&[' ']).collect();
    let snippet = Snippet::source(line)
        .line_start(number)
        .annotation(AnnotationKind::Primary.span(start..start + marked));
    let report = [Group::with_level(Level::ERROR).element(snippet)];
    let rendered = Renderer::plain().term_width(usize::MAX / 2).render(&report);
    // It starts with a line that has only the margin.
    rendered.lines().skip(1).map(str::trim_end).collect::<Vec<_>>().join("\n")
}
