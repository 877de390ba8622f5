//! Knowing a USB device again after it was unplugged.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeviceIdentity {
    pub vendor: u16,
    pub product: u16,
    pub serial: Option<String>,
    /// Which of the device's serial ports it is.
    pub interface: Option<u8>,
    /// The bus and the chain of hub ports, such as `1-2.3`.
    pub port: String,
}

impl DeviceIdentity {
    /// Whether only their ports tell the two apart.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        self.port != other.port && self.looks_like(other)
    }

    fn looks_like(&self, other: &Self) -> bool {
        (self.vendor, self.product, &self.serial, self.interface)
            == (other.vendor, other.product, &other.serial, other.interface)
    }
}

pub fn port_name(bus: impl std::fmt::Display, chain: &[u8]) -> String {
    format!("{bus}-{}", chain.iter().map(u8::to_string).collect::<Vec<_>>().join("."))
}

/// The device that a capture began with.
pub struct KnownDevice {
    identity: DeviceIdentity,
    /// Cheap boards have no serial number, or all the same one.
    has_twin: bool,
}

impl KnownDevice {
    pub fn new<'a>(
        identity: &DeviceIdentity,
        mut present: impl Iterator<Item = &'a DeviceIdentity>,
    ) -> Self {
        let has_twin = present.any(|other| other.is_twin_of(identity));
        Self { identity: identity.clone(), has_twin }
    }

    /// It may have moved to another port, unless it could then be mistaken for another.
    pub fn find<'a>(&self, present: impl Iterator<Item = &'a DeviceIdentity>) -> Option<usize> {
        let alike: Vec<_> =
            present.enumerate().filter(|(_, other)| other.looks_like(&self.identity)).collect();
        let in_place = alike.iter().find(|(_, other)| other.port == self.identity.port);
        let moved = alike.first().filter(|_| alike.len() == 1 && !self.has_twin);
        in_place.or(moved).map(|&(index, _)| index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn board(serial: &str, port: &str) -> DeviceIdentity {
        DeviceIdentity {
            serial: Some(serial.into()),
            port: port.into(),
            ..DeviceIdentity::default()
        }
    }

    #[test]
    fn a_board_is_followed_to_another_port_and_not_replaced_by_another() {
        let present = [board("A", "1-1"), board("B", "1-2")];
        let known = KnownDevice::new(&present[0], present.iter());
        assert_eq!(known.find([board("B", "1-1")].iter()), None);
        assert_eq!(known.find([board("B", "1-1"), board("A", "2-4")].iter()), Some(1));
    }

    #[test]
    fn twins_are_told_apart_by_their_ports() {
        let present = [board("0001", "1-1"), board("0001", "1-2")];
        let known = KnownDevice::new(&present[1], present.iter());
        assert_eq!(known.find(present[..1].iter()), None);
        assert_eq!(known.find(present.iter()), Some(1));
    }
}
