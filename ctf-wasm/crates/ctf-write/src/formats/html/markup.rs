//! Text and bytes as HTML.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::bufread::ZlibEncoder;
use std::io::Read;

pub(super) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Some bytes of a file, as an element that the viewer reads.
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
