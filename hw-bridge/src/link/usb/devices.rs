//! What is plugged in, learnt without disturbing it.

use crate::link::identity::{DeviceIdentity, port_name};
use ctf_link::ftdi::Chip;
use ctf_metadata::Printable;
use rusb::{ConfigDescriptor, Context, Direction, TransferType, UsbContext};
use std::fmt;
use std::path::PathBuf;

const HUB_CLASS: u8 = 0x09;
const VENDOR_CLASS: u8 = 0xff;
const CDC_DATA_CLASS: u8 = 0x0a;
const ACM_CLASS_AND_SUBCLASS: (u8, u8) = (0x02, 0x02);

/// All its text is safe to print.
#[derive(Clone, Debug, Default)]
pub struct Device {
    pub identity: DeviceIdentity,
    pub name: String,
    pub release: u16,
    /// It has a serial number, which cannot be read without access to it.
    pub hides_serial: bool,
    pub has_serial_port: bool,
    pub pipes: Vec<BulkEndpoint>,
}

/// A bulk IN endpoint.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BulkEndpoint {
    pub interface: u8,
    pub setting: u8,
    pub input: u8,
    pub output: Option<u8>,
    pub packet_size: usize,
    pub is_vendor_specific: bool,
    /// The kernel driver that has its interface, where the system tells.
    pub driver: Option<String>,
}

impl Device {
    pub fn chip(&self) -> Chip {
        Chip(self.release)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:04x}:{:04x}", self.identity.vendor, self.identity.product)?;
        if !self.name.is_empty() {
            write!(out, " {}", self.name)?;
        }
        self.identity.serial.iter().try_for_each(|serial| write!(out, " (serial {serial})"))
    }
}

impl BulkEndpoint {
    /// A whole number of packets, or the last one could overflow it.
    pub fn transfer_size(&self) -> usize {
        self.packet_size * if self.packet_size > 512 { 128 } else { 64 }
    }

    pub fn has_ftdi_driver(&self) -> bool {
        self.driver.as_deref() == Some("ftdi_sio")
    }

    /// Network adapters are vendor-specific too, and must not be taken from their drivers unasked.
    pub fn is_plausible(&self) -> bool {
        self.is_vendor_specific
            && (self.has_ftdi_driver() || matches!(self.driver.as_deref(), None | Some("usbfs")))
    }
}

/// Every device but the hubs, in the order of their ports.
pub fn scan() -> rusb::Result<(Vec<Device>, Vec<rusb::Device<Context>>)> {
    // An older context learns of devices only by hotplug events, which may not reach a container.
    let context = Context::new()?;
    let mut found: Vec<_> =
        context.devices()?.iter().filter_map(|raw| Some((describe(&raw)?, raw))).collect();
    found.sort_by(|(one, _), (other, _)| one.identity.port.cmp(&other.identity.port));
    Ok(found.into_iter().unzip())
}

fn describe(raw: &rusb::Device<Context>) -> Option<Device> {
    let descriptor = raw.device_descriptor().ok().filter(|it| it.class_code() != HUB_CLASS)?;
    let port = port_name(raw.bus_number(), &raw.port_numbers().unwrap_or_default());
    // Linux has the strings already, also for those who may not open the device.
    let folder = PathBuf::from(format!("/sys/bus/usb/devices/{port}"));
    let handle = if folder.is_dir() { None } else { raw.open().ok() };
    let string = |file: &str, index: Option<u8>| {
        let text = match &handle {
            Some(handle) => handle.read_string_descriptor_ascii(index?).ok()?,
            None => std::fs::read_to_string(folder.join(file)).ok()?,
        };
        Some(Printable(text.trim()).to_string()).filter(|text| !text.is_empty())
    };
    let serial = string("serial", descriptor.serial_number_string_index());
    let names = [
        string("manufacturer", descriptor.manufacturer_string_index()),
        string("product", descriptor.product_string_index()),
    ];
    let rusb::Version(major, minor, sub_minor) = descriptor.device_version();
    let digits = [major / 10, major % 10, minor, sub_minor];
    let configuration = raw.active_config_descriptor().or_else(|_| raw.config_descriptor(0)).ok();
    let has_serial_port = configuration.iter().flat_map(|it| it.interfaces()).any(|interface| {
        interface
            .descriptors()
            .any(|it| (it.class_code(), it.sub_class_code()) == ACM_CLASS_AND_SUBCLASS)
    });
    Some(Device {
        name: names.into_iter().flatten().collect::<Vec<_>>().join(" "),
        release: digits.into_iter().fold(0, |release, digit| release << 4 | u16::from(digit)),
        hides_serial: descriptor.serial_number_string_index().is_some() && serial.is_none(),
        has_serial_port,
        pipes: configuration.map_or_else(Vec::new, |it| pipes(&it, &port, has_serial_port)),
        identity: DeviceIdentity {
            vendor: descriptor.vendor_id(),
            product: descriptor.product_id(),
            serial,
            interface: None,
            port,
        },
    })
}

/// Each endpoint once, in the first setting that has it. A CDC-ACM port's is left to `--serial`.
fn pipes(configuration: &ConfigDescriptor, port: &str, has_serial_port: bool) -> Vec<BulkEndpoint> {
    let mut pipes: Vec<BulkEndpoint> = Vec::new();
    for setting in configuration.interfaces().flat_map(|interface| interface.descriptors()) {
        if has_serial_port && setting.class_code() == CDC_DATA_CLASS {
            continue;
        }
        let interface = setting.interface_number();
        let link =
            format!("/sys/bus/usb/devices/{port}:{}.{interface}/driver", configuration.number());
        let driver = std::fs::read_link(link).ok();
        let driver = driver.and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
        let bulk = |direction| {
            setting.endpoint_descriptors().filter(move |it| {
                (it.transfer_type(), it.direction()) == (TransferType::Bulk, direction)
                    && it.max_packet_size() > 0
            })
        };
        for input in bulk(Direction::In) {
            if pipes.iter().any(|pipe| (pipe.interface, pipe.input) == (interface, input.address()))
            {
                continue;
            }
            let output =
                bulk(Direction::Out).min_by_key(|output| output.number() != input.number());
            pipes.push(BulkEndpoint {
                interface,
                setting: setting.setting_number(),
                input: input.address(),
                output: output.map(|output| output.address()),
                packet_size: input.max_packet_size().into(),
                is_vendor_specific: setting.class_code() == VENDOR_CLASS,
                driver: driver.clone(),
            });
        }
    }
    pipes
}
