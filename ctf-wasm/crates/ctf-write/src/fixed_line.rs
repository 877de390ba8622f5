//! The fields of a class whose layout never varies, written with no interpreter and no look at its template.

use crate::digits::NumberSlot;
use crate::template::LineTemplate;
use ctf_core::Window;
use ctf_core::program::{Align, Field, Kind};
use ctf_read::Schema;
use std::hint::select_unpredictable;

pub(crate) struct FixedLine {
    pub align: Align,
    /// Each field that is shown, with the text before it if it is a plain decimal number.
    steps: Box<[(Field, Option<NumberSlot>)]>,
}

impl FixedLine {
    /// For the class with this index, if all its fields lie at fixed offsets.
    pub fn new(schema: &Schema, class: usize, template: &LineTemplate) -> Option<Self> {
        let (align, fields) = schema.program().only_run(class as u32)?;
        let shown = fields.iter().filter(|field| template.step(field.id).is_shown);
        let step = |field: &Field| {
            let step = template.step(field.id);
            let is_plain = step.is_decimal && matches!(field.kind, Kind::Unsigned | Kind::Signed);
            (*field, is_plain.then(|| NumberSlot::between(&step.before, &step.after)).flatten())
        };
        Some(Self { align, steps: shown.map(step).collect() })
    }

    /// `other` writes a field that is no plain number, as a visit does.
    #[inline(always)]
    pub fn write(
        &self,
        (run, window): (u64, Window<'_>),
        out: &mut Vec<u8>,
        mut other: impl FnMut(&Field, &mut Vec<u8>),
    ) {
        for (field, slot) in &self.steps {
            match slot {
                Some(slot) => {
                    let word = field.word(run, window);
                    let is_negative = (field.kind == Kind::Signed) & ((word as i64) < 0);
                    slot.write(
                        is_negative,
                        select_unpredictable(is_negative, word.wrapping_neg(), word),
                        out,
                    );
                }
                None => other(field, out),
            }
        }
    }
}
