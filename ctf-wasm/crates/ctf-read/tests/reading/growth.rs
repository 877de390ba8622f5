//! An index goes on when files and metadata grow.

use ctf_read::{Dialect, Index, Order, Selection, Summary};
use ctf_test_support::random::{Layout, Stream, for_seeds};
use ctf_test_support::world::{World, assert_same, draw_files, window};
use fastrand::Rng;

/// Carries `index` over to `world`, completes it, and compares it with a plain pass.
fn extend(rng: &mut Rng, index: &Index, world: &World) -> Index {
    let index = world.index_further(rng, index.carried_over(world.set.clone()), usize::MAX);
    let (plain, fresh) =
        (world.plain_pass(), world.index_further(rng, world.unindexed(), usize::MAX));
    assert_eq!(format!("{:?}", Summary::of(&index)), format!("{:?}", Summary::of(&fresh)));
    let backwards =
        world.read(&index, Order::Backwards, &Selection::default(), window(rng), usize::MAX);
    assert_same(&backwards.events, plain.events.iter().rev(), "after growth");
    assert_eq!(index.problems().1, plain.problems.len() as u64);
    index
}

#[test]
fn files_grow_by_any_bytes_and_new_ones_appear() {
    for_seeds(50, |rng| {
        let files = draw_files(rng, false);
        let mut index = Index::new(Default::default());
        for third in 1..=3 {
            let mut part = files.clone();
            for (_, bytes) in
                part.iter_mut().filter(|(path, _)| third < 3 && !path.ends_with("metadata"))
            {
                let end = bytes.len() * third / 3;
                bytes.truncate(rng.usize(end - bytes.len() / 3..=end));
            }
            part.retain(|(path, _)| third == 3 || path.ends_with("metadata") || rng.u32(..5) > 0);
            index = extend(rng, &index, &World::open(part));
        }
    });
}

#[test]
fn classes_that_are_declared_later_turn_damage_into_events() {
    for_seeds(60, |rng| {
        let dialect = [Dialect::Ctf1, Dialect::Ctf2][rng.usize(..2)];
        let layout = Layout { has_packets: rng.bool(), ..Layout::draw(rng, dialect) };
        let early = Layout { classes: layout.classes[..1].to_vec(), ..layout.clone() };
        let mut stream = Stream::draw(rng, &early, 20).bytes;
        stream.extend(Stream::draw(rng, &layout, 20).bytes);
        let [before, after] = [early, layout].map(|layout| {
            World::open(vec![
                ("metadata".into(), layout.metadata().into()),
                ("s".into(), stream.clone()),
            ])
        });
        let [.., index] = before.indexes(rng);
        extend(rng, &index, &after);
    });
}

#[test]
fn what_was_indexed_is_not_read_again() {
    for has_packets in [true, false] {
        let rng = &mut Rng::with_seed(0);
        let layout = Layout { has_packets, ..Layout::draw(rng, Dialect::Ctf1) };
        let stream = Stream::draw(rng, &layout, 30_000).bytes;
        let [before, after] = [stream.len() * 9 / 10, stream.len()].map(|end| {
            World::open(vec![
                ("metadata".into(), layout.metadata().into()),
                ("s".into(), stream[..end].to_vec()),
            ])
        });
        let index = |world: &World, index| world.run(ctf_read::Indexer::new(index), 64 << 10);
        let old = index(&before, before.unindexed());
        let new = index(&after, old.carried_over(after.set.clone()));
        assert!(after.bytes_read.get() < before.bytes_read.get() / 4);
        assert!(
            new.is_complete() && new.events() > old.events() && new.bytes() < stream.len() / 100
        );
    }
}
