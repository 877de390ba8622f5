//! Holds the package's types for the results to the Rust ones.

use crate::*;
use ctf_test_support::typescript::{assert_generated, declaration};

#[test]
fn the_packages_types_are_generated_from_these() {
    let all = [
        declaration::<Diagnosis>(),
        declaration::<FindingKind>(),
        declaration::<Finding>(),
        declaration::<Unchecked>(),
        declaration::<Periodic>(),
        declaration::<Explanation>(),
        declaration::<ThreadState>(),
        declaration::<Part>(),
        declaration::<Blame>(),
        declaration::<Chain>(),
        declaration::<ChainLink>(),
    ];
    assert_generated("findings.ts", "ctf-causes", &all);
}
