//! The command line.

use crate::choice::Choice;
use crate::clocks::Clocks;
use crate::convert::Convert;
use crate::names;
use crate::stats::Stats;
use crate::{Failure, Reporter};
use clap::{Args, Parser, Subcommand, ValueEnum};
use ctf_analysis::{BadQuestion, RulesError};
use ctf_metadata::Printable;
use ctf_trace::{Dialect, Options, fs};
use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Reads and converts traces in the Common Trace Format.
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
    Print(Print),
    /// Show the dialect, clocks, streams, time range, counts per class and losses
    Info {
        #[command(flatten)]
        input: Input,
        /// Write one JSON object
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        clocks: Clocks,
    },
    /// Check the metadata and every field of every event, strictly
    Check {
        #[command(flatten)]
        input: Input,
    },
    /// Show counts, rates, CPU shares, durations and latencies, and hold them to bounds
    Stats(Stats),
    /// Write the events, or some of them, as a new trace or for another tool
    Convert(Convert),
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
        reading: Reading,
    },
    /// Print the script with which a shell completes the commands
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    #[command(hide = true)]
    ManPages { folder: PathBuf },
}

#[derive(Args)]
pub struct Input {
    /// A folder or a zip or tar archive, searched for traces at any depth; a metadata file; JSON CTF; or, with --metadata, a stream file
    #[arg(value_name = "TRACE", required = true)]
    pub traces: Vec<PathBuf>,
    /// The metadata for raw stream files
    #[arg(long, value_name = "FILE")]
    pub metadata: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// The AES key for encrypted packets, as bytes or in hexadecimal
    #[arg(long, value_name = "FILE")]
    pub key_file: Option<PathBuf>,
    /// Rules for threads, spans and plots
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,
    /// Name addresses after the functions and objects of this program
    #[arg(long, value_name = "[TRACE=]FILE[@BASE]")]
    pub elf: Vec<fs::ElfFile>,
    /// A pipe can be read only once.
    #[arg(skip)]
    rules_read: OnceCell<String>,
}

#[derive(Args)]
pub struct Reading {
    /// Read the metadata as this, whatever it looks like: draft, ctf1, prop or ctf2
    #[arg(long, value_name = "NAME")]
    pub dialect: Option<Dialect>,
}

#[derive(Args)]
pub struct Print {
    #[command(flatten)]
    pub input: Input,
    /// What each line holds
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
    /// Go on printing as the folder grows, until Ctrl-C or the end of hw-bridge's capture
    #[arg(short, long, conflicts_with_all = ["anchor", "offset", "drift", "align"])]
    pub follow: bool,
    /// Show times as clock cycles
    #[arg(long, help_heading = "Text")]
    pub clock_cycles: bool,
    /// Show times as seconds from the clock's origin
    #[arg(long, help_heading = "Text")]
    pub clock_seconds: bool,
    /// Show the date with each time
    #[arg(long, help_heading = "Text")]
    pub clock_date: bool,
    /// Show times in UTC instead of the local zone
    #[arg(long, help_heading = "Text")]
    pub clock_gmt: bool,
    /// Leave out the time since the previous event
    #[arg(long, help_heading = "Text")]
    pub no_delta: bool,
    /// Say which trace each event is from
    #[arg(long, help_heading = "Text")]
    pub show_trace: bool,
    #[command(flatten)]
    pub choice: Choice,
    #[command(flatten)]
    pub clocks: Clocks,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// What Babeltrace 2 prints
    Text,
    /// A JSON object with exact values
    Jsonl,
    /// A column for each field, safe to open in a spreadsheet
    Csv,
    /// Only the value of the clock
    Cycles,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum MetadataForm {
    /// As it was written, out of its packets
    Text,
    /// As CTF 1.8, for the same stream files
    Tsdl,
    /// As CTF 2, for the same stream files
    Ctf2,
    /// As the compiled program in Rust, for firmware with no allocator
    Rust,
}

impl Input {
    /// Opens the traces, and reports what is wrong with their metadata.
    pub fn open(&self, reporter: &mut Reporter) -> Result<fs::Traces, Failure> {
        let (metadata, progress) =
            (self.metadata.as_deref(), reporter.progress.fraction_listener());
        let namings = names::read(&self.elf)?;
        let mut traces = fs::open_with_progress(&self.traces, metadata, self.options()?, progress)?;
        reporter.progress.clear();
        traces.set.problems.iter().for_each(|problem| reporter.report(problem));
        Arc::make_mut(&mut traces.set).name_addresses(&namings);
        names::check(&self.elf, &namings, &traces, reporter)?;
        Ok(traces)
    }

    /// For what is being written at `paths`.
    pub fn watch(&self, paths: Vec<PathBuf>) -> Result<fs::Watcher, Failure> {
        Ok(fs::Watcher::new(paths, self.metadata.clone(), self.options()?))
    }

    pub fn rules_text(&self) -> Result<String, Failure> {
        if let Some(text) = self.rules_read.get() {
            return Ok(text.clone());
        }
        let text = self.rules.as_deref().map(fs::read_rules).transpose()?.unwrap_or_default();
        Ok(self.rules_read.get_or_init(|| text).clone())
    }

    /// `error` after the file and the line that it is in.
    pub fn in_rules(&self, error: &RulesError) -> String {
        let path = self.rules.as_deref().unwrap_or(Path::new("rules")).to_string_lossy();
        format!("{}:{}: {}", Printable(&path), error.line, error.message)
    }

    pub fn refusal(&self, question: &BadQuestion) -> Failure {
        Failure::Usage(match question {
            BadQuestion::Rules(error) => self.in_rules(error),
            BadQuestion::Other(message) => message.clone(),
        })
    }

    fn options(&self) -> Result<Options, Failure> {
        let mut options = Options::default();
        options.dialect = self.reading.dialect;
        options.key = self.key_file.as_deref().map(fs::read_key).transpose()?;
        Ok(options)
    }
}
