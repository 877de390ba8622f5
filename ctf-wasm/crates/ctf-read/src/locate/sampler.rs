//! Finding packets at any offset of a track.

use crate::mark::TrackPosition;
use crate::set::StreamBytes;
use crate::{Host, Port, TraceSet};
use ctf_capture::{PacketProbe, PacketSummary, ReadStream};
use std::ops::Range;
use std::task::Poll;

/// Up to this many packets, following their headers costs less than a search.
const WALKED_PACKETS: u64 = 8;
/// How far a search goes, beyond a few packets' length.
const SEARCH_BYTES: u64 = 256 << 10;
/// With no magic number a search tries every byte, which only pays among packets up to this size.
const BLIND_SEARCH_BYTES: u64 = 16 << 10;

/// Finds packets anywhere in some streams, whose files count as one long one.
pub struct PacketSampler<'a> {
    pub(crate) port: &'a Port,
    set: &'a TraceSet,
    first_stream: usize,
    /// Where each file starts, and then where the last ends.
    starts: Vec<u64>,
    probe: Option<(usize, PacketProbe)>,
}

impl<'a> PacketSampler<'a> {
    /// For the streams with these indexes, which are of one track.
    pub fn new(port: &'a Port, set: &'a TraceSet, streams: Range<usize>) -> Self {
        let starts = set.stream_starts(streams.clone());
        Self { port, set, first_stream: streams.start, starts, probe: None }
    }

    /// The bytes of all its streams.
    pub fn size(&self) -> u64 {
        self.starts[self.starts.len() - 1]
    }

    /// The file that holds `offset`, and the offset in that file.
    pub(crate) fn position(&self, offset: u64) -> TrackPosition {
        let file = self.starts.partition_point(|&start| start <= offset) - 1;
        TrackPosition::at_packet(self.first_stream + file, offset - self.starts[file])
    }

    /// The opposite of [`PacketSampler::position`].
    pub(crate) fn offset(&self, stream: usize, offset: u64) -> u64 {
        self.starts[stream - self.first_stream] + offset
    }

    /// The packet that starts at `offset`. One that is cut short ends with its file.
    pub async fn packet_at(&mut self, offset: u64) -> Option<PacketSummary> {
        let TrackPosition { stream, packet: within, .. } = self.position(offset);
        let mut packet = self.look(stream, |probe, read| probe.packet_at(within, read)).await?;
        packet.offset = offset;
        packet.size = packet.size.min(self.set.stream_size(stream) - within);
        Some(packet).filter(|packet| packet.size > 0)
    }

    /// The first packet, which may follow some other bytes.
    pub async fn first_packet(&mut self) -> Option<PacketSummary> {
        match self.packet_at(0).await {
            None if self.has_magic() => self.search(0, SEARCH_BYTES).await,
            found => found,
        }
    }

    /// The last packet that can be found after `known`, or else that one.
    pub async fn last_packet(&mut self, mut known: PacketSummary) -> PacketSummary {
        let mut limit = self.size();
        let mut target = limit.saturating_sub(2 * known.size);
        while known.end() < limit {
            match self.packet_near(&known, target, limit).await {
                Some(found) => known = found,
                None => limit = target,
            }
            target = known.end().midpoint(limit);
        }
        known
    }

    /// A packet that starts after `known` and before `limit`: the next, or else one near `target`.
    pub async fn packet_near(
        &mut self,
        known: &PacketSummary,
        target: u64,
        limit: u64,
    ) -> Option<PacketSummary> {
        let (target, has_magic) = (target.max(known.end()), self.has_magic());
        let is_far = (target - known.offset) / known.size > WALKED_PACKETS;
        if is_far {
            // Most tracers write packets of one size.
            let origin = known.offset.max(target - self.position(target).packet);
            let guess = target - (target - origin) % known.size;
            let is_real = |found: &PacketSummary| has_magic || found.size == known.size;
            if let Some(found) = self.packet_at(guess).await.filter(is_real) {
                return Some(found);
            }
        }
        let can_search = has_magic || known.size <= BLIND_SEARCH_BYTES;
        if !(is_far && can_search)
            && let Some(next) = self.packet_at(known.end()).await
        {
            return Some(next).filter(|next| next.offset < limit);
        }
        let reach = match has_magic {
            true => known.size.saturating_mul(4).saturating_add(SEARCH_BYTES),
            false => 2 * BLIND_SEARCH_BYTES,
        };
        self.search(target, limit.min(target.saturating_add(reach))).await
    }

    /// The first packet from `from` that is followed by another packet or by the end of its file.
    pub async fn search(&mut self, mut from: u64, limit: u64) -> Option<PacketSummary> {
        while from < limit.min(self.size()) {
            let TrackPosition { stream, packet: mut within, .. } = self.position(from);
            let (start, size) = (from - within, self.set.stream_size(stream));
            let end = size.min(limit - start);
            if !self.look(stream, |probe, read| probe.search(&mut within, end, read)).await? {
                from = start + end;
                continue;
            }
            from = start + within;
            if let Some(found) = self.packet_at(from).await
                && (found.end() == start + size || self.packet_at(found.end()).await.is_some())
            {
                return Some(found);
            }
            from += 1;
        }
        None
    }

    /// Whether their packets start with a magic number.
    pub fn has_magic(&self) -> bool {
        self.set.stream_schema(self.first_stream).has_magic()
    }

    /// Runs `look` on a stream's probe. Gives `None` past the last file, and if a read fails, which
    /// reading the events will report.
    async fn look<T>(
        &mut self,
        stream: usize,
        mut look: impl FnMut(&mut PacketProbe, ReadStream<'_>) -> Poll<Option<T>>,
    ) -> Option<T> {
        self.starts.get(stream - self.first_stream + 1)?;
        let (schema, size) = (self.set.stream_schema(stream), self.set.stream_size(stream));
        self.probe.take_if(|(probed, _)| *probed != stream);
        let (_, probe) =
            self.probe.get_or_insert_with(|| (stream, PacketProbe::new(schema.clone(), size)));
        let (source, mut bytes) = ((self.set, stream), StreamBytes::default());
        let step = |host: &mut dyn Host| {
            look(probe, &mut |offset, buffer| {
                bytes.read(source, offset, buffer, host).map(|result| result.is_ok())
            })
        };
        self.port.run(step).await
    }
}
