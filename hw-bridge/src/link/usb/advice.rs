//! What to do when USB fails.

use super::devices::Device;
use crate::link::ConnectError;
use anyhow::anyhow;
use rusb::Error;

pub fn no_usb(error: Error) -> anyhow::Error {
    anyhow!(
        "this machine has no USB that programs can reach (libusb: {error}). In a container, pass \
         /dev/bus/usb in; in a virtual machine or WSL, attach the device to it"
    )
}

pub fn cannot_open(device: &Device, error: Error) -> ConnectError {
    let failed = |why: &str| anyhow!("cannot open {device}: {why}");
    ConnectError::Unusable(match error {
        Error::NoDevice => return ConnectError::Absent(failed("it is gone")),
        Error::Access if cfg!(target_os = "linux") => failed(&udev_rules(device)),
        Error::Access | Error::Busy => {
            failed("it is busy. Close the debugger, other capture or other program that uses it")
        }
        Error::NotSupported | Error::NotFound if cfg!(windows) => {
            failed("it needs the WinUSB driver. Bind that to its interface, with Zadig for one")
        }
        Error::NoMem if cfg!(target_os = "linux") => failed(
            "the kernel has no room for more transfers. Raise /sys/module/usbcore/parameters/usbfs_memory_mb",
        ),
        Error::Pipe => failed("it refused a request. Is --bridge right for it?"),
        other => failed(&other.to_string()),
    })
}

/// `uaccess` covers whoever sits at the machine, and the group those who log in from afar. They
/// have a line each, since udev may drop a line whose group the system lacks.
fn udev_rules(device: &Device) -> String {
    let (vendor, product) = (device.identity.vendor, device.identity.product);
    let matching = format!(
        r#"SUBSYSTEM=="usb", ATTR{{idVendor}}=="{vendor:04x}", ATTR{{idProduct}}=="{product:04x}""#
    );
    let adding = |grant| {
        format!("echo '{matching}, {grant}' | sudo tee -a /etc/udev/rules.d/70-hw-bridge.rules")
    };
    format!(
        "permission denied. Add these udev rules, then plug the device in again:\n  {}\n  {}\n  \
         sudo udevadm control --reload\n\
         Over SSH, you must also be in the group plugdev",
        adding(r#"TAG+="uaccess""#),
        adding(r#"MODE="0660", GROUP="plugdev""#),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn access_at_the_machine_depends_on_no_group() {
        let shipped = include_str!("../../../60-hw-bridge.rules");
        for rules in [&udev_rules(&Device::default()), shipped] {
            let tagging = rules.lines().find(|line| line.contains(r#"TAG+="uaccess""#));
            assert!(!tagging.unwrap().contains("GROUP"), "{rules}");
        }
    }
}
