//! A history and its matcher, on a capture of one event each millisecond.

use ctf_capture::{Capture, CaptureOutput, Schema, StreamClocks};
use ctf_core::Nanos;
use ctf_read::{Filter, TraceSet};
use ctf_trigger::{
    FOREVER, HistoryLimits, TriggerConditions, TriggerHistory, TriggerMatcher, excerpt,
};
use std::sync::Arc;

/// Its clock wraps after 256 ms.
const METADATA: &str = "/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
    clock { name = c; freq = 1000; };
    stream { event.header := struct { integer { size = 8; map = clock.c.value; } timestamp; }; };
    event { name = tick; fields := struct { integer { size = 16; } n; }; };";
const EVENTS: u16 = 10_000;
const MILLISECOND: i128 = 1_000_000;

fn captured() -> (Arc<Schema>, TriggerHistory) {
    let metadata = ctf_metadata::parse(METADATA.as_bytes()).metadata.unwrap();
    let schema = Arc::new(Schema::new(metadata.clone()));
    let limits = HistoryLimits {
        reach: 1000 * MILLISECOND,
        max_lag: 0,
        most_learnt_lag: 0,
        max_memory: u64::MAX,
    };
    let (mut history, mut clocks) = (TriggerHistory::new(limits), StreamClocks::default());
    let keep = &mut |output: CaptureOutput<'_>| {
        if let CaptureOutput::Accepted(accepted) = output {
            history.add(&schema, &accepted, clocks.time(&schema, &accepted), None);
        }
    };
    let bytes: Vec<_> = (0..EVENTS).flat_map(|n| [n as u8, n as u8, (n >> 8) as u8]).collect();
    let mut capture = Capture::new(metadata, METADATA).unwrap().from_the_start();
    capture.push(&bytes, keep);
    capture.end(keep);
    (schema, history)
}

#[test]
fn each_match_is_found_once_at_its_true_time() {
    let (schema, history) = captured();
    let set = TraceSet::without_files(&schema, [history.tracks[0].name.clone()].into_iter());
    let filter = Some(Filter::new("n == 7 or n == 9000", &set).unwrap());
    let (mut conditions, mut matcher) =
        (TriggerConditions { filter, spans: None, findings: None }, TriggerMatcher::default());
    let mut found_by = |until| {
        let mut found = Vec::new();
        matcher
            .advance(&schema, &history, &mut conditions, &mut |_, _| {}, until, &mut found)
            .unwrap();
        found.iter().map(|its| its.begin.0 / MILLISECOND).collect::<Vec<_>>()
    };
    assert_eq!(found_by(Nanos(8999 * MILLISECOND)), [7]);
    assert_eq!(found_by(FOREVER), [9000]);
    assert!(found_by(FOREVER).is_empty());
}

#[test]
fn only_what_no_window_can_reach_is_forgotten() {
    let (_, mut history) = captured();
    history.forget_old(0, Nanos(5000 * MILLISECOND), u64::MAX);
    let (track, reached) = (&history.tracks[0], Nanos(4000 * MILLISECOND));
    assert!(track.first > 0 && track.forgotten < reached);
    assert!(track.segments[0].begin <= reached && reached <= track.segments[0].end);
}

#[test]
fn an_excerpt_has_whole_events_and_knows_the_wraps_before_it() {
    let (schema, history) = captured();
    let (track, times) = (&history.tracks[0], Nanos(600 * MILLISECOND)..=Nanos(601 * MILLISECOND));
    let (part, next) = excerpt(&schema, (track, &track.segments[0]), 0, times).unwrap();
    assert_eq!((&*part.bytes, next), (&[88, 88, 2, 89, 89, 2][..], 602));
    assert_eq!(part.missed_cycles(), 512);
}
