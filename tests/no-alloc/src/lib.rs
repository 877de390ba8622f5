//! Uses each step of decoding as firmware would, with no standard library and no allocator.
#![no_std]

use ctf_core::{Cycles, Place, Program, Record, Stop, Visitor, Window};

struct Sum(u64);

impl Visitor for Sum {
    fn unsigned(&mut self, _: Place, value: u64) {
        self.0 = self.0.wrapping_add(value);
    }
}

/// Adds up the unsigned fields of a packet's events.
// Safety: nothing else has this name. Exporting it keeps the decoder in the library.
#[unsafe(no_mangle)]
pub fn ctf_sum_packet(program: &Program<'_>, bytes: &[u8], slots: &mut [u64]) -> Option<u64> {
    let packet = program.read_packet(bytes, slots).ok()?;
    let (mut cursor, window) = (program.cursor(&packet, Cycles(0)), Window::new(bytes, 0));
    let (mut batch, mut sum) = ([Record::default(); 16], Sum(0));
    loop {
        let (count, stop) = program.scan(&mut cursor, window, slots, &mut batch);
        for record in &batch[..count] {
            program.visit_event(packet.stream, record, window, slots, &mut (), &mut sum).ok()?;
        }
        if stop != Stop::BatchFull {
            return (stop == Stop::End).then_some(sum.0);
        }
    }
}

#[panic_handler]
fn halt(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
