//! From a story's bytes to the events and the marks that a user sees.

use super::board::SECOND;
use super::mishaps::Story;
use ctf_capture::Capture;
use ctf_read::{Discontinuity, Item, Order, ProblemKind, Reader};
use ctf_session::{BufferedStorage, CaptureSession, LinkMark};
use ctf_test_support::world::{Files, World};
use ctf_write::{JsonLines, LineFormat};
use fastrand::Rng;
use std::collections::BTreeMap;
use std::time::Duration;

const TICK: u64 = SECOND / 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shown {
    Event {
        serial: usize,
        time: u64,
    },
    Restart,
    /// A gap, or a time that is not sure.
    Mark,
}

/// All the bytes in one file, with no arrival times.
pub fn save(story: &Story) -> Vec<World> {
    let bytes = story.pieces.iter().flat_map(|piece| piece.bytes.clone()).collect();
    let metadata = story.board.form.metadata().into_bytes();
    vec![World::open(vec![("t/metadata".into(), metadata), ("t/stream".into(), bytes)])]
}

/// The folder of each run, from a link that delays bytes by up to 20 ms.
pub fn capture(rng: &mut Rng, story: &Story) -> Vec<World> {
    capture_with(rng, story, &story.board.form.metadata())
}

pub fn capture_with(rng: &mut Rng, story: &Story, text: &str) -> Vec<World> {
    let metadata = ctf_metadata::parse(text.as_bytes()).metadata.unwrap();
    let capture = Capture::new(metadata, text).unwrap();
    let mut link = CaptureSession::new(capture, Vec::new(), BufferedStorage::default());
    link.set_metadata_file(text.into());
    let (mut heard, mut tick, mut stall) = (0, 0, Some(story.stall.clone()));
    for piece in &story.pieces {
        let mut now = heard.max(piece.sent + rng.u64(..SECOND / 50));
        if let Some(stall) = stall.take_if(|stall| stall.contains(&now)) {
            (now, tick, heard) = (stall.end, stall.end, stall.end);
            link.mark(LinkMark::Stall(Duration::from_nanos(now)));
        }
        while tick + TICK < now {
            tick += TICK;
            let mark =
                if tick.saturating_sub(heard) >= TICK { LinkMark::Silence } else { LinkMark::Time };
            link.mark(mark(Duration::from_nanos(tick)));
        }
        link.mark(LinkMark::Read(Duration::from_nanos(now)));
        link.push(&piece.bytes, |_, _, _, _| {});
        heard = now;
    }
    link.end();
    let mut folders = BTreeMap::<u32, BTreeMap<String, Vec<u8>>>::new();
    for piece in link.storage.take_writes() {
        let file = folders.entry(piece.run).or_default().entry(format!("t/{}", piece.name));
        file.or_default().extend(piece.bytes);
    }
    folders.into_values().map(|files| World::open(Files::from_iter(files))).collect()
}

/// What the runs hold, in the order of their files.
pub fn show(runs: &[World], window: usize) -> Vec<Shown> {
    let mut shown = Vec::new();
    for (number, world) in runs.iter().enumerate() {
        shown.extend((number > 0).then_some(Shown::Restart));
        let mut format = JsonLines::new(&world.set);
        world.drive(&mut Reader::new(world.set.clone(), Order::Streams), window, |_, item| {
            match item {
                Item::Problem(_, problem) => shown.extend(match problem.breaks {
                    Some(Discontinuity::Run) => Some(Shown::Restart),
                    Some(Discontinuity::Counted | Discontinuity::Gap | Discontinuity::Time) => {
                        Some(Shown::Mark)
                    }
                    _ => (problem.kind == ProblemKind::Gap).then_some(Shown::Mark),
                }),
                Item::Events(stream, events) => {
                    let mut lines = Vec::new();
                    format.write(*stream, events, &mut lines);
                    shown.extend(String::from_utf8(lines).unwrap().lines().filter_map(event));
                }
            }
            true
        });
    }
    shown
}

fn event(line: &str) -> Option<Shown> {
    let line: serde_json::Value = serde_json::from_str(line).unwrap();
    let serial = line["payload"]["serial"].as_u64()? as usize;
    Some(Shown::Event { serial, time: line["cycles"].as_u64()? })
}
