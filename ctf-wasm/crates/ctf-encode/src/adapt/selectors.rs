//! In CTF 1.8, an enumeration selects the option that is named after its label.

use super::changes::Lack;
use super::{Adapter, Target};
use crate::adapt::identifiers::is_identifier;
use ctf_core::FieldId;
use ctf_metadata::{Choice, Integer, Kind, Length, Mappings, Meaning, Range};
use foldhash::{HashMap, HashSet};
use std::sync::Arc;

pub(super) const ABSENT: &str = "absent";
pub(super) const PRESENT: &str = "present";

/// The variants and optionals whose options have labels, with an optional's labels for absent and
/// present.
pub(super) type Labelled = HashMap<FieldId, [Arc<str>; 2]>;

const BOOLEAN: Lack = ("booleans", "an enumeration");
const PLAIN_SELECTOR: Lack = ("selectors without labels", "an enumeration");

impl Adapter<'_> {
    /// Makes lengths unsigned, and for CTF 1.8 gives selectors their labels.
    pub(super) fn settle_selectors(&mut self) {
        let is_ctf1 = self.target == Target::Ctf1;
        let ids = || (0..self.original.fields.len() as u32).map(FieldId);
        ids().filter(|_| is_ctf1).for_each(|id| self.tidy_integer(id));
        for id in ids() {
            match &self.source[id].kind {
                Kind::Variant { .. } | Kind::Optional { .. } if is_ctf1 => _ = self.label(id),
                Kind::Text { length: Some(Length::Field(length)), .. }
                | Kind::Blob(Length::Field(length))
                | Kind::Array { length: Length::Field(length), .. } => {
                    length.targets.clone().into_iter().for_each(|id| self.make_unsigned(id));
                }
                _ => {}
            }
        }
    }

    /// For a field that is never negative in an event that can be read.
    pub(super) fn make_unsigned(&mut self, id: FieldId) {
        if let Kind::Integer(integer @ Integer { signed: true, .. }) = &mut self.source[id].kind {
            integer.signed = false;
            if self.target == Target::Ctf1 {
                self.tidy_integer(id);
            }
        }
    }

    /// Leaves an integer only the labels that it can have. A boolean gets two.
    fn tidy_integer(&mut self, id: FieldId) {
        let Kind::Integer(integer) = &mut self.source[id].kind else { return };
        let domain = domain(integer);
        let entries: Vec<_> = match &integer.meaning {
            Meaning::Boolean => vec![("false", vec![0..=0]), ("true", vec![1..=*domain.end()])],
            Meaning::Enumeration(mappings) => (mappings.all().iter())
                .map(|its| (&*its.label, joined(&its.ranges, &domain)))
                .collect(),
            _ => return,
        };
        let mappings = Mappings::new(entries);
        let meaning = match mappings.all() {
            [] => Meaning::Number,
            _ => Meaning::Enumeration(Arc::new(mappings)),
        };
        if let Meaning::Boolean = std::mem::replace(&mut integer.meaning, meaning) {
            self.change(id, BOOLEAN);
        }
    }

    pub(super) fn can_be_chosen(&self, variant: FieldId, option: &Choice) -> bool {
        let selector = self.source[variant].kind.dependency().map(|location| &location.targets);
        let mut integers =
            selector.into_iter().flatten().filter_map(|&id| self.source[id].kind.integer());
        integers.any(|integer| !joined(&option.ranges, &domain(integer)).is_empty())
    }

    /// Names the options of `id` after its selector's labels, and gives labels to a selector that
    /// has none.
    fn label(&mut self, id: FieldId) -> Option<()> {
        let &[selector] = &self.source[id].kind.dependency()?.targets[..] else { return None };
        let integer = self.source[selector].kind.integer()?.clone();
        let parts = self.parts(id, &domain(&integer));
        let mut all: Vec<_> = parts.iter().flat_map(|(_, _, ranges)| ranges).collect();
        all.sort_by_key(|range| range.start());
        all.is_sorted_by(|a, b| a.end() < b.start()).then_some(())?;
        parts.iter().all(|(_, _, ranges)| !ranges.is_empty()).then_some(())?;
        let mappings = match integer.meaning {
            Meaning::Enumeration(mappings) => mappings,
            Meaning::BitMap(_) => return None,
            _ if parts.is_empty() || self.is_left_out(selector) => return None,
            _ => {
                let entries = parts.iter().map(|(_, name, ranges)| (&**name, ranges.clone()));
                let mappings = Arc::new(Mappings::new(entries.collect()));
                let meaning = Meaning::Enumeration(mappings.clone());
                self.source[selector].kind = Kind::Integer(Integer { meaning, ..integer });
                self.change(selector, PLAIN_SELECTOR);
                mappings
            }
        };
        let mut found = Vec::new();
        let labels = parts.iter().map(|(_, _, ranges)| {
            mappings.find([*ranges[0].start()], &mut found);
            let mut near = found.iter().map(|&index| &mappings.all()[index as usize]);
            Some(&*near.find(|its| its.ranges == *ranges && is_identifier(&its.label))?.label)
        });
        let labels: Vec<_> = labels.collect::<Option<_>>()?;
        let name_of = |label: &str| Arc::from(label.strip_prefix('_').unwrap_or(label));
        let names: HashSet<Arc<str>> = labels.iter().copied().map(name_of).collect();
        (names.len() == labels.len()).then_some(())?;
        for ((option, ..), &label) in parts.iter().zip(&labels) {
            if let &Some(option) = option {
                (self.source[option].name, self.source[option].spelling) =
                    (name_of(label), label.into());
            }
        }
        self.labelled.insert(id, [*labels.first()?, *labels.last()?].map(Arc::from));
        Some(())
    }

    /// The options that can be chosen: the field of each, a label for it, and its values.
    fn parts(&self, id: FieldId, domain: &Range) -> Vec<(Option<FieldId>, Arc<str>, Vec<Range>)> {
        match &self.source[id].kind {
            Kind::Optional { present, .. } => {
                let ranges = joined(&present.ranges, domain);
                vec![
                    (None, ABSENT.into(), complement(&ranges, domain)),
                    (Some(present.field), PRESENT.into(), ranges),
                ]
            }
            Kind::Variant { options, .. } => (options.iter())
                .map(|its| {
                    let label = self.source[its.field].spelling.clone();
                    (Some(its.field), label, joined(&its.ranges, domain))
                })
                .filter(|(.., ranges)| !ranges.is_empty())
                .collect(),
            _ => Vec::new(),
        }
    }
}

