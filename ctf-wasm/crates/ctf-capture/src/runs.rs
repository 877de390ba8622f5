//! Sorting what a capture gives into the files of trace directories, for a host that stores them.

use crate::{Accepted, Cause, NoticeKind, Output, Seam, SeamKind, StreamKey, has_counter};
use ctf_core::{Cycles, Role};
use ctf_metadata::Metadata;
use std::collections::BTreeMap;

/// Bytes for one file.
#[derive(Debug, PartialEq, Eq)]
pub struct Piece {
    /// The trace, from 0. Each restart of the target begins another.
    pub run: u32,
    /// The path of the file in the trace's folder.
    pub name: String,
    /// Whole packets or events, or metadata.
    pub bytes: Vec<u8>,
    /// Whether they are all of the file. Otherwise they go at its end.
    pub replaces: bool,
}

/// The counts of all runs together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// Those of valid packets or events.
    pub accepted_bytes: u64,
    /// Those of no valid packet.
    pub rejected_bytes: u64,
    /// `None` where packets have no counter to tell.
    pub lost_packets: Option<u64>,
    /// Likewise.
    pub lost_events: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum File {
    Stream(StreamKey),
    Seams,
    SetAside,
}

#[derive(Debug, Default)]
struct Growth {
    size: u64,
    /// The piece that it is adding to.
    piece: Option<usize>,
    /// Of a stream: its clock before any time, and whether a time has come.
    start: Cycles,
    is_timed: bool,
}

/// Takes a capture's outputs, and gives pieces of files. A run begins with its first valid bytes.
#[derive(Debug, Default)]
pub struct Runs {
    /// The counts so far.
    pub tally: Tally,
    /// Why the first packet that was set aside does not decode.
    pub undecodable: Option<Cause>,
    metadata: Vec<u8>,
    /// The id of each stream class.
    class_ids: Vec<u64>,
    begun: u32,
    /// Whether the last run that was begun goes on.
    is_running: bool,
    head: Option<(StreamKey, Vec<u8>)>,
    pieces: Vec<Piece>,
    /// The files of this run.
    files: BTreeMap<File, Growth>,
    waiting_bytes: usize,
}

impl Runs {
    /// Sets the contents of `metadata`, which gave `model`.
    pub fn set_metadata(&mut self, bytes: Vec<u8>, model: &Metadata) {
        let Tally { lost_packets, lost_events, .. } = &mut self.tally;
        for (count, role) in
            [(lost_packets, Role::SequenceNumber), (lost_events, Role::DiscardedEvents)]
        {
            *count = count.or(has_counter(model, role).then_some(0));
        }
        self.metadata = bytes;
        self.class_ids = model.streams.iter().map(|stream| stream.id).collect();
        if self.is_running {
            self.add_metadata();
        }
    }

    /// Takes the next output.
    pub fn take(&mut self, output: Output<'_>) {
        let add = |total: &mut Option<u64>, count| {
            *total = Some(total.unwrap_or(0).saturating_add(count))
        };
        match output {
            Output::Accepted(accepted) => {
                self.accept(&accepted);
                self.tally.accepted_bytes += accepted.bytes.len() as u64 - accepted.padding;
            }
            Output::SetAside(packet) => {
                self.accept(&packet);
                self.tally.rejected_bytes += packet.bytes.len() as u64 - packet.padding;
            }
            Output::Undecodable(_, Cause::OpenPacket | Cause::WildTimestamp) => {}
            Output::Undecodable(_, cause) => {
                _ = self.undecodable.get_or_insert_with(|| cause.clone())
            }
            Output::LastGap(stream, bytes) => {
                let offset = self.files.entry(File::Stream(stream)).or_default().size;
                self.add_seam(stream, Seam { offset, kind: SeamKind::Gap(bytes) });
            }
            Output::Rejected(bytes) => self.tally.rejected_bytes += bytes.len() as u64,
            Output::Metadata(text, schema) => self.set_metadata(text.into(), schema.metadata()),
            Output::Restart => self.is_running = false,
            Output::Head(stream, bytes) => self.head = Some((stream, bytes.to_vec())),
            Output::Notice(notice) => match notice.kind {
                NoticeKind::LostEvents(count) => add(&mut self.tally.lost_events, count),
                NoticeKind::LostPackets(count) => add(&mut self.tally.lost_packets, count),
                _ => {}
            },
            _ => {}
        }
    }

    /// The size of the pieces that wait.
    pub fn waiting_bytes(&self) -> usize {
        self.waiting_bytes
    }

    /// Gives up the pieces that wait, in the order to store them in.
    pub fn pieces(&mut self) -> Vec<Piece> {
        self.files.values_mut().for_each(|file| file.piece = None);
        self.waiting_bytes = 0;
        std::mem::take(&mut self.pieces)
    }

    fn accept(&mut self, accepted: &Accepted<'_>) {
        if !std::mem::replace(&mut self.is_running, true) {
            self.begun += 1;
            self.files.clear();
            self.add_metadata();
            self.append(File::Seams, Seam::HEADING.as_bytes());
        }
        if let Some((stream, head)) = self.head.take() {
            self.append(File::Stream(stream), &head);
        }
        let (stream, bytes) = (accepted.stream, accepted.bytes);
        let file = self.files.entry(File::Stream(stream)).or_default();
        if accepted.is_head() {
            file.start = accepted.stamps.last;
            return self.append(File::Stream(stream), bytes);
        }
        let (offset, is_first) = (file.size, !std::mem::replace(&mut file.is_timed, true));
        for seam in accepted.seams(offset, 0, is_first.then_some(file.start)) {
            self.add_seam(stream, seam);
        }
        if accepted.is_set_aside {
            let (from, length) =
                (self.files.entry(File::SetAside).or_default().size, bytes.len() as u64);
            self.add_seam(stream, Seam { offset, kind: SeamKind::SetAside { from, length } });
            self.append(File::SetAside, bytes);
        }
        self.append(File::Stream(stream), if accepted.is_set_aside { &[] } else { bytes });
    }

    fn add_seam(&mut self, stream: StreamKey, seam: Seam) {
        let mut line = String::new();
        seam.write(&self.name(File::Stream(stream)), &mut line);
        self.append(File::Seams, line.as_bytes());
    }

    fn name(&self, file: File) -> String {
        match file {
            File::Stream(stream) => stream.name(self.class_ids[stream.class as usize]),
            File::Seams => format!("{}/{}", Seam::FOLDER, Seam::FILE),
            File::SetAside => format!("{}/{}", Seam::FOLDER, Seam::SET_ASIDE_FILE),
        }
    }

    fn add_metadata(&mut self) {
        let (run, bytes) = (self.begun - 1, self.metadata.clone());
        self.waiting_bytes += bytes.len();
        self.pieces.push(Piece { run, name: "metadata".into(), bytes, replaces: true });
    }

    fn append(&mut self, file: File, bytes: &[u8]) {
        let index = self.files.get(&file).and_then(|growth| growth.piece).unwrap_or_else(|| {
            let (run, name) = (self.begun - 1, self.name(file));
            self.pieces.push(Piece { run, name, bytes: Vec::new(), replaces: false });
            self.pieces.len() - 1
        });
        let growth = self.files.entry(file).or_default();
        (growth.piece, growth.size) = (Some(index), growth.size + bytes.len() as u64);
        self.pieces[index].bytes.extend_from_slice(bytes);
        self.waiting_bytes += bytes.len();
    }
}
