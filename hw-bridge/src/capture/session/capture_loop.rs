//! Feeding the bridge from its link, and all that goes by the host's clock.

use super::BridgeSession;
use super::signals::Signals;
use crate::capture::CaptureArguments;
use crate::capture::report::CaptureEnding;
use crate::link::{LinkEvent, OpenLink};
use anyhow::{Context, Result};
use ctf_capture::{Ordered, Reorderer, counted};
use ctf_mishap::Diagnosis;
use ctf_session::LinkMark;
use std::time::{Duration, Instant, SystemTime};

/// After this long with no bytes, the link is silent.
const TICK: Duration = Duration::from_millis(100);
/// After this long with no bytes, a whole packet is accepted without waiting for the next header.
const LULL: Duration = Duration::from_millis(4);
/// Packets reach the disk, and so whoever follows them, this often and at each lull.
const FLUSH: Duration = Duration::from_millis(10);
const SECOND: Duration = Duration::from_secs(1);
/// How long to wait for something valid before saying why none may have come.
const ADVICE_DELAY: Duration = Duration::from_secs(2);
/// A UART that is this busy leaves the target no slack.
const SATURATED: f64 = 0.9;

pub struct CaptureLoop<'a> {
    link: &'a OpenLink,
    bridge: &'a mut BridgeSession,
    arguments: &'a CaptureArguments,
    reorderer: Option<Reorderer>,
    /// The start, by the steady clock and since 1970.
    started: (Instant, Duration),
    marked: Instant,
    flushed: Instant,
    /// The time of the last review, which comes once a second, and the bytes received by then.
    reviewed: (Instant, u64),
    /// The time of the last bytes or silence. What has come since may still be waiting.
    last_heard: Instant,
    /// The length of all stalls together.
    stalled_time: Duration,
    /// The end of the stall since the last bytes or silence, if there was one.
    stall: Option<Instant>,
    /// When anything valid last came, in listening time, and the valid bytes by then.
    last_valid: (Duration, u64),
    /// Whether the bytes that had come at the last review already showed a fault.
    was_faulty: bool,
    /// Whether advice has been given, and whether any bytes had come by then.
    advised: Option<bool>,
}

impl<'a> CaptureLoop<'a> {
    pub fn new(
        link: &'a OpenLink,
        bridge: &'a mut BridgeSession,
        arguments: &'a CaptureArguments,
    ) -> Self {
        let now = Instant::now();
        let mut this = Self {
            link,
            reorderer: bridge.link.reorders.then(Reorderer::default),
            bridge,
            arguments,
            started: (now, SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()),
            marked: now,
            flushed: now,
            reviewed: (now, 0),
            last_heard: now,
            stalled_time: Duration::ZERO,
            stall: None,
            last_valid: (Duration::ZERO, 0),
            was_faulty: false,
            advised: None,
        };
        this.mark(LinkMark::Time, now);
        this
    }

