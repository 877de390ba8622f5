//! The formats that are made of CTF's own packets: binary CTF and JSON CTF.

mod binary;
mod json;
mod layout;
mod repacker;
mod sink;

pub(crate) use binary::BinaryWriter;
pub(crate) use json::JsonWriter;
