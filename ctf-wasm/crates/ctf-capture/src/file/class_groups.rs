//! Gathering the events of a batch by class.

use ctf_core::Lane;

/// Classes share this many groups, so that the work does not grow with their number.
const GROUPS: usize = 64;
/// Enough to spread the cost of starting on a class, and few enough to stay in the cache.
const LANES: usize = 255;

/// Scratch space for [`Events::visit_columns`](crate::Events::visit_columns).
#[derive(Debug)]
pub struct ClassGroups {
    classes: [u32; GROUPS],
    counts: [u8; GROUPS],
    /// One spare lane lets any count index a group unchecked.
    lanes: Box<[[Lane; LANES + 1]; GROUPS]>,
}

impl Default for ClassGroups {
    fn default() -> Self {
        let lanes = vec![[Lane::default(); LANES + 1]; GROUPS].try_into();
        Self { classes: [0; GROUPS], counts: [0; GROUPS], lanes: lanes.expect("GROUPS of them") }
    }
}

impl ClassGroups {
    /// Hands all of `events` to `visit`, many of one class at a time.
    #[inline(always)]
    pub(super) fn gather(
        &mut self,
        events: impl Iterator<Item = (u32, Lane)>,
        visit: &mut dyn FnMut(u32, &mut [Lane]),
    ) {
        let Self { classes, counts, lanes } = self;
        for (class, lane) in events {
            let group = class as usize % GROUPS;
            let mut count = usize::from(counts[group]);
            if classes[group] != class || count == LANES {
                if count > 0 {
                    visit(classes[group], &mut lanes[group][..count]);
                }
                (classes[group], count) = (class, 0);
            }
            lanes[group][count] = lane;
            counts[group] = count as u8 + 1;
        }
        for (group, count) in counts.iter_mut().enumerate().filter(|(_, count)| **count > 0) {
            visit(classes[group], &mut lanes[group][..std::mem::take(count).into()]);
        }
    }
}
