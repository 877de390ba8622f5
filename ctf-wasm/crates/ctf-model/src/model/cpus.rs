//! Who has each CPU.

use super::deferral::Deferral;
use super::open::OpenId;
use super::pairing::ONE_PASS;
use super::threads::Scheduling;
use super::{Lookahead, ModelUpdate};
use crate::analyzer::{Activity, Handover, Occupant, Span, SpanEnding, SpanRole, Stamp, Time};
use crate::facts::Fact;
use crate::names::{CpuId, Names, Symbol, ThreadId};

/// The most CPUs that are inferred for one system where no field names them.
const MOST_UNNAMED: usize = 64;
/// The events after a switch among which the idle thread is expected to say that it idles.
const IDLING_WITHIN: usize = 256;

#[derive(Clone, Default)]
pub(super) struct CpuState {
    pub occupant: Occupant,
    /// When the occupant came. With none, nothing has been seen of the CPU.
    pub since: Option<Stamp>,
    /// Whether `since` is only where the trace begins or goes on.
    pub lacks_begin: bool,
    /// Whether it counts among its system's idle CPUs.
    pub is_idle: bool,
    pub has_switched: bool,
    /// While its occupant is unknown: the thread that its events say they are in, unless they differ.
    pub seen_thread: Option<Option<ThreadId>>,
    /// Whether it has idled since its last switch.
    has_idled: bool,
    knows_idle_thread: bool,
    last_out: Option<ThreadId>,
    /// A thread that turned up on another CPU before its switch out came.
    migrated: Option<ThreadId>,
    /// The innermost last.
    pub interrupts: Vec<OpenId>,
    /// When the outermost of those began.
    pub interrupted_since: Time,
    /// The time of the occupant's turn that went to interrupts which have ended.
    pub interrupted: Time,
    pub is_in_timer: bool,
}

impl CpuState {
    /// The time of a turn that its thread has had to itself.
    #[inline]
    pub fn uninterrupted(&self, begin: Time, end: Time) -> Time {
        let until = if self.interrupts.is_empty() {
            end
        } else {
            self.interrupted_since.max(begin).min(end)
        };
        (until - begin - self.interrupted).max(0)
    }

    #[inline]
    pub fn note_seen_thread(&mut self, thread: ThreadId, first_coverage: Stamp) {
        if self.occupant == Occupant::Unknown {
            self.seen_thread = Some(
                Some(thread).filter(|_| self.seen_thread.is_none_or(|seen| seen == Some(thread))),
            );
            self.since.get_or_insert(first_coverage);
        }
    }
}

/// The spans of a turn: that of the CPU and, if a thread has it, that of the thread.
#[inline]
pub(super) fn turn_spans(
    cpu: CpuId,
    occupant: Occupant,
    (begin, end): (Stamp, Time),
    names: &Names,
) -> (Span, Option<Span>) {
    let thread = match occupant {
        Occupant::Thread(thread) => Some((thread, names.threads[thread.index()])),
        _ => None,
    };
    let (label, is_idle) =
        thread.map_or((Symbol::OTHERS, false), |(_, name)| (name.symbol, name.is_idle));
    let of_cpu = SpanRole::Turn { cpu, occupant, is_idle };
    let of_thread = |thread| SpanRole::Thread { thread, activity: Activity::Running, is_idle };
    (
        Span::new(names.cpus[cpu.index()].lane, of_cpu, label, begin, end),
        thread.map(|(id, name)| Span::new(name.lane, of_thread(id), Symbol::RUNNING, begin, end)),
    )
}

