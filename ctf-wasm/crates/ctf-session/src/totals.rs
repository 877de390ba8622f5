//! What a session counts.

use ctf_capture::CapturePolicy;
use ctf_capture::{Notice, NoticeKind, has_counter};
use ctf_core::Role;
use ctf_metadata::Metadata;

/// The counts of a session, over all runs of the target.
#[derive(Clone, Copy, Debug, Default)]
pub struct CaptureTotals {
    /// All that the link brought.
    pub received_bytes: u64,
    /// Those that were the link's own.
    pub framing_bytes: u64,
    /// Those of metadata packets.
    pub metadata_bytes: u64,
    /// Those of the valid packets or events that were stored.
    pub accepted_bytes: u64,
    /// Those of no valid packet, and of packets that were set aside.
    pub invalid_bytes: u64,
    /// Those of gaps that may have held events.
    pub damaged_bytes: u64,
    /// The valid packets that were stored.
    pub packets: u64,
    /// The valid events that were stored.
    pub events: u64,
    /// The packets that were kept although they do not decode.
    pub undecodable_packets: u64,
    /// `None` where packets have no counter to tell.
    pub lost_packets: Option<u64>,
    /// Likewise.
    pub lost_events: Option<u64>,
    /// Broken frames, and overflows that the framing tells of.
    pub framing_faults: u64,
    /// Of the target.
    pub restarts: u64,
    /// The wraps of a clock that silences hid.
    pub hidden_wraps: u64,
    /// The times that a clock started over before its field was full.
    pub rollovers: u64,
}

impl CaptureTotals {
    /// A loss is known to be zero once there is a counter that would show it.
    pub(super) fn start_counting_losses(&mut self, metadata: &Metadata) {
        let zero = |role| has_counter(metadata, role).then_some(0);
        self.lost_packets = self.lost_packets.or(zero(Role::SequenceNumber));
        self.lost_events = self.lost_events.or(zero(Role::DiscardedEvents));
    }

    /// Returns whether the notice is harmless.
    pub(super) fn count(&mut self, notice: &Notice, policy: CapturePolicy) -> bool {
        let add = |total: Option<u64>, count| Some(total.unwrap_or(0).saturating_add(count));
        match notice.kind {
            NoticeKind::LostEvents(count) => self.lost_events = add(self.lost_events, count),
            NoticeKind::LostPackets(count) => self.lost_packets = add(self.lost_packets, count),
            NoticeKind::HiddenWraps(count) => self.hidden_wraps += count,
            NoticeKind::Rollover(_) => {
                self.rollovers += 1;
                return true;
            }
            NoticeKind::Gap(ref gap) => {
                let has_just_joined = policy.joins_late && self.accepted_bytes == 0;
                if gap.is_harmless(has_just_joined, policy.leaves_early) {
                    return true;
                }
                self.damaged_bytes += gap.length;
            }
            _ => {}
        }
        false
    }
}
