//! Work that leaves reading to its caller.

use crate::Problem;
use ctf_capture::Need;

/// A range of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    /// The index of the file in the list that the traces were opened with.
    pub file: usize,
    /// The start of the range.
    pub offset: u64,
    /// Its length. It lies within the size that the file was listed with.
    pub length: usize,
}

impl Request {
    pub fn of(file: usize, Need { offset, length }: Need) -> Self {
        Self { file, offset, length }
    }
}

/// Work that asks for bytes with a [`Request`]. Until that is answered, it asks for the same again.
pub trait Job {
    /// Answers the last request. `read` must fill the whole buffer, or say why it cannot; the job
    /// then goes on without the file. A [`Reader`](crate::Reader) reports that as a problem. The
    /// result of any other job is short from then on, so its caller should end it.
    fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> Result<(), String>);
}

/// A job that has one result, at its end.
pub trait Computation: Job {
    /// Works until it needs bytes, or is finished.
    fn request(&mut self) -> Option<Request>;

    /// The same, for a caller that wants the problems that it meets. Only an inquiry, and a query
    /// that is [meant to](crate::Query::meeting_problems), tell of them.
    #[doc(hidden)]
    fn request_telling(&mut self, _report: &mut dyn FnMut(&Problem)) -> Option<Request> {
        self.request()
    }

    /// The bytes of the stream files that have been passed, and their total.
    fn progress(&self) -> (u64, u64);
}

/// Adapts the `read` of [`Job::fill`] to a decoder's, and keeps its error in `failure`.
pub fn counting<'a>(
    read: impl FnOnce(&mut [u8]) -> Result<(), String> + 'a,
    failure: &'a mut Option<String>,
) -> impl FnOnce(&mut [u8]) -> usize + 'a {
    move |buffer| {
        *failure = read(buffer).err();
        if failure.is_none() { buffer.len() } else { 0 }
    }
}
