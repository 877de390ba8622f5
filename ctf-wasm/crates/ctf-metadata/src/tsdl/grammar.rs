//! The grammar of TSDL. A statement that does not parse is reported and passed, so that one run
//! finds every syntax error and keeps every whole declaration.

use super::notes::Notes;
use super::syntax::*;
use super::tokens::*;
use crate::diagnostic::{Outcome, Reported};
use crate::lower::too_deep;
use ctf_core::limits;
use foldhash::HashMap;
use nom::branch::alt;
use nom::combinator::{not, opt, peek, verify};
use nom::multi::{many0, many0_count, many1, separated_list0, separated_list1};
use nom::sequence::{delimited, preceded, terminated};
use nom::{Err, Offset, Parser};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// The bytes of an integer's text, beyond which it is not looked up.
const LONGEST_SHARED: usize = 256;

/// What a mismatch expects when it is only too deep.
const LESS_NESTING: &str = "";

/// The outermost statements, each with its text.
pub(super) fn parse<'a>(notes: &mut Notes<'a, '_>) -> Outcome<Vec<(Statement<'a>, &'a str)>> {
    let mut input = notes.text;
    let (depth, parts, refusal, integers) = Default::default();
    let grammar = Grammar {
        notes: RefCell::new(notes),
        depth,
        parts,
        refusal,
        closed: Cell::new(input),
        integers,
    };
    let mut statements = Vec::new();
    loop {
        input = grammar.statements(input, |statement, text| statements.push((statement, text)));
        if let (Err(_), Some(reported)) = (grammar.spend(input, 1), grammar.refusal.get()) {
            return Err(reported);
        }
        let Some(rest) = input.strip_prefix('}') else { return Ok(statements) };
        grammar.notes.borrow_mut().error(input, "this `}` closes nothing");
        input = rest;
    }
}

struct Grammar<'a, 'n, 'r> {
    notes: RefCell<&'n mut Notes<'a, 'r>>,
    depth: Cell<usize>,
    /// Parsed so far. One can take a hundred times the memory of its text.
    parts: Cell<usize>,
    refusal: Cell<Option<Reported>>,
    /// The text after the last body, which a statement that is broken later need not pass again.
    closed: Cell<&'a str>,
    /// By their text, from the keyword to the closing brace.
    integers: RefCell<HashMap<&'a str, Rc<SharedBody<'a>>>>,
}

