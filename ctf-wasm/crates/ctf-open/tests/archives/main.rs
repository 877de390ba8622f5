//! The import of archives, driven in memory.

mod make;

use ctf_core::limits;
use ctf_open::archive::{Import, Imported, Stored};
use ctf_read::FileInfo;
use ctf_test_support::host::SlowHost;
use make::*;
use rawzip::CompressionMethod as Method;
use tar::EntryType;

#[derive(Default)]
struct Outcome {
    is_archive: bool,
    files: Vec<(String, Vec<u8>)>,
    problems: Vec<String>,
    read: usize,
    scratch: usize,
}

impl Outcome {
    #[track_caller]
    fn assert_files(&self, expected: &[(&str, &[u8])]) {
        let names: Vec<_> = self.files.iter().map(|(name, _)| &name[2..]).collect();
        assert_eq!(
            names,
            expected.iter().map(|(name, _)| *name).collect::<Vec<_>>(),
            "{:?}",
            self.problems
        );
        assert!(self.files.iter().zip(expected).all(|((_, found), (_, bytes))| found == bytes));
    }

    #[track_caller]
    fn assert_problems(&self, parts: &[&str]) {
        let all_fit = self.problems.iter().zip(parts).all(|(problem, part)| problem.contains(part));
        assert!(all_fit && self.problems.len() == parts.len(), "{:#?}", self.problems);
    }
}

fn import(archive: &[u8]) -> Outcome {
    import_with(archive, Stored::Check)
}

/// The archive is named `a`.
fn import_with(archive: &[u8], stored: Stored) -> Outcome {
    let mut job =
        Import::new(vec![FileInfo { path: "a".into(), size: archive.len() as u64 }], stored);
    let (mut stores, mut outcome) = ([archive.to_vec(), Vec::new()], Outcome::default());
    let mut all = loop {
        let mut host = SlowHost::new(stores.iter().map(Vec::as_slice), 1 << 20);
        let output = host.run(&mut job);
        outcome.read += host.bytes_read;
        match output {
            Imported::Append(bytes) => {
                outcome.scratch += bytes.len();
                // No test reads a bomb back.
                if outcome.scratch < 64 << 20 {
                    stores[1].extend_from_slice(&bytes);
                }
            }
            Imported::Contents(all) => break all,
        }
    };
    if let Some(contents) = all.remove(0) {
        outcome.is_archive = true;
        outcome.problems = contents.problems.iter().map(ToString::to_string).collect();
        for member in contents.members {
            let bytes = &stores[member.range.file][member.range.offset as usize..];
            outcome.files.push((member.path, bytes[..member.range.size as usize].to_vec()));
        }
    }
    outcome
}

const ZIP_METHODS: [Method; 5] =
    [Method::STORE, Method::DEFLATE, Method::BZIP2, Method::XZ, Method::ZSTD];

fn every_format(files: &[(&str, &[u8])]) -> Vec<Vec<u8>> {
    let zips = ZIP_METHODS.map(|method| zip(method, files));
    [&zips[..], &CODECS.map(|(_, compress)| compress(&tar(files))), &[tar(files)]].concat()
}

fn position(bytes: &[u8], part: &[u8]) -> usize {
    memchr::memmem::find(bytes, part).unwrap()
}

#[test]
fn every_format_gives_the_same_files() {
    let (long, large) = (format!("t/{}", "x".repeat(300)), noise(4_500_000));
    let files =
        [("t/empty", &b""[..]), ("t/large", &large), ("t/metadata", b"text"), (&long, b"long")];
    for archive in every_format(&files) {
        let outcome = import(&archive);
        outcome.assert_files(&files);
        outcome.assert_problems(&[]);
    }
}

#[test]
fn what_is_not_compressed_is_neither_copied_nor_read() {
    let files = [("large", &noise(3_000_000)[..]), ("metadata", b"text")];
    for archive in [tar(&files), zip(Method::STORE, &files)] {
        let outcome = import_with(&archive, Stored::Trust);
        outcome.assert_files(&files);
        assert!(outcome.scratch == 0 && outcome.read < 100_000, "{}", outcome.read);
    }
}

#[test]
fn other_files_are_no_archives() {
    for bytes in [Vec::new(), vec![0; 2000], noise(2000), gzip(b"short"), xz(&noise(2000))] {
        assert!(!import(&bytes).is_archive);
    }
}

