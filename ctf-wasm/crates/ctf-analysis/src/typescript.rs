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
    ];
    assert_generated("figures.ts", "ctf-analysis/src/statistics", &all);
}
