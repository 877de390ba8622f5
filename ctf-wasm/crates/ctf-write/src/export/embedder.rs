//! The viewer's page, followed by the pieces of a trace's files. `www/src/opening/embedded.ts` reads them.

use super::pages::escaped;
use super::programs;
use crate::convert::{Piece, Step};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ctf_read::TraceSet;
use flate2::Compression;
use flate2::bufread::ZlibEncoder;
use std::io::Read;
use std::sync::Arc;

pub(crate) struct Embedder {
    path: Arc<str>,
    /// What the file starts with.
    start: String,
    size: u64,
    is_finished: bool,
}

impl Embedder {
    /// `folders` has that of each trace of `set` in the page.
    pub fn new(name: &str, viewer: &str, rules: &str, set: &TraceSet, folders: &[String]) -> Self {
        let mut start = viewer.to_owned() + &programs::elements(set, folders);
        if !rules.trim().is_empty() {
            start += &element("rules.toml", 0, rules.as_bytes());
        }
        Self { path: name.into(), start, size: 0, is_finished: false }
    }

    pub fn wrap(&mut self, step: Step) -> Step {
        match step {
            Step::Write(Piece { path, offset, bytes }) => {
                self.write(element(&path, offset, &bytes))
            }
            Step::Restart => {
                self.size = 0;
                step
            }
            _ => step,
        }
    }

    /// The mark by which the page knows that nothing was cut off.
    pub fn finish(&mut self) -> Option<Step> {
        (!std::mem::replace(&mut self.is_finished, true))
            .then(|| self.write("<script type=\"application/x-ctf-end\"></script>\n".into()))
    }

    fn write(&mut self, text: String) -> Step {
        let (offset, text) =
            (self.size, if self.size == 0 { self.start.clone() + &text } else { text });
        self.size += text.len() as u64;
        Step::Write(Piece { path: self.path.clone(), offset, bytes: text.into_bytes() })
    }
}

pub(super) fn element(path: &str, offset: u64, bytes: &[u8]) -> String {
    let mut packed = Vec::new();
    ZlibEncoder::new(bytes, Compression::new(3))
        .read_to_end(&mut packed)
        .expect("memory does not fail");
    let (path, text) = (escaped(path), STANDARD.encode(packed));
    format!(
        "<script type=\"application/x-ctf\" data-path=\"{path}\" data-offset=\"{offset}\">{text}</script>\n"
    )
}
