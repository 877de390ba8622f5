//! What happened in one row of a lane, in bounded memory and at several resolutions.
//!
//! Neighbours that fit in a *grain* of time merge, and anything longer stays as it is. Above those
//! entries, each level has one for every few below, so that a wide view looks at few.

use ctf_model::analyzer::{Activity, Span, SpanRole, Time, ValueRange};
use ctf_model::names::Symbol;

const FAN_BITS: usize = 3;
const FAN: usize = 1 << FAN_BITS;

pub(super) trait Mergeable: Copy {
    /// Things that were merged over this many pixels are worth reading again.
    const ROUGH_PIXELS: Time = 2;

    /// Takes in what follows it.
    fn merge(&mut self, later: &Self);
    /// The number of things that it stands for.
    fn count(&self) -> u32;
}

#[derive(Clone, Copy)]
pub(super) struct DigestEntry<C> {
    pub begin: Time,
    pub end: Time,
    pub content: C,
}

impl<C: Mergeable> DigestEntry<C> {
    pub fn at(time: Time, content: C) -> Self {
        Self { begin: time, end: time, content }
    }

    pub fn length(&self) -> Time {
        self.end - self.begin
    }

    /// Takes in `later` if both fit in a grain, and says whether they do.
    #[inline]
    pub fn absorb(&mut self, later: &Self, grain: Time) -> bool {
        let fits = later.end - self.begin < grain;
        if fits {
            self.end = later.end;
            self.content.merge(&later.content);
        }
        fits
    }
}

pub(super) struct Digest<C> {
    entries: Vec<DigestEntry<C>>,
    levels: Vec<Vec<DigestEntry<C>>>,
}

impl<C> Default for Digest<C> {
    fn default() -> Self {
        Self { entries: Vec::new(), levels: Vec::new() }
    }
}

impl<C: Mergeable> Digest<C> {
    pub fn entries(&self) -> &[DigestEntry<C>] {
        &self.entries
    }

    /// Says whether it took a new entry.
    #[inline]
    pub fn push(&mut self, entry: DigestEntry<C>, grain: Time) -> bool {
        let is_new = !self.entries.last_mut().is_some_and(|last| last.absorb(&entry, grain));
        if is_new {
            self.append(entry);
        }
        is_new
    }

    fn append(&mut self, entry: DigestEntry<C>) {
        if self.entries.len().is_multiple_of(FAN) {
            self.raise();
        }
        push_sparingly(&mut self.entries, entry);
    }

    /// Brings the levels up to date with the entries, none of which will change any more.
    fn raise(&mut self) {
        for level in 0.. {
            let (lower, upper) = self.levels.split_at_mut(level);
            let below = lower.last().unwrap_or(&self.entries);
            let mut new = Vec::new();
            let parents = upper.first_mut().unwrap_or(&mut new);
            let groups = below[parents.len() * FAN..].chunks_exact(FAN);
            if groups.len() == 0 {
                return;
            }
            for group in groups {
                let mut parent = group[0];
                group[1..].iter().for_each(|later| _ = parent.absorb(later, Time::MAX));
                push_sparingly(parents, parent);
            }
            self.levels.extend((!new.is_empty()).then_some(new));
        }
    }

    /// How many entries it would have with this grain.
    pub fn size_at(&self, grain: Time) -> usize {
        let mut begin = None;
        let starts_anew = |entry: &&DigestEntry<C>| {
            begin.take_if(|begin| entry.end - *begin >= grain);
            begin.is_none().then(|| begin = Some(entry.begin)).is_some()
        };
        self.entries.iter().filter(starts_anew).count()
    }

    pub fn coarsen(&mut self, grain: Time) {
        self.entries.dedup_by(|later, earlier| earlier.absorb(later, grain));
        self.entries.shrink_to_fit();
        self.levels.clear();
        let last = self.entries.pop();
        self.raise();
        self.entries.extend(last);
    }

    /// The last entry that ends before `time`.
    pub fn before(&self, time: Time) -> Option<&DigestEntry<C>> {
        self.entries[..self.entries.partition_point(|entry| entry.end < time)].last()
    }

