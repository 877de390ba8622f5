//! The command line.

use crate::clocks::ClockArguments;
use crate::convert::ConvertArguments;
use crate::diagnose::DiagnoseArguments;
use crate::diff::DiffArguments;
use crate::input::{DialectArgument, TraceArguments};
use crate::metadata::MetadataForm;
use crate::print::PrintArguments;
use crate::stats::StatsArguments;
use crate::view::ViewArguments;
use crate::why::WhyArguments;
use clap::{Parser, Subcommand};
use std::path::PathBuf;

/// Reads, analyses and converts traces in the Common Trace Format.
///
/// The exit status is 0 if all was read, 1 if something could not be or an assertion fails, and 2 for wrong usage.
#[derive(Parser)]
#[command(name = "ctf", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the events, merged by time
    Print(PrintArguments),
    /// Show the dialect, clocks, streams, time range, counts per class and losses
    Info {
        #[command(flatten)]
        input: TraceArguments,
        /// Write one JSON object
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        clocks: ClockArguments,
    },
    /// Check the metadata and every field of every event, strictly
    Check {
        #[command(flatten)]
        input: TraceArguments,
    },
    /// Show counts, rates, CPU shares, durations and latencies, and hold them to bounds
    Stats(StatsArguments),
    /// Find deadlocks, priority inversions, full queues, late periods, leaks and more, with their causes
    Diagnose(DiagnoseArguments),
    /// Account for a stretch of a thread's time, down to whoever ran
    Why(WhyArguments),
    /// Set two runs side by side, and say what really changed
    Diff(DiffArguments),
    /// Show the traces in a browser
    View(ViewArguments),
    /// Write the events, or some of them, as a new trace or for another tool
    Convert(ConvertArguments),
    /// Print the metadata
    Metadata {
        /// A trace's folder or archive, or a metadata file
        trace: PathBuf,
        /// The form to print it in
        #[arg(long, value_enum, default_value = "text")]
        to: MetadataForm,
        /// Show each field's offset, size and padding in bits
        #[arg(long, conflicts_with = "to")]
        layout: bool,
        /// With --layout: write one JSON array
        #[arg(long, requires = "layout")]
        json: bool,
        #[command(flatten)]
        reading: DialectArgument,
    },
    /// Print the script with which a shell completes the commands
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    #[command(hide = true)]
    ManPages { folder: PathBuf },
}
