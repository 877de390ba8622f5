//! With little memory, closeups and statistics are still those of a plain computation.

use super::script::{analyse, files, row_text};
use ctf_analysis::{
    BOX, Budget, DetailPass, LaneAnalysis, LaneKind, Picture, RangeStatistics, Viewport,
};
use ctf_read::Nanos;
use ctf_test_support::random::for_seeds;
use ctf_test_support::world::World;
use fastrand::Rng;
use std::collections::HashMap;

const RULES: &str = "[[plot]]\nfield = 'level'\n[[plot]]\nfield = 'mode'";
const TINY: Budget = Budget { entries: 100, snapshot_bytes: 20_000, snapshot_spacing: 16 };

/// A time, a name and fields.
type Line = (i128, &'static str, Vec<(&'static str, i64)>);

/// A busy system of two CPUs with bursts and silences, from which any event may be missing.
fn draw_lines(rng: &mut Rng) -> Vec<Line> {
    let mut time = 0;
    let line = |index: usize| {
        time +=
            if index == 0 { 0 } else { rng.i128(..).rem_euclid(1 << rng.u32(..7).pow(2).min(12)) };
        let (name, field) = match rng.u32(..12) {
            0 => ("thread_switched_in", Some(("thread_id", rng.i64(0..4)))),
            1 => ("thread_switched_out", Some(("thread_id", rng.i64(0..4)))),
            2 => ("thread_pending", Some(("thread_id", rng.i64(0..4)))),
            3 => ("isr_enter", None),
            4 => ("isr_exit", None),
            5 => ("call_enter", None),
            6 => ("call_exit", None),
            7 => ("job_start", Some(("id", rng.i64(0..3)))),
            8 => ("job_stop", Some(("id", rng.i64(0..3)))),
            _ => ("sample", Some(("level", rng.i64(-9..9) << rng.u32(..30)))),
        };
        (time, name, field.into_iter().chain([("cpu_id", rng.i64(0..2))]).collect())
    };
    let mut lines: Vec<Line> = (0..3000).map(line).collect();
    // The order in which streams merge.
    lines.sort_by_key(|(time, _, fields)| (*time, fields[fields.len() - 1].1));
    lines
}

fn world_of(lines: &[Line]) -> World {
    let text = |(time, name, fields): &Line| {
        let fields: String =
            fields.iter().map(|(name, value)| format!(" {name}={value}")).collect();
        format!(
            "{time} {name}{fields}{}\n",
            if *name == "sample" { format!(" mode=m{}", time % 3) } else { String::new() }
        )
    };
    World::open(files("t", &lines.iter().map(text).collect::<String>()))
}

fn rows_of(analysis: &LaneAnalysis, picture: &Picture) -> Vec<String> {
    let lanes = analysis.lanes();
    let rows = lanes
        .iter()
        .zip(&picture.lanes)
        .flat_map(|(lane, rows)| rows.iter().map(move |row| (lane, row)));
    let rows = rows.filter(|(_, row)| !row.is_empty()).map(|(lane, row)| match lane.kind {
        LaneKind::Ticks => format!("{}: {row:?}", lane.title),
        kind => format!("{}: {}", lane.title, row_text(picture, row, kind == LaneKind::Line)),
    });
    rows.collect()
}

#[test]
fn a_detail_from_little_memory_equals_a_picture_from_enough() {
    for_seeds(12, |rng| {
        let lines = draw_lines(rng);
        let world = world_of(&lines);
        let [small, large] =
            [TINY, Budget::LARGE].map(|budget| analyse(&world, RULES, budget).unwrap());
        let lanes: Vec<_> = large.lanes().iter().map(|lane| lane.id).collect();
        for index in world.indexes(rng) {
            let (begin, pixels) =
                (rng.choice(&lines).unwrap().0 - rng.i128(0..300), rng.usize(1..20_000));
            let frame = Viewport {
                begin: Nanos(begin),
                end: Nanos(begin + pixels as i128),
                pixels,
                lanes: &lanes,
            };
            let detail = world.run(DetailPass::new(&small, &index, &frame), 1000);
            let exact = large.picture(&frame);
            assert!(small.picture(&frame).is_rough && !exact.is_rough);
            for (found, expected) in rows_of(&small, &detail).iter().zip(rows_of(&large, &exact)) {
                assert_eq!(*found, expected);
            }
            assert_eq!(rows_of(&small, &detail).len(), rows_of(&large, &exact).len());
        }
    });
}

#[test]
fn no_spike_and_no_event_is_lost_at_any_zoom() {
    for_seeds(12, |rng| {
        let lines = draw_lines(rng);
        let (world, end) = (world_of(&lines), lines[lines.len() - 1].0);
        let analysis =
            analyse(&world, RULES, *rng.choice(&[TINY, Budget::LARGE]).unwrap()).unwrap();
        let id_of = |title| analysis.lanes().iter().find(|lane| lane.title == title).unwrap().id;
        let (pixels, lanes) = (rng.usize(1..300), ["level", "sample"].map(id_of));
        let picture =
            analysis.picture(&Viewport { begin: Nanos(0), end: Nanos(end), pixels, lanes: &lanes });
        let [levels, ticks] = [0, 1].map(|lane| picture.lanes[lane][0].chunks(BOX));
        let samples = || lines.iter().filter(|line| line.1 == "sample");
        assert!(ticks.len() <= 2 * pixels + 2);
        assert_eq!(ticks.map(|its| its[2]).sum::<f64>(), samples().count() as f64);
        for (time, level) in samples().map(|line| (line.0 as f64, line.2[0].1 as f64)) {
            let holds = |its: &[f64]| {
                (its[0]..=its[1]).contains(&time) && (its[3]..=its[4]).contains(&level)
            };
            assert!(levels.clone().any(holds), "{level} at {time}");
        }
    });
}

