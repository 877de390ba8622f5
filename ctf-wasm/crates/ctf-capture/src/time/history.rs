//! Weighing the arrival times and a stream's habits, to say what its next timestamp means.

use super::boot_signature::{BootLikeness, BootSignature, soon_after_boot};
use super::disorder::{self, StepPace};
use super::host::{DELAY, HostClock, HostEvidence, USUAL_DELAY};
use super::observed::BOOT_EVENTS;
use super::rollover::{CycleCount, Fall};
use super::{Arrival, GapBefore, ObservedEvent, PreviousEvent, TimeJudgement, TimeStep};
use crate::timestamp_format::TimestampFormat;

/// A step this many times the usual longest is no part of the stream's pace.
const STRANGE: u64 = 4;
const VERY_STRANGE: u64 = 16;
/// The habits are learnt from all of the first this many events, and later only near strange ones.
const LEARNT_STEPS: u32 = 256;
/// First events that have not come again in this many steps are not the stream's usual ones.
const ENOUGH_STEPS: u32 = 64;
/// After a long wait, it takes the events of this many seconds to see whether they catch up.
const CATCHING_UP: f64 = 0.3;
const MOST_AWAITED: usize = 2048;

/// What one run of one stream has shown so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClockHistory {
    pub format: TimestampFormat,
    pace: StepPace,
    boot: BootSignature,
    /// A bit for each class that was seen, by its index modulo 128.
    classes: u128,
    count: Option<CycleCount>,
    host: Option<HostClock>,
    /// How far the last event is behind the latest.
    lateness: u64,
}

/// A step, and all that is known about it.
struct StepEvidence<'a> {
    last: PreviousEvent,
    ahead: &'a [ObservedEvent],
    stamp: u64,
    step: u64,
    falls: bool,
    likeness: BootLikeness,
    host: Option<HostEvidence>,
}

impl ClockHistory {
    /// For packets, whose tracers count cycles themselves.
    pub fn of_packets(format: TimestampFormat) -> Self {
        let (pace, boot) = Default::default();
        Self { format, pace, boot, classes: 0, count: None, host: None, lateness: 0 }
    }

    pub fn of_events(format: TimestampFormat) -> Self {
        Self { count: CycleCount::new(format), ..Self::of_packets(format) }
    }

    /// Whether it still wants to see every event, with its content.
    pub fn is_learning(&self) -> bool {
        self.format.can_be_strange() && self.pace.steps < LEARNT_STEPS
    }

    /// The longest step that is nothing special.
    pub fn usual_step(&self) -> u64 {
        self.pace.usual
    }

    pub fn is_brisk(&self) -> bool {
        self.format.can_be_strange() && self.pace.is_brisk(self.format)
    }

    /// Whether bytes that come now follow the last with nothing to explain.
    #[inline]
    pub fn is_prompt(&self, arrival: Option<Arrival>) -> bool {
        self.host.as_ref().zip(arrival).is_none_or(|(host, now)| host.is_prompt(now))
    }

    /// Whether the first of `ahead` simply follows `last`, so that it need not be judged.
    #[inline]
    pub fn is_plain(
        &self,
        last: PreviousEvent,
        ahead: &[ObservedEvent],
        digest: impl FnOnce() -> u16,
    ) -> bool {
        let (format, next) = (self.format, &ahead[0]);
        let step = format.step(last.stamp, next.stamp);
        let goes_on =
            |second: &ObservedEvent| format.step(next.stamp, second.stamp) <= self.pace.usual;
        format.bits == 0
            || self.is_prompt(next.arrival)
                && next.gap_before == GapBefore::Nothing
                && step <= self.pace.usual
                && (step <= format.period_over(256) || ahead.get(1).is_some_and(goes_on))
                && (next.stamp & format.mask() >= step || self.count.is_none())
                && self.boot.is_complete()
                && !self.boot.may_start_with(next.class, digest)
    }

    /// Whether events that are yet to come could change the judgement of the first of `ahead`. While
    /// the link `is_silent`, only one that cannot be right as it stands is worth holding back.
    pub fn awaits_more(
        &self,
        last: PreviousEvent,
        ahead: &[ObservedEvent],
        is_silent: bool,
    ) -> bool {
        let Some(host) = self.evidence(last, ahead).host else {
            return !is_silent && ahead.len() <= BOOT_EVENTS;
        };
        let watched = ahead[ahead.len() - 1].arrival.zip(ahead[0].arrival);
        let watched =
            watched.map_or(0.0, |(to, from)| to.time.saturating_sub(from.time).as_secs_f64());
        let may_catch_up = (host.wraps > 0 || host.excess > DELAY)
            && watched < CATCHING_UP
            && ahead.len() < MOST_AWAITED;
        match is_silent {
            true => host.is_too_soon && ahead.len() < 3,
            false => ahead.len() <= BOOT_EVENTS || may_catch_up,
        }
    }

