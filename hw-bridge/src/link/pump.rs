//! What a capture sees of its link: a queue of arrivals, which another thread fills.

use super::queue::Queue;
use super::reader::{Reader, Requests};
use super::vigil::PULSE;
use super::{Arguments, Ring, waiting};
use anyhow::Context;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// What the link has for the capture, in the order that it happened.
pub enum Arrival {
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
    queue: Arc<Queue>,
    requests: Arc<Requests>,
    /// After this long without a sign of life, a reader that was told to stop is left behind.
    closing_time: Duration,
}

impl Pump {
    /// Opens the link, waiting for it if asked to and until `interrupted`, and starts reading.
    pub fn start(
        arguments: &Arguments,
        ring: Option<Ring>,
        interrupted: &AtomicBool,
    ) -> anyhow::Result<(Self, Facts)> {
        let mut source = arguments.source(ring)?;
        let connection = match source.listens() {
            true => None,
            false => Some(waiting::first_connection(&mut *source, arguments.wait, interrupted)?),
        };
        let (facts, closing_time) = (source.facts(), source.closing_time());
        let queue = Arc::new(Queue::new(source.queueing()).with_vigil());
        // The reader and the capture both wait for long, so neither can tell that they were stopped.
        let pulsed = Arc::downgrade(&queue);
        let pulse = move || {
            while let Some(()) = pulsed.upgrade().map(|queue| queue.pulse()) {
                std::thread::sleep(PULSE);
            }
        };
        std::thread::Builder::new()
            .name("pulse".into())
            .spawn(pulse)
            .context("cannot start the link's thread")?;
        let requests = Arc::new(Requests::default());
        let reader = Reader {
            source,
            commands: arguments.commands.clone(),
            wait: arguments.wait,
            queue: queue.clone(),
            requests: requests.clone(),
        };
        std::thread::Builder::new()
            .name("link".into())
            .spawn(move || reader.run(connection))
            .context("cannot start the link's thread")?;
        Ok((Self { queue, requests, closing_time }, facts))
    }

    /// Sends the start bytes again, if there are any and they are safe to repeat.
    pub fn start_again(&self) {
        self.requests.start_again.store(true, Ordering::Relaxed);
    }

    /// The next arrival, or silence after `patience`. After `stop` there is no more silence.
    pub fn next(&self, patience: Duration) -> Arrival {
        match self.requests.stop.load(Ordering::Relaxed) {
            false => self.queue.take(patience).unwrap_or_else(Arrival::Silence),
            true => self.queue.take(self.closing_time).unwrap_or_else(|_| {
                self.queue.end();
                Arrival::End
            }),
        }
    }

    /// Hands a buffer back for another read.
    pub fn recycle(&self, buffer: Vec<u8>) {
        self.queue.recycle(buffer);
    }

    /// Ends the reading. What was already received still arrives.
    pub fn stop(&self) {
        self.requests.stop.store(true, Ordering::Relaxed);
    }
}

impl Drop for Pump {
    /// Waits for the stop bytes to be sent and for the device to be handed back.
    fn drop(&mut self) {
        self.stop();
        while !matches!(self.next(Duration::ZERO), Arrival::End) {}
    }
}
