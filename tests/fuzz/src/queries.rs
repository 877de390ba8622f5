//! The languages in which a user asks about a trace.

use crate::fixtures::{FIXTURES, pick};
use crate::halves;
use crate::memory::{Files, Opened, WHOLE};
use ctf_analysis::{
    Budget, LaneAnalysis, LaneSettings, Measurement, MeasurementPass, NameLearner, Run,
    StatisticsOptions, Viewport, check_rules, compare, starts_like_baseline, write_json,
};
use ctf_read::{Filter, Index, Nanos, Selection};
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
    if let Err(error) = check_rules(&rules) {
        assert!(!error.to_string().contains('\x1b'), "an escape would reach the terminal");
    }
    let options = StatisticsOptions { rules, ..asking(&assertions) };
    let Ok(options) = options.with_assertions_of_rules() else { return 0 };
    let index = with_names(opened, &options);
    let budget = Budget { entries: 64, snapshot_spacing: 8, ..Budget::SMALL };
    let settings = LaneSettings { has_activity: true, budget };
    let Ok(mut analysis) = LaneAnalysis::new(&index, &options.rules, settings) else { return 0 };
    opened.run(&mut analysis);
    let lanes: Vec<_> = analysis.lanes().iter().map(|lane| lane.id).collect();
    let end = analysis.reached().unwrap_or_default();
    analysis.picture(&Viewport { begin: Nanos(0), end, pixels: 50, lanes: &lanes });
    opened.run(&mut analysis.flame_graph(&index, (Nanos(0), end)));
    let Ok(mut pass) = MeasurementPass::new(&index, options.for_comparison(false), true) else {
        return 0;
    };
    let measurement = opened.run(&mut pass);
    let before = Run::saved(&saved(&measurement)).expect("what was saved can be read");
    let after = Run::measured(&measurement).expect("what was measured can be compared");
    compare(&before, &after, &options.assertions, false).assertions.len()
}

/// The input is two files of saved statistics, and then a line for each assertion.
pub fn baseline(input: &[u8]) -> usize {
    let (before, rest) = halves(input);
    let (after, assertions) = halves(rest);
    starts_like_baseline(before);
    let runs = [before, after].map(|bytes| {
        let refusal = |cause: String| assert!(!cause.contains(char::is_control), "{cause:?}");
        Run::saved(bytes).map_err(|cause| refusal(cause.to_string())).ok()
    });
    // One sound file is enough, since a fuzzer seldom keeps both so.
    let ([Some(before), Some(after)] | [Some(before @ after), None]) =
        runs.each_ref().map(Option::as_ref)
    else {
        return 0;
    };
    let assertions = asking(&String::from_utf8_lossy(assertions)).assertions;
    let comparison = compare(before, after, &assertions, false);
    let reasons = comparison.assertions.iter().map(|judgement| &judgement.reason);
    for text in
        reasons.chain(&comparison.notes).chain(comparison.changes.iter().map(|its| &its.figure))
    {
        assert!(!text.contains('\x1b'), "an escape would reach the terminal");
    }
    write_json(&comparison, &mut Vec::new()).expect("a vector takes all");
    comparison.changes.len()
}

/// The statistics of a fixture under these rules, as they are saved.
pub(crate) fn saved_statistics(fixture: usize, rules: &str) -> Vec<u8> {
    let opened = &TRACES[fixture];
    let options = StatisticsOptions { rules: rules.into(), ..StatisticsOptions::default() };
    let options = options.with_assertions_of_rules().expect("the rules are sound");
    let pass = MeasurementPass::new(&with_names(opened, &options), options, true);
    saved(&opened.run(&mut pass.expect("the rules fit")))
}

/// The lines that are assertions.
fn asking(lines: &str) -> StatisticsOptions {
    let assertions = lines.lines().filter_map(|line| line.parse().ok()).collect();
    let deadlines = lines.lines().filter_map(|line| line.parse().ok()).collect();
    StatisticsOptions { assertions, deadlines, ..StatisticsOptions::default() }
}

fn with_names(opened: &Opened, options: &StatisticsOptions) -> Index {
    let index = opened.index();
    let learner = NameLearner::new(&index, &options.rules, &options.filters(), (None, None));
    match learner.and_then(|mut learner| opened.run(&mut learner).ok()) {
        Some(names) => index.with_system_names(names),
        None => index,
    }
}

fn saved(measurement: &Measurement) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_json(&measurement.saved(), &mut bytes).expect("a vector takes all");
    bytes
}
