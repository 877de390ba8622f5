//! Text that stays text, in a spreadsheet and in a terminal.

/// What starts a formula, and the full-width forms that some spreadsheets take for the same.
const FORMULA_SIGNS: [char; 10] = ['=', '+', '-', '@', '\t', '\r', '＝', '＋', '－', '＠'];

/// Always in quotes, since some locales separate cells with `;`. `text` claims to be UTF-8.
pub(super) fn write_text(text: &[u8], out: &mut Vec<u8>) {
    let text = String::from_utf8_lossy(text);
    out.push(b'"');
    let is_blank = |found: char| found.is_whitespace() && !FORMULA_SIGNS.contains(&found);
    if text.trim_start_matches(is_blank).starts_with(FORMULA_SIGNS) {
        out.push(b'\'');
    }
    let mut written = 0;
    for (start, found) in text.match_indices(|found: char| found == '"' || found.is_control()) {
        out.extend_from_slice(text[written..start].as_bytes());
        written = start + found.len();
        match found {
            "\"" => out.extend_from_slice(b"\"\""),
            "\n" | "\t" => out.extend_from_slice(found.as_bytes()),
            // A lone CR would let the text write over its row in a terminal.
            "\r" if text[written..].starts_with('\n') => out.push(b'\r'),
            _ => out.extend(found.escape_default().map(|ascii| ascii as u8)),
        }
    }
    out.extend_from_slice(text[written..].as_bytes());
    out.push(b'"');
}

/// A column's name, in quotes only if it is unusual.
pub(super) fn write_name(name: &str, out: &mut Vec<u8>) {
    match name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.')) {
        true => out.extend_from_slice(name.as_bytes()),
        false => write_text(name.as_bytes(), out),
    }
}
