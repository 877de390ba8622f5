//! An open link as a capture sees it: a queue of events, which another thread fills.

use super::reader::{LinkReader, ReaderRequests};
use super::stalls::HEARTBEAT;
use super::{LinkArguments, LinkEvent, LinkInfo, LinkSettings, ReadQueue, RingDump, waiting};
use anyhow::Context;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub struct OpenLink {
    queue: Arc<ReadQueue>,
    requests: Arc<ReaderRequests>,
    pub info: LinkInfo,
}

impl OpenLink {
    /// Opens the link, waiting for it if asked to and until `interrupted`, and starts reading.
    pub fn open(
        arguments: &LinkArguments,
        ring: Option<RingDump>,
        interrupted: &AtomicBool,
    ) -> anyhow::Result<Self> {
        let mut connector = arguments.flags.connector(&LinkSettings { arguments, ring })?;
        let connection = match connector.info().listens {
            true => None,
            false => Some(waiting::first_connection(&mut *connector, arguments.wait, interrupted)?),
        };
        let info = connector.info();
        let queue = Arc::new(ReadQueue::new(info.queueing).detecting_stalls());
        // The reader and the capture both block for long, so it takes a third thread to notice
        // that the process was suspended.
        let beating = Arc::downgrade(&queue);
        let heartbeat = move || {
            while let Some(()) = beating.upgrade().map(|queue| queue.heartbeat()) {
                std::thread::sleep(HEARTBEAT);
            }
        };
        std::thread::Builder::new()
            .name("heartbeat".into())
            .spawn(heartbeat)
            .context("cannot start the link's thread")?;
        let requests = Arc::new(ReaderRequests::default());
        let reader = LinkReader {
            connector,
            commands: arguments.commands.clone(),
            wait: arguments.wait,
            queue: queue.clone(),
            requests: requests.clone(),
        };
        std::thread::Builder::new()
            .name("link".into())
            .spawn(move || reader.run(connection))
            .context("cannot start the link's thread")?;
        Ok(Self { queue, requests, info })
    }

    /// Sends the start bytes again, if there are any and they are safe to repeat.
    pub fn start_again(&self) {
        self.requests.start_again.store(true, Ordering::Relaxed);
    }

    /// The next arrival, or silence after `timeout`. After `stop` there is no more silence.
    pub fn next(&self, timeout: Duration) -> LinkEvent {
        match self.requests.stop.load(Ordering::Relaxed) {
            false => self.queue.take(timeout).unwrap_or_else(LinkEvent::Silence),
            true => self.queue.take(self.info.closing_time).unwrap_or_else(|_| {
                self.queue.end();
                LinkEvent::End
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

impl Drop for OpenLink {
    /// Waits for the stop bytes to be sent and for the device to be handed back.
    fn drop(&mut self) {
        self.stop();
        while !matches!(self.next(Duration::ZERO), LinkEvent::End) {}
    }
}
