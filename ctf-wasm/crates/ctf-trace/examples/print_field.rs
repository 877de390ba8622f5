//! Prints the time and one field of each event that has it.
//!
//! `cargo run -p ctf-trace --example print_field fixtures/sample.tar.xz millivolts`

use ctf_trace::{Options, Value, fs};
use std::error::Error;
use std::io::Write;

fn print_field(path: &str, field: &str, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    for event in fs::open(&[path], Options::default())?.events() {
        let event = event?;
        if let Ok(value) = event.field::<Value>(field) {
            writeln!(out, "{} {value:?}", event.time.unwrap_or_default())?;
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let [path, field] = [1, 2].map(|at| std::env::args().nth(at).ok_or("give a trace and a field"));
    print_field(&path?, &field?, &mut std::io::stdout().lock())
}

#[test]
fn it_prints_the_samples() {
    let (sample, mut out) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/sample.tar.xz"), Vec::new());
    print_field(sample, "millivolts", &mut out).unwrap();
    let text = String::from_utf8(out).unwrap();
    assert!(text.lines().count() > 100 && text.lines().all(|line| line.contains(" Integer(")));
}
