//! `ctf metadata`

use crate::arguments::MetadataForm;
use crate::{Failure, Reporter};
use ctf_metadata::Printable;
use ctf_trace::{Dialect, Options, fs};
use std::io::{self, IsTerminal, Write};
use std::path::Path;

pub fn run(
    trace: &Path,
    form: MetadataForm,
    dialect: Option<Dialect>,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let path = fs::find_metadata(trace)?;
    let (parsed, problems) = fs::read_metadata(&path, dialect)?;
    let text = match (form, parsed.metadata) {
        (MetadataForm::Text, _) => Ok(parsed.text),
        (MetadataForm::Ctf2, None) => Ok(String::new()),
        (MetadataForm::Ctf2, Some(mut metadata)) => {
            // The streams settle what the metadata leaves open.
            let mut options = Options::default();
            options.dialect = dialect;
            if let Some(opened) = fs::open(&[&path], options)
                .ok()
                .as_ref()
                .and_then(|traces| traces.set.traces.first())
            {
                metadata = opened.schema.metadata().clone();
            }
            ctf_metadata::to_ctf2(&metadata)
        }
    };
    match text {
        Ok(text) => write(text, out)?,
        Err(cause) => reporter.fail(&format!("{}: {cause}", Printable(&path.to_string_lossy()))),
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