impl ModelUpdate<'_> {
    pub(super) fn switch_in(&mut self, thread: ThreadId, lookahead: Lookahead<'_>) {
        let state = self.thread(thread).state;
        match state {
            Scheduling::Running(cpu) if cpu == self.cpu || self.is_blurred => return,
            Scheduling::Running(cpu) => self.migrate(thread, cpu),
            _ => {}
        }
        self.own_system().deferral = Deferral::since(self.stamp.time);
        let own = self.cpu;
        if self.is_blurred {
            self.cpu = self.free_unnamed_cpu();
        }
        let (cpu, stamp) = (self.cpu, self.stamp);
        self.learn_whether_idle(thread, lookahead);
        let last = match self.own_cpu().occupant {
            Occupant::Thread(previous) => {
                self.close_turn(cpu, Occupant::Thread(previous), stamp.time, SpanEnding::Seen);
                self.leave(previous, None);
                Some(previous)
            }
            occupant => {
                // Had a thread been there, it would have been switched out.
                let occupant = if self.habits.outs > 0 { Occupant::Vacant } else { occupant };
                self.close_turn(cpu, occupant, stamp.time, SpanEnding::Seen);
                self.own_cpu().last_out
            }
        };
        let is_idle = self.names.is_idle(thread);
        if let Some(last) = last.filter(|_| is_idle && !self.is_blurred) {
            self.rule_out_preemption(last);
        }
        if self.inputs.wants_details && self.inputs.wants_states {
            self.emit_handover(last, thread);
        }
        self.start_running(thread, lookahead);
        self.occupy(cpu, Occupant::Thread(thread), is_idle);
        self.unpark_interrupts(thread);
        self.cpu = own;
    }

    fn emit_handover(&mut self, from: Option<ThreadId>, to: ThreadId) {
        let is_plain = !self.is_blurred && !self.is_in_gap() && !self.names.is_idle(to);
        let from = from.filter(|&thread| is_plain && !self.names.is_idle(thread));
        let wait = from.and_then(|thread| self.thread(thread).wait());
        let is_raised =
            |thread: Option<_>| thread.is_some_and(|id| self.model.may_be_raised(id, self.names));
        let (is_voluntary, may_be_raised) = (wait.is_some(), [from, Some(to)].map(is_raised));
        self.analyzer.handover(Handover { cpu: self.cpu, from, to, is_voluntary, may_be_raised });
    }

    pub(super) fn switch_out(
        &mut self,
        thread: ThreadId,
        otherwise: Option<Symbol>,
        lookahead: Lookahead<'_>,
    ) {
        let (own, stamp) = (self.cpu, self.stamp);
        let state = self.thread(thread).state;
        match state {
            Scheduling::Running(cpu) if self.is_blurred => self.cpu = cpu,
            _ if self.own_cpu().migrated.take() == Some(thread) => {
                return self.thread(thread).pending = None;
            }
            Scheduling::Running(cpu) if cpu == own => {}
            Scheduling::Running(cpu) => {
                self.migrate(thread, cpu);
                self.infer_turn(thread, lookahead);
            }
            _ if self.is_doubled_out(thread) => return,
            _ => self.infer_turn(thread, lookahead),
        }
        self.close_turn(self.cpu, Occupant::Thread(thread), stamp.time, SpanEnding::Seen);
        self.leave(thread, otherwise);
        self.occupy(self.cpu, Occupant::Vacant, false);
        self.own_cpu().last_out = Some(thread);
        self.cpu = own;
    }

    fn is_doubled_out(&mut self, thread: ThreadId) -> bool {
        let (now, is_blurred) = (self.stamp.time, self.is_blurred);
        let cpu = self.thread(thread).last_cpu.filter(|_| is_blurred).unwrap_or(self.cpu);
        let state = &self.model.cpus[cpu.index()];
        (state.occupant, state.last_out) == (Occupant::Vacant, Some(thread))
            && state.since.is_some_and(|since| now - since.time <= ONE_PASS)
    }

    /// A thread leaves a CPU that it was not seen to get. It is taken to have run since the
    /// previous thread left.
    #[cold]
    fn infer_turn(&mut self, thread: ThreadId, lookahead: Lookahead<'_>) {
        if self.is_blurred {
            self.cpu = self.unknown_unnamed_cpu(thread);
        }
        let (cpu, stamp) = (self.cpu, self.stamp);
        if let Occupant::Thread(other) = self.own_cpu().occupant {
            // Only within a gap, where nothing shows when the one gave way to the other.
            self.close_turn(cpu, Occupant::Unknown, stamp.time, SpanEnding::Seen);
            self.lose_coverage_of(other, stamp.time);
            self.occupy(cpu, Occupant::Unknown, false);
        }
        let is_unknown = self.own_cpu().occupant == Occupant::Unknown;
        if self.own_cpu().has_idled && is_unknown && !self.own_cpu().knows_idle_thread {
            self.take_for_idle(thread);
        }
        let since = self.since(cpu);
        let has_stayed = self.own_cpu().last_out == Some(thread) && self.habits.repeats_outs();
        let known = self.thread(thread);
        if !is_unknown
            && !has_stayed
            && known.since.time <= since.time
            && known.since.event != stamp.event
        {
            self.stamp.time = since.time;
            self.start_running(thread, Lookahead { entries: &[], ..lookahead });
            return self.stamp = stamp;
        }
        let earliest = self.assume_running(thread, since.time);
        if earliest > since.time {
            self.close_turn(cpu, Occupant::Unknown, earliest, SpanEnding::Seen);
        }
        let state = self.own_cpu();
        (state.since, state.lacks_begin) = (Some(Stamp { time: earliest, ..since }), is_unknown);
    }

    /// Only a running thread can begin to wait. So one that was ready has had the vacant CPU.
    #[inline]
    pub(super) fn infer_arrival(&mut self, thread: ThreadId, lookahead: Lookahead<'_>) {
        let (stamp, is_vacant) = (self.stamp, self.own_cpu().occupant == Occupant::Vacant);
        if is_vacant
            && !self.is_blurred
            && matches!(self.thread(thread).state, Scheduling::Ready(_))
        {
            self.stamp.time = self.since(self.cpu).time.max(self.thread(thread).since.time);
            self.switch_in(thread, Lookahead { entries: &[], ..lookahead });
            self.stamp = stamp;
        }
    }

    /// A thread turns up on another CPU, so the exact time at which it left `cpu` is not known.
    #[cold]
    fn migrate(&mut self, thread: ThreadId, cpu: CpuId) {
        let now = self.stamp.time;
        self.close_turn(cpu, Occupant::Thread(thread), now, SpanEnding::Unseen);
        self.lose_coverage_of(thread, now);
        let track = self.since(cpu).track;
        self.occupy(cpu, Occupant::Vacant, false);
        let state = &mut self.model.cpus[cpu.index()];
        (state.migrated, state.since) =
            (Some(thread), state.since.map(|since| Stamp { track, ..since }));
    }

    /// From when the track has shown a CPU that is only now seen.
    pub(super) fn first_coverage(&self) -> Stamp {
        let resumed = self.model.resumed.get(self.stamp.track as usize).copied().flatten();
        resumed.unwrap_or(Stamp { time: Time::MIN, ..self.stamp })
    }

    /// When the CPU's occupant came, or where its track begins.
    #[inline]
    fn since(&self, cpu: CpuId) -> Stamp {
        let since = self.model.cpus[cpu.index()].since.unwrap_or_else(|| self.first_coverage());
        self.inputs.coverage.clamp(since)
    }

    /// Reports that `occupant` has had the CPU until `end`.
    #[inline]
    pub(super) fn close_turn(
        &mut self,
        cpu: CpuId,
        occupant: Occupant,
        end: Time,
        ending: SpanEnding,
    ) {
        let (begin, lacks_begin) = (self.since(cpu), self.model.cpus[cpu.index()].lacks_begin);
        let (is_uncertain, end) = (
            self.model.is_in_gap(begin.track),
            end.min(self.inputs.coverage.tracks[begin.track as usize].1),
        );
        if !self.model.cpus[cpu.index()].has_switched {
            self.emit_hidden_start(cpu, begin);
        }
        let (of_cpu, of_thread) = turn_spans(cpu, occupant, (begin, end), self.names);
        if of_cpu.length() == 0
            && (of_thread.is_none() || lacks_begin && self.model.cpus[cpu.index()].has_switched)
        {
            return;
        }
        let turn = Span { lacks_begin, ending, is_uncertain, ..of_cpu };
        self.analyzer.span(&turn);
        if let Occupant::Thread(thread) = occupant
            && self.inputs.wants_details
            && !self.names.is_idle(thread)
        {
            let execution = self.model.cpus[cpu.index()].uninterrupted(begin.time, turn.end);
            self.add_turn(thread, &turn, execution);
        }
        if let Some(span) = of_thread.filter(|_| self.inputs.wants_states) {
            self.analyzer.span(&Span { lacks_begin, ending, is_uncertain, ..span });
        }
    }

    /// A gap before a CPU's first switch hides all its time until then.
    #[cold]
    fn emit_hidden_start(&mut self, cpu: CpuId, seen: Stamp) {
        let start = Stamp { time: self.inputs.coverage.start(seen.track), ..seen };
        if start.time < seen.time
            && self.model.resumed.get(seen.track as usize).is_some_and(Option::is_some)
        {
            let (span, _) = turn_spans(cpu, Occupant::Unknown, (start, seen.time), self.names);
            self.analyzer.span(&Span { is_uncertain: true, ..span });
        }
    }

    #[inline]
    pub(super) fn occupy(&mut self, cpu: CpuId, occupant: Occupant, is_idle: bool) {
        let state = &mut self.model.cpus[cpu.index()];
        let was_unknown = state.occupant == Occupant::Unknown;
        let time = state.since.map_or(self.stamp.time, |since| since.time.max(self.stamp.time));
        (state.occupant, state.since, state.lacks_begin) =
            (occupant, Some(Stamp { time, ..self.stamp }), false);
        (state.has_idled, state.seen_thread) = (false, None);
        (state.interrupted, state.interrupted_since, state.is_in_timer) = (0, time, false);
        state.knows_idle_thread |= is_idle;
        let was_idle = std::mem::replace(&mut state.is_idle, is_idle);
        if !std::mem::replace(&mut state.has_switched, true) {
            self.own_system().cpus.push(cpu);
        }
        if was_idle != is_idle {
            let (stamp, named) = (self.stamp, self.habits.named_cpus.0);
            self.own_system().count_idle_cpu(is_idle, named, stamp);
        }
        if was_unknown && occupant != Occupant::Unknown && !self.is_blurred {
            // They are of the thread that has just left, and will end in its lane if at all.
            self.abandon_spans(Symbol::SPANS, self.names.cpus[cpu.index()].symbol);
        }
    }

    /// The CPU says that it idles, so the thread that has it is its idle one.
    pub(super) fn note_idling(&mut self) {
        self.own_cpu().has_idled = !self.is_blurred;
    }

    /// Finds an idle thread that has no telling name, by the idle events in its turn. A thread that
    /// only pauses the CPU is ruled out by its waits, or by the CPU having an idle thread already.
    #[inline]
    fn learn_whether_idle(&mut self, thread: ThreadId, lookahead: Lookahead<'_>) {
        if self.own_cpu().knows_idle_thread
            || self.is_blurred
            || self.model.is_in_gap(self.stamp.track)
        {
            return;
        }
        let state = self.thread(thread);
        if state.explains_waits
            || matches!(state.state, Scheduling::Ready(_) | Scheduling::Waiting(_))
                && state.last_cpu.is_some()
        {
            return;
        }
        if !self.inputs.plan.threads.iter().any(|rule| rule.is_idle && rule.id.is_none()) {
            return;
        }
        let next = lookahead.entries.iter().take(IDLING_WITHIN);
        let own = next
            .filter(|entry| entry.stamp.track == self.stamp.track)
            .filter_map(|entry| entry.meaning);
        let meanings = own
            .map(|id| lookahead.cache.get(id))
            .filter(|(meaning, _)| !meaning.names_cpu || meaning.cpu == self.cpu);
        let mut has_idled = false;
        for fact in meanings.flat_map(|(_, facts)| facts) {
            match *fact {
                Fact::Idle => has_idled = true,
                // Switches were lost, and it was the other thread that idled.
                Fact::SwitchOut { thread: Some(other), .. } if other != thread => return,
                Fact::SwitchIn(_) if self.habits.outs > 0 => return,
                Fact::SwitchIn(_) | Fact::SwitchOut { .. } => break,
                _ => {}
            }
        }
        if has_idled {
            self.take_for_idle(thread);
        }
    }

    fn take_for_idle(&mut self, thread: ThreadId) {
        let was_idle = std::mem::replace(&mut self.names.threads[thread.index()].is_idle, true);
        self.thread(thread).seems_idle |= !was_idle;
    }

    /// An idle thread never waits, so only lost events made this thread look like one.
    pub(super) fn rule_out_idleness(&mut self, thread: ThreadId) {
        if std::mem::take(&mut self.thread(thread).seems_idle) {
            self.names.threads[thread.index()].is_idle = false;
            self.own_cpu().knows_idle_thread = false;
        }
    }

    /// Where no field names the CPU: the one that has been vacant the longest.
    fn free_unnamed_cpu(&mut self) -> CpuId {
        let (cpus, all) = (&self.model.cpus, &self.model.systems[self.system as usize].cpus);
        let with = |occupant| {
            all.iter().copied().filter(move |cpu| cpus[cpu.index()].occupant == occupant)
        };
        let vacant = with(Occupant::Vacant)
            .min_by_key(|cpu| cpus[cpu.index()].since.map(|since| since.event));
        let free = vacant.or_else(|| with(Occupant::Unknown).next());
        free.unwrap_or_else(|| self.new_unnamed_cpu())
    }

    /// Where no field names the CPU: the one that `thread` must have had.
    fn unknown_unnamed_cpu(&mut self, thread: ThreadId) -> CpuId {
        let is_new = self.thread(thread).last_cpu.is_none();
        let (cpus, all) = (&self.model.cpus, &self.model.systems[self.system as usize].cpus);
        let with =
            |occupant| all.iter().copied().find(|cpu| cpus[cpu.index()].occupant == occupant);
        let known = with(Occupant::Unknown).or(with(Occupant::Vacant).filter(|_| !is_new));
        known.unwrap_or_else(|| self.new_unnamed_cpu())
    }

    fn new_unnamed_cpu(&mut self) -> CpuId {
        let count = self.own_system().cpus.len();
        if count == 0 || count >= MOST_UNNAMED {
            return self.cpu;
        }
        let prefix = &self.inputs.plan.systems[self.system as usize].prefix;
        let title = self.names.symbols.of_text(&format!("{prefix}CPU (inferred {})", count + 1));
        self.add_cpu(title)
    }
}
