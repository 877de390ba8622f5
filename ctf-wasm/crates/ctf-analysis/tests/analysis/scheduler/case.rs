//! One run, one recording of it, and which part of the run that lets anyone see.

use super::kernel;
use super::mishaps::Mishap;
use super::recording::{Event, Layout, Recording};
use super::tracers::{Family, Tracer};
use super::truth::{Act, Cause, Stretch, Time, Truth};
use fastrand::Rng;
use std::collections::HashSet;

pub struct Case {
    pub tracer: Tracer,
    pub mishap: Mishap,
    pub truth: Truth,
    pub recording: Recording,
    pub begin: Option<Time>,
    pub end: Option<Time>,
    pub has_losses: bool,
    /// The times of the events that are in the recording.
    kept: HashSet<Time>,
    /// The range, as far as there are events.
    pub window: (Time, Time),
}

/// The true instances of a latency or a span.
#[derive(Default)]
pub struct Instances {
    /// Those that lie whole in the window.
    pub whole: Vec<Stretch>,
    /// The lengths of those of `whole` that left an event, in order.
    pub visible: Vec<Time>,
    /// The most that any is seen to last, whole or not.
    pub longest_seen: Time,
    /// The most that any lasts within the window.
    pub longest: Time,
}

impl Case {
    pub fn draw(rng: &mut Rng, family: Family, mishap: Mishap) -> Self {
        let cores = if rng.bool() && mishap != Mishap::MingledCores { 1 } else { rng.usize(2..=4) };
        let tracer = Tracer::draw(rng, family, cores);
        let truth = kernel::run(rng, tracer.habits(), cores);
        let event = |&step| Some(Event { step, text: tracer.event(rng, &step)? });
        let mut events: Vec<_> = truth.steps.iter().filter_map(event).collect();
        let is_mixed = !matches!(mishap, Mishap::None | Mishap::Range | Mishap::Excerpt);
        if mishap == Mishap::Excerpt || is_mixed && rng.u32(..4) == 0 {
            let third = events.len() / 3;
            events.truncate(events.len() - rng.usize(..=third));
            events.drain(..rng.usize(..=third));
        }

        let mut layout = Layout::draw(rng, &tracer);
        layout.has_packets |= mishap.needs_packets();
        layout.has_packets &= mishap != Mishap::LateWrites;
        if mishap == Mishap::MingledCores {
            (layout.has_stream_per_core, layout.core_field) = (false, None);
        }
        let mut recording = Recording::new(rng, layout, cores, &events);
        let has_losses = mishap.befall(rng, &mut recording);

        let kept: HashSet<_> = recording.steps().map(|step| step.time).collect();
        let (first, last) = (*kept.iter().min().unwrap(), *kept.iter().max().unwrap());
        let (mut begin, mut end) = (None, None);
        if mishap == Mishap::Range || is_mixed && rng.u32(..4) == 0 {
            let (most, sides) = ((last - first) * 2 / 5, rng.u32(1..=3));
            begin = (sides & 1 != 0).then(|| first + rng.u64(..most));
            end = (sides & 2 != 0).then(|| last - rng.u64(..most));
        }
        let window = (begin.unwrap_or(first), end.unwrap_or(last));
        Self { tracer, mishap, truth, recording, begin, end, has_losses, kept, window }
    }

    /// Whether the recording has all that happened in the window, each event on a known core.
    pub fn is_clean(&self) -> bool {
        !self.has_losses && !matches!(self.mishap, Mishap::RaggedEnds | Mishap::MingledCores)
    }

    pub fn is_kept(&self, time: Time) -> bool {
        self.kept.contains(&time)
    }

    /// Whether a name, an id or an event gives away that a thread is an idle one.
    pub fn shows_idle(&self, thread: usize) -> bool {
        let (turns, is_named) = (&self.truth.lives[thread].turns, self.tracer.has_names);
        let idles = |turn: &Stretch| {
            let mut steps = self.recording.steps().filter(|step| step.act == Act::Idle);
            let times = turn.begin..turn.end.min(self.window.1);
            self.is_kept(turn.begin)
                && steps.any(|it| it.core == thread && times.contains(&it.time))
        };
        thread < self.truth.cores && (is_named || self.is_clean() && turns.iter().any(idles))
    }

