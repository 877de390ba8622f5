//! The `key = value` and `key := type` statements of one block, taken by name.

use super::notes::Notes;
use super::syntax::{Literal, SyntaxValue};
use crate::diagnostic::Outcome;
use crate::lower::{Root, Type};
use crate::{Kind, Severity};
use ctf_core::ByteOrder;
use std::borrow::Cow;
use std::rc::Rc;
use uuid::Uuid;

pub(super) enum AttributeContent<'s, 'a> {
    Value(&'s SyntaxValue<'a>),
    Type(Outcome<Rc<Type>>),
}

pub(super) struct Attribute<'s, 'a> {
    pub key: Cow<'a, str>,
    pub at: &'a str,
    pub content: AttributeContent<'s, 'a>,
}

/// A kind of value: what messages call it, and how to read it.
pub(super) struct ValueKind<T>(pub &'static str, pub fn(&Literal<'_>) -> Option<T>);

pub(super) const INTEGER: ValueKind<i128> = ValueKind("an integer", integer);
pub(super) const UNSIGNED: ValueKind<u64> =
    ValueKind("an unsigned integer of 64 bits", |literal| integer(literal)?.try_into().ok());
pub(super) const SIGNED: ValueKind<i64> =
    ValueKind("a signed integer of 64 bits", |literal| integer(literal)?.try_into().ok());
pub(super) const TEXT: ValueKind<String> = ValueKind("a string", |literal| match literal {
    Literal::Text(text) => Some(text.clone()),
    _ => None,
});
pub(super) const NAME: ValueKind<String> =
    ValueKind("a name or a string", |literal| match literal {
        Literal::Path(path) => Some(path.join(".")),
        other => TEXT.1(other),
    });
pub(super) const UUID: ValueKind<Uuid> = ValueKind("a UUID in quotes", |literal| {
    TEXT.1(literal).filter(|text| text.len() == 36).and_then(|text| Uuid::try_parse(&text).ok())
});
pub(super) const BOOLEAN: ValueKind<bool> =
    ValueKind("`true`, `false`, 1 or 0", |literal| match (word(literal), integer(literal)) {
        (Some("true" | "TRUE"), _) | (_, Some(1)) => Some(true),
        (Some("false" | "FALSE"), _) | (_, Some(0)) => Some(false),
        _ => None,
    });
/// `None` is the trace's own order.
pub(super) const BYTE_ORDER: ValueKind<Option<ByteOrder>> =
    ValueKind("`le`, `be`, `network` or `native`", |literal| match word(literal)? {
        "le" => Some(Some(ByteOrder::Little)),
        "be" | "network" => Some(Some(ByteOrder::Big)),
        "native" => Some(None),
        _ => None,
    });

pub(super) fn integer(literal: &Literal<'_>) -> Option<i128> {
    if let Literal::Integer(number) = literal { Some(*number) } else { None }
}

pub(super) fn word<'a>(literal: &Literal<'a>) -> Option<&'a str> {
    if let Literal::Path(path) = literal { (path.len() == 1).then(|| path[0]) } else { None }
}

pub(super) struct Attributes<'s, 'a> {
    /// The block's keyword.
    pub at: &'a str,
    /// Those not taken yet.
    pub rest: Vec<Attribute<'s, 'a>>,
    /// Fails once something that the layout depends on was wrong.
    pub outcome: Outcome<()>,
}

impl<'s, 'a> Attributes<'s, 'a> {
    /// Where `key` is set, or else the block's start.
    pub fn place(&self, key: &str) -> &'a str {
        self.rest.iter().find(|attribute| attribute.key == key).map_or(self.at, |found| found.at)
    }

    /// The value of `key`, if it is one word.
    pub fn word(&self, key: &str) -> Option<&'a str> {
        match self.rest.iter().find(|attribute| attribute.key == key)?.content {
            AttributeContent::Value(value) => word(&value.literal),
            AttributeContent::Type(_) => None,
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.rest.iter().any(|attribute| attribute.key == key)
    }

    /// An attribute that the layout depends on: a wrong one fails the block.
    pub fn vital<T>(
        &mut self,
        key: &str,
        reader: ValueKind<T>,
        notes: &mut Notes<'_, '_>,
    ) -> Option<T> {
        self.value(key, reader, Severity::Error, notes)
    }

    /// A vital attribute that has no default.
    pub fn required<T>(
        &mut self,
        key: &str,
        reader: ValueKind<T>,
        notes: &mut Notes<'_, '_>,
    ) -> Outcome<T> {
        let found = self.vital(key, reader, notes);
        found.ok_or_else(|| match self.outcome {
            Ok(()) => notes.error(self.at, format!("this `{}` needs a `{key}`", self.at)),
            Err(reported) => reported,
        })
    }

    /// An attribute that events can be read without: a wrong one is ignored.
    pub fn optional<T>(
        &mut self,
        key: &str,
        reader: ValueKind<T>,
        notes: &mut Notes<'_, '_>,
    ) -> Option<T> {
        self.value(key, reader, Severity::Violation, notes)
    }

    /// The type of a scope.
    pub fn root(&mut self, key: &str, notes: &mut Notes<'_, '_>) -> Root {
        let attribute = self.take(key, notes)?;
        let root = match attribute.content {
            AttributeContent::Type(Ok(class)) if matches!(class.kind, Kind::Structure(_)) => {
                Ok(class)
            }
            AttributeContent::Type(Err(reported)) => Err(reported),
            _ => Err(notes
                .error(attribute.at, format!("`{key}` must be a structure, assigned with `:=`"))),
        };
        root.inspect_err(|&reported| self.outcome = Err(reported)).ok()
    }

    /// Warns of whatever was not taken.
    pub fn finish(self, notes: &mut Notes<'_, '_>) -> Outcome<()> {
        for Attribute { key, at, .. } in self.rest {
            notes.warning(at, format!("`{key}` means nothing in `{}`, and is ignored", self.at));
        }
        self.outcome
    }

    fn value<T>(
        &mut self,
        key: &str,
        ValueKind(expected, read): ValueKind<T>,
        severity: Severity,
        notes: &mut Notes<'_, '_>,
    ) -> Option<T> {
        let attribute = self.take(key, notes)?;
        let (at, found) = match attribute.content {
            AttributeContent::Value(value) => (value.at, read(&value.literal)),
            AttributeContent::Type(_) => (attribute.at, None),
        };
        if found.is_none() {
            let message = format!("`{key}` must be {expected}");
            match severity {
                Severity::Error => self.outcome = Err(notes.error(at, message)),
                _ => notes.violation(at, message),
            }
        }
        found
    }

    fn take(&mut self, key: &str, notes: &mut Notes<'_, '_>) -> Option<Attribute<'s, 'a>> {
        let mut found = self.rest.extract_if(.., |attribute| attribute.key == key);
        let first = found.next();
        for repeated in found {
            notes.violation(repeated.at, format!("`{key}` is set twice; the first one counts"));
        }
        first
    }
}
