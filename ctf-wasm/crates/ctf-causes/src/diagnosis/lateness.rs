//! Periodic threads, interrupts and events that come late, and who ran meanwhile.

use super::outliers::Octaves;
use super::rhythm::{Beat, Rhythm};
use super::verdict::{Interval, Verdict};
use super::{FindingKind, Periodic};
use crate::account::{
    Cause, History, Ledger, Link, Party, PastState, PathFinder, Step, Stretch, ThreadState,
    Wording, length_text,
};
use ctf_model::analyzer::{Stamp, Time};
use ctf_model::names::{Symbol, ThreadId, grown};
use ctf_model::rules::RulePlan;
use std::collections::BTreeMap;

/// A beat is late by this part of its period or more,
const LATE_PART: Time = 5;
/// by this many times as much as the others ever are,
const RATIO: Time = 3;
/// and is one in this many at most.
const RARITY: u64 = 50;
/// The most beats of one source that await a judgement, and the most culprits that it tells apart.
const MOST_KEPT: usize = 8;
/// The most late threads that are put in the order of their priorities.
const MOST_RANKED: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    Thread(ThreadId),
    Interrupt(Symbol),
    /// The index of a series.
    Events(u32),
}

/// What has to follow a late beat before it counts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Proof {
    None,
    /// The same period goes on.
    SamePeriod,
    /// And the next beat makes up for it.
    SamePhase,
}

#[derive(Clone)]
struct LateBeat {
    beat: Beat,
    track: u32,
    /// Both are known once it has been examined.
    thread: Option<ThreadId>,
    cause: Option<Cause>,
    proof: Option<Proof>,
    /// Whether the next beat was early, and how many regular ones have come since.
    is_made_up: Option<bool>,
    regular_after: u32,
}

#[derive(Clone)]
struct Culprit {
    lateness: Octaves,
    worst: LateBeat,
    latest: Interval,
}

#[derive(Default)]
struct Record {
    lateness: Octaves,
    /// The intervals that are long enough to be late, whatever their reason.
    long: u64,
    pending: Vec<LateBeat>,
    culprits: Vec<Culprit>,
}

#[derive(Default)]
pub(super) struct Lateness {
    /// By the kind of source, and its number.
    rhythms: [Vec<Rhythm>; 2],
    interrupts: BTreeMap<Symbol, Rhythm>,
    records: BTreeMap<Source, Record>,
    /// The sources that have beats to examine.
    pub news: Vec<Source>,
    /// The last edge of a gap, or the highest time during one.
    pub whole_since: Time,
}

impl Lateness {
    #[inline]
    pub fn add(&mut self, source: Source, stamp: Stamp, is_sure: bool) {
        let rhythm = match source {
            Source::Thread(thread) => grown(&mut self.rhythms[0], thread.index()),
            Source::Events(series) => grown(&mut self.rhythms[1], series as usize),
            Source::Interrupt(label) => self.interrupts.entry(label).or_default(),
        };
        if let Some(beat) = rhythm.beat(stamp.time, self.whole_since, is_sure) {
            self.add_beat(source, beat, stamp.track);
        }
    }

    fn add_beat(&mut self, source: Source, beat: Beat, track: u32) {
        let record = self.records.entry(source).or_default();
        for late in &mut record.pending {
            let is_same =
                beat.is_regular() && (beat.period - late.beat.period).abs() <= beat.period / 20;
            late.is_made_up
                .get_or_insert(beat.lateness() < -(late.beat.lateness() % beat.period) / 2);
            late.regular_after += u32::from(is_same);
        }
        if beat.lateness() < beat.period / LATE_PART {
            record.lateness.add(beat.lateness().max(0));
        } else {
            record.long += 1;
            record.pending.drain(..record.pending.len().saturating_sub(MOST_KEPT - 1));
            record.pending.push(LateBeat {
                beat,
                track,
                thread: None,
                cause: None,
                proof: None,
                is_made_up: None,
                regular_after: 0,
            });
            self.news.push(source);
        }
        if !record.pending.is_empty() {
            record.admit_proven();
        }
    }

    pub fn examine(&mut self, plan: &RulePlan, finder: &mut PathFinder<'_>) {
        for source in self.news.drain(..) {
            let Some(record) = self.records.get_mut(&source) else { continue };
            record
                .pending
                .retain_mut(|late| late.proof.is_some() || late.examine(source, plan, finder));
            record.admit_proven();
        }
    }

    fn rhythms(&self) -> impl Iterator<Item = (Source, &Rhythm)> {
        let threads = (0..).map(|index| Source::Thread(ThreadId(index))).zip(&self.rhythms[0]);
        let interrupts =
            self.interrupts.iter().map(|(&label, rhythm)| (Source::Interrupt(label), rhythm));
        threads
            .chain(interrupts)
            .chain((0..).map(Source::Events).zip(&self.rhythms[1]))
            .filter(|(_, rhythm)| rhythm.is_periodic())
    }

