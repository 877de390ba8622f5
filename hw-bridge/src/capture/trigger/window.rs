//! One window: a trace directory that takes a range of time from the history.

use super::output::WindowOutput;
use super::window_report::WindowReport;
use crate::capture::disk::arrivals::ArrivalWriter;
use crate::capture::disk::directory::TraceDirectory;
use crate::capture::disk::names::WINDOW_REPORT;
use crate::capture::disk::seams::SeamWriter;
use crate::capture::disk::stream_file::{PENDING_BYTES, StreamFile, trace_report};
use crate::capture::report::TraceReport;
use crate::capture::rules::NameCollector;
use anyhow::Result;
use ctf_analysis::SavedNames;
use ctf_capture::{Accepted, Schema};
use ctf_core::Nanos;
use ctf_trigger::{HistorySegment, NEVER, TrackHistory, TriggerHistory, excerpt, start};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// What windows are filled from and written with.
pub struct WindowContext<'a> {
    pub schema: &'a Schema,
    /// The metadata's file.
    pub metadata: &'a [u8],
    pub history: &'a TriggerHistory,
    pub collector: &'a mut NameCollector,
    pub output: &'a mut WindowOutput,
}

struct WindowStream {
    file: StreamFile,
    /// The number of the next segment, and how many of its events the file has or passes over.
    next: (u64, usize),
    /// The end of what the file has.
    reached: Nanos,
    /// The cycles of the wraps before the file's start.
    passed: u64,
    /// The cycles that the window's metadata adds to its clock.
    shift: u64,
}

pub struct TriggerWindow {
    pub directory: TraceDirectory,
    pub report: WindowReport,
    /// The names that its metadata is given.
    pub saved_names: SavedNames,
    /// By the index of their tracks.
    streams: BTreeMap<usize, WindowStream>,
    /// By the index of each clock that they have, the cycles that are added to its offset.
    shifts: BTreeMap<usize, u64>,
    arrivals: ArrivalWriter,
    seams: SeamWriter,
    pub bytes: u64,
    /// It takes nothing once it has this many.
    max_bytes: u64,
    /// Whether the history has more for it, which the output's allowance has held back.
    pub is_behind: bool,
    is_dirty: bool,
}

impl TriggerWindow {
    pub fn new(directory: TraceDirectory, report: WindowReport, max_bytes: u64) -> Self {
        Self {
            arrivals: ArrivalWriter::new(directory.clone(), false),
            seams: SeamWriter::new(directory.clone()),
            directory,
            report,
            saved_names: SavedNames::default(),
            streams: BTreeMap::new(),
            shifts: BTreeMap::new(),
            bytes: 0,
            max_bytes,
            is_behind: false,
            is_dirty: true,
        }
    }

    pub fn begin(&self) -> Nanos {
        Nanos(self.report.begin_ns)
    }

    pub fn end(&self) -> Nanos {
        Nanos(self.report.end_ns)
    }

    /// Its end, or that of its last packet of this track.
    pub fn reach(&self, track: Option<usize>) -> Nanos {
        let stream = track.and_then(|track| self.streams.get(&track));
        stream.map_or(NEVER, |stream| stream.reached).max(self.end())
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= self.max_bytes
    }

    /// Whether the history still has all that follows it.
    pub fn can_go_on(&self, history: &TriggerHistory) -> bool {
        self.streams.iter().all(|(&index, stream)| stream.next.0 >= history.tracks[index].first)
    }

    /// The number of the next segment that it is to take of a track, if it is behind.
    pub fn first_needed(&self, track: usize) -> Option<u64> {
        self.streams.get(&track).filter(|_| self.is_behind).map(|stream| stream.next.0)
    }

    pub fn edit_report(&mut self) -> &mut WindowReport {
        self.is_dirty = true;
        &mut self.report
    }

    /// Takes what it lacks of all streams.
    pub fn fill(&mut self, context: &mut WindowContext<'_>) -> Result<()> {
        self.is_behind = false;
        self.start_streams(context)?;
        (0..context.history.tracks.len()).try_for_each(|index| self.fill_stream(index, context))
    }

