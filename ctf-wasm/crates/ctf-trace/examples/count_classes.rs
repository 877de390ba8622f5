//! Counts the events of each name, a batch at a time and without decoding any field.
//!
//! `cargo run -p ctf-trace --example count_classes fixtures/sample.tar.xz`

use ctf_trace::{Item, Options, Order, fs};
use std::collections::BTreeMap;
use std::error::Error;

fn count_classes(traces: fs::Traces) -> BTreeMap<String, u64> {
    traces.set.problems.iter().for_each(|problem| eprintln!("{problem}"));
    let (mut reader, mut counts) = (fs::Reader::new(traces, Order::Streams), BTreeMap::new());
    while let Some(item) = reader.next_item() {
        match item {
            Item::Events(_, events) => {
                for name in events.iter().filter_map(|event| event.name()) {
                    match counts.get_mut(name) {
                        Some(count) => *count += 1,
                        None => _ = counts.insert(name.to_owned(), 1),
                    }
                }
            }
            Item::Problem(_, problem) => eprintln!("{problem}"),
        }
    }
    counts
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    for (name, count) in count_classes(fs::open(&paths, Options::default())?) {
        println!("{count:>10} {}", name.escape_debug());
    }
    Ok(())
}

#[test]
fn it_counts_every_event() {
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/ctf1/rtos");
    let traces = fs::open(&[fixture], Options::default()).unwrap();
    let switches = traces
        .events()
        .filter(|event| event.as_ref().unwrap().name() == Some("thread_switched_in"));
    assert_eq!(count_classes(traces.clone())["thread_switched_in"], switches.count() as u64);
}
