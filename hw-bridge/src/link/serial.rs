//! A serial port.

use super::{Link, Reading};
use anyhow::{Result, anyhow};
use serialport::{ErrorKind, SerialPort};
use std::io;
use std::path::Path;
use std::time::Duration;

const READ_TIMEOUT: Duration = Duration::from_millis(50);

pub struct Serial {
    name: String,
    port: Box<dyn SerialPort>,
}

impl Serial {
    pub fn open(path: &str, baud: u32) -> Result<Self> {
        // Firmware on a USB serial port often stays silent until DTR says that someone listens.
        let settings = serialport::new(path, baud).timeout(READ_TIMEOUT).dtr_on_open(true);
        // macOS refuses to set a speed on a pseudo-terminal.
        let opened = settings.clone().open().or_else(|error| match cfg!(target_os = "macos") {
            true => settings.baud_rate(0).open().map_err(|_| error),
            false => Err(error),
        });
        let port = opened.map_err(|error| {
            anyhow!("cannot open the serial port {path}: {}", advice(path, &error))
        })?;
        Ok(Self { name: format!("{path} at {baud} baud"), port })
    }
}

fn advice(path: &str, error: &serialport::Error) -> String {
    let ports: Vec<_> = serialport::available_ports()
        .unwrap_or_default()
        .into_iter()
        .map(|port| port.port_name)
        .collect();
    let exists =
        Path::new(path).exists() || ports.iter().any(|port| port.eq_ignore_ascii_case(path));
    match error.kind() {
        _ if !exists && ports.is_empty() => "it does not exist, and no other is connected. Check the cable and the board's power".into(),
        _ if !exists => format!("it does not exist. Check the cable, or use one of: {}", ports.join(", ")),
        _ if Path::new(path).is_file() => "it is an ordinary file. Use --file for it".into(),
        ErrorKind::Io(io::ErrorKind::PermissionDenied) => {
            "permission denied. Join the group that owns it (`sudo usermod -aG dialout $USER` on Debian), then log in again".into()
        }
        ErrorKind::NoDevice => format!("{error}. If a terminal or another capture has it open, close that first"),
        _ => error.to_string(),
    }
}

impl Link for Serial {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn read_size(&self) -> usize {
        4 << 10
    }

    fn can_wait(&self) -> bool {
        false
    }

    fn read(&mut self, buffer: &mut [u8]) -> io::Result<Reading> {
        match self.port.read(buffer) {
            Ok(0) => Err(io::ErrorKind::BrokenPipe.into()),
            Ok(count) => Ok(Reading::Bytes(count)),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => Ok(Reading::Bytes(0)),
            Err(error) => Err(error),
        }
    }
}
