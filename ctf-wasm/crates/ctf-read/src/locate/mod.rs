//! Finding a time in a track that has no index, from the headers of a few of its packets.
//!
//! That only works where times rise with offsets. If the packets that are looked at say otherwise,
//! or have narrow timestamps, there is no answer and the caller scans.

mod sampler;

pub use sampler::PacketSampler;

use crate::Nanos;
use crate::mark::{TIMELESS, TrackPosition};
use crate::track_decoder::Checkpoint;
use ctf_capture::{Bookmark, PacketSummary};
use std::sync::OnceLock;

/// A track of up to this size is scanned, which takes no longer and assumes nothing.
const SCANNED_BYTES: u64 = 256 << 10;
/// Events are looked for this far, and a packet further, beyond where the headers place them. That
/// covers a clock that steps back a little.
const MARGIN_BYTES: u64 = 16 << 10;
/// The longest step from one sample to the next, as a part of the track.
const WIDEST_STEP: u64 = 24;

/// The packets that were sampled from a track, or none if they are out of order.
pub(crate) type PacketSamples = OnceLock<Option<Vec<PacketSummary>>>;

pub(crate) struct TimeLocator<'a> {
    sampler: PacketSampler<'a>,
    /// By offset. There is at least one.
    known: Vec<PacketSummary>,
}

impl<'a> TimeLocator<'a> {
    /// Takes samples, unless an earlier locator has left them in `samples`.
    pub async fn new(mut sampler: PacketSampler<'a>, samples: &PacketSamples) -> Option<Self> {
        if sampler.size() <= SCANNED_BYTES {
            return None;
        }
        if samples.get().is_none() {
            let found = sample(&mut sampler).await;
            if !sampler.port.has_failed() {
                samples.set(found).ok();
            }
        }
        Some(Self { sampler, known: samples.get()?.clone()? })
    }

    /// A place before every event at or after `time`, if there is one after `earlier`.
    pub async fn start_for(&mut self, time: Nanos, earlier: &Checkpoint) -> Option<Checkpoint> {
        let before = self.bisect(|packet| packet.time < Some(time)).await?.checked_sub(1)?;
        let latest = self.known[before].offset.checked_sub(MARGIN_BYTES)?;
        let start = self.bisect(|packet| packet.offset <= latest).await?.checked_sub(1)?;
        let offset = self.known[start].offset;
        let TrackPosition { stream, packet, .. } = self.sampler.position(offset);
        (offset > self.sampler.offset(earlier.stream, earlier.bookmark.offset())).then(|| {
            Checkpoint { stream, reached: TIMELESS, bookmark: Bookmark::at_packet(packet) }
        })
    }

    /// A place after every event at or before `time`, if there is one before the end.
    pub async fn stop_for(&mut self, time: Nanos) -> Option<TrackPosition> {
        let after = self.bisect(|packet| packet.time <= Some(time)).await?;
        Some(self.sampler.position(self.known.get(after)?.end() + MARGIN_BYTES))
    }

    /// A time before `time` by about this many bytes' worth of events.
    pub async fn time_before(&mut self, time: Option<Nanos>, bytes: u64) -> Option<Nanos> {
        let is_before = |packet: &PacketSummary| time.is_none() || packet.time < time;
        let last = self.bisect(is_before).await?.checked_sub(1)?;
        let latest = self.known[last].end().checked_sub(bytes)?.min(self.known[last].offset);
        let found = self.bisect(|packet| packet.offset <= latest).await?.checked_sub(1)?;
        self.known[found].time
    }

    /// Bisects until the last known packet that `is_before` ends close to the next known one.
    /// Returns how many known packets are before.
    async fn bisect(&mut self, is_before: impl Fn(&PacketSummary) -> bool) -> Option<usize> {
        let mut count = self.known.partition_point(&is_before);
        let Some(mut limit) = self.known.get(count).map(|packet| packet.offset) else {
            return Some(count);
        };
        while count > 0 && self.known[count - 1].end() + MARGIN_BYTES <= limit {
            let low = self.known[count - 1];
            let target = low.end().midpoint(limit);
            let Some(found) = self.sampler.packet_near(&low, target, limit).await else {
                limit = target;
                continue;
            };
            if !(are_in_order(&low, &found) && are_in_order(&found, &self.known[count])) {
                return None;
            }
            self.known.insert(count, found);
            if is_before(&found) { count += 1 } else { limit = found.offset }
        }
        Some(count)
    }
}

/// The steps grow with the offset. So after a restart, the next sample is always fewer packets
/// into its run than the last one was, and shows an earlier time.
async fn sample(sampler: &mut PacketSampler<'_>) -> Option<Vec<PacketSummary>> {
    let size = sampler.size();
    let mut last = sampler.first_packet().await.filter(|first| first.time.is_some())?;
    let (mut samples, mut target) = (vec![last], 0);
    loop {
        if last.end() >= target {
            target = last.end();
        }
        let step = (target / 2).clamp(1, size / WIDEST_STEP);
        let is_final = target + step >= size;
        let found = match is_final {
            true => Some(sampler.last_packet(last).await),
            false => sampler.packet_near(&last, target + step, size).await,
        };
        match found {
            Some(found) if !are_in_order(&last, &found) => return None,
            Some(found) if found != last => {
                samples.push(found);
                last = found;
            }
            _ => target += step,
        }
        if is_final {
            return Some(samples);
        }
    }
}

fn are_in_order(earlier: &PacketSummary, later: &PacketSummary) -> bool {
    let counts_up = (earlier.sequence.zip(later.sequence))
        .is_none_or(|((from, _), (to, bits))| bits < 32 || from <= to);
    earlier.stream == later.stream && earlier.time <= later.time && counts_up
}
