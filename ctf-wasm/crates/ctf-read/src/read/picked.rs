//! The events of one batch that a selection takes.

use crate::mark::{TIMELESS, TrackPosition};
use crate::track_decoder::TimedBatch;
use crate::{Events, FilterScratch, Mark, Nanos, Selection};
use ctf_core::Record;
use std::ops::Range;

/// Applies a selection to batches. All the track readers of a reader share one.
#[derive(Default)]
pub(super) struct EventPicker {
    pub selection: Selection,
    filter_scratch: FilterScratch,
    indexes: Vec<u32>,
    reached: Vec<Nanos>,
}

#[derive(Default)]
pub(super) struct Picked {
    /// Whether it is the whole batch, as it stands. The lists are then not used.
    is_whole: bool,
    before: Nanos,
    records: Vec<Record>,
    /// The time that the track has reached with each record.
    reached: Vec<Nanos>,
}

impl Picked {
    pub fn take_whole(&mut self, before: Nanos) {
        (self.is_whole, self.before) = (true, before);
    }

    #[inline]
    pub fn of<'a>(&'a self, batch: Events<'a>) -> Events<'a> {
        if self.is_whole { batch } else { batch.with_records(&self.records) }
    }

    /// `events` is what [`Picked::of`] gave.
    #[inline(always)]
    pub fn reached(&self, events: &Events<'_>, index: usize) -> Nanos {
        match self.is_whole {
            true => self.before.max(events.get(index).time().unwrap_or(TIMELESS)),
            false => self.reached[index],
        }
    }

    /// Appends `map` of [`Picked::reached`] for each event. A batch that is picked whole has one
    /// clock.
    #[inline(always)]
    pub fn extend_reached<T>(
        &self,
        events: &Events<'_>,
        out: &mut Vec<T>,
        map: impl Fn(Nanos) -> T,
    ) {
        if !self.is_whole {
            return out.extend(self.reached.iter().copied().map(map));
        }
        let clock = events.schema().clock(events.get(0).class().stream as u32);
        let time = |record: &Record| clock.map_or(TIMELESS, |clock| clock.nanos(record.cycles));
        out.extend(events.records().iter().map(|record| map(self.before.max(time(record)))));
    }
}

impl EventPicker {
    pub fn new(selection: Selection) -> Self {
        Self { selection, ..Self::default() }
    }

    /// Takes from a batch the wanted events within `marks` and `positions`.
    pub fn pick(
        &mut self,
        batch: &TimedBatch<'_>,
        (marks, positions): (Range<Mark>, Range<TrackPosition>),
        is_backward: bool,
        picked: &mut Picked,
    ) {
        let Self { selection, filter_scratch, indexes, reached } = self;
        let TimedBatch { stream, ref events, times, is_in_order, before } = *batch;
        let (first, last) = (batch.first(), batch.last());
        let holds = |mark: Mark, time| {
            marks.contains(&mark)
                && positions.contains(&mark.position)
                && selection.holds_time(time)
        };
        let is_inside = is_in_order
            && holds(first, times.map(|(earliest, _)| earliest))
            && holds(last, times.map(|(_, latest)| latest));
        if is_inside && selection.filter.is_none() && !is_backward {
            return picked.take_whole(before);
        }
        picked.is_whole = false;
        picked.records.clear();
        picked.reached.clear();
        if last < marks.start || last.position < positions.start || !selection.meets_times(times) {
            return;
        }
        indexes.clear();
        match &selection.filter {
            Some(filter) => filter_scratch.sift(filter, stream, events, indexes),
            None => indexes.extend(0..events.records().len() as u32),
        }
        if !is_in_order {
            reached.clear();
            reached.extend(events.iter().scan(before, |reached, event| {
                *reached = event.time().unwrap_or(TIMELESS).max(*reached);
                Some(*reached)
            }));
        }
        if is_backward {
            indexes.reverse();
        }
        for index in indexes.iter().map(|&index| index as usize) {
            let event = events.get(index);
            let time = event.time();
            let reached =
                if is_in_order { before.max(time.unwrap_or(TIMELESS)) } else { reached[index] };
            if is_inside
                || holds(Mark { reached, position: TrackPosition::of(stream, &event) }, time)
            {
                picked.records.push(events.records()[index]);
                picked.reached.push(reached);
            }
        }
    }
}
