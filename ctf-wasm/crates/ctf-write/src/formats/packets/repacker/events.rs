//! Adding events to the packet in hand: copied where their bytes can stay, and otherwise encoded.

use super::{RepackContext, RepackResult, Repacker};
use crate::formats::packets::layout::OutputLayout;
use crate::formats::packets::sink::{PacketSink, Rest};
use ctf_core::{Bits, Cursor, Cycles, Record, Role, Window};
use ctf_encode::{Closed, NeededBits};
use ctf_read::{Event, Events};

const WRAP: &str = "the timestamps are too narrow to span what is left out";

impl Repacker {
    /// `events` are all of the packet in hand.
    pub(super) fn add_all<S: PacketSink>(
        &mut self,
        events: Events<'_>,
        with: &mut RepackContext<'_, S>,
    ) -> RepackResult {
        let (records, mut index, mut reach) = (events.records(), 0, 1);
        while index < records.len() {
            if with.layout.lateness > 0 {
                self.add_sorted(&events.get(index), records[index].cycles, with)?;
                index += 1;
                continue;
            }
            self.open_for(records[index].cycles, with)?;
            // The look-ahead doubles after each success, so a sparse filter wastes little of it.
            let (event, rest) =
                (events.get(index), &records[index..records.len().min(index + reach)]);
            let added = match with.layout.translator().is_some() {
                true if self.translate(&event, rest[0].cycles, with) => {
                    let (target, class) = (with.layout.target.metadata(), event.class_index());
                    self.builder.add(target, class, &self.raw_pair.1).is_ok().into()
                }
                true => 0,
                false => self.keep(&event, rest, with)?,
            };
            reach = if added == rest.len() && !S::WANTS_VALUES {
                records.len().min(2 * reach)
            } else {
                1
            };
            match added {
                0 => self.leave_out(&event, with),
                _ => {
                    self.note(event.class_index(), rest[..added].iter().map(|its| its.cycles), with)
                }
            }
            index += added.max(1);
        }
        Ok(())
    }

    /// Opens a packet for an event at `time`, unless one is open.
    #[inline]
    pub(super) fn open_for<S: PacketSink>(
        &mut self,
        time: Cycles,
        with: &mut RepackContext<'_, S>,
    ) -> RepackResult {
        if self.output.is_some() {
            return Ok(());
        }
        // Babeltrace prints no number for what a stream's first packet has lost, so an empty one
        // leads.
        let has_lost =
            self.losses.lost_events > 0 || with.layout.shows_breaks && self.losses.lost_packets > 0;
        if self.can_count_losses(with.layout) && self.out_streams.is_empty() && has_lost {
            let losses = std::mem::take(&mut self.losses);
            self.open(Some(time), with)?;
            self.seal(with)?;
            self.losses = losses;
        }
        self.open(Some(time), with)
    }

    pub(super) fn leave_out<S: PacketSink>(
        &mut self,
        event: &Event<'_>,
        with: &mut RepackContext<'_, S>,
    ) {
        if let Some(input) = &mut self.input {
            input.is_whole = false;
            with.out.leave_out(&self.set, input.stream, event);
        }
    }

    /// Events at these times have been added, of which the first has the class with this index.
    pub(super) fn note<S: PacketSink>(
        &mut self,
        class: usize,
        times: impl Iterator<Item = Cycles>,
        with: &mut RepackContext<'_, S>,
    ) {
        let Some(output) = &mut self.output else { return };
        for time in times {
            let (first, last) = output.times.unwrap_or((time, time));
            (output.clock, output.times) = (time, Some((first.min(time), last.max(time))));
        }
        let metadata = with.layout.target.metadata();
        with.sink.event(metadata, class, &self.raw_pair.1);
        if let Some(bytes) = self.builder.spill(metadata) {
            with.sink
                .bytes(Rest::Built(Closed { bytes: &bytes, padding: 0, head: None }), with.out);
        }
    }

