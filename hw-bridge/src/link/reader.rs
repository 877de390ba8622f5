//! The thread that does nothing but read, so that parsing and the disk never hold up a link.

use super::commands::TargetCommands;
use super::waiting::{self, WaitLimit};
use super::{Connection, Connector, LinkEvent, READ_TIMEOUT, ReadOutcome, ReadQueue};
use crate::say;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How long a link is still read once the capture ends.
#[derive(Clone, Copy)]
struct Draining {
    until_silent_for: Duration,
    at_most: Duration,
}

const WITHOUT_STOP_BYTES: Draining =
    Draining { until_silent_for: Duration::ZERO, at_most: Duration::from_millis(200) };
/// Zephyr keeps its last events for 100 ms, and then needs up to 180 ms at 115200 baud.
const AFTER_STOP_BYTES: Draining =
    Draining { until_silent_for: Duration::from_millis(200), at_most: Duration::from_millis(500) };

/// What the capture asks of the reader.
#[derive(Default)]
pub struct ReaderRequests {
    pub stop: AtomicBool,
    pub start_again: AtomicBool,
}

pub struct LinkReader {
    pub connector: Box<dyn Connector>,
    pub commands: TargetCommands,
    pub wait: WaitLimit,
    pub queue: Arc<ReadQueue>,
    pub requests: Arc<ReaderRequests>,
}

impl LinkReader {
    pub fn run(mut self, first: Option<Box<dyn Connection>>) {
        let queue = self.queue.clone();
        // The capture must hear of a panic too, or it would take it for a silence without end.
        let outcome = catch_unwind(AssertUnwindSafe(move || self.read_connections(first)))
            .unwrap_or_else(|_| Err(io::Error::other("the link's thread failed")));
        if let Err(error) = outcome {
            queue.announce(LinkEvent::Disconnected(error));
        }
        queue.end();
    }

    fn read_connections(&mut self, first: Option<Box<dyn Connection>>) -> io::Result<()> {
        let mut next = if first.is_some() { first } else { self.await_connection()? };
        while let Some(mut connection) = next {
            let outcome = self.read_connection(&mut *connection);
            self.queue.expect_reader(None);
            connection.close(&self.queue);
            drop(connection);
            if self.is_stopping() {
                break;
            }
            if !self.connector.info().reconnects {
                return outcome;
            }
            let reason = outcome.map_or_else(|error| error.to_string(), |()| "it closed".into());
            self.queue.announce(LinkEvent::Unplugged(reason));
            next = self.await_connection()?;
            if next.is_some() {
                self.queue.announce(LinkEvent::Reconnected);
            }
        }
        Ok(())
    }

    fn await_connection(&mut self) -> io::Result<Option<Box<dyn Connection>>> {
        self.queue.expect_reader(None);
        waiting::next_connection(&mut *self.connector, self.wait, &self.requests.stop)
            .map_err(io::Error::other)
    }

    fn read_connection(&self, connection: &mut dyn Connection) -> io::Result<()> {
        let is_message = connection.keeps_messages_apart();
        let start = self.commands.start(is_message);
        self.requests.start_again.store(false, Ordering::Relaxed);
        send(connection, start, "start");
        let repeated = start.filter(|_| self.commands.is_start_repeatable());
        while !self.is_stopping() {
            self.queue.expect_reader(Some(READ_TIMEOUT));
            if connection.read(&self.queue)? == ReadOutcome::End {
                return Ok(());
            }
            let is_asked = self.requests.start_again.swap(false, Ordering::Relaxed);
            if let Some(start) = repeated.filter(|_| is_asked) {
                // A target that is rebooting takes nothing, and will be asked again.
                connection.send(start).ok();
            }
        }
        self.queue.expect_reader(None);
        let stop = self.commands.stop(is_message);
        send(connection, stop, "stop");
        drain(connection, &self.queue, stop.map_or(WITHOUT_STOP_BYTES, |_| AFTER_STOP_BYTES))
    }

    fn is_stopping(&self) -> bool {
        self.requests.stop.load(Ordering::Relaxed)
    }
}

fn drain(connection: &mut dyn Connection, queue: &ReadQueue, draining: Draining) -> io::Result<()> {
    let (started, mut heard) = (Instant::now(), Instant::now());
    while connection.needs_draining() && started.elapsed() < draining.at_most {
        match connection.read(queue)? {
            ReadOutcome::Bytes => heard = Instant::now(),
            ReadOutcome::Nothing if heard.elapsed() < draining.until_silent_for => {}
            ReadOutcome::Nothing | ReadOutcome::End => break,
        }
    }
    Ok(())
}

/// A device that takes no commands may still send, and a dead one fails the next read.
fn send(connection: &mut dyn Connection, bytes: Option<&[u8]>, role: &str) {
    if let Some(Err(error)) = bytes.map(|bytes| connection.send(bytes)) {
        say(format_args!("warning: cannot send the {role} bytes: {error}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::link::Queueing;

    impl<const N: usize> Connection for std::array::IntoIter<ReadOutcome, N> {
        fn read(&mut self, _: &ReadQueue) -> io::Result<ReadOutcome> {
            Ok(self.next().unwrap())
        }
    }

    #[test]
    fn what_a_target_sends_after_a_short_silence_is_still_read() {
        let long = Duration::from_secs(60);
        for (until_silent_for, unread) in [(long, 0), (Duration::ZERO, 2)] {
            let mut link =
                [ReadOutcome::Bytes, ReadOutcome::Nothing, ReadOutcome::Bytes, ReadOutcome::End]
                    .into_iter();
            let draining = Draining { until_silent_for, at_most: long };
            drain(&mut link, &ReadQueue::new(Queueing::Drops), draining).unwrap();
            assert_eq!(link.len(), unread);
        }
    }
}
