//! `ctf metadata`

use crate::arguments::MetadataForm;
use crate::{Failure, Reporter};
use ctf_metadata::Printable;
use ctf_trace::{Dialect, fs};
use std::io::{self, IsTerminal, Write};
use std::path::Path;

pub fn run(
    trace: &Path,
    form: MetadataForm,
    dialect: Option<Dialect>,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let mut file = fs::MetadataFile::open(trace, dialect, reporter.progress.fraction_listener())?;
    reporter.progress.clear();
    let (path, problems) = (file.path.clone(), std::mem::take(&mut file.problems));
    let text = match form {
        MetadataForm::Text => Ok(file.parsed.text),
        MetadataForm::Ctf2 => {
            file.settle().as_ref().map_or(Ok(String::new()), ctf_metadata::to_ctf2)
        }
    };
    match text {
        Ok(text) => write(text, out)?,
        Err(cause) => reporter.fail(&format!("{}: {cause}", Printable(&path))),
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
