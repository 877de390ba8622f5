//! The times of a stream with no packets, event by event.

use super::sighting::OPENING_EVENTS;
use super::{Judgement, Last, Passage, Sighting, Timeline};
use crate::stamping::Stamping;

/// Whether more events can be waited for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outlook {
    /// They are about to come.
    Flowing,
    /// They may take long.
    Silent,
    Closed,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct EventClock {
    timeline: Timeline,
    pub last: Option<Last>,
    has_told_disorder: bool,
}

impl EventClock {
    pub fn new(stamping: Stamping) -> Self {
        Self { timeline: Timeline::of_events(stamping), last: None, has_told_disorder: false }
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
    /// gives [`Sighting::with_content`] for the one with an index.
    #[inline]
    pub fn next(
        &mut self,
        ahead: &mut [Sighting],
        outlook: Outlook,
        content: &mut dyn FnMut(usize, Sighting) -> Sighting,
    ) -> Option<Judgement> {
        let (timeline, stamp) = (&mut self.timeline, ahead[0].stamp);
        let forwards = |time| Judgement { passage: Passage::Forwards, time, is_doubtful: false };
        let judgement = match self.last {
            None => {
                timeline.begin(stamp, &content(0, ahead[0]));
                forwards(stamp)
            }
            Some(last) if timeline.is_plain(last, ahead, || content(0, ahead[0]).digest) => {
                let step = timeline.stamping.step(last.stamp, stamp);
                timeline.advance(step, &ahead[0]);
                forwards(last.time.saturating_add(step))
            }
            Some(last) => {
                let first = ahead.iter_mut().take(OPENING_EVENTS).enumerate();
                for (index, event) in first.filter(|(_, event)| !event.has_content) {
                    *event = content(index, *event);
                }
                let is_silent = outlook == Outlook::Silent;
                if outlook != Outlook::Closed && timeline.awaits_more(last, ahead, is_silent) {
                    return None;
                }
                let judgement = timeline.judge(last, ahead);
                timeline.accept(last, ahead, judgement);
                judgement
            }
        };
        if judgement.passage != Passage::Wild {
            self.last = Some(Last { time: judgement.time, stamp });
        }
        Some(judgement)
    }
}
