//! The events that each tracer makes of the model's steps.

use super::kernel::Habits;
use super::truth::{Act, Cause, Step};
use super::workload::{Call, NAMES};
use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Zephyr 3.4, which shows no wakings, sleeps or priorities.
    OldZephyr,
    Zephyr,
    Lttng,
    Perf,
}

/// A Linux kernel, and its values of `prev_state`.
#[derive(Clone, Copy, Debug)]
pub struct Linux {
    pub release: &'static str,
    preempted: i64,
    blocked: &'static [i64],
}

/// Those with `sched_waking` come last. The very last gives raw states, as only LTTng does there.
const KERNELS: [Linux; 5] = [
    Linux { release: "3.6.11", preempted: 512, blocked: &[1, 2, 130] },
    Linux { release: "3.10.31", preempted: 1024, blocked: &[1, 1, 2, 130, 512] },
    Linux { release: "4.4.3", preempted: 2048, blocked: &[1, 2, 130, 1026] },
    Linux { release: "6.1.0", preempted: 256, blocked: &[1, 2, 64, 128] },
    Linux { release: "4.15.0", preempted: 4096, blocked: &[1, 2, 64, 258, 1026] },
];

/// `K_FOREVER` in microseconds, at 10,000 ticks in a second.
const FOREVER: u64 = 4_294_967_196;
const EAGAIN: i64 = -11;

const OLD_ZEPHYR_CLASSES: &str = "thread_switched_out thread_id name
    thread_switched_in thread_id name
    thread_priority_set thread_id name prio
    thread_create thread_id name
    thread_ready thread_id name
    thread_pending thread_id name
    thread_wakeup thread_id name
    isr_enter
    isr_exit
    isr_exit_to_scheduler
    idle
    semaphore_give_enter id
    semaphore_give_exit id
    semaphore_take_enter id timeout
    semaphore_take_blocking id timeout
    semaphore_take_exit id timeout ret
    mutex_lock_enter id timeout
    mutex_lock_blocking id timeout
    mutex_lock_exit id timeout ret
    mutex_unlock_enter id
    mutex_unlock_exit id";

const NEW_ZEPHYR_CLASSES: &str = "thread_sched_ready thread_id name
    thread_sched_pend thread_id name
    thread_sched_priority_set thread_id prio name
    thread_yield
    k_sleep_enter timeout
    k_sleep_exit timeout ret";

#[derive(Clone, Debug)]
pub struct Tracer {
    pub family: Family,
    pub cores: usize,
    pub linux: Linux,
    /// The events that Linux gives at the start and at the end of a waking, if they are enabled.
    wakings: [Option<&'static str>; 2],
    /// Without, Zephyr calls each thread `unknown`.
    pub has_names: bool,
}

impl Tracer {
    pub fn draw(rng: &mut Rng, family: Family, cores: usize) -> Self {
        let kernel = rng.usize(..KERNELS.len() - usize::from(family == Family::Perf));
        let wakings = match rng.u32(..8) {
            0 if kernel != 1 => [None, None],
            1 | 2 if kernel >= 2 => [Some("sched_waking"), None],
            3.. if kernel >= 2 => [Some("sched_waking"), Some("sched_wakeup")],
            _ => [Some("sched_wakeup"), None],
        };
        let has_names = rng.u32(..3) > 0 || matches!(family, Family::Lttng | Family::Perf);
        Self { family, cores, linux: KERNELS[kernel], wakings, has_names }
    }

    pub fn is_linux(&self) -> bool {
        matches!(self.family, Family::Lttng | Family::Perf)
    }

    pub fn habits(&self) -> Habits {
        Habits {
            switches_at_once: self.is_linux(),
            wakes_at_call: self.family == Family::OldZephyr,
            finishes_wakings_late: self.wakings[0] == Some("sched_waking"),
        }
    }

    /// Whether an event says outright that a thread is ready for this reason.
    pub fn tells(&self, cause: Cause) -> bool {
        match self.family {
            Family::OldZephyr => false,
            Family::Zephyr => true,
            Family::Lttng | Family::Perf => cause == Cause::Preempted || self.wakings[0].is_some(),
        }
    }

    pub fn interrupt_span(&self) -> &'static str {
        if self.is_linux() { "irq" } else { "isr" }
    }

    pub fn id(&self, thread: usize) -> u64 {
        match self.is_linux() {
            true if thread < self.cores => 0,
            true => 100 + thread as u64,
            false => 0x2000_1000 + 192 * thread as u64,
        }
    }

    pub fn name(&self, thread: usize) -> String {
        let most = if self.is_linux() { 15 } else { 19 };
        match thread.checked_sub(self.cores) {
            _ if !self.has_names => "unknown".into(),
            Some(index) => NAMES[index].chars().take(most).collect(),
            None if self.is_linux() => format!("swapper/{thread}"),
            None if self.cores == 1 => "idle".into(),
            None => format!("idle {thread:02}"),
        }
    }

