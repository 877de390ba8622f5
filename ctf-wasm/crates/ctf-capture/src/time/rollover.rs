//! Nanoseconds that are made from a 32-bit count of cycles, as Zephyr's are.
//!
//! They fall to 0 when that count rolls over. Where it does so follows from the frequency, which no
//! metadata gives. So frequencies are tried, and those that cannot give the stream's steps are
//! ruled out.

use crate::timestamp_format::TimestampFormat;
use ctf_core::Nanos;

const GIGA: u64 = Nanos::PER_SECOND;
const MEGA: u64 = 1_000_000;
/// Clocks that microcontrollers usually run at, in hertz for the first and else in 100 kHz.
const USUAL: [u16; 68] = [
    32768, 10, 20, 40, 80, 100, 120, 160, 192, 200, 240, 250, 260, 300, 320, 360, 384, 400, 480,
    500, 540, 560, 600, 640, 720, 750, 780, 800, 840, 900, 960, 1000, 1080, 1100, 1200, 1250, 1280,
    1330, 1440, 1500, 1600, 1660, 1680, 1700, 1800, 1920, 2000, 2040, 2080, 2160, 2400, 2500, 2750,
    2800, 3000, 3200, 3600, 3960, 4000, 4800, 5000, 5200, 5280, 5500, 6000, 8000, 9960, 10000,
];
/// This many steps rule out a wrong frequency, if a cycle lasts a few nanoseconds.
const ENOUGH_STEPS: u16 = 24;
const SAMPLED_STEPS: u16 = 128;
const FASTEST_INFERRED: u64 = 330 * MEGA;

fn usual(index: usize) -> u64 {
    u64::from(USUAL[index]) * if index == 0 { 1 } else { MEGA / 10 }
}

/// The nanoseconds from one rollover to the next.
fn round(hertz: u64) -> u64 {
    (GIGA << 32) / hertz
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Rollover {
    /// The true step across it.
    pub step: u64,
    pub hertz: u64,
    /// Whether two kinds of evidence agree on that frequency.
    pub is_exact: bool,
}

/// A fall of the timestamps that a rollover may explain.
#[derive(Clone, Copy)]
pub(super) struct Fall {
    /// The true time and the timestamp before it.
    pub time: u64,
    pub from: u64,
    pub to: u64,
    /// The longest true step that is believable.
    pub longest: u64,
    /// Whether the events after it are like the first of the run.
    pub is_like_boot: bool,
}

/// What is known of the count behind a stream's nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct CycleCount {
    /// A bit for each usual frequency that can give the steps so far.
    possible: u128,
    sampled: u16,
    /// The true time at which the count was last 0, if that was seen.
    pub zero: Option<u64>,
    /// The frequency of the last rollover.
    pub hertz: Option<u64>,
}

impl CycleCount {
    /// None unless the timestamps are nanoseconds of a width that Zephyr has.
    pub fn new(format: TimestampFormat) -> Option<Self> {
        let possible = (1 << USUAL.len()) - 1;
        (format.hertz == GIGA && matches!(format.bits, 32 | 64)).then_some(Self {
            possible,
            sampled: 0,
            zero: None,
            hertz: None,
        })
    }

    /// Each timestamp is rounded down, so a step is within 1 ns of whole cycles.
    #[inline]
    pub fn sample(&mut self, step: u64) {
        if self.sampled >= SAMPLED_STEPS || !(1..GIGA).contains(&step) {
            return;
        }
        self.sampled += 1;
        let possible = self.possible;
        for index in (0..USUAL.len()).filter(|&index| possible >> index & 1 == 1) {
            let (hertz, rest) = (usual(index), step * usual(index) % GIGA);
            if rest.min(GIGA - rest) >= hertz {
                self.possible &= !(1 << index);
            }
        }
    }

    /// The frequency, if the steps show it. Whole microseconds do not, since all clocks have them.
    fn inferred_hertz(&self) -> Option<u64> {
        let slowest = self.possible.trailing_zeros() as usize;
        let hertz = (slowest < USUAL.len()).then(|| usual(slowest))?;
        (self.sampled >= ENOUGH_STEPS && hertz != MEGA && hertz <= FASTEST_INFERRED)
            .then_some(hertz)
    }

    /// The rollover that explains `fall` best. One that is not exact needs other evidence too.
    pub fn explain(&self, format: TimestampFormat, fall: Fall) -> Option<Rollover> {
        let zero = if format.is_wide() { fall.time.checked_sub(fall.from) } else { self.zero };
        let counted = zero.and_then(|zero| fall.time.checked_sub(zero));
        let step_at = |hertz: u64| {
            let rest = format.step(fall.from, round(hertz));
            let step = rest.checked_add(fall.to)?;
            (step < format.step(fall.from, fall.to)).then_some((step, rest))
        };
        let is_due = |hertz: u64, rest: u64| {
            counted.is_some_and(|counted| (counted + rest).abs_diff(round(hertz)) <= fall.longest)
        };
        let known = self.hertz.or(self.inferred_hertz());
        let by_known = known.and_then(|hertz| {
            let (step, rest) = step_at(hertz)?;
            let is_exact = is_due(hertz, rest) || step <= fall.longest;
            (is_exact || step / 4 <= fall.longest).then_some(Rollover { step, hertz, is_exact })
        });
        let fitting = |hertz: u64, must_be_due: bool| {
            let (step, rest) = step_at(hertz).filter(|&(step, _)| step <= fall.longest)?;
            let is_exact = is_due(hertz, rest);
            (is_exact || !must_be_due).then_some(Rollover { step, hertz, is_exact })
        };
        let is_possible =
            |&index: &usize| known.is_none() && zero.is_none() || self.possible >> index & 1 == 1;
        // Whole megahertz lie too close together for a fit to prove much.
        let by_whole = || {
            let hertz = (GIGA << 32).checked_div(counted?)? / MEGA * MEGA;
            let rollover = fitting(Some(hertz).filter(|hertz| (1..=GIGA).contains(hertz))?, true)?;
            Some(Rollover { is_exact: false, ..rollover })
        };
        let by_place = || {
            let possible = (0..USUAL.len()).filter(is_possible);
            // A capture that joins just after a wrap only seems to have seen the count start.
            let may_have_joined = known.is_none() && !fall.is_like_boot && !format.is_wide();
            possible
                .filter(|_| zero.is_none() || may_have_joined)
                .find_map(|index| fitting(usual(index), false))
        };
        (by_known.filter(|rollover| rollover.is_exact))
            .or_else(|| (0..USUAL.len()).find_map(|index| fitting(usual(index), true)))
            .or(by_known)
            .or_else(by_whole)
            .or_else(by_place)
    }

    /// Whether a rollover at this frequency needs no strange step to be believed.
    pub fn expects(&self, hertz: u64) -> bool {
        self.hertz.or(self.inferred_hertz()) == Some(hertz)
    }
}
