//! The bounded queue between the reader and the capture.

use super::stalls::StallDetector;
use std::collections::VecDeque;
use std::io;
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

/// What the link has for the capture, in the order that it happened.
pub enum LinkEvent {
    /// A buffer, how much of it is filled, and when the last of that had been read.
    Bytes(Vec<u8>, usize, Instant),
    /// This many bytes were the link's own, such as status bytes, and were taken out.
    Framing(u64),
    /// The device said this many times that it lost bytes here.
    Overruns(u64),
    /// This many bytes were received here, but the queue had no room for them.
    Dropped(u64),
    /// Nothing had come by this time, although the link was listened to.
    Silence(Instant),
    /// Nobody listened in this time. What came in it arrives afterwards.
    Stall(Range<Instant>),
    /// The device went away, for this reason, and is being waited for.
    Unplugged(String),
    Reconnected,
    End,
    /// The link failed, and cannot come back.
    Disconnected(io::Error),
}

/// How a link's bytes are queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queueing {
    /// A file or a pipe: it waits, and needs little room.
    Stored,
    /// The sender is held up while the queue is full.
    Waits,
    /// The sender cannot be held up, so what does not fit is dropped and counted.
    Drops,
    /// Likewise, and each read stays an event of its own.
    Datagrams,
}

pub struct ReadQueue {
    queueing: Queueing,
    limit: usize,
    state: Mutex<QueueState>,
    has_event: Condvar,
    has_room: Condvar,
}

#[derive(Default)]
struct QueueState {
    events: VecDeque<LinkEvent>,
    memory: usize,
    spares: Vec<Vec<u8>>,
    /// When the last entry's first bytes were read.
    begun: Option<Instant>,
    /// These three follow the last entry. As plain counts they need no room.
    dropped: u64,
    overruns: u64,
    framing: u64,
    has_ended: bool,
    stalls: Option<StallDetector>,
}

impl ReadQueue {
    pub fn new(queueing: Queueing) -> Self {
        let limit = if queueing == Queueing::Stored { STORED_BYTES } else { LIVE_BYTES };
        let (has_event, has_room) = (Condvar::new(), Condvar::new());
        Self { queueing, limit, state: Mutex::default(), has_event, has_room }
    }

    /// Makes it report stalls. [`ReadQueue::heartbeat`] must then be called often.
    pub fn detecting_stalls(self) -> Self {
        self.lock().stalls = Some(StallDetector::new(Instant::now(), SystemTime::now()));
        self
    }

    /// Shows that the process runs.
    pub fn heartbeat(&self) {
        let mut state = self.lock();
        let (now, date) = (state.check_for_stall(false), SystemTime::now());
        if state.stalls.as_mut().is_some_and(|stalls| stalls.has_slept(now, date)) {
            state.append_stall(now..now);
        }
        if !state.events.is_empty() {
            self.has_event.notify_one();
        }
    }

    /// Says that the reader is back, and within how long it should be again.
    pub fn expect_reader(&self, within: Option<Duration>) {
        let mut state = self.lock();
        let now = state.check_for_stall(true);
        state.stalls.iter_mut().for_each(|stalls| stalls.due = within.map(|within| now + within));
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
        let now = state.check_for_stall(true);
        if is_full {
            state.dropped += bytes.len() as u64;
        } else if self.queueing == Queueing::Datagrams || !state.join(bytes, now) {
            state.append(LinkEvent::Bytes(bytes.to_vec(), bytes.len(), now));
            state.begun = Some(now);
        }
        self.has_event.notify_one();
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
            let now = state.check_for_stall(true);
            state.append(LinkEvent::Bytes(buffer, count, now));
            self.has_event.notify_one();
        }
    }

    pub fn recycle(&self, buffer: Vec<u8>) {
        if self.queueing == Queueing::Stored && buffer.len() == BUFFER_BYTES {
            self.lock().spares.push(buffer);
        }
    }

    /// Queues what must not be dropped.
    pub fn announce(&self, event: LinkEvent) {
        self.lock_with_room().append(event);
        self.has_event.notify_one();
    }

    /// The count is queued only with the next event: an idle chip's status bytes must not hide a silence.
    pub fn count_framing(&self, bytes: u64) {
        self.lock().framing += bytes;
    }

    pub fn count_overrun(&self) {
        self.lock().overruns += 1;
        self.has_event.notify_one();
    }

    /// `End` follows what is queued.
    pub fn end(&self) {
        let mut state = self.lock();
        state.append_counts();
        state.has_ended = true;
        self.has_event.notify_one();
    }

    /// If nothing arrives in time, it fails with the moment up to which the link was surely silent.
    pub fn take(&self, timeout: Duration) -> Result<LinkEvent, Instant> {
        let is_idle = |state: &mut QueueState| {
            state.events.is_empty() && !state.has_loss() && !state.has_ended
        };
        let (mut state, mut timeout) = (self.lock(), timeout);
        let now = loop {
            let waited = self.has_event.wait_timeout_while(state, timeout, is_idle);
            (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            let now = state.check_for_stall(false);
            let is_unsure = state.stalls.as_ref().is_some_and(|stalls| stalls.is_reader_late(now));
            if !(is_unsure && is_idle(&mut state)) {
                break now;
            }
            timeout = Duration::from_millis(1);
        };
        if state.events.is_empty() && state.has_loss() {
            state.append_counts();
        }
        let Some(event) = state.events.pop_front() else {
            return state.has_ended.then_some(LinkEvent::End).ok_or(now);
        };
        state.memory -= memory(&event);
        drop(state);
        self.has_room.notify_one();
        Ok(event)
    }

    fn lock(&self) -> MutexGuard<'_, QueueState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_with_room(&self) -> MutexGuard<'_, QueueState> {
        let mut state = self.lock();
        if state.memory >= self.limit {
            // The reader is not listening while it waits for room, so that counts as a stall.
            state
                .stalls
                .iter_mut()
                .for_each(|stalls| stalls.due = stalls.due.or(Some(Instant::now())));
        }
        let waited = self.has_room.wait_while(state, |state| state.memory >= self.limit);
        waited.unwrap_or_else(PoisonError::into_inner)
    }
}

