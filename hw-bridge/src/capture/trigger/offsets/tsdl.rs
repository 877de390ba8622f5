//! A clock's offset in TSDL.

use ctf_metadata::ClockClass;

pub const SIGNATURE: &str = "/* CTF 1.8";

/// Its offset in the text, and its own text.
type Token<'a> = (usize, &'a str);

pub fn set_offset(text: &str, clock: &ClockClass) -> String {
    let ClockClass { name, frequency, offset_seconds, offset_cycles, .. } = clock;
    let offsets = format!("\toffset_s = {offset_seconds};\n\toffset = {offset_cycles};\n");
    let tokens = tokens(text);
    let is_it = |(body, _): &(&[Token<'_>], usize)| {
        statements(body).any(|its| matches!(its, [(_, "name"), _, (_, value), ..] if value.trim_matches('"') == name))
    };
    let Some((body, end)) = clock_blocks(&tokens).find(is_it) else {
        return format!(
            "{text}\n\nclock {{\n\tname = \"{name}\";\n\tfreq = {frequency};\n{offsets}}};\n"
        );
    };
    let (mut edited, mut copied) = (String::new(), 0);
    for statement in statements(body) {
        if let [(start, "offset" | "offset_s"), .., (last, sign)] = statement {
            edited += text[copied..*start].trim_end_matches([' ', '\t']);
            copied = last + sign.len();
            copied += usize::from(edited.ends_with('\n') && text[copied..].starts_with('\n'));
        }
    }
    edited + &text[copied..end] + &offsets + &text[end..]
}

/// The tokens inside each, and the offset of its closing brace.
fn clock_blocks<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = (&'t [Token<'a>], usize)> {
    let starts = (0..tokens.len()).filter_map(|index| match &tokens[index..] {
        [(_, "clock"), (_, "{"), rest @ ..] => Some(rest),
        _ => None,
    });
    starts.filter_map(|rest| {
        let length = rest.iter().position(|token| token.1 == "}")?;
        Some((&rest[..length], rest[length].0))
    })
}

fn statements<'t, 'a>(body: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    body.split_inclusive(|token| token.1 == ";")
}

/// Words, literals in quotes and single signs.
fn tokens(text: &str) -> Vec<Token<'_>> {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let comment = |opening: &str, closing: &str| {
            let inside = rest.strip_prefix(opening)?.find(closing);
            Some(inside.map_or(rest.len(), |length| opening.len() + length + closing.len()))
        };
        let length = comment("/*", "*/").or_else(|| comment("//", "\n")).unwrap_or_else(|| {
            let length = match first {
                '"' | '\'' => quoted_length(rest, first),
                _ if is_in_word(first) => rest.find(|next| !is_in_word(next)),
                _ => Some(first.len_utf8()),
            };
            let token = &rest[..length.unwrap_or(rest.len())];
            tokens.push((text.len() - rest.len(), token));
            token.len()
        });
        rest = rest[length..].trim_start();
    }
    tokens
}

fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    let closes = |&(_, character): &(usize, char)| {
        let closes = character == quote && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        closes
    };
    text.char_indices().skip(1).find(closes).map(|(offset, _)| offset + 1)
}
