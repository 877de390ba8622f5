//! A serial port.

use super::connector::unless_silent;
use super::identity::{DeviceIdentity, KnownDevice, port_name};
use super::{
    ConnectError, Connection, Connector, LinkInfo, Queueing, READ_TIMEOUT, ReadOutcome, ReadQueue,
};
use super::{LinkFlag, LinkSettings};
use anyhow::{Result, anyhow};
use clap::{Args, ValueEnum};
use ctf_metadata::Printable;
use serialport::{ClearBuffer, ErrorKind, FlowControl, SerialPort, SerialPortType};
use std::io::{self, Write};
use std::path::Path;

const LINUX_PORTS: &str = "/sys/class/tty";
const DEFAULT_BAUD: u32 = 115_200;
/// A start bit, eight data bits and a stop bit.
const BITS_PER_BYTE: f64 = 10.0;
/// Beyond this a receiver samples the wrong bit by the end of a byte.
const BAUD_TOLERANCE: f64 = 0.03;

/// The settings of a serial port, or of an FTDI chip that is driven as one.
#[derive(Args, Clone, Copy, Default, PartialEq, Eq)]
#[group(id = "uart", multiple = true)]
pub struct UartArguments {
    /// The UART's speed [default: 115200]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) baud: Option<u32>,
    /// The UART's flow control [default: none]
    #[arg(long, value_name = "KIND")]
    pub(super) flow: Option<Flow>,
    /// The DTR line. Much firmware is silent without it [default: on]
    #[arg(long, value_name = "LEVEL")]
    pub(super) dtr: Option<Level>,
    /// The RTS line [default: on]
    #[arg(long, value_name = "LEVEL")]
    pub(super) rts: Option<Level>,
}

/// XON/XOFF is left out because it would take those two bytes out of the trace.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Flow {
    None,
    RtsCts,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Level {
    On,
    Off,
}

impl UartArguments {
    pub(super) fn baud(&self) -> u32 {
        self.baud.unwrap_or(DEFAULT_BAUD)
    }

    pub(super) fn has_flow_control(&self) -> bool {
        self.flow == Some(Flow::RtsCts)
    }

    pub(super) fn dtr(&self) -> bool {
        self.dtr != Some(Level::Off)
    }

    pub(super) fn rts(&self) -> bool {
        self.rts != Some(Level::Off)
    }

    pub(super) fn info(&self, device: &str, queueing: Queueing) -> LinkInfo {
        let name = format!("{device} at {} baud", self.baud());
        let bytes_per_second = Some(f64::from(self.baud()) / BITS_PER_BYTE);
        LinkInfo { bytes_per_second, ..LinkInfo::new(name, queueing) }
    }
}

/// A port that the system knows of.
pub struct ListedPort {
    pub path: String,
    /// Its USB ids and names, safe to print. Empty if it is not on USB.
    pub description: String,
    identity: Option<DeviceIdentity>,
}

pub fn ports() -> Vec<ListedPort> {
    // The library panics without this folder, which some containers lack.
    if cfg!(target_os = "linux") && !Path::new(LINUX_PORTS).is_dir() {
        return Vec::new();
    }
    let mut ports: Vec<_> = serialport::available_ports().unwrap_or_default();
    // macOS lists each port twice, and this form is meant for incoming calls.
    ports.retain(|port| !port.port_name.starts_with("/dev/tty."));
    ports.retain(|port| !is_placeholder(Path::new(LINUX_PORTS), &port.port_name));
    ports.sort_by(|one, other| one.port_name.cmp(&other.port_name));
    let described = ports.into_iter().map(|port| {
        let SerialPortType::UsbPort(usb) = port.port_type else {
            return ListedPort { path: port.port_name, description: String::new(), identity: None };
        };
        let ids = Some(format!("{:04x}:{:04x}", usb.vid, usb.pid));
        let serial = usb.serial_number.as_ref().map(|serial| format!("(serial {serial})"));
        let words: Vec<_> =
            [ids, usb.manufacturer, usb.product, serial].into_iter().flatten().collect();
        let identity = DeviceIdentity {
            vendor: usb.vid,
            product: usb.pid,
            serial: usb.serial_number,
            interface: usb.interface,
            port: usb
                .location
                .map_or_else(String::new, |at| port_name(at.bus_id(), at.port_chain())),
        };
        let description = Printable(&words.join(" ")).to_string();
        ListedPort { path: port.port_name, description, identity: Some(identity) }
    });
    described.collect()
}

