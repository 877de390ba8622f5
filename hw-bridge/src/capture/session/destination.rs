//! Where accepted bytes go: all into traces, or through a trigger into its windows.

use crate::capture::CaptureArguments;
use crate::capture::claim::DirectoryClaim;
use crate::capture::report::{CaptureReport, Console};
use crate::capture::rules::RulesFile;
use crate::capture::serve::ListedRun;
use crate::capture::store::TraceStore;
use crate::capture::trigger::{TriggerPlan, TriggerThread};
use anyhow::Result;
use ctf_capture::{Accepted, ClockContext, Schema};
use std::sync::Arc;

pub enum CaptureDestination {
    Whole(Box<TraceStore>),
    Windows(Box<TriggerThread>),
}

impl CaptureDestination {
    pub fn new(
        plan: Option<TriggerPlan>,
        claim: &DirectoryClaim,
        arguments: &CaptureArguments,
        rules: &RulesFile,
    ) -> Result<Self> {
        let CaptureArguments { max_size, keep_last, dialect, .. } = *arguments;
        Ok(match plan {
            Some(plan) => {
                Self::Windows(TriggerThread::start(plan, claim.directory.clone(), max_size)?.into())
            }
            None => Self::Whole(TraceStore::new(claim, keep_last, dialect, rules).into()),
        })
    }

    pub fn trigger(&self) -> Option<&TriggerThread> {
        if let Self::Windows(trigger) = self { Some(trigger) } else { None }
    }

    /// Whether a trigger's windows have reached `--max-size`.
    pub fn is_full(&self) -> bool {
        self.trigger().is_some_and(|trigger| trigger.is_full)
    }

    pub fn set_metadata(&mut self, bytes: Vec<u8>) -> Result<()> {
        match self {
            Self::Whole(store) => store.set_metadata(bytes)?,
            Self::Windows(trigger) => trigger.set_metadata(bytes),
        }
        Ok(())
    }

    /// Returns false if nothing had come since the last restart.
    pub fn restart(&mut self) -> bool {
        match self {
            Self::Whole(store) => store.restart(),
            Self::Windows(trigger) => trigger.restart(),
        }
    }

    pub fn write(
        &mut self,
        schema: &Arc<Schema>,
        accepted: &Accepted<'_>,
        timing: ClockContext,
        console: &mut Console,
    ) -> Result<()> {
        let store = match self {
            Self::Whole(store) => store,
            Self::Windows(trigger) => return trigger.take(schema, accepted, timing, console),
        };
        if let Some(next) = store.open_next()? {
            console.warn(|| {
                format!("the target restarted; the trace goes on in {}", next.path().display())
            });
        }
        store.write(schema, accepted, timing)
    }

    pub fn flush(&mut self, console: &mut Console) -> Result<()> {
        match self {
            Self::Whole(store) => store.flush(),
            Self::Windows(trigger) => trigger.flush(console),
        }
    }

    pub fn finish(&mut self, console: &mut Console) -> Result<()> {
        match self {
            Self::Whole(store) => store.finish(),
            Self::Windows(trigger) => trigger.finish(console),
        }
    }

    /// Puts in `report` what is on the disk.
    pub fn fill_report(&self, report: &mut CaptureReport) {
        match self {
            Self::Whole(store) => {
                (report.traces, report.forgotten) = (store.report(), store.forgotten);
                report.forgotten_runs = store.forgotten_runs;
            }
            Self::Windows(trigger) => trigger.fill_report(report),
        }
    }

    /// For the viewer: how many runs have been forgotten, and the files of the others.
    pub fn runs(&self) -> (usize, Vec<ListedRun>) {
        if let Self::Whole(store) = self { store.runs() } else { Default::default() }
    }
}
