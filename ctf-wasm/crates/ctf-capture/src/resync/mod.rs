//! Getting past damage in a stream that has no packets to resume at.
//!
//! The scan runs freely until an event fails or its time is strange. The events from there are
//! then read ahead as a chain. If the chain holds, nothing was wrong. If it breaks, at a fault, fill
//! or text, every offset around the break is tried, and the reading that best fits the stream's
//! habits is taken.

mod chain;
mod choice;
mod habits;
mod path;
mod region;
mod repair;
mod scale;
mod timekeeping;
mod torn;

use crate::source::{ByteSource, Need};
use crate::time::{EventClock, GapBefore};
use crate::trial::LOOKAHEAD;
use crate::{NoticeKind, Schema};
use chain::{ChainEnd, ChainedEvent, EventChain};
use ctf_core::{Bits, Cursor, Cycles, Record, TimeGuard, Window};
use habits::StreamHabits;
use repair::{Repair, RepairVerdict, TimedEvent};
use scale::TimeScale;
use std::collections::VecDeque;
use std::sync::Arc;

/// Stray bytes may decode as this many events before they fail, so the end of a chain proves nothing.
const UNVERIFIED: usize = 8;
/// Once this many events are learnt from, only damage is worth learning more for.
const ENOUGH_LEARNT: u32 = 2000;

/// The stream being read.
pub(crate) struct ResyncContext<'a> {
    pub schema: &'a Schema,
    /// Where its positions count from.
    pub offset: u64,
    /// The number of its events so far.
    pub events: u64,
    pub slots: &'a mut [u64],
}

pub(crate) enum Decision {
    /// Scan on under the cursor's guard, and call [`Resync::doubt`] when that stops.
    Scan,
    /// Take this many events, whatever their times.
    Trust(usize),
    Report(u64, NoticeKind),
}

#[derive(Clone)]
enum ResyncPhase {
    Review,
    Repair(Box<Repair>),
    Trust(usize),
    Report(u64, NoticeKind),
    Jump(Bits),
    Shift(u64),
}

/// Moves `cursor` back before the last of `records`, which may yet prove torn, and returns the
/// number of the others. `clock` is the time before them all.
pub(crate) fn hold_back_last(cursor: &mut Cursor, clock: Cycles, records: &[Record]) -> usize {
    let Some((last, others)) = records.split_last() else { return 0 };
    (cursor.position, cursor.clock) =
        (last.position, others.last().map_or(clock, |record| record.cycles));
    others.len()
}

#[derive(Clone)]
pub(crate) struct Resync {
    scale: TimeScale,
    tasks: VecDeque<ResyncPhase>,
    /// Whether an event has been passed on, so that the cursor's clock means something.
    has_past: bool,
    /// Shared with bookmarks, since it is large and soon stops changing.
    habits: Arc<StreamHabits>,
    /// None if the caller judges the times.
    clock: Option<EventClock>,
    /// What lies before the next event that is planned for.
    gap_before: GapBefore,
    /// What makes true times of those that are scanned now, modulo 2^64.
    pub shift: u64,
}

impl Resync {
    pub fn new(schema: &Schema, cursor: &Cursor, judges_times: bool) -> Self {
        let facts = &schema.streams[cursor.stream as usize];
        let (scale, habits) = (TimeScale::new(facts), Arc::new(StreamHabits::new(facts.classes)));
        let clock = (judges_times && scale.has_time()).then(|| EventClock::new(facts.format));
        let (tasks, gap_before) = ([ResyncPhase::Review].into(), GapBefore::Nothing);
        Self { scale, tasks, has_past: false, habits, clock, gap_before, shift: 0 }
    }

    /// Drops what was planned, to read on from the end of an event or of a gap.
    pub fn start_again(&mut self, has_past: bool) {
        self.has_past = has_past;
        self.doubt();
    }

    /// Whether it has nothing to repair or report.
    pub fn is_at_rest(&self) -> bool {
        self.tasks.iter().all(|task| {
            matches!(task, ResyncPhase::Review | ResyncPhase::Trust(_) | ResyncPhase::Shift(_))
        })
    }

    /// Its size in memory, without what it shares with `other`.
    pub fn bytes_beside(&self, other: Option<&Self>) -> usize {
        let is_shared = other.is_some_and(|other| Arc::ptr_eq(&self.habits, &other.habits));
        size_of::<Self>()
            + self.tasks.len() * size_of::<ResyncPhase>()
            + if is_shared { 0 } else { self.habits.bytes() }
    }

    pub fn doubt(&mut self) {
        self.tasks.clear();
        self.tasks.push_back(ResyncPhase::Review);
    }

    /// Notes that `count` more events were passed on.
    pub fn passed(&mut self, count: usize) {
        self.has_past |= count > 0;
        if let Some(ResyncPhase::Trust(left)) = self.tasks.front_mut() {
            *left -= count;
        }
    }

