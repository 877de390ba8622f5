//! Driving jobs over files in memory.

use crate::fixtures;
use ctf_open::archive::{Import, Imported, Stored};
use ctf_open::{Opening, Options, discover};
use ctf_read::{
    Dialect, FileInfo, Index, Indexer, Item, Job, Key, MemoryHost, Order, Problem, Reader,
    Selection, TraceSet,
};
use ctf_write::{Conversion, Format, JsonLines, LineFormat, Output, Settings};
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

pub const WHOLE: usize = 1 << 20;
/// Compressed data may rightly expand to more than a fuzzer has time for.
const LARGEST_EXPANSION: usize = 1 << 20;

pub static KEY: LazyLock<Option<Key>> =
    LazyLock::new(|| Key::parse(&fixtures::read("draft/sealed.key")).ok());

#[derive(Default)]
pub struct Files(pub Vec<(String, Vec<u8>)>);

impl Files {
    pub fn of_trace(metadata: &[u8], stream: &[u8]) -> Self {
        Self(vec![("t/metadata".into(), metadata.into()), ("t/stream".into(), stream.into())])
    }

    fn infos(&self) -> Vec<FileInfo> {
        let info = |(path, bytes): &(String, Vec<u8>)| FileInfo {
            path: path.clone(),
            size: bytes.len() as u64,
        };
        self.0.iter().map(info).collect()
    }

    /// The next output of `job`.
    fn run<J: Job>(&self, job: &mut J, read_size: usize) -> (J::Output, Vec<Problem>) {
        let contents: Vec<_> = self.0.iter().map(|(_, bytes)| bytes).collect();
        let mut host = MemoryHost::new(&contents);
        host.read_size = read_size;
        (host.run(job), host.problems)
    }

    /// With the members of archives and of JSON CTF in their place.
    pub fn imported(mut self) -> Self {
        let mut import = Import::new(self.infos(), Stored::Check);
        let scratch = self.0.len();
        self.0.push(Default::default());
        let all = loop {
            match self.run(&mut import, WHOLE).0 {
                Imported::Append(bytes)
                    if self.0[scratch].1.len() + bytes.len() > LARGEST_EXPANSION =>
                {
                    import.append_failed(std::io::ErrorKind::StorageFull.into());
                }
                Imported::Append(bytes) => self.0[scratch].1.extend(bytes),
                Imported::Contents(all) => break all,
            }
        };
        let mut files = Vec::new();
        for (file, contents) in self.0.iter().zip(all) {
            let Some(contents) = contents else {
                files.push(file.clone());
                continue;
            };
            files.extend(contents.members.into_iter().map(|member| {
                let bytes = &self.0[member.range.file].1[member.range.offset as usize..];
                (member.path, bytes[..member.range.size as usize].into())
            }));
        }
        Self(files)
    }

    pub fn open(self, dialect: Option<Dialect>) -> Opened {
        let (infos, mut options) = (self.infos(), Options::default());
        (options.dialect, options.key) = (dialect, KEY.clone());
        let mut opening = Opening::new(infos.clone(), discover(&infos)).with_options(options);
        Opened { set: Arc::new(self.run(&mut opening, WHOLE).0), files: self }
    }
}

pub struct Opened {
    pub files: Files,
    pub set: Arc<TraceSet>,
}

impl Opened {
    pub fn index(&self) -> Index {
        Index::new(self.set.clone())
    }

    pub fn index_in_small_chunks(&self) -> Index {
        self.files.run(&mut Indexer::new(self.index()), 16).0
    }

    pub fn run<J: Job>(&self, job: &mut J) -> J::Output {
        self.files.run(job, WHOLE).0
    }

    pub fn read(&self, mut reader: Reader, read_size: usize, mut take: impl FnMut(Item<'_>)) {
        while self.files.run(&mut reader, read_size).0 {
            take(reader.item());
        }
    }

    /// The events as JSON.
    pub fn lines(&self, index: &Index, selection: Selection, read_size: usize) -> Vec<String> {
        let (mut format, mut text) = (JsonLines::new(&self.set), Vec::new());
        self.read(Reader::select(index, Order::Time, selection), read_size, |item| {
            if let Item::Events(stream, events) = item {
                format.write(stream, &events, &mut text);
            }
        });
        String::from_utf8(text).expect("JSON is UTF-8").lines().map(str::to_owned).collect()
    }

    pub fn all_lines(&self) -> Vec<String> {
        self.lines(&self.index(), Selection::default(), WHOLE)
    }

    /// `None` if the format cannot hold the trace.
    pub fn convert(&self, settings: &Settings) -> Option<Files> {
        let mut job = Conversion::new(&self.index(), Selection::default(), settings).ok()?;
        let mut files = BTreeMap::<String, Vec<u8>>::new();
        loop {
            let (output, problems) = self.files.run(&mut job, WHOLE);
            match output.ok()? {
                _ if problems.iter().any(Conversion::is_stopped_by) => return None,
                Some(Output::Write(write)) => {
                    let file = files.entry(write.path.to_string()).or_default();
                    let start = write.offset as usize;
                    file.splice(start..file.len().min(start + write.bytes.len()), write.bytes);
                }
                Some(Output::Restart) => files.clear(),
                Some(Output::Change(_)) => {}
                None => return Some(Files(files.into_iter().collect())),
            }
        }
    }

    pub fn convert_to(&self, format: Format) -> Option<Files> {
        self.convert(&Settings::new(format, "out"))
    }
}
