//! When a thread counts as ready, and when that is not known.

use super::asking::{assert_outcomes, judge, latencies, statistics, thread, world};
use super::script::{analysis_of, lanes_text};
use ctf_analysis::Outcome::{Failed, Passed, Uncertain};

/// Zephyr's switch, which is two events.
pub fn switch(time: u64, from: &str, to: &str) -> String {
    let fields = |name: &str| format!("thread_id={} name={name}", name.as_bytes()[0]);
    format!(
        "{time} thread_switched_out {}\n{time} thread_switched_in {}\n",
        fields(from),
        fields(to)
    )
}

fn linux_switch(time: u64, cpu: u8, (from, state): (u32, u32), to: u32) -> String {
    format!(
        "{time} sched_switch cpu_id={cpu} prev_comm=t{from} prev_tid={from} prev_state={state} next_comm=t{to} next_tid={to}\n"
    )
}

#[test]
fn a_task_that_is_woken_while_it_runs_and_then_sleeps_is_not_ready() {
    let script = [
        linux_switch(0, 0, (0, 0), 7),
        "10 sched_wakeup cpu_id=1 comm=t7 tid=7\n".into(),
        linux_switch(20, 0, (7, 1), 8),
        "900 sched_wakeup cpu_id=1 comm=t7 tid=7\n".into(),
        linux_switch(905, 0, (8, 1), 7),
    ];
    assert_eq!(latencies(&statistics(&script.concat(), ""), "t7"), [(900, 5)]);
}

#[test]
fn the_same_holds_under_rules_that_say_what_a_thread_does_otherwise() {
    let rules = "[[thread]]\nwhen = 'name == in'\nid = 'task'\nswitch = 'in'
        [[thread]]\nwhen = 'name == out'\nid = 'task'\nswitch = 'out'\notherwise = 'asleep'
        [[thread]]\nwhen = 'name == wake'\nid = 'task'\nstate = 'ready'";
    let script = "0 in task=1\n5 isr_enter\n6 wake task=1\n7 isr_exit\n10 out task=1\n10 in task=2
        20 wake task=2\n30 out task=2\n30 in task=3\n50 out task=3\n50 in task=2\n60 wake task=1";
    let lanes = lanes_text(&analysis_of(script, rules));
    assert!(lanes.contains("running 0..10, asleep 10..60"), "{lanes}");
    assert!(lanes.contains("running 10..30, ready 30..50"), "{lanes}");
}

#[test]
fn a_state_of_64_is_parked_if_the_task_comes_back_and_dead_if_not() {
    let script = [
        linux_switch(0, 0, (0, 0), 7),
        "1 syscall_entry_futex cpu_id=0\n".into(),
        linux_switch(10, 0, (7, 64), 8),
        "12 syscall_entry_exit cpu_id=0\n50 sched_wakeup cpu_id=0 comm=t7 tid=7\n".into(),
        linux_switch(55, 0, (8, 64), 7),
        "60 syscall_exit_futex cpu_id=0\n900 other cpu_id=0".into(),
    ];
    let lanes = lanes_text(&analysis_of(&script.concat(), ""));
    let expected = [
        "futex 1..60\n",
        "parked 10..50, ready 50..55",
        "exit 12..55?\n",
        "t8 (8): running 10..55",
    ];
    assert!(
        expected.iter().all(|its| lanes.contains(its)) && !lanes.contains("parked 55"),
        "{lanes}"
    );
}

#[test]
fn one_resume_does_not_make_sleeps_latencies() {
    let mut script =
        switch(0, "boss", "a") + "1 thread_suspend thread_id=97\n" + &switch(2, "a", "boss");
    script += &("10 thread_resume thread_id=97\n".to_owned() + &switch(14, "boss", "a"));
    script += &(switch(20, "a", "boss") + &switch(900, "boss", "a"));
    let all = statistics(&script, "");
    assert_eq!((latencies(&all, "a"), thread(&all, "a").latency.unknown), (vec![(10, 4)], 2));
    assert_outcomes(
        &world(&script),
        &[("max(latency(a)) < 1s", Uncertain), ("max(latency(boss)) < 1s", Failed)],
    );
}

#[test]
fn a_call_that_wakes_does_nothing_to_a_thread_that_waits_on_an_object() {
    for calls in ["thread_wakeup", "thread_resume", "thread_suspend thread_id=97\n11 thread_resume"]
    {
        let script = [
            switch(0, "boss", "a") + "1 semaphore_take_blocking id=4\n" + &switch(2, "a", "boss"),
            format!("10 {calls} thread_id=97\n50 semaphore_give_enter id=4\n"),
            switch(53, "boss", "a") + "54 semaphore_take_exit id=4 ret=0",
        ];
        assert_eq!(latencies(&statistics(&script.concat(), ""), "a"), [(50, 3)], "{calls}");
    }
}

