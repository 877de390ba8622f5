//! After which events each track may have lost others.

use ctf_read::{Break, Event, Problem, ProblemKind};

#[derive(Clone, Copy, Default)]
struct Doubt {
    /// The number of the first event after the track's last gap, or the highest while it lasts.
    until: u64,
    /// A tracer may drop events up to the end of the packet that counts them. This is its offset.
    packet: Option<u64>,
}

/// Empty until something is lost.
#[derive(Clone, Default)]
pub(crate) struct Doubts(Vec<Doubt>);

impl Doubts {
    pub fn add(&mut self, track: usize, problem: &Problem) {
        if matches!(problem.breaks, None | Some(Break::Order | Break::Sizes)) {
            return;
        }
        let is_in_packet =
            problem.kind == ProblemKind::LostEvents || problem.breaks == Some(Break::Time);
        self.add_gap(track, problem.stream_offset().filter(|_| is_in_packet));
    }

    /// `packet` is the offset of one that counts the events that are lost.
    pub fn add_gap(&mut self, track: usize, packet: Option<u64>) {
        if track >= self.0.len() {
            self.0.resize(track + 1, Doubt::default());
        }
        self.0[track] = Doubt { until: u64::MAX, packet: packet.or(self.0[track].packet) };
    }

    #[inline]
    pub fn see(&mut self, track: usize, event: &Event<'_>, number: u64) {
        if let Some(doubt) = self.0.get_mut(track)
            && doubt.until == u64::MAX
            && doubt.packet != Some(event.packet_offset())
        {
            *doubt = Doubt { until: number, packet: None };
        }
    }

    /// Whether either track has had a gap since the event with this number.
    #[inline]
    pub fn lie_after(&self, event: u64, tracks: [u32; 2]) -> bool {
        tracks.iter().any(|&track| self.0.get(track as usize).is_some_and(|its| event < its.until))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}
