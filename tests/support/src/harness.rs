//! Decodes traces in memory in every way that there is, and holds the ways equal.

use crate::host::SlowHost;
use ctf_capture::{Accepted, Capture, CaptureOutput};
use ctf_metadata::Fusion;
use ctf_open::{Opening, Options, TraceFiles};
use ctf_read::{
    ClassGroups, FileInfo, Item, Loss, MemoryHost, Order, Place, Problem, Reader, Schema, TraceSet,
    Visitor, WideInteger,
};
use ctf_write::{JsonLines, LineFormat};
use std::sync::Arc;

#[derive(Debug, Default, PartialEq)]
pub struct Decoded {
    /// As JSON lines.
    pub events: Vec<String>,
    pub problems: Vec<Problem>,
}

impl Decoded {
    /// The text of each event's payload.
    pub fn payloads(&self) -> Vec<&str> {
        let payloads = self.events.iter().map(|line| line.split_once("\"payload\":").unwrap().1);
        payloads.map(|payload| &payload[..payload.len() - 1]).collect()
    }

    /// A top-level number of each event.
    pub fn numbers(&self, key: &str) -> Vec<i128> {
        let key = format!("\"{key}\":");
        let rests = self.events.iter().map(|line| line.split_once(&key).unwrap().1);
        rests.map(|rest| rest.split([',', '}']).next().unwrap().parse().unwrap()).collect()
    }

    /// The cycles, the class id and the payload of each event.
    pub fn summaries(&self) -> Vec<(u64, u64, String)> {
        let numbers = self.numbers("cycles").into_iter().zip(self.numbers("id"));
        let summary = |((cycles, id), payload): ((i128, i128), &str)| {
            (cycles as u64, id as u64, payload.into())
        };
        numbers.zip(self.payloads()).map(summary).collect()
    }

    pub fn messages(&self) -> Vec<String> {
        self.problems.iter().map(Problem::to_string).collect()
    }

    /// Messages can differ where these do not: one decoder blames an array, and another its element.
    fn losses(&self) -> Vec<(Option<u64>, Loss)> {
        self.problems.iter().map(|problem| (problem.offset, problem.loss)).collect()
    }

    #[track_caller]
    pub fn clean(self) -> Self {
        assert_eq!(self.messages(), [""; 0]);
        self
    }
}

/// The files `metadata`, `stream0`, `stream1` and so on.
pub struct Trace<'a>(Vec<&'a [u8]>, pub Options);

impl<'a> Trace<'a> {
    pub fn new(metadata: &'a (impl AsRef<[u8]> + ?Sized), streams: &[&'a [u8]]) -> Self {
        Self([&[metadata.as_ref()], streams].concat(), Options::default())
    }

    pub fn open(&self, fusion: Fusion) -> TraceSet {
        let names = (0..).map(|index| format!("stream{index}"));
        let names = ["metadata".to_owned()].into_iter().chain(names);
        let info = |(path, bytes): (String, &&[u8])| FileInfo { path, size: bytes.len() as u64 };
        let traces = vec![TraceFiles { metadata: 0, streams: (1..self.0.len()).collect() }];
        let mut opening = Opening::new(names.zip(&self.0).map(info).collect(), traces)
            .with_options(self.1.clone());
        let mut set = MemoryHost::new(&self.0).run(&mut opening);
        for trace in &mut set.traces {
            let schema = Schema::with_fusion(trace.schema.metadata().clone(), fusion);
            trace.schema = Arc::new(schema.with_key(self.1.key.clone()));
        }
        set
    }

    /// Reads about `window` bytes at a time.
    pub fn read(&self, set: &Arc<TraceSet>, window: usize) -> Decoded {
        let mut reader = Reader::new(set.clone(), Order::Time);
        let (mut format, mut text, mut problems) =
            (JsonLines::new(set), Vec::new(), set.problems.clone());
        let (mut groups, mut by_event, mut by_column) = Default::default();
        let mut host = self.host(window);
        host.reads_left = 100 + 8 * self.0.iter().map(|file| file.len()).sum::<usize>();
        while host.run(&mut reader) {
            match reader.item() {
                Item::Events(stream, events) => {
                    format.write(stream, &events, &mut text);
                    visit_both_ways(&events, &mut groups, &mut by_event, &mut by_column);
                }
                Item::Problem(_, problem) => problems.push(problem.clone()),
            }
        }
        for (Values(by_event), Values(by_column)) in by_event.iter_mut().zip(&mut by_column) {
            by_event.sort();
            by_column.sort();
            assert_eq!(by_event, by_column, "columns differ from events");
        }
        let events = String::from_utf8(text).unwrap().lines().map(str::to_owned).collect();
        Decoded { events, problems }
    }

    /// What the fused and the plain decoder both give, with large reads and with small.
    #[track_caller]
    pub fn decode(&self) -> Decoded {
        let [fused, plain] = [Fusion::On, Fusion::Off].map(|fusion| Arc::new(self.open(fusion)));
        let decoded = self.read(&fused, usize::MAX);
        let reference = self.read(&plain, usize::MAX);
        assert_eq!(reference.events, decoded.events, "plain differs from fused");
        assert_eq!(reference.losses(), decoded.losses(), "plain differs from fused");
        for window in [1, 7, 64] {
            assert_eq!(self.read(&fused, window), decoded, "with reads of {window} bytes");
        }
        decoded
    }

    pub fn host(&self, window: usize) -> SlowHost<'a> {
        SlowHost::new(self.0.iter().copied(), window)
    }
}

