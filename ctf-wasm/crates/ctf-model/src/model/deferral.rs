//! When a waking was due that a kernel has put off, because its scheduler was suspended.

use crate::analyzer::Time;
use crate::names::Symbol;

/// Events of an interrupt whose ends are not traced are of one instance within this time.
const ONE_INSTANCE: Time = 50_000;

/// The interrupts since the scheduler was last suspended, or last switched threads. They may have
/// caused such a waking, as may a call of the thread that has suspended it.
#[derive(Clone, Copy, Default)]
pub(super) struct Deferral {
    /// The time of the first of them or, with none, of that moment.
    pub earliest: Time,
    /// The label of the first.
    first: Option<Symbol>,
    has_others: bool,
}

impl Deferral {
    #[inline]
    pub fn since(time: Time) -> Self {
        Self { earliest: time, first: None, has_others: false }
    }

    /// Notes an interrupt's begin or, if that is not traced, any of its events.
    #[inline]
    pub fn note(&mut self, label: Symbol, time: Time, is_begin: bool) {
        match self.first {
            None => (self.earliest, self.first) = (time, Some(label)),
            Some(first) => {
                self.has_others |= is_begin || first != label || time - self.earliest > ONE_INSTANCE
            }
        }
    }

    /// Notes a give or a send by a thread.
    #[inline]
    pub fn note_call(&mut self, time: Time) {
        self.note(Symbol::SCHEDULER, time, true);
        self.has_others = true;
    }

    /// The interrupt that has caused it, if only one can have.
    pub fn cause(&self) -> Option<Symbol> {
        self.first.filter(|_| !self.has_others)
    }
}
