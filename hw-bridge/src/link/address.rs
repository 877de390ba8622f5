//! `[HOST:]PORT`

use anyhow::{Context, Result, anyhow, bail};
use std::net::{SocketAddr, ToSocketAddrs};
use std::{fmt, io};

const LOOPBACK: &str = "127.0.0.1";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    host: String,
    port: u16,
}

impl Address {
    pub fn remote(text: &str) -> Result<Self> {
        match text.rsplit_once(':') {
            Some((host, port)) if !host.is_empty() => Self::new(host, port),
            _ => bail!("expected HOST:PORT, such as localhost:19021"),
        }
    }

    pub fn local(text: &str) -> Result<Self> {
        let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
        Self::new(if host.is_empty() { LOOPBACK } else { host }, port)
    }

    fn new(host: &str, port: &str) -> Result<Self> {
        let port =
            port.parse().ok().with_context(|| format!("{port:?} is not a port from 0 to 65535"))?;
        match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
            Some(host) => Ok(Self { host: host.into(), port }),
            None if host.contains(':') => bail!("put an IPv6 address in brackets: [::1]:PORT"),
            None => Ok(Self { host: host.into(), port }),
        }
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn resolve(&self) -> io::Result<Vec<SocketAddr>> {
        Ok((self.host.as_str(), self.port).to_socket_addrs()?.collect())
    }

    /// Binds a socket, with advice if that fails.
    pub fn bind<S>(&self, bind: impl FnOnce(&[SocketAddr]) -> io::Result<S>) -> Result<S> {
        self.resolve().and_then(|addresses| bind(&addresses)).map_err(|error| {
            let why = match error.kind() {
                io::ErrorKind::AddrInUse => {
                    "the port is in use. Close the program that has it, or choose another".into()
                }
                io::ErrorKind::AddrNotAvailable => "that is not an address of this machine".into(),
                io::ErrorKind::PermissionDenied => {
                    "permission denied. Try a port above 1023".into()
                }
                _ => error.to_string(),
            };
            anyhow!("cannot listen on {self}: {why}")
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.contains(':') {
            true => write!(out, "[{}]:{}", self.host, self.port),
            false => write!(out, "{}:{}", self.host, self.port),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_port_is_on_loopback_unless_a_host_is_given() {
        let shown = |text| Address::local(text).unwrap().to_string();
        assert_eq!(shown("7"), "127.0.0.1:7");
        assert_eq!(shown(":7"), "127.0.0.1:7");
        assert_eq!(shown("bench:7"), "bench:7");
        assert_eq!(shown("[::1]:7"), "[::1]:7");
    }

    #[test]
    fn malformed_addresses_are_refused() {
        for text in ["", "bench", "bench:", "65536", "::1"] {
            assert!(Address::local(text).is_err(), "{text}");
        }
        assert!(Address::remote("7").is_err() && Address::remote(":7").is_err());
    }
}