    /// The part of the window that a core's stream covers: from the start of its first packet, or
    /// with no packets of the trace; and from its first event.
    pub fn extents(&self, core: usize) -> [(Time, Time); 2] {
        let packets = self.recording.stream_of(core);
        let times = packets.iter().flat_map(|packet| &packet.events).map(|event| event.step.time);
        let (Some(first_event), Some(last)) = (times.min(), packets.last()) else {
            return [(0, 0); 2];
        };
        let (begin, end) = self.window;
        [packets[0].begin, first_event].map(|start| (start.max(begin), last.end.min(end)))
    }

    pub fn latencies(&self, threads: impl IntoIterator<Item = usize>) -> Instances {
        let all = threads.into_iter().flat_map(|thread| &self.truth.lives[thread].latencies);
        self.instances(all.map(|&(it, cause): &(Stretch, Cause)| {
            let is_told = self.tracer.tells(cause) && self.is_kept(it.begin);
            (it, is_told || self.is_kept(it.end) && it.end <= self.window.1)
        }))
    }

    pub fn interrupts(&self) -> Instances {
        self.instances(self.truth.interrupts.iter().map(|&it| {
            let has_begun = it.begin >= self.extents(it.core)[0].0;
            (it, self.is_kept(it.begin) || self.is_kept(it.end) && has_begun)
        }))
    }

    /// Each comes with whether it left an event.
    fn instances(&self, all: impl Iterator<Item = (Stretch, bool)>) -> Instances {
        let extents = (0..self.truth.cores).map(|core| self.extents(core)[0]);
        let covered = extents.fold(self.window, |all, its| (all.0.max(its.0), all.1.min(its.1)));
        let mut found = Instances::default();
        for (it, is_visible) in all {
            found.longest = found.longest.max(it.length_within(self.window));
            if it.lies_within(self.window) {
                found.whole.push(it);
            }
            // What a stream's own end cuts is open. A packet ends at the next one's first event.
            let is_whole = it.lies_within(covered) && it.end < covered.1
                || it.lies_within(self.window) && self.is_kept(it.begin) && self.is_kept(it.end);
            if is_visible && is_whole {
                found.visible.push(it.length());
            }
            if is_visible {
                let seen = if is_whole { it.length() } else { it.length_within(covered) };
                found.longest_seen = found.longest_seen.max(seen);
            }
        }
        found.visible.sort_unstable();
        found
    }

    /// The turns of a thread on cores whose switches show in the recording.
    pub fn turns(&self, thread: usize) -> impl Iterator<Item = &Stretch> {
        let is_switch = |act| matches!(act, Act::Out(..) | Act::In(_));
        let switches = self.recording.steps().filter(|step| is_switch(step.act));
        let cores: HashSet<_> = switches.map(|step| step.core).collect();
        self.truth.lives[thread].turns.iter().filter(move |turn| cores.contains(&turn.core))
    }

    /// A thread's time on each core, for one of the two [`Self::extents`].
    pub fn running(&self, thread: usize, extent: usize) -> Vec<Time> {
        let extents: Vec<_> = (0..self.truth.cores).map(|it| self.extents(it)[extent]).collect();
        let mut times = vec![0; self.truth.cores];
        for turn in self.turns(thread) {
            times[turn.core] += turn.length_within(extents[turn.core]);
        }
        times
    }

    /// The least and the most that each thread's share can be called. They differ by where a stream
    /// starts, and by whether the time between the two halves of a switch is counted.
    pub fn shares(&self) -> Vec<(f64, f64)> {
        let mut bounds = vec![(f64::MAX, 0.0_f64); self.truth.lives.len()];
        for extent in 0..2 {
            let running: Vec<_> = (0..bounds.len()).map(|it| self.running(it, extent)).collect();
            let cores = 0..self.truth.cores;
            let lengths = cores.clone().map(|core| self.extents(core)[extent]);
            let lengths: Vec<_> = lengths.map(|(begin, end)| end.saturating_sub(begin)).collect();
            let used: Vec<Time> =
                cores.map(|core| running.iter().map(|times| times[core]).sum()).collect();
            for (times, (least, most)) in running.iter().zip(&mut bounds) {
                let share = |wholes: &[Time]| -> f64 {
                    let parts = times.iter().zip(wholes);
                    parts.map(|(&time, &whole)| time as f64 / whole.max(1) as f64).sum()
                };
                (*least, *most) = (least.min(share(&lengths)), most.max(share(&used)));
            }
        }
        bounds
    }
}