    pub fn decide(
        &mut self,
        mut context: ResyncContext<'_>,
        cursor: &mut Cursor,
        source: &impl ByteSource,
    ) -> Result<Decision, Need> {
        cursor.guard = TimeGuard::OFF;
        loop {
            match self.tasks.front_mut() {
                None => {
                    cursor.guard.longest_step = self.scale.unquestioned();
                    return Ok(Decision::Scan);
                }
                Some(&mut ResyncPhase::Trust(count @ 1..)) => return Ok(Decision::Trust(count)),
                Some(ResyncPhase::Review) => self.review(&mut context, cursor, source)?,
                Some(ResyncPhase::Repair(repair)) => {
                    let mut verdicts = Vec::new();
                    let is_passed = repair.advance(
                        &mut context,
                        cursor,
                        Arc::make_mut(&mut self.habits),
                        source,
                        &mut verdicts,
                    )?;
                    let repair = self.tasks.pop_front();
                    self.plan(&mut context, cursor, (verdicts, &[]), source);
                    self.tasks.extend(if is_passed { Some(ResyncPhase::Review) } else { repair });
                    continue;
                }
                Some(_) => {}
            }
            match self.tasks.pop_front() {
                Some(ResyncPhase::Report(offset, kind)) => {
                    return Ok(Decision::Report(offset, kind));
                }
                Some(ResyncPhase::Jump(position)) => cursor.position = position,
                Some(ResyncPhase::Shift(shift)) => self.shift = shift,
                _ => {}
            }
        }
    }

    fn review(
        &mut self,
        context: &mut ResyncContext<'_>,
        cursor: &Cursor,
        source: &impl ByteSource,
    ) -> Result<(), Need> {
        let EventChain { links, ending } =
            EventChain::follow(context, &self.scale, cursor, self.has_past, source)?;
        let end = links.last().map_or(cursor.position, |last| last.end);
        // A repair must have the break in its first region.
        let distant = links.partition_point(|link| end.0 - link.start.0 > 4 * LOOKAHEAD as u64);
        let but_last = |count| links.len().saturating_sub(count);
        let count = match ending {
            ChainEnd::Open => but_last(UNVERIFIED).max(1),
            ChainEnd::Clean | ChainEnd::Cut => links.len(),
            ChainEnd::Fill => but_last(1).max(distant),
            ChainEnd::Broken => but_last(UNVERIFIED).max(distant),
        };
        let trusted = &links[..count];
        let step = |(index, link): (usize, &ChainedEvent)| {
            Some(link.step).filter(|_| self.has_past || index > 0)
        };
        let mut steps: Vec<_> = links.iter().enumerate().map(step).collect();
        if self.habits.events < ENOUGH_LEARNT {
            // Where damage comes early, the events just before it are all there is to learn from.
            let teachers = if ending == ChainEnd::Broken { count.max(but_last(2)) } else { count };
            for (link, &step) in links[..teachers].iter().zip(&steps) {
                self.learn(context, cursor, link, step, source);
            }
        }
        steps.truncate(count);
        let placed = |&ChainedEvent { start, end, class, time, .. }: &ChainedEvent| TimedEvent {
            start,
            end,
            class,
            time,
        };
        let verdicts = trusted.iter().map(placed).map(RepairVerdict::Event).collect();
        let beyond: Vec<_> = links[count..].iter().map(placed).collect();
        self.plan(context, cursor, (verdicts, &beyond), source);
        let forwards = steps.into_iter().flatten().filter(|&step| !self.scale.is_back(step));
        // A few events say little of the pace, and so can only slow it.
        let earlier = self.scale.pace.filter(|_| count < UNVERIFIED);
        self.scale.pace = forwards.chain(earlier).max().or(self.scale.pace);
        if !matches!(ending, ChainEnd::Open | ChainEnd::Clean) {
            let position = trusted.last().map_or(cursor.position, |last| last.end);
            let clock =
                trusted.last().map(|last| last.time).or(self.has_past.then_some(cursor.clock));
            let repair = Repair::new(position, clock, end, context.events + count as u64);
            self.tasks.push_back(ResyncPhase::Repair(Box::new(repair)));
        } else if ending == ChainEnd::Open && self.clock.is_some_and(|clock| clock.is_learning()) {
            self.tasks.push_back(ResyncPhase::Review);
        }
        Ok(())
    }

    fn learn(
        &mut self,
        context: &mut ResyncContext<'_>,
        cursor: &Cursor,
        link: &ChainedEvent,
        step: Option<u64>,
        source: &impl ByteSource,
    ) {
        let first = link.start.floor_bytes();
        let window = Window::new(source.at(context.offset + first), first);
        let header = context.schema.program().read_event_header(
            cursor.stream,
            link.start,
            window,
            context.slots,
        );
        if let Some(header) = header {
            Arc::make_mut(&mut self.habits).learn(
                link.class,
                step,
                ((header.end.0 % 8) as u8, window.between(header.end, link.end)),
            );
        }
    }
}
