//! From the events of a track that were read to packets that hold just those.
//!
//! A packet that has lost nothing keeps every byte. Any other gets its sizes, and in a cut its times
//! and counters, put right. What the trace's own layout cannot hold is noted as an obstacle, and the
//! conversion then starts again with a layout that can.

mod events;
mod late_events;

use super::layout::OutputLayout;
use super::sink::{PacketHead, PacketSink, Rest, StreamDestination};
use crate::writer::Outbox;
use ctf_capture::StreamKey;
use ctf_core::{Bits, Cycles, Packet, Record, Role};
use ctf_encode::{NeededBits, PacketBuilder, Padding, RawValues};
use ctf_read::{Discontinuity, Events, Loss, Problem, ProblemKind, Severity, TraceSet};
use late_events::Sorter;
use std::collections::HashMap;
use std::sync::Arc;

const SIZE: &str = "a packet's header or context cannot hold its new size";
const UNSIZED: &str = "a file has several packets with no size";
const TIMES: &str = "the times of packets overlap, or miss their events";
const SPARE_BITS: &str = "the events end inside a byte, and no field says where";

type RepackResult = Result<(), &'static str>;

pub(super) struct RepackContext<'a, S> {
    pub layout: &'a mut OutputLayout,
    pub sink: &'a mut S,
    pub out: &'a mut Outbox,
}

/// The packet of the source that is in hand.
struct InputPacket {
    stream: usize,
    offset: u64,
    packet: Packet,
    head: Vec<u8>,
    /// Whether all of it so far is written as it is stored.
    is_whole: bool,
}

/// The packet that is being written.
struct OutputPacket {
    out_stream: usize,
    begin: Cycles,
    clock: Cycles,
    /// The times of its earliest and latest events.
    times: Option<(Cycles, Cycles)>,
}

/// What a written stream carries from packet to packet.
#[derive(Default)]
struct OutputStream {
    clock: Cycles,
    /// The end of its last packet.
    end: Cycles,
    packets: u64,
    discarded: u64,
    /// The source stream of its last packet.
    stream: Option<usize>,
}

#[derive(Default)]
pub(super) struct Repacker {
    set: Arc<TraceSet>,
    is_cut: bool,
    input: Option<InputPacket>,
    output: Option<OutputPacket>,
    builder: PacketBuilder,
    out_streams: Vec<OutputStream>,
    by_key: HashMap<StreamKey, usize>,
    /// Where packets are numbered anew, what the next one's counters must add.
    losses: Loss,
    /// Whether a gap that no counter shows, or a restart, lies before the next event.
    has_gap: bool,
    has_restart: bool,
    /// Whether the counters of the next packet show a loss.
    has_loss: bool,
    /// Whether the track has packets that are not of the sizes that they say.
    has_odd_sizes: bool,
    sorter: Sorter,
    /// Values as they were read, and as they are written.
    raw_pair: (RawValues, RawValues),
    slots: Vec<u64>,
    /// Events as a reader of the output would find them.
    found: Vec<Record>,
}

impl Repacker {
    pub fn new(set: Arc<TraceSet>, is_cut: bool) -> Self {
        Self { set, is_cut, ..Self::default() }
    }

    /// The stream of the packet in hand.
    pub fn stream(&self) -> Option<usize> {
        self.input.as_ref().map(|input| input.stream)
    }

    pub fn events<S: PacketSink>(
        &mut self,
        stream: usize,
        events: &Events<'_>,
        with: &mut RepackContext<'_, S>,
    ) {
        let recounted = with.layout.recounted(events);
        let events = &recounted.as_ref().map_or(*events, |records| events.with_records(records));
        let lateness = self.sorter.measure(events, self.is_cut);
        with.layout.found.lateness = with.layout.found.lateness.max(lateness);
        let shown = if events.records().is_empty() { Ok(()) } else { self.show_breaks(with) };
        if with.layout.obstacle.is_none() {
            with.layout.obstacle = shown.and_then(|()| self.take(stream, events, with)).err();
        }
    }

