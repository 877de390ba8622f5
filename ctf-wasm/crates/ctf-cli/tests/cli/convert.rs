//! `ctf convert`, and what it leaves in the file system.

use crate::support::{FIXTURES, METADATA, STREAM, ctf, trace};
use std::fs;
use std::path::Path;

fn names(folder: impl AsRef<Path>) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = entries.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn every_form_of_ctf_opens_in_every_command() {
    let folder = trace(METADATA, STREAM);
    let expected = ctf(&folder, "print t").out;
    for (out, options) in [
        ("a", "--to ctf1"),
        ("b", "--to ctf1 --packetized-metadata"),
        ("new/c", "--to ctf2 --packetized-metadata"),
        ("d.json", "--to json"),
        ("e.json", "--to json --external-metadata"),
    ] {
        let converted = ctf(&folder, &format!("convert t {out} {options}"));
        assert_eq!((converted.status, &*converted.err), (0, ""));
        assert_eq!(ctf(&folder, &format!("print {out}")).out, expected, "{options}");
        for command in ["check", "info", "metadata"] {
            assert_eq!(ctf(&folder, &format!("{command} {out}")).status, 0, "{command} {out}");
        }
    }
    assert_eq!(ctf(&folder, "convert e.json e.metadata --to vcd --force").status, 1);
    assert_eq!(names(&folder), ["a", "b", "d.json", "e.json", "e.metadata", "new", "t"]);
    assert_eq!(fs::read(folder.path().join("new/c/stream")).unwrap(), STREAM);
    assert_eq!(ctf(&folder, "print d.json --format cycles").out, "1\n4\n");
}

#[test]
fn several_traces_keep_their_places() {
    let folder = trace(METADATA, STREAM);
    assert_eq!(ctf(&folder, "convert t both/x/one --to ctf1").status, 0);
    assert_eq!(ctf(&folder, "convert t both/two --to ctf2").status, 0);
    for form in ["ctf1", "json"] {
        assert_eq!(ctf(&folder, &format!("convert both {form} --to {form}")).status, 0);
        assert_eq!(ctf(&folder, &format!("print {form} --format cycles")).out, "1\n1\n4\n4\n");
    }
    assert_eq!(names(folder.path().join("json")), ["two.json", "x"]);
}

#[test]
fn nothing_is_replaced_unasked_nor_the_source_or_a_foreign_folder_at_all() {
    let folder = trace(METADATA, STREAM);
    fs::create_dir_all(folder.path().join("home/photos")).unwrap();
    fs::write(folder.path().join("home/photos/cat.png"), "").unwrap();
    fs::write(folder.path().join("old.metadata"), "mine").unwrap();
    assert_eq!(ctf(&folder, "convert t --to ctf1 noted").status, 0);
    fs::write(folder.path().join("noted/notes"), "mine").unwrap();
    for (arguments, said) in [
        ("noted --to ctf2 --force", "has other things than a conversion writes"),
        ("noted --to vcd --force", "it is a folder"),
        ("noted/notes --to html --rules noted/notes --force", "it holds what is being read"),
        ("old.metadata --to vcd", "old.metadata: it exists; --force replaces it"),
        ("old.json --to json --external-metadata", "old.metadata: it exists"),
        ("home --to ctf1 --force", "has other things than a conversion writes"),
        ("t --to ctf2 --force", "it holds what is being read"),
        ("t/stream --to vcd --force", "it holds what is being read"),
    ] {
        let refused = ctf(&folder, &format!("convert t {arguments}"));
        assert!(refused.status == 1 && refused.err.contains(said), "{}", refused.err);
    }
    assert_eq!(names(&folder), ["home", "noted", "old.metadata", "t"]);
    assert_eq!(fs::read_to_string(folder.path().join("old.metadata")).unwrap(), "mine");

    assert_eq!(ctf(&folder, "convert t out --to parquet").status, 0);
    assert_eq!(names(folder.path().join("out")), ["tx.parquet"]);
    assert_eq!(ctf(&folder, "convert t out --to ctf1 --force --filter to==2").status, 0);
    assert_eq!(names(folder.path().join("out")), ["metadata", "stream"]);
    assert_eq!(ctf(&folder, "print out --format cycles").out, "4\n");
}

