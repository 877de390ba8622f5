//! What to ask of FTDI's USB 2 chips, as a UART or as a synchronous 245 FIFO, and how to read them.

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

/// What a chip cannot do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    /// It has no divisor within 3% of the speed.
    #[error("this FTDI chip cannot run at {baud} baud; the nearest speed that it has is {nearest}")]
    Speed {
        /// The speed that was asked for.
        baud: u32,
        /// The nearest that the chip can make.
        nearest: u32,
    },
    /// The interface cannot be a synchronous FIFO.
    #[error("only the FT232H and interface 0 of the FT2232H have a synchronous FIFO")]
    NoFifo,
}

/// The model, as the device descriptor's release number gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Chip(pub u16);

impl Chip {
    const FT2232C: Self = Self(0x0500);
    const FT2232H: Self = Self(0x0700);
    const FT232H: Self = Self(0x0900);
    const FT_X: Self = Self(0x1000);
    /// The FT2233HP, FT2232HP, FT233HP and FT232HP: an FT2232H or FT232H with Power Delivery.
    const HP_WITH_FIFO: [Self; 4] = [Self(0x2800), Self(0x3000), Self(0x3200), Self(0x3300)];

    /// Whether this interface can be a synchronous FIFO. Only port A can.
    pub fn has_fifo(self, interface: u8) -> bool {
        interface == 0
            && ([Self::FT2232H, Self::FT232H].contains(&self) || Self::HP_WITH_FIFO.contains(&self))
    }

    fn is_high_speed(self) -> bool {
        self >= Self::FT2232H && self != Self::FT_X
    }

    /// The value and index of the request that sets this speed.
    fn baud_request(self, baud: u32, port: u16) -> Result<(u16, u16), SetupError> {
        /// How each number of eighths is written.
        const FRACTIONS: [u32; 8] = [0, 3, 2, 4, 1, 5, 6, 7];
        const FAST_CLOCK: u32 = 1 << 17;
        const LARGEST_EIGHTHS: u32 = (1 << 17) - 1;
        /// Beyond this a receiver samples the wrong bit by the end of a byte.
        const TOLERANCE: f64 = 0.03;

        let is_fast = self.is_high_speed() && baud >= 1200;
        let eighths_per_second: u32 = if is_fast { 96_000_000 } else { 24_000_000 };
        // Below 2, the divisor can only be 1 or 1.5, and those have codes of their own.
        let (eighths, code) =
            match ((eighths_per_second + baud / 2) / baud.max(1)).min(LARGEST_EIGHTHS) {
                ..10 => (8, 0),
                10..14 => (12, 1),
                14..16 => (16, 2),
                eighths => (eighths, eighths >> 3 | FRACTIONS[eighths as usize % 8] << 14),
            };
        let nearest = eighths_per_second / eighths;
        if f64::from(nearest.abs_diff(baud)) > f64::from(baud) * TOLERANCE {
            return Err(SetupError::Speed { baud, nearest });
        }
        let code = if is_fast { code | FAST_CLOCK } else { code };
        let (high, names_port) =
            ((code >> 16) as u16, self >= Self::FT2232H || self == Self::FT2232C);
        Ok((code as u16, if names_port { high << 8 | port } else { high }))
    }
}

/// The settings of a UART, which is always 8N1.
#[derive(Clone, Copy, Debug)]
pub struct Uart {
    /// Its speed.
    pub baud: u32,
    /// Whether it uses RTS and CTS.
    pub has_flow_control: bool,
    /// The level of DTR.
    pub dtr: bool,
    /// The level of RTS.
    pub rts: bool,
}

/// A vendor request to the device, without data.
#[derive(Clone, Copy, Debug)]
pub struct VendorRequest {
    /// `bRequest`.
    pub code: u8,
    /// `wValue`.
    pub value: u16,
    /// `wIndex`.
    pub index: u16,
    /// Whether it does no harm if the chip refuses it.
    pub may_stall: bool,
}

