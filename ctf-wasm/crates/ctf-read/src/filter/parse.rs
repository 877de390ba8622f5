//! From tokens to a syntax tree.

use super::error::Mistake;
use super::tokens::{Kind, Operator, Token, tokens};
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

pub(super) fn parse(text: &str) -> Result<Expression<'_>, Mistake> {
    if text.len() > limits::FILTER_BYTES {
        let message = format!("the expression is over the limit of {} bytes", limits::FILTER_BYTES);
        return Err(Mistake::new(&(0..text.len()), message));
    }
    let mut parser = Parser { tokens: tokens(text)?, next: 0 };
    if parser.peek().kind == Kind::End {
        return Ok(Expression::All(Vec::new()));
    }
    let expression = parser.any(0)?;
    parser.take(Kind::End).map(|_| expression).ok_or_else(|| parser.stray())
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

    fn take(&mut self, kind: Kind) -> Option<Token<'a>> {
        (self.peek().kind == kind).then(|| self.advance())
    }

    fn any(&mut self, depth: usize) -> Result<Expression<'a>, Mistake> {
        self.list(Kind::Or, Expression::Any, |parser| {
            parser.list(Kind::And, Expression::All, |parser| parser.term(depth))
        })
    }

    fn list(
        &mut self,
        separator: Kind,
        join: fn(Vec<Expression<'a>>) -> Expression<'a>,
        item: impl Fn(&mut Self) -> Result<Expression<'a>, Mistake>,
    ) -> Result<Expression<'a>, Mistake> {
        let mut items = vec![item(self)?];
        while self.take(separator).is_some() {
            items.push(item(self)?);
        }
        Ok(if items.len() == 1 { items.remove(0) } else { join(items) })
    }

    fn term(&mut self, depth: usize) -> Result<Expression<'a>, Mistake> {
        if depth > limits::FILTER_DEPTH {
            let message =
                format!("this is nested over the limit of {} levels", limits::FILTER_DEPTH);
            return Err(Mistake::new(&self.tokens[self.next - 1].span, message));
        }
        if self.take(Kind::Not).is_some() {
            return Ok(Expression::Not(self.term(depth + 1)?.into()));
        }
        if let Some(open) = self.take(Kind::Open) {
            let inner = self.any(depth + 1)?;
            return match self.take(Kind::Close) {
                Some(_) => Ok(inner),
                None if self.peek().kind != Kind::End => Err(self.stray()),
                None => Err(Mistake::new(&open.span, "this `(` is never closed")),
            };
        }
        let left = self.operand("a comparison or a word")?;
        let Kind::Operator(operator) = self.peek().kind else {
            if left.kind == Kind::Word && left.text.contains('`') {
                return Err(self.expected("an operator such as `==`"));
            }
            return Ok(Expression::Search(left));
        };
        let sign = self.advance();
        // `AND`, `OR` and `NOT` are likely labels, and cannot be keywords here.
        if self.peek().text.starts_with(char::is_uppercase) {
            self.tokens[self.next].kind = Kind::Word;
        }
        let right = self.operand("a value")?;
        Ok(Expression::Comparison(Comparison { left, operator, sign, right }))
    }

    fn operand(&mut self, wanted: &str) -> Result<Token<'a>, Mistake> {
        self.take(Kind::Word)
            .or_else(|| self.take(Kind::Quoted))
            .ok_or_else(|| self.expected(wanted))
    }

    fn expected(&self, wanted: &str) -> Mistake {
        let Token { kind, text, span } = self.peek();
        match kind {
            Kind::End => Mistake::new(span, format!("expected {wanted}, but the expression ends")),
            _ => Mistake::new(span, format!("expected {wanted}, not `{text}`")),
        }
    }

    /// For a token that follows a whole term.
    fn stray(&self) -> Mistake {
        let Token { kind, text, span } = self.peek();
        let after = self.tokens.get(self.next + 1).map(|token| token.kind);
        let meant = match (kind, text.to_ascii_lowercase().as_str(), after) {
            (Kind::Close, ..) => return Mistake::new(span, "this `)` closes nothing"),
            (Kind::Operator(_), ..) => None,
            (_, "is" | "eq" | "equals", Some(Kind::Word | Kind::Quoted)) => Some("==".into()),
            (_, "like" | "matches", Some(Kind::Word | Kind::Quoted)) => Some("~".into()),
            (_, "in" | "contains" | "xor" | "+" | "-" | "*" | "/" | "%", _) => None,
            _ => Some(format!("and {text}")),
        };
        self.expected("`and` or `or`").suggest(meant)
    }
}
