//! The inputs that each fuzzer starts from.

use crate::DIVIDER;
use crate::fixtures::{self, FIXTURES, Fixture};
use crate::links::CHAINS;
use crate::memory::Files;
use ctf_read::Dialect;
use ctf_write::{Format, Settings};

const FILTERS: [&str; 7] = [
    "",
    "name ~ \"isr_[a-f]*\" and not (irq == systick || cpu_id >= 0x1)",
    "payload.millivolts < 1.5e3 or state != -0b1_0 or `odd name`.x !~ \"\\u{e9}?\"",
    "thread_*_in \"link down\"",
    "bytes[1] == count && event.time_ns > 1000 && stream == \"stream\"",
    "packet_context.packet_size > content_size or !(level == true)",
    "cycles <= 0o17777777777777777777777777 and id != 3",
];
const MORE_RULES: &str = r#"
[[span]]
name = "interrupt"
begin = 'name == isr_enter'
end = 'name == isr_exit'
label = "{irq|} on {$cpu}"
nested = true
"#;
const ASSERTIONS: &str = "max(interrupt) < 50us\np99.9(isr[adc]) <= 1ms\nlosses == 0\n\
    jitter(period(isr_enter)) < 5us\ncpu(sensor) < 20%\nrate(isr_exit) > 990\nmax(latency()) < 1s";

/// A fuzzer.
pub struct Target {
    /// What `cargo fuzz` calls it.
    pub name: &'static str,
    /// What it runs.
    pub run: fn(&[u8]) -> usize,
    /// Its first inputs.
    pub seeds: Vec<Vec<u8>>,
}

/// All the fuzzers.
pub fn targets() -> Vec<Target> {
    let target = |name, run, seeds| Target { name, run, seeds };
    let rules = [&fixtures::read("sample.toml"), MORE_RULES.as_bytes(), DIVIDER].concat();
    vec![
        target("tsdl", crate::tsdl as fn(&[u8]) -> usize, traces(&[Dialect::Ctf1, Dialect::Draft])),
        target("ctf2", crate::ctf2, traces(&[Dialect::Ctf2])),
        target("proposal", crate::proposal, traces(&[Dialect::Proposal])),
        target("conversion", crate::conversion, traces(Dialect::ALL)),
        target("decoder", crate::decoder, for_each_fixture(|fixture| fixture.stream.clone())),
        target("json_ctf", crate::json_ctf, json_files()),
        target("archive", crate::archive, vec![fixtures::read("sample.tar.xz")]),
        target("filter", crate::filter, FILTERS.map(|it| for_each_fixture(|_| it.into())).concat()),
        target(
            "rules",
            crate::rules,
            for_each_fixture(|_| [&rules, ASSERTIONS.as_bytes()].concat()),
        ),
        target("deframers", crate::deframers, frames()),
        target("packet_finder", crate::packet_finder, links()),
    ]
}

/// Each starts with the byte that picks its fixture.
fn for_each_fixture(rest: impl Fn(&Fixture) -> Vec<u8>) -> Vec<Vec<u8>> {
    (0..).zip(FIXTURES.iter()).map(|(index, its)| [vec![index], rest(its)].concat()).collect()
}

fn converted(format: Format, packetized_metadata: bool) -> impl Iterator<Item = Files> {
    let mut settings = Settings::new(format, "out");
    settings.packetized_metadata = packetized_metadata;
    let files = FIXTURES.iter().map(|fixture| Files::of_trace(&fixture.metadata, &fixture.stream));
    files.filter_map(move |files| files.open(None).convert(&settings))
}

/// The fixtures as they are, and converted.
fn traces(dialects: &[Dialect]) -> Vec<Vec<u8>> {
    let own = FIXTURES.iter().map(|fixture| Files::of_trace(&fixture.metadata, &fixture.stream));
    let forms =
        [(Format::Ctf1, false), (Format::Ctf1, true), (Format::Ctf2, false), (Format::Ctf2, true)];
    let joined = |Files(files)| {
        let file = |is_metadata| files.iter().find(|it| it.0.ends_with("metadata") == is_metadata);
        let (metadata, stream) = (&file(true)?.1, &file(false)?.1);
        let dialect = ctf_metadata::parse(metadata).metadata?.dialect;
        dialects.contains(&dialect).then(|| [metadata, DIVIDER, stream].concat())
    };
    let others = forms.into_iter().flat_map(|(format, in_packets)| converted(format, in_packets));
    own.chain(others).filter_map(joined).collect()
}

fn json_files() -> Vec<Vec<u8>> {
    converted(Format::Json, false).flat_map(|files| files.0).map(|(_, bytes)| bytes).collect()
}

fn frames() -> Vec<Vec<u8>> {
    let bytes = b"\xff\xff\xff\x7f\x03\x01\x41\x03\xc0\xdb\xdc\xc0\0\0\0\0\0\x80\x03abcd\0\x02a\0";
    (0..CHAINS.len() as u8).map(|chain| [&[chain, 5], &bytes.repeat(3)[..]].concat()).collect()
}

fn links() -> Vec<Vec<u8>> {
    let mut links = for_each_fixture(|it| [b"\x10\x28Booting\r\n", &it.stream[..]].concat());
    // These send their metadata.
    links.extend(converted(Format::Ctf1, true).map(|Files(files)| {
        [0, 100, 1].into_iter().chain(files.into_iter().flat_map(|(_, bytes)| bytes)).collect()
    }));
    links
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_fuzzer_starts_from_inputs_that_get_through() {
        for target in super::targets() {
            let outputs: usize = target.seeds.iter().map(|input| (target.run)(input)).sum();
            assert!(outputs > 0, "{}", target.name);
        }
    }
}
