//! A board whose true times are known, and the bytes that it sends.

use ctf_test_support::harness::tsdl;
use fastrand::Rng;
use std::ops::Range;

pub const SECOND: u64 = 1_000_000_000;
/// Of a timestamp of 32 bits, which counts nanoseconds.
pub const PERIOD: u64 = 1 << 32;
const PACKET_BYTES: usize = 160;
const BOOT_EVENTS: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Zephyr's: no packets, and timestamps of 32 bits.
    Events32,
    Events64,
    /// All its times have 32 bits, and it has no counter.
    Packets32,
    /// barectf's: a counter and times of 64 bits, around events with 32.
    Packets64,
}

impl Form {
    pub const ALL: [Self; 4] = [Self::Events32, Self::Events64, Self::Packets32, Self::Packets64];

    pub fn has_packets(self) -> bool {
        matches!(self, Self::Packets32 | Self::Packets64)
    }

    pub fn stamp_bytes(self) -> usize {
        if self == Self::Events64 { 8 } else { 4 }
    }

    pub fn metadata(self) -> String {
        let sizes = "u16 packet_size; u16 content_size;";
        let context = match self {
            Self::Packets32 => format!("{sizes} t32 timestamp_begin; t32 timestamp_end;"),
            _ => format!("{sizes} t64 timestamp_begin; t64 timestamp_end; u32 packet_seq_num;"),
        };
        let [header, context] = match self.has_packets() {
            true => [
                "packet.header := struct { u32 magic; };".into(),
                format!("packet.context := struct {{ {context} }};"),
            ],
            false => [String::new(), String::new()],
        };
        let bits = 8 * self.stamp_bytes();
        tsdl(
            &format!("byte_order = le; {header}"),
            &format!(
                "clock {{ name = c; freq = 1000000000; }};
typealias integer {{ size = 32; map = clock.c.value; }} := t32;
typealias integer {{ size = 64; map = clock.c.value; }} := t64;
stream {{ {context} event.header := struct {{ t{bits} timestamp; u8 id; }}; }};
event {{ id = 0x13; name = thread_create; fields := struct {{ u32 thread; }}; }};
event {{ id = 0x10; name = enter; fields := struct {{ u32 serial; }}; }};
event {{ id = 0x11; name = leave; fields := struct {{ u32 serial; u16 code; }}; }};
event {{ id = 0x22; name = give; fields := struct {{ u32 serial; u32 lock; }}; }};"
            ),
        )
    }
}

/// An event, in the order of writing. Its serial number is its index.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub run: u32,
    /// True nanoseconds since its run's boot.
    pub time: u64,
    /// What the board's clock said.
    pub stamp: u64,
    /// When it was written, by the host's clock.
    pub written: u64,
    /// Its place among the events of a boot, which are the same each time.
    pub of_boot: Option<u32>,
}

pub struct Board {
    pub form: Form,
    pub events: Vec<Event>,
    /// The usual nanoseconds between events.
    pub pace: u64,
    /// If its timestamps are made from a count of 32 bits, the frequency of that.
    pub counter_hertz: Option<u64>,
    pub has_banner: bool,
    boot_time: u64,
    now: Event,
}

/// Bytes that leave the board together.
pub struct Piece {
    pub bytes: Vec<u8>,
    pub sent: u64,
    pub events: Range<usize>,
    /// Where each of them starts in the bytes.
    pub starts: Vec<usize>,
}

impl Board {
    pub fn draw(rng: &mut Rng, form: Form) -> Self {
        Self {
            form,
            events: Vec::new(),
            pace: (200_000.0 * 150_f64.powf(rng.f64())) as u64,
            counter_hertz: None,
            has_banner: false,
            boot_time: rng.u64(100_000..50_000_000),
            now: Event { run: 0, time: 0, stamp: 0, written: SECOND, of_boot: None },
        }
    }

    pub fn time(&self) -> u64 {
        self.now.time
    }

    pub fn wait(&mut self, nanoseconds: u64) {
        self.now.time += nanoseconds;
        self.now.written += nanoseconds;
    }

    /// Stands still for `downtime`, and then starts its clock again.
    pub fn reset(&mut self, downtime: u64) {
        self.wait(downtime);
        (self.now.run, self.now.time) = (self.now.run + 1, 0);
    }

