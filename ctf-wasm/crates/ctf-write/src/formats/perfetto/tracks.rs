//! The tracks and names of lanes, each described just before its first use.

use super::messages::*;
use ctf_analysis::LaneKind;
use ctf_export::{LaneExporter, LaneName};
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
    /// A part, the number of its lock, its queue or its waker, and a row.
    Part(Part, u32, usize),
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

/// A text that the exporter has for a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Text {
    Label(u32),
    Object(u32),
    Lane(u32),
    WakingOf(u32),
}

impl Text {
    fn now(self, exporter: &LaneExporter) -> String {
        match self {
            Self::Label(label) => exporter.text(label),
            Self::Object(object) => exporter.object(object),
            Self::Lane(lane) => exporter.lane(lane).title,
            Self::WakingOf(lane) => format!("wakes {}", exporter.lane(lane).title),
        }
    }
}

#[derive(Default)]
pub(super) struct Tracks {
    uuids: HashMap<TrackKey, u64>,
    /// The UUID of each row that has been used, and the name of its lane then.
    rows: HashMap<(u32, u8), (u64, Box<LaneName>)>,
    /// The id of each text that has been used, and what it was then.
    texts: HashMap<Text, (u64, Box<str>)>,
    thread_ids: HashSet<i32>,
    spare_thread_ids: i32,
}

impl Tracks {
    /// Whether no name has changed since it was written.
    pub fn are_names_right(&self, exporter: &LaneExporter) -> bool {
        self.texts.iter().all(|(text, (_, written))| text.now(exporter) == **written)
            && self.rows.iter().all(|(&(lane, _), (_, written))| exporter.lane(lane) == **written)
    }

    /// Its id as the name of an event, and itself.
    #[inline]
    pub fn text(&mut self, text: Text, exporter: &LaneExporter, out: &mut Vec<u8>) -> (u64, &str) {
        let next = 2 * (self.texts.len() as u64 + 1);
        let (id, written) = self.texts.entry(text).or_insert_with(|| {
            let now = text.now(exporter);
            InternedData::of_event(next, now.clone()).write(NEEDS_STATE, out);
            (next, now.into())
        });
        (*id, written)
    }

    fn track(
        &mut self,
        key: TrackKey,
        out: &mut Vec<u8>,
        describe: impl FnOnce(&mut Self, &mut Vec<u8>) -> TrackDescriptor,
    ) -> u64 {
        if let Some(&uuid) = self.uuids.get(&key) {
            return uuid;
        }
        let descriptor = describe(self, out);
        let uuid = 2 * (self.uuids.len() as u64 + 1);
        self.uuids.insert(key, uuid);
        descriptor.write(uuid, out);
        uuid
    }

    fn in_group(
        &mut self,
        group: &str,
        name: String,
        is_counter: bool,
        out: &mut Vec<u8>,
    ) -> TrackDescriptor {
        let describe =
            |_: &mut Self, _: &mut Vec<u8>| TrackDescriptor::named(group.into(), None, false);
        let parent = self.track(TrackKey::Group(group.into()), out, describe);
        TrackDescriptor::named(name, Some(parent), is_counter)
    }

    pub fn part(
        &mut self,
        (part, owner, row): (Part, u32, usize),
        exporter: &LaneExporter,
        out: &mut Vec<u8>,
    ) -> u64 {
        self.track(TrackKey::Part(part, owner, row), out, |tracks, out| {
            let (group, text, ending) = match part {
                Part::Holds => ("Locks", Text::Object(owner), ": held by"),
                Part::Waits => ("Locks", Text::Object(owner), ": awaited by"),
                Part::Depth => ("Queues", Text::Object(owner), ": depth"),
                Part::FailedSends => ("Queues", Text::Object(owner), ": failed sends"),
                Part::Wakings => ("Wakings by interrupts", Text::Label(owner), ""),
            };
            let name = [tracks.text(text, exporter, out).1, ending].concat();
            tracks.in_group(group, name, part == Part::Depth, out)
        })
    }

    #[inline]
    pub fn row(&mut self, lane: u32, row: u8, exporter: &LaneExporter, out: &mut Vec<u8>) -> u64 {
        match self.rows.get(&(lane, row)) {
            Some(&(uuid, _)) => uuid,
            None => self.add_row(lane, row, exporter.lane(lane), out),
        }
    }

    #[cold]
    fn add_row(&mut self, lane: u32, row: u8, name: LaneName, out: &mut Vec<u8>) -> u64 {
        let LaneName { group, title, kind, thread } = name.clone();
        let thread = thread.map(|(thread, id)| self.thread(thread, &id, &title, out));
        let uuid = thread.filter(|_| kind == LaneKind::States).unwrap_or_else(|| {
            self.track(TrackKey::Row(lane, row), out, |tracks, out| match thread {
                Some(_) => TrackDescriptor::named(title, thread, false),
                None => tracks.in_group(&group, title, kind == LaneKind::Line, out),
            })
        });
        self.rows.insert((lane, row), (uuid, name.into()));
        uuid
    }

    fn thread(&mut self, thread: u32, id: &str, title: &str, out: &mut Vec<u8>) -> u64 {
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
            tracks.spare_thread_ids += i32::from(own.is_none());
            let thread = ThreadDescriptor {
                pid: PID,
                tid: own.unwrap_or(PID - tracks.spare_thread_ids),
                thread_name: name.into(),
            };
            TrackDescriptor { thread: Some(thread), ..TrackDescriptor::default() }
        })
    }
}
