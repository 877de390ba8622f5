//! The `hw-bridge` program.

mod capture;
mod link;
mod list;
mod simulate;
mod snapshot;

use clap::{CommandFactory, Parser};
use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// Captures Common Trace Format packets from hardware into standard trace directories.
///
/// The exit status is 0 if the capture ended as asked, 1 if it failed or accepted nothing, and 2
/// for wrong usage.
#[derive(Parser)]
#[command(name = "hw-bridge", version)]
enum Command {
    /// Show the USB devices and serial ports, with the command line for each
    List,
    /// Find the packets among a link's bytes, validate them, and write a trace
    Capture(Box<capture::CaptureArguments>),
    /// Read the trace buffer of a halted or crashed target through a GDB server, and write a trace
    Snapshot(snapshot::SnapshotArguments),
    /// Play a small RTOS with a trace unit, on a pseudo-terminal or into a file
    Simulate(simulate::SimulateArguments),
    /// Print the script with which a shell completes the commands
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    #[command(hide = true)]
    ManPages { folder: PathBuf },
    #[command(name = capture::guard::COMMAND, hide = true)]
    Guard,
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::List => list::run(),
        Command::Capture(arguments) => capture::run(&arguments),
        Command::Snapshot(arguments) => snapshot::run(&arguments),
        Command::Simulate(arguments) => simulate::run(&arguments),
        Command::Completions { shell } => {
            std::io::stdout().write_all(completions(shell).as_bytes()).map_err(Into::into)
        }
        Command::ManPages { folder } => {
            clap_mangen::generate_to(Command::command(), folder).map_err(Into::into)
        }
        Command::Guard => capture::guard::run(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            say(format_args!("error: {error:#}"));
            if error.is::<UsageError>() { ExitCode::from(2) } else { ExitCode::FAILURE }
        }
    }
}

fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "hw-bridge", &mut script);
    // For bash, clap_complete 4.6 spells a name with a hyphen in two ways, which then never match.
    String::from_utf8_lossy(&script).replace("hw__subcmd__bridge", "hw__bridge")
}

/// A mistake in the options that only the metadata shows.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
struct UsageError(String);

/// Writes a line on standard error. Unlike `eprintln!`, it does not panic once the terminal is gone.
fn say(line: impl Display) {
    std::io::stderr().write_all(format!("{line}\n").as_bytes()).ok();
}

/// Quotes `word` for a shell, since a device's serial number can hold any character.
fn shell_word(word: &str) -> String {
    let is_plain =
        |character: char| character.is_ascii_alphanumeric() || "-_.:/".contains(character);
    match word.chars().all(is_plain) {
        true => word.into(),
        false if cfg!(windows) => format!("'{}'", word.replace('\'', "''")),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
