//! From the bytes of a metadata file to its text.

use crate::Target;
use crate::diagnostic::{At, Outcome, Report};
use crate::text::FileEncoding;
use ctf_core::{ByteOrder, limits};
use std::borrow::Cow;
use std::ops::Range;
use uuid::Uuid;

/// The number that starts a metadata packet.
pub const METADATA_MAGIC: u32 = 0x75D1_1D57;

mod header {
    pub const UUID: usize = 4;
    pub const CONTENT_BITS: usize = 24;
    pub const PACKET_BITS: usize = 28;
    pub const SCHEMES: usize = 32;
    pub const VERSION: usize = 35;
    /// Before CTF 1.8 the header could end where the version now starts.
    pub const DRAFT_SIZE: usize = VERSION;
    pub const CTF1_SIZE: usize = 37;
    pub const CTF2_HEADER_BITS: usize = 40;
    pub const CTF2_SIZE: usize = 44;
}

/// Metadata as text.
pub(crate) struct MetadataText {
    pub text: String,
    pub packets: Option<Packaging>,
}

/// What the first metadata packet says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Packaging {
    pub uuid: Uuid,
    pub version: Option<(u8, u8)>,
    pub order: ByteOrder,
}

/// Where the text is taken to end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    /// As a C string does, which may have been saved with the memory after it.
    FirstNul,
    File,
}

impl MetadataText {
    /// `order` is the trace's, which is declared `at` this place.
    pub fn check_order(&self, order: Option<ByteOrder>, at: At, report: &mut Report) {
        if self.packets.zip(order).is_some_and(|(packets, order)| packets.order != order) {
            report.violation(at, "the metadata packets are in another byte order than the trace");
        }
    }
}

/// Sets `has_rest` if there are more than NULs after the `end`.
pub(crate) fn unwrap(
    bytes: &[u8],
    end: End,
    has_rest: &mut bool,
    report: &mut Report,
) -> Outcome<MetadataText> {
    if bytes.len() as u64 > limits::METADATA_BYTES {
        let limit = limits::METADATA_BYTES >> 20;
        return Err(report.error(None, format!("the metadata is over the limit of {limit} MiB")));
    }
    let (content, packets) = match word_reader(bytes) {
        Some(_) => join_packets(bytes, report).map(|(text, first)| (text.into(), Some(first)))?,
        None => (Cow::from(bytes), None),
    };
    let encoding =
        FileEncoding::of(&content).map_err(|cause| report.error(None, cause.to_string()))?;
    let content = &content[encoding.mark_bytes..];
    let mut text = encoding.decode(content).into_owned();
    let invalid = str::from_utf8(content).err().filter(|_| encoding.is_utf8());
    let invalid = invalid.map(|error| error.valid_up_to());
    text.truncate(text.trim_end_matches('\0').len());
    if let Some(nul) = text.find('\0').filter(|_| end == End::FirstNul) {
        text.truncate(nul);
        report.violation(Some(nul), "a NUL ends the metadata here; what follows it is ignored");
        *has_rest = true;
    }
    if invalid.is_some_and(|at| at < text.len()) {
        report.warning(invalid, "the text is not valid UTF-8");
    }
    if text.trim().is_empty() {
        return Err(report.error(None, "the metadata is empty"));
    }
    if is_yaml(&text) {
        let cause = "this is YAML, not CTF metadata; if it is barectf's configuration, \
                     use the file `metadata` that `barectf generate` writes from it";
        return Err(report.error(None, cause));
    }
    Ok(MetadataText { text, packets })
}

fn is_yaml(text: &str) -> bool {
    let first =
        text.lines().map(str::trim).find(|line| !(line.is_empty() || line.starts_with('#')));
    let starts = ["%YAML", "---", "version:", "prefix:", "metadata:", "options:", "trace:"];
    first.is_some_and(|line| starts.iter().any(|start| line.starts_with(start)))
}

/// How to read the words of the packet that `bytes` starts with, if it does start with one.
fn word_reader(bytes: &[u8]) -> Option<fn([u8; 4]) -> u32> {
    let magic = *bytes.first_chunk()?;
    [u32::from_le_bytes, u32::from_be_bytes].into_iter().find(|read| read(magic) == METADATA_MAGIC)
}

