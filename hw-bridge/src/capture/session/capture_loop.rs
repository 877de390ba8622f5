//! Feeding a session from its link, and all that goes by the clock.

use super::Session;
use super::advice::Look;
use super::signals::Signals;
use crate::capture::CaptureArguments;
use crate::capture::disk::recording::Mark;
use crate::capture::report::Ending;
use crate::link::{LinkEvent, OpenLink};
use anyhow::{Context, Result};
use ctf_capture::{Diagnosis, Ordered, Reorderer, counted};
use std::time::{Duration, Instant, SystemTime};

/// After this long with no bytes, the link is silent.
const TICK: Duration = Duration::from_millis(100);
/// After this long with no bytes, a whole packet waits no more for the next.
const LULL: Duration = Duration::from_millis(4);
/// Packets reach the disk, and so whoever follows them, this often and at each lull.
const FLUSH: Duration = Duration::from_millis(10);
const SECOND: Duration = Duration::from_secs(1);
/// How long to wait for something valid before saying why none may have come.
const PATIENCE: Duration = Duration::from_secs(2);
/// A UART that is this busy leaves the target no slack.
const SATURATED: f64 = 0.9;

pub struct CaptureLoop<'a, 's> {
    pump: &'a OpenLink,
    session: &'a mut Session<'s>,
    arguments: &'a CaptureArguments,
    reorderer: Option<Reorderer>,
    /// The start, by the steady clock and since 1970.
    started: (Instant, Duration),
    marked: Instant,
    flushed: Instant,
    /// The last second that was looked back on, and the bytes received by then.
    reviewed: (Instant, u64),
    /// The time of the last bytes or silence. What has come since may still be waiting.
    heard: Instant,
    /// How long nobody has listened in all, and the end of any stall since the last bytes or silence.
    unheard: Duration,
    stall: Option<Instant>,
    /// For how long the link had been listened to when anything valid last came, and the valid bytes by then.
    alive: (Duration, u64),
    /// Whether the bytes that had come at the last review already showed a fault.
    was_faulty: bool,
    /// Whether advice has been given, and whether any bytes had come by then.
    advised: Option<bool>,
}

impl<'a, 's> CaptureLoop<'a, 's> {
    pub fn new(
        pump: &'a OpenLink,
        session: &'a mut Session<'s>,
        arguments: &'a CaptureArguments,
    ) -> Self {
        let now = Instant::now();
        let mut watch = Self {
            pump,
            reorderer: session.facts.reorders.then(Reorderer::default),
            session,
            arguments,
            started: (now, SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()),
            marked: now,
            flushed: now,
            reviewed: (now, 0),
            heard: now,
            unheard: Duration::ZERO,
            stall: None,
            alive: (Duration::ZERO, 0),
            was_faulty: false,
            advised: None,
        };
        watch.mark(Mark::Time, now);
        watch
    }

