//! What to try when nothing valid comes.

use ctf_capture::{Cause, Diagnosis};
use ctf_metadata::Metadata;
use std::fmt::Write;

const BYTES_PER_ROW: usize = 16;
/// The rows that are shown at a packet's start, and on each side of its fault.
const ROWS: usize = 4;

pub fn for_diagnosis(
    diagnosis: &Diagnosis,
    metadata: Option<&Metadata>,
    has_baud_rate: bool,
) -> String {
    match (diagnosis, metadata) {
        (Diagnosis::Silence, _) => "The link is silent. Is the target running, and is tracing turned on?".into(),
        (Diagnosis::Text, _) => "Only text came. Is this the console's port rather than the trace's, or is tracing off?".into(),
        (Diagnosis::Framing(chain), _) => {
            let names: Vec<_> = chain.iter().map(ToString::to_string).collect();
            format!("The bytes are valid under another framing: use --framing {}", names.join(","))
        }
        (Diagnosis::ByteOrder, _) => "The magic number is in the other byte order than the metadata says: change its `byte_order`.".into(),
        (Diagnosis::SizesInBytes, _) => "The packets give their sizes in bytes, and CTF counts them in bits: multiply them by 8 in the firmware.".into(),
        (Diagnosis::NoMetadata, _) => "The device has sent no metadata packets: name its metadata with --metadata FILE.".into(),
        (Diagnosis::Rejected(cause), Some(metadata)) => {
            let remedy = match cause {
                Cause::ForeignUuid(_) => "Use the metadata that was generated with this firmware.",
                Cause::BadEvent { .. } => "Mend the metadata; until then, --keep-undecodable keeps such packets.",
                _ => "Check that the metadata is this firmware's, and that the link loses no bytes.",
            };
            format!("Packets are found, but {}. {remedy}", cause.describe(metadata))
        }
        _ if has_baud_rate => "The bytes look like noise, as at a wrong baud rate: check --baud.".into(),
        _ => "The bytes look like noise. Check the baud rate or the clock of the link, and that the metadata is this firmware's.".into(),
    }
}

/// A packet in hexadecimal, with a mark under the byte at which it fails.
pub fn for_undecodable(packet: &[u8], cause: &Cause, metadata: &Metadata) -> String {
    let mut text = format!("a packet does not decode: {}", cause.describe(metadata));
    let Cause::BadEvent { fault, .. } = cause else { return text };
    let (bit, byte) = (fault.position.0, fault.position.floor_bytes() as usize);
    write!(text, "\n  That is at bit {bit} of this packet of {} bytes:", packet.len()).ok();
    let is_shown = |row: usize| row < ROWS || row.abs_diff(byte / BYTES_PER_ROW) <= ROWS;
    for (row, bytes) in packet.chunks(BYTES_PER_ROW).enumerate() {
        if is_shown(row) {
            let digits: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            write!(text, "\n  {:06x}  {}", row * BYTES_PER_ROW, digits.join(" ")).ok();
        } else if is_shown(row - 1) {
            text += "\n  ...";
        }
        if row == byte / BYTES_PER_ROW {
            write!(text, "\n{}^^", " ".repeat(10 + 3 * (byte % BYTES_PER_ROW))).ok();
        }
    }
    text
}