fn join_packets(bytes: &[u8], report: &mut Report) -> Outcome<(Vec<u8>, Packaging)> {
    let mut text = Vec::new();
    let (mut offset, mut first) = (0, None);
    while offset < bytes.len() {
        let rest = &bytes[offset..];
        let place = |problem: &str| format!("the metadata packet at byte {offset} {problem}");
        let packet = match PacketFrame::read(rest, first) {
            Ok(packet) => packet,
            Err(_) if first.is_some() && rest.iter().all(|&byte| b"\0\r\n ".contains(&byte)) => {
                break;
            }
            Err(problem) => {
                let reported = report.error(None, place(&problem.to_string()));
                return first.map(|first| (text, first)).ok_or(reported);
            }
        };
        if *first.get_or_insert(packet.packaging) != packet.packaging {
            report.violation(
                None,
                place("differs from the first in its UUID, version or byte order"),
            );
        }
        let more = &rest[packet.start..packet.end.min(rest.len())];
        if text.last() == Some(&0) && more.first().is_some_and(|&byte| byte != 0) {
            text.truncate(text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
            report.violation(None, place("goes on with the text after a NUL, which is ignored"));
        }
        text.extend_from_slice(more);
        if packet.end > rest.len() {
            report.error(None, place("is cut short"));
        } else if packet.size > rest.len() {
            report.violation(None, place("is cut short, in its padding"));
        }
        offset += packet.size;
    }
    first.map(|first| (text, first)).ok_or_else(|| report.error(None, "the metadata is empty"))
}

/// A metadata packet among other bytes.
#[derive(Clone, Debug)]
pub struct MetadataPacket {
    /// Where its text is.
    pub text: Range<usize>,
    /// In bytes, with its padding.
    pub size: usize,
}

impl MetadataPacket {
    /// The bytes that it takes to recognise one.
    pub const HEADER_BYTES: usize = header::CTF1_SIZE;

    /// The packet that `bytes` starts with, if its header is valid and what there is of it is text.
    pub fn in_stream(bytes: &[u8]) -> Option<Self> {
        let PacketFrame { start, end, size, .. } = PacketFrame::read(bytes, None).ok()?;
        let is_text = |byte: &u8| *byte >= b' ' || b"\t\n\r\x1e".contains(byte);
        let text = bytes.get(start..end.min(bytes.len())).unwrap_or_default();
        // C strings are sent with their terminator.
        let length = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        text[..length].iter().all(is_text).then_some(Self { text: start..start + length, size })
    }
}

/// The text of a metadata packet lies between `start` and `end`.
struct PacketFrame {
    packaging: Packaging,
    start: usize,
    end: usize,
    size: usize,
}

/// It displays as what is said of the packet.
#[derive(Debug, thiserror::Error)]
enum BadPacket {
    #[error("is cut short, in its header")]
    CutShort,
    #[error("does not start with the magic number")]
    NoMagic,
    #[error("has the unknown version {0}.{1}")]
    Version(u8, u8),
    #[error("has impossible sizes: {0} bits of content in {1}")]
    Sizes(usize, usize),
    #[error("is {0} (scheme {1}), which is only supported for data packets")]
    Scheme(&'static str, u8),
}

impl PacketFrame {
    fn read(bytes: &[u8], first: Option<Packaging>) -> Result<Self, BadPacket> {
        let Some(head) = bytes.first_chunk::<{ header::CTF1_SIZE }>() else {
            return Err(BadPacket::CutShort);
        };
        let word = word_reader(head).ok_or(BadPacket::NoMagic)?;
        let word = |at: usize| word(std::array::from_fn(|index| head[at + index])) as usize;
        let (start, version) = match (head[header::VERSION], head[header::VERSION + 1]) {
            _ if first.is_some_and(|first| first.version.is_none()) => (header::DRAFT_SIZE, None),
            version @ ((1, ..=8) | (0, 1)) => (header::CTF1_SIZE, Some(version)),
            version @ (2, 0) => (header::CTF2_SIZE, Some(version)),
            (major @ ..b'\t', minor) => {
                return Err(BadPacket::Version(major, minor));
            }
            _ => (header::DRAFT_SIZE, None),
        };
        let (content, size) = (word(header::CONTENT_BITS), word(header::PACKET_BITS));
        if content % 8 != 0 || size % 8 != 0 || content > size || content < start * 8 {
            return Err(BadPacket::Sizes(content, size));
        }
        let mut schemes =
            ["compressed", "encrypted", "checksummed"].iter().zip(&head[header::SCHEMES..]);
        if let Some((what, scheme)) = schemes.find(|(_, scheme)| **scheme != 0) {
            return Err(BadPacket::Scheme(what, *scheme));
        }
        let uuid = Uuid::from_bytes(std::array::from_fn(|index| head[header::UUID + index]));
        // The first writers left the header out of the content size: text then goes on in the padding.
        let beyond = bytes
            .get(content / 8..content / 8 + start)
            .filter(|_| version.is_none() && content + 8 * start <= size);
        let uncounted = beyond.filter(|text| {
            text.iter().all(|&byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
        });
        let end = content / 8 + uncounted.map_or(0, <[u8]>::len);
        let is_big = head.starts_with(&METADATA_MAGIC.to_be_bytes());
        let order = if is_big { ByteOrder::Big } else { ByteOrder::Little };
        Ok(Self { packaging: Packaging { uuid, version, order }, start, end, size: size / 8 })
    }
}

/// Puts metadata in packets of 4 KiB.
pub fn packetize(text: &str, dialect: Target, uuid: Uuid, order: ByteOrder) -> Vec<u8> {
    const PACKET_BYTES: usize = 4096;
    let word = |value: usize| {
        if order == ByteOrder::Big {
            (value as u32).to_be_bytes()
        } else {
            (value as u32).to_le_bytes()
        }
    };
    let (size, version) = if dialect == Target::Ctf1 {
        (header::CTF1_SIZE, [1, 8])
    } else {
        (header::CTF2_SIZE, [2, 0])
    };
    let packet = |text: &[u8]| {
        let mut packet = vec![0; PACKET_BYTES];
        let mut put = |at: usize, bytes: &[u8]| packet[at..][..bytes.len()].copy_from_slice(bytes);
        put(0, &word(METADATA_MAGIC as usize));
        put(header::UUID, uuid.as_bytes());
        put(header::CONTENT_BITS, &word(8 * (size + text.len())));
        put(header::PACKET_BITS, &word(8 * PACKET_BYTES));
        put(header::VERSION, &version);
        if dialect == Target::Ctf2 {
            put(header::CTF2_HEADER_BITS, &word(8 * size));
        }
        put(size, text);
        packet
    };
    text.as_bytes().chunks(PACKET_BYTES - size).flat_map(packet).collect()
}
