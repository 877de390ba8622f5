//! The bounded queue between the reader and the capture.

use super::Arrival;
use super::vigil::Vigil;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

/// The size of the buffers that go round between a file's reader and the capture.
pub const BUFFER_BYTES: usize = 256 << 10;
/// Enough to ride out a disk that stalls.
const LIVE_BYTES: usize = 32 << 20;
/// Enough to overlap reading with parsing, and little enough to stay in the processor's cache.
const STORED_BYTES: usize = 4 * (BUFFER_BYTES + ENTRY_BYTES);
/// What an entry costs beside its bytes: its place in the queue, and the allocator's overhead.
const ENTRY_BYTES: usize = 128;
/// Small reads share an entry, but only while they are close enough to share its time too.
const JOINED_BYTES: usize = 64 << 10;
const JOINED_TIME: Duration = Duration::from_millis(10);

/// How a link's bytes are queued.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Queueing {
    /// A file or a pipe: it waits, and needs little room.
    Stored,
    /// The sender is held up while the queue is full.
    Waits,
    /// The sender cannot be held up, so what does not fit is dropped and counted.
    Drops,
    /// Likewise, and each read stays an arrival of its own.
    Datagrams,
}

pub struct Queue {
    queueing: Queueing,
    limit: usize,
    state: Mutex<State>,
    has_arrival: Condvar,
    has_room: Condvar,
}

#[derive(Default)]
struct State {
    arrivals: VecDeque<Arrival>,
    memory: usize,
    spares: Vec<Vec<u8>>,
    /// When the last entry's first bytes were read.
    begun: Option<Instant>,
    /// These three follow the last entry. As plain counts they need no room.
    dropped: u64,
    overruns: u64,
    framing: u64,
    has_ended: bool,
    vigil: Option<Vigil>,
}

impl Queue {
    pub fn new(queueing: Queueing) -> Self {
        let limit = if queueing == Queueing::Stored { STORED_BYTES } else { LIVE_BYTES };
        let (has_arrival, has_room) = (Condvar::new(), Condvar::new());
        Self { queueing, limit, state: Mutex::default(), has_arrival, has_room }
    }

    /// Has it tell of stalls. [`Queue::pulse`] must then be called often.
    pub fn with_vigil(self) -> Self {
        self.lock().vigil = Some(Vigil::new(Instant::now(), SystemTime::now()));
        self
    }

    /// Shows that the process runs.
    pub fn pulse(&self) {
        let mut state = self.lock();
        let (now, date) = (state.look_back(false), SystemTime::now());
        if state.vigil.as_mut().is_some_and(|vigil| vigil.has_slept(now, date)) {
            state.append_stall(now..now);
        }
        if !state.arrivals.is_empty() {
            self.has_arrival.notify_one();
        }
    }

    /// Says that the reader is back, and within how long it should be again.
    pub fn expect_reader(&self, within: Option<Duration>) {
        let mut state = self.lock();
        let now = state.look_back(true);
        state.vigil.iter_mut().for_each(|vigil| vigil.due = within.map(|within| now + within));
    }

    /// Queues a copy.
    pub fn push(&self, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        let mut state = match self.queueing {
            Queueing::Stored | Queueing::Waits => self.lock_with_room(),
            Queueing::Drops | Queueing::Datagrams => self.lock(),
        };
        let is_full = state.memory >= self.limit;
        let now = state.look_back(true);
        if is_full {
            state.dropped += bytes.len() as u64;
        } else if self.queueing == Queueing::Datagrams || !state.join(bytes, now) {
            state.append(Arrival::Bytes(bytes.to_vec(), bytes.len(), now));
            state.begun = Some(now);
        }
        self.has_arrival.notify_one();
    }

    /// A buffer of `BUFFER_BYTES` for `push_buffer`.
    pub fn spare(&self) -> Vec<u8> {
        let spare = self.lock().spares.pop();
        spare.unwrap_or_else(|| vec![0; BUFFER_BYTES])
    }

    /// Queues the buffer itself, unless most of it would be wasted.
    pub fn push_buffer(&self, buffer: Vec<u8>, count: usize) {
        if count < buffer.len() / 4 {
            self.push(&buffer[..count]);
            self.recycle(buffer);
        } else {
            let mut state = self.lock_with_room();
            let now = state.look_back(true);
            state.append(Arrival::Bytes(buffer, count, now));
            self.has_arrival.notify_one();
        }
    }

