//! Folders as people have them, in every dialect.

use crate::support::{FIXTURES, Outcome, command, ctf, trace};
use std::fs;
use std::io::Write;

const TRACES: [&str; 4] = ["ctf1/pointers", "ctf2/sensors", "prop/sensors", "draft/bit-fields"];
const YAML: &[u8] = b"# Board\n--- !<tag:barectf.org,2020/3/config>\ntrace:\n  type: {}\n";

fn read(name: &str, file: &str) -> Vec<u8> {
    fs::read(format!("{FIXTURES}/{name}/{file}")).unwrap()
}

/// Prints a copy of a fixture, without the file `removed` and with some others.
fn print(name: &str, removed: Option<&str>, added: &[(&str, &[u8])]) -> Outcome {
    let folder = trace(&String::from_utf8(read(name, "metadata")).unwrap(), &read(name, "stream"));
    let path = |file| folder.path().join("t").join(file);
    removed.into_iter().for_each(|file| fs::remove_file(path(file)).unwrap());
    added.iter().for_each(|&(file, bytes)| fs::write(path(file), bytes).unwrap());
    ctf(&folder, "print t")
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn metadata_reads_the_same_however_it_was_saved() {
    for name in TRACES {
        let (clean, text) =
            (print(name, None, &[]), String::from_utf8(read(name, "metadata")).unwrap());
        let windows = text.replace('\n', "\r\n");
        let forms = [format!("\u{feff}{windows}"), format!("\r\n{text}"), text + "\0\0\0"];
        let forms = forms.map(String::into_bytes).into_iter().chain([utf16(&windows)]);
        for (bytes, file) in forms.zip(["metadata", "METADATA", "Metadata.TXT", "metadata.txt"]) {
            let outcome = print(name, Some("metadata"), &[(file, &bytes)]);
            assert_eq!((outcome.status, &outcome.out), (0, &clean.out), "{name}: {}", outcome.err);
        }
    }
}

#[test]
fn other_files_may_lie_beside_the_streams() {
    for name in TRACES {
        let strays: [(_, &[u8]); 9] = [
            ("firmware", &read("ctf1", "pointers.elf")),
            ("scope.png", b"\x89PNG\r\n\x1a\n\0\0"),
            ("wide.txt", &utf16("Прогон 3\r\n")),
            ("latin.txt", b"R\xe9sum\xe9, at 25 \xb0C\r\n"),
            ("README", b"The third run\n"),
            ("config.yaml", YAML),
            ("metadata~", &read(name, "metadata")),
            ("start.hex", b"00000000: c11f fcc1 0001 0203  ........\n"),
            ("Thumbs.db", b"\x01\x02\x03"),
        ];
        let (clean, outcome) = (print(name, None, &[]), print(name, None, &strays));
        assert_eq!((outcome.status, outcome.out), (0, clean.out), "{name}: {}", outcome.err);
        assert_eq!(outcome.err.lines().count(), clean.err.lines().count() + 8, "{}", outcome.err);
        assert!(
            outcome.err.contains("warning: t/firmware: this is an ELF file"),
            "{}",
            outcome.err
        );
        let alone = print(name, Some("stream"), &strays[..2]);
        assert_eq!(alone.status, 1, "{name}: they must not pass for an empty trace");
    }
}

#[test]
fn a_folder_from_a_mac_reads_the_same_nested_or_zipped() {
    const APPLE_DOUBLE: &[u8] = b"\0\x05\x16\x07\0\x02\0\0Mac OS X";
    for name in TRACES {
        let (metadata, stream) = (read(name, "metadata"), read(name, "stream"));
        let files: [(_, &[u8]); 8] = [
            ("Mes essais/e\u{301}te\u{301} 2/metadata", &metadata),
            ("Mes essais/e\u{301}te\u{301} 2/stream", &stream),
            ("Mes essais/e\u{301}te\u{301} 2/idle", b""),
            ("Mes essais/e\u{301}te\u{301} 2/._stream", APPLE_DOUBLE),
            ("Mes essais/e\u{301}te\u{301} 2/.DS_Store", b"\0\0\0\x01Bud1"),
            ("Mes essais/résumé.json", b"{}"),
            ("__MACOSX/Mes essais/e\u{301}te\u{301} 2/._metadata", APPLE_DOUBLE),
            ("__MACOSX/Mes essais/e\u{301}te\u{301} 2/._stream", APPLE_DOUBLE),
        ];
        let (folder, mut zip) =
            (tempfile::tempdir().unwrap(), rawzip::ZipArchiveWriter::new(vec![]));
        for (path, bytes) in files {
            let on_disk = folder.path().join("à voir").join(path);
            fs::create_dir_all(on_disk.parent().unwrap()).unwrap();
            fs::write(on_disk, bytes).unwrap();
            let (mut entry, config) = zip.new_file(path).start().unwrap();
            let mut writer = config.wrap(&mut entry);
            writer.write_all(bytes).unwrap();
            let (_, descriptor) = writer.finish().unwrap();
            entry.finish(descriptor).unwrap();
        }
        fs::write(folder.path().join("à voir.zip"), zip.finish().unwrap()).unwrap();
        for path in ["à voir", "à voir.zip"] {
            let output = command(&folder, "print").arg(path).output().unwrap();
            assert!(output.status.success(), "{name}: {output:?}");
            assert_eq!(String::from_utf8(output.stdout).unwrap(), print(name, None, &[]).out);
        }
    }
}

#[test]
fn a_large_program_has_no_say_in_the_byte_order_of_a_draft() {
    let metadata = "typealias integer { size = 32; } := u32;
        trace { major = 0; minor = 1; packet.header := struct { u32 magic; }; };
        event { name = level; fields := struct { u32 value; }; };";
    let folder = trace(metadata, b"\xc1\xfc\x1f\xc1\0\0\0\x07");
    fs::write(folder.path().join("t/firmware"), read("ctf1", "pointers.elf")).unwrap();
    let outcome = ctf(&folder, "print t");
    assert_eq!((outcome.status, &*outcome.out), (0, "level: { value = 7 }\n"), "{}", outcome.err);
}

#[test]
fn a_log_with_packets_after_its_text_is_a_stream() {
    let log = ["Booting\r\n".repeat(100).as_bytes(), &read("ctf2/sensors", "stream")].concat();
    let outcome = print("ctf2/sensors", None, &[("putty.log", &log)]);
    assert_eq!(
        outcome.out.lines().count(),
        2 * print("ctf2/sensors", None, &[]).out.lines().count()
    );
}

#[test]
fn metadata_of_any_name_is_found_by_its_content() {
    for name in TRACES {
        let renamed = print(name, Some("metadata"), &[("board.tsdl", &read(name, "metadata"))]);
        assert_eq!((renamed.status, renamed.out), (0, print(name, None, &[]).out), "{name}");
    }
}

#[test]
fn what_cannot_be_read_has_its_cause_named() {
    for name in TRACES {
        let dump: String = read(name, "stream").iter().map(|byte| format!("{byte:02X} ")).collect();
        for (removed, added, bytes, cause) in [
            (None, "stream", dump.as_bytes(), "t/stream: this is a hex dump"),
            (None, "stream_1", &utf16(&dump), "t/stream_1: this is a hex dump"),
            (None, "metadata", YAML, "t/metadata: this is YAML"),
            (Some("metadata"), "config.yaml", YAML, "`barectf generate` writes one"),
            (Some("metadata"), "board.tsdl", b"#include <x>", "if it is t/board.tsdl, rename"),
            (None, "metadata", &utf16("trace {")[2..], "UTF-16 without a byte order mark"),
        ] {
            let outcome = print(name, removed, &[(added, bytes)]);
            assert!(outcome.status == 1 && outcome.err.contains(cause), "{name}: {}", outcome.err);
        }
    }
}

#[test]
fn records_of_a_memory_dump_are_named_with_the_way_back() {
    let intel = ":020000042000DA\r\n:060000000101AB6869007C\r\n:00000001FF\r\n";
    let motorola = "S00600004844521B\nS30B200000000101AB68690056\nS70500000000FA\n";
    for (text, cause, advice) in [
        (intel, "this is Intel HEX", "objcopy -I ihex -O binary"),
        (motorola, "S-records", "objcopy -I srec -O binary"),
    ] {
        let folder = crate::support::trace(crate::support::METADATA, text.as_bytes());
        std::fs::write(folder.path().join("ram.hex"), text).unwrap();
        for input in ["t", "t/stream --metadata t/metadata", "ram.hex --metadata t/metadata"] {
            let run = ctf(&folder, &format!("print {input}"));
            assert_eq!((run.status, &*run.out), (1, ""));
            assert!(run.err.contains(cause) && run.err.contains(advice), "{}", run.err);
            assert!(!run.err.contains("xxd"), "{}", run.err);
        }
    }
}
