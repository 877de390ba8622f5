//! The names that TSDL allows.

use ctf_metadata::tsdl::is_keyword;
use foldhash::HashSet;

pub(super) fn is_identifier(name: &str) -> bool {
    !name.is_empty() && identifier(name) == name
}

/// The nearest name that TSDL allows.
pub(super) fn identifier(name: &str) -> String {
    let name = letters(name);
    let is_plain = name.starts_with(|first: char| !first.is_ascii_digit()) && !is_keyword(&name);
    if is_plain { name } else { format!("_{name}") }
}

/// An identifier that is not yet in `taken`, and is added to it.
pub(super) fn new_identifier(name: &str, taken: &mut HashSet<String>) -> String {
    let mut name = identifier(name);
    while !taken.insert(name.clone()) {
        name += &if name.ends_with('_') { taken.len().to_string() } else { "_".to_owned() };
    }
    name
}

pub(super) fn letters(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}
