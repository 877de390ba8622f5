//! Checking that switches and interrupts pair, ahead of the model. Where they do not, and the
//! tracer's habits do not explain it, events were lost.

use super::habits::{Switches, TracerHabits};
use super::{GapBoundary, GapEdge, QueuedEvent};
use crate::analyzer::{Occupant, Stamp, Time};
use crate::facts::{Edge, EventFacts, Fact, FactCache, Term};
use crate::names::{Names, ThreadId, grown};
use crate::rules::{OpenSpanPolicy, RulePlan, Stage};

/// Events this close together, with none between, are of one pass through the scheduler.
pub(super) const ONE_PASS: Time = 100_000;
/// With more interrupts within one another, the outermost is forgotten.
pub(super) const DEEPEST: usize = 32;

/// After this many exits, an interrupt that was under way at the start is taken to have ended too.
/// The second limit is for systems with switches, whose first switch is better evidence.
const ENOUGH_EXITS: [u64; 2] = [3, 64];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Contradiction {
    MissingOut,
    WrongOut,
    /// Of this thread. The flag says that the CPU was seen to idle, so that it did not run throughout.
    MissingIn(ThreadId, bool),
    RepeatedOut,
    /// The flag says that the thread was about to wait.
    RepeatedIn(bool),
    /// A thread is switched the same way twice running. It counts where the CPU is not known.
    Broken(ThreadId),
    StrayExit,
    MissingExit,
}

#[derive(Clone, Copy)]
struct SuspectedLoss {
    contradiction: Contradiction,
    /// The last event that was in order, and the one that is not.
    from: Stamp,
    to: Stamp,
}

#[derive(Clone, Copy)]
struct Interrupt {
    edge: Edge,
    begin: Stamp,
}

#[derive(Clone, Default)]
struct CpuPairing {
    occupant: Occupant,
    switched: Option<Stamp>,
    last_out: Option<ThreadId>,
    has_idled: bool,
    /// Whether its thread has said that it will wait.
    is_leaving: bool,
    /// Its last switch, or begin or end of an interrupt, since its track's last gap.
    last: Option<Stamp>,
    is_last_an_exit: bool,
    /// The begin of the first of its last interrupts that came close together, since its last switch.
    outermost: Option<Stamp>,
    interrupts: Vec<Interrupt>,
    /// Since its track's last gap.
    exits: u64,
    /// Whether `interrupts` has all that it is in.
    knows_depth: bool,
    /// Interrupts that its last switch ended, and whose exits may yet come.
    awaited_exits: usize,
    /// The gaps that its track had had at its last event.
    gaps: u64,
    is_counted: bool,
}

#[derive(Clone, Copy, Default)]
struct ThreadPairing {
    /// Its last switch, and whether that was in.
    last: Option<(Stamp, bool)>,
    was_switched_in: bool,
}

#[derive(Clone, Copy, Default)]
struct TrackPairing {
    switches: Switches,
    /// Whether it has switches or wakings.
    is_scheduling: bool,
    gaps: u64,
    is_in_gap: bool,
    /// Whether any event that is checked names no CPU.
    has_unnamed: bool,
    /// The time of the latest event that was checked.
    latest: Option<Time>,
    /// The number of the first event after its last gap.
    resumed: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Pairing {
    systems: Vec<TracerHabits>,
    /// The habits of a system of which nothing has been seen.
    no_habits: TracerHabits,
    tracks: Vec<TrackPairing>,
    named_cpus: Vec<CpuPairing>,
    /// By track.
    unnamed_cpus: Vec<CpuPairing>,
    threads: Vec<ThreadPairing>,
    suspicions: Vec<SuspectedLoss>,
}

/// The check of one event.
struct EventPairing<'a> {
    stamp: Stamp,
    habits: &'a mut TracerHabits,
    track: &'a mut TrackPairing,
    cpu: &'a mut CpuPairing,
    threads: &'a mut Vec<ThreadPairing>,
    suspicions: &'a mut Vec<SuspectedLoss>,
}

impl Pairing {
    #[inline]
    pub(super) fn habits(&self, system: u32) -> &TracerHabits {
        self.systems.get(system as usize).unwrap_or(&self.no_habits)
    }

