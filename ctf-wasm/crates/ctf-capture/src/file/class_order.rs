//! Grouping the events of a batch by class.

use ctf_core::Record;

/// Classes share this many groups, so that the work does not grow with their number.
const GROUPS: usize = 256;

/// Scratch space for [`Events::by_class`](crate::Events::by_class).
#[derive(Debug, Default)]
pub struct ClassOrder(Vec<u16>);

impl ClassOrder {
    /// The indexes of `records`, by a counting sort.
    pub(super) fn sort(&mut self, records: &[Record]) -> &[u16] {
        let group = |record: &Record| record.class as usize % GROUPS;
        let mut next = [0_u16; GROUPS];
        records.iter().for_each(|record| next[group(record)] += 1);
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        self.0.resize(records.len(), 0);
        for (record, index) in records.iter().zip(0..) {
            self.0[usize::from(next[group(record)])] = index;
            next[group(record)] += 1;
        }
        &self.0
    }
}
