//! The syntax tree of TSDL. Every `&str` in it is a slice of the text, and so also marks a place.

use crate::diagnostic::Reported;
use std::rc::Rc;

/// A block, a structure's body and an attribute list all hold statements. Which of them may stand
/// where is for the later steps to say.
pub(super) enum Statement<'a> {
    /// `event { ... }` and the like.
    Block { keyword: &'a str, body: Vec<Statement<'a>> },
    /// `key = value`
    Assign { key: DottedName<'a>, value: SyntaxValue<'a> },
    /// `key := type`
    Bind { key: DottedName<'a>, specifier: Specifier<'a> },
    /// `typealias target := names`
    Alias { target: Box<(Specifier<'a>, Declarator<'a>)>, names: Vec<(Words<'a>, Declarator<'a>)> },
    /// `typedef type names`
    Typedef(Specifier<'a>, Vec<Declarator<'a>>),
    /// Members, or with no declarator a named structure, variant or enumeration.
    Declare(Specifier<'a>, Vec<Declarator<'a>>),
    /// A statement with a syntax error. It holds the statement's first word.
    Broken(&'a str, Reported),
}

/// Names joined by dots. Never empty.
pub(super) type DottedName<'a> = Vec<&'a str>;

/// The name of a type, such as `unsigned long`. Never empty.
pub(super) type Words<'a> = Vec<&'a str>;

pub(super) struct SyntaxValue<'a> {
    pub at: &'a str,
    pub literal: Literal<'a>,
}

pub(super) enum Literal<'a> {
    Integer(i128),
    Text(String),
    Path(DottedName<'a>),
}

pub(super) struct Specifier<'a> {
    pub at: &'a str,
    pub form: SpecifierForm<'a>,
}

pub(super) enum SpecifierForm<'a> {
    Named(Words<'a>),
    Integer(Rc<SharedBody<'a>>),
    Float(Vec<Statement<'a>>),
    String(Vec<Statement<'a>>),
    Struct {
        name: Option<&'a str>,
        body: Option<Vec<Statement<'a>>>,
        alignment: Option<Box<SyntaxValue<'a>>>,
    },
    Variant {
        name: Option<&'a str>,
        tag: Option<DottedName<'a>>,
        body: Option<Vec<Statement<'a>>>,
    },
    Enum {
        name: Option<&'a str>,
        container: Option<Box<Specifier<'a>>>,
        body: Option<Vec<Enumerator<'a>>>,
    },
}

/// LTTng spells the same few integers out thousands of times. Each spelling is parsed once.
pub(super) struct SharedBody<'a> {
    /// The keyword before its first occurrence, which is where its statements are.
    pub at: &'a str,
    pub statements: Vec<Statement<'a>>,
}

pub(super) struct Enumerator<'a> {
    pub at: &'a str,
    pub label: String,
    pub values: Option<(SyntaxValue<'a>, Option<SyntaxValue<'a>>)>,
}

#[derive(Default)]
pub(super) struct Declarator<'a> {
    pub at: &'a str,
    pub pointers: usize,
    pub name: Option<&'a str>,
    /// From the outermost array inwards.
    pub dimensions: Vec<Dimension<'a>>,
    /// The width of a C bit-field.
    pub width: Option<Box<SyntaxValue<'a>>>,
}

pub(super) enum Dimension<'a> {
    /// A number, the path of a field, or the one-word name of a type.
    Value(SyntaxValue<'a>),
    Type(Specifier<'a>),
}

impl<'a> Statement<'a> {
    /// Its start, or near it.
    pub fn at(&self) -> &'a str {
        match self {
            Self::Block { keyword: at, .. } | Self::Broken(at, _) => at,
            Self::Assign { key, .. } | Self::Bind { key, .. } => key[0],
            Self::Alias { target, .. } => target.0.at,
            Self::Typedef(specifier, _) | Self::Declare(specifier, _) => specifier.at,
        }
    }
}

/// The keywords that C builds type names from.
pub(super) fn is_type_keyword(word: &str) -> bool {
    const WORDS: [&str; 13] = [
        "const",
        "char",
        "double",
        "float",
        "int",
        "long",
        "short",
        "signed",
        "unsigned",
        "void",
        "_Bool",
        "_Complex",
        "_Imaginary",
    ];
    WORDS.contains(&word)
}

/// The keywords that the draft does not have yet.
pub(super) fn is_late_keyword(word: &str) -> bool {
    ["align", "callsite", "clock", "env"].contains(&word)
}

pub(super) fn is_block_keyword(word: &str) -> bool {
    ["trace", "stream", "event", "env", "clock", "callsite"].contains(&word)
}

/// Whether TSDL keeps this word for itself.
pub fn is_keyword(word: &str) -> bool {
    is_reserved(word) || is_type_keyword(word)
}

/// The keywords that cannot be part of a type's name.
pub(super) fn is_reserved(word: &str) -> bool {
    const WORDS: [&str; 9] = [
        "align",
        "enum",
        "floating_point",
        "integer",
        "string",
        "struct",
        "typealias",
        "typedef",
        "variant",
    ];
    WORDS.contains(&word) || is_block_keyword(word)
}