#[test]
fn frames_follow_one_another_with_padding() {
    let files = [("metadata", &b"text"[..]), ("stream", &noise(5000))];
    let whole = tar(&files);
    for (name, compress) in CODECS {
        let skipped = if name == "zstd" { &b"\x50\x2a\x4d\x18\x02\0\0\0hi"[..] } else { b"" };
        let parts = [&whole[..100], &whole[100..3000], &whole[3000..]].map(compress);
        let archive =
            [skipped, &parts[0], &[0; 8], &parts[1], skipped, &parts[2], &[0; 999]].concat();
        import(&archive).assert_problems(&[]);
        let outcome = import(&[&archive[..], b"signature"].concat());
        outcome.assert_files(&files);
        outcome.assert_problems(&[&format!(
            "a: byte {}: what follows the {name} data",
            archive.len()
        )]);
    }
}

#[test]
fn names_stay_inside_the_archive() {
    let names = [
        "../../up",
        "/etc/root",
        "win\\dows",
        "./a//b/../c",
        ".git/x",
        "t/._x",
        "__MACOSX/t/x",
        "..",
        "old/",
    ];
    let outcome = import(&tar_of(&names.map(|name| tar_file(name, b"x"))));
    outcome.assert_files(&[("a/c", b"x"), ("etc/root", b"x"), ("up", b"x"), ("win/dows", b"x")]);
    outcome.assert_problems(&[]);
}

#[test]
fn the_last_of_one_name_is_read() {
    let files = [("s", &b"old"[..]), ("s", b"new")];
    for archive in [tar(&files), zip(Method::DEFLATE, &files)] {
        let outcome = import(&archive);
        outcome.assert_files(&files[1..]);
        outcome.assert_problems(&["a/s: the archive has several members of this name"]);
    }
}

#[test]
fn links_lead_only_to_members() {
    let link = |name, target| tar_entry(EntryType::Symlink, name, target, b"");
    let outcome = import(&tar_of(&[
        tar_file(".store/data", b"x"),
        tar_entry(EntryType::Link, "t/hard", "./.store/data", b""),
        link("t/soft", "../t/hard"),
        link("latest", "t"),
        link("t/out", "/etc/passwd"),
        link("t/loop", "loop"),
    ]));
    outcome.assert_files(&[("t/hard", b"x"), ("t/soft", b"x")]);
    outcome.assert_problems(&[
        "a/t/loop: this link is left out",
        "`etc/passwd` is no file in the archive",
    ]);
}

#[test]
fn pax_headers_give_names_and_sizes() {
    let pax = |records: &str| tar_entry(EntryType::XHeader, "pax", "", records.as_bytes());
    let outcome = import(&tar_of(&[
        tar_entry(EntryType::XGlobalHeader, "global", "", b"13 comment=x\n"),
        pax("15 path=t/néx\n10 size=2\n"),
        tar_file("short", b""),
        [&b"hi"[..], &[0; 510]].concat(),
        pax("26 GNU.sparse.name=t/hole\n"),
        tar_file("GNUSparseFile.0/hole", b"map"),
        tar_file("u", b"plain"),
    ]));
    outcome.assert_files(&[("t/néx", b"hi"), ("u", b"plain")]);
    outcome.assert_problems(&["a/t/hole: it is stored as a sparse file"]);
}

#[test]
fn a_damaged_tar_header_costs_one_member() {
    let mut archive = tar(&[("a", b"1"), ("b", b"2"), ("c", b"3")]);
    archive[1024] ^= 1;
    let outcome = import(&archive);
    outcome.assert_files(&[("a", b"1"), ("c", b"3")]);
    outcome
        .assert_problems(&["header at byte 1024 of the tar data is damaged; skipped 1024 bytes"]);
}

#[test]
fn a_cut_archive_keeps_its_start() {
    let stream = noise(600_000);
    for archive in every_format(&[("metadata", b"text"), ("stream", &stream)]) {
        let Outcome { files, problems, .. } = import(&archive[..archive.len() * 3 / 4]);
        assert_eq!(files[0].1, b"text");
        assert!(files[1].1.len() > 350_000 && stream.starts_with(&files[1].1), "{problems:?}");
        assert!(problems.iter().any(|problem| problem.starts_with("a/stream: ")), "{problems:?}");
    }
}

