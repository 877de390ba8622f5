//! A link that drops, inserts, flips, cuts and repeats bytes, to a target that restarts.

use ctf_capture::{Capture, CaptureOutput, Notice, NoticeKind};
use ctf_read::Dialect;
use ctf_test_support::harness::as_sent;
use ctf_test_support::random::{Layout, Stream, for_seeds};
use fastrand::Rng;

struct Sent {
    bytes: Vec<u8>,
    /// The bytes up to the end of its content, which its checksums cover.
    content: usize,
    /// How many times the target had restarted.
    life: usize,
    is_touched: bool,
}

/// The link's bytes, and the packets that the target sent.
fn transmit(rng: &mut Rng, layout: &Layout) -> (Vec<u8>, Vec<Sent>) {
    let (mut wire, mut sent) = (Vec::new(), Vec::new());
    for life in 0..rng.usize(1..=2) {
        wire.extend(b"Booting\r\n");
        let stream = Stream::draw(rng, layout, 8);
        for (range, _) in stream.packets {
            let bytes = stream.bytes[range].to_vec();
            let size = *bytes[8..].first_chunk().unwrap();
            let bits = if layout.big { u32::from_be_bytes(size) } else { u32::from_le_bytes(size) };
            let (mut damaged, place) = (bytes.clone(), rng.usize(1..bytes.len()));
            let (end, fault) = (rng.usize(place + 1..=bytes.len()), rng.u32(..24));
            match fault {
                0 => drop(damaged.drain(place - 1..end - 1)),
                1 => drop(damaged.splice(place..place, (0..rng.usize(1..99)).map(|_| rng.u8(..)))),
                2 => damaged[place - 1] ^= 1 << rng.u8(..8),
                3 => damaged.truncate(place),
                4 => drop(damaged.splice(place..place, bytes[..place].to_vec())),
                5 => damaged.extend_from_slice(&bytes),
                6 => damaged.extend((0..rng.usize(1..99)).map(|_| rng.u8(..))),
                _ => {}
            }
            wire.extend(damaged);
            sent.push(Sent {
                bytes,
                content: bits.div_ceil(8) as usize,
                life,
                is_touched: fault < 5,
            });
        }
    }
    (wire, sent)
}

#[test]
fn untouched_packets_are_kept_damaged_ones_are_not_and_every_byte_is_counted() {
    for_seeds(10_000, |rng| {
        let layout = Layout { has_checksums: rng.u32(..4) > 0, ..Layout::draw(rng, Dialect::Ctf1) };
        let (wire, sent) = transmit(rng, &layout);
        let metadata = ctf_metadata::parse(layout.metadata().as_bytes()).metadata.unwrap();
        let mut capture = Capture::new(metadata, "").unwrap();
        let (mut accepted, mut trace, mut rejected, mut explained) = (Vec::new(), 0, 0, 0);
        let mut take = |output: CaptureOutput<'_>| match output {
            CaptureOutput::Accepted(packet) => accepted.push((trace, as_sent(&packet).to_vec())),
            CaptureOutput::SetAside(packet) => rejected += as_sent(&packet).len(),
            CaptureOutput::Restart => trace += 1,
            CaptureOutput::Rejected(bytes) => rejected += bytes.len(),
            CaptureOutput::Notice(Notice { kind: NoticeKind::Gap(gap), .. }) => {
                explained += gap.length as usize
            }
            _ => {}
        };
        wire.chunks(rng.usize(1..2000)).for_each(|chunk| capture.push(chunk, &mut take));
        capture.end(&mut take);

        let accepted_bytes: usize = accepted.iter().map(|(_, bytes)| bytes.len()).sum();
        assert_eq!((accepted_bytes + rejected, explained), (wire.len(), rejected));
        let mut rest = accepted.iter();
        for (index, packet) in sent.iter().enumerate().filter(|(_, packet)| !packet.is_touched) {
            assert!(rest.any(|(_, bytes)| *bytes == packet.bytes), "packet {index} is lost");
        }
        if layout.has_checksums {
            let origin = |bytes: &Vec<u8>| {
                sent.iter().find(|packet| bytes.starts_with(&packet.bytes[..packet.content]))
            };
            let lives = accepted.iter().map(|(trace, bytes)| {
                (origin(bytes).expect("a damaged packet passed").life, *trace)
            });
            let lives: Vec<_> = lives.collect();
            assert!(
                lives.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1),
                "a false restart"
            );
        }
    });
}
