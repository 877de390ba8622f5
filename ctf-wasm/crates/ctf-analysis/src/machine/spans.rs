//! Matching the ends of spans with their begins.

use super::Turn;
use super::state::Open;
use crate::lanes::{Lane, LaneId, LaneKind, ROWS, Role, Span};
use crate::symbols::Symbol;
use crate::template::Likeness;
use ctf_core::limits;
use foldhash::quality::FixedState;
use std::hash::BuildHasher;

const BEGIN: usize = 0;
const END: usize = 1;

impl Turn<'_> {
    pub(super) fn begin(&mut self, index: usize) {
        let Some(tag) = self.tag(index, BEGIN) else { return };
        let rule = &self.plan.spans[index];
        let lane = self.lane_of(index).unwrap_or_else(|| self.lane_named(index, rule.name));
        let lane = self.names.id_of(lane);
        let roams_by_key = rule.roams && rule.keys[BEGIN].is_some();
        if !rule.is_nested
            && let Some((lane, place)) = self.find(Some(lane), tag, roams_by_key)
        {
            self.close(lane, place, true);
        }
        let is_crowded = self.state.open_spans >= limits::OPEN_SPANS;
        match self.state.lane(lane).open.len() {
            0 => {}
            open if is_crowded || open >= limits::OPEN_SPANS_PER_LANE => self.close(lane, 0, true),
            _ => {}
        }
        let (span, is_interrupt) = (self.new_span(index, lane), rule.is_interrupt);
        let its = self.state.lane(lane);
        its.rows |= row_bit(span.row);
        its.open.push(Open { span, tag, is_interrupt });
        self.state.open_spans += 1;
        if rule.roams || rule.lane.as_ref().is_some_and(|lane| lane.has_field()) {
            self.state.roaming.insert(tag, lane);
        }
        if is_interrupt {
            let cpu = self.cpu();
            self.state.cpus.entry(cpu).or_default().interrupts = Some(lane);
        }
    }

    pub(super) fn end(&mut self, index: usize) {
        let Some(tag) = self.tag(index, END) else { return };
        let (rule, own) = (&self.plan.spans[index], self.lane_of(index));
        let known = own.and_then(|lane| self.names.find(&lane));
        let Some((lane, place)) = self.find(known, tag, rule.roams || own.is_none()) else {
            let lane = own.unwrap_or_else(|| self.lane_named(index, rule.name));
            return self.end_without_begin(index, lane);
        };
        // What it called has ended too.
        for inner in (place + 1..self.state.lane(lane).open.len()).rev() {
            let is_same_rule =
                self.state.lane(lane).open[inner].span.role == Role::Span(index as u32);
            if rule.is_interrupt || rule.is_nested && is_same_rule && !rule.roams {
                self.close(lane, inner, true);
            }
        }
        self.close(lane, place, false);
    }

    pub(super) fn reset(&mut self, index: usize) {
        let Some(lane) = self.lane_of(index).and_then(|lane| self.names.find(&lane)) else {
            return;
        };
        let is_its = |open: &Open| open.span.role == Role::Span(index as u32);
        while let Some(place) = self.state.lane(lane).open.iter().rposition(is_its) {
            self.close(lane, place, true);
        }
    }

    /// Gives up waiting for the ends of a lane's spans.
    pub(super) fn abandon_spans(&mut self, group: Symbol, title: Symbol) {
        let Some(lane) = self.names.find(&spans_lane(group, title)) else { return };
        (0..self.state.lane(lane).open.len()).rev().for_each(|place| self.close(lane, place, true));
    }

    fn end_without_begin(&mut self, index: usize, lane: Lane) {
        if !self.plan.spans[index].keeps_open {
            return;
        }
        // In a thread, it is drawn from when the thread last changed its state.
        let states = self.names.find(&Lane { kind: LaneKind::States, ..lane });
        let since = states.and_then(|states| self.state.lane(states).held).map(|held| held.begin);
        let lane = self.names.id_of(lane);
        let span =
            Span { begin: since.unwrap_or(0), lacks_begin: true, ..self.new_span(index, lane) };
        self.sink.span(&span);
    }

    fn new_span(&mut self, index: usize, lane: LaneId) -> Span {
        let rule = &self.plan.spans[index];
        let label = rule.label.as_ref().and_then(|label| self.symbol(label)).unwrap_or(rule.name);
        let row = self.state.lane(lane).rows.trailing_ones() as u8;
        Span { row, ..self.span_from_now(lane, Role::Span(index as u32), label) }
    }

    /// The latest open span with this tag: in `lane` or, if it `roams`, wherever it is.
    fn find(&mut self, lane: Option<LaneId>, tag: u64, roams: bool) -> Option<(LaneId, usize)> {
        let elsewhere = roams.then(|| self.state.roaming.get(&tag).copied()).flatten();
        lane.into_iter().chain(elsewhere).find_map(|lane| {
            Some((lane, self.state.lane(lane).open.iter().rposition(|open| open.tag == tag)?))
        })
    }

    fn close(&mut self, lane: LaneId, place: usize, lacks_end: bool) {
        let its = self.state.lane(lane);
        let Open { span, tag, .. } = its.open.remove(place);
        its.rows &= !row_bit(span.row);
        self.state.open_spans -= 1;
        if !self.state.roaming.is_empty()
            && self.state.roaming.get(&tag) == Some(&lane)
            && self.state.lane(lane).open.iter().rev().all(|open| open.tag != tag)
        {
            self.state.roaming.remove(&tag);
        }
        let keeps_open =
            matches!(span.role, Role::Span(rule) if self.plan.spans[rule as usize].keeps_open);
        if keeps_open || !lacks_end {
            self.sink.span(&Span { lacks_end, ..self.ended(span) });
        }
    }

    /// Keys such as serial numbers are without end, so only their hashes are kept. There is none
    /// if the sink has taken the event.
    fn tag(&mut self, index: usize, side: usize) -> Option<u64> {
        let rule = &self.plan.spans[index];
        let system = Some(self.system())
            .filter(|&system| !rule.joins_systems || self.plan.systems[system].is_window);
        let key = rule.keys[side].as_ref().and_then(|key| {
            self.prepare(key);
            self.scene.key.clear();
            key.extend_key(&mut self.scene, Likeness::Value)
        });
        let key = FixedState::default().hash_one(key.map(|()| &self.scene.key[..]));
        let is_taken = self.sink.endpoint(index, side == END, key);
        (!is_taken).then(|| FixedState::default().hash_one((index, system, key)))
    }

    /// `None` if the event lacks a field that the lane goes by.
    fn lane_of(&mut self, index: usize) -> Option<Lane> {
        let rule = &self.plan.spans[index];
        let Some(template) = &rule.lane else { return Some(self.lane_named(index, rule.name)) };
        if template.is_thread()
            && rule.group.is_none()
            && let Some(interrupt) = self.interrupt()
        {
            return Some(self.names.lanes[interrupt.index()]);
        }
        self.symbol(template).map(|title| self.lane_named(index, title))
    }

    fn lane_named(&self, index: usize, title: Symbol) -> Lane {
        let usual =
            if self.names.symbols.is_thread(title) { Symbol::THREADS } else { Symbol::SPANS };
        spans_lane(self.plan.spans[index].group.unwrap_or(usual), title)
    }
}

fn spans_lane(group: Symbol, title: Symbol) -> Lane {
    Lane { group, title, kind: LaneKind::Spans, plot: None }
}

fn row_bit(row: u8) -> u64 {
    if row < ROWS { 1 << row } else { 0 }
}
