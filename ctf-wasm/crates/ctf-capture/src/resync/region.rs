//! The bytes around damage: how likely each is as damage, and every event that could start in them.

use super::ResyncContext;
use crate::survey::is_text;
use ctf_core::{
    Bits, Cursor, Cycles, EventHeader, Fault, FaultKind, Halt, Record, Stop, TimeGuard, Window,
};
use std::ops::Range;

/// Runs of this length are taken for what they look like.
pub(super) const TEXT_RUN: usize = 8;
const FILL_RUN: usize = 32;
/// An event can start with this much fill, but not with more.
const LEADING_FILL: usize = 64;
const CHANCE_IN_TEXT: f32 = 1.0 / 64.0;
const CHANCE_IN_FILL: f32 = 0.98;

/// A header that decodes, and the event after it if that does too.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub start: Bits,
    pub header: EventHeader,
    /// `None` if it is only the start of an event, as when the id is not declared.
    pub class: Option<u32>,
    pub end: Bits,
    /// Whether the stream ends inside it.
    pub is_cut: bool,
    /// How unlikely damage is to hold its id, and its timestamp, in bits.
    pub id_surprise: f32,
    pub time_surprise: f32,
}

pub(super) struct Region<'a> {
    pub bytes: &'a [u8],
    /// The offset of the first byte from where positions count.
    first: u64,
    cursor: Cursor,
    pub stride: u64,
    /// The chance of each byte, were it damage.
    chances: Vec<f32>,
    /// From each byte: the lengths of the text and of the fill that start there.
    runs: Vec<[u16; 2]>,
}

impl<'a> Region<'a> {
    /// `bytes` starts with the byte that `cursor` is in.
    pub fn new(context: &ResyncContext<'_>, cursor: Cursor, bytes: &'a [u8]) -> Self {
        let first = cursor.position.floor_bytes();
        let stride = context.schema.program().event_alignment(cursor.stream).0;
        let mut runs = vec![[0_u16; 2]; bytes.len() + 1];
        let mut counts = [0_u32; 256];
        for (index, &byte) in bytes.iter().enumerate().rev() {
            let [text, fill] = runs[index + 1];
            let fill = if bytes.get(index + 1) == Some(&byte) { fill } else { 0 };
            runs[index] = [(is_text(byte), text), (matches!(byte, 0 | 0xff), fill)]
                .map(|(goes_on, length)| if goes_on { length.saturating_add(1) } else { 0 });
            counts[usize::from(byte)] += u32::from(usize::from(fill) < FILL_RUN);
        }
        // Damage is noise, or pieces of events, which are made of the bytes that events are.
        let total = counts.iter().sum::<u32>() as f32 + 64.0;
        let usual = counts.map(|count| 0.5 / 256.0 + 0.5 * (count as f32 + 0.25) / total);
        let is_last = first + bytes.len() as u64 >= cursor.end.ceil_bytes();
        let (mut text_end, mut fill_end) = (0, 0);
        let chance = |(index, &byte): (usize, &u8)| {
            let [text, fill] = runs[index].map(usize::from);
            if text >= TEXT_RUN {
                text_end = index + text;
            }
            if fill >= FILL_RUN || (is_last && fill > 4 && index + fill == bytes.len()) {
                fill_end = index + fill;
            }
            match usual[usize::from(byte)] {
                _ if index < fill_end => CHANCE_IN_FILL,
                usual if index < text_end => usual.max(CHANCE_IN_TEXT),
                usual => usual,
            }
        };
        let chances = bytes.iter().enumerate().map(chance).collect();
        Self {
            bytes,
            first,
            cursor: Cursor { guard: TimeGuard::OFF, ..cursor },
            stride,
            chances,
            runs,
        }
    }

    pub fn end(&self) -> Bits {
        self.window().end().min(self.cursor.end)
    }

    /// Whether the stream ends with it.
    pub fn is_last(&self) -> bool {
        self.end() == self.cursor.end
    }