/// Linux makes as many as 32 `ttyS` ports, and gives those without a UART the type 0.
fn is_placeholder(folder: &Path, port: &str) -> bool {
    let kind = port.strip_prefix("/dev/").map(|name| folder.join(name).join("type"));
    kind.is_some_and(|kind| std::fs::read_to_string(kind).is_ok_and(|kind| kind.trim() == "0"))
}

/// A driver that lacks a speed sets another without failing: Linux's for FTDI chips sets 9600.
fn check_speed(asked: u32, set: u32) -> serialport::Result<()> {
    if set == 0 || f64::from(set.abs_diff(asked)) <= f64::from(asked) * BAUD_TOLERANCE {
        return Ok(());
    }
    let why = format!("it cannot run at {asked} baud; its driver set {set} instead");
    Err(serialport::Error::new(ErrorKind::InvalidInput, why))
}

#[derive(Args)]
#[group(skip)]
pub(super) struct SerialFlag {
    /// A serial port, such as /dev/ttyUSB0 or COM3
    #[arg(long, value_name = "PORT", conflicts_with = "usb_options", group = "link")]
    serial: Option<String>,
}

impl LinkFlag for SerialFlag {
    fn connector(&self, shared: &LinkSettings<'_>) -> Result<Option<Box<dyn Connector>>> {
        let Some(path) = &self.serial else { return Ok(None) };
        // Windows lists its ports without this, and the library puts it back.
        let path = path.strip_prefix(r"\\.\").unwrap_or(path).into();
        Ok(Some(Box::new(SerialConnector {
            path,
            uart: shared.arguments.uart,
            known: None,
            is_pty: false,
        })))
    }
}

struct SerialConnector {
    path: String,
    uart: UartArguments,
    /// A USB port's name can change at a replug, and its old name can go to another device.
    known: Option<KnownDevice>,
    is_pty: bool,
}

impl SerialConnector {
    fn open(&self, path: &str) -> serialport::Result<Box<dyn SerialPort>> {
        let Self { uart, is_pty, .. } = self;
        // macOS refuses to set a speed on a pseudo-terminal.
        let baud = if *is_pty && cfg!(target_os = "macos") { 0 } else { uart.baud() };
        let flow = if uart.has_flow_control() { FlowControl::Hardware } else { FlowControl::None };
        let settings = serialport::new(path, baud).timeout(READ_TIMEOUT).flow_control(flow);
        let mut port = settings.dtr_on_open(uart.dtr()).open()?;
        port.baud_rate().map_or(Ok(()), |set| check_speed(baud, set))?;
        // Many ports have no such lines, which matters only to someone who asked for a level.
        if uart.dtr.is_some() && !is_pty {
            port.write_data_terminal_ready(uart.dtr())?;
        }
        if !uart.has_flow_control() && !is_pty {
            port.write_request_to_send(uart.rts())
                .or_else(|error| uart.rts.map_or(Ok(()), |_| Err(error)))?;
        }
        Ok(port)
    }
}

impl Connector for SerialConnector {
    fn connect(&mut self) -> Result<Box<dyn Connection>, ConnectError> {
        let ports = ports();
        let on_usb = || ports.iter().filter_map(|port| Some((&port.path, port.identity.as_ref()?)));
        let identities = || on_usb().map(|(_, identity)| identity);
        let path = match &self.known {
            None => &self.path,
            Some(known) => {
                let found = known.find(identities()).and_then(|index| on_usb().nth(index));
                let absent = || anyhow!("the device that was {} has not come back", self.path);
                found.ok_or_else(|| ConnectError::Absent(absent()))?.0
            }
        };
        let target = match std::fs::canonicalize(path) {
            Ok(target) if cfg!(unix) => target.to_string_lossy().into_owned(),
            _ => path.clone(),
        };
        self.is_pty = target.starts_with("/dev/pts/") || target.starts_with("/dev/ttys");
        let port = self.open(path).map_err(|error| explain(path, &ports, &error))?;
        let listed = on_usb().find(|(path, _)| path.eq_ignore_ascii_case(&target));
        self.known = listed.map(|(_, identity)| KnownDevice::new(identity, identities()));
        Ok(Box::new(SerialConnection { port, buffer: vec![0; 64 << 10] }))
    }

