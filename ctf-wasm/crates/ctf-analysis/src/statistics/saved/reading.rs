//! One figure of a run, with what is not known of it.

use super::file::{SavedLevels, SavedSpan};
use crate::statistics::check_assertion::crossing;
use crate::statistics::figure::{Figure, Statistic};
use crate::statistics::variation::Variation;

/// A share in it is from 0 to 1.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    pub value: f64,
    /// The least and the most that the true value can be.
    pub range: (f64, f64),
    /// Why that may not be `value`.
    pub doubt: Option<String>,
    pub variation: Option<Variation>,
    /// The number of instances, if it is their mean.
    pub(super) weight: f64,
}

impl Reading {
    pub fn new(value: f64, variation: Option<Variation>) -> Self {
        Self { value, range: (value, value), doubt: None, variation, weight: 1.0 }
    }

    pub(super) fn of_count(count: u64) -> Self {
        Self::new(count as f64, None)
    }

    /// With a doubt, the true value can be anything.
    pub(super) fn doubted(self, doubt: Option<String>) -> Self {
        match doubt {
            Some(_) => Self { range: (f64::NEG_INFINITY, f64::INFINITY), doubt, ..self },
            None => self,
        }
    }

    /// Its value, or the nearest that the true one can be.
    pub fn likely(&self) -> f64 {
        self.value.max(self.range.0).min(self.range.1)
    }

    pub(super) fn of_levels(levels: &SavedLevels, is_max: bool) -> Option<Self> {
        let extreme = if is_max { &levels.max } else { &levels.min };
        Some(Self::new(extreme.value?, levels.variation.filter(|_| is_max)))
    }

    pub(super) fn of_span(
        span: &SavedSpan,
        statistic: Statistic,
        allows_gaps: bool,
    ) -> Option<Self> {
        let errors = span.variation;
        let (value, error) = match statistic {
            Statistic::Max => (span.max_ns?, errors.map(|errors| errors.max_ns)),
            Statistic::Min => (span.min_ns?, None),
            Statistic::Mean => (span.mean_ns?, errors.map(|errors| errors.mean_ns)),
            Statistic::Jitter => (span.jitter_ns?, errors.map(|errors| errors.jitter_ns)),
            Statistic::Percentile(500_000) => (span.median_ns?, None),
            Statistic::Percentile(990_000) => {
                (span.p99_ns?, errors.and_then(|errors| errors.p99_ns))
            }
            Statistic::Percentile(_) => return None,
            Statistic::Total => (span.median_ns.map(|_| span.total_ns)?, None),
            Statistic::Count => (span.median_ns.map(|_| span.count as f64)?, None),
        };
        let variation =
            error.zip(errors).map(|(error, all)| Variation { error, slices: all.slices });
        let reading = Self { weight: span.count as f64, ..Self::new(value, variation) };
        let unknown =
            (span.unknown > 0).then(|| format!("the length of {} is not known", span.unknown));
        let reading = match statistic {
            Statistic::Max => reading.with_longer_ones(span, unknown),
            _ => reading.doubted(unknown),
        };
        Some(
            reading.doubted((span.uncertain > 0 && !allows_gaps).then(|| crossing(span.uncertain))),
        )
    }

    /// Widens a maximum by the instances that are not seen whole.
    fn with_longer_ones(self, span: &SavedSpan, unknown: Option<String>) -> Self {
        let least = span.unended_ns.unwrap_or(0.0).max(self.value);
        let most = span.unmeasured_ns.unwrap_or(0.0).max(least);
        if most > least && span.unknown > span.count / 10 {
            return Self { range: (least, f64::INFINITY), doubt: unknown, ..self };
        }
        let doubt = match most > least {
            true => Some("one that is not seen whole may be longer".into()),
            false => (least > self.value).then(|| "one that had not ended was longer".into()),
        };
        Self { range: (least, most), doubt, ..self }
    }

    /// The figure of two things that have one name, if it follows from theirs.
    pub(super) fn pooled(self, other: Self, figure: &Figure) -> Option<Self> {
        let weight = self.weight + other.weight;
        let shares = [self.weight, other.weight].map(|own| own / weight.max(1.0));
        let join = |a: f64, b: f64| match figure {
            Figure::Of(Statistic::Max, _) | Figure::Extreme(true, _) => Some(a.max(b)),
            Figure::Of(Statistic::Min, _) | Figure::Extreme(false, _) => Some(a.min(b)),
            Figure::Of(Statistic::Mean, _) | Figure::Contention(_) => {
                Some(a * shares[0] + b * shares[1]).filter(|mean| !mean.is_nan())
            }
            Figure::Of(Statistic::Percentile(_) | Statistic::Jitter, _) => None,
            _ => Some(a + b),
        };
        // Errors are joined as values are, which holds even if the two always vary together.
        let variation = self.variation.zip(other.variation).and_then(|(a, b)| {
            Some(Variation { error: join(a.error, b.error)?, slices: a.slices.min(b.slices) })
        });
        Some(Self {
            value: join(self.value, other.value)?,
            range: (join(self.range.0, other.range.0)?, join(self.range.1, other.range.1)?),
            doubt: self.doubt.or(other.doubt),
            variation,
            weight,
        })
    }
}
