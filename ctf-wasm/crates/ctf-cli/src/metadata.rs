//! `ctf metadata`

use crate::{Failure, Reporter, typescript};
use clap::ValueEnum;
use ctf_metadata::{Printable, Target};
use ctf_open::fs;
use ctf_read::Dialect;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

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
    /// As the types of the events that the npm package gives
    Typescript,
}

pub fn run(
    trace: &Path,
    form: MetadataForm,
    dialect: Option<Dialect>,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let mut file = fs::MetadataFile::open(trace, dialect, reporter.progress.listener())?;
    reporter.progress.clear();
    let (path, problems) = (file.path.clone(), std::mem::take(&mut file.problems));
    let target = match form {
        MetadataForm::Tsdl => Target::Ctf1,
        _ => Target::Ctf2,
    };
    let (text, path) = (std::mem::take(&mut file.parsed.text), Printable(&path));
    match (form, (!matches!(form, MetadataForm::Text)).then(|| file.settle()).flatten()) {
        (MetadataForm::Text, _) => write(text, out)?,
        (_, None) => {}
        (MetadataForm::Rust, Some(metadata)) => write(ctf_metadata::to_rust(&metadata), out)?,
        (MetadataForm::Typescript, Some(metadata)) => write(typescript::module(&metadata), out)?,
        (_, Some(metadata)) => match ctf_encode::adapt::describe(&metadata, target) {
            Ok(adapted) => {
                write(adapted.text, out)?;
                adapted
                    .changes
                    .iter()
                    .for_each(|change| reporter.warn(&format!("{path}: {change}")));
            }
            Err(cause) => {
                reporter.fail(&format!("{path}: {cause}; `ctf convert` encodes the streams anew"))
            }
        },
    }
    problems.iter().for_each(|problem| reporter.report(problem));
    Ok(())
}

fn write(mut text: String, out: &mut impl Write) -> io::Result<()> {
    // Anywhere but on a terminal, the text must stay usable as metadata.
    if io::stdout().is_terminal() {
        let is_hidden =
            |character: char| character.is_control() && !character.is_ascii_whitespace();
        text = text.replace('\x1e', "\u{241e}").replace(is_hidden, "\u{fffd}");
    }
    out.write_all(text.as_bytes())?;
    out.flush()
}