#[test]
fn nothing_is_written_inside_the_input() {
    let folder = trace(METADATA, STREAM);
    assert_eq!(ctf(&folder, "convert t all/one --to ctf1").status, 0);
    let mut refused = vec![
        ("", "t t/out.json --to json"),
        ("", "t t/new/out --to ctf1 --force"),
        ("", "t/metadata t/out.vcd --to vcd"),
        ("", "t new/../t/out --to ctf2"),
        ("", "all all/two --to ctf1"),
        ("", "t all all/out.html --to html"),
        ("", "t t/out --to ctf1 --metadata t/metadata"),
        ("t", ". out.json --to json"),
        ("t", "metadata out.json --to json"),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("t", folder.path().join("link")).unwrap();
        refused.extend([("", "t link/out --to ctf1"), ("", "link t/out --to ctf1")]);
    }
    for (place, arguments) in refused {
        let run = ctf(folder.path().join(place), &format!("convert {arguments}"));
        assert!(run.status == 1 && run.err.contains("it is inside"), "{arguments}: {}", run.err);
    }
    assert_eq!(names(folder.path().join("t")), ["metadata", "stream"]);
    assert_eq!(names(folder.path().join("all")), ["one"]);

    for beside in [
        "t t2 --to ctf1",
        "t t/../t.json --to json",
        "t.json again --to ctf1",
        "t/stream t/raw.json --to json --metadata t/metadata",
    ] {
        assert_eq!(ctf(&folder, &format!("convert {beside}")).status, 0, "{beside}");
    }
}

