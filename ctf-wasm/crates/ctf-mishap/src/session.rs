//! Finding out what is wrong with the link of a capture session.

use crate::{Diagnosis, Examiner, Remedies, diagnose};
use ctf_session::{CaptureSession, CaptureStorage};

/// The first bytes are kept, to find out why none are valid.
const SAMPLE_BYTES: usize = 256 << 10;

/// Examines the bytes on their way into one [`CaptureSession`].
#[derive(Debug, Default)]
pub struct SessionExaminer {
    examiner: Examiner,
    /// The first bytes of the link, with their framing.
    first_bytes: Vec<u8>,
}

impl SessionExaminer {
    /// Gives the session its next bytes.
    pub fn push(&mut self, session: &mut CaptureSession<impl CaptureStorage>, bytes: &[u8]) {
        self.first_bytes.extend(&bytes[..bytes.len().min(SAMPLE_BYTES - self.first_bytes.len())]);
        session.push(bytes, |storage, metadata, content, damage| {
            let was_sure = self.mishap().is_some();
            self.examiner.push(metadata, content, damage);
            self.show_if_new(was_sure, storage);
        });
    }

    /// Looks at what has come. On a slow link, call it about once a second.
    pub fn review(&mut self, session: &mut CaptureSession<impl CaptureStorage>) {
        let was_sure = self.mishap().is_some();
        self.examiner.review(session.capture().metadata(), session.totals.damaged_bytes, false);
        self.show_if_new(was_sure, &mut session.storage);
    }

    /// Takes a last look, with weaker evidence. What it finds is only in [`Self::mishap`].
    pub fn finish(&mut self, session: &CaptureSession<impl CaptureStorage>) {
        self.examiner.review(session.capture().metadata(), session.totals.damaged_bytes, true);
    }

    fn show_if_new(&self, was_sure: bool, storage: &mut impl CaptureStorage) {
        self.mishap().filter(|_| !was_sure).inspect(|advice| storage.show_mishap(advice));
    }

    /// Whether any bytes have been pushed.
    pub fn has_bytes(&self) -> bool {
        !self.first_bytes.is_empty()
    }

    /// The cause and the remedy, once a mishap is sure.
    pub fn mishap(&self) -> Option<&str> {
        self.examiner.advice()
    }

    /// The likely reason why nothing valid has come.
    pub fn diagnose(&self, session: &CaptureSession<impl CaptureStorage>) -> Diagnosis {
        diagnose(session.capture().metadata(), session.framings(), &self.first_bytes)
    }
}

impl Remedies<'_> {
    /// What to do about the first packet that came whole and does not fit the metadata, if one has.
    pub fn for_undecodable(&self, session: &CaptureSession<impl CaptureStorage>) -> Option<String> {
        let (cause, metadata) = session.first_undecodable()?;
        Some(Diagnosis::Rejected(cause.clone()).advice(Some(metadata), self))
    }
}
