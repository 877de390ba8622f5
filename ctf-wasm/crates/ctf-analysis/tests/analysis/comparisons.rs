//! Assertions with `*`, and comparisons of traces that are written as text.

use super::asking::{asking, inquire, world};
use ctf_analysis::Outcome::{self, Failed, Passed, Uncertain};
use ctf_analysis::{
    Assertion, Change, Comparison, Judgement, Measurement, MeasurementPass, Run, StatisticsOptions,
    compare, write_json,
};
use ctf_test_support::world::World;

/// Each round, every thread runs for its time with a `job` inside, and then idle has the rest.
fn rounds(count: u64, first_id: u64, threads: &[(&str, u64)]) -> String {
    let mut script = String::new();
    for round in 0..count {
        let mut time = round * 10_000;
        for (id, (name, length)) in (first_id..).zip(threads) {
            let end = time + length + round % 3;
            script += &format!(
                "{time} thread_switched_in thread_id={id} name={name}\n{} job_enter\n{} job_exit\n",
                time + 1,
                end - 1
            );
            time = end;
        }
        script += &format!("{time} thread_switched_in thread_id=1 name=idle\n");
    }
    script + &format!("{} end", count * 10_000)
}

fn measure(world: &World, options: StatisticsOptions) -> Measurement {
    world.run(MeasurementPass::new(&world.unindexed(), options, true).unwrap(), 1000)
}

/// It also checks that saved statistics give what the traces do.
fn diff(before: &str, after: &str, assertions: &[&str]) -> Comparison {
    let assertions: Vec<Assertion> = assertions.iter().map(|text| text.parse().unwrap()).collect();
    let options =
        StatisticsOptions { assertions: assertions.clone(), ..StatisticsOptions::default() };
    let sides = [(before, true), (after, false)];
    let sides = sides
        .map(|(script, is_earlier)| measure(&world(script), options.for_comparison(is_earlier)));
    let saved = sides.each_ref().map(|side| {
        let mut bytes = Vec::new();
        write_json(&side.saved(), &mut bytes).unwrap();
        Run::saved(&bytes).unwrap()
    });
    let [direct, of_saved] = [sides.each_ref().map(|side| Run::measured(side).unwrap()), saved]
        .map(|[before, after]| compare(&before, &after, &assertions, false));
    assert_eq!(direct.changes, of_saved.changes);
    assert_eq!(outcomes(&direct.assertions), outcomes(&of_saved.assertions));
    direct
}

fn outcomes(all: &[Judgement]) -> Vec<(&str, Outcome)> {
    all.iter().map(|its| (&*its.assertion, its.outcome)).collect()
}

fn change<'a>(all: &'a Comparison, figure: &str) -> &'a Change {
    all.changes.iter().find(|change| change.figure == figure).expect(figure)
}

#[test]
fn threads_match_by_name_whatever_their_ids_and_the_lengths_of_the_runs() {
    let before = rounds(200, 10, &[("net", 1000), ("ui", 2000), ("ui", 500)]);
    let same = diff(&before, &rounds(700, 50, &[("net", 1000), ("ui", 2000), ("ui", 500)]), &[]);
    assert_eq!(same.changes.iter().find(|change| change.significant), None);
    assert!((change(&same, "cpu(ui)").after.unwrap() - 0.25).abs() < 0.001);

    let slower = diff(&before, &rounds(700, 50, &[("net", 1300), ("ui", 2000), ("ui", 500)]), &[]);
    assert!(
        slower.changes[0].figure == "cpu(net)" && slower.changes[0].significant,
        "{:?}",
        slower.changes[0]
    );
    assert!(!change(&slower, "cpu(ui)").significant);
}

#[test]
fn every_figure_is_spelled_as_an_assertion_that_has_its_value() {
    let script = rounds(100, 10, &[("a*b", 1000), ("wait(x)", 300), ("a1b", 700)]);
    let (all, world) = (diff(&script, &script, &[]), world(&script));
    assert!(all.changes.len() > 20);
    for Change { figure, after, .. } in all.changes {
        let (unit, scale) = if figure.starts_with("cpu") { ("%", 100.0) } else { ("", 1.0) };
        let unit = if unit.is_empty() && !figure.starts_with("rate") { "ns" } else { unit };
        let found = inquire(&world, asking(&format!("{figure} >= 0{unit}"))).unwrap().assertions;
        assert!(
            found.len() == 1 && (found[0].value.unwrap() - after.unwrap() * scale).abs() < 1e-6,
            "{found:?}"
        );
    }
}

#[test]
fn a_bound_with_a_sign_is_on_the_change() {
    let (before, after) = (rounds(90, 10, &[("net", 1001)]), rounds(90, 10, &[("net", 1101)]));
    // The jobs last 1000 and 1100 on average.
    let cases = [
        ("mean(job) < +10%", Failed),
        ("mean(job) <= +10%", Passed),
        ("mean(job) < +101ns", Passed),
        ("mean(job) < +99ns", Failed),
        ("mean(job) > -5%", Passed),
        ("mean(job) < -5%", Failed),
        ("mean(job) < 1050ns", Failed),
        ("p99.9(job) < +15%", Passed),
        ("p75(job) < +5%", Failed),
        ("count(name ~ \"job_*\") == +0", Passed),
        ("count(name == job_exit) == 90", Passed),
        ("losses < +10%", Passed),
        ("cpu(net) < 12%", Passed),
        ("cpu(net) < +9%", Failed),
    ];
    assert_eq!(outcomes(&diff(&before, &after, &cases.map(|case| case.0)).assertions), cases);
}