    /// The entries that reach into a range, with those that fit in `grain` taken together.
    pub fn within(
        &self,
        begin: Time,
        end: Time,
        grain: Time,
    ) -> impl Iterator<Item = &DigestEntry<C>> {
        let mut index = self.entries.partition_point(|entry| entry.end < begin);
        std::iter::from_fn(move || {
            let (mut found, mut step) = (self.entries.get(index).filter(|it| it.begin <= end)?, 1);
            for level in &self.levels {
                let parent =
                    index.is_multiple_of(step * FAN).then(|| level.get(index / (step * FAN)));
                match parent.flatten().filter(|parent| parent.length() < grain && parent.end <= end)
                {
                    Some(parent) => (found, step) = (parent, step * FAN),
                    None => break,
                }
            }
            index += step;
            Some(found)
        })
    }

    /// All that it holds, as one.
    pub fn whole(&self) -> Option<DigestEntry<C>> {
        self.within(Time::MIN, Time::MAX, Time::MAX).copied().reduce(|mut whole, later| {
            whole.absorb(&later, Time::MAX);
            whole
        })
    }
}

/// Doubling would waste up to half of the budget.
fn push_sparingly<T>(items: &mut Vec<T>, item: T) {
    if items.len() == items.capacity() {
        items.reserve_exact(items.len() / 4 + 1);
    }
    items.push(item);
}

/// A number of events.
#[derive(Clone, Copy)]
pub(super) struct Ticks(pub u32);

impl Mergeable for Ticks {
    /// A wider bar still has the right height.
    const ROUGH_PIXELS: Time = 5;

    #[inline]
    fn merge(&mut self, later: &Self) {
        self.0 = self.0.saturating_add(later.0);
    }

    fn count(&self) -> u32 {
        self.0
    }
}

/// The values of a number of events.
#[derive(Clone, Copy)]
pub(super) struct SampleRange(pub u32, pub ValueRange);

impl Mergeable for SampleRange {
    #[inline]
    fn merge(&mut self, Self(count, later): &Self) {
        let ValueRange { lowest, highest, .. } = self.1;
        self.0 = self.0.saturating_add(*count);
        self.1 = ValueRange {
            lowest: lowest.min(later.lowest),
            highest: highest.max(later.highest),
            ..*later
        };
    }

    fn count(&self) -> u32 {
        self.0
    }
}

/// How a span is to be coloured. When spans merge, one of the highest style gives the label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SpanStyle {
    Idle,
    Waiting,
    Ready,
    Running,
    /// By its label.
    Plain,
}

#[derive(Clone, Copy)]
pub(super) struct Spans {
    pub count: u32,
    pub label: Symbol,
    /// The nanoseconds of the spans that neither wait nor idle.
    pub busy: f32,
    pub style: SpanStyle,
    pub lacks_begin: bool,
    pub lacks_end: bool,
    /// The base 2 logarithm of the length of the one that gave its label.
    weight: u8,
}

impl DigestEntry<Spans> {
    /// A span with no begin reaches back no further than the one before it.
    pub fn of(span: &Span, previous_end: Option<Time>) -> Self {
        let (Span { label, lacks_begin, .. }, lacks_end) = (*span, span.lacks_end());
        let begin = span.begin.time.max(previous_end.unwrap_or(Time::MIN));
        let end = span.end.max(begin);
        let style = match span.role {
            SpanRole::Turn { is_idle: true, .. } | SpanRole::Thread { is_idle: true, .. } => {
                SpanStyle::Idle
            }
            SpanRole::Thread { activity: Activity::Running, .. } => SpanStyle::Running,
            SpanRole::Thread { activity: Activity::Ready, .. } => SpanStyle::Ready,
            SpanRole::Thread { .. } => SpanStyle::Waiting,
            _ => SpanStyle::Plain,
        };
        let busy = if style >= SpanStyle::Running { (end - begin) as f32 } else { 0.0 };
        let weight = (end - begin).checked_ilog2().unwrap_or(0) as u8;
        Self {
            begin,
            end,
            content: Spans { count: 1, label, busy, style, lacks_begin, lacks_end, weight },
        }
    }
}

impl Mergeable for Spans {
    #[inline]
    fn merge(&mut self, later: &Self) {
        let chief =
            if (later.style, later.weight) > (self.style, self.weight) { *later } else { *self };
        *self = Self {
            count: self.count.saturating_add(later.count),
            busy: self.busy + later.busy,
            lacks_begin: self.lacks_begin,
            lacks_end: later.lacks_end,
            ..chief
        };
    }

    fn count(&self) -> u32 {
        self.count
    }
}