/// The values that an integer can have in at most 64 bits.
fn domain(integer: &Integer) -> Range {
    let bits = integer.layout.map_or(64, |layout| layout.bits.min(64));
    let highest = (1 << (bits - u32::from(integer.signed))) - 1;
    if integer.signed { !highest..=highest } else { 0..=highest }
}

/// The values of `ranges` that are in `domain`, as few ranges in rising order.
fn joined(ranges: &[Range], domain: &Range) -> Vec<Range> {
    let clamp = |range: &Range| *range.start().max(domain.start())..=*range.end().min(domain.end());
    let mut ranges: Vec<_> = ranges.iter().map(clamp).filter(|range| !range.is_empty()).collect();
    ranges.sort_by_key(|range| *range.start());
    ranges.dedup_by(|next, last| {
        let touches = *next.start() <= last.end() + 1;
        if touches {
            *last = *last.start()..=*last.end().max(next.end());
        }
        touches
    });
    ranges
}

fn complement(ranges: &[Range], domain: &Range) -> Vec<Range> {
    let starts = [*domain.start()].into_iter().chain(ranges.iter().map(|range| range.end() + 1));
    let ends = ranges.iter().map(|range| range.start() - 1).chain([*domain.end()]);
    starts.zip(ends).map(|(start, end)| start..=end).filter(|range| !range.is_empty()).collect()
}
