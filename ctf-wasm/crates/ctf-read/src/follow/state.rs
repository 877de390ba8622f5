//! What has come out of each file. It goes by paths, since streams are numbered anew as they appear.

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
    /// What the metadata may leave to the data.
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
    /// That of the round before the one in hand, and that of this one.
    horizons: [Watermark; 2],
    /// Warnings of its own, with their streams.
    pub news: Vec<(usize, Problem)>,
    pub is_round_done: bool,
}

/// Where the events of a track that have not come out begin.
pub(crate) struct Resumption {
    pub start: Mark,
    /// In each of its files. One can still grow after the next has begun.
    pub in_files: Vec<OutputFloor>,
}

/// What of a file has come out: all before this mark, and all before this spot.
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

    /// Says whether that is further than it was.
    fn pass(&mut self, stream: usize, until: Mark) -> bool {
        let is_at_event = until != Mark::at_time(until.reached);
        let (mark, spot) = self.floor(stream);
        let is_further =
            if is_at_event { until > mark && until.spot > spot } else { until > self.mark(stream) };
        if is_further {
            self.reached = until.reached;
            self.place = is_at_event.then_some((until.spot.packet, until.spot.position));
        }
        is_further
    }

    /// Goes by place again if the time that an event was waiting for has turned out to be wrong, so
    /// that `all` the file's events are now before it.
    fn withdraw(&mut self, stream: usize, all: Mark) {
        let is_wrong = self.place.is_none() && Mark::FIRST < all && all < self.mark(stream);
        if let Some(held_back) = self.held_back.filter(|_| is_wrong) {
            self.reached = all.reached;
            self.place = Some(held_back.min((all.spot.packet, all.spot.position)));
        }
    }

    /// By place where that is known, since more bytes can show a time to have been only damage.
    fn floor(&self, stream: usize) -> OutputFloor {
        match self.place {
            None | Some(WHOLE_FILE) => (self.mark(stream), TrackPosition::start_of(stream)),
            Some(_) => (Mark::FIRST, self.mark(stream).spot),
        }
    }

    fn mark(&self, stream: usize) -> Mark {
        let at = |(packet, position)| Mark {
            reached: self.reached,
            spot: TrackPosition { stream, packet, position },
        };
        self.place.map_or(Mark::at_time(self.reached), at)
    }
}

impl FollowState {
    pub fn new() -> Self {
        Self {
            files: HashMap::new(),
            horizons: [Watermark::START; 2],
            news: Vec::new(),
            is_round_done: true,
        }
    }

    /// Takes all of `index` before `watermark` for passed, and returns where that starts in each track.
    pub fn start_round(&mut self, index: &Index, watermark: Watermark) -> Vec<Resumption> {
        let set = index.traces();
        (self.horizons, self.is_round_done) = ([self.horizons[1], watermark], false);
        self.adopt_files(set);
        let advance = |track: &Arc<TrackIndex>| {
            let (mut in_files, mut first_new, mut end) = (Vec::new(), None, Mark::FIRST);
            for stream in track.streams.clone() {
                let last = track.last_mark_in(stream);
                let all = last.map_or(Mark::FIRST, Mark::after);
                let (until, passed) = (all.min(watermark.0), self.of(set, stream));
                passed.withdraw(stream, all);
                passed.held_back =
                    last.filter(|_| until < all).map(|last| (last.spot.packet, last.spot.position));
                let (mark, spot) = passed.floor(stream);
                if passed.pass(stream, until) && first_new.is_none() {
                    first_new = Some(mark.max(end).max(track.mark_before(spot)));
                }
                end = end.max(until);
                in_files.push((mark, spot));
            }
            Resumption { start: first_new.unwrap_or(end), in_files }
        };
        index.tracks.iter().map(advance).collect()
    }

    /// Whether an event belongs before some that have come out.
    pub fn is_late(&self, mark: Mark) -> bool {
        mark < self.horizons[0].0
    }

    /// Whether a problem is to be reported now: once, and not while more bytes may mend it.
    pub fn admits(&mut self, set: &TraceSet, stream: usize, problem: &mut Problem) -> bool {
        let is_growing = self.horizons[1] != Watermark::END
            && set.tracks.iter().any(|streams| streams.end == stream + 1);
        match problem.doubt.filter(|_| is_growing) {
            Some(Provisional::Unfinished) => return false,
            // Its error comes when its length is known.
            Some(Provisional::OpenEnded) => {
                let message = format!("so far, {}", problem.message);
                let warning =
                    Problem::new(Severity::Warning, ProblemKind::File, &problem.file, message);
                *problem = Problem { offset: problem.offset, time: problem.time, ..warning };
            }
            _ => {}
        }
        let (offset, reported) = (problem.offset.unwrap_or(0), &mut self.of(set, stream).reported);
        while reported
            .first()
            .is_some_and(|&(first, _)| first.saturating_add(REMEMBERED_BYTES) < offset)
        {
            reported.pop_first();
        }
        reported.insert((offset, problem.kind))
    }

    fn of(&mut self, set: &TraceSet, stream: usize) -> &mut FileProgress {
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
            let metadata = set.traces[set.streams[stream].trace].schema.metadata();
            let (size, reading) =
                (file.size, Some((metadata.native_order, metadata.sizes_in_bytes)));
            let passed = self.of(set, stream);
            let upset = match passed.reading {
                _ if size < passed.size => Some("it became shorter"),
                Some(_) if passed.reading != reading && passed.is_begun() => {
                    Some("more data shows another byte order or unit of sizes than the first did")
                }
                _ => None,
            };
            (passed.size, passed.reading) = (size, reading);
            if let Some(upset) = upset {
                *passed = FileProgress { size, reading, ..FileProgress::nothing() };
                let message = format!("{upset}, so it is read again from its start");
                self.news.push((
                    stream,
                    Problem::new(Severity::Warning, ProblemKind::File, &file.path, message),
                ));
            }
        }
        if self.files.len() > set.streams.len() {
            let listed: BTreeSet<_> = set.files.iter().map(|file| &file.path).collect();
            self.files.retain(|path, _| listed.contains(path));
        }
    }

    /// A flight recorder waits for nobody. Its newest part may have grown, and others followed it.
    fn warn_of_lost_parts(&mut self, set: &TraceSet) {
        let parts =
            || self.files.iter().filter_map(|(path, its)| Some((part_of(path)?, path, its)));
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
            self.news.push((
                0,
                Problem::new(Severity::Warning, ProblemKind::File, path, message.into()),
            ));
        }
    }

    /// `NAME.1`, `NAME.2` and so on may be joined into `NAME` with no word of where each went.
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
