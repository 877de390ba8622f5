//! Perfetto's file is written in one pass, unless that turns out wrong.

use ctf_read::Selection;
use ctf_test_support::converting::convert;
use ctf_test_support::long_streams::Packing;
use ctf_test_support::world::World;
use ctf_write::Format;
use fastrand::Rng;

const SOUND: Packing = Packing { is_narrow: false, is_tight: true, mishap_odds: u32::MAX };

/// The file, and how often the trace was read for it.
fn exported(world: &World, window: usize) -> (Vec<u8>, usize) {
    world.bytes_read.set(0);
    let converted = convert(world, Format::Perfetto, &Selection::default(), window);
    (converted.file("out").to_vec(), world.bytes_read.get() / world.files[0].1.len())
}

#[test]
fn the_bytes_do_not_depend_on_the_size_of_reads() {
    let world = World::open(SOUND.trace(&mut Rng::with_seed(0), 1, 1000));
    let (file, passes) = exported(&world, 1 << 20);
    assert_eq!(passes, 1);
    assert!(exported(&world, 3000).0 == file);
}

#[test]
fn a_name_that_comes_late_is_the_name_throughout() {
    let mut files = SOUND.trace(&mut Rng::with_seed(0), 1, 1000);
    let stream = &mut files[0].1;
    for at in stream.len() * 9 / 10..stream.len() - 7 {
        if stream[at..].starts_with(b"\x02\0\0\0t2\0") {
            stream[at + 4] = b'z';
        }
    }
    let (file, passes) = exported(&World::open(files), 1 << 20);
    let text = String::from_utf8_lossy(&file);
    assert_eq!((passes, text.contains("z2 (2)"), text.contains("t2 (2)")), (2, true, false));
}
