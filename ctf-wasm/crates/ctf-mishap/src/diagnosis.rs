//! Why nothing valid has come.

use ctf_capture::{
    Capture, CaptureOutput, Cause, Deframer, Framing, Gap, Notice, NoticeKind, is_text,
};
use ctf_core::{ByteOrder, MAGIC};
use ctf_metadata::{METADATA_MAGIC, Metadata};
use memchr::memmem;

/// Each other framing is tried on this many bytes.
const TRIED_BYTES: usize = 32 << 10;
/// Fewer bytes than this, beside text, may be a glitch of the line or the start of something valid.
const FEWEST_BYTES: usize = 64;
/// This many letters in a row are text, such as a banner's.
const TEXT_RUN: usize = 8;

/// The likely reason why a link's bytes give no packet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Diagnosis {
    /// No bytes came.
    Silence,
    /// Nearly all the bytes are text.
    Text,
    /// The bytes are too few to show a fault, or are valid so far.
    Undecided,
    /// The bytes give packets under these framings.
    Framing(Vec<Framing>),
    /// The bytes have the magic number in the other byte order than the metadata says.
    ByteOrder,
    /// The bytes give packets if sizes count bytes rather than bits.
    SizesInBytes,
    /// Packets are found, and fail for this reason.
    Rejected(Cause),
    /// No metadata was given, and none came over the link.
    NoMetadata,
    /// The bytes look like nothing in particular, as at a wrong baud rate.
    Noise,
}

/// Looks into `sample`, the first bytes of a link, from which `framings` gave nothing valid.
pub fn diagnose(metadata: Option<&Metadata>, framings: &[Framing], sample: &[u8]) -> Diagnosis {
    let text = sample.iter().filter(|&&byte| is_text(byte)).count();
    if sample.is_empty() {
        return Diagnosis::Silence;
    }
    if text * 100 >= sample.len() * 98 {
        return Diagnosis::Text;
    }
    let mut deframer = Deframer::new(framings);
    let bytes = deframer.push(sample);
    let (own, are_few) = (attempt(metadata, bytes), are_few(sample));
    let ports = || (0..32).map(Framing::Itm);
    let single = [Framing::Raw, Framing::Cobs, Framing::Slip]
        .into_iter()
        .chain(ports())
        .chain((1..4).map(Framing::Tpiu));
    let chains =
        single.map(|framing| vec![framing]).chain(ports().map(|port| vec![Framing::Tpiu(1), port]));
    let mut others = chains
        .filter(|chain| chain != framings && !(framings.is_empty() && chain == &[Framing::Raw]));
    let tried = &sample[..sample.len().min(TRIED_BYTES)];
    if let Some(chain) = others.find(|chain| {
        let other = attempt(metadata, Deframer::new(chain).push(tried));
        other.is_convincing && other.accepted > own.accepted
    }) {
        return Diagnosis::Framing(chain);
    }
    let Some(metadata) = metadata else {
        let magic = [METADATA_MAGIC.to_le_bytes(), METADATA_MAGIC.to_be_bytes()];
        let has_begun = magic.iter().any(|magic| memmem::find(bytes, magic).is_some());
        let is_undecided = own.accepted == 0 && (has_begun || are_few);
        return if is_undecided { Diagnosis::Undecided } else { Diagnosis::NoMetadata };
    };
    let mut in_bytes = metadata.clone();
    in_bytes.sizes_in_bytes = Some(true);
    if metadata.sizes_in_bytes == Some(false) && attempt(Some(&in_bytes), bytes).is_convincing {
        return Diagnosis::SizesInBytes;
    }
    let has_magic = |magic: [u8; 4]| memmem::find(bytes, &magic).is_some();
    let magics = (has_magic(MAGIC.to_le_bytes()), has_magic(MAGIC.to_be_bytes()));
    match (metadata.native_order, magics, own.largest.map(|gap| gap.cause)) {
        (Some(ByteOrder::Little), (false, true), _) | (Some(ByteOrder::Big), (true, false), _) => {
            Diagnosis::ByteOrder
        }
        _ if own.accepted > 0 => Diagnosis::Undecided,
        // A link may be joined anywhere, so what stands before the first header is no fault.
        (_, _, None | Some(Cause::NoPacket(_))) if own.is_unfinished || are_few => {
            Diagnosis::Undecided
        }
        (_, (false, false), _) if are_few => Diagnosis::Undecided,
        (_, (false, false), _) | (_, _, None) => Diagnosis::Noise,
        (_, _, Some(cause)) => Diagnosis::Rejected(cause),
    }
}

fn are_few(sample: &[u8]) -> bool {
    let runs = sample.split(|&byte| !is_text(byte)).map(<[u8]>::len);
    sample.len() - runs.filter(|&run| run >= TEXT_RUN).sum::<usize>() < FEWEST_BYTES
}

/// What a capture makes of some bytes.
#[derive(Default)]
struct TrialCapture {
    /// The bytes of packets, events and metadata.
    accepted: usize,
    /// Whether those are at least half of all, and more than a few events.
    is_convincing: bool,
    /// Whether the bytes end in a packet whose header is valid.
    is_unfinished: bool,
    /// The largest rejected packet other than an unfinished last one, or else the largest gap.
    largest: Option<Gap>,
}

fn attempt(metadata: Option<&Metadata>, bytes: &[u8]) -> TrialCapture {
    let (mut outcome, mut events) = (TrialCapture::default(), 0);
    let capture =
        metadata.map_or(Ok(Capture::default()), |metadata| Capture::new(metadata.clone(), ""));
    let Ok(mut capture) = capture else { return outcome };
    let TrialCapture { accepted, is_unfinished, largest, .. } = &mut outcome;
    let mut take = |output: CaptureOutput<'_>| match output {
        CaptureOutput::Accepted(valid) if !valid.is_head() => {
            *accepted += valid.bytes.len();
            events += if valid.is_packet { u64::from(u32::MAX) } else { valid.events };
        }
        CaptureOutput::MetadataPacket(size) => {
            (*accepted, events) = (*accepted + size as usize, events + u64::from(u32::MAX))
        }
        CaptureOutput::Notice(Notice { kind: NoticeKind::Gap(gap), .. }) => {
            let weight = |gap: &Gap| {
                let is_packet = !matches!(gap.cause, Cause::NoPacket(_));
                (is_packet && !matches!(gap.cause, Cause::PacketCut(_)), is_packet, gap.length)
            };
            if gap.is_last && matches!(gap.cause, Cause::PacketCut(_)) {
                *is_unfinished = true;
            } else if largest.as_ref().is_none_or(|largest| weight(largest) < weight(&gap)) {
                *largest = Some(gap);
            }
        }
        _ => {}
    };
    capture.push(bytes, &mut take);
    capture.end(&mut take);
    TrialCapture { is_convincing: events >= 16 && 2 * outcome.accepted >= bytes.len(), ..outcome }
}
