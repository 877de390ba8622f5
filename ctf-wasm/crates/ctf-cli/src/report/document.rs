//! Lines and tables, as plain text or as Markdown.
//!
//! In Markdown, all that a trace can have written is code. Escapes would not do, since a code host
//! still makes links, mentions and emoji of escaped text.

use crate::table::write_table;
use ctf_metadata::Printable;
use std::io::{self, Write};
use std::ops::Range;

/// A comment on a pull request has room for about 65,000 characters.
const MARKDOWN_ROWS: usize = 40;
const MARKDOWN_LINES: usize = 120;

pub struct Document<'a> {
    out: &'a mut dyn Write,
    is_markdown: bool,
    is_empty: bool,
}

impl<'a> Document<'a> {
    pub fn plain(out: &'a mut dyn Write) -> Self {
        Self { out, is_markdown: false, is_empty: true }
    }

    pub fn markdown(out: &'a mut dyn Write) -> Self {
        Self { out, is_markdown: true, is_empty: false }
    }

    pub fn is_markdown(&self) -> bool {
        self.is_markdown
    }

    /// A paragraph of whatever `write` writes, unless that is nothing.
    pub fn lines(&mut self, write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> io::Result<()> {
        let mut bytes = Vec::new();
        write(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        if text.is_empty() {
            return Ok(());
        }
        if !std::mem::take(&mut self.is_empty) {
            writeln!(self.out)?;
        }
        if !self.is_markdown {
            return self.out.write_all(text.as_bytes());
        }
        let fence = "`".repeat(longest_backticks(&text).max(2) + 1);
        writeln!(self.out, "{fence}text")?;
        text.lines().take(MARKDOWN_LINES).try_for_each(|line| writeln!(self.out, "{line}"))?;
        writeln!(self.out, "{fence}")?;
        self.say_more(text.lines().count().saturating_sub(MARKDOWN_LINES))
    }

    /// Nothing, if there are no rows. The columns in `numeric` hold no text of a trace.
    pub fn table<const N: usize>(
        &mut self,
        titles: [&str; N],
        numeric: Range<usize>,
        rows: impl ExactSizeIterator<Item = [String; N]>,
    ) -> io::Result<()> {
        if rows.len() == 0 {
            return Ok(());
        }
        self.is_empty = false;
        if !self.is_markdown {
            return write_table(titles, numeric, rows, &mut self.out);
        }
        let rules = (0..N).map(|column| if numeric.contains(&column) { "--:" } else { "---" });
        writeln!(
            self.out,
            "\n| {} |\n|{}|",
            titles.join(" | "),
            rules.collect::<Vec<_>>().join("|")
        )?;
        let more = rows.len().saturating_sub(MARKDOWN_ROWS);
        for row in rows.take(MARKDOWN_ROWS) {
            let cell = |(column, text): (usize, &String)| match numeric.contains(&column) {
                true => text.clone(),
                false => code_cell(text),
            };
            writeln!(
                self.out,
                "| {} |",
                row.iter().enumerate().map(cell).collect::<Vec<_>>().join(" | ")
            )?;
        }
        self.say_more(more)
    }

    /// Says how many of the rows just written are left out.
    pub fn say_more(&mut self, count: usize) -> io::Result<()> {
        let gap = if self.is_markdown { "\n" } else { "" };
        if count > 0 { writeln!(self.out, "{gap}({count} more in --json)") } else { Ok(()) }
    }
}

fn longest_backticks(text: &str) -> usize {
    text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0)
}

fn code_cell(text: &str) -> String {
    let words = Printable(text.trim()).to_string();
    if words.is_empty() {
        return words;
    }
    // Some parsers let a backslash undo the escape of a bar, and so end the cell.
    let words = words.replace("\\|", "\\\u{200b}|").replace('|', "\\|");
    let (fence, indent) = ("`".repeat(longest_backticks(&words) + 1), text.starts_with("  "));
    let space = if fence.len() > 1 { " " } else { "" };
    format!("{}{fence}{space}{words}{space}{fence}", if indent { "&emsp;" } else { "" })
}
