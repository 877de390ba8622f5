//! Changing the `env` block or a `clock` block in the text, and leaving the rest as written.

use super::tokens::{self, keyword, skip_space, skip_statement, symbol, word};
use crate::ClockClass;
use nom::Parser;

pub(crate) fn with_setting(text: &str, name: &str, value: &str) -> String {
    let entry = format!("{name} = {};", quoted(value));
    let Some(body) = blocks(text, "env").next() else {
        return format!("{text}\n\nenv {{\n\t{entry}\n}};\n");
    };
    let before = |rest: &str| &text[..text.len() - rest.len()];
    match statements(body).find(|(start, _)| value_of(name, start).is_some()) {
        Some((start, rest)) => format!("{}{entry}{rest}", before(start)),
        None => format!("{}\n\t{entry}{body}", before(body)),
    }
}

/// Gives the block of `clock` its offsets. A clock that was only implied gets a block.
pub(crate) fn with_offset(text: &str, clock: &ClockClass) -> String {
    let ClockClass { name, frequency, offset_seconds, offset_cycles, .. } = clock;
    let offsets = format!("\toffset_s = {offset_seconds};\n\toffset = {offset_cycles};\n");
    let is_its_name = |value: &str| {
        word(value).is_ok_and(|(_, word)| word == &**name)
            || tokens::quoted('"')(value).is_ok_and(|(_, string)| string.bytes == name.as_bytes())
    };
    let is_its_block = |body: &&str| {
        statements(body).any(|(start, _)| value_of("name", start).is_some_and(is_its_name))
    };
    let Some(body) = blocks(text, "clock").find(is_its_block) else {
        return format!(
            "{text}\n\nclock {{\n\tname = \"{name}\";\n\tfreq = {frequency};\n{offsets}}};\n"
        );
    };
    let (mut edited, mut uncopied) = (String::new(), text);
    for (start, rest) in statements(body) {
        if value_of("offset", start).or(value_of("offset_s", start)).is_some() {
            edited += uncopied[..uncopied.len() - start.len()].trim_end_matches([' ', '\t']);
            uncopied = rest.strip_prefix('\n').filter(|_| edited.ends_with('\n')).unwrap_or(rest);
        }
    }
    let end = block_end(body);
    edited + &uncopied[..uncopied.len() - end.len()] + &offsets + end
}

/// The text after the `=`, if `statement` assigns to `name`.
fn value_of<'a>(name: &str, statement: &'a str) -> Option<&'a str> {
    symbol("=")(statement.strip_prefix(name)?).ok().map(|(value, _)| value)
}

/// For each top-level block of this kind, the text after its opening brace.
fn blocks<'a>(mut rest: &'a str, kind: &'static str) -> impl Iterator<Item = &'a str> {
    std::iter::from_fn(move || {
        loop {
            let start = rest;
            // A block ends at its brace, since a missing `;` after that is forgiven.
            rest = match (word, symbol("{")).parse(start) {
                Ok((body, _)) => block_end(body).strip_prefix('}')?,
                Err(_) => statements(start).next()?.1,
            };
            if let Ok((body, _)) = (keyword(kind), symbol("{")).parse(start) {
                return Some(body);
            }
        }
    })
}

/// The text from the block's closing brace.
fn block_end(body: &str) -> &str {
    skip_space(statements(body).last().map_or(body, |(_, rest)| rest))
}

/// For each statement up to the end of the block, the text from its start and the text after it.
fn statements(mut rest: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let start = skip_space(rest);
        rest = skip_statement(start);
        (rest.len() < start.len()).then_some((start, rest))
    })
}

/// A string literal. Babeltrace reads as many digits as follow `\x`, so escapes are octal.
pub fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            _ if character.is_control() => {
                out.extend(character.to_string().bytes().map(|byte| format!("\\{byte:03o}")));
            }
            _ => out.push(character),
        }
    }
    out + "\""
}
