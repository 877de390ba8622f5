//! The bytes of a link.

use crate::fixtures::{FIXTURES, pick};
use crate::memory::KEY;
use ctf_capture::{Capture, CaptureOutput, Deframer, Framing, Reorderer};
use ctf_link::ftdi;
use ctf_metadata::Metadata;
use ctf_mishap::diagnose;
use std::sync::LazyLock;
use std::time::Duration;

pub const CHAINS: [&[Framing]; 6] = [
    &[Framing::Cobs],
    &[Framing::Slip],
    &[Framing::Itm(0)],
    &[Framing::Itm(200)],
    &[Framing::Tpiu(1)],
    &[Framing::Tpiu(1), Framing::Itm(0), Framing::Cobs],
];

static MODELS: LazyLock<Vec<Option<Metadata>>> = LazyLock::new(|| {
    FIXTURES.iter().map(|fixture| ctf_metadata::parse(&fixture.metadata).metadata).collect()
});

/// The input picks some framings and a size of read, which must not change the outcome.
pub fn deframers(input: &[u8]) -> usize {
    let [chain, size, bytes @ ..] = input else { return 0 };
    let (chain, size) = (CHAINS[*chain as usize % CHAINS.len()], *size as usize + 1);
    let [mut at_once, mut in_pieces] = [(); 2].map(|()| Deframer::new(chain));
    let joined: Vec<_> = bytes.chunks(size).flat_map(|it| in_pieces.push(it).to_vec()).collect();
    assert_eq!(at_once.push(bytes), joined);
    assert_eq!(at_once.faults(), in_pieces.faults());
    assert!(ftdi::packets(bytes, size).map(|it| it.bytes.len()).sum::<usize>() <= bytes.len());
    joined.len()
}

/// The input picks a fixture's metadata, a size of read, and what happens between reads. Each of
/// its other bytes must come out once.
pub fn packet_finder(input: &[u8]) -> usize {
    let (fixture, [size, habits, bytes @ ..]) = pick(input) else { return 0 };
    let has = |bit: u8| habits >> bit & 1 == 1;
    let metadata = MODELS[fixture].as_ref().filter(|_| !has(0));
    let text = String::from_utf8_lossy(&FIXTURES[fixture].metadata);
    let capture = metadata.and_then(|metadata| Capture::new(metadata.clone(), &text).ok());
    let mut capture = capture.unwrap_or_default().with_key(KEY.clone()).keeping_undecodable(has(1));
    let (mut accepted, mut others, mut reorderer) = (0, 0, Reorderer::default());
    let mut take = |output: CaptureOutput<'_>| match output {
        CaptureOutput::Accepted(packet) => accepted += packet.bytes.len() - packet.padding as usize,
        CaptureOutput::SetAside(packet) => others += packet.bytes.len() - packet.padding as usize,
        CaptureOutput::Rejected(bytes) => others += bytes.len(),
        CaptureOutput::MetadataPacket(size) => others += size as usize,
        _ => {}
    };
    for (turn, piece) in (0_u64..).zip(bytes.chunks(4 * *size as usize + 1)) {
        let now = Duration::from_millis(turn * if has(2) { 100_000 } else { 50 });
        capture.arrive(now);
        capture.push(piece, &mut take);
        match turn % 4 {
            0 if has(3) => capture.mark(now, has(4), &mut take),
            1 if has(5) => capture.lull(&mut take),
            2 if has(6) => capture.cut(&mut take),
            _ => {}
        }
        if let Some(schema) = capture.schema() {
            reorderer.push(schema, piece, now, &mut |_| {});
        }
    }
    capture.end(&mut take);
    reorderer.release_all(&mut |_| {});
    assert_eq!(accepted + others, bytes.len());
    if has(7) {
        diagnose(metadata, &[], bytes);
    }
    accepted
}