#[test]
fn wrong_checksums_are_reported() {
    let files = [("metadata", &b"text"[..]), ("stream", b"some events")];
    let mut archive = zip(Method::STORE, &files);
    let at = position(&archive, b"some");
    archive[at] = b'S';
    import(&archive).assert_problems(&["a/stream: its checksum in the archive does not match"]);
    for (mut archive, from_end) in [(gzip(&tar(&files)), 8), (zstd(&tar(&files)), 1)] {
        let at = archive.len() - from_end;
        archive[at] ^= 1;
        let outcome = import(&archive);
        outcome.assert_files(&files);
        outcome.assert_problems(&["checksum does not match"]);
    }
}

#[test]
fn zip_members_that_cannot_be_read_are_named() {
    let archive = zip(Method::STORE, &[("x", b"1"), ("y", b"2")]);
    let second = memchr::memmem::rfind(&archive, b"PK\x01\x02").unwrap();
    let header_offset = 42;
    for (field, value, part) in [
        (8, 1, "a/y: it is encrypted"),
        (10, 14, "a/y: it is compressed with method 14 (LZMA)"),
        (header_offset, 0, "it overlaps another member"),
        (header_offset, 3, "at byte 3 of the archive, its header is damaged"),
    ] {
        let mut archive = archive.clone();
        archive[second + field] = value;
        let outcome = import(&archive);
        outcome.assert_files(&[("x", b"1")]);
        outcome.assert_problems(&[part]);
    }
}

#[test]
fn zip64_is_read_up_to_the_limit_on_members() {
    let names: Vec<_> = (0..=limits::ARCHIVE_MEMBERS).map(|index| format!("{index:06}")).collect();
    let files: Vec<_> = names.iter().map(|name| (&name[..], name.as_bytes())).collect();
    import(&zip(Method::STORE, &files[1..])).assert_files(&files[1..]);
    import(&zip(Method::STORE, &files)).assert_problems(&["a: it has more than 100000 members"]);
}

#[test]
fn an_archive_in_one_with_no_trace_is_opened() {
    let inner = gzip(&tar(&[("metadata", b"text")]));
    import(&zip(Method::DEFLATE, &[("t.tgz", &inner)]))
        .assert_files(&[("t.tgz/metadata", b"text")]);
    let beside = [("metadata", &b"text"[..]), ("t.tgz", &inner)];
    import(&zip(Method::DEFLATE, &beside)).assert_files(&beside);
}

#[test]
fn bombs_are_refused() {
    // Each block of four bytes stands for 128 KiB of zeros.
    let zeros = [&b"\x28\xb5\x2f\xfd\0\x38"[..], &b"\x02\0\x10\0".repeat(8000)].concat();
    let outcome = import(&[zstd(&tar_file("metadata", b"text")), zeros].concat());
    outcome.assert_problems(&["a: it expands to more than 512 MiB plus 1000 times its size"]);
    assert!(outcome.files.is_empty() && outcome.scratch < 600 << 20);

    let links = (0..5000).map(|index| tar_entry(EntryType::Link, &index.to_string(), "big", b""));
    let entries: Vec<_> = [tar_file("big", &vec![0; 4 << 20])].into_iter().chain(links).collect();
    import(&tar_of(&entries)).assert_problems(&["a: it expands to more than"]);

    import(b"\x28\xb5\x2f\xfd\0\xa8").assert_problems(&["needs a window of more than 256 MiB"]);
}

#[test]
fn no_damage_passes_for_other_contents() {
    let stream = noise(700);
    let mut random = fastrand::Rng::with_seed(1);
    let mut archives = every_format(&[("t/metadata", b"text"), ("t/stream", &stream)]);
    // A plain tar has no checksum of its contents.
    let plain = archives.pop().unwrap();
    for archive in archives.iter().chain([&plain]) {
        for _ in 0..500 {
            let mut damaged = archive.clone();
            let at = random.usize(..damaged.len());
            match random.u8(..4) {
                0 => damaged.truncate(at),
                1 => damaged[at..].iter_mut().take(8).for_each(|byte| *byte = 0xff),
                _ => damaged[at] = random.u8(..),
            }
            let Outcome { files, problems, .. } = import(&damaged);
            let is_intact = files.iter().all(|(_, bytes)| bytes == b"text" || *bytes == stream);
            assert!(is_intact || !problems.is_empty() || *archive == plain, "at byte {at}");
        }
    }
}