    pub fn periodic(&self, wording: &Wording<'_>) -> Vec<Periodic> {
        let periodic = |(source, rhythm): (Source, &Rhythm)| Periodic {
            name: source.party().map_or_else(|| source.name(wording), |party| wording.full(party)),
            period_ns: rhythm.regular_time as f64 / rhythm.regular as f64,
        };
        self.rhythms().map(periodic).collect()
    }

    pub fn verdicts(&self, history: &History, wording: &Wording<'_>) -> Vec<Verdict> {
        let (mut verdicts, mut threads) = (Vec::new(), Vec::new());
        for (source, rhythm) in self.rhythms() {
            let Some(Record { lateness, long, culprits, .. }) = self.records.get(&source) else {
                continue;
            };
            let most = (rhythm.intervals / RARITY).max(1);
            let Some(usual) = lateness.longest_usual(RATIO, most).filter(|_| *long <= most + 1)
            else {
                continue;
            };
            let is_exact = rhythm.regular >= 50 && rhythm.regular * 20 >= rhythm.intervals * 19;
            let late = culprits.iter().filter(|its| {
                its.worst.beat.lateness() >= usual * RATIO
                    && (its.worst.cause.is_some() || is_exact)
            });
            for culprit in late {
                if let (Source::Thread(thread), ..MOST_RANKED) = (source, threads.len()) {
                    threads.push((verdicts.len(), thread, culprit.worst.beat.due));
                }
                verdicts.push(culprit.verdict(source, usual, rhythm, wording));
            }
        }
        // Of the threads that one cause has made late, the highest is to lead the finding. With
        // no wakings, the order is known of too few for that.
        for &(place, thread, time) in threads.iter().filter(|_| history.has_wakings) {
            let is_below = |other| {
                history.ranking.compare(thread, other, time).is_some_and(|(order, _)| order.is_gt())
            };
            verdicts[place].gravity +=
                threads.iter().filter(|&&(_, other, _)| is_below(other)).count() as f64;
        }
        verdicts
    }
}

impl Source {
    fn party(self) -> Option<Party> {
        match self {
            Self::Thread(thread) => Some(Party::Thread(thread)),
            Self::Interrupt(label) => Some(Party::Interrupt(label)),
            Self::Events(_) => None,
        }
    }

    fn name(self, wording: &Wording<'_>) -> String {
        let plan = &wording.driver.plan;
        match self {
            Self::Thread(thread) => wording.thread(thread),
            Self::Interrupt(label) => wording.full(Party::Interrupt(label)),
            Self::Events(index) => {
                let series = &plan.series[index as usize];
                format!(
                    "{}{}",
                    ctf_metadata::Printable(&plan.systems[series.system].prefix),
                    series.name
                )
            }
        }
    }
}

impl Record {
    fn admit_proven(&mut self) {
        let is_decided = |late: &mut LateBeat| {
            late.proof.is_some_and(|proof| proof == Proof::None || late.regular_after >= 2)
        };
        for late in self.pending.extract_if(.., is_decided) {
            if late.proof == Some(Proof::SamePhase) && late.is_made_up != Some(true) {
                continue;
            }
            let (Beat { due, time, .. }, party) =
                (late.beat, |late: &LateBeat| late.cause.as_ref()?.culprit());
            self.lateness.add(time - due);
            let place = self.culprits.iter().position(|known| party(&known.worst) == party(&late));
            let place = place.unwrap_or(self.culprits.len()).min(MOST_KEPT - 1);
            if place == self.culprits.len() {
                self.culprits.push(Culprit {
                    lateness: Octaves::default(),
                    worst: late.clone(),
                    latest: (due, time),
                });
            }
            let culprit = &mut self.culprits[place];
            culprit.lateness.add(time - due);
            culprit.latest = (due, time);
            if time - due > culprit.worst.beat.lateness() {
                culprit.worst = late;
            }
        }
    }
}

