//! The labels of an enumeration, and the flags of a bit map.

use crate::sorting::sort_by_number;
use foldhash::HashMap;

/// Values from one to another.
pub type Range = std::ops::RangeInclusive<i128>;

/// A label and its values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// The label.
    pub label: String,
    /// Its values.
    pub ranges: Vec<Range>,
}

/// Labels in the order of the metadata, indexed by value.
#[derive(Clone, Debug)]
pub struct Mappings {
    mappings: Vec<Mapping>,
    /// Ranges of one value and their mappings, sorted.
    points: Vec<(i128, u32)>,
    /// The other ranges, sorted by their start.
    spans: Vec<Span>,
}

#[derive(Clone, Debug)]
struct Span {
    range: Range,
    /// The highest end of this range and those before it.
    reach: i128,
    mapping: u32,
}

impl Mappings {
    /// Ranges with the same label join the first one's mapping.
    pub(crate) fn new(entries: impl IntoIterator<Item = (String, Range)>) -> Self {
        let (mut mappings, mut points, mut spans) = (Vec::new(), Vec::new(), Vec::new());
        let mut by_label = HashMap::default();
        for (label, range) in entries {
            let mapping = *by_label.entry(label).or_insert_with_key(|label| {
                mappings.push(Mapping { label: label.clone(), ranges: Vec::new() });
                mappings.len() as u32 - 1
            });
            mappings[mapping as usize].ranges.push(range.clone());
            if range.start() == range.end() {
                points.push((*range.start(), mapping));
            } else {
                spans.push(Span { reach: *range.end(), range, mapping });
            }
        }
        sort_by_number(&mut points, |point| point.0);
        sort_by_number(&mut spans, |span| *span.range.start());
        for index in 1..spans.len() {
            spans[index].reach = spans[index].reach.max(spans[index - 1].reach);
        }
        Self { mappings, points, spans }
    }

    /// Every mapping.
    pub fn all(&self) -> &[Mapping] {
        &self.mappings
    }

    /// Replaces `found` with the indexes of the mappings that hold any of `values`, in order.
    pub fn find(&self, values: impl IntoIterator<Item = i128>, found: &mut Vec<u32>) {
        found.clear();
        for value in values {
            let points = &self.points[self.points.partition_point(|point| point.0 < value)..];
            found.extend(points.iter().take_while(|point| point.0 == value).map(|point| point.1));
            let started = self.spans.partition_point(|span| *span.range.start() <= value);
            let near = self.spans[..started].iter().rev().take_while(|span| span.reach >= value);
            found.extend(near.filter(|span| span.range.contains(&value)).map(|span| span.mapping));
        }
        found.sort_unstable();
        found.dedup();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_label_in_declared_order() {
        let entries =
            [("c", 5..=5), ("wide", -9..=90), ("b", 1..=5), ("c", 3..=7), ("far", 80..=99)];
        let mappings = Mappings::new(entries.map(|(label, range)| (label.to_owned(), range)));
        let labels = |value| {
            let mut found = Vec::new();
            mappings.find([value], &mut found);
            found.iter().map(|&index| &*mappings.all()[index as usize].label).collect::<Vec<_>>()
        };
        assert_eq!(labels(5), ["c", "wide", "b"]);
        assert_eq!(labels(50), ["wide"]);
        assert_eq!(labels(95), ["far"]);
        assert!(labels(100).is_empty());
    }
}
