//! What the emulated board gives: a capture in memory, and the debugger's console.

use cortex_m_semihosting::{debug, hio};

// Safety: `memory.x` and cortex-m-rt define these symbols.
unsafe extern "C" {
    static CAPTURE_LENGTH: usize;
    static CAPTURE: u8;
    static _stack_end: u32;
    static _stack_start: u32;
}

pub fn capture() -> &'static [u8] {
    // Safety: the loader has put that many bytes there, and nothing changes them.
    unsafe { core::slice::from_raw_parts(&raw const CAPTURE, CAPTURE_LENGTH) }
}

/// In bytes. At reset, the whole stack was filled with a pattern.
pub fn deepest_stack() -> usize {
    let (mut word, start) = (&raw const _stack_end, &raw const _stack_start);
    // Safety: it stays within the stack, whose start has been written over.
    while unsafe { word.read_volatile() } == cortex_m_rt::STACK_PAINT_VALUE {
        word = word.wrapping_add(1);
    }
    start.addr() - word.addr()
}

pub struct Console(hio::HostStream);

impl Console {
    pub fn new() -> Self {
        Self(hio::hstdout().unwrap_or_else(|()| exit(false)))
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.0.write_all(text.as_bytes()).unwrap_or_else(|()| exit(false));
        self
    }

    #[inline(never)]
    pub fn number(&mut self, value: u64) -> &mut Self {
        self.text(itoa::Buffer::new().format(value))
    }
}

pub fn exit(is_success: bool) -> ! {
    loop {
        debug::exit(if is_success { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    }
}

#[panic_handler]
fn halt(_: &core::panic::PanicInfo<'_>) -> ! {
    exit(false)
}