    fn info(&self) -> LinkInfo {
        // On Windows the library obeys CTS, but leaves RTS on, so nothing holds the target back.
        let holds_back = self.uart.has_flow_control() && !cfg!(windows);
        let queueing = if self.is_pty || holds_back { Queueing::Waits } else { Queueing::Drops };
        // A pseudo-terminal's name goes to the next terminal that anyone opens.
        LinkInfo { reconnects: !self.is_pty, ..self.uart.info(&self.path, queueing) }
    }
}

fn explain(path: &str, ports: &[ListedPort], error: &serialport::Error) -> ConnectError {
    let failed = |why: &str| anyhow!("cannot open the serial port {path}: {why}");
    let names: Vec<_> = ports.iter().map(|port| port.path.as_str()).collect();
    let is_listed = || names.iter().any(|name| name.eq_ignore_ascii_case(path));
    if !(Path::new(path).exists() || cfg!(windows) && is_listed()) {
        return ConnectError::Absent(failed(&match names.is_empty() {
            true => "it does not exist, and no other is connected. Check the cable and the board's power".into(),
            false => format!("it does not exist. Check the cable, or use one of: {}", names.join(", ")),
        }));
    }
    ConnectError::Unusable(match error.kind() {
        _ if Path::new(path).is_file() => failed("it is an ordinary file. Use --file for it"),
        ErrorKind::Io(io::ErrorKind::PermissionDenied) => failed(
            "permission denied. Join the group that owns it (`sudo usermod -aG dialout $USER` on Debian), then log in again",
        ),
        ErrorKind::NoDevice => {
            failed("it is busy. Close the terminal, debugger or other capture that has it open")
        }
        // The library gives ENOTTY only as these words.
        _ if error.description == "Not a typewriter" => {
            failed("it is not a serial port. Use --file for a pipe or another device")
        }
        _ => failed(&error.to_string()),
    })
}

struct SerialConnection {
    port: Box<dyn SerialPort>,
    buffer: Vec<u8>,
}

impl Connection for SerialConnection {
    fn read(&mut self, queue: &ReadQueue) -> io::Result<ReadOutcome> {
        let hung_up = || io::Error::new(io::ErrorKind::BrokenPipe, "the port hung up");
        match unless_silent(self.port.read(&mut self.buffer)) {
            Ok(None) => Ok(ReadOutcome::Nothing),
            Ok(Some(0)) => Err(hung_up()),
            Ok(Some(count)) => {
                queue.push(&self.buffer[..count]);
                Ok(ReadOutcome::Bytes)
            }
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(hung_up()),
            Err(error) => Err(error),
        }
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.port.write_all(bytes)
    }

    /// Closing waits for unsent bytes, for half a minute if flow control holds them back.
    fn close(&mut self, _queue: &ReadQueue) {
        let started = std::time::Instant::now();
        while self.port.bytes_to_write().is_ok_and(|count| count > 0) {
            if started.elapsed() >= super::SEND_TIMEOUT {
                self.port.clear(ClearBuffer::Output).ok();
                return;
            }
            std::thread::sleep(READ_TIMEOUT);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_speed_that_the_driver_replaced_is_refused_and_one_that_it_rounded_is_not() {
        let refusal = check_speed(4_000_000, 9600).unwrap_err().to_string();
        assert_eq!(refusal, "it cannot run at 4000000 baud; its driver set 9600 instead");
        assert!(check_speed(921_600, 923_076).is_ok() && check_speed(115_200, 0).is_ok());
    }

    #[test]
    fn only_a_port_of_type_0_is_a_placeholder() {
        let folder = tempfile::tempdir().unwrap();
        for (name, kind) in [("ttyS0", "4\n"), ("ttyS1", "0\n")] {
            std::fs::create_dir(folder.path().join(name)).unwrap();
            std::fs::write(folder.path().join(name).join("type"), kind).unwrap();
        }
        let ports = ["/dev/ttyS0", "/dev/ttyS1", "/dev/ttyUSB0", "COM3"];
        assert_eq!(
            ports.map(|port| is_placeholder(folder.path(), port)),
            [false, true, false, false]
        );
    }
}
