//! Conversions and imports in memory.

use crate::access::world::{Files, World};
use ctf_open::archive::{Import, Need, Stored};
use ctf_read::{FileInfo, Job, Order, Problem, Selection};
use ctf_write::{Conversion, Format, Settings, Step};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Converted {
    pub files: Files,
    pub changes: Vec<String>,
    pub problems: Vec<Problem>,
}

impl Converted {
    pub fn file(&self, path: &str) -> &[u8] {
        &self.files.iter().find(|(its, _)| its == path).unwrap_or_else(|| panic!("no {path}")).1
    }

    /// What it is, once any JSON in it has been encoded.
    #[track_caller]
    pub fn reopen(&self) -> World {
        let (world, problems) = import(self.files.clone());
        assert_eq!(problems, [""; 0]);
        world
    }
}

/// To a file or a folder named `out`.
pub fn convert(world: &World, format: Format, selection: &Selection, window: usize) -> Converted {
    convert_with(world, &Settings::new(format, "out"), selection, window)
}

pub fn convert_with(
    world: &World,
    settings: &Settings,
    selection: &Selection,
    window: usize,
) -> Converted {
    let mut job = Conversion::new(&world.unindexed(), selection.clone(), settings, window).unwrap();
    let (mut files, mut converted) = (BTreeMap::<String, Vec<u8>>::new(), Converted::default());
    loop {
        match job.step().unwrap() {
            Step::Read(request) => world.answer(&mut job, request),
            Step::Write(piece) => {
                let (file, start) =
                    (files.entry(piece.path.to_string()).or_default(), piece.offset as usize);
                assert!(start == file.len() || start + piece.bytes.len() <= file.len());
                file.splice(start..file.len().min(start + piece.bytes.len()), piece.bytes);
            }
            Step::Restart => files.clear(),
            Step::Problem(problem) => converted.problems.push(*problem),
            Step::Change(change) => converted.changes.push(change),
            _ => return Converted { files: files.into_iter().collect(), ..converted },
        }
    }
}

pub fn convert_all(world: &World, format: Format) -> Converted {
    convert(world, format, &Selection::default(), 1 << 20)
}

/// Opens files among which some may be JSON CTF, and gives what is wrong with those.
pub fn import(mut files: Files) -> (World, Vec<String>) {
    let info = |(path, bytes): &(String, Vec<u8>)| FileInfo {
        path: path.clone(),
        size: bytes.len() as u64,
    };
    let mut job = Import::new(files.iter().map(info).collect(), Stored::Check);
    files.push(Default::default());
    while let Some(need) = job.need() {
        match need {
            Need::Read(request) => job.fill(|buffer| {
                buffer.copy_from_slice(
                    &files[request.file].1[request.offset as usize..][..request.length],
                );
                Ok(())
            }),
            Need::Append(bytes) => {
                files.last_mut().unwrap().1.extend_from_slice(&bytes);
                job.appended(Ok(()));
            }
        }
    }
    let (mut opened, mut problems) = (Files::new(), Vec::new());
    for (file, contents) in files.iter().zip(job.finish()) {
        let Some(contents) = contents else {
            opened.push(file.clone());
            continue;
        };
        problems.extend(
            contents.problems.iter().map(|its| its.to_string().lines().next().unwrap().to_owned()),
        );
        opened.extend(contents.members.into_iter().map(|member| {
            let extent = member.extent;
            (
                member.path,
                files[extent.file].1[extent.offset as usize..][..extent.size as usize].to_vec(),
            )
        }));
    }
    (World::open(opened), problems)
}

pub fn one_stream(metadata: &str, stream: &[u8]) -> World {
    World::open(vec![("t/metadata".into(), metadata.into()), ("t/stream".into(), stream.into())])
}

/// The time, the class and the payload of each event.
pub fn essence<'a>(
    lines: impl IntoIterator<Item = &'a String>,
) -> Vec<(&'a str, &'a str, &'a str)> {
    let between = |line: &'a str, start, end| {
        line.split_once(start).map_or("", |(_, rest)| rest.split(end).next().unwrap())
    };
    let essence = |line: &'a String| {
        let payload = line
            .split_once("\"payload\":")
            .map_or("", |(_, rest)| rest.strip_suffix("}\n").unwrap());
        (between(line, "\"time_ns\":", ','), between(line, "\"id\":", ','), payload)
    };
    lines.into_iter().map(essence).collect()
}

pub fn lines(world: &World) -> Vec<String> {
    world.read_all(Order::Time).events.into_iter().map(|event| event.line).collect()
}
