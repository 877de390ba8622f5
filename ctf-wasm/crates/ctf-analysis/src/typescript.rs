//! Holds the package's types for the results to the Rust ones.

use crate::*;
use ctf_test_support::typescript::{assert_generated, declaration};

#[test]
fn the_packages_types_are_generated_from_these() {
    let all = [
        "\nimport type { Explanation } from './findings.js';\n".into(),
        declaration::<Statistics>(),
        declaration::<Instance>(),
        declaration::<PlacedInstance>(),
        declaration::<ClassFigures>(),
        declaration::<Period>(),
        declaration::<CpuFigures>(),
        declaration::<ThreadFigures>(),
        declaration::<SpanFigures>(),
        declaration::<Durations>(),
        declaration::<Bar>(),
        declaration::<Judgement>(),
        declaration::<Outcome>(),
        declaration::<LockFigures>(),
        declaration::<QueueFigures>(),
        declaration::<HeapFigures>(),
        declaration::<ValueFigures>(),
        declaration::<Levels>(),
        declaration::<Extreme>(),
        declaration::<AssertedFigure>(),
        declaration::<Variation>(),
        declaration::<DurationVariation>(),
    ];
    assert_generated("figures.ts", "ctf-analysis/src/statistics", &all);
    let all = [
        "\nimport type { Judgement } from './figures.js';\nimport type { FindingKind } from './findings.js';\n".into(),
        declaration::<Comparison>(),
        declaration::<RunTotals>(),
        declaration::<Change>(),
        declaration::<Unit>(),
        declaration::<ChangedFinding>(),
        declaration::<FindingChange>(),
        declaration::<Overlay>(),
    ];
    assert_generated("changes.ts", "ctf-analysis/src/comparison", &all);
}
