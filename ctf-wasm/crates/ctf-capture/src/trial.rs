//! Scanning a packet only to learn whether it decodes.

use crate::source::{ByteSource, Need};
use ctf_core::{
    Bits, Cursor, Cycles, Fault, Halt, Packet, Program, Record, Role, Stop, TimeGuard, Window,
};

/// How far to look ahead before believing in a packet or a run of events, in bytes.
pub(crate) const LOOKAHEAD: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TrialVerdict {
    /// Every event decodes, as far as there are bytes.
    Sound,
    Suspect,
    Fault(Fault),
}

#[derive(Debug)]
pub(crate) struct Trial {
    /// Where the packet starts.
    pub offset: u64,
    pub cursor: Cursor,
    pub slots: Vec<u64>,
    pub events: u64,
    /// Where the last event starts, and the time before it.
    pub previous: Option<(Bits, Cycles)>,
}

impl Trial {
    pub fn new(offset: u64, cursor: Cursor, slots: Vec<u64>) -> Self {
        Self { offset, cursor, slots, events: 0, previous: None }
    }

    /// Scans on, up to the offset `limit` at most. After a [`Need`] it resumes where it was.
    pub fn run(
        &mut self,
        program: &Program<'_>,
        source: &impl ByteSource,
        limit: u64,
    ) -> Result<TrialVerdict, Need> {
        let limit = source.end().map_or(limit, |end| end.min(limit));
        let mut records = [Record::default(); 64];
        loop {
            let start = self.cursor.position.floor_bytes();
            let bytes = source.at(self.offset + start);
            let allowed =
                limit.saturating_sub(self.offset + start).min(bytes.len() as u64) as usize;
            let window = Window::new(&bytes[..allowed], start);
            let before = self.cursor.clock;
            let (count, stop) =
                program.scan(&mut self.cursor, window, &mut self.slots, &mut records);
            self.events += count as u64;
            if let Some((last, others)) = records[..count].split_last() {
                self.previous =
                    Some((last.position, others.last().map_or(before, |its| its.cycles)));
            }
            return Ok(match stop {
                Stop::BatchFull => continue,
                Stop::End => TrialVerdict::Sound,
                Stop::Suspect(_) => TrialVerdict::Suspect,
                Stop::Halt(Halt::Fault(fault)) => TrialVerdict::Fault(fault),
                Stop::Halt(Halt::NeedMore(end)) if self.offset + end.ceil_bytes() > limit => {
                    TrialVerdict::Sound
                }
                Stop::Halt(Halt::NeedMore(_)) if count > 0 => continue,
                Stop::Halt(Halt::NeedMore(end)) => {
                    return Err(Need::up_to(
                        self.offset + end.ceil_bytes(),
                        self.offset + start,
                        allowed,
                    ));
                }
            });
        }
    }
}

/// Lets time run forwards, up to the packet's end if that looks right: a crash leaves it at zero.
pub(crate) fn packet_guard(packet: &Packet, start: Cycles) -> TimeGuard {
    let end = packet
        .time(Role::EndTimestamp, start)
        .filter(|&end| end >= start && packet.value(Role::EndTimestamp) != Some(0));
    TimeGuard { longest_step: u64::MAX / 2, latest: end.unwrap_or(TimeGuard::OFF.latest) }
}

/// The size of a packet's content, in bytes. One with no size has no end.
pub(crate) fn content_bytes(packet: &Packet) -> u64 {
    packet.size.map_or(Bits::UNBOUNDED, |(content, _)| content).ceil_bytes()
}
