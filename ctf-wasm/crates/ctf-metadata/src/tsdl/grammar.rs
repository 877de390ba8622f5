//! The grammar of TSDL. A statement that does not parse is reported and passed, so that one run
//! finds every syntax error and keeps every whole declaration.

use super::notes::Notes;
use super::syntax::*;
use super::tokens::*;
use ctf_core::limits;
use foldhash::HashMap;
use nom::branch::alt;
use nom::combinator::{opt, peek, verify};
use nom::multi::{many0, many0_count, many1, separated_list0, separated_list1};
use nom::sequence::{delimited, preceded, terminated};
use nom::{Err, Offset, Parser};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// The bytes of an integer's text, beyond which it is not looked up.
const LONGEST_SHARED: usize = 256;

pub(super) fn parse<'a>(notes: &mut Notes<'a, '_>) -> Vec<Statement<'a>> {
    let mut input = notes.text;
    let grammar =
        Grammar { notes: RefCell::new(notes), depth: Cell::new(0), integers: RefCell::default() };
    let mut statements = Vec::new();
    loop {
        input = grammar.statements(input, &mut statements);
        let Some(rest) = input.strip_prefix('}') else { return statements };
        grammar.notes.borrow_mut().error(input, "this `}` closes nothing");
        input = rest;
    }
}

struct Grammar<'a, 'n, 'r> {
    notes: RefCell<&'n mut Notes<'a, 'r>>,
    depth: Cell<usize>,
    /// By their text, from the keyword to the closing brace.
    integers: RefCell<HashMap<&'a str, Rc<SharedBody<'a>>>>,
}