    #[inline]
    pub(super) fn switches(&self, track: u32) -> Switches {
        self.tracks.get(track as usize).map_or(Switches::None, |track| track.switches)
    }

    pub fn is_scheduling(&self, track: u32) -> bool {
        self.tracks.get(track as usize).is_some_and(|track| track.is_scheduling)
    }

    /// A copy without the suspected losses.
    pub fn settled(&self) -> Self {
        Self { suspicions: Vec::new(), ..self.clone() }
    }

    pub fn bytes(&self) -> usize {
        let cpus = size_of_val(&*self.named_cpus) + size_of_val(&*self.unnamed_cpus);
        size_of_val(&*self.systems)
            + size_of_val(&*self.tracks)
            + size_of_val(&*self.threads)
            + cpus
    }

    /// Notes a known gap, across which nothing need pair.
    pub fn note_gap(&mut self, gap: &GapBoundary) {
        let track = grown(&mut self.tracks, gap.stamp.track as usize);
        (track.gaps, track.resumed) = (track.gaps + 1, gap.stamp.event);
        (track.is_in_gap, track.latest) = (gap.edge == GapEdge::Begin, None);
    }

    /// Checks the next events of one track.
    pub fn see(
        &mut self,
        entries: &[QueuedEvent],
        cache: &FactCache,
        plan: &RulePlan,
        names: &Names,
    ) {
        let Self { systems, tracks, named_cpus, unnamed_cpus, threads, suspicions, .. } = self;
        let index = entries[0].stamp.track;
        let (habits, track) =
            (grown(systems, plan.system_of(index) as usize), grown(tracks, index as usize));
        for &QueuedEvent { stamp, meaning, .. } in entries {
            let Some((meaning, facts)) =
                meaning.map(|id| cache.get(id)).filter(|(meaning, _)| meaning.is_paired)
            else {
                continue;
            };
            // What seemed to be missing was only late. Nothing is known until the next switch.
            if Some(stamp.time) < track.latest {
                suspicions.retain(|loss| loss.to.track != index || loss.to.time < stamp.time);
                (track.gaps, track.resumed) = (track.gaps + 1, stamp.event + 1);
                continue;
            }
            (track.latest, track.has_unnamed) =
                (Some(stamp.time), track.has_unnamed || !meaning.names_cpu);
            let cpu = match (meaning.names_cpu, track.switches) {
                (true, _) => grown(named_cpus, meaning.cpu.index()),
                (false, Switches::On(cpu)) => grown(named_cpus, cpu.index()),
                (false, _) => grown(unnamed_cpus, index as usize),
            };
            if cpu.gaps < track.gaps {
                *cpu = CpuPairing {
                    gaps: track.gaps,
                    is_counted: cpu.is_counted,
                    ..CpuPairing::default()
                };
            }
            let mut check = EventPairing { stamp, habits, track, cpu, threads, suspicions };
            facts.iter().for_each(|fact| check.take(fact, meaning, plan, names));
        }
    }

    /// Decides the suspected losses that begin before event number `bound`, and returns the real
    /// ones as gaps.
    pub fn take_gaps(&mut self, bound: u64, plan: &RulePlan) -> Vec<GapBoundary> {
        let Self { systems, tracks, threads, suspicions, .. } = self;
        let mut found = Vec::<(Stamp, Stamp)>::new();
        suspicions.retain(|&SuspectedLoss { contradiction, from, to }| {
            if from.event >= bound {
                return true;
            }
            let habits = &mut systems[plan.system_of(to.track) as usize];
            let is_seen_in = |thread: ThreadId| threads[thread.index()].was_switched_in;
            let track = &tracks[to.track as usize];
            let is_mixed = track.has_unnamed && track.switches == Switches::OnSeveral;
            let is_loss = match contradiction {
                Contradiction::StrayExit | Contradiction::MissingExit if is_mixed => false,
                Contradiction::Broken(thread) => habits.is_blurred() && is_seen_in(thread),
                _ if habits.is_blurred() => false,
                Contradiction::StrayExit => habits.pairs_exits(),
                Contradiction::MissingOut => habits.pairs_switches(),
                Contradiction::WrongOut => true,
                // A tracer does not trace its own thread, so it never shows that switched in.
                Contradiction::MissingIn(thread, has_idled) => has_idled || is_seen_in(thread),
                Contradiction::RepeatedOut => !habits.repeats_outs(),
                Contradiction::RepeatedIn(waits) => {
                    (waits || habits.losses > 0) && habits.pairs_switches()
                }
                Contradiction::MissingExit => habits.always_exits(),
            };
            habits.losses += u64::from(is_loss);
            found.extend(is_loss.then_some((Stamp { track: to.track, ..from }, to)));
            false
        });
        found.sort_by_key(|(from, _)| (from.track, from.event));
        found.dedup_by(|(later, later_end), (from, to)| {
            let overlaps = later.track == from.track && later.event < to.event;
            *to = if overlaps && later_end.event > to.event { *later_end } else { *to };
            overlaps
        });
        let edges = |(from, to): (Stamp, Stamp)| {
            let begin = (Stamp { event: from.event + 1, ..from }, GapEdge::Begin);
            [begin, (to, GapEdge::End)].map(|(stamp, edge)| GapBoundary {
                stamp,
                edge,
                is_unpaired: true,
            })
        };
        found.into_iter().flat_map(edges).collect()
    }
}

