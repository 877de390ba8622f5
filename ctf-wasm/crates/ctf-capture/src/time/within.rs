//! The events of a packet, compared with the packet's own times.

use super::disorder::{self, StepPace};
use super::{ObservedEvent, TimeStep};
use crate::Schema;
use crate::survey::fill_length;
use crate::timestamp_format::TimestampFormat;
use ctf_core::{Bits, Cursor, Cycles, Packet, Record, Role, Stop, TimeGuard, Window};

/// How many events are looked at to judge a strange one.
const REVIEWED_EVENTS: usize = 10;
/// An event that is this many times its packet's duration outside it is not of that packet.
const FAR_OUTSIDE: u64 = 4;

/// What is wrong at an event whose time its packet does not allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StrayTime {
    /// It was written late, and has this time.
    Late(Cycles),
    /// Its timestamp is damaged. It ends here.
    Wild(Bits),
    /// The timestamp of the event before it is damaged. That event ends here.
    WildBefore(Bits),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PacketTimes {
    /// The format of its events' timestamps.
    format: TimestampFormat,
    begin: u64,
    /// The packet's end, if that looks right: a crash leaves it at zero.
    end: Option<u64>,
    /// Whether the packet is known to end there, and not some periods later.
    is_bounded: bool,
    has_wide_end: bool,
}

impl PacketTimes {
    /// The bytes from a strange event on that [`PacketTimes::review`] needs.
    pub const REVIEWED_BYTES: usize = 8 << 10;

    #[inline]
    pub fn new(schema: &Schema, packet: &Packet, Cycles(begin): Cycles) -> Self {
        let format = schema.streams[packet.stream as usize].format;
        let reading = packet.get(Role::EndTimestamp).filter(|end| end.value != 0);
        let end = reading.map(|end| Cycles(begin).advanced_to(end.value, end.bits).0);
        let end = end.filter(|&end| end >= begin);
        let has_wide_end = reading.is_some_and(|reading| reading.bits > format.bits);
        let is_bounded = end.zip(reading).is_some_and(|(end, reading)| {
            reading.bits >= 64 || has_wide_end || end - begin <= format.period_over(4)
        });
        Self { format, begin, end, is_bounded, has_wide_end }
    }

    pub fn is_bounded(&self) -> bool {
        self.is_bounded
    }

    pub fn begin(&self) -> Cycles {
        Cycles(self.begin)
    }

    /// The end of `packet`, whose last event is at `last`. A crash leaves that field at zero.
    #[inline]
    pub fn end_after(&self, packet: &Packet, last: Cycles) -> Cycles {
        match self.end.filter(|_| self.is_bounded) {
            Some(end) if last.0 <= end => Cycles(end),
            // An event just after the end does not make that a period later.
            Some(end) if last.0 - end <= self.format.slightly_late() => last,
            _ => {
                let reading = packet.get(Role::EndTimestamp).filter(|end| end.value != 0);
                reading.map_or(last, |end| last.advanced_to(end.value, end.bits).max(last))
            }
        }
    }

    /// Stops at every event that could be late or damaged.
    #[inline]
    pub fn guard(&self) -> TimeGuard {
        let may_wrap = self.is_bounded || !self.format.can_be_strange();
        TimeGuard {
            longest_step: if may_wrap { u64::MAX } else { self.format.mask() } / 2,
            latest: self.end.map_or(TimeGuard::OFF.latest, Cycles),
        }
    }

    /// Looks at the event that the guard has stopped. `cursor` is before it or, if `has_previous`,
    /// before the event before it. `window` has [`Self::REVIEWED_BYTES`] from there.
    #[cold]
    pub fn review(
        &self,
        schema: &Schema,
        (cursor, has_previous): (Cursor, bool),
        window: Window<'_>,
        slots: &mut [u64],
    ) -> Option<StrayTime> {
        let (mut after, mut records) =
            (Cursor { guard: TimeGuard::OFF, ..cursor }, [Record::default(); REVIEWED_EVENTS]);
        let (count, stop) = schema.program().scan(&mut after, window, slots, &mut records);
        let ahead: Vec<_> = records[..count]
            .iter()
            .map(|its| ObservedEvent::new(its.cycles.0, its.class))
            .collect();
        let first = usize::from(has_previous);
        ahead.get(first).filter(|_| self.format.can_be_strange())?;
        let end_of = |index: usize| {
            records[..count].get(index + 1).map_or(after.position, |next| next.position)
        };
        if has_previous && self.is_spike(cursor.clock.0, &ahead) {
            return Some(StrayTime::WildBefore(end_of(0)));
        }
        let before = if has_previous { ahead[0].stamp } else { cursor.clock.0 };
        let (ahead, format) = (&ahead[first..], self.format);
        let verdict = match self.end.filter(|_| self.is_bounded) {
            Some(end) => self.against_end(before, end, ahead, stop),
            None => disorder::detour(format, before, ahead, StepPace::default()).or_else(|| {
                disorder::is_slightly_late(format, before, ahead, StepPace::default())
                    .then_some(TimeStep::Late)
            }),
        };
        match verdict? {
            // A wide timestamp says by itself that it steps back.
            TimeStep::Late if format.is_wide() => None,
            TimeStep::Late => before
                .checked_sub(format.step(ahead[0].stamp, before))
                .map(Cycles)
                .map(StrayTime::Late),
            _ => Some(StrayTime::Wild(end_of(first))),
        }
    }

