//! Why nothing valid has come.

use super::{Capture, Output};
use crate::schema::magic_bytes;
use crate::survey::is_text;
use crate::{Cause, Deframer, Framing, Gap, Notice, NoticeKind};
use ctf_core::ByteOrder;
use ctf_metadata::Metadata;
use memchr::memmem;

/// Each other framing is tried on this many bytes.
const TRIED_BYTES: usize = 32 << 10;

/// The likely reason why a link's bytes give no packet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Diagnosis {
    /// No bytes came.
    Silence,
    /// They are all text.
    Text,
    /// They give packets under these framings.
    Framing(Vec<Framing>),
    /// They have the magic number in the other byte order than the metadata says.
    ByteOrder,
    /// They give packets if sizes count bytes rather than bits.
    SizesInBytes,
    /// Packets are found, and fail for this reason.
    Rejected(Cause),
    /// No metadata was given, and none is among them.
    NoMetadata,
    /// They look like nothing in particular, as at a wrong baud rate.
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
    let ports = || (0..32).map(Framing::Itm);
    let single = [Framing::Raw, Framing::Cobs, Framing::Slip]
        .into_iter()
        .chain(ports())
        .chain((1..4).map(Framing::Tpiu));
    let chains =
        single.map(|framing| vec![framing]).chain(ports().map(|port| vec![Framing::Tpiu(1), port]));
    let mut others = chains
        .filter(|chain| chain != framings && !(framings.is_empty() && chain == &[Framing::Raw]));
    if let Some(chain) = others.find(|chain| {
        attempt(metadata, Deframer::new(chain).push(&sample[..sample.len().min(TRIED_BYTES)]))
            .is_ok()
    }) {
        return Diagnosis::Framing(chain);
    }
    let Some(metadata) = metadata else { return Diagnosis::NoMetadata };
    let mut deframer = Deframer::new(framings);
    let (bytes, mut in_bytes) = (deframer.push(sample), metadata.clone());
    in_bytes.sizes_in_bytes = Some(true);
    if metadata.sizes_in_bytes == Some(false) && attempt(Some(&in_bytes), bytes).is_ok() {
        return Diagnosis::SizesInBytes;
    }
    let has_magic = |order| memmem::find(bytes, &magic_bytes(order)).is_some();
    match (metadata.native_order, has_magic(ByteOrder::Little), has_magic(ByteOrder::Big)) {
        (Some(ByteOrder::Little), false, true) | (Some(ByteOrder::Big), true, false) => {
            Diagnosis::ByteOrder
        }
        (_, false, false) => Diagnosis::Noise,
        _ => attempt(Some(metadata), bytes)
            .err()
            .flatten()
            .map_or(Diagnosis::Noise, Diagnosis::Rejected),
    }
}

/// Fails unless much of `bytes` is accepted, with the cause of the largest rejected packet.
fn attempt(metadata: Option<&Metadata>, bytes: &[u8]) -> Result<(), Option<Cause>> {
    let mut capture = metadata
        .map_or(Some(Capture::default()), |metadata| Capture::new(metadata.clone(), ""))
        .ok_or(None)?;
    let (mut accepted, mut events, mut largest) = (0, 0, None::<Gap>);
    let mut take = |output: Output<'_>| match output {
        Output::Accepted(valid) => {
            accepted += valid.bytes.len();
            events += if valid.is_packet { u64::from(u32::MAX) } else { valid.events };
        }
        Output::MetadataPacket(size) => {
            (accepted, events) = (accepted + size as usize, events + u64::from(u32::MAX))
        }
        Output::Notice(Notice { kind: NoticeKind::Gap(gap), .. }) => {
            let weight = |gap: &Gap| {
                (!matches!(gap.cause, Cause::NoPacket(_) | Cause::PacketCut(_)), gap.length)
            };
            largest =
                largest.take().filter(|largest| weight(largest) >= weight(&gap)).or(Some(gap));
        }
        _ => {}
    };
    capture.push(bytes, &mut take);
    capture.end(&mut take);
    if events >= 16 && 2 * accepted >= bytes.len() {
        Ok(())
    } else {
        Err(largest.map(|gap| gap.cause))
    }
}
