//! What a following reader has output from each file. Files are known by path, since streams are
//! renumbered as new ones appear.

use super::Watermark;
use crate::index::TrackIndex;
use crate::mark::{TIMELESS, TrackPosition};
use crate::problem::Provisional;
use crate::set::part_of;
use crate::{Index, Mark, Nanos, Problem, ProblemKind, Severity, TraceSet};
use ctf_core::ByteOrder;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// Reading starts again at a chunk, so it meets no problem from further back than this.
const REMEMBERED_BYTES: u64 = 16 << 20;
const WHOLE_FILE: (u64, u64) = (u64::MAX, u64::MAX);

#[derive(Clone)]
struct FileProgress {
    size: u64,
    /// The byte order and the unit of sizes, which the metadata may leave to be inferred from the
    /// data.
    reading: Option<(Option<ByteOrder>, Option<bool>)>,
    reached: Nanos,
    /// Among the events of that time, the packet and the bit of the first that has not come out.
    place: Option<(u64, u64)>,
    /// If it had events that had to wait, the packet and the bit of the last.
    held_back: Option<(u64, u64)>,
    reported: BTreeSet<(u64, ProblemKind)>,
}

pub(crate) struct FollowState {
    files: HashMap<String, FileProgress>,
    /// The watermarks of the previous round and of the current one.
    watermarks: [Watermark; 2],
    /// Warnings about the files that have yet to be output, each with its stream.
    pub warnings: Vec<(usize, Problem)>,
    pub is_round_done: bool,
}

/// Where the events of a track that have not come out begin.
pub(crate) struct Resumption {
    pub start: Mark,
    /// The floor of each of the track's files. One can still grow after the next has begun.
    pub in_files: Vec<OutputFloor>,
}

/// A file's events before this mark, and those before this position, have been output.
pub(crate) type OutputFloor = (Mark, TrackPosition);

impl FileProgress {
    fn nothing() -> Self {
        Self {
            size: 0,
            reading: None,
            reached: TIMELESS,
            place: None,
            held_back: None,
            reported: BTreeSet::new(),
        }
    }

    fn is_begun(&self) -> bool {
        self.size > 0 && self.mark(0) != Mark::FIRST
    }

    /// Counts the events before `until` as output. Returns whether any of them are new.
    fn pass(&mut self, stream: usize, until: Mark) -> bool {
        let is_at_event = until != Mark::at_time(until.reached);
        let (mark, position) = self.floor(stream);
        let is_further = if is_at_event {
            until > mark && until.position > position
        } else {
            until > self.mark(stream)
        };
        if is_further {
            self.reached = until.reached;
            self.place = is_at_event.then_some((until.position.packet, until.position.bit));
        }
        is_further
    }

    /// Goes back to counting by position if a held-back event's time proved wrong, so that `all`,
    /// the mark after the file's last event, now lies before the time reached.
    fn withdraw(&mut self, stream: usize, all: Mark) {
        let is_wrong = self.place.is_none() && Mark::FIRST < all && all < self.mark(stream);
        if let Some(held_back) = self.held_back.filter(|_| is_wrong) {
            self.reached = all.reached;
            self.place = Some(held_back.min((all.position.packet, all.position.bit)));
        }
    }

    /// The floor, by position where that is known, since more bytes can show that a time was only
    /// damage.
    fn floor(&self, stream: usize) -> OutputFloor {
        match self.place {
            None | Some(WHOLE_FILE) => (self.mark(stream), TrackPosition::start_of(stream)),
            Some(_) => (Mark::FIRST, self.mark(stream).position),
        }
    }

    fn mark(&self, stream: usize) -> Mark {
        let at = |(packet, bit)| Mark {
            reached: self.reached,
            position: TrackPosition { stream, packet, bit },
        };
        self.place.map_or(Mark::at_time(self.reached), at)
    }
}

impl FollowState {
    pub fn new() -> Self {
        Self {
            files: HashMap::new(),
            watermarks: [Watermark::START; 2],
            warnings: Vec::new(),
            is_round_done: true,
        }
    }

    /// Counts all events before `watermark` as output, and returns where the new ones start in each
    /// track.
    pub fn start_round(&mut self, index: &Index, watermark: Watermark) -> Vec<Resumption> {
        let set = index.traces();
        (self.watermarks, self.is_round_done) = ([self.watermarks[1], watermark], false);
        self.adopt_files(set);
        let advance = |track: &Arc<TrackIndex>| {
            let (mut in_files, mut first_new, mut end) = (Vec::new(), None, Mark::FIRST);
            for stream in track.streams.clone() {
                let last = track.last_mark_in(stream);
                let all = last.map_or(Mark::FIRST, Mark::after);
                let (until, passed) = (all.min(watermark.0), self.progress_of(set, stream));
                passed.withdraw(stream, all);
                passed.held_back = last
                    .filter(|_| until < all)
                    .map(|last| (last.position.packet, last.position.bit));
                let (mark, position) = passed.floor(stream);
                if passed.pass(stream, until) && first_new.is_none() {
                    first_new = Some(mark.max(end).max(track.mark_before(position)));
                }
                end = end.max(until);
                in_files.push((mark, position));
            }
            Resumption { start: first_new.unwrap_or(end), in_files }
        };
        index.tracks.iter().map(advance).collect()
    }

