//! Files as boards leave them.

use super::board::{Board, Form, Piece, SECOND};
use super::mishaps::Mishap;
use super::reading::{capture, save};
use ctf_read::{Order, Severity};
use ctf_test_support::babeltrace;
use ctf_test_support::converting::{convert_all, one_stream};
use ctf_test_support::random::for_seeds;
use ctf_test_support::world::World;
use ctf_write::Format;
use fastrand::Rng;

/// Where the fields of a packet of [`Form::Packets64`] are.
const CONTENT_SIZE: std::ops::Range<usize> = 6..8;
const END_TIME: std::ops::Range<usize> = 16..24;

pub fn running(rng: &mut Rng, form: Form) -> Board {
    let mut board = Board::draw(rng, form);
    board.pace = board.pace.min(SECOND / 200);
    board.boot(rng);
    board.work(rng, 300);
    board
}

pub fn joined(pieces: &[Piece]) -> Vec<u8> {
    pieces.iter().flat_map(|piece| piece.bytes.clone()).collect()
}

pub fn true_times<'a>(board: &Board, pieces: impl IntoIterator<Item = &'a Piece>) -> Vec<u64> {
    pieces.into_iter().flat_map(|it| it.events.clone()).map(|at| board.events[at].time).collect()
}

/// The times in the order of `ctf print`, and the messages.
pub fn printed(world: &World) -> (Vec<u64>, Vec<String>) {
    let reading = world.read_all(Order::Time);
    let problems = world.set.problems.iter().chain(&reading.problems);
    let times = reading.events.iter().map(|event| event.cycles.unwrap());
    (times.collect(), problems.map(|it| format!("{:?}: {}", it.severity, it.message)).collect())
}

#[test]
fn a_ring_in_a_dump_of_ram_is_read_in_order_up_to_the_crash() {
    for_seeds(200, |rng| {
        let board = running(rng, Form::Packets64);
        let mut pieces = board.pieces();
        let slots = rng.usize(3..12);
        let mut ring = pieces.split_off(pieces.len() - slots);
        let expected = true_times(&board, &ring);
        // The tracer never closed the last packet, and what its slot held before is still there.
        let (open, stale) = (&mut ring[slots - 1].bytes, &pieces[pieces.len() - 1].bytes);
        let content = u16::from_le_bytes(open[CONTENT_SIZE].try_into().unwrap()) as usize / 8;
        open[content..].copy_from_slice(&stale[content..]);
        open[CONTENT_SIZE].fill(0);
        open[END_TIME].fill(0);
        ring.rotate_right(rng.usize(1..slots));
        let is_alone = rng.bool();
        let mut ram =
            || (0..rng.usize(..5000) * usize::from(!is_alone)).map(|_| rng.u8(..)).collect();
        let dump: [Vec<u8>; 3] = [ram(), joined(&ring), ram()];

        let (times, said) = printed(&one_stream(&board.form.metadata(), &dump.concat()));
        assert_eq!(times, expected, "{said:?}");
        assert!(said[0].contains(&format!("a ring of {slots} packets")), "{said:?}");
        assert!(said.len() == 2 && said[1].contains("never closed"), "{said:?}");
    });
}

#[test]
fn streams_in_one_file_are_merged_by_time_and_count_on_their_own() {
    for_seeds(50, |rng| {
        let boards = [(); 3].map(|()| running(rng, Form::Packets64));
        // The upper half of the counter becomes the number of the processor.
        let metadata = Form::Packets64.metadata();
        let metadata = metadata.replace("u32 packet_seq_num;", "u16 packet_seq_num; u16 cpu_id;");
        let (mut pieces, mut expected) = (Vec::new(), Vec::new());
        for (cpu, board) in (0..).zip(&boards) {
            let mut own = board.pieces();
            own.iter_mut().for_each(|piece| piece.bytes[END_TIME.end + 2] = cpu);
            own.drain(5..if cpu == 1 { 7 } else { 5 });
            expected.extend(true_times(board, &own));
            pieces.extend(own);
        }
        pieces.sort_by_key(|piece| piece.sent);
        expected.sort_unstable();
        let (times, said) = printed(&one_stream(&metadata, &joined(&pieces)));
        assert_eq!(times, expected);
        assert!(said.len() == 1 && said[0].contains("skip 2 packets"), "{said:?}");
    });
}

