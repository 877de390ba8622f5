//! Gathering the events of a batch by class.

use ctf_core::ColumnCursor;

/// The events in a group: enough to spread the cost of starting on a class, and few enough to stay
/// in the cache. At a power of two, all groups would compete for the same cache lines.
const GROUP_SIZE: usize = 260;
/// With more classes than this in a batch, it is gathered in parts.
const MOST_GROUPS: usize = 512;

/// Scratch space for [`Events::visit_columns`](crate::Events::visit_columns).
#[derive(Debug, Default)]
pub struct ClassGroups {
    /// For each class, the part of its group in `cursors` that is free. It is `0..0` if it has none.
    free: Vec<(u32, u32)>,
    /// The class of each group.
    classes: Vec<u32>,
    cursors: Vec<ColumnCursor>,
}

type Visit<'a> = &'a mut dyn FnMut(u32, &mut [ColumnCursor]);

impl ClassGroups {
    /// Hands all of `events` to `visit`, many of one class at a time.
    #[inline(always)]
    pub(super) fn gather(
        &mut self,
        mut events: impl Iterator<Item = (u32, ColumnCursor)>,
        visit: Visit<'_>,
    ) {
        while let Some((class, cursor)) = fill(&mut events, &mut self.free, &mut self.cursors) {
            let first = self.make_room(class, visit);
            self.cursors[first] = cursor;
            self.free[class as usize] = (first as u32 + 1, (first + GROUP_SIZE) as u32);
        }
        self.drain(visit);
    }

    /// Gives the start of an empty group for `class`.
    fn make_room(&mut self, class: u32, visit: Visit<'_>) -> usize {
        self.free.resize(self.free.len().max(class as usize + 1), (0, 0));
        if let Some(first) = (self.free[class as usize].1 as usize).checked_sub(GROUP_SIZE) {
            visit(class, &mut self.cursors[first..][..GROUP_SIZE]);
            return first;
        }
        if self.classes.len() == MOST_GROUPS {
            self.drain(visit);
        }
        let first = self.classes.len() * GROUP_SIZE;
        self.classes.push(class);
        self.cursors.resize(self.cursors.len().max(first + GROUP_SIZE), ColumnCursor::default());
        first
    }

    fn drain(&mut self, visit: Visit<'_>) {
        for class in self.classes.drain(..) {
            let (next, end) = std::mem::take(&mut self.free[class as usize]);
            visit(class, &mut self.cursors[end as usize - GROUP_SIZE..next as usize]);
        }
    }
}

/// Puts events in their groups, and returns the first that finds no room.
#[inline(never)]
fn fill(
    events: &mut impl Iterator<Item = (u32, ColumnCursor)>,
    free: &mut [(u32, u32)],
    cursors: &mut [ColumnCursor],
) -> Option<(u32, ColumnCursor)> {
    // Each store is delayed by one event, so the next load from `free` need not wait for it.
    let mut waiting = (usize::MAX, ColumnCursor::default());
    let mut store =
        |(place, cursor): (usize, ColumnCursor)| cursors.get_mut(place).map(|to| *to = cursor);
    let refused = events.find(|&(class, cursor)| match free.get_mut(class as usize) {
        Some((next, end)) if *next < *end => {
            let place = *next as usize;
            *next += 1;
            store(std::mem::replace(&mut waiting, (place, cursor)));
            false
        }
        _ => true,
    });
    store(waiting);
    refused
}
