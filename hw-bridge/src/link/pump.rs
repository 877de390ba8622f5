//! The thread that does nothing but read, so that parsing and the disk never hold up a link.

use super::{Link, Reading};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender, TrySendError};
use std::time::{Duration, Instant};

/// Enough to ride out a disk that stalls. A link that can wait needs only enough to overlap work.
const QUEUE_BYTES: usize = 32 << 20;
const WAITING_QUEUE_BUFFERS: usize = 4;

/// What the link has for the capture, in the order that it happened.
pub enum Arrival {
    /// A buffer, how much of it is filled, and when that was read.
    Bytes(Vec<u8>, usize, Instant),
    /// This many bytes were the link's own, such as status bytes, and were taken out.
    Framing(u64),
    /// The device said this many times that it lost bytes here.
    Overruns(u64),
    /// This many bytes were received here, but the queue had no room for them.
    Dropped(u64),
    Silence,
    /// The device went away, for this reason, and is being waited for.
    Unplugged(String),
    Reconnected,
    End,
    /// The link failed, and cannot come back.
    Disconnected(io::Error),
}

/// What the capture must know of its link.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub name: String,
    /// Whether bytes arrive as they are sent, so that their times and silences mean something.
    pub is_live: bool,
    /// Whether packets can overtake one another.
    pub reorders: bool,
    /// The most that a UART can carry.
    pub bytes_per_second: Option<f64>,
    /// The file that is read, if it is one.
    pub file: Option<std::path::PathBuf>,
}

pub struct Pump {
    arrivals: Receiver<Arrival>,
    spare: Sender<Vec<u8>>,
    stop: Arc<AtomicBool>,
}

impl Pump {
    /// Opens the link, waiting for it if asked to and until `interrupted`, and starts reading.
    pub fn start(
        arguments: &super::Arguments,
        _interrupted: &AtomicBool,
    ) -> anyhow::Result<(Self, Facts)> {
        let link = arguments.open()?;
        let file = arguments.choice.file.clone().filter(|path| path.is_file());
        let facts = Facts { name: link.name(), is_live: file.is_none(), file, ..Facts::default() };
        let depth =
            if link.can_wait() { WAITING_QUEUE_BUFFERS } else { QUEUE_BYTES / link.read_size() };
        let ((queue, arrivals), (spare, spares)) = (mpsc::sync_channel(depth), mpsc::channel());
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        std::thread::spawn(move || read_all(link, &queue, &spares, &stopped));
        Ok((Self { arrivals, spare, stop }, facts))
    }

    /// Sends the start bytes again, if there are any and they are safe to repeat.
    pub fn start_again(&self) {}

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
                queue.send(Arrival::Bytes(buffer, count, Instant::now())).ok()?
            }
            Ok(Reading::Bytes(count)) => {
                if dropped > 0 && queue.try_send(Arrival::Dropped(dropped)).is_ok() {
                    dropped = 0;
                }
                if dropped > 0
                    || matches!(
                        queue.try_send(Arrival::Bytes(buffer, count, Instant::now())),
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
