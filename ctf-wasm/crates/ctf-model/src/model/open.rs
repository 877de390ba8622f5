//! The spans that are under way. Finding the one that an end belongs to takes no search.

use crate::analyzer::{ROWS, Span, Time};
use crate::names::{CpuId, LaneId, ThreadId, grown};
use foldhash::HashMap;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct OpenId(u32);

#[derive(Clone, Copy)]
pub(super) struct OpenSpan {
    pub span: Span,
    pub rule: u32,
    /// Stands for its rule and its key.
    tag: u64,
    /// The CPU that it interrupts.
    pub cpu: Option<CpuId>,
    /// The thread that it has left that CPU with.
    pub parked_with: Option<ThreadId>,
    /// By this time it has ended, if its end never comes.
    pub ends_by: Option<Time>,
    has_reset: bool,
    /// Its neighbours in its lane.
    pub older: Option<OpenId>,
    newer: Option<OpenId>,
    /// If it is in the index: the one with its lane and its tag that it hides there.
    indexed: Option<Option<OpenId>>,
    /// Distinguishes it from a later span in the same slot. It is zero once the span has ended.
    serial: u64,
}

#[derive(Clone, Copy, Default)]
struct LaneRows {
    oldest: Option<OpenId>,
    newest: Option<OpenId>,
    /// A bit for each row that is taken.
    rows: u64,
    /// The number of its spans whose rule has a `reset` or an `ends_by`.
    with_reset: u32,
}

#[derive(Clone, Default)]
pub(super) struct OpenSpans {
    slots: Vec<OpenSpan>,
    free: Vec<OpenId>,
    lanes: Vec<LaneRows>,
    /// The newest with each lane and tag. Most end before another begins, and never enter it.
    index: HashMap<(LaneId, u64), OpenId>,
    /// By tag, the lane of the newest that may end elsewhere.
    roaming: HashMap<u64, LaneId>,
    serial: u64,
}

impl Index<OpenId> for OpenSpans {
    type Output = OpenSpan;

    #[inline]
    fn index(&self, id: OpenId) -> &OpenSpan {
        &self.slots[id.0 as usize]
    }
}

impl IndexMut<OpenId> for OpenSpans {
    #[inline]
    fn index_mut(&mut self, id: OpenId) -> &mut OpenSpan {
        &mut self.slots[id.0 as usize]
    }
}

impl OpenSpans {
    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    pub fn size(&self) -> usize {
        self.slots.len() + self.lanes.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.slots)
            + size_of_val(&*self.lanes)
            + 24 * (self.index.len() + self.roaming.len())
    }

    #[inline]
    fn lane(&self, lane: LaneId) -> LaneRows {
        self.lanes.get(lane.index()).copied().unwrap_or_default()
    }

    pub fn all(&self) -> impl Iterator<Item = &OpenSpan> {
        self.slots.iter().filter(|open| open.serial > 0)
    }

    #[inline]
    pub fn newest(&self, lane: LaneId) -> Option<OpenId> {
        self.lane(lane).newest
    }

    pub fn oldest(&self, lane: LaneId) -> Option<OpenId> {
        self.lane(lane).oldest
    }

    /// The spans of a lane, from the newest to the last whose rule has a `reset` or an `ends_by`.
    #[inline]
    pub fn with_reset(&self, lane: LaneId) -> impl Iterator<Item = OpenId> {
        let LaneRows { newest, with_reset: mut left, .. } = self.lane(lane);
        std::iter::successors(newest, |&id| self[id].older).take_while(move |&id| {
            let is_needed = left > 0;
            left -= u32::from(self[id].has_reset);
            is_needed
        })
    }

    #[inline]
    pub fn free_row(&self, lane: LaneId) -> u8 {
        self.lane(lane).rows.trailing_ones() as u8
    }

    /// The newest with this tag: in `lane` or, if it `roams`, wherever it is.
    #[inline]
    pub fn find(&self, lane: Option<LaneId>, tag: u64, roams: bool) -> Option<OpenId> {
        let in_lane = |lane: LaneId| match self.newest(lane)? {
            newest if self[newest].tag == tag => Some(newest),
            newest => self[newest].older.and_then(|_| self.index.get(&(lane, tag)).copied()),
        };
        lane.and_then(in_lane).or_else(|| in_lane(*roams.then(|| self.roaming.get(&tag))??))
    }

    #[inline]
    pub fn add(
        &mut self,
        span: Span,
        (rule, tag): (u32, u64),
        has_reset: bool,
        roams: bool,
    ) -> OpenId {
        let id = self.free.pop().unwrap_or(OpenId(self.slots.len() as u32));
        let lane = grown(&mut self.lanes, span.lane.index());
        let older = lane.newest.replace(id);
        lane.oldest.get_or_insert(id);
        (lane.rows, lane.with_reset) =
            (lane.rows | row_bit(span.row), lane.with_reset + u32::from(has_reset));
        if let Some(older) = older {
            self[older].newer = Some(id);
            if self[older].indexed.is_none() {
                self[older].indexed = Some(self.index.insert((span.lane, self[older].tag), older));
            }
        }
        self.serial += 1;
        let (serial, (cpu, parked_with, ends_by, newer, indexed)) =
            (self.serial, Default::default());
        let open = OpenSpan {
            span,
            rule,
            tag,
            cpu,
            parked_with,
            ends_by,
            has_reset,
            older,
            newer,
            indexed,
            serial,
        };
        match self.slots.get_mut(id.0 as usize) {
            Some(slot) => *slot = open,
            None => self.slots.push(open),
        }
        if roams {
            self.roaming.insert(tag, span.lane);
        }
        id
    }

    /// It must be the newest or the oldest of those with its lane and its tag.
    #[inline]
    pub fn remove(&mut self, id: OpenId) -> OpenSpan {
        let open @ OpenSpan { span: Span { lane, row, .. }, tag, older, newer, serial, .. } =
            self[id];
        self[id].serial = 0;
        self.free.push(id);
        let rows = &mut self.lanes[lane.index()];
        (rows.rows, rows.with_reset) =
            (rows.rows & !row_bit(row), rows.with_reset - u32::from(open.has_reset));
        *older.map_or(&mut rows.oldest, |older| &mut self.slots[older.0 as usize].newer) = newer;
        *newer.map_or(&mut rows.newest, |newer| &mut self.slots[newer.0 as usize].older) = older;
        if let Some(hidden) = open.indexed.filter(|_| self.index.get(&(lane, tag)) == Some(&id)) {
            match hidden.filter(|&hidden| (1..serial).contains(&self[hidden].serial)) {
                Some(hidden) => self.index.insert((lane, tag), hidden),
                None => self.index.remove(&(lane, tag)),
            };
        }
        if !self.roaming.is_empty()
            && self.roaming.get(&tag) == Some(&lane)
            && self.find(Some(lane), tag, false).is_none()
        {
            self.roaming.remove(&tag);
        }
        open
    }
}

#[inline]
fn row_bit(row: u8) -> u64 {
    if row < ROWS { 1 << row } else { 0 }
}
