//! Files that cannot be read for a while, under `ctf_open::fs`.

use ctf_analysis::{Outcome, Statistics, StatisticsOptions, StatisticsPass};
use ctf_open::{Options, fs};
use ctf_read::{Counts, Index, MemoryHost, Nanos, Order, Query, Selection};
use ctf_test_support::harness::tsdl;
use fastrand::Rng;

const EVENTS: u64 = 100_000;

fn pass(index: &Index) -> StatisticsPass {
    let assertions = vec!["losses == 0".parse().unwrap(), "events > 0".parse().unwrap()];
    let questions =
        StatisticsOptions { assertions, allows_uncertain: true, ..StatisticsOptions::default() };
    StatisticsPass::new(index, questions).unwrap()
}

fn outcomes(statistics: &Statistics) -> Vec<Outcome> {
    statistics.assertions.iter().map(|its| its.outcome).collect()
}

#[test]
fn no_total_is_short_and_the_next_try_is_whole() {
    let classes = "stream { event.header := struct { u64 timestamp; }; };
        event { name = tick; fields := struct { u8 x; }; };";
    let event = |time: u64| time.to_le_bytes().into_iter().chain([1]);
    let bytes: Vec<_> = (1..=EVENTS).flat_map(event).collect();
    let folder = tempfile::tempdir().unwrap();
    let store = |length| std::fs::write(folder.path().join("stream"), &bytes[..length]).unwrap();
    std::fs::write(folder.path().join("metadata"), tsdl("byte_order = le;", classes)).unwrap();
    for seed in 0..8 {
        store(bytes.len());
        let traces = fs::open(&[folder.path()], Options::default()).unwrap();
        let count = |index: &Index| {
            let mut query = Query::new(index, Selection::default(), Counts::new(&traces.set));
            traces.run(&mut query, &mut ()).map(|counts| counts.events)
        };
        store(Rng::with_seed(seed).usize(..bytes.len()));

        let index = traces.index();
        assert!(!index.is_complete() && index.problems().1 == 0, "seed {seed}");
        assert!(count(&index).unwrap_err().is_failed_read());
        assert!(traces.first_time(&index, Order::Backwards).unwrap_err().is_failed_read());
        // Even a caller that takes no notice gets no pass.
        let contents: Vec<_> = traces.paths().map(|path| std::fs::read(path).unwrap()).collect();
        let heedless = MemoryHost::new(&contents).run(&mut pass(&index));
        assert_eq!(outcomes(&heedless), [Outcome::Failed; 2], "seed {seed}");

        store(bytes.len());
        assert_eq!(count(&index), Ok(EVENTS));
        assert_eq!(traces.first_time(&index, Order::Backwards), Ok(Some(Nanos(EVENTS.into()))));
        let whole = traces.run(&mut pass(&index), &mut ()).unwrap();
        assert_eq!(outcomes(&whole), [Outcome::Passed; 2]);
    }
}
