//! The `ctf` program.

mod analysis;
mod arguments;
mod check;
mod clocks;
mod convert;
mod diagnose;
mod diff;
mod follow;
mod followed_capture;
#[cfg(unix)]
mod hang_up;
mod info;
mod input;
mod intersection;
mod layout;
mod metadata;
mod names;
mod print;
mod progress;
mod report;
mod reporter;
mod scope;
mod selection;
mod staging;
mod stats;
mod table;
mod text_style;
mod time_argument;
mod typescript;
mod view;
mod why;

use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use ctf_read::Problem;
use reporter::Reporter;
use std::fmt;
use std::io::{self, Write};
use std::process::ExitCode;

#[cfg(feature = "viewer")]
const VIEWER: Option<&str> = Some(include_str!(env!("CTF_VIEWER_HTML")));
#[cfg(not(feature = "viewer"))]
const VIEWER: Option<&str> = None;

/// The exit status of a process that SIGINT ended.
const INTERRUPTED: i32 = 130;

/// What ends a command early.
enum Failure {
    /// An option that does not fit the trace.
    Usage(String),
    Input(Box<Problem>),
    Output(io::Error),
    Other(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Usage(message) | Self::Other(message) => out.write_str(message),
            Self::Input(problem) => problem.fmt(out),
            Self::Output(error) => write!(out, "cannot write the output: {error}"),
        }
    }
}

impl From<Box<Problem>> for Failure {
    fn from(mut problem: Box<Problem>) -> Self {
        if problem.kind == ctf_read::ProblemKind::NoMetadata {
            problem.message += "; to name the metadata of raw streams, add --metadata FILE, or --elf FILE for firmware with the recorder";
        }
        Self::Input(problem)
    }
}

impl From<staging::StagingError> for Failure {
    fn from(error: staging::StagingError) -> Self {
        Self::Other(error.to_string())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

fn main() -> ExitCode {
    #[cfg(unix)]
    hang_up::keep_ignored();
    let command = Arguments::parse().command;
    let mut reporter = Reporter::new(matches!(command, Command::Check { .. }));
    let out = &mut io::stdout().lock();
    let outcome = match command {
        Command::Print(print) if print.follow => follow::run(&print, &mut reporter, out),
        Command::Print(print) => print::run(&print, &mut reporter, out),
        Command::Info { input, json, clocks } => {
            info::run(&input, &clocks, json, &mut reporter, out)
        }
        Command::Check { input } => check::run(&input, &mut reporter, out),
        Command::Stats(stats) => stats::run(&stats, &mut reporter, out),
        Command::Diff(diff) => diff::run(&diff, &mut reporter, out),
        Command::Diagnose(diagnose) => diagnose::run(&diagnose, &mut reporter, out),
        Command::Why(why) => why::run(why, &mut reporter, out),
        Command::View(view) => view::run(&view, &mut reporter, out),
        Command::Convert(convert) => convert::run(convert, &mut reporter),
        Command::Metadata { trace, layout: true, json, reading, .. } => {
            layout::run(&trace, json, reading.dialect, &mut reporter, out)
        }
        Command::Metadata { trace, to, reading, .. } => {
            metadata::run(&trace, to, reading.dialect, &mut reporter, out)
        }
        Command::Completions { shell } => {
            // Its own writes would panic at a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "ctf", &mut script);
            out.write_all(&script).map_err(Failure::from)
        }
        Command::ManPages { folder } => {
            clap_mangen::generate_to(Arguments::command(), folder).map_err(Failure::from)
        }
    };
    reporter.progress.clear();
    match outcome {
        Ok(()) => {}
        Err(Failure::Usage(message)) => {
            reporter.fail(&message);
            return ExitCode::from(2);
        }
        Err(Failure::Input(problem)) => reporter.report(&problem),
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            return ExitCode::SUCCESS;
        }
        Err(failure) => reporter.fail(&failure.to_string()),
    }
    reporter.flush();
    ExitCode::from(u8::from(reporter.errors > 0))
}
