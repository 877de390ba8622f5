//! Recognising, in compiled instructions, the shapes that the scan has faster ways for.

use super::Compiled;
use ctf_core::program::{Align, Case, Length, Op, QuickHeader, Rows, Scalar, Stride, Target};
use ctf_core::{ByteOrder, Role};
use std::ops::Range;

const ABSENT: Scalar = Scalar { offset: 0, bits: 0, order: ByteOrder::Little, reversed: false };

/// A quick header, and the ids that it is right for.
pub(super) struct Quick {
    pub header: QuickHeader,
    ids: (u64, u64),
}

impl Quick {
    pub fn serves(&self, id: u64) -> bool {
        (self.ids.0..=self.ids.1).contains(&id)
    }
}

/// A run whose only roles are an id and a timestamp.
struct Part {
    align: Align,
    bits: u32,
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
    pub(super) fn quick_header(&self, first: u32) -> Option<Quick> {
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
        let header = match tail {
            Some(tail) if lead.timestamp == ABSENT => (lead.bits, tail),
            Some(_) => return None,
            None => (0, Part { align: Align::NONE, ..lead }),
        };
        let (lead_bits, Part { align: tail_align, bits: tail_bits, timestamp, .. }) = header;
        let header = QuickHeader {
            align: lead.align,
            id: lead.id,
            lead_bits,
            tail_align,
            timestamp,
            tail_bits,
        };
        Some(Quick { header, ids })
    }

    /// Among the options that end the header with one run and no new id, that of the most ids.
    fn compact_form(&self, cases: Rows) -> Option<(Part, Case)> {
        let form = |case: &Case| match self.ops[case.first as usize..] {
            [run, Op::Leave { exit, .. }, ..] if self.ops[exit as usize] == Op::End => {
                self.part(Some(run)).filter(|part| part.id == ABSENT).map(|part| (part, *case))
            }
            _ => None,
        };
        cases.of(&self.cases).iter().filter_map(form).max_by_key(|(_, case)| case.high - case.low)
    }

    fn part(&self, op: Option<Op>) -> Option<Part> {
        let mut part = Part { align: Align::NONE, bits: 0, id: ABSENT, timestamp: ABSENT };
        let Some(op) = op else { return Some(part) };
        let Op::Run { align, bits, saves, .. } = op else { return None };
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
        Some(Part { align, bits, ..part })
    }
}
