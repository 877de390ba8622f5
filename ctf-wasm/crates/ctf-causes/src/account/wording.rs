//! Threads, objects and chains in words.

use super::{ChainLink, Link, Party, Step, ThreadState};
use ctf_core::RoundedDuration;
use ctf_model::analyzer::Time;
use ctf_model::driver::Driver;
use ctf_model::names::{Names, Symbol, ThreadId};
use ctf_model::rules::Action;
use ctf_read::Nanos;
use foldhash::HashMap;
use std::cell::OnceCell;

pub(crate) fn length_text(length: Time) -> String {
    RoundedDuration(length as f64).to_string()
}

/// `a`, `a and b`, or `a, b and c`.
pub(crate) fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<_> = items.into_iter().collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// What explanations and findings call the interrupt with this label.
pub fn interrupt_name(label: Symbol, names: &Names) -> String {
    match names.symbols.text(label) {
        text if text.starts_with("isr") => text,
        text => format!("isr {text}"),
    }
}

pub(crate) struct Wording<'a> {
    pub names: &'a Names,
    pub driver: &'a Driver,
    /// How many threads have each name.
    namesakes: OnceCell<HashMap<String, usize>>,
}

impl<'a> Wording<'a> {
    pub fn new(driver: &'a Driver, names: &'a Names) -> Self {
        Self { names, driver, namesakes: OnceCell::new() }
    }

    pub fn nanos(&self, time: Time) -> Nanos {
        self.driver.nanos(time)
    }

    /// With the id of a thread.
    pub fn full(&self, party: Party) -> String {
        match party {
            Party::Thread(thread) => self.names.thread_text(thread),
            Party::Interrupt(label) => interrupt_name(label, self.names),
            Party::Scheduler => "scheduler".into(),
        }
    }

    pub fn short(&self, party: Party) -> String {
        match party {
            Party::Thread(thread) => self.thread(thread),
            Party::Interrupt(_) if self.full(party) == "isr" => "an interrupt".into(),
            Party::Interrupt(_) => self.full(party),
            Party::Scheduler => "the scheduler".into(),
        }
    }

    /// Its name alone, unless another has the same.
    pub fn thread(&self, thread: ThreadId) -> String {
        let bare = |text: &str| text.rsplit_once(" (").map_or(text, |(name, _)| name).to_owned();
        let namesakes = self.namesakes.get_or_init(|| {
            let mut counts = HashMap::default();
            for thread in (0..self.names.threads.len() as u32).map(ThreadId) {
                *counts.entry(bare(&self.names.thread_text(thread))).or_default() += 1;
            }
            counts
        });
        let text = self.names.thread_text(thread);
        Some(bare(&text)).filter(|name| namesakes[name] == 1).unwrap_or(text)
    }

    pub fn object(&self, object: Symbol) -> String {
        self.names.object_text(object)
    }

    /// As in `sensor waited for fs, which storage held while it slept`.
    pub fn chain(&self, links: &[Link], step: Step) -> String {
        match links.first().map(|link| link.thread).or(step.thread) {
            Some(first) => format!("{} {}", self.thread(first), self.predicate(links, step)),
            None => step.by.map_or("the trace does not show who ran".into(), |by| {
                format!("{} ran", self.short(by))
            }),
        }
    }

    /// As [`Wording::chain`], without the first thread's name.
    pub fn predicate(&self, links: &[Link], step: Step) -> String {
        let [link, rest @ ..] = links else { return self.step(step) };
        let next = rest.first().map(|link| link.thread).or(step.thread);
        let (next, its) =
            (next.map(|next| self.thread(next)).unwrap_or_default(), self.predicate(rest, step));
        match link.object.map(|object| self.object(object)) {
            Some(object)
                if link.is_held && rest.is_empty() && step.state == ThreadState::Unknown =>
            {
                format!("waited for {object}, which {next} held")
            }
            Some(object) if link.is_held => {
                format!("waited for {object}, which {next} held while it {its}")
            }
            Some(object) => format!("waited on {object} for {next}, which {its}"),
            None => format!("waited for {next}, which {its}"),
        }
    }

    fn step(&self, step: Step) -> String {
        let (by, object) =
            (step.by.map(|by| self.short(by)), step.object.map(|object| self.object(object)));
        let is_idle = matches!(step.by, Some(Party::Thread(thread)) if self.names.is_idle(thread));
        match (step.state, by, object) {
            (ThreadState::Running, ..) => "was at work".into(),
            (ThreadState::Interrupted, by, _) => {
                format!("lost its CPU to {}", by.unwrap_or_default())
            }
            (ThreadState::Preempted, ..) if is_idle => "was ready while its CPU idled".into(),
            (ThreadState::Preempted, Some(by), Some(_)) => {
                format!("was held off by {by}, with the scheduler locked")
            }
            (ThreadState::Preempted, Some(by), None) => format!("was held off by {by}"),
            (ThreadState::Preempted, None, _) => "waited for a CPU".into(),
            (ThreadState::Blocked, Some(by), Some(object)) => {
                format!("waited on {object} for {by}")
            }
            (ThreadState::Blocked, Some(what), None) | (ThreadState::Blocked, None, Some(what)) => {
                format!("waited for {what}")
            }
            (ThreadState::Blocked, None, None) => "was blocked".into(),
            (ThreadState::Sleeping, ..) => "slept".into(),
            (ThreadState::Waiting, ..) => "slept or was blocked".into(),
            (ThreadState::Unknown, Some(by), _) => format!("may have been held off by {by}"),
            (ThreadState::Unknown, None, _) => "was in a state that the trace does not show".into(),
        }
    }

    /// `subject` stands for a step that has no thread.
    pub fn links(&self, links: &[Link], step: Step, subject: &str) -> Vec<ChainLink> {
        let text = |thread| self.names.thread_text(thread);
        let next = links.iter().skip(1).map(|link| link.thread).chain(step.thread);
        let link = |thread, state, by, object: Option<Symbol>| ChainLink {
            thread,
            state,
            by,
            object: object.map(|object| self.object(object)),
        };
        let waits = links.iter().zip(next).map(|(own, next)| {
            link(text(own.thread), ThreadState::Blocked, Some(text(next)), own.object)
        });
        let last = link(
            step.thread.map_or(subject.into(), text),
            step.state,
            step.by.map(|by| self.full(by)),
            step.object,
        );
        waits.chain([last]).collect()
    }

    /// `inferred` is the time for which no event shows that a thread was ready.
    pub fn doubts(&self, inferred: Time, has_wakers: bool) -> Vec<String> {
        let plan = &self.driver.plan;
        let has_interrupts = plan.has_action(
            |action| matches!(action, Action::Begin(rule) if plan.spans[rule].is_interrupt),
        );
        let readiness = (inferred > 0).then(|| {
            format!(
                "For {}, it is inferred that a thread was ready or due: no event says so",
                length_text(inferred)
            )
        });
        let wakers = (has_wakers && !has_interrupts)
            .then(|| "The trace has no interrupts, so a waker may only be the thread that one has interrupted".into());
        readiness.into_iter().chain(wakers).collect()
    }

    /// As in `crunch ran for 25 ms and control for 3 ms`.
    pub fn runners(&self, runners: &[(Party, Time)]) -> String {
        let shown =
            runners.iter().take(3).enumerate().filter(|(_, (_, time))| *time >= runners[0].1 / 10);
        listed(shown.map(|(place, &(party, time))| {
            format!(
                "{} {}for {}",
                self.short(party),
                if place == 0 { "ran " } else { "" },
                length_text(time)
            )
        }))
    }
}