    /// Ends the packet in hand at a gap or a restart, so that the counter of the next can show that.
    fn show_breaks<S: PacketSink>(&mut self, with: &mut RepackContext<'_, S>) -> RepackResult {
        let (has_gap, has_restart) =
            (std::mem::take(&mut self.has_gap), std::mem::take(&mut self.has_restart));
        let found = &mut with.layout.found;
        (found.has_gaps, found.has_runs) =
            (found.has_gaps || has_gap, found.has_runs || has_restart);
        found.is_cut = self.is_cut;
        if !(with.layout.shows_breaks && (has_gap || has_restart)) {
            return Ok(());
        }
        self.release(Cycles(u64::MAX), with)?;
        self.seal(with)?;
        if has_restart {
            self.out_streams
                .iter_mut()
                .for_each(|out_stream| *out_stream = OutputStream::default());
        }
        self.losses.lost_packets += u64::from(has_gap);
        Ok(())
    }

    fn can_count_losses(&self, layout: &OutputLayout) -> bool {
        let is_sized = |input: &InputPacket| self.is_cut && input.packet.size.is_some();
        self.input.as_ref().is_some_and(|input| layout.shows_breaks || is_sized(input))
    }

    pub fn problem(&mut self, stream: usize, problem: &Problem) {
        self.losses += problem.loss;
        self.has_loss |= problem.breaks == Some(Discontinuity::Counted);
        match problem.breaks {
            Some(Discontinuity::Gap | Discontinuity::Time) => self.has_gap = true,
            Some(Discontinuity::Counted) if problem.loss.lost_packets > 0 => self.has_gap = false,
            Some(Discontinuity::Order) => self.sorter.is_watching = true,
            Some(Discontinuity::Count) => self.sorter.restart(),
            Some(Discontinuity::Sizes) => self.has_odd_sizes = true,
            Some(Discontinuity::Run) => {
                self.has_restart = true;
                self.sorter.restart();
            }
            _ => {}
        }
        let Some(input) = self.input.as_mut().filter(|input| input.stream == stream) else {
            return;
        };
        let end = input.packet.size.map_or(u64::MAX, |(_, size)| input.offset + size);
        input.is_whole &= match (problem.kind, problem.stream_offset()) {
            (ProblemKind::Gap, Some(offset)) => offset >= end,
            (kind, _) => kind != ProblemKind::File && problem.severity != Severity::Error,
        };
    }

    /// Closes the packet in hand. At the track's end, losses after the last event get a packet too.
    pub fn finish<S: PacketSink>(&mut self, is_last: bool, with: &mut RepackContext<'_, S>) {
        let mut finish = || {
            self.close(with)?;
            if is_last && self.input.is_some() {
                self.show_breaks(with)?;
            }
            if is_last
                && self.can_count_losses(with.layout)
                && (self.losses.lost_events | self.losses.lost_packets) > 0
            {
                self.open(None, with)?;
                self.close(with)?;
            }
            Ok(())
        };
        let outcome = finish();
        (self.input, self.output) = (None, None);
        with.layout.obstacle = with.layout.obstacle.or(outcome.err());
    }

    fn take<S: PacketSink>(
        &mut self,
        stream: usize,
        events: &Events<'_>,
        with: &mut RepackContext<'_, S>,
    ) -> RepackResult {
        let is_cut = self.is_cut;
        let mut starts = events.packet_starts().filter(|_| !is_cut).peekable();
        let mut index = 0;
        for records in events.records().chunk_by(|a, b| a.tag == b.tag) {
            while let Some((offset, head, _)) = starts.next_if(|&(.., before)| before <= index) {
                self.start(stream, offset, head, with)?;
            }
            let (first, place) =
                (events.get(index), self.input.as_ref().map(|its| (its.stream, its.offset)));
            if place != Some((stream, first.packet_offset())) {
                self.start(stream, first.packet_offset(), first.packet_head(), with)?;
            }
            self.add_all(events.slice(index..index + records.len()), with)?;
            index += records.len();
        }
        starts.try_for_each(|(offset, head, _)| self.start(stream, offset, head, with))
    }

