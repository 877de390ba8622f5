//! A cut has the selected events at their times, and no others.

use ctf_read::{Filter, Loss, Nanos, Order, ProblemKind, Selection, Severity};
use ctf_test_support::converting::{convert, convert_with, essence, lines, one_stream};
use ctf_test_support::harness::tsdl;
use ctf_test_support::random::for_seeds;
use ctf_test_support::world::{World, draw_files, window};
use ctf_write::{Format, Settings};

#[test]
fn random_cuts_of_whole_damaged_and_rotated_traces() {
    for_seeds(400, |rng| {
        let world = World::open(draw_files(rng, false));
        let all = world.plain_pass().events;
        let (selection, holds) = world.draw_selection(rng, &all);
        let format = [Format::Ctf1, Format::Ctf2, Format::Json][rng.usize(..3)];
        let converted = convert(&world, format, &selection, window(rng));
        let back = converted.reopen().read_all(Order::Time);
        let errors = back.problems.iter().filter(|problem| problem.severity == Severity::Error);
        assert_eq!(errors.map(ToString::to_string).collect::<Vec<_>>(), [""; 0], "{format:?}");
        let mut expected =
            essence(all.iter().filter(|event| holds(event)).map(|event| &event.line));
        let mut found = essence(back.events.iter().map(|event| &event.line));
        for events in [&mut expected, &mut found] {
            events
                .iter_mut()
                .filter(|_| !converted.changes.is_empty())
                .for_each(|event| event.2 = "");
            // Damage can decode as an event of zeros, which at a file's end is taken for blank memory.
            events.retain(|event| event.0 != "0");
            events.sort();
        }
        assert!(
            found == expected,
            "{format:?}: {} for {}, {:?}",
            found.len(),
            expected.len(),
            converted.changes
        );
    });
}

const EVENTS: &str = "event.header := struct { u8 id; u8 timestamp; }; };
event { id = 0; name = rare; }; event { id = 1; name = usual; };";

fn only_rare(world: &World) -> Selection {
    let mut selection = Selection::default();
    selection.filter = Some(Filter::new("name == rare", &world.set).unwrap());
    selection
}

/// A rare event at every tenth step of 100 cycles.
fn events(steps: std::ops::Range<u64>) -> Vec<u8> {
    steps.flat_map(|step| [u8::from(step % 10 != 0), (100 * step) as u8]).collect()
}

fn cycles(world: &World) -> Vec<u64> {
    world.read_all(Order::Time).events.iter().map(|event| event.cycles.unwrap()).collect()
}

#[test]
fn a_stream_with_no_packets_gets_wide_timestamps_only_if_it_needs_them() {
    let world =
        one_stream(&tsdl("byte_order = le;", &format!("stream {{ {EVENTS}")), &events(0..31));
    for format in [Format::Ctf1, Format::Ctf2, Format::Json] {
        let sparse = convert(&world, format, &only_rare(&world), 64);
        assert_eq!(cycles(&sparse.reopen()), [0, 1000, 2000, 3000]);
        assert!(
            sparse.changes[0].contains("the timestamps are too narrow"),
            "{:?}",
            sparse.changes
        );
    }
    let mut start = Selection::default();
    start.end = Some(Nanos(400));
    let start = convert(&world, Format::Ctf1, &start, 64);
    assert_eq!((start.file("out/stream"), start.changes.len()), (&events(0..5)[..], 0));
}

#[test]
fn a_cut_that_starts_again_still_warns_of_its_rules() {
    let world =
        one_stream(&tsdl("byte_order = le;", &format!("stream {{ {EVENTS}")), &events(0..31));
    let mut settings = Settings::new(Format::Ctf1, "out");
    settings.rules = "span = [{ name = 's', begin = 'name == rare', end = 'name == gone' }]".into();
    let changes = convert_with(&world, &settings, &only_rare(&world), 64).changes;
    let count = |part| changes.iter().filter(|change| change.contains(part)).count();
    assert_eq!((count("too narrow"), count("the name `gone`")), (1, 1), "{changes:?}");
}

#[test]
fn packets_get_their_bounds_and_keep_their_losses() {
    let context = "u16 packet_size; u16 content_size; u64 timestamp_begin; u64 timestamp_end; u8 events_discarded; u8 packet_seq_num;";
    let metadata = tsdl(
        "byte_order = le;",
        &format!("stream {{ packet.context := struct {{ {context} }}; {EVENTS}"),
    );
    let packet = |size: u16, [begin, end]: [u64; 2], counters: [u8; 2], events: &[u8]| {
        let content = 8 * (22 + events.len() as u16);
        let mut bytes = [
            &(8 * size).to_le_bytes()[..],
            &content.to_le_bytes(),
            &begin.to_le_bytes(),
            &end.to_le_bytes(),
            &counters,
            events,
        ]
        .concat();
        bytes.resize(size.into(), 0xee);
        bytes
    };
    // The packet numbered 2 is missing, and the last has lost events and has no rare one.
    let source = [(0..15, [0, 0]), (15..19, [3, 1]), (25..31, [3, 3]), (31..35, [7, 4])];
    let packets = source.map(|(steps, counters)| {
        packet(64, [100 * steps.start, 100 * steps.end - 1], counters, &events(steps))
    });
    let world = one_stream(&metadata, &packets.concat());
    let cut = convert(&world, Format::Ctf1, &only_rare(&world), 64);
    let expected = [
        packet(24, [0, 0], [0, 0], &events(0..1)),
        packet(24, [1000, 1000], [0, 1], &events(10..11)),
        packet(24, [3000, 3000], [3, 3], &events(30..31)),
        packet(22, [3000, 3000], [7, 4], &[]),
    ];
    assert_eq!((cut.file("out/stream"), cut.changes.len()), (&expected.concat()[..], 0));
    let mut loss = Loss::default();
    cut.reopen().read_all(Order::Time).problems.iter().for_each(|problem| loss += problem.loss);
    assert_eq!((loss.lost_events, loss.lost_packets), (7, 1));

    let mut late = Selection::default();
    late.begin = Some(Nanos(1800));
    let counted =
        [packet(22, [1800, 1800], [0, 0], &[]), packet(24, [1800, 1800], [3, 1], &events(18..19))]
            .concat();
    assert!(convert(&world, Format::Ctf1, &late, 64).file("out/stream").starts_with(&counted));

    let damaged = one_stream(&metadata, &packets.concat()[..3 * 64 + 27]);
    let mended = convert(&damaged, Format::Ctf1, &Selection::default(), 64);
    assert!(mended.problems.iter().any(|problem| problem.kind == ProblemKind::Gap));
    assert_eq!(essence(&lines(&mended.reopen())), essence(&lines(&damaged)));
    assert!(
        mended
            .reopen()
            .read_all(Order::Time)
            .problems
            .iter()
            .all(|its| its.kind != ProblemKind::Gap)
    );
}
