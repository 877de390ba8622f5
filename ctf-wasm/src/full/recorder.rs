//! Turning the bytes of a device into the files of trace directories.

use crate::link_decoder::{capture_with, host_time, parse_framings, time_mark};
use crate::records::{ProblemRecord, to_js};
use ctf_capture::Capture;
use ctf_core::limits;
use ctf_link::ftdi;
use ctf_mishap::{Remedies, SessionExaminer, as_sentence};
use ctf_read::{Problem, Severity};
use ctf_session::{BufferedStorage, BufferedWrite, CaptureSession, LinkMark};
use js_sys::{Array, Uint8Array};
use serde::Serialize;
use wasm_bindgen::prelude::*;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RecorderCounts {
    received_bytes: f64,
    accepted_bytes: f64,
    rejected_bytes: f64,
    lost_packets: Option<f64>,
    lost_events: Option<f64>,
    link_errors: f64,
}

/// Takes a link's bytes, and gives the writes to the files of its traces.
#[wasm_bindgen]
pub struct Recorder {
    session: CaptureSession<BufferedStorage>,
    examiner: SessionExaminer,
    /// The cuts, and the overruns that a chip told of.
    link_errors: u64,
}

#[wasm_bindgen]
impl Recorder {
    /// For a device that sends its metadata, unless `set_metadata` follows.
    #[wasm_bindgen(constructor)]
    pub fn new(framing: &str) -> Result<Self, JsValue> {
        let framings = parse_framings(framing.split(',').map(str::trim))?;
        let session = CaptureSession::new(Capture::default(), framings, BufferedStorage::default());
        Ok(Self { session, examiner: SessionExaminer::default(), link_errors: 0 })
    }

    /// How much of a metadata file to read. One byte over the limit is enough to have it refused.
    pub fn metadata_read_bytes() -> f64 {
        (limits::METADATA_BYTES + 1) as f64
    }

    /// Comes before any bytes. Gives the errors in the file, which is used only if there are none.
    pub fn set_metadata(&mut self, name: &str, bytes: Vec<u8>) -> Result<JsValue, JsValue> {
        let mut parsed = ctf_metadata::parse(&bytes);
        parsed.diagnostics.retain(|found| found.severity == Severity::Error);
        if parsed.diagnostics.is_empty()
            && let Some(capture) = capture_with(&mut parsed)
        {
            self.session = CaptureSession::new(
                capture,
                self.session.framings().into(),
                BufferedStorage::default(),
            );
            // Other readers do not take UTF-16 or a byte order mark, so text is kept as decoded.
            self.session.set_metadata_file(if parsed.is_packetized {
                bytes
            } else {
                parsed.text.into()
            });
        }
        let record = |found| ProblemRecord::from(&Problem::in_metadata(name, found));
        to_js(&parsed.diagnostics.into_iter().map(record).collect::<Vec<_>>())
    }

    /// Takes the next bytes.
    pub fn push(&mut self, bytes: &[u8]) {
        self.examiner.push(&mut self.session, bytes);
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
        self.session.mark(time_mark(milliseconds, is_silent));
    }

    /// Says that the bytes of the next push came at this time.
    pub fn arrive(&mut self, milliseconds: f64) {
        self.session.mark(LinkMark::Read(host_time(milliseconds)));
    }

    /// Says that nobody listened for a while before this time.
    pub fn stall(&mut self, milliseconds: f64) {
        self.session.mark(LinkMark::Stall(host_time(milliseconds)));
    }

    /// Says that no bytes have come for some milliseconds.
    pub fn lull(&mut self) {
        self.session.mark(LinkMark::Lull);
    }

    /// Says that the link has lost bytes here.
    pub fn cut(&mut self) {
        self.link_errors += 1;
        self.session.mark(LinkMark::Cut);
    }

    /// Says that the capture is ending as asked, so that a packet which it cuts short is no loss.
    pub fn leave_early(&mut self) {
        self.session.leave_early();
    }

    /// Says that no more bytes will come.
    pub fn end(&mut self) {
        self.session.end();
    }

    /// The size of the writes that wait.
    pub fn waiting_bytes(&self) -> usize {
        self.session.storage.waiting_bytes()
    }

    /// Takes the writes that wait: for each its run, name and bytes, and whether they replace the file.
    pub fn take_writes(&mut self) -> Array {
        let parts = |BufferedWrite { run, name, bytes, replaces }| {
            Array::of4(&run.into(), &name.into(), &Uint8Array::from(&bytes[..]), &replaces.into())
        };
        self.session.storage.take_writes().into_iter().map(parts).collect()
    }

    /// The totals so far.
    pub fn counts(&self) -> Result<JsValue, JsValue> {
        let totals = self.session.totals;
        to_js(&RecorderCounts {
            received_bytes: totals.received_bytes as f64,
            accepted_bytes: totals.accepted_bytes as f64,
            rejected_bytes: totals.invalid_bytes as f64,
            lost_packets: totals.lost_packets.map(|count| count as f64),
            lost_events: totals.lost_events.map(|count| count as f64),
            link_errors: self.link_errors as f64,
        })
    }

    /// Why the bytes are being mangled or do not fit the metadata, once that is sure.
    pub fn mishap(&mut self, is_end: bool) -> Option<String> {
        match is_end {
            true => self.examiner.finish(&self.session),
            false => self.examiner.review(&mut self.session),
        }
        self.examiner.mishap().map(as_sentence)
    }

    /// The likely reason why nothing valid has come.
    pub fn advice(&self, has_baud_rate: bool) -> String {
        self.examiner
            .diagnose(&self.session)
            .advice(self.session.capture().metadata(), &remedies(has_baud_rate))
    }

    /// What to do about the first packet that came whole and does not decode, if one has.
    pub fn undecodable_advice(&self) -> Option<String> {
        remedies(false).for_undecodable(&self.session)
    }
}

fn remedies(has_baud_rate: bool) -> Remedies<'static> {
    Remedies {
        set_framing: "connect again with the framing",
        give_metadata: "connect again, and choose its metadata file",
        mend_metadata: "Mend the metadata in the saved capture's folder: such packets are kept, and are then read whole.",
        baud_rate: has_baud_rate.then_some("the baud rate"),
    }
}
