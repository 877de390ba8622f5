//! How a packet follows the last of its stream, by its own times and counters.

use super::observed::first_observed_events;
use super::{
    Arrival, ClockHistory, GapBefore, ObservedEvent, PreviousEvent, TimeJudgement, TimeStep,
};
use crate::Schema;
use crate::packing::Packing;
use crate::timestamp_format::TimestampFormat;
use ctf_core::{Cycles, Packet, Role};

/// A packet's first events are looked for in this many bytes.
const OBSERVED_BYTES: u64 = 1 << 10;
/// A counter and a time that both leap by more than these are not those that were sent.
const WILD_COUNT: u64 = 1 << 16;
const WILD_SECONDS: u64 = 30 * 86_400;

/// How a packet is to be read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PacketStart {
    /// The clock before its first event.
    pub start: Cycles,
    pub verdict: TimeStep,
    pub is_doubtful: bool,
    /// Whether its beginning is damaged, so that `start` is the end of the packet before.
    pub is_mended: bool,
}

impl PacketStart {
    /// As CTF reads `packet` after `clock`.
    #[inline]
    pub fn plain(packet: &Packet, clock: Cycles) -> Self {
        let start = packet.time(Role::Timestamp, clock).unwrap_or(clock);
        Self { start, verdict: TimeStep::Forwards, is_doubtful: false, is_mended: false }
    }
}

#[derive(Clone, Copy, Debug)]
struct Previous {
    begin: u64,
    /// The time of its last event, and its end if it has one.
    last: u64,
    end: Option<u64>,
    sequence: Option<u64>,
    /// The sequence number and the beginning of the packet before it.
    earlier: Option<(u64, u64)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Succession {
    previous: Option<Previous>,
    /// Its timestamps are those that packets begin with, or else those of their events.
    history: ClockHistory,
    /// False if a wider timestamp elsewhere in the stream would show the wraps.
    can_hide_wraps: bool,
}

impl Succession {
    pub fn new(schema: &Schema, packet: &Packet) -> Self {
        let facts = &schema.streams[packet.stream as usize];
        let bits =
            packet.get(Role::Timestamp).map_or(facts.format.bits, |begin| begin.bits.min(64));
        let end_bits = packet.get(Role::EndTimestamp).map_or(0, |end| end.bits);
        Self {
            previous: None,
            history: ClockHistory::of_packets(TimestampFormat { bits, ..facts.format }),
            can_hide_wraps: bits >= facts.format.bits.max(end_bits),
        }
    }

    pub fn bits(&self) -> u32 {
        self.history.format.bits
    }

    /// The cycles of a wrap that a silence can hide.
    pub fn hidden_period(&self) -> Option<u64> {
        1_u64.checked_shl(self.bits()).filter(|&period| period > 1 && self.can_hide_wraps)
    }

    /// How long a packet usually lasts, with the time before it.
    pub fn usual_cycles(&self) -> u64 {
        self.history.usual_step()
    }

    /// Whether `packet` simply goes on from `clock`, so that [`Succession::enter`] has nothing to add.
    #[inline]
    pub fn is_plain(&self, packet: &Packet, clock: Cycles) -> bool {
        let Some(previous) = &self.previous else { return false };
        let (format, usual) = (self.history.format, self.history.usual_step());
        let counts_on =
            packet.value(Role::SequenceNumber) == previous.sequence.map(|it| it.wrapping_add(1));
        let Some(begin) = packet.value(Role::Timestamp) else {
            return counts_on && (previous.sequence.is_some() || format.bits == 0);
        };
        let end = packet.value(Role::EndTimestamp).unwrap_or(begin);
        if format.is_wide() && previous.sequence.is_some() {
            return counts_on && previous.begin <= begin && begin <= end;
        }
        counts_on
            && format.step(clock.0, begin) <= usual
            && format.step(begin, end) <= usual.saturating_mul(2)
    }

