//! What to try when nothing valid comes, or a packet does not decode.

use ctf_capture::Cause;
use ctf_metadata::Metadata;
use ctf_mishap::Remedies;
use std::fmt::Write;

const BYTES_PER_ROW: usize = 16;
/// The rows that are shown at a packet's start, and on each side of its fault.
const ROWS: usize = 4;

pub fn remedies(has_baud_rate: bool) -> Remedies<'static> {
    Remedies {
        set_framing: "use --framing",
        give_metadata: "name its metadata with --metadata FILE, or with --elf FILE if it has the recorder",
        mend_metadata: "Mend the metadata in the trace's folder: such packets are kept, and are then read whole.",
        baud_rate: has_baud_rate.then_some("--baud"),
    }
}

/// A packet in hexadecimal, with a mark under the byte at which it fails.
pub fn show_undecodable(packet: &[u8], cause: &Cause, metadata: &Metadata) -> String {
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
