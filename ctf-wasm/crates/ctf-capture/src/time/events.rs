//! The times of a stream with no packets, event by event.

use super::observed::OPENING_EVENTS;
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
    timeline: ClockHistory,
    pub last: Option<PreviousEvent>,
    has_told_disorder: bool,
}

impl EventClock {
    pub fn new(format: TimestampFormat) -> Self {
        Self { timeline: ClockHistory::of_events(format), last: None, has_told_disorder: false }
    }

    /// Whether it still wants to see every event.
    pub fn is_learning(&self) -> bool {
        self.timeline.is_learning()
    }

    /// True only once.
    pub fn is_first_disorder(&mut self) -> bool {
        !std::mem::replace(&mut self.has_told_disorder, true)
    }

    /// Judges and takes in the first of `ahead`, unless it is better to wait for more. `content`
    /// gives [`ObservedEvent::with_content`] for the one with an index.
    #[inline]
    pub fn next(
        &mut self,
        ahead: &mut [ObservedEvent],
        outlook: MoreEvents,
        content: &mut dyn FnMut(usize, ObservedEvent) -> ObservedEvent,
    ) -> Option<TimeJudgement> {
        let (timeline, stamp) = (&mut self.timeline, ahead[0].stamp);
        let forwards =
            |time| TimeJudgement { passage: TimeStep::Forwards, time, is_doubtful: false };
        let judgement = match self.last {
            None => {
                timeline.begin(stamp, &content(0, ahead[0]));
                forwards(stamp)
            }
            Some(last) if timeline.is_plain(last, ahead, || content(0, ahead[0]).digest) => {
                let step = timeline.format.step(last.stamp, stamp);
                timeline.advance(step, &ahead[0]);
                forwards(last.time.saturating_add(step))
            }
            Some(last) => {
                let first = ahead.iter_mut().take(OPENING_EVENTS).enumerate();
                for (index, event) in first.filter(|(_, event)| !event.has_content) {
                    *event = content(index, *event);
                }
                let is_silent = outlook == MoreEvents::Silent;
                if outlook != MoreEvents::Closed && timeline.awaits_more(last, ahead, is_silent) {
                    return None;
                }
                let judgement = timeline.judge(last, ahead);
                timeline.accept(last, ahead, judgement);
                judgement
            }
        };
        if judgement.passage != TimeStep::Wild {
            self.last = Some(PreviousEvent { time: judgement.time, stamp });
        }
        Some(judgement)
    }
}