    /// The same, where only this track has grown, by one segment.
    pub fn follow(&mut self, index: usize, context: &mut WindowContext<'_>) -> Result<()> {
        let last = context.history.tracks[index].segments.back();
        if !last.is_some_and(|segment| segment.begin <= self.end() && segment.end >= self.begin()) {
            return Ok(());
        }
        match self.streams.contains_key(&index) {
            true => self.fill_stream(index, context),
            false => self.fill(context),
        }
    }

    fn start_streams(&mut self, context: &mut WindowContext<'_>) -> Result<()> {
        let (history, times) = (context.history, self.begin()..=self.end());
        let mut by_clock = BTreeMap::<_, Vec<_>>::new();
        for (index, track) in history.tracks.iter().enumerate() {
            if self.streams.contains_key(&index) || track.reached < self.begin() {
                continue;
            }
            let number = track.first_at(self.begin());
            let Some(segment) = track.segment(number).filter(|its| its.begin <= self.end()) else {
                continue;
            };
            if segment.is_packet || track.clock.is_none() {
                by_clock.entry(track.clock_index).or_default().push((index, number));
                continue;
            }
            // With no packets it is the only stream, and can start at any event.
            if let Some((part, after)) = excerpt(context.schema, (track, segment), 0, times.clone())
            {
                self.shift_clock(track, || start::missed_cycles(track, &part), context)?;
                let next = (number, after - part.events as usize);
                self.add_stream((index, track), next, &part, context)?;
            }
        }
        for streams in by_clock.into_values() {
            let wanted: Vec<_> =
                streams.iter().map(|&(index, number)| (&history.tracks[index], number)).collect();
            let shift = self.shift_clock(wanted[0].0, || start::common_shift(&wanted), context)?;
            for ((index, _), (track, wanted)) in streams.into_iter().zip(wanted) {
                // A stream that joins after the shift is chosen loses its packets from earlier periods.
                let from = start::go_back(track, wanted, shift).unwrap_or(wanted);
                let segments = (from..).map_while(|number| Some((number, track.segment(number)?)));
                let mut segments =
                    segments.take_while(|(_, segment)| segment.begin <= *times.end());
                match segments.find(|(_, segment)| start::missed_cycles(track, segment) >= shift) {
                    Some((number, segment)) => {
                        self.add_stream((index, track), (number, 0), segment, context)?
                    }
                    None => self.edit_report().lacks_start = true,
                }
            }
        }
        Ok(())
    }

    /// The cycles that the metadata adds to a track's clock. `choose` gives them the first time.
    fn shift_clock(
        &mut self,
        track: &TrackHistory,
        choose: impl FnOnce() -> u64,
        context: &mut WindowContext<'_>,
    ) -> Result<u64> {
        let Some(clock) = track.clock_index else { return Ok(0) };
        if let Entry::Vacant(shift) = self.shifts.entry(clock) {
            shift.insert(choose());
            self.write_metadata(context)?;
        }
        Ok(self.shifts[&clock])
    }

    pub fn write_metadata(&mut self, context: &mut WindowContext<'_>) -> Result<()> {
        let shifted = ctf_metadata::with_raised_offsets(
            context.metadata,
            context.schema.metadata(),
            &self.shifts,
        );
        if shifted.is_none() {
            self.shifts.values_mut().for_each(|shift| *shift = 0);
        }
        let bytes = shifted.as_deref().unwrap_or(context.metadata);
        let named = self.saved_names.add_to(bytes, Some(context.schema.metadata().dialect));
        self.directory.write_metadata(named.as_ref().map_or(bytes, String::as_bytes)).map(drop)
    }

    /// `first` is what its file starts with.
    fn add_stream(
        &mut self,
        (index, track): (usize, &TrackHistory),
        next: (u64, usize),
        first: &HistorySegment,
        context: &mut WindowContext<'_>,
    ) -> Result<()> {
        let mut file = StreamFile::new(&self.directory, &track.name)?;
        if let Some(head) = &track.head {
            self.seams.store(&head.accepted(track.key), &mut file, None, 0);
        }
        let shift =
            track.clock_index.and_then(|clock| self.shifts.get(&clock)).map_or(0, |its| *its);
        let passed = start::missed_cycles(track, first)
            .saturating_add_signed(first.stamps.hidden.saturating_neg());
        let passed = passed.min(first.stamps.first.0);
        if first.missed_cycles() > shift {
            context.output.warn(format_args!(
                "{}: the metadata cannot tell of all the wraps of the clock before this file, \
                     so other readers can give its times too early",
                file.path.display()
            ));
        }
        self.streams.insert(index, WindowStream { file, next, reached: NEVER, passed, shift });
        Ok(())
    }

