//! Packets that are checksummed, encrypted or compressed.

use ctf_capture::Key;
use ctf_metadata::Fusion;
use ctf_test_support::harness::{Decoded, Trace, capture, fixture};

const KEY: &[u8] = include_bytes!("../../../../../fixtures/draft/sealed.key");

fn trace<'a>(metadata: &'a str, stream: &'a [u8], key: Option<&[u8]>) -> Trace<'a> {
    let mut trace = Trace::new(metadata, &[stream]);
    trace.1.key = key.map(|key| Key::parse(key).unwrap());
    trace
}

/// The numbers of the packets whose three events all came out. No other event may have.
#[track_caller]
fn packets(decoded: &Decoded) -> Vec<i128> {
    let values = decoded.numbers("value");
    let numbers: Vec<_> = values.iter().step_by(3).map(|value| (value - 1000) / 3).collect();
    assert_eq!(values, numbers.iter().flat_map(|n| 1000 + 3 * n..1003 + 3 * n).collect::<Vec<_>>());
    numbers
}

fn starts(stream: &[u8]) -> Vec<usize> {
    (0..stream.len()).filter(|&at| stream[at..].starts_with(&[0xc1, 0xfc, 0x1f, 0xc1])).collect()
}

#[test]
fn every_scheme_is_undone() {
    let (metadata, stream) = fixture("draft/sealed");
    assert_eq!(packets(&trace(&metadata, &stream, Some(KEY)).decode().clean()), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn a_missing_or_wrong_key_costs_only_the_encrypted_packets() {
    let (metadata, stream) = fixture("draft/sealed");
    for (key, advice) in [(None, "no key was given"), (Some(&[7; 16][..]), "is the key right?")] {
        let decoded = trace(&metadata, &stream, key).decode();
        assert_eq!(packets(&decoded), [0, 1, 2, 4]);
        assert_eq!(decoded.messages().iter().filter(|message| message.contains(advice)).count(), 2);
    }
}

#[test]
fn a_flipped_bit_costs_its_packet_and_names_the_check() {
    let (metadata, stream) = fixture("draft/sealed");
    for (packet, offset, check) in
        [(0, 25, "CRC-32"), (1, 30, "MD5"), (3, 40, "SHA-1"), (2, 6, "header_crc32")]
    {
        let mut damaged = stream.clone();
        damaged[starts(&stream)[packet] + offset] ^= 1;
        let trace = trace(&metadata, &damaged, Some(KEY));
        let decoded = trace.decode();
        assert_eq!(packets(&decoded), (0..6).filter(|&n| n != packet as i128).collect::<Vec<_>>());
        assert!(matches!(&decoded.messages()[..], [only] if only.contains(check)), "{decoded:?}");
    }
}

#[test]
fn a_link_verifies_checksums_without_the_key() {
    let (metadata, mut stream) = fixture("draft/sealed");
    let set = trace(&metadata, &stream, None).open(Fusion::On);
    assert_eq!(capture(&set, stream.chunks(9)).concat(), stream);
    let starts = starts(&stream);
    stream[starts[3] + 40] ^= 1;
    assert_eq!(
        capture(&set, stream.chunks(9)).concat(),
        [&stream[..starts[3]], &stream[starts[4]..]].concat()
    );
}

#[test]
fn a_file_cut_anywhere_gives_a_prefix_of_its_events() {
    let (metadata, stream) = fixture("draft/sealed");
    let (all, starts) = (trace(&metadata, &stream, Some(KEY)).decode().events, starts(&stream));
    for length in starts[1]..stream.len() {
        let events = trace(&metadata, &stream[..length], Some(KEY)).decode().events;
        let whole = starts.iter().filter(|&&start| start <= length).count() - 1;
        assert!(all.starts_with(&events) && events.len() >= 3 * whole, "cut at {length}");
    }
}
