//! The problems that an analyzer meets, which its job passes on to the host.

use ctf_core::RoundedDuration;
use ctf_metadata::Printable;
use ctf_model::analyzer::Time;
use ctf_model::rules::RulePlan;
use ctf_read::{Host, Nanos, Problem, ProblemKind, Severity, TraceSet};

/// What has gone wrong in a reading of the events.
#[derive(Default)]
pub struct ProblemLog {
    /// The time of the first event.
    pub origin: Nanos,
    /// The problems that the host has yet to be told of.
    pub unreported: Vec<Problem>,
    /// Why only part of the traces is read, if that is so.
    pub left_out: Option<String>,
}

impl ProblemLog {
    /// For a reading of these traces.
    pub fn new(set: &TraceSet) -> Self {
        let left_out = set.problems.iter().find(|problem| {
            let is_refused =
                set.refused.iter().any(|(file, _)| set.files[*file].path == problem.file);
            problem.severity == Severity::Error && (problem.kind == ProblemKind::File || is_refused)
        });
        let left_out =
            left_out.map(|problem| format!("{}: {}", Printable(&problem.file), problem.message));
        Self { left_out, ..Self::default() }
    }

    /// Notes that switches or interrupts do not pair between these times.
    pub fn add_unpaired(&mut self, plan: &RulePlan, track: u32, begin: Time, end: Time) {
        let time = Nanos(self.origin.0 + i128::from(begin));
        let length = RoundedDuration((end - begin).max(0) as f64);
        let message = format!(
            "events were lost in the {length} after {time}: switches or interrupts do not pair"
        );
        self.unreported.push(Problem::of_unpaired(
            &plan.tracks[track as usize].path,
            time,
            message,
        ));
    }

    /// Tells the host of all that is new.
    pub fn report(&mut self, host: &mut dyn Host) {
        for problem in self.unreported.drain(..) {
            if problem.is_failed_read() {
                self.left_out.get_or_insert_with(|| problem.to_string());
            }
            host.report(&problem);
        }
    }
}
