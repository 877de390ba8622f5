//! Passing the seams of a capture's stream, along with its bytes.

use crate::{Leap, NoticeKind, Seam, SeamKind};
use std::sync::Arc;

/// How far a reader has come among its seams.
#[derive(Clone, Copy, Default)]
pub(super) struct SeamsPassed {
    count: usize,
    reported_disorder: bool,
}

#[derive(Default)]
pub(super) struct SeamCursor {
    /// If there are any, the capture has judged the stream's times, and the reader does not.
    pub seams: Option<Arc<[Seam]>>,
    pub passed: SeamsPassed,
}

impl SeamCursor {
    /// Skips the seams before `offset`.
    pub fn skip_to(&mut self, offset: u64) {
        let seams = self.seams.as_deref().unwrap_or_default();
        self.passed.count = self.passed.count.max(seams.partition_point(|its| its.offset < offset));
    }

    #[inline]
    pub fn next_offset(&self) -> Option<u64> {
        Some(self.seams.as_ref()?.get(self.passed.count)?.offset)
    }

    /// Passes the next seam, and returns its true time and its notice, where it has them.
    pub fn pass(&mut self) -> (Option<u64>, Option<NoticeKind>) {
        let seam = self.seams.as_ref().and_then(|seams| seams.get(self.passed.count));
        self.passed.count += 1;
        match seam.map(|seam| seam.kind) {
            Some(SeamKind::Time(leap, cycles)) => {
                let notice = match leap {
                    Leap::Late if !std::mem::replace(&mut self.passed.reported_disorder, true) => {
                        Some(NoticeKind::OutOfOrder { breaks_format: false })
                    }
                    Leap::Doubt => Some(NoticeKind::DoubtfulTime),
                    _ => None,
                };
                (Some(cycles), notice)
            }
            Some(SeamKind::Gap(bytes)) => (None, Some(NoticeKind::TakenOut(bytes))),
            Some(SeamKind::SetAside { .. }) | None => (None, None),
        }
    }
}
