//! A cut keeps the names that were sent before it.

use ctf_analysis::{StatisticsOptions, StatisticsPass};
use ctf_read::{Filter, Nanos, Selection};
use ctf_test_support::babeltrace;
use ctf_test_support::converting::{Converted, convert_with, lines};
use ctf_test_support::world::World;
use ctf_write::{Format, Settings};

const METADATA: &str = "/* CTF 1.8 */
typealias integer { size = 8; } := u8;
trace { major = 1; minor = 8; byte_order = le; };
env { board = \"b\"; };
clock { name = c; };
stream { event.header := struct { u8 id; integer { size = 64; map = clock.c.value; } timestamp; }; };
event { id = 0; name = create; fields := struct { u8 task; string title; }; };
event { id = 1; name = label; fields := struct { u8 lock; string title; }; };
event { id = 2; name = run; fields := struct { u8 task; }; };
event { id = 3; name = take; fields := struct { u8 lock; }; };
event { id = 4; name = give; fields := struct { u8 lock; }; };";

const RULES: &str = r#"
thread = [
  { when = 'name == create', id = "task", name = "title", state = "ready" },
  { when = 'name == create and title == "rest"', id = "task", idle = true },
  { when = 'name == run', id = "task", switch = "in" },
]
name = [{ when = 'name == label', of = "lock", is = "title" }]
span = [{ name = "held", begin = 'name == take', end = 'name == give', label = "lock" }]
"#;

/// Names from 1 to 3 ns, work from 100 to 199 ns, and another name for its thread after that.
fn world(title: &str) -> World {
    let mut stream = Vec::new();
    let mut add = |id: u8, time: u64, number: u8, title: Option<&str>| {
        stream.extend([id].into_iter().chain(time.to_le_bytes()).chain([number]));
        stream.extend(title.into_iter().flat_map(|title| title.bytes().chain([0])));
    };
    add(0, 1, 1, Some(title));
    add(0, 2, 2, Some("rest"));
    add(1, 3, 7, Some("spi"));
    for time in (100..200).step_by(10) {
        for (step, (id, number)) in (0..).zip([(2, 1), (3, 7), (4, 7), (2, 2)]) {
            add(id, time + step, number, None);
        }
    }
    add(0, 300, 1, Some("successor"));
    ctf_test_support::converting::one_stream(METADATA, &stream)
}

fn range(begin: i128) -> Selection {
    let mut selection = Selection::default();
    (selection.begin, selection.end) = (Some(Nanos(begin)), Some(Nanos(199)));
    selection
}

fn cut(world: &World, format: Format, selection: &Selection) -> Converted {
    let mut settings = Settings::new(format, "out");
    settings.rules = RULES.into();
    let converted = convert_with(world, &settings, selection, 64);
    assert_eq!(converted.changes, [""; 0]);
    converted
}

/// The threads, and then the labels of spans.
fn names(world: &World) -> Vec<String> {
    let questions = StatisticsOptions { rules: RULES.into(), ..StatisticsOptions::default() };
    let pass = StatisticsPass::new(&world.unindexed(), questions).unwrap();
    let statistics = world.run(pass, 1000);
    let idle = |is_idle| if is_idle { ", idle" } else { "" };
    let mut names: Vec<_> =
        statistics.threads.iter().map(|its| format!("{}{}", its.name, idle(its.is_idle))).collect();
    names.sort();
    names.extend(statistics.spans.iter().flat_map(|its| &its.labels).map(|its| its.name.clone()));
    names
}

const NAMES: [&str; 3] = ["motor (1)", "rest (2), idle", "spi"];

#[test]
fn a_range_and_a_range_of_that_have_the_names_of_their_time() {
    for format in [Format::Ctf1, Format::Ctf2, Format::Json] {
        let once = cut(&world("motor"), format, &range(100)).reopen();
        assert_eq!((names(&once), lines(&once).len()), (NAMES.map(String::from).into(), 40));
        assert_eq!(names(&cut(&once, Format::Ctf1, &range(150)).reopen()), NAMES);
    }
}

#[test]
fn a_cut_of_a_cut_adds_to_its_names() {
    let once = cut(&world("motor"), Format::Ctf2, &range(2)).reopen();
    assert_eq!(names(&cut(&once, Format::Json, &range(100)).reopen()), NAMES);
}

#[test]
fn a_filter_loses_no_name_nor_does_perfetto() {
    let (world, mut filtered) = (world("motor"), range(0));
    filtered.filter = Some(Filter::new("name != create and name != label", &world.set).unwrap());
    assert_eq!(names(&cut(&world, Format::Ctf1, &filtered).reopen()), NAMES);
    for selection in [filtered, range(100)] {
        let converted = cut(&world, Format::Perfetto, &selection);
        let text = String::from_utf8_lossy(converted.file("out"));
        assert!(text.contains("motor") && text.contains("spi"));
    }
}

#[test]
fn metadata_gains_nothing_if_the_events_tell_all() {
    let metadata = |its| cut(&world("motor"), Format::Ctf1, &its).file("out/metadata").to_vec();
    assert_eq!(metadata(range(1)), metadata(Selection::default()));
}

#[test]
fn a_hostile_name_stays_text() {
    let world = world("a\"; }; event { name = \"x\\\n\x01\x7f\u{85}*/ \\u0041 \\0");
    let expected = names(&cut(&world, Format::Ctf1, &range(0)).reopen());
    for format in [Format::Ctf1, Format::Ctf2, Format::Json] {
        let converted = cut(&world, format, &range(100));
        assert_eq!(names(&converted.reopen()), expected);
        if format == Format::Ctf1 && babeltrace::is_installed() {
            let (times, said) = babeltrace::cycles(&converted.files);
            assert_eq!((times.len(), &*said), (40, ""));
        }
    }
}