    /// Whether bytes were lost or added inside the context of `packet`, so that nothing after that
    /// place can be believed.
    #[cold]
    pub fn is_garbled(&self, packet: &Packet) -> bool {
        let (Some(previous), format) = (&self.previous, self.history.format) else {
            return false;
        };
        let is_wild = |role| {
            packet.get(role).is_some_and(|time| {
                (time.bits >= 64 && format.is_wide())
                    && time.value.saturating_sub(previous.begin) / WILD_SECONDS > format.hertz
            })
        };
        let numbers = packet.value(Role::SequenceNumber).zip(previous.sequence);
        let leaps = numbers.is_some_and(|(now, before)| now.saturating_sub(before) > WILD_COUNT);
        let goes_back = numbers.is_some_and(|(now, before)| now < before);
        let [begin, end] = [Role::Timestamp, Role::EndTimestamp].map(|role| packet.value(role));
        // A clock that was set has a beginning and an end that are close.
        let is_apart = begin.zip(end).is_some_and(|(begin, end)| {
            end != 0 && begin.abs_diff(end) / WILD_SECONDS > format.hertz
        });
        (leaps || goes_back && is_apart)
            && (is_wild(Role::Timestamp) || is_wild(Role::EndTimestamp))
    }

    /// Whether `packet` was still being filled: its end is from before it began.
    #[inline]
    pub fn is_open(&self, packet: &Packet) -> bool {
        let times = packet.get(Role::Timestamp).zip(packet.get(Role::EndTimestamp));
        let Some((previous, (begin, end))) = self.previous.as_ref().zip(times) else {
            return false;
        };
        let format =
            TimestampFormat { bits: end.bits.min(begin.bits).min(64), ..self.history.format };
        let is_before = |time: u64| format.step(time, end.value) > format.period_over(2);
        is_before(begin.value)
            && end.value != 0
            && is_before(previous.last)
            && format.step(previous.last, begin.value) <= format.period_over(16)
            && (format.is_wide() || self.is_calm())
    }

    fn is_calm(&self) -> bool {
        let format = self.history.format;
        let last_packet = self.previous.map_or(u64::MAX, |its| its.last.saturating_sub(its.begin));
        format.can_be_strange() && self.usual_cycles().max(last_packet) <= format.period_over(16)
    }

    /// How much of `packet` [`Succession::observe`] looks at. Beside a counter, events add nothing.
    pub fn observed_bytes(packet: &Packet) -> u64 {
        let is_counted =
            packet.get(Role::SequenceNumber).and(packet.get(Role::Timestamp)).is_some();
        let events = if is_counted || Packing::hides_events(packet) { 0 } else { OBSERVED_BYTES };
        packet.head.ceil_bytes() + events
    }

    /// The first events of `packet`, each with the packet's first timestamp. There is at least one.
    #[cold]
    pub fn observe(
        &self,
        schema: &Schema,
        (packet, bytes): (&Packet, &[u8]),
        clock: Cycles,
        (gap_before, arrival): (GapBefore, Option<Arrival>),
    ) -> Vec<ObservedEvent> {
        let bytes = &bytes[..bytes.len().min(Self::observed_bytes(packet) as usize)];
        let (cursor, mut slots) = (schema.program().cursor(packet, clock), schema.slots());
        schema.read_packet(bytes, &mut slots).ok();
        let mut events = first_observed_events(schema, cursor, bytes, &mut slots);
        if events.is_empty() {
            events.push(ObservedEvent::new(cursor.clock.0, u32::MAX));
        }
        let stamp = packet.get(Role::Timestamp).map_or(events[0].stamp, |_| cursor.clock.0);
        let end = packet.get(Role::EndTimestamp).filter(|end| end.value != 0);
        let end = end.map_or(stamp, |end| Cycles(stamp).advanced_to(end.value, end.bits).0);
        let lasts = end.saturating_sub(stamp);
        events
            .iter_mut()
            .for_each(|event| *event = ObservedEvent { stamp, arrival, lasts, ..*event });
        events[0].gap_before = gap_before;
        events
    }

