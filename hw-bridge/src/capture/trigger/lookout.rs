//! Reading the history's new events in the order of time, for those that match.

use super::criteria::Criteria;
use super::history::{FOREVER, History, NEVER, Track};
use super::hit::{Cause, Hit};
use super::piece::{Loss, Piece};
use crate::capture::roll::Roll;
use anyhow::{Result, anyhow};
use ctf_capture::{Events, LiveReader, Schema};
use ctf_core::Nanos;
use ctf_read::Sieve;

/// It pauses after about this many hits, so that they take little memory.
const ROUND: usize = 1024;

/// Why an event needs a look.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pick {
    Match,
    Span,
}

/// The place in one stream.
#[derive(Default)]
struct Place {
    reader: LiveReader,
    /// The number of the first piece that the reader has not had.
    unread: u64,
    /// Of the piece in hand: the time for events that have none.
    begin: Nanos,
    loss: Option<Loss>,
    /// The indexes of the events in its batch that need a look.
    picks: Vec<(u32, Pick)>,
    /// How many of those have had it.
    taken: usize,
}

#[derive(Default)]
pub struct Lookout {
    places: Vec<Place>,
    sieve: Sieve,
    /// Of the batch in hand: what the filter matches, and what the spans need.
    matches: Vec<u32>,
    needed: Vec<u32>,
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
        (criteria, roll): (&mut Criteria, &mut Roll),
        until: Nanos,
        hits: &mut Vec<Hit>,
    ) -> Result<bool> {
        self.places.resize_with(history.tracks.len(), Place::default);
        while hits.len() < ROUND {
            // The stream whose next pick is the earliest, and the time of the earliest other.
            let (mut first, mut second) = ((FOREVER, None), FOREVER);
            for (index, track) in history.tracks.iter().enumerate() {
                let Some(time) = self.next_time(schema, (index, track), criteria, roll)? else {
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
        roll: &mut Roll,
    ) -> Result<Option<Nanos>> {
        let (streams, place) = (self.places.len(), &mut self.places[index]);
        while place.taken >= place.picks.len() {
            let Some(is_new_piece) = place.read_batch(schema, track)? else { return Ok(None) };
            let Some(events) = place.reader.events(schema) else { continue };
            roll.see(index, &events);
            if let Some(filter) = &criteria.filter {
                self.sieve.sift(filter, index, &events, &mut self.matches);
            }
            if let Some(spans) = &mut criteria.spans {
                if let Some(loss) = place.loss.filter(|_| is_new_piece) {
                    let first = events.iter().next().filter(|_| loss == Loss::Within);
                    let packet = first.map(|event| event.packet_offset());
                    let affected =
                        if loss == Loss::Unplaced { 0..streams } else { index..index + 1 };
                    affected.for_each(|stream| spans.note_loss(stream, packet));
                }
                let clock = track.clock.as_ref().filter(|_| place.loss.is_none());
                let time = clock.map(|clock| move |cycles| clock.nanos(cycles));
                spans.select(&events, time, &mut self.needed);
            }
            let matches = self.matches.iter().map(|&index| (index, Pick::Match));
            let needed = self.needed.iter().map(|&index| (index, Pick::Span));
            place.picks.clear();
            place.picks.extend(matches.chain(needed));
            place.picks.sort();
            place.taken = 0;
        }
        let Some(events) = place.reader.events(schema) else { return Ok(None) };
        Ok(Some(turn_of(place.time(track, &events, place.picks[place.taken].0), track)))
    }
}

impl Place {
    /// Has the reader take the next batch, if there is one, and says whether a piece starts with it.
    fn read_batch(&mut self, schema: &Schema, track: &Track) -> Result<Option<bool>> {
        if self.reader.next_events(schema).is_some() {
            return Ok(Some(false));
        }
        let Some(first) = track.piece(self.unread) else { return Ok(None) };
        (self.begin, self.loss) = (first.begin, first.loss);
        let is_alike = |piece: &&Piece| piece.loss.is_none() && track.clock.is_some();
        let pieces =
            track.pieces.range((self.unread - track.first) as usize..).take_while(is_alike);
        let count = self.reader.gather(schema, pieces.map(|piece| piece.accepted(track.key)));
        self.unread += count.max(1) as u64;
        if count == 0 {
            for piece in track.head.iter().chain([first]) {
                self.reader.start(schema, &piece.accepted(track.key)).map_err(|fault| {
                    anyhow!("the trigger cannot read a packet of {}: {fault}", track.name)
                })?;
            }
            self.reader.next_events(schema);
        }
        Ok(Some(true))
    }

    #[inline]
    fn time(&self, track: &Track, events: &Events<'_>, index: u32) -> Nanos {
        let cycles = events.records()[index as usize].cycles;
        track.clock.as_ref().map_or(self.begin, |clock| clock.nanos(cycles))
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
        while let Some(&(index, pick)) = self.picks.get(self.taken) {
            let (event, time) = (events.get(index as usize), self.time(track, &events, index));
            if turn_of(time, track) > until {
                return;
            }
            self.taken += 1;
            if pick == Pick::Match {
                let cause = Cause::Event(event.class_index());
                hits.push(Hit { begin: time, end: time, track: Some(stream), cause });
            } else if let Some(spans) = &mut criteria.spans {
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
