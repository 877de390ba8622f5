//! The files that a capture leaves beside its streams.

use crate::fixtures::{FIXTURES, pick};
use crate::halves;
use crate::memory::Files;
use crate::traces::{assert_printable, read_every_way};
use ctf_align::{ClockOptions, align_clocks};

/// The input picks a fixture, and is then its seams, its arrival times and its report. An empty one
/// is left out.
pub fn capture_files(input: &[u8]) -> usize {
    let (fixture, tables) = pick(input);
    let (fixture, (seams, rest)) = (&FIXTURES[fixture], halves(tables));
    let (arrivals, report) = halves(rest);
    let mut files = Files::of_trace(&fixture.metadata, &fixture.stream);
    let private = [
        ("seams.tsv", seams),
        ("arrivals.tsv", arrivals),
        ("report.json", report),
        ("undecodable", &fixture.stream),
    ];
    let present = private.into_iter().filter(|(_, bytes)| !bytes.is_empty());
    files.0.extend(present.map(|(name, bytes)| (format!("t/.hw-bridge/{name}"), bytes.into())));
    let mut opened = files.open(None);
    opened.set.problems.iter().for_each(assert_printable);
    if let Some(runs) = opened.set.left_out_runs() {
        assert!(!runs.to_string().contains(char::is_control), "{runs}");
    }
    let mut options = ClockOptions::default();
    options.anchor = true;
    if let Ok(aligned) = opened.run(&mut align_clocks(opened.set.clone(), options)) {
        let plain = std::mem::replace(&mut opened.set, aligned.set);
        opened.all_lines();
        opened.set = plain;
    }
    read_every_way(opened)
}
