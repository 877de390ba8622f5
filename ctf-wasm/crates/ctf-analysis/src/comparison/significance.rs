//! Which differences the variation within two runs can explain, by Welch's test.

use crate::Variation;
use statrs::distribution::{ContinuousCDF, StudentsT};
use std::collections::BTreeMap;

/// The chance, in theory, that any figure of two like runs is called significant.
const FALSE_ALARMS: f64 = 0.001;
/// With fewer slices, a rare kind of instance is easily missing from a whole run.
const FEWEST_SLICES: u32 = 8;
/// A run that hardly varies would otherwise make the least difference count.
const LEAST_CHANGE: f64 = 0.01;

pub(super) struct Margins {
    /// The chance of a false alarm that one figure may have.
    chance: f64,
    /// The factors on the standard error that are known, by degrees of freedom.
    factors: BTreeMap<u32, f64>,
}

impl Margins {
    pub fn for_figures(count: usize) -> Self {
        Self { chance: FALSE_ALARMS / count.max(1) as f64, factors: BTreeMap::new() }
    }

    /// The largest difference from `value` that is not significant.
    pub fn margin(&mut self, value: f64, variations: [Variation; 2]) -> Option<f64> {
        let slices = variations.map(|its| its.slices.min(1000));
        if slices.iter().any(|&count| count < FEWEST_SLICES) {
            return None;
        }
        let [a, b] = variations.map(|its| its.error * its.error);
        let [a_freedom, b_freedom] = slices.map(|count| f64::from(count - 1));
        let freedom = ((a + b).powi(2) / (a * a / a_freedom + b * b / b_freedom)) as u32;
        let (freedom, chance) = (freedom.max(FEWEST_SLICES - 1), self.chance);
        let factor = self.factors.entry(freedom).or_insert_with(|| {
            let distribution = StudentsT::new(0.0, 1.0, freedom.into());
            let factor = distribution.map_or(f64::INFINITY, |its| -its.inverse_cdf(chance / 2.0));
            // Its last digits differ between the program and WebAssembly.
            (factor * 1000.0).round() / 1000.0
        });
        Some((*factor * (a + b).sqrt()).max(LEAST_CHANGE * value.abs()))
            .filter(|its| its.is_finite())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_margin_is_the_printed_table_of_t_times_the_joint_error() {
        let side = |error, slices| Variation { error, slices };
        let margin = |sides| Margins::for_figures(1).margin(1.0, sides);
        // At 0.001, t is 3.646 with 30 degrees of freedom, and 4.587 with 10.
        assert!((margin([side(1.0, 16); 2]).unwrap() - 3.646 * 2f64.sqrt()).abs() < 0.01);
        assert!((margin([side(0.0, 30), side(1.0, 11)]).unwrap() - 4.587).abs() < 0.01);
        assert_eq!(margin([side(0.0, 30); 2]), Some(0.01));
        assert_eq!(margin([side(0.0, 30), side(1.0, 7)]), None);
    }
}