    /// Whether the first of `ahead` has jumped over those after it.
    fn is_spike(&self, before: u64, ahead: &[ObservedEvent]) -> bool {
        let format = self.format;
        let Some(end) = self.end.filter(|_| self.is_bounded) else {
            return disorder::detour(format, before, ahead, StepPace::default())
                == Some(TimeStep::Wild);
        };
        let at = |index: usize| ahead.get(index).map(|event| format.step(before, event.stamp));
        let (Some(spike), Some(next)) = (at(0), at(1)) else { return false };
        let is_passed = |index| at(index).map(|later| (next..spike).contains(&later));
        // More events than are written late in a row lie before it, so any one bit will do.
        let is_alone = (2..=4).all(|index| is_passed(index) == Some(true))
            && (0..format.bits).any(|bit| format.step(before, ahead[0].stamp ^ 1 << bit) <= next);
        next < spike
            && spike <= end.saturating_sub(before)
            && is_passed(2) != Some(false)
            && (is_alone || format.is_flipped(ahead[0].stamp, before, next))
    }

    fn against_end(
        &self,
        before: u64,
        end: u64,
        ahead: &[ObservedEvent],
        stop: Stop,
    ) -> Option<TimeStep> {
        let ends_packet = stop == Stop::End;
        let (format, room) = (self.format, end.checked_sub(before)?);
        let at = |event: &ObservedEvent| format.step(before, event.stamp);
        let back = format.step(ahead[0].stamp, before);
        let returned = ahead[1..].iter().take(3).map(at).find(|&at| at <= room);
        let is_last = ahead.len() == 1 && ends_packet;
        let far = (end - self.begin).saturating_mul(FAR_OUTSIDE);
        // barectf stamps an event before it opens the packet that the event goes into.
        let early = back.saturating_sub(before.saturating_sub(self.begin));
        let is_back = back < at(&ahead[0]) - room.min(at(&ahead[0]));
        if is_back && early <= format.slightly_late().min(far.max(format.hertz / 100)) {
            let is_flipped =
                returned.is_some_and(|room| format.is_flipped(ahead[0].stamp, before, room));
            let verdict = if is_flipped && early > 0 { TimeStep::Wild } else { TimeStep::Late };
            // An end that counts wraps rules one out.
            return (returned.is_some() || ends_packet || self.has_wide_end).then_some(verdict);
        }
        let beyond = at(&ahead[0]).saturating_sub(room);
        let outside = if is_back && format.is_wide() { early } else { beyond };
        let is_flipped =
            outside > format.usually_late() && format.is_flipped(ahead[0].stamp, before, room);
        let is_far_outside = far > 0 && outside > far.max(format.hertz / 100);
        // Tracers do write their last events after the packet's end, but not by this much.
        let is_wild = match ahead.get(1).map(at) {
            Some(next) => {
                next <= room && outside > 0 && (outside > far || is_flipped || !format.is_wide())
            }
            None => is_last && (is_flipped || is_far_outside),
        };
        // Where bytes were lost, what follows decodes as nonsense until it falls into step or fails.
        let is_nonsense = is_far_outside
            && (ahead[1..].iter().any(|event| at(event) <= room)
                || matches!(stop, Stop::Halt(_))
                || ahead[1..].iter().filter(|it| at(it).abs_diff(at(&ahead[0])) > far).count() > 1);
        (is_wild || is_nonsense).then_some(TimeStep::Wild)
    }
}

/// Where the events end in a packet that was still being filled. `bytes` has all of it, and after
/// the events whatever its buffer held before. `usual` is how long the stream's packets last.
#[cold]
pub(crate) fn end_of_open_packet(
    schema: &Schema,
    start: Cursor,
    usual: u64,
    bytes: &[u8],
    slots: &mut [u64],
) -> Bits {
    let format = schema.streams[start.stream as usize].format;
    let (end, window) = (Bits::from_bytes(bytes.len() as u64), Window::new(bytes, 0));
    let half = format.period_over(2).min(format.hertz.saturating_mul(86_400));
    let soon = usual.saturating_mul(16).max(format.hertz.min(format.period_over(64))).min(half);
    let guard = TimeGuard { longest_step: half, ..TimeGuard::OFF };
    let mut cursor = Cursor { end, end_is_exact: false, guard, ..start };
    // Old bytes can decode as one event, so one after a long silence needs something to follow it.
    let mut sure = cursor.position;
    loop {
        let (before, rest) =
            (cursor, &bytes[(cursor.position.ceil_bytes() as usize).min(bytes.len())..]);
        if fill_length(rest) == rest.len() {
            return cursor.position;
        }
        let (count, _) =
            schema.program().scan(&mut cursor, window, slots, &mut [Record::default()]);
        let length = (cursor.position.ceil_bytes() - before.position.ceil_bytes()) as usize;
        if count == 0 || fill_length(rest) >= length.max(1) && format.bits > 0 {
            return sure;
        }
        if cursor.clock.0.wrapping_sub(before.clock.0) <= soon {
            sure = cursor.position;
        }
    }
}
