//! Whole traces through each form of CTF.

use ctf_read::{Dialect, Selection, Severity};
use ctf_test_support::babeltrace;
use ctf_test_support::converting::{Converted, convert, convert_all, essence, lines, one_stream};
use ctf_test_support::harness::fixture;
use ctf_test_support::random::{Layout, Stream, for_seeds};
use ctf_test_support::world::{World, window};
use ctf_write::Format;
use fastrand::Rng;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

fn draw(rng: &mut Rng) -> (Layout, Stream, World) {
    let dialect = [Dialect::Ctf1, Dialect::Ctf2, Dialect::Proposal][rng.usize(..3)];
    let (has_packets, has_checksums) = (rng.u32(..4) > 0, dialect == Dialect::Ctf1 && rng.bool());
    let layout = Layout { has_packets, has_checksums, ..Layout::draw(rng, dialect) };
    let stream = Stream::draw(rng, &layout, 4);
    let world = one_stream(&layout.metadata(), &stream.bytes);
    (layout, stream, world)
}

fn stream_of(world: &World) -> &[u8] {
    world.files.iter().find(|(path, _)| path.ends_with("/stream")).map_or(&[], |(_, bytes)| bytes)
}

#[test]
fn json_gives_back_the_bytes_but_for_padding() {
    for_seeds(400, |rng| {
        let (layout, stream, world) = draw(rng);
        let json = convert(&world, Format::Json, &Selection::default(), window(rng));
        assert_eq!(json.changes, [""; 0]);
        serde_json::from_slice::<&RawValue>(json.file("out")).unwrap();
        let back = json.reopen();
        assert_eq!(lines(&back), lines(&world), "{}", layout.metadata());
        // The encoder of these tests fills only the ends of packets, and with one byte.
        let bytes = stream_of(&back);
        assert_eq!(bytes.len(), stream.bytes.len());
        for (at, (&ours, &theirs)) in
            bytes.iter().zip(&stream.bytes).enumerate().filter(|(_, (a, b))| a != b)
        {
            let (packet, _) =
                stream.packets.iter().find(|(packet, _)| packet.contains(&at)).unwrap();
            assert!(
                ours == 0 && stream.bytes[at..packet.end].iter().all(|&byte| byte == theirs),
                "byte {at}"
            );
        }
    });
}

/// Whether `new` is one of the forms that the manual gives for `old`.
fn stands_for(new: &str, old: &str) -> bool {
    let object = |text| serde_json::from_str::<BTreeMap<&str, &RawValue>>(text).ok();
    let array = |text| serde_json::from_str::<Vec<&RawValue>>(text).ok();
    let bits = |text: &str| text.parse::<i128>().ok().map(|number| number as u128);
    let is_same = match (object(new), object(old), array(new), array(old)) {
        _ if new == old || (new, old) == ("{}", "null") => true,
        (Some(new), Some(old), ..) => old
            .iter()
            .all(|(key, old)| new.get(key).is_some_and(|new| stands_for(new.get(), old.get()))),
        (.., Some(new), Some(old)) => {
            new.len() == old.len()
                && new.iter().zip(old).all(|(new, old)| stands_for(new.get(), old.get()))
        }
        (.., Some(bytes), None) => {
            let digits =
                bytes.iter().map(|byte| format!("{:02x}", bits(byte.get()).unwrap_or(256)));
            format!("\"{}\"", digits.collect::<String>()) == old
        }
        (Some(pieces), ..) if pieces.contains_key("bits_63_0") => {
            let (name, high) = pieces.iter().find(|(name, _)| **name != "bits_63_0").unwrap();
            let width = 1 + name.split('_').nth(1).unwrap().parse::<u32>().unwrap();
            let whole = bits(high.get()).unwrap() << 64 | bits(pieces["bits_63_0"].get()).unwrap();
            match old {
                "true" | "false" => (whole != 0).to_string() == old,
                _ => bits(old).is_some_and(|old| (old ^ whole) << (128 - width) == 0),
            }
        }
        _ if ["true", "false"].contains(&old) => {
            bits(new).is_some_and(|new| (new != 0).to_string() == old)
        }
        _ => false,
    };
    is_same
        || object(new)
            .and_then(|new| new.get("value").copied())
            .is_some_and(|new| stands_for(new.get(), old))
}

#[track_caller]
fn assert_keeps_events(converted: &Converted, source: &World) {
    let back = converted.reopen();
    let text = String::from_utf8_lossy(converted.file("out/metadata"));
    let faults = back.set.problems.iter().filter(|problem| problem.severity > Severity::Warning);
    assert_eq!(faults.map(ToString::to_string).collect::<Vec<_>>(), [""; 0], "{text}");
    let (new, old) = (lines(&back), lines(source));
    assert_eq!(new.len(), old.len(), "{text}");
    for (new, old) in essence(&new).into_iter().zip(essence(&old)) {
        assert_eq!((new.0, new.1), (old.0, old.1));
        assert!(new.2 == old.2 || !converted.changes.is_empty(), "a change is not told");
        assert!(stands_for(new.2, old.2), "{}\n{}\n{text}", new.2, old.2);
    }
    if !converted.changes.iter().any(|change| change.contains("anew") || change.contains("cipher"))
    {
        assert!(stream_of(&back) == stream_of(source), "the bytes have changed unsaid");
    }
}

#[test]
fn every_dialect_becomes_ctf1_and_ctf2() {
    for_seeds(500, |rng| {
        let (layout, _, world) = draw(rng);
        for (format, dialect) in [(Format::Ctf1, Dialect::Ctf1), (Format::Ctf2, Dialect::Ctf2)] {
            let converted = convert(&world, format, &Selection::default(), window(rng));
            assert_keeps_events(&converted, &world);
            if layout.has_packets
                && layout.dialect != Dialect::Proposal
                && [dialect, Dialect::Ctf1].contains(&layout.dialect)
            {
                assert!(
                    stream_of(&converted.reopen()) == stream_of(&world),
                    "{:?}",
                    converted.changes
                );
            }
        }
    });
}

#[test]
fn what_only_one_dialect_has_is_encoded_anew_and_told() {
    for (name, told) in [
        ("ctf2/sensors", "CTF 1.8 has no UTF-16 or UTF-32, so `payload."),
        ("prop/sensors", "CTF 1.8 has no unions"),
        ("draft/bit-fields", "encoded anew"),
        ("draft/sealed", "without their compression or cipher"),
    ] {
        let (metadata, stream) = fixture(name);
        let world = one_stream(&metadata, &stream);
        let converted = convert_all(&world, Format::Ctf1);
        assert!(
            converted.changes.iter().any(|change| change.contains(told)),
            "{:?}",
            converted.changes
        );
        for converted in
            [converted, convert_all(&world, Format::Ctf2), convert_all(&world, Format::Json)]
        {
            let (back, times) = (converted.reopen(), |world| {
                lines(world).iter().map(|line| line[..40].to_owned()).collect::<Vec<_>>()
            });
            assert_eq!(times(&back), times(&world), "{name}");
        }
    }
}

#[test]
fn babeltrace_reads_what_becomes_ctf1() {
    if !babeltrace::is_installed() {
        return;
    }
    for_seeds(200, |rng| {
        let (_, stream, world) = draw(rng);
        let converted = convert_all(&world, Format::Ctf1);
        let (times, said) = babeltrace::cycles(&converted.files);
        let expected: Vec<_> = stream.events.iter().map(|event| event.0).collect();
        assert_eq!(
            times,
            expected,
            "{said}\n{}",
            String::from_utf8_lossy(converted.file("out/metadata"))
        );
    });
}
