//! The things that links and boards do to bytes.

use clap::ValueEnum;
use fastrand::Rng;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum InjectedFault {
    /// Some bytes of a packet are lost
    Drop,
    /// Stray bytes appear in a packet
    Insert,
    /// A bit is wrong
    Flip,
    /// The rest of a packet is lost
    Cut,
    /// A packet is sent twice
    Duplicate,
    /// The board restarts in the middle of a packet
    Restart,
}

pub struct FaultInjector {
    rng: Rng,
    faults: Vec<InjectedFault>,
    /// On average, one packet in this many meets a fault.
    spacing: u32,
}

impl FaultInjector {
    pub fn new(seed: u64, faults: &[InjectedFault], spacing: u32) -> Self {
        Self { rng: Rng::with_seed(seed), faults: faults.to_vec(), spacing }
    }

    /// Perhaps damages `packet`, and says how.
    pub fn apply(&mut self, packet: &mut Vec<u8>) -> Option<InjectedFault> {
        let rng = &mut self.rng;
        let fault = *rng.choice(&self.faults).filter(|_| rng.u32(..self.spacing) == 0)?;
        let (place, length) = (rng.usize(1..packet.len()), rng.usize(1..64));
        match fault {
            InjectedFault::Drop => drop(packet.drain(place..packet.len().min(place + length))),
            InjectedFault::Insert => {
                drop(packet.splice(place..place, (0..length).map(|_| rng.u8(..))))
            }
            InjectedFault::Flip => packet[place] ^= 1 << rng.u8(..8),
            InjectedFault::Cut | InjectedFault::Restart => packet.truncate(place),
            InjectedFault::Duplicate => packet.extend_from_within(..),
        }
        Some(fault)
    }
}
