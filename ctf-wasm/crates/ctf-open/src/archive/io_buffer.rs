//! The I/O of an import: buffered reads, appends to the scratch file, and the limits on both.

use super::{FileRange, Stored};
use ctf_core::limits::{ARCHIVE_FREE_BYTES, ARCHIVE_MEMBERS, ARCHIVE_RATIO};
use ctf_metadata::Printable;
use ctf_read::{FileInfo, Port, Request, UNREADABLE};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;

/// A read costs a browser about a millisecond, and a server more, whatever its size.
const LONG_READ: u64 = 2 << 20;
/// Enough for some small members to come with the header before them.
const SHORT_READ: u64 = 8 << 10;
const APPEND_BYTES: usize = 2 << 20;

/// The append that waits for the caller of an import, and the failure of an earlier one.
#[derive(Default)]
pub(super) struct Appends {
    pub bytes: Option<Vec<u8>>,
    /// After a failed append, the length of the scratch file is not known.
    pub failure: Option<io::Error>,
}

impl Appends {
    pub fn of(shared: &Mutex<Self>) -> MutexGuard<'_, Self> {
        shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Why an archive is given up as a whole.
#[derive(Clone)]
pub(super) struct ArchiveRefusal(pub String);

pub(super) struct ArchiveIo {
    pub stored: Stored,
    port: Port,
    appends: Arc<Mutex<Appends>>,
    /// The size of each file, and last that of the scratch file without `pending`.
    sizes: Vec<u64>,
    /// The range that was last read, and its bytes.
    window: (FileRange, Vec<u8>),
    /// What is still to be appended.
    pending: Vec<u8>,
    /// How many more bytes the archive may expand to.
    allowance: u64,
    members: usize,
    file: usize,
    /// In bytes: the earlier files, the part of this file that is done, and all files.
    progress: [f64; 3],
}

impl ArchiveIo {
    pub fn new(
        port: Port,
        appends: Arc<Mutex<Appends>>,
        files: &[FileInfo],
        stored: Stored,
    ) -> Self {
        Self {
            stored,
            port,
            appends,
            sizes: files.iter().map(|file| file.size).chain([0]).collect(),
            window: (FileRange { file: 0, offset: 0, size: 0 }, Vec::new()),
            pending: Vec::new(),
            allowance: ARCHIVE_FREE_BYTES,
            members: 0,
            file: 0,
            progress: [0.0, 0.0, files.iter().map(|file| file.size as f64).sum()],
        }
    }

    /// Starts on the next file. All files share [`ARCHIVE_FREE_BYTES`], or many small bombs would
    /// add up.
    pub fn turn_to(&mut self, file: usize) {
        let [earlier, _, all] = self.progress;
        let passed: u64 = self.sizes[self.file..file].iter().sum();
        self.progress = [earlier + passed as f64, 0.0, all];
        let earned = self.sizes[file].saturating_mul(ARCHIVE_RATIO);
        self.allowance = self.allowance.min(ARCHIVE_FREE_BYTES).saturating_add(earned);
        (self.file, self.members) = (file, 0);
    }

    /// Moves the progress to the start of `rest`.
    pub fn reach(&mut self, rest: FileRange) {
        if rest.file == self.file {
            self.progress[1] = rest.offset as f64;
        }
    }

    pub fn count_member(&mut self) -> Result<(), ArchiveRefusal> {
        self.members += 1;
        if self.members > ARCHIVE_MEMBERS {
            return Err(over_limit(&format!("it has more than {ARCHIVE_MEMBERS} members")));
        }
        Ok(())
    }

    /// Charges the allowance with bytes that were expanded, or that a link repeats.
    pub fn count_bytes(&mut self, count: u64) -> Result<(), ArchiveRefusal> {
        let left = self.allowance.checked_sub(count);
        self.allowance = left.unwrap_or(0);
        left.map(drop).ok_or_else(|| {
            let free = ARCHIVE_FREE_BYTES >> 20;
            over_limit(&format!(
                "it expands to more than {free} MiB plus {ARCHIVE_RATIO} times its size"
            ))
        })
    }

