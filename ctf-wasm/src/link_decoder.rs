//! Decoding the bytes of a device as they come.

use crate::flat_events::{FlatEvents, oversized};
use crate::plan::Plan;
use crate::records::{self, ProblemRecord, to_js};
use crate::shape::ClassShape;
use ctf_capture::{
    Accepted, Capture, Cause, Content, Framing, Gap, LiveReader, Notice, NoticeKind, StreamKey,
    UnalignedEvents,
};
use ctf_metadata::{Diagnostic, Parsed};
use ctf_read::{Metadata, Problem, Schema, Severity};
use ctf_session::{CaptureSession, CaptureStorage, LinkMark};
use js_sys::{Array, TypeError};
use std::collections::VecDeque;
use std::rc::Rc;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;
use wasm_bindgen::prelude::*;

pub(crate) fn host_time(milliseconds: f64) -> Duration {
    Duration::from_micros((milliseconds * 1000.0) as u64)
}

pub(crate) fn time_mark(milliseconds: f64, is_silent: bool) -> LinkMark {
    let time = host_time(milliseconds);
    if is_silent { LinkMark::Silence(time) } else { LinkMark::Time(time) }
}

pub(crate) fn parse_framings<'a>(
    names: impl Iterator<Item = &'a str>,
) -> Result<Vec<Framing>, TypeError> {
    let framings: Result<_, _> = names.map(Framing::from_str).collect();
    framings.map_err(|error| TypeError::new(&error.to_string()))
}

/// A capture with the `parsed` metadata. If there can be none, its diagnostics say why.
pub(crate) fn capture_with(parsed: &mut Parsed) -> Option<Capture> {
    let capture = Capture::new(parsed.metadata.take()?, &parsed.text);
    let report = |error: UnalignedEvents| {
        let (severity, message) = (Severity::Error, error.to_string());
        parsed.diagnostics.push(Diagnostic { severity, message, position: None });
    };
    capture.map_err(report).ok()
}

/// One version of the metadata.
struct MetadataVersion {
    number: u32,
    schema: Arc<Schema>,
    plan: Plan,
}

/// Events of one stream, or a problem.
#[wasm_bindgen]
pub struct DecodedItem {
    events: Option<(Rc<MetadataVersion>, StreamKey, FlatEvents)>,
    problem: Option<ProblemRecord>,
}

#[wasm_bindgen]
impl DecodedItem {
    /// The problem, if that is what it is.
    pub fn problem(&self) -> Result<JsValue, JsValue> {
        to_js(&self.problem)
    }

    /// The name of the stream, and a number that changes with the metadata.
    pub fn origin(&self) -> Result<JsValue, JsValue> {
        let events = self.events.as_ref();
        to_js(&events.map(|(version, stream, _)| (stream.name_in(&version.schema), version.number)))
    }

    /// A copy of the events, in which the stream has the index 0.
    pub fn flat(&self) -> Option<Array> {
        self.events.as_ref().map(|(.., flat)| flat.to_js(None))
    }

    /// How to read the flattened events of a class.
    pub fn shape(&self, class: usize) -> Result<JsValue, JsValue> {
        let (version, ..) = self.events.as_ref().ok_or_else(|| JsError::new("it has no events"))?;
        ClassShape::to_js(version.schema.metadata(), &version.plan, class)
    }
}

/// Takes a link's bytes, and gives events and problems.
#[wasm_bindgen]
pub struct LinkDecoder {
    session: CaptureSession<DecodingStorage>,
}

/// A storage that keeps no bytes, but decodes them.
#[derive(Default)]
struct DecodingStorage {
    /// What problems call the link.
    name: String,
    version: Option<Rc<MetadataVersion>>,
    reader: LiveReader,
    /// The bytes that have come out of the capture.
    offset: u64,
    items: VecDeque<DecodedItem>,
}

