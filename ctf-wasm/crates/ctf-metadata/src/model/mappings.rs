//! The labels of an enumeration, and the flags of a bit map.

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
    by_label: HashMap<String, usize>,
    /// Ranges of one value and their mappings, sorted.
    points: Vec<(i128, u32)>,
    /// The other ranges, sorted by their start. They are a tree: each slice has its root in the middle.
    spans: Vec<RangeNode>,
}

#[derive(Clone, Debug)]
struct RangeNode {
    range: Range,
    /// The highest end in the slice that it is the root of.
    reach: i128,
    mapping: u32,
}

impl Mappings {
    /// Ranges with the same label join the first one's mapping. A label without any is left out.
    pub fn new(entries: Vec<(&str, Vec<Range>)>) -> Self {
        let (mut mappings, mut points, mut spans) = (Vec::new(), Vec::new(), Vec::new());
        let mut by_label = HashMap::default();
        for (label, ranges) in entries.into_iter().filter(|(_, ranges)| !ranges.is_empty()) {
            let index = by_label.get(label).copied().unwrap_or(mappings.len());
            for range in &ranges {
                let mapping = index as u32;
                if range.start() == range.end() {
                    points.push((*range.start(), mapping));
                } else {
                    spans.push(RangeNode { reach: *range.end(), range: range.clone(), mapping });
                }
            }
            if let Some(Mapping { ranges: earlier, .. }) = mappings.get_mut(index) {
                earlier.extend_from_slice(&ranges);
            } else {
                by_label.insert(label.to_owned(), index);
                mappings.push(Mapping { label: label.to_owned(), ranges });
            }
        }
        points.sort_by_cached_key(|point| point.0);
        spans.sort_by_cached_key(|span| *span.range.start());
        set_reaches(&mut spans);
        Self { mappings, by_label, points, spans }
    }

    /// Every mapping.
    pub fn all(&self) -> &[Mapping] {
        &self.mappings
    }

    /// The mapping that has this label.
    pub fn named(&self, label: &str) -> Option<&Mapping> {
        self.by_label.get(label).map(|&index| &self.mappings[index])
    }

    /// Replaces `found` with the indexes of the mappings that hold any of `values`, in order.
    pub fn find(&self, values: impl IntoIterator<Item = i128>, found: &mut Vec<u32>) {
        found.clear();
        for value in values {
            let points = &self.points[self.points.partition_point(|point| point.0 < value)..];
            found.extend(points.iter().take_while(|point| point.0 == value).map(|point| point.1));
            search(&self.spans, value, found);
        }
        found.sort_unstable();
        found.dedup();
    }
}

fn set_reaches(spans: &mut [RangeNode]) -> i128 {
    let (before, [root, after @ ..]) = spans.split_at_mut(spans.len() / 2) else {
        return i128::MIN;
    };
    root.reach = root.reach.max(set_reaches(before)).max(set_reaches(after));
    root.reach
}

fn search(mut spans: &[RangeNode], value: i128, found: &mut Vec<u32>) {
    while let (before, [root, after @ ..]) = spans.split_at(spans.len() / 2)
        && root.reach >= value
    {
        if *root.range.start() > value {
            spans = before;
            continue;
        }
        search(before, value, found);
        found.extend((value <= *root.range.end()).then_some(root.mapping));
        spans = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_label_in_declared_order() {
        let entries =
            [("c", 5..=5), ("wide", -9..=90), ("b", 1..=5), ("c", 3..=7), ("far", 80..=99)];
        let mappings = Mappings::new(entries.map(|(label, range)| (label, vec![range])).into());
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
