//! Putting events that were written late in their places, since other readers stop at a step back.

use super::{RepackContext, RepackResult, Repacker};
use crate::formats::packets::sink::PacketSink;
use ctf_core::{Cycles, Record};
use ctf_encode::RawValues;
use ctf_read::{Event, Events};
use std::collections::VecDeque;

/// An event that is later than this many others stays behind them.
const MOST_HELD: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Sorter {
    /// Whether the stream is known to have late events.
    pub is_watching: bool,
    latest: Cycles,
    /// Sorted by time: the time, the index of the class, and the values as they are written.
    held: VecDeque<(Cycles, usize, RawValues)>,
    spare: RawValues,
}

impl Sorter {
    /// How far the latest of `events` is behind those before it, in cycles.
    pub fn measure(&mut self, events: &Events<'_>, is_cut: bool) -> u64 {
        let Some(last) = events.iter().next_back() else { return 0 };
        // A cut can lack the one event at which disorder is reported.
        let may_be_late =
            is_cut && events.schema().event_period(last.class().stream as u32).is_some();
        let mut lateness = 0;
        let mut see = |record: &Record| {
            self.latest = self.latest.max(record.cycles);
            lateness = lateness.max(self.latest.0 - record.cycles.0);
        };
        if self.is_watching || may_be_late {
            events.records().iter().for_each(see);
        } else {
            // Only within a packet is disorder reported.
            for packet in events.records().chunk_by(|a, b| a.tag == b.tag) {
                [&packet[0], &packet[packet.len() - 1]].into_iter().for_each(&mut see);
            }
        }
        lateness
    }

    /// Says that the times from here on have nothing to do with those before.
    pub fn restart(&mut self) {
        self.latest = Cycles(0);
    }
}

impl Repacker {
    /// Takes `event` in, and adds those that no late one can now precede.
    pub(super) fn add_sorted<S: PacketSink>(
        &mut self,
        event: &Event<'_>,
        time: Cycles,
        with: &mut RepackContext<'_, S>,
    ) -> RepackResult {
        if !self.translate(event, time, with) {
            self.leave_out(event, with);
            return Ok(());
        }
        let Sorter { held, spare, .. } = &mut self.sorter;
        let values = std::mem::replace(&mut self.raw_pair.1, std::mem::take(spare));
        held.insert(held.partition_point(|its| its.0 <= time), (time, event.class_index(), values));
        let newest = held.back().map_or(time, |its| its.0);
        self.release(Cycles(newest.0.saturating_sub(with.layout.lateness)), with)
    }

    /// Adds the events that are held, up to the time `until`.
    pub(super) fn release<S: PacketSink>(
        &mut self,
        until: Cycles,
        with: &mut RepackContext<'_, S>,
    ) -> RepackResult {
        loop {
            let held = &mut self.sorter.held;
            let is_due = held.front().is_some_and(|its| its.0 <= until) || held.len() > MOST_HELD;
            let Some((time, class, values)) = is_due.then(|| held.pop_front()).flatten() else {
                return Ok(());
            };
            self.open_for(time, with)?;
            self.sorter.spare = std::mem::replace(&mut self.raw_pair.1, values);
            self.builder
                .add(with.layout.target.metadata(), class, &self.raw_pair.1)
                .map_err(|_| super::SIZE)?;
            self.note(class, [time].into_iter(), with);
        }
    }
}
