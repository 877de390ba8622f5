//! Keeping a packet's times around those of its events.

use super::text::TextPlace;
use ctf_core::{Cycles, Role};
use ctf_encode::RawValues;
use ctf_metadata::Metadata;

pub(super) struct EventTimes {
    /// The packet's times, from its context. The end only counts if both times have 64 bits.
    begin: Cycles,
    end: Option<Cycles>,
    pub clock: Cycles,
    /// The times of its earliest and latest events.
    range: Option<(Cycles, Cycles)>,
    /// The first event that was probably meant to be earlier than the one before.
    pub stray: Option<TextPlace>,
}

impl EventTimes {
    /// `before` is the stream's clock, which stands in for a begin that is left out.
    pub fn new(metadata: &Metadata, head: &mut RawValues, before: Cycles) -> Self {
        if head.with_role(metadata, Role::Timestamp).any(|cell| !cell.is_pinned) {
            head.set(metadata, Role::Timestamp, before.0);
        }
        let begin = head.time(metadata, Role::Timestamp, before).unwrap_or(before);
        let is_whole = |role| {
            head.with_role(metadata, role)
                .any(|cell| cell.is_pinned && head.stored_bits(metadata, cell) >= 64)
        };
        let has_bounds = is_whole(Role::Timestamp) && is_whole(Role::EndTimestamp);
        let end = head.time(metadata, Role::EndTimestamp, begin).filter(|_| has_bounds);
        Self { begin, end, clock: begin, range: None, stray: None }
    }

    pub fn add(&mut self, metadata: &Metadata, event: &RawValues, at: TextPlace) {
        let mut now = event.time(metadata, Role::Timestamp, self.clock).unwrap_or(self.clock);
        // A narrow timestamp that is lowered reads as a wrap, far beyond the packet's end.
        if self.end.is_some_and(|end| now > end) {
            let bits = event
                .with_role(metadata, Role::Timestamp)
                .map(|cell| event.stored_bits(metadata, cell))
                .max();
            let period = bits.and_then(|bits| 1_u64.checked_shl(bits));
            match period.filter(|period| now.0.wrapping_sub(self.clock.0) > period / 2) {
                Some(period) if self.range.is_none() && now.0 >= period => now.0 -= period,
                Some(_) => _ = self.stray.get_or_insert(at),
                None => {}
            }
        }
        let (first, last) = self.range.unwrap_or((now, now));
        (self.clock, self.range) = (now, Some((first.min(now), last.max(now))));
    }

    pub fn put_right(&self, metadata: &Metadata, head: &mut RawValues) {
        let (first, last) = self.range.unwrap_or((self.begin, self.begin));
        if !head.covers(metadata, self.begin, (first, last)) {
            let end = head.time(metadata, Role::EndTimestamp, self.begin).unwrap_or(last);
            head.set(metadata, Role::Timestamp, self.begin.min(first).0);
            head.set(metadata, Role::EndTimestamp, end.max(last).0);
        }
    }
}
