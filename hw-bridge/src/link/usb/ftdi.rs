//! FTDI's USB 2 chips, as a UART or as a synchronous 245 FIFO.

use super::devices::Pipe;
use super::stream::Protocol;
use super::wire::Wire;
use crate::link::Queue;
use crate::link::serial::Uart;
use anyhow::ensure;
use rusb::Result;

const RESET: u8 = 0x00;
const SET_MODEM_LINES: u8 = 0x01;
const SET_FLOW_CONTROL: u8 = 0x02;
const SET_BAUD_RATE: u8 = 0x03;
const SET_DATA_FORMAT: u8 = 0x04;
const SET_LATENCY: u8 = 0x09;
const SET_BIT_MODE: u8 = 0x0b;

const RESET_PORT: u16 = 0;
const PURGE_TO_TARGET: u16 = 1;
const PURGE_TO_HOST: u16 = 2;
const DEFAULT_MODE: u16 = 0x00ff;
const SYNCHRONOUS_FIFO: u16 = 0x40ff;
const EIGHT_BITS_NO_PARITY_ONE_STOP: u16 = 8;
const RTS_CTS: u16 = 0x0100;
const SET_BOTH_LINES: u16 = 0x0300;
/// How many milliseconds the chip keeps less than a packet.
const FIFO_LATENCY: u16 = 2;
const UART_LATENCY: u16 = 16;

const STATUS_BYTES: usize = 2;
const OVERRUN: u8 = 0x02;

/// The model, as the device descriptor's release number gives it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Chip(pub u16);

impl Chip {
    const FT2232C: Self = Self(0x0500);
    const FT2232H: Self = Self(0x0700);
    const FT232H: Self = Self(0x0900);
    const FT_X: Self = Self(0x1000);

    /// Only port A has it.
    pub fn has_fifo(self, interface: u8) -> bool {
        [Self::FT2232H, Self::FT232H].contains(&self) && interface == 0
    }

    fn is_high_speed(self) -> bool {
        self >= Self::FT2232H && self != Self::FT_X
    }

    /// The value and index of the request that sets this speed.
    fn baud_request(self, baud: u32, port: u16) -> anyhow::Result<(u16, u16)> {
        /// How each number of eighths is written.
        const FRACTIONS: [u32; 8] = [0, 3, 2, 4, 1, 5, 6, 7];
        const FAST_CLOCK: u32 = 1 << 17;
        const LARGEST_EIGHTHS: u32 = (1 << 17) - 1;
        /// Beyond this a receiver samples the wrong bit by the end of a byte.
        const TOLERANCE: f64 = 0.03;

        let is_fast = self.is_high_speed() && baud >= 1200;
        let eighths_per_second: u32 = if is_fast { 96_000_000 } else { 24_000_000 };
        // Below 2, the divisor can only be 1 or 1.5, and those have codes of their own.
        let (eighths, code) = match ((eighths_per_second + baud / 2) / baud).min(LARGEST_EIGHTHS) {
            ..10 => (8, 0),
            10..14 => (12, 1),
            14..16 => (16, 2),
            eighths => (eighths, eighths >> 3 | FRACTIONS[eighths as usize % 8] << 14),
        };
        let nearest = eighths_per_second / eighths;
        ensure!(
            f64::from(nearest.abs_diff(baud)) <= f64::from(baud) * TOLERANCE,
            "this FTDI chip cannot run at {baud} baud; the nearest speed that it has is {nearest}"
        );
        let code = if is_fast { code | FAST_CLOCK } else { code };
        let (high, names_port) =
            ((code >> 16) as u16, self >= Self::FT2232H || self == Self::FT2232C);
        Ok((code as u16, if names_port { high << 8 | port } else { high }))
    }
}

pub struct Ftdi {
    /// Port A is 1.
    port: u16,
    packet_size: usize,
    mode: Mode,
}

enum Mode {
    Fifo,
    Uart { uart: Uart, baud_request: (u16, u16) },
}

impl Ftdi {
    pub fn fifo(chip: Chip, pipe: &Pipe) -> anyhow::Result<Self> {
        ensure!(
            chip.has_fifo(pipe.interface),
            "only the FT232H and interface 0 of the FT2232H have a synchronous FIFO"
        );
        Ok(Self { port: 1, packet_size: pipe.packet_size, mode: Mode::Fifo })
    }

    pub fn uart(chip: Chip, pipe: &Pipe, uart: Uart) -> anyhow::Result<Self> {
        let port = u16::from(pipe.interface) + 1;
        let mode = Mode::Uart { uart, baud_request: chip.baud_request(uart.baud(), port)? };
        Ok(Self { port, packet_size: pipe.packet_size, mode })
    }

