//! Planning which events of a stream with no packets are passed on, and with what times.

use super::repair::{Placed, Verdict};
use super::{Context, Resync, Task};
use crate::source::Source;
use crate::time::{Judgement, Last, Lead, Outlook, Passage, Sighting};
use crate::{Cause, Content, Gap, NoticeKind};
use ctf_core::{Cursor, Window};

impl Resync {
    /// Plans for `verdicts`, which start at `cursor`. `beyond` are the events that follow them.
    pub(super) fn plan(
        &mut self,
        context: &mut Context<'_>,
        cursor: &Cursor,
        (verdicts, beyond): (Vec<Verdict>, &[Placed]),
        source: &impl Source,
    ) {
        let (events, mut sightings) = self.sight(&verdicts, beyond);
        let stamping = context.schema.streams[cursor.stream as usize].stamping;
        // The clock as CTF reads it, and what is added to that.
        let (mut read, mut shift, mut index) = (cursor.clock.0, self.shift, 0);
        if let Some(clock) = self.clock.as_mut().filter(|_| self.has_past) {
            clock.last = Some(Last { time: read.wrapping_add(shift), stamp: read });
        }
        for verdict in verdicts {
            let event = match verdict {
                Verdict::Event(event) => event,
                Verdict::Gap(offset, gap, resume) => {
                    self.tasks
                        .extend([Task::Report(offset, NoticeKind::Gap(gap)), Task::Jump(resume)]);
                    continue;
                }
            };
            let mut content = |later: usize, sighting: Sighting| {
                let Placed { start, end, .. } = events[index + later];
                let first = start.floor_bytes();
                let window = Window::new(source.at(context.offset + first), first);
                sighting.with_content(context.schema, window, (start, end), context.slots)
            };
            let ahead = sightings.get_mut(index..).unwrap_or_default();
            let judged =
                self.clock.as_mut().and_then(|its| its.next(ahead, Outlook::Closed, &mut content));
            let offset = context.offset + event.start.floor_bytes();
            let before = read.wrapping_add(shift);
            index += 1;
            if let Some(judgement) = judged {
                if judgement.passage == Passage::Wild {
                    let length = event.end.ceil_bytes() - event.start.floor_bytes();
                    let (content, cause) = (Content::Binary, Cause::WildTimestamp);
                    let gap = Gap { length, content, is_last: false, cause };
                    self.tasks.extend([
                        Task::Report(offset, NoticeKind::Gap(gap)),
                        Task::Jump(event.end),
                    ]);
                    continue;
                }
                self.tell(offset, before, judgement, stamping.is_wide());
                read = read.wrapping_add(stamping.step(read, event.time.0));
                if std::mem::replace(&mut shift, judgement.time.wrapping_sub(read)) != shift {
                    self.tasks.push_back(Task::Shift(shift));
                }
            }
            match self.tasks.back_mut() {
                Some(Task::Trust(count)) => *count += 1,
                _ => self.tasks.push_back(Task::Trust(1)),
            }
        }
    }

    fn sight(&mut self, verdicts: &[Verdict], beyond: &[Placed]) -> (Vec<Placed>, Vec<Sighting>) {
        let (mut events, mut sightings) = (Vec::new(), Vec::new());
        if self.clock.is_none() {
            return (events, sightings);
        }
        let mut add = |event: &Placed, lead| {
            events.push(*event);
            sightings.push(Sighting { lead, ..Sighting::new(event.time.0, event.class) });
        };
        for verdict in verdicts {
            match verdict {
                Verdict::Event(event) => add(event, std::mem::take(&mut self.lead)),
                Verdict::Gap(_, gap, _) => self.lead = Lead::of(gap),
            }
        }
        beyond.iter().for_each(|event| add(event, Lead::Nothing));
        (events, sightings)
    }

    /// Plans what is to be said before an event, which follows the time `before`.
    fn tell(&mut self, offset: u64, before: u64, judgement: Judgement, is_wide: bool) {
        let Judgement { passage, time, is_doubtful } = judgement;
        let kind = match passage {
            Passage::Restart => NoticeKind::Restart { breaks_format: is_wide && time < before },
            _ if is_doubtful => NoticeKind::DoubtfulTime,
            Passage::Late if self.clock.as_mut().is_some_and(|its| its.is_first_disorder()) => {
                NoticeKind::OutOfOrder { breaks_format: is_wide }
            }
            _ => return,
        };
        self.tasks.push_back(Task::Report(offset, kind));
    }
}
