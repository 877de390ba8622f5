//! `ctf metadata`

use crate::arguments::MetadataForm;
use crate::{Failure, Reporter};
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
    let (parsed, problems) = fs::read_metadata(&fs::find_metadata(trace)?, dialect)?;
    let MetadataForm::Text = form;
    let mut text = parsed.text;
    // Anywhere but on a terminal, the text must stay usable as metadata.
    if io::stdout().is_terminal() {
        text = text.replace(
            |character: char| character.is_control() && !character.is_ascii_whitespace(),
            "\u{fffd}",
        );
    }
    out.write_all(text.as_bytes())?;
    out.flush()?;
    problems.iter().for_each(|problem| reporter.report(problem));
    Ok(())
}
