//! Gathering the events of a batch by class.

use ctf_core::ColumnCursor;

/// Enough to spread the cost of starting on a class, and few enough to stay in the cache. At a power
/// of two, all groups would compete for the same lines of it.
const LANES: usize = 260;
/// With more classes than this in a batch, it is gathered in parts.
const MOST_GROUPS: usize = 512;

/// Scratch space for [`Events::visit_columns`](crate::Events::visit_columns).
#[derive(Debug, Default)]
pub struct ClassGroups {
    /// For each class, the part of its group in `column_cursors` that is free. It is `0..0` if it has none.
    free: Vec<(u32, u32)>,
    /// The class of each group.
    classes: Vec<u32>,
    column_cursors: Vec<ColumnCursor>,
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
        while let Some((class, column_cursor)) =
            fill(&mut events, &mut self.free, &mut self.column_cursors)
        {
            let first = self.make_room(class, visit);
            self.column_cursors[first] = column_cursor;
            self.free[class as usize] = (first as u32 + 1, (first + LANES) as u32);
        }
        self.drain(visit);
    }

    /// Gives the start of an empty group for `class`.
    fn make_room(&mut self, class: u32, visit: Visit<'_>) -> usize {
        self.free.resize(self.free.len().max(class as usize + 1), (0, 0));
        if let Some(first) = (self.free[class as usize].1 as usize).checked_sub(LANES) {
            visit(class, &mut self.column_cursors[first..][..LANES]);
            return first;
        }
        if self.classes.len() == MOST_GROUPS {
            self.drain(visit);
        }
        let first = self.classes.len() * LANES;
        self.classes.push(class);
        self.column_cursors
            .resize(self.column_cursors.len().max(first + LANES), ColumnCursor::default());
        first
    }

    fn drain(&mut self, visit: Visit<'_>) {
        for class in self.classes.drain(..) {
            let (next, end) = std::mem::take(&mut self.free[class as usize]);
            visit(class, &mut self.column_cursors[end as usize - LANES..next as usize]);
        }
    }
}

/// Puts events in their groups, and returns the first that finds no room.
#[inline(never)]
fn fill(
    events: &mut impl Iterator<Item = (u32, ColumnCursor)>,
    free: &mut [(u32, u32)],
    column_cursors: &mut [ColumnCursor],
) -> Option<(u32, ColumnCursor)> {
    // A store waits its turn, so that the next look at `free` need not wait to learn its place.
    let mut waiting = (usize::MAX, ColumnCursor::default());
    let mut store = |(place, column_cursor): (usize, ColumnCursor)| {
        column_cursors.get_mut(place).map(|to| *to = column_cursor)
    };
    let refused = events.find(|&(class, column_cursor)| match free.get_mut(class as usize) {
        Some((next, end)) if *next < *end => {
            let place = *next as usize;
            *next += 1;
            store(std::mem::replace(&mut waiting, (place, column_cursor)));
            false
        }
        _ => true,
    });
    store(waiting);
    refused
}
