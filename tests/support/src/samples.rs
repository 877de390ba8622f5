//! Traces on disk, and their events as exact JSON, for holding other readings against.

use crate::random::{Layout, Stream};
use ctf_open::{Options, fs};
use ctf_read::{Dialect, Events, Item, Order, TraceSet};
use ctf_write::{JsonLines, LineFormat};
use fastrand::Rng;
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::path::Path;
use tempfile::TempDir;

pub const FIXTURES: [&str; 4] = ["ctf1/rtos", "ctf2/sensors", "prop/sensors", "draft/bit-fields"];
pub const SCOPES: [&str; 4] = ["payload", "event_context", "stream_context", "packet_context"];

pub struct Sample {
    pub traces: fs::Traces,
    _folder: Option<TempDir>,
}

impl Sample {
    pub fn fixtures(names: &[&str]) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures");
        let paths: Vec<_> = names.iter().map(|name| folder.join(name)).collect();
        Self { traces: fs::open(&paths, Options::default()).unwrap(), _folder: None }
    }

    pub fn new(metadata: &str, streams: &[&[u8]]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("metadata"), metadata).unwrap();
        for (index, bytes) in streams.iter().enumerate() {
            std::fs::write(folder.path().join(format!("stream{index}")), bytes).unwrap();
        }
        let traces = fs::open(&[folder.path()], Options::default()).unwrap();
        assert_eq!(traces.set.traces.len(), 1, "{:?}", traces.set.problems);
        Self { traces, _folder: Some(folder) }
    }

    pub fn draw(rng: &mut Rng) -> Self {
        let dialect = [Dialect::Ctf1, Dialect::Ctf2, Dialect::Proposal][rng.usize(..3)];
        let layout = Layout { has_packets: rng.u32(..3) > 0, ..Layout::draw(rng, dialect) };
        let [long, short] = [10, 2].map(|packets| Stream::draw(rng, &layout, packets).bytes);
        Self::new(&layout.metadata(), &[&long, &short])
    }

    pub fn set(&self) -> &TraceSet {
        &self.traces.set
    }

    /// Gives `take` each batch, and the index of its stream.
    pub fn read(&self, mut take: impl FnMut(usize, &Events<'_>)) {
        let mut reader = fs::Reader::new(self.traces.clone(), Order::Streams);
        while let Some(item) = reader.next_item() {
            if let Item::Events(stream, events) = item {
                take(stream, &events);
            }
        }
    }

    pub fn write(&self, format: &mut impl LineFormat) -> String {
        let mut out = Vec::new();
        self.read(|stream, events| format.write(stream, events, &mut out));
        String::from_utf8(out).unwrap()
    }

    pub fn events(&self) -> Vec<Json> {
        self.write(&mut JsonLines::new(self.set())).lines().map(Json::parse).collect()
    }
}

/// Unlike `serde_json`'s values, it keeps integers of more than 64 bits.
#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    Null,
    Boolean(bool),
    Integer(i128),
    Float(f64),
    Text(String),
    Labelled(i128, Vec<String>),
    Array(Vec<Json>),
    Object(BTreeMap<String, Json>),
}

impl Json {
    pub fn parse(text: &str) -> Self {
        match text.as_bytes()[0] {
            b'n' => Self::Null,
            b't' | b'f' => Self::Boolean(text.parse().unwrap()),
            b'"' => Self::Text(serde_json::from_str(text).unwrap()),
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(text).unwrap();
                Self::Array(items.iter().map(|item| Self::parse(item.get())).collect())
            }
            b'{' => {
                let members: BTreeMap<String, &RawValue> = serde_json::from_str(text).unwrap();
                if let (Some(value), Some(labels)) = (members.get("value"), members.get("labels")) {
                    let labels = serde_json::from_str(labels.get()).unwrap();
                    return Self::Labelled(value.get().parse().unwrap(), labels);
                }
                let parsed =
                    members.into_iter().map(|(key, value)| (key, Self::parse(value.get())));
                Self::Object(parsed.collect())
            }
            _ => text.parse().map_or_else(|_| Self::Float(text.parse().unwrap()), Self::Integer),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        if let Self::Object(members) = self { members.get(key) } else { None }
    }
}
