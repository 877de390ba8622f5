//! Trying a connector until it connects.

use super::{ConnectError, Connection, Connector};
use crate::say;
use anyhow::{Result, bail};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Whether to wait, and if so for how long at most.
pub type WaitLimit = Option<Option<Duration>>;

/// Windows has no hotplug events in libusb, and serial ports have none anywhere.
const RETRY: Duration = Duration::from_millis(200);
const LISTENER_RETRY: Duration = Duration::from_millis(10);
/// A new device is unusable until udev has set its permissions and drivers have looked at it.
const SETTLING: Duration = Duration::from_secs(3);

pub fn first_connection(
    connector: &mut dyn Connector,
    wait: WaitLimit,
    interrupted: &AtomicBool,
) -> Result<Box<dyn Connection>> {
    let deadline = match (connector.connect(), wait) {
        (Ok(connection), _) => return Ok(connection),
        (Err(ConnectError::Absent(error)), Some(deadline)) => {
            say(format_args!("Waiting, because {error:#}"));
            deadline
        }
        (Err(ConnectError::Unusable(_)), Some(deadline)) => deadline,
        (Err(ConnectError::Absent(error) | ConnectError::Unusable(error)), None) => {
            return Err(error);
        }
    };
    match retry(connector, deadline, interrupted, Err)? {
        Some(connection) => Ok(connection),
        None => bail!("interrupted while waiting for the link"),
    }
}

/// `None` if stopped. A capture that is under way outlasts a device that is unusable for a while.
pub fn next_connection(
    connector: &mut dyn Connector,
    wait: WaitLimit,
    stop: &AtomicBool,
) -> Result<Option<Box<dyn Connection>>> {
    let mut has_warned = false;
    retry(connector, wait.flatten(), stop, |error| {
        if !std::mem::replace(&mut has_warned, true) {
            say(format_args!("warning: {error:#}"));
        }
        Ok(())
    })
}

fn retry(
    connector: &mut dyn Connector,
    deadline: Option<Duration>,
    stop: &AtomicBool,
    mut stays_unusable: impl FnMut(anyhow::Error) -> Result<()>,
) -> Result<Option<Box<dyn Connection>>> {
    let listens = connector.info().listens;
    let (started, mut last_absent) = (Instant::now(), Instant::now());
    loop {
        // The pause comes first: a device that was just pulled is still listed for a moment.
        std::thread::sleep(if listens { LISTENER_RETRY } else { RETRY });
        if stop.load(Ordering::Relaxed) {
            // The system may already have taken a connection, and received its bytes.
            return Ok(if listens { connector.connect().ok() } else { None });
        }
        match (connector.connect(), deadline.filter(|&deadline| started.elapsed() >= deadline)) {
            (Ok(connection), _) => return Ok(Some(connection)),
            (Err(ConnectError::Absent(error) | ConnectError::Unusable(error)), Some(deadline)) => {
                bail!(
                    "gave up after {}: {error:#}",
                    ctf_core::RoundedDuration(deadline.as_nanos() as f64)
                )
            }
            (Err(ConnectError::Absent(_)), None) => last_absent = Instant::now(),
            (Err(ConnectError::Unusable(error)), None) if last_absent.elapsed() >= SETTLING => {
                stays_unusable(error)?;
            }
            (Err(ConnectError::Unusable(_)), None) => {}
        }
    }
}
