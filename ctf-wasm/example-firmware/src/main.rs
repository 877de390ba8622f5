//! Prints the time, the name and the integers of each event in a capture, with no allocator.
#![no_std]
#![no_main]

mod board;

mod trace {
    include!(env!("CTF_PROGRAM"));
}

use board::Console;
use ctf_core::{Cycles, MAGIC, Place, Record, Stop, Visitor, Window};
use trace::{CLASS_NAMES, PROGRAM, SLOTS};

impl Visitor for Console {
    fn unsigned(&mut self, _: Place, value: u64) {
        self.text(" ").number(value);
    }

    fn signed(&mut self, _: Place, value: i64) {
        self.text(if value < 0 { " -" } else { " " }).number(value.unsigned_abs());
    }
}

/// Prints the packet that `bytes` starts with, and gives its size unless it is damaged.
fn print_packet(bytes: &[u8], clock: &mut Cycles, out: &mut Console) -> Option<usize> {
    let (slots, mut batch) = (&mut [0; SLOTS], [Record::default(); 1]);
    let (mut cursor, size) = start_packet(bytes, *clock, slots)?;
    let window = Window::new(bytes, 0);
    loop {
        let (count, stop) = PROGRAM.scan(&mut cursor, window, slots, &mut batch);
        for record in &batch[..count] {
            out.number(record.cycles.0).text(" ").text(CLASS_NAMES[record.class as usize]);
            PROGRAM.visit_event(cursor.stream, record, window, slots, &mut (), out).ok()?;
            out.text("\n");
        }
        *clock = cursor.clock;
        if stop != Stop::BatchFull {
            return (stop == Stop::End).then_some(size);
        }
    }
}

/// A `Packet` takes 330 bytes, which this keeps off the stack while events are decoded.
#[inline(never)]
fn start_packet(bytes: &[u8], clock: Cycles, slots: &mut [u64]) -> Option<(ctf_core::Cursor, usize)> {
    let packet = PROGRAM.read_packet(bytes, slots).ok()?;
    Some((PROGRAM.cursor(&packet, clock), packet.size?.1.try_into().ok()?))
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut rest, mut clock, mut out) = (board::capture(), Cycles(0), Console::new());
    // A capture may have console text between its packets.
    while let Some(start) = rest.windows(4).position(|bytes| bytes == MAGIC.to_le_bytes()) {
        let size = print_packet(&rest[start..], &mut clock, &mut out).unwrap_or(1);
        rest = rest.get(start + size..).unwrap_or_default();
    }
    out.text("stack ").number(board::deepest_stack() as u64).text("\n");
    board::exit(true)
}
