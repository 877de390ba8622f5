//! What to try when nothing valid comes, or what comes is mangled.

use super::storage::Keeper;
use ctf_capture::{Capture, Cause, Diagnosis, Remedies};
use ctf_metadata::Metadata;
use ctf_mishap::Examiner;
use std::fmt::Write;

const BYTES_PER_ROW: usize = 16;
/// The rows that are shown at a packet's start, and on each side of its fault.
const ROWS: usize = 4;

/// An occasion to look for a mishap.
pub enum Look<'a> {
    /// These bytes have come.
    At(&'a [u8]),
    /// Some time has passed.
    Back,
    End,
}

/// Puts a mishap in the report, and tells of it, as soon as it is sure.
pub fn examine(examiner: &mut Examiner, capture: &Capture, keeper: &mut Keeper, look: Look<'_>) {
    let metadata = capture.schema().map(|schema| schema.metadata()).or(keeper.metadata.as_ref());
    let damage = keeper.report.damaged_bytes;
    match look {
        Look::At(bytes) => examiner.push(metadata, bytes, damage),
        Look::Back => examiner.review(metadata, damage, false),
        Look::End => examiner.review(metadata, damage, true),
    }
    if let (None, Some(advice)) = (&keeper.report.mishap, examiner.advice()) {
        // At the end it is the capture's error.
        if !matches!(look, Look::End) {
            keeper.console.say(format_args!("warning: {}: {advice}", keeper.report.link));
        }
        keeper.report.mishap = Some(advice.into());
    }
}

pub fn for_diagnosis(
    diagnosis: &Diagnosis,
    metadata: Option<&Metadata>,
    has_baud_rate: bool,
) -> String {
    let remedies = Remedies {
        set_framing: "use --framing",
        give_metadata: "name its metadata with --metadata FILE",
        mend_metadata: "Mend the metadata in the trace's folder: such packets are kept, and are then read whole.",
        baud_rate: has_baud_rate.then_some("--baud"),
    };
    diagnosis.advice(metadata, &remedies)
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