    /// Judges the first of `ahead`. The first [`BOOT_EVENTS`] of them must have their content.
    pub fn judge(&self, last: PreviousEvent, ahead: &[ObservedEvent]) -> TimeJudgement {
        let (case, format) = (self.evidence(last, ahead), self.format);
        let sure = |verdict, time| TimeJudgement { verdict, time, is_doubtful: false };
        let restart = sure(TimeStep::Restart, case.stamp);
        if format.bits == 0 {
            return sure(TimeStep::Forwards, last.time);
        }
        if self.shows_boot(&case) {
            return restart;
        }
        let is_confirmed = case.host.is_some_and(|host| host.confirms);
        if is_confirmed && !self.lands_on_zero(&case) {
            return self.forwards(&case);
        }
        let back = format.step(case.stamp, last.stamp);
        // A time before the clock's zero cannot be given.
        let late = last
            .time
            .checked_sub(back)
            .map_or(sure(TimeStep::Wild, last.time), |time| sure(TimeStep::Late, time));
        if format.can_be_strange() && !is_confirmed {
            match disorder::detour(format, last.stamp, ahead, self.pace) {
                Some(TimeStep::Late) => return late,
                Some(verdict) => return sure(verdict, last.time),
                None => {}
            }
            if disorder::strays(format, last.stamp, ahead, self.pace) && !format.is_wide() {
                let is_near = back <= format.latest_write();
                let likeliest = if is_near { late } else { self.forwards(&case) };
                return match self.has_seen(&ahead[0]) {
                    true => TimeJudgement { is_doubtful: true, ..likeliest },
                    false => sure(TimeStep::Wild, last.time),
                };
            }
            if let Some(rollover) = self.rollover(&case) {
                return rollover;
            }
        }
        if self.starts_over(&case) {
            return restart;
        }
        let is_late = match format.is_wide() {
            true => case.falls,
            false => {
                (format.can_be_strange() && !is_confirmed)
                    && disorder::is_slightly_late(format, last.stamp, ahead, self.pace)
            }
        };
        if is_late { late } else { self.forwards(&case) }
    }

    /// Takes in the first event of a run.
    pub fn begin(&mut self, time: u64, first: &ObservedEvent) {
        self.note(&ObservedEvent { stamp: first.stamp & self.format.mask(), ..*first });
        self.host = first.arrival.map(|arrival| HostClock::new(time, arrival));
        if let Some(count) = &mut self.count {
            count.zero = self.boot.is_early(self.format).then_some(time - self.boot.stamp);
        }
    }

    /// Takes in an event that has moved the clock on by `step`.
    #[inline]
    pub fn advance(&mut self, step: u64, event: &ObservedEvent) {
        let gain = step.saturating_sub(self.lateness);
        self.lateness = self.lateness.saturating_sub(step);
        self.pass(gain, event.arrival);
        self.note(event);
        if let Some(count) = self.count.as_mut().filter(|_| event.gap_before == GapBefore::Nothing)
        {
            count.sample(step);
        }
    }

    /// Notes only that the clock has moved on by `step`.
    #[inline]
    pub fn pass(&mut self, step: u64, arrival: Option<Arrival>) {
        self.pace.add(step);
        if let (Some(host), Some(arrival)) = (&mut self.host, arrival) {
            host.advance(self.format, step, arrival);
        }
    }

    /// Takes in the first of `ahead`, as it was judged.
    pub fn accept(
        &mut self,
        last: PreviousEvent,
        ahead: &[ObservedEvent],
        judgement: TimeJudgement,
    ) {
        let (TimeJudgement { verdict, time, .. }, event) = (judgement, &ahead[0]);
        self.note_recurrence(ahead);
        match verdict {
            TimeStep::Wild => {}
            TimeStep::Late => self.lateness = self.lateness.saturating_add(last.time - time),
            TimeStep::Restart => {
                let count = self.count.and(CycleCount::new(self.format));
                *self = Self { count, ..Self::of_packets(self.format) };
                self.begin(time, event);
            }
            TimeStep::Rollover(hertz) => {
                // This step is not of whole cycles by the timestamps alone.
                self.advance(
                    time - last.time,
                    &ObservedEvent { gap_before: GapBefore::Damage, ..*event },
                );
                if let Some(count) = &mut self.count {
                    count.zero = time.checked_sub(event.stamp & self.format.mask());
                    count.hertz = hertz;
                }
            }
            TimeStep::Forwards | TimeStep::Silence(_) => {
                self.advance(time.wrapping_sub(last.time), event)
            }
        }
    }

