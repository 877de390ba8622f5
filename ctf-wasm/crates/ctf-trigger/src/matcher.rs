//! Reading the history's new events in the order of time, for those that match.

use crate::history::{FOREVER, NEVER, TrackHistory, TriggerHistory};
use crate::segment::{HistorySegment, LossPlace};
use crate::trigger_match::{MatchCause, TriggerMatch};
use ctf_analysis::live::{FindingWatch, Overrun, SpanWatch};
use ctf_capture::{Events, LiveReader, PackingFault, Schema};
use ctf_core::{Nanos, Record};
use ctf_read::{Filter, FilterScratch};

/// It pauses after about this many matches, so that they take little memory.
const ROUND: usize = 1024;

/// What fires a trigger, compiled for the streams of the history, in their order.
pub struct TriggerConditions {
    /// Each event that it matches fires.
    pub filter: Option<Filter>,
    /// Each span that it finds too long fires.
    pub spans: Option<SpanWatch>,
    /// Each new instance of its findings fires.
    pub findings: Option<FindingWatch>,
}

impl TriggerConditions {
    /// Adds the matches that show only once the events so far are taken together. `reached` gives
    /// the time up to which a stream has been taken. What costs much may wait, unless it `is_due`.
    pub fn review(
        &mut self,
        is_due: bool,
        reached: impl Fn(usize) -> Nanos,
        found_matches: &mut Vec<TriggerMatch>,
    ) {
        if let Some(spans) = &mut self.spans {
            spans.review(is_due, reached, |overrun| found_matches.push(overrun.into()));
        }
        if let Some(watch) = &mut self.findings {
            watch.review(is_due);
            found_matches.extend(watch.found.iter().enumerate().map(|(index, found)| {
                TriggerMatch {
                    begin: found.begin,
                    end: found.end,
                    track: None,
                    cause: MatchCause::Finding(index),
                }
            }));
        }
    }
}

/// The events of a packet cannot be reached, as when it is encrypted and there is no key.
#[derive(Debug, thiserror::Error)]
#[error("the trigger cannot read a packet of {stream}: {fault}")]
pub struct UnreadablePacket {
    /// The name of its stream.
    pub stream: String,
    /// What hides them.
    pub fault: PackingFault,
}

type Result<T> = std::result::Result<T, UnreadablePacket>;

/// Why an event is a candidate: the filter matches it, it may begin or end a span, or findings are
/// looked for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CandidateKind {
    Match,
    Span,
    Finding,
}

/// The matcher's place in one stream.
#[derive(Default)]
struct TrackCursor {
    reader: LiveReader,
    /// The number of the first segment that the reader has not had.
    unread: u64,
    /// The start of the current segment, which is the time of events that have none.
    begin: Nanos,
    loss: Option<LossPlace>,
    /// The candidates in the reader's batch, by their indexes.
    candidates: Vec<(u32, CandidateKind)>,
    /// How many of those have been dealt with.
    taken: usize,
    /// Scratch space for a run of them.
    records: Vec<Record>,
}

/// Reads the new events of a history in the order of time, and finds those that fire.
#[derive(Default)]
pub struct TriggerMatcher {
    cursors: Vec<TrackCursor>,
    filter_scratch: FilterScratch,
    /// Of the current batch: what the filter matches, and what the spans need.
    matches: Vec<u32>,
    needed: Vec<u32>,
}

impl TriggerMatcher {
    /// The number of a track's first segment that it has yet to read.
    pub fn unread(&self, track: usize) -> u64 {
        self.cursors.get(track).map_or(0, |cursor| cursor.unread)
    }

    /// Passes over all that a track has now.
    pub fn skip(&mut self, index: usize, track: &TrackHistory) {
        self.cursors.resize_with(self.cursors.len().max(index + 1), TrackCursor::default);
        let cursor = &mut self.cursors[index];
        cursor.unread = track.first + track.segments.len() as u64;
        cursor.candidates.clear();
        cursor.reader.restart();
    }

