//! Warnings and errors on standard error.

use crate::progress::ProgressDisplay;
use ctf_metadata::Printable;
use ctf_open::fs;
use ctf_read::{Loss, Problem, ProblemKind, Severity};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

/// Beyond this many problems of one kind, the rest are only counted.
const LISTED_PER_KIND: u64 = 20;
/// A command with no end starts that count again this often.
const LISTING_PERIOD: Duration = Duration::from_secs(20);

pub struct Reporter {
    /// Whether a violation is an error.
    is_strict: bool,
    pub progress: ProgressDisplay,
    pub errors: u64,
    pub warnings: u64,
    /// The messages of the first errors, for a report.
    pub first_errors: Vec<String>,
    /// For each label and kind: how many there were, and the loss of those not listed.
    tallies: BTreeMap<(&'static str, ProblemKind), (u64, Loss)>,
    flushed: Instant,
}

impl Reporter {
    pub fn new(is_strict: bool) -> Self {
        Self {
            is_strict,
            progress: ProgressDisplay::new(),
            errors: 0,
            warnings: 0,
            first_errors: Vec::new(),
            tallies: BTreeMap::new(),
            flushed: Instant::now(),
        }
    }

    pub fn report(&mut self, problem: &Problem) {
        let is_error =
            problem.severity >= if self.is_strict { Severity::Violation } else { Severity::Error };
        let (label, total) =
            if is_error { ("error", &mut self.errors) } else { ("warning", &mut self.warnings) };
        *total += 1;
        if is_error {
            self.keep(problem);
        }
        // Whoever checks metadata wants the whole list, and that has a limit of its own.
        if self.is_strict && problem.kind == ProblemKind::Metadata {
            return self.say(label, problem);
        }
        let (count, unlisted) = self.tallies.entry((label, problem.kind)).or_default();
        *count += 1;
        if *count > LISTED_PER_KIND {
            *unlisted += problem.loss;
        } else {
            let advice = if problem.needs_key { " (--key-file)" } else { "" };
            self.say(label, format_args!("{problem}{advice}"));
        }
    }

    pub fn fail(&mut self, message: &str) {
        self.errors += 1;
        self.keep(message);
        self.say("error", message);
    }

    /// As `fail`, for what the output has in full.
    pub fn fail_all(&mut self, messages: &[String]) {
        let (listed, rest) = messages.split_at(messages.len().min(LISTED_PER_KIND as usize));
        listed.iter().for_each(|message| self.fail(message));
        if !rest.is_empty() {
            self.fail(&format!("{} more like those above", rest.len()));
        }
    }

    fn keep(&mut self, error: impl std::fmt::Display) {
        if self.errors <= LISTED_PER_KIND {
            self.first_errors.push(error.to_string());
        }
    }

    pub fn warn(&mut self, message: &str) {
        self.warnings += 1;
        self.say("warning", message);
    }

    pub fn note(&self, message: impl std::fmt::Display) {
        self.say("note", message);
    }

    pub fn list_more_now_and_then(&mut self) {
        if self.flushed.elapsed() >= LISTING_PERIOD {
            self.flush();
        }
    }

    /// Says how many problems were not listed.
    pub fn flush(&mut self) {
        self.flushed = Instant::now();
        self.progress.clear();
        for ((label, kind), (count, loss)) in std::mem::take(&mut self.tallies) {
            if let Some(more @ 1..) = count.checked_sub(LISTED_PER_KIND) {
                let cost =
                    if loss == Loss::default() { String::new() } else { format!(": {loss}") };
                self.say(
                    label,
                    format!("{more} more like those above, about {}{cost}", subject(kind)),
                );
            }
        }
    }

    fn say(&self, label: &str, message: impl std::fmt::Display) {
        self.progress.clear();
        // With standard error closed, the exit status still tells.
        io::stderr().write_all(format!("{label}: {message}\n").as_bytes()).ok();
    }
}

impl fs::Observer for Reporter {
    fn progress(&mut self, done: f64) {
        self.progress.show(done);
    }

    fn problem(&mut self, problem: &Problem) {
        self.report(problem);
    }
}

fn subject(kind: ProblemKind) -> &'static str {
    match kind {
        ProblemKind::Metadata => "the metadata",
        ProblemKind::Gap => "damaged places",
        ProblemKind::LostEvents => "discarded events",
        ProblemKind::LostPackets => "missing packets",
        ProblemKind::Restart => "counters that go back",
        ProblemKind::Clock => "timestamps that go back",
        ProblemKind::Uuid => "UUIDs",
        ProblemKind::Field => "fields",
        _ => "files",
    }
}

/// A path as it may stand in a message.
pub fn shown(path: &Path) -> String {
    Printable(&path.to_string_lossy()).to_string()
}
