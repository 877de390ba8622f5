//! The lanes of an analysis, with what the viewer orders and finds them by.

use super::LaneAnalysis;
use super::derived::Derived;
use super::digest::{DigestEntry, Mergeable};
use super::unfinished::UnfinishedSpans;
use ctf_causes::interrupt_name;
use ctf_model::names::{LaneId, LaneKind, Names, ThreadId};
use serde::Serialize;
use std::collections::{BTreeSet, HashSet};

/// What a lane is of, where that decides how it is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum LaneRole {
    /// The states of a thread.
    Thread,
    /// The priority of a thread, if that has changed.
    Priority,
    /// The threads that have a CPU.
    Cpu,
    /// The instances of one interrupt on one CPU.
    Handler,
    /// The threads that hold a lock.
    Holder,
    /// The items in a queue.
    Depth,
    /// The sends to a queue that fail.
    FailedSends,
    /// What is allocated.
    Heap,
    /// Anything else.
    Other,
}

/// A lane that has something in it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LaneInfo {
    /// What a [`Viewport`](super::Viewport) calls it.
    pub id: u32,
    /// The heading that it is under.
    pub group: String,
    /// Its own name.
    pub title: String,
    /// A number that the lanes of one thread, CPU or object share.
    pub subject: u32,
    /// What it shows.
    pub kind: LaneKind,
    /// What it is of.
    pub role: LaneRole,
    /// What findings and explanations call its thread, object or interrupt.
    pub party: Option<String>,
    /// The priority that its thread has for most of the time, and a number that is greater for a
    /// thread that runs first.
    pub priority: Option<(i32, f64)>,
    /// The rows that its spans take.
    pub rows: u32,
    /// The events, values or spans in it.
    pub count: f64,
    /// The time of its spans and states, without waiting and idling.
    pub busy_ns: f64,
    /// Whether it is an idle thread's.
    pub is_idle: bool,
    /// In a stream's lane, the index of the track.
    pub track: Option<u32>,
}

impl LaneAnalysis {
    /// The lanes that have anything in them: those of the rules in the order in which they turned
    /// up, and then the others.
    pub fn lanes(&self) -> Vec<LaneInfo> {
        let names = &*self.names();
        let unfinished = self.unfinished(names);
        let mut lanes: Vec<_> =
            (0..names.lanes.len() as u32).map(|id| self.ruled_lane(LaneId(id), names)).collect();
        let tracks = self.builder.activity.iter().flat_map(|activity| &activity.tracks);
        (0..).zip(tracks).for_each(|(track, lane)| lanes[lane.index()].track = Some(track));
        names.cpus.iter().for_each(|cpu| lanes[cpu.lane.index()].role = LaneRole::Cpu);

        let derived: BTreeSet<_> =
            self.builder.record.derived_ids().chain(unfinished.lanes()).collect();
        let derived: Vec<_> = derived.into_iter().filter_map(Derived::of).collect();
        let label_of = |lane: &Derived| match *lane {
            Derived::Handler(_, label) => Some(label),
            _ => None,
        };
        // Interrupts that cannot be told apart have their lane already.
        let are_told_apart = derived.iter().filter_map(label_of).collect::<HashSet<_>>().len() > 1;
        let listed = derived.iter().filter(|lane| are_told_apart || label_of(lane).is_none());
        lanes.extend(listed.filter_map(|&lane| self.derived_lane(lane, names)));

        lanes.retain_mut(|lane| {
            (lane.rows, lane.count, lane.busy_ns) = self.extent_of(LaneId(lane.id), &unfinished);
            let has_losses = |track| !self.builder.gaps.tracks[track as usize].gaps.is_empty();
            lane.count > 0.0 || lane.track.is_some_and(has_losses)
        });
        lanes
    }

