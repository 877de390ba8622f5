//! What a capture makes of silences, restarts, lost transfers and metadata in the stream.

use ctf_capture::{
    Capture, CaptureOutput, Framing, Notice, NoticeKind, Ordered, Reorderer, Schema,
};
use ctf_metadata::Metadata;
use ctf_mishap::{Diagnosis, diagnose};
use ctf_test_support::harness::{fixture, hex, tsdl};
use std::time::Duration;

const PACKETS: &str = "stream { packet.context := struct { u8 packet_size; u8 packet_seq_num; };
    event.header := struct { u8 id; }; }; event { id = 1; name = a; fields := struct { u8 x; }; };";
const EVENTS: &str = "stream { event.header := struct { u32 timestamp; u8 id; }; };
    event { id = 0x11; name = a; fields := struct { u32 x; }; };";

fn packet_metadata() -> String {
    tsdl("byte_order = le; packet.header := struct { u32 magic; };", PACKETS)
}

fn packet(number: u8, id: u8) -> Vec<u8> {
    [hex("C11FFCC1 40"), vec![number, id, number]].concat()
}

fn metadata_packet(text: &str) -> Vec<u8> {
    let bits = ((text.len() as u32 + 37) * 8).to_le_bytes();
    [&hex("571DD175")[..], &[0; 20], &bits, &bits, &[0, 0, 0, 1, 8], text.as_bytes()].concat()
}

fn model(text: &str) -> Metadata {
    ctf_metadata::parse(text.as_bytes()).metadata.unwrap()
}

/// Events a millisecond apart.
fn events(milliseconds: std::ops::Range<u32>) -> Vec<u8> {
    let event = |ms: u32| {
        [&ms.wrapping_mul(1_000_003).to_le_bytes()[..], &[0x11], &(ms % 7).to_le_bytes()].concat()
    };
    milliseconds.flat_map(event).collect()
}

#[derive(Default)]
struct Link {
    capture: Capture,
    kept: Kept,
}

#[derive(Default)]
struct Kept {
    earlier: Vec<Vec<u8>>,
    trace: Vec<u8>,
    rejected: Vec<u8>,
    metadata: String,
    remarks: Vec<NoticeKind>,
}

impl Kept {
    fn take(&mut self, output: CaptureOutput<'_>) {
        match output {
            CaptureOutput::Accepted(accepted) => self.trace.extend(accepted.bytes),
            CaptureOutput::Restart => self.earlier.push(std::mem::take(&mut self.trace)),
            CaptureOutput::Rejected(bytes) => self.rejected.extend(bytes),
            CaptureOutput::Metadata(text, _) => self.metadata = text.into(),
            CaptureOutput::Notice(Notice { kind, .. }) if !matches!(kind, NoticeKind::Gap(_)) => {
                self.remarks.push(kind)
            }
            _ => {}
        }
    }
}

impl Link {
    fn new(metadata: &str) -> Self {
        Self { capture: Capture::new(model(metadata), metadata).unwrap(), ..Self::default() }
    }

    /// Bytes come at this time, and then the link is silent.
    fn send(&mut self, milliseconds: u64, bytes: &[u8]) {
        let take = &mut |output: CaptureOutput<'_>| self.kept.take(output);
        self.capture.mark(Duration::from_millis(milliseconds), false, take);
        bytes.chunks(13).for_each(|chunk| self.capture.push(chunk, take));
        self.capture.mark(Duration::from_millis(milliseconds + 100), true, take);
    }
}

#[test]
fn a_silence_lets_the_last_packet_out_but_not_half_of_one() {
    let (mut link, bytes) = (Link::new(&packet_metadata()), [packet(0, 1), packet(1, 1)].concat());
    link.send(0, &bytes[..13]);
    assert_eq!(link.kept.trace, bytes[..8]);
    link.send(5000, &bytes[13..]);
    assert_eq!(link.kept.trace, bytes);
}

