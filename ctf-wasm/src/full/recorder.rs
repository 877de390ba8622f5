//! Turning the bytes of a device into the files of trace directories.

use crate::feed::{UNALIGNED, host_time};
use crate::records::{ProblemRecord, to_js};
use ctf_capture::{
    Capture, Deframer, Diagnosis, Framing, Piece, Remedies, Runs, as_sentence, diagnose,
};
use ctf_core::limits;
use ctf_link::ftdi;
use ctf_metadata::Diagnostic;
use ctf_mishap::Examiner;
use ctf_read::{Metadata, Problem, Severity};
use js_sys::{Array, TypeError, Uint8Array};
use serde::Serialize;
use wasm_bindgen::prelude::*;

/// The first bytes are kept, to find out why none are valid.
const SAMPLE_BYTES: usize = 256 << 10;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    received_bytes: f64,
    accepted_bytes: f64,
    rejected_bytes: f64,
    lost_packets: Option<f64>,
    lost_events: Option<f64>,
    link_errors: f64,
}

/// Takes a link's bytes, and gives pieces of files.
#[wasm_bindgen]
pub struct Recorder {
    framings: Vec<Framing>,
    deframer: Deframer,
    capture: Capture,
    runs: Runs,
    given: Option<Metadata>,
    sample: Vec<u8>,
    examiner: Examiner,
    received_bytes: u64,
    /// The cuts, and the overruns that a chip told of.
    link_errors: u64,
}

#[wasm_bindgen]
impl Recorder {
    /// For a device that sends its metadata, unless `set_metadata` follows.
    #[wasm_bindgen(constructor)]
    pub fn new(framing: &str) -> Result<Self, JsValue> {
        let framings: Result<Vec<Framing>, _> =
            framing.split(',').map(|name| name.trim().parse()).collect();
        let framings = framings.map_err(TypeError::new)?;
        Ok(Self {
            deframer: Deframer::new(&framings),
            framings,
            capture: Capture::default(),
            runs: Runs::default(),
            given: None,
            sample: Vec::new(),
            examiner: Examiner::default(),
            received_bytes: 0,
            link_errors: 0,
        })
    }

    /// How much of a metadata file to read. One byte over the limit is enough to have it refused.
    pub fn metadata_read_bytes() -> f64 {
        (limits::METADATA_BYTES + 1) as f64
    }

    /// Comes before any bytes. Gives the errors in the file, which is used only if there are none.
    pub fn set_metadata(&mut self, name: &str, bytes: Vec<u8>) -> Result<JsValue, JsValue> {
        let parsed = ctf_metadata::parse(&bytes);
        let mut errors = parsed.diagnostics;
        errors.retain(|found| found.severity == Severity::Error);
        if let Some(metadata) = parsed.metadata.filter(|_| errors.is_empty()) {
            if let Some(capture) = Capture::new(metadata.clone(), &parsed.text) {
                // Other readers do not take UTF-16 or a byte order mark, so text is kept as decoded.
                let kept = if parsed.is_packetized { bytes } else { parsed.text.into_bytes() };
                self.runs.set_metadata(kept, &metadata);
                (self.capture, self.given) = (capture, Some(metadata));
            } else {
                errors.push(Diagnostic {
                    severity: Severity::Error,
                    message: UNALIGNED.into(),
                    position: None,
                });
            }
        }
        let record = |found| ProblemRecord::from(&Problem::in_metadata(name, found));
        to_js(&errors.into_iter().map(record).collect::<Vec<_>>())
    }

    /// Takes the next bytes.
    pub fn push(&mut self, bytes: &[u8]) {
        self.received_bytes += bytes.len() as u64;
        self.sample.extend_from_slice(&bytes[..bytes.len().min(SAMPLE_BYTES - self.sample.len())]);
        let content = self.deframer.push(bytes);
        self.capture.push(content, &mut |output| self.runs.take(output));
        let metadata = self.capture.schema().map(|schema| schema.metadata());
        self.examiner.push(metadata, content, self.runs.tally.rejected_bytes);
    }

