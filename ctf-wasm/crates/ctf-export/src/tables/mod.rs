//! Spans, thread states, waits, holds and findings, as the rows of tables.

mod rows;

pub use rows::{Cell, CellType, DERIVED_TABLES, DerivedTable, RowBatch};

use ctf_causes::DiagnosisPass;
use ctf_model::driver::Pass;
use ctf_model::names::{Names, SavedNames};
use ctf_model::rules::{self, Action, RulesError};
use ctf_read::Unreporting;
use ctf_read::{Host, Index, Job, Order, Reader, Selection};
use rows::RowCollector;
use std::task::{Poll, ready};

/// A batch ends once it has this many spans.
const BATCH_ROWS: usize = 4096;

/// The job of deriving the [tables](DERIVED_TABLES). Each step gives some rows, until there are none.
///
/// It reads the events twice. The diagnosis comes first and learns the names, which an event may give
/// long after a thread first appears. It reports no problem.
pub struct TablesPass {
    index: Index,
    rules: String,
    selection: Selection,
    saved_names: Vec<(usize, SavedNames)>,
    stage: Stage,
    /// The warnings about the rules.
    pub warnings: Vec<RulesError>,
}

enum Stage {
    Diagnosing(Box<DiagnosisPass>),
    Collecting(Box<(Pass, RowCollector)>),
    Done,
}

impl TablesPass {
    /// Of `selection` it takes the range alone, since the model needs every event in that.
    pub fn new(index: &Index, rules: &str, selection: &Selection) -> Result<Self, RulesError> {
        let (mut diagnosis, mut selection) = (DiagnosisPass::new(index, rules)?, selection.clone());
        selection.filter = None;
        diagnosis.pass.reader = Reader::select(index, Order::Time, selection.clone());
        Ok(Self {
            index: index.clone(),
            rules: rules.into(),
            selection,
            saved_names: Vec::new(),
            warnings: std::mem::take(&mut diagnosis.warnings),
            stage: Stage::Diagnosing(diagnosis.into()),
        })
    }

    /// Before any step: takes the names that the system of the stream with this index has given.
    pub fn restore_names(&mut self, stream: usize, saved_names: SavedNames) {
        if let Stage::Diagnosing(diagnosis) = &self.stage {
            let system = diagnosis.pass.driver.plan.streams[stream].system as usize;
            diagnosis.pass.names().symbols.saved_names[system] = saved_names.clone();
            self.saved_names.push((system, saved_names));
        }
    }

    /// The second reading, with the names of the first.
    fn replay(&self, mut names: Names) -> Result<Pass, RulesError> {
        let (mut plan, _) =
            rules::compile(&self.rules, Vec::new(), self.index.traces(), &mut names.symbols)?;
        plan.retain(|_, action| {
            !matches!(action, Action::Plot(_) | Action::Allocate(_) | Action::Free(_))
        });
        for (system, saved) in &self.saved_names {
            names.symbols.saved_names[*system] = saved.clone();
        }
        let mut pass = Pass::new(&self.index, plan, names).replay(&self.index, None);
        pass.reader = Reader::select(&self.index, Order::Time, self.selection.clone());
        Ok(pass)
    }
}

impl Job for TablesPass {
    type Output = Result<Option<RowBatch>, RulesError>;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        let batch = match &mut self.stage {
            Stage::Diagnosing(diagnosis) => {
                let findings = ready!(diagnosis.step(&mut Unreporting(host))).findings;
                let names = std::mem::take(&mut *diagnosis.pass.names());
                let batch = RowBatch::of_findings(&findings, &names);
                self.stage =
                    Stage::Collecting((self.replay(names)?, RowCollector::after(&batch)).into());
                batch
            }
            Stage::Collecting(parts) => {
                let (pass, collector) = &mut **parts;
                let mut is_at_end = false;
                ready!(pass.step_while(collector, host, |pass, collector| {
                    is_at_end = pass.is_finished;
                    collector.len() < BATCH_ROWS
                }));
                pass.is_finished = is_at_end;
                if is_at_end {
                    pass.driver.emit_unfinished(&pass.driver.extents(), &pass.names(), collector);
                }
                let batch = collector.take(&pass.driver, &pass.names());
                if is_at_end {
                    self.stage = Stage::Done;
                }
                batch
            }
            Stage::Done => return Poll::Ready(Ok(None)),
        };
        Poll::Ready(Ok(Some(batch)))
    }

    fn progress(&self) -> f64 {
        match &self.stage {
            Stage::Diagnosing(diagnosis) => diagnosis.progress() / 2.0,
            Stage::Collecting(parts) => 0.5 + parts.0.reader.progress() / 2.0,
            Stage::Done => 1.0,
        }
    }
}
