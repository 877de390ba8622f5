//! Matching the ends of spans with their begins.

use super::open::{OpenId, OpenSpan};
use super::pairing::DEEPEST;
use super::{Model, ModelUpdate};
use crate::analyzer::{Span, SpanEnding, SpanRole, Stamp, Time};
use crate::facts::{Edge, Term};
use crate::names::{Lane, LaneId, LaneKind, Names, Symbol, ThreadId};
use crate::rules::{OpenSpanPolicy, RulePlan, SpanRule};
use ctf_core::limits;

/// A look through a lane gives up after so many other spans, so that it costs no more with thousands.
const MOST_PASSED: usize = 64;

impl Model {
    /// `open` as it is at `end`, which is in `track`.
    #[inline]
    pub(super) fn ended(
        &self,
        open: &OpenSpan,
        (end, track): (Time, u32),
        ending: SpanEnding,
        names: &Names,
        plan: &RulePlan,
    ) -> Span {
        let (span, is_hidden) =
            (open.span, plan.spans[open.rule as usize].open_policy == OpenSpanPolicy::None);
        let (end, ending) = match (ending, open.ends_by) {
            (SpanEnding::Unseen, bound) if is_hidden => (bound.unwrap_or(end), SpanEnding::Hidden),
            (SpanEnding::Unseen, Some(bound)) => (bound, SpanEnding::Bounded),
            _ => (end, ending),
        };
        // Its thread may have run on a CPU whose track has a gap.
        let is_lost = || {
            let thread = names.symbols.thread_of(names.lanes[span.lane.index()].title);
            thread
                .and_then(|thread| self.threads.get(thread.index()))
                .is_some_and(|thread| span.begin.event < thread.lost_until)
        };
        let has_gap = !self.gap_ends.0.is_empty()
            && (self.gap_ends.lie_after(span.begin, track) || is_lost());
        let is_uncertain =
            span.is_uncertain || has_gap || end < span.begin.time && ending == SpanEnding::Seen;
        Span { end: end.max(span.begin.time), ending, is_uncertain, ..span }
    }
}