    /// Gives the target's bytes among those of a transfer from an FTDI chip, and counts its overruns.
    pub fn unpack_ftdi(&mut self, transfer: &[u8], packet_size: usize) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(transfer.len());
        for packet in ftdi::packets(transfer, packet_size) {
            self.link_errors += u64::from(packet.has_overrun());
            bytes.extend_from_slice(packet.bytes);
        }
        bytes
    }

    /// Tells the host's time, and whether the link has fallen silent.
    pub fn mark(&mut self, milliseconds: f64, is_silent: bool) {
        let time = host_time(milliseconds);
        self.capture.mark(time, is_silent, &mut |output| self.runs.take(output));
    }

    /// Says that the bytes of the next push came at this time.
    pub fn arrive(&mut self, milliseconds: f64) {
        self.capture.arrive(host_time(milliseconds));
    }

    /// Says that nobody listened for a while before this time.
    pub fn stall(&mut self, milliseconds: f64) {
        self.capture.stall(host_time(milliseconds));
    }

    /// Says that no bytes have come for some milliseconds.
    pub fn lull(&mut self) {
        self.capture.lull(&mut |output| self.runs.take(output));
    }

    /// Says that the link has lost bytes here.
    pub fn cut(&mut self) {
        self.link_errors += 1;
        self.deframer.reset();
        self.capture.cut(&mut |output| self.runs.take(output));
    }

    /// Says that the capture is ending as asked, so that a packet which it cuts short is no loss.
    pub fn leave_early(&mut self) {
        self.capture.leave_early();
    }

    /// Says that no more bytes will come.
    pub fn end(&mut self) {
        self.capture.end(&mut |output| self.runs.take(output));
    }

    /// The size of the pieces that wait.
    pub fn waiting_bytes(&self) -> usize {
        self.runs.waiting_bytes()
    }

    /// Takes the pieces that wait: for each its run, name and bytes, and whether they replace the file.
    pub fn pieces(&mut self) -> Array {
        let parts = |Piece { run, name, bytes, replaces }| {
            Array::of4(&run.into(), &name.into(), &Uint8Array::from(&bytes[..]), &replaces.into())
        };
        self.runs.pieces().into_iter().map(parts).collect()
    }

    /// The totals so far.
    pub fn counts(&self) -> Result<JsValue, JsValue> {
        let tally = self.runs.tally;
        to_js(&Counts {
            received_bytes: self.received_bytes as f64,
            accepted_bytes: tally.accepted_bytes as f64,
            rejected_bytes: tally.rejected_bytes as f64,
            lost_packets: tally.lost_packets.map(|count| count as f64),
            lost_events: tally.lost_events.map(|count| count as f64),
            link_errors: self.link_errors as f64,
        })
    }

    /// Why the bytes are being mangled or do not fit the metadata, once that is sure.
    pub fn mishap(&mut self, is_end: bool) -> Option<String> {
        let metadata = self.capture.schema().map(|schema| schema.metadata());
        self.examiner.review(metadata, self.runs.tally.rejected_bytes, is_end);
        self.examiner.advice().map(as_sentence)
    }

    /// The likely reason why nothing valid has come.
    pub fn advice(&self, has_baud_rate: bool) -> String {
        let diagnosis = diagnose(self.metadata(), &self.framings, &self.sample);
        diagnosis.advice(self.metadata(), &remedies(has_baud_rate))
    }

    /// What to do about the first packet that came whole and does not decode, if one has.
    pub fn undecodable_advice(&self) -> Option<String> {
        let diagnosis = Diagnosis::Rejected(self.runs.undecodable.clone()?);
        Some(diagnosis.advice(self.metadata(), &remedies(false)))
    }

    fn metadata(&self) -> Option<&Metadata> {
        self.capture.schema().map(|schema| schema.metadata()).or(self.given.as_ref())
    }
}

fn remedies(has_baud_rate: bool) -> Remedies<'static> {
    Remedies {
        set_framing: "connect again with the framing",
        give_metadata: "connect again, and select its metadata file",
        mend_metadata: "Mend the metadata in the saved capture's folder: such packets are kept, and are then read whole.",
        baud_rate: has_baud_rate.then_some("the baud rate"),
    }
}