    /// Adds the matches among the events up to `until`. Returns false if it has paused before that.
    /// `see` gets each batch that it decodes, with the index of its track.
    pub fn advance(
        &mut self,
        schema: &Schema,
        history: &TriggerHistory,
        conditions: &mut TriggerConditions,
        see: &mut impl FnMut(usize, &Events<'_>),
        until: Nanos,
        found_matches: &mut Vec<TriggerMatch>,
    ) -> Result<bool> {
        self.cursors.resize_with(history.tracks.len(), TrackCursor::default);
        while found_matches.len() < ROUND {
            // The stream whose next candidate is the earliest, and the time of the earliest other.
            let (mut first, mut second) = ((FOREVER, None), FOREVER);
            for (index, track) in history.tracks.iter().enumerate() {
                let Some(time) = self.next_time(schema, (index, track), conditions, see)? else {
                    continue;
                };
                second = second.min(time.max(first.0));
                first = first.min((time, Some(index)));
            }
            let Some(index) = first.1.filter(|_| first.0 <= until) else { return Ok(true) };
            let track = (index, history);
            self.cursors[index].take(schema, track, conditions, until.min(second), found_matches);
        }
        Ok(false)
    }

    /// Reads on to the next candidate of a stream, if it has one.
    fn next_time(
        &mut self,
        schema: &Schema,
        (index, track): (usize, &TrackHistory),
        conditions: &mut TriggerConditions,
        see: &mut impl FnMut(usize, &Events<'_>),
    ) -> Result<Option<Nanos>> {
        let (streams, cursor) = (self.cursors.len(), &mut self.cursors[index]);
        while cursor.taken >= cursor.candidates.len() {
            let Some(is_new_segment) = cursor.read_batch(schema, track)? else { return Ok(None) };
            let Some(events) = cursor.reader.events(schema) else { continue };
            see(index, &events);
            if let Some(filter) = &conditions.filter {
                self.filter_scratch.sift(filter, index, &events, &mut self.matches);
            }
            if let Some(loss) = cursor.loss.filter(|_| is_new_segment) {
                let first = events.iter().next().filter(|_| loss == LossPlace::Within);
                let packet = first.map(|event| event.packet_offset());
                for stream in
                    if loss == LossPlace::Unplaced { 0..streams } else { index..index + 1 }
                {
                    conditions.spans.iter_mut().for_each(|spans| spans.note_loss(stream, packet));
                    conditions
                        .findings
                        .iter_mut()
                        .for_each(|watch| watch.note_loss(stream, packet));
                }
            }
            if let Some(spans) = &mut conditions.spans {
                let clock = track.clock.as_ref().filter(|_| cursor.loss.is_none());
                let time = clock.map(|clock| move |cycles| clock.nanos(cycles));
                spans.select(&events, time, &mut self.needed);
            }
            let matches = self.matches.iter().map(|&index| (index, CandidateKind::Match));
            let needed = self.needed.iter().map(|&index| (index, CandidateKind::Span));
            let all = 0..conditions.findings.as_ref().map_or(0, |_| events.records().len() as u32);
            cursor.candidates.clear();
            cursor.candidates.extend(
                matches.chain(needed).chain(all.map(|index| (index, CandidateKind::Finding))),
            );
            cursor.candidates.sort();
            cursor.taken = 0;
        }
        let Some(events) = cursor.reader.events(schema) else { return Ok(None) };
        Ok(Some(merge_time(cursor.time(track, &events, cursor.candidates[cursor.taken].0), track)))
    }
}

impl TrackCursor {
    /// Has the reader take the next batch, if there is one, and says whether a segment starts with it.
    fn read_batch(&mut self, schema: &Schema, track: &TrackHistory) -> Result<Option<bool>> {
        if self.reader.next_events(schema).is_some() {
            return Ok(Some(false));
        }
        let Some(first) = track.segment(self.unread) else { return Ok(None) };
        (self.begin, self.loss) = (first.begin, first.loss);
        let is_alike = |segment: &&HistorySegment| segment.loss.is_none() && track.clock.is_some();
        let segments =
            track.segments.range((self.unread - track.first) as usize..).take_while(is_alike);
        let count = self.reader.gather(schema, segments.map(|segment| segment.accepted(track.key)));
        self.unread += count.max(1) as u64;
        if count == 0 {
            for segment in track.head.iter().chain([first]) {
                self.reader
                    .start(schema, &segment.accepted(track.key))
                    .map_err(|fault| UnreadablePacket { stream: track.name.clone(), fault })?;
            }
            self.reader.next_events(schema);
        }
        Ok(Some(true))
    }

    #[inline]
    fn time(&self, track: &TrackHistory, events: &Events<'_>, index: u32) -> Nanos {
        let cycles = events.records()[index as usize].cycles;
        track.clock.as_ref().map_or(self.begin, |clock| clock.nanos(cycles))
    }

    /// Looks at the candidates of its batch up to `until`.
    fn take(
        &mut self,
        schema: &Schema,
        (stream, history): (usize, &TriggerHistory),
        conditions: &mut TriggerConditions,
        until: Nanos,
        found_matches: &mut Vec<TriggerMatch>,
    ) {
        let (track, reached) = (&history.tracks[stream], |at: usize| history.tracks[at].reached);
        let Some(events) = self.reader.events(schema) else { return };
        while let Some(&(first, kind)) = self.candidates.get(self.taken) {
            let is_due = |index| merge_time(self.time(track, &events, index), track) <= until;
            let rest = self.candidates[self.taken..].iter();
            let count = rest.take_while(|&&(index, its)| its == kind && is_due(index)).count();
            if count == 0 {
                return;
            }
            let run = self.candidates[self.taken..][..count].iter().map(|&(index, _)| index);
            self.taken += count;
            if kind == CandidateKind::Match {
                found_matches.extend(run.map(|index| {
                    let (time, class) = (
                        self.time(track, &events, index),
                        events.get(index as usize).class_index(),
                    );
                    TriggerMatch {
                        begin: time,
                        end: time,
                        track: Some(stream),
                        cause: MatchCause::Event(class),
                    }
                }));
                continue;
            }
            self.records.clear();
            self.records.extend(run.map(|index| events.records()[index as usize]));
            let run = events.with_records(&self.records);
            let time = track.clock.is_none().then(|| self.time(track, &events, first));
            if kind == CandidateKind::Finding {
                conditions.findings.iter_mut().for_each(|watch| watch.apply(stream, &run, time));
            } else if let Some(spans) = &mut conditions.spans {
                let emit = |overrun: Overrun| found_matches.push(overrun.into());
                spans.apply(stream, &run, time, reached, emit);
            }
        }
    }
}

/// When an event has its turn in the merge. One with a wild time, past the end of its stream, goes
/// at once, or it would hold up the events behind it for ever.
#[inline]
fn merge_time(time: Nanos, track: &TrackHistory) -> Nanos {
    if time > track.reached { NEVER } else { time }
}
