//! What a filter asks of one value.

use super::glob::{Glob, fold_case};
use super::number::Number;
use super::tokens::Operator;
use super::value::FilterValue;
use ctf_metadata::Range;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(super) enum ValueCheck {
    Number(Operator, Number),
    Text(Operator, Arc<str>),
    Glob(Arc<Glob>),
    /// A lower-case pattern, matched against the text in lower case.
    Search(Arc<Glob>),
    IsNan,
    /// The value is in one of these, which are sorted and disjoint.
    Within(Arc<[Range]>),
    /// The index of a set bit is in one of these.
    AnyBit(Arc<[Range]>),
    Not(Box<Self>),
}

impl ValueCheck {
    /// For an enumeration or a bit map that has a label with one of `ranges`.
    pub fn labelled(mut ranges: Vec<Range>, is_bit_map: bool) -> Self {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_unstable_by_key(|range| *range.start());
        ranges.dedup_by(|next, kept| {
            let overlaps = next.start() <= kept.end();
            if overlaps {
                *kept = *kept.start()..=*kept.end().max(next.end());
            }
            overlaps
        });
        if is_bit_map { Self::AnyBit(ranges.into()) } else { Self::Within(ranges.into()) }
    }

    pub fn negated_if(self, is_negated: bool) -> Self {
        if is_negated { Self::Not(self.into()) } else { self }
    }

    /// `buffer` is scratch space.
    #[inline(always)]
    pub fn passes(&self, value: FilterValue<'_>, buffer: &mut String) -> bool {
        match (self, value) {
            (Self::Number(operator, bound), FilterValue::Number(value)) => {
                operator.holds(value.compare(bound))
            }
            _ => self.passes_slowly(value, buffer),
        }
    }

    fn passes_slowly(&self, value: FilterValue<'_>, buffer: &mut String) -> bool {
        match (self, value) {
            (Self::Text(operator, bound), FilterValue::Text(text)) => {
                operator.holds(Some(text.cmp(bound)))
            }
            (Self::Glob(glob), FilterValue::Text(text)) => glob.matches(text),
            (Self::Search(glob), FilterValue::Text(text)) => glob.matches(fold_case(text, buffer)),
            (Self::IsNan, FilterValue::Number(Number::Float(value))) => value.is_nan(),
            (Self::Within(ranges), FilterValue::Number(Number::Integer(value))) => {
                holds(ranges, *value)
            }
            (Self::AnyBit(ranges), FilterValue::Number(Number::Integer(value))) => {
                let without_lowest = |bits: &u128| Some(bits & bits.wrapping_sub(1));
                let tails = std::iter::successors(Some(*value as u128), without_lowest);
                tails
                    .take_while(|&bits| bits != 0)
                    .any(|bits| holds(ranges, bits.trailing_zeros().into()))
            }
            (Self::AnyBit(ranges), FilterValue::Number(Number::Big(value))) => {
                (0..value.bits()).any(|bit| value.bit(bit) && holds(ranges, bit.into()))
            }
            (Self::Not(check), _) => !check.passes(value, buffer),
            _ => false,
        }
    }
}

fn holds(ranges: &[Range], value: i128) -> bool {
    let next = ranges.get(ranges.partition_point(|range| *range.end() < value));
    next.is_some_and(|range| range.contains(&value))
}
