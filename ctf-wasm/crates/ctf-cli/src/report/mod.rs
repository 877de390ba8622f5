//! The forms in which `stats`, `diagnose` and `diff` give their answers.

mod document;
mod judgements;
mod junit;

pub use document::Document;
pub use judgements::{cases_of, place, unmet, write_judgements};
pub use junit::{Case, CaseStatus};

use crate::reporter::shown;
use crate::{Failure, Reporter};
use clap::Args;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// What a command has found out.
pub trait Answer {
    fn write_json(&self, out: &mut dyn Write) -> io::Result<()>;
    fn write(&self, document: &mut Document<'_>) -> io::Result<()>;
    fn cases(&self) -> Vec<Case>;
    /// A message for each thing that makes the exit status 1.
    fn failures(&self) -> Vec<String>;
}

#[derive(Args)]
pub struct ReportArguments {
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    /// Also write JUnit XML, for a CI server. With -, write it instead of the text
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write Markdown, for a pull request. With -, write it instead of the text
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-")
}

impl ReportArguments {
    /// Runs `work`, and gives its answer. The reports are written even if there is none, since an
    /// earlier one would otherwise speak for this run.
    pub fn deliver<A: Answer>(
        &self,
        command: &str,
        reporter: &mut Reporter,
        out: &mut impl Write,
        work: impl FnOnce(&mut Reporter) -> Result<Option<A>, Failure>,
    ) -> Result<(), Failure> {
        let is_text_wanted = self.check_places()?;
        let outcome = work(reporter);
        reporter.flush();
        let mut errors = reporter.first_errors.clone();
        errors.extend(outcome.as_ref().err().map(Failure::to_string));
        let answer = outcome.as_ref().ok().and_then(Option::as_ref);
        let mut out = io::BufWriter::new(out);
        let mut written = Ok(());
        let mut report =
            |path: &Option<PathBuf>, write: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
                let Some(path) = path else { return };
                if is_standard_output(path) {
                    written = write(&mut out);
                } else if let Err(cause) = save(path, write) {
                    reporter.fail(&format!("{}: cannot write it: {cause}", shown(path)));
                }
            };
        report(&self.junit, &|out| {
            junit::write(command, answer.map(A::cases).unwrap_or_default(), &errors, out)
        });
        report(&self.markdown, &|out| write_markdown(command, answer, &errors, out));
        let Some(answer) = answer else { return outcome.map(drop) };
        if self.json {
            written = answer.write_json(&mut out);
        } else if is_text_wanted {
            written = answer.write(&mut Document::plain(&mut out));
        }
        let (written, failures) = (written.and_then(|()| out.flush()), answer.failures());
        reporter.fail_all(&failures);
        // A closed pipe must not turn a failure into success.
        if reporter.errors > 0
            && written.as_ref().is_err_and(|its| its.kind() == io::ErrorKind::BrokenPipe)
        {
            return Ok(());
        }
        Ok(written?)
    }

    /// Refuses places that would lose something. Returns whether standard output is free.
    fn check_places(&self) -> Result<bool, Failure> {
        let places = [(&self.junit, "xml"), (&self.markdown, "md")];
        let places = places.iter().filter_map(|(path, ending)| Some((path.as_deref()?, *ending)));
        let on_output = places.clone().filter(|(path, _)| is_standard_output(path)).count();
        if on_output + usize::from(self.json) > 1
            || self.junit.is_some() && self.junit == self.markdown
        {
            return Err(Failure::Usage(
                "--json, --junit and --markdown each need a place of their own".into(),
            ));
        }
        for (path, ending) in places.filter(|(path, _)| !is_standard_output(path)) {
            if path.extension() != Some(ending.as_ref()) && holds_other_data(path) {
                return Err(Failure::Usage(format!(
                    "{} is there already, and is no report; name another file, or one that ends in .{ending}",
                    shown(path)
                )));
            }
        }
        Ok(on_output == 0)
    }
}

/// As when the option's value was forgotten, and a trace is taken for it.
fn holds_other_data(path: &Path) -> bool {
    let mut start = Vec::new();
    let is_read = path.is_file()
        && File::open(path).and_then(|file| file.take(100).read_to_end(&mut start)).is_ok();
    let start = String::from_utf8_lossy(&start);
    let is_report = start.starts_with(MARKDOWN_START) || start.contains("<testsuites name=\"ctf ");
    path.is_dir() || is_read && !start.is_empty() && !is_report
}

fn save(path: &Path, write: &dyn Fn(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut file = io::BufWriter::new(File::create(path)?);
    write(&mut file)?;
    file.flush()
}

const MARKDOWN_START: &str = "### ctf ";

fn write_markdown(
    command: &str,
    answer: Option<&impl Answer>,
    errors: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    let has_failed = !errors.is_empty() || answer.is_none_or(|its| !its.failures().is_empty());
    writeln!(out, "{MARKDOWN_START}{command}{}", if has_failed { ": failed" } else { "" })?;
    let mut document = Document::markdown(out);
    document.lines(|out| errors.iter().try_for_each(|error| writeln!(out, "error: {error}")))?;
    answer.map_or(Ok(()), |answer| answer.write(&mut document))
}
