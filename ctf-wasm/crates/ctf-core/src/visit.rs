//! Reading the fields of an event or a packet.

use crate::machine::Machine;
use crate::program::{Align, Field, Kind, Op, Scalar};
use crate::{Bits, Fault, Program, Record, Visitor, Window, bits};

impl Field {
    /// The value of an integer of one word, in a run at this position. A sign is extended.
    #[inline(always)]
    pub fn word(&self, run: u64, window: Window<'_>) -> u64 {
        let Scalar { offset, bits, order, .. } = self.scalar;
        let word =
            bits::read_inline(window.bytes, run + u64::from(offset) - window.start, bits, order);
        if self.kind == Kind::Signed { bits::sign_extend(word, bits) as u64 } else { word }
    }
}

impl Program<'_> {
    /// Visits the header and the context of a packet of the stream class `stream`. `bytes` starts
    /// with the packet.
    pub fn visit_packet(
        &self,
        stream: u32,
        bytes: &[u8],
        slots: &mut [u64],
        header: &mut impl Visitor,
        context: &mut impl Visitor,
    ) -> Result<(), Fault> {
        let window = Window::new(bytes, 0);
        let mut machine = Machine::new(self, window, window.end(), slots);
        let position = machine.walk(self.packet_header, 0, header)?;
        machine.walk(self.streams[stream as usize].packet_context, position, context)?;
        Ok(())
    }

    /// Visits an event that a scan found: its header, then its contexts and payload. Returns the
    /// position of its end.
    ///
    /// Where [`Program::needs_packet_slots`] holds, `slots` must have last served this event's packet.
    #[inline(always)]
    pub fn visit_event<H: Visitor>(
        &self,
        stream: u32,
        record: &Record,
        window: Window<'_>,
        slots: &mut [u64],
        header: &mut H,
        body: &mut impl Visitor,
    ) -> Result<Bits, Fault> {
        let mut machine = Machine::new(self, window, window.end(), slots);
        let (stream, start) = (&self.streams[stream as usize], record.position.0);
        let quick = stream.quick_header.as_ref();
        let skipped =
            quick.filter(|_| !H::WANTS_FIELDS && !stream.needs_header_slots).and_then(|quick| {
                quick.end(start, |at, id| {
                    bits::read(window.bytes, at - window.start, id.bits, id.order)
                })
            });
        let position = match skipped {
            Some(end) => end,
            None => machine.run(stream.event_header, start, header, &mut ())?,
        };
        machine.run(self.bodies[record.class as usize], position, body, &mut ()).map(Bits)
    }

    /// The fields that lie at fixed offsets from [`Program::first_run_start`], in events of a class.
    #[doc(hidden)]
    pub fn first_run(&self, class: u32) -> Option<(Align, &[Field])> {
        match self.ops[self.bodies[class as usize] as usize] {
            Op::Run { align, fields, .. } => Some((align, fields.of(self.fields))),
            _ => None,
        }
    }

    /// [`Program::first_run`], if the class has no other fields.
    #[doc(hidden)]
    pub fn only_run(&self, class: u32) -> Option<(Align, &[Field])> {
        let next = self.ops.get(self.bodies[class as usize] as usize + 1);
        self.first_run(class).filter(|_| matches!(next, Some(Op::End)))
    }

    /// Visits one field of a run that starts at this position.
    #[doc(hidden)]
    #[inline]
    pub fn visit_field(&self, field: &Field, run: u64, window: Window<'_>, to: &mut impl Visitor) {
        let machine = Machine::new(self, window, window.end(), &mut []);
        machine.visit(field, run + u64::from(field.scalar.offset), to);
    }

    /// The bytes from the start of an event, rounded up, to a first run of this alignment, if they
    /// are the same for every event of the stream class.
    #[doc(hidden)]
    pub fn first_run_offset(&self, stream: u32, align: Align) -> Option<u64> {
        let quick = self.streams[stream as usize].quick_header.as_ref()?;
        let is_fixed = quick.ids == (0, u64::MAX)
            && quick.align.0 == 7
            && quick.tail_align.0.max(align.0) <= 7;
        let offset = align.apply(quick.tail_start() + u64::from(quick.tail_bits));
        (is_fixed && offset.is_multiple_of(8)).then_some(offset / 8)
    }

    /// Where the contexts and the payload of an event start, before any padding, if its header has
    /// the usual form.
    #[doc(hidden)]
    #[inline(always)]
    pub fn first_run_start(&self, stream: u32, record: &Record, window: Window<'_>) -> Option<u64> {
        self.streams[stream as usize].quick_header.as_ref()?.end(record.position.0, |at, id| {
            bits::read(window.bytes, at - window.start, id.bits, id.order)
        })
    }

    /// Whether events of this stream class take lengths or selectors from their packet's header or
    /// context. [`Program::read_packet`] and [`Program::visit_packet`] put those in the slots.
    #[inline]
    pub fn needs_packet_slots(&self, stream: u32) -> bool {
        self.streams[stream as usize].needs_packet_slots
    }
}
