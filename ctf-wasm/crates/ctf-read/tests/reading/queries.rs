//! Counts, densities, extremes and losses.

use ctf_read::{
    Counts, Density, Dialect, Extremes, Filter, Index, Item, Loss, Losses, Measure, Nanos,
    NumericField, Pixels, Query, Selection, Summary,
};
use ctf_test_support::random::{Layout, Stream, for_seeds};
use ctf_test_support::world::{DRAFT, World, draft_packets, draw_files, draw_time, window};
use fastrand::Rng;

fn measure<M: Measure>(world: &World, index: &Index, selection: &Selection, measure: M) -> M {
    world.run(Query::new(index, selection.clone(), measure), 4096)
}

/// Some pixels, and the one that holds a time, worked out another way.
fn draw_pixels(
    rng: &mut Rng,
    mut times: [Nanos; 2],
) -> (Pixels, impl Fn(Option<Nanos>) -> Option<usize> + use<>) {
    times.sort();
    let ([begin, end], count) = (times, 1 << rng.u32(..7));
    let starts_by = move |pixel: usize, time: Nanos| {
        pixel as i128 * (end.0 - begin.0 + 1) <= (time.0 - begin.0) * count as i128
    };
    let pixel = move |time: Option<Nanos>| {
        let time = time.filter(|time| *time <= end)?;
        (0..count).rfind(|&pixel| starts_by(pixel, time))
    };
    (Pixels::new(begin, end, count).unwrap(), pixel)
}

#[test]
fn counts_and_densities_are_those_of_a_plain_pass() {
    for_seeds(100, |rng| {
        let is_large = rng.u32(..16) == 0;
        let world = World::open(draw_files(rng, is_large));
        let plain = world.plain_pass().events;
        for index in world.indexes(rng) {
            let (selection, holds) = world.draw_selection(rng, &plain);
            let times = [draw_time(rng, &plain), draw_time(rng, &plain)];
            let (pixels, pixel_of) = draw_pixels(rng, times);
            let (mut counts, mut density) = (Counts::new(&world.set), Density::new(pixels));
            for event in plain.iter().filter(|event| holds(event)) {
                counts.events += 1;
                counts.streams[event.stream] += 1;
                counts.classes[world.set.streams[event.stream].trace][event.class] += 1;
                pixel_of(event.time).into_iter().for_each(|pixel| density.events[pixel] += 1);
            }
            assert_eq!(measure(&world, &index, &selection, Counts::new(&world.set)), counts);
            assert_eq!(measure(&world, &index, &selection, Density::new(pixels)), density);
            let covered = measure(
                &world,
                &index.covered_part(),
                &Selection::default(),
                Counts::new(&world.set),
            );
            assert_eq!(covered.events, index.events());
        }
    });
}

#[test]
fn a_complete_index_has_the_summary_and_answers_without_reading() {
    for_seeds(60, |rng| {
        let world = World::open(draw_files(rng, false));
        let (plain, [.., index]) = (world.plain_pass(), world.indexes(rng));
        let (mut reader, mut summary) = (
            ctf_read::Reader::new(world.set.clone(), ctf_read::Order::Streams),
            Summary::new(&world.set),
        );
        world.drive(&mut reader, window(rng), |_, item: &Item<'_>| {
            summary.add(item);
            true
        });
        summary.count_packets(&reader);
        assert_eq!(format!("{:?}", Summary::of(&index)), format!("{summary:?}"));
        assert_eq!(index.problems().1, plain.problems.len() as u64);

        let mut selection = Selection::default();
        selection.filter = Filter::new("event.id == 0", &world.set).ok();
        world.bytes_read.set(0);
        let counts = measure(&world, &index, &selection, Counts::new(&world.set));
        let expected = plain.events.iter().filter(|event| event.class == 0).count();
        assert_eq!((counts.events, world.bytes_read.get()), (expected as u64, 0));
    });
}

#[test]
fn extremes_lose_no_spike() {
    for_seeds(30, |rng| {
        let streams = ["x", "y"].map(|name| (name.to_owned(), draft_packets(rng, 60)));
        let world =
            World::open([("metadata".into(), DRAFT.into())].into_iter().chain(streams).collect());
        let plain = world.plain_pass().events;
        for index in world.indexes(rng) {
            let (selection, holds) = world.draw_selection(rng, &plain);
            let times = [draw_time(rng, &plain), draw_time(rng, &plain)];
            let (pixels, pixel_of) = draw_pixels(rng, times);
            let field = NumericField::new("value", &world.set).unwrap();
            let found = measure(&world, &index, &selection, Extremes::new(pixels, field));
            for pixel in 0..pixels.count() {
                let events = plain
                    .iter()
                    .filter(|event| holds(event) && pixel_of(event.time) == Some(pixel));
                let values = events.map(|event| {
                    serde_json::from_str::<serde_json::Value>(&event.line).unwrap()["payload"]["value"].as_u64().unwrap()
                });
                let found = [found.minima[pixel], found.maxima[pixel]]
                    .map(|value| (!value.is_nan()).then_some(value as u64));
                assert_eq!(found, [values.clone().min(), values.max()]);
            }
        }
    });
}

#[test]
fn losses_are_placed_in_time_and_add_up_however_many() {
    for_seeds(4, |rng| {
        let layout = Layout::draw(rng, Dialect::Ctf1);
        let stream = Stream::draw(rng, &layout, 6000);
        let kept = stream.packets.iter().filter(|_| rng.bool());
        let bytes = kept.flat_map(|(bytes, _)| stream.bytes[bytes.clone()].to_vec()).collect();
        let world =
            World::open(vec![("metadata".into(), layout.metadata().into()), ("s".into(), bytes)]);
        let problems = world.plain_pass().problems;
        let (pixels, pixel_of) =
            draw_pixels(rng, [Nanos(0), problems.last().unwrap().time.unwrap()]);
        let (mut expected, mut total) =
            (vec![(0, Loss::default()); pixels.count()], Loss::default());
        for problem in &problems {
            let (count, loss) = &mut expected[pixel_of(problem.time).unwrap()];
            *count += 1;
            *loss += problem.loss;
            total += problem.loss;
        }
        for index in world.indexes(rng) {
            let found = measure(&world, &index, &Selection::default(), Losses::new(pixels));
            assert_eq!((found.total, &found.pixels), (total, &expected));
            assert!(found.listed.iter().map(|(_, problem)| problem).eq(&problems[..1000]));
        }
    });
}
