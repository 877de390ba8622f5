//! Text in columns.

use ctf_core::RoundedDuration;
use ctf_metadata::Printable;
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

/// A longer cell pushes aside the rest of its own row, and widens no other.
const WIDEST_COLUMN: usize = 80;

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
        rows.iter().map(|row| row[column].width()).fold(0, usize::max).min(WIDEST_COLUMN)
    });
    writeln!(out)?;
    for row in &rows {
        let cell = |column: usize| {
            let text = &row[column];
            let padding = " ".repeat(widths[column].saturating_sub(text.width()));
            if numeric.contains(&column) { padding + text } else { format!("{text}{padding}") }
        };
        writeln!(out, "{}", (0..N).map(cell).collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}

/// Nothing, if there are no rows.
pub fn write_rows<const N: usize>(
    titles: [&str; N],
    numeric: std::ops::Range<usize>,
    rows: impl ExactSizeIterator<Item = [String; N]>,
    out: &mut impl Write,
) -> io::Result<()> {
    if rows.len() == 0 { Ok(()) } else { write_table(titles, numeric, rows, out) }
}

/// The cell for so many nanoseconds.
pub fn duration(nanos: Option<f64>) -> String {
    nanos.map_or("-".into(), |nanos| RoundedDuration(nanos).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_character_takes_two_columns_and_a_combining_one_none() {
        let rows = [["割り込み", "七"], ["cafe\u{301}", "1\u{323}"], ["idle", "100"]];
        let mut text = Vec::new();
        write_table(
            ["Name", "N"],
            1..2,
            rows.map(|row| row.map(String::from)).into_iter(),
            &mut text,
        )
        .unwrap();
        let expected =
            "\nName        N\n割り込み   七\ncafe\u{301}        1\u{323}\nidle      100\n";
        assert_eq!(String::from_utf8(text).unwrap(), expected);
    }
}
