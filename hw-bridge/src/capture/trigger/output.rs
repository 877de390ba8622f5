//! The disk and the terminal, which all windows share.

use crate::capture::disk::guard::WriteGuard;

/// A long history is written in bursts of this size, so that the link is read meanwhile.
const BURST_BYTES: u64 = 1 << 20;

/// A line that the trigger's thread leaves for the console.
pub enum ConsoleLine {
    Line(String),
    /// The console leaves out some of these when there are many.
    Warning(String),
}

pub struct WindowOutput {
    pub guard: WriteGuard,
    /// What `--max-size` leaves, until a segment does not fit.
    pub room: Option<u64>,
    /// The bytes that may be written before the engine turns to new data.
    pub allowance: u64,
    pub lines: Vec<ConsoleLine>,
}

impl WindowOutput {
    pub fn new(max_size: Option<u64>) -> Self {
        let room = max_size.or(Some(u64::MAX));
        Self { guard: WriteGuard::start(), room, allowance: BURST_BYTES, lines: Vec::new() }
    }

    pub fn allow(&mut self, bytes: u64) {
        self.allowance = self.allowance.saturating_add(bytes).min(BURST_BYTES);
    }

    pub fn say(&mut self, line: impl ToString) {
        self.lines.push(ConsoleLine::Line(line.to_string()));
    }

    pub fn warn(&mut self, warning: impl ToString) {
        self.lines.push(ConsoleLine::Warning(warning.to_string()));
    }
}
