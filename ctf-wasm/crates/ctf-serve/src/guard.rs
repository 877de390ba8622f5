//! Which requests are let in: those with the token, for this host, from the page itself.

use hyper::header::{HOST, ORIGIN};
use hyper::http::uri::Authority;
use hyper::{HeaderMap, Uri};
use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::{AtomicBool, Ordering};

/// Why a request is not let in.
#[derive(Debug, thiserror::Error)]
pub enum Denial {
    #[error("this server does not go by that name; use the address that was printed")]
    Host,
    #[error("only the viewer of this server may read the trace")]
    Origin,
    #[error("the token is missing or wrong; use the whole address that was printed")]
    Token,
}

pub struct RequestGuard {
    token: String,
    /// It can be changed for the token, once.
    ticket: String,
    is_redeemed: AtomicBool,
    /// As the user named it.
    host: String,
    bound: SocketAddr,
}

impl RequestGuard {
    pub fn new(host: &str, bound: SocketAddr) -> Result<Self, getrandom::Error> {
        let secret = || {
            let mut bytes = [0; 16];
            getrandom::fill(&mut bytes).map(|()| format!("{:032x}", u128::from_le_bytes(bytes)))
        };
        Ok(Self {
            token: secret()?,
            ticket: secret()?,
            is_redeemed: AtomicBool::new(false),
            host: host.into(),
            bound,
        })
    }

    pub fn url(&self) -> String {
        self.url_with(&self.token)
    }

    pub fn ticket_url(&self) -> String {
        self.url_with(&self.ticket)
    }

    /// The path of the page, if `uri` is the first to have the ticket.
    pub fn redeem(&self, uri: &Uri) -> Option<String> {
        let shown = uri.path().trim_matches('/');
        let is_valid = constant_time_eq::constant_time_eq(shown.as_bytes(), self.ticket.as_bytes());
        (is_valid && !self.is_redeemed.swap(true, Ordering::Relaxed))
            .then(|| format!("/{}/", self.token))
    }

    fn url_with(&self, token: &str) -> String {
        let port = self.bound.port();
        match self.host.parse::<IpAddr>() {
            Ok(address) if address.is_unspecified() => format!("http://localhost:{port}/{token}/"),
            Ok(_) => format!("http://{}/{token}/", self.bound),
            Err(_) => format!("http://{}:{port}/{token}/", self.host),
        }
    }

    /// Returns the path after the token.
    pub fn admit<'a>(&self, uri: &'a Uri, headers: &HeaderMap) -> Result<&'a str, Denial> {
        // Another site can point its own name at this address, but its requests then carry that name.
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        if uri.authority().is_some() || !self.is_own(host) {
            return Err(Denial::Host);
        }
        let own_origin = format!("http://{host}");
        if headers.get_all(ORIGIN).iter().any(|origin| origin != &own_origin) {
            return Err(Denial::Origin);
        }
        let parts =
            uri.path().strip_prefix('/').and_then(|path| path.split_at_checked(self.token.len()));
        let (_, rest) = parts
            .filter(|(token, _)| {
                constant_time_eq::constant_time_eq(token.as_bytes(), self.token.as_bytes())
            })
            .ok_or(Denial::Token)?;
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
