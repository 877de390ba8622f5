//! Text in columns.

use ctf_metadata::Printable;
use std::io::{self, Write};

/// The columns in `numeric` align to the right.
pub fn write_table<const N: usize>(
    titles: [&str; N],
    numeric: std::ops::Range<usize>,
    rows: impl Iterator<Item = [String; N]>,
    out: &mut impl Write,
) -> io::Result<()> {
    let rows = rows.map(|row| row.map(|cell| Printable(&cell).to_string()));
    let rows: Vec<_> = std::iter::once(titles.map(str::to_owned)).chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).fold(0, usize::max).min(80)
    });
    writeln!(out)?;
    for row in &rows {
        let cell = |column: usize| {
            let (text, width) = (&row[column], widths[column]);
            if numeric.contains(&column) {
                format!("{text:>width$}")
            } else {
                format!("{text:width$}")
            }
        };
        writeln!(out, "{}", (0..N).map(cell).collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}
