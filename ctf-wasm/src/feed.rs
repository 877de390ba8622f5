//! Decoding the bytes of a device as they come.

use crate::flat_events::{FlatEvents, oversized};
use crate::plan::Plan;
use crate::records::{self, ProblemRecord, to_js};
use crate::shape::ClassShape;
use ctf_capture::{
    Accepted, Capture, Cause, Content, Deframer, Framing, Gap, LiveReader, Notice, NoticeKind,
    Output, StreamKey,
};
use ctf_metadata::Diagnostic;
use ctf_read::{Metadata, Problem, Schema, Severity};
use js_sys::{Array, TypeError};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use wasm_bindgen::prelude::*;

pub(crate) const UNALIGNED: &str = "these events have no packets and are not aligned to bytes, so they cannot be told from stray bytes";

pub(crate) fn host_time(milliseconds: f64) -> Duration {
    Duration::from_micros((milliseconds * 1000.0) as u64)
}

/// One version of the metadata.
struct Edition {
    number: u32,
    schema: Arc<Schema>,
    plan: Plan,
}

/// Events of one stream, or a problem.
#[wasm_bindgen]
pub struct Parcel {
    events: Option<(Rc<Edition>, StreamKey, FlatEvents)>,
    problem: Option<ProblemRecord>,
}

#[wasm_bindgen]
impl Parcel {
    /// The problem, if that is what it is.
    pub fn problem(&self) -> Result<JsValue, JsValue> {
        to_js(&self.problem)
    }

    /// The name of the stream, and a number that changes with the metadata.
    pub fn origin(&self) -> Result<JsValue, JsValue> {
        to_js(&self.events.as_ref().map(|(edition, stream, _)| {
            (
                stream.name(edition.schema.metadata().streams[stream.class as usize].id),
                edition.number,
            )
        }))
    }

    /// A copy of the events, in which the stream has the index 0.
    pub fn flat(&self) -> Option<Array> {
        self.events.as_ref().map(|(.., flat)| flat.to_js(None))
    }

    /// How to read the flattened events of a class.
    pub fn shape(&self, class: usize) -> Result<JsValue, JsValue> {
        let (edition, ..) = self.events.as_ref().ok_or_else(|| JsError::new("it has no events"))?;
        ClassShape::to_js(edition.schema.metadata(), &edition.plan, class)
    }
}

/// Takes a link's bytes, and gives parcels.
#[wasm_bindgen]
pub struct Feed {
    deframer: Deframer,
    capture: Capture,
    packer: Packer,
}

#[derive(Default)]
struct Packer {
    /// What problems call the link.
    name: String,
    edition: Option<Rc<Edition>>,
    reader: LiveReader,
    /// The bytes that have come out of the capture.
    offset: u64,
    parcels: VecDeque<Parcel>,
}

#[wasm_bindgen]
impl Feed {
    /// With no `metadata`, the device must send it. Where that is of no use, it throws the problems.
    #[wasm_bindgen(constructor)]
    pub fn new(
        name: String,
        metadata: Option<Vec<u8>>,
        framings: Vec<String>,
        dialect: Option<String>,
        key: Option<Vec<u8>>,
    ) -> Result<Self, JsValue> {
        let options = records::options(dialect, key)?;
        let framings: Result<Vec<Framing>, _> = framings.iter().map(|name| name.parse()).collect();
        let deframer = Deframer::new(&framings.map_err(TypeError::new)?);
        let mut packer = Packer { name, ..Packer::default() };
        let Some(bytes) = metadata else {
            return Ok(Self {
                deframer,
                capture: Capture::default().with_key(options.key),
                packer,
            });
        };
        let mut parsed = ctf_metadata::parse_as(&bytes, options.dialect);
        let capture = parsed.metadata.map(|metadata| Capture::new(metadata, &parsed.text));
        if let Some(None) = capture {
            parsed.diagnostics.push(Diagnostic {
                severity: Severity::Error,
                message: UNALIGNED.into(),
                position: None,
            });
        }
        let problems =
            parsed.diagnostics.into_iter().map(|found| Problem::in_metadata("metadata", found));
        let Some(capture) = capture.flatten() else {
            return Err(to_js(
                &problems.map(|problem| ProblemRecord::from(&problem)).collect::<Vec<_>>(),
            )?);
        };
        problems.for_each(|problem| packer.report(&problem));
        Ok(Self { deframer, capture: capture.with_key(options.key), packer })
    }

