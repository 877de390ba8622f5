//! Which files go on from one another, and which stay apart.

use super::world::{Files, World};
use crate::harness::tsdl;
use ctf_trace::{Order, ProblemKind};

/// With the same UUID, whoever the tracer is.
fn metadata(tracer: &str) -> Vec<u8> {
    let settings = r#"byte_order = le; uuid = "11111111-2222-3333-4444-555555555555";
        packet.header := struct { u32 magic; u32 stream_instance_id; };"#;
    let declarations = format!(
        r#"env {{ tracer_name = "{tracer}"; }};
        stream {{
            packet.context := struct {{
                u64 timestamp_begin; u64 timestamp_end; u64 packet_size; u64 packet_seq_num; u64 events_discarded;
            }};
            event.header := struct {{ u64 timestamp; }};
        }};
        event {{ name = tick; }};"#
    );
    tsdl(settings, &declarations).into()
}

/// Packets of one event, at ten times their number. The tracer has discarded three before each.
fn packets(instance: u64, numbers: std::ops::Range<u64>) -> Vec<u8> {
    let words = |number| {
        [
            0xC1FC_1FC1 | instance << 32,
            number * 10,
            number * 10,
            56 * 8,
            number,
            3 * number + 3,
            number * 10,
        ]
    };
    numbers.flat_map(words).flat_map(u64::to_le_bytes).collect()
}

fn open<const N: usize>(files: [(&str, Vec<u8>); N]) -> World {
    World::open(files.map(|(path, bytes)| (path.to_owned(), bytes)).into())
}

fn tracks(world: &World) -> Vec<String> {
    let paths = |streams: &std::ops::Range<usize>| {
        streams
            .clone()
            .map(|stream| &*world.set.stream_file(stream).path)
            .collect::<Vec<_>>()
            .join(" ")
    };
    world.set.tracks.iter().map(paths).collect()
}

/// The events that were discarded, and the packets that are missing.
fn losses(world: &World) -> (u64, u64) {
    let problems = world.plain_pass().problems;
    assert!(problems.iter().all(|problem| problem.kind != ProblemKind::Restart));
    problems.iter().fold((0, 0), |sum, problem| {
        (sum.0 + problem.loss.lost_events, sum.1 + problem.loss.lost_packets)
    })
}

#[test]
fn a_ring_of_files_is_one_stream_whatever_their_names() {
    let world = open([
        ("metadata", metadata("lttng-ust")),
        ("cpu0_0", packets(0, 7..9)),
        ("cpu0_1", packets(0, 0..3)),
        ("cpu0_2", packets(0, 3..6)),
        ("cpu1_0", packets(1, 9..10)),
    ]);
    assert_eq!(tracks(&world), ["cpu0_1 cpu0_2 cpu0_0", "cpu1_0"]);
    assert_eq!(losses(&world), (27, 1));
}

#[test]
fn a_rotated_session_is_one_stream_and_two_boards_are_two() {
    for (tracer, expected, lost) in
        [("lttng-modules", &["1/s 2/s"][..], (18, 1)), ("barectf", &["1/s", "2/s"], (12, 0))]
    {
        let world = open([
            ("1/metadata", metadata(tracer)),
            ("1/s", packets(0, 0..2)),
            ("2/metadata", metadata(tracer)),
            ("2/s", packets(0, 3..6)),
        ]);
        assert_eq!(
            (tracks(&world), losses(&world)),
            (expected.iter().map(|&track| track.into()).collect(), lost)
        );
        let events = world.read_all(Order::Time).events;
        assert!(
            events[0].line.contains(r#""trace":"1""#) && events[4].line.contains(r#""trace":"2""#)
        );
    }
}

#[test]
fn files_that_overlap_in_time_are_merged_instead() {
    let world =
        open([("metadata", metadata("barectf")), ("a", packets(0, 0..4)), ("b", packets(0, 2..6))]);
    assert_eq!(tracks(&world), ["a", "b"]);
    assert!(world.read_all(Order::Time).events.is_sorted_by_key(|event| event.time));
}

#[test]
fn thousands_of_streams_merge() {
    let streams =
        (0..3000).map(|instance| (format!("s{instance}"), packets(instance, instance % 7..10)));
    let world =
        World::open(streams.chain([("metadata".into(), metadata("barectf"))]).collect::<Files>());
    assert_eq!(world.set.tracks.len(), 3000);
    assert!(world.read_all(Order::Time).events == world.plain_pass().events);
}
