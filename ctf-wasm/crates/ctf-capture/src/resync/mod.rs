//! Getting past damage in a stream that has no packets to resume at.
//!
//! The scan runs freely until an event fails or its time is strange. The events from there are
//! then read ahead as a chain. If the chain holds, nothing was wrong: an undamaged stream never
//! loses an event. If it breaks, each following offset is tried until the ids and times of a chain
//! are convincing.

mod chain;
mod evidence;
mod search;

use crate::source::{Need, Source};
use crate::{NoticeKind, Schema};
use chain::{Chain, Ending, Link, Reach};
use ctf_core::{Bits, Cursor, TimeGuard};
use evidence::Scale;
use search::Search;
use std::collections::VecDeque;

/// The events read ahead of a doubt.
const CHAIN_EVENTS: usize = 64;
/// Stray bytes may decode as this many events before they fail, so the end of a chain proves nothing.
const UNVERIFIED: usize = 8;

/// The stream being read.
pub(crate) struct Context<'a> {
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

enum Task {
    Review,
    Search(Box<Search>),
    Trust(usize),
    Report(u64, NoticeKind),
    Jump(Bits),
}

pub(crate) struct Resync {
    scale: Scale,
    tasks: VecDeque<Task>,
    /// Whether an event has been passed on, so that the cursor's clock means something.
    has_past: bool,
    /// Whether the next event was vouched for by a search.
    is_resumed: bool,
}

impl Resync {
    pub fn new(schema: &Schema, cursor: &Cursor) -> Self {
        let scale = Scale::new(&schema.streams[cursor.stream as usize]);
        Self { scale, tasks: [Task::Review].into(), has_past: false, is_resumed: false }
    }

    pub fn doubt(&mut self) {
        self.tasks.clear();
        self.tasks.push_back(Task::Review);
    }

    /// Notes that `count` more events were passed on.
    pub fn passed(&mut self, count: usize) {
        self.has_past |= count > 0;
        if let Some(Task::Trust(left)) = self.tasks.front_mut() {
            *left -= count;
        }
    }

    pub fn decide(
        &mut self,
        mut context: Context<'_>,
        cursor: &mut Cursor,
        source: &impl Source,
    ) -> Result<Decision, Need> {
        cursor.guard = TimeGuard::OFF;
        loop {
            match self.tasks.front_mut() {
                None => {
                    cursor.guard.longest_step = self.scale.unquestioned();
                    return Ok(Decision::Scan);
                }
                Some(&mut Task::Trust(count @ 1..)) => return Ok(Decision::Trust(count)),
                Some(Task::Review) => self.review(&mut context, cursor, source)?,
                Some(Task::Search(search)) => {
                    let repair = search.run(&mut context, &self.scale, source)?;
                    let (offset, gap) = repair.gap;
                    self.trust(&context, &repair.kept);
                    self.tasks.extend([
                        Task::Report(offset, NoticeKind::Gap(gap)),
                        Task::Jump(repair.resume),
                        Task::Review,
                    ]);
                }
                Some(_) => {}
            }
            match self.tasks.pop_front() {
                Some(Task::Report(offset, kind)) => return Ok(Decision::Report(offset, kind)),
                Some(Task::Jump(position)) => (cursor.position, self.is_resumed) = (position, true),
                _ => {}
            }
        }
    }

    fn review(
        &mut self,
        context: &mut Context<'_>,
        cursor: &Cursor,
        source: &impl Source,
    ) -> Result<(), Need> {
        let reach = Reach { most: CHAIN_EVENTS, fewest: 2, has_past: self.has_past };
        let chain = Chain::follow(context, &self.scale, cursor, reach, source)?;
        let links = &chain.links[..];
        match chain.ending {
            Ending::Open => {
                self.trust(context, &links[..links.len().saturating_sub(UNVERIFIED).max(1)])
            }
            Ending::Clean => self.trust(context, links),
            _ => {
                let search = Search::new(chain, *cursor, self.has_past, &self.scale)
                    .resumed(self.is_resumed);
                self.tasks.push_back(Task::Search(Box::new(search)));
            }
        }
        self.is_resumed = false;
        Ok(())
    }

    /// Plans to pass `links` on, with a warning before each whose time steps back.
    fn trust(&mut self, context: &Context<'_>, links: &[Link]) {
        let stepped = links.iter().enumerate().skip(usize::from(!self.has_past));
        let mut planned = 0;
        for (index, link) in stepped.clone() {
            if let Some((cycles, wraps)) = self.scale.step_back(link.step) {
                let offset = context.offset + link.start.floor_bytes();
                self.tasks.extend([
                    Task::Trust(index - planned),
                    Task::Report(offset, NoticeKind::ClockStepsBack { cycles, wraps }),
                ]);
                planned = index;
            }
        }
        self.tasks.push_back(Task::Trust(links.len() - planned));
        let forwards =
            stepped.map(|(_, link)| link.step).filter(|&step| self.scale.step_back(step).is_none());
        // A few events say little of the pace, and so can only slow it.
        let earlier = self.scale.pace.filter(|_| links.len() < UNVERIFIED);
        self.scale.pace = forwards.chain(earlier).max().or(self.scale.pace);
    }
}