    /// Judges `packet`, which comes after `clock` and has these first `events`.
    #[cold]
    pub fn enter(&self, packet: &Packet, clock: Cycles, events: &[ObservedEvent]) -> PacketStart {
        let plain = PacketStart::plain(packet, clock);
        if let Some(start) = self.mended_start(packet, clock) {
            return PacketStart { start, is_mended: true, ..plain };
        }
        let Some(previous) = self.previous else { return plain };
        let (format, stamp) = (self.history.format, events[0].stamp);
        // An end that lies beyond the next beginning is damaged, or was read after that.
        let to_begin = format.step(previous.last, stamp);
        let overlaps = to_begin < clock.0.saturating_sub(previous.last)
            && to_begin <= self.usual_cycles().max(previous.last.saturating_sub(previous.begin))
            && self.is_calm();
        let time = match previous.end {
            Some(end) if format.is_wide() && previous.begin <= end => end.min(clock.0),
            _ if overlaps => previous.last,
            _ => clock.0,
        };
        let judgement = self.history.judge(PreviousEvent { time, stamp: time }, events);
        let is_restart = self.is_restart(packet, (time, previous), events, judgement);
        let TimeJudgement { verdict, is_doubtful, .. } = judgement;
        let (time, verdict) = match verdict {
            _ if is_restart => (0, TimeStep::Restart),
            TimeStep::Late if !format.is_wide() => (judgement.time, TimeStep::Late),
            TimeStep::Silence(_) if self.can_hide_wraps => (time, verdict),
            _ => (time, TimeStep::Forwards),
        };
        // With the next packet begun at once, a silence lies somewhere inside this one.
        let is_unplaced = matches!(verdict, TimeStep::Silence(1..))
            && (packet.get(Role::EndTimestamp).is_none()
                || events[0].lasts > format.step(time, stamp));
        PacketStart {
            start: packet.time(Role::Timestamp, Cycles(time)).unwrap_or(Cycles(time)),
            verdict,
            is_doubtful: !is_restart && self.can_hide_wraps && (is_doubtful || is_unplaced),
            is_mended: false,
        }
    }

    /// Where to start if the packet's beginning is out of line with its end and the packet before.
    fn mended_start(&self, packet: &Packet, clock: Cycles) -> Option<Cycles> {
        let (begin, end) = (packet.get(Role::Timestamp)?, packet.get(Role::EndTimestamp)?);
        let format = self.history.format;
        Some(()).filter(|()| end.value != 0 && end.bits >= begin.bits)?;
        let Some(previous) = self.previous else {
            let flip = 1 << (begin.value ^ end.value).checked_ilog2()?;
            let is_far = begin.value.saturating_sub(end.value) / 60 > format.hertz;
            let start = begin.value ^ flip;
            return (format.is_wide() && is_far && end.value.checked_sub(start)? < flip / 256)
                .then_some(Cycles(start));
        };
        if format.is_wide() {
            let ended =
                previous.end.filter(|&ended| previous.begin <= ended && ended <= end.value)?;
            // The first packet of a new run can reach beyond the end of the last.
            let is_same_run = match packet.value(Role::SequenceNumber).zip(previous.sequence) {
                Some((now, before)) => now > before,
                None => format.is_flipped(begin.value, ended, end.value - ended),
            };
            return (begin.value > end.value || begin.value < previous.begin && is_same_run)
                .then_some(Cycles(ended));
        }
        let lasted = format.step(clock.0, end.value);
        let usual = self.usual_cycles().max(previous.last.saturating_sub(previous.begin));
        let is_back = format.step(begin.value, clock.0) <= usual;
        // A few packets show too little of the pace to overrule the next.
        let is_enough = self.history.is_brisk() || format.is_flipped(begin.value, clock.0, lasted);
        ((self.is_calm() && is_enough)
            && lasted / 4 <= usual
            && format.step(clock.0, begin.value) > lasted
            && !is_back)
            .then_some(clock)
    }

