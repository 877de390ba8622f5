//! One event in full: each field, its value, and the bits that hold it. Also the layout of each
//! class, and the checks that need every field.
//!
//! Any release may change this crate.

mod check;
mod layout;
mod tree;

pub use check::Checker;
use ctf_read::filter::quoted_text;
use ctf_read::{Event, Index, Item, Job, Mark, Order, Reader, Selection, Task, TraceSet};
pub use layout::{LayoutLine, LayoutSection, layout};
use serde::{Deserialize, Serialize};
use tree::Tree;
pub use tree::{FieldNode, FieldValue};

/// The most bytes kept of an event or of a packet's head.
const MOST_BYTES: usize = 4096;

/// What is wanted of an event beyond its first bytes and its short fields.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Unfolding {
    /// The [keys](FieldNode::key) of long texts and arrays, each with the first element to list.
    pub fields: Vec<(String, u32)>,
    /// The first of the event's bytes to give.
    pub first_byte: u32,
}

/// The fields of an event, or those of its packet, and their bytes.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct InspectedBytes {
    /// The file offset of its first byte. The positions of `nodes` count bits from there.
    pub offset: f64,
    /// How many bytes it has, of which `bytes` may be only some.
    pub length: u32,
    /// How many come before `bytes`.
    pub first_byte: u32,
    /// Its bytes.
    pub bytes: Vec<u8>,
    /// Each comes after the one that holds it.
    pub nodes: Vec<FieldNode>,
    /// How many fields were too many to list.
    pub omitted_nodes: u32,
}

/// One event and its packet, taken apart.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Anatomy {
    /// The path of the file that has them.
    pub file: String,
    /// A filter that takes the events of its class.
    pub class_filter: String,
    /// Whether the bytes were decrypted or decompressed, so that the file has others.
    pub is_unpacked: bool,
    /// The event.
    pub event: InspectedBytes,
    /// The header and the context of its packet.
    pub packet: InspectedBytes,
}

impl Anatomy {
    fn of(set: &TraceSet, stream: usize, event: &Event<'_>, wanted: &Unfolding) -> Self {
        let (trace, class) = (&set.traces[set.streams[stream].trace], event.class());
        let block = |(offset, first_byte): (u64, u32),
                     bytes,
                     skipped,
                     visit: &dyn Fn(&mut Tree<'_>, &mut Tree<'_>)| {
            let [mut first, mut second] =
                [(); 2].map(|()| Tree::new(trace, bytes, skipped, &wanted.fields));
            visit(&mut first, &mut second);
            let length = first.end.max(second.end).div_ceil(8).min(bytes.len() as u64) as usize;
            let first_byte = if (first_byte as usize) < length { first_byte } else { 0 };
            InspectedBytes {
                first_byte,
                offset: offset as f64,
                length: length as u32,
                bytes: bytes[first_byte as usize..length.min(first_byte as usize + MOST_BYTES)]
                    .into(),
                omitted_nodes: first.omitted.saturating_add(second.omitted),
                nodes: first.nodes.into_iter().chain(second.nodes).collect(),
            }
        };
        let skipped = event.position().floor_bytes() * 8;
        let (file, packet) = set.stored_at(stream, event.packet_offset());
        let offset = packet + event.position().floor_bytes();
        Self {
            file: set.files[file].path.clone(),
            class_filter: match &class.name {
                Some(name) => format!("name == {}", quoted_text(name)),
                None => format!("event.id == {}", class.id),
            },
            is_unpacked: event.is_unpacked(),
            event: block((offset, wanted.first_byte), event.bytes_onwards(), skipped, &|a, b| {
                event.visit(a, b)
            }),
            packet: block((packet, 0), event.packet_head(), 0, &|a, b| event.visit_packet(a, b)),
        }
    }
}

/// The job of taking apart the first event after a mark, if there is one.
pub fn inspect(index: &Index, from: Mark, wanted: Unfolding) -> Task<Option<Anatomy>> {
    let mut selection = Selection::default();
    selection.from = from;
    let mut reader = Reader::select(index, Order::Time, selection);
    Task::new(|port| async move {
        while port.run(|host| reader.step(host)).await {
            if let Item::Events(stream, events) = reader.item() {
                return Some(Anatomy::of(reader.traces(), stream, &events.get(0), &wanted));
            }
        }
        None
    })
}
