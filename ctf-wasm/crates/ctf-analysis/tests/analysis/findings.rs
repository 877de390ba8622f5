//! What is a finding and what is none, in scripts that are short enough to check by eye.

use super::asking::world;
use super::firmware::{INVERSION, RULES, firmware};
use ctf_analysis::FindingKind::{self, *};
use ctf_analysis::{Diagnosis, DiagnosisPass, Finding};
use ctf_test_support::world::World;

fn diagnose(world: &World, rules: &str) -> Diagnosis {
    world.run(DiagnosisPass::new(&world.unindexed(), rules).unwrap(), 1000)
}

fn kinds(script: &str) -> Vec<FindingKind> {
    diagnose(&firmware(script), RULES).findings.iter().map(|found| found.kind).collect()
}

#[track_caller]
fn only(mut diagnosis: Diagnosis) -> Finding {
    assert_eq!(diagnosis.findings.len(), 1, "{diagnosis:#?}");
    diagnosis.findings.remove(0)
}

#[test]
fn an_inversion_names_the_waiter_the_holder_and_who_ran() {
    let found = only(diagnose(&firmware(INVERSION), RULES));
    assert_eq!(
        found.text,
        "high waited 30.00 ms for spi, which low held while middle ran for 29.00 ms. \
         low did not inherit the priority of high"
    );
    assert_eq!((found.begin_ns, found.duration_ns, found.count), (1_100_000, 30_000_000, 1));
    assert_eq!((found.culprits, found.doubts), (vec!["middle".to_owned()], vec![]));
}

#[test]
fn a_long_wait_is_no_inversion_if_the_holder_or_a_higher_thread_runs() {
    assert_eq!(kinds(&INVERSION.replace("middle prio=2", "middle prio=4")), []);
    assert_eq!(kinds(&INVERSION.replace("30600", "1700")), []);
}

const CYCLE: &str = "
    0 run task=a prio=1; 10 take obj=x; 20 wake task=b; 20 run task=b prio=2; 30 take obj=y
    40 block obj=x; 40 run task=a prio=1; 50 block obj=y; 50 run task=idle prio=0";

#[test]
fn a_deadlock_begins_with_the_wait_that_closes_it_and_has_those_behind_it() {
    let behind = "60 wake task=c; 60 run task=c prio=3; 70 block obj=x; 70 run task=idle prio=0";
    let found = only(diagnose(&firmware(&format!("{CYCLE}; {behind}; 9050 tick")), RULES));
    assert_eq!((found.kind, found.begin_ns, found.duration_ns), (Deadlock, 50_000, 9_000_000));
    assert_eq!(found.threads, ["a", "b"]);
    assert!(found.text.ends_with("c is stuck behind it"), "{}", found.text);
}

#[test]
fn a_deadlock_that_a_timeout_ends_is_one_too() {
    let rest = "5050 wake task=a; 5050 run task=a prio=1; 5060 timeout obj=y; 5070 give obj=x
        5070 wake task=b; 5070 run task=b prio=2; 5080 take obj=x; 5090 give obj=x; 5095 give obj=y";
    let found = only(diagnose(&firmware(&format!("{CYCLE}; {rest}")), RULES));
    assert_eq!((found.kind, found.duration_ns), (Deadlock, 5_000_000));
    assert!(found.text.ends_with("until a wait timed out"), "{}", found.text);
}

#[test]
fn two_orders_are_a_finding_only_if_they_can_block_each_other() {
    let script = |second: &str, verb: &str, guard: &str| {
        format!(
            "0 run task=a prio=1; 1 take obj=guard; 2 take obj=x; 3 take obj=y; 4 give obj=y
            5 give obj=x; 6 give obj=guard; 7 sleep; 7 run task=idle prio=0
            8 wake task={second}; 8 run task={second} prio=1; 9 take obj={guard}; 10 take obj=y
            11 {verb} obj=x; 12 give obj=x; 13 give obj=y; 14 give obj={guard}"
        )
    };
    assert_eq!(kinds(&script("b", "take", "other")), [LockOrder]);
    assert_eq!(kinds(&script("b", "take", "guard")), []);
    assert_eq!(kinds(&script("b", "try", "other")), []);
    assert_eq!(kinds(&script("a", "take", "other")), []);
}

