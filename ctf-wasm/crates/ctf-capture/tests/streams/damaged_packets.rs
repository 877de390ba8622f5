//! Streams of packets, damaged at random.

use ctf_metadata::Fusion;
use ctf_read::Dialect;
use ctf_test_support::harness::{Trace, capture};
use ctf_test_support::random::{Layout, Stream, for_seeds};
use fastrand::Rng;
use std::ops::Range;

struct Damaged {
    metadata: String,
    stream: Stream,
    bytes: Vec<u8>,
    /// The bytes and the events of each packet that was not touched.
    untouched: Vec<(Range<usize>, Range<usize>)>,
}

/// Replaces up to three ranges: each with nothing, noise, text, zeros or erased flash.
fn damage(rng: &mut Rng, has_checksums: bool) -> Damaged {
    let layout = Layout { has_checksums, ..Layout::draw(rng, Dialect::Ctf1) };
    let stream = Stream::draw(rng, &layout, 12);
    let (mut bytes, mut untouched) = (stream.bytes.clone(), stream.packets.clone());
    let mut limit = bytes.len();
    for _ in 0..rng.u32(1..=3) {
        let length = [0, 1, 4, rng.usize(..40), rng.usize(..600)][rng.usize(..5)];
        let start = [0, limit.saturating_sub(length)].get(rng.usize(..12)).copied();
        let start = start.unwrap_or_else(|| rng.usize(..=limit));
        let range = start..limit.min(start + length);
        let count = [0, range.len(), range.len(), rng.usize(1..100)][rng.usize(..4)];
        let kind = rng.usize(..4);
        let text = b"[00:00:01] <err> i2c: timeout\r\n".iter().cycle().take(count);
        bytes.splice(range.clone(), text.map(|&text| [rng.u8(..), text, 0, 0xff][kind]));
        untouched.retain(|(packet, _)| range.end <= packet.start || packet.end <= range.start);
        limit = start;
    }
    Damaged { metadata: layout.metadata(), stream, bytes, untouched }
}

#[track_caller]
fn assert_in_order<T: PartialEq<U> + std::fmt::Debug, U>(
    wanted: impl Iterator<Item = T>,
    found: &[U],
) {
    let mut found = found.iter();
    for item in wanted {
        assert!(found.any(|candidate| item == *candidate), "{item:?} is not there");
    }
}

#[test]
fn a_file_gives_the_events_of_every_untouched_packet() {
    for_seeds(500, |rng| {
        let Damaged { metadata, stream, bytes, untouched } = damage(rng, false);
        let decoded = Trace::new(&metadata, &[&bytes]).decode();
        let intact = untouched.into_iter().flat_map(|(_, events)| stream.events[events].to_vec());
        assert_in_order(intact, &decoded.summaries());
    });
}

#[test]
fn a_link_gives_every_untouched_packet() {
    for_seeds(500, |rng| {
        let Damaged { metadata, stream, bytes, untouched } = damage(rng, false);
        let set = Trace::new(&metadata, &[]).open(Fusion::On);
        let accepted = capture(&set, bytes.chunks(rng.usize(1..200)));
        assert_eq!(accepted, capture(&set, [&bytes[..]]));
        assert_in_order(untouched.into_iter().map(|(packet, _)| &stream.bytes[packet]), &accepted);
    });
}

#[test]
fn with_checksums_no_event_is_invented_and_no_loss_is_silent() {
    for_seeds(500, |rng| {
        let Damaged { metadata, stream, mut bytes, untouched } = damage(rng, true);
        // What is left of a last packet that is cut short has no checksum to vouch for it.
        bytes.extend([0; 4096]);
        let decoded = Trace::new(&metadata, &[&bytes]).decode();
        let events = decoded.summaries();
        assert_in_order(events.iter().cloned(), &stream.events);
        let intact = untouched.into_iter().flat_map(|(_, events)| stream.events[events].to_vec());
        assert_in_order(intact, &events);
        assert!(events == stream.events || !decoded.problems.is_empty());
    });
}
