//! Printing, summaries, checks and exit statuses.

use crate::support::{FIXTURES, METADATA, Outcome, STREAM, command, ctf, trace};
use serde_json::Value;
use std::fs;
use std::process::Stdio;

#[test]
fn text_follows_the_zone_and_the_clock_options() {
    let folder = trace(METADATA, STREAM);
    let expected = "[19:00:00.500000000] (+?.?????????) tx: { to = 0xAB, text = \"hi\" }\n\
                    [19:00:02.000000000] (+1.500000000) tx: { to = 0x2, text = \"\\e[2J\" }\n";
    assert_eq!(ctf(&folder, "print t").out, expected);
    for (options, start) in [
        ("--clock-gmt --clock-date", "[1970-01-02 00:00:00.500000000] (+"),
        ("--clock-seconds --no-delta", "[86400.500000000] tx:"),
        ("--clock-cycles", "[00000000000000000001] (+"),
    ] {
        let out = ctf(&folder, &format!("print t {options}")).out;
        assert!(out.starts_with(start), "{out}");
    }
}

#[test]
fn a_trace_is_its_folder_its_metadata_or_a_raw_stream() {
    let folder = trace(METADATA, STREAM);
    let first = r#"{"time_ns":86400500000000,"cycles":1,"stream":"stream","id":1,"name":"tx","payload":{"to":171,"text":"hi"}}"#;
    for trace in [".", "t/metadata", "t/stream --metadata t/metadata"] {
        let outcome = ctf(&folder, &format!("print --format jsonl {trace}"));
        assert_eq!((outcome.status, outcome.out.lines().next()), (0, Some(first)));
    }
    assert_eq!(ctf(&folder, "metadata t").out, METADATA);
}

#[test]
fn info_and_check_count_what_print_prints() {
    let printed = ctf(FIXTURES, "print ctf1/rtos").out;
    let (events, switches) = (printed.lines().count(), printed.matches("switched_in:").count());
    let info: Value = serde_json::from_str(&ctf(FIXTURES, "info --json ctf1/rtos").out).unwrap();
    assert_eq!(info["events"], events);
    let classes = info["traces"][0]["classes"].as_array().unwrap();
    let class = classes.iter().find(|class| class["name"] == "thread_switched_in").unwrap();
    assert_eq!(class["events"], switches);
    let verdict = format!("{events} events in 2 streams: 0 errors, 0 warnings\n");
    assert_eq!(ctf(FIXTURES, "check ctf1/rtos").out, verdict);
}

#[test]
fn a_stream_error_follows_all_that_came_before_it() {
    let folder = trace(METADATA, &STREAM[..STREAM.len() - 1]);
    let outcome = ctf(&folder, "print t");
    assert_eq!((outcome.status, outcome.out.lines().count()), (1, 1));
    for part in ["error: t/stream: byte 6:", "event 2 (`tx`)", "field `payload.text`"] {
        assert!(outcome.err.contains(part), "{}", outcome.err);
    }
}

#[test]
fn check_refuses_what_print_forgives() {
    let folder = trace(&METADATA.replace("clock.c.value", "clock.other.value"), STREAM);
    let (print, check) = (ctf(&folder, "print t"), ctf(&folder, "check t"));
    assert_eq!((print.status, print.out.lines().count(), check.status), (0, 2, 1));
    assert!(print.err.starts_with("warning: t/metadata:5:"), "{}", print.err);
    assert!(check.err.starts_with("error: t/metadata:5:"), "{}", check.err);
}

#[test]
fn what_is_no_trace_gets_advice() {
    let folder = trace(METADATA, STREAM);
    fs::remove_file(folder.path().join("t/metadata")).unwrap();
    for (arguments, status, part) in [
        ("print t", 1, "no file named `metadata`"),
        ("print t/stream", 1, "add --metadata FILE"),
        ("info absent", 1, "absent: cannot be read"),
        ("print t --format xml", 2, "jsonl"),
    ] {
        let outcome = ctf(&folder, arguments);
        assert!(outcome.status == status && outcome.err.contains(part), "{}", outcome.err);
    }
}

#[test]
fn a_range_and_a_filter_choose_events() {
    let folder = trace(METADATA, STREAM);
    let lines: Vec<_> =
        ctf(&folder, "print t --no-delta").out.lines().map(|line| format!("{line}\n")).collect();
    for (options, expected) in [
        ("--begin 86400.5 --end 86402", &lines[..]),
        ("--begin 86400.500000001", &lines[1..]),
        ("--end +1499ms", &lines[..1]),
        ("--begin 19:00:01", &lines[1..]),
        ("--end 1970-01-01T19:00:01", &lines[..1]),
        ("--filter to==0xab", &lines[..1]),
        ("--filter hi --begin +1s", &[]),
    ] {
        let outcome = ctf(&folder, &format!("print t --no-delta {options}"));
        assert_eq!((outcome.status, outcome.out), (0, expected.concat()), "{options}");
    }
}