    /// Runs until the capture ends, and says why it did.
    pub fn run(mut self, signals: &Signals) -> Result<CaptureEnding> {
        let (mut asked, mut is_flowing) = (None, false);
        let ending = loop {
            if asked.is_none() {
                asked = self.reason_to_end(signals).inspect(|_| self.link.stop());
            }
            match self.link.next(if is_flowing { LULL } else { TICK }) {
                LinkEvent::Bytes(buffer, count, when) => {
                    is_flowing = true;
                    self.receive(&buffer[..count], when);
                    self.link.recycle(buffer);
                }
                LinkEvent::Framing(count) => {
                    self.bridge.session.totals.received_bytes += count;
                    self.bridge.session.totals.framing_bytes += count;
                }
                LinkEvent::Overruns(count) => {
                    self.bridge.session.storage.report.overruns += count;
                    self.warn("the device's buffer overran, so bytes were lost before the link");
                }
                LinkEvent::Dropped(count) => {
                    self.bridge.reject("host-too-slow", count);
                    self.bridge.session.totals.damaged_bytes += count;
                    self.bridge.mark(LinkMark::Cut);
                    self.warn(&format!(
                        "this machine fell behind, and dropped {}",
                        counted(count, "byte")
                    ));
                }
                LinkEvent::Unplugged(cause) => {
                    self.bridge.session.storage.report.unplugs += 1;
                    self.bridge.mark(LinkMark::Cut);
                    self.warn(&format!("the link is gone ({cause}); waiting for it to come back"));
                }
                LinkEvent::Reconnected => {
                    self.bridge.session.storage.console.say("The link is back")
                }
                LinkEvent::Stall(stall) => {
                    is_flowing = false;
                    self.note_stall(stall.start, stall.end);
                }
                LinkEvent::Silence(_) if asked.is_none() && std::mem::take(&mut is_flowing) => {
                    if self.bridge.link.is_live {
                        self.bridge.mark(LinkMark::Lull);
                    }
                    self.flush(Instant::now());
                }
                LinkEvent::Silence(when) if asked.is_none() => {
                    // Whatever had come in a stall would have been read by now.
                    (self.last_heard, self.stall) = (when, None);
                    self.reorder(|reorderer, _, sink| reorderer.release_all(sink));
                    self.mark(LinkMark::Silence, when);
                }
                LinkEvent::Silence(_) | LinkEvent::End => {
                    break Ok(asked.unwrap_or(CaptureEnding::EndOfInput));
                }
                LinkEvent::Disconnected(error) if self.bridge.examiner.has_bytes() => {
                    let console = &mut self.bridge.session.storage.console;
                    console.say(format_args!("warning: the link closed: {error}"));
                    break Ok(asked.unwrap_or(CaptureEnding::Disconnected));
                }
                LinkEvent::Disconnected(error) => {
                    break Err(error).context("cannot read from the link");
                }
            }
            self.run_timers();
        };
        self.reorder(|reorderer, _, sink| reorderer.release_all(sink));
        ending
    }

    fn reason_to_end(&self, signals: &Signals) -> Option<CaptureEnding> {
        let signalled = signals.ending();
        let has_passed = |limit: Option<Duration>, time| limit.is_some_and(|limit| time >= limit);
        let reasons = [
            (self.bridge.session.storage.failure.is_some(), CaptureEnding::Failed),
            (signalled.is_some(), signalled.unwrap_or(CaptureEnding::Interrupted)),
            (self.bridge.session.storage.is_full(), CaptureEnding::MaxSize),
            (self.bridge.session.storage.has_all_windows(), CaptureEnding::MaxWindows),
            (
                has_passed(self.arguments.duration, self.started.0.elapsed()),
                CaptureEnding::Duration,
            ),
            (has_passed(self.arguments.idle_timeout, self.idle_time()), CaptureEnding::IdleTimeout),
        ];
        reasons.into_iter().find_map(|(holds, ending)| holds.then_some(ending))
    }

    /// How long the link has been listened to, up to what has been taken from it.
    fn listening_time(&self) -> Duration {
        self.last_heard.saturating_duration_since(self.started.0).saturating_sub(self.stalled_time)
    }

    fn idle_time(&self) -> Duration {
        self.listening_time().saturating_sub(self.last_valid.0)
    }

    fn note_stall(&mut self, start: Instant, end: Instant) {
        // What has waited takes a moment to be read and accepted.
        let catching_up = if self.stall.is_none() { TICK } else { Duration::ZERO };
        self.stalled_time += end - start + catching_up;
        self.stall = Some(end);
    }

    fn receive(&mut self, bytes: &[u8], when: Instant) {
        if let Some(end) = self.stall.take() {
            // A silence is marked only at its start, so this tells how long it lasted before the stall.
            if self.last_heard >= self.marked + TICK {
                self.mark(LinkMark::Time, self.last_heard);
            }
            self.mark(LinkMark::Stall, end);
        }
        self.last_heard = when;
        if when >= self.marked + TICK {
            self.mark(LinkMark::Time, when);
        }
        self.mark(LinkMark::Read, when);
        let now = self.host_time(when);
        let is_ordered = self.reorder(|reorderer, schema, sink| {
            reorderer.push(schema, bytes, now, sink);
            reorderer.release_overdue(now, sink);
        });
        if !is_ordered {
            self.bridge.receive(bytes);
        }
    }