    /// The index of the byte that holds `position`.
    pub fn index(&self, position: Bits) -> usize {
        ((position.floor_bytes() - self.first) as usize).min(self.bytes.len())
    }

    pub fn chance(&self, index: usize) -> f32 {
        self.chances[index]
    }

    pub fn text_length(&self, index: usize) -> usize {
        self.runs[index][0].into()
    }

    pub fn is_fill(&self, index: usize) -> bool {
        self.chances.get(index) == Some(&CHANCE_IN_FILL)
    }

    /// The bit of its byte that an event's payload starts at, and its bytes.
    pub fn payload(&self, event: &Candidate) -> (u8, Range<usize>) {
        ((event.header.end.0 % 8) as u8, self.index(event.header.end)..self.index(event.end))
    }

    /// The class and the end of the event at `position`, or why there is none.
    pub fn scan(
        &self,
        context: &mut ResyncContext<'_>,
        position: Bits,
    ) -> Result<(u32, Bits), Stop> {
        let (mut cursor, mut found) = (Cursor { position, ..self.cursor }, [Record::default()]);
        match context.schema.program().scan(&mut cursor, self.window(), context.slots, &mut found) {
            (0, stop) => Err(stop),
            _ => Ok((found[0].class, cursor.position)),
        }
    }

    pub fn fault(&self, context: &mut ResyncContext<'_>, position: Bits) -> Option<Fault> {
        let Err(Stop::Halt(Halt::Fault(fault))) = self.scan(context, position) else { return None };
        Some(fault)
    }

    /// In order. A header with an undeclared id counts only where an event ends.
    pub fn candidates(&self, context: &mut ResyncContext<'_>) -> Vec<Candidate> {
        let origin = self.cursor.position.0.next_multiple_of(self.stride);
        let mut is_end =
            vec![false; ((self.end().0.saturating_sub(origin)) / self.stride) as usize + 2];
        is_end[0] = true;
        let mut found = Vec::new();
        for (place, start) in
            (origin..self.end().0).step_by(self.stride as usize).map(Bits).enumerate()
        {
            if usize::from(self.runs[self.index(start)][1]) > LEADING_FILL && !is_end[place] {
                continue;
            }
            let scanned = self.scan(context, start);
            let cut = match scanned {
                Err(Stop::Halt(Halt::Fault(Fault {
                    kind: FaultKind::PastEnd(_), class, ..
                }))) if is_end[place] && self.is_last() => class,
                _ => None,
            };
            let event = scanned.ok().or(cut.map(|class| (class, self.end())));
            if event.is_none() && !is_end[place] {
                continue;
            }
            let program = context.schema.program();
            let Some(header) =
                program.read_event_header(self.cursor.stream, start, self.window(), context.slots)
            else {
                continue;
            };
            if let Some((_, end)) = event {
                is_end[(end.0 - origin).div_ceil(self.stride) as usize] = true;
            }
            let bytes = self.index(start)..self.index(Bits::from_bytes(header.end.ceil_bytes()));
            let surprise: f32 =
                self.chances[bytes.clone()].iter().map(|chance| -chance.log2()).sum();
            let for_bits = |bits: u32| surprise * bits as f32 / (8 * bytes.len().max(1)) as f32;
            found.push(Candidate {
                start,
                header,
                class: event.map(|(class, _)| class),
                end: event.map_or(header.end, |(_, end)| end),
                is_cut: cut.is_some(),
                id_surprise: for_bits(header.id_bits),
                time_surprise: for_bits(header.timestamp_bits),
            });
        }
        found
    }

    fn window(&self) -> Window<'a> {
        Window::new(self.bytes, self.first)
    }
}

impl Candidate {
    /// The clock after its header.
    pub fn time(&self, clock: Cycles) -> Cycles {
        clock.advanced_to(self.header.timestamp, self.header.timestamp_bits)
    }

    pub fn step(&self, clock: Cycles) -> u64 {
        self.time(clock).0.wrapping_sub(clock.0)
    }
}
