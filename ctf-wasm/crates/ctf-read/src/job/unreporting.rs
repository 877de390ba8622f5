//! A host that keeps problems to itself.

use super::{Host, Request};
use std::io;
use std::task::Poll;

/// For a second reading, which meets the problems of the first again.
pub struct Unreporting<'a>(pub &'a mut dyn Host);

impl Host for Unreporting<'_> {
    fn read(&mut self, request: Request, buffer: &mut [u8]) -> Poll<io::Result<()>> {
        self.0.read(request, buffer)
    }

    fn read_size(&self) -> usize {
        self.0.read_size()
    }

    fn concurrent_reads(&self) -> usize {
        self.0.concurrent_reads()
    }
}