impl<'a> Grammar<'a, '_, '_> {
    /// Reads statements up to a `}` or the end of the text, and returns the text from there.
    fn statements(&self, mut input: &'a str, statements: &mut Vec<Statement<'a>>) -> &'a str {
        loop {
            input = skip_space(input);
            if input.is_empty() || input.starts_with('}') {
                return input;
            }
            if let Some(rest) = input.strip_prefix(';') {
                input = rest;
                continue;
            }
            let (rest, statement) = match self.terminated_statement(input) {
                Ok(parsed) => parsed,
                Err(Err::Error(mismatch) | Err::Failure(mismatch)) => {
                    let rest = skip_statement(input);
                    if self.depth.get() > 0 && mismatch.at.is_empty() {
                        // The text was cut: the outermost statement says so.
                        return mismatch.at;
                    }
                    (rest, self.broken(input, &mismatch))
                }
                Err(Err::Incomplete(_)) => unreachable!("no parser here is streaming"),
            };
            statements.push(statement);
            input = rest;
        }
    }

    fn broken(
        &self,
        statement: &'a str,
        Mismatch { at, expected }: &Mismatch<'a>,
    ) -> Statement<'a> {
        let mut notes = self.notes.borrow_mut();
        let reported = match at.chars().next() {
            None => notes.error(statement, "the metadata ends before this declaration does"),
            Some('/') if at.starts_with("/*") => notes.error(at, "this comment is never closed"),
            Some(first) => {
                let found = word(at).map_or(&at[..first.len_utf8()], |(_, found)| found);
                notes.error(at, format!("expected {expected}, found `{found}`"))
            }
        };
        Statement::Broken(word(statement).map_or(&statement[..0], |(_, first)| first), reported)
    }

    fn terminated_statement(&self, input: &'a str) -> Parse<'a, Statement<'a>> {
        let (rest, statement) = expect("a declaration", |input| self.statement(input))(input)?;
        let next = skip_space(rest);
        if let Some(after) = next.strip_prefix(';') {
            return Ok((after, statement));
        }
        // Where the statement can only end here, the meaning is plain.
        let ends_line = rest[..rest.offset(next)].contains('\n') && word(next).is_ok();
        match statement {
            Statement::Block { .. } | Statement::Assign { .. } | Statement::Bind { .. }
                if next.starts_with('}') =>
            {
                self.notes.borrow_mut().draft_spelling(rest, "a `;` is missing");
            }
            Statement::Block { .. } => self.notes.borrow_mut().violation(rest, "a `;` is missing"),
            _ if ends_line || next.starts_with('}') => {
                self.notes.borrow_mut().violation(rest, "a `;` is missing")
            }
            _ => return failure(next, "`;`"),
        }
        Ok((rest, statement))
    }

    fn statement(&self, input: &'a str) -> Parse<'a, Statement<'a>> {
        let (rest, key) = path(input)?;
        if let Ok((rest, _)) = symbol(":=")(rest) {
            let (rest, specifier) = self.required_specifier(rest)?;
            return Ok((rest, Statement::Bind { key, specifier }));
        }
        if let Ok((rest, sign)) = symbol("=")(rest) {
            if (keyword("struct"), symbol("{")).parse(rest).is_ok() {
                self.notes.borrow_mut().draft_spelling(sign, "a type is assigned with `:=`");
                let (rest, specifier) = self.specifier(rest)?;
                return Ok((rest, Statement::Bind { key, specifier }));
            }
            let (rest, value) = self.required_value(rest)?;
            return Ok((rest, Statement::Assign { key, value }));
        }
        match key[..] {
            ["typealias"] => self.alias(rest),
            ["typedef"] => self.declaration(rest, Statement::Typedef),
            [keyword] if is_block_keyword(keyword) => {
                let (rest, body) = expect("`{`", |input| self.body(input))(rest)?;
                Ok((rest, Statement::Block { keyword, body }))
            }
            _ => self.declaration(input, Statement::Declare),
        }
    }

    fn nested<T>(
        &self,
        input: &'a str,
        parser: impl FnOnce(&'a str) -> Parse<'a, T>,
    ) -> Parse<'a, T> {
        let depth = self.depth.get();
        if depth > limits::NESTING {
            return failure(input, "nesting within the limit");
        }
        self.depth.set(depth + 1);
        let parsed = parser(input);
        self.depth.set(depth);
        parsed
    }

    fn body(&self, input: &'a str) -> Parse<'a, Vec<Statement<'a>>> {
        let (rest, _) = symbol("{")(input)?;
        self.nested(rest, |rest| {
            let mut statements = Vec::new();
            let (rest, _) = expect("`}`", symbol("}"))(self.statements(rest, &mut statements))?;
            Ok((rest, statements))
        })
    }

    fn alias(&self, input: &'a str) -> Parse<'a, Statement<'a>> {
        let (rest, specifier) = self.required_specifier(input)?;
        let (rest, declarator) = self.declarator(rest)?;
        let (rest, _) = expect("`:=`", symbol(":="))(rest)?;
        let name = (expect("the name of the alias", many1(word)), |input| self.declarator(input));
        let (rest, name) = { name }.parse(rest)?;
        Ok((
            rest,
            Statement::Alias { target: Box::new((specifier, declarator)), name: Box::new(name) },
        ))
    }

    fn declaration(
        &self,
        input: &'a str,
        statement: fn(Specifier<'a>, Vec<Declarator<'a>>) -> Statement<'a>,
    ) -> Parse<'a, Statement<'a>> {
        let (mut rest, mut specifier) = self.required_specifier(input)?;
        // In `unsigned long count`, the last word is the name being declared.
        if let Form::Named(words) = &mut specifier.form
            && let [_, .., last] = words[..]
            && alt((symbol("*"), symbol("("))).parse(rest).is_err()
            && !(is_type_keyword(last) && colon(rest).is_ok())
        {
            rest = &input[input.offset(last)..];
            words.pop();
        }
        let declarator = verify(
            |input| self.declarator(input),
            |found: &Declarator<'_>| found.name.is_some() || found.width.is_some(),
        );
        let (rest, mut declarators) = separated_list0(symbol(","), declarator).parse(rest)?;
        declarators.shrink_to_fit();
        Ok((rest, statement(specifier, declarators)))
    }

    /// Every part of a declarator is optional.
    fn declarator(&self, input: &'a str) -> Parse<'a, Declarator<'a>> {
        let at = skip_space(input);
        if let Ok((rest, name)) = word(at)
            && rest.starts_with(';')
        {
            return Ok((rest, Declarator { at, name: Some(name), ..Declarator::default() }));
        }
        let (rest, pointers) = many0_count((symbol("*"), opt(keyword("const")))).parse(at)?;
        let inner = |input| self.nested(input, |input| self.declarator(input));
        let (rest, inner) =
            opt(delimited(symbol("("), inner, expect("`)`", symbol(")")))).parse(rest)?;
        let (rest, mut declarator) = match inner {
            Some(inner) => (rest, inner),
            None => {
                opt(word).map(|name| Declarator { name, ..Declarator::default() }).parse(rest)?
            }
        };
        let dimension =
            expect("a length", |input| self.nested(input, |input| self.dimension(input)));
        let (rest, dimensions) =
            many0(delimited(symbol("["), dimension, expect("`]`", symbol("]")))).parse(rest)?;
        let (rest, width) =
            opt(preceded(colon, (|input| self.required_value(input)).map(Box::new))).parse(rest)?;
        declarator.dimensions.extend(dimensions);
        Ok((rest, Declarator { at, pointers: pointers + declarator.pointers, width, ..declarator }))
    }

    fn dimension(&self, input: &'a str) -> Parse<'a, Dimension<'a>> {
        let value = terminated(|input| self.value(input), peek(symbol("]")));
        alt((value.map(Dimension::Value), (|input| self.specifier(input)).map(Dimension::Type)))
            .parse(input)
    }

    fn required_specifier(&self, input: &'a str) -> Parse<'a, Specifier<'a>> {
        expect("a type", |input| self.specifier(input))(input)
    }

    fn specifier(&self, input: &'a str) -> Parse<'a, Specifier<'a>> {
        let (rest, at) = preceded(many0_count(keyword("const")), word).parse(input)?;
        let body = |input| self.body(input);
        let (rest, form) = match at {
            "integer" => self.integer(&input[input.offset(at)..], at)?,
            "floating_point" => expect("`{`", body).map(Form::Float).parse(rest)?,
            "string" => opt(body).map(|body| Form::String(body.unwrap_or_default())).parse(rest)?,
            "struct" => {
                let value =
                    terminated(|input| self.required_value(input), expect("`)`", symbol(")")));
                (opt(word), opt(body), opt(preceded((keyword("align"), symbol("(")), value)))
                    .map(|(name, body, alignment)| Form::Struct {
                        name,
                        body,
                        alignment: alignment.map(Box::new),
                    })
                    .parse(rest)?
            }
            "variant" => {
                let tag = delimited(
                    symbol("<"),
                    expect("the path of a tag", path),
                    expect("`>`", symbol(">")),
                );
                (opt(word), opt(tag), opt(body))
                    .map(|(name, tag, body)| Form::Variant { name, tag, body })
                    .parse(rest)?
            }
            "enum" => self.enumeration(rest)?,
            _ => many1(word).map(Form::Named).parse(input)?,
        };
        Ok((rest, Specifier { at, form }))
    }

    /// `input` starts with the keyword `at`.
    fn integer(&self, input: &'a str, at: &'a str) -> Parse<'a, Form<'a>> {
        let start = &input.as_bytes()[..input.len().min(LONGEST_SHARED)];
        let (text, after) = input.split_at(memchr::memchr(b'}', start).map_or(0, |end| end + 1));
        if let Some(body) = self.integers.borrow().get(text) {
            return Ok((after, Form::Integer(body.clone())));
        }
        let remarks = self.notes.borrow().count();
        let (rest, statements) = expect("`{`", |input| self.body(input))(&input[at.len()..])?;
        let are_plain = statements.iter().all(|line| matches!(line, Statement::Assign { .. }));
        let body = Rc::new(SharedBody { at, statements });
        if are_plain && rest.len() == after.len() && self.notes.borrow().count() == remarks {
            self.integers.borrow_mut().insert(text, body.clone());
        }
        Ok((rest, Form::Integer(body)))
    }

    fn enumeration(&self, input: &'a str) -> Parse<'a, Form<'a>> {
        let container = |input| self.nested(input, |input| self.required_specifier(input));
        let enumerators = separated_list0(symbol(","), |input| self.enumerator(input));
        let close = (opt(symbol(",")), expect("`,` or `}`", symbol("}")));
        (
            opt(word),
            opt(preceded(colon, container)),
            opt(delimited(symbol("{"), enumerators, close)),
        )
            .map(|(name, container, body)| Form::Enum {
                name,
                container: container.map(Box::new),
                body,
            })
            .parse(input)
    }

    fn enumerator(&self, input: &'a str) -> Parse<'a, Enumerator<'a>> {
        let value = |input| self.required_value(input);
        let label = alt((|input| self.text('"', input), word.map(str::to_owned)));
        (label, opt(preceded(symbol("="), (value, opt(preceded(symbol("..."), value))))))
            .map(|(label, values)| Enumerator { at: skip_space(input), label, values })
            .parse(input)
    }

    fn required_value(&self, input: &'a str) -> Parse<'a, Value<'a>> {
        expect("a number, a string or a name", |input| self.value(input))(input)
    }

    fn value(&self, input: &'a str) -> Parse<'a, Value<'a>> {
        let inner = |input| self.nested(input, |input| self.value(input));
        let character = (|input| self.text('\'', input)).map_opt(|text| text.chars().next());
        alt((
            integer.map(Literal::Integer),
            preceded(symbol("+"), integer).map(Literal::Integer),
            preceded(symbol("-"), integer).map(|magnitude| Literal::Integer(-magnitude)),
            (|input| self.text('"', input)).map(Literal::Text),
            character.map(|character| Literal::Integer(u32::from(character).into())),
            path.map(Literal::Path),
            delimited(symbol("("), inner, symbol(")")).map(|inner| inner.literal),
        ))
        .map(|literal| Value { at: skip_space(input), literal })
        .parse(input)
    }

    fn text(&self, quote: char, input: &'a str) -> Parse<'a, String> {
        let (rest, Quoted { text, flaw }) = quoted(quote)(input)?;
        if let Some((at, message)) = flaw {
            self.notes.borrow_mut().violation(at, message);
        }
        Ok((rest, text))
    }
}

fn path(input: &str) -> Parse<'_, Path<'_>> {
    match word(input)? {
        (rest, name) if !skip_space(rest).starts_with(['.', '-']) => Ok((rest, vec![name])),
        _ => separated_list1(alt((symbol("."), symbol("->"))), word).parse(input),
    }
}
