//! The part of Perfetto's trace format that is written, with the numbers of its published schema.

use prost::{Message, Oneof};

/// The number of `Trace.packet`.
const PACKET: u32 = 1;

pub(super) const SLICE_BEGIN: i32 = 1;
pub(super) const SLICE_END: i32 = 2;
pub(super) const INSTANT: i32 = 3;
pub(super) const COUNTER: i32 = 4;

#[derive(Message)]
pub(super) struct TracePacket {
    #[prost(uint64, optional, tag = "8")]
    pub timestamp: Option<u64>,
    #[prost(uint32, tag = "10")]
    pub trusted_packet_sequence_id: u32,
    #[prost(message, optional, tag = "11")]
    pub track_event: Option<TrackEvent>,
    #[prost(message, optional, tag = "60")]
    pub track_descriptor: Option<TrackDescriptor>,
}

impl TracePacket {
    /// A file is a `Trace`, which is nothing but its packets.
    pub fn write(self, out: &mut Vec<u8>) {
        const LENGTH_DELIMITED: u32 = 2;
        out.push((PACKET << 3 | LENGTH_DELIMITED) as u8);
        Self { trusted_packet_sequence_id: 1, ..self }
            .encode_length_delimited(out)
            .expect("a vector grows");
    }
}

#[derive(Message)]
pub(super) struct TrackDescriptor {
    #[prost(uint64, tag = "1")]
    pub uuid: u64,
    #[prost(string, optional, tag = "2")]
    pub name: Option<String>,
    #[prost(message, optional, tag = "3")]
    pub process: Option<ProcessDescriptor>,
    #[prost(message, optional, tag = "4")]
    pub thread: Option<ThreadDescriptor>,
    #[prost(uint64, optional, tag = "5")]
    pub parent_uuid: Option<u64>,
    #[prost(message, optional, tag = "8")]
    pub counter: Option<CounterDescriptor>,
}

#[derive(Message)]
pub(super) struct ProcessDescriptor {
    #[prost(int32, tag = "1")]
    pub pid: i32,
    #[prost(string, tag = "6")]
    pub process_name: String,
}

#[derive(Message)]
pub(super) struct ThreadDescriptor {
    #[prost(int32, tag = "1")]
    pub pid: i32,
    #[prost(int32, tag = "2")]
    pub tid: i32,
    #[prost(string, tag = "5")]
    pub thread_name: String,
}

#[derive(Message)]
pub(super) struct CounterDescriptor {}

#[derive(Message)]
pub(super) struct TrackEvent {
    #[prost(message, repeated, tag = "4")]
    pub debug_annotations: Vec<DebugAnnotation>,
    #[prost(int32, tag = "9")]
    pub r#type: i32,
    #[prost(uint64, tag = "11")]
    pub track_uuid: u64,
    #[prost(string, optional, tag = "23")]
    pub name: Option<String>,
    #[prost(double, optional, tag = "44")]
    pub double_counter_value: Option<f64>,
    #[prost(fixed64, optional, tag = "47")]
    pub flow_id: Option<u64>,
    #[prost(fixed64, optional, tag = "48")]
    pub terminating_flow_id: Option<u64>,
}

impl TrackEvent {
    pub fn new(r#type: i32, track_uuid: u64) -> Self {
        Self { r#type, track_uuid, ..Self::default() }
    }

    pub fn named(r#type: i32, track_uuid: u64, name: String) -> Self {
        Self { name: Some(name), ..Self::new(r#type, track_uuid) }
    }

    pub fn counter(track_uuid: u64, value: f64) -> Self {
        Self { double_counter_value: Some(value), ..Self::new(COUNTER, track_uuid) }
    }
}

pub(super) fn annotation(name: String, value: Argument) -> DebugAnnotation {
    DebugAnnotation { name, value: Some(value) }
}

#[derive(Message)]
pub(super) struct DebugAnnotation {
    #[prost(string, tag = "10")]
    pub name: String,
    #[prost(oneof = "Argument", tags = "2, 3, 4, 5, 6")]
    pub value: Option<Argument>,
}

#[derive(Oneof)]
pub(super) enum Argument {
    #[prost(bool, tag = "2")]
    Boolean(bool),
    #[prost(uint64, tag = "3")]
    Unsigned(u64),
    #[prost(int64, tag = "4")]
    Signed(i64),
    #[prost(double, tag = "5")]
    Double(f64),
    #[prost(string, tag = "6")]
    Text(String),
}
