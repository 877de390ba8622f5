//! Recognising, in compiled instructions, the shapes that the scan has faster ways for.

use super::Compiled;
use ctf_core::program::{
    Align, Body, Case, Entry, Hop, Length, Op, Pick, QuickHeader, Rows, Scalar, Stride, Target,
};
use ctf_core::{ByteOrder, Role};
use std::ops::Range;

pub(super) const ABSENT: Scalar =
    Scalar { offset: 0, bits: 0, order: ByteOrder::Little, reversed: false };

/// See [`Entry::size`](ctf_core::program::Entry::size).
pub(super) fn whole_size(header: &QuickHeader, body: Body) -> Option<u32> {
    let Body::Fixed { align, bits } = body else { return None };
    let lead = header.tail_align.apply(header.lead_bits.into());
    let size = align.apply(lead + u64::from(header.tail_bits)) + u64::from(bits);
    size.try_into().ok().filter(|_| header.tail_align.0.max(align.0) <= header.align.0)
}

pub(super) fn hop(header: &QuickHeader, &Entry { class, size, .. }: &Entry) -> Option<Hop> {
    let padded = header.picks.map(|_| header.align.apply(size.into()))?;
    let (bytes, slack) =
        ((padded / 8).try_into().ok()?, (padded - u64::from(size)).try_into().ok()?);
    Some(Hop { class, bytes, slack })
}

fn with_picks(header: QuickHeader) -> QuickHeader {
    let pick = |&Scalar { offset, bits, .. }, start: u64| {
        let (byte, skip) = ((start + u64::from(offset)) / 8, (start as u32 + offset) % 8);
        let rest = 64_u32.checked_sub(skip + bits).filter(|_| byte < Pick::REACH as u64)?;
        let shift = if header.order == ByteOrder::Big { rest } else { skip };
        let mask = u64::MAX.checked_shr(64 - bits).unwrap_or(0);
        Some(Pick { byte: byte as u8, shift: shift as u8, mask })
    };
    let picks = pick(&header.id, 0).zip(pick(&header.timestamp, header.tail_start()));
    let is_bytewise = header.align.0 >= header.tail_align.0.max(7);
    QuickHeader { picks: picks.filter(|_| is_bytewise).map(Into::into), ..header }
}

/// A run whose only roles are an id and a timestamp.
struct HeaderRun {
    align: Align,
    bits: u32,
    fields: Rows,
    id: Scalar,
    timestamp: Scalar,
}

impl Compiled {
    /// The alignment and size of these instructions' fields, if they never vary.
    pub(super) fn fixed_size(&self, ops: Range<u32>) -> Option<(Align, u32)> {
        let (mut leading, mut total, mut next) = (Align::NONE, 0_u64, ops.start);
        while next < ops.end {
            let (bits, after) = match self.ops[next as usize] {
                Op::Run { align, bits, .. } if align == Align::NONE || next == ops.start => {
                    leading = Align(leading.0 | align.0);
                    (bits.into(), next + 1)
                }
                Op::Scalars { length: Length::Fixed(length), stride, element, .. } => {
                    let bits = self.fields[element as usize].scalar.bits;
                    (Stride { padded: stride, bits }.total(length), next + 1)
                }
                Op::Loop { length: Length::Fixed(length), stride: Some(stride), exit, .. } => {
                    (stride.total(length), exit)
                }
                _ => return None,
            };
            (total, next) = (total.checked_add(bits)?, after);
        }
        Some((leading, total.try_into().ok()?))
    }

    /// For the event header that is the last stretch compiled, and starts at `first`.
    pub(super) fn quick_header(&self, first: u32) -> Option<QuickHeader> {
        let every_id = (0, u64::MAX);
        let (lead, tail, ids) = match self.ops[first as usize..] {
            [Op::End] => (self.part(None)?, None, every_id),
            [run, Op::End] => (self.part(Some(run))?, None, every_id),
            [run @ Op::Run { saves, .. }, Op::Switch { selector, cases, .. }, ..] => {
                let lead = self.part(Some(run))?;
                let selects = |save: &ctf_core::program::Save| {
                    save.target == Target::Slot(selector) && save.scalar == lead.id
                };
                saves.of(&self.saves).iter().find(|save| selects(save))?;
                let (tail, case) = self.compact_form(cases)?;
                (lead, Some(tail), (case.low, case.high))
            }
            _ => return None,
        };
        let (lead_bits, lead_fields, tail) = match tail {
            Some(tail) if lead.timestamp == ABSENT => (lead.bits, lead.fields, tail),
            Some(_) => return None,
            None => (0, Rows::default(), HeaderRun { align: Align::NONE, ..lead }),
        };
        let (id, timestamp) = (lead.id, tail.timestamp);
        let order = if id == ABSENT { timestamp.order } else { id.order };
        (timestamp == ABSENT || timestamp.order == order).then(|| {
            with_picks(QuickHeader {
                ids,
                order,
                align: lead.align,
                id,
                lead_bits,
                lead_fields,
                tail_align: tail.align,
                timestamp,
                tail_bits: tail.bits,
                tail_fields: tail.fields,
                picks: None,
            })
        })
    }

    /// Among the options that end the header with one run and no new id, that of the most ids.
    fn compact_form(&self, cases: Rows) -> Option<(HeaderRun, Case)> {
        let form = |case: &Case| match self.ops[case.first as usize..] {
            [run, Op::Leave { exit, .. }, ..] if self.ops[exit as usize] == Op::End => {
                self.part(Some(run)).filter(|part| part.id == ABSENT).map(|part| (part, *case))
            }
            _ => None,
        };
        cases.of(&self.cases).iter().filter_map(form).max_by_key(|(_, case)| case.high - case.low)
    }

    fn part(&self, op: Option<Op>) -> Option<HeaderRun> {
        let mut part = HeaderRun {
            align: Align::NONE,
            bits: 0,
            fields: Rows::default(),
            id: ABSENT,
            timestamp: ABSENT,
        };
        let Some(op) = op else { return Some(part) };
        let Op::Run { align, bits, fields, saves } = op else { return None };
        for save in saves.of(&self.saves) {
            let scalar = match save.target {
                Target::Role(Role::EventClassId) if !save.signed => &mut part.id,
                Target::Role(Role::Timestamp) => &mut part.timestamp,
                Target::Role(_) => return None,
                Target::Slot(_) | Target::PositionSlot(_) => continue,
            };
            if std::mem::replace(scalar, save.scalar) != ABSENT || !save.scalar.is_word() {
                return None;
            }
        }
        Some(HeaderRun { align, bits, fields, ..part })
    }
}
