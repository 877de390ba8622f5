//! Types as a front end declares them: shared between their uses, with references still by name.

use crate::diagnostic::{At, Outcome, Report};
use crate::{Kind, Length, Scope};
use ctf_core::{Role, limits};
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(crate) struct Type {
    /// An option with no ranges is chosen by the selector's label of the same name.
    pub kind: Kind<Member, Reference>,
    pub alignment: u64,
    pub roles: Vec<Role>,
    pub clock: Option<Arc<str>>,
    pub at: At,
    depth: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub name: Arc<str>,
    pub spelling: Arc<str>,
    pub class: Rc<Type>,
    pub at: At,
}

/// A path to a length or a selector.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub origin: Origin,
    pub path: Vec<Arc<str>>,
    pub at: At,
}

/// Where a path starts.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Origin {
    Scope(Scope),
    /// The enclosing structure that is declared at this place.
    Structure(At),
    /// The nearest enclosing structure, or else earlier scope, in which the path leads somewhere.
    Nearest,
}

impl Member {
    pub fn new(name: &str, class: Rc<Type>, at: At) -> Self {
        let name = Arc::<str>::from(name);
        Self { spelling: name.clone(), name, class, at }
    }

    pub fn unnamed(class: Rc<Type>) -> Self {
        let at = class.at;
        Self::new("", class, at)
    }
}

impl Type {
    /// A type aligned as `alignment` says or as its contents need, whichever is more.
    pub fn new(
        kind: Kind<Member, Reference>,
        alignment: u64,
        at: At,
        report: &mut Report,
    ) -> Outcome<Self> {
        let (mut depth, mut alignment) = (0, alignment);
        let mut include = |member: &Member, aligns: bool| {
            depth = depth.max(member.class.depth + 1);
            alignment = alignment.max(if aligns { member.class.alignment } else { 1 });
        };
        match &kind {
            Kind::Structure(members) | Kind::Union(members) => {
                members.iter().for_each(|member| include(member, true));
            }
            Kind::Array { length: Length::Prefix(prefix), element } => {
                include(prefix, true);
                include(element, true);
            }
            Kind::Text { length: Some(Length::Prefix(inner)), .. }
            | Kind::Array { element: inner, .. } => include(inner, true),
            Kind::Optional { present, .. } => include(&present.field, false),
            Kind::Variant { options, .. } => {
                options.iter().for_each(|option| include(&option.field, false));
            }
            _ => {}
        }
        if depth > limits::NESTING {
            let limit = limits::NESTING;
            return Err(report.error(at, format!("types nest beyond the limit of {limit} levels")));
        }
        Ok(Self { kind, alignment, roles: Vec::new(), clock: None, at, depth })
    }
}

pub(crate) fn checked_alignment(bits: i128, at: At, report: &mut Report) -> Outcome<u64> {
    const LIMIT: u64 = limits::ALIGNMENT_BITS;
    match u64::try_from(bits) {
        Ok(bits) if bits.is_power_of_two() && bits <= LIMIT => Ok(bits),
        Ok(bits) if bits.is_power_of_two() => {
            Err(report.error(at, format!("the alignment is over the limit of {LIMIT} bits")))
        }
        _ => Err(report.error(at, format!("an alignment must be a power of two, not {bits}"))),
    }
}

pub(crate) fn checked_width(bits: i128, at: At, report: &mut Report) -> Outcome<u32> {
    const LIMIT: u32 = limits::NUMBER_BITS;
    match u32::try_from(bits) {
        Ok(bits @ 1..=LIMIT) => Ok(bits),
        _ => Err(report.error(at, format!("a size must be from 1 to {LIMIT} bits, not {bits}"))),
    }
}
