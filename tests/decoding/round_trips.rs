//! Random layouts and values come out as they went in, however they are read.

use ctf_metadata::Fusion;
use ctf_read::{Dialect, ProblemKind};
use ctf_test_support::harness::{Trace, capture};
use ctf_test_support::random::{Layout, Stream, for_seeds};
use std::sync::Arc;

const DIALECTS: [Dialect; 3] = [Dialect::Ctf1, Dialect::Ctf2, Dialect::Proposal];

#[test]
fn the_fused_and_the_plain_decoder_give_what_was_encoded() {
    for_seeds(600, |rng| {
        let dialect = DIALECTS[rng.usize(..3)];
        let layout = Layout { has_packets: rng.u32(..4) > 0, ..Layout::draw(rng, dialect) };
        let (metadata, stream) = (layout.metadata(), Stream::draw(rng, &layout, 5));
        let decoded = Trace::new(&metadata, &[&stream.bytes]).decode();
        // A step of nearly a whole period is rightly remarked on.
        let problems = decoded.problems.iter().filter(|problem| problem.kind != ProblemKind::Clock);
        assert_eq!(problems.map(ToString::to_string).collect::<Vec<_>>(), [""; 0], "{metadata}");
        assert_eq!(decoded.summaries(), stream.events, "{metadata}");
    });
}

#[test]
fn metadata_written_as_ctf2_describes_the_same_bytes() {
    for_seeds(200, |rng| {
        let dialect = DIALECTS[rng.usize(..2)];
        let layout = Layout::draw(rng, dialect);
        let model = ctf_metadata::parse(layout.metadata().as_bytes()).metadata.unwrap();
        let (written, stream) =
            (ctf_metadata::to_ctf2(&model).unwrap(), Stream::draw(rng, &layout, 3));
        assert_eq!(
            Trace::new(&written, &[&stream.bytes]).decode().clean().summaries(),
            stream.events
        );
    });
}

#[test]
fn every_size_of_read_gives_the_same() {
    for_seeds(30, |rng| {
        let dialect = DIALECTS[rng.usize(..3)];
        let layout = Layout { has_packets: rng.bool(), ..Layout::draw(rng, dialect) };
        let (metadata, stream) = (layout.metadata(), Stream::draw(rng, &layout, 2));
        let trace = Trace::new(&metadata, &[&stream.bytes]);
        let set = Arc::new(trace.open(Fusion::On));
        for window in 1..=stream.bytes.len() {
            assert_eq!(trace.read(&set, window).summaries(), stream.events, "{window} at a time");
        }
    });
}

#[test]
fn a_link_gives_the_same_packets_wherever_its_bytes_are_split() {
    for_seeds(30, |rng| {
        let dialect = DIALECTS[rng.usize(..3)];
        let layout = Layout::draw(rng, dialect);
        let (metadata, stream) = (layout.metadata(), Stream::draw(rng, &layout, 3));
        let set = Trace::new(&metadata, &[]).open(Fusion::On);
        let sent: Vec<_> =
            stream.packets.iter().map(|(bytes, _)| &stream.bytes[bytes.clone()]).collect();
        for split in 0..stream.bytes.len() {
            let (first, second) = stream.bytes.split_at(split);
            assert_eq!(capture(&set, [first, second]), sent, "split at {split}");
        }
    });
}