#[wasm_bindgen]
impl LinkDecoder {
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
        let framings = parse_framings(framings.iter().map(String::as_str))?;
        let mut parsed = metadata.map(|bytes| ctf_metadata::parse_as(&bytes, options.dialect));
        let capture = parsed.as_mut().map_or_else(|| Some(Capture::default()), capture_with);
        let diagnostics = parsed.into_iter().flat_map(|parsed| parsed.diagnostics);
        let problems = diagnostics.map(|found| Problem::in_metadata("metadata", found));
        let Some(capture) = capture else {
            return Err(to_js(&problems.map(|its| ProblemRecord::from(&its)).collect::<Vec<_>>())?);
        };
        let items = problems.map(|problem| DecodedItem::from(&problem)).collect();
        let storage = DecodingStorage { name, items, ..DecodingStorage::default() };
        Ok(Self { session: CaptureSession::new(capture.with_key(options.key), framings, storage) })
    }

    /// Takes the next bytes.
    pub fn push(&mut self, bytes: &[u8]) {
        self.session.push(bytes, |_, _, _, _| {});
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

    /// Says that no more bytes will come.
    pub fn end(&mut self) {
        self.session.end();
    }

    /// Takes the oldest item.
    pub fn take(&mut self) -> Option<DecodedItem> {
        self.session.storage.items.pop_front()
    }
}

impl CaptureStorage for DecodingStorage {
    fn write(
        &mut self,
        schema: &Arc<Schema>,
        _: Option<&Accepted<'_>>,
        accepted: &Accepted<'_>,
    ) -> bool {
        let version = self.version_of(schema);
        let Self { name, reader, items, .. } = self;
        let outcome = reader.read(&version.schema, accepted, &mut |events| {
            for event in events.iter() {
                let flat = open_events(items, &version, accepted.stream);
                if !flat.write(0, &event, &version.plan) {
                    items.push_back(DecodedItem::from(&oversized(name, &event)));
                }
            }
        });
        let (offset, length) = (self.offset, accepted.received_bytes());
        // The capture itself tells of a packet that it has set aside.
        if let Some(fault) = outcome.err().filter(|_| !accepted.is_set_aside) {
            let (content, cause) = (Content::Binary, Cause::Packing(fault));
            let kind = NoticeKind::Gap(Gap { length, content, is_last: false, cause });
            self.notice(&Notice { offset, time: None, kind }, false, Some(schema.metadata()));
        }
        self.offset += length;
        true
    }

    fn restart(&mut self) -> bool {
        self.reader.restart();
        let kind = NoticeKind::Restart { breaks_format: false };
        self.notice(&Notice { offset: self.offset, time: None, kind }, false, None);
        true
    }

    fn reject(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
    }

    fn notice(&mut self, notice: &Notice, _: bool, metadata: Option<&Metadata>) {
        let problem =
            Problem::in_stream(&self.name, notice, metadata.unwrap_or(&Metadata::default()));
        self.items.push_back(DecodedItem::from(&problem));
    }
}

impl DecodingStorage {
    fn version_of(&mut self, schema: &Arc<Schema>) -> Rc<MetadataVersion> {
        let number = match &self.version {
            Some(last) if Arc::ptr_eq(&last.schema, schema) => return last.clone(),
            last => last.as_ref().map_or(0, |last| last.number + 1),
        };
        let (schema, plan) = (schema.clone(), Plan::new(schema.metadata()));
        self.version.insert(Rc::new(MetadataVersion { number, schema, plan })).clone()
    }
}

impl From<&Problem> for DecodedItem {
    fn from(problem: &Problem) -> Self {
        Self { events: None, problem: Some(problem.into()) }
    }
}

/// The events of the last item, after adding one if that cannot take this stream's next event.
fn open_events<'a>(
    items: &'a mut VecDeque<DecodedItem>,
    version: &Rc<MetadataVersion>,
    stream: StreamKey,
) -> &'a mut FlatEvents {
    let last = items.back().and_then(|last| last.events.as_ref());
    if !last.is_some_and(|(its, key, flat)| {
        Rc::ptr_eq(its, version) && *key == stream && !flat.is_full()
    }) {
        items.push_back(DecodedItem {
            events: Some((version.clone(), stream, FlatEvents::default())),
            problem: None,
        });
    }
    &mut items.back_mut().and_then(|last| last.events.as_mut()).expect("it has events").2
}
