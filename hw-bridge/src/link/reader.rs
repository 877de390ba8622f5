//! The thread that does nothing but read, so that parsing and the disk never hold up a link.

use super::commands::Commands;
use super::waiting::{self, Wait};
use super::{Arrival, Connection, Queue, Reading, Source};
use crate::say;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How long a device that goes on sending is still read after the stop.
const DRAINING: Duration = Duration::from_millis(200);

/// What the capture asks of the reader.
#[derive(Default)]
pub struct Requests {
    pub stop: AtomicBool,
    pub start_again: AtomicBool,
}

pub struct Reader {
    pub source: Box<dyn Source>,
    pub commands: Commands,
    pub wait: Wait,
    pub queue: Arc<Queue>,
    pub requests: Arc<Requests>,
}

impl Reader {
    pub fn run(mut self, first: Option<Box<dyn Connection>>) {
        let queue = self.queue.clone();
        // The capture must hear of a panic too, or it would take it for a silence without end.
        let outcome = catch_unwind(AssertUnwindSafe(move || self.read_connections(first)))
            .unwrap_or_else(|_| Err(io::Error::other("the link's thread failed")));
        if let Err(error) = outcome {
            queue.announce(Arrival::Disconnected(error));
        }
        queue.end();
    }

    fn read_connections(&mut self, first: Option<Box<dyn Connection>>) -> io::Result<()> {
        let mut next = if first.is_some() { first } else { self.await_connection()? };
        while let Some(mut connection) = next {
            let outcome = self.read_connection(&mut *connection);
            connection.close(&self.queue);
            drop(connection);
            if self.is_stopping() {
                break;
            }
            if !self.source.comes_back() {
                return outcome;
            }
            let reason = outcome.map_or_else(|error| error.to_string(), |()| "it closed".into());
            self.queue.announce(Arrival::Unplugged(reason));
            next = self.await_connection()?;
            if next.is_some() {
                self.queue.announce(Arrival::Reconnected);
            }
        }
        Ok(())
    }

    fn await_connection(&mut self) -> io::Result<Option<Box<dyn Connection>>> {
        waiting::next_connection(&mut *self.source, self.wait, &self.requests.stop)
            .map_err(io::Error::other)
    }

    fn read_connection(&self, connection: &mut dyn Connection) -> io::Result<()> {
        let is_message = connection.keeps_messages_apart();
        let start = self.commands.start(is_message);
        self.requests.start_again.store(false, Ordering::Relaxed);
        send(connection, start, "start");
        let repeated = start.filter(|_| self.commands.is_start_repeatable());
        while !self.is_stopping() {
            if connection.read(&self.queue)? == Reading::End {
                return Ok(());
            }
            let is_asked = self.requests.start_again.swap(false, Ordering::Relaxed);
            if let Some(start) = repeated.filter(|_| is_asked) {
                // A target that is rebooting takes nothing, and will be asked again.
                connection.send(start).ok();
            }
        }
        send(connection, self.commands.stop(is_message), "stop");
        let stopped = Instant::now();
        while connection.needs_draining()
            && connection.read(&self.queue)? == Reading::Bytes
            && stopped.elapsed() < DRAINING
        {}
        Ok(())
    }

    fn is_stopping(&self) -> bool {
        self.requests.stop.load(Ordering::Relaxed)
    }
}

/// A device that takes no commands may still send, and a dead one fails the next read.
fn send(connection: &mut dyn Connection, bytes: Option<&[u8]>, role: &str) {
    if let Some(Err(error)) = bytes.map(|bytes| connection.send(bytes)) {
        say(format_args!("warning: cannot send the {role} bytes: {error}"));
    }
}
