//! Adds up every integer field of a trace, packets' included, through the public reading API.

use ctf_trace::{ClassGroups, Item, Options, Order, Place, Visitor, fs};
use std::error::Error;

/// A packet's UUID is 16 integers in TSDL and a blob in CTF 2, so its header counts `BYTES` too.
#[derive(Default)]
struct Sum<const BYTES: bool>(u64);

impl<const BYTES: bool> Visitor for Sum<BYTES> {
    fn bytes(&mut self, place: Place, value: &[u8]) {
        value.iter().filter(|_| BYTES).for_each(|&byte| self.unsigned(place, byte.into()));
    }

    fn unsigned(&mut self, _: Place, value: u64) {
        self.0 = self.0.wrapping_add(value);
    }

    fn signed(&mut self, _: Place, value: i64) {
        self.0 = self.0.wrapping_add_signed(value);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let mut reader = fs::Reader::new(fs::open(&paths, Options::default())?, Order::Streams);
    let (mut count, mut headers, mut bodies) = (0, Sum::<true>::default(), Sum::<false>::default());
    let mut groups = ClassGroups::default();
    while let Some(item) = reader.next_item() {
        match item {
            Item::Events(_, events) => {
                count += events.records().len();
                events.visit_packets(&mut headers, &mut bodies);
                events.visit_columns(&mut groups, &mut headers, &mut bodies);
            }
            Item::Problem(_, problem) => return Err(problem.to_string().into()),
        }
    }
    println!("{count} events, sum {}", headers.0.wrapping_add(bodies.0));
    Ok(())
}
