//! The line that passes under some points and over others, as closely as it can.
//!
//! A delay is never negative but can be any length, so the quickest messages say the most about
//! two clocks, and least squares would follow the slowest.

use crate::Shift;
use ctf_core::Retiming;
use ctf_read::Nanos;

/// What is left for the rounding of two clocks.
const ROOM_NS: f64 = 2.0;
/// A broken bound costs this much more than a delay of the same length.
const PENALTY: f64 = 1e6;
/// With fewer points, a slope is only taken if no level line keeps the bounds.
const FEWEST_FOR_DRIFT: usize = 6;
/// Each takes a third off the range of slopes.
const SEARCH_STEPS: u32 = 100;
const STEEPEST: f64 = Shift::LARGEST_DRIFT_PPM / 1e6;

/// A time on the clock that is to be moved, and a bound on what it is to become.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FitBound {
    pub own: Nanos,
    pub other: Nanos,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fit {
    pub retiming: Retiming,
    /// With bounds on both sides, how far it could be moved either way and keep them.
    pub room_ns: Option<f64>,
    /// How far the median point is from the closest on its side.
    pub scatter_ns: f64,
    /// The bounds that it does not keep.
    pub broken: usize,
    /// Whether the points suggest a slope that no crystal has, and which was not taken.
    pub is_too_steep: bool,
}

/// Points that a line must stay under. Those of the other side are mirrored.
struct Side {
    points: Vec<(f64, f64)>,
    /// The only ones that can be the closest.
    hull: Vec<(f64, f64)>,
    centre: (f64, f64),
    sign: f64,
}

impl Side {
    fn new(points: impl Iterator<Item = (f64, f64)>, sign: f64) -> Option<Self> {
        let mut points: Vec<_> = points.map(|(x, y)| (x, sign * y)).collect();
        points.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut hull = Vec::<(f64, f64)>::new();
        for &(x, y) in &points {
            while let [.., a, b] = hull[..]
                && (b.0 - a.0) * (y - a.1) <= (b.1 - a.1) * (x - a.0)
            {
                hull.pop();
            }
            hull.push((x, y));
        }
        let count = points.len() as f64;
        let centre = points
            .iter()
            .fold((0.0, 0.0), |sum, point| (sum.0 + point.0 / count, sum.1 + point.1 / count));
        (!points.is_empty()).then_some(Self { points, hull, centre, sign })
    }

    fn height(&self, (x, y): (f64, f64), slope: f64) -> f64 {
        y - self.sign * slope * x
    }

    /// The highest that a line of this slope can start.
    fn floor(&self, slope: f64) -> f64 {
        self.hull.iter().map(|&point| self.height(point, slope)).fold(f64::INFINITY, f64::min)
    }

    fn mean_distance(&self, slope: f64) -> f64 {
        self.height(self.centre, slope) - self.floor(slope)
    }
}

/// Each time must become no later than its bound in `latest`, and no earlier than that in `earliest`.
pub(crate) fn fit(pivot: Nanos, latest: &[FitBound], earliest: &[FitBound]) -> Option<Fit> {
    // A double has too few digits for a date in nanoseconds, but enough for what is left of it.
    let rough = latest.iter().chain(earliest).next().map(|bound| bound.other.0 - bound.own.0)?;
    let point = |bound: &FitBound| {
        ((bound.own.0 - pivot.0) as f64, (bound.other.0 - bound.own.0 - rough) as f64)
    };
    let sides = [(latest, 1.0), (earliest, -1.0)]
        .map(|(bounds, sign)| Side::new(bounds.iter().map(point), sign));
    let sides: Vec<_> = sides.into_iter().flatten().collect();
    let gap = |slope| (sides.len() == 2).then(|| sides[0].floor(slope) + sides[1].floor(slope));
    let lack = |slope| gap(slope).map_or(0.0, |gap| (2.0 * ROOM_NS - gap).max(0.0));
    let distance = |slope| sides.iter().map(|side| side.mean_distance(slope)).sum::<f64>();

    let best = lowest(|slope| distance(slope) + PENALTY * lack(slope));
    let count = latest.len() + earliest.len();
    let is_evident = count >= FEWEST_FOR_DRIFT
        && distance(0.0) > ROOM_NS + distance(best) * (1.1 + 10.0 / count as f64);
    let is_wanted = is_evident || lack(0.0) > lack(best) + ROOM_NS;
    let is_too_steep = is_wanted && best.abs() > STEEPEST;
    let slope = if is_wanted && !is_too_steep { best } else { 0.0 };

    let room = gap(slope).map(|gap| gap / 2.0);
    let start = sides[0].sign * (sides[0].floor(slope) - room.unwrap_or(ROOM_NS));
    let (mut distances, mut broken) = (Vec::new(), 0);
    for side in &sides {
        let (floor, heights) =
            (side.floor(slope), side.points.iter().map(|&point| side.height(point, slope)));
        broken += heights.clone().filter(|&height| height < side.sign * start).count();
        distances.extend(heights.map(|height| height - floor));
    }
    Some(Fit {
        retiming: Retiming { pivot, offset: Nanos(rough + start.round() as i128), slope },
        room_ns: room.map(f64::abs),
        scatter_ns: median(&mut distances),
        broken,
        is_too_steep,
    })
}

/// The slope at which a convex function is lowest.
fn lowest(cost: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (-2.0 * STEEPEST, 2.0 * STEEPEST);
    for _ in 0..SEARCH_STEPS {
        let (left, right) = (low + (high - low) / 3.0, high - (high - low) / 3.0);
        match cost(left).total_cmp(&cost(right)) {
            std::cmp::Ordering::Less => high = right,
            std::cmp::Ordering::Equal => (low, high) = (left, right),
            std::cmp::Ordering::Greater => low = left,
        }
    }
    low.midpoint(high)
}

/// There must be at least one value.
pub(crate) fn median(values: &mut [f64]) -> f64 {
    *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1
}