#[test]
fn damage_is_left_out_with_status_1_and_a_mistake_in_json_stops_it() {
    let folder = trace(METADATA, &STREAM[..STREAM.len() - 2]);
    assert_eq!(ctf(&folder, "convert t a.json --to json").status, 1);
    assert_eq!(ctf(&folder, "print a.json --format cycles").out, "1\n");

    let text = fs::read_to_string(folder.path().join("a.json")).unwrap();
    fs::write(folder.path().join("a.json"), text.replace("171", "256")).unwrap();
    let refused = ctf(&folder, "convert a.json b --to ctf1");
    let place = "error: a.json:9:65: `packets[0].events[0].payload.to`: 256 does not fit";
    assert!(refused.status == 1 && refused.err.starts_with(place), "{}", refused.err);
    assert_eq!(names(&folder), ["a.json", "t"]);

    for wrong in [
        "t b",
        "t --to vcd",
        "t b --to pdf",
        "t b --to vcd --external-metadata",
        "t b --to vcd --filter =",
        "t .. --to ctf1",
    ] {
        assert_eq!(ctf(&folder, &format!("convert {wrong}")).status, 2, "{wrong}");
    }
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_is_told_and_leaves_nothing() {
    let folder = trace(METADATA, STREAM);
    let script = "trap '' XFSZ; ulimit -f 0; exec \"$0\" convert t out --to ctf1";
    let run = std::process::Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_ctf")])
        .current_dir(&folder)
        .output()
        .unwrap();
    let said = String::from_utf8(run.stderr).unwrap();
    assert!(said.starts_with("error: out: cannot be written: "), "{said}");
    assert_eq!((run.status.code(), names(&folder)), (Some(1), vec!["t".into()]));
}

#[test]
fn text_from_a_trace_stays_text() {
    let hostile = r#""../</script><b> $end \"); evil(\"""#;
    let folder = trace(
        &METADATA.replace("name = tx", &format!("name = {hostile}")),
        b"\x01\x01\x02<img src=x>\n$end\0",
    );
    let written = |form: &str| {
        assert_eq!(ctf(&folder, &format!("convert t {form} --to {form}")).status, 0);
        fs::read_to_string(folder.path().join(form)).unwrap_or_default()
    };
    let page = written("html");
    assert!(!page.contains("<img") && !page.contains("</script><b>"));
    assert!(cfg!(feature = "viewer") || page.contains("&lt;img src=x&gt;"));
    let dump = written("vcd");
    assert!(
        dump.contains("s<img\\040src=x>\\012\\044end ")
            && !dump.split_once("#0").unwrap().1.contains('$')
    );
    written("parquet");
    assert_eq!(names(folder.path().join("parquet")), ["_..___script__b___end_____evil__.parquet"]);
    assert!(ctf(&folder, "metadata t --to rust").out.contains(&format!("    {hostile},\n")));
}

#[test]
fn metadata_becomes_tsdl_where_the_bytes_allow() {
    let folder = trace(METADATA, STREAM);
    assert_eq!(ctf(&folder, "convert t two --to ctf2").status, 0);
    fs::write(folder.path().join("two/metadata"), ctf(&folder, "metadata two --to tsdl").out)
        .unwrap();
    assert_eq!(ctf(&folder, "print two").out, ctf(&folder, "print t").out);
    let refused = ctf(FIXTURES, "metadata ctf2/sensors --to tsdl");
    assert!(refused.status == 1 && refused.err.contains("`ctf convert`"), "{}", refused.err);
}

#[test]
fn the_example_firmware_has_the_current_program() {
    let committed = include_str!("../../../../example-firmware/program.rs");
    assert_eq!(ctf(FIXTURES, "metadata ctf1/rtos --to rust").out, committed);
}

#[test]
fn a_dump_has_late_events_at_their_times_and_runs_end_to_end() {
    let metadata = "/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
        clock { name = c; freq = 1000000000; };
        stream { event.header := struct { integer { size = 64; map = clock.c.value; } timestamp; }; };
        event { name = e; fields := struct { integer { size = 8; } n; }; };";
    let run = |late: u64| (1..=100).map(move |n| (n, 1_000_000 * n - late * u64::from(n == 50)));
    let runs = run(2_500_000).chain(run(0));
    let bytes = runs.flat_map(|(n, time)| time.to_le_bytes().into_iter().chain([n as u8]));
    let folder = trace(metadata, &bytes.collect::<Vec<_>>());
    let outcome = ctf(&folder, "convert t out.vcd --to vcd");
    assert!(outcome.err.contains("each run is put after the one before"), "{}", outcome.err);

    let (mut now, mut changes) = (0, Vec::new());
    for line in fs::read_to_string(folder.path().join("out.vcd")).unwrap().lines() {
        if let Some(time) = line.strip_prefix('#') {
            now = time.parse().unwrap();
        } else if let Some((bits, _)) = line.strip_prefix('b').and_then(|its| its.split_once(' ')) {
            changes.push((u64::from_str_radix(bits, 2).unwrap(), now + 1_000_000));
        }
    }
    let mut expected: Vec<_> = run(2_500_000).collect();
    expected.sort_by_key(|&(_, time)| time);
    expected.extend(run(0).map(|(n, time)| (n, time + 99_000_000)));
    assert_eq!(changes, expected);
}

#[test]
fn an_integer_of_variable_length_keeps_all_its_bits_in_ctf1() {
    let metadata = [
        r#"{"type":"preamble","version":2}"#,
        r#"{"type":"data-stream-class"}"#,
        r#"{"type":"event-record-class","name":"e","payload-field-class":{"type":"structure",
            "member-classes":[{"name":"n","field-class":{"type":"variable-length-unsigned-integer"}}]}}"#,
    ];
    // 5, and 2^133 + 1.
    let stream = [&[5, 0x81][..], &[0x80; 18], &[1]].concat();
    let folder = trace(&metadata.map(|its| format!("\x1e{its}\n")).concat(), &stream);
    assert_eq!(ctf(&folder, "convert t out --to ctf1").status, 0);
    let printed = ctf(&folder, "print out --format jsonl").out;
    for (line, [low, high]) in printed.lines().zip([[5, 0], [1, 32]]) {
        let pieces = format!(r#"{{"bits_63_0":{low},"bits_127_64":0,"bits_191_128":{high}}}"#);
        assert!(line.contains(&pieces), "{line}");
    }
    assert_eq!(printed.lines().count(), 2);
}

#[test]
fn a_dump_has_every_element_of_an_array_within_its_limit_of_signals() {
    for (length, signals) in [(1500, 1502), (300_000, 250_000)] {
        let metadata = format!(
            "/* CTF 1.8 */ trace {{ major = 1; minor = 8; byte_order = le; }};
            event {{ name = e; fields := struct {{ integer {{ size = 8; }} data[{length}]; }}; }};"
        );
        let folder = trace(&metadata, &vec![7; length]);
        let outcome = ctf(&folder, "convert t out.vcd --to vcd");
        let dump = fs::read_to_string(folder.path().join("out.vcd")).unwrap();
        assert_eq!(dump.matches("$var ").count(), signals);
        assert_eq!(dump.matches("\nb111 ").count(), signals - 2);
        assert_eq!(outcome.err.contains("only its first 64"), length > signals, "{}", outcome.err);
    }
}