impl<'a> Grammar<'a, '_, '_> {
    /// Reads statements up to a `}` or the end of the text, and returns the text from there.
    fn statements(
        &self,
        mut input: &'a str,
        mut add: impl FnMut(Statement<'a>, &'a str),
    ) -> &'a str {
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
                    if self.refusal.get().is_some()
                        || self.depth.get() > 0 && mismatch.at.is_empty()
                    {
                        // The text is cut or too long: the outermost level says so.
                        return &input[input.len()..];
                    }
                    let unread = &input[input.len().saturating_sub(self.closed.get().len())..];
                    (skip_statement(unread), self.broken(input, &mismatch))
                }
                Err(Err::Incomplete(_)) => unreachable!("no parser here is streaming"),
            };
            add(statement, &input[..input.len() - rest.len()]);
            input = rest;
        }
    }

    fn spend(&self, input: &'a str, parts: usize) -> Parse<'a, ()> {
        const LIMIT: usize = limits::TSDL_PARTS;
        self.parts.set(self.parts.get() + parts);
        if self.parts.get() <= LIMIT {
            return Ok((input, ()));
        }
        if self.refusal.get().is_none() {
            let notes = &mut **self.notes.borrow_mut();
            let message = format!("the declarations have more than the limit of {LIMIT} parts");
            self.refusal.set(Some(notes.report.refusal(notes.at(input), message)));
        }
        failure(input, "less")
    }

    /// A path or the name of a type, once its further words are counted.
    fn counted(&self, (rest, words): (&'a str, Words<'a>)) -> Parse<'a, Words<'a>> {
        self.spend(rest, words.len() - 1).map(|_| (rest, words))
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
            Some(_) if *expected == LESS_NESTING => notes.error(at, too_deep()),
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
            // As in C, a declaration may have several specifiers.
            Statement::Declare(_, ref names)
                if names.is_empty()
                    && self.depth.get() == 0
                    && matches!(word(next), Ok((_, "struct" | "variant" | "enum"))) => {}
            _ if ends_line || next.starts_with('}') => {
                self.notes.borrow_mut().violation(rest, "a `;` is missing")
            }
            _ => return failure(next, "`;`"),
        }
        Ok((rest, statement))
    }

    fn statement(&self, input: &'a str) -> Parse<'a, Statement<'a>> {
        self.spend(input, 1)?;
        let (rest, key) = self.counted(path(input)?)?;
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
            ["typedef"] => self.declaration(rest, true),
            [keyword] if is_block_keyword(keyword) => {
                let (rest, body) = expect("`{`", |input| self.body(input))(rest)?;
                Ok((rest, Statement::Block { keyword, body }))
            }
            ["const"] => match (qualifiers, keyword("typedef")).parse(rest) {
                Ok((rest, _)) => self.declaration(rest, true),
                Err(_) => self.declaration(input, false),
            },
            _ => self.declaration(input, false),
        }
    }

    fn nested<T>(
        &self,
        input: &'a str,
        parser: impl FnOnce(&'a str) -> Parse<'a, T>,
    ) -> Parse<'a, T> {
        let depth = self.depth.get();
        if depth > limits::NESTING {
            return failure(input, LESS_NESTING);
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
            let (rest, _) =
                expect("`}`", symbol("}"))(self.statements(rest, |its, _| statements.push(its)))?;
            self.closed.set(rest);
            statements.shrink_to_fit();
            Ok((rest, statements))
        })
    }

    fn alias(&self, input: &'a str) -> Parse<'a, Statement<'a>> {
        let (rest, specifier) = self.required_specifier(input)?;
        let (rest, declarator) = self.declarator(rest)?;
        let (rest, _) = expect("`:=`", symbol(":="))(rest)?;
        let name = |input| {
            let (rest, words) =
                self.counted(expect("the name of the alias", many1(word))(input)?)?;
            self.declarator(rest).map(|(rest, declarator)| (rest, (words, declarator)))
        };
        let (rest, mut names) = separated_list1(symbol(","), name).parse(rest)?;
        names.shrink_to_fit();
        Ok((rest, Statement::Alias { target: Box::new((specifier, declarator)), names }))
    }

    /// As in C, `typedef` may also follow the type.
    fn declaration(&self, input: &'a str, mut is_typedef: bool) -> Parse<'a, Statement<'a>> {
        let (mut rest, mut specifier) = self.required_specifier(input)?;
        // In `unsigned long count`, the last word is the name being declared.
        if let SpecifierForm::Named(words) = &mut specifier.form
            && let [_, .., last] = words[..]
            && alt((symbol("*"), symbol("("))).parse(rest).is_err()
            && !(is_type_keyword(last) && colon(rest).is_ok())
        {
            rest = &input[input.offset(last)..];
            words.pop();
        }
        if let SpecifierForm::Named(words) = &mut specifier.form {
            if let Some(index) = words[1..].iter().position(|&word| word == "typedef") {
                words.remove(index + 1);
                is_typedef = true;
            }
        } else if let Ok((after, _)) = (qualifier("typedef"), qualifiers).parse(rest) {
            (rest, is_typedef) = (after, true);
        } else if !is_typedef && starts_statement(rest) {
            return Ok((rest, Statement::Declare(specifier, Vec::new())));
        }
        let declarator = verify(
            |input| self.declarator(input),
            |found: &Declarator<'_>| found.name.is_some() || found.width.is_some(),
        );
        let (rest, mut declarators) = separated_list0(symbol(","), declarator).parse(rest)?;
        declarators.shrink_to_fit();
        let statement = if is_typedef { Statement::Typedef } else { Statement::Declare };
        Ok((rest, statement(specifier, declarators)))
    }

    /// Every part of a declarator is optional.
    fn declarator(&self, input: &'a str) -> Parse<'a, Declarator<'a>> {
        let at = skip_space(input);
        self.spend(at, 1)?;
        if let Ok((rest, name)) = word(at)
            && rest.starts_with(';')
        {
            return Ok((rest, Declarator { at, name: Some(name), ..Declarator::default() }));
        }
        let (rest, pointers) =
            many0_count((symbol("*"), many0_count(keyword("const")))).parse(at)?;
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
        declarator.dimensions.reserve_exact(dimensions.len());
        declarator.dimensions.extend(dimensions);
        Ok((rest, Declarator { at, pointers: pointers + declarator.pointers, width, ..declarator }))
    }

    fn dimension(&self, input: &'a str) -> Parse<'a, Dimension<'a>> {
        self.spend(input, 1)?;
        let value = terminated(|input| self.value(input), peek(symbol("]")));
        alt((value.map(Dimension::Value), (|input| self.specifier(input)).map(Dimension::Type)))
            .parse(input)
    }

    fn required_specifier(&self, input: &'a str) -> Parse<'a, Specifier<'a>> {
        expect("a type", |input| self.specifier(input))(input)
    }

    fn specifier(&self, input: &'a str) -> Parse<'a, Specifier<'a>> {
        let (rest, at) = preceded(qualifiers, word).parse(input)?;
        let body = |input| self.body(input);
        let (rest, form) = match at {
            "integer" => self.integer(&input[input.offset(at)..], at)?,
            "floating_point" => expect("`{`", body).map(SpecifierForm::Float).parse(rest)?,
            "string" => {
                opt(body).map(|body| SpecifierForm::String(body.unwrap_or_default())).parse(rest)?
            }
            "struct" => {
                let value =
                    terminated(|input| self.required_value(input), expect("`)`", symbol(")")));
                (opt(word), opt(body), opt(preceded((keyword("align"), symbol("(")), value)))
                    .map(|(name, body, alignment)| SpecifierForm::Struct {
                        name,
                        body,
                        alignment: alignment.map(Box::new),
                    })
                    .parse(rest)?
            }
            "variant" => {
                let path = (|input| self.value(input)).map_opt(|value| match value.literal {
                    Literal::Path(path) => Some(path),
                    _ => None,
                });
                let tag = delimited(
                    symbol("<"),
                    expect("the path of a tag", path),
                    expect("`>`", symbol(">")),
                );
                (opt(word), opt(tag), opt(body))
                    .map(|(name, tag, body)| SpecifierForm::Variant { name, tag, body })
                    .parse(rest)?
            }
            "enum" => self.enumeration(rest)?,
            _ => {
                let (rest, words) = many1(word).parse(input)?;
                // The last may be the name being declared, which is counted as that.
                self.spend(rest, words.len().saturating_sub(2))?;
                (rest, SpecifierForm::Named(words))
            }
        };
        Ok((qualifiers(rest)?.0, Specifier { at, form }))
    }

    /// `input` starts with the keyword `at`.
    fn integer(&self, input: &'a str, at: &'a str) -> Parse<'a, SpecifierForm<'a>> {
        let start = &input.as_bytes()[..input.len().min(LONGEST_SHARED)];
        let (text, after) = input.split_at(memchr::memchr(b'}', start).map_or(0, |end| end + 1));
        if let Some(body) = self.integers.borrow().get(text) {
            return Ok((after, SpecifierForm::Integer(body.clone())));
        }
        let remarks = self.notes.borrow().count();
        let (rest, statements) = expect("`{`", |input| self.body(input))(&input[at.len()..])?;
        let are_plain = statements.iter().all(|line| matches!(line, Statement::Assign { .. }));
        let body = Rc::new(SharedBody { at, statements });
        if are_plain && rest.len() == after.len() && self.notes.borrow().count() == remarks {
            self.integers.borrow_mut().insert(text, body.clone());
        }
        Ok((rest, SpecifierForm::Integer(body)))
    }

    fn enumeration(&self, input: &'a str) -> Parse<'a, SpecifierForm<'a>> {
        let container = |input| self.nested(input, |input| self.required_specifier(input));
        let enumerators = separated_list0(symbol(","), |input| self.enumerator(input));
        let close = (opt(symbol(",")), expect("`,` or `}`", symbol("}")));
        (
            opt(word),
            opt(preceded(colon, container)),
            opt(delimited(symbol("{"), enumerators, close)),
        )
            .map(|(name, container, body)| SpecifierForm::Enum {
                name,
                container: container.map(Box::new),
                body,
            })
            .parse(input)
    }

    fn enumerator(&self, input: &'a str) -> Parse<'a, Enumerator<'a>> {
        let value = |input| self.required_value(input);
        self.spend(input, limits::PARTS_PER_LABEL)?;
        let label = alt((|input| self.text(input), word.map(str::to_owned)));
        (label, opt(preceded(symbol("="), (value, opt(preceded(symbol("..."), value))))))
            .map(|(label, values)| Enumerator { at: skip_space(input), label, values })
            .parse(input)
    }

    fn required_value(&self, input: &'a str) -> Parse<'a, SyntaxValue<'a>> {
        expect("a number, a string or a name", |input| self.value(input))(input)
    }

    fn value(&self, input: &'a str) -> Parse<'a, SyntaxValue<'a>> {
        let at = skip_space(input);
        let (rest, literal) = match at.as_bytes().first() {
            Some(&sign @ (b'+' | b'-')) => match self.operand(&at[1..])? {
                (rest, Literal::Integer(number)) => {
                    (rest, Literal::Integer(if sign == b'-' { -number } else { number }))
                }
                _ => return failure(&at[1..], "a number"),
            },
            _ => self.operand(at)?,
        };
        Ok((rest, SyntaxValue { at, literal }))
    }

    fn operand(&self, input: &'a str) -> Parse<'a, Literal<'a>> {
        let inner = |input| self.nested(input, |input| self.value(input));
        let character = (|input| self.quoted('\'', input)).map_opt(|bytes| match bytes[..] {
            [byte] => Some(byte.into()),
            _ => String::from_utf8_lossy(&bytes).chars().next().map(u32::from),
        });
        alt((
            (|input| self.number(input)).map(Literal::Integer),
            (|input| self.text(input)).map(Literal::Text),
            character.map(|code| Literal::Integer(code.into())),
            (|input| self.counted(path(input)?)).map(Literal::Path),
            delimited(symbol("("), inner, symbol(")")).map(|inner| inner.literal),
        ))
        .parse(input)
    }

    fn number(&self, input: &'a str) -> Parse<'a, i128> {
        let (rest, (number, is_standard)) = integer(input)?;
        if !is_standard {
            let message = "TSDL has no integers of this base or suffix";
            self.notes.borrow_mut().violation(skip_space(input), message);
        }
        Ok((rest, number))
    }

    fn text(&self, input: &'a str) -> Parse<'a, String> {
        let (rest, bytes) = self.quoted('"', input)?;
        Ok((rest, String::from_utf8_lossy(&bytes).into_owned()))
    }

    fn quoted(&self, quote: char, input: &'a str) -> Parse<'a, Vec<u8>> {
        let (rest, Quoted { bytes, flaw }) = quoted(quote)(input)?;
        if let Some((at, message)) = flaw {
            self.notes.borrow_mut().violation(at, message);
        }
        Ok((rest, bytes))
    }
}

/// A keyword that qualifies a type, unless it stands where only a field's name can.
fn qualifier<'a>(text: &'static str) -> impl FnMut(&'a str) -> Parse<'a, &'a str> {
    move |input| terminated(keyword(text), not(symbol(";"))).parse(input)
}

/// With a keyword that cannot be a field's name, by what follows it.
fn starts_statement(input: &str) -> bool {
    word(input).is_ok_and(|(rest, first)| {
        is_reserved(first) && (word(rest).is_ok() || symbol("{")(rest).is_ok())
    })
}

fn qualifiers(input: &str) -> Parse<'_, usize> {
    many0_count(qualifier("const")).parse(input)
}

fn path(input: &str) -> Parse<'_, DottedName<'_>> {
    match word(input)? {
        (rest, name) if !skip_space(rest).starts_with(['.', '-']) => Ok((rest, vec![name])),
        _ => separated_list1(alt((symbol("."), symbol("->"))), word).parse(input),
    }
}
