//! The tokens of TSDL. Each parser first passes spaces and comments.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_while, take_while_m_n, take_while1};
use nom::character::complete::{char, satisfy};
use nom::combinator::{not, peek, value};
use nom::error::{ErrorKind, ParseError};
use nom::sequence::{preceded, terminated};
use nom::{Err, IResult, Offset, Parser};
use std::borrow::Cow;

/// What the text should have held at `at`.
#[derive(Debug)]
pub(super) struct Mismatch<'a> {
    pub at: &'a str,
    pub expected: &'static str,
}

impl<'a> ParseError<&'a str> for Mismatch<'a> {
    fn from_error_kind(at: &'a str, _: ErrorKind) -> Self {
        Self { at, expected: "a declaration" }
    }

    fn append(_: &'a str, _: ErrorKind, other: Self) -> Self {
        other
    }
}

pub(super) type Parse<'a, T> = IResult<&'a str, T, Mismatch<'a>>;

pub(super) fn failure<'a, T>(at: &'a str, expected: &'static str) -> Parse<'a, T> {
    Err(Err::Failure(Mismatch { at: skip_space(at), expected }))
}

/// Commits to `parser`: if it does not match, there is a syntax error here.
pub(super) fn expect<'a, T>(
    expected: &'static str,
    mut parser: impl Parser<&'a str, Output = T, Error = Mismatch<'a>>,
) -> impl FnMut(&'a str) -> Parse<'a, T> {
    move |input| match parser.parse(input) {
        Err(Err::Error(_)) => failure(input, expected),
        result => result,
    }
}

/// An unclosed comment is left, for the next parser to fail on.
#[inline]
pub(super) fn skip_space(input: &str) -> &str {
    let spaces = input.bytes().take_while(u8::is_ascii_whitespace).count();
    match input.as_bytes().get(spaces) {
        Some(next) if next.is_ascii_graphic() && *next != b'/' => &input[spaces..],
        _ => skip_any_space(input),
    }
}

fn skip_any_space(mut input: &str) -> &str {
    loop {
        input = input.trim_start();
        input = if let Some(comment) = input.strip_prefix("//") {
            comment.trim_start_matches(|next| next != '\n' && next != '\r')
        } else if let Some((_, rest)) =
            input.strip_prefix("/*").and_then(|rest| rest.split_once("*/"))
        {
            rest
        } else {
            return input;
        };
    }
}

pub(super) fn symbol<'a>(text: &'static str) -> impl FnMut(&'a str) -> Parse<'a, &'a str> {
    move |input| tag(text)(skip_space(input))
}

/// `:`, but not the start of `:=`.
pub(super) fn colon(input: &str) -> Parse<'_, &str> {
    terminated(symbol(":"), not(char('='))).parse(input)
}

fn continues_word(next: char) -> bool {
    next.is_alphanumeric() || next == '_'
}

/// An identifier or a keyword.
pub(super) fn word(input: &str) -> Parse<'_, &str> {
    let input = skip_space(input);
    satisfy(|first| first.is_alphabetic() || first == '_')(input)?;
    let ascii = input.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let (rest, _) = take_while(continues_word)(&input[ascii.count()..])?;
    Ok((rest, &input[..input.len() - rest.len()]))
}

pub(super) fn keyword<'a>(text: &'static str) -> impl FnMut(&'a str) -> Parse<'a, &'a str> {
    move |input| terminated(symbol(text), not(satisfy(continues_word))).parse(input)
}

/// An integer constant without a sign, and whether the grammar allows its base and suffix.
pub(super) fn integer(input: &str) -> Parse<'_, (i128, bool)> {
    let input = skip_space(input);
    let (rest, radix) = alt((
        value(16, tag("0x").or(tag("0X"))),
        value(2, tag("0b").or(tag("0B"))),
        value(8, peek(char('0'))),
        value(10, peek(satisfy(|first| first.is_ascii_digit()))),
    ))
    .parse(input)?;
    let (rest, tail) = take_while(continues_word)(rest)?;
    let digits = tail.trim_end_matches(['u', 'U', 'l', 'L']);
    let is_standard = radix != 2
        && matches!(
            tail.as_bytes()[digits.len()..],
            [b'u' | b'U', ref long @ ..] | [ref long @ .., b'u' | b'U'] | ref long
                if matches!(long, b"" | b"l" | b"L" | b"ll" | b"LL")
        );
    match i128::from_str_radix(digits, radix) {
        Ok(number) => Ok((rest, (number, is_standard))),
        Err(_) => failure(input, "an integer of at most 127 bits"),
    }
}

/// A string or a character constant.
pub(super) struct Quoted<'a> {
    pub bytes: Vec<u8>,
    /// The first thing in it that C does not allow.
    pub flaw: Option<(&'a str, &'static str)>,
}

