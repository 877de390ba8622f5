//! From the command line to one endpoint of one device, and back.

use super::devices::{BulkEndpoint, Device};
use super::selector::DeviceSelector;
use crate::link::ConnectError;
use anyhow::{Result, anyhow, bail};
use clap::{Args, ValueEnum};

const FTDI: u16 = 0x0403;
const FTDI_UARTS: [u16; 12] = [
    0x6001, 0x6010, 0x6011, 0x6014, 0x6015, 0x6040, 0x6041, 0x6042, 0x6043, 0x6044, 0x6045, 0x6048,
];
const FT60X: [u16; 2] = [0x601e, 0x601f];

#[derive(Args, Clone, Default)]
#[group(id = "usb_options", multiple = true)]
pub struct UsbArguments {
    /// The chip between USB and the target [default: by the device's ids]
    #[arg(long, value_name = "KIND")]
    pub(super) bridge: Option<BridgeChip>,
    /// The USB interface, if several have a bulk IN endpoint
    #[arg(long, value_name = "N", value_parser = number)]
    pub(super) interface: Option<u8>,
    /// The bulk IN endpoint, such as 0x82, if there are several
    #[arg(long, value_name = "N", value_parser = number)]
    pub(super) endpoint: Option<u8>,
    /// Where the device is plugged in, such as 1-2.3, if its serial number is not unique
    #[arg(long, value_name = "BUS-PORT")]
    pub(super) usb_port: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum BridgeChip {
    /// The endpoint carries only the target's bytes: Zephyr, FX2, FX3, LUNA
    Bulk,
    /// An FTDI chip as a UART
    FtdiUart,
    /// An FT232H or FT2232H as a synchronous 245 FIFO
    FtdiFifo,
    /// An FT600 or FT601
    Ft60x,
}

fn number(text: &str) -> Result<u8> {
    let parsed = text.strip_prefix("0x").map_or(text.parse(), |hex| u8::from_str_radix(hex, 16));
    parsed.map_err(|_| anyhow!("expected a number up to 255, such as 2 or 0x82"))
}

impl UsbArguments {
    /// The index of the one device that is meant.
    pub(super) fn device(
        &self,
        selector: Option<&DeviceSelector>,
        all: &[Device],
    ) -> Result<usize, ConnectError> {
        let is_meant = |device: &Device| {
            self.usb_port.as_ref().is_none_or(|port| *port == device.identity.port)
                && match selector {
                    // Opening one that hides its serial number fails, and says why.
                    Some(selector) if device.hides_serial => {
                        selector.matches_model(&device.identity)
                    }
                    Some(selector) => selector.matches(&device.identity),
                    None => device.pipes.iter().any(BulkEndpoint::is_plausible),
                }
        };
        let mut meant: Vec<_> = (0..all.len()).filter(|&index| is_meant(&all[index])).collect();
        if let Some(selector) = selector
            && meant.iter().any(|&index| selector.matches(&all[index].identity))
        {
            meant.retain(|&index| selector.matches(&all[index].identity));
        }
        match meant[..] {
            [index] => Ok(index),
            [] => Err(ConnectError::Absent(self.absence(selector, all))),
            _ => {
                let list = candidates(meant.iter().map(|&index| &all[index]), all);
                Err(anyhow!("{} USB devices fit. Choose one:{list}", meant.len()).into())
            }
        }
    }

    fn absence(&self, selector: Option<&DeviceSelector>, all: &[Device]) -> anyhow::Error {
        let wanted = selector
            .map_or("with a vendor-specific bulk endpoint".into(), DeviceSelector::to_string);
        let place = self.usb_port.as_ref().map_or(String::new(), |port| format!(" at {port}"));
        let others = candidates(
            all.iter().filter(|it| it.pipes.iter().any(BulkEndpoint::is_plausible)),
            all,
        );
        let advice = match others.is_empty() {
            true => "; `hw-bridge list` shows what is there, and serial ports too".into(),
            false => format!(", or use one of:{others}"),
        };
        anyhow!(
            "no USB device {wanted} is connected{place}. Check the cable and the board's power{advice}"
        )
    }

    pub(super) fn bridge(&self, device: &Device) -> BridgeChip {
        self.bridge.unwrap_or(match (device.identity.vendor, device.identity.product) {
            (FTDI, product) if FTDI_UARTS.contains(&product) => BridgeChip::FtdiUart,
            (FTDI, product) if FT60X.contains(&product) => BridgeChip::Ft60x,
            // Many boards give the chip ids of their own, which Linux knows.
            _ if device.pipes.iter().any(BulkEndpoint::has_ftdi_driver) => BridgeChip::FtdiUart,
            _ => BridgeChip::Bulk,
        })
    }

