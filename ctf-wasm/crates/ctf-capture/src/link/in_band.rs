//! Metadata packets among a link's bytes.

use ctf_core::limits;
use ctf_metadata::{METADATA_MAGIC, MetadataPacket};
use memchr::memmem;

/// A header that claims a larger metadata packet is not believed, since all would wait for it.
const LARGEST: usize = 1 << 20;

pub(super) enum SplitBytes<'a> {
    Data(&'a [u8]),
    /// The size of a metadata packet, and its text.
    Metadata(usize, &'a [u8]),
}

/// Splits bytes into metadata packets and the rest.
pub(super) struct MetadataSplitter {
    magics: [memmem::Finder<'static>; 2],
    /// What may be the start of a metadata packet.
    held: Vec<u8>,
}

impl MetadataSplitter {
    pub fn new() -> Self {
        let magics = [METADATA_MAGIC.to_le_bytes(), METADATA_MAGIC.to_be_bytes()];
        Self {
            magics: magics.map(|magic| memmem::Finder::new(&magic).into_owned()),
            held: Vec::new(),
        }
    }

    pub fn push(&mut self, bytes: &[u8], take: &mut dyn FnMut(SplitBytes<'_>)) {
        let mut joined = std::mem::take(&mut self.held);
        let bytes = if joined.is_empty() {
            bytes
        } else {
            joined.extend_from_slice(bytes);
            &joined
        };
        let mut starts: Vec<_> =
            self.magics.iter().flat_map(|magic| magic.find_iter(bytes)).collect();
        starts.sort_unstable();
        let is_partial = |&start: &usize| {
            self.magics.iter().any(|magic| magic.needle().starts_with(&bytes[start..]))
        };
        let (mut passed, mut end) = (
            0,
            (bytes.len().saturating_sub(3)..bytes.len()).find(is_partial).unwrap_or(bytes.len()),
        );
        for start in starts {
            let rest = &bytes[start..];
            match MetadataPacket::in_stream(rest).filter(|packet| packet.size <= LARGEST) {
                _ if start < passed => {}
                Some(packet) if packet.size <= rest.len() => {
                    take(SplitBytes::Data(&bytes[passed..start]));
                    take(SplitBytes::Metadata(packet.size, &rest[packet.text]));
                    passed = start + packet.size;
                }
                None if rest.len() >= MetadataPacket::HEADER_BYTES => {}
                _ => {
                    end = start;
                    break;
                }
            }
        }
        let end = end.max(passed);
        take(SplitBytes::Data(&bytes[passed..end]));
        self.held = bytes[end..].to_vec();
    }

    /// Gives up what is held, unless it has the whole header of a metadata packet and `may_wait`.
    pub fn release(&mut self, may_wait: bool) -> Vec<u8> {
        if may_wait && self.held.len() >= MetadataPacket::HEADER_BYTES {
            return Vec::new();
        }
        std::mem::take(&mut self.held)
    }
}

/// Joins the texts of metadata packets. A device may send its metadata again and again.
#[derive(Default)]
pub(super) struct MetadataAssembler {
    /// The metadata in use.
    pub known: Vec<u8>,
    /// What has come since the device last started from the top.
    sent: Option<Vec<u8>>,
    is_new: bool,
}

impl MetadataAssembler {
    pub fn new(known: &[u8]) -> Self {
        Self { known: known.to_vec(), ..Self::default() }
    }

    pub fn add(&mut self, text: &[u8]) {
        let opening = text.trim_ascii_start();
        let is_preamble = opening.starts_with(b"\x1e")
            && memmem::find(&opening[..opening.len().min(64)], b"\"preamble\"").is_some();
        let goes_on = self
            .sent
            .as_ref()
            .and_then(|sent| self.known.strip_prefix(&sent[..]))
            .is_some_and(|rest| rest.starts_with(text));
        if !goes_on
            && (opening.starts_with(b"/* CTF") || is_preamble || self.known.starts_with(text))
        {
            self.sent = Some(Vec::new());
        } else if self.sent.is_none() && memmem::find(&self.known, text).is_some() {
            return;
        }
        let sent = self.sent.get_or_insert_with(|| self.known.clone());
        if (sent.len() + text.len()) as u64 <= limits::METADATA_BYTES {
            sent.extend_from_slice(text);
            self.is_new = true;
        }
    }

    /// Text that says more than the metadata in use, if any has come since the last call.
    pub fn take_new_text(&mut self) -> Option<&[u8]> {
        let is_new = std::mem::take(&mut self.is_new);
        self.sent.as_deref().filter(|sent| is_new && !self.known.starts_with(sent))
    }
}
