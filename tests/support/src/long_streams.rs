//! Streams that are long enough for threads to share, and what can befall them.

use crate::world::Files;
use fastrand::Rng;

const PACKET_BYTES: usize = 512;
const HEAD_BYTES: usize = 32;

/// How the packets of a trace are made.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    /// Whether they begin with 32 bits of the time, which wrap a few times in a megabyte.
    pub is_narrow: bool,
    /// Whether each ends with its content, so that their sizes differ.
    pub is_tight: bool,
    /// One in this many is lost, late, damaged, the first of a new run or after a silence.
    pub mishap_odds: u32,
}

impl Packing {
    pub fn draw(rng: &mut Rng) -> Self {
        let mishap_odds = [u32::MAX, 3000, 300][rng.usize(..3)];
        Self { is_narrow: rng.bool(), is_tight: rng.bool(), mishap_odds }
    }

    /// A trace in the folder `t`, whose threads switch.
    pub fn trace(self, rng: &mut Rng, streams: usize, packets: usize) -> Files {
        let stream = |cpu| (format!("t/cpu_{cpu}"), self.stream(rng, cpu as u32, packets));
        let mut files: Files = (0..streams).map(stream).collect();
        files.push(("t/metadata".into(), self.metadata().into_bytes()));
        files
    }

    fn metadata(self) -> String {
        let times = match self.is_narrow {
            true => "c32 timestamp_begin; u32 spare; c32 timestamp_end; u32 unused;",
            false => "c64 timestamp_begin; c64 timestamp_end;",
        };
        format!(
            "/* CTF 1.8 */
typealias integer {{ size = 8; }} := u8;
typealias integer {{ size = 16; }} := u16;
typealias integer {{ size = 32; }} := u32;
trace {{ major = 1; minor = 8; byte_order = le; packet.header := struct {{ u32 magic; }}; }};
clock {{ name = c; freq = 48000000; }};
typealias integer {{ size = 32; map = clock.c.value; }} := c32;
typealias integer {{ size = 64; map = clock.c.value; }} := c64;
stream {{
    packet.context := struct {{
        u16 packet_size; u16 content_size; {times} u32 packet_seq_num; u16 events_discarded; u16 cpu_id;
    }};
    event.header := struct {{ u8 id; c32 timestamp; }};
}};
event {{ id = 0; name = thread_switched_out; fields := struct {{ u32 thread_id; string name; }}; }};
event {{ id = 1; name = thread_switched_in; fields := struct {{ u32 thread_id; string name; }}; }};
event {{ id = 2; name = level; fields := struct {{ u32 value; enum : u8 {{ low, high }} range; }}; }};
event {{ id = 3; name = frame; fields := struct {{ u8 count; u8 bytes[count]; }}; }};
"
        )
    }

    fn stream(self, rng: &mut Rng, cpu: u32, packets: usize) -> Vec<u8> {
        let (mut stream, mut clock, mut number, mut discarded) = (Vec::new(), 1_u64, 0_u32, 0_u16);
        let mut thread = 10 * cpu + 1;
        for _ in 0..packets {
            let mishap = (rng.u32(..self.mishap_odds) == 0).then(|| rng.u32(..6));
            match mishap {
                Some(0) => number += 2,
                Some(1) => (clock, number, discarded) = (1, 0, 0),
                Some(2) => clock += rng.u64(..1 << 34),
                Some(3) => clock = clock.saturating_sub(rng.u64(..1 << 24)),
                _ => discarded += u16::from(rng.u32(..200) == 0),
            }
            let (begin, mut events) = (clock, Vec::new());
            while events.len() < PACKET_BYTES - HEAD_BYTES - 40 {
                let mut event = |id: u8, fields: &[&[u8]]| {
                    clock += rng.u64(..1 << 19);
                    events.extend(
                        [&[id][..], &(clock as u32).to_le_bytes(), &fields.concat()].concat(),
                    );
                    clock
                };
                let word = event(0, &[&thread.to_le_bytes(), format!("t{thread}\0").as_bytes()]);
                thread = 10 * cpu + 1 + (thread + word as u32 % 2) % 3;
                event(1, &[&thread.to_le_bytes(), format!("t{thread}\0").as_bytes()]);
                match word % 3 {
                    0 => event(3, &[&[2], &(word as u16).to_le_bytes()]),
                    _ => event(2, &[&(word as u32).to_le_bytes(), &[word as u8 % 3]]),
                };
            }
            let content = HEAD_BYTES + events.len();
            let size = if self.is_tight { content } else { PACKET_BYTES };
            let mut packet = 0xC1FC_1FC1_u32.to_le_bytes().to_vec();
            packet.extend(
                [size, content].into_iter().flat_map(|bytes| (8 * bytes as u16).to_le_bytes()),
            );
            packet.extend([begin, clock].into_iter().flat_map(u64::to_le_bytes));
            packet.extend(number.to_le_bytes());
            packet.extend([discarded, cpu as u16].into_iter().flat_map(u16::to_le_bytes));
            packet.extend(events);
            packet.resize(size, 0);
            match mishap {
                Some(4) => packet[rng.usize(..content)] ^= 1 << rng.u32(..8),
                Some(5) => packet.truncate(rng.usize(..size)),
                _ => {}
            }
            stream.extend(packet);
            number += 1;
        }
        stream
    }
}
