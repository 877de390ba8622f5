//! Whole streams that were mangled on their way, or do not fit their metadata.

use ctf_metadata::Fusion;
use ctf_mishap::Examiner;
use ctf_read::Severity;
use ctf_test_support::harness::{Decoded, Trace, tsdl};
use ctf_test_support::random::for_seeds;
use fastrand::Rng;
use std::sync::Arc;

/// The name, the id and the number of 32-bit fields of each class.
const CLASSES: [(&str, u64, usize); 6] = [
    ("switch_out", 0x10, 3),
    ("switch_in", 0x11, 3),
    ("enter", 0x1b, 0),
    ("leave", 0x1c, 0),
    ("take", 0x2c, 1),
    ("give", 0x2d, 2),
];
const EVENTS: usize = 1500;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Packets {
    None,
    Sized,
    WithMagic,
}

#[derive(Clone, Copy, Debug)]
struct Board {
    is_big_endian: bool,
    id_bytes: usize,
    time_bytes: usize,
    packets: Packets,
    seed: u64,
}

impl Board {
    fn all() -> impl Iterator<Item = Self> {
        (0..24).map(|seed| Self {
            is_big_endian: seed & 1 == 1,
            id_bytes: 1 << (seed >> 1 & 1),
            time_bytes: 4 << (seed >> 2 & 1),
            packets: [Packets::None, Packets::Sized, Packets::WithMagic][seed as usize / 8],
            seed,
        })
    }

    /// With so many more fields in one class than the firmware sends.
    fn metadata(&self, (changed, more): (usize, isize)) -> String {
        let order = if self.is_big_endian { "be" } else { "le" };
        let (header, context) = match self.packets {
            Packets::None => ("", ""),
            Packets::Sized => ("", "packet.context := struct { u32 packet_size; };"),
            Packets::WithMagic => (
                "packet.header := struct { u32 magic; };",
                "packet.context := struct { u32 packet_size; };",
            ),
        };
        let (time, id) = (8 * self.time_bytes, 8 * self.id_bytes);
        let mut text = format!(
            "stream {{ {context} event.header := struct {{ u{time} timestamp; u{id} id; }}; }};"
        );
        for (index, (name, id, count)) in CLASSES.into_iter().enumerate() {
            let count = count.saturating_add_signed(if index == changed { more } else { 0 });
            let fields: String = (0..count).map(|field| format!("u32 f{field}; ")).collect();
            let fields =
                if count > 0 { format!("fields := struct {{ {fields} }};") } else { fields };
            text += &format!("event {{ name = {name}; id = {id}; {fields} }};\n");
        }
        tsdl(&format!("byte_order = {order}; {header}"), &text)
    }

    fn declared(&self) -> String {
        self.metadata((0, 0))
    }

    fn number(&self, value: u64, size: usize) -> Vec<u8> {
        match self.is_big_endian {
            true => value.to_be_bytes()[8 - size..].to_vec(),
            false => value.to_le_bytes()[..size].to_vec(),
        }
    }

    /// Its steps are below 2^`pace` cycles.
    fn stream(&self, events: usize, pace: u32) -> Vec<u8> {
        self.stream_of(&CLASSES, events, pace)
    }

    fn stream_of(&self, classes: &[(&str, u64, usize)], events: usize, pace: u32) -> Vec<u8> {
        let mut rng = Rng::with_seed(self.seed);
        let (mut time, mut stream) = (rng.u64(..1 << 30), Vec::new());
        for _ in 0..events / 20 {
            let mut content = Vec::new();
            for _ in 0..20 {
                let (_, id, fields) = classes[rng.usize(..classes.len())];
                time += rng.u64(1..1 << pace);
                content.extend(self.number(time, self.time_bytes));
                content.extend(self.number(id, self.id_bytes));
                for field in 0..fields {
                    // A line end among the values, for a translation to work on.
                    let values = [0x2000_0400 + 8 * rng.u64(..4), rng.u64(..1 << 16), 0x000d_0a0d];
                    content.extend(self.number(values[field], 4));
                }
            }
            let head = if self.packets == Packets::WithMagic { 8 } else { 4 };
            if self.packets == Packets::WithMagic {
                stream.extend(self.number(ctf_core::MAGIC.into(), 4));
            }
            if self.packets != Packets::None {
                stream.extend(self.number(8 * (head + content.len() as u64), 4));
            }
            stream.extend(content);
        }
        stream
    }
}

