//! `ctf convert`

use crate::clocks::ClockArguments;
use crate::input::TraceArguments;
use crate::selection::SelectionArguments;
use crate::staging::{StagedOutput, WriteCommand};
use crate::{Failure, Reporter, VIEWER};
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use ctf_read::{Job, Problem, TraceSet};
use ctf_write::{Conversion, ConvertError, Format, FormatOption, Output, Settings};
use jiff::tz::TimeZone;
use std::path::{Path, PathBuf};

// OUT is parsed as the last TRACE, since clap allows no option between the two otherwise.
#[derive(Args)]
#[command(
    override_usage = "ctf convert [OPTIONS] <TRACE>... <OUT> --to <FORMAT>",
    after_help = "OUT is the file or the folder to write. It appears only once it is whole."
)]
pub struct ConvertArguments {
    #[command(flatten)]
    input: TraceArguments,
    /// The format to write
    #[arg(long, value_name = "FORMAT", value_parser = formats())]
    to: Format,
    /// Replace OUT if it is a file, or a folder of the kind that is written
    #[arg(long)]
    force: bool,
    /// For ctf1 and ctf2: put the metadata in packets
    #[arg(long)]
    packetized_metadata: bool,
    /// For json: put the metadata in a file beside it
    #[arg(long)]
    external_metadata: bool,
    #[command(flatten)]
    choice: SelectionArguments,
    #[command(flatten)]
    clocks: ClockArguments,
}

fn formats() -> impl TypedValueParser<Value = Format> {
    let help = |format: Format| match format {
        Format::Html if VIEWER.is_none() => {
            "One page of events as text (this program was built without the viewer)".into()
        }
        _ => format!("{}: {}", format.info().title, format.info().purpose),
    };
    let values =
        Format::ALL.iter().map(|&format| PossibleValue::new(format.name()).help(help(format)));
    PossibleValuesParser::new(values).try_map(|name| name.parse())
}

impl ConvertArguments {
    fn settings(&self, out: &Path) -> Result<Settings, Failure> {
        let has_rules = self.input.rules.is_some() && self.clocks.align.is_empty();
        let options = [
            (self.packetized_metadata, "--packetized-metadata", FormatOption::PacketizedMetadata),
            (self.external_metadata, "--external-metadata", FormatOption::ExternalMetadata),
            (has_rules, "--rules", FormatOption::Rules),
            (!self.input.elf.is_empty(), "--elf", FormatOption::Symbols),
        ];
        let meant = self.to.info().options;
        if let Some((_, option, _)) =
            options.iter().find(|(is_given, _, its)| *is_given && !meant.contains(its))
        {
            return Err(Failure::Usage(format!(
                "{option} has no meaning for --to {}",
                self.to.name()
            )));
        }
        let usage = |cause: &str| Failure::Usage(cause.into());
        let name = match out.file_name().and_then(|name| name.to_str()) {
            _ if self.input.traces.is_empty() => {
                return Err(usage("name the output after the trace"));
            }
            Some("-") => return Err(usage("the output cannot be standard output; name a file")),
            name => name.ok_or_else(|| {
                usage("OUT must end with the name of a file or a folder, in Unicode")
            })?,
        };
        let mut settings = Settings::new(self.to, name);
        (settings.packetized_metadata, settings.external_metadata) =
            (self.packetized_metadata, self.external_metadata);
        settings.rules = self.input.rules_text()?;
        settings.viewer = VIEWER.map(Into::into);
        Ok(settings)
    }

    /// The folders in which a second run of the command would find the output, and take it for input.
    fn folders_read<'a>(&'a self, set: &'a TraceSet) -> Vec<&'a Path> {
        let named = self.input.traces.iter().map(PathBuf::as_path);
        // Raw streams have nothing to do with the folder of their metadata.
        let found = (0..set.traces.len()).filter(|_| self.input.metadata.is_none());
        let found = found.map(|trace| match set.trace_path(trace) {
            "" => Path::new("."),
            folder => Path::new(folder),
        });
        named.chain(found).filter(|path| path.is_dir()).collect()
    }

    fn refused(&self, refusal: ConvertError) -> Failure {
        match refusal {
            ConvertError::Rules(error) => Failure::Usage(self.input.in_rules(&error)),
            other => Failure::Other(other.to_string()),
        }
    }
}

pub fn run(mut convert: ConvertArguments, reporter: &mut Reporter) -> Result<(), Failure> {
    let out = convert.input.traces.pop().unwrap_or_default();
    let (mut settings, mut traces) = (convert.settings(&out)?, convert.input.open(reporter)?);
    if traces.set.problems.iter().any(Conversion::is_stopped_by) {
        return Err(Failure::Other("nothing is written while the JSON has a mistake".into()));
    }
    // A broken symbolic link has no events to lose.
    let is_unread = |its: &Problem| its.is_failed_read() && Path::new(&its.file).is_file();
    if traces.set.problems.iter().any(is_unread) {
        return Err(Failure::Other("nothing is written while a file cannot be read".into()));
    }
    convert.clocks.apply(&convert.input, convert.to.info().merges_traces, &mut traces, reporter)?;
    let index =
        convert.choice.learn_names(&convert.input, &mut traces, &TimeZone::system, reporter)?;
    let selection = convert.choice.select(&traces, &index, &TimeZone::system, reporter)?;
    settings.workers = convert.input.workers(&traces);
    let mut conversion =
        Conversion::new(&index, selection, &settings).map_err(|its| convert.refused(its))?;
    let listed = traces.set.files.iter().map(|file| Path::new(&file.path));
    let others = [&convert.input.rules, &convert.input.key_file].into_iter().flatten();
    let others = others.chain(convert.input.elf.iter().map(|elf| &elf.path)).map(PathBuf::as_path);
    let sources: Vec<_> = listed.chain(traces.paths()).chain(others).collect();
    let folders = convert.folders_read(&traces.set);
    let mut staging = StagedOutput::new(&out, &conversion, convert.force, &sources, &folders)?;
    let converted = staging.fill(settings.workers.threads(), |carry_out| -> Result<(), Failure> {
        while let Some(output) =
            traces.run(&mut conversion, reporter)?.map_err(|its| convert.refused(its))?
        {
            reporter.progress.show(conversion.progress());
            let command = match output {
                Output::Write(write) => WriteCommand::Write(write),
                Output::Restart => WriteCommand::Clear,
                Output::Change(change) => {
                    reporter.warn(&change);
                    continue;
                }
            };
            // The writer has failed, and tells why itself.
            if !carry_out(command) {
                break;
            }
        }
        Ok(())
    });
    converted??;
    Ok(staging.finish(&sources)?)
}
