//! The packets that describe tracks and names, with the numbers of Perfetto's published schema.

use prost::Message;

/// The key of `Trace.packet`. A file is a `Trace`, which is nothing but its packets.
pub(super) const PACKET: u8 = 1 << 3 | 2;
/// All packets are of one sequence.
pub(super) const SEQUENCE: u8 = 1;
/// The flags of a packet that starts the interned names, and of one that needs them.
pub(super) const STATE_CLEARED: u8 = 1;
pub(super) const NEEDS_STATE: u8 = 2;

/// Any packet but that of an event.
#[derive(Message)]
pub(super) struct TracePacket {
    #[prost(uint32, tag = "10")]
    pub trusted_packet_sequence_id: u32,
    #[prost(message, optional, tag = "12")]
    pub interned_data: Option<InternedData>,
    #[prost(uint32, tag = "13")]
    pub sequence_flags: u32,
    #[prost(message, optional, tag = "60")]
    pub track_descriptor: Option<TrackDescriptor>,
}

impl TracePacket {
    pub fn write(self, out: &mut Vec<u8>) {
        out.push(PACKET);
        Self { trusted_packet_sequence_id: SEQUENCE.into(), ..self }
            .encode_length_delimited(out)
            .expect("a vector grows");
    }
}

/// Names that events then give by their ids.
#[derive(Message)]
pub(super) struct InternedData {
    #[prost(message, repeated, tag = "2")]
    pub event_names: Vec<InternedName>,
    #[prost(message, repeated, tag = "3")]
    pub debug_annotation_names: Vec<InternedName>,
}

impl InternedData {
    pub fn of_event(iid: u64, name: String) -> Self {
        Self { event_names: vec![InternedName { iid, name }], ..Self::default() }
    }

    pub fn of_arguments(names: impl IntoIterator<Item = (u64, String)>) -> Self {
        let names = names.into_iter().map(|(iid, name)| InternedName { iid, name });
        Self { debug_annotation_names: names.collect(), ..Self::default() }
    }

    pub fn write(self, flags: u8, out: &mut Vec<u8>) {
        let (interned_data, sequence_flags) = (Some(self), flags.into());
        TracePacket { interned_data, sequence_flags, ..TracePacket::default() }.write(out);
    }
}

#[derive(Message)]
pub(super) struct InternedName {
    #[prost(uint64, tag = "1")]
    pub iid: u64,
    #[prost(string, tag = "2")]
    pub name: String,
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

impl TrackDescriptor {
    pub fn named(name: String, parent_uuid: Option<u64>, is_counter: bool) -> Self {
        let counter = is_counter.then_some(CounterDescriptor {});
        Self { name: Some(name), parent_uuid, counter, ..Self::default() }
    }

    pub fn write(self, uuid: u64, out: &mut Vec<u8>) {
        let track_descriptor = Some(Self { uuid, ..self });
        TracePacket { track_descriptor, ..TracePacket::default() }.write(out);
    }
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