#[test]
fn a_wrong_choice_is_wrong_usage() {
    let folder = trace(METADATA, STREAM);
    for (options, parts) in [
        ("--filter txet==1", &["^^^^", "`text`"][..]),
        ("--begin soon", &["+1.5ms"]),
        ("--begin 3 --end 2", &["is before --begin"]),
    ] {
        let Outcome { status, out, err } = ctf(&folder, &format!("print t {options}"));
        assert!(
            status == 2 && out.is_empty() && parts.iter().all(|part| err.contains(part)),
            "{err}"
        );
    }
}

#[test]
fn csv_is_safe_in_a_spreadsheet() {
    let folder = trace(METADATA, b"\x01\x01\xab=A1,\"\0");
    let expected = "time_ns,cycles,stream,id,name,payload.to,payload.text\r\n\
                    86400500000000,1,\"stream\",1,\"tx\",171,\"'=A1,\"\"\"\r\n";
    assert_eq!(ctf(&folder, "print t --format csv").out, expected);
}

#[test]
fn events_of_several_traces_say_which_they_are_from() {
    let folder = trace(METADATA, STREAM);
    fs::create_dir(folder.path().join("u")).unwrap();
    for file in ["metadata", "stream"] {
        fs::copy(folder.path().join("t").join(file), folder.path().join("u").join(file)).unwrap();
    }
    let origin = |line| serde_json::from_str::<Value>(line).unwrap()["trace"].clone();
    let jsonl = ctf(&folder, "print t u --format jsonl").out;
    assert_eq!(jsonl.lines().map(origin).collect::<Vec<_>>(), ["t", "u", "t", "u"]);
    let text = ctf(&folder, "print t u --show-trace --no-delta").out;
    assert!(text.lines().nth(1).unwrap().starts_with("[19:00:00.500000000] u "), "{text}");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let events = (0..50_000).flat_map(|index| [1, index as u8, 7, b'x', 0]);
    let folder = trace(METADATA, &events.collect::<Vec<_>>());
    let mut command = command(&folder, "print t");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_layout_needs_only_the_metadata() {
    let folder = trace(METADATA, b"");
    let text = ctf(&folder, "metadata t/metadata --layout").out;
    let rows: Vec<_> =
        text.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for row in [
        "Event 1 of stream 0, tx: 32.. bits in all",
        "8 8 - 8 timestamp u8 le timestamp",
        "16 8 - 8 to u8 le",
    ] {
        assert!(rows.iter().any(|found| found == row), "{text}");
    }
    let json: serde_json::Value =
        serde_json::from_str(&ctf(&folder, "metadata t --layout --json").out).unwrap();
    assert_eq!(json[2]["fields"][2]["size"], serde_json::json!({"min": 8, "max": null}));
}

#[test]
fn a_packet_that_ends_before_it_begins_fails_the_check() {
    let metadata = "/* CTF 1.8 */ typealias integer { size = 64; } := u64;
        trace { major = 1; minor = 8; byte_order = le; };
        stream { packet.context := struct { u64 timestamp_begin; u64 timestamp_end; }; };
        event { name = e; fields := struct { u64 x; }; };";
    let outcome = |end: u64, command| {
        let folder = trace(metadata, &[9, end, 1].map(u64::to_le_bytes).concat());
        ctf(folder.path(), command)
    };
    let early = outcome(8, "check .");
    assert_eq!(early.status, 1);
    assert!(
        format!("{}{}", early.out, early.err).contains("ends at cycle 8, before it begins at 9")
    );
    assert_eq!(
        [outcome(9, "check ."), outcome(0, "check ."), outcome(8, "print .")].map(|it| it.status),
        [0; 3]
    );
}

#[test]
fn a_line_that_is_written_in_pieces_is_whole() {
    let name = "n".repeat(1000);
    let metadata = format!(
        "/* CTF 1.8 */ trace {{ major = 1; minor = 8; byte_order = le; }};
        event {{ fields := struct {{ struct {{ integer {{ size = 1; }} {name}; }} x[4000]; }}; }};"
    );
    let folder = trace(&metadata, &[0xff; 500]);
    let printed = ctf(folder.path(), "print . --format jsonl");
    let event: Value = serde_json::from_str(&printed.out).unwrap();
    assert_eq!(event["payload"]["x"], Value::Array(vec![serde_json::json!({ name: 1 }); 4000]));
}

#[test]
fn an_encrypted_packet_names_the_option_for_its_key() {
    let Outcome { status, err, .. } = ctf(FIXTURES, "print draft/sealed");
    assert_eq!((status, err.matches("--key-file").count()), (1, 2), "{err}");
    assert_eq!(ctf(FIXTURES, "print draft/sealed --key-file draft/sealed.key").status, 0);
}
