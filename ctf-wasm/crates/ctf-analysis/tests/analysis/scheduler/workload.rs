//! What the threads and the interrupts of the model ask of their kernel.

use super::truth::Time;
use fastrand::Rng;

pub const SEMAPHORES: usize = 3;
pub const MUTEXES: usize = 2;
/// The first two are equal once a tracer has cut them.
pub const NAMES: [&str; 8] = [
    "sensor_acquisition_left",
    "sensor_acquisition_right",
    "control",
    "comms",
    "storage",
    "logger",
    "idler",
    "crunch",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Sleep(Time),
    /// A semaphore and a timeout.
    Take(usize, Option<Time>),
    Give(usize),
    Lock(usize),
    Unlock(usize),
    Yield,
    /// Ends a thread's sleep, and does nothing to one that is not asleep.
    Rouse(usize),
}

#[derive(Clone, Copy, Debug)]
pub enum Deed {
    /// A few microseconds.
    Work,
    Call(Call),
    Return(Call),
}

fn work(rng: &mut Rng, most: usize) -> Vec<Deed> {
    vec![Deed::Work; rng.usize(1..=most)]
}

fn call(call: Call) -> Vec<Deed> {
    vec![Deed::Call(call), Deed::Return(call)]
}

/// Mutexes are taken in order, so there is no deadlock. One may be taken again by its owner.
fn locked(rng: &mut Rng, first: usize) -> Vec<Deed> {
    let mutex = rng.usize(first..MUTEXES);
    let inner = match rng.u32(..6) {
        0 => locked(rng, mutex),
        1 => call(Call::Sleep(rng.u64(10_000..60_000))),
        _ => Vec::new(),
    };
    [call(Call::Lock(mutex)), work(rng, 6), inner, work(rng, 6), call(Call::Unlock(mutex))].concat()
}

/// One round of a thread's loop: a wait, and what it then does.
pub fn round(rng: &mut Rng, thread: usize, threads: usize) -> Vec<Deed> {
    let wait = match rng.u32(..11) {
        0..4 => Call::Sleep(rng.u64(5_000..400_000)),
        // So short that another core may wake it before it has left.
        4 => Call::Sleep(1000),
        5 | 6 => Call::Take(thread % SEMAPHORES, Some(rng.u64(1..200) * 1000)),
        _ => Call::Take(thread % SEMAPHORES, None),
    };
    let job = match rng.u32(..10) {
        0..4 => locked(rng, 0),
        4..7 => call(Call::Give(rng.usize(..SEMAPHORES))),
        7 => call(Call::Yield),
        8 => call(Call::Rouse(rng.usize(..threads))),
        _ => Vec::new(),
    };
    [call(wait), work(rng, 8), job, work(rng, 4)].concat()
}

pub fn handler(rng: &mut Rng) -> Vec<Deed> {
    let give = if rng.bool() { call(Call::Give(rng.usize(..SEMAPHORES))) } else { Vec::new() };
    [work(rng, 3), give, work(rng, 2)].concat()
}
