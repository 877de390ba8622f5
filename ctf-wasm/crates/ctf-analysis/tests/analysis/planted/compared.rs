//! Comparisons of runs of the same firmware, with and without more work in one task.

use super::healthy;
use super::kernel::{self, MS, Op, System, Time};
use super::tracers::{Family, Tracer};
use ctf_analysis::{Change, MeasurementPass, Run, StatisticsOptions, compare};
use ctf_test_support::random::for_seeds;
use fastrand::Rng;
use std::ops::Range;
use std::sync::Mutex;

const PAIRS: u64 = 100;

/// The firmware comes from `seed`. What happens in it and for how long comes from `rng`.
fn run(seed: u64, slow_task: Option<usize>, millis: Range<Time>, rng: &mut Rng) -> Run {
    let own = &mut Rng::with_seed(seed);
    let mut system = System { end: rng.u64(millis) * MS, ..healthy::draw(own) };
    slow_task.into_iter().for_each(|task| add_a_tenth(&mut system, task));
    let family = own.choice([Family::FreeRtos, Family::Zephyr, Family::OldZephyr]).unwrap();
    let mut tracer = Tracer::new(family, own);
    kernel::run(&mut system, rng, &mut tracer);
    let (world, rules) = (tracer.world(), tracer.rules().into());
    let options = StatisticsOptions { rules, ..StatisticsOptions::default() };
    let pass = MeasurementPass::new(&world.unindexed(), options, true).unwrap();
    Run::measured(&world.run(pass, 1 << 16)).unwrap()
}

fn add_a_tenth(system: &mut System, task: usize) {
    let program = &mut system.tasks[task].program;
    let mut usual = std::mem::replace(program, Box::new(|_, _, _| Vec::new()));
    *program = Box::new(move |rng, number, time| {
        let longer = |op| if let Op::Work(length) = op { Op::Work(length * 11 / 10) } else { op };
        usual(rng, number, time).into_iter().map(longer).collect()
    });
}

fn changes(before: &Run, after: &Run) -> Vec<Change> {
    compare(before, after, &[], false).changes
}

/// The pairs, the significant changes in like ones, and the rises that come first and are significant.
fn score(millis: Range<Time>) -> [usize; 4] {
    let counts = Mutex::new([0; 4]);
    for_seeds(PAIRS, |rng| {
        let (seed, firmware) = (rng.get_seed(), rng.u64(..));
        let tasks = healthy::draw(&mut Rng::with_seed(firmware)).tasks;
        // The last two work in rare bursts.
        let task = rng.usize(..tasks.len() - 2);
        let [before, like, slow] =
            [None, None, Some(task)].map(|slow_task| run(firmware, slow_task, millis.clone(), rng));
        let alarms: Vec<_> =
            changes(&before, &like).into_iter().filter(|its| its.significant).collect();
        let first = changes(&before, &slow).remove(0);
        let name = &tasks[task].name;
        let is_first =
            [format!("cpu({name})"), format!("mean(execution({name}))")].contains(&first.figure);
        if !alarms.is_empty() || !is_first {
            println!("seed {seed}: {alarms:?}; with a slow {name}, first is {first:?}");
        }
        let more = [1, alarms.len(), is_first.into(), (is_first && first.significant).into()];
        counts.lock().unwrap().iter_mut().zip(more).for_each(|(count, more)| *count += more);
    });
    let counts @ [pairs, alarms, first, significant] = counts.into_inner().unwrap();
    println!(
        "{millis:?} ms, {pairs} pairs: {alarms} false alarms; {first} first, {significant} of them significant"
    );
    counts
}

#[test]
fn like_runs_do_not_differ_and_more_work_comes_first() {
    let [pairs, alarms, _, significant] = score(10_000..20_000);
    assert!(alarms * 20 <= pairs && significant * 100 >= pairs * 95);
}

#[test]
fn short_runs_raise_no_false_alarm_either() {
    let [pairs, alarms, ..] = score(1000..2500);
    assert!(alarms * 20 <= pairs);
}
