//! What is under way at one moment.

use super::doubts::Doubts;
use super::runs::Runs;
use crate::lanes::{LaneId, Span, Time};
use crate::symbols::Symbol;
use foldhash::HashMap;

/// A span that has begun.
#[derive(Clone, Copy)]
pub(super) struct Open {
    pub span: Span,
    /// Stands for its rule and its key.
    pub tag: u64,
    pub is_interrupt: bool,
}

/// The time since a thread became ready to run.
#[derive(Clone, Copy)]
pub(super) struct Readiness {
    pub span: Span,
    /// Whether no event said so: it only left its CPU for no known reason, and may yet be woken.
    pub is_assumed: bool,
}

#[derive(Clone, Default)]
pub(super) struct LaneState {
    /// In a lane of states, the one that holds.
    pub held: Option<Span>,
    /// In a thread's lane, the CPU that it runs on.
    pub cpu: Option<Symbol>,
    /// In a running thread's lane, the state that it is going to leave the CPU in.
    pub next_state: Option<Symbol>,
    pub ready: Option<Readiness>,
    /// In a lane of spans, the oldest first.
    pub open: Vec<Open>,
    /// A bit for each row that one of them is in.
    pub rows: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cpu {
    pub running: Option<Symbol>,
    pub has_switched: bool,
    /// Whether an event on it has made a thread ready.
    pub has_woken: bool,
    /// Where its last interrupt began.
    pub interrupts: Option<LaneId>,
}

#[derive(Default)]
pub(crate) struct State {
    pub now: Time,
    /// The number of the event in hand.
    pub event: u64,
    pub doubts: Doubts,
    pub runs: Runs,
    pub(super) lanes: Vec<LaneState>,
    pub(super) cpus: HashMap<Symbol, Cpu>,
    /// By tag, the lane of the latest open span that may end elsewhere.
    pub(super) roaming: HashMap<u64, LaneId>,
    pub(super) open_spans: usize,
}

/// A [`State`] in little memory.
pub(crate) struct Snapshot {
    pub now: Time,
    pub event: u64,
    doubts: Doubts,
    runs: Runs,
    lanes: Box<[(u32, LaneState)]>,
    cpus: Box<[(Symbol, Cpu)]>,
    roaming: Box<[(u64, LaneId)]>,
}

impl State {
    #[inline]
    pub(super) fn lane(&mut self, id: LaneId) -> &mut LaneState {
        if id.index() >= self.lanes.len() {
            self.lanes.resize_with(id.index() + 1, LaneState::default);
        }
        &mut self.lanes[id.index()]
    }

    /// What has begun in a lane and has not ended, as if it ended now.
    pub fn unfinished(&self, id: LaneId) -> impl Iterator<Item = Span> {
        let lane = self.lanes.get(id.index()).into_iter();
        let spans = lane.flat_map(|lane| lane.open.iter().map(|open| open.span).chain(lane.held));
        spans.map(|span| self.cut_off(span))
    }

    /// The same for the threads that are ready, and wait for a CPU.
    pub fn unfinished_latencies(&self) -> impl Iterator<Item = Span> {
        self.lanes.iter().filter_map(|lane| Some(self.cut_off(lane.ready?.span)))
    }

    fn cut_off(&self, span: Span) -> Span {
        let is_uncertain = self.doubts.lie_after(span.event, [span.track; 2]);
        Span { end: self.now, lacks_end: true, is_uncertain, ..span }
    }

    pub fn all_unfinished(&self) -> impl Iterator<Item = Span> {
        (0..self.lanes.len() as u32).flat_map(|id| self.unfinished(LaneId(id)))
    }

    /// About the steps that a snapshot takes.
    pub fn size(&self) -> usize {
        self.lanes.len() + self.open_spans
    }

    pub fn snapshot(&self) -> Snapshot {
        let busy =
            (0..).zip(&self.lanes).filter(|(_, lane)| lane.held.is_some() || !lane.open.is_empty());
        Snapshot {
            now: self.now,
            event: self.event,
            doubts: self.doubts.clone(),
            runs: self.runs.clone(),
            lanes: busy.map(|(id, lane)| (id, lane.clone())).collect(),
            cpus: self.cpus.iter().map(|(&symbol, &cpu)| (symbol, cpu)).collect(),
            roaming: self.roaming.iter().map(|(&tag, &lane)| (tag, lane)).collect(),
        }
    }
}

impl Snapshot {
    pub fn restore(&self) -> State {
        let mut state = State {
            now: self.now,
            event: self.event,
            doubts: self.doubts.clone(),
            runs: self.runs.clone(),
            cpus: self.cpus.iter().copied().collect(),
            roaming: self.roaming.iter().copied().collect(),
            ..State::default()
        };
        for (id, lane) in &self.lanes {
            state.open_spans += lane.open.len();
            *state.lane(LaneId(*id)) = lane.clone();
        }
        state
    }

    pub fn bytes(&self) -> usize {
        let open = self.lanes.iter().map(|(_, lane)| size_of_val(&*lane.open)).sum::<usize>();
        size_of::<Self>()
            + size_of_val(&*self.lanes)
            + size_of_val(&*self.cpus)
            + size_of_val(&*self.roaming)
            + self.doubts.bytes()
            + self.runs.bytes()
            + open
    }
}
