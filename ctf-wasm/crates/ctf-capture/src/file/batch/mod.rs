//! Events that a scan found, and views of them.

mod kept;

pub use kept::KeptEvents;

use super::ClassGroups;
use super::buffers::Buffer;
use crate::Schema;
use ctf_core::program::Align;
use ctf_core::{Bits, ColumnCursor, Cycles, Nanos, Record, Visitor, Window};
use ctf_metadata::{EventClass, FieldError, Fields, FromValue, Metadata, ValueCollector};
use std::cell::RefCell;
use std::ops::Range;

/// A packet that starts in a batch, or has events in it.
#[derive(Clone, Debug)]
struct BatchPacket {
    offset: u64,
    stream: u32,
    /// Its header and context, in [`Batch::heads`].
    head: Range<usize>,
    starts_here: bool,
}

#[derive(Debug)]
pub(crate) struct Batch {
    records: Vec<Record>,
    pub count: usize,
    /// Whether its events are of one packet that was unpacked.
    pub is_unpacked: bool,
    packets: Vec<BatchPacket>,
    /// Copied, because a large packet's start leaves the window before its last events enter.
    heads: Vec<u8>,
    /// Slots for visitors, and the offset of the packet whose header they last served.
    slots: RefCell<(Vec<u64>, Option<u64>)>,
}

impl Batch {
    pub fn new(schema: &Schema, capacity: usize) -> Self {
        let (records, slots) =
            (vec![Record::default(); capacity], RefCell::new((schema.slots(), None)));
        Self {
            records,
            count: 0,
            is_unpacked: false,
            packets: Vec::new(),
            heads: Vec::new(),
            slots,
        }
    }

    pub fn clear(&mut self) {
        self.count = 0;
        self.packets.clear();
        self.heads.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0 && !self.packets.iter().any(|packet| packet.starts_here)
    }

    #[inline]
    pub fn add_packet(&mut self, offset: u64, stream: u32, head: &[u8], starts_here: bool) {
        let place = self.heads.len()..self.heads.len() + head.len();
        self.packets.push(BatchPacket { offset, stream, head: place, starts_here });
        self.heads.extend_from_slice(head);
    }

    /// The tag for records of the packet at `offset`.
    #[inline]
    pub fn tag(&mut self, offset: u64, stream: u32, head: &[u8]) -> u32 {
        if self.packets.last().is_none_or(|last| last.offset != offset) {
            self.add_packet(offset, stream, head, false);
        }
        self.packets.len() as u32 - 1
    }

    /// Calls `amend` with each record and the offset of its packet.
    pub fn amend(&mut self, mut amend: impl FnMut(u64, &mut Record)) {
        for record in &mut self.records[..self.count] {
            amend(self.packets[record.tag as usize].offset, record);
        }
    }

    pub fn free(&mut self) -> &mut [Record] {
        &mut self.records[self.count..]
    }

    pub fn events<'a>(&'a self, schema: &'a Schema, buffer: &'a Buffer) -> Events<'a> {
        Events { schema, batch: self, buffer, records: &self.records[..self.count] }
    }
}

/// Consecutive events of one file. Their fields are read on demand.
#[derive(Clone, Copy, Debug)]
pub struct Events<'a> {
    schema: &'a Schema,
    batch: &'a Batch,
    buffer: &'a Buffer,
    records: &'a [Record],
}

