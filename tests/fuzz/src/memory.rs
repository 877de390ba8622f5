//! Driving jobs over files in memory.

use crate::fixtures;
use ctf_open::archive::{Import, Need, Stored};
use ctf_open::{Opening, Options, discover};
use ctf_read::{
    Computation, Dialect, FileInfo, Index, Item, Job, Key, Order, Reader, Request, Selection, Step,
    TraceSet,
};
use ctf_write::{Conversion, Format, JsonLines, LineFormat, Settings};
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

    fn answer(&self, job: &mut impl Job, Request { file, offset, length }: Request) {
        job.fill(|buffer| {
            buffer.copy_from_slice(&self.0[file].1[offset as usize..][..length]);
            Ok(())
        });
    }

    /// With the members of archives and of JSON CTF in their place.
    pub fn imported(mut self) -> Self {
        let mut import = Import::new(self.infos(), Stored::Check);
        let scratch = self.0.len();
        self.0.push(Default::default());
        while let Some(need) = import.need() {
            match need {
                Need::Read(request) => self.answer(&mut import, request),
                Need::Append(bytes)
                    if self.0[scratch].1.len() + bytes.len() > LARGEST_EXPANSION =>
                {
                    import.appended(Err("the disk is full".into()));
                }
                Need::Append(bytes) => {
                    self.0[scratch].1.extend_from_slice(&bytes);
                    import.appended(Ok(()));
                }
            }
        }
        let mut files = Vec::new();
        for (file, contents) in self.0.iter().zip(import.finish()) {
            let Some(contents) = contents else {
                files.push(file.clone());
                continue;
            };
            files.extend(contents.members.into_iter().map(|member| {
                let bytes = &self.0[member.extent.file].1[member.extent.offset as usize..];
                (member.path, bytes[..member.extent.size as usize].into())
            }));
        }
        Self(files)
    }

    pub fn open(self, dialect: Option<Dialect>) -> Opened {
        let (infos, mut options) = (self.infos(), Options::default());
        (options.dialect, options.key) = (dialect, KEY.clone());
        let mut opening = Opening::new(infos.clone(), discover(&infos)).with_options(options);
        while let Some(request) = opening.request() {
            self.answer(&mut opening, request);
        }
        Opened { files: self, set: Arc::new(opening.finish()) }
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

    pub fn compute<C: Computation>(&self, mut job: C) -> C {
        while let Some(request) = job.request() {
            self.files.answer(&mut job, request);
        }
        job
    }

    pub fn read(&self, mut reader: Reader, mut take: impl FnMut(Item<'_>)) {
        loop {
            match reader.step() {
                Step::Read(request) => self.files.answer(&mut reader, request),
                Step::Item => take(reader.item()),
                Step::Done => break,
            }
        }
    }

    /// The events as JSON.
    pub fn lines(&self, index: &Index, selection: Selection, largest_read: usize) -> Vec<String> {
        let (mut format, mut text) = (JsonLines::new(&self.set), Vec::new());
        self.read(Reader::select(index, Order::Time, selection, largest_read), |item| {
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
        use ctf_write::Step;
        let mut job = Conversion::new(&self.index(), Selection::default(), settings, WHOLE).ok()?;
        let mut files = BTreeMap::<String, Vec<u8>>::new();
        loop {
            match job.step().ok()? {
                Step::Read(request) => self.files.answer(&mut job, request),
                Step::Write(piece) => {
                    let file = files.entry(piece.path.to_string()).or_default();
                    let start = piece.offset as usize;
                    file.splice(start..file.len().min(start + piece.bytes.len()), piece.bytes);
                }
                Step::Restart => files.clear(),
                Step::Problem(problem) if Conversion::is_stopped_by(&problem) => return None,
                Step::Problem(_) | Step::Change(_) => {}
                _ => return Some(Files(files.into_iter().collect())),
            }
        }
    }

    pub fn convert_to(&self, format: Format) -> Option<Files> {
        self.convert(&Settings::new(format, "out"))
    }
}
