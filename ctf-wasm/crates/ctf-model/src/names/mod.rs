//! The lanes, threads and CPUs that an analysis has come across, each known by a number.

mod saved;
mod symbols;

pub use saved::SavedNames;
pub use symbols::{Symbol, Symbols};
pub(crate) use symbols::{SymbolPart, tag};

use ctf_core::limits;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($name:ident),*) => {$(
        /// An index in one of the lists of [`Names`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The id as a `usize`.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
ids!(LaneId, ThreadId, CpuId);

/// The item at `index`, after adding as many as that takes.
#[inline]
pub fn grown<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    #[cold]
    fn grow<T: Default>(items: &mut Vec<T>, length: usize) {
        items.resize_with(length, T::default);
    }
    if index >= items.len() {
        grow(items, index + 1);
    }
    &mut items[index]
}

/// What a lane shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LaneKind {
    /// A mark for each event.
    Ticks,
    /// The values of a number.
    Line,
    /// One label at a time.
    States,
    /// Spans, which may overlap.
    Spans,
}

/// A row of the timeline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lane {
    /// The heading that it is under.
    pub group: Symbol,
    /// Its own name.
    pub title: Symbol,
    /// What it shows.
    pub kind: LaneKind,
    /// The index of its rule, if it is a plot's.
    pub plot: Option<u32>,
}

/// A thread that has turned up.
#[derive(Clone, Copy)]
pub struct ThreadName {
    /// What it is called.
    pub symbol: Symbol,
    /// The index of its system.
    pub system: u32,
    /// The lane of its states.
    pub lane: LaneId,
    pub(crate) is_idle: bool,
}

/// A CPU that has turned up.
#[derive(Clone, Copy)]
pub struct CpuName {
    /// What it is called.
    pub symbol: Symbol,
    /// The index of its system.
    pub system: u32,
    /// The lane of its threads.
    pub lane: LaneId,
}

/// What an `[[object]]` rule is about.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum ObjectKind {
    /// It may serve as a lock or as a signal.
    Semaphore,
    /// A mutex.
    Lock,
    /// It carries items from writers to readers.
    Queue,
    /// The lock that keeps a thread from being preempted.
    Scheduler,
}

/// A lock, a semaphore or a queue that has turned up.
#[derive(Clone, Copy)]
pub(crate) struct ObjectName {
    /// What it is called unless an event names it.
    pub label: Symbol,
    /// None, while it has only been waited on.
    pub kind: Option<ObjectKind>,
}

/// All that has a name. The pass and the replays of an analysis share it.
#[derive(Default)]
pub struct Names {
    /// The texts that lanes, threads and CPUs refer to.
    pub symbols: Symbols,
    /// By [`LaneId`].
    pub lanes: Vec<Lane>,
    /// By [`ThreadId`].
    pub threads: Vec<ThreadName>,
    /// By [`CpuId`].
    pub cpus: Vec<CpuName>,
    pub(crate) objects: HashMap<Symbol, ObjectName>,
    lane_ids: HashMap<Lane, LaneId>,
    /// By the symbol of a title, the lane that it was last looked up for. It saves the hashing.
    recent: Vec<Option<LaneId>>,
    cpu_ids: HashMap<(Symbol, u32), CpuId>,
    system_cpus: Vec<Vec<CpuId>>,
    /// The number of lanes of each plot.
    splits: HashMap<u32, usize>,
    /// Whether a limit has made one lane stand for several.
    pub has_merged_lanes: bool,
}

impl Names {
    /// Whether there were too many lanes or labels, so that some are taken together.
    pub fn is_abridged(&self) -> bool {
        self.has_merged_lanes || self.symbols.is_full
    }

    #[inline]
    pub(crate) fn find_lane(&mut self, lane: Lane) -> Option<LaneId> {
        let recent = grown(&mut self.recent, lane.title.index());
        if recent.is_none_or(|id| self.lanes[id.index()] != lane) {
            *recent = Some(*self.lane_ids.get(&lane)?);
        }
        *recent
    }

