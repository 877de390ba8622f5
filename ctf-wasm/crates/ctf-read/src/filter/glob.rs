//! Patterns with `*`, `?` and `[a-z]`.

use std::ops::RangeInclusive;

#[derive(Debug, PartialEq)]
enum GlobPart {
    Text(String),
    /// One character that is in these ranges, or that is in none.
    One {
        ranges: Vec<RangeInclusive<char>>,
        is_inside: bool,
    },
    Star,
}

/// A pattern for text.
#[derive(Debug, Default)]
pub struct Glob(Vec<GlobPart>);

impl Glob {
    /// A character that is marked as escaped is itself. So is a `[` that nothing closes.
    pub(super) fn new(mut pattern: &[(char, bool)]) -> Self {
        let mut glob = Self::default();
        while let [first, rest @ ..] = pattern {
            pattern = rest;
            match first {
                ('*', false) => glob.push_star(),
                ('?', false) => glob.0.push(GlobPart::One { ranges: Vec::new(), is_inside: false }),
                ('[', false) => match set(rest) {
                    Some((part, rest)) => {
                        glob.0.push(part);
                        pattern = rest;
                    }
                    None => glob.push('['),
                },
                &(character, _) => glob.push(character),
            }
        }
        glob
    }

    /// One in which only `*` is special.
    pub fn with_stars(pattern: &str) -> Self {
        Self::new(&pattern.chars().map(|letter| (letter, letter != '*')).collect::<Vec<_>>())
    }

    /// Finds `word` anywhere in text that went through [`fold_case`].
    pub(super) fn search(word: &[(char, bool)], has_stars: bool) -> Self {
        let mut glob = Self(vec![GlobPart::Star]);
        for &(character, is_escaped) in word {
            match character {
                '*' if has_stars && !is_escaped => glob.push_star(),
                _ => character.to_lowercase().for_each(|lower| glob.push(lower)),
            }
        }
        glob.push_star();
        glob
    }

    fn push(&mut self, character: char) {
        match self.0.last_mut() {
            Some(GlobPart::Text(text)) => text.push(character),
            _ => self.0.push(GlobPart::Text(character.into())),
        }
    }

    fn push_star(&mut self) {
        if self.0.last() != Some(&GlobPart::Star) {
            self.0.push(GlobPart::Star);
        }
    }

    /// The parts between two stars are best matched as early as they can be, so no choice is ever
    /// taken back.
    pub fn matches(&self, text: &str) -> bool {
        let mut stretches = self.0.split(|part| *part == GlobPart::Star);
        let Some(mut rest) = strip(stretches.next().unwrap_or_default(), text) else {
            return false;
        };
        let Some(last) = stretches.next_back() else { return rest.is_empty() };
        for stretch in stretches {
            let found = match stretch {
                [GlobPart::Text(word)] => rest.split_once(word.as_str()).map(|(_, after)| after),
                _ => rest.char_indices().find_map(|(start, _)| strip(stretch, &rest[start..])),
            };
            let Some(after) = found else { return false };
            rest = after;
        }
        last.iter()
            .try_rfold(rest, |rest, part| match part {
                GlobPart::Text(word) => rest.strip_suffix(word.as_str()),
                _ => rest.strip_suffix(|found| part.admits(found)),
            })
            .is_some()
    }
}

impl GlobPart {
    fn admits(&self, found: char) -> bool {
        matches!(self, Self::One { ranges, is_inside }
            if ranges.iter().any(|range| range.contains(&found)) == *is_inside)
    }
}

/// What follows `parts`, if `text` starts with them.
fn strip<'a>(parts: &[GlobPart], text: &'a str) -> Option<&'a str> {
    parts.iter().try_fold(text, |rest, part| match part {
        GlobPart::Text(word) => rest.strip_prefix(word.as_str()),
        _ => rest.strip_prefix(|found| part.admits(found)),
    })
}

/// The set that follows a `[`, and the rest of the pattern.
fn set(pattern: &[(char, bool)]) -> Option<(GlobPart, &[(char, bool)])> {
    let is_inside = !matches!(pattern.first(), Some(('!' | '^', false)));
    let pattern = &pattern[usize::from(!is_inside)..];
    let end = 1 + pattern.iter().skip(1).position(|&found| found == (']', false))?;
    let (mut members, mut ranges) = (&pattern[..end], Vec::new());
    loop {
        let (range, rest) = match members {
            [(low, _), ('-', false), (high, _), rest @ ..] => (*low..=*high, rest),
            [(only, _), rest @ ..] => (*only..=*only, rest),
            [] => return Some((GlobPart::One { ranges, is_inside }, &pattern[end + 1..])),
        };
        ranges.push(range);
        members = rest;
    }
}

/// `text` in lower case, in `buffer` unless it is so already.
pub(super) fn fold_case<'a>(text: &'a str, buffer: &'a mut String) -> &'a str {
    if text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return text;
    }
    buffer.clear();
    if text.is_ascii() {
        buffer.push_str(text);
        buffer.make_ascii_lowercase();
    } else {
        buffer.extend(text.chars().flat_map(char::to_lowercase));
    }
    buffer
}

#[cfg(test)]
mod tests {
    use super::super::tokens::unescape;
    use super::*;

    fn matches(pattern: &str, text: &str) -> bool {
        Glob::new(&unescape(pattern)).matches(text)
    }

    #[test]
    fn matches_whole_texts() {
        let cases = [
            ("", "", "a"),
            ("a*", "a/b", "ba"),
            ("*.so", "/usr/lib/c.so", "c.so.6"),
            ("ab*ba", "abba", "aba"),
            ("*a?c*d", "abaécxd", "acd"),
            ("cpu[0-2x]", "cpu1", "cpu3"),
            ("*[!0-9]", "9a", "a9"),
            ("[]]", "]", "["),
            ("a[b", "a[b", "ab"),
            (r"\[a\]\*", "[a]*", "a"),
        ];
        for (pattern, good, bad) in cases {
            assert_eq!((matches(pattern, good), matches(pattern, bad)), (true, false), "{pattern}");
        }
    }

    #[test]
    fn does_not_try_every_way_to_share_text_between_stars() {
        assert!(!matches(&format!("{}b", "*a?".repeat(200)), &"a".repeat(10_000)));
    }
}