    fn ruled_lane(&self, id: LaneId, names: &Names) -> LaneInfo {
        let lane = names.lanes[id.index()];
        let [group, title] = [lane.group, lane.title].map(|symbol| names.symbols.text(symbol));
        let thread = names.symbols.thread_of(lane.title);
        let has_states = thread.is_some_and(|thread| names.threads[thread.index()].lane == id);
        LaneInfo {
            id: id.0,
            party: thread.map(|_| title.clone()),
            group,
            title,
            subject: lane.title.0,
            kind: lane.kind,
            role: if has_states { LaneRole::Thread } else { LaneRole::Other },
            priority: thread.and_then(|thread| self.priority_of(thread)),
            rows: 1,
            count: 0.0,
            busy_ns: 0.0,
            is_idle: names.stands_for_idle(lane.title),
            track: None,
        }
    }

    fn priority_of(&self, thread: ThreadId) -> Option<(i32, f64)> {
        let usual = self.builder.priorities.usual(thread, self.pass.driver.model.now)?;
        Some((usual.value, usual.rank() as f64))
    }

    fn derived_lane(&self, lane: Derived, names: &Names) -> Option<LaneInfo> {
        let id = lane.id().0;
        let info = |group: &str, party: String, subject, kind, role| LaneInfo {
            id,
            group: group.into(),
            title: party.clone(),
            subject,
            kind,
            role,
            party: Some(party),
            priority: None,
            rows: 1,
            count: 0.0,
            busy_ns: 0.0,
            is_idle: false,
            track: None,
        };
        let of_object = |group, object, kind, role| {
            info(group, names.object_text(object), object.0, kind, role)
        };
        Some(match lane {
            Derived::Holder(lock) => of_object("Locks", lock, LaneKind::States, LaneRole::Holder),
            Derived::Depth(queue) => {
                let all = self.builder.record.lane(lane.id())?.samples.whole()?;
                (!all.content.1.highest.is_nan()).then_some(())?;
                of_object("Queues", queue, LaneKind::Line, LaneRole::Depth)
            }
            Derived::FailedSends(queue) => {
                of_object("Queues", queue, LaneKind::Ticks, LaneRole::FailedSends)
            }
            Derived::Priority(thread) => {
                let states = self.ruled_lane(names.threads[thread.index()].lane, names);
                LaneInfo { id, kind: LaneKind::Line, role: LaneRole::Priority, ..states }
            }
            Derived::Handler(cpu, label) => {
                let name = interrupt_name(label, names);
                let mut handler = info("Handlers", name, id, LaneKind::Spans, LaneRole::Handler);
                if names.cpus.len() > 1 {
                    handler.title += " on ";
                    handler.title += &names.symbols.text(names.cpus[cpu.index()].symbol);
                }
                handler
            }
            Derived::HeapBytes | Derived::HeapBlocks => {
                let unit = if lane == Derived::HeapBytes { "bytes" } else { "blocks" };
                let which = if self.builder.tally.knows_whole_heap() { "in use" } else { "seen" };
                info("Heap", format!("{unit} {which}"), id, LaneKind::Line, LaneRole::Heap)
            }
        })
    }

    /// Its rows, the things in it, and their busy time.
    fn extent_of(&self, lane: LaneId, unfinished: &UnfinishedSpans) -> (u32, f64, f64) {
        let record = self.builder.record.lane(lane);
        let rows = record.iter().flat_map(|lane| (0..).zip(&lane.rows));
        let finished = rows.filter_map(|(index, row)| Some((index, row.whole()?.content)));
        let unfinished = unfinished
            .in_lane(lane)
            .map(|span| (span.row.into(), DigestEntry::of(span, None).content));
        let points = record.map_or(0, |lane| {
            let ticks = lane.ticks.whole().map(|all| all.content.count());
            ticks.or(lane.samples.whole().map(|all| all.content.count())).unwrap_or(0)
        });
        let (mut rows, mut count, mut busy) = (1, f64::from(points), 0.0);
        for (row, spans) in finished.chain(unfinished) {
            rows = u32::max(rows, row + 1);
            count += f64::from(spans.count);
            busy += f64::from(spans.busy);
        }
        (rows, count, busy)
    }
}
