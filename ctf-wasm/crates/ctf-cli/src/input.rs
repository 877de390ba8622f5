//! The options that name traces and say how to read them.

use crate::{Failure, Reporter, names};
use clap::Args;
use ctf_analysis::{NameLearner, QuestionError, RulesError};
use ctf_metadata::Printable;
use ctf_open::{Options, fs};
use ctf_parallel::Workers;
use ctf_read::{Dialect, Index, Naming, Nanos, ProblemKind};
use std::cell::OnceCell;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// No command gains from more.
const USUAL_THREADS: usize = 16;

#[derive(Args)]
pub struct TraceArguments {
    /// A folder or a zip or tar archive, searched for traces at any depth; a metadata file; JSON CTF; or, with --metadata or --elf, a stream file or a dump of memory
    #[arg(value_name = "TRACE", required = true)]
    pub traces: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: ReadingArguments,
}

impl Deref for TraceArguments {
    type Target = ReadingArguments;

    fn deref(&self) -> &ReadingArguments {
        &self.reading
    }
}

#[derive(Args, Clone)]
pub struct ReadingArguments {
    /// The metadata for raw stream files
    #[arg(long, value_name = "FILE")]
    pub metadata: Option<PathBuf>,
    #[command(flatten)]
    pub forced: DialectArgument,
    /// The AES key for encrypted packets, as bytes or in hexadecimal
    #[arg(long, value_name = "FILE")]
    pub key_file: Option<PathBuf>,
    /// Rules for threads, spans and plots
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,
    /// Name addresses after the functions and objects of this program. If it has the recorder, it is also the metadata for raw files
    #[arg(long, value_name = "[TRACE=]FILE[@BASE]")]
    pub elf: Vec<fs::ElfFile>,
    /// Work on at most this many threads. The output is the same [default: one for each core, up to 16]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The text of the rules, kept since their file may be a pipe.
    #[arg(skip)]
    rules_read: OnceCell<String>,
}

#[derive(Args, Clone)]
pub struct DialectArgument {
    /// Read the metadata as this, whatever it looks like: draft, ctf1, prop or ctf2
    #[arg(long, value_name = "NAME")]
    pub dialect: Option<Dialect>,
}

impl TraceArguments {
    /// Opens the traces, and reports what is wrong with their metadata.
    pub fn open(&self, reporter: &mut Reporter) -> Result<fs::Traces, Failure> {
        Ok(self.open_with_namings(reporter)?.0)
    }

    /// As `open`, with what it has read from the ELF files.
    pub fn open_with_namings(
        &self,
        reporter: &mut Reporter,
    ) -> Result<(fs::Traces, Vec<Naming>), Failure> {
        let (namings, options) = (names::read(&self.elf)?, self.options()?);
        let open = |metadata| {
            let progress = reporter.progress.listener();
            fs::open_with_progress(&self.traces, metadata, options.clone(), progress)
        };
        let mut traces = match open(self.metadata.as_deref()) {
            Err(lack) if lack.kind == ProblemKind::NoMetadata => {
                open(Some(fs::firmware_among(&self.elf).ok_or(lack)?))
            }
            opened => opened,
        }?;
        reporter.progress.clear();
        traces.set.problems.iter().for_each(|problem| reporter.report(problem));
        Arc::make_mut(&mut traces.set).name_addresses(&namings);
        names::check(&self.elf, &namings, &traces, reporter)?;
        Ok((traces, namings))
    }

    /// Reads the traces for what `$thread` and names stand for, if the rules or `filters` have any.
    /// The threads are needed only in `range`.
    pub fn learn_names(
        &self,
        traces: &mut fs::Traces,
        filters: &[&str],
        range: (Option<Nanos>, Option<Nanos>),
        reporter: &mut Reporter,
    ) -> Result<Index, Failure> {
        let index = Index::new(traces.set.clone());
        let Some(mut learner) = NameLearner::new(&index, &self.rules_text()?, filters, range)
        else {
            return Ok(index);
        };
        let names = traces
            .run(&mut learner, reporter)?
            .map_err(|cause| Failure::Usage(cause.to_string()))?;
        reporter.progress.clear();
        let index = index.with_system_names(names);
        traces.set = index.traces().clone();
        Ok(index)
    }

    /// For what is being written at `paths`.
    pub fn watch(&self, paths: Vec<PathBuf>) -> Result<fs::Watcher, Failure> {
        let is_raw =
            |path: &PathBuf| path.is_file() && fs::open(&[path], Options::default()).is_err();
        let firmware = fs::firmware_among(&self.elf).filter(|_| paths.iter().all(is_raw));
        let metadata = self.metadata.as_deref().or(firmware).map(Path::to_owned);
        Ok(fs::Watcher::new(paths, metadata, self.options()?))
    }
}

impl ReadingArguments {
    pub fn workers(&self, traces: &fs::Traces) -> Workers {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = self.threads.map_or_else(|| cores().min(USUAL_THREADS), usize::from);
        let traces = traces.clone();
        Workers::new(threads, move |asked, buffer| {
            traces.read_file(asked.file, asked.offset, buffer)
        })
    }

    pub fn rules_text(&self) -> Result<String, Failure> {
        if let Some(text) = self.rules_read.get() {
            return Ok(text.clone());
        }
        let text = self.rules.as_deref().map(fs::read_rules).transpose()?.unwrap_or_default();
        Ok(self.rules_read.get_or_init(|| text).clone())
    }

    /// `error` after the file and the place that it is in.
    pub fn in_rules(&self, error: &RulesError) -> String {
        let path = self.rules.as_deref().unwrap_or(Path::new("rules")).to_string_lossy();
        format!("{}:{}:{}: {}", Printable(&path), error.line, error.column, error.message)
    }

    pub fn refusal(&self, question: &QuestionError) -> Failure {
        Failure::Usage(match question {
            QuestionError::Rules(error) => self.in_rules(error),
            other => other.to_string(),
        })
    }

    fn options(&self) -> Result<Options, Failure> {
        let mut options = Options::default();
        options.dialect = self.forced.dialect;
        options.key = self.key_file.as_deref().map(fs::read_key).transpose()?;
        Ok(options)
    }
}
