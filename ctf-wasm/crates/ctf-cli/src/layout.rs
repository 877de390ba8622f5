//! `ctf metadata --layout`

use crate::table::write_table;
use crate::{Failure, Reporter};
use ctf_inspect::{LayoutLine, LayoutSection, layout};
use ctf_metadata::Printable;
use ctf_open::fs;
use ctf_read::Dialect;
use std::io::{self, Write};
use std::path::Path;

const LEGEND: &str = "\
All numbers are bits. Offsets count from the start of the packet or of the event, but alignment always
counts from the packet's. Padding lies before its field. A range, such as 0..24 or 8.., depends on the data.";

pub fn run(
    trace: &Path,
    json: bool,
    dialect: Option<Dialect>,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let mut file = fs::MetadataFile::open(trace, dialect, reporter.progress.listener())?;
    std::mem::take(&mut file.problems).iter().for_each(|problem| reporter.report(problem));
    let Some(metadata) = file.settle() else { return Ok(()) };
    reporter.progress.clear();
    let (sheets, mut out) = (layout(&metadata), io::BufWriter::new(out));
    if json {
        serde_json::to_writer_pretty(&mut out, &sheets).map_err(io::Error::from)?;
        writeln!(out)?;
    } else {
        writeln!(out, "{LEGEND}")?;
        sheets.iter().try_for_each(|sheet| write_sheet(sheet, &mut out))?;
    }
    Ok(out.flush()?)
}

fn write_sheet(sheet: &LayoutSection, out: &mut impl Write) -> io::Result<()> {
    let LayoutSection { part, stream, id, name, size, fields } = sheet;
    let title = match (id, name) {
        (Some(id), Some(name)) => format!("Event {id} of stream {stream}, {}", Printable(name)),
        (Some(id), None) => format!("Event {id} of stream {stream}"),
        _ if *part == "packet" => format!("The start of each packet of stream {stream}"),
        _ => format!("The start of each event of stream {stream}"),
    };
    write!(out, "\n{title}: {size} bits{}", if id.is_some() { " in all" } else { "" })?;
    if fields.is_empty() {
        return writeln!(out);
    }
    let row = |line: &LayoutLine| {
        let LayoutLine { depth, name, class, offset, size, padding, alignment, order, notes } =
            line;
        let order = order.map(|order| format!(" {order}")).unwrap_or_default();
        [
            offset.to_string(),
            size.to_string(),
            if padding.exact() == Some(0) { "-".into() } else { padding.to_string() },
            alignment.to_string(),
            "  ".repeat(*depth as usize) + name,
            format!("{class}{order}"),
            notes.join(", "),
        ]
    };
    let titles = ["Offset", "Size", "Padding", "Align", "Field", "Type", "Notes"];
    write_table(titles, 0..4, fields.iter().map(row), out)
}