fn read(metadata: &str, stream: &[u8]) -> Decoded {
    let trace = Trace::new(metadata, &[stream]);
    trace.read(&Arc::new(trace.open(Fusion::On)), usize::MAX)
}

/// What opening a file says, and what a link says when the bytes come in pieces of this size.
fn causes(metadata: &str, stream: &[u8], piece: usize) -> (Vec<String>, Option<String>) {
    let problems = Trace::new(metadata, &[stream]).open(Fusion::On).problems;
    let errors = problems.iter().filter(|problem| problem.severity == Severity::Error);
    let (model, mut examiner) =
        (ctf_metadata::parse(metadata.as_bytes()).metadata, Examiner::default());
    stream.chunks(piece).for_each(|bytes| examiner.push(model.as_ref(), bytes, 0));
    examiner.review(model.as_ref(), 0, true);
    (errors.map(ToString::to_string).collect(), examiner.advice().map(Into::into))
}

#[track_caller]
fn assert_named(board: Board, metadata: &str, stream: &[u8], cause: &str) {
    let (errors, advice) = causes(metadata, stream, usize::MAX);
    let is_named = |error: &String| error.starts_with("stream0: ") && error.contains(cause);
    assert!(errors.len() == 1 && is_named(&errors[0]), "{board:?}, {cause}: {errors:?}");
    assert!(advice.as_ref().is_some_and(|it| it.contains(cause)), "{board:?}, {cause}: {advice:?}");
    assert_eq!(causes(metadata, stream, 7).1, advice, "{board:?} in small pieces");
}

fn replaced(stream: &[u8], change: impl Fn(u8) -> Vec<u8>) -> Vec<u8> {
    stream.iter().copied().flat_map(change).collect()
}

#[test]
fn the_other_byte_order_is_named_and_read() {
    for board in Board::all().filter(|board| board.packets != Packets::WithMagic) {
        let wrong = Board { is_big_endian: !board.is_big_endian, ..board }.declared();
        for (events, pace) in [(40, 16), (EVENTS, 3), (EVENTS, 22)] {
            let stream = board.stream(events, pace);
            let order = if board.is_big_endian { "big-endian" } else { "little-endian" };
            assert_named(board, &wrong, &stream, order);
            let decoded = read(&wrong, &stream);
            assert_eq!(decoded.events, read(&board.declared(), &stream).clean().events);
            assert_eq!(decoded.problems.len(), 1, "{board:?}");
        }
    }
}

#[test]
fn translated_newlines_are_named() {
    for board in Board::all() {
        let (metadata, stream) = (board.declared(), board.stream(EVENTS, 16));
        let added = replaced(&stream, |byte| if byte == 10 { vec![13, 10] } else { vec![byte] });
        assert_named(board, &metadata, &added, "put 0x0D before every 0x0A");
        let is_kept = |&at: &usize| !stream[at..].starts_with(b"\r\n");
        let joined: Vec<_> = (0..stream.len()).filter(is_kept).map(|at| stream[at]).collect();
        assert_named(board, &metadata, &joined, "newlines were translated");
    }
}

#[test]
fn translations_that_move_no_byte_are_named() {
    for board in Board::all() {
        let (metadata, stream) = (board.declared(), board.stream(4 * EVENTS, 14));
        for (line_ends, cause) in [([10, 10], "icrnl"), ([13, 13], "inlcr"), ([13, 10], "swapped")]
        {
            let change = |byte| match byte {
                10 => vec![line_ends[0]],
                13 => vec![line_ends[1]],
                _ => vec![byte],
            };
            assert_named(board, &metadata, &replaced(&stream, change), cause);
        }
    }
}

#[test]
fn eaten_flow_control_is_named() {
    for board in Board::all() {
        for events in [300, EVENTS] {
            let mut stream = board.stream(events, 16);
            stream.retain(|byte| ![0x11, 0x13].contains(byte));
            assert_named(board, &board.declared(), &stream, "XON/XOFF");
        }
    }
}

