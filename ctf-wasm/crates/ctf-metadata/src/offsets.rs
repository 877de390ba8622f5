//! Raising the offsets of clocks in the text of metadata, and leaving the rest as it was written.

use crate::{ClockClass, Dialect, Metadata, json, tsdl};
use ctf_core::Clock;
use std::collections::BTreeMap;

const SIGNATURE: &str = "/* CTF 1.8";

/// The metadata `file`, which gave `model`, with cycles added to the offsets of the clocks that have
/// these indexes. There is no result unless it reads back as meant.
pub fn with_raised_offsets(
    file: &[u8],
    model: &Metadata,
    shifts: &BTreeMap<usize, u64>,
) -> Option<Vec<u8>> {
    if shifts.values().all(|&shift| shift == 0) {
        return Some(file.into());
    }
    let mut clocks = model.clocks.clone();
    let mut text = crate::parse_as(file, Some(model.dialect)).text;
    for (&index, &shift) in shifts.iter().filter(|(_, shift)| **shift > 0) {
        let clock = clocks.get_mut(index)?;
        let (hertz, cycles) =
            (i128::from(clock.frequency.get()), clock.offset_cycles + i128::from(shift));
        clock.offset_seconds += cycles.div_euclid(hertz);
        clock.offset_cycles = cycles.rem_euclid(hertz);
        text = match model.dialect {
            Dialect::Ctf2 | Dialect::Proposal => json::with_offset(&text, clock)?,
            _ => tsdl::with_offset(&text, clock),
        };
    }
    // Its packets may have been all that told its version.
    if model.dialect == Dialect::Ctf1 && !text.starts_with(SIGNATURE) {
        text = format!("{} */\n{text}", SIGNATURE);
    }
    let found = crate::parse_as(text.as_bytes(), Some(model.dialect)).metadata?;
    (clocks_of(&found, &found.clocks) == clocks_of(model, &clocks)).then(|| text.into_bytes())
}

/// The clock of each stream class.
fn clocks_of(model: &Metadata, clocks: &[ClockClass]) -> Vec<Option<Clock>> {
    model.streams.iter().map(|stream| Some(clocks[stream.clock?].clock())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Target, Uuid};
    use ctf_core::{ByteOrder, Cycles};

    const SHIFT: u64 = 7 << 16;

    /// Returns the new text, once the first stream's times are seen to be `SHIFT` cycles later.
    #[track_caller]
    fn raised(file: impl AsRef<[u8]>) -> String {
        let before = crate::parse(file.as_ref()).metadata.unwrap();
        let index = before.streams[0].clock.unwrap();
        let bytes = with_raised_offsets(file.as_ref(), &before, &[(index, SHIFT)].into()).unwrap();
        let after = crate::parse(&bytes).metadata.unwrap();
        let [old, new] = [&before, &after].map(|its| clocks_of(its, &its.clocks)[0].unwrap());
        assert_eq!(new.nanos(Cycles(5)), old.nanos(Cycles(SHIFT + 5)));
        assert_eq!((after.dialect, after.fields.len()), (before.dialect, before.fields.len()));
        String::from_utf8(bytes).unwrap()
    }

    fn tsdl(clocks: &str, map: &str) -> String {
        format!(
            "trace {{ major = 1; minor = 8; byte_order = le; }}; {clocks}
            stream {{ event.header := struct {{ integer {{ size = 16; {map} }} timestamp; }}; }};
            event {{ name = \"clock {{\"; }}; // the end"
        )
    }

    #[test]
    fn tsdl_keeps_its_comments_and_its_other_clocks() {
        let clocks = r#"/* clock { name = b; } */ clock { name = a; offset = 1; };
            clock { offset_s = -3 /* ; } */; description = "offset = 2; \" }";
                name = "b"; // offset = 4;
                freq = 32768; offset = 0x7fff; };"#;
        let text = raised(tsdl(clocks, "map = clock.b.value;"));
        assert!(
            text.contains("name = a; offset = 1; }") && text.contains("// offset = 4;"),
            "{text}"
        );
    }

    #[test]
    fn a_clock_is_found_after_a_block_that_lacks_its_semicolon() {
        let text = raised(tsdl("env { a = 1; } clock { name = b; };", "map = clock.b.value;"));
        assert_eq!(text.matches("name = b;").count(), 1, "{text}");
    }

    #[test]
    fn a_clock_that_is_only_implied_gets_a_declaration() {
        raised(tsdl("", ""));
        raised(tsdl("", "map = clock.monotonic.value;"));
        raised(tsdl("", "").replace("minor = 8", "minor = 6"));
    }

    #[test]
    fn metadata_in_packets_becomes_text_that_tells_its_version() {
        let text = tsdl("clock { name = a; };", "map = clock.a.value;");
        let packets = crate::packetize(&text, Target::Ctf1, Uuid::nil(), ByteOrder::Little);
        assert!(raised(packets).starts_with("/* CTF 1.8 */\n"));
    }

    #[test]
    fn both_kinds_of_json_change_in_one_fragment() {
        let source = tsdl(
            "clock { name = a; }; clock { name = b; freq = 1000; offset = 999; };",
            "map = clock.b.value;",
        );
        let model = crate::parse(source.as_bytes()).metadata.unwrap();
        let ctf2 = crate::to_ctf2(&model).unwrap();
        let text = raised(&ctf2);
        let pairs = text.split('\x1e').zip(ctf2.split('\x1e'));
        assert_eq!(pairs.filter(|(new, old)| new != old).count(), 1);

        raised(
            r#"["CTF 2", {"fragment": "trace-class", "default-byte-order": "le"},
            {"fragment": "data-stream-clock-class", "name": "a", "freq": 1000, "offset-cycles": 600},
            {"fragment": "data-stream-class",
             "event-record-header-field-type": {"field-type": "struct", "fields": [
                {"name": "time", "field-type": {"field-type": "int", "size": 16}}]},
             "tags": [{"tag": "update-data-stream-clock-now", "data-stream-clock-class-name": "a",
                "path": {"scope": "data-stream-event-record-header", "path": ["time"]}}]}]"#,
        );
    }
}