    /// Each is a name and its fields.
    pub fn classes(&self) -> Vec<Vec<String>> {
        let linux = |sched, irq, tid| {
            let wakings = self.wakings.iter().flatten();
            let wakings = wakings.map(|name| format!("\n{sched}{name} comm {tid} prio"));
            format!(
                "{sched}sched_switch prev_comm prev_{tid} prev_prio prev_state \
                    next_comm next_{tid} next_prio
                {irq}irq_handler_entry irq name
                {irq}irq_handler_exit irq ret{}",
                wakings.collect::<String>()
            )
        };
        let text = match self.family {
            Family::OldZephyr => OLD_ZEPHYR_CLASSES.into(),
            Family::Zephyr => format!("{OLD_ZEPHYR_CLASSES}\n{NEW_ZEPHYR_CLASSES}"),
            Family::Lttng => linux("", "", "tid"),
            Family::Perf => linux("sched:", "irq:", "pid"),
        };
        text.lines().map(|line| line.split_whitespace().map(str::to_owned).collect()).collect()
    }

    /// The name of the step's event and the values of its fields, between commas.
    pub fn event(&self, rng: &mut Rng, step: &Step) -> Option<String> {
        match self.family {
            Family::OldZephyr => self.old_zephyr_event(step),
            Family::Zephyr => self.new_zephyr_event(step).or_else(|| self.old_zephyr_event(step)),
            Family::Lttng => self.linux_event(rng, step, ("", "", -50)),
            Family::Perf => self.linux_event(rng, step, ("sched:", "irq:", 50)),
        }
    }

    fn old_zephyr_event(&self, step: &Step) -> Option<String> {
        let about = |event, it| format!("{event},{},{}", self.id(it), self.name(it));
        let on = |call, stage| {
            let (semaphore, mutex) = (|it| 0x2000_0100 + 24 * it, |it| 0x2000_0200 + 20 * it);
            Some(match call {
                Call::Take(it, timeout) => {
                    let timeout = timeout.map_or(FOREVER, |nanos| nanos / 1000);
                    format!("semaphore_take_{stage},{},{timeout}", semaphore(it))
                }
                Call::Give(it) => format!("semaphore_give_{stage},{}", semaphore(it)),
                Call::Lock(it) => format!("mutex_lock_{stage},{},{FOREVER}", mutex(it)),
                Call::Unlock(it) => format!("mutex_unlock_{stage},{}", mutex(it)),
                Call::Sleep(_) | Call::Yield | Call::Rouse(_) => return None,
            })
        };
        Some(match step.act {
            Act::Create(it) => about("thread_create", it),
            Act::Out(it, ..) => about("thread_switched_out", it),
            Act::In(it) => about("thread_switched_in", it),
            Act::Idle => "idle".into(),
            Act::Enter(_) => "isr_enter".into(),
            Act::Exit(_) => "isr_exit".into(),
            Act::Call(Call::Rouse(it)) => about("thread_wakeup", it),
            Act::Call(call) => on(call, "enter")?,
            Act::Blocking(call) => on(call, "blocking")?,
            Act::Return(call @ Call::Take(..), true) => format!("{},{EAGAIN}", on(call, "exit")?),
            Act::Return(call @ (Call::Take(..) | Call::Lock(_)), _) => on(call, "exit")? + ",0",
            Act::Return(call, _) => on(call, "exit")?,
            Act::Pend(_) | Act::Waking(_) | Act::Woken(_) | Act::Priority(_) => return None,
        })
    }

    fn new_zephyr_event(&self, step: &Step) -> Option<String> {
        let about = |event, it| format!("{event},{},{}", self.id(it), self.name(it));
        Some(match step.act {
            Act::Waking(it) => about("thread_sched_ready", it),
            Act::Pend(it) => about("thread_sched_pend", it),
            Act::Priority(it) => {
                let (id, priority, name) = (self.id(it), step.priorities[0], self.name(it));
                format!("thread_sched_priority_set,{id},{priority},{name}")
            }
            Act::Call(Call::Yield) => "thread_yield".into(),
            Act::Call(Call::Sleep(nanos)) => format!("k_sleep_enter,{}", nanos / 1000),
            Act::Return(Call::Sleep(nanos), _) => format!("k_sleep_exit,{},0", nanos / 1000),
            _ => return None,
        })
    }

    fn linux_event(
        &self,
        rng: &mut Rng,
        step: &Step,
        (sched, irq, first_priority): (&str, &str, i64),
    ) -> Option<String> {
        let task = |it, side: usize| {
            format!("{},{},{}", self.name(it), self.id(it), first_priority + step.priorities[side])
        };
        Some(match step.act {
            Act::Out(old, has_to_wait, new) => {
                let state = match has_to_wait {
                    true => *rng.choice(self.linux.blocked)?,
                    false if old < self.cores || rng.bool() => 0,
                    false => self.linux.preempted,
                };
                format!("{sched}sched_switch,{},{state},{}", task(old, 0), task(new, 1))
            }
            Act::Waking(it) => format!("{sched}{},{}", self.wakings[0]?, task(it, 0)),
            Act::Woken(it) => format!("{sched}{},{}", self.wakings[1]?, task(it, 0)),
            Act::Enter(line) => format!("{irq}irq_handler_entry,{line},device{line}"),
            Act::Exit(line) => format!("{irq}irq_handler_exit,{line},1"),
            _ => return None,
        })
    }
}
