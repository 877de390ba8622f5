//! Looking past the comments and code fences that JSON may have been put behind.

use ctf_metadata::Aside;

/// The first such aside of `text`, its offset, and the text after all of them. A fence may follow
/// prose or a heading.
pub(super) fn split(text: &str) -> Option<(Aside, usize, &str)> {
    let aside = |at: usize| Aside::at(&text.as_bytes()[at..]);
    let starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at));
    let mut lines = starts.map(|at| text.len() - text[at..].trim_start().len()).peekable();
    let start = *lines.peek()?;
    let mut before_json = lines.take_while(|&at| !text[at..].starts_with('{'));
    let first = before_json.find(|&at| aside(at) == Some(Aside::Fence)).unwrap_or(start);
    let mut rest = &text[first..];
    while Aside::at(rest.as_bytes()).is_some() {
        let end = match rest.strip_prefix("/*") {
            Some(inside) => inside.split_once("*/"),
            None => rest.split_once(['\n', '\r']),
        };
        rest = end?.1.trim_start();
    }
    Some((aside(first)?, first, rest))
}
