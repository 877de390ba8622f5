//! Reading the history's new events in the order of time, for those that match.

use super::criteria::Criteria;
use super::history::{FOREVER, History, NEVER, Track};
use super::piece::{Loss, true_time};
use anyhow::{Result, anyhow};
use ctf_capture::{Events, LiveReader, Schema};
use ctf_core::Nanos;
use ctf_trace::Sieve;
use ctf_trace::analysis::live::Overrun;

/// It pauses after about this many hits, so that they take little memory.
const ROUND: usize = 1024;

/// Something that calls for a window.
#[derive(Clone, Copy)]
pub struct Hit {
    pub begin: Nanos,
    pub end: Nanos,
    /// The index of its stream, if it is in one.
    pub track: Option<usize>,
    pub cause: Cause,
}

#[derive(Clone, Copy)]
pub enum Cause {
    /// The index of its class.
    Event(usize),
    Span(Overrun),
    Signal,
}

impl Hit {
    /// Whether it only tells more of a span that has been a hit before.
    pub fn is_sequel(&self) -> bool {
        matches!(self.cause, Cause::Span(overrun) if overrun.is_known)
    }
}

impl From<Overrun> for Hit {
    fn from(overrun: Overrun) -> Self {
        let Overrun { begin, end, stream, .. } = overrun;
        Self { begin, end, track: Some(stream), cause: Cause::Span(overrun) }
    }
}

/// The place in one stream.
#[derive(Default)]
struct Place {
    reader: LiveReader,
    /// The number of the first piece that the reader has not had.
    unread: u64,
    /// Of the piece in hand: the hidden cycles, and the time for events that have none.
    hidden: u64,
    begin: Nanos,
    loss: Option<Loss>,
    /// The indexes of the events in its batch that need a look, and whether each matches the filter.
    picks: Vec<(u32, bool)>,
    /// How many of those have had it.
    taken: usize,
}

#[derive(Default)]
pub struct Lookout {
    places: Vec<Place>,
    sieve: Sieve,
    matches: Vec<u32>,
}

impl Lookout {
    /// The number of a track's first piece that it has yet to read.
    pub fn unread(&self, track: usize) -> u64 {
        self.places.get(track).map_or(0, |place| place.unread)
    }

    /// Passes over all that a track has now.
    pub fn skip(&mut self, index: usize, track: &Track) {
        self.places.resize_with(self.places.len().max(index + 1), Place::default);
        let place = &mut self.places[index];
        place.unread = track.first + track.pieces.len() as u64;
        place.picks.clear();
        place.reader.restart();
    }

    /// Adds the hits among the events up to `until`. Returns false if it has paused before that.
    pub fn advance(
        &mut self,
        schema: &Schema,
        history: &History,
        criteria: &mut Criteria,
        until: Nanos,
        hits: &mut Vec<Hit>,
    ) -> Result<bool> {
        self.places.resize_with(history.tracks.len(), Place::default);
        while hits.len() < ROUND {
            // The stream whose next pick is the earliest, and the time of the earliest other.
            let (mut first, mut second) = ((FOREVER, None), FOREVER);
            for (index, track) in history.tracks.iter().enumerate() {
                let Some(time) = self.next_time(schema, (index, track), criteria)? else {
                    continue;
                };
                second = second.min(time.max(first.0));
                first = first.min((time, Some(index)));
            }
            let Some(index) = first.1.filter(|_| first.0 <= until) else { return Ok(true) };
            let track = (index, &history.tracks[index]);
            self.places[index].take(schema, track, criteria, until.min(second), hits);
        }
        Ok(false)
    }

    /// Reads on to the next pick of a stream, if it has one.
    fn next_time(
        &mut self,
        schema: &Schema,
        (index, track): (usize, &Track),
        criteria: &mut Criteria,
    ) -> Result<Option<Nanos>> {
        let (streams, place) = (self.places.len(), &mut self.places[index]);
        while place.taken >= place.picks.len() {
            place.picks.clear();
            place.taken = 0;
            if let Some(events) = place.reader.next_events(schema) {
                if let Some(filter) = &criteria.filter {
                    self.sieve.sift(filter, index, &events, &mut self.matches);
                }
                if let Some((spans, loss)) = criteria.spans.as_mut().zip(place.loss.take()) {
                    let first = events.iter().next().filter(|_| loss == Loss::Within);
                    let affected =
                        if loss == Loss::Unplaced { 0..streams } else { index..index + 1 };
                    let packet = first.map(|event| event.packet_offset());
                    affected.for_each(|stream| spans.note_loss(stream, packet));
                }
                pick(&events, &self.matches, criteria, &mut place.picks);
                continue;
            }
            let Some(piece) = track.piece(place.unread) else { return Ok(None) };
            for piece in track.head.iter().chain([piece]) {
                place.reader.start(schema, &piece.accepted(track.key)).map_err(|fault| {
                    anyhow!("the trigger cannot read a packet of {}: {fault}", track.name)
                })?;
            }
            (place.unread, place.hidden) = (place.unread + 1, piece.timing.hidden);
            place.begin = piece.begin;
            place.loss = piece.loss;
        }
        let Some(events) = place.reader.events(schema) else { return Ok(None) };
        Ok(Some(turn_of(place.time(track, &events, place.picks[place.taken].0), track)))
    }
}

impl Place {
    #[inline]
    fn time(&self, track: &Track, events: &Events<'_>, index: u32) -> Nanos {
        let cycles = events.records()[index as usize].cycles;
        track.clock.as_ref().map_or(self.begin, |clock| true_time(clock, cycles, self.hidden))
    }

    /// Looks at the picks of its batch up to `until`.
    fn take(
        &mut self,
        schema: &Schema,
        (stream, track): (usize, &Track),
        criteria: &mut Criteria,
        until: Nanos,
        hits: &mut Vec<Hit>,
    ) {
        let Some(events) = self.reader.events(schema) else { return };
        while let Some(&(index, is_match)) = self.picks.get(self.taken) {
            let (event, time) = (events.get(index as usize), self.time(track, &events, index));
            if turn_of(time, track) > until {
                return;
            }
            self.taken += 1;
            if is_match {
                let cause = Cause::Event(event.class_index());
                hits.push(Hit { begin: time, end: time, track: Some(stream), cause });
            }
            if let Some(spans) = &mut criteria.spans {
                spans.apply(stream, &event, time, |overrun| hits.push(overrun.into()));
            }
        }
    }
}

/// An event that is later than the end of its stream would hold up those behind it for ever.
#[inline]
fn turn_of(time: Nanos, track: &Track) -> Nanos {
    if time > track.reached { NEVER } else { time }
}

fn pick(events: &Events<'_>, matches: &[u32], criteria: &Criteria, picks: &mut Vec<(u32, bool)>) {
    let Some(spans) = &criteria.spans else {
        return picks.extend(matches.iter().map(|&index| (index, true)));
    };
    let mut matches = matches.iter().peekable();
    for (index, record) in (0..).zip(events.records()) {
        let is_match = matches.next_if_eq(&&index).is_some();
        if is_match || spans.needs(record.class as usize) {
            picks.push((index, is_match));
        }
    }
}
