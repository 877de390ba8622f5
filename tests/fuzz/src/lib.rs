//! What the fuzzers run. Each function panics if the input shows a fault, and otherwise returns how
//! many events or bytes came out of it.

mod captures;
mod elf_file;
mod firmware;
mod fixtures;
mod gdb;
mod links;
mod memory;
mod queries;
mod seeds;
mod traces;

pub use captures::capture_files;
pub use firmware::{dump, elf};
pub use gdb::gdb_replies;
pub use links::{deframers, packet_finder};
pub use queries::{baseline, filter, rules};
pub use seeds::{Target, targets};
pub use traces::{archive, conversion, ctf2, decoder, json_ctf, proposal, tsdl};

/// It parts an input in two, such as metadata and a stream.
const DIVIDER: &[u8] = b"\n%%\n";

fn halves(input: &[u8]) -> (&[u8], &[u8]) {
    let place = input.windows(DIVIDER.len()).position(|bytes| bytes == DIVIDER);
    place.map_or((input, &[]), |place| (&input[..place], &input[place + DIVIDER.len()..]))
}
