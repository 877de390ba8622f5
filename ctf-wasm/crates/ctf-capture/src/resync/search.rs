//! Finding where events start again after damage, and which of those before it were whole.

use super::chain::{Chain, Ending, Link, Reach};
use super::evidence::Scale;
use super::{Context, UNVERIFIED};
use crate::source::{Need, Source};
use crate::survey::{Survey, fill_length, is_text};
use crate::trial::LOOKAHEAD;
use crate::{Cause, Gap};
use ctf_core::{Bits, Cursor};

/// The most events that are weighed at each place.
const CANDIDATE_EVENTS: usize = 16;
/// An event can start with this many zeros, but not with more.
const LEADING_FILL: usize = 64;
/// Less text than this in the middle of an event could be the event's own.
const INSERTED_TEXT: usize = 8;

/// What to do about one damaged place.
pub(super) struct Repair {
    /// The events before it that are whole.
    pub kept: Vec<Link>,
    pub gap: (u64, Gap),
    pub resume: Bits,
}

pub(super) struct Search {
    /// The events that lead up to the damage. The last of them may be part of it.
    before: Chain,
    /// Where they start.
    origin: Cursor,
    has_past: bool,
    /// How many of them need nothing after the damage to vouch for them.
    certain: usize,
    candidate: Bits,
    /// Once the search has ended: the events that it ended at, if any.
    after: Option<Vec<Link>>,
    survey: Option<(usize, Survey)>,
}

impl Search {
    pub fn new(before: Chain, origin: Cursor, has_past: bool, scale: &Scale) -> Self {
        let links = &before.links;
        let first_step = usize::from(!has_past);
        let is_doubtful = |&index: &usize| {
            !scale.keeps_pace(links[index].step, &links[first_step..index])
                && !scale.is_self_evident(&links[index..])
        };
        let certain = match (links.len().saturating_sub(UNVERIFIED).max(first_step)..links.len())
            .find(is_doubtful)
        {
            _ if !scale.has_time() || before.ending.is_natural(origin.end) => links.len(),
            found => Some(found.unwrap_or(links.len()))
                .filter(|&count| has_past || count > 1)
                .unwrap_or(0),
        };
        Self {
            before,
            origin,
            has_past,
            certain,
            candidate: origin.position,
            after: None,
            survey: None,
        }
    }

    /// The first event is certain if an earlier search ended at it.
    pub fn resumed(mut self, is_resumed: bool) -> Self {
        self.certain = self.certain.max(usize::from(is_resumed)).min(self.before.links.len());
        self
    }

    pub fn run(
        &mut self,
        context: &mut Context<'_>,
        scale: &Scale,
        source: &impl Source,
    ) -> Result<Repair, Need> {
        if self.after.is_none() {
            self.after = Some(self.find(context, scale, source)?);
        }
        let (links, resume) = (&self.before.links, self.candidate);
        let start = |kept: usize| {
            context.offset
                + links[..kept].last().map_or(self.origin.position, |last| last.end).floor_bytes()
        };
        let end = context.offset + resume.ceil_bytes();
        let (kept, survey) = match &mut self.survey {
            Some(started) => started,
            None => {
                let mut kept = self.count_whole(scale);
                if let Some(last) = links[..kept].last()
                    && holds_inserted_text(context.offset, last, end, source)?
                {
                    kept -= 1;
                }
                self.survey.insert((kept, Survey::new(start(kept))))
            }
        };
        let content = survey.extend_to(end, source)?;
        let cause = match self.before.ending {
            Ending::Fault(fault) if *kept == links.len() => Cause::BadEvent {
                packet: context.offset,
                number: context.events + *kept as u64 + 1,
                fault,
            },
            _ => Cause::Implausible,
        };
        let gap =
            Gap { length: end - survey.start, content, is_last: resume >= self.origin.end, cause };
        Ok(Repair { kept: links[..*kept].to_vec(), gap: (survey.start, gap), resume })
    }

