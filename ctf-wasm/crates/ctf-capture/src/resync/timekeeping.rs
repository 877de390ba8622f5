//! Planning which events of a stream with no packets are passed on, and with what times.

use super::repair::{RepairVerdict, TimedEvent};
use super::{Resync, ResyncContext, ResyncPhase};
use crate::source::ByteSource;
use crate::time::{GapBefore, MoreEvents, ObservedEvent, PreviousEvent, TimeJudgement, TimeStep};
use crate::{Cause, Content, Gap, NoticeKind};
use ctf_core::{Cursor, Window};

impl Resync {
    /// Plans for `verdicts`, which start at `cursor`. `beyond` are the events that follow them.
    pub(super) fn plan(
        &mut self,
        context: &mut ResyncContext<'_>,
        cursor: &Cursor,
        (verdicts, beyond): (Vec<RepairVerdict>, &[TimedEvent]),
        source: &impl ByteSource,
    ) {
        let (events, mut observed_events) = self.observe(&verdicts, beyond);
        let format = context.schema.streams[cursor.stream as usize].format;
        // The clock as CTF reads it, and what is added to that.
        let (mut read, mut shift, mut index) = (cursor.clock.0, self.shift, 0);
        if let Some(clock) = self.clock.as_mut().filter(|_| self.has_past) {
            clock.last = Some(PreviousEvent { time: read.wrapping_add(shift), stamp: read });
        }
        for verdict in verdicts {
            let event = match verdict {
                RepairVerdict::Event(event) => event,
                RepairVerdict::Gap(offset, gap, resume) => {
                    self.tasks.extend([
                        ResyncPhase::Report(offset, NoticeKind::Gap(gap)),
                        ResyncPhase::Jump(resume),
                    ]);
                    continue;
                }
            };
            let mut content = |later: usize, observed: ObservedEvent| {
                let TimedEvent { start, end, .. } = events[index + later];
                let first = start.floor_bytes();
                let window = Window::new(source.at(context.offset + first), first);
                observed.with_content(context.schema, window, (start, end), context.slots)
            };
            let ahead = observed_events.get_mut(index..).unwrap_or_default();
            let judged = self
                .clock
                .as_mut()
                .and_then(|its| its.next(ahead, MoreEvents::Closed, &mut content));
            let offset = context.offset + event.start.floor_bytes();
            let before = read.wrapping_add(shift);
            index += 1;
            if let Some(judgement) = judged {
                if judgement.verdict == TimeStep::Wild {
                    let length = event.end.ceil_bytes() - event.start.floor_bytes();
                    let (content, cause) = (Content::Binary, Cause::WildTimestamp);
                    let gap = Gap { length, content, is_last: false, cause };
                    self.tasks.extend([
                        ResyncPhase::Report(offset, NoticeKind::Gap(gap)),
                        ResyncPhase::Jump(event.end),
                    ]);
                    continue;
                }
                self.tell(offset, before, judgement, format.is_wide());
                read = read.wrapping_add(format.step(read, event.time.0));
                if std::mem::replace(&mut shift, judgement.time.wrapping_sub(read)) != shift {
                    self.tasks.push_back(ResyncPhase::Shift(shift));
                }
            }
            match self.tasks.back_mut() {
                Some(ResyncPhase::Trust(count)) => *count += 1,
                _ => self.tasks.push_back(ResyncPhase::Trust(1)),
            }
        }
    }

    fn observe(
        &mut self,
        verdicts: &[RepairVerdict],
        beyond: &[TimedEvent],
    ) -> (Vec<TimedEvent>, Vec<ObservedEvent>) {
        let (mut events, mut observed_events) = (Vec::new(), Vec::new());
        if self.clock.is_none() {
            return (events, observed_events);
        }
        let mut add = |event: &TimedEvent, gap_before| {
            events.push(*event);
            observed_events.push(ObservedEvent {
                gap_before,
                ..ObservedEvent::new(event.time.0, event.class)
            });
        };
        for verdict in verdicts {
            match verdict {
                RepairVerdict::Event(event) => add(event, std::mem::take(&mut self.gap_before)),
                RepairVerdict::Gap(_, gap, _) => self.gap_before = GapBefore::of(gap),
            }
        }
        beyond.iter().for_each(|event| add(event, GapBefore::Nothing));
        (events, observed_events)
    }

    /// Plans what is to be said before an event, which follows the time `before`.
    fn tell(&mut self, offset: u64, before: u64, judgement: TimeJudgement, is_wide: bool) {
        let TimeJudgement { verdict, time, is_doubtful } = judgement;
        let kind = match verdict {
            TimeStep::Restart => NoticeKind::Restart { breaks_format: is_wide && time < before },
            _ if is_doubtful => NoticeKind::DoubtfulTime,
            TimeStep::Late if self.clock.as_mut().is_some_and(|its| its.is_first_disorder()) => {
                NoticeKind::OutOfOrder { breaks_format: is_wide }
            }
            _ => return,
        };
        self.tasks.push_back(ResyncPhase::Report(offset, kind));
    }
}
