//! Adding up locks, queues, the heap and plotted values.

use super::durations::SpanTally;
use super::object_figures::{Extreme, HeapFigures, Levels, QueueFigures, ValueFigures};
use super::slices::{Cut, Slices};
use ctf_causes::heap::Heap;
use ctf_core::limits;
use ctf_model::analyzer::{HeapUse, QueueUse, Time, ValueRange};
use ctf_model::names::{LaneId, Names, Symbol, grown};
use ctf_model::rules::{ObjectOperation, RulePlan};
use foldhash::HashMap;

/// The times in it count from the first event.
#[derive(Clone, Default)]
pub(super) struct LevelTally {
    levels: Option<Levels>,
    /// In the slice of time that is under way.
    recent_highest: Option<f64>,
    slices: Slices,
}

impl LevelTally {
    #[inline]
    fn add(&mut self, time: Time, ValueRange { lowest, highest, last }: ValueRange) {
        if lowest.is_nan() || highest.is_nan() {
            return;
        }
        let [min, max] = [lowest, highest].map(|value| Extreme { value, time_ns: time.into() });
        let known =
            self.levels.get_or_insert(Levels { samples: 0, min, max, last, variation: None });
        self.recent_highest = Some(self.recent_highest.map_or(highest, |known| known.max(highest)));
        (known.samples, known.last) = (known.samples + 1, last);
        known.min = if lowest < known.min.value { min } else { known.min };
        known.max = if highest > known.max.value { max } else { known.max };
    }

    fn add_one(&mut self, time: Time, value: f64) {
        self.add(time, ValueRange { lowest: value, highest: value, last: value });
    }

    fn close_slice(&mut self, cut: Cut) -> &mut Slices {
        if let Some(levels) = self.levels {
            self.slices.close_level(cut, self.recent_highest.take().unwrap_or(levels.last));
        }
        &mut self.slices
    }

    fn levels(&self, origin: i128) -> Option<Levels> {
        let placed = |extreme: Extreme| Extreme { time_ns: extreme.time_ns + origin, ..extreme };
        let (levels, variation) = (self.levels?, self.slices.of_highest());
        Some(Levels { min: placed(levels.min), max: placed(levels.max), variation, ..levels })
    }
}

#[derive(Clone, Default)]
pub(super) struct LockTally {
    pub waits: SpanTally,
    pub holds: SpanTally,
    pub failed_waits: u64,
}

impl LockTally {
    pub fn is_lock(&self) -> bool {
        self.holds.count() > 0
    }

    /// The calls that had to wait, and all calls.
    pub fn contention(&self) -> (u64, u64) {
        let waits = self.waits.count();
        (waits, waits.max(self.holds.count() + self.failed_waits + self.waits.open))
    }
}

#[derive(Clone, Default)]
pub(super) struct QueueTally {
    sends: u64,
    receives: u64,
    failed_sends: u64,
    depth: LevelTally,
    /// The sends after which the depth is not known.
    unknown: u64,
}

#[derive(Clone, Default)]
pub(super) struct DetailTally {
    /// Of any object that is waited for or held.
    pub locks: HashMap<Symbol, Box<LockTally>>,
    pub queues: HashMap<Symbol, QueueTally>,
    /// By lane.
    values: Vec<LevelTally>,
    pub heap: Heap,
    /// The allocations and the frees.
    heap_uses: [u64; 2],
    blocks: LevelTally,
    bytes: LevelTally,
    /// Whether it has not had the events from the first on.
    pub starts_late: bool,
    /// Whether any gap has come before the end of the range, and whether one lies in it.
    pub has_gap_before: bool,
    pub has_gap: bool,
}

impl DetailTally {
    pub fn add_values(&mut self, lane: LaneId, time: Time, values: ValueRange) {
        grown(&mut self.values, lane.index()).add(time, values);
    }

    pub fn add_queue_use(&mut self, QueueUse { queue, stamp, operation, depth, .. }: QueueUse) {
        let queue = self.queues.entry(queue).or_default();
        match operation {
            ObjectOperation::Send => queue.sends += 1,
            ObjectOperation::Receive => queue.receives += 1,
            ObjectOperation::Overflow => queue.failed_sends += 1,
            _ => {}
        }
        match depth {
            Some(depth) => queue.depth.add_one(stamp.time, depth as f64),
            None => queue.unknown += u64::from(operation == ObjectOperation::Send),
        }
    }

    /// It must have those before the range too.
    pub fn add_heap_use(&mut self, used: HeapUse, is_in_range: bool) {
        self.heap.take(used);
        if is_in_range {
            self.heap_uses[usize::from(used.is_free)] += 1;
            self.blocks.add_one(used.time, self.heap.block_count() as f64);
            self.bytes.add_one(used.time, self.heap.bytes as f64);
        }
    }

    /// Closes a slice of each figure, and gives the slices of each.
    pub fn close_slice(&mut self, cut: Cut) -> impl Iterator<Item = &mut Slices> {
        let spans = self.locks.values_mut().flat_map(|lock| {
            let LockTally { waits, holds, .. } = &mut **lock;
            [waits, holds]
        });
        let depths = self.queues.values_mut().map(|queue| &mut queue.depth);
        let levels = depths.chain(&mut self.values).chain([&mut self.blocks, &mut self.bytes]);
        let spans = spans.map(move |spans| spans.close_slice(cut));
        spans.chain(levels.map(move |levels| levels.close_slice(cut)))
    }

    pub fn queue_figures(
        &self,
        id: Symbol,
        plan: &RulePlan,
        names: &Names,
        origin: i128,
    ) -> QueueFigures {
        let QueueTally { sends, receives, failed_sends, ref depth, unknown } = self.queues[&id];
        QueueFigures {
            name: names.object_text(id),
            sends,
            receives,
            failed_sends: Some(failed_sends).filter(|_| plan.has_overflows()),
            depth: depth.levels(origin),
            unknown_depths: unknown,
        }
    }

    pub fn value_figures(&self, names: &Names, origin: i128) -> Vec<ValueFigures> {
        let figures = self.values.iter().zip(&names.lanes).filter_map(|(values, lane)| {
            Some(ValueFigures {
                levels: values.levels(origin)?,
                name: names.symbols.text(lane.title),
            })
        });
        let mut all: Vec<_> = figures.collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    pub fn heap_figures(&self, origin: i128) -> Option<HeapFigures> {
        let (heap, [allocations, frees]) = (&self.heap, self.heap_uses);
        let doubts = [
            heap.full_since.map(|_| {
                format!(
                    "it is over the limit of {} blocks or {} call sites",
                    limits::LIVE_BLOCKS,
                    limits::CALL_SITES
                )
            }),
            self.has_gap_before.then(|| "a gap may hide allocations and frees".into()),
            heap.has_strays().then(|| "blocks from before the trace are not in it".into()),
        ];
        Some(HeapFigures {
            allocations,
            frees,
            blocks: self.blocks.levels(origin).filter(|_| !self.starts_late)?,
            bytes: self.bytes.levels(origin).filter(|_| heap.has_sizes()),
            doubt: doubts.into_iter().flatten().next(),
        })
    }
}