    /// Moves the candidate to the first place where events are convincing, or else to the end.
    fn find(
        &mut self,
        context: &mut Context<'_>,
        scale: &Scale,
        source: &impl Source,
    ) -> Result<Vec<Link>, Need> {
        let stride = context.schema.program().event_alignment(self.origin.stream).0;
        let anchor = self.before.links[..self.certain].last();
        let reach = Reach {
            most: CANDIDATE_EVENTS,
            fewest: 0,
            has_past: self.has_past || anchor.is_some(),
        };
        // Only the last certain event can have swallowed the start of a true one.
        let floor = anchor.map_or(self.origin.position, |last| last.start).0 + 1;
        let mut cursor =
            Cursor { clock: anchor.map_or(self.origin.clock, |last| last.time), ..self.origin };
        loop {
            cursor.position = Bits(self.candidate.0.max(floor).next_multiple_of(stride));
            self.candidate = cursor.position.min(cursor.end);
            if cursor.position >= cursor.end {
                return Ok(Vec::new());
            }
            let previous = context.offset + (cursor.position.0 - 1) / 8;
            let bytes = source.get(previous, LOOKAHEAD * 2)?;
            let fill = fill_length(&bytes[..bytes.len().min(LOOKAHEAD)]);
            if fill > 2 * LEADING_FILL {
                self.candidate.0 += 8 * (fill - LEADING_FILL) as u64;
                continue;
            }
            let is_known = self
                .before
                .links
                .iter()
                .any(|link| link.end.0.next_multiple_of(stride) == cursor.position.0);
            if !is_known {
                let chain = Chain::follow(context, scale, &cursor, reach, source)?;
                let follows_line = bytes[0] == b'\n'
                    && !bytes.iter().take(INSERTED_TEXT).all(|&byte| is_text(byte));
                let is_inside = anchor.is_some_and(|last| cursor.position < last.end);
                let ends_naturally = chain.ending.is_natural(cursor.end)
                    && !(is_inside && self.before.ending.is_natural(cursor.end));
                if scale.is_convincing(
                    &chain,
                    reach.has_past,
                    ends_naturally,
                    follows_line && !is_inside,
                ) {
                    return Ok(chain.links);
                }
            }
            self.candidate.0 += 1;
        }
    }

    /// Beyond the certain events, one is whole if its time lies between its neighbours'.
    fn count_whole(&self, scale: &Scale) -> usize {
        let after = self.after.as_deref().unwrap_or_default();
        let is_between = |index: usize, link: &Link| match after.split_first() {
            Some((next, later)) if index == 0 && !self.has_past => {
                next.time >= link.time && scale.keeps_pace(next.time.0 - link.time.0, later)
            }
            Some((next, _)) => link.step < u64::MAX / 2 && link.time <= next.time,
            None => false,
        };
        let is_whole = |&(index, link): &(usize, &Link)| {
            link.end <= self.candidate && (index < self.certain || is_between(index, link))
        };
        self.before.links.iter().enumerate().take_while(is_whole).count()
    }
}

/// Whether the bytes from `event` to the offset `resume` are best read as one event with a
/// console's text in the middle of it.
fn holds_inserted_text(
    packet: u64,
    event: &Link,
    resume: u64,
    source: &impl Source,
) -> Result<bool, Need> {
    let start = packet + event.start.floor_bytes();
    let (length, span) = (event.end.ceil_bytes() - event.start.floor_bytes(), resume - start);
    if span > LOOKAHEAD as u64 || span < length + INSERTED_TEXT as u64 {
        return Ok(false);
    }
    let bytes = &source.get(start, span as usize)?[..span as usize];
    let text_before =
        bytes[..length as usize].iter().rev().take_while(|&&byte| is_text(byte)).count();
    let text_after = bytes[length as usize..].iter().take_while(|&&byte| is_text(byte)).count();
    let inserted = (span - length) as usize;
    Ok(text_after < inserted && text_before + text_after >= inserted)
}
