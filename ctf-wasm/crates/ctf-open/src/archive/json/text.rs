//! Going through a JSON file of any size. Only the objects and arrays that may be huge are entered
//! here; `serde_json` takes every other value whole.

use crate::archive::FileRange;
use crate::archive::io_buffer::{ArchiveIo, ArchiveRefusal};
use ctf_core::limits;
use ctf_encode::json::{ValueMistake, cause_of};
use ctf_metadata::{Aside, Position};
use ctf_read::{Problem, ProblemKind, Severity};
use serde::de::IgnoredAny;
use std::collections::BTreeMap;

const CUT_SHORT: &str = "the file is cut short";
/// Enough for the excerpt of a line.
const EXCERPT_BYTES: u64 = 400;
/// How often the file may be searched in vain. Each line with a bracket too few can take one search.
const SEARCHES: u64 = 16;
/// A shorter file counts as this long.
const SEARCHED_FREE_BYTES: u64 = 4 << 20;

/// Why reading ends early.
pub(super) enum JsonHalt {
    Refusal(ArchiveRefusal),
    /// What came before is kept.
    Reported,
}

impl From<ArchiveRefusal> for JsonHalt {
    fn from(refusal: ArchiveRefusal) -> Self {
        Self::Refusal(refusal)
    }
}

#[derive(Clone, Copy)]
pub(super) struct TextPlace {
    offset: u64,
    line: usize,
    column: usize,
}

impl TextPlace {
    fn after(self, bytes: &[u8]) -> Self {
        let (line, column, rest) = match memchr::memrchr(b'\n', bytes) {
            Some(last) => {
                (self.line + memchr::memchr_iter(b'\n', bytes).count(), 1, &bytes[last + 1..])
            }
            None => (self.line, self.column, bytes),
        };
        let characters = rest.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
        Self {
            offset: self.offset + bytes.len() as u64,
            line,
            column: column.saturating_add(characters),
        }
    }
}

/// An object or an array that is being gone through.
pub(super) struct Entered {
    pub start: TextPlace,
    closer: u8,
    /// The number of members or items so far.
    pub count: usize,
    /// Whether the comma before the next item was on a line that was passed over.
    is_resumed: bool,
}

pub(super) struct JsonText<'a> {
    path: &'a str,
    range: FileRange,
    pub place: TextPlace,
    /// By offset, since some text is read twice.
    problems: BTreeMap<u64, Problem>,
    has_more_problems: bool,
    /// The bytes that were searched for the ends of values that have none.
    searched: u64,
}

impl<'a> JsonText<'a> {
    pub fn new(path: &'a str, range: FileRange) -> Self {
        let place = TextPlace { offset: 0, line: 1, column: 1 };
        Self {
            path,
            range,
            place,
            problems: BTreeMap::new(),
            has_more_problems: false,
            searched: 0,
        }
    }

    pub fn problems(self) -> Vec<Problem> {
        let more = format!("only the first {} problems are listed", limits::DIAGNOSTICS);
        let more = self
            .has_more_problems
            .then(|| Problem::new(Severity::Error, ProblemKind::Field, self.path, more));
        self.problems.into_values().chain(more).collect()
    }

    fn add(&mut self, at: TextPlace, (text, offset): (&str, usize), mut problem: Problem) {
        if self.problems.len() == limits::DIAGNOSTICS {
            self.has_more_problems |= problem.severity == Severity::Error;
            return;
        }
        problem.position = Some(Position::in_piece(text, offset, (at.line, at.column)));
        self.problems.entry(at.offset + offset as u64).or_insert(problem);
    }

    async fn note(
        &mut self,
        io: &mut ArchiveIo,
        at: TextPlace,
        mut problem: Problem,
    ) -> Result<(), ArchiveRefusal> {
        let bytes = io.bytes(self.range.after(at.offset).first(EXCERPT_BYTES)).await?;
        // A wrong escape is in a string.
        if let Some(aside) = Aside::at(bytes).filter(|_| !problem.message.contains("escape")) {
            problem.message = aside.to_string();
        }
        self.add(at, (&String::from_utf8_lossy(bytes), 0), problem);
        Ok(())
    }

    pub async fn report(
        &mut self,
        io: &mut ArchiveIo,
        at: TextPlace,
        kind: ProblemKind,
        cause: String,
    ) -> Result<(), ArchiveRefusal> {
        self.note(io, at, Problem::new(Severity::Error, kind, self.path, cause)).await
    }

    /// Reports a violation that does not keep the text from being understood.
    pub async fn forgive(
        &mut self,
        io: &mut ArchiveIo,
        at: TextPlace,
        cause: &str,
    ) -> Result<(), ArchiveRefusal> {
        self.note(
            io,
            at,
            Problem::new(Severity::Violation, ProblemKind::Field, self.path, cause.into()),
        )
        .await
    }

