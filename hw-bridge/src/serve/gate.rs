//! Which requests are let in.

use anyhow::{Result, anyhow};
use hyper::header::{HOST, ORIGIN};
use hyper::http::uri::Authority;
use hyper::{HeaderMap, Uri};
use std::net::{IpAddr, SocketAddr};

pub struct Gate {
    token: String,
    /// As the user named it.
    host: String,
    bound: SocketAddr,
}

impl Gate {
    pub fn new(host: &str, bound: SocketAddr) -> Result<Self> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| anyhow!("cannot draw a token: {error}"))?;
        Ok(Self {
            token: format!("{:032x}", u128::from_le_bytes(secret)),
            host: host.into(),
            bound,
        })
    }

    pub fn url(&self) -> String {
        let (port, token) = (self.bound.port(), &self.token);
        match self.host.parse::<IpAddr>() {
            Ok(address) if address.is_unspecified() => format!("http://localhost:{port}/{token}/"),
            Ok(_) => format!("http://{}/{token}/", self.bound),
            Err(_) => format!("http://{}:{port}/{token}/", self.host),
        }
    }

    /// The path after the token, or else why the request is refused.
    pub fn admit<'a>(&self, uri: &'a Uri, headers: &HeaderMap) -> Result<&'a str, &'static str> {
        // Another site can point its own name at this address, but its requests then carry that name.
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        if uri.authority().is_some() || !self.is_own(host) {
            return Err(
                "this server does not go by that name; use the address that hw-bridge printed",
            );
        }
        let own_origin = format!("http://{host}");
        if headers.get_all(ORIGIN).iter().any(|origin| origin != &own_origin) {
            return Err("only the viewer of this server may read the capture");
        }
        let parts =
            uri.path().strip_prefix('/').and_then(|path| path.split_at_checked(self.token.len()));
        let (_, rest) = parts
            .filter(|(token, _)| {
                constant_time_eq::constant_time_eq(token.as_bytes(), self.token.as_bytes())
            })
            .ok_or("the token is missing or wrong; use the whole address that hw-bridge printed")?;
        Ok(rest)
    }

    /// The port is not looked at, since a tunnel can change it.
    fn is_own(&self, host: &str) -> bool {
        let Some(authority) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else {
            return false;
        };
        let name = authority.host();
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => {
                address.is_loopback()
                    || address == self.bound.ip()
                    || self.bound.ip().is_unspecified()
            }
            Err(_) => {
                name.eq_ignore_ascii_case("localhost") || name.eq_ignore_ascii_case(&self.host)
            }
        }
    }
}
