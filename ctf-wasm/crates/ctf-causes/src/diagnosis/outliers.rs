//! Telling the few durations that stand far apart from all the others.

use ctf_model::analyzer::Time;
use ctf_model::names::grown;

/// All below two to this power share the first octave.
const FINEST: u32 = 12;

#[derive(Clone, Copy, Default)]
struct Octave {
    count: u64,
    shortest: Time,
    longest: Time,
}

/// Durations by their octave. A gap of more than twofold always lies between two octaves.
#[derive(Clone, Default)]
pub(super) struct Octaves {
    octaves: Vec<Octave>,
    pub count: u64,
}

impl Octaves {
    #[inline]
    pub fn add(&mut self, length: Time) {
        let octave = grown(
            &mut self.octaves,
            (length >> FINEST).checked_ilog2().map_or(0, |power| power as usize + 1),
        );
        octave.shortest = if octave.count == 0 { length } else { octave.shortest.min(length) };
        (octave.count, octave.longest) = (octave.count + 1, octave.longest.max(length));
        self.count += 1;
    }

    /// The longest of the usual ones, if at most `most` others are all `ratio` times as long or more.
    pub fn longest_usual(&self, ratio: Time, most: u64) -> Option<Time> {
        let mut octaves = self.octaves.iter().rev().filter(|octave| octave.count > 0).peekable();
        let (mut above, mut usual) = (0, None);
        while let Some(octave) = octaves.next_if(|octave| above + octave.count <= most) {
            above += octave.count;
            let below = octaves.peek().map_or(0, |below| below.longest);
            usual = Some(below)
                .filter(|below| below.saturating_mul(ratio) <= octave.shortest)
                .or(usual);
        }
        usual
    }

    /// How many last this long or longer, at least.
    pub fn count_from(&self, length: Time) -> u64 {
        let count = |octave: &Octave| {
            if octave.shortest >= length { octave.count } else { (octave.longest >= length).into() }
        };
        self.octaves.iter().map(count).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_few_beyond_a_gap_stand_apart() {
        let usual = |more: &[Time]| {
            let mut all = Octaves::default();
            (1..=100)
                .map(|step| step * 1000)
                .chain(more.iter().copied())
                .for_each(|length| all.add(length));
            all.longest_usual(10, 2)
        };
        assert_eq!(usual(&[]), None);
        assert_eq!(usual(&[1_000_000, 90_000_000]), Some(100_000));
        assert_eq!(usual(&[999_999]), None);
        assert_eq!(usual(&[400_000, 2_000_000]), None);
        assert_eq!(usual(&[1_000_000; 3]), None);
    }
}
