//! `ctf stats`, as a script runs it.

use crate::support::{FIXTURES, METADATA, STREAM, command, ctf, trace};
use serde_json::Value;
use std::process::Stdio;

#[test]
fn a_failed_assertion_exits_with_1_and_its_worst_instance_can_be_printed() {
    assert_eq!(ctf(FIXTURES, "stats ctf1/rtos --assert max(isr)<1ms --assert losses==0").status, 0);
    let failed = ctf(FIXTURES, "stats ctf1/rtos --json --assert max(isr)<1us");
    assert!(
        failed.status == 1 && failed.err.starts_with("error: max(isr)<1us: "),
        "{}",
        failed.err
    );
    let report: Value = serde_json::from_str(&failed.out).unwrap();
    let worst = &report["assertions"][0]["worst"][0];
    assert_eq!(worst["duration_ns"].as_u64().unwrap(), report["spans"][0]["max_ns"]);

    let begin = format!("0.{:09}", worst["begin_ns"].as_u64().unwrap());
    assert!(
        ctf(FIXTURES, "stats ctf1/rtos --assert max(isr)<1us")
            .out
            .contains(&format!(" at {begin} "))
    );
    assert!(
        ctf(FIXTURES, &format!("print ctf1/rtos --begin {begin} --end {begin}"))
            .out
            .contains("isr_enter")
    );
}

#[test]
fn a_closed_pipe_does_not_hide_a_failure() {
    let mut child = command(FIXTURES, "stats ctf1/rtos --assert max(isr)<1us");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(child.stdout(writer).stderr(Stdio::null()).status().unwrap().code(), Some(1));
}

#[test]
fn wrong_names_and_rules_are_wrong_usage() {
    let unknown = ctf(FIXTURES, "stats ctf1/rtos --assert max(irs)<1ms");
    assert!(unknown.status == 2 && unknown.err.contains("did you mean `isr`?"), "{}", unknown.err);

    let folder = trace(METADATA, STREAM);
    let rules = "[[span]]\nname = 'a'\nbegin = 'name == tx'\nend = 'too == 1'";
    std::fs::write(folder.path().join("r.toml"), rules).unwrap();
    let wrong = ctf(&folder, "stats t --rules r.toml");
    let start =
        "error: r.toml:4:8: no event has the field `too`\n4 | end = 'too == 1'\n  |        ^^^\n";
    assert!(wrong.status == 2 && wrong.err.starts_with(start), "{}", wrong.err);
}

#[test]
fn labels_cannot_control_a_terminal() {
    let folder = trace(METADATA, &STREAM.repeat(2));
    let rules = "[[span]]\nname = 'a'\nbegin = 'to == 2'\nend = 'to != 2'\nlabel = 'text'";
    std::fs::write(folder.path().join("r.toml"), rules).unwrap();
    let outcome = ctf(&folder, "stats t --rules r.toml --assert max(a)<1ns");
    assert!(outcome.out.contains("[2J") && !outcome.out.contains('\x1b'), "{}", outcome.out);
}