    /// Adds it if it is new. Beyond the limit, one lane takes all of a group and kind.
    #[inline]
    pub fn lane(&mut self, lane: Lane) -> LaneId {
        self.find_lane(lane).unwrap_or_else(|| self.add_lane(lane))
    }

    pub(crate) fn can_split(&self, plot: u32) -> bool {
        self.splits.get(&plot).is_none_or(|&lanes| lanes < limits::PLOT_LANES)
    }

    fn add_lane(&mut self, lane: Lane) -> LaneId {
        let is_full = self.lanes.len() >= limits::LANES;
        if lane.title != Symbol::OTHERS
            && (is_full || lane.plot.is_some_and(|plot| !self.can_split(plot)))
        {
            self.has_merged_lanes |= is_full;
            return self.lane(Lane { title: Symbol::OTHERS, ..lane });
        }
        lane.plot.iter().for_each(|&plot| *self.splits.entry(plot).or_default() += 1);
        self.lanes.push(lane);
        *self.lane_ids.entry(lane).or_insert(LaneId(self.lanes.len() as u32 - 1))
    }

    fn states_lane(&mut self, group: Symbol, title: Symbol) -> LaneId {
        self.lane(Lane { group, title, kind: LaneKind::States, plot: None })
    }

    /// The thread that `symbol` stands for. Beyond the limit of symbols there is none.
    pub(crate) fn thread(&mut self, symbol: Symbol, system: u32) -> Option<ThreadId> {
        (symbol != Symbol::OTHERS).then_some(())?;
        Some(self.symbols.thread_of(symbol).unwrap_or_else(|| {
            let (id, lane) =
                (ThreadId(self.threads.len() as u32), self.states_lane(Symbol::THREADS, symbol));
            let is_idle = self.symbols.make_thread(symbol, id, system);
            self.threads.push(ThreadName { symbol, system, lane, is_idle });
            id
        }))
    }

    /// Beyond the limit, one stands for all the others of its system.
    pub(crate) fn cpu(&mut self, symbol: Symbol, system: u32) -> CpuId {
        if let Some(&known) = self.cpu_ids.get(&(symbol, system)) {
            return known;
        }
        if symbol != Symbol::OTHERS && self.cpus_of(system).len() >= limits::CPUS {
            self.has_merged_lanes = true;
            return self.cpu(Symbol::OTHERS, system);
        }
        let (id, lane) = (CpuId(self.cpus.len() as u32), self.states_lane(Symbol::CPUS, symbol));
        self.cpus.push(CpuName { symbol, system, lane });
        grown(&mut self.system_cpus, system as usize).push(id);
        *self.cpu_ids.entry((symbol, system)).or_insert(id)
    }

    pub(crate) fn cpus_of(&self, system: u32) -> &[CpuId] {
        self.system_cpus.get(system as usize).map_or(&[], |cpus| cpus)
    }

    /// Whether this thread stands for idling.
    #[inline]
    pub fn is_idle(&self, thread: ThreadId) -> bool {
        self.threads[thread.index()].is_idle
    }

    /// Whether `symbol` stands for an idle thread.
    pub fn stands_for_idle(&self, symbol: Symbol) -> bool {
        self.symbols.thread_of(symbol).is_some_and(|thread| self.is_idle(thread))
    }

    /// What kind of object the rules take this for.
    #[inline]
    pub fn object_kind(&self, object: Symbol) -> Option<ObjectKind> {
        self.objects.get(&object)?.kind
    }

    /// What this object is called: by an event, by a program's symbols, or else by its number.
    pub fn object_text(&self, object: Symbol) -> String {
        let unnamed =
            self.objects.get(&object).filter(|_| self.symbols.name_text(object).is_none());
        self.symbols.text(unnamed.map_or(object, |name| name.label))
    }

    /// What this thread is called.
    pub fn thread_text(&self, thread: ThreadId) -> String {
        self.symbols.text(self.threads[thread.index()].symbol)
    }
}