    /// Runs until the capture ends, and says why it did.
    pub fn run(mut self, signals: &Signals) -> Result<Ending> {
        let (mut asked, mut is_flowing) = (None, false);
        let ending = loop {
            if asked.is_none() {
                asked = self.reason_to_end(signals).inspect(|_| self.pump.stop());
            }
            match self.pump.next(if is_flowing { LULL } else { TICK }) {
                LinkEvent::Bytes(buffer, count, when) => {
                    is_flowing = true;
                    self.receive(&buffer[..count], when);
                    self.pump.recycle(buffer);
                }
                LinkEvent::Framing(count) => self.session.set_aside(None, count),
                LinkEvent::Overruns(count) => {
                    self.session.keeper.report.overruns += count;
                    self.warn("the device's buffer overran, so bytes were lost before the link");
                }
                LinkEvent::Dropped(count) => {
                    self.session.set_aside(Some("host-too-slow"), count);
                    self.session.keeper.report.damaged_bytes += count;
                    self.session.mark(Mark::Cut);
                    self.warn(&format!(
                        "this machine fell behind, and dropped {}",
                        counted(count, "byte")
                    ));
                }
                LinkEvent::Unplugged(cause) => {
                    self.session.keeper.report.unplugs += 1;
                    self.session.mark(Mark::Cut);
                    self.warn(&format!("the link is gone ({cause}); waiting for it to come back"));
                }
                LinkEvent::Reconnected => self.session.keeper.console.say("The link is back"),
                LinkEvent::Stall(stall) => {
                    is_flowing = false;
                    self.note_stall(stall.start, stall.end);
                }
                LinkEvent::Silence(_) if asked.is_none() && std::mem::take(&mut is_flowing) => {
                    if self.session.facts.is_live {
                        self.session.mark(Mark::Lull);
                    }
                    self.flush(Instant::now());
                }
                LinkEvent::Silence(when) if asked.is_none() => {
                    // Whatever had come in a stall would have been read by now.
                    (self.heard, self.stall) = (when, None);
                    self.reorder(|reorderer, _, sink| reorderer.release_all(sink));
                    self.mark(Mark::Silence, when);
                }
                LinkEvent::Silence(_) | LinkEvent::End => {
                    break Ok(asked.unwrap_or(Ending::EndOfInput));
                }
                LinkEvent::Disconnected(error) if self.session.has_bytes() => {
                    self.session
                        .keeper
                        .console
                        .say(format_args!("warning: the link closed: {error}"));
                    break Ok(asked.unwrap_or(Ending::Disconnected));
                }
                LinkEvent::Disconnected(error) => {
                    break Err(error).context("cannot read from the link");
                }
            }
            self.keep_time();
        };
        self.reorder(|reorderer, _, sink| reorderer.release_all(sink));
        ending
    }

    fn reason_to_end(&self, signals: &Signals) -> Option<Ending> {
        let signalled = signals.ending();
        let has_passed = |limit: Option<Duration>, time| limit.is_some_and(|limit| time >= limit);
        let reasons = [
            (self.session.keeper.failure.is_some(), Ending::Failed),
            (signalled.is_some(), signalled.unwrap_or(Ending::Interrupted)),
            (self.session.keeper.is_full, Ending::MaxSize),
            (self.session.keeper.has_all_windows(), Ending::MaxWindows),
            (has_passed(self.arguments.duration, self.started.0.elapsed()), Ending::Duration),
            (has_passed(self.arguments.idle_timeout, self.idle_time()), Ending::IdleTimeout),
        ];
        reasons.into_iter().find_map(|(holds, ending)| holds.then_some(ending))
    }

    /// How long the link has been listened to, up to what has been taken from it.
    fn listening_time(&self) -> Duration {
        self.heard.saturating_duration_since(self.started.0).saturating_sub(self.unheard)
    }

    fn idle_time(&self) -> Duration {
        self.listening_time().saturating_sub(self.alive.0)
    }

    fn note_stall(&mut self, start: Instant, end: Instant) {
        // What has waited takes a moment to be read and accepted.
        let catching_up = if self.stall.is_none() { TICK } else { Duration::ZERO };
        self.unheard += end - start + catching_up;
        self.stall = Some(end);
    }

    fn receive(&mut self, bytes: &[u8], when: Instant) {
        if let Some(end) = self.stall.take() {
            // A silence is only marked at its start, and this one is sure up to the stall.
            if self.heard >= self.marked + TICK {
                self.mark(Mark::Time, self.heard);
            }
            self.mark(Mark::Stall, end);
        }
        self.heard = when;
        if when >= self.marked + TICK {
            self.mark(Mark::Time, when);
        }
        self.mark(Mark::Read, when);
        let now = self.host_time(when);
        let is_ordered = self.reorder(|reorderer, schema, sink| {
            reorderer.push(schema, bytes, now, sink);
            reorderer.release_overdue(now, sink);
        });
        if !is_ordered {
            self.session.receive(bytes);
        }
    }

