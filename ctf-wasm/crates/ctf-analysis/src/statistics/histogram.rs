//! Durations in logarithmic buckets, each with one real span to stand for it.

use ctf_model::analyzer::Time;

/// A bucket is under 1% wide.
const FRACTION_BITS: u32 = 7;
/// So that the keys of two modes seldom share a hint.
const HINTS_PER_BUCKET: usize = 4;

/// One span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SpanSample {
    pub begin: Time,
    pub length: Time,
    /// The number of its first event.
    pub event: u64,
}

/// What is known exactly of one duration or more.
#[derive(Clone, Copy)]
pub(super) struct Sums {
    pub count: u64,
    pub total: u128,
    squares: u128,
    pub shortest: SpanSample,
    pub longest: SpanSample,
    /// In the slice of time that is under way.
    recent_longest: Time,
}

impl Sums {
    #[inline]
    pub fn of(only: SpanSample) -> Self {
        let length = u128::from(only.length as u64);
        Self {
            count: 1,
            total: length,
            squares: length * length,
            shortest: only,
            longest: only,
            recent_longest: only.length,
        }
    }

    #[inline]
    pub fn add(&mut self, more: SpanSample) {
        let length = u128::from(more.length as u64);
        (self.count, self.total) = (self.count + 1, self.total + length);
        self.squares = self.squares.saturating_add(length * length);
        self.recent_longest = self.recent_longest.max(more.length);
        if more.length < self.shortest.length {
            self.shortest = more;
        } else if more.length > self.longest.length {
            self.longest = more;
        }
    }

    pub fn merge(&mut self, other: &Self) {
        (self.count, self.total) = (self.count + other.count, self.total + other.total);
        self.squares = self.squares.saturating_add(other.squares);
        if other.shortest.length < self.shortest.length {
            self.shortest = other.shortest;
        }
        if other.longest.length > self.longest.length {
            self.longest = other.longest;
        }
    }

    /// The count, the total and the squares so far, and the longest since this was last asked.
    pub fn take_recent(&mut self) -> [f64; 4] {
        let longest = std::mem::take(&mut self.recent_longest);
        [self.count as f64, self.total as f64, self.squares as f64, longest as f64]
    }

    pub fn mean(&self) -> f64 {
        self.total as f64 / self.count as f64
    }

    /// The standard deviation. A small one would vanish beside a large mean in floating point.
    pub fn jitter(&self) -> f64 {
        let (whole, rest) = (self.total / self.count as u128, self.total % self.count as u128);
        let around_whole = self.squares.saturating_sub(whole.saturating_mul(self.total + rest));
        let count = self.count as f64;
        (around_whole as f64 / count - (rest as f64 / count).powi(2)).max(0.0).sqrt()
    }
}

/// What some histograms have in common.
#[derive(Clone)]
pub(super) struct HistogramScale {
    /// Each new bucket takes one. With none left, a neighbour counts the span.
    pub spare_buckets: usize,
    /// Lengths at which a bucket starts, in order. So a percentile is on the right side of each.
    pub edges: Vec<Time>,
}

impl HistogramScale {
    #[inline]
    fn key_of(&self, length: Time) -> u32 {
        let dropped = length.checked_ilog2().unwrap_or(0).saturating_sub(FRACTION_BITS);
        let passed = self.edges.iter().filter(|&&edge| edge <= length).count();
        (dropped << FRACTION_BITS) + (length >> dropped) as u32 + passed as u32
    }
}

#[derive(Clone, Copy)]
pub(super) struct Bucket {
    key: u32,
    pub count: u64,
    /// The first that fell in it.
    pub example: SpanSample,
}

#[derive(Clone)]
pub(super) struct Histogram {
    /// The buckets that are not empty, in order.
    pub buckets: Vec<Bucket>,
    pub sums: Sums,
    /// Whether it ran out of buckets.
    pub is_rough: bool,
    /// By the low bits of a key, where its bucket last was. It saves most searches.
    hints: Vec<u16>,
}

