//! Headers, clocks and counters.

use ctf_test_support::harness::{Trace, decode, hex, tsdl};

const MAGIC: &str = "C11FFCC1";

/// Packets with 8-bit sizes, clocks and counters, and events of a timestamp and one byte.
fn small_packets() -> String {
    tsdl(
        "byte_order = le; packet.header := struct { u32 magic; };",
        "stream {
            packet.context := struct {
                u8 packet_size; u8 content_size; u8 packet_seq_num; u8 events_discarded; };
            event.header := struct { u8 timestamp; }; };
        event { name = e; fields := struct { u8 x; }; };",
    )
}

#[test]
fn compact_and_extended_headers_share_one_clock() {
    let metadata = tsdl(
        "byte_order = le;",
        "stream { event.header := struct {
            enum : integer { size = 5; } { compact = 0 ... 30, extended = 31 } id;
            variant <id> {
                struct { integer { size = 27; } timestamp; } compact;
                struct { u32 id; u64 timestamp; } extended;
            } v; } align(8); };
        event { id = 1; name = near; fields := struct { u8 x; }; };
        event { id = 70000; name = far; fields := struct { u8 x; }; };",
    );
    let events = "A1000000 01  1F 70110100 FEFFFF0F00000000 02  21000000 03  \
                  1F 01000000 0200001000000000 04";
    let decoded = decode(&metadata, &hex(events)).clean();
    assert_eq!(decoded.numbers("id"), [1, 70000, 1, 1]);
    assert_eq!(decoded.numbers("cycles"), [5, 0x0fff_fffe, 0x1000_0001, 0x1000_0002]);
    assert_eq!(decoded.numbers("x"), [1, 2, 3, 4]);
}

#[test]
fn times_are_exact_and_rounded_down() {
    let metadata = tsdl(
        "byte_order = le;",
        "clock { name = c; freq = 3; offset_s = 1700000000; offset = 1; };
        stream { event.header := struct { integer { size = 64; map = clock.c.value; } at; }; };
        event { name = e; };",
    );
    let decoded = decode(&metadata, &hex("0100000000000000 0200000000000000")).clean();
    assert_eq!(decoded.numbers("time_ns"), [1_700_000_000_666_666_666, 1_700_000_001_000_000_000]);
}

#[test]
fn a_narrow_clock_wraps_across_packets_and_padding_is_skipped() {
    let stream = format!("{MAGIC} 70 60 00 00 10 01 F0 02 AAAA  {MAGIC} 50 50 01 00 05 03");
    let decoded = decode(&small_packets(), &hex(&stream)).clean();
    assert_eq!(decoded.numbers("cycles"), [0x10, 0xf0, 0x105]);
}

#[test]
fn counters_that_wrap_tell_what_was_lost() {
    let stream = format!("{MAGIC} 50 50 FE FF 01 01  {MAGIC} 50 50 01 02 02 02");
    let decoded = decode(&small_packets(), &hex(&stream));
    assert_eq!(decoded.numbers("x"), [1, 2]);
    let expected = [
        "stream0: byte 10: the sequence numbers skip 2 packets",
        "stream0: byte 10: the tracer discarded 3 events",
    ];
    assert_eq!(decoded.messages(), expected);
}

#[test]
fn streams_merge_by_time_and_then_by_name() {
    let first = hex(&format!("{MAGIC} 70 70 00 00 02 01 05 03 05 04"));
    let second = hex(&format!("{MAGIC} 70 70 00 00 01 00 03 02 05 05"));
    let decoded = Trace::new(&small_packets(), &[&first, &second]).decode().clean();
    assert_eq!(decoded.numbers("x"), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn a_bad_event_is_named_and_costs_only_the_rest_of_its_packet() {
    let metadata = small_packets().replace("u8 x;", "u8 x; u8 data[x];");
    let stream = format!("{MAGIC} 68 68 00 00 01 00 02 09 AA  {MAGIC} 50 50 01 00 03 00");
    let decoded = decode(&metadata, &hex(&stream));
    assert_eq!(decoded.numbers("cycles"), [1, 3]);
    let expected = "stream0: byte 10: skipped 3 bytes: event 2 (`e`): \
                    field `payload.data` at byte 12 runs past the end of the data";
    assert_eq!(decoded.messages(), [expected]);
}

#[test]
fn packets_that_are_all_cut_short_keep_their_starts() {
    let metadata =
        small_packets().replace("u8 x;", "enum : u8 { a } x; variant <x> { struct {} a; } v;");
    let packet = |n: u8| format!("{MAGIC} 90 90 0{n} 00 {n}1 00 {n}2 00 {n}3 00");
    let decoded = decode(&metadata, &hex(&[0, 1, 2].map(packet).concat()));
    assert_eq!(decoded.numbers("cycles"), [0x01, 0x02, 0x03, 0x11, 0x12, 0x13, 0x21, 0x22, 0x23]);
}
