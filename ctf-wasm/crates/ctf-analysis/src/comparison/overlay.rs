//! The histograms of two runs on one scale.

use super::result::Overlay;
use crate::statistics::{BARS, RunFigures, SavedSpan};
use std::collections::BTreeSet;

pub(super) fn between(runs: [&RunFigures; 2]) -> Vec<Overlay> {
    let subjects: BTreeSet<_> = runs.iter().flat_map(|run| run.durations.keys()).collect();
    let overlays = subjects.into_iter().filter_map(|subject| {
        let sides = runs.map(|run| {
            let all = run.durations.get(subject).into_iter().flatten();
            all.filter(|span| span.histogram.len() == BARS).collect::<Vec<_>>()
        });
        let min_ns = sides.iter().flatten().filter_map(|span| span.min_ns).reduce(f64::min)?;
        let max_ns = sides.iter().flatten().filter_map(|span| span.max_ns).reduce(f64::max)?;
        let [before, after] = sides.map(|spans| shares(&spans, min_ns, max_ns));
        Some(Overlay { subject: subject.to_string(), min_ns, max_ns, before, after })
    });
    overlays.collect()
}

/// Each step of a span's own scale is spread evenly over the common ones that it covers.
fn shares(spans: &[&SavedSpan], min_ns: f64, max_ns: f64) -> Vec<f64> {
    let (mut counts, steps) = (vec![0.0; BARS], BARS as f64);
    let width = (max_ns.ln_1p() - min_ns.ln_1p()).max(f64::EPSILON);
    let place =
        |nanos: Option<f64>| (nanos.unwrap_or(min_ns).ln_1p() - min_ns.ln_1p()) / width * steps;
    for span in spans {
        let first = place(span.min_ns).min(steps - 1e-6);
        let step = ((place(span.max_ns) - first) / steps).max(1e-9);
        for (index, &count) in span.histogram.iter().enumerate().filter(|(_, count)| **count > 0.0)
        {
            let (begin, end) = (first + index as f64 * step, first + (index + 1) as f64 * step);
            for (common, sum) in counts.iter_mut().enumerate() {
                let covered = end.min(common as f64 + 1.0) - begin.max(common as f64);
                *sum += f64::from(count) * covered.max(0.0) / step;
            }
        }
    }
    let total: f64 = counts.iter().sum();
    if total > 0.0 { counts.iter().map(|count| count / total).collect() } else { Vec::new() }
}
