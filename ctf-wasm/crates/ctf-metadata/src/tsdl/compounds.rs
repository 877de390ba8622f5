//! Structures, variants and arrays.

use super::attributes;
use super::scopes::{MemberTypes, Resolver};
use super::syntax::{
    Declarator, Dimension, DottedName, Literal, Specifier, SpecifierForm, Statement, SyntaxValue,
};
use super::syntax::{is_keyword, is_late_keyword};
use crate::diagnostic::Outcome;
use crate::lower::{
    Member, NO_LABELLED_OPTION, NOT_AN_ENUMERATION, PathOrigin, Reference, Type, checked_alignment,
};
use crate::{Choice, Encoding, Integer, Kind, Layout, Length, Meaning};
use foldhash::HashSet;
use std::rc::Rc;

/// The members of a body, and the alignment that the units of its bit-fields need.
type Members = (Vec<Member>, u64);

impl<'a> Resolver<'a, '_> {
    pub fn specified_type(&mut self, Specifier { at, form }: &Specifier<'a>) -> Outcome<Rc<Type>> {
        match form {
            SpecifierForm::Named(words) => self.lookup(at, &words.join(" ")),
            SpecifierForm::Integer(body) => self.integer(at, body).map(Rc::new),
            SpecifierForm::Float(body) => self.float(at, body).map(Rc::new),
            SpecifierForm::String(body) => self.string(at, body).map(Rc::new),
            SpecifierForm::Struct { name, body, alignment } => {
                let aligned =
                    |resolver: &mut Self, class| resolver.aligned(class, alignment.as_deref());
                let built = body
                    .as_ref()
                    .map(|body| self.structure(at, body).and_then(|class| aligned(self, class)));
                let class = self.tagged_name(at, *name, built)?;
                if body.is_some() || alignment.is_none() {
                    Ok(class)
                } else {
                    let copy = self.copy(at, &class)?;
                    aligned(self, copy).map(Rc::new)
                }
            }
            SpecifierForm::Variant { name, tag, body } => {
                let tag = tag.as_ref().map(|path| self.reference(path));
                let built = body.as_ref().map(|body| self.variant(at, tag.clone(), body));
                let class = self.tagged_name(at, *name, built)?;
                tag.iter().for_each(|tag| self.check_tag(tag, &class));
                let (None, Some(tag)) = (body, tag) else { return Ok(class) };
                let mut class = self.copy(at, &class)?;
                if let Kind::Variant { selector, .. } = &mut class.kind {
                    *selector = tag;
                }
                Ok(Rc::new(class))
            }
            SpecifierForm::Enum { name, container, body } => {
                let built = body.as_ref().map(|body| {
                    let container = match container {
                        Some(container) => self.specified_type(container)?,
                        None => self.lookup(at, "int")?,
                    };
                    self.enumeration(at, &container, body)
                });
                self.tagged_name(at, *name, built)
            }
        }
    }

    pub fn copy(&mut self, at: &str, class: &Type) -> Outcome<Type> {
        let members = match &class.kind {
            Kind::Structure(members) => members.len(),
            Kind::Variant { options, .. } => options.len(),
            _ => 0,
        };
        let names = class.kind.dependency().map_or(0, |reference| reference.path.len());
        self.copied.spend(self.notes.at(at), members + names, self.notes.report)?;
        Ok(class.clone())
    }

    /// Declares `struct NAME` and the like if it has a body, and looks it up if it has none.
    fn tagged_name(
        &mut self,
        keyword: &str,
        name: Option<&str>,
        built: Option<Outcome<Type>>,
    ) -> Outcome<Rc<Type>> {
        match (name, built.map(|built| built.map(Rc::new))) {
            (None, None) => {
                Err(self.notes.error(keyword, format!("`{keyword}` needs a name or a body")))
            }
            (None, Some(class)) => class,
            (Some(name), None) => self.lookup(keyword, &format!("{keyword} {name}")),
            (Some(name), Some(class)) => {
                self.refuse_names(&[name], is_keyword);
                self.define(name, format!("{keyword} {name}"), class.clone());
                class
            }
        }
    }

    fn aligned(&mut self, mut class: Type, alignment: Option<&SyntaxValue<'a>>) -> Outcome<Type> {
        if let Some(value) = alignment {
            let bits =
                checked_alignment(self.number(value)?, self.notes.at(value.at), self.notes.report)?;
            class.alignment = class.alignment.max(bits);
        }
        Ok(class)
    }

    fn structure(&mut self, at: &'a str, body: &[Statement<'a>]) -> Outcome<Type> {
        self.structures.push((self.notes.at(at), MemberTypes::default()));
        let members = self.scoped(|resolver| resolver.members(body, true));
        self.structures.pop();
        let (members, alignment) = members?;
        Type::new(Kind::Structure(members), alignment, self.notes.at(at), self.notes.report)
    }

    /// A named variant may get its tag where it is used. Until then its path is empty.
    fn variant(
        &mut self,
        at: &'a str,
        tag: Option<Reference>,
        body: &[Statement<'a>],
    ) -> Outcome<Type> {
        let (members, _) = self.scoped(|resolver| resolver.members(body, false))?;
        if members.is_empty() {
            self.notes.violation(at, "a variant needs at least one option");
        }
        let at = self.notes.at(at);
        let selector =
            tag.unwrap_or(Reference { origin: PathOrigin::Nearest, path: Vec::new(), at });
        let options =
            members.into_iter().map(|field| Choice { field, ranges: Vec::new() }).collect();
        Type::new(Kind::Variant { selector, options }, 1, at, self.notes.report)
    }

    /// Lowering only sees the variants that some class uses, so this is for the others.
    fn check_tag(&mut self, tag: &Reference, variant: &Type) {
        let (PathOrigin::Structure(at), [first, rest @ ..], Kind::Variant { options, .. }) =
            (tag.origin, &tag.path[..], &variant.kind)
        else {
            return;
        };
        let structure = self.structures.iter().rfind(|(its, _)| *its == at);
        let Some(Ok(class)) = structure.and_then(|(_, members)| members.get(&**first)) else {
            return;
        };
        let mut class = Some(class);
        for name in rest {
            // A path through anything else depends on the data.
            let Some(Kind::Structure(members)) = class.map(|its| &its.kind) else { return };
            if self.copied.spend(tag.at, members.len(), self.notes.report).is_err() {
                return;
            }
            let member = members.iter().find(|its| its.spelling == *name || its.name == *name);
            class = member.map(|member| &member.class);
        }
        let cause = match class.map(|its| &its.kind) {
            Some(Kind::Integer(Integer { meaning: Meaning::Enumeration(mappings), .. })) => {
                let is_labelled =
                    |option: &Choice<Member>| option.field.label_in(mappings).is_some();
                (!options.iter().any(is_labelled)).then_some(NO_LABELLED_OPTION)
            }
            Some(Kind::Variant { .. } | Kind::Array { .. }) => None,
            _ => Some(NOT_AN_ENUMERATION),
        };
        self.useless_tags.extend(cause.map(|cause| (tag.at, cause)));
    }

    /// Goes through the whole body even after an error, to report the others.
    fn members(&mut self, body: &[Statement<'a>], in_structure: bool) -> Outcome<Members> {
        let (mut members, mut outcome) = ((Vec::new(), 1), Ok(()));
        let mut names = HashSet::default();
        for statement in body {
            let (specifier, declarators) = match statement {
                Statement::Declare(specifier, declarators) if !declarators.is_empty() => {
                    (specifier, declarators)
                }
                other => {
                    outcome = outcome.and(self.declare_types(other));
                    continue;
                }
            };
            for (declarator, class) in self.declared_types(specifier, declarators) {
                outcome = outcome.and(
                    class.clone().and_then(|class| self.member(declarator, class, &mut members)),
                );
                let Some(name) = declarator.name else { continue };
                if !names.insert(name) {
                    self.notes.violation(name, format!("a second field here is named `{name}`"));
                }
                if let Some((_, visible)) = self.structures.last_mut().filter(|_| in_structure) {
                    visible.insert(name, class);
                }
            }
        }
        unescape_names(&mut members.0);
        outcome.map(|()| members)
    }

    fn member(
        &mut self,
        declarator: &Declarator<'a>,
        mut class: Rc<Type>,
        (members, alignment): &mut Members,
    ) -> Outcome<()> {
        self.require_tag(declarator.at, &class)?;
        if let Some(width) = &declarator.width {
            *alignment = class.alignment.max(*alignment);
            class = Rc::new(self.bit_field(&class, width)?);
        }
        let name = declarator.name.unwrap_or_default();
        if is_keyword(name) {
            let message = format!("the keyword `{name}` cannot name a field; write `_{name}`");
            match is_late_keyword(name) {
                true => self.late_violations.push((self.notes.at(name), message)),
                false => self.notes.violation(name, message),
            }
        }
        members.push(Member::new(name, class, self.notes.at(declarator.at)));
        Ok(())
    }

    fn require_tag(&mut self, at: &str, class: &Type) -> Outcome<()> {
        match &class.kind {
            Kind::Variant {
                selector: Reference { origin: PathOrigin::Nearest, path, .. }, ..
            } if path.is_empty() => {
                Err(self.notes.error(at, "this variant needs a tag, as in `variant <tag>`"))
            }
            _ => Ok(()),
        }
    }

    /// Wraps `element` in the arrays that `declarator` has.
    pub fn with_dimensions(
        &mut self,
        element: Rc<Type>,
        declarator: &Declarator<'a>,
    ) -> Outcome<Rc<Type>> {
        declarator.dimensions.iter().try_rfold(element, |element, dimension| {
            self.require_tag(declarator.at, &element)?;
            let (length, alignment) = (self.length(dimension)?, element.alignment);
            let kind = match element.kind {
                Kind::Integer(Integer {
                    meaning: Meaning::Character,
                    layout: Some(Layout { bits: 8, .. }),
                    ..
                }) if alignment == 8 => {
                    Kind::Text { encoding: Encoding::Utf8, length: Some(length) }
                }
                _ => Kind::Array { length, element: Member::unnamed(element) },
            };
            Type::new(kind, alignment, self.notes.at(declarator.at), self.notes.report).map(Rc::new)
        })
    }

    fn length(&mut self, dimension: &Dimension<'a>) -> Outcome<Length<Member, Reference>> {
        let value = match dimension {
            Dimension::Value(value) => value,
            Dimension::Type(specifier) => {
                let class = self.specified_type(specifier)?;
                return self.prefix(specifier.at, class);
            }
        };
        let as_type =
            attributes::word(&value.literal).filter(|name| self.find_member(name).is_none());
        if let Some(class) = as_type.and_then(|name| self.find(name)) {
            return self.prefix(value.at, class?);
        }
        let count = match &value.literal {
            Literal::Path(path) if matches!(path[..], ["env", _, ..]) => {
                self.environment_number(path)?
            }
            Literal::Path(path) => return Ok(Length::Field(self.reference(path))),
            _ => self.number(value)?,
        };
        let count = count.try_into().map_err(|_| {
            self.notes.error(value.at, format!("an array cannot have {count} elements"))
        });
        count.map(Length::Fixed)
    }

    fn prefix(&mut self, at: &str, class: Rc<Type>) -> Outcome<Length<Member, Reference>> {
        if class.kind.integer().is_none() {
            return Err(self.notes.error(at, "the type of a length must be an integer"));
        }
        self.notes
            .draft_spelling(at, "a length is a number or the name of an earlier field, not a type");
        Ok(Length::Prefix(Member::unnamed(class)))
    }

    fn environment_number(&mut self, path: &DottedName<'a>) -> Outcome<i128> {
        let name = path[1..].join(".");
        match self.environment.get(&name) {
            Some(number) => Ok(*number),
            None => Err(self.notes.error(path[0], format!("`env` has no integer named `{name}`"))),
        }
    }
}

/// Drops one leading underscore from each name, unless a sibling already has the shorter name.
fn unescape_names(members: &mut [Member]) {
    let mut shortest_first: Vec<_> = members.iter_mut().collect();
    shortest_first.sort_by_cached_key(|member| member.spelling.len());
    let mut taken = HashSet::default();
    for member in shortest_first {
        if let Some(name) = member.spelling.strip_prefix('_').filter(|name| !taken.contains(*name))
        {
            member.name = name.into();
        }
        taken.insert(member.name.clone());
    }
}
