//! The tokens of TSDL. Each parser first passes spaces and comments.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_while, take_while_m_n, take_while1};
use nom::character::complete::{char, satisfy};
use nom::combinator::{not, peek, value};
use nom::error::{ErrorKind, ParseError};
use nom::sequence::{preceded, terminated};
use nom::{Err, IResult, Parser};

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

/// A C integer constant, without a sign.
pub(super) fn integer(input: &str) -> Parse<'_, i128> {
    let input = skip_space(input);
    let (rest, radix) = alt((
        value(16, tag("0x").or(tag("0X"))),
        value(2, tag("0b").or(tag("0B"))),
        value(8, peek(char('0'))),
        value(10, peek(satisfy(|first| first.is_ascii_digit()))),
    ))
    .parse(input)?;
    let (rest, digits) = take_while(continues_word)(rest)?;
    match i128::from_str_radix(digits.trim_end_matches(['u', 'U', 'l', 'L']), radix) {
        Ok(number) => Ok((rest, number)),
        Err(_) => failure(input, "an integer of at most 127 bits"),
    }
}

/// A string or a character constant.
pub(super) struct Quoted<'a> {
    pub text: String,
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
                return Ok((
                    after,
                    Quoted { text: String::from_utf8_lossy(&bytes).into_owned(), flaw },
                ));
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

fn escape(input: &str) -> Parse<'_, Vec<u8>> {
    let digits = |fewest, most, radix| {
        take_while_m_n(fewest, most, move |digit: char| digit.is_digit(radix))
            .map_res(move |digits| u32::from_str_radix(digits, radix))
    };
    let byte = alt((preceded(char('x'), digits(1, 2, 16)), digits(1, 3, 8)));
    let universal =
        alt((preceded(char('u'), digits(4, 4, 16)), preceded(char('U'), digits(8, 8, 16))));
    let simple = nom::character::complete::anychar.map_opt(|letter| {
        "'\"?\\abfnrtv".find(letter).map(|index| vec![b"'\"?\\\x07\x08\x0c\n\r\t\x0b"[index]])
    });
    preceded(
        char('\\'),
        alt((
            byte.map(|code| vec![code as u8]),
            universal
                .map_opt(|code| char::from_u32(code).map(|found| found.to_string().into_bytes())),
            simple,
        )),
    )
    .parse(input)
}

impl<'a, E> nom::error::FromExternalError<&'a str, E> for Mismatch<'a> {
    fn from_external_error(at: &'a str, kind: ErrorKind, _: E) -> Self {
        Self::from_error_kind(at, kind)
    }
}

/// Passes a statement that does not parse: up to its `;`, or to the `}` of the block around it.
pub(super) fn skip_statement(mut input: &str) -> &str {
    let mut depth = 0_usize;
    loop {
        input = skip_space(input);
        if let Ok((rest, _)) = quoted('"')(input) {
            input = rest;
            continue;
        }
        let mut characters = input.chars();
        match characters.next() {
            None => return input,
            Some('/') if input.starts_with("/*") => return &input[input.len()..],
            Some('}') if depth == 0 => return input,
            Some(';') if depth == 0 => return characters.as_str(),
            Some('{') => depth += 1,
            Some('}') => depth -= 1,
            Some(_) => {}
        }
        input = characters.as_str();
    }
}
