//! `--strict` fails on losses that no counter tells of.

use crate::Bench;
use crate::scheduler::run;

/// The last two keep nothing of the early turns.
const KINDS: [&str; 3] = ["", " --keep-last 100kB", " --trigger name==alarm --pre 1s"];

#[test]
fn switches_that_do_not_pair_fail_any_kind_of_capture() {
    let bench = Bench::of_scheduler(run(["a", "b"], Some(500)));
    for kind in KINDS {
        let (status, said) = bench.replay(&format!("--force --strict --rules rules{kind}"));
        assert!(status == 1 && said.contains("events are missing in 1 place"), "{kind}: {said}");
        assert_eq!(bench.report()["unpaired"], 1);
    }
    assert_eq!(bench.replay("--force").0, 0);
    assert!(bench.report()["unpaired"].is_null());
}

#[test]
fn with_no_counter_a_sound_capture_has_none_seen() {
    let bench = Bench::of_scheduler(run(["a", "b"], None));
    for kind in KINDS {
        let (status, said) = bench.replay(&format!("--force --strict --rules rules{kind}"));
        assert!(status == 0 && said.contains("none seen"), "{kind}: {said}");
        assert_eq!(bench.report()["unpaired"], 0);
    }
}
