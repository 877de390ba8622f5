//! From tokens to a syntax tree.

use super::error::FilterMistake;
use super::tokens::{Operator, Token, TokenKind, tokens};
use ctf_core::limits;

#[derive(Debug)]
pub(super) enum Expression<'a> {
    All(Vec<Self>),
    Any(Vec<Self>),
    Not(Box<Self>),
    Comparison(Comparison<'a>),
    /// A word or a string on its own.
    Search(Token<'a>),
}

#[derive(Clone, Debug)]
pub(super) struct Comparison<'a> {
    pub left: Token<'a>,
    pub operator: Operator,
    pub sign: Token<'a>,
    pub right: Token<'a>,
}

impl Comparison<'_> {
    /// The same, with its sides exchanged.
    pub fn mirrored(&self) -> Self {
        let Self { left, operator, sign, right } = self.clone();
        Self { left: right, operator: operator.mirrored(), sign, right: left }
    }
}

pub(super) fn parse(text: &str) -> Result<Expression<'_>, FilterMistake> {
    if text.len() > limits::FILTER_BYTES {
        let message = format!("the expression is over the limit of {} bytes", limits::FILTER_BYTES);
        return Err(FilterMistake::new(&(0..text.len()), message));
    }
    let mut parser = Parser { tokens: tokens(text)?, next: 0 };
    if parser.peek().kind == TokenKind::End {
        return Ok(Expression::All(Vec::new()));
    }
    let expression = parser.any(0)?;
    parser.take(TokenKind::End).map(|_| expression).ok_or_else(|| parser.stray())
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &Token<'a> {
        &self.tokens[self.next]
    }

    fn advance(&mut self) -> Token<'a> {
        self.next += 1;
        self.tokens[self.next - 1].clone()
    }

    fn take(&mut self, kind: TokenKind) -> Option<Token<'a>> {
        (self.peek().kind == kind).then(|| self.advance())
    }

    fn any(&mut self, depth: usize) -> Result<Expression<'a>, FilterMistake> {
        self.list(TokenKind::Or, Expression::Any, |parser| {
            parser.list(TokenKind::And, Expression::All, |parser| parser.term(depth))
        })
    }

    fn list(
        &mut self,
        separator: TokenKind,
        join: fn(Vec<Expression<'a>>) -> Expression<'a>,
        item: impl Fn(&mut Self) -> Result<Expression<'a>, FilterMistake>,
    ) -> Result<Expression<'a>, FilterMistake> {
        let mut items = vec![item(self)?];
        while self.take(separator).is_some() {
            items.push(item(self)?);
        }
        Ok(if items.len() == 1 { items.remove(0) } else { join(items) })
    }

    fn term(&mut self, depth: usize) -> Result<Expression<'a>, FilterMistake> {
        if depth > limits::FILTER_DEPTH {
            let message =
                format!("this is nested over the limit of {} levels", limits::FILTER_DEPTH);
            return Err(FilterMistake::new(&self.tokens[self.next - 1].span, message));
        }
        if self.take(TokenKind::Not).is_some() {
            return Ok(Expression::Not(self.term(depth + 1)?.into()));
        }
        if let Some(open) = self.take(TokenKind::Open) {
            let inner = self.any(depth + 1)?;
            return match self.take(TokenKind::Close) {
                Some(_) => Ok(inner),
                None if self.peek().kind != TokenKind::End => Err(self.stray()),
                None => Err(FilterMistake::new(&open.span, "this `(` is never closed")),
            };
        }
        let left = self.operand("a comparison or a word")?;
        let TokenKind::Operator(operator) = self.peek().kind else {
            if left.kind == TokenKind::Word && left.text.contains('`') {
                return Err(self.expected("an operator such as `==`"));
            }
            return Ok(Expression::Search(left));
        };
        let sign = self.advance();
        // `AND`, `OR` and `NOT` are likely labels, and cannot be keywords here.
        if self.peek().text.starts_with(char::is_uppercase) {
            self.tokens[self.next].kind = TokenKind::Word;
        }
        let right = self.operand("a value")?;
        Ok(Expression::Comparison(Comparison { left, operator, sign, right }))
    }

    fn operand(&mut self, wanted: &str) -> Result<Token<'a>, FilterMistake> {
        self.take(TokenKind::Word)
            .or_else(|| self.take(TokenKind::Quoted))
            .ok_or_else(|| self.expected(wanted))
    }

    fn expected(&self, wanted: &str) -> FilterMistake {
        let Token { kind, text, span } = self.peek();
        match kind {
            TokenKind::End => {
                FilterMistake::new(span, format!("expected {wanted}, but the expression ends"))
            }
            _ => FilterMistake::new(span, format!("expected {wanted}, not `{text}`")),
        }
    }

    /// For a token that follows a whole term.
    fn stray(&self) -> FilterMistake {
        let Token { kind, text, span } = self.peek();
        let after = self.tokens.get(self.next + 1).map(|token| token.kind);
        let meant = match (kind, text.to_ascii_lowercase().as_str(), after) {
            (TokenKind::Close, ..) => return FilterMistake::new(span, "this `)` closes nothing"),
            (TokenKind::Operator(_), ..) => None,
            (_, "is" | "eq" | "equals", Some(TokenKind::Word | TokenKind::Quoted)) => {
                Some("==".into())
            }
            (_, "like" | "matches", Some(TokenKind::Word | TokenKind::Quoted)) => Some("~".into()),
            (_, "in" | "contains" | "xor" | "+" | "-" | "*" | "/" | "%", _) => None,
            _ => Some(format!("and {text}")),
        };
        self.expected("`and` or `or`").suggest(meant)
    }
}
