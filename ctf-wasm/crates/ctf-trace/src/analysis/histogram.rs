//! Durations in logarithmic buckets, each with one real span to stand for it.

use super::lanes::Time;

/// A bucket is under 1% wide.
const FRACTION_BITS: u32 = 7;

/// One span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Instance {
    pub begin: Time,
    pub length: Time,
    /// The number of its first event.
    pub event: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Bucket {
    key: u32,
    pub count: u64,
    /// The first that fell in it.
    pub example: Instance,
}

#[derive(Clone)]
pub(super) struct Histogram {
    /// Those that are not empty, in order.
    pub buckets: Vec<Bucket>,
    pub count: u64,
    pub total: i128,
    pub shortest: Instance,
    pub longest: Instance,
}

fn key_of(length: Time) -> u32 {
    let dropped = length.checked_ilog2().unwrap_or(0).saturating_sub(FRACTION_BITS);
    (dropped << FRACTION_BITS) + (length >> dropped) as u32
}

impl Histogram {
    /// An empty one, to which `first` is about to be added.
    pub fn new(first: Instance) -> Self {
        Self { buckets: Vec::new(), count: 0, total: 0, shortest: first, longest: first }
    }

    /// Each new bucket takes one of `spare_buckets`. With none left, a neighbour counts the span.
    #[inline]
    pub fn add(&mut self, instance: Instance, spare_buckets: &mut usize) {
        self.note_extremes(instance);
        (self.count, self.total) = (self.count + 1, self.total + i128::from(instance.length));
        self.add_bucket(
            Bucket { key: key_of(instance.length), count: 1, example: instance },
            spare_buckets,
        );
    }

    pub fn merge(&mut self, other: &Self) {
        self.note_extremes(other.shortest);
        self.note_extremes(other.longest);
        (self.count, self.total) = (self.count + other.count, self.total + other.total);
        other.buckets.iter().for_each(|&bucket| self.add_bucket(bucket, &mut 1));
    }

    #[inline]
    fn note_extremes(&mut self, instance: Instance) {
        if instance.length < self.shortest.length {
            self.shortest = instance;
        } else if instance.length > self.longest.length {
            self.longest = instance;
        }
    }

    #[inline]
    fn add_bucket(&mut self, bucket: Bucket, spare_buckets: &mut usize) {
        let last = self.buckets.len().checked_sub(1).filter(|_| *spare_buckets == 0);
        match (self.buckets.binary_search_by_key(&bucket.key, |known| known.key), last) {
            (Ok(place), _) => self.buckets[place].count += bucket.count,
            (Err(place), Some(last)) => self.buckets[place.min(last)].count += bucket.count,
            (Err(place), None) => {
                *spare_buckets = spare_buckets.saturating_sub(1);
                self.buckets.insert(place, bucket);
            }
        }
    }

    /// A span within 1% of the shortest that this percentage of all do not exceed.
    pub fn percentile(&self, percent: u64) -> Instance {
        let mut left = (self.count * percent).div_ceil(100);
        if left >= self.count {
            return self.longest;
        }
        let holds_it = |bucket: &&Bucket| {
            left = left.saturating_sub(bucket.count);
            left == 0
        };
        self.buckets.iter().find(holds_it).map_or(self.longest, |bucket| bucket.example)
    }
}
