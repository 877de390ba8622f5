//! The languages in which a user asks about a trace.

use crate::fixtures::{FIXTURES, pick};
use crate::halves;
use crate::memory::{Files, Opened, WHOLE};
use ctf_analysis::{
    Budget, DiagnosisPass, LaneAnalysis, LaneSettings, StatisticsOptions, StatisticsPass, Viewport,
};
use ctf_read::{Filter, Nanos, Selection};
use std::sync::LazyLock;

static TRACES: LazyLock<Vec<Opened>> = LazyLock::new(|| {
    FIXTURES.iter().map(|its| Files::of_trace(&its.metadata, &its.stream).open(None)).collect()
});

/// The input picks a fixture, and is then a filter. An index must not change what that selects.
pub fn filter(input: &[u8]) -> usize {
    let (fixture, text) = pick(input);
    let (opened, mut selection) = (&TRACES[fixture], Selection::default());
    match Filter::new(&String::from_utf8_lossy(text), &opened.set) {
        Ok(filter) => selection.filter = Some(filter),
        Err(error) => {
            assert!(!error.to_string().contains('\x1b'), "an escape would reach the terminal");
            return 0;
        }
    }
    let selected = opened.lines(&opened.index(), selection.clone(), WHOLE);
    let index = opened.index_in_small_chunks();
    assert_eq!(opened.lines(&index, selection, WHOLE), selected);
    selected.len()
}

/// The input picks a fixture, and is then a file of rules and a line for each assertion.
pub fn rules(input: &[u8]) -> usize {
    let (fixture, text) = pick(input);
    let (opened, (rules, assertions)) = (&TRACES[fixture], halves(text));
    let (rules, assertions) = (
        ctf_metadata::decode_text(rules).unwrap_or_default().into_owned(),
        String::from_utf8_lossy(assertions),
    );
    let budget = Budget { entries: 64, snapshot_spacing: 8, ..Budget::SMALL };
    let settings = LaneSettings { has_activity: true, budget };
    let Ok(mut analysis) = LaneAnalysis::new(&opened.index(), &rules, settings) else { return 0 };
    opened.run(&mut analysis);
    let lanes: Vec<_> = analysis.lanes().iter().map(|lane| lane.id).collect();
    let end = analysis.reached().unwrap_or_default();
    analysis.picture(&Viewport { begin: Nanos(0), end, pixels: 50, lanes: &lanes });
    opened.run(&mut analysis.flame_graph(&opened.index(), (Nanos(0), end)));
    if let Ok(mut pass) = DiagnosisPass::new(&opened.index(), &rules) {
        opened.run(&mut pass);
    }
    let assertions = assertions.lines().filter_map(|line| line.parse().ok()).collect();
    let questions = StatisticsOptions { rules, assertions, ..StatisticsOptions::default() };
    let pass = StatisticsPass::new(&opened.index(), questions);
    pass.map_or(0, |mut pass| opened.run(&mut pass).assertions.len())
}