    /// Reports a mistake in `text`, which stands at `at` and has this path.
    pub fn report_mistake(
        &mut self,
        (at, text): (TextPlace, &str),
        path: &str,
        mistake: &ValueMistake<'_>,
    ) {
        let offset = (mistake.at.as_ptr() as usize).checked_sub(text.as_ptr() as usize);
        let cause = format!("`{path}{}`: {}", mistake.path, mistake.cause);
        let problem = Problem::new(Severity::Error, ProblemKind::Field, self.path, cause);
        self.add(at, (text, offset.filter(|&offset| offset < text.len()).unwrap_or(0)), problem);
    }

    /// Reports what makes the rest unreadable.
    pub async fn halt(&mut self, io: &mut ArchiveIo, at: TextPlace, cause: String) -> JsonHalt {
        let kind = if cause == CUT_SHORT { ProblemKind::File } else { ProblemKind::Field };
        self.report(io, at, kind, cause)
            .await
            .map_or_else(JsonHalt::Refusal, |()| JsonHalt::Reported)
    }

    async fn unexpected(&mut self, io: &mut ArchiveIo, wanted: &str) -> JsonHalt {
        let cause =
            if self.rest().size == 0 { CUT_SHORT.into() } else { format!("expected {wanted}") };
        self.halt(io, self.place, cause).await
    }

    fn rest(&self) -> FileRange {
        self.range.after(self.place.offset)
    }

    /// Skips the bytes for which `passes` holds, and returns the next byte.
    async fn skip(
        &mut self,
        io: &mut ArchiveIo,
        passes: impl Fn(u8) -> bool,
    ) -> Result<Option<u8>, ArchiveRefusal> {
        loop {
            let bytes = io.start_of(self.rest(), 1).await?;
            let count = bytes.iter().take_while(|&&byte| passes(byte)).count();
            self.place = self.place.after(&bytes[..count]);
            if count < bytes.len() || bytes.is_empty() {
                return Ok(bytes.get(count).copied());
            }
        }
    }

    pub async fn peek(&mut self, io: &mut ArchiveIo) -> Result<Option<u8>, ArchiveRefusal> {
        self.skip(io, |byte| byte.is_ascii_whitespace()).await
    }

    async fn take(&mut self, io: &mut ArchiveIo, byte: u8) -> Result<bool, ArchiveRefusal> {
        let is_next = self.peek(io).await? == Some(byte);
        if is_next {
            self.place = self.place.after(&[byte]);
        }
        Ok(is_next)
    }

    pub async fn enter(&mut self, io: &mut ArchiveIo, opener: u8) -> Result<Entered, JsonHalt> {
        self.peek(io).await?;
        let (start, (closer, wanted)) =
            (self.place, if opener == b'{' { (b'}', "an object") } else { (b']', "an array") });
        if !self.take(io, opener).await? {
            return Err(self.unexpected(io, wanted).await);
        }
        Ok(Entered { start, closer, count: 0, is_resumed: false })
    }

    /// Whether another item follows. Moving lines about leaves a comma too many or too few.
    pub async fn next_item(
        &mut self,
        io: &mut ArchiveIo,
        inside: &mut Entered,
    ) -> Result<bool, JsonHalt> {
        io.reach(self.rest());
        self.peek(io).await?;
        let at = self.place;
        let has_comma = std::mem::take(&mut inside.is_resumed)
            || inside.count > 0 && self.take(io, b',').await?;
        let has_ended = self.take(io, inside.closer).await?;
        if !has_ended
            && !has_comma
            && inside.count > 0
            && !matches!(self.peek(io).await?, Some(b'{' | b'"'))
        {
            return Err(self
                .unexpected(io, &format!("`,` or `{}`", char::from(inside.closer)))
                .await);
        }
        if inside.count > 0 && has_ended == has_comma {
            let cause = if has_ended {
                "JSON allows no comma after the last item"
            } else {
                "a comma is missing before this"
            };
            self.forgive(io, at, cause).await?;
        }
        inside.count += 1;
        Ok(!has_ended)
    }

    pub async fn next_key(
        &mut self,
        io: &mut ArchiveIo,
        inside: &mut Entered,
    ) -> Result<Option<(TextPlace, String)>, JsonHalt> {
        if !self.next_item(io, inside).await? {
            return Ok(None);
        }
        let key = self.string(io).await?;
        if !self.take(io, b':').await? {
            return Err(self.unexpected(io, "`:`").await);
        }
        Ok(Some(key))
    }

