//! A trace unit: it packs the events of one processor as `metadata.tsdl` says.

pub const METADATA: &str = include_str!("metadata.tsdl");
pub const METADATA_WITH_LOCKS: &str =
    concat!(include_str!("metadata.tsdl"), include_str!("locks.tsdl"));
pub const CYCLES_PER_SECOND: u64 = 48_000_000;

const UUID: u128 = 0x7c1f3b0e_52d4_4a86_9e3b_d20a6f4c8b15;
/// The size of every packet.
pub const PACKET_BYTES: usize = 512;
const HEAD_BYTES: usize = 51;
const EVENT_HEADER_BYTES: usize = 5;
const SPI_LOCK: u32 = 0x2000_2000;

/// The metadata, in packets of the size of the others.
pub fn metadata_packets(metadata: &str) -> Vec<u8> {
    const HEADER_BYTES: usize = 37;
    let packet = |text: &[u8]| {
        let bits = ((HEADER_BYTES + text.len()) as u32 * 8).to_le_bytes();
        let (magic, checksum, schemes, version) =
            (ctf_metadata::METADATA_MAGIC, [0; 4], [0; 3], [1, 8]);
        [
            &magic.to_le_bytes()[..],
            &UUID.to_be_bytes(),
            &checksum,
            &bits,
            &bits,
            &schemes,
            &version,
            text,
        ]
        .concat()
    };
    metadata.as_bytes().chunks(PACKET_BYTES - HEADER_BYTES).flat_map(packet).collect()
}

#[derive(Clone, Copy, PartialEq)]
pub struct BoardThread {
    pub address: u32,
    pub name: &'static str,
}

/// Each has the id of its first class in `locks.tsdl`.
#[derive(Clone, Copy, PartialEq)]
pub enum LockKind {
    Semaphore = 12,
    Mutex = 17,
}

/// In the order of their classes.
#[derive(Clone, Copy, PartialEq)]
pub enum LockCall {
    Take,
    Block,
    Taken,
    Give,
    Given,
}

pub enum BoardEvent<'a> {
    SwitchedIn(BoardThread),
    SwitchedOut(BoardThread),
    Ready(BoardThread),
    Pending(BoardThread),
    IsrEnter(u8),
    IsrExit(u8),
    Sample { channel: u8, millivolts: i16 },
    Motor { state: u8, duty: f32 },
    Frame(&'a [u8]),
    Log(&'a str),
    Priority(BoardThread, i8),
    Lock(LockKind, LockCall),
}

impl BoardEvent<'_> {
    /// Its id and its payload.
    fn encode(&self) -> (u8, Vec<u8>) {
        let thread = |thread: &BoardThread| {
            let name = thread.name.bytes().chain([0; 8]).take(8);
            thread.address.to_le_bytes().into_iter().chain(name).collect::<Vec<_>>()
        };
        match *self {
            Self::SwitchedIn(ref which) => (1, thread(which)),
            Self::SwitchedOut(ref which) => (2, thread(which)),
            Self::Ready(ref which) => (3, thread(which)),
            Self::Pending(ref which) => (10, thread(which)),
            Self::IsrEnter(irq) => (4, vec![irq]),
            Self::IsrExit(irq) => (5, vec![irq]),
            Self::Sample { channel, millivolts } => {
                (6, (millivolts << 4 | i16::from(channel)).to_le_bytes().into())
            }
            Self::Motor { state, duty } => (7, [&[state][..], &duty.to_le_bytes()].concat()),
            Self::Frame(data) => (8, [&[data.len() as u8], data].concat()),
            Self::Log(message) => (9, [message.as_bytes(), &[0]].concat()),
            Self::Priority(ref which, priority) => {
                (11, [thread(which), priority.to_le_bytes().into()].concat())
            }
            Self::Lock(kind, call) => {
                // A take has no timeout, and so never fails.
                let outcome: &[u8] = if call == LockCall::Taken { &[0xff, 0] } else { &[] };
                (kind as u8 + call as u8, [&SPI_LOCK.to_le_bytes(), outcome].concat())
            }
        }
    }
}

#[derive(Default)]
pub struct TraceUnit {
    cpu: u8,
    /// The events of the open packet, and the times of its first and its last.
    events: Vec<u8>,
    begin: u64,
    end: u64,
    sequence: u32,
    discarded: u32,
    /// Closed packets that the link has yet to take.
    pub output: Vec<u8>,
}

impl TraceUnit {
    pub fn new(cpu: u8) -> Self {
        Self { cpu, ..Self::default() }
    }

    pub fn record(&mut self, cycles: u64, event: &BoardEvent<'_>) {
        let (id, payload) = event.encode();
        if HEAD_BYTES + self.events.len() + EVENT_HEADER_BYTES + payload.len() > PACKET_BYTES {
            self.close_packet();
        }
        if self.events.is_empty() {
            self.begin = cycles;
        }
        self.end = cycles;
        self.events.push(id);
        self.events.extend((cycles as u32).to_le_bytes().into_iter().chain(payload));
    }

    /// Counts events that there was no room for.
    pub fn discard(&mut self, count: u32) {
        self.discarded = self.discarded.wrapping_add(count);
    }

    pub fn close_packet(&mut self) {
        if self.events.is_empty() {
            return;
        }
        let bits = |bytes: usize| (bytes as u16 * 8).to_le_bytes();
        let parts: [&[u8]; 11] = [
            &ctf_core::MAGIC.to_le_bytes(),
            &UUID.to_be_bytes(),
            &[0, self.cpu],
            &bits(PACKET_BYTES),
            &bits(HEAD_BYTES + self.events.len()),
            &self.begin.to_le_bytes(),
            &self.end.to_le_bytes(),
            &self.sequence.to_le_bytes(),
            &self.discarded.to_le_bytes(),
            &[self.cpu],
            &self.events,
        ];
        let mut packet = parts.concat();
        packet.resize(PACKET_BYTES, 0);
        self.output.extend(packet);
        self.events.clear();
        self.sequence = self.sequence.wrapping_add(1);
    }
}
