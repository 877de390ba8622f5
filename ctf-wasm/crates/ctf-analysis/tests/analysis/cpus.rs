//! Who has each CPU, however the tracer tells of it; and losses that only the pairing shows.

use super::asking::{assert_outcomes, inquire, statistics, thread, world};
use super::latencies::switch;
use super::script::{analyse, analysis_of, files, lanes_text};
use ctf_analysis::Outcome::{Failed, Passed, Uncertain};
use ctf_analysis::{Budget, RangeStatistics, StatisticsOptions};
use ctf_read::Nanos;
use ctf_test_support::world::World;

/// Ten rounds of 100 ns, in each of which `a` runs for 30.
fn rounds() -> String {
    let round = |at: u64| {
        let isr = format!("{at} isr_enter\n{} isr_exit\n", at + 5);
        isr + &switch(at + 10, "idle", "a") + &switch(at + 40, "a", "idle")
    };
    (0..10).map(|index| round(index * 100)).collect::<String>() + "1000 other\n"
}

fn without(script: &str, is_lost: impl Fn(u64, &str) -> bool) -> String {
    let is_kept = |line: &&str| {
        line.split_once(' ').is_some_and(|(time, rest)| !is_lost(time.parse().unwrap(), rest))
    };
    script.lines().filter(is_kept).map(|line| format!("{line}\n")).collect()
}

#[test]
fn two_cores_are_told_apart_by_any_field_or_by_none() {
    for field in ["cpu_id", "core_id", "cpu", "nothing"] {
        let on = |core: u8, lines: String| lines.replace('\n', &format!(" {field}={core}\n"));
        let round = |at: u64| {
            let first = on(0, switch(at, "w", "a")) + &on(1, switch(at + 10, "x", "b"));
            first + &on(1, switch(at + 40, "b", "x")) + &on(0, switch(at + 60, "a", "w"))
        };
        let script = (0..10).map(|index| round(index * 100)).collect::<String>() + "1000 other";
        let all = statistics(&script, "");
        assert_eq!(
            (["a", "b"].map(|name| thread(&all, name).share), all.unpaired),
            ([0.6, 0.3], 0),
            "{field}"
        );
    }
}

#[test]
fn a_core_that_never_switches_belongs_to_the_thread_that_its_events_are_in() {
    let script =
        "0 sched_switch cpu_id=0 vtid=1 prev_comm=a prev_tid=1 prev_state=1 next_comm=b next_tid=2
        10 sample cpu_id=1 vtid=3\n50 sample cpu_id=1 vtid=3\n100 sample cpu_id=0 vtid=2";
    assert_eq!(thread(&statistics(script, ""), "thread 3").share, 1.0);
}

#[test]
fn a_range_finds_its_thread_in_a_switch_long_after_it() {
    let filler: String = (0..20_000).map(|time| format!("{time} other\n")).collect();
    let world = world(&(filler + &switch(20_000, "a", "b")));
    let analysis = analyse(&world, "", Budget::SMALL).unwrap();
    let range_pass = RangeStatistics::new(&analysis, &world.unindexed(), Nanos(100), Nanos(200));
    assert_eq!(thread(&world.run(range_pass, 1000), "a").share, 1.0);
}

#[test]
fn switches_that_a_port_doubles_or_never_emits_are_no_loss() {
    let doubled = |word: &str| {
        let copies = |line: &str| format!("{line}\n").repeat(1 + usize::from(line.contains(word)));
        rounds().lines().map(copies).collect::<String>()
    };
    let scripts = [
        doubled("switched_in"),
        doubled("switched_out"),
        without(&rounds(), |_, line| line.starts_with("thread_switched_in thread_id=97")),
        without(&rounds(), |_, line| line.starts_with("thread_switched_in")),
        without(&rounds(), |time, line| time > 5 && line == "isr_exit"),
    ];
    for script in scripts {
        let all = statistics(&script, "");
        assert_eq!((thread(&all, "a").share, &*all.losses), (0.3, "none seen"), "{script}");
    }
}

#[test]
fn threads_whose_names_are_the_same_stay_two() {
    let script = "0 thread_switched_in thread_id=1 name=worker\n10 thread_switched_in thread_id=2 name=worker\n40 other";
    let times: Vec<_> = statistics(script, "").threads.iter().map(|its| its.running_ns).collect();
    assert_eq!(times, [30, 10]);
}

#[test]
fn switches_and_interrupts_that_do_not_pair_are_a_gap() {
    // What is lost, and the time that `a` is then known to have run.
    for (lost, running) in [(405..=620, 210), (410..=410, 270), (500..=500, 300), (505..=505, 300)]
    {
        let script = without(&rounds(), |time, _| lost.contains(&time));
        let all = statistics(&script, "");
        assert_eq!((all.unpaired, thread(&all, "a").running_ns), (1, running), "{lost:?}");
        assert_outcomes(
            &world(&script),
            &[("losses == 0", Failed), ("lost_events == 0", Failed), ("lost_packets == 0", Passed)],
        );
    }
}