    /// Returns false if packets are not being reordered.
    fn reorder(
        &mut self,
        work: impl FnOnce(&mut Reorderer, &ctf_capture::Schema, &mut dyn FnMut(Ordered<'_>)),
    ) -> bool {
        let (Some(reorderer), Some(schema)) =
            (&mut self.reorderer, self.bridge.session.capture().schema().cloned())
        else {
            return false;
        };
        work(reorderer, &schema, &mut |ordered| match ordered {
            Ordered::Bytes(bytes) => self.bridge.receive(bytes),
            Ordered::Late(bytes) => self.bridge.reject("late", bytes.len() as u64),
        });
        true
    }

    fn mark(&mut self, kind: fn(Duration) -> LinkMark, when: Instant) {
        let mark = kind(self.host_time(when));
        if self.bridge.link.is_live {
            self.bridge.mark(mark);
        }
        // The first bytes after a silence get a time of their own.
        if matches!(mark, LinkMark::Time(_)) {
            self.marked = when;
        }
    }

    fn host_time(&self, when: Instant) -> Duration {
        self.started.1 + when.saturating_duration_since(self.started.0)
    }

    fn warn(&mut self, message: &str) {
        self.bridge.session.storage.console.warn(|| message.into());
    }

    fn run_timers(&mut self) {
        let (now, totals) = (Instant::now(), &self.bridge.session.totals);
        if totals.accepted_bytes + totals.metadata_bytes > self.last_valid.1 {
            self.last_valid =
                (self.listening_time(), totals.accepted_bytes + totals.metadata_bytes);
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
        self.bridge.flush();
    }

    fn review(&mut self, now: Instant) {
        let elapsed = now - self.started.0;
        self.bridge.examiner.review(&mut self.bridge.session);
        let (totals, storage) = (self.bridge.session.totals, &mut self.bridge.session.storage);
        storage.report.totals = totals;
        let carried = totals.received_bytes - totals.framing_bytes;
        let rate =
            carried.saturating_sub(self.reviewed.1) as f64 / (now - self.reviewed.0).as_secs_f64();
        (self.reviewed, self.bridge.bytes_per_second) = ((now, carried), rate);
        storage.console.status(elapsed, rate, &storage.report);
        // A USB serial port ignores its baud rate, and can far exceed it.
        let load = self.bridge.link.bytes_per_second.map_or(0.0, |most| rate / most);
        if (SATURATED..2.0 - SATURATED).contains(&load)
            && !std::mem::replace(&mut storage.report.saturated, true)
        {
            storage.console.say("warning: the link is saturated, so the target is probably dropping events; raise --baud, or trace less");
        }
        let has_nothing_valid = totals.accepted_bytes == 0;
        if self.idle_time() + TICK >= SECOND {
            self.link.start_again();
        }
        if has_nothing_valid && self.bridge.link.is_live {
            self.advise();
        }
        // The streams' own writes will tell of a full disk.
        self.bridge.write_report().ok();
    }

    fn advise(&mut self) {
        let has_bytes = self.bridge.examiner.has_bytes();
        if self.advised == Some(has_bytes) {
            return;
        }
        let diagnosis = self.bridge.examiner.diagnose(&self.bridge.session);
        // Bytes that have only just come may be the start of something valid.
        let is_faulty = has_bytes && diagnosis != Diagnosis::Undecided;
        let is_sure = std::mem::replace(&mut self.was_faulty, is_faulty) && is_faulty;
        if (is_sure || !has_bytes) && self.listening_time() + 2 * TICK >= ADVICE_DELAY {
            let advice = self.bridge.advice(&diagnosis);
            let console = &mut self.bridge.session.storage.console;
            console.say(format_args!("warning: nothing valid has come yet. {advice}"));
            (self.advised, self.bridge.given_advice) = (Some(has_bytes), Some(advice));
        }
    }
}