#[test]
fn a_class_of_another_size_is_named_and_read() {
    for board in Board::all() {
        let stream = board.stream(300, 16);
        let truth = read(&board.declared(), &stream).clean().events;
        for (class, more) in [(0, -1), (1, 2), (2, 1), (4, -1), (5, -2), (5, 1)] {
            let (metadata, (name, id, _)) = (board.metadata((class, more)), CLASSES[class]);
            let (bytes, way) = (4 * more.abs(), if more < 0 { "longer" } else { "shorter" });
            let cause = format!("(`{name}`, id {id}) are {bytes} bytes {way}");
            assert_named(board, &metadata, &stream, &cause);
            let decoded = read(&metadata, &stream);
            assert_eq!((decoded.problems.len(), decoded.events.len()), (1, truth.len()));
            for (found, truth) in decoded.events.iter().zip(&truth) {
                // It has the declared fields that were sent.
                let found = found.trim_end_matches('}').trim_end_matches(",\"payload\":{");
                assert!(truth.starts_with(found), "{board:?}, {cause}: {found} is not {truth}");
            }
        }
    }
}

#[test]
fn a_link_that_is_mangled_only_later_says_so() {
    let board = Board::all().next().unwrap();
    let (mut stream, sound) = (board.stream(60_000, 16), 300 << 10);
    let mut late = stream.split_off(sound);
    late.retain(|byte| ![0x11, 0x13].contains(byte));
    let (model, mut examiner) =
        (ctf_metadata::parse(board.declared().as_bytes()).metadata, Examiner::default());
    examiner.push(model.as_ref(), &stream, 0);
    assert_eq!(examiner.advice(), None);
    for (damage, bytes) in (1..).zip(late.chunks(4096)) {
        examiner.push(model.as_ref(), bytes, damage);
    }
    examiner.review(model.as_ref(), u64::MAX, true);
    assert!(examiner.advice().unwrap().contains("XON/XOFF"));
}

#[test]
fn sound_streams_and_other_damage_draw_no_cause() {
    for_seeds(8, |rng| {
        let seed = rng.u64(..1 << 32);
        for board in Board::all().map(|board| Board { seed: 24 * seed + board.seed, ..board }) {
            let mut rng = Rng::with_seed(board.seed);
            let mut stream = board.stream(20 << rng.u32(..8), rng.u32(1..33));
            for damages in [0, 1, 2, 20] {
                for _ in 0..damages {
                    let at = rng.usize(..stream.len());
                    match rng.u8(..4) {
                        0 => stream[at] = rng.u8(..),
                        1 => stream.insert(at, rng.u8(..)),
                        2 => drop(stream.splice(at..at, *b"*** Booting ***\r\n")),
                        _ => drop(stream.remove(at)),
                    }
                }
                let causes = causes(&board.declared(), &stream, usize::MAX);
                assert_eq!(causes, (vec![], None), "{board:?} after {damages} more");
            }
        }
    });
}

#[test]
fn a_class_that_first_comes_late_is_named_at_its_first_gap() {
    for board in Board::all() {
        let early = board.stream_of(&CLASSES[..5], 4000, 16);
        let stream = [early, board.stream(400, 16)].concat();
        let messages = read(&board.metadata((5, -1)), &stream).messages();
        let names = |message: &&String| message.contains("(`give`, id 45) are 4 bytes longer");
        let first = messages.iter().find(|message| message.contains("skipped"));
        assert!(first.as_ref().is_some_and(names), "{board:?}: {first:?}");
        assert_eq!(messages.iter().filter(names).count(), 1);
    }
}

#[test]
fn the_padding_of_an_empty_packet_is_not_events_in_the_other_order() {
    let declarations = "stream { packet.context := struct { u64 packet_size; u64 content_size; }; \
        event.header := struct { u8 id; }; }; event { name = only; id = 0; };";
    let mut stream = [4096_u64, 128].map(u64::to_le_bytes).concat();
    stream.resize(512, 0);
    assert_eq!(causes(&tsdl("byte_order = le;", declarations), &stream, 64), (vec![], None));
}

#[test]
fn an_event_that_runs_past_its_packet_is_not_many_shorter_ones() {
    let declarations = "stream { packet.context := struct { u8 packet_size; }; }; \
        event { name = only; fields := struct { u8 bytes[30]; }; };";
    let stream: Vec<u8> = [8 * 25].into_iter().chain(1..25).collect();
    assert_eq!(causes(&tsdl("byte_order = le;", declarations), &stream, 64), (vec![], None));
}