    /// All of `range`, whose size the caller has bounded.
    pub async fn bytes(&mut self, range: FileRange) -> Result<&[u8], ArchiveRefusal> {
        self.start_of(range, range.size).await
    }

    /// At least `least` bytes of `range`, or all that it has.
    pub async fn start_of(
        &mut self,
        range: FileRange,
        least: u64,
    ) -> Result<&[u8], ArchiveRefusal> {
        let least = least.min(range.size);
        if least == 0 {
            return Ok(&[]);
        }
        let held = self.window.0;
        let passed = range.offset.checked_sub(held.offset).filter(|_| held.file == range.file);
        let mut passed = passed.map_or(held.size, |passed| passed.min(held.size));
        let kept = held.size - passed;
        if kept < least {
            let size = range.size.clamp(SHORT_READ, LONG_READ).max(least);
            let size = size.min(self.scratch_or_file_size(range.file) - range.offset);
            let wanted = FileRange { size, ..range };
            let mut bytes = self.read(wanted.after(kept)).await?;
            bytes.splice(..0, self.window.1[passed as usize..].iter().copied());
            (self.window, passed) = ((wanted, bytes), 0);
        }
        let bytes = &self.window.1[passed as usize..];
        Ok(&bytes[..range.size.min(bytes.len() as u64) as usize])
    }

    /// The empty range at the end of the scratch file.
    pub fn scratch_end(&self) -> FileRange {
        let file = self.scratch();
        FileRange { file, offset: self.sizes[file] + self.pending.len() as u64, size: 0 }
    }

    pub async fn append(&mut self, bytes: &[u8]) -> Result<(), ArchiveRefusal> {
        self.count_bytes(bytes.len() as u64)?;
        self.pending.extend_from_slice(bytes);
        if self.pending.len() >= APPEND_BYTES { self.flush().await } else { Ok(()) }
    }

    pub async fn flush(&mut self) -> Result<(), ArchiveRefusal> {
        let bytes = std::mem::take(&mut self.pending);
        if bytes.is_empty() {
            return Ok(());
        }
        if Appends::of(&self.appends).failure.is_none() {
            let scratch = self.scratch();
            self.sizes[scratch] += bytes.len() as u64;
            Appends::of(&self.appends).bytes = Some(bytes);
            self.note_progress();
            let is_taken = || Appends::of(&self.appends).bytes.is_none();
            std::future::poll_fn(|_| if is_taken() { Poll::Ready(()) } else { Poll::Pending })
                .await;
        }
        let failure = Appends::of(&self.appends).failure.as_ref().map(io::Error::to_string);
        failure.map_or(Ok(()), |cause| {
            Err(ArchiveRefusal(format!("cannot be unpacked: {}", Printable(&cause))))
        })
    }

    fn scratch(&self) -> usize {
        self.sizes.len() - 1
    }

    fn scratch_or_file_size(&self, file: usize) -> u64 {
        if file == self.scratch() { self.scratch_end().offset } else { self.sizes[file] }
    }

    async fn read(
        &mut self,
        FileRange { file, offset, size }: FileRange,
    ) -> Result<Vec<u8>, ArchiveRefusal> {
        if offset + size > self.sizes[file] {
            self.flush().await?;
        }
        self.note_progress();
        let answer = self.port.read(Request { file, offset, length: size as usize }).await;
        answer.map_err(|cause| {
            ArchiveRefusal(format!("{UNREADABLE}{}", Printable(&cause.to_string())))
        })
    }

    fn note_progress(&self) {
        let [earlier, here, all] = self.progress;
        self.port.advance_to((earlier + here) / all.max(1.0));
    }
}

pub(super) fn over_limit(what: &str) -> ArchiveRefusal {
    ArchiveRefusal(format!(
        "{what}, which is the limit for an archive; if you trust it, unpack it first"
    ))
}
