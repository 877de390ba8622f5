//! The lanes that no rule draws, and what the viewer finds out by reading events again.

use super::firmware::{INVERSION, RULES, firmware};
use super::script::{analyse, analysis_of, files, row_text};
use ctf_analysis::{
    Budget, DetailPass, Flame, LaneAnalysis, LaneKind, LaneRole, Picture, ScatterSubject,
    StoryPass, StorySubject, Viewport, WhyOptions, WhyPass, WhyStretch,
};
use ctf_read::Nanos;
use ctf_test_support::world::World;

const TINY: Budget = Budget { entries: 50, snapshot_bytes: 1 << 20, snapshot_spacing: 16 };
const ROUND: i128 = 40_000_000;

/// The inversion again and again, with a queue, and a priority that changes.
fn many_rounds() -> World {
    let round = INVERSION.replace("31300 run task=low prio=1", "31300 run task=low prio=3")
        + "; 33000 send obj=q; 33100 full obj=q; 33200 receive obj=q";
    let shifted = |start: u64| {
        let events = round.split(['\n', ';']).filter_map(|event| event.trim().split_once(' '));
        let timed = move |(time, rest): (&str, &str)| {
            format!("{} {rest}", start + time.parse::<u64>().unwrap())
        };
        events.map(timed)
    };
    let events: Vec<_> = (0..600).flat_map(|round| shifted(round * 40_000)).collect();
    firmware(&format!("0 create obj=q; 0 malloc at=8 size=5 site=a; {}", events.join(";")))
}

fn derived_rows(analysis: &LaneAnalysis, draw: impl Fn(&[u32]) -> Picture) -> Vec<String> {
    let mut lanes = analysis.lanes();
    lanes.retain(|lane| ![LaneRole::Other, LaneRole::Thread, LaneRole::Cpu].contains(&lane.role));
    let picture = draw(&lanes.iter().map(|lane| lane.id).collect::<Vec<_>>());
    let text = |(lane, rows): (&ctf_analysis::LaneInfo, &Vec<Vec<f64>>)| match lane.kind {
        LaneKind::Ticks => format!("{:?} {}: at {}", lane.role, lane.title, rows[0][0]),
        kind => format!(
            "{:?} {}: {}",
            lane.role,
            lane.title,
            row_text(&picture, &rows[0], kind == LaneKind::Line)
        ),
    };
    lanes.iter().zip(&picture.lanes).map(text).collect()
}

#[test]
fn locks_queues_priorities_and_the_heap_are_drawn_alike_from_memory_and_from_a_replay() {
    let world = many_rounds();
    let [small, large] =
        [TINY, Budget::LARGE].map(|budget| analyse(&world, RULES, budget).unwrap());
    let (begin, end) = (Nanos(500 * ROUND), Nanos(501 * ROUND - 1));
    fn frame(begin: Nanos, end: Nanos, lanes: &[u32]) -> Viewport<'_> {
        Viewport { begin, end, pixels: 16_000, lanes }
    }
    let exact = derived_rows(&large, |lanes| large.picture(&frame(begin, end, lanes)));
    assert_eq!(
        exact,
        [
            "Holder spi: low 10000..20000, low 900000..31100000, high 31100000..31200000",
            "Depth q: 0 at -6800000, 1 at 33000000, 1 at 33100000, 0 at 33200000",
            "FailedSends q: at 33100000",
            "Priority low: 3 at -8700000, 1 at 0, 3 at 31300000",
            "Heap bytes in use: 5 at -20000000000",
        ]
    );
    let replay = |lanes: &[u32]| {
        world.run(DetailPass::new(&small, &world.unindexed(), &frame(begin, end, lanes)), 1000)
    };
    assert_eq!(derived_rows(&small, replay), exact);
}

#[test]
fn a_story_has_the_answer_of_why_and_its_course() {
    let world = many_rounds();
    let (analysis, index) = (analyse(&world, RULES, TINY).unwrap(), world.unindexed());
    let (begin, end) = (Nanos(500 * ROUND + 1_100_000), Nanos(500 * ROUND + 31_100_000));
    let tell = |name: &str| {
        world.run(
            StoryPass::new(&analysis, &index, &StorySubject::Thread(name.into()), (begin, end)),
            1000,
        )
    };
    let story = tell("high").unwrap();
    let stretch = WhyStretch::Thread("high".into());
    let options = WhyOptions { rules: RULES.into(), stretch, begin: Some(begin), end: Some(end) };
    assert_eq!(story.explanation, world.run(WhyPass::new(&index, options).unwrap(), 1000).unwrap());
    let path: Vec<_> =
        story.path.iter().map(|its| (&*its.name, its.offset_ns, its.duration_ns)).collect();
    assert_eq!(path, [("low", 0.0, 5e5), ("middle", 5e5, 29e6), ("low", 29.5e6, 5e5)]);
    let last = story.wakings.last().unwrap();
    assert_eq!((&*last.by, &*last.thread, last.offset_ns), ("low", "high", 30e6));
    assert_eq!(tell("nobody"), None);
}