pub(super) fn quoted<'a>(quote: char) -> impl FnMut(&'a str) -> Parse<'a, Quoted<'a>> {
    move |input| {
        let start = skip_space(input);
        let (mut rest, _) = char(quote)(start.strip_prefix('L').unwrap_or(start))?;
        let (mut bytes, mut flaw) = (Vec::new(), None);
        loop {
            let plain: Parse<'_, _> =
                take_while1(|next| ![quote, '\\', '\n', '\0'].contains(&next))(rest);
            rest = if let Ok((after, plain)) = plain {
                bytes.extend(plain.bytes());
                after
            } else if let Some(after) = rest.strip_prefix(quote) {
                return Ok((after, Quoted { bytes, flaw }));
            } else if let Ok((after, escaped)) = escape(rest) {
                bytes.extend(escaped);
                after
            } else if let Some(after) = rest.strip_prefix('\\') {
                flaw.get_or_insert((rest, "this is not an escape sequence"));
                bytes.push(b'\\');
                after
            } else if let Some(after) = rest.strip_prefix('\0') {
                flaw.get_or_insert((rest, "a string cannot hold a NUL"));
                after
            } else {
                return failure(start, "a closing quote on the same line");
            };
        }
    }
}

fn digits(input: &str, fewest: usize, most: usize, radix: u32) -> Parse<'_, u32> {
    let (rest, digits) = take_while_m_n(fewest, most, |digit: char| digit.is_digit(radix))(input)?;
    Ok((rest, u32::from_str_radix(digits, radix).unwrap_or(0)))
}

fn universal(input: &str) -> Parse<'_, char> {
    let (rest, count) = alt((value(4, tag("\\u")), value(8, tag("\\U")))).parse(input)?;
    (|rest| digits(rest, count, count, 16)).map_opt(char::from_u32).parse(rest)
}

/// It takes as many digits as make a byte.
fn hexadecimal(input: &str) -> Parse<'_, u32> {
    let zeros = input.bytes().take_while(|&digit| digit == b'0').count();
    digits(input, 1, zeros + 2, 16)
}

fn escape(input: &str) -> Parse<'_, Vec<u8>> {
    let byte = alt((preceded(char('x'), hexadecimal), |input| digits(input, 1, 3, 8)));
    let simple = nom::character::complete::anychar.map_opt(|letter| {
        "'\"?\\abfnrtv".find(letter).map(|index| vec![b"'\"?\\\x07\x08\x0c\n\r\t\x0b"[index]])
    });
    alt((
        universal.map(|found| found.to_string().into_bytes()),
        preceded(char('\\'), alt((byte.map(|code| vec![code as u8]), simple))),
    ))
    .parse(input)
}

/// The text with each `\u` or `\U` in an identifier as its character. Spaces after the identifier
/// keep every token in its place.
pub(super) fn with_plain_identifiers(text: &str) -> Cow<'_, str> {
    if !text.contains("\\u") && !text.contains("\\U") {
        return text.into();
    }
    let (mut plain, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next() {
        if let Ok((after, letter @ '\u{a0}'..)) = universal(rest) {
            plain.push(letter);
            rest = after;
            continue;
        }
        while !continues_word(next) && plain.len() < text.offset(rest) {
            plain.push(' ');
        }
        let after = skip_piece(rest);
        plain.push_str(&rest[..rest.offset(after)]);
        rest = after;
    }
    plain.into()
}

/// Passes spaces and comments, or what is in quotes, or else a character.
fn skip_piece(input: &str) -> &str {
    let mut characters = input.chars();
    match (characters.next(), skip_space(input)) {
        (_, rest) if rest.len() < input.len() => rest,
        (Some('/'), _) if input.starts_with("/*") => &input[input.len()..],
        (Some(quote @ ('"' | '\'')), _) => {
            quoted(quote)(input).map_or(characters.as_str(), |(rest, _)| rest)
        }
        // Otherwise each escaped quote of an unclosed string would search the rest of its line.
        (Some('\\'), _) if matches!(input.as_bytes().get(1), Some(b'"' | b'\'' | b'\\')) => {
            &input[2..]
        }
        _ => characters.as_str(),
    }
}

/// Passes a statement that does not parse: up to its `;`, or to the `}` of the block around it.
pub(super) fn skip_statement(mut input: &str) -> &str {
    let mut depth = 0_usize;
    loop {
        match input.as_bytes().first() {
            None => return input,
            Some(b'}') if depth == 0 => return input,
            Some(b';') if depth == 0 => return &input[1..],
            Some(b'{') => depth += 1,
            Some(b'}') => depth -= 1,
            Some(_) => {}
        }
        input = skip_piece(input);
    }
}
