//! Events read one after another from a place that may not be the start of one.

use super::ResyncContext;
use super::scale::TimeScale;
use crate::source::{ByteSource, Need};
use crate::survey::{fill_length, is_text};
use crate::trial::LOOKAHEAD;
use ctf_core::{Bits, Cursor, Cycles, Fault, FaultKind, Halt, Record, Stop, TimeGuard, Window};

/// A chain has this many events however long they are, and no more than that many.
const FEWEST_EVENTS: usize = 2;
const MOST_EVENTS: usize = 64;
/// So many printable bytes in a row, from one of an event's first bytes, suggest a console's text.
pub(super) const TEXT_BYTES: usize = 16;
const TEXT_STARTS: usize = 4;
/// Fill is not measured beyond this, which is enough to be sure of it.
const CERTAIN_FILL: usize = 256;

/// One event of a chain.
#[derive(Clone, Copy, Debug)]
pub(super) struct ChainedEvent {
    pub start: Bits,
    pub end: Bits,
    pub class: u32,
    pub time: Cycles,
    /// From the time before. A step back counts as a very long one.
    pub step: u64,
    looks_like_text: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ChainEnd {
    /// It was not followed further.
    Open,
    /// With the stream.
    Clean,
    /// With the stream, in the middle of an event.
    Cut,
    /// In zeros or erased flash.
    Fill,
    /// In a fault or text.
    Broken,
}

#[derive(Clone, Debug)]
pub(super) struct EventChain {
    pub links: Vec<ChainedEvent>,
    pub ending: ChainEnd,
}

impl EventChain {
    /// `has_past` says that the cursor's clock comes from an event, so that the first step counts.
    pub fn follow(
        context: &mut ResyncContext<'_>,
        scale: &TimeScale,
        from: &Cursor,
        has_past: bool,
        source: &impl ByteSource,
    ) -> Result<Self, Need> {
        let (program, first_byte) = (context.schema.program(), from.position.floor_bytes());
        let offset = context.offset + first_byte;
        let bytes = source.get(offset, LOOKAHEAD + CERTAIN_FILL)?;
        let mut cursor = Cursor { guard: TimeGuard::OFF, ..*from };
        let mut links: Vec<ChainedEvent> = Vec::new();
        let ending = loop {
            let is_required = links.len() < FEWEST_EVENTS;
            let visible = if is_required { bytes } else { &bytes[..bytes.len().min(LOOKAHEAD)] };
            let (before, mut record) = (cursor, [Record::default()]);
            let (count, stop) = program.scan(
                &mut cursor,
                Window::new(visible, first_byte),
                context.slots,
                &mut record,
            );
            let skipped = (before.position.floor_bytes() - first_byte) as usize;
            if stop != Stop::End || count > 0 {
                source.get(offset, skipped + CERTAIN_FILL)?;
            }
            let rest = &bytes[skipped.min(bytes.len())..bytes.len().min(skipped + CERTAIN_FILL)];
            let reaches_end = |length: usize| {
                before.position.floor_bytes() + length as u64 == from.end.ceil_bytes()
            };
            let fill = fill_length(rest);
            match stop {
                _ if count == 1 => {}
                Stop::Halt(Halt::NeedMore(end)) if is_required => {
                    return Err(Need::up_to(
                        context.offset + end.ceil_bytes(),
                        offset,
                        bytes.len(),
                    ));
                }
                Stop::Halt(Halt::Fault(Fault { kind: FaultKind::PastEnd(_), .. }))
                    if reaches_end(rest.len()) =>
                {
                    break ChainEnd::Cut;
                }
                Stop::Halt(Halt::Fault(_)) if fill == CERTAIN_FILL || reaches_end(fill) => {
                    break ChainEnd::Fill;
                }
                Stop::Halt(Halt::Fault(_)) => break ChainEnd::Broken,
                Stop::End => break ChainEnd::Clean,
                _ => break ChainEnd::Open,
            }
            let length = (cursor.position.ceil_bytes() - before.position.floor_bytes()) as usize;
            let step = cursor.clock.0.wrapping_sub(before.clock.0);
            if fill >= length.min(CERTAIN_FILL)
                && scale.is_blank(step, length, fill, reaches_end(fill))
            {
                break ChainEnd::Fill;
            }
            let looks_like_text = rest
                .windows(TEXT_BYTES)
                .take(TEXT_STARTS)
                .any(|run| run.iter().all(|&byte| is_text(byte)));
            links.push(ChainedEvent {
                start: before.position,
                end: cursor.position,
                class: record[0].class,
                time: cursor.clock,
                step,
                looks_like_text,
            });
            if links.len() == MOST_EVENTS {
                break ChainEnd::Open;
            }
        };
        Ok(Self { links, ending }.without_text(scale, has_past))
    }

    /// Text can decode as events and end just where a true one starts. Its times give it away.
    fn without_text(mut self, scale: &TimeScale, has_past: bool) -> Self {
        let is_out_of_time = |index: usize| {
            let texts = self.links[index..].iter().take_while(|link| link.looks_like_text).count();
            let Some(detour) = self.links.get(index..=index + texts) else {
                return self.ending != ChainEnd::Open && scale.is_long(self.links[index].step);
            };
            match index > 0 || has_past {
                true => scale.spans_period(detour.iter().map(|link| link.step)),
                false => detour[1..].iter().any(|link| scale.is_long(link.step)),
            }
        };
        let mut texts = (0..self.links.len()).filter(|&index| self.links[index].looks_like_text);
        if let Some(first) = texts.find(|&index| scale.has_time() && is_out_of_time(index)) {
            self.links.truncate(first);
            self.ending = ChainEnd::Broken;
        }
        self
    }
}

impl TimeScale {
    /// Whether an event of nothing but fill, in a run of `fill` such bytes, is unwritten memory.
    fn is_blank(&self, step: u64, length: usize, fill: usize, reaches_end: bool) -> bool {
        let is_run = fill >= (2 * length).clamp(16, CERTAIN_FILL) || (reaches_end && fill > length);
        self.has_time()
            && if step == 0 {
                fill == CERTAIN_FILL
            } else {
                is_run || (self.is_wide() && self.is_long(step))
            }
    }
}