    fn purge(&self, wire: &mut dyn Wire) -> Result<()> {
        wire.request(RESET, PURGE_TO_TARGET, self.port)?;
        wire.request(RESET, PURGE_TO_HOST, self.port)
    }
}

impl Protocol for Ftdi {
    fn prepare(&mut self, wire: &mut dyn Wire) -> Result<()> {
        let port = self.port;
        wire.request(RESET, RESET_PORT, port)?;
        match (wire.request(SET_BIT_MODE, DEFAULT_MODE, port), &self.mode) {
            // A chip that has no other modes refuses the request.
            (Ok(()), _) | (Err(rusb::Error::Pipe), Mode::Uart { .. }) => {}
            (Err(error), _) => return Err(error),
        }
        let Mode::Uart { uart, baud_request: (divisor, index) } = self.mode else {
            self.purge(wire)?;
            wire.request(SET_LATENCY, FIFO_LATENCY, port)?;
            return wire.request(SET_FLOW_CONTROL, 0, RTS_CTS | port);
        };
        wire.request(SET_BAUD_RATE, divisor, index)?;
        wire.request(SET_DATA_FORMAT, EIGHT_BITS_NO_PARITY_ONE_STOP, port)?;
        wire.request(
            SET_FLOW_CONTROL,
            0,
            if uart.has_flow_control() { RTS_CTS | port } else { port },
        )?;
        wire.request(SET_LATENCY, UART_LATENCY, port)?;
        // What came at the old speed is garbage.
        self.purge(wire)
    }

    fn begin(&mut self, wire: &mut dyn Wire) -> Result<()> {
        match self.mode {
            Mode::Fifo => wire.request(SET_BIT_MODE, SYNCHRONOUS_FIFO, self.port),
            Mode::Uart { uart, .. } => {
                let levels = u16::from(uart.dtr()) | u16::from(uart.rts()) << 1;
                wire.request(SET_MODEM_LINES, SET_BOTH_LINES | levels, self.port)
            }
        }
    }

    /// Every USB packet, not only the transfer's first, begins with the status.
    fn unpack(&self, transfer: &[u8], queue: &Queue) -> bool {
        let mut has_bytes = false;
        for packet in transfer.chunks(self.packet_size) {
            let (status, bytes) = packet.split_at(STATUS_BYTES.min(packet.len()));
            queue.count_framing(status.len() as u64);
            // An idle chip repeats its last status, so errors count only where there is data.
            if !bytes.is_empty() {
                if status[1] & OVERRUN != 0 {
                    queue.count_overrun();
                }
                queue.push(bytes);
                has_bytes = true;
            }
        }
        has_bytes
    }

    fn end(&mut self, wire: &mut dyn Wire) -> Result<()> {
        match self.mode {
            Mode::Fifo => wire.request(SET_BIT_MODE, DEFAULT_MODE, self.port),
            // As when a serial port is closed.
            Mode::Uart { .. } => wire.request(SET_MODEM_LINES, SET_BOTH_LINES, self.port),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FT232R: Chip = Chip(0x0600);

    #[test]
    fn each_family_gets_its_own_divisor() {
        for (chip, baud, port, expected) in [
            (FT232R, 300, 1, (0x2710, 0)),
            (FT232R, 9600, 1, (0x4138, 0)),
            (FT232R, 14_400, 1, (0x00d0, 1)),
            (FT232R, 115_200, 1, (0x001a, 0)),
            (FT232R, 921_600, 1, (0x8003, 0)),
            (FT232R, 2_000_000, 1, (1, 0)),
            (FT232R, 3_000_000, 1, (0, 0)),
            (Chip::FT_X, 14_400, 1, (0x00d0, 0x0101)),
            (Chip::FT232H, 300, 1, (0x2710, 0x0001)),
            (Chip::FT232H, 115_200, 1, (0xc068, 0x0201)),
            (Chip::FT2232H, 12_000_000, 2, (0, 0x0202)),
        ] {
            assert_eq!(chip.baud_request(baud, port).unwrap(), expected, "{baud}");
        }
    }

    #[test]
    fn a_speed_that_the_chip_lacks_is_refused_with_the_nearest() {
        for (baud, nearest) in [(1, 183), (2_400_000, 2_000_000), (u32::MAX, 3_000_000)] {
            let error = FT232R.baud_request(baud, 1).unwrap_err().to_string();
            assert!(error.ends_with(&format!(" {nearest}")), "{error}");
        }
    }
}