    /// Notes that the first events of `ahead` are no boot, even if they are like the signature.
    pub fn note_recurrence(&mut self, ahead: &[ObservedEvent]) {
        self.boot.recurs |= self.boot.likeness(ahead) == BootLikeness::Whole;
    }

    /// Takes in an event that says nothing of the pace.
    #[inline]
    pub fn note(&mut self, event: &ObservedEvent) {
        self.boot.add(event);
        self.classes |= 1 << (event.class % 128);
    }

    fn evidence<'a>(&self, last: PreviousEvent, ahead: &'a [ObservedEvent]) -> StepEvidence<'a> {
        let format = self.format;
        let (stamp, step) =
            (ahead[0].stamp & format.mask(), format.step(last.stamp, ahead[0].stamp));
        let is_usual = !self.is_longer_than(STRANGE, step.saturating_add(ahead[0].lasts));
        let weigh = |host: HostClock| host.weigh(format, (last.time, step), is_usual, ahead);
        StepEvidence {
            last,
            ahead,
            stamp,
            step,
            falls: stamp < last.stamp & format.mask(),
            likeness: self.boot.likeness(ahead),
            host: self.host.and_then(weigh),
        }
    }

    fn is_longer_than(&self, times: u64, step: u64) -> bool {
        step / times > self.pace.usual
    }

    /// Whether the clock could have started from zero since the last event.
    fn could_have_booted(&self, case: &StepEvidence<'_>) -> bool {
        let by_host = |host: HostEvidence| self.format.seconds(case.stamp) <= host.elapsed + DELAY;
        case.stamp <= soon_after_boot(self.format)
            || self.boot.has_stamp(self.format, case.stamp)
            || case.host.is_some_and(|host| by_host(host) && !host.confirms)
    }

    /// Whether a very strange step ends so near to zero that a silence would seldom end there.
    fn lands_on_zero(&self, case: &StepEvidence<'_>) -> bool {
        let near = self.pace.usual.min(self.format.period_over(64));
        self.is_brisk()
            && case.falls
            && self.is_longer_than(VERY_STRANGE, case.step)
            && (case.stamp <= near
                || self.boot.is_early(self.format) && self.boot.has_stamp(self.format, case.stamp))
    }

    /// Whether the events themselves show a restart, and something else agrees.
    fn shows_boot(&self, case: &StepEvidence<'_>) -> bool {
        let first = &case.ahead[..case.ahead.len().min(BOOT_EVENTS)];
        let is_strange = self.is_longer_than(STRANGE, case.step);
        let has_banner = first[0].gap_before == GapBefore::Text;
        let host = case.host.unwrap_or_default();
        let host_disagrees = host.is_too_soon || host.is_too_late;
        let is_named = is_named_like_boot(case.ahead);
        let starts_over = case.falls || case.last.stamp & self.format.mask() < self.boot.stamp;
        let has_stamp = starts_over && self.boot.has_stamp(self.format, case.stamp);
        // A short run may not yet have shown that its first events come again and again.
        let is_enough = case.falls || self.pace.steps >= ENOUGH_STEPS;
        let repeats = match case.likeness {
            BootLikeness::Whole if !self.boot.recurs => {
                has_stamp || is_named || is_enough && (has_banner || host_disagrees)
            }
            BootLikeness::Whole => has_stamp && has_banner,
            BootLikeness::Classes => is_named && (has_stamp || has_banner),
            BootLikeness::None => false,
        };
        let has_new_signs = is_named && first.iter().any(|its| self.is_new_sign(its));
        let is_back = !self.format.is_wide()
            && self.format.step(case.stamp, case.last.stamp) <= self.format.slightly_late();
        let is_sudden = case.falls && is_strange && !is_back;
        let boots = self.could_have_booted(case)
            && !self.returns(case)
            && (is_sudden && (has_new_signs || has_banner && !host.confirms)
                || (has_banner && host_disagrees && !is_back)
                || (has_new_signs && (has_banner || host_disagrees)));
        repeats || boots
    }

    /// Whether an event is named like those of a boot, and this run has had none of its class.
    fn is_new_sign(&self, event: &ObservedEvent) -> bool {
        event.boot_sign > 0 && !self.has_seen(event)
    }

    fn has_seen(&self, event: &ObservedEvent) -> bool {
        self.classes >> (event.class % 128) & 1 == 1
    }

    /// Whether the events look like a boot, at a time that one could have, with no proof.
    fn hints_at_boot(&self, case: &StepEvidence<'_>) -> bool {
        let soon = soon_after_boot(self.format);
        self.is_new_sign(&case.ahead[0])
            && is_named_like_boot(case.ahead)
            && (case.stamp <= soon && case.last.time > soon)
            && (case.falls || self.is_longer_than(2, case.step))
    }

    /// Whether the events after the first go on from before it.
    fn returns(&self, case: &StepEvidence<'_>) -> bool {
        disorder::detour(self.format, case.last.stamp, case.ahead, self.pace).is_some()
    }

    fn rollover(&self, case: &StepEvidence<'_>) -> Option<TimeJudgement> {
        let (count, format) = (self.count.filter(|_| case.falls)?, self.format);
        let waited = case.host.filter(|host| host.is_reliable).map(|host| host.elapsed);
        let longest = self.pace.usual.saturating_mul(2);
        let fall = Fall {
            time: case.last.time,
            from: case.last.stamp & format.mask(),
            to: case.stamp,
            longest,
            is_like_boot: case.likeness > BootLikeness::None,
        };
        let is_strange = self.is_brisk() && self.is_longer_than(2, case.step);
        // A board that was silent for longer than a step has not merely gone on.
        let host_agrees = |step: u64| {
            let [rolled, plain] = [step, case.step].map(|step| format.seconds(step));
            waited.is_none_or(|waited| {
                waited <= rolled + USUAL_DELAY && waited - rolled < plain - waited
            })
        };
        let is_likely = |hertz| self.lands_on_zero(case) || is_strange && count.expects(hertz);
        let (step, hertz, is_exact) = match count.explain(format, fall) {
            Some(it) if it.is_exact && count.expects(it.hertz) => (it.step, Some(it.hertz), true),
            Some(it) if it.is_exact && is_strange => (it.step, Some(it.hertz), true),
            Some(it) if is_likely(it.hertz) && case.likeness < BootLikeness::Whole => {
                (it.step, None, false)
            }
            // Seen from its start, a stream that fits no frequency has restarted.
            None if self.lands_on_zero(case) && count.zero.is_none() && !format.is_wide() => {
                (case.stamp.max(self.pace.usual / 2), None, false)
            }
            _ => return None,
        };
        let time = case.last.time.checked_add(step).filter(|_| is_exact || host_agrees(step))?;
        Some(TimeJudgement { verdict: TimeStep::Rollover(hertz), time, is_doubtful: !is_exact })
    }

    /// Whether the clock alone, or the host's against it, shows a restart.
    fn starts_over(&self, case: &StepEvidence<'_>) -> bool {
        let (format, host) = (self.format, case.host.unwrap_or_default());
        let before = case.last.stamp & format.mask();
        let stays_behind = || {
            let mut followers = case.ahead.iter().take(BOOT_EVENTS / 2);
            followers.all(|event| event.stamp & format.mask() < before)
        };
        if format.is_wide() {
            let (back, run) =
                (before.saturating_sub(case.stamp), before.saturating_sub(self.boot.stamp));
            let is_at_start = self.pace.steps as usize >= BOOT_EVENTS && back >= run - run / 8;
            return case.falls
                && (back > case.stamp || format.seconds(back) > DELAY || is_at_start)
                && stays_behind();
        }
        let is_strange = self.is_longer_than(STRANGE, case.step);
        let is_like_boot = case.likeness > BootLikeness::None
            && self.boot.is_early(format)
            && self.boot.has_stamp(format, case.stamp);
        let is_far_back = case.falls && format.step(case.stamp, before) > format.slightly_late();
        let is_early = case.stamp <= soon_after_boot(format);
        let host_misfits =
            host.is_reliable && host.excess.abs() > USUAL_DELAY + 0.05 * host.elapsed;
        (is_like_boot && self.lands_on_zero(case) && stays_behind() && !host.confirms)
            || (host.is_too_soon && is_far_back && self.could_have_booted(case))
            || (host.is_too_late && is_strange && is_early)
            || (host_misfits && is_far_back && self.lands_on_zero(case))
    }

    fn forwards(&self, case: &StepEvidence<'_>) -> TimeJudgement {
        let (format, host) = (self.format, case.host.unwrap_or_default());
        let hidden = host.wraps.saturating_mul(format.mask().saturating_add(1));
        let is_narrow = !format.is_wide();
        let is_unexplained = host.is_too_soon
            || self.lands_on_zero(case) && !host.confirms
            || self.hints_at_boot(case);
        TimeJudgement {
            verdict: match host.wraps > 0 || host.confirms && is_narrow {
                true => TimeStep::Silence(host.wraps),
                false => TimeStep::Forwards,
            },
            time: case.last.time.saturating_add(case.step).saturating_add(hidden),
            is_doubtful: is_narrow && (host.is_doubtful || is_unexplained),
        }
    }
}

fn is_named_like_boot(ahead: &[ObservedEvent]) -> bool {
    ahead.iter().take(BOOT_EVENTS).map(|event| event.boot_sign).sum::<u8>() >= 2
}