    pub(super) fn pipe<'a>(&self, device: &'a Device) -> Result<&'a BulkEndpoint> {
        let is_fifo = self.bridge == Some(BridgeChip::FtdiFifo);
        let interface = self.interface.or(is_fifo.then_some(0));
        let is_named = self.interface.is_some() || self.endpoint.is_some();
        let mut fitting: Vec<_> = device.pipes.iter().collect();
        fitting.retain(|pipe| {
            (is_named || pipe.is_vendor_specific)
                && interface.is_none_or(|interface| interface == pipe.interface)
                && self.endpoint.is_none_or(|endpoint| endpoint | 0x80 == pipe.input)
        });
        let list = |pipes: &[&BulkEndpoint]| -> String {
            pipes.iter().map(|pipe| format!("\n  {}", endpoint_options(pipe))).collect()
        };
        match fitting[..] {
            [pipe] => Ok(pipe),
            [] if device.has_serial_port && (!is_named || device.pipes.is_empty()) => {
                bail!("{device} is a serial port. Use --serial; `hw-bridge list` shows its name")
            }
            [] if device.pipes.is_empty() => bail!("{device} has no bulk IN endpoint"),
            [] => bail!(
                "{device} has no {} bulk IN endpoint. It has:{}",
                if is_named { "such" } else { "vendor-specific" },
                list(&device.pipes.iter().collect::<Vec<_>>())
            ),
            _ => bail!("{device} has several bulk IN endpoints. Add one of:{}", list(&fitting)),
        }
    }
}

fn endpoint_options(pipe: &BulkEndpoint) -> String {
    format!("--interface {} --endpoint {:#04x}", pipe.interface, pipe.input)
}

fn candidates<'a>(devices: impl Iterator<Item = &'a Device>, all: &[Device]) -> String {
    let line = |device| format!("\n  {}  {}", device_options(device, all), device.name);
    devices.map(|device| line(device).trim_end().to_owned()).collect()
}

/// The options that choose this device and no other.
fn device_options(device: &Device, all: &[Device]) -> String {
    let selector = DeviceSelector::of(&device.identity);
    let options = format!("--usb {}", crate::shell_word(&selector.to_string()));
    match all.iter().filter(|other| selector.matches(&other.identity)).count() {
        ..=1 => options,
        _ => format!("{options} --usb-port {}", device.identity.port),
    }
}

