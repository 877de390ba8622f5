//! What the simulated board does: a motor loop on one processor, and a radio on the other.

use super::unit::{BoardEvent, BoardThread, CYCLES_PER_SECOND, TraceUnit};
use fastrand::Rng;
use std::ops::Range;
use std::time::Duration;

/// The period of the system timer. All the work that a tick starts ends within it.
pub const TICK: Duration = Duration::from_millis(5);
pub const BANNER: &str = "\r\n*** Simulated board: 2 processors at 48 MHz ***\r\n";

const CYCLES_PER_MICROSECOND: u64 = CYCLES_PER_SECOND / 1_000_000;
const SYSTICK: u8 = 15;
const ADC: u8 = 18;
const RADIO: u8 = 37;
const IDLE: [BoardThread; 2] = [
    BoardThread { address: 0x2000_0100, name: "idle0" },
    BoardThread { address: 0x2000_0180, name: "idle1" },
];
const SENSOR: BoardThread = BoardThread { address: 0x2000_0400, name: "sensor" };
const CONTROL: BoardThread = BoardThread { address: 0x2000_0800, name: "control" };
const NETWORK: BoardThread = BoardThread { address: 0x2000_0c00, name: "network" };
const LOGGER: BoardThread = BoardThread { address: 0x2000_1000, name: "logger" };

struct Processor {
    unit: TraceUnit,
    cycles: u64,
    running: BoardThread,
    random: Rng,
}

impl Processor {
    /// Works for some number of microseconds, then records `event`.
    fn after(&mut self, microseconds: Range<u64>, event: &BoardEvent<'_>) {
        self.cycles += self.random.u64(
            microseconds.start * CYCLES_PER_MICROSECOND..microseconds.end * CYCLES_PER_MICROSECOND,
        );
        self.unit.record(self.cycles, event);
    }

    fn interrupt(&mut self, delay: Range<u64>, irq: u8, wakes: Option<BoardThread>) {
        self.after(delay, &BoardEvent::IsrEnter(irq));
        if let Some(thread) = wakes {
            self.after(2..6, &BoardEvent::Ready(thread));
        }
        self.after(1..4, &BoardEvent::IsrExit(irq));
    }

    /// The running thread has done its work, unless it is the idle one.
    fn switch_to(&mut self, thread: BoardThread) {
        if IDLE.iter().all(|idle| idle.address != self.running.address) {
            self.after(1..3, &BoardEvent::Pending(self.running));
        }
        self.after(3..9, &BoardEvent::SwitchedOut(self.running));
        self.after(1..2, &BoardEvent::SwitchedIn(thread));
        self.running = thread;
    }
}

pub struct Firmware {
    processors: [Processor; 2],
    ticks: u64,
}

impl Firmware {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let processor = |cpu: usize| {
            let mut processor = Processor {
                unit: TraceUnit::new(cpu as u8),
                cycles: 0,
                running: IDLE[cpu],
                random: random.fork(),
            };
            processor.after(20..40, &BoardEvent::SwitchedIn(IDLE[cpu]));
            processor
        };
        Self { processors: std::array::from_fn(processor), ticks: 0 }
    }

    /// Runs for one tick, and returns the packets that filled.
    pub fn tick(&mut self) -> Vec<u8> {
        self.ticks += 1;
        let start = self.ticks * TICK.as_micros() as u64 * CYCLES_PER_MICROSECOND;
        self.processors.iter_mut().for_each(|processor| processor.cycles = start);
        self.run_motor();
        self.run_radio();
        self.output()
    }

    /// Returns the packets that were still open.
    pub fn halt(&mut self) -> Vec<u8> {
        self.processors.iter_mut().for_each(|processor| processor.unit.close_packet());
        self.output()
    }

    fn output(&mut self) -> Vec<u8> {
        self.processors
            .iter_mut()
            .flat_map(|processor| std::mem::take(&mut processor.unit.output))
            .collect()
    }

    fn run_motor(&mut self) {
        let (cpu, ticks) = (&mut self.processors[0], self.ticks);
        cpu.interrupt(0..1, SYSTICK, None);
        cpu.interrupt(100..120, ADC, Some(SENSOR));
        cpu.switch_to(SENSOR);
        let triangle = (ticks % 100).abs_diff(50) as i16 * 48 - 1200;
        let millivolts = triangle + cpu.random.i16(-40..40);
        cpu.after(40..90, &BoardEvent::Sample { channel: 3, millivolts });
        if ticks.is_multiple_of(4) {
            cpu.after(2..5, &BoardEvent::Ready(CONTROL));
            cpu.switch_to(CONTROL);
            let duty = ((ticks % 600) as f32 / 200.0 - 0.25).clamp(0.0, 0.75);
            cpu.after(
                300..1400,
                &BoardEvent::Motor { state: u8::from(duty > 0.0) + u8::from(duty >= 0.75), duty },
            );
        }
        cpu.switch_to(IDLE[0]);
    }

    fn run_radio(&mut self) {
        let (cpu, ticks) = (&mut self.processors[1], self.ticks);
        if cpu.random.u8(..3) == 0 {
            cpu.interrupt(0..2500, RADIO, Some(NETWORK));
            cpu.switch_to(NETWORK);
            let frame: Vec<_> = (0..cpu.random.u8(2..9)).map(|_| cpu.random.u8(..)).collect();
            cpu.after(100..600, &BoardEvent::Frame(&frame));
            cpu.switch_to(IDLE[1]);
        }
        if ticks.is_multiple_of(50) {
            cpu.after(10..20, &BoardEvent::Ready(LOGGER));
            cpu.switch_to(LOGGER);
            let is_storm = ticks % 400 == 200;
            let message = if is_storm {
                "radio storm: trace buffer full".into()
            } else {
                format!("up {} ms", ticks * TICK.as_millis() as u64)
            };
            cpu.unit.discard(if is_storm { cpu.random.u32(20..60) } else { 0 });
            cpu.after(200..900, &BoardEvent::Log(&message));
            cpu.switch_to(IDLE[1]);
        }
    }
}
