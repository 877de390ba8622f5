//! The names in a trace directory. `docs/capture.md` says what each file holds.

pub const METADATA: &str = "metadata";
pub const WINDOW_PREFIX: &str = "window-";
/// Readers take every visible file for a stream, so all that follow are in this hidden folder.
pub const PRIVATE: &str = ctf_capture::Seam::FOLDER;
/// The list of the visible files and folders that the capture has made, one on each line.
pub const MANIFEST: &str = "files";
pub const REPORT: &str = "report.json";
pub const RUN_RECORD: &str = "run.json";
pub const WINDOW_REPORT: &str = "window.json";
pub const REJECTED: &str = "rejected.bin";
/// It is deleted at the end, so that a full disk still has room for the report.
pub const RESERVE: &str = "reserve";
pub const LOCK: &str = "lock";
/// The id of the process that has the lock, for followers that cannot ask the system about locks.
pub const OWNER: &str = "pid";
/// The private folder of a capture that has not yet replaced the earlier one.
pub const SUCCESSOR: &str = "next";