impl<'a> Events<'a> {
    /// The schema of their trace.
    pub fn schema(&self) -> &'a Schema {
        self.schema
    }

    /// The class and the cycles of each.
    #[inline]
    pub fn records(&self) -> &'a [Record] {
        self.records
    }

    /// The earliest and the latest of their times.
    pub fn time_range(&self) -> Option<(Nanos, Nanos)> {
        self.time_range_if(self.are_in_order())
    }

    /// [`Events::time_range`], given the result of [`Events::are_in_order`].
    #[doc(hidden)]
    pub fn time_range_if(&self, are_in_order: bool) -> Option<(Nanos, Nanos)> {
        let join = |a: (Nanos, Nanos), b: (Nanos, Nanos)| (a.0.min(b.0), a.1.max(b.1));
        // Usually one clock times them all, and only two times need converting.
        let (first, others) = self.batch.packets.split_first()?;
        if others.iter().any(|other| other.stream != first.stream) {
            return self
                .iter()
                .filter_map(|event| event.time())
                .map(|time| (time, time))
                .reduce(join);
        }
        let (earliest, latest) = if are_in_order {
            (self.records.first()?.cycles, self.records.last()?.cycles)
        } else {
            let cycles = || self.records.iter().map(|record| record.cycles);
            (cycles().min()?, cycles().max()?)
        };
        self.schema.nanos(first.stream, earliest).zip(self.schema.nanos(first.stream, latest))
    }

    /// Whether one clock times them all, and never steps back.
    pub fn are_in_order(&self) -> bool {
        // With no way out of the loop, it unrolls.
        let step =
            |(last, is_back), record: &Record| (record.cycles, is_back | (record.cycles < last));
        self.batch.packets.is_sorted_by(|a, b| a.stream == b.stream)
            && !self.records.iter().fold((Cycles(0), false), step).1
    }

    /// The events with these records, which are copies of some of theirs.
    #[inline]
    pub fn with_records(self, records: &'a [Record]) -> Self {
        Self { records, ..self }
    }

    /// The events in `range`.
    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        Self { records: &self.records[range], ..self }
    }

    /// Visits the header and the context of each packet that starts in the batch that they are
    /// from, even one with no events.
    pub fn visit_packets(&self, header: &mut impl Visitor, context: &mut impl Visitor) {
        for packet in self.batch.packets.iter().filter(|packet| packet.starts_here) {
            self.visit_packet(packet, header, context);
        }
    }

    /// Each packet that starts in the batch: its offset, its head, and the events before it.
    #[doc(hidden)]
    pub fn packet_starts(&self) -> impl Iterator<Item = (u64, &'a [u8], usize)> {
        let starts = (0..).zip(&self.batch.packets).filter(|(_, packet)| packet.starts_here);
        starts.map(|(tag, packet)| {
            let before = self.records.partition_point(|record| record.tag < tag);
            (packet.offset, &self.batch.heads[packet.head.clone()], before)
        })
    }

    fn visit_packet(
        &self,
        packet: &BatchPacket,
        header: &mut impl Visitor,
        context: &mut impl Visitor,
    ) {
        let (slots, served) = &mut *self.batch.slots.borrow_mut();
        let head = &self.batch.heads[packet.head.clone()];
        let visited =
            self.schema.program().visit_packet(packet.stream, head, slots, header, context);
        debug_assert_eq!(visited, Ok(()), "the packet was read before");
        *served = Some(packet.offset);
    }

    /// Visits the values of all the events, in no particular order, and without announcing arrays
    /// and options. This is several times as fast as visiting each. `groups` is scratch space.
    pub fn visit_columns(
        &self,
        groups: &mut ClassGroups,
        header: &mut impl Visitor,
        body: &mut impl Visitor,
    ) {
        self.visit_columns_of(|_| true, groups, header, body);
    }

    /// [`Events::visit_columns`] for the classes whose index `is_wanted`.
    #[doc(hidden)]
    pub fn visit_columns_of(
        &self,
        is_wanted: impl Fn(usize) -> bool,
        groups: &mut ClassGroups,
        header: &mut impl Visitor,
        body: &mut impl Visitor,
    ) {
        let (program, bytes) = (self.schema.program(), self.buffer.padded());
        self.by_class(groups, |classes, cursors, slots| {
            if is_wanted(classes.1 as usize) {
                program.visit_columns(classes, cursors, bytes, slots, header, body);
            }
        });
    }

    /// Visits the contexts and payloads of many events of one class at a time, after calling
    /// `start` with the index of that class. Each field gets its values in the order of the events,
    /// and each array its length before its elements.
    pub fn visit_by_class<V: Visitor>(
        &self,
        groups: &mut ClassGroups,
        body: &mut V,
        start: impl Fn(&mut V, usize),
    ) {
        self.by_class(groups, |classes, cursors, slots| {
            start(body, classes.1 as usize);
            self.schema.program().visit_body_columns(
                classes,
                cursors,
                self.buffer.padded(),
                slots,
                body,
            );
        });
    }

    #[inline(always)]
    fn by_class(
        &self,
        groups: &mut ClassGroups,
        mut visit: impl FnMut((u32, u32), &mut [ColumnCursor], &mut [u64]),
    ) {
        let Self { schema, batch, buffer, records } = *self;
        let (program, packets, origin) = (schema.program(), &batch.packets[..], buffer.offset);
        let mut visit = |class: u32, cursors: &mut [ColumnCursor]| {
            let classes = (schema.metadata().events[class as usize].stream as u32, class);
            visit(classes, cursors, &mut batch.slots.borrow_mut().0);
        };
        let cursor = move |record: &Record| {
            let packet = packets[record.tag as usize].offset.wrapping_sub(origin);
            (record.class, ColumnCursor::new(packet as i64, record.position))
        };
        if !batch.packets.iter().any(|packet| program.needs_packet_slots(packet.stream)) {
            return groups.gather(records.iter().map(cursor), &mut visit);
        }
        for records in records.chunk_by(|a, b| a.tag == b.tag) {
            self.visit_packet(&batch.packets[records[0].tag as usize], &mut (), &mut ());
            groups.gather(records.iter().map(cursor), &mut visit);
        }
    }

    /// The bytes that are in memory, and where among them the packet of this event starts. That
    /// wraps if it lies before them.
    #[doc(hidden)]
    #[inline]
    pub fn bytes_of_packet(&self, event: &Event<'_>) -> (&'a [u8], u64) {
        (self.buffer.padded(), event.packet_offset().wrapping_sub(self.buffer.offset))
    }

    /// The event at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Event<'_> {
        let record = &self.records[index];
        Event { events: self, record, packet: &self.batch.packets[record.tag as usize] }
    }

    /// Each event, in order.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Event<'_>> + ExactSizeIterator {
        (0..self.records.len()).map(|index| self.get(index))
    }
}

