//! Work that leaves reading to its caller.

mod hosts;
mod task;
mod unreporting;

pub use hosts::{DeferredHost, MemoryHost};
pub use task::{Port, Task};
pub use unreporting::Unreporting;

use crate::Problem;
use std::io;
use std::task::Poll;

/// A range of a file that a job needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    /// The index of the file in the list that the traces were opened with.
    pub file: usize,
    /// The start of the range.
    pub offset: u64,
    /// Its length. It lies within the size that the file was listed with.
    pub length: usize,
}

/// Long work on traces. It does no I/O, may move between threads, and is cancelled by dropping it.
pub trait Job: Send {
    /// What a step gives.
    type Output;

    /// Works until it has an output, or until it needs a read that `host` leaves pending. It then
    /// repeats that request at its next step. After its last output, it must not be stepped.
    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output>;

    /// How much is done, from 0 to 1.
    fn progress(&self) -> f64;
}

/// What reads files for a [`Job`].
pub trait Host {
    /// Fills `buffer` with the range, or says that it is pending.
    ///
    /// After an error the job goes on without the file. A [`Reader`](crate::Reader) reports that as
    /// a problem, but the output of any other job would be short. So to end a job at a read that
    /// fails, leave the read pending.
    fn read(&mut self, request: Request, buffer: &mut [u8]) -> Poll<io::Result<()>>;

    /// The largest read that it wants to be asked for. An event that is larger is read whole.
    fn read_size(&self) -> usize;

    /// How many reads it wants to have pending at once. A job's output does not depend on that.
    fn concurrent_reads(&self) -> usize {
        1
    }

    /// Takes a problem that the job has met, and that its output does not include.
    fn report(&mut self, _problem: &Problem) {}
}

/// `done` as a share of `total`, for [`Job::progress`].
pub fn fraction(done: u64, total: u64) -> f64 {
    done as f64 / total.max(1) as f64
}
