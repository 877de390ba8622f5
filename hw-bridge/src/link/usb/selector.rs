//! `VID:PID[:SERIAL]`

use crate::link::identity::DeviceIdentity;
use anyhow::Context;
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceSelector {
    vendor: u16,
    product: u16,
    serial: Option<String>,
}

impl DeviceSelector {
    pub fn of(identity: &DeviceIdentity) -> Self {
        Self { vendor: identity.vendor, product: identity.product, serial: identity.serial.clone() }
    }

    pub fn matches(&self, identity: &DeviceIdentity) -> bool {
        self.matches_model(identity) && (self.serial.is_none() || self.serial == identity.serial)
    }

    pub fn matches_model(&self, identity: &DeviceIdentity) -> bool {
        (self.vendor, self.product) == (identity.vendor, identity.product)
    }
}

impl FromStr for DeviceSelector {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parts = text.splitn(3, ':');
        let mut id = || {
            let part = parts.next()?;
            u16::from_str_radix(part.strip_prefix("0x").unwrap_or(part), 16).ok()
        };
        let (vendor, product) =
            id().zip(id()).context("expected two hexadecimal ids, such as 0403:6014")?;
        let serial = parts.next().filter(|serial| !serial.is_empty()).map(String::from);
        Ok(Self { vendor, product, serial })
    }
}

impl fmt::Display for DeviceSelector {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:04x}:{:04x}", self.vendor, self.product)?;
        self.serial.iter().try_for_each(|serial| write!(out, ":{serial}"))
    }
}
