//! Random firmware with no bug, and with much that looks like one.

use super::kernel::{Interrupt, Kind, MS, Op, System, Task, Time, US};
use fastrand::Rng;

/// Its own tasks have priorities that are multiples of this, so others fit between them.
pub const STEP: i64 = 10;
/// Above all of those.
pub const TOP: i64 = 50 * STEP;

impl System {
    pub fn object(&mut self, name: &str, kind: Kind) -> usize {
        self.objects.push((name.into(), kind));
        self.objects.len() - 1
    }

    pub fn task(
        &mut self,
        name: &str,
        priority: i64,
        program: impl FnMut(&mut Rng, u64, Time) -> Vec<Op> + 'static,
    ) -> usize {
        self.tasks.push(Task { name: name.into(), priority, program: Box::new(program) });
        self.tasks.len() - 1
    }

    /// `job` gets the time at which it is due. It is first due after one period.
    pub fn periodic(
        &mut self,
        name: &str,
        priority: i64,
        period: Time,
        mut job: impl FnMut(&mut Rng, Time) -> Vec<Op> + 'static,
    ) -> usize {
        self.task(name, priority, move |rng, number, _| {
            let due = (number + 1) * period;
            [vec![Op::SleepUntil(due)], job(rng, due)].concat()
        })
    }

    /// It does this at this time, or else when it is armed, and then sleeps for good.
    pub fn once(&mut self, name: &str, priority: i64, time: Option<Time>, ops: Vec<Op>) -> usize {
        let start = time.map_or(Op::Park, Op::SleepUntil);
        self.task(name, priority, move |_, _, _| [&[start], &ops[..], &[Op::Park]].concat())
    }
}

/// Within 30% of `length`.
pub fn about(rng: &mut Rng, length: Time) -> Op {
    Op::Work(rng.u64(length * 7 / 10..=length * 13 / 10))
}

/// `inner` within these locks.
pub fn holding(locks: &[usize], inner: &[Op]) -> Vec<Op> {
    let (takes, gives) =
        (locks.iter().map(|&lock| Op::Take(lock)), locks.iter().rev().map(|&lock| Op::Give(lock)));
    takes.chain(inner.iter().copied()).chain(gives).collect()
}

/// A number for a block of this site.
pub fn block(site: u64, serial: u64) -> u64 {
    site << 32 | serial << 4
}

pub fn draw(rng: &mut Rng) -> System {
    let mut system = System { end: rng.u64(1000..2500) * MS, ..System::default() };
    let mut periods: Vec<_> =
        (0..rng.usize(3..8)).map(|_| (2.0 * 30f64.powf(rng.f64())) as Time * MS).collect();
    // Most systems give the shorter period the higher priority.
    if rng.u32(..4) > 0 {
        periods.sort_unstable();
    }
    let locks = ["bus", "files", "settings"].map(|name| system.object(name, Kind::Mutex));
    let weights: Vec<_> = periods.iter().map(|_| rng.f64() + 0.1).collect();
    let load = (0.1 + 0.45 * rng.f64()) / weights.iter().sum::<f64>();
    for (index, (&period, weight)) in periods.iter().zip(weights).enumerate() {
        let length = (period as f64 * load * weight) as Time;
        let own: Vec<_> = locks.into_iter().filter(|_| rng.u32(..3) == 0).collect();
        let (site, kept, held) = (
            0x1_1000 + index as u64 * 0x40,
            [0, 0, 3, 12][rng.usize(..4)],
            (length / 4).min(500 * US),
        );
        let job = move |rng: &mut Rng, number: u64| {
            // It keeps its last few blocks, and may try the first lock while it holds the others.
            let free = number.checked_sub(kept).map(|old| Op::Free(block(site, old)));
            let tries = (!own.is_empty() && own[0] != locks[0]).then_some(Op::Try(locks[0]));
            let locked =
                holding(&own, &[about(rng, held)].into_iter().chain(tries).collect::<Vec<_>>());
            [
                vec![Op::Allocate(site, block(site, number)), about(rng, length - held)],
                locked,
                Vec::from_iter(free),
            ]
            .concat()
        };
        let (name, priority) = (format!("task{index}"), (30 - 2 * index as i64) * STEP);
        match rng.u32(..4) {
            0 => system.task(&name, priority, move |rng, number, _| {
                [vec![Op::Sleep(period)], job(rng, number)].concat()
            }),
            _ => {
                system.periodic(&name, priority, period, move |rng, due| job(rng, due / period - 1))
            }
        };
    }
    add_handlers(&mut system, rng);
    add_background(&mut system, rng);
    system
}

/// Threads that interrupts feed, through a semaphore and a queue.
fn add_handlers(system: &mut System, rng: &mut Rng) {
    for (index, (name, kind)) in
        [("radio", Kind::Semaphore(0)), ("samples", Kind::Queue(10_000))].into_iter().enumerate()
    {
        let (object, mean) = (system.object(name, kind), rng.u64(2..30) * MS);
        let interval = if rng.bool() { (mean, mean) } else { (mean / 10, 2 * mean) };
        system.interrupts.push(Interrupt {
            first: 5 * MS + rng.u64(..mean),
            interval,
            length: (5 * US, 60 * US),
            gives: Some(object),
        });
        let (priority, length) = (
            (2 * rng.i64(5..17) + 1 + 16 * index as i64 * rng.i64(0..2)) * STEP + index as i64,
            rng.u64(30..300) * US,
        );
        system.task(&format!("{name}_handler"), priority, move |rng, _, _| {
            vec![Op::Take(object), about(rng, length)]
        });
    }
}

/// Two low threads that work in bursts. They share a semaphore as a lock, and take two mutexes in
/// both orders within that. One sets up a pool as it starts.
fn add_background(system: &mut System, rng: &mut Rng) {
    let guard = system.object("flash", Kind::Semaphore(1));
    let pair = ["index", "journal"].map(|name| system.object(name, Kind::Mutex));
    for (index, name) in ["logger", "indexer"].into_iter().enumerate() {
        let (pause, length, pool) = (rng.u64(20..200) * MS, rng.u64(1..8) * MS, rng.u64(..40));
        system.task(name, 2 * STEP + index as i64, move |rng, number, _| {
            let sets_up = (0..pool)
                .filter(|serial| index == 0 && serial / 10 == number)
                .map(|serial| Op::Allocate(0x1_2000, block(0x1_2000, serial)));
            let locked = holding(&[guard, pair[index], pair[1 - index]], &[about(rng, length / 4)]);
            [
                sets_up.collect(),
                vec![Op::Sleep(rng.u64(pause / 2..2 * pause)), about(rng, length)],
                locked,
            ]
            .concat()
        });
    }
}