#[track_caller]
pub fn decode(metadata: &(impl AsRef<[u8]> + ?Sized), stream: &[u8]) -> Decoded {
    Trace::new(metadata, &[stream]).decode()
}

/// Without the padding that a capture adds.
pub fn as_sent<'a>(accepted: &Accepted<'a>) -> &'a [u8] {
    &accepted.bytes[..accepted.bytes.len() - accepted.padding as usize]
}

/// The packets that a link accepts, when its bytes arrive in these pieces.
pub fn capture<'a>(set: &TraceSet, pieces: impl IntoIterator<Item = &'a [u8]>) -> Vec<Vec<u8>> {
    let mut link = Capture::new(set.traces[0].schema.metadata().clone(), "").unwrap();
    let (mut packets, mut sent, mut passed) = (Vec::new(), Vec::new(), Vec::new());
    let mut take = |output: CaptureOutput<'_>| match output {
        CaptureOutput::Accepted(accepted) => {
            passed.extend_from_slice(as_sent(&accepted));
            packets.push(accepted.bytes.to_vec());
        }
        CaptureOutput::SetAside(packet) => passed.extend_from_slice(as_sent(&packet)),
        CaptureOutput::Rejected(bytes) => passed.extend_from_slice(bytes),
        _ => {}
    };
    for piece in pieces {
        sent.extend_from_slice(piece);
        link.push(piece, &mut take);
    }
    link.end(&mut take);
    assert!(passed == sent, "each byte must come out once");
    packets
}

/// CTF 1.8 metadata of one line, with `u8` to `u64`, and then `declarations` from line 2.
pub fn tsdl(trace_settings: &str, declarations: &str) -> String {
    let alias = |bits| format!("typealias integer {{ size = {bits}; }} := u{bits};");
    let aliases = [8, 16, 32, 64].map(alias).concat();
    format!(
        "/* CTF 1.8 */ {aliases} trace {{ major = 1; minor = 8; {trace_settings} }};\n{declarations}"
    )
}

/// The metadata and the stream of a fixture.
pub fn fixture(name: &str) -> (String, Vec<u8>) {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(name);
    (
        std::fs::read_to_string(folder.join("metadata")).unwrap(),
        std::fs::read(folder.join("stream")).unwrap(),
    )
}

/// Bytes from hexadecimal digits and spaces.
pub fn hex(text: &str) -> Vec<u8> {
    let digits: Vec<_> = text.chars().filter(|&digit| digit != ' ').collect();
    digits.chunks(2).map(|pair| u8::from_str_radix(&String::from_iter(pair), 16).unwrap()).collect()
}

fn visit_both_ways(
    events: &ctf_read::Events<'_>,
    groups: &mut ClassGroups,
    [header, body]: &mut [Values; 2],
    [header_columns, body_columns]: &mut [Values; 2],
) {
    events.iter().for_each(|event| event.visit(header, body));
    events.visit_columns(groups, header_columns, body_columns);
}

/// The field, the position and the bytes of each value.
#[derive(Default)]
struct Values(Vec<(u32, u64, Vec<u8>)>);

impl Visitor for Values {
    fn unsigned(&mut self, place: Place, value: u64) {
        self.bytes(place, &i128::from(value).to_le_bytes());
    }

    fn signed(&mut self, place: Place, value: i64) {
        self.bytes(place, &i128::from(value).to_le_bytes());
    }

    fn wide(&mut self, place: Place, value: WideInteger<'_>) {
        self.bytes(place, &value.bits().to_le_bytes());
    }

    fn boolean(&mut self, place: Place, value: bool) {
        self.bytes(place, &[value.into()]);
    }

    fn float(&mut self, place: Place, value: f64) {
        self.bytes(place, &value.to_le_bytes());
    }

    fn bytes(&mut self, place: Place, value: &[u8]) {
        self.0.push((place.field.0, place.position.0, value.to_vec()));
    }
}
