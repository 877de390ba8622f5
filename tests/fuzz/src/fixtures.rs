//! The traces that inputs start from.

use std::path::Path;
use std::sync::LazyLock;

/// Of a longer stream, a fuzzer would seldom change a header.
const LONGEST_STREAM: usize = 1500;

/// As Zephyr's: no packets, and a timestamp that wraps.
const BARE_EVENTS: &str = r#"/* CTF 1.8 */
typealias integer { size = 8; } := u8;
typealias integer { size = 32; } := u32;
trace { major = 1; minor = 8; byte_order = le; };
stream { event.header := struct { u32 timestamp; u8 id; }; };
event { name = isr_enter; id = 1; };
event { name = isr_exit; id = 2; };
event { name = log; id = 3; fields := struct { string text; u8 count; u8 bytes[count]; }; };
"#;

pub struct Fixture {
    pub metadata: Vec<u8>,
    pub stream: Vec<u8>,
}

pub static FIXTURES: LazyLock<Vec<Fixture>> = LazyLock::new(|| {
    let streams = [
        "ctf1/rtos/stream_0_0",
        "ctf1/rtos/stream_0_1",
        "ctf1/pointers/stream",
        "ctf2/sensors/stream",
        "prop/sensors/stream",
        "draft/bit-fields/stream",
        "draft/sealed/stream",
    ];
    let stored = |path| {
        let mut stream = read(path);
        stream.truncate(LONGEST_STREAM);
        Fixture { metadata: read(Path::new(path).with_file_name("metadata")), stream }
    };
    let event = |number: u32| {
        let rest = [&b"\x01"[..], b"\x03tick\0\x02ab", b"\x02"][number as usize % 3];
        [&(1000 * number).to_le_bytes(), rest].concat()
    };
    let bare = Fixture { metadata: BARE_EVENTS.into(), stream: (0..30).flat_map(event).collect() };
    streams.into_iter().map(stored).chain([bare]).collect()
});

pub fn read(path: impl AsRef<Path>) -> Vec<u8> {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures");
    std::fs::read(fixtures.join(path)).expect("the fixtures are in the checkout")
}

/// The fixture that the first byte picks, and the other bytes.
pub fn pick(input: &[u8]) -> (usize, &[u8]) {
    input.split_first().map_or((0, input), |(&first, rest)| (first as usize % FIXTURES.len(), rest))
}
