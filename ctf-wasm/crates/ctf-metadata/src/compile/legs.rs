//! Passing strings and sequences without running instructions.

use super::Compiled;
use super::shortcuts::ABSENT;
use ctf_core::program::{Body, Leg, Length, Op, QuickHeader, Rows, Save, Scalar, Stride, Target};

impl Compiled {
    /// For the body that starts at `first`, if all that varies in it is whole bytes.
    pub(super) fn legs(&mut self, header: &QuickHeader, first: u32) -> Option<Body> {
        let mut offset = header.picks.map(|_| header.tail_start() + u64::from(header.tail_bits))?;
        let (mut legs, mut next) = (Vec::new(), first as usize);
        // Those of the leg in hand, with the offset of their runs.
        let mut saved: Vec<(u64, &Save)> = Vec::new();
        loop {
            let op = self.ops[next];
            next += 1;
            let (length, stride) = match op {
                Op::End => break,
                Op::Run { align, bits, saves, .. }
                    if align.0 <= if legs.is_empty() { header.align.0 } else { 7 } =>
                {
                    let start = align.apply(offset);
                    saved.extend(saves.of(&self.saves).iter().map(|save| (start, save)));
                    offset = start + u64::from(bits);
                    continue;
                }
                Op::Terminated { unit: 1, .. } => (None, Stride { padded: 8, bits: 8 }),
                Op::Bytes { length, .. } => (Some(length), Stride { padded: 8, bits: 8 }),
                Op::Scalars { length, stride, element, .. } => {
                    let bits = self.fields[element as usize].scalar.bits;
                    (Some(length), Stride { padded: stride, bits })
                }
                Op::Loop { length, stride: Some(stride), exit, .. } => {
                    next = exit as usize;
                    (Some(length), stride)
                }
                _ => return None,
            };
            let count = match length {
                Some(Length::Fixed(length)) => {
                    offset += u64::from(u32::try_from(stride.total(length)).ok()?);
                    continue;
                }
                Some(Length::Slot(slot)) => {
                    let (start, &Save { scalar, signed, .. }) =
                        *saved.iter().rfind(|(_, save)| save.target == Target::Slot(slot))?;
                    let offset = (start + u64::from(scalar.offset)).try_into().ok()?;
                    (scalar.is_word() && !signed).then_some(Scalar { offset, ..scalar })?
                }
                None => ABSENT,
            };
            if stride.padded != stride.bits || stride.bits % 8 != 0 || offset % 8 != 0 {
                return None;
            }
            legs.push(Leg { bytes: (offset / 8).try_into().ok()?, count, unit: stride.bits / 8 });
            (offset, saved) = (0, Vec::new());
        }
        // An event must not be empty, and its first leg shows that it is not.
        let bits = offset.try_into().ok().filter(|_| !legs.is_empty())?;
        let start = self.legs.len() as u32;
        self.legs.extend(legs);
        Some(Body::Legs { legs: Rows { start, end: self.legs.len() as u32 }, bits })
    }
}