impl ModelUpdate<'_> {
    pub(super) fn begin(&mut self, edge: &Edge) {
        let Some(tag) = self.tag(edge, false) else { return };
        let rule = &self.inputs.plan.spans[edge.rule as usize];
        let lane =
            self.lane_of(rule, edge.lane).unwrap_or_else(|| self.lane_named(rule, rule.name));
        let (lane, roams_by_key) = (self.names.lane(lane), rule.roams && rule.keys[0].is_some());
        // Which of two that overlap ends first is not known, if each may be on another CPU.
        let is_blurred = self.is_blurred
            && self.context.is_none()
            && edge.lane.is_some_and(|term| term.is_relative);
        let twin = (!rule.is_nested || is_blurred)
            .then(|| self.model.spans.find(Some(lane), tag, roams_by_key))
            .flatten();
        if let Some(twin) = twin {
            self.model.spans[twin].span.is_uncertain |= is_blurred;
            if !rule.is_nested {
                self.close(twin, SpanEnding::Unseen);
            }
        }
        if self.model.spans.len() >= limits::OPEN_SPANS {
            self.model
                .spans
                .oldest(lane)
                .into_iter()
                .for_each(|oldest| self.close(oldest, SpanEnding::Evicted));
        }
        let span = Span {
            is_uncertain: self.is_late || is_blurred && twin.is_some(),
            ..self.new_span(edge, lane)
        };
        let roams = rule.roams || rule.lane.as_ref().is_some_and(|lane| lane.has_field());
        let id = self.model.spans.add(span, (edge.rule, tag), rule.has_reset, roams);
        if rule.is_interrupt && !self.is_blurred {
            self.enter_interrupt(id);
        }
    }

    #[inline]
    fn enter_interrupt(&mut self, id: OpenId) {
        self.model.spans[id].cpu = Some(self.cpu);
        let label = self.model.spans[id].span.label;
        self.model.systems[self.system as usize].deferral.note(label, self.stamp.time, true);
        let (now, cpu) = (self.stamp.time, self.own_cpu());
        let interrupts = &mut cpu.interrupts;
        if interrupts.is_empty() {
            cpu.interrupted_since = now;
        }
        if interrupts.len() == DEEPEST {
            interrupts.remove(0);
        }
        interrupts.push(id);
    }

    pub(super) fn end(&mut self, edge: &Edge) {
        let Some(tag) = self.tag(edge, true) else { return };
        let rule = &self.inputs.plan.spans[edge.rule as usize];
        let own = self.lane_of(rule, edge.lane);
        let known = own.and_then(|lane| self.names.find_lane(lane));
        let Some(id) = self.model.spans.find(known, tag, rule.roams || own.is_none()) else {
            let lane = own.unwrap_or_else(|| self.lane_named(rule, rule.name));
            return self.end_without_begin(edge, lane);
        };
        self.close_inner(id);
        self.close(id, SpanEnding::Seen);
    }

    /// Closes the spans nested in this one, which cannot outlast it.
    #[inline]
    fn close_inner(&mut self, id: OpenId) {
        let index = self.model.spans[id].rule;
        let rule = &self.inputs.plan.spans[index as usize];
        let mut inner = self.model.spans.newest(self.model.spans[id].span.lane);
        while let Some(nested) = inner.filter(|&nested| nested != id) {
            let is_called = match self.model.spans[nested].rule {
                _ if rule.is_interrupt => !rule.is_preemptible && !self.is_blurred,
                _ if !rule.is_nested || rule.roams => break,
                other => other == index,
            };
            inner = self.model.spans[nested].older;
            if is_called {
                self.close(nested, SpanEnding::Unseen);
            }
        }
    }

    /// The open spans of a rule in the lane of the current event, the newest first.
    #[inline]
    fn under_way(
        &mut self,
        index: u32,
        lane: Term,
        is_wanted: impl Fn(&OpenSpan) -> bool,
    ) -> Vec<OpenId> {
        if self.model.spans.len() == 0 {
            return Vec::new();
        }
        let rule = &self.inputs.plan.spans[index as usize];
        // The event may be on another CPU than they are.
        let lane = (!(self.is_blurred && lane.is_relative))
            .then(|| self.lane_of(rule, Some(lane)))
            .flatten();
        let Some(lane) = lane.and_then(|lane| self.names.find_lane(lane)) else {
            return Vec::new();
        };
        let spans = &self.model.spans;
        let is_match = |&id: &OpenId| spans[id].rule == index && is_wanted(&spans[id]);
        let mut passed = 0;
        let is_near = |id: &OpenId| {
            passed += usize::from(!is_match(id));
            passed <= MOST_PASSED
        };
        spans.with_reset(lane).take_while(is_near).filter(is_match).collect()
    }

    pub(super) fn reset(&mut self, rule: u32, lane: Term) {
        for id in self.under_way(rule, lane, |_| true) {
            self.close_inner(id);
            match self.inputs.plan.spans[rule as usize].open_policy {
                OpenSpanPolicy::None => _ = self.remove(id),
                _ => self.close(id, SpanEnding::Unseen),
            }
        }
    }

    pub(super) fn bound_ends(&mut self, rule: u32, lane: Term) {
        for id in self.under_way(rule, lane, |open| open.ends_by.is_none()) {
            self.model.spans[id].ends_by.get_or_insert(self.stamp.time);
        }
    }

    /// Notes that all the open spans of a thread have ended by now.
    pub(super) fn bound_ends_in_thread(&mut self, thread: Symbol) {
        let lane = self.names.find_lane(spans_lane(Symbol::THREADS, thread));
        let mut next = lane.and_then(|lane| self.model.spans.newest(lane));
        for _ in 0..DEEPEST {
            let Some(id) = next else { return };
            (self.model.spans[id].ends_by, next) =
                (Some(self.stamp.time), self.model.spans[id].older);
        }
    }

    /// Gives up waiting for the ends of a lane's spans.
    pub(super) fn abandon_spans(&mut self, group: Symbol, title: Symbol) {
        let Some(lane) = self.names.find_lane(spans_lane(group, title)) else { return };
        while let Some(id) = self.model.spans.newest(lane) {
            self.close(id, SpanEnding::Unseen);
        }
    }

    /// Interrupts that can be preempted leave the CPU with their thread.
    #[inline]
    pub(super) fn park_interrupts(&mut self, thread: ThreadId) {
        let Model { cpus, threads, spans, .. } = &mut *self.model;
        let rules = &self.inputs.plan.spans;
        cpus[self.cpu.index()].interrupts.retain(|&id| {
            let is_preemptible = rules[spans[id].rule as usize].is_preemptible;
            if is_preemptible {
                threads[thread.index()].parked.push(id);
                spans[id].parked_with = Some(thread);
            }
            !is_preemptible
        });
    }

    #[inline]
    pub(super) fn unpark_interrupts(&mut self, thread: ThreadId) {
        while let Some(id) = self.thread(thread).parked.pop() {
            self.enter_interrupt(id);
        }
    }

    fn end_without_begin(&mut self, edge: &Edge, lane: Lane) {
        if self.inputs.plan.spans[edge.rule as usize].open_policy != OpenSpanPolicy::All {
            return;
        }
        // In a thread, it is drawn from when the thread last changed its state.
        let thread = self
            .names
            .symbols
            .thread_of(lane.title)
            .filter(|&thread| self.running() == Some(thread));
        let start = self.inputs.coverage.start(self.stamp.track);
        let time =
            thread.map_or(start, |thread| self.thread(thread).since.time).min(self.stamp.time);
        // Under the user's own rules, an end need not have a begin at all.
        let rule = &self.inputs.plan.spans[edge.rule as usize];
        let gap = self.model.open_gaps.get(self.stamp.track as usize).and_then(|gaps| gaps.since);
        let gap = gap.filter(|_| rule.is_interrupt || !rule.joins_systems);
        let (time, lane) =
            (gap.map_or(time, |gap| gap.min(self.stamp.time)), self.names.lane(lane));
        let span = Span {
            begin: Stamp { time, ..self.stamp },
            lacks_begin: true,
            is_uncertain: gap.is_some(),
            ..self.new_span(edge, lane)
        };
        self.analyzer.span(&span);
    }

    #[inline]
    fn new_span(&mut self, edge: &Edge, lane: LaneId) -> Span {
        let (label, row) = (self.resolve(edge.label), self.model.spans.free_row(lane));
        Span {
            row,
            ..Span::new(lane, SpanRole::Span(edge.rule), label, self.stamp, self.stamp.time)
        }
    }

    #[inline]
    fn remove(&mut self, id: OpenId) -> OpenSpan {
        let open = self.model.spans.remove(id);
        if let Some(cpu) = open.cpu {
            let cpu = &mut self.model.cpus[cpu.index()];
            if cpu.interrupts[..] == [id] {
                cpu.interrupted += (self.stamp.time - cpu.interrupted_since).max(0);
            }
            cpu.interrupts.retain(|&other| other != id);
        }
        if let Some(thread) = open.parked_with {
            self.thread(thread).parked.retain(|&other| other != id);
        }
        open
    }

    #[inline]
    fn close(&mut self, id: OpenId, ending: SpanEnding) {
        let (open, mut end) = (self.remove(id), (self.stamp.time, self.stamp.track));
        if ending == SpanEnding::Unseen {
            // Its end may have come after the last packet of its own stream.
            end.0 = end.0.min(self.inputs.coverage.tracks[open.span.begin.track as usize].1);
        }
        let span = self.model.ended(&open, end, ending, self.names, self.inputs.plan);
        self.analyzer.span(&span);
        if let Some(cpu) =
            open.cpu.filter(|_| self.inputs.wants_details && open.parked_with.is_none())
        {
            self.analyzer.interrupt(cpu, &span);
        }
    }

    /// What is the same at both ends of a span. There is none if the analyzer has taken the event.
    #[inline]
    fn tag(&mut self, edge: &Edge, is_end: bool) -> Option<u64> {
        let plan = self.inputs.plan;
        let (rule, mut key) = (&plan.spans[edge.rule as usize], edge.key);
        if edge.has_context[0] {
            key = mixed(key, self.thread_symbol().0.into());
        }
        if edge.has_context[1] {
            key = mixed(key, self.cpu_symbol().0.into());
        }
        if self.analyzer.endpoint(edge.rule, is_end, key, self.stamp) {
            return None;
        }
        if rule.is_preemptible {
            key = mixed(key, self.running().map_or(0, |thread| u64::from(thread.0) + 1));
        }
        let keeps_to_system = !rule.joins_systems || plan.systems[self.system as usize].is_window;
        let system = if keeps_to_system { u64::from(self.system) + 1 } else { 0 };
        Some(mixed(key, u64::from(edge.rule) << 32 | system))
    }

    #[inline]
    fn lane_of(&mut self, rule: &SpanRule, title: Option<Term>) -> Option<Lane> {
        let title = title?;
        match self
            .open_interrupt()
            .filter(|_| title.symbol == Symbol::THE_THREAD && rule.group.is_none())
        {
            Some(interrupt) => {
                Some(self.names.lanes[self.model.spans[interrupt].span.lane.index()])
            }
            None => {
                let title = self.resolve(title);
                Some(self.lane_named(rule, title))
            }
        }
    }

    #[inline]
    fn lane_named(&self, rule: &SpanRule, title: Symbol) -> Lane {
        let usual =
            || self.names.symbols.thread_of(title).map_or(Symbol::SPANS, |_| Symbol::THREADS);
        spans_lane(rule.group.unwrap_or_else(usual), title)
    }
}

#[inline]
fn spans_lane(group: Symbol, title: Symbol) -> Lane {
    Lane { group, title, kind: LaneKind::Spans, plot: None }
}

/// A hash with one more word in it.
#[inline]
fn mixed(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