#[test]
fn a_heap_that_keeps_growing_leaks_and_one_that_fills_at_first_does_not() {
    let script = |is_kept: fn(u32) -> bool| {
        let turn = |turn: u32| {
            let (time, at) = (1000 + turn * 1000, 64 + turn);
            let free =
                if is_kept(turn) { String::new() } else { format!("{} free at={at}", time + 9) };
            format!("{time} malloc at={at} size=24 site=header; {free};")
        };
        format!("0 run task=a prio=1;{}", (0..400).map(turn).collect::<String>())
    };
    let found = only(diagnose(&firmware(&script(|turn| turn % 10 == 5)), RULES));
    assert_eq!((found.kind, found.count, found.bytes), (Leak, 40, Some(960)));
    assert_eq!(found.site.as_deref(), Some("header"));
    assert_eq!(kinds(&script(|turn| turn < 40)), []);
    assert_eq!(kinds(&script(|turn| (200..240).contains(&turn))), []);
}

#[test]
fn a_fault_has_its_thread_its_locks_and_its_last_events() {
    let script = "0 run task=b prio=1; 5 other; 10 run task=a prio=2; 11 take obj=x; 12 give obj=x
        13 take obj=x; 20 parse; 30 fault pc=4660 lr=16";
    let found = only(diagnose(&firmware(script), RULES));
    assert_eq!(
        found.text,
        "a faulted at 4660, called from 16. Its last event before that was parse"
    );
    assert!(found.evidence.iter().all(|line| !line.contains("other")), "{found:#?}");
    assert_eq!(found.evidence.last().unwrap(), "It held x");
}

#[test]
fn what_a_trace_lacks_is_listed() {
    let unchecked = |diagnosis: Diagnosis| {
        let mut kinds: Vec<_> = diagnosis.unchecked.into_iter().flat_map(|its| its.kinds).collect();
        kinds.sort();
        kinds.dedup();
        kinds
    };
    assert_eq!(unchecked(diagnose(&firmware(INVERSION), RULES)), [Fault, QueueFull, Leak]);
    let all_but_late = FindingKind::ALL.into_iter().filter(|&kind| kind != LatePeriod);
    assert_eq!(unchecked(diagnose(&world("1 a\n2 a"), "")), all_but_late.collect::<Vec<_>>());
}

#[test]
fn a_mutex_of_two_processes_at_one_address_is_two() {
    let script = |second: u32| {
        let lock = |time: u32, (pid, tid): (u32, u32), verb: &str, mutex: u32| {
            format!(
                "{time} lttng_ust_pthread:pthread_mutex_{verb} vpid={pid} vtid={tid} mutex={mutex} status=0\n"
            )
        };
        let [one, two] = [(7, 70), (second, 71)];
        [
            lock(1, one, "lock_req", 16),
            lock(2, one, "lock_acq", 16),
            lock(3, two, "lock_req", 32),
            lock(4, two, "lock_acq", 32),
            lock(5, one, "lock_req", 32),
            lock(6, two, "lock_req", 16),
            lock(1_000_000_000, (7, 72), "lock_req", 48),
            lock(1_000_000_001, (7, 72), "lock_acq", 48),
            lock(1_000_000_002, (7, 72), "unlock", 48),
        ]
        .concat()
    };
    assert_eq!(only(diagnose(&world(&script(7)), "")).threads, ["thread 71", "thread 70"]);
    assert_eq!(diagnose(&world(&script(8)), "").findings, []);
}

#[test]
fn names_cannot_control_a_terminal() {
    let script = INVERSION.replace("middle", "mid\x1b[2J").replace("spi", "s\x07pi");
    let found = only(diagnose(&firmware(&script), RULES));
    let mut texts = found.evidence.iter().chain(&found.culprits).chain([&found.text]);
    assert!(found.text.contains("[2J") && texts.all(|text| !text.contains(char::is_control)));
}

#[test]
fn a_wrong_rule_has_its_line_and_column() {
    let index = firmware(INVERSION).unindexed();
    for (rules, place, cause) in [
        ("[[object]]\nkind = 'queue'\nid = 'obj'", (2, 8), "a queue needs `send`"),
        (
            "[[object]]\nkind = 'lock'\nid = 'obj'\nfull = 'name == full'",
            (4, 8),
            "a lock has no `full`",
        ),
        ("[[object]]\nkind = 'mutex'", (2, 8), "expected one of `semaphore`"),
        (
            "[[heap]]\nallocate = 'name == malloc'\nfree = 'name == free'\nsize = 'sise'",
            (4, 9),
            "did you mean `si",
        ),
    ] {
        let error = DiagnosisPass::new(&index, rules).err().unwrap();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!((error.line, error.column), place, "{error}");
    }
}
