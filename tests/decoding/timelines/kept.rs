//! A packet that came whole is kept, although the metadata lacks one of its classes.

use super::board::Form;
use super::files::{printed, running, true_times};
use super::mishaps::Story;
use super::reading::capture_with;
use ctf_test_support::babeltrace;
use ctf_test_support::random::for_seeds;
use ctf_test_support::world::World;

#[test]
fn its_intact_events_are_read_and_mended_metadata_gives_the_rest() {
    for_seeds(30, |rng| {
        let form = [Form::Packets32, Form::Packets64][rng.usize(..2)];
        let mut board = running(rng, form);
        // Only the boot and a few later events are of the class that will be missing.
        for _ in 0..4 {
            board.write(0, Some(1 + rng.u32(..5)));
            board.work(rng, 40);
        }
        let pieces = board.pieces();
        let is_known = |at: &usize| board.events[*at].of_boot.is_none();
        let intact = pieces.iter().flat_map(|piece| piece.events.clone().take_while(is_known));
        let intact: Vec<_> = intact.map(|at| board.events[at].time).collect();
        let sound = pieces.iter().filter(|piece| piece.events.clone().all(|at| is_known(&at)));
        let (sound, all) = (true_times(&board, sound), true_times(&board, &pieces));
        let metadata = form.metadata();
        let lacking: Vec<_> = metadata.lines().filter(|it| !it.contains("thread_create")).collect();
        let story = Story { board, pieces, places: Vec::new(), stall: 0..0 };

        let world = capture_with(rng, &story, &lacking.join("\n")).remove(0);
        let (times, said) = printed(&world);
        assert!(intact.iter().all(|time| times.contains(time)), "{said:?}");
        assert!(times.iter().all(|time| all.contains(time)), "{said:?}");
        assert!(said.iter().any(|it| it.contains("no event with the id 19")), "{said:?}");
        if babeltrace::is_installed() {
            let (times, said) = babeltrace::cycles(&world.files);
            assert!(times.len() == sound.len() && !said.contains("ERROR"), "{said}");
        }

        let mut files = world.files;
        files.iter_mut().find(|(path, _)| path == "t/metadata").unwrap().1 = metadata.into();
        assert_eq!(printed(&World::open(files)), (all, Vec::new()));
    });
}