#[test]
fn durations_are_those_of_a_plain_computation() {
    for_seeds(12, |rng| {
        let lines = draw_lines(rng);
        let world = world_of(&lines);
        // The switches are at random, and would show losses everywhere.
        let rules = "builtin = false\n[[pair]]\nbegin = ['start']\nend = ['stop']\nkeys = ['id']";
        let analysis = analyse(&world, rules, TINY).unwrap();
        let (mut open, mut jobs) = (HashMap::new(), Vec::new());
        for (number, (time, name, fields)) in lines.iter().enumerate() {
            match *name {
                "job_start" => _ = open.insert(fields[0].1, (*time, number)),
                "job_stop" => jobs.extend(
                    open.remove(&fields[0].1).map(|(begin, first)| (time - begin, begin, first)),
                ),
                _ => {}
            }
        }
        let (begin, end) = (lines[rng.usize(..1000)].0, lines[rng.usize(2000..3000)].0);
        let range_pass =
            RangeStatistics::new(&analysis, &world.unindexed(), Nanos(begin), Nanos(end));
        let part = world.run(range_pass, 1000);
        for (statistics, range) in [(analysis.statistics(), 0..=i128::MAX), (part, begin..=end)] {
            let within = jobs.iter().filter(|(length, begin, _)| {
                range.contains(begin) && range.contains(&(begin + length))
            });
            let mut lengths: Vec<_> = within.map(|job| job.0 as u64).collect();
            lengths.sort_unstable();
            let job = statistics.spans.iter().find(|span| span.name == "job").unwrap();
            let (found, count) = (job.durations.as_ref().unwrap(), lengths.len());
            assert_eq!((found.count, found.total_ns), (count as u64, lengths.iter().sum()));
            assert_eq!(found.histogram.iter().map(|bar| bar.count).sum::<u64>(), found.count);
            assert_eq!(
                (found.min.duration_ns, found.max.duration_ns),
                (lengths[0], lengths[count - 1])
            );
            for (instance, percent) in [(found.median, 50), (found.p99, 99)] {
                let exact = lengths[(count * percent).div_ceil(100) - 1];
                assert!(instance.duration_ns.abs_diff(exact) <= exact / 100);
            }
            for its in [found.min, found.median, found.p99, found.max, found.histogram[0].example] {
                assert!(
                    jobs.contains(&(its.duration_ns as i128, its.begin_ns, its.event as usize)),
                    "{its:?}"
                );
            }
        }
    });
}

#[test]
fn the_shares_of_threads_add_up_in_any_range() {
    for_seeds(12, |rng| {
        let mut time = 0;
        let switch = |_| {
            let line = (time, "thread_switched_in", vec![("thread_id", rng.i64(0..4))]);
            time += rng.i128(1..100);
            line
        };
        let lines: Vec<Line> = (0..1000).map(switch).collect();
        let (world, begin) = (world_of(&lines), rng.i128(0..20_000));
        let (analysis, end) = (analyse(&world, "", TINY).unwrap(), begin + rng.i128(1..20_000));
        let range_pass =
            RangeStatistics::new(&analysis, &world.unindexed(), Nanos(begin), Nanos(end));
        let statistics = world.run(range_pass, 1000);
        assert_eq!(statistics.duration_ns, (end - begin) as u64);
        assert_eq!(
            statistics.threads.iter().map(|its| its.running_ns).sum::<u64>(),
            statistics.duration_ns
        );
        for thread in statistics.threads {
            let turns =
                lines.windows(2).filter(|pair| thread.name == format!("thread {}", pair[0].2[0].1));
            let time: i128 =
                turns.map(|pair| (pair[1].0.min(end) - pair[0].0.max(begin)).max(0)).sum();
            assert_eq!(thread.running_ns, time as u64);
        }
    });
}

#[test]
fn events_that_make_no_sense_charge_no_more_time_than_there_is() {
    const NAMES: [&str; 16] = [
        "thread_switched_in",
        "thread_switched_in",
        "thread_switched_out",
        "thread_switched_out",
        "thread_ready",
        "thread_suspend",
        "thread_resume",
        "thread_abort",
        "idle",
        "isr_enter",
        "isr_exit",
        "semaphore_take_blocking",
        "semaphore_take_exit",
        "semaphore_give_enter",
        "irq_softirq_entry",
        "irq_softirq_exit",
    ];
    for_seeds(12, |rng| {
        let (mut time, cpu) = (1 << 30, *rng.choice(&["cpu_id", "core_id", "nothing"]).unwrap());
        let is_used = NAMES.map(|_| rng.u8(..4) > 0);
        let line = |_| {
            time += rng.i128(0..1000);
            let name =
                NAMES[std::iter::repeat_with(|| rng.usize(..16)).find(|&at| is_used[at]).unwrap()];
            let fields = [("thread_id", 6), ("id", 2), ("ret", 2), ("vec", 2), (cpu, 3)];
            let late = if rng.u8(..50) == 0 { rng.i128(0..5000) } else { 0 };
            (time - late, name, fields.map(|(name, count)| (name, rng.i64(0..count))).into())
        };
        let lines: Vec<Line> = (0..20_000).map(line).collect();
        let analysis = analyse(&world_of(&lines), "", TINY).unwrap();
        let all = analysis.statistics();
        let cpus = analysis.lanes().iter().filter(|lane| lane.group == "CPUs").count() as u64;
        let running: u64 = all.threads.iter().map(|its| its.running_ns).sum();
        assert!(
            running <= cpus * (all.duration_ns + 5000) && all.events == 20_000,
            "{running} on {cpus}"
        );
    });
}
