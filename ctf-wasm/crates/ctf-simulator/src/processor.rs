//! One processor of the simulated board, which records what it does.

use crate::unit::{BoardEvent, BoardThread, CYCLES_PER_SECOND, TraceUnit};
use fastrand::Rng;
use std::ops::Range;

pub const CYCLES_PER_MICROSECOND: u64 = CYCLES_PER_SECOND / 1_000_000;
pub const IDLE: [BoardThread; 2] = [
    BoardThread { address: 0x2000_0100, name: "idle0" },
    BoardThread { address: 0x2000_0180, name: "idle1" },
];

pub struct Processor {
    pub unit: TraceUnit,
    pub cycles: u64,
    pub running: BoardThread,
    pub random: Rng,
}

impl Processor {
    pub fn boot(cpu: usize, random: Rng) -> Self {
        let unit = TraceUnit::new(cpu as u8);
        let mut processor = Self { unit, cycles: 0, running: IDLE[cpu], random };
        processor.after(20..40, &BoardEvent::SwitchedIn(IDLE[cpu]));
        processor
    }

    pub fn draw_cycles(&mut self, microseconds: Range<u64>) -> u64 {
        self.random.u64(
            microseconds.start * CYCLES_PER_MICROSECOND..microseconds.end * CYCLES_PER_MICROSECOND,
        )
    }

    /// Works for some number of microseconds, then records `event`.
    pub fn after(&mut self, microseconds: Range<u64>, event: &BoardEvent<'_>) {
        self.cycles += self.draw_cycles(microseconds);
        self.unit.record(self.cycles, event);
    }

    pub fn interrupt(&mut self, delay: Range<u64>, irq: u8, wakes: &[BoardThread]) {
        self.after(delay, &BoardEvent::IsrEnter(irq));
        for &thread in wakes {
            self.after(2..6, &BoardEvent::Ready(thread));
        }
        self.after(1..4, &BoardEvent::IsrExit(irq));
    }

    /// The running thread has done its work, unless it is the idle one.
    pub fn finish_and_switch_to(&mut self, thread: BoardThread) {
        if !IDLE.contains(&self.running) {
            self.after(1..3, &BoardEvent::Pending(self.running));
        }
        self.switch_to(thread);
    }

    pub fn switch_to(&mut self, thread: BoardThread) {
        self.after(3..9, &BoardEvent::SwitchedOut(self.running));
        self.after(1..2, &BoardEvent::SwitchedIn(thread));
        self.running = thread;
    }
}