    /// Takes the next bytes.
    pub fn push(&mut self, bytes: &[u8]) {
        self.capture.push(self.deframer.push(bytes), &mut |output| self.packer.take(output));
    }

    /// Tells the host's time, and whether the link has fallen silent.
    pub fn mark(&mut self, milliseconds: f64, is_silent: bool) {
        let time = host_time(milliseconds);
        self.capture.mark(time, is_silent, &mut |output| self.packer.take(output));
    }

    /// Says that the bytes of the next push came at this time.
    pub fn arrive(&mut self, milliseconds: f64) {
        self.capture.arrive(host_time(milliseconds));
    }

    /// Says that nobody listened for a while before this time.
    pub fn stall(&mut self, milliseconds: f64) {
        self.capture.stall(host_time(milliseconds));
    }

    /// Says that no more bytes will come.
    pub fn end(&mut self) {
        self.capture.end(&mut |output| self.packer.take(output));
    }

    /// Takes the oldest parcel.
    pub fn take(&mut self) -> Option<Parcel> {
        self.packer.parcels.pop_front()
    }
}

impl Packer {
    fn take(&mut self, output: Output<'_>) {
        match output {
            Output::Accepted(accepted) | Output::SetAside(accepted) => self.accept(&accepted),
            Output::Schema(schema) => {
                let number = self.edition.as_ref().map_or(0, |last| last.number + 1);
                let plan = Plan::new(schema.metadata());
                self.edition = Some(Rc::new(Edition { number, schema: schema.clone(), plan }));
            }
            Output::Rejected(bytes) => self.offset += bytes.len() as u64,
            Output::Restart => {
                self.reader.restart();
                let kind = NoticeKind::Restart { breaks_format: false };
                self.notify(&Notice { offset: self.offset, time: None, kind });
            }
            Output::Notice(notice) => self.notify(&notice),
            _ => {}
        }
    }

    fn accept(&mut self, accepted: &Accepted<'_>) {
        let Some(edition) = self.edition.clone() else { return };
        let Self { name, reader, parcels, .. } = self;
        let outcome = reader.read(&edition.schema, accepted, &mut |events| {
            for event in events.iter() {
                let flat = open_events(parcels, &edition, accepted.stream);
                if !flat.write(0, &event, &edition.plan) {
                    parcels.push_back(Parcel::from(&oversized(name, &event)));
                }
            }
        });
        let length = accepted.bytes.len() as u64 - accepted.padding;
        // The capture itself tells of a packet that it has set aside.
        if let Some(fault) = outcome.err().filter(|_| !accepted.is_set_aside) {
            let gap = Gap {
                length,
                content: Content::Binary,
                is_last: false,
                cause: Cause::Packing(fault),
            };
            self.notify(&Notice { offset: self.offset, time: None, kind: NoticeKind::Gap(gap) });
        }
        self.offset += length;
    }

    fn notify(&mut self, notice: &Notice) {
        let metadata = self.edition.as_ref().map(|edition| edition.schema.metadata());
        let problem =
            Problem::in_stream(&self.name, notice, metadata.unwrap_or(&Metadata::default()));
        self.report(&problem);
    }

    fn report(&mut self, problem: &Problem) {
        self.parcels.push_back(problem.into());
    }
}

impl From<&Problem> for Parcel {
    fn from(problem: &Problem) -> Self {
        Self { events: None, problem: Some(problem.into()) }
    }
}

/// The batch of the last parcel, after adding one if that cannot take this stream's next event.
fn open_events<'a>(
    parcels: &'a mut VecDeque<Parcel>,
    edition: &Rc<Edition>,
    stream: StreamKey,
) -> &'a mut FlatEvents {
    let last = parcels.back().and_then(|last| last.events.as_ref());
    if !last.is_some_and(|(its, key, flat)| {
        Rc::ptr_eq(its, edition) && *key == stream && !flat.is_full()
    }) {
        parcels.push_back(Parcel {
            events: Some((edition.clone(), stream, FlatEvents::default())),
            problem: None,
        });
    }
    &mut parcels.back_mut().and_then(|last| last.events.as_mut()).expect("it has events").2
}