    fn start<S: PacketSink>(
        &mut self,
        stream: usize,
        offset: u64,
        head: &[u8],
        with: &mut RepackContext<'_, S>,
    ) -> RepackResult {
        self.slots.resize(with.layout.source.program().slots, 0);
        let packet = with.layout.source.read_packet(head, &mut self.slots).map_err(|_| SIZE)?;
        // A late event can belong in the packet before its own, so events are held beyond theirs.
        let goes_on = |last: &InputPacket| {
            (last.stream, StreamKey::in_file(&last.packet)) == (stream, StreamKey::in_file(&packet))
        };
        if std::mem::take(&mut self.has_loss) || !self.input.as_ref().is_some_and(goes_on) {
            self.release(Cycles(u64::MAX), with)?;
        }
        self.end_input(with)?;
        let is_packed = [Role::CompressionScheme, Role::EncryptionScheme]
            .iter()
            .any(|&role| packet.value(role) > Some(0));
        with.layout.was_unpacked |= is_packed;
        let is_whole = !self.is_cut && !is_packed && with.layout.translator().is_none();
        self.input = Some(InputPacket { stream, offset, packet, head: head.to_vec(), is_whole });
        Ok(())
    }

    /// `first` is the time of its first event, if it has one.
    fn open<S: PacketSink>(
        &mut self,
        first: Option<Cycles>,
        with: &mut RepackContext<'_, S>,
    ) -> RepackResult {
        let Some(InputPacket { stream, packet, head: bytes, .. }) = &self.input else {
            return Ok(());
        };
        let (layout, class) = (&mut *with.layout, packet.stream as usize);
        let part = *self.by_key.entry(StreamKey::in_file(packet)).or_insert(self.out_streams.len());
        self.out_streams.resize_with(self.by_key.len(), OutputStream::default);
        let (out_stream, builder) = (&mut self.out_streams[part], &mut self.builder);
        let recorded =
            if layout.translator().is_some() { &mut self.raw_pair.0 } else { &mut builder.head };
        recorded
            .record_head(&layout.source, packet.stream, bytes, &mut self.slots)
            .then_some(())
            .ok_or(SIZE)?;
        let is_tight = self.is_cut || layout.translator().is_some();
        let begin = is_tight.then(|| first.unwrap_or(out_stream.clock));
        match layout.translator() {
            None if out_stream.stream.replace(*stream) == Some(*stream)
                && packet.size.is_none() =>
            {
                return Err(UNSIZED);
            }
            None => builder.open_copy(class, bytes, packet.head),
            Some(translator) => {
                let mut needed = NeededBits::new();
                translator.head(packet, &self.raw_pair.0, &mut builder.head, &mut needed);
                builder.open(translator.target, class).map_err(|_| SIZE)?;
                layout.widen(needed);
            }
        }
        let metadata = layout.target.metadata();
        begin.inspect(|begin| _ = builder.head.set(metadata, Role::Timestamp, begin.0));
        if self.is_cut || layout.shows_breaks {
            let Loss { lost_events, lost_packets, .. } = std::mem::take(&mut self.losses);
            // Readers take a stream that starts after its first packet to have lost nothing yet.
            out_stream.packets = out_stream.packets.wrapping_add(if out_stream.packets > 0 {
                lost_packets
            } else {
                0
            });
            out_stream.discarded = out_stream.discarded.wrapping_add(lost_events);
            builder.head.set(metadata, Role::TotalSize, 0);
            builder.head.set(metadata, Role::SequenceNumber, out_stream.packets);
            builder.head.set(metadata, Role::DiscardedEvents, out_stream.discarded);
            out_stream.packets = out_stream.packets.wrapping_add(1);
        }
        let begin = builder
            .head
            .time(metadata, Role::Timestamp, out_stream.clock)
            .unwrap_or(out_stream.clock);
        let has_begin = builder.head.value_of(metadata, Role::Timestamp).is_some();
        let time =
            layout.target.nanos(packet.stream, first.filter(|_| !has_begin).unwrap_or(begin));
        layout.was_split |= layout.is_strict && part > 0;
        with.sink.open(
            StreamDestination { stream: *stream, part: if layout.is_strict { part } else { 0 } },
            time,
            PacketHead { metadata, class, values: &builder.head },
            with.out,
        );
        self.output = Some(OutputPacket { out_stream: part, begin, clock: begin, times: None });
        Ok(())
    }

