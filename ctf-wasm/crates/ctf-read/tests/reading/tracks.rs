//! Which files go on from one another, and which stay apart.

use ctf_read::{Order, ProblemKind};
use ctf_test_support::harness::tsdl;
use ctf_test_support::random::for_seeds;
use ctf_test_support::world::{Files, Seen, World};
use std::collections::BTreeSet;
use std::ops::Range;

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
fn packets(instance: u64, numbers: Range<u64>) -> Vec<u8> {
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
    let paths = |streams: &Range<usize>| {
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

/// Packet `number` of a stream, with the first `events` of the four that it comes to hold.
fn growing_packet(instance: u64, number: u64, events: u64) -> Vec<u8> {
    // An empty one only marks where a snapshot ends.
    let begin = number * 100 - u64::from(events == 0);
    let head =
        [0xC1FC_1FC1 | instance << 32, begin, begin + events, (48 + 8 * events) * 8, number, 0];
    head.into_iter().chain((1..=events).map(|at| begin + at)).flat_map(u64::to_le_bytes).collect()
}

#[test]
fn snapshots_that_overlap_give_each_event_once() {
    for_seeds(200, |rng| {
        let (mut files, mut expected) = (Files::new(), BTreeSet::new());
        let snapshots = rng.usize(2..6);
        let mut folders: Vec<_> = (0..snapshots).collect();
        rng.shuffle(&mut folders);
        files.extend(folders.iter().map(|it| (format!("{it}/metadata"), metadata("lttng-ust"))));
        for cpu in 0..rng.u64(1..4) {
            let mut reached = 1;
            for folder in &folders {
                let first = rng.u64(1..=reached);
                let (last, held) = (first + rng.u64(1..8), rng.u64(0..=4));
                reached = reached.max(last);
                let mut bytes = Vec::new();
                for number in first..=last {
                    let events = if number == last { held } else { 4 };
                    bytes.extend(growing_packet(cpu, number, events));
                    expected
                        .extend((1..=events).map(|at| (100 * number + at, format!("cpu{cpu}"))));
                }
                files.push((format!("{folder}/cpu{cpu}"), bytes));
            }
        }
        let world = World::open(files);
        let seen = |event: Seen| {
            (event.cycles.unwrap(), world.set.stream_file(event.stream).name().to_owned())
        };
        let reading = world.read_all(Order::Time);
        assert_eq!(reading.problems, []);
        let events: Vec<_> = reading.events.into_iter().map(seen).collect();
        assert_eq!(events, Vec::from_iter(expected));
    });
}

#[test]
fn snapshots_mend_one_another_and_selections_stay_apart() {
    let whole = |numbers: Range<u64>| numbers.flat_map(|it| growing_packet(0, it, 4)).collect();
    let session = |one: Vec<u8>, other: Vec<u8>| {
        let metadata = || metadata("lttng-ust");
        open([("1/metadata", metadata()), ("1/s", one), ("2/metadata", metadata()), ("2/s", other)])
    };
    let with_hole: [Vec<u8>; 2] = [whole(1..3), whole(4..7)];
    let world = session(with_hole.concat(), whole(2..5));
    assert_eq!((world.plain_pass().events.len(), losses(&world)), (24, (0, 0)));

    let mut cut: Vec<u8> = whole(1..4);
    cut.truncate(cut.len() - 13);
    let reading = session(cut, whole(2..5)).plain_pass();
    assert_eq!((reading.events.len(), reading.problems), (16, Vec::new()));

    let mut other_events = growing_packet(0, 1, 4);
    other_events[48] += 1;
    assert_eq!(tracks(&session(whole(1..2), other_events)), ["1/s", "2/s"]);
}

#[test]
fn the_parts_of_a_flight_recorder_are_one_stream_with_or_without_their_header() {
    let declarations = "stream {
            packet.context := struct { u64 timestamp_begin; };
            event.header := struct { u8 timestamp; };
        };
        event { name = tick; };";
    let metadata = tsdl("byte_order = le; packet.header := struct { u32 magic; };", declarations);
    let head = [&0xC1FC_1FC1_u32.to_le_bytes()[..], &1000_u64.to_le_bytes()].concat();
    let times: Vec<u64> = (1..=300).map(|step| 1000 + 7 * step).collect();
    let events: Vec<_> = times.iter().map(|&time| time as u8).collect();
    for copy in [&head[..], &[]] {
        let world = open([
            ("metadata", metadata.clone().into()),
            ("stream_0", [&head, &events[..100]].concat()),
            ("stream_0.1000000", [copy, &events[200..]].concat()),
            ("stream_0.999999", [copy, &events[100..200]].concat()),
        ]);
        let reading = world.read_all(Order::Time);
        let cycles: Vec<_> = reading.events.iter().map(|event| event.cycles.unwrap()).collect();
        assert_eq!((&cycles, reading.problems), (&times, Vec::new()));
    }
}
