//! What the viewer asks about single events: the matches of a filter, bytes, bits and losses.

use ctf_analysis::{BOX, Budget, LaneAnalysis, LaneSettings, Viewport};
use ctf_inspect::{FieldNode, InspectedBytes, inspect};
use ctf_read::{Density, Matches, Nanos, Order, Pixels, Query, Selection, seek_byte};
use ctf_test_support::random::for_seeds;
use ctf_test_support::world::{World, draw_files, window};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

#[test]
fn segments_number_the_matches() {
    for_seeds(60, |rng| {
        let world = World::open(draw_files(rng, false));
        let plain = world.plain_pass().events;
        let Some(filter) = world.draw_selection(rng, &plain).0.filter else { return };
        let mut selection = Selection::default();
        selection.filter = Some(filter.clone());
        let marks = world.read(&world.unindexed(), Order::Time, &selection, 4096, usize::MAX).marks;
        for index in world.indexes(rng) {
            let matches = world.finished(Matches::new(&index, filter.clone()), window(rng));
            assert_eq!(
                (matches.count(), matches.segment_of(matches.count())),
                (marks.len() as u64, None)
            );
            for (number, &mark) in (0..).zip(&marks) {
                let segment = matches.segment_of(number).unwrap();
                assert!(
                    marks[segment.number as usize] == segment.from
                        && (segment.from..segment.until).contains(&mark)
                );
                assert_eq!(matches.segment_after(mark), Some(segment));
            }
        }
    });
}

/// The value of an unsigned field of up to 64 bits, from the bits that would be lit.
fn value_in(block: &InspectedBytes, node: &FieldNode) -> u64 {
    let bit = |at: u32| {
        let shift = if node.is_big_endian { 7 - at % 8 } else { at % 8 };
        u64::from(block.bytes[at as usize / 8] >> shift & 1)
    };
    let bits = (node.start..node.end).map(bit);
    match node.is_big_endian {
        true => bits.fold(0, |value, bit| value << 1 | bit),
        false => bits.rev().fold(0, |value, bit| value << 1 | bit),
    }
}

#[test]
fn the_bits_of_a_field_hold_its_value_and_its_byte_finds_its_event() {
    let checked = AtomicU32::new(0);
    for_seeds(60, |rng| {
        let world = World::open(draw_files(rng, false));
        let all = world.read_all(Order::Time);
        for index in world.indexes(rng).iter().filter(|_| !all.marks.is_empty()) {
            let number = rng.usize(..all.marks.len());
            let (mark, stream) = (all.marks[number], all.events[number].stream);
            let inspection = world.run(inspect(index, mark, Default::default()), window(rng));
            let anatomy = inspection.as_ref().unwrap();
            let metadata = world.set.traces[world.set.streams[stream].trace].schema.metadata();
            let layouts = metadata.fields.iter().filter_map(|field| field.kind.integer()?.layout);
            let is_plain = layouts.clone().all(|layout| !layout.reversed);
            for block in [&anatomy.event, &anatomy.packet] {
                let file = &world.files[world.set.streams[stream].file].1;
                assert!(
                    anatomy.is_unpacked || file[block.offset as usize..].starts_with(&block.bytes)
                );
                for node in block
                    .nodes
                    .iter()
                    .filter(|node| is_plain && node.end as usize <= 8 * block.bytes.len())
                {
                    let bits =
                        node.class.strip_prefix('u').and_then(|bits| bits.parse::<u32>().ok());
                    let text = node.value.as_ref().and_then(|value| value.text.parse::<u64>().ok());
                    if let Some((bits, value)) = bits.filter(|&bits| bits <= 64).zip(text) {
                        assert_eq!(
                            (node.end - node.start, value_in(block, node)),
                            (bits, value),
                            "{node:?}"
                        );
                        checked.fetch_add(1, Relaxed);
                    }
                }
            }
            let seek = seek_byte(index, stream, anatomy.event.offset as u64);
            let found = world.run(seek, window(rng)).unwrap();
            let there = world.run(inspect(index, found, Default::default()), 4096);
            // Several events can start in one byte.
            assert!(
                anatomy.is_unpacked
                    || found <= mark
                        && there.as_ref().unwrap().event.offset == anatomy.event.offset
            );
        }
    });
    assert!(checked.into_inner() > 100);
}

#[test]
fn the_timeline_has_every_event_and_every_loss() {
    let lossy = AtomicU32::new(0);
    for_seeds(100, |rng| {
        let world = World::open(draw_files(rng, false));
        let plain = world.plain_pass();
        let times = plain.events.iter().filter_map(|event| event.time);
        let Some((begin, end)) = times.clone().min().zip(times.clone().max()) else { return };
        let settings = LaneSettings { has_activity: true, budget: Budget::SMALL };
        let analysis =
            world.finished(LaneAnalysis::new(&world.unindexed(), "", settings).unwrap(), 1000);
        for group in ["Streams", "Events"] {
            let counts = analysis
                .lanes()
                .into_iter()
                .filter(|lane| lane.group == group)
                .map(|lane| lane.count);
            assert_eq!(counts.sum::<f64>(), times.clone().count() as f64);
        }
        let losses = analysis
            .picture(&Viewport { begin, end: Nanos(i128::MAX), pixels: 1000, lanes: &[] })
            .losses;
        let skipped: u64 = plain.problems.iter().map(|problem| problem.loss.skipped_bytes).sum();
        assert_eq!(losses.chunks(BOX).map(|its| its[5]).sum::<f64>(), skipped as f64);
        lossy.fetch_add(u32::from(skipped > 0), Relaxed);

        let [.., index] = world.indexes(rng);
        let density = Density::new(Pixels::new(begin, end, rng.usize(1..200)).unwrap())
            .blurred(rng.usize(..200));
        let density = world.run(Query::new(&index, Selection::default(), density), 4096);
        assert_eq!(density.events.iter().sum::<u64>(), times.count() as u64);
    });
    assert!(lossy.into_inner() > 5);
}