    pub async fn string(&mut self, io: &mut ArchiveIo) -> Result<(TextPlace, String), JsonHalt> {
        if self.peek(io).await? != Some(b'"') {
            return Err(self.unexpected(io, "a string").await);
        }
        let (at, text) = self.value(io).await?;
        match serde_json::from_str(text) {
            Ok(string) => Ok((at, string)),
            Err(error) => Err(self.halt(io, at, cause_of(&error)).await),
        }
    }

    /// Reads a value that must be `first` or `second`, and returns whether it is `second`.
    pub async fn either(
        &mut self,
        io: &mut ArchiveIo,
        [first, second]: [&str; 2],
    ) -> Result<bool, JsonHalt> {
        match self.value(io).await? {
            (_, text) if text == first || text == second => Ok(text == second),
            (at, _) => Err(self.halt(io, at, format!("expected {first} or {second}")).await),
        }
    }

    /// Reads the next value, and returns its place and its text.
    pub async fn value<'h>(
        &mut self,
        io: &'h mut ArchiveIo,
    ) -> Result<(TextPlace, &'h str), JsonHalt> {
        self.peek(io).await?;
        let (at, rest, mut least) = (self.place, self.rest(), 1);
        let (passed, cause) = loop {
            let bytes = io.start_of(rest, least).await?;
            let is_all = bytes.len() as u64 == rest.size;
            let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
            match values.next() {
                // A number that ends with the bytes at hand may go on.
                Some(Ok(_)) if values.byte_offset() < bytes.len() || is_all => {
                    let bytes = &bytes[..values.byte_offset()];
                    match str::from_utf8(bytes) {
                        Ok(_) => break (at.after(bytes), None),
                        Err(error) => {
                            break (
                                at.after(&bytes[..error.valid_up_to()]),
                                Some("the text is not UTF-8".into()),
                            );
                        }
                    }
                }
                Some(Err(error)) if !error.is_eof() => {
                    let lines = bytes.split_inclusive(|&byte| byte == b'\n').take(error.line() - 1);
                    let offset =
                        (lines.map(<[u8]>::len).sum::<usize>() + error.column()).saturating_sub(1);
                    // A number that ends too soon counts as invalid.
                    if offset + 1 < bytes.len() {
                        let is_bare = [&b"NaN"[..], b"Infinity"]
                            .iter()
                            .any(|word| bytes[offset..].starts_with(word));
                        let advice = if is_bare { "; write it in quotes" } else { "" };
                        let cause =
                            format!("the JSON cannot be read: {}{advice}", cause_of(&error));
                        break (at.after(&bytes[..offset.min(bytes.len())]), Some(cause));
                    }
                }
                _ => {}
            }
            least = (2 * bytes.len() as u64).min(limits::JSON_VALUE_BYTES + 1);
            if is_all {
                self.searched += rest.size;
                break (at, Some(CUT_SHORT.into()));
            }
            if bytes.len() as u64 > limits::JSON_VALUE_BYTES {
                self.searched += limits::JSON_VALUE_BYTES;
                break (
                    at,
                    Some(format!(
                        "this value is over the limit of {} MiB",
                        limits::JSON_VALUE_BYTES >> 20
                    )),
                );
            }
        };
        if let Some(cause) = cause {
            self.searched += passed.offset - at.offset;
            return Err(self.halt(io, passed, cause).await);
        }
        self.place = passed;
        let bytes = io.bytes(rest.first(passed.offset - at.offset)).await?;
        Ok((at, str::from_utf8(bytes).unwrap_or_default()))
    }

    /// After an item that cannot be read, goes on at the next line if the next item or the end of
    /// the array starts there.
    pub async fn resume(
        &mut self,
        io: &mut ArchiveIo,
        inside: &mut Entered,
    ) -> Result<(), JsonHalt> {
        let column = self.place.column;
        self.skip(io, |byte| byte != b'\n').await?;
        match self.peek(io).await? {
            Some(b'{') if self.place.column == column => inside.is_resumed = true,
            Some(b']') if self.place.column <= column => {}
            _ => return Err(JsonHalt::Reported),
        }
        if self.searched > SEARCHES * self.range.size.max(SEARCHED_FREE_BYTES) {
            let cause = "too many values are never closed, so the rest is not read".into();
            return Err(self.halt(io, self.place, cause).await);
        }
        Ok(())
    }

    pub async fn end(&mut self, io: &mut ArchiveIo) -> Result<(), ArchiveRefusal> {
        // Some editors end a file with NULs or Ctrl-Z.
        if self
            .skip(io, |byte| byte.is_ascii_whitespace() || b"\0\x1a".contains(&byte))
            .await?
            .is_some()
        {
            self.report(
                io,
                self.place,
                ProblemKind::Field,
                "text follows the end of the JSON".into(),
            )
            .await?;
        }
        Ok(())
    }
}