impl LateBeat {
    /// Returns false if nothing has held it up: then it has paused, and is not late.
    fn examine(&mut self, source: Source, plan: &RulePlan, finder: &mut PathFinder<'_>) -> bool {
        let (Beat { due, time, period }, history) = (self.beat, finder.history);
        let cpu = history.cpu_of_track(self.track);
        self.thread = match source {
            Source::Thread(thread) => Some(thread),
            Source::Interrupt(_) => None,
            Source::Events(_) => cpu
                .and_then(|cpu| history.thread_at(cpu, time))
                .filter(|&thread| !finder.names.is_idle(thread)),
        };
        let states =
            self.thread.and_then(|thread| Some(&history.threads.get(thread.index())?.states));
        // A loop that never rests is regular without being timed.
        let rests = |(_, _, state): (_, _, Option<&Stretch<_>>)| {
            state
                .is_none_or(|state| !matches!(state.what, PastState::Running(_) | PastState::Ready))
        };
        if states.is_some_and(|states| !states.pieces(due - 2 * period, due - period).any(rests)) {
            return false;
        }
        let (mut ledger, since) =
            (Ledger::default(), history.horizon.map_or(due, |horizon| horizon.clamp(due, time)));
        let visit = &mut |chain: &[Link], step: Step, begin, end| {
            // A thread that has not been woken since its waker is at work has no period of its own.
            if step.state != ThreadState::Running || chain.iter().all(|link| link.is_held) {
                ledger.add(chain, step, begin, end);
            }
        };
        match self.thread {
            Some(thread) => finder.follow_overdue(thread, since, time, visit),
            None => finder.follow_cpu(cpu, since, time, visit),
        }
        let most = (time - since) / 4 * 3;
        let explains = |cause: &Cause| {
            if self.thread.is_some() {
                cause.explained >= most
            } else {
                cause.chain.2 >= most && cause.explained >= most
            }
        };
        self.cause = ledger.cause(finder.names).filter(explains);
        let state = states.and_then(|states| states.at(due));
        let proof = match &self.cause {
            None if plan.systems[plan.tracks[self.track as usize].system as usize].has_switches => {
                return false;
            }
            None => Proof::SamePeriod,
            Some(cause) if matches!(cause.culprit(), Some(Party::Interrupt(_))) => Proof::None,
            Some(cause) if cause.chain.1.object == Some(Symbol::SCHEDULER) => Proof::None,
            Some(cause) if self.thread.is_some() && cause.inferred <= cause.explained / 2 => {
                Proof::None
            }
            Some(_) if state.is_some_and(|state| state.what == PastState::Displaced) => {
                Proof::SamePeriod
            }
            Some(_) => Proof::SamePhase,
        };
        // Whole periods may have been left out on purpose.
        let is_skipped = ((time - due + period / 2) % period - period / 2).abs() <= period / 40;
        self.proof = Some(proof);
        proof == Proof::None || !is_skipped
    }
}

impl Culprit {
    fn verdict(
        &self,
        source: Source,
        usual: Time,
        rhythm: &Rhythm,
        wording: &Wording<'_>,
    ) -> Verdict {
        let (LateBeat { beat, thread, cause, .. }, name) = (&self.worst, source.name(wording));
        let [period, lateness] =
            [rhythm.regular_time / rhythm.regular as Time, beat.lateness()].map(length_text);
        let reason = match cause {
            Some(Cause { chain: (links, step, _), .. })
                if !links.is_empty() || step.object.is_some() =>
            {
                format!(": {}", wording.chain(links, *step))
            }
            Some(Cause {
                chain: (_, Step { state: ThreadState::Running, thread: Some(own), .. }, time),
                ..
            }) => {
                format!(": {} was still at work for {}", wording.thread(*own), length_text(*time))
            }
            Some(cause) => format!(", while {}", wording.runners(&cause.culprits)),
            None => String::new(),
        };
        let verb = if matches!(source, Source::Events(_)) { "comes" } else { "runs" };
        let text = format!("{name}, which {verb} every {period}, was {lateness} late{reason}");
        let mut verdict =
            Verdict::new(FindingKind::LatePeriod, text, (beat.due, beat.time), wording);
        match cause {
            Some(cause) => verdict = verdict.with_cause(cause, beat.lateness(), wording),
            None => verdict
                .finding
                .doubts
                .push("The trace does not show who ran, so this may be a pause on purpose".into()),
        }
        let finding = &mut verdict.finding;
        finding.doubts.extend((self.worst.proof == Some(Proof::SamePhase)).then(|| {
            "The trace does not show how that thread held it up. Interrupts may have been masked, or the whole machine stopped".into()
        }));
        finding.count = self.lateness.count_from(usual * RATIO);
        finding.thread = thread.map(|thread| wording.names.thread_text(thread));
        finding.object = Some(name).filter(|_| !matches!(source, Source::Thread(_)));
        finding.evidence.push(format!(
            "It has {} periods, and is otherwise {} late at most",
            rhythm.intervals,
            length_text(usual)
        ));
        // The events of a late thread are late too, so a thread comes before them all.
        let (precedence, number) = match source {
            Source::Thread(thread) => (2, thread.0),
            Source::Interrupt(label) => (1, label.0),
            Source::Events(series) => (0, series),
        };
        // Among those, the one that is otherwise the most punctual comes first.
        let gravity = f64::from(precedence) + 1.0 / (usual + 2) as f64;
        Verdict { identity: (precedence, number), latest: self.latest, gravity, ..verdict }
    }
}
