//! What firmware with the recorder leaves: an ELF file as the metadata, and memory as a stream.

use ctf_core::{MAGIC, limits};
use ctf_firmware::{PartialFile, RecorderMemory, embedded_metadata, is_elf};
use ctf_read::{FileInfo, Port, Problem, ProblemKind, Request, Section, Severity, TraceSet};

const SEARCHED_BYTES: usize = 1 << 20;

/// What came of the search for the recorder's memory, at this offset.
enum Search {
    /// With its length.
    Found(u64, u64, RecorderMemory),
    /// This limit has ended it.
    GivenUp(u64, String),
}

/// The metadata in the file that starts with `bytes`. Unless it is an ELF file, that is `bytes`.
pub(crate) async fn metadata(
    port: &Port,
    (file, info): (usize, &FileInfo),
    bytes: Vec<u8>,
) -> Result<Vec<u8>, Box<Problem>> {
    if !is_elf(&bytes) {
        return Ok(bytes);
    }
    let mut known = PartialFile::new(info.size, bytes);
    loop {
        let outcome = embedded_metadata(&mut known);
        let Some((offset, length)) = known.missing() else {
            let refusal =
                |cause: String| Problem::new(Severity::Error, ProblemKind::File, &info.path, cause);
            return outcome
                .map(String::into_bytes)
                .map_err(|cause| refusal(cause.to_string()).into());
        };
        let read = port.read(Request { file, offset, length }).await;
        known.fill(read.map_err(|cause| Problem::unreadable(&info.path, &cause))?);
    }
}

/// If the stream with this index is a dump that has the recorder's memory, makes it consist of
/// the packets there, and returns true.
pub(crate) async fn unroll(port: &Port, set: &mut TraceSet, stream: usize) -> bool {
    let (file, size) = (set.streams[stream].file, set.stream_file(stream).size);
    if !set.stream_schema(stream).metadata().is_of_recorder() {
        return false;
    }
    let Some(search) = find_memory(port, file, size).await else { return false };
    let (Search::Found(start, ..) | Search::GivenUp(start, _)) = search;
    let mut note = |severity, message: String| {
        let path = &set.files[file].path;
        set.problems
            .push(Problem::new(severity, ProblemKind::Memory, path, message).at_byte(start));
    };
    let (length, memory) = match search {
        Search::Found(_, length, memory) => (length, memory),
        Search::GivenUp(_, limit) => {
            note(Severity::Warning, format!("{limit}, so its packets may be read out of order"));
            return false;
        }
    };
    if memory.is_kept {
        note(Severity::Warning, "this ring is from before the target's last reset".into());
    }
    if start + length > size {
        let missing = start + length - size;
        note(
            Severity::Error,
            format!(
                "the dump ends {missing} bytes before the recorder's buffer does; dump all of `ctf_recorder`"
            ),
        );
    }
    let section = |bytes: &std::ops::Range<usize>| Section {
        file,
        bytes: start + bytes.start as u64..start + bytes.end as u64,
    };
    set.splice(stream, memory.packets.iter().map(section).collect());
    true
}

/// A read that fails is left for the reader to report.
async fn find_memory(port: &Port, file: usize, size: u64) -> Option<Search> {
    let read = async |offset: u64, most: u64| {
        port.read(Request { file, offset, length: most.min(size - offset) as usize }).await.ok()
    };
    if read(0, 4).await? == MAGIC.to_le_bytes() {
        return None;
    }
    if size > limits::RING_DUMP_BYTES {
        let most = limits::RING_DUMP_BYTES >> 30;
        let limit = format!("the recorder's buffer is not looked for in a file of over {most} GiB");
        return Some(Search::GivenUp(0, limit));
    }
    // The mark of the recorder's memory is also among the constants of its code.
    let (mut marks, mut too_large) = (0, None);
    for offset in (0..size).step_by(SEARCHED_BYTES) {
        let bytes = read(offset, (SEARCHED_BYTES + RecorderMemory::HEAD_BYTES - 1) as u64).await?;
        let candidates: Vec<_> = RecorderMemory::candidates(&bytes).collect();
        for (at, length) in candidates {
            let start = offset + at as u64;
            marks += 1;
            if marks > limits::DUMP_MARKS {
                let most = limits::DUMP_MARKS;
                let limit =
                    format!("only the first {most} marks of the recorder's buffer are tried");
                return Some(Search::GivenUp(start, limit));
            }
            if length > limits::TARGET_BUFFER_BYTES {
                too_large.get_or_insert(start);
            } else if let Some(memory) = RecorderMemory::parse(&read(start, length).await?) {
                return Some(Search::Found(start, length, memory));
            }
        }
    }
    let most = limits::TARGET_BUFFER_BYTES >> 20;
    Some(Search::GivenUp(
        too_large?,
        format!("the recorder's buffer is over the limit of {most} MiB"),
    ))
}
