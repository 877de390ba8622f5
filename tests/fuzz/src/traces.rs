//! Metadata, streams, and the files that hold them.

use crate::fixtures::{FIXTURES, pick};
use crate::halves;
use crate::memory::{Files, Opened, WHOLE};
use ctf_inspect::Checker;
use ctf_inspect::inspect;
use ctf_metadata::{Fusion, Target};
use ctf_read::{Dialect, Item, Mark, Order, Problem, Reader, Schema, Selection, Summary};
use ctf_write::{Csv, Format, LineFormat, Text, TextOptions, TimeStyle};
use std::sync::Arc;

/// The input is TSDL, of CTF 1.8 or of the draft, and then a stream.
pub fn tsdl(input: &[u8]) -> usize {
    front_end(input, None)
}

/// The input is metadata of CTF 2, and then a stream.
pub fn ctf2(input: &[u8]) -> usize {
    front_end(input, Some(Dialect::Ctf2))
}

/// The input is metadata of the first CTF 2 proposal, and then a stream.
pub fn proposal(input: &[u8]) -> usize {
    front_end(input, Some(Dialect::Proposal))
}

/// The input picks a fixture's metadata, and is then a stream.
pub fn decoder(input: &[u8]) -> usize {
    let (fixture, stream) = pick(input);
    let opened = Files::of_trace(&FIXTURES[fixture].metadata, stream).open(None);
    let lines = opened.all_lines();
    assert_eq!(opened.lines(&opened.index(), Selection::default(), 7), lines, "in small reads");
    let index = opened.index_in_small_chunks();
    assert_eq!(index.events(), lines.len() as u64);
    assert_eq!(opened.lines(&index, Selection::default(), WHOLE), lines, "with an index");
    read_every_way(opened)
}

/// The input is a file of JSON CTF.
pub fn json_ctf(input: &[u8]) -> usize {
    Files(vec![("trace.json".into(), input.into())]).imported().open(None).all_lines().len()
}

/// The input is a zip or tar archive.
pub fn archive(input: &[u8]) -> usize {
    let Files(members) = Files(vec![("archive".into(), input.into())]).imported();
    members.iter().filter(|(path, _)| path != "archive").map(|(_, bytes)| bytes.len()).sum()
}

/// The input is metadata, and then a stream. Each form of CTF must keep all its events.
pub fn conversion(input: &[u8]) -> usize {
    let (metadata, stream) = halves(input);
    let opened = Files::of_trace(metadata, stream).open(None);
    let (events, is_guessed) = (opened.all_lines().len(), is_guessed(&opened));
    for &format in Format::ALL.iter().filter(|_| events > 0) {
        let Some(files) = opened.convert_to(format) else { continue };
        if matches!(format, Format::Ctf1 | Format::Ctf2 | Format::Json) && !is_guessed {
            assert_eq!(files.imported().open(None).all_lines().len(), events, "in {format:?}");
        }
    }
    events
}

/// Whether it is damaged and has no packets. What is kept of it may look like fill once it is joined.
fn is_guessed(opened: &Opened) -> bool {
    let (mut is_damaged, mut is_unsized) = (false, false);
    opened.read(Reader::new(opened.set.clone(), Order::Streams), WHOLE, |item| match item {
        Item::Events(_, events) if !events.records().is_empty() => {
            let program = opened.set.traces[0].schema.program();
            let packet =
                program.read_packet(events.get(0).packet_head(), &mut vec![0; program.slots]);
            is_unsized |= packet.is_ok_and(|packet| packet.size.is_none());
        }
        Item::Events(..) => {}
        Item::Problem(..) => is_damaged = true,
    });
    is_damaged && is_unsized
}

fn front_end(input: &[u8], dialect: Option<Dialect>) -> usize {
    let (metadata, stream) = halves(input);
    let opened = Files::of_trace(metadata, stream).open(dialect);
    assert!(!opened.set.traces.is_empty() || !opened.set.problems.is_empty(), "silently refused");
    opened.set.problems.iter().for_each(assert_printable);
    for metadata in opened.set.traces.iter().map(|trace| trace.schema.metadata()) {
        ctf_metadata::map_fields(metadata);
        ctf_metadata::to_rust(metadata);
        for target in [Target::Ctf1, Target::Ctf2] {
            let Ok(adapted) = ctf_encode::adapt::describe(metadata, target) else { continue };
            let again = ctf_metadata::parse(adapted.text.as_bytes());
            assert!(again.metadata.is_some(), "{:?} in {}", again.diagnostics, adapted.text);
        }
    }
    read_every_way(opened)
}

/// Returns the number of events.
pub(crate) fn read_every_way(mut opened: Opened) -> usize {
    let set = opened.set.clone();
    let mut text = Text::new(&set, TextOptions::new(TimeStyle::Seconds));
    let (mut csv, mut checker) = (Csv::new(&set, |_, _| true), Checker::default());
    let (mut summary, mut out) = (Summary::new(&set), Vec::new());
    opened.read(Reader::new(set.clone(), Order::Streams), WHOLE, |item| {
        summary.add(&item);
        match item {
            Item::Events(stream, events) => {
                checker.check(&set, stream, &events).iter().for_each(assert_printable);
                text.write(stream, &events, &mut out);
                assert!(!out.contains(&0x1b), "an escape would reach the terminal");
                csv.write(stream, &events, &mut out);
                out.clear();
            }
            Item::Problem(_, problem) => assert_printable(problem),
        }
    });
    opened.run(&mut inspect(&opened.index(), Mark::FIRST, Default::default()));
    let fused = opened.all_lines();
    for trace in &mut Arc::make_mut(&mut opened.set).traces {
        let plain = Schema::with_fusion(trace.schema.metadata().clone(), Fusion::Off);
        trace.schema = Arc::new(plain.with_key(crate::memory::KEY.clone()));
    }
    assert_eq!(opened.all_lines(), fused, "the plain decoder differs from the fused one");
    fused.len()
}

pub(crate) fn assert_printable(problem: &Problem) {
    let message = problem.to_string();
    let is_hidden = |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t');
    assert!(!message.contains(is_hidden), "{message:?}");
}