/// The requests of one capture.
#[derive(Clone, Debug)]
pub struct Setup {
    /// Before any transfer is queued.
    pub prepare: Vec<VendorRequest>,
    /// Once transfers are queued, so that the first bytes have somewhere to go.
    pub begin: VendorRequest,
    /// After the last transfer.
    pub end: VendorRequest,
}

fn request(code: u8, value: u16, index: u16) -> VendorRequest {
    VendorRequest { code, value, index, may_stall: false }
}

impl Setup {
    /// Fails if the interface cannot be a FIFO.
    pub fn fifo(chip: Chip, interface: u8) -> Result<Self, SetupError> {
        if !chip.has_fifo(interface) {
            return Err(SetupError::NoFifo);
        }
        let port = port_of(interface);
        Ok(Self {
            prepare: vec![
                request(RESET, RESET_PORT, port),
                request(SET_BIT_MODE, DEFAULT_MODE, port),
                request(RESET, PURGE_TO_TARGET, port),
                request(RESET, PURGE_TO_HOST, port),
                request(SET_LATENCY, FIFO_LATENCY, port),
                request(SET_FLOW_CONTROL, 0, RTS_CTS | port),
            ],
            begin: request(SET_BIT_MODE, SYNCHRONOUS_FIFO, port),
            end: request(SET_BIT_MODE, DEFAULT_MODE, port),
        })
    }

    /// Fails if the chip cannot make the speed.
    pub fn uart(chip: Chip, interface: u8, uart: Uart) -> Result<Self, SetupError> {
        let port = port_of(interface);
        let (divisor, index) = chip.baud_request(uart.baud, port)?;
        let levels = u16::from(uart.dtr) | u16::from(uart.rts) << 1;
        Ok(Self {
            prepare: vec![
                request(RESET, RESET_PORT, port),
                // A chip that has no other modes refuses it.
                VendorRequest { may_stall: true, ..request(SET_BIT_MODE, DEFAULT_MODE, port) },
                request(SET_BAUD_RATE, divisor, index),
                request(SET_DATA_FORMAT, EIGHT_BITS_NO_PARITY_ONE_STOP, port),
                request(
                    SET_FLOW_CONTROL,
                    0,
                    if uart.has_flow_control { RTS_CTS | port } else { port },
                ),
                request(SET_LATENCY, UART_LATENCY, port),
                // What came at the old speed is garbage.
                request(RESET, PURGE_TO_TARGET, port),
                request(RESET, PURGE_TO_HOST, port),
            ],
            begin: request(SET_MODEM_LINES, SET_BOTH_LINES | levels, port),
            // As when a serial port is closed.
            end: request(SET_MODEM_LINES, SET_BOTH_LINES, port),
        })
    }
}

/// Port A is 1.
fn port_of(interface: u8) -> u16 {
    u16::from(interface) + 1
}

/// One USB packet from the chip.
#[derive(Clone, Copy, Debug)]
pub struct UsbPacket<'a> {
    /// The chip's own bytes.
    pub status: &'a [u8],
    /// The target's.
    pub bytes: &'a [u8],
}

impl UsbPacket<'_> {
    /// An idle chip repeats its last status, so an overrun counts only where there is data.
    pub fn has_overrun(&self) -> bool {
        !self.bytes.is_empty() && self.status[1] & OVERRUN != 0
    }
}

/// Every USB packet, not only the transfer's first, begins with the status.
pub fn packets(transfer: &[u8], packet_size: usize) -> impl Iterator<Item = UsbPacket<'_>> {
    transfer.chunks(packet_size.max(1)).map(|packet| {
        let (status, bytes) = packet.split_at(STATUS_BYTES.min(packet.len()));
        UsbPacket { status, bytes }
    })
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
        for (baud, nearest) in [(0, 183), (1, 183), (2_400_000, 2_000_000), (u32::MAX, 3_000_000)] {
            let error = FT232R.baud_request(baud, 1).unwrap_err().to_string();
            assert!(error.ends_with(&format!(" {nearest}")), "{error}");
        }
    }
}
