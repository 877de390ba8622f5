//! What each stream's clock has really counted, where its timestamps are too narrow to say.

use ctf_capture::{Accepted, Schema, Stamps, StreamKey};
use ctf_core::{Cycles, Role};
use std::collections::BTreeMap;
use std::time::Duration;

/// Accepted bytes in time, beyond what their own stamps say.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// The cycles that silences have hidden in the stream, up to these bytes.
    pub hidden: u64,
    /// The cycles of the wraps that a reader misses if its file starts with these bytes.
    pub passed: u64,
    /// Of the stream's clock, if it has one.
    pub hertz: Option<u64>,
}

#[derive(Default)]
struct StreamClock {
    hidden: u64,
    /// Its reading in the header of a stream with no packets.
    start: Cycles,
    has_wide_stamps: bool,
}

/// The clocks of one run of the target.
#[derive(Default)]
pub struct Clocks {
    streams: BTreeMap<StreamKey, StreamClock>,
    /// For each clock class: its true count at the last bytes, and when those arrived.
    latest: BTreeMap<Option<usize>, (u64, Duration)>,
}

impl Clocks {
    /// Takes the next bytes of a stream.
    pub fn time(&mut self, schema: &Schema, accepted: &Accepted<'_>) -> Timing {
        let Accepted { stream, stamps, arrived, .. } = *accepted;
        let hertz = schema.clock(stream.class).map(|clock| clock.frequency());
        let period = 1_u64.checked_shl(stamps.bits).filter(|_| stamps.bits > 0).unwrap_or(0);
        let is_new = !self.streams.contains_key(&stream);
        let missed = is_new.then(|| self.wraps_before(schema, accepted, period)).flatten();
        let clock = self.streams.entry(stream).or_insert_with(|| StreamClock {
            has_wide_stamps: widest_stamp(schema, stream.class) >= 64,
            ..StreamClock::default()
        });
        if accepted.is_head() {
            clock.start = stamps.last;
        }
        if !clock.has_wide_stamps {
            let wraps = missed.unwrap_or(stamps.hidden_wraps);
            clock.hidden = clock.hidden.saturating_add(wraps.saturating_mul(period));
        }
        if let Some(time) = arrived {
            let now = (stamps.last.0.saturating_add(clock.hidden), time);
            let latest = self.latest.entry(clock_of(schema, stream)).or_insert(now);
            *latest = std::cmp::max_by_key(*latest, now, |its| its.1);
        }
        Timing { hidden: clock.hidden, passed: passed(clock.start, stamps), hertz }
    }

    /// A stream that starts late has missed the wraps that the others of its clock have seen.
    fn wraps_before(&self, schema: &Schema, first: &Accepted<'_>, period: u64) -> Option<u64> {
        let (count, then) = *self.latest.get(&clock_of(schema, first.stream))?;
        let since = first.arrived?.saturating_sub(then).as_secs_f64();
        let now = count as f64 + since * schema.clock(first.stream.class)?.frequency() as f64;
        (period > 0).then(|| ((now - first.stamps.last.0 as f64) / period as f64).round() as u64)
    }
}

fn clock_of(schema: &Schema, stream: StreamKey) -> Option<usize> {
    schema.metadata().streams[stream.class as usize].clock
}

/// [`Timing::passed`], where a reader's clock is at `start` before the bytes.
pub fn passed(start: Cycles, stamps: Stamps) -> u64 {
    stamps.first.0.saturating_sub(start.advanced_to(stamps.first.0, stamps.bits).0)
}

/// The bits of the widest field that sets the clock in a stream of this class.
pub fn widest_stamp(schema: &Schema, class: u32) -> u32 {
    let metadata = schema.metadata();
    let stream = &metadata.streams[class as usize];
    let roots = [stream.packet_context, stream.event_header];
    let fields = roots.into_iter().flat_map(|root| metadata.subtree(root)).map(|id| &metadata[id]);
    let is_stamp = |role: &Role| matches!(role, Role::Timestamp | Role::EndTimestamp);
    let stamps = fields.filter(|field| field.roles.iter().any(is_stamp));
    stamps.map(|field| field.kind.layout().map_or(64, |layout| layout.bits)).max().unwrap_or(0)
}