    /// Puts the event's new values in the second of `raw_pair`. Returns false if it is over a limit.
    pub(super) fn translate<S: PacketSink>(
        &mut self,
        event: &Event<'_>,
        time: Cycles,
        with: &mut RepackContext<'_, S>,
    ) -> bool {
        let ((read, written), class) = (&mut self.raw_pair, event.class_index());
        let mut needed = NeededBits::new();
        let Some(translator) = with.layout.translator().filter(|_| read.record_event(event, false))
        else {
            return false;
        };
        translator.event(class, time, read, written, &mut needed);
        with.layout.widen(needed);
        true
    }

    /// Adds `event` in the trace's own layout, and those of `records` that can be copied with it.
    /// Returns their number, which is zero if it is over a limit.
    fn keep<S: PacketSink>(
        &mut self,
        event: &Event<'_>,
        records: &[Record],
        with: &mut RepackContext<'_, S>,
    ) -> Result<usize, &'static str> {
        let mut run = self.run_of(event, records, with.layout);
        let (metadata, head) = (event.metadata(), &self.builder.head);
        let is_wide = |cell| head.stored_bits(metadata, cell) >= 64;
        if run.is_none() && self.is_cut && head.with_role(metadata, Role::Timestamp).any(is_wide) {
            // A new packet has the full time in its context.
            self.input.as_ref().and_then(|input| input.packet.size).ok_or(WRAP)?;
            self.close(with)?;
            self.open(Some(records[0].cycles), with)?;
            run = self.run_of(event, records, with.layout);
        }
        let (Bits(from), Bits(to), (count, Bits(end))) =
            (event.position(), self.builder.position(), run.ok_or(WRAP)?);
        let Some(input) = &mut self.input else { return Ok(0) };
        input.is_whole &= from == to;
        let keeps_padding =
            |its: &Record| (from ^ to) & (with.layout.alignments[its.class as usize] - 1) == 0;
        let can_copy =
            input.is_whole || from % 8 == 0 && records[..count].iter().all(keeps_padding);
        if (S::WANTS_VALUES || !can_copy) && !self.raw_pair.1.record_event(event, true) {
            return Ok(0);
        }
        if can_copy {
            self.builder.copy(event.bytes_onwards(), Bits(end - from));
            return Ok(count);
        }
        Ok(self.builder.add(metadata, event.class_index(), &self.raw_pair.1).is_ok().into())
    }

    /// How many of `records` lie one after another from `event` on and would get the right times
    /// from a reader of the output, and where those end.
    fn run_of(
        &mut self,
        event: &Event<'_>,
        records: &[Record],
        layout: &OutputLayout,
    ) -> Option<(usize, Bits)> {
        let (program, position) = (layout.source.program(), event.position());
        let start = program.cursor(&self.input.as_ref()?.packet, Cycles(0));
        let mut cursor =
            Cursor { position, end: Bits::UNBOUNDED, clock: self.output.as_ref()?.clock, ..start };
        // Our readers would take a long step that a cut has made for a late event, or a restart.
        let period = layout
            .source
            .event_period(start.stream)
            .filter(|&period| self.is_cut && period >= 1 << 16);
        let is_sized = self.input.as_ref()?.packet.size.is_some();
        let longest =
            period.map(|period| if is_sized { period - period / 256 - 1 } else { period / 16 });
        cursor.guard.longest_step = longest
            .filter(|_| self.output.as_ref().is_some_and(|its| its.times.is_some()))
            .unwrap_or(u64::MAX);
        let window = Window::new(event.bytes_onwards(), position.floor_bytes());
        self.found.resize(records.len(), Record::default());
        let (scanned, _) = program.scan(&mut cursor, window, &mut self.slots, &mut self.found);
        let (found, is_timed) = (&self.found[..scanned], event.cycles().is_some());
        let is_same = |(a, b): &(&Record, &Record)| {
            a.position == b.position && (a.cycles == b.cycles || !is_timed)
        };
        let count = found.iter().zip(records).take_while(is_same).count();
        (count > 0).then(|| (count, found.get(count).map_or(cursor.position, |next| next.position)))
    }
}
