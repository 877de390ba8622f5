//! Looking for a mishap in the bytes of a link, as they come.

use crate::{Finding, Mishap};
use ctf_capture::Schema;
use ctf_metadata::Metadata;

/// The first look is at this many bytes, and each later one at twice as many.
const FIRST_LOOK: usize = 4 << 10;
/// Damage that no mishap explains is looked into ever less often, down to one sample in this many.
const LONGEST_REST: u32 = 256;

/// Examines the start of a link, and later the stretches in which there is damage.
#[derive(Debug, Default)]
pub struct Examiner {
    sample: Vec<u8>,
    /// How much of the sample the last look saw.
    seen: usize,
    /// The caller's count of damage when the sample began. `None` for the first sample.
    damage: Option<u64>,
    /// The damaged samples to pass over now, and after the next look.
    rest: (u32, u32),
    /// The cause and the remedy.
    advice: Option<String>,
}

impl Examiner {
    /// Takes the next bytes, without their framing. `damage` is any count that grows with the
    /// damage so far.
    pub fn push(&mut self, metadata: Option<&Metadata>, mut bytes: &[u8], damage: u64) {
        while !bytes.is_empty() && self.advice.is_none() {
            let due = match self.damage {
                None => (self.sample.len() + 1).next_power_of_two().max(FIRST_LOOK),
                Some(_) => Mishap::SAMPLE_BYTES,
            };
            let (now, later) = bytes.split_at(bytes.len().min(due - self.sample.len()));
            self.sample.extend_from_slice(now);
            bytes = later;
            if self.sample.len() == due {
                self.look(metadata, damage, false);
            }
            if self.sample.len() == Mishap::SAMPLE_BYTES {
                if self.damage.replace(damage).is_some_and(|before| before != damage) {
                    let longer = (2 * self.rest.1 + 1).min(LONGEST_REST);
                    self.rest = match self.rest {
                        (0, next) => (next, longer),
                        (left, next) => (left - 1, next),
                    };
                }
                self.sample.clear();
                self.seen = 0;
            }
        }
    }

    /// Looks at what has come, if that is much more than last time or is the end. On a slow link,
    /// call it about once a second.
    pub fn review(&mut self, metadata: Option<&Metadata>, damage: u64, is_end: bool) {
        if self.advice.is_none() && (is_end || self.sample.len() > self.seen + self.seen / 2) {
            self.look(metadata, damage, is_end);
        }
    }

    /// The cause and the remedy, once a mishap is sure.
    pub fn advice(&self) -> Option<&str> {
        self.advice.as_deref()
    }

    fn look(&mut self, metadata: Option<&Metadata>, damage: u64, is_all: bool) {
        let is_due = self.damage.is_none_or(|before| before != damage && self.rest.0 == 0);
        let is_settled =
            |its: &&Metadata| its.native_order.is_some() && its.sizes_in_bytes.is_some();
        let Some(metadata) = metadata.filter(is_settled).filter(|_| is_due) else { return };
        self.seen = self.sample.len();
        let finding = Mishap::find(&Schema::new(metadata.clone()), &self.sample, is_all);
        if let Finding::Mishap(mishap) = finding {
            (self.advice, self.sample) = (Some(mishap.describe(metadata)), Vec::new());
        }
    }
}
