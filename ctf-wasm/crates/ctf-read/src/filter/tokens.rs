//! The words, strings and signs of an expression.

use super::error::{FilterMistake, TextRange};
use ctf_metadata::Printable;
use nom::branch::alt;
use nom::bytes::complete::{is_a, tag};
use nom::character::complete::{anychar, char, hex_digit1, satisfy};
use nom::combinator::{opt, recognize, value};
use nom::multi::{many0_count, many1_count};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};
use std::cmp::Ordering;

pub(super) type ParseResult<'a, T> = IResult<&'a str, T, ()>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Like,
    Unlike,
}

impl Operator {
    /// The one that says the same with its sides exchanged.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
            other => other,
        }
    }

    /// Whether it holds between values in this order. A NaN has none.
    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        let Some(order) = order else { return self.is_negative() };
        match self {
            Self::Equal | Self::Like => order.is_eq(),
            Self::Unequal | Self::Unlike => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }

    pub fn is_negative(self) -> bool {
        matches!(self, Self::Unequal | Self::Unlike)
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::Unequal)
    }

    pub fn is_glob(self) -> bool {
        matches!(self, Self::Like | Self::Unlike)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    /// A path, a number, a label or text: that depends on the traces.
    Word,
    Quoted,
    Operator(Operator),
    And,
    Or,
    Not,
    Open,
    Close,
    End,
}

#[derive(Clone, Debug)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    /// As it was typed.
    pub text: &'a str,
    pub span: TextRange,
}

impl<'a> Token<'a> {
    /// A path that stands by itself.
    pub fn word(text: &'a str) -> Self {
        Self { kind: TokenKind::Word, text, span: 0..text.len() }
    }

    /// Its characters without any quotes, each with whether it was escaped.
    pub fn characters(&self) -> Vec<(char, bool)> {
        unescape(if self.kind == TokenKind::Quoted {
            &self.text[1..self.text.len() - 1]
        } else {
            self.text
        })
    }

    /// The text that it stands for.
    pub fn value(&self) -> String {
        self.characters().into_iter().map(|(character, _)| character).collect()
    }
}

/// The tokens of `text`, and then [`TokenKind::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<Token<'_>>, FilterMistake> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let mut quoted = alt((enclosed('"'), enclosed('\'')));
        let (kind, found) = if let Ok((_, found)) = quoted.parse(rest) {
            (TokenKind::Quoted, found)
        } else if let Ok((_, found)) = sign(rest) {
            (sign_kind(found, &(start..start + found.len()))?, found)
        } else if let (Ok((_, found)), false) = (word(rest), rest.starts_with('\'')) {
            (word_kind(found), found)
        } else {
            let closed = format!("{rest}{}", &rest[..1]);
            let mistake = FilterMistake::new(&(start..text.len()), "this quote is never closed");
            return Err(mistake.suggest(Some(closed).filter(|_| !rest.ends_with('\\'))));
        };
        tokens.push(Token { kind, text: found, span: start..start + found.len() });
        rest = rest[found.len()..].trim_start();
    }
    let end = text.trim_end().len();
    tokens.push(Token { kind: TokenKind::End, text: "", span: end..end });
    Ok(tokens)
}

/// Text between two of `quote`, with them.
pub(super) fn enclosed<'a>(quote: char) -> impl Parser<&'a str, Output = &'a str, Error = ()> {
    let character = alt((preceded(char('\\'), anychar), satisfy(move |found| found != quote)));
    recognize((char(quote), many0_count(character), char(quote)))
}

fn word(input: &str) -> ParseResult<'_, &str> {
    let plain = satisfy(|found| !found.is_whitespace() && !"()<>=!~&|\"`".contains(found));
    recognize(many1_count(alt((enclosed('`'), recognize(plain))))).parse(input)
}

fn word_kind(word: &str) -> TokenKind {
    let keywords = [("and", TokenKind::And), ("or", TokenKind::Or), ("not", TokenKind::Not)];
    let keyword = keywords.into_iter().find(|(keyword, _)| word.eq_ignore_ascii_case(keyword));
    keyword.map_or(TokenKind::Word, |(_, kind)| kind)
}

/// It takes a whole run of signs, so that a mistaken operator is seen as one.
fn sign(input: &str) -> ParseResult<'_, &str> {
    let comparison = recognize((opt(char('!')), is_a("=<>~")));
    alt((comparison, is_a("&"), is_a("|"), tag("!"), tag("("), tag(")"))).parse(input)
}

fn sign_kind(sign: &str, span: &TextRange) -> Result<TokenKind, FilterMistake> {
    let meant = match sign {
        "==" => return Ok(TokenKind::Operator(Operator::Equal)),
        "!=" => return Ok(TokenKind::Operator(Operator::Unequal)),
        "<" => return Ok(TokenKind::Operator(Operator::Less)),
        "<=" => return Ok(TokenKind::Operator(Operator::AtMost)),
        ">" => return Ok(TokenKind::Operator(Operator::Greater)),
        ">=" => return Ok(TokenKind::Operator(Operator::AtLeast)),
        "~" => return Ok(TokenKind::Operator(Operator::Like)),
        "!~" => return Ok(TokenKind::Operator(Operator::Unlike)),
        "&&" => return Ok(TokenKind::And),
        "||" => return Ok(TokenKind::Or),
        "!" => return Ok(TokenKind::Not),
        "(" => return Ok(TokenKind::Open),
        ")" => return Ok(TokenKind::Close),
        "=" | "===" => Some("=="),
        "<>" | "!==" => Some("!="),
        "=<" => Some("<="),
        "=>" => Some(">="),
        "=~" | "~=" | "~~" => Some("~"),
        "&" => Some("&&"),
        "|" => Some("||"),
        _ => None,
    };
    Err(FilterMistake::new(span, format!("`{sign}` is not an operator")).suggest(meant))
}

/// Each character, and whether it was escaped. A backslash that starts no escape is itself.
pub(super) fn unescape(mut text: &str) -> Vec<(char, bool)> {
    let mut characters = Vec::new();
    let mut next = alt((escape.map(|found| (found, true)), anychar.map(|found| (found, false))));
    while let Ok((rest, character)) = next.parse(text) {
        characters.push(character);
        text = rest;
    }
    characters
}

fn escape(input: &str) -> ParseResult<'_, char> {
    let code = delimited(tag("u{"), hex_digit1, char('}'))
        .map_opt(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
    let named = alt((value('\n', char('n')), value('\r', char('r')), value('\t', char('t'))));
    let itself = satisfy(|found| "\\\"'`*?[]".contains(found));
    preceded(char('\\'), alt((code, named, itself))).parse(input)
}

/// `text` between two of `quote`, as an expression would have it.
pub(super) fn quote(text: &str, quote: char) -> String {
    let escaped = text.replace('\\', "\\\\").replace(quote, &format!("\\{quote}"));
    format!("{quote}{}{quote}", Printable(&escaped))
}

/// Whether `name` can be written without quotes wherever a name or a label can stand.
pub(super) fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|found| found.is_alphanumeric() || found == '_')
        && word_kind(name) == TokenKind::Word
}
