//! Taking the results of work in the order in which it was given.

use crate::Workers;
use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, sync_channel};

/// So many pieces of work may wait for each thread, which evens out their sizes.
const PIECES_PER_THREAD: usize = 3;
/// With more threads, the one that hands out the work could not keep up anyway.
const MOST_PIECES: usize = 32;

enum Piece<T> {
    Done(T),
    Awaited(Receiver<T>),
}

/// A queue of results, some of which are still being worked out.
pub struct Ordered<T> {
    workers: Workers,
    pieces: VecDeque<Piece<T>>,
}

impl<T: Send + 'static> Ordered<T> {
    /// An empty one.
    pub fn new(workers: &Workers) -> Self {
        Self { workers: workers.clone(), pieces: VecDeque::new() }
    }

    /// Adds the result of `work`. With one thread, it is done at once.
    pub fn spawn(&mut self, work: impl FnOnce() -> T + Send + 'static) {
        let Some(pool) = &self.workers.0 else { return self.push(work()) };
        let (sender, result) = sync_channel(1);
        // The queue may have been cleared meanwhile.
        pool.spawn(Box::new(move || _ = sender.send(work())));
        self.pieces.push_back(Piece::Awaited(result));
    }

    /// Adds a result that is at hand.
    pub fn push(&mut self, result: T) {
        self.pieces.push_back(Piece::Done(result));
    }

    /// Whether it has no result, at hand or awaited.
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Whether it has enough to keep the threads busy. Memory is bounded if no more is then added.
    pub fn is_full(&self) -> bool {
        let others = self.workers.threads() - 1;
        self.pieces.len() > (PIECES_PER_THREAD * (others + others.min(1))).min(MOST_PIECES)
    }

    /// The first result. Until that is there, it does work that no other thread has begun.
    pub fn pop(&mut self) -> Option<T> {
        Some(match self.pieces.pop_front()? {
            Piece::Done(result) => result,
            Piece::Awaited(result) => (self.workers.help_until(&result))
                .or_else(|_| result.recv())
                .expect("a panic in the pool ends the process"),
        })
    }

    /// Forgets all results.
    pub fn clear(&mut self) {
        self.pieces.clear();
    }
}