#[test]
fn packets_without_their_padding_are_whole() {
    for_seeds(50, |rng| {
        let form = [Form::Packets32, Form::Packets64][rng.usize(..2)];
        let mut story = Mishap::None.draw(rng, form);
        let expected = printed(&save(&story)[0]).0;
        let padded = joined(&story.pieces);
        for Piece { bytes, .. } in &mut story.pieces {
            bytes
                .truncate(u16::from_le_bytes(bytes[CONTENT_SIZE].try_into().unwrap()) as usize / 8);
        }
        let (times, said) = printed(&save(&story)[0]);
        assert_eq!(times, expected);
        assert!(
            said.len() == 1 && said[0].starts_with("Violation: packets lack the padding"),
            "{said:?}"
        );
        let stored = capture(rng, &story).remove(0).files;
        assert!(stored.contains(&("t/stream_0".into(), padded)));
    });
}

#[test]
fn runs_in_one_file_are_printed_in_its_order() {
    for_seeds(40, |rng| {
        let form = Form::ALL[rng.usize(..4)];
        let mut board = running(rng, form);
        for _ in 0..2 {
            board.reset(2 * SECOND);
            board.boot(rng);
            board.work(rng, 100);
        }
        let pieces = board.pieces();
        let (times, said) = printed(&one_stream(&form.metadata(), &joined(&pieces)));
        assert_eq!(times, true_times(&board, &pieces), "{form:?}");
        assert!(said.len() == 2 && said.iter().all(|it| it.contains("restarted")), "{said:?}");
    });
}

#[test]
fn late_events_are_told_once_and_babeltrace_reads_their_conversion() {
    for_seeds(40, |rng| {
        let form = Form::ALL[rng.usize(..4)];
        let mut board = running(rng, form);
        for _ in 0..20 {
            board.write(rng.u64(..SECOND / 200), None);
            board.work(rng, 7);
        }
        let pieces = board.pieces();
        let world = one_stream(&board.form.metadata(), &joined(&pieces));
        let (mut expected, (times, said)) = (true_times(&board, &pieces), printed(&world));
        assert_eq!(times, expected, "{:?}: {said:?}", board.form);
        assert!(said.len() == 1 && said[0].contains("out of order"), "{said:?}");
        let converted = convert_all(&world, Format::Ctf1);
        assert!(converted.problems.iter().all(|it| it.severity < Severity::Error));
        if babeltrace::is_installed() {
            expected.sort_unstable();
            assert_eq!(babeltrace::cycles(&converted.files), (expected, String::new()));
        }
    });
}

#[test]
fn babeltrace_has_true_times_once_a_silence_or_a_rollover_is_converted() {
    for_seeds(20, |rng| {
        let story =
            [Mishap::LongSilence, Mishap::Rollover][rng.usize(..2)].draw(rng, Form::Events32);
        let world = capture(rng, &story).remove(0);
        let (times, converted) = (printed(&world).0, convert_all(&world, Format::Ctf1));
        assert!(times[times.len() - 1] - times[0] > 100 * story.board.pace);
        if babeltrace::is_installed() && times.is_sorted() {
            assert_eq!(babeltrace::cycles(&converted.files).0, times);
        }
    });
}

#[test]
fn a_lost_byte_that_joins_two_events_into_a_third_adds_no_wrap() {
    // An idle board. Where a timestamp starts with the id of `enter`, a slip reads as that event.
    let idle = "event { id = 0x1e; name = idle; };";
    let metadata = Form::Events32.metadata() + idle;
    let times: Vec<u64> = (0..200).map(|step| (77_500_000 * step) & !0xff | 0x10).collect();
    let event = |time: &u64| (*time as u32).to_le_bytes().into_iter().chain([0x1e]);
    let bytes: Vec<u8> = times.iter().flat_map(event).collect();
    for place in 80..180 {
        let torn = [&bytes[..5 * place], &bytes[5 * place + 1..]].concat();
        let (found, said) = printed(&one_stream(&metadata, &torn));
        assert_eq!(found.last(), times.last(), "{place}: {said:?}");
        // Only an event whose wrong time lies among those around it can pass.
        let is_near = found.iter().all(|time| *time <= times[199]) && found.len() >= 198;
        assert!(is_near, "{place}: {said:?}");
    }
}
