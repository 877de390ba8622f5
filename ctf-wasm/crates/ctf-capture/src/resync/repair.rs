//! Deciding, a region at a time, which bytes around damage are events.

use super::ResyncContext;
use super::choice::choose;
use super::habits::StreamHabits;
use super::path::RegionStart;
use super::region::Region;
use crate::source::{ByteSource, Need};
use crate::survey::{Survey, fill_length};
use crate::trial::LOOKAHEAD;
use crate::{Cause, Content, Gap};
use ctf_core::{Bits, Cursor, Cycles, Stop};

/// What starts in the last of a region's bytes is decided with the next, which shows what follows.
const MARGIN: usize = LOOKAHEAD / 4;

/// An event, with its time as CTF reads it.
#[derive(Clone, Copy)]
pub(super) struct TimedEvent {
    pub start: Bits,
    pub end: Bits,
    pub class: u32,
    pub time: Cycles,
}

/// What becomes of the next bytes.
pub(super) enum RepairVerdict {
    Event(TimedEvent),
    /// A gap at this offset, after which events resume at this position.
    Gap(u64, Gap, Bits),
}

#[derive(Clone)]
pub(super) struct Repair {
    start: RegionStart,
    /// Where reading from `start` fails.
    broken: Bits,
    gap: Option<(Survey, Cause)>,
    /// Events in the stream so far.
    events: u64,
}

impl Repair {
    pub fn new(position: Bits, clock: Option<Cycles>, broken: Bits, events: u64) -> Self {
        Self { start: RegionStart { position, clock, is_in_gap: false }, broken, gap: None, events }
    }

    /// Decides on one region. Returns whether the damage is passed.
    pub fn advance(
        &mut self,
        context: &mut ResyncContext<'_>,
        cursor: &Cursor,
        habits: &mut StreamHabits,
        source: &impl ByteSource,
        verdicts: &mut Vec<RepairVerdict>,
    ) -> Result<bool, Need> {
        let first = self.start.position.floor_bytes();
        let length = (cursor.end.ceil_bytes() - first).min(LOOKAHEAD as u64) as usize;
        let bytes = source.get(context.offset + first, length)?;
        let bytes = &bytes[..length.min(bytes.len())];
        let watermark = Bits::from_bytes(first + (LOOKAHEAD - MARGIN) as u64);
        if self.gap.is_some() && fill_length(bytes) == LOOKAHEAD {
            return self.extend_gap(context, watermark, source).map(|()| false);
        }
        let region =
            Region::new(context, Cursor { position: self.start.position, ..*cursor }, bytes);
        let watermark = if region.is_last() { region.end() } else { watermark };
        let (events, is_open) = choose(context, &region, habits, self.start, self.broken);

        for event in events.iter().take_while(|event| event.start < watermark) {
            if self.gap.is_some()
                || self.start.position.0.next_multiple_of(region.stride) < event.start.0
            {
                self.close_gap(context, &region, event.start, source, verdicts)?;
            }
            let (start, time) =
                (self.start.position, event.time(self.start.clock.unwrap_or(cursor.clock)));
            let (class, clock) = (event.class.unwrap_or(0), Some(time));
            verdicts.push(RepairVerdict::Event(TimedEvent { start, end: event.end, class, time }));
            (self.start, self.events) =
                (RegionStart { position: event.end, clock, is_in_gap: false }, self.events + 1);
        }
        let goes_on = is_open || events.last().is_some_and(|last| last.start >= watermark);
        if goes_on && self.gap.is_none() && self.start.position > self.broken {
            return Ok(true);
        }
        if region.is_last() {
            if self.gap.is_some() || region.scan(context, self.start.position) != Err(Stop::End) {
                self.close_gap(context, &region, region.end(), source, verdicts)?;
            }
            return Ok(true);
        }
        if self.start.position < watermark {
            self.open_gap(context, &region);
            self.extend_gap(context, watermark, source)?;
        }
        Ok(false)
    }

    fn open_gap(&mut self, context: &mut ResyncContext<'_>, region: &Region<'_>) {
        let (position, packet, number) = (self.start.position, context.offset, self.events + 1);
        self.gap.get_or_insert_with(|| {
            let bad_event = |fault| Cause::BadEvent { packet, number, fault };
            let cause = region.fault(context, position).map_or(Cause::Implausible, bad_event);
            (Survey::new(packet + position.floor_bytes()), cause)
        });
    }

    fn extend_gap(
        &mut self,
        context: &ResyncContext<'_>,
        end: Bits,
        source: &impl ByteSource,
    ) -> Result<(), Need> {
        if let Some((survey, _)) = &mut self.gap {
            survey.extend_to(context.offset + end.ceil_bytes(), source)?;
        }
        self.start = RegionStart { position: end, is_in_gap: true, ..self.start };
        Ok(())
    }

    fn close_gap(
        &mut self,
        context: &mut ResyncContext<'_>,
        region: &Region<'_>,
        end: Bits,
        source: &impl ByteSource,
        verdicts: &mut Vec<RepairVerdict>,
    ) -> Result<(), Need> {
        self.open_gap(context, region);
        self.extend_gap(context, end, source)?;
        if let Some((survey, cause)) = self.gap.take() {
            let (length, content) = (survey.next - survey.start, survey.content());
            // Text and fill are their own explanation.
            let cause =
                if content == Content::Binary || length < 4 { cause } else { Cause::Implausible };
            let is_last = region.is_last() && end == region.end();
            verdicts.push(RepairVerdict::Gap(
                survey.start,
                Gap { length, content, is_last, cause },
                end,
            ));
        }
        Ok(())
    }
}
