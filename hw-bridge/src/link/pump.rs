//! The thread that does nothing but read, so that parsing and the disk never hold up a link.

use super::{Link, Reading};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender, TrySendError};
use std::time::Duration;

/// Enough to ride out a disk that stalls. A link that can wait needs only enough to overlap work.
const QUEUE_BYTES: usize = 32 << 20;
const WAITING_QUEUE_BUFFERS: usize = 4;

/// What the link has for the capture.
pub enum Arrival {
    /// A buffer, and how much of it is filled.
    Bytes(Vec<u8>, usize),
    /// This many bytes were received here, but the queue had no room for them.
    Dropped(u64),
    Silence,
    End,
    Disconnected(io::Error),
}

pub struct Pump {
    arrivals: Receiver<Arrival>,
    spare: Sender<Vec<u8>>,
    stop: Arc<AtomicBool>,
}

impl Pump {
    pub fn start(link: Box<dyn Link>) -> Self {
        let depth =
            if link.can_wait() { WAITING_QUEUE_BUFFERS } else { QUEUE_BYTES / link.read_size() };
        let ((queue, arrivals), (spare, spares)) = (mpsc::sync_channel(depth), mpsc::channel());
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        std::thread::spawn(move || read_all(link, &queue, &spares, &stopped));
        Self { arrivals, spare, stop }
    }

    /// The next arrival, or silence after `patience`.
    pub fn next(&self, patience: Duration) -> Arrival {
        match self.arrivals.recv_timeout(patience) {
            Ok(arrival) => arrival,
            Err(RecvTimeoutError::Timeout) => Arrival::Silence,
            Err(RecvTimeoutError::Disconnected) => Arrival::End,
        }
    }

    /// Hands a buffer back for another read.
    pub fn recycle(&self, buffer: Vec<u8>) {
        self.spare.send(buffer).ok();
    }

    /// Ends the reading. What was already received still arrives.
    pub fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}

/// Returns when the link ends, when told to stop, or when no one listens any more.
fn read_all(
    mut link: Box<dyn Link>,
    queue: &SyncSender<Arrival>,
    spares: &Receiver<Vec<u8>>,
    stop: &AtomicBool,
) -> Option<()> {
    let mut dropped = 0;
    let last = loop {
        if stop.load(Ordering::Relaxed) {
            break Arrival::End;
        }
        let mut buffer = spares.try_recv().unwrap_or_else(|_| vec![0; link.read_size()]);
        let count = loop {
            match link.read(&mut buffer) {
                Ok(Reading::Bytes(0)) if !stop.load(Ordering::Relaxed) => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                other => break other,
            }
        };
        match count {
            Ok(Reading::End) => break Arrival::End,
            Err(error) => break Arrival::Disconnected(error),
            Ok(Reading::Bytes(count)) if link.can_wait() => {
                queue.send(Arrival::Bytes(buffer, count)).ok()?
            }
            Ok(Reading::Bytes(count)) => {
                if dropped > 0 && queue.try_send(Arrival::Dropped(dropped)).is_ok() {
                    dropped = 0;
                }
                if dropped > 0
                    || matches!(
                        queue.try_send(Arrival::Bytes(buffer, count)),
                        Err(TrySendError::Full(_))
                    )
                {
                    dropped += count as u64;
                }
            }
        }
    };
    if dropped > 0 {
        queue.send(Arrival::Dropped(dropped)).ok()?;
    }
    queue.send(last).ok()
}
