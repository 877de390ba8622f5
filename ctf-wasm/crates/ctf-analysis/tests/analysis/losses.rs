//! Where in time losses are drawn.

use super::script::analyse;
use ctf_analysis::{BOX, Budget, Viewport};
use ctf_read::Nanos;
use ctf_test_support::world::World;

const METADATA: &str = "/* CTF 1.8 */
typealias integer { size = 16; } := u16;
trace { major = 1; minor = 8; byte_order = le; };
stream {
    packet.context := struct { u16 packet_size; u16 content_size; u16 events_discarded; };
    event.header := struct { u16 timestamp; };
};
event { name = tick; };
";

/// Each packet is its count of discarded events and its times.
pub fn lossy(packets: &[(u16, &[u16])]) -> World {
    let words = packets.iter().flat_map(|&(discarded, times)| {
        let bits = 16 * (3 + times.len() as u16);
        [bits, bits, discarded].into_iter().chain(times.iter().copied())
    });
    let files = [
        ("t/metadata".to_owned(), METADATA.into()),
        ("t/stream".to_owned(), words.flat_map(u16::to_le_bytes).collect()),
    ];
    World::open(files.into_iter().collect())
}

/// Each loss is begin, end and events.
fn losses(packets: &[(u16, &[u16])]) -> Vec<[u16; 3]> {
    let analysis = analyse(&lossy(packets), "", Budget::SMALL).unwrap();
    let frame = Viewport { begin: Nanos(0), end: Nanos(999), pixels: 1000, lanes: &[] };
    let boxes = analysis.picture(&frame).losses;
    boxes.chunks(BOX).map(|its| [its[0], its[1], its[3]].map(|number| number as u16)).collect()
}

#[test]
fn a_loss_lies_between_the_events_around_the_packet_that_counts_it() {
    assert_eq!(losses(&[(0, &[0, 10]), (5, &[20, 30]), (5, &[80, 90])]), [[10, 80, 5]]);
}

#[test]
fn the_next_loss_does_not_cut_it_short() {
    assert_eq!(
        losses(&[(0, &[0, 10]), (5, &[20, 30]), (7, &[]), (8, &[80, 90]), (8, &[99])]),
        [[10, 80, 5], [30, 80, 2], [30, 99, 1]]
    );
}
