//! The priority that each thread has for most of its time.

use ctf_model::analyzer::{Priority, Time};
use ctf_model::names::{ThreadId, grown};

/// The priorities of one thread whose times are kept apart.
const MOST_TIMED: usize = 16;

#[derive(Default)]
struct ThreadPriorities {
    latest: Option<(Priority, Time)>,
    earlier: Vec<(Priority, Time)>,
}

#[derive(Default)]
pub(super) struct Priorities(Vec<ThreadPriorities>);

impl Priorities {
    /// At a thread's first change, it returns what that has had so far, and since when.
    pub fn set(&mut self, thread: ThreadId, time: Time, new: Priority) -> Option<(Priority, Time)> {
        let ThreadPriorities { latest, earlier } = grown(&mut self.0, thread.index());
        let (old, since) = latest.replace((new, time))?;
        let is_first_change = earlier.is_empty();
        match earlier.iter().position(|&(known, _)| known == old) {
            Some(place) => earlier[place].1 += time - since,
            None if earlier.len() < MOST_TIMED => earlier.push((old, time - since)),
            None => {}
        }
        is_first_change.then_some((old, since))
    }

    pub fn has_changed(&self, thread: ThreadId) -> bool {
        self.0.get(thread.index()).is_some_and(|its| !its.earlier.is_empty())
    }

    pub fn usual(&self, thread: ThreadId, now: Time) -> Option<Priority> {
        let ThreadPriorities { latest, earlier } = self.0.get(thread.index())?;
        let (last, since) = (*latest)?;
        let time_of = |priority: &Priority| {
            let before = earlier.iter().find(|(known, _)| known == priority).map_or(0, |its| its.1);
            before + if *priority == last { now - since } else { 0 }
        };
        earlier.iter().map(|its| its.0).chain([last]).max_by_key(time_of)
    }
}
