//! The times of a stream with no packets, event by event.

use super::observed::BOOT_EVENTS;
use super::{ClockHistory, ObservedEvent, PreviousEvent, TimeJudgement, TimeStep};
use crate::timestamp_format::TimestampFormat;

/// Whether more events can be waited for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MoreEvents {
    /// They are about to come.
    Flowing,
    /// They may take long.
    Silent,
    Closed,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct EventClock {
    history: ClockHistory,
    pub last: Option<PreviousEvent>,
    reported_disorder: bool,
}

impl EventClock {
    pub fn new(format: TimestampFormat) -> Self {
        Self { history: ClockHistory::of_events(format), last: None, reported_disorder: false }
    }

    pub fn is_learning(&self) -> bool {
        self.history.is_learning()
    }

    pub fn is_first_disorder(&mut self) -> bool {
        !std::mem::replace(&mut self.reported_disorder, true)
    }

    /// Judges and takes in the first of `ahead`, unless it is better to wait for more. `content`
    /// gives [`ObservedEvent::with_content`] for the event at an index.
    #[inline]
    pub fn next(
        &mut self,
        ahead: &mut [ObservedEvent],
        more: MoreEvents,
        content: &mut dyn FnMut(usize, ObservedEvent) -> ObservedEvent,
    ) -> Option<TimeJudgement> {
        let (history, stamp) = (&mut self.history, ahead[0].stamp);
        let forwards =
            |time| TimeJudgement { verdict: TimeStep::Forwards, time, is_doubtful: false };
        let judgement = match self.last {
            None => {
                history.begin(stamp, &content(0, ahead[0]));
                forwards(stamp)
            }
            Some(last) if history.is_plain(last, ahead, || content(0, ahead[0]).digest) => {
                let step = history.format.step(last.stamp, stamp);
                history.advance(step, &ahead[0]);
                forwards(last.time.saturating_add(step))
            }
            Some(last) => {
                let first = ahead.iter_mut().take(BOOT_EVENTS).enumerate();
                for (index, event) in first.filter(|(_, event)| !event.has_content) {
                    *event = content(index, *event);
                }
                let is_silent = more == MoreEvents::Silent;
                if more != MoreEvents::Closed && history.awaits_more(last, ahead, is_silent) {
                    return None;
                }
                let judgement = history.judge(last, ahead);
                history.accept(last, ahead, judgement);
                judgement
            }
        };
        if judgement.verdict != TimeStep::Wild {
            self.last = Some(PreviousEvent { time: judgement.time, stamp });
        }
        Some(judgement)
    }
}
