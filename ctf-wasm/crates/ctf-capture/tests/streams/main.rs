//! From the bytes of files and links to packets and events, whole or damaged.

mod damaged_events;
mod damaged_packets;
mod faulty_link;
mod live_link;
mod nested_packets;
mod packets;
mod packing;
