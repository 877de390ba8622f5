//! A scripted board whose clock counts milliseconds in 16 bits, and recordings of it.

use crate::Bench;
use std::fmt::Write;

pub const PERIOD: u64 = 1 << 16;
/// When the board booted, in milliseconds since 1970.
pub const BOOT: u64 = 1_700_000_000_000;
pub const EVENT_BYTES: u64 = 7;
pub const HEAD_BYTES: u64 = 13;

const PACKETS: (&str, &str) = (
    "packet.header := struct { u32 magic; };",
    "packet.context := struct {
        u16 packet_size; stamp timestamp_begin; stamp timestamp_end; u16 packet_seq_num; u8 cpu_id;
    };",
);

#[derive(Clone, Copy)]
pub enum Kind {
    Tick = 1,
    Fault,
    Enter,
    Exit,
}

/// Its time in milliseconds, which is also its field `at`.
pub type Event = (u64, Kind);

pub fn ticks(times: impl Iterator<Item = u64>) -> Vec<Event> {
    times.map(|time| (time, Kind::Tick)).collect()
}

pub struct Board {
    pub has_packets: bool,
    bytes: Vec<u8>,
    marks: String,
    sequence: [u16; 2],
}

impl Board {
    pub fn new(has_packets: bool) -> Self {
        let marks = "offset\thost_ns\tmark\n".into();
        Self { has_packets, bytes: Vec::new(), marks, sequence: [0; 2] }
    }

    pub fn metadata(&self) -> String {
        let (header, context) = if self.has_packets { PACKETS } else { ("", "") };
        let classes =
            ["tick", "fault", "irq_enter", "irq_exit"].into_iter().zip(1..).map(|(name, id)| {
                format!("event {{ id = {id}; name = {name}; fields := struct {{ u32 at; }}; }};\n")
            });
        format!(
            "/* CTF 1.8 */
            typealias integer {{ size = 8; }} := u8;
            typealias integer {{ size = 16; }} := u16;
            typealias integer {{ size = 32; }} := u32;
            trace {{ major = 1; minor = 8; byte_order = le; {header} }};
            clock {{ name = timer; freq = 1000; }};
            typealias integer {{ size = 16; map = clock.timer.value; }} := stamp;
            stream {{ {context} event.header := struct {{ u8 id; stamp timestamp; }}; }};
            {}",
            classes.collect::<String>()
        )
    }

    /// One packet, if the board has packets.
    pub fn encode(&mut self, cpu: u8, events: &[Event]) -> Vec<u8> {
        let mut bytes = Vec::new();
        if self.has_packets {
            let bits = 8 * (HEAD_BYTES + EVENT_BYTES * events.len() as u64);
            let sequence = &mut self.sequence[usize::from(cpu)];
            let words = [bits, events[0].0, events[events.len() - 1].0, (*sequence).into()];
            *sequence += 1;
            bytes.extend(ctf_core::MAGIC.to_le_bytes());
            bytes.extend(words.into_iter().flat_map(|word| (word as u16).to_le_bytes()));
            bytes.push(cpu);
        }
        for &(time, kind) in events {
            bytes.push(kind as u8);
            bytes
                .extend((time as u16).to_le_bytes().into_iter().chain((time as u32).to_le_bytes()));
        }
        bytes
    }

    /// The host reads them `delay` milliseconds after the last has happened.
    pub fn send_late(&mut self, cpu: u8, events: &[Event], delay: u64) {
        let host_ns = (BOOT + events[events.len() - 1].0 + delay) * 1_000_000;
        for mark in ["time", "read"] {
            writeln!(self.marks, "{}\t{host_ns}\t{mark}", self.bytes.len()).unwrap();
        }
        let bytes = self.encode(cpu, events);
        self.bytes.extend(bytes);
    }

    pub fn send(&mut self, cpu: u8, events: &[Event]) {
        self.send_late(cpu, events, 0);
    }

    /// Starts its sequence numbers again, after a banner.
    pub fn restart(&mut self) {
        self.bytes.extend(b"\r\n*** booting the board ***\r\n");
        self.sequence = [0; 2];
    }

    /// Says that a packet never came.
    pub fn lose_packet(&mut self, cpu: u8) {
        self.sequence[usize::from(cpu)] += 1;
    }

    /// A folder with its `metadata`, and what it has sent in `tape`.
    pub fn bench(&self) -> Bench {
        let bench = Bench::empty();
        bench.write("metadata", self.metadata());
        bench.write("tape", &self.bytes);
        bench.write("tape.marks", &self.marks);
        bench
    }

    /// Replays what it has sent into `out`, and returns the messages.
    #[track_caller]
    pub fn capture(&self, options: &str) -> (Bench, String) {
        let bench = self.bench();
        let (status, said) = bench.replay(options);
        assert_eq!(status, 0, "{said}");
        (bench, said)
    }
}
