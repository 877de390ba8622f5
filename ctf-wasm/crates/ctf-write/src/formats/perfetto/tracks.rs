//! Perfetto's tracks, each described just before its first event.

use super::messages::*;
use crate::writer::{FileId, Outbox};
use ctf_analysis::LaneKind;
use ctf_core::{FieldId, Nanos};
use ctf_export::LaneName;
use ctf_read::TraceSet;
use foldhash::{HashMap, HashSet};

/// All threads are put in one process, since few tracers record the process of a thread.
const PID: i32 = i32::MAX;

#[derive(Clone, PartialEq, Eq, Hash)]
enum TrackKey {
    Group(String),
    Process,
    Thread(u32),
    /// A lane, and one of its rows. Perfetto draws tracks of one name as one.
    Row(u32, u8),
    Stream(usize),
    /// A part, the number of its lock, its queue or its waker, and a row.
    Part(Part, u32, usize),
    /// A field of a class of a trace.
    Counter(usize, FieldId, usize),
}

/// What a track shows of something that has no lane.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Holds,
    Waits,
    Depth,
    FailedSends,
    Wakings,
}

pub(super) struct Tracks {
    file: FileId,
    /// What is taken off every time.
    pub origin: Nanos,
    uuids: HashMap<TrackKey, u64>,
    thread_ids: HashSet<i32>,
    spare_thread_id: i32,
}

impl Tracks {
    pub fn new(file: FileId) -> Self {
        Self {
            file,
            origin: Nanos(0),
            uuids: HashMap::default(),
            thread_ids: HashSet::default(),
            spare_thread_id: PID,
        }
    }

    pub fn write(&self, time: Nanos, event: TrackEvent, out: &mut Outbox) {
        let timestamp = Some((time.0 - self.origin.0).clamp(0, i64::MAX.into()) as u64);
        out.write(self.file, |out| {
            TracePacket { timestamp, track_event: Some(event), ..TracePacket::default() }.write(out)
        });
    }

    fn track(
        &mut self,
        key: TrackKey,
        out: &mut Outbox,
        describe: impl FnOnce(&mut Self, &mut Outbox) -> TrackDescriptor,
    ) -> u64 {
        if let Some(&uuid) = self.uuids.get(&key) {
            return uuid;
        }
        let descriptor = describe(self, out);
        let uuid = self.uuids.len() as u64 + 1;
        self.uuids.insert(key, uuid);
        let track_descriptor = Some(TrackDescriptor { uuid, ..descriptor });
        out.write(self.file, |out| {
            TracePacket { track_descriptor, ..TracePacket::default() }.write(out)
        });
        uuid
    }

    fn in_group(
        &mut self,
        group: &str,
        name: String,
        is_counter: bool,
        out: &mut Outbox,
    ) -> TrackDescriptor {
        let parent =
            self.track(TrackKey::Group(group.into()), out, |_, _| named(group.into(), None));
        TrackDescriptor {
            counter: is_counter.then_some(CounterDescriptor {}),
            ..named(name, Some(parent))
        }
    }

    /// For the events of the stream with this index, and of the other files of its track.
    pub fn stream(&mut self, set: &TraceSet, stream: usize, out: &mut Outbox) -> u64 {
        let track = set.tracks.partition_point(|track| track.end <= stream);
        self.track(TrackKey::Stream(track), out, |tracks, out| {
            let file = set.stream_file(stream);
            let name = if set.traces.len() == 1 { file.name() } else { &file.path };
            tracks.in_group("Events", name.into(), false, out)
        })
    }

    pub fn counter(
        &mut self,
        (trace, field, class): (usize, FieldId, usize),
        name: impl FnOnce() -> String,
        out: &mut Outbox,
    ) -> u64 {
        self.track(TrackKey::Counter(trace, field, class), out, |tracks, out| {
            tracks.in_group("Fields", name(), true, out)
        })
    }

    pub fn part(
        &mut self,
        (part, owner, row): (Part, u32, usize),
        name: impl FnOnce() -> String,
        out: &mut Outbox,
    ) -> u64 {
        self.track(TrackKey::Part(part, owner, row), out, |tracks, out| {
            let (group, ending) = match part {
                Part::Holds => ("Locks", ": held by"),
                Part::Waits => ("Locks", ": awaited by"),
                Part::Depth => ("Queues", ": depth"),
                Part::FailedSends => ("Queues", ": failed sends"),
                Part::Wakings => ("Wakings by interrupts", ""),
            };
            tracks.in_group(group, name() + ending, part == Part::Depth, out)
        })
    }

    pub fn row(
        &mut self,
        lane: u32,
        row: u8,
        name: impl FnOnce() -> LaneName,
        out: &mut Outbox,
    ) -> u64 {
        if let Some(&uuid) = self.uuids.get(&TrackKey::Row(lane, row)) {
            return uuid;
        }
        let LaneName { group, title, kind, thread } = name();
        let thread = thread.map(|(thread, id)| self.thread(thread, &id, &title, out));
        if let (Some(uuid), LaneKind::States) = (thread, kind) {
            self.uuids.insert(TrackKey::Row(lane, row), uuid);
            return uuid;
        }
        self.track(TrackKey::Row(lane, row), out, |tracks, out| match thread {
            Some(_) => named(title, thread),
            None => tracks.in_group(&group, title, kind == LaneKind::Line, out),
        })
    }

    fn thread(&mut self, thread: u32, id: &str, title: &str, out: &mut Outbox) -> u64 {
        self.track(TrackKey::Thread(thread), out, |tracks, out| {
            let process = Some(ProcessDescriptor { pid: PID, process_name: "Threads".into() });
            tracks.track(TrackKey::Process, out, |_, _| TrackDescriptor {
                process,
                ..TrackDescriptor::default()
            });
            // Perfetto shows the id after the name, and takes zero for the idle thread of Linux.
            let own = id
                .parse()
                .ok()
                .filter(|&id| (1..PID / 2).contains(&id) && tracks.thread_ids.insert(id));
            let name = own.and(title.strip_suffix(&format!(" ({id})"))).unwrap_or(title);
            tracks.spare_thread_id -= i32::from(own.is_none());
            let thread = ThreadDescriptor {
                pid: PID,
                tid: own.unwrap_or(tracks.spare_thread_id),
                thread_name: name.into(),
            };
            TrackDescriptor { thread: Some(thread), ..TrackDescriptor::default() }
        })
    }
}

fn named(name: String, parent_uuid: Option<u64>) -> TrackDescriptor {
    TrackDescriptor { name: Some(name), parent_uuid, ..TrackDescriptor::default() }
}
