//! Reading one of the streams whose packets share a file.

use crate::StreamKey;
use std::sync::Arc;

/// The packets of a file that one reader takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Share {
    /// Streams that other readers take.
    pub others: Arc<[StreamKey]>,
    /// Its own stream. With `None` it takes all but `others`, and reports what is of no stream.
    pub own: Option<StreamKey>,
}

impl Share {
    pub(super) fn takes(&self, stream: StreamKey) -> bool {
        self.own.map_or_else(|| !self.others.contains(&stream), |own| own == stream)
    }
}
