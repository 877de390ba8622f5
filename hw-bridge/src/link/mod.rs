//! The ways in which bytes reach the host.

mod file;
mod pump;
mod serial;

pub use pump::{Arrival, Facts, Pump};

use anyhow::Result;
use clap::Args;
use std::io;
use std::path::PathBuf;

#[derive(Args)]
#[command(next_help_heading = "Link")]
pub struct Arguments {
    #[command(flatten)]
    choice: Choice,
    /// The serial port's speed
    #[arg(long, value_name = "N", default_value_t = 115_200, conflicts_with = "file")]
    baud: u32,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Choice {
    /// A serial port, such as /dev/ttyUSB0 or COM3
    #[arg(long, value_name = "PORT")]
    serial: Option<String>,
    /// A file of raw bytes, or - for standard input
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
}

/// What one read gave.
pub enum Reading {
    /// This many bytes, which may be none if the link was silent for a while.
    Bytes(usize),
    /// The input is finished.
    End,
}

/// An open link.
pub trait Link: Send {
    /// What messages call it.
    fn name(&self) -> String;

    /// The size of the buffers to read into.
    fn read_size(&self) -> usize;

    /// Whether the sender is held up, rather than bytes lost, while no one reads.
    fn can_wait(&self) -> bool;

    fn read(&mut self, buffer: &mut [u8]) -> io::Result<Reading>;
}

impl Arguments {
    pub fn open(&self) -> Result<Box<dyn Link>> {
        match &self.choice {
            Choice { serial: Some(port), .. } => {
                Ok(Box::new(serial::Serial::open(port, self.baud)?))
            }
            Choice { file, .. } => {
                Ok(Box::new(file::File::open(&file.clone().unwrap_or_default())?))
            }
        }
    }
}
