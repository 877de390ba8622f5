//! The rules of a capture, and what it does with them: keep names, and check that events pair.

mod live_pairing;
mod names;
mod pairing;

pub use names::NameCollector;
pub use pairing::PairingCheck;

use crate::UsageError;
use anyhow::Result;
use ctf_analysis::{NameScanner, QuestionError, RulesError};
use ctf_capture::Schema;
use ctf_metadata::{Metadata, Printable};
use ctf_read::TraceSet;
use std::path::Path;
use std::sync::Arc;

/// A file of rules, or none.
#[derive(Clone, Default)]
pub struct RulesFile {
    path: String,
    pub text: String,
}

impl RulesFile {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { path: path.display().to_string(), text: ctf_open::fs::read_rules(path)? })
    }

    /// Fails if they have a mistake, and warns of what is doubtful.
    pub fn check(&self, metadata: &Metadata) -> Result<()> {
        let set = TraceSet::without_files(&Arc::new(Schema::new(metadata.clone())), [].into_iter());
        let call =
            NameScanner::new(&set.into(), &self.text).map_err(|it| UsageError(self.locate(&it)))?;
        for doubt in call.warnings.iter().filter(|doubt| !doubt.is_absent_stream) {
            crate::say(format_args!("warning: {}", self.locate(doubt)));
        }
        Ok(())
    }

    pub fn locate(&self, error: &RulesError) -> String {
        format!("{}: {error}", Printable(&self.path))
    }

    /// `option` is the one that asked the question.
    pub fn explain(&self, option: &str, bad: QuestionError) -> UsageError {
        UsageError(match bad {
            QuestionError::Rules(error) => self.locate(&error),
            other => format!("{option} {other}"),
        })
    }
}