    /// One counter alone can wrap or be damaged, so the sequence number and the clock must agree.
    fn is_restart(
        &self,
        packet: &Packet,
        (time, previous): (u64, Previous),
        events: &[ObservedEvent],
        judgement: TimeJudgement,
    ) -> bool {
        let (format, first) = (self.history.format, &events[0]);
        let end = packet.value(Role::EndTimestamp).filter(|&end| end != 0);
        let falls = format.is_wide()
            && packet.value(Role::Timestamp).is_some_and(|begin| begin < previous.begin)
            && end.zip(previous.end).is_none_or(|(end, ended)| end < ended);
        // Some tracers leave the beginning at one value.
        let is_stuck = first.stamp == previous.begin && (end.is_none() || end > previous.end);
        let by_clock = falls || judgement.verdict == TimeStep::Restart && !is_stuck;
        let Some((now, before)) = packet.value(Role::SequenceNumber).zip(previous.sequence) else {
            return by_clock;
        };
        let counter = TimestampFormat { bits: packet.sequence_bits().clamp(1, 64), hertz: 1 };
        let expected = before.wrapping_add(1) & counter.mask();
        // It goes on from the last packet but one, so the last was damaged.
        let skips_damage = previous.earlier.is_some_and(|(number, begin)| {
            let is_later = if format.is_wide() { first.stamp >= begin } else { !by_clock };
            (1..=4).contains(&counter.step(number, now)) && is_later
        });
        let is_far_on = counter.bits >= 32 && now > before.saturating_add(WILD_COUNT);
        if now == expected || skips_damage || is_far_on {
            return false;
        }
        let step = format.step(time, first.stamp);
        let goes_on = format.bits > 0 && step / 4 <= self.usual_cycles().max(first.lasts);
        if goes_on
            && !by_clock
            && first.gap_before != GapBefore::Text
            && (now ^ expected).is_power_of_two()
        {
            return false;
        }
        let has_gap = first.gap_before != GapBefore::Nothing;
        let cannot_have_wrapped = counter.bits >= 32 || before <= counter.period_over(2);
        let is_reset = now == 0
            && before > 0
            && (counter.bits >= 16 && cannot_have_wrapped
                || has_gap && !(goes_on && format.is_wide()));
        // After a restart, a wide clock has not simply gone on.
        let is_soon = format.is_wide()
            && first.stamp.abs_diff(time) / 4 <= self.usual_cycles().max(first.lasts);
        let is_far_back = counter.bits >= 32 && now < before / 2 && !goes_on && !is_soon;
        by_clock || is_reset || is_far_back
    }

    /// Takes in the first events of a packet that was entered.
    pub fn note_events(&mut self, events: &[ObservedEvent]) {
        match self.previous {
            Some(_) => self.history.note_recurrence(events),
            None => self.history.begin(events[0].stamp, &events[0]),
        }
        let skipped = usize::from(self.previous.is_none());
        events[skipped..].iter().for_each(|event| self.history.note(event));
    }

    /// Whether bytes that come now follow the last with nothing to explain.
    pub fn is_prompt(&self, arrival: Option<Arrival>) -> bool {
        self.history.is_prompt(arrival)
    }

    /// Takes in a packet that ran from `begin` to its `last` event, and has moved the clock by `step`.
    #[inline]
    pub fn close(
        &mut self,
        packet: &Packet,
        [begin, last]: [Cycles; 2],
        step: u64,
        arrival: Option<Arrival>,
    ) {
        let end = packet.get(Role::EndTimestamp).filter(|end| end.value != 0);
        let step = if self.previous.is_some() { step } else { last.0.saturating_sub(begin.0) };
        self.history.pass(step, arrival);
        self.previous = Some(Previous {
            begin: begin.0,
            last: last.0,
            end: end.map(|end| begin.advanced_to(end.value, end.bits).0),
            sequence: packet.value(Role::SequenceNumber),
            earlier: self.previous.and_then(|previous| Some((previous.sequence?, previous.begin))),
        });
    }
}