impl QueueState {
    fn has_loss(&self) -> bool {
        self.dropped > 0 || self.overruns > 0
    }

    /// Queues the stall that has lasted until now, if there is one, and returns the time.
    fn check_for_stall(&mut self, is_reader: bool) -> Instant {
        let now = Instant::now();
        if let Some(stall) = self.stalls.as_mut().and_then(|stalls| stalls.stall(now, is_reader)) {
            self.append_stall(stall);
        }
        now
    }

    fn append_stall(&mut self, stall: Range<Instant>) {
        match self.events.back_mut() {
            _ if self.has_ended => {}
            Some(LinkEvent::Stall(last)) if last.end == stall.start => last.end = stall.end,
            _ => self.append(LinkEvent::Stall(stall)),
        }
    }

    /// Adds the bytes to the last entry, if they belong there.
    fn join(&mut self, bytes: &[u8], now: Instant) -> bool {
        let is_apart = self.has_loss() || self.begun.is_none_or(|begun| now - begun > JOINED_TIME);
        let Some(LinkEvent::Bytes(buffer, count, time)) = self.events.back_mut() else {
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

    fn append(&mut self, event: LinkEvent) {
        self.append_counts();
        self.memory += memory(&event);
        self.events.push_back(event);
    }

    fn append_counts(&mut self) {
        for (count, event) in [
            (&mut self.framing, LinkEvent::Framing as fn(u64) -> LinkEvent),
            (&mut self.dropped, LinkEvent::Dropped),
            (&mut self.overruns, LinkEvent::Overruns),
        ] {
            if *count > 0 {
                self.memory += ENTRY_BYTES;
                self.events.push_back(event(std::mem::take(count)));
            }
        }
    }
}

fn memory(event: &LinkEvent) -> usize {
    match event {
        LinkEvent::Bytes(buffer, ..) => ENTRY_BYTES + buffer.capacity(),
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
        pub fn of(queue: &ReadQueue) -> Self {
            let mut contents = Self::default();
            loop {
                let place = contents.bytes.len();
                match queue.take(Duration::MAX).ok() {
                    Some(LinkEvent::Bytes(bytes, count, _)) => {
                        contents.bytes.extend(&bytes[..count])
                    }
                    Some(LinkEvent::Framing(count)) => contents.framing += count,
                    Some(LinkEvent::Overruns(count)) => contents.overruns.push((place, count)),
                    Some(LinkEvent::Dropped(count)) => contents.dropped.push((place, count)),
                    _ => return contents,
                }
            }
        }
    }

    #[test]
    fn what_does_not_fit_is_counted_where_it_was_dropped() {
        let queue = ReadQueue::new(Queueing::Drops);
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
        let queue = ReadQueue::new(Queueing::Drops);
        let sent: Vec<_> = (0..2 * LIVE_BYTES / ENTRY_BYTES).map(|index| index as u8).collect();
        sent.chunks(1).for_each(|byte| queue.push(byte));
        queue.end();
        assert!(Contents::of(&queue) == Contents { bytes: sent, ..Contents::default() });
    }

    #[test]
    fn a_link_that_can_wait_loses_nothing() {
        let queue = ReadQueue::new(Queueing::Stored);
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
        let queue = ReadQueue::new(Queueing::Drops).detecting_stalls();
        queue.expect_reader(Some(Duration::ZERO));
        for _ in 0..20 {
            std::thread::sleep(Duration::from_millis(10));
            queue.heartbeat();
        }
        assert!(matches!(queue.take(Duration::from_millis(1)), Ok(LinkEvent::Stall(_))));
        queue.push(b"late");
        assert!(matches!(queue.take(Duration::ZERO), Ok(LinkEvent::Stall(_))));
        assert!(matches!(queue.take(Duration::ZERO), Ok(LinkEvent::Bytes(_, 4, _))));
    }

    #[test]
    fn datagrams_stay_apart() {
        let queue = ReadQueue::new(Queueing::Datagrams);
        queue.push(b"one");
        queue.push(b"three");
        assert!(matches!(queue.take(Duration::ZERO), Ok(LinkEvent::Bytes(_, 3, _))));
        assert!(matches!(queue.take(Duration::ZERO), Ok(LinkEvent::Bytes(_, 5, _))));
    }

    #[test]
    fn status_bytes_alone_are_a_silence_but_are_counted_in_the_end() {
        let queue = ReadQueue::new(Queueing::Drops);
        queue.count_framing(2);
        assert!(queue.take(Duration::ZERO).is_err());
        queue.end();
        assert_eq!(Contents::of(&queue).framing, 2);
    }
}
