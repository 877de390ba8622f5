//! Noticing the times in which nobody listened to the link.
//!
//! Bytes that come while the process is stopped or its reader is held up wait in the system, and then
//! all seem to arrive at once, after what seems a silence of the board.

use std::ops::Range;
use std::time::{Duration, Instant, SystemTime};

/// How often the detector is consulted. A much longer pause means that the process was not running.
pub const HEARTBEAT: Duration = Duration::from_millis(20);
/// A shorter pause is the usual delay of a busy machine.
const LONGEST_PAUSE: Duration = Duration::from_millis(100);
/// A reader that is this late is taken for hung, so that it cannot put off an idle timeout for ever.
const HUNG: Duration = Duration::from_secs(10);

pub struct StallDetector {
    /// When the process last ran, and when it last resumed after a pause.
    awake: Instant,
    resumed: Instant,
    /// When the reader should return from its read. `None` if the read has no timeout.
    pub due: Option<Instant>,
    /// The end of the last stall.
    reported: Instant,
    /// The steady clock and the date, when they were last compared.
    dated: (Instant, SystemTime),
}

impl StallDetector {
    pub fn new(now: Instant, date: SystemTime) -> Self {
        Self { awake: now, resumed: now, due: None, reported: now, dated: (now, date) }
    }

    /// The stall that has lasted until `now`, without the part that was already reported.
    pub fn stall(&mut self, now: Instant, is_reader: bool) -> Option<Range<Instant>> {
        let awake = std::mem::replace(&mut self.awake, now);
        if now > awake + LONGEST_PAUSE {
            self.resumed = now;
        }
        let late = self.due.filter(|_| is_reader || self.is_reader_late(now));
        let expected = awake.min(late.unwrap_or(now));
        if is_reader {
            self.due = self.due.map(|due| due.max(now));
        }
        (now > expected + LONGEST_PAUSE)
            .then(|| expected.max(std::mem::replace(&mut self.reported, now))..now)
    }

    /// While it is, an empty queue is no proof of a silence.
    pub fn is_reader_late(&self, now: Instant) -> bool {
        self.due.is_some_and(|due| due < now && now < due.max(self.resumed) + HUNG)
    }

    /// Whether the machine seems to have slept since the last call. The steady clock then stands still.
    pub fn has_slept(&mut self, now: Instant, date: SystemTime) -> bool {
        let (then, old_date) = std::mem::replace(&mut self.dated, (now, date));
        date.duration_since(old_date).is_ok_and(|passed| passed > now - then + LONGEST_PAUSE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_moment_of_a_pause_or_of_a_late_reader_is_told_once() {
        let (start, date) = (Instant::now(), SystemTime::now());
        let at = |millis| start + Duration::from_millis(millis);
        let mut detector = StallDetector::new(start, date);
        assert_eq!(detector.stall(at(90), false), None);
        assert_eq!(detector.stall(at(3000), false), Some(at(90)..at(3000)));
        detector.due = Some(at(3050));
        let stalls = [3080, 3160, 3240].map(|now| detector.stall(at(now), false));
        assert_eq!(stalls, [None, Some(at(3050)..at(3160)), Some(at(3160)..at(3240))]);
        let hung = (3300..20_000).step_by(50).filter_map(|now| detector.stall(at(now), false));
        assert_eq!(hung.last(), Some(at(12_950)..at(13_000)));
        assert_eq!(detector.stall(at(20_000), true), Some(at(13_000)..at(20_000)));

        assert_eq!(detector.stall(at(20_001), true), None);
        assert!(!detector.has_slept(at(20_000), date + Duration::from_secs(20)));
        assert!(detector.has_slept(at(20_020), date + Duration::from_secs(80)));
    }
}