#[test]
fn a_trickle_of_text_holds_no_packet_back() {
    let mut link = Link::new(&packet_metadata());
    let take = &mut |output: CaptureOutput<'_>| link.kept.take(output);
    link.capture.push(&packet(0, 1), take);
    for tick in 1..=8 {
        link.capture.push(if tick % 4 == 0 { b"." } else { b"" }, take);
        link.capture.mark(Duration::from_millis(100 * tick), false, take);
    }
    assert_eq!(link.kept.trace, packet(0, 1));
}

#[test]
fn the_halves_of_two_packets_are_not_joined_across_a_loss() {
    let mut link = Link::new(&packet_metadata());
    link.send(0, &packet(0, 1)[..7]);
    link.capture.cut(&mut |output| link.kept.take(output));
    link.send(200, &[&packet(5, 1)[7..], &packet(6, 1)].concat());
    assert_eq!(link.kept.trace, packet(6, 1));
}

#[test]
fn a_narrow_sequence_number_wraps_but_starts_a_new_trace_after_a_banner() {
    let mut link = Link::new(&packet_metadata());
    let first = [254, 255, 0, 1, 2].map(|number| packet(number, 1)).concat();
    link.send(0, &[&first[..], b"Booting\n", &packet(0, 1)].concat());
    assert_eq!((link.kept.earlier, link.kept.trace), (vec![first], packet(0, 1)));
}

#[test]
fn metadata_may_come_late_be_repeated_and_grow() {
    let (text, more) =
        (packet_metadata(), "event { id = 2; name = b; fields := struct { u8 y; }; };");
    let whole = [&text[..100], &text[100..]].map(metadata_packet).concat();
    let packets = [packet(0, 1), packet(1, 1), packet(2, 2)];
    let mut link = Link::default();
    link.send(
        0,
        &[&packets[0][..], &whole, &packets[1], &whole, &metadata_packet(more), &packets[2]]
            .concat(),
    );
    assert_eq!((link.kept.trace, link.kept.metadata), (packets.concat(), text + more));
    assert_eq!((link.kept.earlier.len(), link.kept.rejected.len()), (0, 0));
}

#[test]
fn other_metadata_starts_a_new_trace() {
    let (text, mut link) = (packet_metadata(), Link::default());
    let other = text.replace("id = 1", "id = 9");
    link.send(
        0,
        &[metadata_packet(&text), packet(0, 1), metadata_packet(&other), packet(1, 9)].concat(),
    );
    assert_eq!(
        (link.kept.earlier, link.kept.trace, link.kept.metadata),
        (vec![packet(0, 1)], packet(1, 9), other)
    );
}

#[test]
fn the_drafts_byte_order_and_sizes_are_learnt_from_the_link() {
    let (metadata, stream) = fixture("draft/sealed");
    let mut link = Link::new(&metadata);
    link.send(0, &[b"Booting\n", &stream[..]].concat());
    assert_eq!(link.kept.trace, stream);
}

#[test]
fn events_with_no_packets_are_kept_whole_among_text() {
    let (mut link, bytes) = (Link::new(&tsdl("byte_order = le;", EVENTS)), events(0..9000));
    let (banner, log) = (b"*** Booting ***\r\n", b"<wrn> net: link is down\r\n");
    link.send(0, &[banner, &bytes[..31]].concat());
    assert_eq!(link.kept.trace, bytes[..27]);
    link.send(9000, &[&bytes[31..900], log, &bytes[900..]].concat());
    assert!(link.kept.trace == bytes);
    assert_eq!(link.kept.rejected, [&banner[..], log].concat());
}

#[test]
fn text_that_would_decode_is_no_event_wherever_a_silence_splits_it() {
    let banner = b"*** Booting Boards Before Breakfast, build 4.1.0-rc2 ***\r\n";
    let more = "event { id = 0x42; name = b; fields := struct { u32 x; }; };
        event { id = 0x61; name = c; }; event { id = 0x20; name = d; fields := struct { u8 y[20]; }; };";
    for split in 0..banner.len() {
        let mut link = Link::new(&tsdl("byte_order = le;", &format!("{EVENTS} {more}")));
        link.send(0, &banner[..split]);
        link.send(200, &banner[split..]);
        link.send(400, &events(0..20));
        assert_eq!(link.kept.trace, events(0..20), "split at {split}");
    }
}

