//! Nothing but the clock's value at each event.

use crate::{LineFormat, digits};
use ctf_read::Events;

/// Writes the cycles of each event. One that has no clock gets an empty line.
#[derive(Debug, Default)]
pub struct CycleLines;

impl LineFormat for CycleLines {
    #[inline(always)]
    fn write(&mut self, _: usize, events: &Events<'_>, out: &mut Vec<u8>) {
        for event in events.iter() {
            event.cycles().inspect(|cycles| digits::unsigned(cycles.0, out));
            out.push(b'\n');
        }
    }
}