#[test]
fn a_give_wakes_only_a_waiter_that_returns_with_the_object() {
    let script = |call: &str, gives: &str, ret: i32| {
        let blocks =
            switch(0, "boss", "a") + &format!("1 {call}_blocking id=4\n") + &switch(2, "a", "boss");
        format!("{blocks}{gives}\n{}61 {call}_exit id=4 ret={ret}", switch(60, "boss", "a"))
    };
    let found = |call, gives, ret| latencies(&statistics(&script(call, gives, ret), ""), "a");
    let twice = |name| format!("20 {name} id=4\n30 {name} id=5\n40 {name} id=4");
    let [gives, unlocks] = ["semaphore_give_enter", "mutex_unlock_enter"].map(twice);
    assert_eq!(found("semaphore_take", &gives, 0), [(20, 40)]);
    assert_eq!(found("semaphore_take", &gives, -11), []);
    // The first unlock is that of a recursive lock.
    assert_eq!(found("mutex_lock", &unlocks, 0), [(40, 20)]);
}

#[test]
fn of_two_waiters_the_one_that_returns_was_woken() {
    let script = [
        switch(0, "boss", "a") + "1 semaphore_take_blocking id=4\n",
        switch(2, "a", "c") + "3 semaphore_take_blocking id=4\n",
        switch(4, "c", "boss") + "20 semaphore_give_enter id=4\n",
        switch(25, "boss", "c") + "26 semaphore_take_exit id=4 ret=0\n",
        switch(30, "c", "boss") + "70 semaphore_give_enter id=4\n",
        switch(77, "boss", "a") + "78 semaphore_take_exit id=4 ret=0\n",
    ];
    let all = statistics(&script.concat(), "");
    assert_eq!([latencies(&all, "c"), latencies(&all, "a")], [[(20, 5)], [(70, 7)]]);
}

#[test]
fn an_idle_cpu_shows_that_nothing_is_ready() {
    let script = [
        switch(0, "idle", "a") + "1 thread_ready thread_id=98\n",
        switch(2, "a", "b") + &switch(3, "b", "idle"),
        switch(900, "idle", "a") + "901 thread_ready thread_id=98\n",
        switch(902, "a", "idle") + &switch(9_000_000, "idle", "b"),
    ];
    let all = statistics(&script.concat(), "");
    assert_eq!([latencies(&all, "a"), latencies(&all, "b")], [vec![], vec![(1, 1)]]);
    let lanes = lanes_text(&analysis_of(&script.concat(), ""));
    assert!(lanes.contains("running 0..2, not running 2..900"), "{lanes}");
}

#[test]
fn an_idle_thread_that_yields_late_is_a_latency() {
    let script =
        switch(0, "a", "idle") + "10 thread_ready thread_id=97\n" + &switch(5_000_010, "idle", "a");
    assert_eq!(latencies(&statistics(&script, ""), "a"), [(10, 5_000_000)]);
}

#[test]
fn the_idle_thread_has_no_latency_even_with_no_name() {
    let script = "0 thread_ready thread_id=1\n2 thread_switched_out thread_id=9\n3 thread_switched_in thread_id=1
        400 thread_pending thread_id=1\n500 thread_switched_out thread_id=1\n501 thread_switched_in thread_id=9\n502 idle";
    assert!(thread(&statistics(script, ""), "thread 9").is_idle);
    assert_eq!(judge(&world(script), "max(latency()) < 1us").value, Some(3.0));
}

#[test]
fn a_lent_priority_does_not_start_the_holders_latency_anew() {
    let rules = "[[thread]]\nwhen = 'name == in'\nid = 'task'\nswitch = 'in'
        [[thread]]\nwhen = 'name == ready'\nid = 'task'\nstate = 'ready'
        [[thread]]\nwhen = 'name == block'\nstate = 'waits'";
    let script =
        "0 in task=1\n10 ready task=2\n11 in task=2\n40 block\n41 ready task=1\n42 in task=1";
    assert_eq!(latencies(&statistics(script, rules), "thread 1"), [(11, 31)]);
}

#[test]
fn a_thread_that_starves_to_the_end_fails_a_maximum() {
    let script = switch(0, "a", "boss") + "1 thread_ready thread_id=97\n" + &switch(2, "boss", "a");
    let script = script
        + "3 thread_pending thread_id=97\n"
        + &switch(4, "a", "boss")
        + "9 thread_ready thread_id=97\n900 other";
    assert_outcomes(
        &world(&script),
        &[("max(latency(a)) < 800ns", Failed), ("max(latency(a)) < 900ns", Passed)],
    );
}

#[test]
fn wakings_at_boot_do_not_make_sleeps_latencies() {
    let boot: String = (97..102).map(|id| format!("0 thread_ready thread_id={id}\n")).collect();
    let script = boot + &switch(1, "x", "a") + &switch(2, "a", "boss") + &switch(900, "boss", "a");
    assert_eq!(latencies(&statistics(&script, ""), "a"), [(0, 1)]);
}

#[test]
fn a_thread_that_is_never_switched_in_waits_until_the_last_one_left() {
    let script = switch(0, "x", "a")
        + "10 thread_ready thread_id=1\n90 thread_switched_out thread_id=97 name=a\n99 thread_switched_out thread_id=1 name=tr";
    for script in [script.replace("99 thread", "95 thread_pending thread_id=1\n99 thread"), script]
    {
        assert_eq!(latencies(&statistics(&script, ""), "tr"), [(10, 80)]);
    }
}
