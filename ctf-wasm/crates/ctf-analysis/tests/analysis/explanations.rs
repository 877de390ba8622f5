//! Accounts of stretches of time, in scripts that are short enough to check by eye.

use super::firmware::{INVERSION, RULES, firmware};
use ctf_analysis::{Explanation, NoSubject, WhyOptions, WhyPass, WhyStretch};
use ctf_core::limits::HISTORY_STRETCHES;
use ctf_read::Nanos;

fn why(
    script: &str,
    stretch: WhyStretch,
    range: [Option<i128>; 2],
) -> Result<Explanation, NoSubject> {
    let ([begin, end], world) = (range.map(|micros| Some(Nanos(micros? * 1000))), firmware(script));
    let options = WhyOptions { rules: RULES.into(), stretch, begin, end };
    world.run(WhyPass::new(&world.unindexed(), options).unwrap(), 1 << 16)
}

/// The parts and the blame, in microseconds.
fn account(script: &str, stretch: WhyStretch, range: [Option<i128>; 2]) -> [String; 2] {
    let all = why(script, stretch, range).unwrap();
    let parts = all.parts.iter().map(|part| {
        let whom: String = part.object.iter().chain(&part.by).map(|it| format!(" {it}")).collect();
        format!("{}{whom} {}", part.state, part.duration_ns / 1000)
    });
    let blame = all.blame.iter().map(|its| format!("{} {}", its.name, its.duration_ns / 1000));
    [parts.collect::<Vec<_>>().join(", "), blame.collect::<Vec<_>>().join(", ")]
}

fn thread(name: &str) -> WhyStretch {
    WhyStretch::Thread(name.into())
}

#[test]
fn a_wait_is_followed_through_the_holder_to_who_ran() {
    assert_eq!(
        account(INVERSION, thread("high"), [Some(1000), Some(31_300)]),
        ["blocked spi low 30000, running 300", "middle 29000, low 1000, high 300"]
    );
    assert_eq!(
        account(INVERSION, WhyStretch::Worst("wait(spi)".into()), [None; 2]),
        ["blocked spi low 30000", "middle 29000, low 1000"]
    );
    let [parts, _] = account(INVERSION, thread("low"), [Some(900), Some(31_000)]);
    assert_eq!(parts, "preempted middle 29000, running 1000, preempted high 100");
}

#[test]
fn a_holder_that_sleeps_is_to_blame_itself() {
    let script = "0 run task=a prio=1; 1 take obj=x; 2 give obj=x; 10 take obj=x; 20 sleep
        20 wake task=b; 20 run task=b prio=2; 30 block obj=x; 30 run task=idle prio=0
        530 wake task=a; 530 run task=a prio=2; 540 give obj=x; 540 wake task=b; 540 run task=b prio=2
        540 take obj=x; 550 give obj=x";
    let all = why(script, WhyStretch::Worst("wait(x)".into()), [None; 2]).unwrap();
    let first = &all.blame[0];
    assert_eq!(
        (&*first.name, first.state.to_string(), first.duration_ns),
        ("a", "sleeping".into(), 500_000)
    );
}

#[test]
fn a_worst_instance_that_is_not_seen_whole_says_so() {
    let script = "0 run task=a prio=1; 1 take obj=x; 21 give obj=x; 30 take obj=x";
    for (last, micros, is_unended) in [(40, 20, false), (130, 100, true)] {
        let script = format!("{script}; {last} take obj=y");
        let all = why(&script, WhyStretch::Worst("hold(x)".into()), [None; 2]).unwrap();
        let says_so = all.doubts.iter().any(|doubt| doubt.contains("Only a part"));
        assert_eq!((all.duration_ns / 1000, says_so), (micros, is_unended));
    }
    let cut = why(script, WhyStretch::Worst("hold(x)".into()), [Some(11), None]).unwrap();
    assert!(cut.doubts.iter().any(|doubt| doubt.contains("Only a part")), "{:?}", cut.doubts);
}

#[test]
fn time_that_the_trace_does_not_show_is_unknown() {
    let all = why(INVERSION, thread("middle"), [Some(0), Some(2000)]).unwrap();
    let parts: Vec<_> =
        all.parts.iter().map(|part| (part.state.to_string(), part.duration_ns)).collect();
    assert_eq!(parts, [("unknown".into(), 1_600_000), ("running".into(), 400_000)]);
}

#[test]
fn a_stretch_that_is_longer_than_the_history_adds_up() {
    let turns = HISTORY_STRETCHES;
    let turn = |turn| {
        let [begin, end] = [10 * turn + 3, 10 * turn + 10];
        format!(
            "{begin} wake task=b; {begin} run task=b prio=2; {end} sleep; {end} run task=a prio=1;"
        )
    };
    let script = format!("0 run task=a prio=1;{}", (0..turns).map(turn).collect::<String>());
    let [parts, _] = account(&script, thread("a"), [None; 2]);
    assert_eq!(parts, format!("preempted b {}, running {}", 7 * turns, 3 * turns));
}

#[test]
fn a_wrong_name_gets_a_suggestion() {
    let refusal = |stretch| why(INVERSION, stretch, [None; 2]).unwrap_err().to_string();
    assert!(refusal(thread("middel")).contains("did you mean `middle`?"));
    assert!(refusal(WhyStretch::Worst("hold(spj)".into())).contains("did you mean `spi`?"));
}
