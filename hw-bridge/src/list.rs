//! `hw-bridge list`

use crate::link::{serial, usb};
use anyhow::{Context, Result};
use ctf_metadata::Printable;
use std::io::{self, Write};

pub fn run() -> Result<()> {
    let mut out = io::stdout().lock();
    match list_usb(&mut out).and_then(|()| list_serial(&mut out)) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the list"),
    }
}

fn list_usb(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "USB devices")?;
    let devices = match usb::devices() {
        Ok(devices) if devices.is_empty() => return writeln!(out, "  none"),
        Ok(devices) => devices,
        Err(error) => return writeln!(out, "  none: {error}"),
    };
    for device in &devices {
        writeln!(out, "  {device}")?;
        let ways = usb::ways_to_capture(device, &devices);
        ways.iter().try_for_each(|way| write_command(out, way))?;
        match device.pipes.iter().find_map(|pipe| pipe.driver.as_ref()) {
            _ if !ways.is_empty() => {}
            _ if device.has_serial_port => writeln!(out, "    a serial port; see below")?,
            Some(driver) => writeln!(out, "    in use by the {driver} driver")?,
            None => writeln!(out, "    no vendor-specific bulk IN endpoint")?,
        }
    }
    Ok(())
}

fn list_serial(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "Serial ports")?;
    let ports = serial::ports();
    for port in &ports {
        let path = Printable(&port.path).to_string();
        writeln!(out, "  {}", format!("{path}  {}", port.description).trim_end())?;
        write_command(out, &format!("--serial {} --baud 115200", crate::shell_word(&path)))?;
    }
    if ports.is_empty() { writeln!(out, "  none") } else { Ok(()) }
}

fn write_command(out: &mut impl Write, link: &str) -> io::Result<()> {
    writeln!(out, "    hw-bridge capture {link} --metadata FILE -o DIR")
}
