//! The disk and the terminal, which all windows share.

use super::account::Remark;
use crate::capture::guard::Guard;

/// A long history is written so much at a time, so that the link is read meanwhile.
const BURST_BYTES: u64 = 1 << 20;

pub struct Outlet {
    pub guard: Guard,
    /// What `--max-size` leaves, until a piece does not fit.
    pub room: Option<u64>,
    /// The bytes that may be written before anything else is done.
    pub allowance: u64,
    pub remarks: Vec<Remark>,
}

impl Outlet {
    pub fn new(max_size: Option<u64>) -> Self {
        let room = max_size.or(Some(u64::MAX));
        Self { guard: Guard::start(), room, allowance: BURST_BYTES, remarks: Vec::new() }
    }

    pub fn allow(&mut self, bytes: u64) {
        self.allowance = self.allowance.saturating_add(bytes).min(BURST_BYTES);
    }

    pub fn say(&mut self, line: impl ToString) {
        self.remarks.push(Remark::Line(line.to_string()));
    }

    pub fn warn(&mut self, warning: impl ToString) {
        self.remarks.push(Remark::Warning(warning.to_string()));
    }
}
