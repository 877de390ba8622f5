//! The names that a system gives to its objects and threads in events, for filters to go by.

use crate::Event;
use std::sync::atomic::AtomicBool;

/// The bits of a [`ThreadChange`] that are its thread.
const THREAD_BITS: u32 = 20;

/// What a reading of the traces has found out. `ctf-model` makes it.
#[derive(Debug, Default)]
pub struct SystemNames {
    /// The text of the rules that it goes by.
    pub rules: String,
    /// For each trace, the numbers that have a name.
    pub numbers: Vec<Vec<(String, i128)>>,
    /// The ways to say each thread, if the threads of events were looked for. Its id comes first.
    pub threads: Option<Vec<Vec<String>>>,
    /// For each stream, in order.
    pub changes: Vec<Vec<ThreadChange>>,
    /// If this only stands in for that reading: whether a filter has asked for a name, and for a thread.
    pub asked: Option<[AtomicBool; 2]>,
}

/// From one event of a stream on, the events are in one thread, or in none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ThreadChange(u64, u64);

impl ThreadChange {
    /// At this event, to no thread.
    pub fn at(event: &Event<'_>) -> Self {
        Self(event.packet_offset(), event.position().0 << THREAD_BITS | ((1 << THREAD_BITS) - 1))
    }

    /// At the same event, to the thread with this index.
    #[must_use]
    pub fn to(self, thread: u32) -> Self {
        Self(self.0, self.1 >> THREAD_BITS << THREAD_BITS | u64::from(thread))
    }
}

impl SystemNames {
    /// The index of the thread that an event is in. One that is beyond all stands for none.
    pub(crate) fn thread_of(&self, stream: usize, event: &Event<'_>) -> Option<usize> {
        let (changes, place) = (self.changes.get(stream)?, ThreadChange::at(event));
        let last = changes[..changes.partition_point(|change| *change <= place)].last()?;
        Some(last.1 as usize & ((1 << THREAD_BITS) - 1))
    }
}