    /// Returns false if packets are not being reordered.
    fn reorder(
        &mut self,
        work: impl FnOnce(&mut Reorderer, &ctf_capture::Schema, &mut dyn FnMut(Ordered<'_>)),
    ) -> bool {
        let (Some(reorderer), Some(schema)) =
            (&mut self.reorderer, self.session.capture.schema().cloned())
        else {
            return false;
        };
        work(reorderer, &schema, &mut |ordered| match ordered {
            Ordered::Bytes(bytes) => self.session.receive(bytes),
            Ordered::Late(bytes) => self.session.set_aside(Some("late"), bytes.len() as u64),
        });
        true
    }

    fn mark(&mut self, kind: fn(Duration) -> Mark, when: Instant) {
        let mark = kind(self.host_time(when));
        if self.session.facts.is_live {
            self.session.mark(mark);
        }
        // The first bytes after a silence get a time of their own.
        if matches!(mark, Mark::Time(_)) {
            self.marked = when;
        }
    }

    fn host_time(&self, when: Instant) -> Duration {
        self.started.1 + when.saturating_duration_since(self.started.0)
    }

    fn warn(&mut self, message: &str) {
        self.session.keeper.console.warn(|| message.into());
    }

    fn keep_time(&mut self) {
        let (now, report) = (Instant::now(), &self.session.keeper.report);
        if report.accepted_bytes + report.metadata_bytes > self.alive.1 {
            self.alive = (self.listening_time(), report.accepted_bytes + report.metadata_bytes);
        }
        if now >= self.flushed + FLUSH {
            self.flush(now);
        }
        if now >= self.reviewed.0 + SECOND {
            self.review(now);
        }
    }

    fn flush(&mut self, now: Instant) {
        self.flushed = now;
        self.session.flush();
    }

    fn review(&mut self, now: Instant) {
        let elapsed = now - self.started.0;
        self.session.examine(Look::Back);
        let keeper = &mut self.session.keeper;
        let carried = keeper.report.received_bytes - keeper.report.framing_bytes;
        let rate =
            carried.saturating_sub(self.reviewed.1) as f64 / (now - self.reviewed.0).as_secs_f64();
        (self.reviewed, self.session.bytes_per_second) = ((now, carried), rate);
        keeper.console.status(elapsed, rate, &keeper.report);
        // A USB serial port ignores its baud rate, and can far exceed it.
        let load = self.session.facts.bytes_per_second.map_or(0.0, |most| rate / most);
        if (SATURATED..2.0 - SATURATED).contains(&load)
            && !std::mem::replace(&mut keeper.report.saturated, true)
        {
            keeper.console.say("warning: the link is saturated, so the target is probably dropping events; raise --baud, or trace less");
        }
        let is_barren = keeper.report.accepted_bytes == 0;
        if self.idle_time() + TICK >= SECOND {
            self.pump.start_again();
        }
        if is_barren && self.session.facts.is_live {
            self.advise();
        }
        // The streams' own writes will tell of a full disk.
        self.session.write_report().ok();
    }

    fn advise(&mut self) {
        let has_bytes = self.session.has_bytes();
        if self.advised == Some(has_bytes) {
            return;
        }
        let diagnosis = self.session.diagnosis();
        // Bytes that have only just come may be the start of something valid.
        let is_faulty = has_bytes && diagnosis != Diagnosis::Undecided;
        let is_sure = std::mem::replace(&mut self.was_faulty, is_faulty) && is_faulty;
        if (is_sure || !has_bytes) && self.listening_time() + 2 * TICK >= PATIENCE {
            let advice = self.session.advice(&diagnosis);
            let console = &mut self.session.keeper.console;
            console.say(format_args!("warning: nothing valid has come yet. {advice}"));
            (self.advised, self.session.given_advice) = (Some(has_bytes), Some(advice));
        }
    }
}
