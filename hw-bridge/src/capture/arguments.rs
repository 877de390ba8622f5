//! The options of `hw-bridge capture`.

use super::parse_size;
use super::{serve, trigger};
use crate::{UsageError, link};
use anyhow::{Result, bail};
use clap::{ArgGroup, Args, Command, FromArgMatches};
use ctf_capture::Framing;
use ctf_metadata::Dialect;
use ctf_open::fs;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The options that `--rules` bears on.
const RULED: [&str; 7] = ["serve", "strict", "keep_last", "filter", "bounds", "findings", "pre"];

#[derive(Args)]
#[group(id = "capture")]
#[command(group = ArgGroup::new("ruled").multiple(true).args(RULED))]
pub struct CaptureArguments {
    /// The metadata that describes the packets, unless the device sends it or --elf has it
    #[arg(long, value_name = "FILE")]
    pub metadata: Option<PathBuf>,
    /// Read it as this, whatever it looks like: draft, ctf1, prop or ctf2
    #[arg(long, value_name = "NAME", requires = "metadata")]
    pub dialect: Option<Dialect>,
    /// The AES key with which to validate the events of encrypted packets
    #[arg(long, value_name = "FILE")]
    pub key_file: Option<PathBuf>,
    /// Framings to take off, the outermost first: raw, cobs, slip, itm[:PORT], tpiu[:ID]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub framing: Vec<Framing>,
    /// Leave packets that do not decode in their stream's file, instead of setting them aside
    #[arg(long)]
    pub keep_undecodable: bool,
    /// Exit with 1 on any loss, restart or early end
    #[arg(long)]
    pub strict: bool,

    /// The trace directory to create
    #[arg(short, long, value_name = "DIR", help_heading = "Output")]
    pub output: PathBuf,
    /// Replace an earlier capture or recording
    #[arg(long, help_heading = "Output")]
    pub force: bool,
    /// Keep the raw bytes too, for --file to replay
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub record: Option<PathBuf>,
    /// Be a flight recorder: keep only the newest packets, up to this size
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Output")]
    pub keep_last: Option<u64>,

    /// Stop after this long, such as 30s or 2h
    #[arg(long, value_name = "D", value_parser = ctf_core::parse_duration, help_heading = "Ending")]
    pub duration: Option<Duration>,
    /// Stop before the streams pass this size, such as 500MB or 2GiB
    #[arg(long, value_name = "SIZE", value_parser = parse_size, conflicts_with = "keep_last", help_heading = "Ending")]
    pub max_size: Option<u64>,
    /// Stop when nothing valid has come for this long
    #[arg(long, value_name = "D", value_parser = ctf_core::parse_duration, help_heading = "Ending")]
    pub idle_timeout: Option<Duration>,

    #[command(flatten)]
    pub trigger: trigger::TriggerArguments,
    #[command(flatten)]
    pub link: link::LinkArguments,
    #[command(flatten)]
    pub serve: serve::ServeArguments,
    /// What to call the file, if it only stands in for a target's memory.
    #[arg(skip)]
    pub dump_name: Option<String>,
}

impl CaptureArguments {
    /// Those of `capture --file`, for a file that has a target's memory.
    pub fn of_dump(
        (dump, name): (&Path, String),
        metadata: &Path,
        output: &Path,
        force: bool,
    ) -> Result<Self> {
        let option =
            |name: &str, path: &Path| OsString::from_iter([name.as_ref(), path.as_os_str()]);
        let words = [
            "capture".into(),
            option("--file=", dump),
            option("--metadata=", metadata),
            option("--output=", output),
        ];
        let matches = Self::augment_args(Command::new("capture")).try_get_matches_from(words)?;
        Ok(Self { force, dump_name: Some(name), ..Self::from_arg_matches(&matches)? })
    }

    /// The file that has the metadata. A program that has none must serve for names.
    pub fn metadata_path(&self) -> Result<Option<PathBuf>> {
        let programs = &self.serve.elf;
        let firmware = fs::firmware_among(programs);
        let takes_names = self.serve.is_on() || self.trigger.takes_names();
        if let (Some(program), None, false) = (programs.first(), firmware, takes_names) {
            if self.metadata.is_none() {
                fs::read_symbols(&program.path)?;
            }
            bail!(UsageError(format!(
                "{} was not built with the recorder, so it has no metadata. --elf then only gives names, \
                 to --serve, --trigger-span or --trigger-finding",
                program.path.display()
            )));
        }
        let given = self.metadata.as_deref().map(fs::find_metadata).transpose()?;
        Ok(given.or(firmware.map(Path::to_owned)))
    }

    /// Whether it saves only a part of what it accepts.
    pub fn keeps_part(&self) -> bool {
        self.keep_last.is_some() || self.trigger.is_armed()
    }
}
