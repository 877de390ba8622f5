//! Holding counts, locks, queues, the heap and plotted values to assertions.

use super::check_assertion::{AssertionCheck, crossing};
use super::details::LockTally;
use super::directory::Directory;
use super::durations::{LocatedSpan, SpanTally};
use super::figure::Level;
use super::figures::{Judgement, Outcome};
use super::object_figures::Levels;
use crate::NoSubject;
use ctf_capture::counted;
use ctf_read::Nanos;

pub(super) const GAP: &str = "the trace has a gap";

impl AssertionCheck<'_, '_> {
    /// With a `doubt`, what is not known may break an assertion that holds.
    fn judge(
        &self,
        value: f64,
        found: String,
        doubt: Option<String>,
        worst: &[LocatedSpan],
    ) -> Judgement {
        match doubt {
            _ if !self.assertion.holds_for(value) => {
                self.conclude(Outcome::Failed, Some(value), found, worst)
            }
            Some(doubt) => self.doubt_for_gaps(value, format!("{found}, but {doubt}"), &[]),
            None => self.pass(value, found),
        }
    }

    fn gap_doubt(&self) -> Option<String> {
        self.builder.tally.details.has_gap.then(|| GAP.into())
    }

    pub fn open(&self, tally: &SpanTally) -> Judgement {
        if tally.count() == 0 {
            return self.conclude(Outcome::Failed, None, "there are no samples".into(), &[]);
        }
        let found = format!("{} of {} lack a begin or an end", tally.open, tally.count());
        self.judge(
            tally.open as f64,
            found,
            (tally.uncertain > 0).then(|| crossing(tally.uncertain)),
            &tally.unended.0,
        )
    }

    pub fn misses(&self, name: &str) -> Result<Judgement, NoSubject> {
        let (mut misses, mut all, mut late, mut is_doubtful) =
            (0, SpanTally::default(), Vec::new(), false);
        for (id, thread) in self.threads(name)? {
            let deadline = self.builder.deadline(&self.builder.names.thread_text(id));
            let deadline =
                deadline.ok_or(NoSubject::Lacking("that thread has been given no deadline"))?;
            let Some([_, responses]) = self.builder.activations(id, thread) else { continue };
            let is_over = |span: &&LocatedSpan| span.instance.length > deadline.length;
            late.extend(responses.longest.0.iter().chain(&responses.unended.0).filter(is_over));
            is_doubtful |= responses.unmeasured.0.iter().any(|span| is_over(&span));
            misses += deadline.misses(responses);
            all.merge(responses);
        }
        late.sort_by_key(|span: &LocatedSpan| -span.instance.length);
        let found = format!("{misses} in {}", counted(all.count(), "activation"));
        let is_rough = all.durations.as_ref().is_none_or(|all| all.is_rough);
        if (is_doubtful || is_rough) && self.assertion.holds_for(misses as f64) {
            let reason = format!("{found}, but the trace does not show how long some took");
            return Ok(self.conclude(Outcome::Uncertain, Some(misses as f64), reason, &[]));
        }
        Ok(self.judge(
            misses as f64,
            found,
            (all.uncertain > 0).then(|| crossing(all.uncertain)),
            &late,
        ))
    }

    /// With no name, all that serve as locks.
    pub fn locks(&self, name: &str, must_be_lock: bool) -> Result<Vec<&LockTally>, NoSubject> {
        let locks = self.directories.locks(must_be_lock || name.is_empty());
        let all = match name.is_empty() && locks.all().next().is_some() {
            true => locks.all().collect(),
            false => locks.called(name)?,
        };
        Ok(all.into_iter().copied().collect())
    }

    pub fn contention(&self, name: &str) -> Result<Judgement, NoSubject> {
        let counts = self.locks(name, true)?.into_iter().map(LockTally::contention);
        let (waits, calls) = counts.fold((0, 0), |sums, more| (sums.0 + more.0, sums.1 + more.1));
        let percent = waits as f64 / calls as f64 * 100.0;
        Ok(self.judge(
            percent,
            format!("{percent:.2}%: {waits} of {} had to wait", counted(calls, "call")),
            self.gap_doubt(),
            &[],
        ))
    }

    pub fn failed_sends(&self, name: &str) -> Result<Judgement, NoSubject> {
        if !self.builder.plan.has_overflows() {
            return Err(NoSubject::Lacking("no rule says which sends fail"));
        }
        let count = self
            .directories
            .queues()
            .called(name)?
            .iter()
            .filter_map(|queue| queue.failed_sends)
            .sum();
        Ok(self.judge(
            count as f64,
            format!("{} failed", counted(count, "send")),
            self.gap_doubt(),
            &[],
        ))
    }

    pub fn extreme(&self, is_max: bool, level: &Level) -> Result<Judgement, NoSubject> {
        let (details, origin) = (&self.builder.tally.details, self.builder.origin_ns());
        let (all, doubt): (Vec<Levels>, _) = match level {
            Level::Depth(name) => {
                let queues = self.directories.queues().called(name)?;
                let doubt = depth_doubt(queues.iter().map(|queue| queue.unknown_depths).sum());
                (queues.iter().filter_map(|queue| queue.depth).collect(), doubt)
            }
            Level::Heap => {
                let heap = details
                    .heap_figures(origin)
                    .ok_or(NoSubject::Lacking("no event tells of an allocation"))?;
                (
                    vec![heap.bytes.ok_or(NoSubject::Lacking(
                        "the trace does not have the sizes of blocks",
                    ))?],
                    heap.doubt,
                )
            }
            Level::Value(name) => {
                let lines = details.value_figures(self.builder.names, origin).into_iter();
                // The name of a plot stands for all the lines that it is split into.
                let is_of_plot = |title: &str| {
                    title.strip_prefix(&**name).is_some_and(|rest| rest.starts_with(": "))
                };
                // Otherwise a line goes by its own part, as the recorder's values do.
                let is_own_part =
                    |title: &str| title.split_once(": ").is_some_and(|(_, own)| own == name);
                let is_title =
                    |line: &crate::ValueFigures| line.name == *name || is_of_plot(&line.name);
                let has_title = lines.as_slice().iter().any(is_title);
                let lines = lines.map(|line| {
                    let is_meant =
                        if has_title { is_of_plot(&line.name) } else { is_own_part(&line.name) };
                    (if is_meant { name.clone() } else { line.name }, line.levels)
                });
                let lines = Directory::new("plotted value", lines);
                (lines.called(name)?.into_iter().copied().collect(), None)
            }
        };
        let extremes = all.iter().map(|levels| if is_max { levels.max } else { levels.min });
        let sign = if is_max { 1.0 } else { -1.0 };
        let extreme = extremes.max_by(|a, b| (a.value * sign).total_cmp(&(b.value * sign)));
        let extreme =
            extreme.ok_or(NoSubject::Lacking("the trace does not show how deep that queue is"))?;
        let samples = counted(all.iter().map(|levels| levels.samples).sum(), "sample");
        let found = format!("{} at {}, in {samples}", extreme.value, Nanos(extreme.time_ns));
        Ok(self.judge(extreme.value, found, doubt.or_else(|| self.gap_doubt()), &[]))
    }
}

pub(super) fn depth_doubt(sends: u64) -> Option<String> {
    (sends > 0).then(|| format!("after {} the depth is not known", counted(sends, "send")))
}
