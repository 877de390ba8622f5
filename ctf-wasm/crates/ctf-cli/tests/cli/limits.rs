//! Rules, baselines and ELF files that are too large, and files with other text in them. `make check-limits`
//! has the cases that take long.

use crate::support::{FIXTURES, METADATA, Outcome, STREAM, ctf, trace};
use serde_json::{Value, json};
use std::fs;

/// Runs `ctf` on the file `f`, beside the trace `t` that has so many further classes.
fn with_file(classes: usize, file: impl AsRef<[u8]>, arguments: &str) -> Outcome {
    let more = (2..classes + 2).map(|id| format!("event {{ id = {id}; name = e{id}; }};\n"));
    let folder = trace(&(METADATA.to_owned() + &more.collect::<String>()), STREAM);
    fs::write(folder.path().join("f"), file).unwrap();
    ctf(&folder, arguments)
}

fn assertions(count: usize, that: &str) -> String {
    (0..count).map(|bound| format!("[[assert]]\nthat = '{that} < {}'\n", bound + 9)).collect()
}

fn baseline(key: &str, list: Value) -> String {
    let losses = json!({"lost_events": 0, "lost_packets": 0, "skipped_bytes": 0});
    let mut whole = json!({
        "assertions": [], "duration_ns": 9, "events": 1, "losses": losses, "classes": [], "threads": [], "spans": [], "periods": []
    });
    whole[key] = list;
    whole.to_string()
}

#[track_caller]
fn assert_refused(outcome: Outcome, place: &str, cause: &str) {
    let Outcome { status, err, .. } = outcome;
    assert!(status > 0 && err.contains(place) && err.contains(cause), "{err}");
}

#[test]
fn rules_that_are_too_many_for_the_classes_are_refused_where_that_shows() {
    let rules = format!("\n[[pair]]\nbegin = {:?}\nend = []", vec!["word"; 50_000]);
    assert_refused(with_file(200, &rules, "stats t --rules f"), "f:2:1:", "8000000 steps");
    assert_eq!(with_file(20, rules, "stats t --rules f").status, 0);
}

#[test]
fn only_the_first_warnings_are_listed() {
    let outcome = with_file(0, "[[plot]]\nwhen = 'name == rx'\n".repeat(99), "stats t --rules f");
    assert_eq!((outcome.status, outcome.err.matches("no event has").count()), (0, 50));
    assert!(outcome.err.contains("only the first 50 warnings"), "{}", outcome.err);
}

#[test]
fn an_assertion_too_many_is_placed() {
    let stats = |count| with_file(0, assertions(count, "events"), "stats t --rules f");
    assert_eq!(stats(10_000).status, 0);
    assert_refused(stats(10_001), "f:20002:", "10000 assertions");
}

#[test]
fn an_assertion_that_is_not_checked_fails() {
    let class = |id| json!({"name": format!("e{id}"), "count": 1});
    let folder = trace(METADATA, STREAM);
    fs::write(folder.path().join("f"), baseline("classes", (0..5000).map(class).collect()))
        .unwrap();
    fs::write(folder.path().join("rules"), assertions(41, "count(*)")).unwrap();
    let outcome = ctf(&folder, "diff f f --rules rules");
    let last =
        "count(*) < 49: it is not checked, since the assertions with a `*` stand for over 200000";
    assert!(outcome.status == 1 && outcome.out.contains(last), "{}", outcome.err);
}

#[test]
fn a_baseline_cannot_stand_for_much_more_than_it_has() {
    let span =
        |name: &str| json!({"name": name, "count": 1, "open": 0, "uncertain": 0, "total_ns": 1});
    let diff = |name_bytes, labels| {
        let mut long = span(&"n".repeat(name_bytes));
        long["labels"] = vec![span("a"); labels].into();
        with_file(0, baseline("spans", json!([long])), "diff f f")
    };
    assert_eq!(diff(60_000, 2).status, 0);
    assert_refused(diff(60_000, 300), "f: ", "over the limit of 100000 names");
    assert_refused(diff(70_000, 0), "f: ", "over the limit of 64 KiB at line 1 column");
}

#[test]
fn the_sections_of_an_elf_file_are_counted_before_they_are_read() {
    let mut elf = fs::read(format!("{FIXTURES}/ctf1/pointers.elf")).unwrap();
    let table = u32::from_le_bytes(elf[32..36].try_into().unwrap()) as usize;
    elf[48..50].fill(0);
    elf[table + 20..][..4].copy_from_slice(&1_000_001_u32.to_le_bytes());
    for arguments in ["print t --elf f", "metadata f"] {
        assert_refused(with_file(0, &elf, arguments), "f: ", "1000001 sections");
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_that_nobody_writes_is_no_elf_file() {
    let folder = trace(METADATA, STREAM);
    let made = std::process::Command::new("mkfifo").arg(folder.path().join("f")).status();
    assert!(made.unwrap().success());
    assert_refused(ctf(&folder, "print t --elf f"), "f: ", "a pipe or a device");
}

#[test]
fn a_comment_or_a_fence_around_json_ctf_is_named() {
    let folder = trace(METADATA, STREAM);
    ctf(&folder, "convert t t.json --to json");
    let json = fs::read_to_string(folder.path().join("t.json")).unwrap();
    let (comment, fence) = ("JSON allows no comments", "Markdown code fence");
    for (text, place, cause) in [
        (format!("// by hand\n{json}"), "f:1:1:", comment),
        (format!("\u{feff}\r\n  /* by\r\n hand */ {json}"), "f:2:3:", comment),
        (format!("# by hand\n# again\n{json}"), "f:1:1:", comment),
        (format!("```json\n{json}```\n"), "f:1:1:", fence),
        (format!("# Trace\n\nHere it is:\n~~~\n{json}~~~\n"), "f:4:1:", fence),
        (json.replacen('\n', "\n  // by hand\n", 1), "f:2:3:", comment),
        (format!("{json}```\n"), "f:", fence),
    ] {
        assert_refused(with_file(0, text, "print f"), place, cause);
    }
    assert_refused(with_file(0, "// by hand\n{\"a\": 1}", "print f"), "f: ", "this is not a trace");
}

#[test]
fn what_a_chat_or_a_merge_left_in_rules_or_a_baseline_is_named() {
    let (rules, diff, saved) = ("stats t --rules f", "diff f t", baseline("spans", json!([])));
    for (text, arguments, place, cause) in [
        ("```toml\n[[plot]]\n```".into(), rules, "f:1:1:", "code fence"),
        ("[[plot]]\nname =\u{a0}'a'".into(), rules, "f:2:7:", "no-break space"),
        ("[[plot]]\n<<<<<<< HEAD\n".into(), rules, "f:2:1:", "conflict"),
        (format!("```json\n{saved}\n```"), diff, "f: line 1:", "code fence"),
        (format!("// main\n{saved}"), diff, "f: line 1:", "no comments"),
        (saved.replacen(',', ",\n<<<<<<< HEAD\n", 1), diff, "f: line 2:", "conflict"),
    ] {
        assert_refused(with_file(0, text, arguments), place, cause);
    }
}