    fn fill_stream(&mut self, index: usize, context: &mut WindowContext<'_>) -> Result<()> {
        let (track, end) = (&context.history.tracks[index], self.end());
        while let Some(&WindowStream { next: (number, from), .. }) = self.streams.get(&index)
            && let Some(segment) = track.segment(number)
        {
            // One wild timestamp does not end a window.
            let is_passed = track.segment(number + 1).is_some_and(|next| next.begin <= end);
            let is_whole = from == 0 && (segment.is_packet || segment.end <= end || is_passed);
            let (part, next) = match is_whole {
                true if segment.begin <= end || is_passed => (None, (number + 1, 0)),
                true => break,
                false => match excerpt(context.schema, (track, segment), from, NEVER..=end) {
                    Some((part, after)) if after as u64 >= segment.events => {
                        (Some(part), (number + 1, 0))
                    }
                    Some((part, after)) => (Some(part), (number, after)),
                    None => break,
                },
            };
            if !self.write(
                (index, track),
                part.as_ref().unwrap_or(segment),
                next,
                context.output,
            )? {
                break;
            }
        }
        Ok(())
    }

    /// Returns false if it cannot take `segment`.
    fn write(
        &mut self,
        (index, track): (usize, &TrackHistory),
        segment: &HistorySegment,
        next: (u64, usize),
        output: &mut WindowOutput,
    ) -> Result<bool> {
        let (size, is_full) = (segment.bytes.len() as u64, self.is_full());
        let Some(stream) = self.streams.get_mut(&index).filter(|_| !is_full) else {
            return Ok(false);
        };
        if output.allowance == 0 {
            self.is_behind = true;
            return Ok(false);
        }
        output.allowance = output.allowance.saturating_sub(size);
        output.room = output.room.and_then(|room| room.checked_sub(size));
        if output.room.is_none() {
            return Ok(false);
        }
        let (mut seen, file) = (segment.accepted(track.key), &mut stream.file);
        // A gap before its first bytes is not in the window.
        let stored = Accepted { gap: seen.gap.filter(|_| stream.reached > NEVER), ..seen };
        seen.stamps.last.0 = seen.stamps.last.0.saturating_sub(stream.passed);
        seen.stamps.hidden =
            seen.stamps.hidden.wrapping_add_unsigned(stream.passed.wrapping_sub(stream.shift));
        self.arrivals.note(&seen, segment.timing, file.length(), || file.name());
        self.seams.store(&stored, file, None, stream.shift);
        (stream.next, stream.reached) = (next, segment.end);
        self.bytes += size;
        if file.pending_bytes().max(self.seams.pending_bytes()) >= PENDING_BYTES {
            self.seams.flush(None, &mut output.guard)?;
            file.flush(None, &mut output.guard)?;
        }
        Ok(true)
    }

    pub fn flush(&mut self, output: &mut WindowOutput) -> Result<()> {
        self.seams.flush(None, &mut output.guard)?;
        self.streams.values_mut().try_for_each(|its| its.file.flush(None, &mut output.guard))?;
        self.arrivals.flush();
        if !std::mem::take(&mut self.is_dirty) {
            return Ok(());
        }
        let text = serde_json::to_string_pretty(&self.report)? + "\n";
        self.directory.replace(&self.directory.private(WINDOW_REPORT), text.as_bytes())
    }

    /// Writes all that it holds back. A stream that lags can still add to it.
    pub fn settle(&mut self, output: &mut WindowOutput) -> Result<()> {
        self.arrivals.finish();
        self.flush(output)?;
        self.streams.values_mut().for_each(|stream| stream.file.release_memory());
        Ok(())
    }

    pub fn trace_report(&self) -> TraceReport {
        trace_report(&self.directory, self.streams.values().map(|stream| &stream.file))
    }
}
