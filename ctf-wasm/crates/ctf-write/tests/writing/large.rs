//! Packets that are too large to be held, whose sizes are written last.

use ctf_read::{Filter, Selection};
use ctf_test_support::converting::{convert, convert_all, one_stream};
use ctf_test_support::harness::tsdl;
use ctf_write::Format;

const CLASSES: &str =
    "stream { packet.context := struct { u64 packet_size; u64 content_size; u32 header_crc32; }; };
event { name = block; fields := struct { u32 number; string text; }; };";

fn packet(numbers: impl Iterator<Item = u32>) -> Vec<u8> {
    let event = |number: u32| [&number.to_le_bytes()[..], &[b'x'; 4000], &[0]].concat();
    let events = numbers.map(event).collect::<Vec<_>>().concat();
    let sizes = (8 * (20 + events.len() as u64)).to_le_bytes().repeat(2);
    [&sizes[..], &crc32fast::hash(&sizes).to_le_bytes(), &events].concat()
}

#[test]
fn a_huge_packet_is_copied_cut_and_taken_through_json() {
    let whole = [packet(0..10_000), packet(10_000..10_002)].concat();
    let world = one_stream(&tsdl("byte_order = le;", CLASSES), &whole);
    assert!(convert_all(&world, Format::Ctf2).file("out/stream") == whole);

    let mut selection = Selection::default();
    selection.filter = Some(Filter::new("number > 99", &world.set).unwrap());
    let expected = [packet(100..10_000), packet(10_000..10_002)].concat();
    assert!(convert(&world, Format::Ctf1, &selection, 1 << 20).file("out/stream") == expected);
    let back = convert(&world, Format::Json, &selection, 1 << 20).reopen();
    assert!(back.files.iter().any(|(path, bytes)| path == "out/stream" && *bytes == expected));
}