impl Histogram {
    pub fn of(first: SpanSample, scale: &mut HistogramScale) -> Self {
        let mut new =
            Self { buckets: Vec::new(), sums: Sums::of(first), is_rough: false, hints: Vec::new() };
        new.count(first, scale);
        new
    }

    #[inline]
    pub fn add(&mut self, instance: SpanSample, scale: &mut HistogramScale) {
        self.sums.add(instance);
        self.count(instance, scale);
    }

    pub fn merge(&mut self, other: &Self) {
        self.sums.merge(&other.sums);
        self.is_rough |= other.is_rough;
        other.buckets.iter().for_each(|&bucket| self.add_bucket(bucket, &mut 1));
    }

    #[inline(always)]
    fn count(&mut self, example: SpanSample, scale: &mut HistogramScale) {
        let key = scale.key_of(example.length);
        let hint = self.hints.get(key as usize & self.hints.len().wrapping_sub(1));
        match hint.and_then(|&hint| self.buckets.get_mut(usize::from(hint))) {
            Some(bucket) if bucket.key == key => bucket.count += 1,
            _ => self.add_bucket(Bucket { key, count: 1, example }, &mut scale.spare_buckets),
        }
    }

    #[inline(never)]
    fn add_bucket(&mut self, bucket: Bucket, spare_buckets: &mut usize) {
        let last = self.buckets.len().checked_sub(1).filter(|_| *spare_buckets == 0);
        match (self.buckets.binary_search_by_key(&bucket.key, |known| known.key), last) {
            (Ok(place), _) => {
                self.buckets[place].count += bucket.count;
                self.hints.resize((HINTS_PER_BUCKET * self.buckets.len()).next_power_of_two(), 0);
                let low_bits = bucket.key as usize & (self.hints.len() - 1);
                self.hints[low_bits] = place as u16;
            }
            (Err(place), Some(last)) => {
                self.buckets[place.min(last)].count += bucket.count;
                self.is_rough = true;
            }
            (Err(place), None) => {
                *spare_buckets = spare_buckets.saturating_sub(1);
                self.buckets.insert(place, bucket);
            }
        }
    }

    /// A span within 1% of the percentile, which is given in millionths.
    pub fn percentile(&self, millionths: u32) -> SpanSample {
        self.at_rank(rank(self.sums.count, millionths))
    }

    /// The standard error of a percentile, from the spans at the ranks that chance could put in its
    /// place. It has none if the longest is among those.
    pub fn percentile_error(&self, millionths: u32) -> Option<f64> {
        // Far enough to reach another mode. It counts for fewer errors, since long spans come in runs.
        const REACH: f64 = 7.0;
        const COUNTS_AS: f64 = 4.0;
        let (count, share) = (self.sums.count, f64::from(millionths) / 1e6);
        let reach = (REACH * (count as f64 * share * (1.0 - share)).sqrt()).ceil() as u64;
        let own = rank(count, millionths);
        let [low, value, high] = [own.saturating_sub(reach), own, own + reach]
            .map(|rank| self.at_rank(rank).length as f64);
        let step = value / f64::from(1 << FRACTION_BITS);
        (own + reach < count && !self.is_rough)
            .then(|| ((high - value).max(value - low) + step) / COUNTS_AS)
    }

    /// A span within 1% of the one at this rank, counted from the shortest.
    pub fn at_rank(&self, mut left: u64) -> SpanSample {
        let Sums { count, shortest, longest, .. } = self.sums;
        if left >= count || left <= 1 {
            return if left >= count { longest } else { shortest };
        }
        let holds_it = |bucket: &&Bucket| {
            left = left.saturating_sub(bucket.count);
            left == 0
        };
        self.buckets.iter().find(holds_it).map_or(longest, |bucket| bucket.example)
    }
}

/// The rank of a percentile, which is given in millionths, among `count` spans.
pub(super) fn rank(count: u64, millionths: u32) -> u64 {
    (u128::from(count) * u128::from(millionths)).div_ceil(1_000_000) as u64
}
