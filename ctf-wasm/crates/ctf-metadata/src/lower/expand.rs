//! Giving each use of a type a field of its own.

use super::validate::occupies_bits;
use super::{
    Lowering, Member, NO_LABELLED_OPTION, NOT_AN_ENUMERATION, Reference, Type, work_of_name,
};
use crate::diagnostic::Outcome;
use crate::{Choice, Dialect, Field, Kind, Length, Location, Meaning, Range, Scope};
use ctf_core::{FieldId, limits};
use std::rc::Rc;

impl Lowering<'_> {
    pub(super) fn expand_root(&mut self, scope: Scope, class: &Rc<Type>) -> Outcome<()> {
        // Expanding it up to the limit would take seconds.
        if class.fields > limits::EXPANDED_FIELDS {
            self.spend(class.at, class.fields)?;
        }
        self.roots[scope as usize] = Some(FieldId(self.metadata.fields.len() as u32));
        self.expand(scope, &Member::unnamed(class.clone())).map(drop)
    }

    fn expand(&mut self, scope: Scope, member: &Member) -> Outcome<FieldId> {
        let clock = member.class.clock.as_deref().unwrap_or_default();
        self.spend(member.at, 1 + work_of_name(&member.spelling) + work_of_name(clock))?;
        let id = FieldId(self.metadata.fields.len() as u32);
        let (class, parent) = (&member.class, self.open.last().map(|(parent, _)| *parent));
        self.metadata.fields.push(Field {
            name: member.name.clone(),
            spelling: member.spelling.clone(),
            kind: Kind::Null,
            alignment: class.alignment,
            roles: class.roles.clone(),
            bookkeeping: !class.roles.is_empty(),
            clock: class.clock.clone(),
            annotations: class.annotations.clone(),
            member_attributes: member.attributes.clone(),
            scope,
            parent,
            extent: 1,
            declared_at: member.at,
        });
        if let Some(parent) = parent {
            self.members.insert((parent, member.spelling.clone()), id);
            self.members.entry((parent, member.name.clone())).or_insert(id);
        }
        self.open.push((id, class.clone()));
        self.metadata[id].kind = self.expand_kind(scope, &class.kind)?;
        self.metadata[id].extent = self.metadata.fields.len() as u32 - id.0;
        self.open.pop();
        Ok(id)
    }

    fn expand_kind(&mut self, scope: Scope, kind: &Kind<Member, Reference>) -> Outcome<Kind> {
        Ok(match kind {
            Kind::Null => Kind::Null,
            Kind::Integer(integer) => Kind::Integer(integer.clone()),
            &Kind::Float { layout, exponent_bits } => Kind::Float { layout, exponent_bits },
            Kind::Text { encoding, length } => Kind::Text {
                encoding: *encoding,
                length: length.as_ref().map(|length| self.length(scope, length)).transpose()?,
            },
            Kind::Blob(length) => Kind::Blob(self.length(scope, length)?),
            Kind::Structure(members) => Kind::Structure(self.expand_all(scope, members)?),
            Kind::Union(views) => Kind::Union(self.expand_all(scope, views)?),
            Kind::Array { length, element } => Kind::Array {
                length: self.length(scope, length)?,
                element: self.element(scope, element)?,
            },
            Kind::Optional { selector, present } => {
                let location = self.locate(selector)?;
                let ranges = self.presence(selector, &location, &present.ranges)?;
                let present = Choice { field: self.expand(scope, &present.field)?, ranges };
                Kind::Optional { selector: location, present }
            }
            Kind::Variant { selector, options } => {
                let location = self.locate(selector)?;
                let ranges = disjoint(self.selections(selector, &location, options)?);
                let choice = |(option, ranges): (&Choice<Member>, _)| {
                    Ok(Choice { field: self.expand(scope, &option.field)?, ranges })
                };
                let options = options.iter().zip(ranges).map(choice).collect::<Outcome<_>>()?;
                Kind::Variant { selector: location, options }
            }
        })
    }

    fn expand_all(&mut self, scope: Scope, members: &[Member]) -> Outcome<Vec<FieldId>> {
        members.iter().map(|member| self.expand(scope, member)).collect()
    }

    /// The decoder counts elements of no size, but not the fields in each.
    fn element(&mut self, scope: Scope, element: &Member) -> Outcome<FieldId> {
        const LIMIT: u32 = limits::EMPTY_ELEMENT_FIELDS;
        let id = self.expand(scope, element)?;
        if self.metadata[id].extent <= LIMIT || occupies_bits(&self.metadata, id) {
            return Ok(id);
        }
        let message = format!("an element of no size has more than the limit of {LIMIT} fields");
        Err(self.report.error(element.at, message))
    }

    fn length(&mut self, scope: Scope, length: &Length<Member, Reference>) -> Outcome<Length> {
        Ok(match length {
            Length::Fixed(length) => Length::Fixed(*length),
            Length::Prefix(prefix) => Length::Prefix(self.expand(scope, prefix)?),
            Length::Field(reference) => {
                let location = self.locate(reference)?;
                if !self.target_integers(&location).all(is_unsigned_number) {
                    self.report.violation(reference.at, "a length must be an unsigned integer");
                }
                Length::Field(location)
            }
        })
    }

    /// The values of the selector for which an optional is present.
    fn presence(
        &mut self,
        selector: &Reference,
        location: &Location,
        ranges: &[Range],
    ) -> Outcome<Vec<Range>> {
        let is_boolean = |integer: &crate::Integer| matches!(integer.meaning, Meaning::Boolean);
        if self.target_integers(location).all(is_boolean) {
            if !ranges.is_empty() {
                self.report.violation(selector.at, "a boolean selector takes no ranges");
            }
            return Ok(vec![1..=u64::MAX.into()]);
        }
        if ranges.is_empty() {
            return Err(self
                .report
                .error(selector.at, "a selector that is not a boolean needs ranges"));
        }
        self.check_selector(selector, location, ranges.iter())?;
        Ok(ranges.to_vec())
    }

    /// The values of the selector that choose each option of a variant.
    fn selections(
        &mut self,
        selector: &Reference,
        location: &Location,
        options: &[Choice<Member>],
    ) -> Outcome<Vec<Vec<Range>>> {
        if options.iter().all(|option| option.ranges.is_empty()) {
            return self.selections_by_label(selector, location, options);
        }
        self.check_selector(selector, location, options.iter().flat_map(|option| &option.ranges))?;
        Ok(options.iter().map(|option| option.ranges.clone()).collect())
    }

    fn check_selector<'a>(
        &mut self,
        selector: &Reference,
        location: &Location,
        ranges: impl Iterator<Item = &'a Range> + Clone,
    ) -> Outcome<()> {
        self.spend(selector.at, ranges.clone().count())?;
        let signed = self.target_integers(location).any(|integer| integer.signed);
        if !self
            .target_integers(location)
            .all(|integer| integer.signed == signed && is_number(&integer.meaning))
        {
            self.report.violation(
                selector.at,
                "the selector must be an integer, and always of one signedness",
            );
        }
        let (lowest, highest) =
            if signed { (i64::MIN.into(), i64::MAX.into()) } else { (0, u64::MAX.into()) };
        if ranges.into_iter().any(|range| *range.start() < lowest || *range.end() > highest) {
            self.report.violation(selector.at, "a range is beyond what the selector can hold");
        }
        Ok(())
    }

    fn selections_by_label(
        &mut self,
        selector: &Reference,
        location: &Location,
        options: &[Choice<Member>],
    ) -> Outcome<Vec<Vec<Range>>> {
        let meaning = self.target_integers(location).next().map(|integer| integer.meaning.clone());
        let (Some(Meaning::Enumeration(mappings)), [_]) = (meaning, &location.targets[..]) else {
            return Err(self.report.error(selector.at, NOT_AN_ENUMERATION));
        };
        let ranges = |option: &Choice<Member>| {
            let found = option.field.label_in(&mappings);
            let ranges = found.map_or(&[][..], |mapping| &mapping.ranges);
            self.spend(selector.at, ranges.len().saturating_sub(1)).map(|()| ranges.to_vec())
        };
        let selections: Vec<_> = options.iter().map(ranges).collect::<Outcome<_>>()?;
        if self.metadata.dialect == Dialect::Proposal {
            for (option, _) in options.iter().zip(&selections).filter(|(_, set)| set.is_empty()) {
                self.report
                    .violation(option.field.at, "no label of the tag has this choice's name");
            }
        } else if selections.iter().all(Vec::is_empty) {
            self.report.violation(selector.at, NO_LABELLED_OPTION);
        }
        Ok(selections)
    }

    fn target_integers<'a>(
        &'a self,
        location: &'a Location,
    ) -> impl Iterator<Item = &'a crate::Integer> {
        location.targets.iter().filter_map(|&target| self.metadata[target].kind.integer())
    }
}

/// Leaves each value to one option: that of the range which starts lowest, or is declared first.
fn disjoint(mut options: Vec<Vec<Range>>) -> Vec<Vec<Range>> {
    let mut ranges = Vec::new();
    for (index, option) in options.iter_mut().enumerate() {
        ranges.extend(option.drain(..).map(|range| (range, index)));
    }
    ranges.sort_by_cached_key(|(range, _)| *range.start());
    let mut free = i128::MIN;
    for (range, index) in ranges {
        let rest = free.max(*range.start())..=*range.end();
        if !rest.is_empty() {
            free = rest.end().saturating_add(1);
            options[index].push(rest);
        }
    }
    options
}

pub(crate) fn is_unsigned_number(integer: &crate::Integer) -> bool {
    !integer.signed && is_number(&integer.meaning)
}

fn is_number(meaning: &Meaning) -> bool {
    matches!(meaning, Meaning::Number | Meaning::Character | Meaning::Enumeration(_))
}
