//! `hw-bridge snapshot`

mod buffer;

use crate::capture::{self, CaptureArguments};
use crate::link::Address;
use crate::{UsageError, say};
use anyhow::{Context, Result};
use buffer::TraceBuffer;
use clap::Args;
use ctf_gdb::Target;
use ctf_open::fs::{ElfFile, firmware_among};
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

#[derive(Args)]
pub struct SnapshotArguments {
    /// The GDB server of the probe or the emulator
    #[arg(long, value_name = "HOST:PORT", value_parser = Address::remote)]
    gdb: Address,
    /// The firmware that the target runs
    #[arg(long, value_name = "FILE")]
    elf: PathBuf,
    /// The array that has the trace, unless it is the recorder's or Zephyr's
    #[arg(long, value_name = "NAME")]
    symbol: Option<String>,
    /// The metadata, unless the firmware has the recorder
    #[arg(long, value_name = "FILE")]
    metadata: Option<PathBuf>,
    /// The trace directory to create
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Replace an earlier capture
    #[arg(long)]
    force: bool,
    /// Let the target run afterwards, even if it is not known to have been running
    #[arg(long)]
    resume: bool,
}

pub fn run(arguments: &SnapshotArguments) -> Result<()> {
    let SnapshotArguments { gdb, elf, .. } = arguments;
    let buffer = TraceBuffer::find(elf, arguments.symbol.as_deref())?;
    let program = [ElfFile::at(elf)];
    let metadata = arguments.metadata.as_deref().or_else(|| firmware_among(&program));
    let metadata = metadata.ok_or_else(|| {
        UsageError(format!(
            "{} has no metadata for `{}`: name that with --metadata FILE. Zephyr's is subsys/tracing/ctf/tsdl/metadata",
            elf.display(),
            buffer.symbol
        ))
    })?;
    let mut dump = tempfile::NamedTempFile::new().context("cannot create a temporary file")?;
    let name = format!("`{}` at {:#x}", buffer.symbol, buffer.range.start);
    let capture = CaptureArguments::of_dump(
        (dump.path(), name),
        metadata,
        &arguments.output,
        arguments.force,
    )?;

    // The target is left alone until all else has been checked.
    capture::run_after(&capture, |interrupted| {
        let bytes = read(arguments, &buffer, interrupted)
            .with_context(|| format!("the GDB server at {gdb}"))?;
        dump.write_all(&bytes).context("cannot write a temporary file")
    })
}

fn read(
    arguments: &SnapshotArguments,
    buffer: &TraceBuffer,
    interrupted: &AtomicBool,
) -> Result<Vec<u8>> {
    let mut target = Target::connect(&arguments.gdb.resolve()?, interrupted)?;
    let bytes = buffer.read(&mut target);
    if !(target.was_running || arguments.resume) {
        if bytes.is_ok() {
            say("The target was not seen to run, so it is not resumed; --resume does that");
        }
    } else if let Err(error) = target.resume() {
        say(format_args!("warning: the target may still be halted: {error:#}"));
    }
    bytes
}
