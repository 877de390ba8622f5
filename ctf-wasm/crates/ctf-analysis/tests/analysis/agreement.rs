//! Statistics, lanes, the Perfetto export and triggers all say the same of one trace.

use super::asking::{statistics, thread, world};
use super::latencies::switch;
use super::script::analyse;
use ctf_analysis::live::SpanWatch;
use ctf_analysis::{BOX, Budget, Evidence, LaneKind, SpanFigures, Viewport};
use ctf_export::{LaneEvent, LaneExporter};
use ctf_read::{Event, Item, Nanos, Order, Reader};
use ctf_test_support::converting::convert_all;
use ctf_test_support::world::World;
use ctf_write::Format;
use fastrand::Rng;
use prost::Message;
use std::collections::BTreeMap;

const BOUND: u64 = 40;

/// A Zephyr that traces no wakings, writes some events late, and loses a few stretches.
fn script() -> String {
    let (mut rng, mut time) = (Rng::with_seed(1), 1_000_000);
    let mut lines = switch(time, "idle", "a")
        + "1000001 semaphore_take_blocking id=4\n"
        + &switch(time + 2, "a", "idle");
    for round in 1..=3000 {
        let [enter, give, exit, start, wait, stop] = [(); 6].map(|()| {
            time += rng.u64(3..25);
            time
        });
        let isr = format!("{enter} isr_enter\n{give} semaphore_give_enter id=4\n{exit} isr_exit\n");
        let (taken, tick) = (
            format!("{start} semaphore_take_exit id=4 ret=0\n"),
            format!("{} isr_enter\n{} isr_exit\n", start + 1, start + 2),
        );
        let work = if round % 7 == 0 { tick + &taken } else { taken + &tick };
        let first_half = isr + &switch(start, "idle", "a") + &work;
        lines += if round % 500 == 250 { "" } else { &first_half };
        lines += &(format!("{wait} semaphore_take_blocking id=4\n") + &switch(stop, "a", "idle"));
    }
    lines
}

fn for_each_event(world: &World, mut take: impl FnMut(usize, &Event<'_>)) {
    let mut reader = Reader::new(world.unindexed().traces().clone(), Order::Time);
    world.drive(&mut reader, 1000, |_, item| {
        if let Item::Events(stream, events) = item {
            events.iter().for_each(|event| take(*stream, &event));
        }
        true
    });
}

/// The number of some durations, their total and the longest.
fn summed(lengths: &[u64]) -> [u64; 3] {
    [lengths.len() as u64, lengths.iter().sum(), *lengths.iter().max().unwrap()]
}

fn summed_figures(figures: &SpanFigures) -> [u64; 3] {
    let all = figures.durations.as_ref().unwrap();
    [all.count, all.total_ns, all.max.duration_ns]
}

/// By label, the lengths of the whole boxes of the lanes with these titles.
fn drawn(world: &World, titles: &[(&str, LaneKind)]) -> BTreeMap<String, Vec<u64>> {
    let analysis = analyse(world, "", Budget::LARGE).unwrap();
    let lanes =
        analysis.lanes().into_iter().filter(|lane| titles.contains(&(&lane.title, lane.kind)));
    let lanes: Vec<_> = lanes.filter(|lane| lane.group != "CPUs").map(|lane| lane.id).collect();
    let mut boxes = BTreeMap::new();
    for begin in (1_000_000..analysis.reached().unwrap().0).step_by(10_000) {
        let frame = Viewport {
            begin: Nanos(begin),
            end: Nanos(begin + 10_000),
            pixels: 10_000,
            lanes: &lanes,
        };
        let picture = analysis.picture(&frame);
        for its in picture
            .lanes
            .iter()
            .flatten()
            .flat_map(|row| row.chunks(BOX))
            .filter(|its| its[4] < 8.0)
        {
            boxes.insert(
                (picture.labels[its[3] as usize].clone(), begin + its[0] as i128),
                (its[1] - its[0]) as u64,
            );
        }
    }
    let mut lengths = BTreeMap::<_, Vec<_>>::new();
    boxes
        .into_iter()
        .for_each(|((label, _), length)| lengths.entry(label).or_default().push(length));
    lengths
}

#[derive(Message)]
struct PerfettoTrace {
    #[prost(message, repeated, tag = "1")]
    packets: Vec<Packet>,
}

#[derive(Message)]
struct Packet {
    #[prost(uint64, tag = "8")]
    time: u64,
    #[prost(message, optional, tag = "11")]
    event: Option<TrackEvent>,
    #[prost(message, optional, tag = "12")]
    interned: Option<Interned>,
}

#[derive(Message)]
struct Interned {
    #[prost(message, repeated, tag = "2")]
    event_names: Vec<InternedName>,
}

#[derive(Message)]
struct InternedName {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(string, tag = "2")]
    name: String,
}

#[derive(Message)]
struct TrackEvent {
    #[prost(bytes, repeated, tag = "4")]
    annotations: Vec<Vec<u8>>,
    #[prost(int32, tag = "9")]
    kind: i32,
    #[prost(uint64, tag = "10")]
    name_id: u64,
    #[prost(string, tag = "23")]
    name: String,
}