    pub fn boot(&mut self, rng: &mut Rng) {
        self.wait(self.boot_time + rng.u64(..self.boot_time / 100));
        for place in 0..BOOT_EVENTS {
            self.wait(rng.u64(20_000..21_000));
            self.write(0, Some(place));
        }
    }

    /// Events come in bursts, with pauses between them.
    pub fn work(&mut self, rng: &mut Rng, events: usize) {
        for _ in 0..events {
            let mean = if rng.u32(..4) == 0 { 3.7 } else { 0.1 } * self.pace as f64;
            self.wait(1000 + (-mean * (1.0 - rng.f64()).ln()) as u64);
            self.write(0, None);
        }
    }

    /// Writes an event that was stamped `lateness` ago.
    pub fn write(&mut self, lateness: u64, of_boot: Option<u32>) {
        let mut time = self.now.time.saturating_sub(lateness);
        let mut stamp = time;
        if let Some(hertz) = self.counter_hertz.map(u128::from) {
            let nanoseconds = |cycles: u128| (cycles * u128::from(SECOND) / hertz) as u64;
            let cycles = u128::from(time) * hertz / u128::from(SECOND);
            (time, stamp) = (nanoseconds(cycles), nanoseconds(cycles % (1 << 32)));
        }
        self.events.push(Event { time, stamp, of_boot, ..self.now });
    }

    pub fn pieces(&self) -> Vec<Piece> {
        let (mut pieces, mut next, mut number) = (Vec::new(), 0, 0);
        while let Some(first) = self.events.get(next) {
            if next > 0 && first.of_boot == Some(0) && self.has_banner {
                let bytes = b"*** Booting the board, build 4.1 ***\r\n".to_vec();
                pieces.push(Piece {
                    bytes,
                    sent: first.written,
                    events: next..next,
                    starts: vec![],
                });
            }
            number = if first.of_boot == Some(0) { 0 } else { number + 1 };
            pieces.push(self.piece(next, number));
            next = pieces[pieces.len() - 1].events.end;
        }
        pieces
    }

    /// A packet is sent when it is full, and before a silence or a reset.
    fn piece(&self, first: usize, number: u32) -> Piece {
        let head = match self.form {
            Form::Packets32 => 16,
            Form::Packets64 => 28,
            _ => 0,
        };
        let (mut bytes, mut starts, mut end) = (vec![0; head], Vec::new(), first);
        while end == first
            || self.form.has_packets()
                && bytes.len() + 13 <= PACKET_BYTES
                && self.events.get(end).is_some_and(|next| {
                    next.run == self.events[first].run
                        && next.written - self.events[end - 1].written < SECOND
                })
        {
            starts.push(bytes.len());
            self.encode(end, &mut bytes);
            end += 1;
        }
        if self.form.has_packets() {
            let opened = self.events[first].stamp.max(match first.checked_sub(1) {
                Some(before) if number > 0 => self.events[before].stamp,
                _ => 0,
            });
            let closed = self.events[first..end].iter().fold(opened, |most, it| most.max(it.stamp));
            let width = if self.form == Form::Packets32 { 4 } else { 8 };
            let fields = [
                &0xC1FC_1FC1_u32.to_le_bytes()[..],
                &(8 * PACKET_BYTES as u16).to_le_bytes(),
                &(8 * bytes.len() as u16).to_le_bytes(),
                &opened.to_le_bytes()[..width],
                &closed.to_le_bytes()[..width],
                &number.to_le_bytes(),
            ];
            bytes[..head].copy_from_slice(&fields.concat()[..head]);
            bytes.resize(PACKET_BYTES, 0);
        }
        Piece { bytes, sent: self.events[end - 1].written, events: first..end, starts }
    }

    fn encode(&self, serial: usize, bytes: &mut Vec<u8>) {
        let event = self.events[serial];
        bytes.extend(&event.stamp.to_le_bytes()[..self.form.stamp_bytes()]);
        let (id, value, rest): (u8, _, &[u8]) = match (event.of_boot, serial * 7 % 11 % 3) {
            (Some(place), _) => (0x13, 0x2000_0400 + 128 * place, &[]),
            (_, 0) => (0x10, serial as u32, &[]),
            (_, 1) => (0x11, serial as u32, &[1, 0]),
            _ => (0x22, serial as u32, &[0x48, 0x0a, 0, 0x20]),
        };
        bytes.extend([&[id][..], &value.to_le_bytes(), rest].concat());
    }
}