#[test]
fn a_figure_that_one_side_lacks_fails_its_assertion() {
    let before =
        rounds(100, 10, &[("net", 1000), ("old", 500)]) + "\n2000000 boot_enter\n2000001 boot_exit";
    let after = rounds(200, 10, &[("net", 500), ("new", 2500)]);
    let all = diff(
        &before,
        &after,
        &[
            "cpu(*) < +10%",
            "max(boot) < +900%",
            "max(boot) < 1s",
            "cpu(nte) < +1%",
            "cpu(x*) < +1%",
        ],
    );
    let reasons: Vec<_> =
        all.assertions.iter().filter(|its| its.outcome == Failed).map(|its| &*its.reason).collect();
    let [before, after] = ["the run before lacks this figure", "the run after lacks this figure"];
    let typo = "neither run has this figure; did you mean `net`?";
    assert_eq!(reasons, [before, after, after, after, typo, "nothing matches it"]);
    assert_eq!((&*all.changes[0].figure, all.changes[0].before), ("cpu(new)", None));
}

#[test]
fn what_never_ends_or_is_not_known_passes_no_relative_assertion() {
    let good = rounds(100, 10, &[("net", 1000)]);
    let stuck = format!("{good}\n1000001 job_enter\n1500000 end");
    assert_eq!(diff(&good, &stuck, &["max(job) < +50%"]).assertions[0].outcome, Failed);
    assert_eq!(diff(&stuck, &stuck, &["max(job) < +1%"]).assertions[0].outcome, Passed);
    // No event says when the thread became ready.
    assert_ne!(diff(&good, &good, &["max(latency(net)) < +50%"]).assertions[0].outcome, Passed);

    let mut bytes = Vec::new();
    write_json(&measure(&world(&good), StatisticsOptions::default()).saved(), &mut bytes).unwrap();
    let text = String::from_utf8(bytes).unwrap();
    for (sure, doubtful) in
        [("\"uncertain\": 0", "\"uncertain\": 2"), ("\"doubt\": null", "\"doubt\": \"cut\"")]
    {
        let runs = [text.replace(sure, doubtful), text.clone()]
            .map(|its| Run::saved(its.as_bytes()).unwrap());
        for [before, after] in [[0, 1], [1, 0]] {
            let found =
                compare(&runs[before], &runs[after], &["mean(job) < +5%".parse().unwrap()], false);
            assert_eq!(found.assertions[0].outcome, Uncertain, "{doubtful}");
        }
    }
}

#[test]
fn a_star_stands_for_every_thread_but_the_idle_ones_and_for_every_span() {
    let world = world(
        &(rounds(50, 10, &[("net", 1000), ("ui", 3000), ("ui", 2000)])
            + "\n500001 io_enter\n500009 io_exit"),
    );
    let judged = |text: &str| inquire(&world, asking(text)).unwrap().assertions;
    assert_eq!(
        outcomes(&judged("cpu(*) < 35%")),
        [("cpu(ui) < 35%", Failed), ("cpu(net) < 35%", Passed)]
    );
    assert_eq!(
        outcomes(&judged("max(*)<1us")),
        [("max(job) < 1us", Failed), ("max(io) < 1us", Passed)]
    );
    assert_eq!(outcomes(&judged("cpu(n*) < 35%")), [("cpu(net) < 35%", Passed)]);
    assert_eq!(outcomes(&judged("cpu(\"n*\") < 35%")), [("cpu(\"n*\") < 35%", Failed)]);
    assert_eq!(outcomes(&judged("max(wait(*)) < 1s")), [("max(wait(*)) < 1s", Failed)]);
    assert_eq!(
        judged("min(period(job_*)) > 1ns").iter().filter(|its| its.outcome == Passed).count(),
        2
    );
    assert_eq!(judged("count(name ~ \"job_*\") == 300")[0].outcome, Passed);
}

#[test]
fn the_error_of_a_mean_is_that_of_its_slices() {
    // A job begins every 1024 ns, so each of the 32 slices has four. They last 100 or 200 in turn.
    let length = |job: u64| if (job / 4).is_multiple_of(2) { 100 } else { 200 };
    let jobs = (0..128)
        .map(|job| format!("{} job_enter\n{} job_exit\n", job * 1024, job * 1024 + length(job)));
    let all = inquire(&world(&jobs.collect::<String>()), StatisticsOptions::default()).unwrap();
    let variation = all.spans[0].durations.as_ref().unwrap().variation.unwrap();
    assert_eq!((variation.slices, variation.max_ns), (32, 50.0));
    assert!((variation.mean_ns - 50.0 / 31f64.sqrt()).abs() < 1e-9, "{variation:?}");
}

#[test]
fn histograms_lie_on_one_scale() {
    let all = diff(&rounds(50, 10, &[("net", 1000)]), &rounds(80, 10, &[("net", 4000)]), &[]);
    let overlay = all.overlays.iter().find(|its| its.subject == "job").unwrap();
    assert_eq!((overlay.min_ns, overlay.max_ns), (998.0, 4000.0));
    assert!(
        (overlay.before[0] - 1.0).abs() < 1e-9 && (overlay.after[31] - 1.0).abs() < 1e-9,
        "{overlay:?}"
    );
}
