//! One event whose time is out of line, while those after it go on from the one before.

use super::{ObservedEvent, TimeStep};
use crate::timestamp_format::TimestampFormat;

/// A preempted event can itself be preempted while it is written.
const LATE_IN_A_ROW: usize = 3;
/// A pace is not estimated from fewer steps than this.
const FEWEST_STEPS: usize = 5;
/// A coincidence that a sound stream would show once in this many times is not taken for chance.
const ODDS: u64 = 2048;

/// The longest step but one, since a single silence says nothing of the pace.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StepPace {
    longest: u64,
    pub usual: u64,
    pub steps: u32,
}

impl StepPace {
    #[inline]
    pub fn add(&mut self, step: u64) {
        self.usual = self.usual.max(step.min(self.longest));
        (self.longest, self.steps) = (self.longest.max(step), self.steps.saturating_add(1));
    }

    /// With the steps among the events that follow the first of `ahead`.
    pub fn with_followers(mut self, format: TimestampFormat, ahead: &[ObservedEvent]) -> Self {
        let steps = ahead[1..].windows(2).map(|pair| format.step(pair[0].stamp, pair[1].stamp));
        let is_late = |step: u64| format.mask() - step < format.slightly_late();
        steps.take(8).filter(|&step| !is_late(step)).for_each(|step| self.add(step));
        self
    }

    /// Whether the pace is known to be well under a period, so that a long step is strange.
    pub fn is_brisk(self, format: TimestampFormat) -> bool {
        self.steps as usize >= FEWEST_STEPS && self.usual <= format.period_over(4)
    }
}

/// What the first of `ahead` is, if the others return to the timestamp `before` it.
pub(super) fn detour(
    format: TimestampFormat,
    before: u64,
    ahead: &[ObservedEvent],
    pace: StepPace,
) -> Option<TimeStep> {
    let pace = pace.with_followers(format, ahead);
    let near = pace.usual.saturating_mul(2).max(format.slightly_late() / 16);
    let after = |index: usize| Some(format.step(before, ahead.get(index)?.stamp));
    let (step, back) = (after(0)?, format.step(ahead[0].stamp, before));
    let is_in_line = step <= near && step <= back && after(1).is_none_or(|next| step <= next);
    if !pace.is_brisk(format) || is_in_line {
        return None;
    }
    // Long steps can add up to a period by chance, and the more easily the less is known of the pace.
    let close = format.period_over(ODDS).saturating_mul(pace.steps.min(256).into());
    let returned = (1..=LATE_IN_A_ROW).filter_map(after).find(|&at| at <= near)?;
    let is_flipped = format.is_flipped(ahead[0].stamp, before, returned);
    let close = if is_flipped { close.saturating_mul(2) } else { close };
    if returned > close || !is_flipped && pace.usual > format.period_over(8) {
        return None;
    }
    if back <= format.latest_write() && step > near {
        let is_flipped = is_flipped && back > format.usually_late();
        return Some(if is_flipped { TimeStep::Wild } else { TimeStep::Late });
    }
    // If the second after it has caught up, it was the first that came late.
    let stays = after(2).unwrap_or(returned);
    let far = if is_flipped { format.usually_late() } else { format.slightly_late() };
    (after(1)? == returned && step.saturating_sub(stays) > far).then_some(TimeStep::Wild)
}

/// Whether the first of `ahead` is far from the timestamp `before` it, and the others come back to
/// a few steps after that. So it is when lost bytes make one event out of the parts of several.
pub(super) fn strays(
    format: TimestampFormat,
    before: u64,
    ahead: &[ObservedEvent],
    pace: StepPace,
) -> bool {
    let pace = pace.with_followers(format, ahead);
    let close = format.period_over(ODDS / 2).saturating_mul(pace.steps.min(128).into());
    let reach = pace.usual.saturating_mul(6).min(close);
    let after = |event: &ObservedEvent| format.step(before, event.stamp);
    (pace.is_brisk(format) && pace.usual <= format.period_over(16))
        && after(&ahead[0]) > pace.usual.saturating_mul(6).max(format.slightly_late())
        && format.step(ahead[0].stamp, before) > format.slightly_late()
        && ahead[1..].iter().take(LATE_IN_A_ROW).any(|event| after(event) <= reach)
}

/// Whether the first of `ahead` is a little before the timestamp `before` it, and nothing says that
/// the stream takes steps of nearly a period.
pub(super) fn is_slightly_late(
    format: TimestampFormat,
    before: u64,
    ahead: &[ObservedEvent],
    pace: StepPace,
) -> bool {
    let is_back =
        |from: u64, to: u64| (1..=format.slightly_late()).contains(&format.step(to, from));
    let next_steps = ahead.windows(2).take(LATE_IN_A_ROW);
    let keeps_falling = ahead.len() > LATE_IN_A_ROW
        && next_steps.into_iter().all(|pair| is_back(pair[0].stamp, pair[1].stamp));
    is_back(before, ahead[0].stamp)
        && !keeps_falling
        && pace.with_followers(format, ahead).usual <= format.period_over(2)
}
