//! Packets inside packets: in padding, in a payload, or after lost bytes.

use ctf_test_support::harness::{decode, fixture, hex, tsdl};
use ctf_test_support::random::for_seeds;

const HEAD: usize = 20;
/// Further than one read looks ahead.
const FAR: usize = 100_000;

fn metadata() -> String {
    tsdl(
        "byte_order = le; packet.header := struct { u32 magic; };",
        "stream { packet.context := struct {
            u32 packet_size; u32 content_size; u64 timestamp_begin; }; };
        event { name = e; fields := struct { u8 x; u32 _length; u8 data[_length]; }; };",
    )
}

/// Of one event, whose `x` is the packet's time.
fn packet(time: u8, data: &[u8], padding: &[u8]) -> Vec<u8> {
    let event = [&[time][..], &(data.len() as u32).to_le_bytes(), data].concat();
    let bits = |bytes: usize| (8 * (HEAD + bytes) as u32).to_le_bytes();
    let sizes = [bits(event.len() + padding.len()), bits(event.len())].concat();
    [&hex("C11FFCC1"), &sizes, &u64::from(time).to_le_bytes()[..], &event, padding].concat()
}

#[test]
fn an_older_packet_in_padding_is_not_read() {
    for room in [0, 50, FAR] {
        let padding = [packet(1, &[], &[]), vec![0; room]].concat();
        let stream = [packet(2, &[], &padding), packet(3, &[], &padding)].concat();
        assert_eq!(decode(&metadata(), &stream).clean().numbers("x"), [2, 3]);
    }
}

#[test]
fn a_packet_in_a_payload_is_not_read_even_if_damage_follows() {
    for room in [0, 50, FAR] {
        let data = [packet(9, &[], &[]), vec![0; room]].concat();
        let stream = [packet(1, &data, &[7]), vec![5; 30], packet(2, &[], &[])].concat();
        let decoded = decode(&metadata(), &stream);
        assert_eq!((decoded.numbers("x"), decoded.problems.len()), (vec![1, 2], 1));
    }
}

#[test]
fn the_size_of_reads_changes_nothing_however_they_nest() {
    for_seeds(300, |rng| {
        let mut packets: Vec<Vec<u8>> = vec![Vec::new()];
        for _ in 0..6 {
            let [data, padding] = [(); 2].map(|()| {
                [rng.choice(&packets).unwrap().clone(), vec![0; rng.usize(..3) * 40]].concat()
            });
            let mut new = packet(rng.u8(2..), &data, &padding);
            new.truncate(if rng.bool() { usize::MAX } else { rng.usize(..new.len()) });
            packets.push(new);
        }
        let stream = [packet(1, &[], &[]), packets.concat()].concat();
        assert_eq!(decode(&metadata(), &stream).numbers("x")[0], 1);
    });
}

#[test]
fn without_magic_numbers_the_search_inside_a_packet_ends() {
    let blank = "00".repeat(24);
    let stream = hex(&format!(
        "0A0A0A0F1E0A0F00ABC05A0207080A0204 {blank} 020400ABC05A 020400ABC05A 0207080A00040036C05A
         020708450A020400000000000000001E0A0F00ABC05A0207080A0204 {blank} 020400ABC05A020708"
    )
    .replace('\n', ""));
    let decoded = decode(&fixture("draft/bit-fields").0, &stream);
    assert_eq!(decoded.numbers("address")[0], 480);
}
