//! Prints the time, the name and the integers of each event in a capture, with no allocator.
#![no_std]
#![no_main]

mod board;

mod trace {
    include!(env!("CTF_PROGRAM"));
}

use board::Console;
use ctf_core::{Cursor, Cycles, MAGIC, Place, Record, Visitor, Window};
use trace::{CLASS_NAMES, PROGRAM, SLOTS};

impl Visitor for Console {
    fn unsigned(&mut self, _: Place, value: u64) {
        self.text(" ").number(value);
    }

    fn signed(&mut self, _: Place, value: i64) {
        self.text(if value < 0 { " -" } else { " " }).number(value.unsigned_abs());
    }
}

// The three steps are kept apart, so that the stack only ever holds the locals of one.

/// A cursor in the packet that `bytes` starts with, and that packet's size.
#[inline(never)]
fn start_packet(bytes: &[u8], clock: Cycles, slots: &mut [u64]) -> Option<(Cursor, usize)> {
    let packet = PROGRAM.read_packet(bytes, slots);
    let packet = packet.as_ref().ok()?;
    Some((PROGRAM.cursor(packet, clock), packet.size?.1.try_into().ok()?))
}

#[inline(never)]
fn next_event(bytes: &[u8], cursor: &mut Cursor, slots: &mut [u64]) -> Option<Record> {
    let mut batch = [Record::default()];
    let (count, _) = PROGRAM.scan(cursor, Window::new(bytes, 0), slots, &mut batch);
    (count > 0).then_some(batch[0])
}

#[inline(never)]
fn print(bytes: &[u8], stream: u32, event: &Record, slots: &mut [u64], out: &mut Console) {
    out.number(event.cycles.0).text(" ").text(CLASS_NAMES[event.class as usize]);
    // The scan has seen that it is whole.
    _ = PROGRAM.visit_event(stream, event, Window::new(bytes, 0), slots, &mut (), out);
    out.text("\n");
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut rest, mut clock, mut out) = (board::capture(), Cycles(0), Console::new());
    let slots = &mut [0; SLOTS];
    // A capture may have console text between its packets.
    while let Some(start) = rest.windows(4).position(|bytes| bytes == MAGIC.to_le_bytes()) {
        let (bytes, mut passed) = (&rest[start..], 1);
        if let Some((cursor, size)) = &mut start_packet(bytes, clock, slots) {
            while let Some(event) = next_event(bytes, cursor, slots) {
                print(bytes, cursor.stream, &event, slots, &mut out);
            }
            (clock, passed) = (cursor.clock, *size);
        }
        rest = bytes.get(passed..).unwrap_or_default();
    }
    out.text("stack ").number(board::deepest_stack() as u64).text("\n");
    board::exit(true)
}
