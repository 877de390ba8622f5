//! The inputs that each fuzzer starts from.

use crate::DIVIDER;
use crate::elf_file;
use crate::firmware::RECORDER;
use crate::fixtures::{self, FIXTURES, Fixture};
use crate::links::CHAINS;
use crate::memory::Files;
use crate::queries::saved_statistics;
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

const EVERY_RULE: &str = include_str!("every_rule.toml");
const MORE_ASSERTIONS: &str = "max(wait(*)) < +1ms\ncontention(*) < 5%\nmax(depth(*)) < 8\n\
    failed_sends(*) == 0\nmax(heap) < 20kB\nmin(value(*)) > -1\nopen(work[*]) == 0\n\
    mean(execution(sensor)) < -5%\nmax(response(*)) < 2ms\nmisses(sensor) == 0\nsensor=1ms\n\
    max(period(*)) < 1s\ncpu(*) < +10%\ncount($thread == sensor) > 0";
const SITES: [&str; 5] = [
    "1 7 \"filter\"\x002 9 \"filter\"\0",
    "3 1 \"level\"\x000 1 6 5\0",
    "4 2 \"%-5d \" \"%s\\n\"\x000 2 9 49\0",
    "4 3 \"%*.*f\"\x000 3 6 329\0",
    "4 4 \"%#llx%c\"\x000 4 8 20\0",
];
const GDB_REPLIES: [&str; 2] = [
    "+$T02thread:1;#..$PacketSize=14;a+#..-+%Stop:T05#..$O6869#..$0*,#..+$00#00$1234#..+$5*(#..\
     $T02#..+$E.locked#..$S02#..+",
    "+$#..+$0*<#..$S02#..+$f*~f*~f*X#..+$f*~f*~f*X#..+$f*t#..",
];
const SEAMS: &str = "stream\toffset\tkind\tvalue\tfrom\nstream\t0\tstart\t4294967296\t0\n\
    stream\t22\tgap\t9\t0\nstream\t256\tundecodable\t256\t0\nstream\t512\tsilence\t99999999999\t0\n\
    stream\t27\tlate\t5\t0\nstream\t768\trollover\t7\t0\nstream\t44\tdoubt\t1\t0\n";
const ARRIVALS: &str = "host_ns\tstream\tcycles\toffset\thidden\n1000000000\tstream\t1000\t0\t0\n\
    9000000000\tstream\t9000\t256\t4294967296\n20000000000\tstream\t20000\t512\t4294967296\n";
const REPORT: &str = r#"{"traces": [{"directory": "t"}, {"directory": "t-2"}]}"#;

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
    let rules = for_each_fixture(|_| [&rules, ASSERTIONS.as_bytes()].concat());
    vec![
        target("tsdl", crate::tsdl as fn(&[u8]) -> usize, traces(&[Dialect::Ctf1, Dialect::Draft])),
        target("ctf2", crate::ctf2, traces(&[Dialect::Ctf2])),
        target("proposal", crate::proposal, traces(&[Dialect::Proposal])),
        target("conversion", crate::conversion, traces(Dialect::ALL)),
        target("decoder", crate::decoder, for_each_fixture(|fixture| fixture.stream.clone())),
        target("json_ctf", crate::json_ctf, json_files()),
        target("archive", crate::archive, vec![fixtures::read("sample.tar.xz")]),
        target("filter", crate::filter, FILTERS.map(|it| for_each_fixture(|_| it.into())).concat()),
        target("rules", crate::rules, [rules, vec![every_rule()]].concat()),
        target("baseline", crate::baseline, baselines()),
        target("elf", crate::elf, elf_files()),
        target("dump", crate::dump, dumps()),
        target("gdb_replies", crate::gdb_replies, GDB_REPLIES.map(Vec::from).into()),
        target("capture_files", crate::capture_files, captures()),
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
    let files = converted(Format::Json, false).flat_map(|files| files.0).map(|(_, bytes)| bytes);
    let asides = ["Here:\n```json\n", "// a\n/* b */ # c\n"];
    files.chain(asides.map(|aside| format!("{aside}{{\"packets\": []}}").into())).collect()
}

fn every_rule() -> Vec<u8> {
    [b"\0", EVERY_RULE.as_bytes(), DIVIDER, MORE_ASSERTIONS.as_bytes()].concat()
}

/// Without their indentation, and each short enough for a fuzzer.
fn baselines() -> Vec<Vec<u8>> {
    let saved = |fixture, rules| {
        let text = saved_statistics(fixture, rules);
        text.split(|&byte| byte == b'\n').flat_map(<[u8]>::trim_ascii).copied().collect::<Vec<_>>()
    };
    let assertions = format!("{ASSERTIONS}\n{MORE_ASSERTIONS}");
    let pairs = [
        [saved(0, EVERY_RULE), saved(2, "")],
        [saved(0, ""), saved(1, "")],
        [saved(7, ""), saved(2, "")],
    ];
    pairs.map(|[before, after]| [&before, &after, assertions.as_bytes()].join(DIVIDER)).into()
}

fn elf_files() -> Vec<Vec<u8>> {
    let sites = SITES.map(|site| [site.as_bytes(), b"\x09\0\0\0abc\0efghijkl"].join(DIVIDER));
    let files =
        [fixtures::read("ctf1/pointers.elf"), elf_file::firmware(SITES.concat().as_bytes())];
    sites.into_iter().chain(files).collect()
}

/// The recorder's buffer, and the fixtures as rings that have wrapped.
fn dumps() -> Vec<Vec<u8>> {
    let mut dumps = for_each_fixture(|Fixture { stream, .. }| {
        let (oldest, newest) = stream.split_at(stream.len().min(512));
        [&[0xaa; 20], newest, oldest, &[0; 20]].concat()
    });
    dumps.push([vec![RECORDER; 9], elf_file::buffer(), vec![0; 8]].concat());
    dumps
}

fn captures() -> Vec<Vec<u8>> {
    let tables =
        |seams| for_each_fixture(|_| [seams, ARRIVALS, REPORT].map(str::as_bytes).join(DIVIDER));
    [tables(SEAMS), tables("")].concat()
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

    #[test]
    fn the_seeds_that_stand_alone_get_through_whole() {
        assert!(crate::rules(&super::every_rule()) > super::MORE_ASSERTIONS.lines().count());
        assert_eq!(crate::dump(&super::dumps().pop().unwrap()), 8);
        assert_eq!(super::GDB_REPLIES.map(|its| crate::gdb_replies(its.as_bytes())), [16, 316]);
    }
}
