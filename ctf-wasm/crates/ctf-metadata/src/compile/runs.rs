//! Fusing fields into runs, by tracking what is known of the position.

use super::Compiler;
use crate::known::KnownAlignment;
use ctf_core::program::{Align, Field, Kind, Op, Rows, Save, Scalar, Target};
use ctf_core::{ByteOrder, FieldId};

/// A run is closed when it grows past this, so that its size fits an instruction.
const LONGEST_RUN: u64 = 1 << 30;

/// The run being built. Its fields and saves are the last rows of their tables.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FixedRun {
    align: Align,
    pub bits: u64,
    first_field: u32,
    first_save: u32,
}

impl Compiler<'_> {
    /// Pads inside the run if the padding is known, and otherwise starts a run that aligns.
    pub(super) fn align(&mut self, alignment: u64) {
        if !self.fused {
            self.close_run();
            self.known = KnownAlignment::NOTHING;
        }
        if let (least, most) = self.known.padding(alignment)
            && least == most
        {
            return self.skip(least);
        }
        if self.run_has_content() {
            self.close_run();
        }
        self.run.align = Align(alignment as u32 - 1);
        self.known = KnownAlignment::multiple_of(alignment);
    }

    /// Adds up to `ALIGNMENT_BITS` to the run.
    pub(super) fn skip(&mut self, bits: u64) {
        self.run.bits += bits;
        self.known = self.known.plus(bits);
        if self.run.bits > LONGEST_RUN {
            self.close_run();
        }
    }

    /// No bits, at the run's end.
    pub(super) fn here(&self) -> Scalar {
        Scalar { offset: self.run.bits as u32, bits: 0, order: ByteOrder::Little, reversed: false }
    }

    /// Adds a field that is not a number to the run.
    pub(super) fn add_field(&mut self, id: FieldId, kind: Kind, bits: u32) {
        self.code.fields.push(Field { scalar: Scalar { bits, ..self.here() }, kind, id });
        self.skip(bits.into());
    }

    /// Saves the position at the run's end, or else zero.
    pub(super) fn save_here(&mut self, target: Target) {
        self.code.saves.push(Save { scalar: self.here(), signed: false, target });
    }

    /// Adds an instruction after the run, and returns its index.
    pub(super) fn push(&mut self, op: Op) -> u32 {
        self.close_run();
        self.code.ops.push(op);
        self.code.ops.len() as u32 - 1
    }

    pub(super) fn close_run(&mut self) {
        if self.run_has_content() || self.run.align != Align::NONE {
            let (FixedRun { align, bits, .. }, (fields, saves)) = (self.run, self.run_rows());
            self.code.ops.push(Op::Run { align, bits: bits as u32, fields, saves });
        }
        self.start_run();
    }

    /// Starts a run after rows that belong to another instruction.
    pub(super) fn start_run(&mut self) {
        let (first_field, first_save) =
            (self.code.fields.len() as u32, self.code.saves.len() as u32);
        self.run = FixedRun { first_field, first_save, ..FixedRun::default() };
    }

    /// The fields and saves added since the run started.
    pub(super) fn run_rows(&self) -> (Rows, Rows) {
        (
            Rows { start: self.run.first_field, end: self.code.fields.len() as u32 },
            Rows { start: self.run.first_save, end: self.code.saves.len() as u32 },
        )
    }

    fn run_has_content(&self) -> bool {
        let (fields, saves) = self.run_rows();
        self.run.bits > 0 || fields.start < fields.end || saves.start < saves.end
    }
}