/// One event.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    events: &'a Events<'a>,
    record: &'a Record,
    packet: &'a BatchPacket,
}

impl<'a> Event<'a> {
    /// The model of its trace.
    #[inline]
    pub fn metadata(&self) -> &'a Metadata {
        self.events.schema.metadata()
    }

    /// This event alone, as [`Events`].
    #[doc(hidden)]
    #[inline]
    pub fn alone(&self) -> Events<'a> {
        self.events.with_records(std::slice::from_ref(self.record))
    }

    /// The index of its class.
    #[inline]
    pub fn class_index(&self) -> usize {
        self.record.class as usize
    }

    /// Its class.
    #[inline]
    pub fn class(&self) -> &'a EventClass {
        &self.metadata().events[self.class_index()]
    }

    /// The value of its stream's clock, if there is one.
    #[inline]
    pub fn cycles(&self) -> Option<Cycles> {
        self.events.schema.streams[self.packet.stream as usize].clock.map(|_| self.record.cycles)
    }

    /// Its time, if its stream has a clock.
    #[inline]
    pub fn time(&self) -> Option<Nanos> {
        self.events.schema.nanos(self.packet.stream, self.record.cycles)
    }

    /// The offset in the file of its packet.
    #[inline]
    pub fn packet_offset(&self) -> u64 {
        self.packet.offset
    }

    /// Its place in its packet.
    #[inline]
    pub fn position(&self) -> Bits {
        self.record.position
    }

    /// The offset in the file of the byte that it starts in.
    pub fn offset(&self) -> u64 {
        self.packet.offset + self.record.position.floor_bytes()
    }

    /// The header and the context of its packet, as they are stored.
    #[doc(hidden)]
    pub fn packet_head(&self) -> &'a [u8] {
        &self.events.batch.heads[self.packet.head.clone()]
    }

    /// Its bytes, from the one that it starts in, and some that follow them.
    #[doc(hidden)]
    #[inline]
    pub fn bytes_onwards(&self) -> &'a [u8] {
        self.events.buffer.at(self.offset())
    }

    /// Its bytes from the start of its class's first run of fields, which has this alignment, if
    /// that is on a byte and can be found without a visit.
    #[doc(hidden)]
    #[inline(always)]
    pub fn first_run_bytes(&self, align: Align) -> Option<&'a [u8]> {
        let (run, _) = self.first_run(align).filter(|(run, _)| run.is_multiple_of(8))?;
        self.bytes_onwards().get((run / 8 - self.record.position.floor_bytes()) as usize..)
    }

    /// Likewise the position of that run, at any bit, and a window from the event on.
    #[doc(hidden)]
    #[inline(always)]
    pub fn first_run(&self, align: Align) -> Option<(u64, Window<'a>)> {
        let Self { events: Events { schema, buffer, .. }, record, packet } = self;
        let start = record.position.floor_bytes();
        let window = Window::new(buffer.at(packet.offset + start), start);
        Some((
            align.apply(schema.program().first_run_start(packet.stream, record, window)?),
            window,
        ))
    }

    /// Whether its packet was decrypted or decompressed, so that the file has other bytes.
    #[doc(hidden)]
    pub fn is_unpacked(&self) -> bool {
        self.events.batch.is_unpacked
    }

    /// The name of its class, if that has one.
    pub fn name(&self) -> Option<&'a str> {
        self.class().name.as_deref()
    }

    /// The field at a path, as [`Fields::get`] finds it. Each call decodes the whole event.
    pub fn field<T: FromValue>(&self, path: &str) -> Result<T, FieldError> {
        self.fields()?.get(path)
    }

    /// The values of its payload and its contexts. [`Event::visit`] is many times as fast.
    pub fn fields(&self) -> Result<Fields, FieldError> {
        let mut collector = ValueCollector::new(self.metadata());
        self.visit_packet(&mut (), &mut collector);
        self.visit(&mut (), &mut collector);
        collector.finish()
    }

    /// Visits the header and the context of its packet.
    pub fn visit_packet(&self, header: &mut impl Visitor, context: &mut impl Visitor) {
        self.events.visit_packet(self.packet, header, context);
    }

    /// Visits its header, and then its contexts and payload.
    #[inline]
    pub fn visit(&self, header: &mut impl Visitor, body: &mut impl Visitor) {
        let Self { events: Events { schema, batch, buffer, .. }, record, packet } = self;
        let program = schema.program();
        if program.needs_packet_slots(packet.stream)
            && batch.slots.borrow().1 != Some(packet.offset)
        {
            self.visit_packet(&mut (), &mut ());
        }
        let start = record.position.floor_bytes();
        let window = Window::new(buffer.at(packet.offset + start), start);
        let slots = &mut batch.slots.borrow_mut().0;
        let visited = program.visit_event(packet.stream, record, window, slots, header, body);
        debug_assert!(visited.is_ok(), "the event was scanned before");
    }
}
