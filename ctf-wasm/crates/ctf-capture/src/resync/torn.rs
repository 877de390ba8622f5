//! Telling whether text was put between two events, or inside one.

use super::region::{Region, TEXT_RUN};
use std::ops::Range;

const SHORTEST_LINE: usize = 4;

/// Which of its neighbours a gap has torn.
#[derive(Clone, Copy, Default)]
pub(super) struct Torn {
    pub before: bool,
    pub after: bool,
}

/// `gap` is the bytes between two events, of which the first starts at `before`.
pub(super) fn judge(region: &Region<'_>, before: usize, gap: Range<usize>) -> Torn {
    // A line inside an event pushes as many of the event's own bytes into the gap.
    let is_line = |start: usize| {
        region.text_length(start) >= gap.len() && region.bytes[start + gap.len() - 1] == b'\n'
    };
    let is_own_string =
        |start: usize| start + gap.len() + 1 == gap.start && region.bytes[gap.start - 1] == 0;
    let is_inserted = |start| is_line(start) && !is_own_string(start);
    if gap.len() >= SHORTEST_LINE && !is_line(gap.start) {
        let torn =
            Torn { before: (before..gap.start).any(is_inserted), after: gap.clone().any(is_line) };
        if torn.before || torn.after {
            return torn;
        }
    }
    let Some(text) = inserted_text(region, &gap) else { return Torn::default() };
    // An event with text inside it leaves as many bytes in the gap as it takes from the text.
    let (lead, tail) = (text.start.saturating_sub(gap.start), gap.end.saturating_sub(text.end));
    let ends_line = |end: usize| region.bytes[end - 1] == b'\n';
    Torn {
        before: tail > 0 && text.start + tail <= gap.start,
        after: text.end > gap.end
            && (ends_line(text.end) || (lead > 0 && text.end >= gap.end + lead)),
    }
}

/// The longest text that a gap has any of. If a line ends near its end, it ends there.
fn inserted_text(region: &Region<'_>, gap: &Range<usize>) -> Option<Range<usize>> {
    let inside = gap.clone().max_by_key(|&index| region.text_length(index).min(gap.end - index))?;
    let start = (0..inside)
        .rev()
        .take_while(|&index| region.text_length(index) > 0)
        .last()
        .unwrap_or(inside);
    let end = inside + region.text_length(inside);
    if end.min(gap.end) - inside < TEXT_RUN.min(gap.len()) || end - start < TEXT_RUN {
        return None;
    }
    let line_ends = (inside + 1..=end).filter(|&end| region.bytes[end - 1] == b'\n');
    let nearest = line_ends.min_by_key(|end| end.abs_diff(gap.end));
    let line_end = nearest.filter(|&line_end| line_end >= gap.end || end - line_end < TEXT_RUN);
    Some(start..line_end.unwrap_or(end))
}
