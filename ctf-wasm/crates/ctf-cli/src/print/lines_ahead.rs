//! Formatting lines on other threads, ahead of their turn.

use ctf_parallel::{Ordered, Parcel, Workers};
use ctf_read::{Cycles, Nanos, Problem, Round, TraceSet};
use ctf_write::LineFormat;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A parcel with more text than this is left to the thread that can print as it goes.
const MOST_BYTES: usize = 4 << 20;

/// The time of the line before some events.
type TimeBefore = Option<(Nanos, Cycles)>;
type Format = Box<dyn LineFormat + Send>;

/// As many of one format as there are threads at work, and buffers for their lines.
pub struct Formats {
    make: Box<dyn Fn() -> Format + Send + Sync>,
    idle: Mutex<(Vec<Format>, Vec<Vec<u8>>)>,
}

impl Formats {
    pub fn new<F: LineFormat + Send + 'static>(
        make: impl Fn() -> F + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self { make: Box::new(move || Box::new(make())), idle: Mutex::default() })
    }

    fn idle(&self) -> MutexGuard<'_, (Vec<Format>, Vec<Vec<u8>>)> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// As [`LineFormat::write_round`].
    pub fn write(
        &self,
        (round, before): (&Round<'_>, TimeBefore),
        out: &mut Vec<u8>,
        enough: usize,
        drain: &mut dyn FnMut(&mut Vec<u8>),
    ) {
        let idle = self.idle().0.pop();
        let mut format = idle.unwrap_or_else(&self.make);
        format.follow(before);
        format.write_round(round, out, enough, drain);
        self.idle().0.push(format);
    }

    /// Takes the buffer of lines that have been printed.
    pub fn give_back(&self, mut lines: Vec<u8>) {
        lines.clear();
        self.idle().1.push(lines);
    }

    fn lines_of(&self, parcel: Parcel, before: TimeBefore) -> Lines {
        let (mut lines, mut is_whole) = (self.idle().1.pop().unwrap_or_default(), true);
        self.write((&parcel.round(), before), &mut lines, MOST_BYTES, &mut |lines| {
            if lines.len() >= MOST_BYTES {
                is_whole = false;
                lines.clear();
            }
        });
        if is_whole { Lines::Text(lines) } else { Lines::Unformatted(parcel, before) }
    }
}

/// What is next to be printed.
pub enum Lines {
    Text(Vec<u8>),
    Unformatted(Parcel, TimeBefore),
    Problem(Box<Problem>),
}

pub struct LinesAhead {
    formats: Arc<Formats>,
    parcel: Parcel,
    before: TimeBefore,
    queue: Ordered<Lines>,
}

impl LinesAhead {
    pub fn new(workers: &Workers, formats: &Arc<Formats>, set: &Arc<TraceSet>) -> Self {
        let (parcel, queue) = (Parcel::new(set), Ordered::new(workers));
        Self { formats: formats.clone(), parcel, before: None, queue }
    }

    /// Returns whether all should now be taken, to free the memory.
    pub fn add(&mut self, round: &Round<'_>, before: TimeBefore) -> bool {
        if self.parcel.is_empty() {
            self.before = before;
        }
        self.parcel.add_round(round);
        let is_heavy = self.parcel.is_heavy();
        if self.parcel.is_full() && !is_heavy {
            self.hand_over();
        }
        is_heavy
    }

    pub fn add_problem(&mut self, problem: &Problem) {
        self.hand_over();
        self.queue.push(Lines::Problem(problem.clone().into()));
    }

    fn hand_over(&mut self) {
        if !self.parcel.is_empty() {
            let (formats, parcel, before) = (self.formats.clone(), self.parcel.take(), self.before);
            self.queue.spawn(move || formats.lines_of(parcel, before));
        }
    }

    /// Unless `all` is wanted, it has something only while too much waits.
    pub fn next(&mut self, all: bool) -> Option<Lines> {
        if all && self.queue.is_empty() && !self.parcel.is_empty() {
            return Some(Lines::Unformatted(self.parcel.take(), self.before));
        }
        (all || self.queue.is_full()).then(|| self.queue.pop()).flatten()
    }
}