/// By name, the lengths of the slices that are neither open nor uncertain; and the number of losses.
fn exported(world: &World) -> (BTreeMap<String, Vec<u64>>, u64) {
    const BEGIN: i32 = 1;
    let converted = convert_all(world, Format::Perfetto);
    let packets = PerfettoTrace::decode(converted.file("out")).unwrap().packets;
    let interned = packets.iter().flat_map(|its| &its.interned).flat_map(|its| &its.event_names);
    let names: BTreeMap<_, _> = interned.map(|its| (its.id, its.name.clone())).collect();
    let events: Vec<_> =
        packets.into_iter().filter_map(|its| Some((its.time, its.event?))).collect();
    let mut lengths = BTreeMap::<_, Vec<_>>::new();
    for pair in
        events.windows(2).filter(|pair| pair[0].1.kind == BEGIN && pair[0].1.annotations.is_empty())
    {
        lengths.entry(names[&pair[0].1.name_id].clone()).or_default().push(pair[1].0 - pair[0].0);
    }
    (lengths, events.iter().filter(|(_, event)| event.name.starts_with("Lost")).count() as u64)
}

#[test]
fn statistics_lanes_the_export_and_triggers_agree() {
    let script = script();
    let (world, all) = (world(&script), statistics(&script, ""));
    let (a, isr) = (thread(&all, "a"), all.spans.iter().find(|span| span.name == "isr").unwrap());
    let [isr, latency] = [isr, &a.latency].map(summed_figures);
    // Each loss takes one round, and hides the wait that the next one ends.
    assert_eq!([isr[0], latency[0], all.unpaired], [2 * 2994, 2988, 6]);

    let lanes = drawn(&world, &[(&a.name, LaneKind::States), ("CPU", LaneKind::Spans)]);
    let (slices, losses) = exported(&world);
    for lengths in [&lanes, &slices] {
        assert_eq!([summed(&lengths["isr"]), summed(&lengths["ready"])], [isr, latency]);
    }
    assert_eq!([summed(&lanes["running"])[1], summed(&slices[&a.name])[1]], [a.running_ns; 2]);
    assert_eq!(losses, all.unpaired);

    let bounds =
        ["isr", "latency(a)"].map(|subject| format!("{subject} > {BOUND}ns").parse().unwrap());
    let (mut watch, mut fired) =
        (SpanWatch::new(world.unindexed().traces(), "", &bounds).unwrap(), [0; 2]);
    let mut last = Nanos(0);
    for_each_event(&world, |stream, event| {
        last = event.time().unwrap();
        watch.apply(stream, &event.alone(), None, |_| last, |overrun| fired[overrun.bound] += 1);
    });
    watch.review(true, |_| last, |overrun| fired[overrun.bound] += 1);
    let over = |label: &str| lanes[label].iter().filter(|&&length| length > BOUND).count();
    assert!(fired == ["isr", "ready"].map(over) && !fired.contains(&0), "{fired:?}");
    let seen: Vec<_> = watch.seen.iter().map(|its| [its.count, its.longest_ns as u64]).collect();
    assert_eq!(seen, [isr, latency].map(|[count, _, max]| [count, max]));
}

#[test]
fn the_queue_tells_who_woke_whom_what_it_waited_on_and_its_priority() {
    let script = [
        switch(0, "boss", "a")
            + "1 thread_priority_set thread_id=97 prio=3\n2 semaphore_take_blocking id=4\n",
        switch(3, "a", "boss") + "10 semaphore_give_enter id=4\n",
        switch(12, "boss", "a")
            + "13 semaphore_take_exit id=4 ret=0\n14 thread_pending thread_id=97\n",
        switch(15, "a", "boss") + "20 isr_enter irq=5\n21 thread_ready thread_id=97\n22 isr_exit",
    ];
    let (world, mut queue) = (world(&script.concat()), Vec::new());
    let mut exporter = LaneExporter::new(world.unindexed().traces(), "").unwrap();
    for_each_event(&world, |stream, event| exporter.apply(stream, &event.alone(), None));
    exporter.finish();
    exporter.take_events(&mut queue);
    let text = |symbol: Option<u32>| symbol.map_or("-".into(), |its| exporter.text(its));
    let line = |lane_event| match lane_event {
        LaneEvent::Waking { lane, time, by, object, evidence } => {
            let how = if evidence == Evidence::Inferred { "must have woken" } else { "woke" };
            Some(format!(
                "{}: {} {how} {} from {}",
                time.0,
                text(by),
                exporter.lane(lane).title,
                text(object)
            ))
        }
        LaneEvent::Priority { time, value, is_lowest_first: true, .. } => {
            Some(format!("{}: priority {value}", time.0))
        }
        LaneEvent::Span { begin, object: object @ Some(_), .. } => {
            Some(format!("{}: waits on {}", begin.0, text(object)))
        }
        _ => None,
    };
    assert_eq!(
        queue.into_iter().filter_map(line).collect::<Vec<_>>(),
        [
            "1: priority 3",
            "10: boss (98) must have woken a (97) from 4",
            "3: waits on 4",
            "21: 5 woke a (97) from -"
        ]
    );
}
