//! Diagnoses and explanations against a model kernel, which runs random firmware with planted bugs.
//!
//! With `--nocapture`, each test prints its rates and its misses.

mod compared;
mod healthy;
mod kernel;
mod plants;
mod tracers;

use ctf_analysis::FindingKind::{self, *};
use ctf_analysis::{DiagnosisPass, Finding, ThreadState, WhyOptions, WhyPass, WhyStretch};
use ctf_read::Nanos;
use ctf_test_support::random::for_seeds;
use fastrand::Rng;
use kernel::System;
use std::sync::Mutex;
use tracers::Family::{self, FreeRtos, OldZephyr, Zephyr};
use tracers::Tracer;

const SEEDS: u64 = 200;

fn findings(mut system: System, family: Family, rng: &mut Rng) -> Vec<Finding> {
    let mut tracer = Tracer::new(family, rng);
    kernel::run(&mut system, rng, &mut tracer);
    let world = tracer.world();
    world.run(DiagnosisPass::new(&world.unindexed(), tracer.rules()).unwrap(), 1 << 16).findings
}

fn texts(findings: &[Finding]) -> Vec<String> {
    findings.iter().map(|found| format!("{}: {}", found.kind, found.text)).collect()
}

fn check_plants(kind: FindingKind, families: &[Family]) {
    let rate = |&family: &Family| {
        // The runs, those in which it is found, and those with another finding too.
        let counts = Mutex::new([0; 3]);
        for_seeds(SEEDS, |rng| {
            let (seed, mut system) = (rng.get_seed(), healthy::draw(rng));
            let is_right = plants::plant(kind, family, &mut system, rng);
            let all = findings(system, family, rng);
            let is_found = all.iter().any(|found| found.kind == kind && is_right(found));
            if !is_found || all.len() > 1 {
                println!("{kind}, {family:?}, seed {seed}, found {is_found}: {:?}", texts(&all));
            }
            let more = [true, is_found, all.len() > usize::from(is_found)];
            counts
                .lock()
                .unwrap()
                .iter_mut()
                .zip(more)
                .for_each(|(count, more)| *count += u64::from(more));
        });
        let [runs, found, with_others] = counts.into_inner().unwrap();
        println!("{kind}, {family:?}: {found} of {runs} found; {with_others} have another finding");
        found * 100 >= runs * 95 && with_others * 100 <= runs * 5
    };
    assert_eq!(
        families.iter().filter(|family| !rate(family)).collect::<Vec<_>>(),
        [] as [&Family; 0]
    );
}

#[test]
fn inversions_are_found() {
    check_plants(PriorityInversion, &[FreeRtos, Zephyr, OldZephyr]);
}

#[test]
fn deadlocks_are_found() {
    check_plants(Deadlock, &[FreeRtos, Zephyr, OldZephyr]);
}

#[test]
fn lock_orders_are_found() {
    check_plants(LockOrder, &[FreeRtos, Zephyr, OldZephyr]);
}

#[test]
fn late_periods_are_found() {
    check_plants(LatePeriod, &[FreeRtos, Zephyr, OldZephyr]);
}

#[test]
fn full_queues_are_found() {
    check_plants(QueueFull, &[FreeRtos, Zephyr]);
}

#[test]
fn starvation_is_found() {
    check_plants(Starvation, &[FreeRtos, Zephyr]);
}

#[test]
fn leaks_are_found() {
    check_plants(Leak, &[FreeRtos, Zephyr]);
}

#[test]
fn faults_are_found() {
    check_plants(Fault, &[FreeRtos, Zephyr]);
}

#[test]
fn healthy_runs_have_next_to_no_findings() {
    let is_quiet = |&family: &Family| {
        let tally = Mutex::new((0, Vec::new()));
        for_seeds(SEEDS, |rng| {
            let (seed, all) = (rng.get_seed(), findings(healthy::draw(rng), family, rng));
            let (runs, alarms) = &mut *tally.lock().unwrap();
            *runs += 1;
            alarms.extend(texts(&all).into_iter().map(|text| format!("seed {seed}: {text}")));
        });
        let (runs, alarms) = tally.into_inner().unwrap();
        println!("healthy, {family:?}: {} findings in {runs} runs {alarms:#?}", alarms.len());
        alarms.len() * 100 <= runs
    };
    assert_eq!([FreeRtos, Zephyr, OldZephyr].iter().map(is_quiet).collect::<Vec<_>>(), [true; 3]);
}

#[test]
fn any_stretch_adds_up_and_has_the_true_running_time() {
    for_seeds(60, |rng| {
        let (family, mut system) =
            (rng.choice([FreeRtos, Zephyr, OldZephyr]).unwrap(), healthy::draw(rng));
        _ = plants::plant(
            rng.choice([PriorityInversion, Deadlock, QueueFull, LatePeriod]).unwrap(),
            family,
            &mut system,
            rng,
        );
        let mut tracer = Tracer::new(family, rng);
        let (occupancy, world) = (kernel::run(&mut system, rng, &mut tracer), tracer.world());
        for _ in 0..5 {
            let task = rng.usize(..system.tasks.len() - 1);
            let mut times = [0; 2].map(|_| rng.u64(kernel::MS..occupancy.last().unwrap().0));
            times.sort_unstable();
            let [begin, end] = times.map(|time| Some(Nanos(time.into())));
            let stretch = WhyStretch::Thread(system.tasks[task].name.clone());
            let pass = WhyPass::new(
                &world.unindexed(),
                WhyOptions { rules: tracer.rules().into(), stretch, begin, end },
            );
            let why = world.run(pass.unwrap(), 1 << 16).unwrap();
            let sums = [
                why.parts.iter().map(|part| part.duration_ns).sum(),
                why.blame.iter().map(|blame| blame.duration_ns).sum(),
                why.duration_ns,
            ];
            assert_eq!(sums, [times[1] - times[0]; 3]);
            let turns = occupancy.windows(2).filter(|pair| pair[0].1 == Some(task));
            let running: u64 = turns
                .map(|pair| pair[1].0.min(times[1]).saturating_sub(pair[0].0.max(times[0])))
                .sum();
            let found = why.parts.iter().filter(|part| part.state == ThreadState::Running);
            assert_eq!(found.map(|part| part.duration_ns).sum::<u64>(), running, "{why:#?}");
        }
    });
}
