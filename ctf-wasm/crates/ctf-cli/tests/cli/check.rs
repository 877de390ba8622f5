//! What `ctf check` finds in streams that `ctf print` reads.

use crate::support::{ctf, trace};

/// Its events align to four bytes, and take one.
fn metadata(context: &str) -> String {
    format!(
        "/* CTF 1.8 */ typealias integer {{ size = 8; }} := u8;
        trace {{ major = 1; minor = 8; byte_order = le; }};
        stream {{ packet.context := struct {{ {context} }}; }};
        event {{ name = e; fields := struct {{ u8 x; }} align(32); }};"
    )
}

#[test]
fn content_may_not_end_in_the_bits_that_align_an_event() {
    let both = "u8 packet_size; u8 content_size;";
    for (context, stream, events, place) in [
        (both, &[64, 40, 0, 0, 7, 0, 0, 0][..], 1, None),
        (both, &[32, 16, 0, 0], 0, None),
        (both, &[64, 40, 0, 0, 7, 0, 0, 0, 64, 64, 0, 0, 7, 0, 0, 0], 2, Some(13)),
        (both, &[32, 32, 0, 0, 40, 40, 0, 0, 7], 1, Some(2)),
        ("u8 packet_size;", &[40, 0, 0, 0, 7], 1, None),
        ("u8 packet_size;", &[64, 0, 0, 0, 7, 0, 0, 0], 1, Some(5)),
        ("", &[7, 0, 0, 0, 7], 2, None),
        ("", &[7, 0, 0, 0, 7, 1, 2, 3], 2, Some(5)),
    ] {
        let folder = trace(&metadata(context), stream);
        let printed = ctf(&folder, "print t");
        assert_eq!((printed.status, printed.out.lines().count()), (0, events), "{stream:?}");
        let checked = ctf(&folder, "check t");
        assert_eq!(checked.status, i32::from(place.is_some()), "{stream:?}: {}", checked.err);
        if let Some(byte) = place {
            let said =
                format!("error: t/stream: byte {byte}: the content ends in part of an event");
            assert!(checked.err.starts_with(&said), "{}", checked.err);
        }
    }
}
