//! The requests that set up an FTDI chip.

use crate::records::to_js;
use ctf_link::ftdi::{Chip, Setup, Uart, VendorRequest};
use wasm_bindgen::prelude::*;

/// Gives the requests to prepare with, the one to begin and the one to end. With no `baud`, they
/// make the chip a synchronous FIFO.
#[wasm_bindgen]
pub fn ftdi_setup(
    release: u16,
    interface: u8,
    baud: Option<u32>,
    has_flow_control: bool,
) -> Result<JsValue, JsValue> {
    let chip = Chip(release);
    let setup = match baud {
        Some(baud) => {
            Setup::uart(chip, interface, Uart { baud, has_flow_control, dtr: true, rts: true })
        }
        None => Setup::fifo(chip, interface),
    };
    let Setup { prepare, begin, end } = setup.map_err(JsError::from)?;
    let parts = |VendorRequest { code, value, index, may_stall }| (code, value, index, may_stall);
    to_js(&(prepare.into_iter().map(parts).collect::<Vec<_>>(), parts(begin), parts(end)))
}
