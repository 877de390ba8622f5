//! Statistics against a model scheduler that knows its own true figures.
//!
//! With `--nocapture`, each test prints how much of the truth was found. The trace of a case that
//! fails is left in Cargo's `target/tmp/scheduler`.

mod case;
mod claims;
mod figures;
mod kernel;
mod mishaps;
mod recording;
mod score;
mod tracers;
mod truth;
mod workload;

use case::Case;
use claims::Claims;
use ctf_analysis::{StatisticsOptions, StatisticsPass};
use ctf_read::Nanos;
use ctf_test_support::random::for_seeds;
use ctf_test_support::world::World;
use fastrand::Rng;
use mishaps::Mishap;
use score::Score;
use std::path::Path;
use std::sync::Mutex;
use tracers::Family::{self, Lttng, OldZephyr, Perf, Zephyr};

const SEEDS: u64 = 20;
const ALL: &[Family] = &[OldZephyr, Zephyr, Lttng, Perf];

fn check_case(case: &Case, score: &mut Score) {
    let (world, claims) = (World::open(case.recording.files(&case.tracer)), Claims::about(case));
    let questions = StatisticsOptions {
        begin: case.begin.map(|time| Nanos(time.into())),
        end: case.end.map(|time| Nanos(time.into())),
        assertions: claims.texts().map(|text| text.parse().unwrap()).collect(),
        ..StatisticsOptions::default()
    };
    let statistics_pass = StatisticsPass::new(&world.unindexed(), questions).unwrap();
    let statistics = serde_json::to_value(world.run(statistics_pass, 1000)).unwrap();
    figures::check(case, &statistics, score);
    claims.check(&statistics, score);
    if score.shows_seed() {
        keep(case, score.seed, &world);
    }
}

fn keep(case: &Case, seed: u64, world: &World) {
    let name = format!("scheduler/{:?}-{:?}-{seed}", case.mishap, case.tracer.family);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::remove_dir_all(&folder).ok();
    std::fs::create_dir_all(folder.join("t")).unwrap();
    for (path, bytes) in &world.files {
        std::fs::write(folder.join(path), bytes).unwrap();
    }
    let Case { tracer, begin, end, recording, .. } = case;
    let about = format!("{tracer:?}\n{:?}\nbegin {begin:?}, end {end:?}\n", recording.layout);
    let steps = case.truth.steps.iter().map(|step| {
        let is_event = tracer.event(&mut Rng::with_seed(0), step).is_some();
        let fate = if is_event { "lost" } else { "silent" };
        format!("{} {step:?}\n", if case.is_kept(step.time) { "traced" } else { fate })
    });
    std::fs::write(folder.join("truth.txt"), about + &steps.collect::<String>()).unwrap();
}

fn check(mishap: Mishap, families: &[Family]) {
    let mut failures = Vec::new();
    for &family in families {
        let score = Mutex::new(Score::default());
        for_seeds(SEEDS, |rng| {
            let mut score = score.lock().unwrap();
            score.seed = rng.get_seed();
            check_case(&Case::draw(rng, family, mishap), &mut score);
        });
        let score = score.into_inner().unwrap();
        println!("{mishap:?}, {family:?}: {score}");
        let is_timid = score.told.is_below(0.98)
            || score.passed.is_below(0.98)
            || score.released.is_below(0.9);
        // However much is in doubt around a loss, the rest is still to be measured.
        let is_blind = mishap != Mishap::MingledCores
            && (score.running.is_below(0.5) || score.interrupts.is_below(0.5));
        if score.has_faults() || is_timid || is_blind {
            failures.push(family);
        }
    }
    assert!(failures.is_empty(), "wrong, or too little is found, with {failures:?}");
}

#[test]
fn a_clean_trace_is_exact() {
    check(Mishap::None, ALL);
}

#[test]
fn a_range_keeps_what_lies_in_it() {
    check(Mishap::Range, ALL);
}

#[test]
fn tracing_may_start_late_and_end_early() {
    check(Mishap::Excerpt, ALL);
}

#[test]
fn streams_may_start_and_end_apart() {
    check(Mishap::RaggedEnds, ALL);
}

#[test]
fn late_writes_change_nothing() {
    check(Mishap::LateWrites, &[OldZephyr]);
}

#[test]
fn cores_that_cannot_be_told_apart_give_no_wrong_figure() {
    check(Mishap::MingledCores, &[OldZephyr, Zephyr]);
}

#[test]
fn missing_packets_give_no_wrong_figure() {
    check(Mishap::MissingPackets, ALL);
}

#[test]
fn counted_discards_give_no_wrong_figure() {
    check(Mishap::CountedDiscards, ALL);
}

#[test]
fn dropped_switches_are_noticed() {
    check(Mishap::DroppedSwitches, ALL);
}

#[test]
fn a_dropped_end_of_an_interrupt_is_noticed() {
    check(Mishap::DroppedInterrupt, ALL);
}
