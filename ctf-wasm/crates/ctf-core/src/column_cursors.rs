//! The positions of events that are read side by side.

use crate::program::Align;
use crate::{Bits, FieldId, Place};
use core::mem::take;

/// An event that a scan found, in bytes that may hold several packets.
#[derive(Clone, Copy, Debug, Default)]
pub struct ColumnCursor {
    /// In bits from the first byte.
    pub(crate) at: u64,
    /// The same for the start of its packet, which may be before the first byte.
    pub(crate) packet: u64,
}

impl ColumnCursor {
    /// The event at `position` in a packet that starts `packet` bytes after the first byte.
    #[inline(always)]
    pub fn new(packet: i64, position: Bits) -> Self {
        let packet = (packet as u64).wrapping_mul(8);
        Self { at: packet.wrapping_add(position.0), packet }
    }

    #[inline(always)]
    pub(crate) fn position(&self) -> u64 {
        self.at.wrapping_sub(self.packet)
    }

    #[inline(always)]
    pub(crate) fn move_to(&mut self, position: u64) {
        self.at = self.packet.wrapping_add(position);
    }

    #[inline(always)]
    pub(crate) fn place(&self, field: FieldId, offset: u64) -> Place {
        Place { field, position: Bits(self.position() + offset) }
    }
}

/// What holds of cursors that are all at the same bit of their bytes.
#[derive(Clone, Copy)]
pub(crate) struct InStep {
    /// That bit.
    pub phase: u64,
    /// No cursor is beyond this.
    pub furthest: u64,
}

/// Cursors that advance together. What they all skip is added to each only when they part.
pub(crate) struct ColumnCursors<'a> {
    cursors: &'a mut [ColumnCursor],
    ahead: u64,
    step: Option<InStep>,
}

impl<'a> ColumnCursors<'a> {
    pub fn new(cursors: &'a mut [ColumnCursor]) -> Self {
        Self { cursors, ahead: 0, step: None }
    }

    /// The cursors, each [`ColumnCursors::ahead`] bits short of its position.
    #[inline(always)]
    pub fn behind(&self) -> &[ColumnCursor] {
        self.cursors
    }

    pub fn len(&self) -> usize {
        self.cursors.len()
    }

    pub fn ahead(&self) -> u64 {
        self.ahead
    }

    pub fn in_step(&self) -> Option<InStep> {
        self.step
    }

    pub fn skip(&mut self, bits: u64) {
        self.ahead += bits;
    }

    #[inline]
    pub fn align(&mut self, align: Align) {
        // Packets start on bytes, so up to a byte it is the same to align from either start.
        if let Some(InStep { phase, .. }) = self.step.filter(|_| align.0 < 8) {
            self.ahead = align.apply(phase + self.ahead) - phase;
            return;
        }
        let (ahead, mut in_any, mut in_all, mut furthest) = (take(&mut self.ahead), 0, u64::MAX, 0);
        for cursor in &mut *self.cursors {
            match align.0 {
                ..8 => cursor.at = align.apply(cursor.at + ahead),
                _ => cursor.move_to(align.apply(cursor.position() + ahead)),
            }
            (in_any, in_all) = (in_any | cursor.at, in_all & cursor.at);
            furthest = furthest.max(cursor.at);
        }
        self.step = (in_any % 8 == in_all % 8).then_some(InStep { phase: in_any % 8, furthest });
    }

    /// The cursors, to be moved one by one.
    #[inline]
    pub fn each(&mut self) -> impl Iterator<Item = &mut ColumnCursor> {
        let ahead = take(&mut self.ahead);
        self.cursors.iter_mut().for_each(|cursor| cursor.at += ahead);
        self.step = None;
        self.cursors.iter_mut()
    }
}
