//! Conversions and imports in memory.

use crate::world::{Files, World};
use ctf_open::archive::{Import, Imported, Stored};
use ctf_read::{FileInfo, MemoryHost, Order, Problem, Selection};
use ctf_write::{Conversion, Format, Output, Settings};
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
    let mut job = Conversion::new(&world.unindexed(), selection.clone(), settings).unwrap();
    let (mut files, mut changes) = (BTreeMap::<String, Vec<u8>>::new(), Vec::new());
    world.with_host(window, |host| {
        while let Some(output) = host.run(&mut job).unwrap() {
            match output {
                Output::Write(write) => {
                    let (file, start) =
                        (files.entry(write.path.to_string()).or_default(), write.offset as usize);
                    assert!(start == file.len() || start + write.bytes.len() <= file.len());
                    file.splice(start..file.len().min(start + write.bytes.len()), write.bytes);
                }
                Output::Restart => files.clear(),
                Output::Change(change) => changes.push(change),
            }
        }
        Converted { files: files.into_iter().collect(), changes, problems: host.take_problems() }
    })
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
    let all = loop {
        let contents: Vec<_> = files.iter().map(|(_, bytes)| bytes).collect();
        match MemoryHost::new(&contents).run(&mut job) {
            Imported::Append(bytes) => files.last_mut().unwrap().1.extend(bytes),
            Imported::Contents(all) => break all,
        }
    };
    let (mut opened, mut problems) = (Files::new(), Vec::new());
    for (file, contents) in files.iter().zip(all) {
        let Some(contents) = contents else {
            opened.push(file.clone());
            continue;
        };
        problems.extend(
            contents.problems.iter().map(|its| its.to_string().lines().next().unwrap().to_owned()),
        );
        opened.extend(contents.members.into_iter().map(|member| {
            let range = member.range;
            (
                member.path,
                files[range.file].1[range.offset as usize..][..range.size as usize].to_vec(),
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