    pub fn recycle(&self, buffer: Vec<u8>) {
        if self.queueing == Queueing::Stored && buffer.len() == BUFFER_BYTES {
            self.lock().spares.push(buffer);
        }
    }

    /// Queues what must not be dropped.
    pub fn announce(&self, arrival: Arrival) {
        self.lock_with_room().append(arrival);
        self.has_arrival.notify_one();
    }

    /// It arrives with whatever comes next: an idle chip's status bytes must not hide a silence.
    pub fn count_framing(&self, bytes: u64) {
        self.lock().framing += bytes;
    }

    pub fn count_overrun(&self) {
        self.lock().overruns += 1;
        self.has_arrival.notify_one();
    }

    /// `End` follows what is queued.
    pub fn end(&self) {
        let mut state = self.lock();
        state.append_counts();
        state.has_ended = true;
        self.has_arrival.notify_one();
    }

    /// If nothing arrives in time, it fails with the moment up to which that is sure.
    pub fn take(&self, patience: Duration) -> Result<Arrival, Instant> {
        let is_idle =
            |state: &mut State| state.arrivals.is_empty() && !state.has_loss() && !state.has_ended;
        let (mut state, mut patience) = (self.lock(), patience);
        let now = loop {
            let waited = self.has_arrival.wait_timeout_while(state, patience, is_idle);
            (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            let now = state.look_back(false);
            let is_unsure = state.vigil.as_ref().is_some_and(|vigil| vigil.is_reader_late(now));
            if !(is_unsure && is_idle(&mut state)) {
                break now;
            }
            patience = Duration::from_millis(1);
        };
        if state.arrivals.is_empty() && state.has_loss() {
            state.append_counts();
        }
        let Some(arrival) = state.arrivals.pop_front() else {
            return state.has_ended.then_some(Arrival::End).ok_or(now);
        };
        state.memory -= memory(&arrival);
        drop(state);
        self.has_room.notify_one();
        Ok(arrival)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_with_room(&self) -> MutexGuard<'_, State> {
        let mut state = self.lock();
        if state.memory >= self.limit {
            // It does not listen while it waits.
            state.vigil.iter_mut().for_each(|vigil| vigil.due = vigil.due.or(Some(Instant::now())));
        }
        let waited = self.has_room.wait_while(state, |state| state.memory >= self.limit);
        waited.unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn has_loss(&self) -> bool {
        self.dropped > 0 || self.overruns > 0
    }

    /// Returns the time, once any stall before that is in the queue.
    fn look_back(&mut self, is_reader: bool) -> Instant {
        let now = Instant::now();
        if let Some(stall) = self.vigil.as_mut().and_then(|vigil| vigil.stall(now, is_reader)) {
            self.append_stall(stall);
        }
        now
    }

    fn append_stall(&mut self, stall: Range<Instant>) {
        match self.arrivals.back_mut() {
            _ if self.has_ended => {}
            Some(Arrival::Stall(last)) if last.end == stall.start => last.end = stall.end,
            _ => self.append(Arrival::Stall(stall)),
        }
    }

    /// Adds the bytes to the last entry, if they belong there.
    fn join(&mut self, bytes: &[u8], now: Instant) -> bool {
        let is_apart = self.has_loss() || self.begun.is_none_or(|begun| now - begun > JOINED_TIME);
        let Some(Arrival::Bytes(buffer, count, time)) = self.arrivals.back_mut() else {
            return false;
        };
        if is_apart || buffer.len() + bytes.len() > JOINED_BYTES {
            return false;
        }
        self.memory -= buffer.capacity();
        buffer.extend_from_slice(bytes);
        self.memory += buffer.capacity();
        (*count, *time) = (buffer.len(), now);
        true
    }

    fn append(&mut self, arrival: Arrival) {
        self.append_counts();
        self.memory += memory(&arrival);
        self.arrivals.push_back(arrival);
    }

    fn append_counts(&mut self) {
        for (count, arrival) in [
            (&mut self.framing, Arrival::Framing as fn(u64) -> Arrival),
            (&mut self.dropped, Arrival::Dropped),
            (&mut self.overruns, Arrival::Overruns),
        ] {
            if *count > 0 {
                self.memory += ENTRY_BYTES;
                self.arrivals.push_back(arrival(std::mem::take(count)));
            }
        }
    }
}

fn memory(arrival: &Arrival) -> usize {
    match arrival {
        Arrival::Bytes(buffer, ..) => ENTRY_BYTES + buffer.capacity(),
        _ => ENTRY_BYTES,
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Everything in a queue, with neighbouring bytes joined.
    #[derive(Debug, Default, PartialEq, Eq)]
    pub struct Contents {
        pub bytes: Vec<u8>,
        pub framing: u64,
        /// How many bytes came before each, and its count.
        pub overruns: Vec<(usize, u64)>,
        pub dropped: Vec<(usize, u64)>,
    }

    impl Contents {
        pub fn of(queue: &Queue) -> Self {
            let mut contents = Self::default();
            loop {
                let place = contents.bytes.len();
                match queue.take(Duration::MAX).ok() {
                    Some(Arrival::Bytes(bytes, count, _)) => contents.bytes.extend(&bytes[..count]),
                    Some(Arrival::Framing(count)) => contents.framing += count,
                    Some(Arrival::Overruns(count)) => contents.overruns.push((place, count)),
                    Some(Arrival::Dropped(count)) => contents.dropped.push((place, count)),
                    _ => return contents,
                }
            }
        }
    }

    #[test]
    fn what_does_not_fit_is_counted_where_it_was_dropped() {
        let queue = Queue::new(Queueing::Drops);
        let (read, reads) = (vec![1; 1 << 20], 40);
        (0..reads).for_each(|_| queue.push(&read));
        assert!(queue.lock().memory <= LIVE_BYTES + 2 * read.len());
        queue.take(Duration::ZERO).unwrap();
        queue.push(&[2]);
        queue.end();
        let Contents { bytes, dropped, .. } = Contents::of(&queue);
        let kept = bytes.len() - 1;
        assert_eq!(dropped, [(kept, ((reads - 1) * read.len() - kept) as u64)]);
        assert_eq!(bytes[kept], 2);
    }

    #[test]
    fn tiny_reads_do_not_use_up_the_room() {
        let queue = Queue::new(Queueing::Drops);
        let sent: Vec<_> = (0..2 * LIVE_BYTES / ENTRY_BYTES).map(|index| index as u8).collect();
        sent.chunks(1).for_each(|byte| queue.push(byte));
        queue.end();
        assert!(Contents::of(&queue) == Contents { bytes: sent, ..Contents::default() });
    }

    #[test]
    fn a_link_that_can_wait_loses_nothing() {
        let queue = Queue::new(Queueing::Stored);
        let sent: Vec<_> = (0..4 * STORED_BYTES).map(|index| (index % 251) as u8).collect();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for read in sent.chunks(1000) {
                    queue.push(read);
                    assert!(queue.lock().memory <= STORED_BYTES + 2 * JOINED_BYTES);
                }
                queue.end();
            });
            assert!(Contents::of(&queue).bytes == sent);
        });
    }

    #[test]
    fn a_reader_that_is_late_leaves_a_stall_before_its_bytes_and_no_silence() {
        let queue = Queue::new(Queueing::Drops).with_vigil();
        queue.expect_reader(Some(Duration::ZERO));
        for _ in 0..20 {
            std::thread::sleep(Duration::from_millis(10));
            queue.pulse();
        }
        assert!(matches!(queue.take(Duration::from_millis(1)), Ok(Arrival::Stall(_))));
        queue.push(b"late");
        assert!(matches!(queue.take(Duration::ZERO), Ok(Arrival::Stall(_))));
        assert!(matches!(queue.take(Duration::ZERO), Ok(Arrival::Bytes(_, 4, _))));
    }

    #[test]
    fn datagrams_stay_apart() {
        let queue = Queue::new(Queueing::Datagrams);
        queue.push(b"one");
        queue.push(b"three");
        assert!(matches!(queue.take(Duration::ZERO), Ok(Arrival::Bytes(_, 3, _))));
        assert!(matches!(queue.take(Duration::ZERO), Ok(Arrival::Bytes(_, 5, _))));
    }

    #[test]
    fn status_bytes_alone_are_a_silence_but_are_counted_in_the_end() {
        let queue = Queue::new(Queueing::Drops);
        queue.count_framing(2);
        assert!(queue.take(Duration::ZERO).is_err());
        queue.end();
        assert_eq!(Contents::of(&queue).framing, 2);
    }
}