#[test]
fn each_event_has_its_thread_from_any_snapshot() {
    let world = many_rounds();
    let analysis = analyse(&world, RULES, TINY).unwrap();
    // Two events come first, and a round has 24.
    for round in [0, 170, 171, 599] {
        let events = [1, 6, 10, 21].map(|place| 2 + 24 * round + place);
        let threads = world.run(analysis.threads_of_events(&world.unindexed(), &events), 1000);
        assert_eq!(threads, ["low", "high", "middle", "idle"].map(|name| Some(name.into())));
    }
}

fn flame_text(Flame { name, total_ns, count, inner }: &Flame) -> String {
    let inner: Vec<_> = inner.iter().map(flame_text).collect();
    format!("{name} {total_ns}/{count} [{}]", inner.join(", ")).replace(" []", "")
}

#[test]
fn a_flame_graph_has_each_span_under_those_around_it() {
    const CALLS: &str = "[[span]]\nname = 'call'\nbegin = 'name == in'\nend = 'name == out'\nlabel = 'f'\nnested = true";
    let script = "0 in f=main;10 in f=a;20 in f=b;30 out f=b;40 in f=b;45 out f=b;50 out f=a;60 in f=b;\
        80 out f=b;90 in f=a;100 out f=a;110 in f=c;120 note";
    let world = World::open(files("t", &script.replace(';', "\n")));
    let analysis = analyse(&world, CALLS, Budget::LARGE).unwrap();
    let text = |begin, end| {
        let job = analysis.flame_graph(&world.unindexed(), (Nanos(begin), Nanos(end)));
        flame_text(&world.run(job, 1000).lanes[0].inner[0])
    };
    assert_eq!(text(0, 120), "main 120/1 [a 50/2 [b 15/2], b 20/1]");
    assert_eq!(text(25, 70), "main 45/1 [a 25/1 [b 10/2], b 10/1]");
}

#[test]
fn a_scatter_counts_every_instance_and_keeps_the_outlier() {
    let length = |job: u64| if job == 12_345 { 900 } else { 100 + job % 7 };
    let job =
        |job: u64| format!("{} job_enter\n{} job_exit\n", job * 1000, job * 1000 + length(job));
    let world = World::open(files("t", &(0..20_000).map(job).collect::<String>()));
    let (analysis, index) = (analyse(&world, "", TINY).unwrap(), world.unindexed());
    let (subject, range) =
        (ScatterSubject::Span("job".into()), (Nanos(10_000_050), Nanos(20_000_000)));
    let dots = world.run(analysis.scatter(&index, &subject, range), 1000);
    assert!(dots.len() < 1000);
    assert_eq!(dots.iter().map(|dot| dot.count).sum::<f64>(), 9999.0);
    let odd = dots.iter().find(|dot| dot.duration_ns == 900.0).unwrap();
    assert_eq!((odd.begin_ns, odd.event, odd.count), (12_345_000, 24_690.0, 1.0));
    let (lane, _) =
        world.run(analysis.lane_of_instance(&index, 24_690, Nanos(12_345_900)), 1000).unwrap();
    assert!(analysis.lanes().iter().any(|its| its.id == lane && its.kind == LaneKind::Spans));
}

#[test]
fn the_wakeups_of_an_old_lttng_change_no_priority() {
    let switch = |time, from, to| {
        format!(
            "{time} sched_switch prev_comm=t prev_tid={from} prev_prio=20 prev_state=1 next_comm=t next_tid={to} next_prio=20 cpu_id=0\n"
        )
    };
    let wakeup = "20 sched_wakeup comm=t tid=1 prio=120 cpu_id=0\n";
    let lanes = analysis_of(&(switch(10, 1, 2) + wakeup + &switch(30, 2, 1)), "").lanes();
    assert_eq!(lanes.iter().filter(|lane| lane.role == LaneRole::Thread).count(), 2);
    assert!(lanes.iter().all(|lane| lane.role != LaneRole::Priority));
}
