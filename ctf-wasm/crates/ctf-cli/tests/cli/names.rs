//! `--elf`

use crate::support::{FIXTURES, METADATA, STREAM, ctf, trace};
use std::fs;

const NAMED: &str = "ctf1/pointers --elf ctf1/pointers.elf";

fn elf() -> Vec<u8> {
    fs::read(format!("{FIXTURES}/ctf1/pointers.elf")).unwrap()
}

#[test]
fn text_has_names_after_addresses_and_not_after_other_numbers() {
    let printed = ctf(FIXTURES, &format!("print {NAMED}"));
    assert_eq!((printed.status, &*printed.err), (0, ""));
    let fields: Vec<_> = printed.out.lines().map(|line| line.split_once("{ ").unwrap().1).collect();
    for expected in [
        "thread_id = 536870912 <sensor_thread> }",
        "thread_id = 536871296 <workers+0x80> }",
        "id = 536871936 <data_ready> }",
        "function = 0x201 <main> }",
        "function = 0x301 <sensor::Filter::step(int)> }",
        "function = 0x411 <radio::send+0x10> }",
        "function = 0x9001 }",
        "result = 516 }",
        "result = 536871940 }",
    ] {
        assert!(fields.contains(&expected), "{expected} is not in {fields:#?}");
    }
    assert!(printed.out.contains("<clear") && !printed.out.contains('\x1b'));
}

#[test]
fn assertions_can_use_the_names() {
    let asserted = "--assert max(call[main])==10us --assert cpu(sensor_thread)<41% \
                    --assert max(semaphore_take[data_ready])==51us";
    let outcome = ctf(FIXTURES, &format!("stats {NAMED} {asserted}"));
    assert_eq!((outcome.status, &*outcome.err), (0, ""));
    assert_eq!(ctf(FIXTURES, &format!("stats ctf1/pointers {asserted}")).status, 1);
}

#[test]
fn exact_formats_stay_exact() {
    let named = ctf(FIXTURES, &format!("print {NAMED} --format jsonl"));
    assert_eq!(named.out, ctf(FIXTURES, "print ctf1/pointers --format jsonl").out);
    assert!(named.err.starts_with("warning: --elf names addresses in text alone"));
}

#[test]
fn a_file_can_be_for_one_trace_and_have_a_base() {
    let print = |elf| ctf(FIXTURES, &format!("print ctf1/pointers ctf1/rtos --elf {elf}"));
    assert!(print("ctf1/pointers.elf").out.contains("0x20000100 <workers>"));
    let scoped = print("pointers=ctf1/pointers.elf").out;
    assert!(scoped.contains("<main>") && !scoped.contains("0x20000100 <"));
    assert!(print("ctf1/pointers.elf@0x100").out.contains("0x301 <main>"));
    let unknown = print("pointer=ctf1/pointers.elf");
    assert!(
        unknown.status == 2 && unknown.err.contains("only at ctf1/pointers"),
        "{}",
        unknown.err
    );
}

#[test]
fn a_file_that_names_nothing_says_so() {
    let folder = trace(METADATA, STREAM);
    fs::write(folder.path().join("a.elf"), elf()).unwrap();
    let outcome = ctf(&folder, "print t --elf a.elf");
    assert_eq!((outcome.status, outcome.out), (0, ctf(&folder, "print t").out));
    assert!(
        outcome.err.starts_with("warning: a.elf: no address in the trace matches any of its 7")
    );
}

#[test]
fn a_file_with_no_use_is_refused_with_the_cause() {
    let folder = trace(METADATA, STREAM);
    let with = |at: usize, byte| [&elf()[..at], &[byte], &elf()[at + 1..]].concat();
    for (bytes, cause) in [
        (b":020000040800F2\n".to_vec(), "not an ELF file"),
        (elf()[..250].to_vec(), "damaged or cut short"),
        (with(16, 1), "use the linked program"),
        (with(52 + 2 * 40 + 4, 1), "before it was stripped"),
    ] {
        fs::write(folder.path().join("a.elf"), bytes).unwrap();
        let outcome = ctf(&folder, "print t --elf a.elf");
        assert!(
            outcome.status == 1 && outcome.err.starts_with("error: a.elf: "),
            "{}",
            outcome.err
        );
        assert!(outcome.err.contains(cause), "{}", outcome.err);
    }
}

#[test]
fn lttng_says_where_each_process_has_a_program() {
    let load = r#"event { id = 2; name = "lttng_ust_statedump:bin_info";
        fields := struct { integer { size = 32; } baddr; string path; }; };
        event { id = 3; name = call; fields := struct { integer { size = 32; base = hex; } addr; }; };"#;
    let stream =
        b"\x02\x01\0\0\x10\0/opt/a.elf\0\x02\x01\0\0\x20\0/opt/b.elf\0\x02\x01\0\0\x30\0a.elf\0\
                   \x03\x02\0\x02\x10\0\x03\x02\0\x02\x20\0\x03\x02\0\x02\x30\0";
    let folder = trace(&format!("{METADATA}{load}"), stream);
    let mut movable = elf();
    movable[16] = 3;
    for name in ["a.elf", "c.elf"] {
        fs::write(folder.path().join(name), &movable).unwrap();
    }
    let out = ctf(&folder, "print t --elf a.elf").out;
    for expected in ["0x100200 <main> }", "0x200200 }", "0x300200 <main> }"] {
        assert!(out.contains(expected), "{out}");
    }
    assert!(ctf(&folder, "print t --elf c.elf").err.contains("it is position-independent"));
}

#[test]
fn a_page_has_the_names() {
    let folder = trace("", b"");
    let page = folder.path().join("out.html");
    let outcome = ctf(FIXTURES, &format!("convert {NAMED}@0x100 {} --to html", page.display()));
    assert_eq!(outcome.status, 0, "{}", outcome.err);
    let wanted = match cfg!(feature = "viewer") {
        true => r#"data-path="pointers.elf" data-base="0x100""#,
        false => "0x301 &lt;main&gt;",
    };
    assert!(fs::read_to_string(page).unwrap().contains(wanted));
}
