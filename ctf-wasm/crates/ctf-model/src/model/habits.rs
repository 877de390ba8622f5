//! How a system's tracer behaves, from what it has been seen to do.
//!
//! The same contradiction is a loss in one trace, a quirk of the port in another, and a second CPU
//! in a third. Only how often it occurs tells them apart.

use crate::names::{CpuId, ThreadId};

/// With fewer, it may be chance that no thread has moved.
const ENOUGH_SWITCHES: u64 = 200;

/// Which CPUs the switches of a track are on.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Switches {
    #[default]
    None,
    Unnamed,
    On(CpuId),
    OnSeveral,
}

#[derive(Clone, Default)]
pub(super) struct TracerHabits {
    /// Switches out, of which the tracer seems to emit one for each switch in.
    pub outs: u64,
    /// Switches in, by whether one out came before.
    pub paired_ins: u64,
    pub unpaired_ins: u64,
    /// Switches out of the thread that had just been switched out, and so had stayed.
    pub repeated_outs: u64,
    /// Switches out of a thread that was in, although another had been switched in since.
    pub crossed: u64,
    /// Times that a thread was switched the same way twice running.
    pub broken: u64,
    /// Switches out of a thread other than the one that was last switched in.
    pub wrong_outs: u64,
    pub exits: u64,
    pub stray_exits: u64,
    pub missing_exits: u64,
    /// The missing exits in whose place a switch came at once.
    pub exits_by_switch: u64,
    /// Interrupts whose exit was directly followed by a switch.
    pub exits_to_switches: u64,
    /// Wakings of threads that had run before. Those at boot say nothing about later ones.
    pub wakings: u64,
    /// Whether it has an event for the beginning of a waking.
    pub begins_wakings: bool,
    /// Whether any thread has been switched in more than one track.
    pub has_moves: bool,
    /// Places that were judged to be losses.
    pub losses: u64,
    /// The last two idle threads that were switched.
    pub idle_threads: [Option<ThreadId>; 2],
    /// The number of named CPUs that have switches, and the last of them.
    pub named_cpus: (u32, Option<CpuId>),
    /// Tracks with switches that name no CPU.
    pub unnamed_tracks: u32,
}

impl TracerHabits {
    /// Whether several CPUs share a track, and no field tells them apart.
    #[inline]
    pub fn is_blurred(&self) -> bool {
        self.wrong_outs > 0
            && self.unnamed_tracks == 1
            && (self.idle_threads[1].is_some() || self.crossed > 2 * self.broken)
    }

    /// Whether threads keep to their CPUs, so that a gap in one's track hides no turn of another's.
    #[inline]
    pub fn pins_threads(&self) -> bool {
        !self.has_moves && self.paired_ins + self.unpaired_ins >= ENOUGH_SWITCHES
    }

    pub fn pairs_switches(&self) -> bool {
        self.paired_ins > 2 * self.unpaired_ins
    }

    /// Some ports emit a switch out after each interrupt, even if the thread stays.
    pub fn repeats_outs(&self) -> bool {
        self.repeated_outs >= 2 && self.repeated_outs * 16 >= self.outs
    }

    pub fn pairs_exits(&self) -> bool {
        self.exits > 2 * self.stray_exits
    }

    /// Some ports emit no exit where an interrupt ends in a switch.
    pub fn always_exits(&self) -> bool {
        let is_habit = self.exits_by_switch > 2
            && 2 * self.exits_by_switch > self.missing_exits
            && self.exits_by_switch >= 2 * self.exits_to_switches;
        self.exits > 2 * self.missing_exits && !is_habit
    }

    /// Whether wakings are too many to be those of some rare call alone.
    #[inline]
    pub fn has_wakings(&self) -> bool {
        self.wakings * if self.wakings < 4 { 8 } else { 64 } > self.paired_ins + self.unpaired_ins
    }
}