impl EventPairing<'_> {
    #[inline(always)]
    fn take(&mut self, fact: &Fact, meaning: &EventFacts, plan: &RulePlan, names: &Names) {
        let is_checked = |rule: u32| {
            let rule = &plan.spans[rule as usize];
            rule.is_interrupt && !rule.is_preemptible && rule.open_policy == OpenSpanPolicy::All
        };
        match *fact {
            Fact::SwitchIn(thread) => {
                self.note_switch(meaning, Some(thread), names);
                self.switch_in(thread);
            }
            Fact::SwitchOut { thread, is_paired, .. } => {
                self.note_switch(meaning, thread, names);
                self.switch_out(thread, is_paired);
            }
            Fact::Idle => self.cpu.has_idled = self.habits.idle_threads[0].is_some(),
            Fact::Wait { thread, .. } => self.cpu.is_leaving |= self.is_running(thread),
            Fact::Wake { thread, rule } => {
                let rule = &plan.threads[rule as usize];
                self.cpu.is_leaving &= !self.is_running(thread);
                if let Some(thread) = thread.filter(|_| rule.from.is_empty()) {
                    self.habits.wakings +=
                        u64::from(grown(self.threads, thread.index()).last.is_some());
                    self.habits.begins_wakings |= rule.waking == Some(Stage::Begins);
                    self.track.is_scheduling = true;
                }
            }
            Fact::Begin(edge) if is_checked(edge.rule) => self.enter(edge, plan),
            Fact::End(edge) if is_checked(edge.rule) => self.exit(edge, plan),
            Fact::Reset { rule, .. } if is_checked(rule) => self.reset(rule),
            _ => {}
        }
    }

    fn is_running(&self, thread: Option<ThreadId>) -> bool {
        thread.is_none_or(|thread| self.cpu.occupant == Occupant::Thread(thread))
    }

    #[cold]
    fn suspect(&mut self, contradiction: Contradiction, from: Option<Stamp>) {
        if let Some(from) =
            from.filter(|from| !self.track.is_in_gap && from.event < self.stamp.event)
        {
            self.suspicions.push(SuspectedLoss { contradiction, from, to: self.stamp });
        }
    }

    /// Whether the CPU's last switch has only just happened.
    fn is_same_pass(&self) -> bool {
        let is_last = |stamp: Stamp| self.cpu.last.is_some_and(|last| last.event == stamp.event);
        self.cpu
            .switched
            .is_some_and(|stamp| is_last(stamp) && self.stamp.time - stamp.time <= ONE_PASS)
    }

    #[inline]
    fn note_switch(&mut self, meaning: &EventFacts, thread: Option<ThreadId>, names: &Names) {
        let (habits, own) = (&mut *self.habits, meaning.cpu);
        self.track.is_scheduling = true;
        self.track.switches = match (self.track.switches, meaning.names_cpu) {
            (Switches::None, false) => {
                habits.unnamed_tracks += 1;
                Switches::Unnamed
            }
            (Switches::None, true) => {
                // Until now, exits that name no CPU could not be put down to this one.
                self.cpu.interrupts.retain(|_| !self.track.has_unnamed);
                Switches::On(own)
            }
            (Switches::On(other), true) if other != own => Switches::OnSeveral,
            (known, _) => known,
        };
        if meaning.names_cpu && !std::mem::replace(&mut self.cpu.is_counted, true) {
            habits.named_cpus = (habits.named_cpus.0 + 1, Some(own));
        }
        if thread.is_some_and(|thread| names.is_idle(thread)) && habits.idle_threads[0] != thread {
            habits.idle_threads = [thread, habits.idle_threads[0]];
        }
        if std::mem::take(&mut self.cpu.is_last_an_exit) {
            let is_prompt =
                self.cpu.last.is_some_and(|last| self.stamp.time - last.time <= ONE_PASS);
            habits.exits_to_switches += u64::from(is_prompt);
        }
    }

    /// Notes a thread's own switch. Returns whether it was in before.
    #[inline]
    fn alternate(&mut self, thread: ThreadId, is_in: bool, is_double: bool) -> bool {
        let state = grown(self.threads, thread.index());
        state.was_switched_in |= is_in;
        self.habits.has_moves |= state.last.is_some_and(|(at, _)| at.track != self.stamp.track);
        let last = state
            .last
            .replace((self.stamp, is_in))
            .filter(|(at, _)| at.event >= self.track.resumed);
        if let Some((from, _)) = last.filter(|&(_, was_in)| was_in == is_in && !is_double)
            && self.track.switches == Switches::Unnamed
            && self.habits.outs > 0
        {
            self.habits.broken += 1;
            self.suspect(Contradiction::Broken(thread), Some(from));
        }
        last.is_some_and(|(_, was_in)| was_in)
    }

    #[inline]
    fn switch_in(&mut self, thread: ThreadId) {
        let is_again = self.cpu.occupant == Occupant::Thread(thread);
        self.alternate(thread, true, is_again);
        match self.cpu.occupant {
            Occupant::Thread(_) if is_again && self.is_same_pass() => {}
            Occupant::Thread(_) if is_again => {
                self.suspect(Contradiction::RepeatedIn(self.cpu.is_leaving), self.cpu.switched)
            }
            Occupant::Thread(_) => {
                self.habits.unpaired_ins += 1;
                if self.habits.outs > 0 {
                    self.suspect(Contradiction::MissingOut, self.cpu.switched);
                }
            }
            Occupant::Vacant => {
                self.habits.paired_ins += u64::from(self.habits.outs > 0);
                if self.cpu.has_idled {
                    self.suspect(Contradiction::MissingOut, self.cpu.switched);
                }
            }
            Occupant::Unknown => {}
        }
        self.switch_to(Occupant::Thread(thread));
    }

    #[inline]
    fn switch_out(&mut self, thread: Option<ThreadId>, is_paired: bool) {
        self.habits.outs += u64::from(is_paired);
        if let Some(thread) = thread {
            let is_again =
                self.cpu.occupant == Occupant::Vacant && self.cpu.last_out == Some(thread);
            let was_in = self.alternate(thread, false, is_again && self.is_same_pass());
            let contradiction = match self.cpu.occupant {
                Occupant::Thread(running) if running != thread => {
                    self.habits.wrong_outs += 1;
                    self.habits.crossed += u64::from(was_in);
                    Some(Contradiction::WrongOut)
                }
                Occupant::Vacant if is_again && self.is_same_pass() => None,
                Occupant::Vacant if is_again && self.threads[thread.index()].was_switched_in => {
                    self.habits.repeated_outs += 1;
                    Some(Contradiction::RepeatedOut)
                }
                Occupant::Vacant => {
                    self.habits.crossed += u64::from(was_in);
                    Some(Contradiction::MissingIn(
                        thread,
                        self.cpu.has_idled && self.habits.paired_ins > 0,
                    ))
                }
                _ => None,
            };
            contradiction.into_iter().for_each(|found| self.suspect(found, self.cpu.switched));
        }
        self.cpu.last_out = thread;
        self.switch_to(Occupant::Vacant);
    }

    #[inline]
    fn switch_to(&mut self, occupant: Occupant) {
        let (cpu, stamp) = (&mut *self.cpu, Some(self.stamp));
        (cpu.occupant, cpu.switched, cpu.last, cpu.has_idled) = (occupant, stamp, stamp, false);
        (cpu.outermost, cpu.is_leaving) = (None, false);
    }

    #[inline]
    fn enter(&mut self, edge: Edge, plan: &RulePlan) {
        let (rule, symbol) =
            (&plan.spans[edge.rule as usize], |term: Option<Term>| term.map(|term| term.symbol));
        // No interrupt preempts itself.
        let is_same = |Interrupt { edge: other, .. }: &Interrupt| {
            (other.rule, other.key, symbol(other.lane)) == (edge.rule, edge.key, symbol(edge.lane))
                && (!rule.is_nested || other.label == edge.label && edge.label.symbol != rule.name)
        };
        if let Some(place) = self.cpu.interrupts.iter().position(is_same) {
            self.miss_exits(place);
        } else if self.cpu.interrupts.len() == DEEPEST {
            self.cpu.interrupts.remove(0);
        }
        let is_apart = self.cpu.last.is_none_or(|last| self.stamp.time - last.time > ONE_PASS);
        if self.cpu.interrupts.is_empty() && is_apart || self.cpu.outermost.is_none() {
            self.cpu.outermost = Some(self.stamp);
        }
        self.cpu.interrupts.push(Interrupt { edge, begin: self.stamp });
        (self.cpu.last, self.cpu.is_last_an_exit, self.cpu.awaited_exits) =
            (Some(self.stamp), false, 0);
    }

    #[inline]
    fn exit(&mut self, edge: Edge, plan: &RulePlan) {
        let is_match = |open: &Interrupt| (open.edge.rule, open.edge.key) == (edge.rule, edge.key);
        match self.cpu.interrupts.iter().rposition(is_match) {
            Some(place) => {
                if self.cpu.interrupts[place + 1..].iter().any(|open| open.edge.rule == edge.rule) {
                    self.miss_exits(place + 1);
                }
                self.cpu.interrupts.remove(place);
                self.habits.exits += 1;
                self.cpu.exits += 1;
                let has_switches =
                    plan.systems[plan.system_of(self.stamp.track) as usize].has_switches;
                self.cpu.knows_depth |= self.cpu.exits >= ENOUGH_EXITS[usize::from(has_switches)];
            }
            None if self.cpu.awaited_exits > 0 => self.forgive_exit(),
            None if self.cpu.knows_depth => {
                self.habits.stray_exits += 1;
                // The begin that is lost may have been within any of the last interrupts.
                self.suspect(Contradiction::StrayExit, self.cpu.outermost.or(self.cpu.last));
            }
            None => {}
        }
        (self.cpu.last, self.cpu.is_last_an_exit) = (Some(self.stamp), true);
    }

    /// This port switches within its interrupts.
    #[cold]
    fn forgive_exit(&mut self) {
        self.cpu.awaited_exits -= 1;
        let reset = self.cpu.switched.map(|stamp| stamp.event);
        let is_match = |loss: &SuspectedLoss| {
            loss.contradiction == Contradiction::MissingExit && Some(loss.to.event) == reset
        };
        if let Some(place) = self.suspicions.iter().rposition(is_match) {
            self.suspicions.remove(place);
            self.habits.missing_exits -= 1;
        }
    }

    #[inline]
    fn reset(&mut self, rule: u32) {
        let place = self.cpu.interrupts.iter().position(|open| open.edge.rule == rule);
        if self.habits.is_blurred()
            || self.track.switches == Switches::OnSeveral && !self.cpu.is_counted
        {
            return;
        }
        self.cpu.awaited_exits = place.map_or(0, |place| self.cpu.interrupts.len() - place);
        self.cpu.knows_depth = true;
        if let Some(place) = place {
            let since = self.cpu.interrupts[place].begin.time;
            self.habits.exits_by_switch += u64::from(self.stamp.time - since <= 2 * ONE_PASS);
            self.miss_exits(place);
        }
    }

    #[cold]
    fn miss_exits(&mut self, place: usize) {
        self.habits.missing_exits += 1;
        self.suspect(Contradiction::MissingExit, Some(self.cpu.interrupts[place].begin));
        self.cpu.interrupts.truncate(place);
    }
}