    fn close<S: PacketSink>(&mut self, with: &mut RepackContext<'_, S>) -> RepackResult {
        self.release(Cycles(u64::MAX), with)?;
        self.end_input(with)
    }

    /// Ends the packet in hand, which is written even if it has no events.
    fn end_input<S: PacketSink>(&mut self, with: &mut RepackContext<'_, S>) -> RepackResult {
        // A file of text passes for a packet if packets have no header.
        if self.output.is_none()
            && !self.is_cut
            && self.input.as_ref().is_some_and(|input| !input.head.is_empty())
        {
            self.open(None, with)?;
        }
        self.seal(with)
    }

    /// Ends the packet that is being written, if there is one.
    fn seal<S: PacketSink>(&mut self, with: &mut RepackContext<'_, S>) -> RepackResult {
        let (Some(input), Some(output)) = (&self.input, self.output.take()) else { return Ok(()) };
        let (InputPacket { packet, offset, .. }, layout, builder) =
            (input, &*with.layout, &mut self.builder);
        let (metadata, position) = (layout.target.metadata(), builder.position());
        let (first, last) = output.times.unwrap_or((output.begin, output.begin));
        if self.is_cut || layout.translator().is_some() {
            builder.head.set(metadata, Role::EndTimestamp, last.0);
        }
        let rest_of_file = self.set.stream_size(input.stream) - offset;
        let (content, size) = packet.size.unwrap_or((Bits::from_bytes(rest_of_file), rest_of_file));
        let is_whole = input.is_whole
            && !self.has_odd_sizes
            && size <= rest_of_file
            && (content == position || !layout.is_strict);
        let is_exact = builder.head.value_of(metadata, Role::ContentSize).is_some()
            && metadata.sizes_in_bytes != Some(true);
        if !is_whole
            && !is_exact
            && position.0 % 8 != 0
            && (layout.is_strict || layout.has_tiny_events)
        {
            return Err(SPARE_BITS);
        }
        let covers = builder.head.covers(metadata, output.begin, (first, last));
        let (out_stream, is_reencoded) =
            (&mut self.out_streams[output.out_stream], layout.translator().is_some());
        let overlaps = builder.head.value_of(metadata, Role::Timestamp).is_some()
            && output.begin < out_stream.end;
        let is_kept = !is_reencoded && !self.is_cut;
        if layout.is_strict && is_kept && (overlaps || !covers && !layout.is_mended) {
            return Err(TIMES);
        }
        out_stream.end = builder.head.time(metadata, Role::EndTimestamp, last).unwrap_or(last);
        out_stream.clock =
            if is_reencoded { last } else { builder.clock_after(metadata, output.clock) };
        let rest = match is_whole {
            true => Rest::Copied(offset + builder.spilled()..offset + size),
            false => Rest::Built(builder.close(&layout.target, Padding::None).map_err(|_| SIZE)?),
        };
        with.sink.bytes(rest, with.out);
        with.sink.close(
            PacketHead { metadata, class: packet.stream as usize, values: &builder.head },
            covers,
        );
        Ok(())
    }
}
