//! Stretches of time that do not overlap, in their order.

use ctf_model::analyzer::Time;
use std::collections::VecDeque;

#[derive(Clone, Copy)]
pub(crate) struct Stretch<T> {
    pub begin: Time,
    /// The first time after it.
    pub end: Time,
    pub what: T,
    /// Whether it is still under way, and so only here for the moment.
    pub is_open: bool,
}

pub(crate) struct Timeline<T>(VecDeque<Stretch<T>>);

impl<T> Default for Timeline<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T: Copy> Timeline<T> {
    /// Adds what of it comes after all the others.
    #[inline]
    pub fn push(&mut self, mut new: Stretch<T>) {
        new.begin = self.0.back().map_or(new.begin, |last| last.end.max(new.begin));
        if new.begin < new.end {
            self.0.push_back(new);
        }
    }

    /// Adds it beneath those that lie inside it, which have come before.
    #[inline]
    pub fn push_beneath(&mut self, outer: Stretch<T>) {
        if self.0.back().is_some_and(|last| last.begin >= outer.begin) {
            let inner = self.0.split_off(self.0.partition_point(|known| known.begin < outer.begin));
            for stretch in inner {
                self.push(Stretch { end: stretch.begin.min(outer.end), ..outer });
                self.push(stretch);
            }
        }
        self.push(outer);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Those that end after `time`.
    pub fn after(&self, time: Time) -> impl Iterator<Item = &Stretch<T>> {
        self.0.range(self.0.partition_point(|known| known.end <= time)..)
    }

    /// Those that begin before `time`, the latest first.
    pub fn before(&self, time: Time) -> impl Iterator<Item = &Stretch<T>> {
        self.0.range(..self.0.partition_point(|known| known.begin < time)).rev()
    }

    /// All of them, the latest first.
    pub fn backwards(&self) -> impl Iterator<Item = &Stretch<T>> + Clone {
        self.0.iter().rev()
    }

    pub fn at(&self, time: Time) -> Option<&Stretch<T>> {
        self.after(time).next().filter(|stretch| stretch.begin <= time)
    }

    /// Cuts the time from `begin` to `end` into pieces, each with the stretch that it is in.
    pub fn pieces(
        &self,
        mut begin: Time,
        end: Time,
    ) -> impl Iterator<Item = (Time, Time, Option<&Stretch<T>>)> {
        let mut later = self.after(begin).peekable();
        std::iter::from_fn(move || {
            let from = Some(begin).filter(|&begin| begin < end)?;
            let own = later.next_if(|stretch| stretch.begin <= from);
            let next = own.map(|stretch| stretch.end).or_else(|| Some(later.peek()?.begin));
            begin = next.map_or(end, |next| next.min(end));
            Some((from, begin, own))
        })
    }

    /// Drops those that are open, and those that end by `horizon`.
    pub fn trim(&mut self, horizon: Option<Time>) {
        let closed = self.0.iter().rev().take_while(|stretch| stretch.is_open).count();
        self.0.truncate(self.0.len() - closed);
        if let Some(horizon) = horizon {
            let capacity = 2 * self.0.len();
            self.0.drain(..self.0.partition_point(|known| known.end <= horizon));
            self.0.shrink_to(capacity);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_the_time_and_inner_stretches_lie_on_top() {
        let mut timeline = Timeline::default();
        for (begin, end, what) in [(12, 14, 'b'), (15, 16, 'c'), (10, 20, 'a'), (30, 40, 'd')] {
            timeline.push_beneath(Stretch { begin, end, what, is_open: false });
        }
        let pieces = timeline
            .pieces(5, 35)
            .map(|(begin, end, its)| format!("{begin}{}{end}", its.map_or('-', |its| its.what)));
        assert_eq!(
            pieces.collect::<Vec<_>>().join(" "),
            "5-10 10a12 12b14 14a15 15c16 16a20 20-30 30d35"
        );
    }
}
