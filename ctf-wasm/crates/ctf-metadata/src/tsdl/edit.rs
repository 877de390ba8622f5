//! Changing the `env` block in its text.

use super::tokens::{keyword, skip_space, skip_statement, symbol};
use super::write::quoted;

pub(crate) fn with_setting(text: &str, name: &str, value: &str) -> String {
    let entry = format!("{name} = {};", quoted(value));
    let Some(body) = statements(text).find_map(|(start, _)| {
        let (rest, _) = keyword("env")(start).ok()?;
        symbol("{")(rest).ok().map(|(body, _)| body)
    }) else {
        return format!("{text}\n\nenv {{\n\t{entry}\n}};\n");
    };
    let before = |rest: &str| &text[..text.len() - rest.len()];
    let is_it = |(start, _): &(&str, &str)| {
        start.strip_prefix(name).is_some_and(|rest| symbol("=")(rest).is_ok())
    };
    match statements(body).find(is_it) {
        Some((start, rest)) => format!("{}{entry}{rest}", before(start)),
        None => format!("{}\n\t{entry}{body}", before(body)),
    }
}

/// For each up to the end of the block, the text from its start and the text after it.
fn statements(mut rest: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let start = skip_space(rest);
        rest = skip_statement(start);
        (rest.len() < start.len()).then_some((start, rest))
    })
}
