//! The HTTP server that gives a browser the viewer, and the files of a trace to read in ranges.
//!
//! It runs on a thread of its own, so no browser can hold up the program that started it. Every
//! path starts with a random token, and requests that name another host or origin are refused.
//!
//! | Request, after the token | Answer |
//! |---|---|
//! | `GET /`, `GET /rules` | The page, and the rules for it |
//! | `GET /programs`, `GET /programs/N` | The list of programs, and the symbols of one |
//! | `GET /state[?after=VERSION]` | `[version, state]`, once there is a later version, or after a second. `Age` has the seconds since the last [update](Server::update) |
//! | `GET /listing` | The state alone |
//! | `POST /stop` | Sets [`Website::stop`] |
//! | Any other `GET` | The file that [`ServedState::file`] finds, or one range of it |

mod file;
mod guard;
mod ranges;
mod response;
mod routes;
mod server;

pub use file::ServedFile;
pub use server::{ServeError, Server};

use hyper::body::Bytes;
use serde::Serialize;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// What stays the same for as long as a [`Server`] runs.
#[derive(Debug, Default)]
pub struct Website {
    /// The viewer's HTML.
    pub page: String,
    /// The text of a file of rules.
    pub rules: String,
    /// The programs by which the page names addresses.
    pub programs: Vec<ServedProgram>,
    /// Set when the page asks the program to stop what it is doing.
    pub stop: Arc<AtomicBool>,
}

/// What can change while a [`Server`] runs. The page gets it as JSON.
pub trait ServedState: Clone + Serialize + Send + Sync + 'static {
    /// The file at this path of a request.
    ///
    /// `path` is whatever the client sent, so look it up in a list, and never join it to a folder.
    fn file(&self, path: &str) -> Option<ServedFile>;
}

/// The symbols of one program. `www/src/opening/linked.ts` has the same type.
#[derive(Debug, Serialize)]
pub struct ServedProgram {
    name: String,
    /// In hexadecimal, since a JavaScript number cannot hold it.
    base: Option<String>,
    #[serde(skip)]
    symbols: Bytes,
}

impl ServedProgram {
    /// `name` is that of its file, and `base` the address that it was loaded at. `symbols` is an ELF
    /// file, which is served as it is, and so should hold nothing but the symbol table.
    pub fn new(name: &str, base: Option<u64>, symbols: Vec<u8>) -> Self {
        Self {
            name: name.into(),
            base: base.map(|base| format!("{base:#x}")),
            symbols: symbols.into(),
        }
    }
}
