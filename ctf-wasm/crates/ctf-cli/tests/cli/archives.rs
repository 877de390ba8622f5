//! The `ctf` program on archives.

use flate2::{Compression, write::GzEncoder};
use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const RTOS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/ctf1/rtos");

/// A `.tar.gz` with the same trace in each of `folders`.
fn archive(folders: &[&str]) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for folder in folders {
        for name in ["metadata", "stream_0_0", "stream_0_1"] {
            let path = Path::new(RTOS).join(name);
            builder.append_path_with_name(path, format!("{folder}/{name}")).unwrap();
        }
    }
    builder.into_inner().unwrap().finish().unwrap()
}

/// It holds the archives `one` and `old/two`, and the folder for temporary files, `tmp`.
fn bench() -> TempDir {
    let folder = TempDir::new().unwrap();
    for name in ["old", "tmp"] {
        fs::create_dir(folder.path().join(name)).unwrap();
    }
    fs::write(folder.path().join("one"), archive(&["t"])).unwrap();
    fs::write(folder.path().join("old/two"), archive(&["kernel", "ust"])).unwrap();
    folder
}

/// The output, or if the program fails, its errors.
fn ctf(folder: &TempDir, arguments: &[&str]) -> Result<String, String> {
    let temporary = folder.path().join("tmp");
    let mut command = Command::new(env!("CARGO_BIN_EXE_ctf"));
    command.current_dir(folder).args(arguments).env("TMPDIR", &temporary).env("TMP", &temporary);
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn an_archive_reads_as_its_folder_and_leaves_nothing() {
    let folder = bench();
    for command in [&["print"][..], &["check"], &["metadata"], &["metadata", "--to", "ctf2"]] {
        let expected = ctf(&folder, &[command, &[RTOS]].concat()).unwrap();
        for path in ["one", "one/t/metadata", "old/two/ust"] {
            assert_eq!(ctf(&folder, &[command, &[path]].concat()).unwrap(), expected);
        }
    }
    assert!(ctf(&folder, &["info", "one"]).unwrap().contains("one/t"));
    assert_eq!(fs::read_dir(folder.path().join("tmp")).unwrap().count(), 0);
}

#[test]
fn archives_merge_and_count_only_in_a_folder_with_no_trace() {
    let folder = bench();
    let has_streams = |arguments: &[&str], count: &str| {
        let verdict = ctf(&folder, &[&["check"], arguments].concat()).unwrap();
        assert!(verdict.contains(&format!(" in {count}")), "{verdict}");
    };
    let metadata = format!("{RTOS}/metadata");
    has_streams(&["one", "old/two"], "6 streams");
    has_streams(&["."], "6 streams");
    has_streams(&["old/two", "--metadata", &metadata], "4 streams");
    fs::copy(&metadata, folder.path().join("tmp/metadata")).unwrap();
    has_streams(&["."], "0 streams");
}

#[test]
fn what_keeps_an_archive_from_opening_is_named() {
    let folder = bench();
    let says = |arguments: [&str; 2], part: &str| {
        let errors = ctf(&folder, &arguments).unwrap_err();
        assert!(errors.contains(part), "{errors}");
    };
    fs::write(folder.path().join("cut"), &archive(&["t"])[..30]).unwrap();
    fs::write(folder.path().join("hidden"), archive(&[".t"])).unwrap();
    says(["print", "cut"], "cut: byte 30: the gzip data is cut short");
    says(["print", "hidden"], "hidden: there is no file named `metadata` in this archive");
    says(["print", "one/u"], "one/u: the archive has no such file or folder");
    says(["metadata", "old/two"], "name one of them: old/two/kernel, old/two/ust");
    fs::remove_dir(folder.path().join("tmp")).unwrap();
    says(["print", "one"], "one: cannot be unpacked: writing in ");
}