#[test]
fn arrival_times_tell_a_wrap_from_a_reboot_and_show_hidden_wraps() {
    let mut link = Link::new(&tsdl("byte_order = le;", EVENTS));
    for tenth in 0..60 {
        link.send(100 * u64::from(tenth), &events(100 * tenth..100 * tenth + 100));
    }
    assert_eq!((link.kept.earlier.len(), link.kept.remarks.len()), (0, 0));
    link.send(6200, &events(20..100));
    assert!(link.kept.earlier == [events(0..6000)] && link.kept.trace == events(20..100));
    link.send(6300 + 10_000, &events(10_100..10_110));
    assert_eq!(link.kept.remarks, [NoticeKind::HiddenWraps(2)]);
}

#[test]
fn datagrams_are_put_in_order_within_a_window() {
    let (schema, mut reorderer) = (Schema::new(model(&packet_metadata())), Reorderer::default());
    let (mut passed, mut late) = (Vec::new(), Vec::new());
    let mut take = |ordered: Ordered<'_>| match ordered {
        Ordered::Bytes(bytes) => passed.push(bytes[5]),
        Ordered::Late(bytes) => late.push(bytes[5]),
    };
    for (numbers, second) in [(&[254, 253, 0, 255, 0, 2, 3][..], 0), (&[1, 5, 4], 1), (&[0, 1], 2)]
    {
        let now = Duration::from_secs(second);
        reorderer.release_overdue(now, &mut take);
        numbers
            .iter()
            .for_each(|&number| reorderer.push(&schema, &packet(number, 1), now, &mut take));
    }
    reorderer.release_all(&mut take);
    assert_eq!((passed, late), (vec![253, 254, 255, 0, 2, 3, 4, 5, 0, 1], vec![0, 1]));
}

#[test]
fn the_reason_for_no_packets_is_found() {
    let (text, bytes) =
        (packet_metadata(), (0..50).flat_map(|number| packet(number, 1)).collect::<Vec<_>>());
    let cause = |text: &str, bytes: &[u8]| diagnose(Some(&model(text)), &[], bytes);
    let in_itm: Vec<_> = bytes.chunks(4).flat_map(|word| [&[0x1b], word].concat()).collect();
    let in_bytes: Vec<_> =
        bytes.chunks(8).flat_map(|packet| [&packet[..4], &[8], &packet[5..]].concat()).collect();
    assert_eq!(cause(&text, b""), Diagnosis::Silence);
    assert_eq!(cause(&text, b"login: "), Diagnosis::Text);
    assert_eq!(cause(&text, &[0xf8, 0x80, 0x00, 0x78].repeat(99)), Diagnosis::Noise);
    assert_eq!(cause(&text, &in_itm), Diagnosis::Framing(vec![Framing::Itm(3)]));
    assert_eq!(cause(&text, &in_bytes), Diagnosis::SizesInBytes);
    assert_eq!(cause(&text.replace("= le", "= be"), &bytes), Diagnosis::ByteOrder);
    assert!(matches!(cause(&text.replace("id = 1", "id = 2"), &bytes), Diagnosis::Rejected(_)));
    assert_eq!(diagnose(None, &[], &bytes), Diagnosis::NoMetadata);
    let banner =
        b"*** Booting the board, whose banner is longer than all of its first packets ***\n";
    for end in 1..40 {
        for before in [&b""[..], banner, &[0xff, 0]] {
            let found = cause(&text, &[before, &bytes[..end]].concat());
            assert!(matches!(found, Diagnosis::Undecided | Diagnosis::Text), "{end}: {found:?}");
        }
    }
}