/// The options for each way in which this device could carry a trace.
pub fn ways_to_capture(device: &Device, all: &[Device]) -> Vec<String> {
    let (options, selecting) = (UsbArguments::default(), device_options(device, all));
    let mut ways = Vec::new();
    for pipe in device.pipes.iter().filter(|pipe| pipe.is_plausible()) {
        let way = match options.pipe(device) {
            Ok(_) => selecting.clone(),
            Err(_) => format!("{selecting} {}", endpoint_options(pipe)),
        };
        if options.bridge(device) != BridgeChip::FtdiUart {
            ways.push(way);
            continue;
        }
        ways.push(format!("{way} --baud 115200"));
        if device.chip().has_fifo(pipe.interface) {
            ways.push(format!("{selecting} --bridge ftdi-fifo"));
        }
    }
    ways
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::link::identity::DeviceIdentity;

    /// With one vendor-specific endpoint on each interface.
    fn device(ids: (u16, u16), serial: Option<&str>, port: &str, interfaces: u8) -> Device {
        let pipe = |interface| BulkEndpoint {
            interface,
            input: 0x81 + 2 * interface,
            is_vendor_specific: true,
            ..BulkEndpoint::default()
        };
        let (serial, port) = (serial.map(String::from), port.into());
        Device {
            identity: DeviceIdentity {
                vendor: ids.0,
                product: ids.1,
                serial,
                port,
                interface: None,
            },
            pipes: (0..interfaces).map(pipe).collect(),
            ..Device::default()
        }
    }

    fn choose(options: &UsbArguments, selector: &str, all: &[Device]) -> Result<usize, String> {
        options.device(selector.parse().ok().as_ref(), all).map_err(|failure| match failure {
            ConnectError::Absent(error) => format!("absent: {error}"),
            ConnectError::Unusable(error) => error.to_string(),
        })
    }

    #[test]
    fn with_no_selector_a_network_adapter_or_a_keyboard_is_not_taken() {
        let mut adapter = device((0x0bda, 0x8153), None, "1-1", 1);
        adapter.pipes[0].driver = Some("r8152".into());
        let all = [adapter, device((1, 1), None, "1-2", 0), device((2, 2), None, "1-3", 1)];
        assert_eq!(choose(&UsbArguments::default(), "", &all), Ok(2));
        assert!(choose(&UsbArguments::default(), "", &all[..2]).unwrap_err().starts_with("absent"));
    }

    #[test]
    fn several_candidates_are_listed_with_what_tells_them_apart() {
        let board = |serial, port| device((1, 0xab), Some(serial), port, 1);
        let all = [board("a b", "1-1"), board("X:1", "1-2"), board("X:1", "1-3")];
        assert_eq!(
            choose(&UsbArguments::default(), "1:AB", &all).unwrap_err(),
            "3 USB devices fit. Choose one:\n  --usb '0001:00ab:a b'\n  \
             --usb 0001:00ab:X:1 --usb-port 1-2\n  --usb 0001:00ab:X:1 --usb-port 1-3"
        );
        assert_eq!(choose(&UsbArguments::default(), "0x1:0xab:a b", &all), Ok(0));
        let at_port = UsbArguments { usb_port: Some("1-3".into()), ..UsbArguments::default() };
        assert_eq!(choose(&at_port, "1:ab:X:1", &all), Ok(2));
    }

    #[test]
    fn a_device_that_hides_its_serial_is_tried_only_for_lack_of_another() {
        let hidden = Device { hides_serial: true, ..device((1, 1), None, "1-1", 1) };
        let all = [hidden, device((1, 1), Some("A"), "1-2", 1)];
        assert_eq!(choose(&UsbArguments::default(), "1:1:A", &all), Ok(1));
        assert_eq!(choose(&UsbArguments::default(), "1:1:B", &all), Ok(0));
    }

    #[test]
    fn an_ftdi_chip_is_known_by_its_ids_or_by_its_driver() {
        let ft232hp = Device { release: 0x3300, ..device((FTDI, 0x6045), None, "1-1", 1) };
        assert_eq!(
            ways_to_capture(&ft232hp, &[]),
            ["--usb 0403:6045 --baud 115200", "--usb 0403:6045 --bridge ftdi-fifo"]
        );
        let mut renamed = device((0x15ba, 0x002a), None, "1-1", 2);
        assert_eq!(UsbArguments::default().bridge(&renamed), BridgeChip::Bulk);
        renamed.pipes[1].driver = Some("ftdi_sio".into());
        assert_eq!(UsbArguments::default().bridge(&renamed), BridgeChip::FtdiUart);
    }

    #[test]
    fn the_udev_rules_name_every_known_chip() {
        let rules = include_str!("../../../60-hw-bridge.rules");
        for products in [&FTDI_UARTS[..], &FT60X] {
            let products: Vec<_> = products.iter().map(|id| format!("{id:04x}")).collect();
            let rule = format!(r#""{FTDI:04x}", ATTRS{{idProduct}}=="{}""#, products.join("|"));
            assert!(rules.contains(&rule), "{rule}");
        }
    }

    #[test]
    fn an_ft2232h_has_two_uarts_and_one_fifo() {
        let chip = Device { release: 0x0700, ..device((FTDI, 0x6010), None, "1-1", 2) };
        assert_eq!(
            ways_to_capture(&chip, &[]),
            [
                "--usb 0403:6010 --interface 0 --endpoint 0x81 --baud 115200",
                "--usb 0403:6010 --bridge ftdi-fifo",
                "--usb 0403:6010 --interface 1 --endpoint 0x83 --baud 115200",
            ]
        );
        let input = |options: UsbArguments| options.pipe(&chip).ok().map(|pipe| pipe.input);
        assert_eq!(input(UsbArguments::default()), None);
        assert_eq!(
            input(UsbArguments { interface: Some(1), ..UsbArguments::default() }),
            Some(0x83)
        );
        assert_eq!(
            input(UsbArguments { endpoint: Some(3), ..UsbArguments::default() }),
            Some(0x83)
        );
        assert_eq!(
            input(UsbArguments { bridge: Some(BridgeChip::FtdiFifo), ..UsbArguments::default() }),
            Some(0x81)
        );
    }
}
