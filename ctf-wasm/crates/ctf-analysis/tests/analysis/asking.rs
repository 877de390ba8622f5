//! Statistics and assertions of traces that are written as text.

use super::script::files;
use ctf_analysis::{
    Judgement, Outcome, QuestionError, Statistics, StatisticsOptions, StatisticsPass, ThreadFigures,
};
use ctf_test_support::world::World;

pub fn inquire(world: &World, questions: StatisticsOptions) -> Result<Statistics, QuestionError> {
    let statistics_pass = StatisticsPass::new(&world.unindexed(), questions)?;
    Ok(world.run(statistics_pass, 1000))
}

pub fn asking(assertion: &str) -> StatisticsOptions {
    StatisticsOptions {
        assertions: vec![assertion.parse().unwrap()],
        ..StatisticsOptions::default()
    }
}

pub fn judge(world: &World, assertion: &str) -> Judgement {
    inquire(world, asking(assertion)).unwrap().assertions.remove(0)
}

pub fn world(script: &str) -> World {
    World::open(files("t", script))
}

#[track_caller]
pub fn assert_outcomes(world: &World, cases: &[(&str, Outcome)]) {
    for (assertion, outcome) in cases {
        let judgement = judge(world, assertion);
        assert_eq!(judgement.outcome, *outcome, "{judgement:?}");
    }
}

pub fn statistics(script: &str, rules: &str) -> Statistics {
    inquire(
        &world(script),
        StatisticsOptions { rules: rules.into(), ..StatisticsOptions::default() },
    )
    .unwrap()
}

#[track_caller]
pub fn thread<'a>(all: &'a Statistics, name: &str) -> &'a ThreadFigures {
    let is_it =
        |its: &&ThreadFigures| its.name == name || its.name.starts_with(&format!("{name} ("));
    all.threads.iter().find(is_it).expect(name)
}

/// The begin and the length of each that is exact, the longest first.
#[track_caller]
pub fn latencies(all: &Statistics, name: &str) -> Vec<(i128, u64)> {
    let longest = thread(all, name).latency.durations.iter().flat_map(|all| &all.longest);
    longest.map(|its| (its.begin_ns, its.duration_ns)).collect()
}
