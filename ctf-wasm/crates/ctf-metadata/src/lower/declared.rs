//! Types as a front end declares them: shared between their uses, with references still by name.

use crate::diagnostic::{At, Outcome, Report, Reported};
use crate::{Annotations, Kind, Length, Mapping, Mappings, Scope};
use ctf_core::{Role, limits};
use foldhash::HashSet;
use std::num::NonZeroU64;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) const NOT_AN_ENUMERATION: &str = "a variant's tag must be one enumeration field";
pub(crate) const NO_LABELLED_OPTION: &str =
    "no option of the variant is named after a label of its tag";

/// A kind of type, and the least alignment that it asks for.
pub(crate) type Declared = Outcome<(Kind<Member, Reference>, u64)>;

#[derive(Clone, Debug)]
pub(crate) struct Type {
    /// An option with no ranges is chosen by the selector's label of the same name.
    pub kind: Kind<Member, Reference>,
    pub alignment: u64,
    pub roles: Vec<Role>,
    pub clock: Option<Arc<str>>,
    pub annotations: Option<Arc<Annotations>>,
    pub at: At,
    /// How many fields a use of it expands to.
    pub fields: usize,
    depth: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub name: Arc<str>,
    pub spelling: Arc<str>,
    pub class: Rc<Type>,
    pub attributes: Option<Arc<str>>,
    pub at: At,
}

/// A path to a length or a selector.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub origin: PathOrigin,
    pub path: Vec<Arc<str>>,
    pub at: At,
}

/// Where a path starts.
#[derive(Clone, Copy, Debug)]
pub(crate) enum PathOrigin {
    Scope(Scope),
    /// The enclosing structure that is declared at this place.
    Structure(At),
    /// The nearest enclosing structure, or else earlier scope, in which the path leads somewhere.
    Nearest,
    /// The nearest enclosing structure in which the path leads somewhere.
    Enclosing,
    /// The enclosing structure that is this many levels outside the innermost.
    Ancestor(usize),
}

impl Member {
    pub fn new(name: &str, class: Rc<Type>, at: At) -> Self {
        let name = Arc::<str>::from(name);
        Self { spelling: name.clone(), name, class, attributes: None, at }
    }

    pub fn unnamed(class: Rc<Type>) -> Self {
        let at = class.at;
        Self::new("", class, at)
    }

    /// The label that selects it, as an option of a variant.
    pub fn label_in<'m>(&self, mappings: &'m Mappings) -> Option<&'m Mapping> {
        let escaped = || mappings.named(&format!("_{}", self.name));
        mappings.named(&self.spelling).or_else(|| mappings.named(&self.name)).or_else(escaped)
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
        let (mut depth, mut fields, mut alignment) = (0, 1_usize, alignment);
        let mut include = |member: &Member, aligns: bool| {
            depth = depth.max(member.class.depth + 1);
            fields = fields.saturating_add(member.class.fields);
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
            return Err(report.error(at, too_deep()));
        }
        Ok(Self {
            kind,
            alignment,
            roles: Vec::new(),
            clock: None,
            annotations: None,
            at,
            fields,
            depth,
        })
    }
}

pub(crate) fn too_deep() -> String {
    format!("types nest beyond the limit of {} levels", limits::NESTING)
}

/// Fields expanded, copied or searched so far, since aliases can nest to an exponential size.
#[derive(Default)]
pub(crate) struct Work {
    spent: usize,
    refusal: Option<Reported>,
}

impl Work {
    pub fn spend(&mut self, at: At, work: usize, report: &mut Report) -> Outcome<()> {
        const LIMIT: usize = limits::EXPANDED_FIELDS;
        self.spent = self.spent.saturating_add(work);
        if self.spent > LIMIT && self.refusal.is_none() {
            let message = format!("the types expand to more than the limit of {LIMIT} fields");
            self.refusal = Some(report.refusal(at, message));
        }
        self.refusal.map_or(Ok(()), Err)
    }
}

/// The further work of a long name, which every use hashes and every writer repeats.
pub(crate) fn work_of_name(name: &str) -> usize {
    name.len() / limits::NAME_BYTES_PER_FIELD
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

pub(crate) fn checked_frequency(hertz: i128, at: At, report: &mut Report) -> Outcome<NonZeroU64> {
    let frequency = u64::try_from(hertz).ok().and_then(NonZeroU64::new);
    frequency.ok_or_else(|| {
        report.error(at, format!("a frequency must be from 1 to 2^64 - 1, not {hertz}"))
    })
}

pub(crate) fn checked_offset(offset: i128, at: At, report: &mut Report) -> Outcome<i128> {
    let fits = (i64::MIN.into()..=u64::MAX.into()).contains(&offset);
    fits.then_some(offset).ok_or_else(|| report.error(at, "a clock's offset must fit 64 bits"))
}

/// The width of the exponent in the IEEE 754 binary interchange format of `bits` bits.
pub fn interchange_exponent_bits(bits: u32) -> Option<u8> {
    match bits {
        16 => Some(5),
        32 => Some(8),
        64 => Some(11),
        128.. if bits.is_multiple_of(32) => Some((4.0 * f64::from(bits).log2()).round() as u8 - 13),
        _ => None,
    }
}

pub(crate) fn binary_exponent_bits(bits: u32, at: At, report: &mut Report) -> Outcome<u8> {
    interchange_exponent_bits(bits).ok_or_else(|| {
        let sizes = "16, 32 or 64 bits, or a multiple of 32 from 128 up";
        report.error(at, format!("a floating-point number must have {sizes}, not {bits}"))
    })
}

pub(crate) fn check_unique<'m>(members: impl IntoIterator<Item = &'m Member>, report: &mut Report) {
    let mut names = HashSet::default();
    for member in members.into_iter().filter(|member| !names.insert(&member.name)) {
        report.violation(member.at, format!("a second field here is named `{}`", member.name));
    }
}