    /// Whether an event belongs before some that have come out.
    pub fn is_late(&self, mark: Mark) -> bool {
        mark < self.watermarks[0].0
    }

    /// Whether a problem is to be reported now: once, and not while more bytes may mend it.
    pub fn admits(&mut self, set: &TraceSet, stream: usize, problem: &mut Problem) -> bool {
        let is_growing = self.watermarks[1] != Watermark::END
            && set.tracks.iter().any(|streams| streams.end == stream + 1);
        match problem.provisional.filter(|_| is_growing) {
            Some(Provisional::Unfinished) => return false,
            // Its error comes when its length is known.
            Some(Provisional::OpenEnded) => {
                let warning = warning(&problem.file, format!("so far, {}", problem.message));
                *problem = Problem { offset: problem.offset, time: problem.time, ..warning };
            }
            _ => {}
        }
        let (offset, reported) =
            (problem.offset.unwrap_or(0), &mut self.progress_of(set, stream).reported);
        while reported
            .first()
            .is_some_and(|&(first, _)| first.saturating_add(REMEMBERED_BYTES) < offset)
        {
            reported.pop_first();
        }
        reported.insert((offset, problem.kind))
    }

    fn progress_of(&mut self, set: &TraceSet, stream: usize) -> &mut FileProgress {
        self.files.entry(set.stream_file(stream).path.clone()).or_insert_with(FileProgress::nothing)
    }

    fn adopt_files(&mut self, set: &TraceSet) {
        self.warn_of_lost_parts(set);
        for stream in 0..set.streams.len() {
            let file = set.stream_file(stream);
            if !self.files.contains_key(&file.path) {
                self.files
                    .extend(self.of_parts(&file.path).map(|passed| (file.path.clone(), passed)));
            }
            let metadata = set.stream_schema(stream).metadata();
            let (size, reading) =
                (file.size, Some((metadata.native_order, metadata.sizes_in_bytes)));
            let passed = self.progress_of(set, stream);
            let reason_to_restart = match passed.reading {
                _ if size < passed.size => Some("it became shorter"),
                Some(_) if passed.reading != reading && passed.is_begun() => {
                    Some("more data shows another byte order or unit of sizes than the first did")
                }
                _ => None,
            };
            (passed.size, passed.reading) = (size, reading);
            if let Some(reason_to_restart) = reason_to_restart {
                *passed = FileProgress { size, reading, ..FileProgress::nothing() };
                let message = format!("{reason_to_restart}, so it is read again from its start");
                self.warnings.push((stream, warning(&file.path, message)));
            }
        }
        if self.files.len() > set.streams.len() {
            let listed: BTreeSet<_> = set.files.iter().map(|file| &file.path).collect();
            self.files.retain(|path, _| listed.contains(path));
        }
    }

    /// Warns if a flight recorder has deleted a part that was not fully read, or that was the
    /// newest and may have grown.
    fn warn_of_lost_parts(&mut self, set: &TraceSet) {
        let parts = || {
            self.files.iter().filter_map(|(path, progress)| Some((part_of(path)?, path, progress)))
        };
        let Some(newest) = parts().map(|((_, number), ..)| number).max() else { return };
        let listed: BTreeSet<_> = set.files.iter().map(|file| &*file.path).collect();
        let lost = parts().filter(|&((whole, number), path, passed)| {
            (passed.held_back.is_some() || number == newest)
                && !(listed.contains(&**path) || listed.contains(whole))
        });
        if let Some(path) = lost.map(|(_, path, _)| path).min().filter(|_| !set.streams.is_empty())
        {
            let message =
                "the flight recorder deleted events before they were read; let it keep more";
            self.warnings.push((0, warning(path, message.into())));
        }
    }

    /// The progress of `path` if its parts `NAME.1`, `NAME.2` and so on were joined into it. Their
    /// offsets in it are not known.
    fn of_parts(&self, path: &str) -> Option<FileProgress> {
        let is_part = |other: &str| {
            let number = other.strip_prefix(path).and_then(|rest| rest.strip_prefix('.'));
            number.is_some_and(|number| number.parse::<u64>().is_ok())
        };
        let parts = self.files.iter().filter(|(other, _)| is_part(other));
        let (reached, place) =
            parts.map(|(_, part)| (part.reached, part.place.and(Some(WHOLE_FILE)))).max()?;
        Some(FileProgress { reached, place, ..FileProgress::nothing() })
    }
}

fn warning(file: &str, message: String) -> Problem {
    Problem::new(Severity::Warning, ProblemKind::File, file, message)
}
