//! What the simulated board does: a motor loop on one processor, and a radio on the other.

use crate::kernel::{Kernel, Step};
use crate::processor::{CYCLES_PER_MICROSECOND, IDLE, Processor};
use crate::unit::{self, BoardEvent, BoardThread, LockKind};
use clap::ValueEnum;
use fastrand::Rng;
use std::time::Duration;

/// The period of the system timer.
pub const TICK: Duration = Duration::from_millis(5);
/// What the board prints when it starts.
pub const BANNER: &str = "\r\n*** Simulated board: 2 processors at 48 MHz ***\r\n";

const TICK_CYCLES: u64 = TICK.as_micros() as u64 * CYCLES_PER_MICROSECOND;
const SYSTICK: u8 = 15;
const ADC: u8 = 18;
const RADIO: u8 = 37;
const SENSOR: BoardThread = BoardThread { address: 0x2000_0400, name: "sensor" };
const CONTROL: BoardThread = BoardThread { address: 0x2000_0800, name: "control" };
const NETWORK: BoardThread = BoardThread { address: 0x2000_0c00, name: "network" };
const LOGGER: BoardThread = BoardThread { address: 0x2000_1000, name: "logger" };
const SPECTRUM: BoardThread = BoardThread { address: 0x2000_1400, name: "fft" };
const STORAGE: BoardThread = BoardThread { address: 0x2000_1800, name: "storage" };
const PRIORITIES: [(BoardThread, i8); 4] = [(SENSOR, 1), (CONTROL, 2), (SPECTRUM, 5), (STORAGE, 8)];

/// Which firmware the board runs.
#[derive(Clone, Copy, ValueEnum)]
pub enum Build {
    /// No thread waits for another. Every two seconds it drops some events
    Basic,
    /// The one of the tutorial, whose motor is sometimes served late
    Buggy,
    /// The same without its bug
    Fixed,
}

impl Build {
    /// The text that describes its packets.
    pub fn metadata(self) -> &'static str {
        if self.lock().is_some() { unit::METADATA_WITH_LOCKS } else { unit::METADATA }
    }

    fn lock(self) -> Option<LockKind> {
        match self {
            Self::Basic => None,
            Self::Buggy => Some(LockKind::Semaphore),
            Self::Fixed => Some(LockKind::Mutex),
        }
    }
}

/// The board, from one start on.
pub struct Firmware {
    processors: [Processor; 2],
    /// Without one, all the work that a tick starts ends within it.
    kernel: Option<Kernel>,
    /// For the jobs of the kernel's threads, so that both of its builds get the same ones.
    jobs: Rng,
    ticks: u64,
}

impl Firmware {
    /// The same `seed` gives the same packets.
    pub fn new(build: Build, seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut processors = std::array::from_fn(|cpu| Processor::boot(cpu, random.fork()));
        let kernel = build.lock().map(|lock| Kernel::boot(&mut processors[0], &PRIORITIES, lock));
        Self { processors, kernel, jobs: random.fork(), ticks: 0 }
    }

    /// Runs for one tick, and returns the packets that filled.
    pub fn tick(&mut self) -> Vec<u8> {
        self.ticks += 1;
        for processor in &mut self.processors {
            processor.cycles = processor.cycles.max(self.ticks * TICK_CYCLES);
        }
        let cpu = &mut self.processors[0];
        match &mut self.kernel {
            Some(kernel) => run_shared_bus(cpu, kernel, &mut self.jobs, self.ticks),
            None => run_motor(cpu, self.ticks),
        }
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

    fn run_radio(&mut self) {
        let (cpu, ticks) = (&mut self.processors[1], self.ticks);
        if cpu.random.u8(..3) == 0 {
            cpu.interrupt(0..2500, RADIO, &[NETWORK]);
            cpu.finish_and_switch_to(NETWORK);
            let frame: Vec<_> = (0..cpu.random.u8(2..9)).map(|_| cpu.random.u8(..)).collect();
            cpu.after(100..600, &BoardEvent::Frame(&frame));
            cpu.finish_and_switch_to(IDLE[1]);
        }
        if ticks.is_multiple_of(50) {
            cpu.after(10..20, &BoardEvent::Ready(LOGGER));
            cpu.finish_and_switch_to(LOGGER);
            let is_storm = self.kernel.is_none() && ticks % 400 == 200;
            let message = if is_storm {
                "radio storm: trace buffer full".into()
            } else {
                format!("up {} ms", ticks * TICK.as_millis() as u64)
            };
            cpu.unit.discard(if is_storm { cpu.random.u32(20..60) } else { 0 });
            cpu.after(200..900, &BoardEvent::Log(&message));
            cpu.finish_and_switch_to(IDLE[1]);
        }
    }
}

fn run_motor(cpu: &mut Processor, ticks: u64) {
    cpu.interrupt(0..1, SYSTICK, &[]);
    cpu.interrupt(100..120, ADC, &[SENSOR]);
    cpu.finish_and_switch_to(SENSOR);
    let sample = sample(ticks, &mut cpu.random);
    cpu.after(40..90, &sample);
    if ticks.is_multiple_of(4) {
        cpu.after(2..5, &BoardEvent::Ready(CONTROL));
        cpu.finish_and_switch_to(CONTROL);
        cpu.after(300..1400, &motor_update(ticks));
    }
    cpu.finish_and_switch_to(IDLE[0]);
}

/// The motor's driver shares the SPI bus with the flash, to which `storage` writes now and then.
fn run_shared_bus(cpu: &mut Processor, kernel: &mut Kernel, jobs: &mut Rng, ticks: u64) {
    let (sample, stores) = (Step::Record(sample(ticks, jobs)), jobs.u8(..5) == 0);
    let mut work = |microseconds| Step::Work(jobs.u64(microseconds) * CYCLES_PER_MICROSECOND);
    let sensor = [work(40..90), sample];
    let update = Step::Record(motor_update(ticks));
    let control = vec![work(300..700), Step::Take, work(60..80), update, Step::Give];
    let spectrum = vec![work(22_000..28_000)];
    let storage = vec![work(500..4500), Step::Take, work(600..1100), Step::Give];
    let timers = [
        (CONTROL, ticks.is_multiple_of(4), control),
        (SPECTRUM, ticks.is_multiple_of(25), spectrum),
        (STORAGE, stores, storage),
    ];
    let woken: Vec<_> = timers
        .into_iter()
        .filter_map(|(thread, is_due, job)| (is_due && kernel.start(thread, job)).then_some(thread))
        .collect();
    cpu.interrupt(0..1, SYSTICK, &woken);
    kernel.run_until(cpu, ticks * TICK_CYCLES + 100 * CYCLES_PER_MICROSECOND);
    cpu.interrupt(0..20, ADC, kernel.start(SENSOR, sensor).then_some(SENSOR).as_slice());
    kernel.run_until(cpu, (ticks + 1) * TICK_CYCLES);
}

fn sample(ticks: u64, random: &mut Rng) -> BoardEvent<'static> {
    let triangle = (ticks % 100).abs_diff(50) as i16 * 48 - 1200;
    BoardEvent::Sample { channel: 3, millivolts: triangle + random.i16(-40..40) }
}

fn motor_update(ticks: u64) -> BoardEvent<'static> {
    let duty = ((ticks % 600) as f32 / 200.0 - 0.25).clamp(0.0, 0.75);
    BoardEvent::Motor { state: u8::from(duty > 0.0) + u8::from(duty >= 0.75), duty }
}
