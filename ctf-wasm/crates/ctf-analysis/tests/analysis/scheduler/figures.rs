//! Each figure is exact, uncertain or unknown, and never wrong.

use super::case::{Case, Instances};
use super::mishaps::Mishap;
use super::score::Score;
use super::tracers::Family;
use super::truth::{Cause, Life, Stretch, Time};
use serde_json::Value;

/// What is absent counts as 0.
fn number(value: &Value) -> Time {
    value.as_f64().unwrap_or(0.0) as Time
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn stretch(instance: &Value) -> (Time, Time) {
    let begin = number(&instance["beginNs"]);
    (begin, begin + number(&instance["durationNs"]))
}

pub fn check(case: &Case, statistics: &Value, score: &mut Score) {
    let is_interrupts = |span: &&Value| span["name"] == case.tracer.interrupt_span();
    let interrupts = items(&statistics["spans"]).iter().find(is_interrupts);
    let (found, truth) = (interrupts.unwrap_or(&Value::Null), case.interrupts());
    check_instances("interrupts", found, &truth, score);
    score.interrupts.add(number(&found["durations"]["count"]), truth.whole.len());
    if case.is_clean() && number(&found["durations"]["count"]) != truth.whole.len() as u64 {
        score.fault("interrupts: not all are exact", format!("of {}", truth.whole.len()));
    }

    check_threads(case, items(&statistics["threads"]), score);
    if !case.has_losses && case.mishap != Mishap::RaggedEnds {
        for key in ["lostEvents", "lostPackets", "skippedBytes", "unpaired"] {
            if number(&statistics[key]) > 0 {
                score.fault("a loss where there is none", format!("{key} {}", statistics[key]));
            }
        }
    }
}

/// The last number in a name such as `sensor (17)`.
fn id(thread: &Value) -> Option<u64> {
    let name = thread["name"].as_str()?.trim_end_matches(')');
    name.rsplit(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

fn check_threads(case: &Case, threads: &[Value], score: &mut Score) {
    let (tracer, all) = (&case.tracer, 0..case.truth.lives.len());
    // Linux's idle threads share an id, and so are judged together.
    let id = |found: &Value| match tracer.is_linux() && found["isIdle"] == true {
        true => Some(0),
        false => id(found),
    };
    for found in threads.iter().filter(|it| !all.clone().any(|own| id(it) == Some(tracer.id(own))))
    {
        score.fault("a thread that never was", &found["name"]);
    }
    let shares = case.shares();
    for group in all.clone().collect::<Vec<_>>().chunk_by(|&a, &b| tracer.id(a) == tracer.id(b)) {
        let own_id = tracer.id(group[0]);
        let found: Vec<_> = threads.iter().filter(|it| id(it) == Some(own_id)).collect();
        check_turns(case, group, &found, score);
        if case.is_clean() {
            let share: f64 = found.iter().filter_map(|it| it["share"].as_f64()).sum();
            let least: f64 = group.iter().map(|&it| shares[it].0).sum();
            let most: f64 = group.iter().map(|&it| shares[it].1).sum();
            if !(least - 1e-9..=most + 1e-9).contains(&share) {
                score.fault("a wrong share", format!("{own_id}: {share}, not {least} to {most}"));
            }
        }
        if group[0] >= case.truth.cores {
            check_latency(case, group[0], found.first().unwrap_or(&&Value::Null), score);
        } else if case.shows_idle(group[0]) {
            found.iter().for_each(|found| check_idle(found, score));
        }
    }
}

fn check_turns(case: &Case, group: &[usize], found: &[&Value], score: &mut Score) {
    let id = case.tracer.id(group[0]);
    let sum = |key: &str| found.iter().map(|it| number(&it[key])).sum::<u64>();
    let truths = [0, 1]
        .map(|extent| group.iter().flat_map(|&thread| case.running(thread, extent)).sum::<Time>());
    let running = sum("runningNs");
    score.running.add(running, truths[0] as usize);
    if running > truths[0] || case.is_clean() && !truths.contains(&running) {
        let what = if running > truths[0] { "too much running time" } else { "too little running" };
        score.fault(what, format!("{id}: {running}, not {}", truths[0]));
    }

    let turns: Vec<_> = group.iter().flat_map(|&thread| case.turns(thread)).collect();
    let count = |has: &dyn Fn(&Stretch) -> bool| turns.iter().filter(|it| has(it)).count() as u64;
    let least = count(&|turn| turn.lies_within(case.window));
    let most = count(&|turn| turn.begin <= case.window.1 && turn.end >= case.window.0);
    if sum("turns") > most || case.is_clean() && sum("turns") < least {
        score.fault("a wrong count of turns", format!("{id}: {}, not {most}", sum("turns")));
    }
    for (begin, end) in found.iter().map(|it| stretch(&it["longest"])) {
        if begin < end && count(&|turn| turn.begin <= begin && end <= turn.end) == 0 {
            score.fault("a turn that never was", format!("{id}: {begin}..{end}"));
        }
    }
}

fn check_idle(found: &Value, score: &mut Score) {
    let latency = &found["latency"];
    if found["isIdle"] != true {
        score.fault("an idle thread is not known as one", &found["name"]);
    } else if doubts(latency) + number(&latency["durations"]["count"]) > 0 {
        score.fault("an idle thread has a latency", &found["name"]);
    }
}

fn check_latency(case: &Case, thread: usize, found: &Value, score: &mut Score) {
    if found["isIdle"] == true {
        score.fault("a thread is taken for an idle one", &found["name"]);
    }
    let (latency, truth) = (&found["latency"], case.latencies([thread]));
    check_instances(&format!("latency: {}", case.tracer.id(thread)), latency, &truth, score);
    let exact = number(&latency["durations"]["count"]);
    score.exact.add(exact, truth.whole.len());
    score.uncertain.add(number(&latency["uncertain"]), truth.whole.len());
    score.unknown.add(number(&latency["unknown"]), truth.whole.len());
    if !case.is_clean() {
        return;
    }
    if case.tracer.tells(Cause::Woken) {
        score.told.add(exact, truth.whole.len());
    }
    if case.tracer.family == Family::OldZephyr {
        // Only the longest are listed, so only those that would be among them can be missed.
        let listed: Vec<_> = items(&latency["durations"]["longest"]).iter().map(stretch).collect();
        let shortest = listed.last().filter(|_| exact > listed.len() as u64);
        let least = shortest.map_or(0, |(begin, end)| end - begin);
        let Life { turns, latencies } = &case.truth.lives[thread];
        for (it, _) in latencies.iter().filter(|(_, cause)| *cause == Cause::Released) {
            // Of a wait that began before the trace, nothing shows that it was one.
            let before = turns.iter().rfind(|turn| turn.begin < it.begin);
            let is_wait_seen = before.is_some_and(|turn| case.is_kept(turn.begin));
            if is_wait_seen && it.lies_within(case.window) && it.length() >= least {
                score.released.add(listed.contains(&(it.begin, it.end)).into(), 1);
            }
        }
    }
}

fn doubts(found: &Value) -> u64 {
    ["open", "uncertain", "unknown"].iter().map(|&key| number(&found[key])).sum()
}

/// `subject` is a kind of figure, and maybe after a colon whose it is.
fn check_instances(subject: &str, found: &Value, truth: &Instances, score: &mut Score) {
    let kind = subject.split(':').next().unwrap();
    let durations = &found["durations"];
    let named = ["min", "median", "p99", "max"].map(|key| &durations[key]);
    let examples = items(&durations["histogram"]).iter().map(|bar| &bar["example"]);
    let listed = named.into_iter().chain(items(&durations["longest"])).chain(examples);
    let is_true = |ends| truth.whole.iter().any(|it| (it.begin, it.end) == ends);
    if let Some((begin, end)) =
        listed.filter(|it| !it.is_null()).map(stretch).find(|&it| !is_true(it))
    {
        let near = truth.whole.iter().find(|it| it.begin == begin || it.end == end);
        let detail = format!("{subject}: {begin}..{end}; nearest is {near:?}");
        return score.fault(format!("{kind}: an instance that never was"), detail);
    }

    // Those that left no event may be missing with no mark on them.
    let sums = (number(&durations["count"]), number(&durations["totalNs"]));
    let most = (truth.whole.len() as u64, truth.whole.iter().map(Stretch::length).sum::<Time>());
    let least = (truth.visible.len() as u64, truth.visible.iter().sum::<Time>());
    let detail = format!("{subject}: count and total {sums:?}, not {least:?} to {most:?}");
    if sums.0 > most.0 || sums.1 > most.1 || sums.0 == most.0 && sums != most {
        score.fault(format!("{kind}: a wrong count or total"), detail);
    } else if doubts(found) == 0 && (sums.0 < least.0 || sums.1 < least.1) {
        score.fault(format!("{kind}: instances are missing with no mark"), detail);
    }
}
