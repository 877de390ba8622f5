//! Growing the module's memory in few steps.
//!
//! The allocator grows it a page at a time, and V8 answers each step with a full garbage
//! collection. With thousands of streams, that takes longer than decoding them.

use std::cell::Cell;
use std::hint::black_box;

const PAGE_BYTES: usize = 64 << 10;

thread_local! {
    /// The size of the memory when room was last made.
    static KNOWN_PAGES: Cell<usize> = const { Cell::new(0) };
}

/// If the memory has had to grow, adds a quarter. Those pages cost nothing until they are used.
pub(crate) fn keep() {
    if pages() > KNOWN_PAGES.get() {
        let mut room = Vec::<u8>::new();
        // The allocator keeps what is freed. If there is no more to be had, the work may still fit.
        _ = room.try_reserve_exact(pages() / 4 * PAGE_BYTES);
        black_box(&mut room);
        KNOWN_PAGES.set(pages());
    }
}

fn pages() -> usize {
    core::arch::wasm32::memory_size::<0>()
}
