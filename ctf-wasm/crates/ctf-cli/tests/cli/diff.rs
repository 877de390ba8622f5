//! `ctf diff` and the reports, as a job for CI runs them.

use crate::support::{FIXTURES, command, ctf};
use serde_json::Value;
use std::fs;
use std::io::Write;
use std::process::Stdio;
use tempfile::TempDir;

/// A folder with the trace `t`, and its statistics in `base.json`.
fn baseline() -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    ctf(&folder, &format!("convert {FIXTURES}/ctf1/rtos t --to ctf1"));
    let text = ctf(&folder, "stats t --json").out;
    fs::write(folder.path().join("base.json"), &text).unwrap();
    (folder, text)
}

fn changes(folder: &TempDir, sides: &str) -> Value {
    let outcome = ctf(folder, &format!("diff {sides} --json --assert cpu(*)<+1%"));
    assert_eq!((outcome.status, &*outcome.err), (0, ""), "{sides}");
    serde_json::from_str::<Value>(&outcome.out).unwrap()["changes"].take()
}

#[test]
fn a_baseline_gives_what_its_trace_does_however_it_was_saved() {
    let (folder, text) = baseline();
    let expected = changes(&folder, "t t");
    assert!(expected.as_array().unwrap().len() > 20);
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    let sorted = serde_json::from_str::<Value>(&text).unwrap().to_string();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in [utf16.collect(), sorted.into_bytes(), windows.into_bytes()] {
        fs::write(folder.path().join("saved"), bytes).unwrap();
        assert_eq!(changes(&folder, "saved t"), expected);
        assert_eq!(changes(&folder, "base.json saved"), expected);
    }
    ctf(&folder, "convert t t.json --to json");
    assert_eq!(changes(&folder, "t.json base.json"), expected);
}

#[cfg(unix)]
#[test]
fn a_baseline_may_come_through_a_pipe() {
    let (folder, text) = baseline();
    let mut diff = command(&folder, "diff /dev/stdin t --assert max(isr)<=+0%");
    let mut child = diff.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_broken_baseline_is_refused_with_its_place() {
    let (folder, text) = baseline();
    let cases = [
        (text[..text.len() / 2].to_owned(), "EOF while parsing"),
        (
            text.replacen("  \"events\"", "<<<<<<< HEAD\n  \"events\"", 1),
            "line 4: a merge has left a conflict",
        ),
        (ctf(&folder, "diagnose t --json").out, "missing field"),
        (String::new(), "it is empty"),
    ];
    for (text, cause) in cases {
        fs::write(folder.path().join("bad.json"), text).unwrap();
        let outcome = ctf(&folder, "diff bad.json t");
        let is_named = outcome.err.starts_with("error: bad.json: ") && outcome.err.contains(cause);
        assert!(outcome.status == 1 && is_named, "{}", outcome.err);
    }
}

#[test]
fn the_rules_may_hold_relative_assertions_which_only_a_diff_checks() {
    let (folder, _) = baseline();
    fs::write(folder.path().join("r.toml"), "[[assert]]\nthat = 'p90(isr) < -50%'").unwrap();
    let saved = ctf(&folder, "stats t --json --rules r.toml");
    assert_eq!(saved.status, 0, "{}", saved.err);
    assert!(
        ctf(&folder, "diff base.json t --rules r.toml")
            .err
            .contains("the run before lacks this figure")
    );
    fs::write(folder.path().join("base.json"), saved.out).unwrap();
    let outcome = ctf(&folder, "diff base.json t --rules r.toml");
    assert!(outcome.status == 1 && outcome.err.contains("+0.0%"), "{}", outcome.err);
    let alone = ctf(&folder, "stats t --assert cpu(*)<+10%");
    assert!(alone.status == 2 && alone.err.contains("ctf diff"), "{}", alone.err);
}

#[test]
fn a_finding_is_new_only_if_the_baseline_is_known_to_lack_it() {
    let (folder, _) = baseline();
    fs::write(folder.path().join("r.toml"), "[[fault]]\nwhen = 'name == adc_sample'").unwrap();
    fs::write(folder.path().join("sound.json"), ctf(&folder, "stats t --json --findings").out)
        .unwrap();
    let cases = [
        ("sound.json t", "new", 1),
        ("base.json t", "unknown", 1),
        ("t t", "kept", 0),
        ("t sound.json", "gone", 0),
        ("t base.json", "unknown", 1),
    ];
    for (sides, change, status) in cases {
        let outcome = ctf(&folder, &format!("diff {sides} --rules r.toml --json --fail-on fault"));
        let findings = serde_json::from_str::<Value>(&outcome.out).unwrap()["findings"].take();
        let fault = findings.as_array().unwrap().iter().find(|its| its["kind"] == "fault").unwrap();
        assert_eq!((fault["change"].as_str(), outcome.status), (Some(change), status), "{sides}");
    }
}

#[test]
fn a_report_replaces_only_a_report() {
    let (folder, text) = baseline();
    for option in
        ["--junit base.json", "--markdown t", "--json --junit -", "--junit r --markdown r"]
    {
        assert_eq!(ctf(&folder, &format!("stats {option} t")).status, 2, "{option}");
    }
    assert_eq!(fs::read_to_string(folder.path().join("base.json")).unwrap(), text);
    for _ in 0..2 {
        let outcome = ctf(&folder, "stats t --junit out/junit --markdown summary.md");
        assert_eq!((outcome.status, &*outcome.err), (0, ""));
    }
    assert!(ctf(&folder, "diagnose t --markdown -").out.starts_with("### ctf diagnose\n"));
}
