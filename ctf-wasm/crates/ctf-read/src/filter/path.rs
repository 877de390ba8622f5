//! How fields are named.

use super::tokens::{ParseResult, enclosed, is_plain, quote, unescape};
use crate::{FieldId, Metadata};
use ctf_metadata::{Kind, Scope};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::is_not;
use nom::character::complete::{char, u64};
use nom::combinator::all_consuming;
use nom::multi::many0;
use nom::sequence::{delimited, preceded};
use std::fmt;

/// The scopes that events show, in the order in which a name is looked for.
pub(super) const SCOPES: [Scope; 4] =
    [Scope::Payload, Scope::SpecificContext, Scope::CommonContext, Scope::PacketContext];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum PathStep {
    Name(String),
    Index(u64),
}

impl PathStep {
    pub fn name(&self) -> Option<&str> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }
}

/// A path such as `frame.bytes[0]`. Its first step is a name.
#[derive(Clone, Debug)]
pub(super) struct FieldPath(pub Vec<PathStep>);

impl FieldPath {
    pub fn parse(text: &str) -> Option<Self> {
        let index = delimited(char('['), u64, char(']')).map(PathStep::Index);
        let steps = many0(alt((preceded(char('.'), name), index)));
        let (_, (first, mut steps)) = all_consuming((name, steps)).parse(text).ok()?;
        steps.insert(0, first);
        Some(Self(steps))
    }

    /// The path of a field, with its scope and without the names of variant options.
    pub fn of(metadata: &Metadata, id: FieldId) -> Self {
        let members = metadata.lineage(id).map(|id| &metadata[id]).filter(|field| {
            let holder = field.parent.map(|parent| &metadata[parent].kind);
            matches!(holder, Some(Kind::Structure(_) | Kind::Union(_)))
        });
        let names = members.map(|field| &*field.name).chain([metadata[id].scope.name()]);
        let mut steps: Vec<_> = names.map(|name| PathStep::Name(name.into())).collect();
        steps.reverse();
        Self(steps)
    }

    /// The scope that its first step names.
    pub fn scope(&self) -> Option<Scope> {
        SCOPES.into_iter().find(|scope| self.0[0].name() == Some(scope.name()))
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(place, step)| {
            let dot = if place == 0 { "" } else { "." };
            match step {
                PathStep::Name(name) => write!(out, "{dot}{}", quoted_name(name)),
                PathStep::Index(index) => write!(out, "[{index}]"),
            }
        })
    }
}

/// A name as a step of a path.
pub fn quoted_name(name: &str) -> String {
    if is_plain(name) { name.into() } else { quote(name, '`') }
}

/// Text as a value in an expression.
pub fn quoted_text(text: &str) -> String {
    quote(text, '"')
}

fn name(input: &str) -> ParseResult<'_, PathStep> {
    let quoted = enclosed('`')
        .map(|text| unescape(&text[1..text.len() - 1]).into_iter().map(|found| found.0).collect());
    alt((quoted, is_not(".[]`").map(str::to_owned))).map(PathStep::Name).parse(input)
}

/// What a filter calls a field, with its scope: `payload.frame.length`. It has no control
/// characters.
pub fn field_path(metadata: &Metadata, field: FieldId) -> String {
    FieldPath::of(metadata, field).to_string()
}