#[test]
fn a_span_across_such_a_gap_is_uncertain_though_the_gap_shows_only_later() {
    // The exit of one interrupt and the entry of the next are lost, with the switch between.
    let script =
        rounds().replace("440 thread_switched_out", "420 isr_enter\n440 thread_switched_out");
    let script = without(&script, |time, _| (440..=500).contains(&time));
    let isr = &statistics(&script, "").spans[0];
    assert_eq!((isr.uncertain, isr.durations.as_ref().unwrap().max.duration_ns), (1, 5));
    assert_outcomes(
        &world(&script),
        &[("max(isr) < 1s", Uncertain), ("cpu(a) < 31%", Uncertain), ("cpu(a) < 50%", Passed)],
    );
}

#[test]
fn each_trace_has_its_own_time() {
    let short = "0 thread_switched_in thread_id=1 name=a\n50 tick\n100 tick";
    let world = World::open([files("x", short), files("y", "0 tick\n1000 tick")].concat());
    let analysis = analyse(&world, "", Budget::SMALL).unwrap();
    let range_pass = RangeStatistics::new(&analysis, &world.unindexed(), Nanos(40), Nanos(900));
    let range = StatisticsOptions {
        begin: Some(Nanos(40)),
        end: Some(Nanos(900)),
        ..StatisticsOptions::default()
    };
    let part = world.run(range_pass, 1000);
    assert_eq!(part, inquire(&world, range).unwrap());
    for (all, time) in [(analysis.statistics(), 100), (part, 60)] {
        let rate =
            all.classes.iter().find(|class| class.name == "x: tick").unwrap().rate_hz.unwrap();
        assert_eq!((thread(&all, "a").running_ns, (rate * time as f64 / 1e9).round()), (time, 2.0));
    }
}

#[test]
fn a_soft_interrupt_that_is_preempted_leaves_the_cpu_with_its_thread() {
    let switch = |time, from, to| {
        format!(
            "{time} sched_switch cpu_id=0 prev_comm=t prev_tid={from} prev_state=0 next_comm=t next_tid={to}\n"
        )
    };
    let script = [
        switch(0, 0, 7) + "10 irq_softirq_entry cpu_id=0 vec=3\n",
        switch(20, 7, 8) + "21 syscall_entry_read cpu_id=0\n22 syscall_exit_read cpu_id=0\n",
        "23 irq_softirq_entry cpu_id=0 vec=1\n25 irq_softirq_exit cpu_id=0 vec=1\n".into(),
        switch(30, 8, 7) + "40 irq_softirq_exit cpu_id=0 vec=3",
    ];
    let lanes = lanes_text(&analysis_of(&script.concat(), ""));
    assert!(
        ["NET_RX 10..40\n", "TIMER 23..25\n", "t (8): read 21..22\n"]
            .iter()
            .all(|its| lanes.contains(its)),
        "{lanes}"
    );
}

#[test]
fn rare_faults_are_losses_and_late_events_are_none() {
    let unpaired = |script: String| statistics(&script, "").unpaired;
    let exit = |at: u32| {
        if at % 30 == 7 { String::new() } else { format!("{} isr_exit\n", at * 1000 + 5) }
    };
    assert_eq!(
        unpaired(
            (0..100).map(|at| format!("{} isr_enter irq=5\n{}", at * 1000, exit(at))).collect()
        ),
        4
    );
    let waits = rounds().replace(
        "440 thread_switched_out",
        "420 thread_pending thread_id=97\n440 thread_switched_out",
    );
    let waits = without(&waits, |time, line| {
        (440..710).contains(&time) || time == 710 && line.contains("_out")
    });
    let slowly = |line: &str| format!("{}\n", line.replacen(' ', "000 ", 1));
    assert_eq!(unpaired(waits.lines().map(slowly).collect()), 1);
    assert_eq!(
        unpaired(rounds().replace("500 isr_enter\n505 isr_exit", "505 isr_exit\n500 isr_enter")),
        0
    );
}

#[test]
fn a_field_called_cpu_must_be_one_that_all_switches_have() {
    let load = statistics("0 work_enter cpu=37\n5 work_exit cpu=41", "");
    assert!(load.spans[0].durations.is_some());
    let half = rounds().replace("_in thread_id=97 name=a", "_in thread_id=97 name=a cpu=0");
    let all = statistics(
        &half.replace("_in thread_id=105 name=idle", "_in thread_id=105 name=idle cpu=0"),
        "",
    );
    assert_eq!((thread(&all, "a").share, all.unpaired), (0.3, 0));
}
